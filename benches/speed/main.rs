//! Times whole processes. `cargo bench` runs every part, and `cargo bench -- daily audit` only
//! those.
//!
//! `docs/performance.md` has the figures and says how to read them.

mod clones;
mod growth;
mod overlap;
mod planning;
mod repo;
mod rescue;
mod running;

use std::fmt::Write as _;
use std::time::Instant;

use self::repo::{BINARY, Repo, median, words};

const RUNS: usize = 41;

/// Each command takes turns with `git rev-parse HEAD`, so that both meet the same machine.
fn time_daily(repo: &Repo, label: &str, first: usize) {
    let commands = [
        "statusline",
        "hook prompt",
        "show item-N",
        "add New-N",
        "claim item-N",
        "step check item-N 1",
        "list",
        "preflight",
    ];
    let mut row = format!("{label:24}");
    let mut peak = None;
    for command in commands {
        let args = |n: usize| command.replace('N', &(first + n).to_string());
        let (ours, git): (Vec<_>, Vec<_>) = (0..RUNS)
            .map(|n| {
                (
                    repo.run(BINARY, &args(n)),
                    repo.run("git", "rev-parse HEAD"),
                )
            })
            .unzip();
        let name = command.split(' ').next().unwrap();
        let ours = median(ours);
        write!(row, " {name} {:.1}x ({ours:.1} ms)", ours / median(git)).unwrap();
        peak = peak.max(repo.memory(&args(0)));
    }
    println!("{row} peak {peak:?} MB");
}

fn daily() {
    for (tasks, history) in [(1000, 0), (10_000, 0), (10_000, 100_000), (100_000, 0)] {
        let repo = Repo::with_ledger(tasks, (tasks / 10).min(1000));
        if history > 0 {
            let commit = |n| {
                let from = if n == 0 {
                    "from refs/handoff/ledger^0\n"
                } else {
                    ""
                };
                format!(
                    "commit refs/handoff/ledger\ncommitter B <b> 1 +0000\ndata 0\n{from}\
                     M 100644 inline change.yaml\ndata 9\n# {n:06}\n\n"
                )
            };
            repo.fast_import(&(0..history).map(commit).collect::<String>());
        }
        repo.run(BINARY, "add First");
        time_daily(&repo, &format!("{tasks}+{history} fresh"), 0);
        repo.run("git", "gc --quiet");
        time_daily(&repo, &format!("{tasks}+{history} packed"), RUNS);
        repo.share();
        println!(
            "add --sync: {:.0} ms",
            median(
                (0..9)
                    .map(|n| repo.run(BINARY, &format!("add Synced-{n} --sync")))
                    .collect()
            )
        );
    }
}

fn writers() {
    let repo = Repo::with_ledger(10_000, 1000);
    for writers in [1, 32] {
        let started = Instant::now();
        let repo = &repo;
        std::thread::scope(|scope| {
            for writer in 0..writers {
                scope.spawn(move || {
                    for n in 0..640 / writers {
                        repo.run(BINARY, &format!("note item-{} Hello", writer * 20 + n));
                    }
                });
            }
        });
        println!(
            "{writers} writers: {:.0} writes a second",
            640.0 / started.elapsed().as_secs_f64()
        );
    }
}

fn disk() {
    let repo = Repo::new();
    for n in 0..2500 {
        for args in [
            "add Task-N --alias item-N --step Do",
            "claim item-N",
            "step check item-N 1",
            "done item-N",
        ] {
            repo.run(BINARY, &args.replace('N', &n.to_string()));
        }
    }
    print!(
        "\n10,000 writes, loose: {}",
        repo.output("du", "-sm .git/objects")
    );
    repo.run("git", "gc --quiet");
    print!("packed: {}", repo.output("du", "-sm .git/objects"));
}

/// Erases a note that is older than 100,000 commits, each of which edits one of 200 tasks, and has
/// another clone follow.
fn redact() {
    const LEDGER: &str = "refs/handoff/ledger";
    let repo = Repo::with_ledger(10_000, 1000);
    repo.run(BINARY, "note item-0 tulip-4471-anvil");
    repo.run(BINARY, "update item-0 --summary Step");
    let event = repo.output("git", &format!("show {LEDGER}:change.yaml"));
    let event_id = event.lines().find_map(|line| line.strip_prefix("id: "));
    let paths = repo.output("git", &format!("ls-tree -r --name-only {LEDGER} tasks"));
    let read = |path| (path, repo.output("git", &format!("show {LEDGER}:{path}")));
    let mut tasks: Vec<_> = paths.lines().map(read).collect();
    tasks.sort_by_key(|(_, task)| !task.contains("tulip"));
    let commit = |n: usize| {
        let (path, task) = &tasks[n % 200];
        let task = format!("{task}next_action: Step {n}\n");
        let event = event.replace(event_id.unwrap(), &format!("e-{n:010}"));
        let from = if n == 0 {
            format!("from {LEDGER}^0\n")
        } else {
            String::new()
        };
        format!(
            "commit {LEDGER}\ncommitter B <b> {n} +0000\ndata 7\nupdate\n{from}\
             M 100644 inline change.yaml\ndata {}\n{event}\
             M 100644 inline {path}\ndata {}\n{task}\n",
            event.len(),
            task.len()
        )
    };
    repo.fast_import(&(0..100_000).map(commit).collect::<String>());
    repo.run(BINARY, "add Last");
    repo.run("git", "gc --quiet");
    repo.share();
    let follower = repo.another_clone();
    follower.run(BINARY, "add Offline-tulip-4471-anvil");
    std::fs::write(repo.home.path().join("texts"), "tulip-4471-anvil").unwrap();

    for (clone, args) in [
        (&repo, "redact --file ../texts --dry-run"),
        (&repo, "redact --file ../texts --confirm redact"),
        (&follower, "sync"),
    ] {
        let started = Instant::now();
        let memory = clone.memory(args);
        if memory.is_none() {
            clone.run(BINARY, args);
        }
        println!("{args}: {:.1?}, {memory:?} MB", started.elapsed());
    }
    assert!(
        follower
            .output(BINARY, "list --all")
            .contains("Offline-REDACTED")
    );
}

