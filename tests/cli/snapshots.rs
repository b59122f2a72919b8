//! What goes into a snapshot, what is named as left out, and which snapshot a task goes on with.

use crate::support::{BRIEF, Repo, each, has, json, text};

/// Two clones and their server. In the first, ann has claimed `one` and has work that is not saved.
fn ann_at_work() -> [Repo; 3] {
    let [a, b, server] = Repo::guarded_team();
    let ann = a.by("ann");
    ann.ok("add One --alias one --claim");
    ann.write("worker.rs", "// half written\n");
    [ann, b.by("bo"), server]
}

#[test]
#[cfg_attr(windows, ignore = "it needs file modes")]
fn unfinished_work_crosses_machines_whole() {
    let [a, b, server] = Repo::team();
    a.ok("add One --alias one --claim --as ann");
    a.commit("unpushed", "x", "Local");
    a.sh(
        "rm src/retry.rs; printf '\\0\\377' > 'odd \"näme*'; echo run > tool; chmod +x tool; \
         ln -s tool link; echo KEY=1 > .env; git add tool",
    );
    let status = a.git("status --porcelain");
    has(&a.ok("snapshot one")["warnings"], ".env");
    assert_eq!(a.git("status --porcelain"), status);
    b.write("dirty", "x");
    b.refuses(
        4,
        "claim one --checkout --force --reason quota",
        "not clean",
    );
    b.sh("rm dirty");
    b.ok("claim one --checkout --force --reason quota");
    b.sh(
        "rm ../a/.env; diff -r -x .git -x src . ../a; test -x tool -a -L link -a ! -e src/retry.rs",
    );
    assert_eq!(b.git("rev-parse HEAD"), a.git("rev-parse HEAD"));
    b.ok("done one --sync");
    a.ok("sync");
    for repo in [a, server] {
        assert_eq!(repo.git("for-each-ref refs/handoff/wip"), "");
    }
}

#[test]
fn a_rescue_from_another_clone_replaces_no_snapshot() {
    let [ann, bo, _] = ann_at_work();
    ann.ok("snapshot one");
    bo.refuses(4, "snapshot one", "no worktree of this clone");
    bo.refuses(4, "snapshot one --worktree .", "no work to save");
    bo.write("unrelated", "x");
    bo.refuses(4, "snapshot one", "--checkout");
    bo.sh("rm unrelated; git handoff claim one --checkout --force --reason quota");
    assert_eq!(bo.work(), ann.work());
}

#[test]
fn passing_a_task_on_unopened_passes_its_work_on() {
    for passing in [
        "release one".to_owned(),
        format!("send one --to cy {BRIEF}"),
    ] {
        let [ann, bo, server] = ann_at_work();
        ann.ok("release one --wip");
        bo.ok("claim one");
        has(
            &bo.ok(&format!("{passing} --wip"))["warnings"],
            "keeps its last",
        );
        let cy = server.joined("c").by("cy");
        let taking = if passing.starts_with("send") {
            "accept"
        } else {
            "claim"
        };
        cy.ok(&format!("{taking} one --checkout"));
        assert_eq!(cy.work(), ann.work());
    }
}

#[test]
fn earlier_snapshots_are_listed_and_can_be_restored() {
    let [ann, bo, _] = ann_at_work();
    let first = text(&ann.ok("snapshot one")["task"]["snapshot"]["commit"]);
    let work = ann.work();
    ann.sh("rm worker.rs; touch one two; git handoff release one --wip");
    bo.ok("sync");
    assert_eq!(each(&bo.task("one")["snapshots"], "file_count"), ["1", "2"]);
    has(
        &bo.text("show one"),
        &format!("Earlier snapshots\n  {}", &first[..8]),
    );
    bo.refuses(2, "claim one --snapshot nonsense", "no snapshot matches");
    bo.ok(&format!("claim one --snapshot {}", &first[..8]));
    assert_eq!(bo.work(), work);
}

#[test]
fn what_is_left_out_is_named_to_both() {
    let [ann, bo, _] = ann_at_work();
    ann.sh("echo KEY=1 > .env; git init -q nested; touch nested/file");
    let why = json!({ ".env": "credential", "nested": "repository" });
    let sent = ann.ok(&format!("send one --to bo --wip {BRIEF}"));
    assert_eq!(sent["handoff"]["snapshot"]["why_left_out"], why);
    let accepted = bo.ok("accept one --checkout");
    assert_eq!(accepted["checkout"]["why_left_out"], why);
    for warnings in [&sent["warnings"], &accepted["warnings"]] {
        has(warnings, "credentials: .env");
        has(warnings, "repositories of their own: nested");
    }
    has(&bo.text("show one"), "without .env, nested");
}

