//! The process that pushes progress and keeps the ledger fresh, with no command waiting for it.

use std::fs::File;
use std::time::Duration;

use crate::redact::REDACT;
use crate::support::{Repo, SECRET, each, has, json};
use crate::wire::Wire;

/// Ann, whose clone syncs in the background and who holds `one`, bo, their server, and ann's wire.
fn team() -> ([Repo; 3], Wire) {
    let [a, b, server] = Repo::guarded_team();
    a.ok("add One --alias one --claim --as ann");
    b.ok("sync");
    a.git("config handoff.background true");
    let wire = Wire::between(&a, &server);
    ([a.by("ann"), b.by("bo"), server], wire)
}

#[track_caller]
fn eventually(holds: impl Fn() -> bool) {
    for _ in 0..1200 {
        if holds() {
            return;
        }
        std::thread::sleep(Duration::from_millis(100));
    }
    panic!("it never came about");
}

fn lock(repo: &Repo) -> File {
    File::open(repo.path.join(".git/handoff/background/process.lock")).unwrap()
}

/// Waits until the process has connected that often, and has ended.
#[track_caller]
fn settle(repo: &Repo, wire: &Wire, connections: usize) {
    eventually(|| wire.connections().len() >= connections);
    lock(repo).lock().unwrap();
}

fn make_old(repo: &Repo) {
    repo.sh("touch -t 202001010000 .git/handoff/synced");
}

#[test]
fn a_burst_of_progress_leaves_in_one_push_and_moves_no_ref_of_the_users_fetch() {
    let ([ann, _, server], wire) = team();
    ann.git("fetch");
    wire.take();
    let plain = || ann.git("rev-parse refs/handoff-remotes/origin/ledger");
    let before = plain();
    // The first write finds a process at work, so none can push before the last is made.
    ann.write(".git/handoff/background/process.lock", "");
    let turn = lock(&ann);
    turn.lock().unwrap();
    ann.ok("update one --summary Stored");
    ann.ok("note one Flaky");
    drop(turn);
    let tree = ann.worktree("tree");
    tree.ok("update one --next-action Resend");
    ann.git("worktree remove ../tree");

    settle(&ann, &wire, 1);
    assert_eq!(wire.take(), ["push"]);
    assert_eq!((server.tip(), plain()), (ann.tip(), before));
    assert_eq!(ann.ok("sync --dry-run")["sent"], 0);
    ann.git("push");
    assert_eq!(wire.take(), ["push"]);
}

#[test]
fn the_status_line_and_the_prompt_hook_start_a_fetch_and_do_not_wait_for_it() {
    for glance in ["statusline", "hook prompt"] {
        let ([ann, bo, _], wire) = team();
        bo.ok("tell ann Hello");
        make_old(&ann);
        wire.before(1, "until test -e go; do sleep 0.05; done");
        let before = ann.text(glance);
        eventually(|| !wire.connections().is_empty());
        assert_eq!(ann.text(glance), before);

        ann.write("../a-wire/go", "");
        settle(&ann, &wire, 1);
        assert_ne!(ann.text(glance), before);
        assert_eq!(wire.take(), ["fetch"], "{glance}");
    }
}

#[test]
fn a_fetch_that_a_read_gave_up_on_is_finished_there() {
    let ([ann, bo, _], wire) = team();
    bo.ok("tell ann Hello");
    wire.before(1, "sleep 60");
    has(&ann.ok("inbox")["warnings"], "this answer is");
    settle(&ann, &wire, 2);
    has(&ann.text("inbox --no-sync"), "Hello");
}

#[test]
fn a_write_during_a_pause_leaves_when_that_is_over() {
    let ([ann, _, server], wire) = team();
    ann.write(".git/handoff/background/failed-push", "2\nAway");
    ann.ok("note one Last");
    settle(&ann, &wire, 1);
    assert_eq!(server.tip(), ann.tip());
}

