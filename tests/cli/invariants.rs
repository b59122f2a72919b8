//! Ordinary commands, where two features meet, leave the invariants standing.

use crate::support::{BRIEF, LEDGER, REQUEST, Repo, each, has, json, text};

fn send(from: &Repo, arguments: &str) -> String {
    text(&from.ok(&format!("send {arguments}"))["handoff"]["id"])
}

#[test]
fn accepting_a_task_cannot_give_a_path_a_second_holder() {
    let repo = Repo::new();
    let ann = repo.by("ann");
    ann.ok("add Queue --alias one --path src --claim");
    ann.ok("add Worker --path src --claim");
    send(&ann, &format!("one --to bo {BRIEF}"));
    repo.by("bo")
        .refuses(3, "accept one", "src is reserved by ann");
}

#[test]
fn a_write_does_not_revive_an_expired_lease_over_anothers_path() {
    let repo = Repo::new();
    let late = repo.env("HANDOFF_NOW", "2026-01-01T05:00:00Z");
    repo.env("HANDOFF_NOW", "2026-01-01T01:00:00Z")
        .ok("add Queue --alias one --path src --claim --lease 1h --as ann");
    late.ok("add Worker --alias two --path src --claim --as bo");
    late.ok("note one 'Back again' --as ann");
    late.write("src/retry.rs", "// changed\n");
    late.ok("commit two -m Edit --as bo -- src");
    late.assert_sound();
}

#[test]
fn a_glob_covers_hidden_folders() {
    let repo = Repo::new();
    repo.ok("add Lint --path '**/*.yml' --claim --as ann");
    repo.refuses(
        3,
        "add CI --path .github/ci.yml --claim --as bo",
        "reserved by ann",
    );
}

#[test]
fn paths_differ_by_case_only_where_git_says_that_they_do() {
    let repo = Repo::new();
    repo.git("config core.ignoreCase true");
    repo.ok("add Queue --path src --claim --as ann");
    let other_case = "add Worker --path SRC/retry.rs --claim --as bo";
    repo.refuses(3, other_case, "reserved by ann");
    repo.git("config core.ignoreCase false");
    repo.ok(other_case);
}

#[test]
fn a_request_does_not_replace_an_accepted_brief() {
    let repo = Repo::new();
    repo.ok("add Retry --alias t --claim --as ann");
    let brief = send(&repo.by("ann"), &format!("t --to bo {BRIEF}"));
    repo.ok("accept t --as bo");
    repo.feed(&format!("send t --to bo {REQUEST} --as ann"), "");
    assert_eq!(
        repo.ok(&format!("show {brief}"))["handoff"]["state"],
        "accepted"
    );
}

#[test]
fn an_offline_rejection_of_a_handoff_that_was_accepted_elsewhere_syncs() {
    let [a, b, _] = Repo::guarded_team();
    let handoff = send(&a.by("ann"), &format!("--to bo {BRIEF}"));
    b.ok("sync");
    a.ok(&format!("accept {handoff} --as bo"));
    b.ok(&format!("reject {handoff} --reason Busy --as bo --no-sync"));
    assert_eq!(b.ok("sync")["conflicts"], json!([]));
    assert_eq!(
        b.ok(&format!("show {handoff}"))["handoff"]["state"],
        "rejected"
    );
    assert_eq!(each(&b.ok("list")["tasks"], "owner"), ["ann"]);
}

#[test]
fn a_replayed_purge_leaves_no_task_waiting_for_a_deleted_handoff() {
    let [a, b, _] = Repo::guarded_team();
    a.ok("add Retry --alias t --claim --as ann");
    send(
        &a.by("ann"),
        &format!("t --to bo {REQUEST} --urgency blocking"),
    );
    b.ok("note t Seen --sync --as bo");
    a.ok("purge --confirm purge --no-sync");
    a.ok("sync");
    let is_awaited = a.ok("inbox --as bo")["handoffs"] != json!([]);
    assert_eq!(a.task("t")["blocked"], is_awaited);
    a.assert_sound();
}

#[test]
fn a_purge_tells_the_owners() {
    let repo = Repo::new();
    let task = text(&repo.ok("add Retry --claim --as ann")["task"]["id"]);
    repo.ok("purge --confirm purge");
    has(&repo.ok("inbox --as ann")["messages"], &task);
}

