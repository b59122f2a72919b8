//! From what a caller types to the record or the version that they mean.

use crate::support::{BRIEF, REQUEST, Repo, has, page, text};

#[test]
fn a_beginning_that_fits_many_tasks_lists_the_first_few() {
    let repo = Repo::new();
    repo.feed("import -", &page(23));
    repo.refuses(2, "show t-", "and 13 more");
}

#[test]
fn a_task_with_two_open_handoffs_names_neither() {
    let ann = Repo::new().by("ann");
    ann.ok("add Retry --alias t --claim");
    for receiver in ["bo", "cy"] {
        ann.ok(&format!("send t --to {receiver} {REQUEST}"));
    }
    ann.refuses(2, "withdraw t", "ann -> cy: Retry (request)");
}

#[test]
fn a_task_without_a_handoff_cannot_be_accepted() {
    let repo = Repo::new();
    repo.ok("add Retry --alias t");
    repo.refuses(2, "accept t --as bo", "has no open handoff");
}

#[test]
fn log_takes_a_handoff_or_a_message() {
    let ann = Repo::new().by("ann");
    let handoff = text(&ann.ok(&format!("send --to bo {BRIEF}"))["handoff"]["id"]);
    let message = text(&ann.ok("tell bo Hello")["message"]["id"]);
    assert_eq!(ann.ok(&format!("log {handoff}"))["events"][0]["op"], "send");
    assert_eq!(ann.ok(&format!("log {message}"))["events"][0]["op"], "tell");
}

#[test]
fn show_takes_a_conflict() {
    let [a, b, _] = Repo::team();
    a.ok("add Retry --alias t --sync");
    b.ok("sync");
    a.ok("claim t --as ann");
    b.ok("claim t --as bo --no-sync");
    let conflict = text(&b.ok("sync")["conflicts"][0]["id"]);
    has(
        &b.ok(&format!("show {conflict}"))["conflict"]["reason"],
        "owned by ann",
    );
}
