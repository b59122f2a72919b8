//! A write is pushed before anything is fetched, and gets the answer that fetching would give.

use crate::redact::REDACT;
use crate::support::{BRIEF, LEDGER, Repo, SECRET, each, has, json};
use crate::wire::Wire;

/// Two clones that know the task `one`, their server, and the wire of the first.
fn team() -> ([Repo; 3], Wire) {
    let [a, b, server] = Repo::guarded_team();
    b.ok("add One --alias one --sync");
    a.ok("sync");
    let wire = Wire::between(&a, &server);
    ([a.by("ann"), b.by("bo"), server], wire)
}

#[test]
fn a_write_takes_one_connection_with_its_snapshot_and_its_notes() {
    let ([ann, _, server], wire) = team();
    ann.write("half", "written");
    let send = format!("send one --to bo {BRIEF} --wip");
    for command in ["claim one", "tell bo Hello", &send] {
        assert_eq!(ann.ok(command)["confirmed"], true, "{command}");
        assert_eq!(wire.take(), ["push"], "{command}");
        assert_eq!(server.tip(), ann.tip());
    }
    has(&server.git("for-each-ref refs/handoff/wip"), "wip/t-");
    has(&server.git("notes --ref=handoff show HEAD"), "ann -> bo");

    assert_eq!(ann.ok("done one")["confirmed"], true);
    assert_eq!(wire.take(), ["push"]);
    assert_eq!(server.git("for-each-ref refs/handoff/wip"), "");
    ann.assert_sound();
}

#[test]
fn a_write_moves_no_ref_that_the_users_fetch_does() {
    let ([ann, bo, _], _) = team();
    let plain = || ann.git("rev-parse refs/handoff-remotes/origin/ledger");
    let before = plain();
    ann.ok("claim one");
    bo.ok("tell ann Hello");
    ann.ok("tell bo Hello");
    assert_eq!(plain(), before);
}

#[test]
fn a_fetch_that_is_overtaken_in_this_clone_is_no_rewind() {
    let ([ann, bo, server], wire) = team();
    let old = server.tip();
    bo.ok("tell ann Hello");
    ann.ok("sync");
    wire.take();
    // What a slower fetch would leave is what the remote shows this once.
    wire.before(1, &format!("git -C ../server update-ref {LEDGER} {old}"));
    wire.before(
        2,
        &format!("git -C ../server update-ref {LEDGER} {}", server.tip()),
    );
    assert_eq!(ann.ok("inbox")["warnings"], json!([]));
}

#[test]
fn git_push_takes_one_more_connection_and_only_if_the_ledger_has_changed() {
    let ([ann, _, server], wire) = team();
    ann.commit("new", "x", "Work");
    ann.ok("link one HEAD");
    ann.git("push");
    assert_eq!(wire.take(), ["push", "push"]);
    has(&server.git("notes --ref=handoff show HEAD"), "One");
    ann.git("push");
    assert_eq!(wire.take(), ["push"]);
}

#[test]
fn a_stale_clone_gets_the_fresh_answer_and_keeps_nothing_of_the_stale_one() {
    let ([ann, bo, _], wire) = team();
    bo.ok("claim one");
    ann.write("half", "written");
    ann.refuses(3, &format!("send one --to cy {BRIEF} --wip"), "owned by bo");
    assert_eq!(wire.take(), ["push", "fetch"]);
    assert_eq!(ann.git("for-each-ref refs/handoff/wip"), "");

    bo.ok("release one");
    assert_eq!(ann.ok("claim one")["confirmed"], true);
    assert_eq!(wire.take(), ["fetch", "push"]);
    bo.ok("add Two --alias two --sync");
    assert_eq!(ann.ok("claim two")["confirmed"], true);
    assert_eq!(ann.ok("conflicts")["conflicts"], json!([]));
}

#[test]
fn a_stale_decision_warns_of_nothing() {
    let ([ann, bo, _], _) = team();
    ann.sh("git handoff claim one; touch half; git handoff snapshot one; rm half");
    bo.ok("claim one --force --reason Idle");
    let refused = ann.exits(3, "release one --wip");
    assert_eq!(refused["warnings"], json!([]));
}

#[test]
fn a_clone_that_has_missed_a_redaction_leaves_nothing_behind() {
    for has_atomic_push in [true, false] {
        let ([ann, bo, server], _) = team();
        server.sh(&format!(
            "git config handoff.allowRedact true
             git config receive.advertiseAtomic {has_atomic_push}"
        ));
        ann.ok(&format!("note one {SECRET} --sync"));
        bo.write("../texts", SECRET);
        bo.ok(REDACT);
        ann.write("half", SECRET);
        ann.ok("snapshot one --no-sync");
        assert_eq!(ann.ok("claim one")["confirmed"], true);
        assert!(!server.holds(SECRET));
    }
}

