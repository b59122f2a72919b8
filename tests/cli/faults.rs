use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use crate::support::{BINARY, LEDGER, Repo, has, page, rounds, together};

#[test]
fn no_write_is_lost_while_git_packs_and_prunes() {
    let repo = Repo::new();
    let working = AtomicUsize::new(16);
    let codes = together(18, |n| {
        while n >= 16 && working.load(Ordering::Relaxed) > 0 {
            repo.run(
                "sh",
                [
                    "-c 'git pack-refs --all'",
                    "-c 'git repack -adq; git gc -q'",
                ][n - 16],
                "",
            );
        }
        let ran: Vec<_> = (0..if n < 16 { 12 } else { 0 })
            .map(|k| repo.feed(&format!("add T{n}-{k}"), ""))
            .collect();
        working.fetch_sub(usize::from(n < 16), Ordering::Relaxed);
        ran
    });
    for ran in codes.iter().flatten() {
        assert_eq!(ran.code, 0, "{}", ran.err);
    }
    assert_eq!(repo.titles().len(), 192);
    repo.git("fsck --strict");
}

/// Git removes a folder that it finds empty. This does the same as fast as it can, up to 50 times
/// for each write.
#[test]
fn no_write_fails_while_empty_folders_are_removed() {
    let repo = Repo::new();
    let objects = repo.path.join(".git/objects");
    let logs = repo.path.join(".git/logs/refs/handoff");
    let remove_empty_folders = || {
        let entries = std::fs::read_dir(&objects).unwrap().flatten();
        entries
            .filter(|entry| entry.file_name().len() == 2)
            .map(|entry| entry.path())
            .chain([logs.clone()])
            .filter(|folder| std::fs::remove_dir(folder).is_ok())
            .count()
    };
    for number in 0..40 {
        // With nothing loose and no reflog, each write has to make its folders.
        repo.git("repack -dq");
        let _ = std::fs::remove_dir_all(&logs);
        std::thread::scope(|scope| {
            let write = scope.spawn(|| repo.ok(&format!("add T{number}")));
            let mut removed = 0;
            while removed < 50 && !write.is_finished() {
                removed += remove_empty_folders();
            }
        });
    }
    assert_eq!(repo.titles().len(), 40);
    repo.git("fsck --strict");
}

/// `HANDOFF_KILLS=1000` runs it at length.
#[test]
fn a_kill_at_any_moment_loses_no_acknowledged_write() {
    let [a, b, server] = Repo::team();
    let mut random = fastrand::Rng::with_seed(1);
    let mut acknowledged = Vec::new();
    for round in 0..rounds("HANDOFF_KILLS", 24) {
        a.write(
            "in.md",
            &page(60).replace("item-", &format!("r{round}-item-")),
        );
        let (command, longest) = [
            (format!("add K{round}"), 5),
            (format!("add K{round} --sync"), 80),
            ("import in.md".into(), 30),
        ][round as usize % 3]
            .clone();
        let mut child = a.command(BINARY, &command).spawn().unwrap();
        std::thread::sleep(Duration::from_micros(random.u64(..longest * 1000)));
        child.kill().unwrap();
        if child.wait().unwrap().success() && command.starts_with("add") {
            acknowledged.push(format!("K{round}"));
        }
        let next = a.feed(&format!("add N{round}"), "");
        if next.code != 0 {
            has(&next.err, "doctor --fix");
            a.ok("doctor --fix");
            a.ok(&format!("add N{round}"));
        }
        acknowledged.push(format!("N{round}"));
    }
    a.ok("doctor --fix");
    a.ok("sync");
    b.ok("sync");
    let titles = b.titles();
    assert!(acknowledged.iter().all(|title| titles.contains(title)));
    assert_eq!(
        titles
            .iter()
            .filter(|title| title.starts_with("Module"))
            .count()
            % 60,
        0,
        "an import is whole or absent"
    );
    for repo in [a, server] {
        repo.git("fsck --strict");
    }
}

#[test]
#[cfg_attr(windows, ignore = "it needs ulimit")]
fn a_write_with_no_room_fails_cleanly() {
    let repo = Repo::new();
    repo.ok("add One");
    assert_eq!(
        repo.sh("trap '' XFSZ; ulimit -f 0; git-handoff add Two >/dev/null 2>&1 || echo $?"),
        "1"
    );
    repo.ok("add Three");
    assert_eq!(repo.titles(), ["One", "Three"]);
    repo.git("fsck --strict");
}

#[test]
fn hostile_records_leave_the_rest_readable() {
    let [a, b, _] = Repo::team();
    a.ok("add Sound");
    a.tamper(
        "mkdir -p tasks/0; cd tasks/0; echo ': {' > t-0000000001.yaml
         head -c 9000000 /dev/zero > t-0000000002.yaml
         head -c 900000 /dev/zero | tr '\\0' '[' > t-0000000003.yaml
         echo 'a: &a [*a]' > t-0000000004.yaml; cd ../..",
    );
    a.git(&format!("push --no-verify origin {LEDGER}"));
    b.ok("add Mine --sync");
    assert_eq!(b.titles(), ["Mine", "Sound"]);
    assert_eq!(b.ok("preflight")["problems"].as_array().unwrap().len(), 4);
    b.refuses(1, "show t-0000000002", "larger than 4 MiB");
}

#[test]
#[cfg(unix)]
fn a_user_who_cannot_write_git_queues_in_the_outbox() {
    use std::os::unix::process::CommandExt;

    use crate::support::{Value, finish};

    let repo = Repo::new();
    repo.ok("add Shared --alias shared");
    let other = repo.worktree("other");
    repo.sh(&format!(
        "cp {BINARY} ~/handoff; git config --global safe.directory '*'; chmod -R a+rX ~; \
         chmod a+w .; chmod -R a-w .git"
    ));
    let confined = |args: &str| {
        let mut command = repo
            .by("box")
            .command(&format!("{}/handoff", repo.home.path().display()), args);
        // Root ignores file modes.
        finish(
            if repo.sh("id -u") == "0" {
                command.uid(65534).gid(65534)
            } else {
                &mut command
            },
            "",
        )
    };
    assert_eq!(
        [
            confined("add Queued --alias q --verify true").code,
            confined("claim q").code,
            confined("claim shared").code
        ],
        [5; 3]
    );
    let listed = confined("list");
    has(&listed.out, "Queued");
    has(&listed.err, "queued");
    repo.sh("chmod -R u+w .git; cp -r .handoff ~/saved");
    assert_eq!(repo.git("status --porcelain"), "");
    assert_eq!(other.task("q")["owner"], "box");
    other.refuses(4, "verify q", "not written in this clone");

    // As if the replay had been killed between moving the ref and deleting the files.
    other.ok("release shared --as box");
    repo.sh("cp -r ~/saved/outbox .handoff");
    assert_eq!(other.task("shared")["owner"], Value::Null);
    repo.sh(
        "cp -r ~/saved/outbox .handoff; sed -i.old 's/^id: e-./id: e-0/' .handoff/outbox/*.yaml; \
         git add -f .handoff",
    );
    has(&other.ok("show shared")["warnings"], "git tracks it");
}
