//! Ten worktrees of a large project, in each of which an agent has changed files.

use std::fmt::Write as _;
use std::time::Duration;

use crate::repo::{BINARY, Repo, median};

const FILES: usize = 100_000;
const WORKTREES: usize = 10;
const LINES: usize = 200;

/// Twenty files to a folder.
fn path(file: usize) -> String {
    format!("m{}/s{}/f{file}.rs", file / 1000, file / 20 % 50)
}

/// The file that every agent edits. Each two of them edit the same line.
fn shared_file(agent: Option<usize>) -> String {
    let line = |n| match agent {
        Some(agent) if n == agent / 2 * 20 => format!("by {agent}\n"),
        _ => format!("line {n}\n"),
    };
    (0..LINES).map(line).collect()
}

fn project() -> Repo {
    let repo = Repo::with_ledger(10_000, 1000);
    let mut stream =
        "commit refs/heads/main\ncommitter B <b> 1700000000 +0000\ndata 0\n".to_owned();
    let files = (0..FILES).map(|file| (path(file), format!("line {file}\n")));
    for (path, content) in files.chain([("shared.rs".to_owned(), shared_file(None))]) {
        writeln!(
            stream,
            "M 100644 inline {path}\ndata {}\n{content}",
            content.len()
        )
        .unwrap();
    }
    repo.fast_import(&stream);
    repo.run("git", "reset --hard");
    repo
}

/// Commits ten files of its own, and leaves ten more, a new one and the shared one uncommitted.
fn work(repo: &Repo, agent: usize) {
    let name = format!("agent{agent}");
    repo.run("git", &format!("worktree add ../{name}"));
    repo.run(
        "git",
        &format!("-C ../{name} handoff claim item-{agent} --as {name}"),
    );
    for n in 0..20 {
        repo.put(
            &format!("{name}/{}", path(agent * 9000 + n * 400)),
            "changed\n",
        );
        if n == 9 {
            repo.run("git", &format!("-C ../{name} commit -am Work"));
        }
    }
    repo.put(&format!("{name}/new{agent}.rs"), "new\n");
    repo.put(&format!("{name}/shared.rs"), &shared_file(Some(agent)));
}

pub fn all() {
    let repo = project();
    let time = |label: &str, run: &dyn Fn() -> f64| {
        println!(
            "{label}: {:.0} ms",
            median((0..11).map(|_| run()).collect())
        );
    };
    let as_agent =
        |args: &str| repo.run("git", &format!("-C ../agent0 handoff {args} --as agent0"));
    let before_edit = |file: &str| {
        repo.put(
            "payload",
            &format!(r#"{{"tool_input": {{"file_path": "{file}"}}}}"#),
        );
        let mut hook = repo.command("git", "-C ../agent0 handoff hook pre-edit --as agent0");
        hook.stdin(std::fs::File::open(repo.home.path().join("payload")).unwrap());
        let started = std::time::Instant::now();
        assert!(hook.output().unwrap().status.success());
        started.elapsed().as_secs_f64() * 1000.0
    };
    for agents in [0..1, 1..WORKTREES] {
        for agent in agents.clone() {
            work(&repo, agent);
        }
        // Git reads every file again that is no older than its index.
        std::thread::sleep(Duration::from_secs(2));
        for agent in agents.clone() {
            repo.run("git", &format!("-C ../agent{agent} status"));
        }
        println!("\nwith work in {} of the worktrees", agents.end);
        time("git status", &|| repo.run("git", "-C ../agent0 status"));
        time("preflight", &|| as_agent("preflight"));
        time("hook pre-edit, a file of its own", &|| {
            before_edit(&path(0))
        });
        time("hook pre-edit, the file that all edit", &|| {
            before_edit("shared.rs")
        });
        time("note", &|| as_agent("note item-0 Hello"));
        time("overlap", &|| repo.run(BINARY, "overlap"));
    }
    let found = repo.output(BINARY, "overlap");
    assert_eq!(found.matches("would conflict").count(), WORKTREES / 2);
}
