//! `assign`, `release`, `renew`, `order` and `snapshot`.

use crate::support::{Repo, Value, each, has, json};

#[test]
fn assign_gives_a_task_to_someone_else() {
    let ann = Repo::new().by("ann");
    ann.ok("add One --alias one --claim");
    assert_eq!(ann.ok("assign one bo")["task"]["owner"], "bo");
    ann.refuses(3, "update one --title Mine", "bo");
}

#[test]
fn assigning_anothers_task_needs_force_and_tells_its_owner() {
    let ann = Repo::new().by("ann");
    ann.ok("add One --alias one --claim --as bo");
    ann.refuses(3, "assign one cy", "bo");
    assert_eq!(
        ann.ok("assign one cy --force --reason 'Out of quota'")["task"]["owner"],
        "cy"
    );
    has(&ann.ok("inbox --as bo")["messages"], "Out of quota");
}

#[test]
fn release_keeps_the_progress_and_the_callers_other_tasks() {
    let ann = Repo::new().by("ann");
    ann.ok("add One --alias one --step a --claim");
    ann.ok("add Two --alias two --claim");
    ann.ok("step check one 1");
    let task = ann.ok("release one")["task"].take();
    assert_eq!(task["owner"], Value::Null);
    assert_eq!(each(&task["steps"], "done"), ["true"]);
    assert_eq!(ann.task("two")["owner"], "ann");
}

#[test]
fn claim_declares_a_lease() {
    let ann = Repo::new()
        .by("ann")
        .env("HANDOFF_NOW", "2026-01-01T01:00:00Z");
    ann.ok("add One --alias one");
    assert_eq!(
        ann.ok("claim one --lease 2h")["task"]["lease"]["expires"],
        "2026-01-01T03:00:00Z"
    );
}

#[test]
fn renew_starts_a_lease_on_the_one_task_that_it_names() {
    let ann = Repo::new()
        .by("ann")
        .env("HANDOFF_NOW", "2026-01-01T01:00:00Z");
    ann.ok("add One --alias one --claim");
    ann.ok("add Two --alias two --claim");
    assert_eq!(
        ann.ok("renew one --lease 3h")["task"]["lease"]["expires"],
        "2026-01-01T04:00:00Z"
    );
    assert_eq!(ann.task("two")["lease"], Value::Null);
}

#[test]
fn work_that_the_user_leaves_is_not_asked_about_again() {
    let ann = Repo::new().by("ann");
    let id = ann.ok("add One --alias one --claim")["task"]["id"].take();
    ann.ok("release one");
    assert_eq!(each(&ann.ok("preflight")["ask"]["tasks"], "title"), ["One"]);
    assert_eq!(ann.ok("order --leave one")["order"]["leave"], json!([id]));
    assert_eq!(ann.ok("preflight")["ask"], Value::Null);
}

#[test]
fn snapshot_takes_the_work_from_the_worktree_that_it_is_given() {
    let repo = Repo::new();
    repo.ok("add One --alias one --claim");
    repo.worktree("other").write("there", "x");
    repo.write("here", "x");
    assert_eq!(
        repo.ok("snapshot one --worktree ../other")["task"]["snapshot"]["files"],
        json!(["there"])
    );
}

#[test]
fn nobody_is_asked_about_their_own_task() {
    let ann = Repo::new().by("ann");
    let earlier = ann.env("HANDOFF_NOW", "2026-01-01T00:00:00Z");
    earlier.ok("add One --claim --lease 1h");
    assert_eq!(ann.by("bo").ok("preflight")["ask"]["total"], 1);
    assert_eq!(ann.ok("preflight")["ask"], Value::Null);
    assert_eq!(ann.ok("add Two --claim")["ask"], Value::Null);
}
