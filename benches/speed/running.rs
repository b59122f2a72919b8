//! What `run` adds to each task, with a runner and a verify command that take next to no time.

use crate::repo::{BINARY, Repo, median};

const TASKS: usize = 30;
const RUNS: usize = 3;

/// The milliseconds that a task takes, in a project of `files` whose ledger has `others` tasks.
fn time(files: usize, others: usize, flags: &str) -> f64 {
    let repo = match others {
        0 => Repo::new(),
        _ => Repo::with_ledger(others, others / 10),
    };
    for n in 0..files {
        let folder = repo.path.join(format!("d{}", n / 20));
        std::fs::create_dir_all(&folder).unwrap();
        std::fs::write(folder.join(format!("f{n}")), format!("{n}\n")).unwrap();
    }
    repo.run("git", "add --all");
    repo.run("git", "commit --allow-empty -m Files");
    repo.put(
        "agent.sh",
        "echo done >$HANDOFF_TASK; git add $HANDOFF_TASK; git commit -qm Done",
    );
    let mut config = repo.command("git", "config handoff.runner.agent.command");
    assert!(config.arg("sh ~/agent.sh").status().unwrap().success());
    for n in 0..TASKS {
        let needs = match n.checked_sub(4) {
            Some(earlier) => format!(" --needs p{earlier}"),
            None => String::new(),
        };
        let add = format!("add P{n} --alias p{n} --label night --verify true{needs}");
        repo.run(BINARY, &add);
    }
    if flags.contains("--push") {
        repo.share();
    }
    repo.run(BINARY, &format!("run --into night --label night {flags}")) / TASKS as f64
}

pub fn all() {
    for (files, others, flags) in [
        (100, 0, "-j 1"),
        (100, 0, "-j 4"),
        (100, 0, "-j 1 --push"),
        (100, 10_000, "-j 1"),
        (2000, 0, "-j 1"),
    ] {
        let each = median((0..RUNS).map(|_| time(files, others, flags)).collect());
        println!("run {flags}, {files} files, {others} other tasks: {each:.0} ms a task");
    }
}