#[test]
fn a_secret_that_is_only_staged_stays_behind() {
    let [ann, _, _] = ann_at_work();
    ann.write("notes", &format!("-----BEGIN {} KEY-----\n", "RSA PRIVATE"));
    ann.sh("git add notes; echo harmless > notes");
    assert_eq!(
        ann.ok("snapshot one")["task"]["snapshot"]["left_out"],
        json!(["notes"])
    );
}

#[test]
fn the_messages_own_file_does_not_travel() {
    let [ann, bo, _] = ann_at_work();
    let message = "\u{feff}## Task Summary\r\nResend failed webhook deliveries\r\n## Current \
        Context\r\nNone\r\n## Constraints\r\nNone\r\n## Success Criteria\r\n3 tests pass\r\n";
    ann.write("brief.md", message);
    has(
        &ann.text("send one --to bo --wip --file brief.md"),
        "leaves out brief.md",
    );
    let accepted = bo.ok("accept one --checkout");
    assert_eq!(accepted["handoff"]["git"]["changed"], json!(["worker.rs"]));
    assert_eq!(bo.git("status --porcelain"), "?? worker.rs");
    bo.ok("reject one --reason Busy");
    ann.ok("claim one --checkout");
    assert_eq!(ann.read("brief.md"), message);
}

#[test]
fn an_oversized_snapshot_names_its_largest_files() {
    let [ann, _, _] = ann_at_work();
    ann.sh("dd if=/dev/null of=dump.sql bs=1048576 seek=60");
    let objects = ann.git("count-objects");
    ann.refuses(4, "snapshot one", "dump.sql (60.0 MiB)");
    assert_eq!(ann.git("count-objects"), objects);
}

#[test]
fn a_large_snapshot_is_counted_and_hides_no_newer_commit() {
    let repo = Repo::new();
    repo.sh("git handoff add One --alias one --claim; mkdir gen; cd gen; touch $(seq 1000 2199)");
    let snapshot = repo.ok("release one --wip")["task"]["snapshot"].take();
    assert_eq!(snapshot["file_count"], 1200);
    repo.commit("gen/2190", "newer", "Later");
    repo.git("clean -fdq");
    let claimed = repo.ok("claim one --checkout");
    has(&claimed["warnings"], "newer work");
    has(&claimed["warnings"], "gen/1000");
    assert_eq!(repo.read("gen/2190"), "newer");
}

#[test]
fn taking_a_task_without_its_work_says_how_to_get_that() {
    let [ann, bo, _] = ann_at_work();
    let handoff = text(&ann.ok(&format!("send one --to bo --wip {BRIEF}"))["handoff"]["id"]);
    has(
        &bo.text("accept one"),
        &format!("git handoff accept {handoff} --checkout"),
    );
    bo.ok("release one");
    let waiting = bo.ok("claim one")["waiting"].take();
    assert_eq!(waiting["snapshot"]["files"], json!(["worker.rs"]));
    let hint = text(&waiting["hint"]);
    bo.sh(hint.split('`').nth(1).unwrap());
    assert_eq!(bo.work(), ann.work());
}

#[test]
fn edits_come_back_to_a_tree_that_still_holds_what_was_sent() {
    let complete = "complete one --field what-was-done=Read --field result=success \
        --field artifacts=None --field follow-up-needed=no";
    for answer in ["reject one --reason Stuck", complete] {
        let [ann, bo, _] = ann_at_work();
        ann.sh("echo edit >> src/retry.rs; git add src; echo x > dropped");
        let handoff = text(&ann.ok(&format!("send one --to bo --wip {BRIEF}"))["handoff"]["id"]);
        bo.sh("git handoff accept one --checkout; echo more >> worker.rs; rm dropped; touch new");
        assert_eq!(
            bo.ok(&format!("{answer} --wip"))["snapshot"]["file_count"],
            3
        );
        ann.ok("sync");
        has(&ann.text(&format!("show {handoff}")), "bo's work waits");
        ann.ok("claim one --checkout");
        assert_eq!(ann.work(), bo.work());
    }
}

#[test]
fn an_edit_made_after_sending_is_never_overwritten() {
    let [ann, bo, _] = ann_at_work();
    ann.ok(&format!("send one --to bo --wip {BRIEF}"));
    bo.sh("git handoff accept one --checkout; echo more >> worker.rs");
    bo.ok("reject one --reason Stuck --wip");
    ann.write("worker.rs", "// second thoughts\n");
    ann.refuses(4, "claim one --checkout", "worker.rs");
    assert_eq!(ann.read("worker.rs"), "// second thoughts\n");
}

