//! `list`, `show`, `log` and `diff`.

use crate::support::{BRIEF, Repo, each, has, text};

/// Tasks in each situation, titled after it. Their priorities fix their order.
fn backlog() -> Repo {
    let repo = Repo::new();
    repo.ok("add Held --priority 0 --claim --as ann");
    repo.ok("add Free --priority 1 --alias free --step 'Feed the Walrus'");
    repo.ok("add Blocked --priority 2 --needs free");
    repo.ok("add Finished --alias finished");
    repo.ok("done finished");
    repo.ok("add Shelved --alias shelved");
    repo.ok("defer shelved");
    repo
}

#[track_caller]
fn listed(repo: &Repo, flags: &str) -> Vec<String> {
    each(&repo.ok(&format!("list {flags}"))["tasks"], "title")
}

#[test]
fn list_gives_the_open_tasks_most_urgent_first() {
    assert_eq!(listed(&backlog(), ""), ["Held", "Free", "Blocked"]);
}

#[test]
fn list_all_adds_completed_and_deferred_tasks() {
    let mut titles = listed(&backlog(), "--all");
    titles.sort();
    assert_eq!(titles, ["Blocked", "Finished", "Free", "Held", "Shelved"]);
}

#[test]
fn list_ready_leaves_out_held_and_blocked_tasks() {
    assert_eq!(listed(&backlog(), "--ready"), ["Free"]);
}

#[test]
fn list_owner_takes_a_name_in_any_case() {
    assert_eq!(listed(&backlog(), "--owner ANN"), ["Held"]);
}

#[test]
fn list_state_finds_closed_tasks_too() {
    let repo = backlog();
    assert_eq!(listed(&repo, "--state pending"), ["Free", "Blocked"]);
    assert_eq!(listed(&repo, "--state completed"), ["Finished"]);
    assert_eq!(listed(&repo, "--state deferred"), ["Shelved"]);
}

#[test]
fn list_grep_searches_more_than_titles_in_any_case() {
    assert_eq!(listed(&backlog(), "--grep walrus"), ["Free"]);
}

#[test]
fn list_filters_combine() {
    let repo = backlog();
    assert_eq!(listed(&repo, "--state pending --grep block"), ["Blocked"]);
    assert!(listed(&repo, "--owner ann --ready").is_empty());
}

#[test]
fn list_limit_keeps_the_most_urgent_and_counts_them_all() {
    let repo = backlog();
    assert_eq!(listed(&repo, "-n 1"), ["Held"]);
    let result = repo.ok("list --limit 2");
    assert_eq!(each(&result["tasks"], "title"), ["Held", "Free"]);
    assert_eq!(result["total"], 3);
}

#[test]
fn show_takes_the_beginning_of_an_id() {
    let repo = Repo::new();
    let id = text(&repo.ok("add One")["task"]["id"]);
    assert_eq!(repo.task(&id[..6])["id"], id);
}

#[test]
fn show_prints_a_handoff_or_a_message_in_full() {
    let repo = Repo::new();
    let handoff = repo.ok(&format!("send --to bo {BRIEF}"))["handoff"]["id"].take();
    has(&repo.text(&format!("show {handoff}")), "3 tests pass");
    let message = repo.ok("tell bo Hello")["message"]["id"].take();
    has(&repo.text(&format!("show {message}")), "Hello");
}

#[test]
fn log_gives_the_newest_events_or_those_of_one_task() {
    let repo = backlog();
    assert_eq!(
        each(&repo.ok("log --limit 2")["events"], "op"),
        ["defer", "add"]
    );
    assert_eq!(
        each(&repo.ok("log finished")["events"], "op"),
        ["done", "add"]
    );
}

#[test]
fn diff_compares_the_two_versions_that_it_is_given() {
    let repo = Repo::new();
    let [first, second, _] =
        ["One", "Two", "Three"].map(|title| repo.ok(&format!("add {title}"))["version"].take());
    let changes = repo.ok(&format!("diff {first} {second}"))["changes"].take();
    assert_eq!(each(&changes, "title"), ["Two"]);
    assert_eq!(each(&changes, "change"), ["added"]);
    assert_eq!(
        each(&repo.ok(&format!("diff {first}"))["changes"], "change"),
        ["added", "added"]
    );
}
