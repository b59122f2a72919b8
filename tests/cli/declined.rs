//! A server whose hook declines a push never wedges a clone.

use crate::support::{LEDGER, Repo, each, has, json, text};

/// Two clones of a server that declines any ledger in which a task has the note `Forbidden`.
fn team_with_a_house_rule() -> [Repo; 3] {
    let [a, b, server] = Repo::team();
    server.write(
        "hooks/pre-receive",
        &format!(
            "#!/bin/sh\nwhile read old new name; do\n\
             test $name = {LEDGER} || continue\n\
             if git grep -q Forbidden $new -- tasks; then echo No such notes; exit 1; fi\n\
             done\n"
        ),
    );
    a.ok("add Retry --alias t --sync");
    [a, b, server]
}

#[test]
fn the_declined_event_becomes_a_conflict_and_the_rest_goes_through() {
    let [a, b, server] = team_with_a_house_rule();
    for note in ["One", "Two", "Forbidden", "Three", "Four"] {
        a.ok(&format!("note t {note}"));
    }
    let conflicts = a.ok("sync")["conflicts"].take();
    assert_eq!(
        each(&conflicts, "reason"),
        ["origin refused it: No such notes"]
    );
    assert_eq!(a.tip(), server.tip());
    b.ok("sync");
    assert_eq!(
        each(&b.task("t")["notes"], "text"),
        ["One", "Two", "Three", "Four"]
    );
    b.assert_sound();
}

#[test]
fn each_of_several_declined_events_becomes_a_conflict() {
    let [a, _, server] = team_with_a_house_rule();
    for note in ["Forbidden", "One", "'Forbidden again'"] {
        a.ok(&format!("note t {note}"));
    }
    assert_eq!(each(&a.ok("sync")["conflicts"], "id").len(), 2);
    assert_eq!(each(&a.task("t")["notes"], "text"), ["One"]);
    assert_eq!(a.tip(), server.tip());
}

#[test]
fn a_write_that_is_declined_at_once_says_so_and_is_kept() {
    let [a, _, _] = team_with_a_house_rule();
    let error = a.exits(3, "note t Forbidden --sync")["error"].take();
    has(&error["message"], "No such notes");
    has(&error["hint"], "git handoff conflicts");
    has(&a.ok("conflicts")["conflicts"], "Forbidden");
}

#[test]
fn a_declined_event_can_be_retried_once_the_rule_has_gone() {
    let [a, _, server] = team_with_a_house_rule();
    a.ok("note t Forbidden");
    let id = text(&a.ok("sync")["conflicts"][0]["id"]);
    server.sh("rm hooks/pre-receive");
    assert_eq!(a.ok(&format!("conflicts retry {id}"))["confirmed"], true);
    assert_eq!(each(&a.task("t")["notes"], "text"), ["Forbidden"]);
}

#[test]
fn of_one_write_only_the_events_that_the_hook_names_are_set_aside() {
    let [a, _, server] = Repo::team();
    let hook = "#!/bin/sh\nread old new name\n! git grep -l Forbidden $new -- tasks\n";
    server.write("hooks/pre-receive", hook);
    let page = "## 2026-01-01 - Allowed\n\nState:\n\n- [ ] Completed\n\n\
        ## 2026-01-01 - Forbidden\n\nState:\n\n- [ ] Completed\n";
    assert_eq!(a.feed("import -", page).code, 0);
    a.ok("sync");
    assert_eq!(a.titles(), ["Allowed"]);
}

#[test]
fn a_server_that_declines_everything_costs_no_event() {
    let [a, _, server] = team_with_a_house_rule();
    server.write(
        "hooks/pre-receive",
        "#!/bin/sh\necho Closed for the night; exit 1\n",
    );
    a.ok("note t One");
    a.refuses(1, "sync", "Closed for the night");
    assert!(!text(&a.exits(1, "sync")["error"]["hint"]).contains("--branch"));
    assert_eq!(a.ok("conflicts")["conflicts"], json!([]));
    server.sh("rm hooks/pre-receive");
    assert_eq!(a.ok("sync")["sent"], 1);
}

#[test]
fn an_edit_by_hand_that_the_server_refuses_is_undone_and_later_writes_arrive() {
    let [a, _, server] = Repo::guarded_team();
    a.ok("sprint open s1");
    a.tamper("rm -r sprints");
    a.ok("add Afterwards");
    has(&a.ok("sync")["warnings"], "by hand");
    assert_eq!(a.tip(), server.tip());
    assert_eq!(a.titles(), ["Afterwards"]);
    assert_eq!(each(&a.ok("sprint list")["sprints"], "name"), ["s1"]);
    a.assert_sound();
}

/// A clone with three notes to push, of which a hook declines the second wherever `search` finds
/// it.
fn clone_behind_a_search(search: &str) -> [Repo; 2] {
    let [a, _, server] = Repo::team();
    a.ok("add Retry --alias t --sync");
    let hook = format!(
        "#!/bin/sh\nread old new name\ntest $name != {LEDGER} || ! {search} | grep -q Forbidden\n"
    );
    server.write("hooks/pre-receive", &hook);
    for note in ["One", "Forbidden", "Two"] {
        a.ok(&format!("note t {note}"));
    }
    [a, server]
}

#[test]
fn a_hook_that_reads_each_commit_is_passed_too() {
    let [a, server] = clone_behind_a_search("git log -p $old..$new -- change.yaml");
    has(&a.ok("sync")["conflicts"], "Forbidden");
    assert_eq!(a.tip(), server.tip());
    assert_eq!(each(&a.task("t")["notes"], "text"), ["One", "Two"]);
    a.assert_sound();
}

#[test]
fn a_change_that_the_server_takes_in_no_form_stays_in_the_clone() {
    let [a, server] = clone_behind_a_search("git log -p $old..$new");
    let warning = text(&a.ok("sync")["warnings"][0]);
    assert_eq!(a.tip(), server.tip());
    assert_eq!(each(&a.task("t")["notes"], "text"), ["One", "Two"]);
    has(&a.sh(warning.split('`').nth(3).unwrap()), "Forbidden");
    a.assert_sound();
}

#[test]
fn events_that_were_committed_afresh_do_not_apply_again_from_a_bundle() {
    let [a, _] = clone_behind_a_search("git log -p $old..$new -- change.yaml");
    a.git(&format!("bundle create -q ../bundle {LEDGER}"));
    a.ok("sync");
    a.ok("sync ../bundle");
    assert_eq!(each(&a.task("t")["notes"], "text"), ["One", "Two"]);
}

#[test]
fn what_a_hook_takes_in_parts_all_goes_through() {
    let [a, _, server] = team_with_a_house_rule();
    let hook = "#!/bin/sh\nread old new name\ntest $(git rev-list --count $old..$new) -le 2\n";
    server.write("hooks/pre-receive", hook);
    for note in 1..=7 {
        a.ok(&format!("note t {note}"));
    }
    assert_eq!(a.ok("sync")["conflicts"], json!([]));
    assert_eq!(a.tip(), server.tip());
    assert_eq!(each(&a.task("t")["notes"], "text").len(), 7);
}
