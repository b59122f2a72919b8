//! Clones that lose a race leave their events on the remote, and the winner carries them.

use std::collections::HashSet;

use crate::redact::REDACT;
use crate::support::{BRIEF, Repo, SECRET, each, has, json, page, text, together};
use crate::wire::Wire;

/// Ann and bo, who know three tasks, their server, and the wire of ann.
fn team() -> ([Repo; 3], Wire) {
    let [a, b, server] = Repo::guarded_team();
    b.feed("import - --sync", &page(3));
    a.ok("sync");
    let wire = Wire::between(&a, &server);
    ([a.by("ann"), b.by("bo"), server], wire)
}

/// Has ann's next write lose twice, the second time to `rival`. Her events wait after that, and
/// `then` runs before she fetches.
fn stage_losses(wire: &Wire, rival: &str, then: &str) {
    wire.before(1, "cd ../b; git handoff tell --all First --as bo");
    wire.before(3, &format!("cd ../b; git handoff {rival} --as bo"));
    wire.before(5, &format!("cd ../b; {then}"));
}

/// Leaves a write of ann's waiting, as if she had been killed.
fn abandon(ann: &Repo, wire: &Wire, write: &str) {
    stage_losses(wire, "tell --all Second", "exit 1");
    ann.exits(5, &format!("{write} --sync"));
    wire.take();
}

const CARRY: &str = "git handoff add Carrier --as bo; git handoff sync";

fn waiting(server: &Repo) -> Vec<String> {
    let refs = server.git("for-each-ref --format='%(refname)' refs/handoff/waiting");
    refs.lines().map(str::to_owned).collect()
}

fn notes(repo: &Repo) -> Vec<String> {
    each(&repo.task("item-0")["notes"], "text")
}

#[test]
fn a_loser_is_carried_and_pushes_no_more() {
    let ([ann, _, server], wire) = team();
    stage_losses(&wire, "tell --all Second", CARRY);
    assert_eq!(ann.ok("claim item-0")["confirmed"], true);
    assert_eq!(wire.take(), ["push", "fetch", "push", "push", "fetch"]);
    assert_eq!(server.task("item-0")["owner"], "ann");
    assert_eq!((ann.tip(), waiting(&server)), (server.tip(), vec![]));
    ann.assert_sound();
}

#[test]
fn a_push_that_loses_does_not_send_the_whole_ledger() {
    for takes_atomic in [true, false] {
        let ([ann, bo, server], wire) = team();
        bo.feed("import - --sync", &page(200));
        server.git(&format!("config receive.advertiseAtomic {takes_atomic}"));
        ann.ok("claim item-0");
        ann.write("draft", "x");
        // Each push is kept as a pack, so an object that is sent again counts again.
        server.git("config receive.unpackLimit 1");
        let received = || -> usize {
            let count = server.sh("git count-objects -v | sed -n 's/in-pack: //p'");
            count.parse().unwrap()
        };
        let before = received();
        wire.take();
        stage_losses(&wire, "tell --all Second", "true");
        let sent = ann.ok(&format!("send item-0 --to bo --wip {BRIEF}"));
        assert_eq!(sent["confirmed"], true);
        assert!(received() - before < 200, "atomic: {takes_atomic}");
    }
}

#[test]
fn a_carried_handoff_has_its_snapshot() {
    let ([ann, bo, _], wire) = team();
    ann.ok("claim item-0");
    ann.write("draft", "x");
    wire.take();
    abandon(&ann, &wire, &format!("send item-0 --to bo --wip {BRIEF}"));
    bo.sh(CARRY);
    bo.ok("accept item-0 --checkout");
    assert_eq!(bo.read("draft"), "x");
}

#[test]
fn a_carried_claim_of_a_task_that_is_gone_is_a_conflict() {
    let ([ann, _, server], wire) = team();
    stage_losses(&wire, "claim item-0", CARRY);
    has(&ann.exits(3, "claim item-0")["error"], "owned by bo");
    assert_eq!(each(&server.ok("conflicts")["conflicts"], "id").len(), 1);
}

