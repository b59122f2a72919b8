//! The rescues that hooks save by themselves.

use std::time::Duration;

use crate::support::{BRIEF, Repo, Value, each, has, json};
use crate::transcripts;

/// A session that has claimed `t` and begun a file, with its transcript where no search looks.
fn at_work(repo: &Repo) -> Value {
    repo.ok("add Retry --alias t --claim --session one");
    repo.write("worker.rs", "// half\n");
    repo.write(
        "../one.jsonl",
        &transcripts::of_claude(&repo.path, "Never retry a 4xx"),
    );
    json!({"session_id": "one", "transcript_path": "../one.jsonl", "error": "rate_limit"})
}

fn opted_in() -> Repo {
    let repo = Repo::new();
    repo.git("config handoff.autoRescue true");
    repo
}

/// The hook may return before its process has finished.
fn once_true(is_so: impl Fn() -> bool) {
    for _ in 0..600 {
        if is_so() {
            return;
        }
        std::thread::sleep(Duration::from_millis(100));
    }
    panic!("it never came to be so");
}

fn history(repo: &Repo) -> Vec<String> {
    each(&repo.task("t")["handoff_history"], "state")
}

#[test]
fn without_the_setting_no_hook_saves_one() {
    let repo = Repo::new();
    let payload = at_work(&repo);
    repo.hook("claude", "stop-failure", payload.clone());
    repo.hook("claude", "session-end", payload);
    assert!(history(&repo).is_empty());
}

#[test]
fn each_ending_saves_one_and_moves_no_ownership() {
    for (harness, hook) in [
        ("claude", "stop-failure"),
        ("claude", "session-end"),
        ("codex", "session-end"),
    ] {
        let repo = opted_in();
        let payload = at_work(&repo);
        let owner = repo.task("t")["owner"].take();
        repo.hook(harness, hook, payload);
        once_true(|| history(&repo) == ["sent"]);
        assert_eq!(repo.task("t")["owner"], owner);
        repo.refuses(3, "accept t --as bo", "its next owner");

        let claimed = repo
            .worktree("next")
            .ok("claim t --checkout --force --reason Gone --as bo");
        has(&claimed["handoff"]["fields"], "Never retry a 4xx");
        assert_eq!(claimed["checkout"]["files"], 1);
    }
}

#[test]
fn after_a_clear_the_same_agent_is_pointed_to_it() {
    let repo = opted_in();
    let mut payload = at_work(&repo);
    payload["reason"] = json!("clear");
    repo.hook("claude", "session-end", payload);
    once_true(|| history(&repo) == ["sent"]);
    let cleared = json!({"session_id": "two", "source": "clear"});
    has(
        &repo.hook("claude", "session-start", cleared),
        "where an earlier session left",
    );
    has(&repo.text("claim t --session two"), "Never retry a 4xx");
}

#[test]
fn a_repeat_saves_nothing_and_an_empty_session_only_the_newer_code() {
    let repo = Repo::new();
    repo.ok("add Retry --alias t --claim --as ann");
    repo.write(
        "../one.jsonl",
        &transcripts::of_claude(&repo.path, "Never retry a 4xx"),
    );
    repo.write("../empty.jsonl", "");
    for file in ["one", "one", "empty"] {
        repo.text(&format!("hook rescue --as ann ../{file}.jsonl"));
        assert_eq!(history(&repo), ["sent"]);
    }
    repo.write("worker.rs", "// newer\n");
    repo.text("hook rescue --as ann ../empty.jsonl");
    let claimed = repo.ok("claim t --as ann");
    has(&claimed["handoff"]["fields"], "Never retry a 4xx");
    assert_eq!(
        claimed["handoff"]["snapshot"]["files"],
        json!(["worker.rs"])
    );
}

#[test]
fn one_that_could_not_be_saved_is_reported_by_the_next_command() {
    let repo = Repo::new();
    repo.ok("add Retry --alias t --claim --as ann");
    repo.sh("dd if=/dev/zero of=large bs=1 count=1 seek=60000000");
    repo.text("hook rescue --as ann");
    has(
        &repo.ok("list")["warnings"],
        "was not saved: a snapshot is limited",
    );
}

#[test]
fn the_path_that_a_hook_was_told_of_finds_the_transcript_and_stays_in_this_clone() {
    let repo = Repo::new();
    let payload = at_work(&repo);
    repo.hook("claude", "prompt", payload);
    has(
        &repo.ok("rescue t --force --reason Gone")["handoff"]["fields"],
        "Never retry a 4xx",
    );
    assert!(!repo.holds("one.jsonl"));
}

#[test]
fn a_task_that_has_a_written_handoff_gets_none() {
    let repo = opted_in();
    let payload = at_work(&repo);
    repo.ok(&format!("send t --to bo {BRIEF} --session one"));
    repo.hook("claude", "stop-failure", payload);
    assert_eq!(history(&repo), ["sent"]);
    repo.assert_sound();
}