#[test]
fn a_key_writes_once_though_part_of_its_write_was_set_aside() {
    let [a, b, _] = Repo::team();
    b.ok("add Theirs --alias theirs --path src --claim --as bo");
    let add = "add Mine --alias mine --path src --claim --key k --as ann";
    a.feed(&format!("{add} --no-sync"), "");
    has(&a.ok("sync")["conflicts"], "reserved by bo");
    b.ok("release theirs --as bo");
    assert_eq!(a.ok(add)["repeated"], true);
    assert_eq!(a.titles(), ["Mine", "Theirs"]);
    assert_eq!(a.task("mine")["owner"], "ann");
}

#[test]
fn of_two_clones_that_define_one_name_the_second_gets_a_conflict() {
    let template = "{name: own, extends: brief, fields: [{label: WORD}]}";
    let workflow = "{name: own, roles: [dev], steps: \
        [{id: work, role: dev, work: WORD, then: {complete: completed}}]}";
    for (kind, definition) in [("template", template), ("flow", workflow)] {
        let [a, b, _] = Repo::team();
        for (clone, word) in [(&a, "First"), (&b, "Second")] {
            let added = clone.feed(&format!("{kind} add -"), &definition.replace("WORD", word));
            assert_eq!(added.code, 0, "{}", added.err);
        }
        a.ok("sync");
        has(&b.ok("sync")["conflicts"], "changed by someone else");
        has(&b.ok(&format!("{kind} show own")), "First");
    }
}

#[test]
fn a_childs_flow_leaves_another_agents_parent_as_it_was() {
    let repo = Repo::new();
    let mut parent = repo.ok("add Whole --alias whole --step One --claim --as ann")["task"].take();
    let dev = repo.by("dev");
    dev.ok("add Part --alias part --parent whole");
    dev.ok("flow start part --workflow review --role author=dev --role reviewer=dev");
    for outcome in ["complete", "approved", "complete"] {
        dev.ok(&format!("flow advance part --outcome {outcome}"));
    }
    assert_eq!(repo.task("part")["state"], "completed");
    let after = repo.task("whole");
    parent["children"] = after["children"].clone();
    parent["child_progress"] = json!({"done": 1, "total": 1});
    assert_eq!(after, parent);
}

#[test]
fn a_childs_flow_completes_a_parent_with_no_owner_by_an_event_of_its_own() {
    let dev = Repo::new().by("dev");
    dev.ok("add Whole --alias whole");
    dev.ok("add Part --alias part --parent whole");
    dev.ok("flow start part --workflow review --role author=dev --role reviewer=dev");
    for outcome in ["complete", "approved", "complete"] {
        dev.ok(&format!("flow advance part --outcome {outcome}"));
    }
    assert_eq!(dev.task("whole")["state"], "completed");
    assert_eq!(each(&dev.ok("log whole -n 1")["events"], "op"), ["done"]);
}

#[test]
fn a_later_releases_field_survives_inside_a_nested_record() {
    let repo = Repo::new();
    repo.ok("add Retry --alias t --verify true");
    repo.ok("verify t");
    let add_field = r#"awk '1; /^  passed:/ { print "  runner: later" }'"#;
    repo.tamper(&format!(
        "for f in tasks/*/*; do {add_field} $f >x; mv x $f; done"
    ));
    repo.ok("note t Rewritten");
    has(
        &repo.git(&format!("grep runner: {LEDGER} -- tasks")),
        "later",
    );
}

#[test]
fn a_restore_tells_those_to_whom_it_gives_a_task_back() {
    let repo = Repo::new();
    repo.ok("add Retry --alias t --claim --as ann");
    repo.ok("release t --as ann");
    repo.ok("restore ~1 t");
    has(&repo.ok("inbox --as ann")["messages"], "is yours again");
}

#[test]
fn a_sender_is_told_when_a_rejected_task_cannot_go_back_to_them() {
    let repo = Repo::new();
    repo.ok("add Guide --alias t --path docs --claim --as ann");
    send(&repo.by("ann"), &format!("t --to bo {BRIEF}"));
    repo.ok("accept t --as bo");
    repo.ok("add Page --path docs/a.md --claim --as bo");
    repo.ok("reject t --reason Busy --as bo");
    has(&repo.ok("inbox --as ann")["messages"], "has no owner now");
}