#[test]
fn nothing_is_started_against_the_users_word() {
    let ([ann, _, _], _) = team();
    make_old(&ann);
    ann.ok("note one Kept --no-sync");
    ann.ok("note one Tried --dry-run");
    for setting in ["handoff.autoSync=off", "handoff.background=false"] {
        for command in ["note one Kept", "statusline", "hook prompt"] {
            ann.git(&format!("-c {setting} handoff {command}"));
        }
    }
    assert!(!ann.path.join(".git/handoff/background").exists());
}

#[test]
fn after_a_failure_it_pauses_and_the_preflight_says_why() {
    let ([ann, _, server], wire) = team();
    server.write("hooks/update", "#!/bin/sh\necho Closed; exit 1\n");
    ann.ok("note one Flaky");
    let failures = ann.path.join(".git/handoff/background/failed-push");
    eventually(|| std::fs::read(&failures).is_ok_and(|noted| noted.starts_with(b"2\n")));
    settle(&ann, &wire, 1);
    has(&ann.text("preflight --no-sync"), "The last push failed");

    ann.write(".git/handoff/background/failed-push", "9\nClosed");
    wire.take();
    ann.sh("touch .git/handoff/synced; git handoff hook background");
    assert_eq!(wire.take(), [""; 0]);

    server.sh("rm hooks/update");
    ann.sh("touch -t 202001010000 .git/handoff/background/failed-push");
    ann.text("statusline");
    settle(&ann, &wire, 1);
    assert_eq!(each(&server.task("one")["notes"], "text"), ["Flaky"]);
    let sync = ann.ok("preflight --no-sync")["sync"].take();
    assert_eq!(sync["push_failure"], json!(null));
}

#[test]
fn a_push_that_fails_once_is_tried_again_with_nobody_there() {
    let ([ann, _, server], wire) = team();
    wire.before(1, "exit 1");
    wire.before(2, "exit 1");
    ann.ok("note one Flaky");
    settle(&ann, &wire, 3);
    assert_eq!(server.tip(), ann.tip());
}

#[test]
fn what_is_redacted_while_it_is_gathered_never_leaves() {
    let ([ann, _, server], wire) = team();
    ann.ok(&format!("note one {SECRET} --no-sync"));
    ann.write("../texts", SECRET);
    // Progress is made while the redaction is under way, which then waits out the gathering.
    wire.before(1, "cd ../a; git handoff note one Later --as ann; sleep 5");
    assert_eq!(ann.ok(REDACT)["shared"], false);
    eventually(|| server.tip() == ann.tip());
    lock(&ann).lock().unwrap();
    assert!(!server.holds(SECRET));
}

#[test]
fn it_has_no_way_to_ask_for_a_password() {
    let ([ann, _, _], _) = team();
    let spy = "env >../seen; git-upload-pack";
    ann.git(&format!("config remote.origin.uploadpack '{spy}'"));
    ann.git("remote set-url origin ../server");
    make_old(&ann);
    ann.env("GIT_ASKPASS", "/bin/echo").ok("hook background");
    let seen = ann.read("../seen");
    for setting in [
        "GIT_ASKPASS=\n",
        "SSH_ASKPASS_REQUIRE=never",
        "GIT_TERMINAL_PROMPT=0",
    ] {
        has(&seen, setting);
    }
}

#[test]
fn it_follows_a_redaction_and_leaves_word_of_that() {
    let ([ann, bo, server], _) = team();
    server.git("config handoff.allowRedact true");
    bo.ok(&format!("tell ann {SECRET}"));
    ann.sh("git fetch; git handoff inbox");
    bo.write("../texts", SECRET);
    bo.ok(REDACT);
    make_old(&ann);
    ann.ok("hook background");
    assert!(!ann.holds(SECRET));
    has(&ann.ok("list")["warnings"], "was rewritten");
    assert_eq!(ann.ok("claim one")["confirmed"], true);
}

#[test]
fn nothing_of_ours_comes_back_after_an_uninstall() {
    let ([ann, _, _], _) = team();
    ann.ok("note one Flaky");
    let turn = lock(&ann);
    ann.ok("uninstall --confirm uninstall --force");
    turn.lock().unwrap();
    assert!(!ann.git("for-each-ref").contains("handoff"));
    assert!(!ann.path.join(".git/handoff").exists());
}
