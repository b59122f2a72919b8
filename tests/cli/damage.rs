//! A ledger that was damaged by hand: a guarded server refuses it, and `doctor` mends it.

use crate::support::{BRIEF, LEDGER, Repo, each, has, text};

const UNREADABLE_TASKS: &str = "for f in tasks/*/*; do echo '{{' >$f; done";

/// Each script with what it destroys, which is derived or can be read from the history.
const DAMAGE: [&str; 8] = [
    "echo '{{' >totals.yaml",
    "rm totals.yaml",
    "rm -r aliases",
    "rm -r inbox",
    "rm -r names",
    "rm -r sprints",
    "rm -r handoffs",
    UNREADABLE_TASKS,
];

fn fill(repo: &Repo) {
    let ann = repo.by("ann");
    ann.ok("sprint open s1");
    ann.ok("add Retry --alias t --claim --lease 6h");
    ann.ok(&format!("send t --to bo {BRIEF}"));
}

#[test]
fn the_server_refuses_each_kind_of_damage() {
    let [clone, _, _] = Repo::guarded_team();
    fill(&clone);
    let sound = clone.tip();
    for script in DAMAGE {
        clone.tamper(script);
        let push = clone.run("git", &format!("push origin {LEDGER}"), "");
        assert!(push.err.contains("hook declined"), "{script}: {}", push.err);
        clone.git(&format!("update-ref {LEDGER} {sound}"));
    }
}

#[test]
fn doctor_finds_and_mends_each_kind_of_damage() {
    for script in DAMAGE {
        let repo = Repo::new();
        fill(&repo);
        repo.tamper(script);
        let found = repo.exits(1, "doctor")["problems"].take();
        assert_eq!(found[0]["fixable"], true, "{script}: {found}");
        let mended = repo.feed("doctor --fix", "");
        assert_eq!(mended.code, 0, "{script}: {}{}", mended.out, mended.err);
        repo.assert_sound();
        assert_eq!(
            repo.ok("accept t --as bo")["task"]["owner"],
            "bo",
            "{script}"
        );
        assert_eq!(
            each(&repo.ok("sprint list")["sprints"], "name"),
            ["s1"],
            "{script}"
        );
    }
}

#[test]
fn a_server_that_was_damaged_before_it_was_guarded_takes_the_repair() {
    for script in DAMAGE {
        let [clone, _, server] = Repo::team();
        fill(&clone);
        server.tamper(script);
        server.ok("hook install --server");
        clone.ok("sync");
        clone.ok("doctor --fix");
        let synced = clone.ok("sync");
        assert_eq!(synced["warnings"].to_string(), "[]", "{script}");
        server.assert_sound();
    }
}

#[test]
fn doctor_does_not_bring_back_what_was_purged_since() {
    let repo = Repo::new();
    fill(&repo);
    repo.tamper("rm -r sprints handoffs");
    repo.ok("doctor --fix");
    repo.ok("purge --confirm purge");
    repo.assert_sound();
}

#[test]
fn doctor_reports_two_holders_of_a_path_and_leaves_the_choice() {
    let repo = Repo::new();
    repo.ok("add Queue --path src --claim --as ann");
    repo.ok("add Worker --path docs --claim --as bo");
    repo.tamper("for f in tasks/*/*; do sed 's/- docs/- src/' $f >x; mv x $f; done");
    let problem = repo.exits(1, "doctor --fix")["problems"][0].take();
    has(&problem["problem"], "holds src");
    assert_eq!(problem["fixable"], false);
}

#[test]
fn an_unreadable_leased_task_does_not_stop_its_owners_other_writes() {
    let repo = Repo::new();
    fill(&repo);
    repo.tamper(UNREADABLE_TASKS);
    assert_eq!(repo.ok("add Next --claim --as ann")["task"]["owner"], "ann");
}

#[test]
fn restore_mends_an_unreadable_task() {
    let repo = Repo::new();
    fill(&repo);
    let sound = repo.tip();
    repo.tamper(UNREADABLE_TASKS);
    assert_eq!(
        text(&repo.ok(&format!("restore {sound} t"))["task"]["title"]),
        "Retry"
    );
    repo.assert_sound();
}
