//! Work that was saved while another clone went on without it.

use crate::support::{BRIEF, REQUEST, Repo, has, json, text};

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
    for completion in ["done one", "done one --sync"] {
        let [ann, bo, server] = team();
        ann.sh("touch first; git handoff snapshot one; rm first");
        ann.ok(&format!("send one --to bo {REQUEST}"));
        bo.ok("sync");
        bo.write("precious", "x");
        bo.ok("reject one --reason Stuck --wip --no-sync");
        let sends_first = completion == "done one";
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
    ann.ok(&format!("conflicts drop {conflict}"));
    ann.ok("sync");
    assert_eq!(snapshots_of(&ann), 0);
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
    for later in ["true", "touch other; git add other; git commit -qm Other"] {
        let [ann, bo, server] = team();
        ann.git("switch -qc work");
        ann.commit("src/retry.rs", "// undone\n", "Undone");
        ann.sh("git push -qu origin work; git reset -q HEAD~; touch new");
        let handoff = text(&ann.ok(&format!("send one --to bo --wip {BRIEF}"))["handoff"]["id"]);
        let other = server.cloned("other", "-b work");
        other.sh(&format!("{later}; git push -q"));
        bo.ok("accept one --checkout");
        assert_eq!(bo.git("status --short"), ann.git("status --short"));
        let drift = bo.ok(&format!("show {handoff}"))["drift"].take();
        assert_eq!(drift["paths"], json!([]));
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
