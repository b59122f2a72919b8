//! Work whose cost must grow no faster than the job, each at one and at ten times the size.

use std::fmt::Write as _;

use crate::repo::{BINARY, Repo, entry, median};

pub fn all() {
    let parts: [(fn(usize), usize); 6] = [
        (replay, 100),
        (broadcasts, 2000),
        (leases, 500),
        (nested_bullets, 40_000),
        (import_memory, 2500),
        (many_matches, 1000),
    ];
    for (part, size) in parts {
        part(size);
        part(10 * size);
    }
}

fn time(repo: &Repo, args: &str) -> f64 {
    median((0..9).map(|_| repo.run(BINARY, args)).collect())
}

/// Imports copies of the ledger's last record, each with an id of its own.
fn multiply(repo: &Repo, count: usize) {
    let export = repo.output(BINARY, "export");
    let record = export.lines().last().unwrap();
    let (_, id) = record.split_once(r#""id":""#).unwrap();
    let (kind, id) = (&id[..2], &id[..12]);
    let mut random = fastrand::Rng::with_seed(3);
    let mut copies = String::new();
    for _ in 1..count {
        let own = format!("{kind}{:010x}", random.u64(..1 << 40));
        writeln!(copies, "{}", record.replace(id, &own)).unwrap();
    }
    repo.put("copies.jsonl", &copies);
    repo.run(BINARY, "import ../copies.jsonl");
}

/// Two clones have each made that many notes on one task.
fn replay(notes: usize) {
    let repo = Repo::new();
    repo.run(BINARY, "add One --alias one");
    repo.share();
    let other = repo.another_clone();
    for clone in [&repo, &other] {
        for n in 0..notes {
            clone.run(BINARY, &format!("note one Note-{n}"));
        }
    }
    repo.run(BINARY, "sync");
    other.run("git", "fetch");
    println!(
        "{notes} + {notes} notes: first statusline {:.0} ms, later ones {:.1} ms, list {:.0} ms",
        other.run(BINARY, "statusline"),
        time(&other, "statusline"),
        other.run(BINARY, "list")
    );
}

/// That many messages to everyone wait, and the prompt hook has shown them all.
fn broadcasts(count: usize) {
    let repo = Repo::new();
    repo.run(BINARY, "tell --all Hello --as other");
    multiply(&repo, count);
    repo.run(BINARY, "preflight");
    repo.run(BINARY, "hook prompt");
    let folder = repo.path.join(".git/handoff/shown");
    let shown = folder.read_dir().unwrap().next().unwrap().unwrap().path();
    let paths = repo.output("git", "ls-tree -r --name-only refs/handoff/ledger inbox");
    let items = paths.lines().filter_map(|path| path.rsplit('/').next());
    let listing: String = items.flat_map(|id| [id, " sent\n"]).collect();
    std::fs::write(shown, listing).unwrap();
    assert_eq!(repo.output(BINARY, "hook prompt"), "");
    let times = ["hook prompt", "statusline", "preflight"].map(|args| time(&repo, args));
    println!("{count} broadcasts: hook, statusline, preflight {times:.1?} ms");
}

fn leases(count: usize) {
    let repo = Repo::new();
    repo.run(BINARY, "add One --claim --lease 1h");
    multiply(&repo, count);
    println!(
        "{count} leases: renew {:.0} ms, release {:.0} ms",
        repo.run(BINARY, "renew --lease 2h"),
        repo.run(BINARY, "release --all")
    );
}

fn nested_bullets(bytes: usize) {
    let repo = Repo::new();
    let line = "- ".repeat(bytes / 20) + "end\n\n";
    repo.put("page.md", &format!("## To do\n\n{}", line.repeat(10)));
    let time = time(&repo, "import ../page.md --dry-run");
    println!("import of {bytes} bytes of bullets: {time:.0} ms");
}

fn import_memory(tasks: usize) {
    let mut random = fastrand::Rng::with_seed(1);
    let entries: String = (0..tasks).map(|n| entry(&mut random, n, true)).collect();
    let boxes: String = (0..tasks).map(|n| format!("- [ ] Task {n}\n")).collect();
    for (kind, page) in [("entries", entries), ("checkboxes", boxes)] {
        let repo = Repo::new();
        repo.put("page.md", &page);
        let memory = repo.memory("import ../page.md");
        println!(
            "import of {tasks} {kind}, {} KB: {memory:?} MB",
            page.len() / 1024
        );
    }
}

fn many_matches(tasks: usize) {
    let repo = Repo::new();
    repo.run(BINARY, "add One");
    multiply(&repo, tasks);
    let started = std::time::Instant::now();
    let error = repo.command(BINARY, "show t-").output().unwrap().stderr;
    println!(
        "{tasks} matches: an error of {} bytes in {:.1?}",
        error.len(),
        started.elapsed()
    );
}