fn audit() {
    for commits in [2000, 20_000] {
        let repo = Repo::with_ledger(500, 500);
        let mut random = fastrand::Rng::with_seed(2);
        let commit = |n: usize| {
            let message = format!("{}\n\n{}", words(&mut random, 7), words(&mut random, 30));
            let time = 1_577_000_000 + n * 3000;
            let mut files = String::new();
            for _ in 0..3 {
                let path = format!("src/{}/{}.rs", random.u8(..40), random.u8(..50));
                writeln!(files, "M 100644 inline {path}\ndata 6\n{n:06}").unwrap();
            }
            format!(
                "commit refs/heads/main\ncommitter B <b> {time} +0000\n\
                 data {}\n{message}\n{files}\n",
                message.len()
            )
        };
        repo.fast_import(&(0..commits).map(commit).collect::<String>());
        let time = median((0..3).map(|_| repo.run(BINARY, "audit")).collect());
        println!(
            "audit of 500 tasks against {commits} commits: {time:.0} ms, {:?} MB",
            repo.memory("audit")
        );
    }
}

/// Show, create and list among 1,000 open tasks, for each tool that is on the PATH.
fn peers() {
    let time = |repo: &Repo, program: &str, commands: [String; 3]| {
        let times =
            commands.map(|args| median((0..21).map(|_| repo.run(program, &args)).collect()));
        println!(
            "{}: show, create, list {times:.1?} ms",
            program.rsplit('/').next().unwrap()
        );
    };
    time(
        &Repo::with_ledger(1000, 1000),
        BINARY,
        ["show item-500", "add New", "list"].map(String::from),
    );
    let repo = Repo::new();
    if repo.command("ank", "init").output().is_ok() {
        let create = "new task --title New --scope src";
        let mut created = String::new();
        for _ in 0..1000 {
            created = repo.output("ank", create);
        }
        let show = format!("show {}", created.split(' ').nth(1).unwrap());
        time(&repo, "ank", [show, create.into(), "find New".into()]);
    }
    let repo = Repo::new();
    if repo.command("grite", "init --no-daemon").output().is_ok() {
        let mut created = String::new();
        for n in 0..1000 {
            created = repo.output(
                "grite",
                &format!("issue create --title Task-{n} --no-daemon --json"),
            );
        }
        let id = created.split('"').find(|word| word.len() == 32).unwrap();
        let commands = [
            format!("issue show {id}"),
            "issue create --title New".into(),
            "issue list".into(),
        ];
        time(&repo, "grite", commands.map(|args| args + " --no-daemon"));
    }
    let repo = Repo::new();
    if repo
        .command("backlog", "init bench --defaults --integration-mode none")
        .output()
        .is_ok()
    {
        for n in 1..=1000 {
            let task = format!(
                "---\nid: TASK-{n}\ntitle: Task {n}\nstatus: To Do\n\
                 created_date: '2020-01-05'\n---\n"
            );
            std::fs::write(
                repo.path
                    .join(format!("backlog/tasks/task-{n} - Task-{n}.md")),
                task,
            )
            .unwrap();
        }
        time(
            &repo,
            "backlog",
            [
                "task view 500 --plain",
                "task create New",
                "task list --plain",
            ]
            .map(String::from),
        );
    }
}

fn main() {
    let asked: Vec<_> = std::env::args()
        .skip(1)
        .filter(|arg| !arg.starts_with('-'))
        .collect();
    let parts: [(&str, fn()); 13] = [
        ("daily", daily),
        ("planning", planning::all),
        ("overlap", overlap::all),
        ("rescue", rescue::all),
        ("running", running::all),
        ("writers", writers),
        ("clones", clones::throughput),
        ("crowd", clones::crowd),
        ("growth", growth::all),
        ("disk", disk),
        ("redact", redact),
        ("audit", audit),
        ("peers", peers),
    ];
    for (name, part) in parts {
        if asked.is_empty() || asked.iter().any(|word| word == name) {
            part();
        }
    }
}