#[test]
fn a_snapshot_that_the_remote_refuses_is_not_confirmed() {
    let [ann, bo, server] = ann_at_work();
    server.write(
        "hooks/update",
        "#!/bin/sh\ncase $1 in */wip/*) exit 1;; esac\n",
    );
    let released = ann.exits(5, "release one --wip");
    has(&released["warnings"], "work in progress was not pushed");
    ann.exits(5, "sync");
    bo.refuses(1, "claim one --checkout", "has not reached this clone");
    server.sh("rm hooks/update");
    ann.ok("sync");
    bo.ok("claim one --checkout");
    assert_eq!(bo.work(), ann.work());
}

#[test]
fn a_rescue_keeps_the_snapshot_of_an_owner_who_has_moved_on() {
    for moving_on in [
        "git stash -qu",
        "git stash -qu; git switch -q main",
        "git add .; git commit -qm Work; git handoff snapshot one; git switch -q main",
    ] {
        let [ann, _, _] = ann_at_work();
        ann.sh("git switch -qc work; git handoff snapshot one");
        let rescuer = ann.worktree("rescuer").by("bo");
        ann.sh(moving_on);
        rescuer.refuses(4, "snapshot one", "no work to save");
        rescuer.ok("claim one --checkout --force --reason quota");
        assert_eq!(rescuer.read("worker.rs"), "// half written\n");
    }
}

#[test]
fn other_work_that_displaces_a_snapshot_names_it_to_both() {
    for stray in ["touch notes", "git commit -q --allow-empty -m Mine"] {
        let [ann, bo, server] = ann_at_work();
        let first = text(&ann.ok("release one --wip")["task"]["snapshot"]["commit"]);
        bo.sh(&format!("git handoff claim one; {stray}"));
        let released = bo.ok("release one --wip");
        assert_eq!(released["task"]["snapshot"]["displaces"], first);
        let claimed = server.joined("c").ok("claim one --checkout --as cy");
        for said in [released, claimed] {
            has(&said["warnings"], &format!("--snapshot {}", &first[..8]));
        }
    }
}

#[test]
fn work_that_goes_on_from_a_snapshot_draws_no_warning() {
    let [ann, bo, _] = ann_at_work();
    ann.ok("release one --wip");
    bo.ok("claim one --checkout");
    for step in [
        "touch more",
        "git add .; git commit -qm Work",
        "git commit -q --amend -m Done",
    ] {
        bo.sh(step);
        assert_eq!(bo.ok("snapshot one")["warnings"], json!([]), "{step}");
    }
    assert_eq!(bo.ok("done one --commit HEAD")["warnings"], json!([]));
}

#[test]
fn completing_a_task_names_a_snapshot_that_nobody_opened() {
    let [ann, bo, _] = ann_at_work();
    ann.ok("release one --wip");
    bo.ok("claim one");
    has(&bo.ok("done one")["warnings"], "ann's snapshot of 1 file");
}

#[test]
fn work_that_stays_behind_without_wip_is_pointed_out() {
    let [ann, bo, _] = ann_at_work();
    ann.ok("snapshot one");
    ann.write("later", "x");
    has(
        &ann.ok(&format!("send one --to bo {BRIEF}"))["warnings"],
        "earlier snapshot",
    );
    bo.sh("git handoff accept one --checkout; git add .; git commit -qm Work");
    has(
        &bo.ok("reject one --reason Stuck")["warnings"],
        "main is not pushed",
    );
}

#[test]
fn a_file_that_was_left_out_is_never_overwritten() {
    let [ann, bo, _] = ann_at_work();
    ann.sh("echo KEY=1 > .env; git add -f .env; git commit -qm Env; echo KEY=2 > .env");
    ann.ok(&format!("send one --to bo --wip {BRIEF}"));
    bo.sh("git handoff accept one --checkout; echo KEY=3 > .env; git commit -qam Env");
    bo.ok("reject one --reason Stuck --wip");
    ann.refuses(4, "claim one --checkout", "such as .env");
}

#[test]
fn a_file_that_was_left_out_does_not_go_with_its_folder() {
    let [ann, bo, _] = ann_at_work();
    ann.sh("mkdir conf; echo KEY=1 > conf/.env; git add conf; git handoff release one --wip");
    bo.sh("git handoff claim one --checkout; touch conf; git handoff release one --wip");
    ann.refuses(4, "claim one --checkout", "conf/.env");
}

#[test]
fn a_file_that_the_receiver_ignores_does_not_pass_for_deleted() {
    let [ann, bo, _] = ann_at_work();
    ann.sh("echo notes > NOTES; git handoff release one --wip");
    bo.sh("echo NOTES >> .git/info/exclude; git handoff claim one --checkout");
    has(
        &bo.ok("release one --wip")["warnings"],
        "ignore them: NOTES",
    );
    ann.ok("claim one --checkout");
    assert_eq!(ann.read("NOTES"), "notes\n");
}
