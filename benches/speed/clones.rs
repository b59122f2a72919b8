//! Many clones that write to one remote at once.

use std::time::{Duration, Instant};

use crate::repo::{BINARY, Repo};

/// What `work` gives in each clone, with all of them running together.
fn together<T: Send>(clones: &[Repo], work: impl Fn(usize, &Repo) -> T + Sync) -> Vec<T> {
    let work = &work;
    std::thread::scope(|scope| {
        let start = |(number, clone)| scope.spawn(move || work(number, clone));
        let threads = Vec::from_iter(clones.iter().enumerate().map(start));
        let ended = threads.into_iter().map(|thread| thread.join().unwrap());
        ended.collect()
    })
}

/// Clones that each add tasks as fast as one remote, a folder, confirms them.
pub fn throughput() {
    const WRITES: usize = 256;
    let repo = Repo::with_ledger(10_000, 1000);
    repo.share();
    for count in [1, 8, 32, 64] {
        let clones: Vec<_> = (0..count).map(|_| repo.another_clone()).collect();
        let started = Instant::now();
        let outcomes: Vec<(bool, Duration)> = together(&clones, |_, clone| {
            let write = |_| {
                let started = Instant::now();
                let output = clone.command(BINARY, "add New --sync").output().unwrap();
                (output.status.success(), started.elapsed())
            };
            Vec::from_iter((0..WRITES / count).map(write))
        })
        .concat();
        let confirmed = outcomes.iter().filter(|(confirmed, _)| *confirmed).count();
        println!(
            "{count} clones: {confirmed} of {WRITES} confirmed, {:.1} a second, \
             the slowest in {:.1?}",
            confirmed as f64 / started.elapsed().as_secs_f64(),
            outcomes.iter().map(|(_, time)| time).max().unwrap()
        );
    }
}

/// Clones that each claim the next task, through a stand-in for ssh that takes 250 ms to connect.
pub fn crowd() {
    for count in [8, 32, 64] {
        let repo = Repo::with_ledger(2 * count, 2 * count);
        repo.share();
        let remote = repo.home.path().join("remote");
        let clones: Vec<_> = (0..count).map(|_| repo.another_clone()).collect();
        for clone in &clones {
            clone.put(
                "ssh",
                "echo >>\"$HOME/count\"; sleep 0.25; exec sh -c \"$2\"",
            );
            let mut config = clone.command("git", "config core.sshCommand");
            assert!(config.arg("sh \"$HOME/ssh\"").status().unwrap().success());
            clone.run("git", "config ssh.variant simple");
            let url = format!("stand-in:{}", remote.display());
            clone.run("git", &format!("remote set-url origin {url}"));
        }
        let started = Instant::now();
        let connections = together(&clones, |number, clone| {
            clone.run(BINARY, &format!("claim --next --as agent{number}"));
            std::fs::read(clone.home.path().join("count"))
                .unwrap()
                .len()
        });
        println!(
            "{count} clones claim: {:.1} connections each, {} at most, {:.1?}",
            connections.iter().sum::<usize>() as f64 / count as f64,
            connections.iter().max().unwrap(),
            started.elapsed()
        );
    }
}