#[test]
fn a_claim_of_the_next_task_gets_the_first_that_is_free() {
    for then in [CARRY, "true"] {
        let ([ann, _, server], wire) = team();
        stage_losses(&wire, "claim --next", then);
        let claim = "claim --next --lease 1h --key k";
        let task = ann.ok(claim)["task"].take();
        assert_eq!(task["owner"], "ann");
        assert!(task["lease"].is_object());
        let mut owners = each(&server.ok("list --grep Module")["tasks"], "owner");
        owners.sort();
        assert_eq!(owners, ["ann", "bo", "null"]);
        assert_eq!(server.ok("conflicts")["conflicts"], json!([]));
        assert_eq!(ann.ok(claim)["task"]["id"], task["id"]);
        ann.assert_sound();
    }
}

#[test]
fn whoever_was_told_of_one_task_and_got_another_hears_of_it() {
    let ([ann, bo, _], wire) = team();
    stage_losses(&wire, "claim --next", "exit 1");
    let reported = text(&ann.exits(5, "claim --next")["task"]["id"]);
    bo.sh(CARRY);
    assert_eq!(ann.by("cy").ok("sync")["warnings"], json!([]));
    let warnings = ann.ok("list")["warnings"].take();
    has(&warnings, &format!("{reported} had gone to someone else"));
    has(
        &warnings,
        &text(&ann.ok("list --owner ann")["tasks"][0]["id"]),
    );
    assert_eq!(ann.ok("list")["warnings"], json!([]));
}

#[test]
fn two_clones_under_one_name_get_a_task_each() {
    let ([ann, _, server], wire) = team();
    stage_losses(&wire, "claim --next", CARRY);
    ann.by("bo").ok("claim --next");
    assert_eq!(server.ok("list --owner bo")["total"], 2);
}

#[test]
fn what_waits_has_no_parent_and_applies_once_whoever_pushes_first() {
    for is_carried in [true, false] {
        let ([ann, bo, server], wire) = team();
        abandon(&ann, &wire, "note item-0 First");
        let reference = &waiting(&server)[0];
        assert_eq!(server.git(&format!("rev-list --count {reference}")), "1");
        ann.ok("note item-0 Second");
        if is_carried {
            bo.sh(CARRY);
            assert_eq!(notes(&server), ["First"]);
        }
        ann.ok("sync");
        bo.sh(CARRY);
        assert_eq!(notes(&server), ["First", "Second"]);
        let log = each(&server.ok("log item-0")["events"], "op");
        assert_eq!(log, ["note", "note", "import"]);
        assert_eq!(waiting(&server), [""; 0]);
    }
}

#[test]
fn events_that_came_in_their_authors_commits_are_not_carried_again() {
    let ([ann, bo, server], wire) = team();
    abandon(&ann, &wire, "note item-0 Once");
    assert_eq!(waiting(&server).len(), 1);
    let reference = &waiting(&server)[0];
    let commit = server.git(&format!("rev-parse {reference}"));
    ann.ok("sync");
    server.git(&format!("update-ref {reference} {commit}"));
    bo.ok("tell --all Third");
    bo.ok("sync");
    assert_eq!(
        (notes(&server), waiting(&server)),
        (vec!["Once".into()], vec![])
    );
}

#[test]
fn a_sync_leaves_no_copy_of_a_spent_ref() {
    let ([ann, bo, _], wire) = team();
    abandon(&ann, &wire, "note item-0 First");
    has(&ann.git("for-each-ref"), "/waiting/");
    bo.sh(CARRY);
    ann.ok("sync");
    assert!(!ann.git("for-each-ref").contains("/waiting/"));
}

#[test]
fn a_clone_can_stay_out_of_it() {
    let ([ann, bo, server], wire) = team();
    abandon(&ann, &wire, "note item-0 First");
    bo.git("config handoff.carry false");
    bo.sh(CARRY);
    assert_eq!(notes(&server), [""; 0]);

    ann.ok("sync");
    ann.git("config handoff.carry false");
    wire.take();
    stage_losses(&wire, "tell --all Second", "true");
    ann.ok("note item-0 Second --sync");
    assert_eq!(wire.take(), ["push", "fetch", "push", "fetch", "push"]);
    assert_eq!(waiting(&server), [""; 0]);
}

#[test]
fn a_purge_is_pushed_by_whoever_made_it() {
    let ([ann, _, server], wire) = team();
    wire.before(2, "cd ../b; git handoff tell --all First --as bo");
    ann.ok("purge --confirm purge --sync");
    assert_eq!(wire.take(), ["fetch", "push", "fetch", "push"]);
    assert_eq!(waiting(&server), [""; 0]);
}