#[test]
fn a_host_without_atomic_pushes_is_remembered_and_gets_the_ledger_first() {
    let ([ann, _, server], wire) = team();
    server.git("config receive.advertiseAtomic false");
    assert_eq!(ann.ok("claim one")["confirmed"], true);
    assert_eq!(wire.take(), ["push", "push"]);
    ann.ok("tell bo Hello");
    assert_eq!(wire.take(), ["push"]);
    ann.write("half", "written");
    assert_eq!(ann.ok("snapshot one")["confirmed"], true);
    has(&server.git("for-each-ref refs/handoff/wip"), "wip/t-");
}

#[test]
fn a_ref_that_the_host_refuses_is_kept_out_of_the_ledgers_push() {
    let ([ann, _, server], wire) = team();
    server.write("hooks/update", "#!/bin/sh\ntest $1 != refs/notes/handoff\n");
    has(
        &ann.ok("link one HEAD --sync")["warnings"],
        "notes were not pushed",
    );
    wire.take();
    assert_eq!(ann.ok("claim one")["confirmed"], true);
    assert_eq!(wire.take(), ["push", "push"]);

    server.sh("rm hooks/update");
    ann.ok("sync");
    wire.take();
    ann.ok("done one");
    assert_eq!(wire.take(), ["push"]);
}

#[test]
fn a_stale_claim_leaves_no_checkout_to_resume() {
    let ([ann, bo, _], _) = team();
    bo.sh("touch half; git handoff snapshot one");
    ann.ok("sync");
    bo.ok("claim one");
    ann.refuses(3, "claim one --checkout", "owned by bo");
    assert!(!ann.path.join(".git/handoff/checkouts").exists());
}

#[test]
fn a_ledger_that_has_moved_to_the_branch_confirms_nothing_under_its_old_name() {
    let ([ann, bo, server], _) = team();
    server.write(
        "hooks/update",
        "#!/bin/sh\ncase $1 in refs/heads/*) ;; *) exit 1; esac\n",
    );
    bo.ok("init --branch");
    bo.ok("claim one");
    server.sh("rm hooks/update");
    assert_eq!(server.git(&format!("rev-parse {LEDGER}")), ann.tip());
    ann.refuses(3, "claim one", "owned by bo");
    assert_eq!(server.git("rev-parse handoff-ledger"), bo.tip());
}

#[test]
fn a_write_that_lands_under_the_old_name_without_an_atomic_push_applies_once() {
    let ([ann, _, server], _) = team();
    server.git("config receive.advertiseAtomic false");
    server.git(&format!("branch handoff-ledger {LEDGER}"));
    assert_eq!(ann.ok("note one Once --sync")["confirmed"], true);
    assert_eq!(each(&ann.task("one")["notes"], "text"), ["Once"]);
    assert_eq!(server.git("rev-parse handoff-ledger"), ann.tip());
}

#[test]
#[cfg_attr(windows, ignore = "it needs signals")]
fn a_write_whose_reply_is_lost_with_the_network_applies_once() {
    let ([ann, _, server], wire) = team();
    server.write(
        "hooks/reference-transaction",
        "#!/bin/sh\ntest $1 != committed || { rm $0; kill -9 $PPID; }\n",
    );
    wire.before(2, "exit 1");
    ann.exits(5, "add Two --claim");
    ann.ok("sync");
    assert_eq!(server.titles(), ["One", "Two"]);
}

#[test]
fn a_write_that_is_made_here_during_the_push_is_kept_too() {
    let ([ann, _, server], wire) = team();
    wire.before(1, "cd ../a; git handoff note one Meanwhile");
    assert_eq!(ann.ok("claim one")["confirmed"], true);
    ann.ok("sync");
    let task = server.task("one");
    assert_eq!(task["owner"], "ann");
    assert_eq!(each(&task["notes"], "text"), ["Meanwhile"]);
}

#[test]
fn objects_that_are_pruned_during_the_push_are_written_again() {
    let ([ann, _, server], _) = team();
    server.write(
        "hooks/reference-transaction",
        "#!/bin/sh\ntest $1 != committed || env -i PATH=$PATH git -C ../a prune\n",
    );
    ann.ok("claim one");
    ann.git("fsck --strict");
    assert_eq!(ann.task("one")["owner"], "ann");
}

#[test]
fn a_remote_that_never_answers_is_waited_for_once() {
    let ([ann, _, _], wire) = team();
    ann.git("config handoff.timeout 1");
    wire.before_each("sleep 60");
    has(&ann.exits(5, "claim one")["warnings"], "no progress");
    assert_eq!(wire.take(), ["push"]);
    assert_eq!(ann.task("one")["owner"], "ann");
}

#[test]
fn a_claim_of_what_ones_name_holds_in_another_clone_warns_once() {
    let ([ann, bo, _], _) = team();
    let ann_elsewhere = bo.by("ann");
    ann.ok("claim one");
    assert_eq!(ann.worktree("tree").ok("claim one")["warnings"], json!([]));
    ann_elsewhere.ok("note one Hello --sync");
    has(&ann_elsewhere.ok("claim one")["warnings"], "another clone");
    assert_eq!(ann_elsewhere.ok("claim one")["warnings"], json!([]));

    ann.ok("add Two --alias two --sync");
    ann.ok("assign two bo");
    assert_eq!(bo.ok("claim two")["warnings"], json!([]));
}
