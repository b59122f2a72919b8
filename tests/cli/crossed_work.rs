//! Work that was saved while another clone went on without it.

use crate::support::{BRIEF, REQUEST, Repo, has, text};

/// Two clones and their server. Both know that ann has claimed `one`.
fn team() -> [Repo; 3] {
    let [a, b, server] = Repo::guarded_team();
    a.ok("add One --alias one --claim --as ann");
    b.ok("sync");
    [a.by("ann"), b.by("bo"), server]
}

fn snapshots_of(repo: &Repo) -> usize {
    repo.git("for-each-ref refs/handoff/wip").lines().count()
}

#[test]
fn work_that_is_sent_back_outlives_a_completion_that_never_saw_it() {
    for completion in ["done one --no-sync", "done one"] {
        let [ann, bo, server] = team();
        ann.sh("touch first; git handoff snapshot one; rm first");
        ann.ok(&format!("send one --to bo {REQUEST}"));
        bo.ok("sync");
        bo.write("precious", "x");
        bo.ok("reject one --reason Stuck --wip --no-sync");
        let sends_first = completion.ends_with("--no-sync");
        if sends_first {
            bo.ok("sync");
        }
        ann.ok(completion);
        ann.sh("git commit -q --allow-empty -m Work; git push -q");
        for repo in [&bo, &ann] {
            repo.ok("sync");
            has(&repo.ok("inbox"), "completed without bo's snapshot");
        }
        assert_eq!(snapshots_of(&server), 1);
        has(&ann.text("show one"), "completed without");

        ann.sh("git handoff reopen one; git handoff claim one --checkout");
        assert_eq!(ann.read("precious"), "x");
        ann.ok("done one --sync");
        assert_eq!(snapshots_of(&server), 0);
        ann.assert_sound();
    }
}

#[test]
fn work_that_went_with_a_handoff_which_was_set_aside_stays_until_that_is_settled() {
    let [ann, bo, _] = team();
    ann.write("precious", "x");
    ann.ok(&format!("send one --to cy --wip --no-sync {BRIEF}"));
    bo.ok("done one --force --reason Merged --sync");
    let conflict = text(&ann.ok("sync")["conflicts"][0]["id"]);
    assert_eq!(snapshots_of(&ann), 1);
    let dropped = ann.ok(&format!("conflicts drop {conflict}"));
    has(&dropped["warnings"], "a snapshot of 1 file");
    ann.ok("sync");
    assert_eq!(snapshots_of(&ann), 0);
}

#[test]
fn a_retried_handoff_still_has_the_earlier_snapshot_that_went_with_it() {
    let [ann, bo, _] = team();
    ann.sh("touch precious; git handoff snapshot one; rm precious");
    ann.ok(&format!("send one --to bo --wip --no-sync {BRIEF}"));
    bo.ok("done one --force --reason Merged --sync");
    bo.sh("git reflog expire --expire=now --all; git gc -q --prune=now");
    let conflict = text(&ann.ok("sync")["conflicts"][0]["id"]);
    ann.sh(&format!(
        "git handoff reopen one; git handoff conflicts retry {conflict}"
    ));
    bo.ok("accept one --checkout");
    assert_eq!(bo.read("precious"), "");
}

#[test]
fn an_offline_snapshot_that_hides_another_is_named_to_all() {
    let [ann, bo, server] = team();
    ann.sh("touch first; git handoff release one --wip");
    bo.ok("sync");
    ann.sh("touch precious; git handoff snapshot one");
    let hidden = text(&ann.task("one")["snapshot"]["commit"]);
    bo.sh("git handoff claim one --checkout --no-sync; touch more");
    bo.ok("release one --wip --no-sync");
    for repo in [&bo, &ann] {
        repo.ok("sync");
        has(&repo.ok("inbox"), &hidden[..8]);
    }
    let cy = server.joined("c").by("cy");
    has(&cy.ok("claim one --checkout")["warnings"], &hidden[..8]);
    has(&cy.ok("done one")["warnings"], "ann's snapshot of 2 files");
}

#[test]
fn commits_that_the_sender_knew_of_do_not_set_the_snapshot_aside() {
    for (undoing, later) in [
        ("git reset -q --hard HEAD~", "true"),
        ("git reset -q HEAD~; touch new", "true"),
        ("git reset -q HEAD~", "touch x; git add x; git commit -qm X"),
    ] {
        let [ann, bo, server] = team();
        ann.git("switch -qc work");
        ann.commit("src/retry.rs", "// undone\n", "Undone");
        ann.sh(&format!("git push -qu origin work; {undoing}"));
        ann.ok(&format!("send one --to bo --wip {BRIEF}"));
        let other = server.cloned("other", "-b work");
        other.sh(&format!("{later}; git push -q"));
        has(&bo.ok("accept one --checkout")["warnings"], "git merge");
        assert_eq!(bo.work(), ann.work(), "{undoing}");
    }
}

#[test]
fn completing_a_task_names_a_snapshot_that_newer_work_set_aside() {
    let [ann, bo, _] = team();
    ann.sh("git switch -qc work; echo x >> src/retry.rs; touch new; git handoff release one --wip");
    ann.sh("git commit -qam Part; git push -q origin work");
    has(&bo.ok("claim one --checkout")["warnings"], "newer work");
    has(&bo.ok("done one")["warnings"], "ann's snapshot of 2 files");
}

#[test]
fn every_way_of_completing_warns_and_leaves_the_snapshot_in_a_reflog() {
    for completion in ["done one --sync", "update one --state completed --sync"] {
        let [ann, bo, server] = team();
        bo.sh("echo x > precious; git handoff snapshot one --worktree .; rm precious");
        let commit = text(&bo.task("one")["snapshot"]["commit"]);
        has(&ann.ok(completion)["warnings"], "bo's snapshot of 1 file");
        assert_eq!(snapshots_of(&server), 0);
        for repo in [&ann, &bo] {
            repo.sh("git handoff sync; git gc -q --prune=now; git fsck --strict");
            assert!(
                repo.git("reflog refs/handoff-deleted")
                    .contains(&commit[..8])
            );
            assert_eq!(repo.git(&format!("show {commit}:precious")), "x");
            assert_eq!(repo.git(&format!("for-each-ref --contains {commit}")), "");
        }
    }
}

#[test]
fn a_retried_completion_keeps_the_work_that_came_in_between() {
    let [ann, bo, server] = team();
    ann.ok("done one --no-sync");
    bo.sh("git handoff claim one --force --reason Idle; touch precious; git handoff release one --wip");
    let conflict = text(&ann.ok("sync")["conflicts"][0]["id"]);
    ann.ok(&format!("conflicts retry {conflict} --sync"));
    has(&ann.ok("inbox"), "completed without bo's snapshot");
    assert_eq!(snapshots_of(&server), 1);
}

#[test]
fn a_snapshot_that_has_gone_ahead_of_its_ledger_is_left_to_its_own_clone() {
    let [ann, bo, server] = team();
    bo.sh(
        "touch precious; git handoff snapshot one --worktree . --no-sync
         git push -q --no-verify origin 'refs/handoff/wip/*:refs/handoff/wip/*'",
    );
    ann.ok("done one --sync");
    assert_eq!(snapshots_of(&server), 1);
}