#[test]
fn a_redaction_takes_what_waits_along_and_its_author_loses_nothing() {
    let ([ann, bo, server], wire) = team();
    server.git("config handoff.allowRedact true");
    bo.ok(&format!("tell --all {SECRET}"));
    abandon(&ann, &wire, &format!("note item-0 {SECRET}"));
    let reference = &waiting(&server)[0];
    let old = server.git(&format!("rev-parse {reference}"));
    bo.write("../texts", SECRET);
    bo.ok(REDACT);
    assert!(!server.holds(SECRET) && !bo.holds(SECRET));

    let push = format!("push --no-verify origin {old}:{reference}");
    has(&ann.run("git", &push, "").err, "redacted since");
    server.git(&format!("update-ref {reference} {old}"));
    bo.sh(CARRY);
    assert!(!server.holds(SECRET) && !bo.holds(SECRET));
    ann.ok("sync");
    assert_eq!(notes(&server), ["REDACTED"]);
}

#[test]
fn a_server_takes_nothing_else_under_those_refs() {
    let ([ann, _, _], _) = team();
    for source in ["HEAD", "refs/handoff/ledger"] {
        let push = format!("push --no-verify origin {source}:refs/handoff/waiting/x");
        has(
            &ann.run("git", &push, "").err,
            "not a commit of waiting events",
        );
    }
}

#[test]
fn events_that_the_server_declines_hold_up_nobody_else() {
    let ([ann, bo, server], wire) = team();
    abandon(&ann, &wire, "note item-0 Forbidden");
    server.write(
        "hooks/update",
        "#!/bin/sh\ntest $1 != refs/handoff/ledger || ! git grep -q Forbidden $3\n",
    );
    bo.sh(CARRY);
    assert_eq!((bo.tip(), waiting(&server)), (server.tip(), vec![]));
    has(&ann.ok("sync")["warnings"], "is undone");
}

#[test]
fn a_host_that_refuses_those_refs_is_asked_once() {
    for (hook, script) in [
        ("update", "case $1 in *waiting*) exit 1; esac"),
        ("pre-receive", "! grep -q waiting"),
    ] {
        let ([ann, _, server], wire) = team();
        server.write(&format!("hooks/{hook}"), &format!("#!/bin/sh\n{script}\n"));
        let connections = [(); 2].map(|()| {
            stage_losses(&wire, "tell --all Second", "true");
            assert_eq!(ann.ok("tell --all Third")["confirmed"], true);
            wire.take().join(" ")
        });
        let expected = [
            "push fetch push push fetch push",
            "push fetch push fetch push",
        ];
        assert_eq!(connections, expected, "{hook}");
    }
}

#[test]
fn a_server_that_is_closed_for_a_while_keeps_no_clone_out_of_a_later_crowd() {
    let ([ann, _, server], wire) = team();
    let guard = server.read("hooks/pre-receive");
    stage_losses(&wire, "tell --all Second", "true");
    let hook = server.path.join("hooks/pre-receive");
    wire.before(4, &format!("echo 'exit 1' >{}", hook.display()));
    ann.exits(5, "claim item-0");
    server.write("hooks/pre-receive", &guard);
    ann.ok("sync");
    wire.take();
    abandon(&ann, &wire, "note item-0 Later");
    assert_eq!(waiting(&server).len(), 1);
}

#[test]
fn each_of_a_crowd_gets_a_task_of_its_own() {
    let [a, _, server] = Repo::guarded_team();
    a.feed("import - --sync", &page(12));
    let clones = together(12, |n| server.joined(&format!("c{n}")));
    let tasks = together(12, |n| {
        let claimed = clones[n].ok(&format!("claim --next --as a{n}"));
        assert_eq!(claimed["confirmed"], true);
        text(&claimed["task"]["id"])
    });
    assert_eq!(HashSet::<_>::from_iter(&tasks).len(), 12);
    for (n, task) in tasks.iter().enumerate() {
        assert_eq!(server.task(task)["owner"], format!("a{n}"));
    }
    a.ok("sync");
    assert_eq!(a.ok("conflicts")["conflicts"], json!([]));
    a.assert_sound();
}
