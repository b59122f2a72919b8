//! `effort` and `metrics`.

use crate::support::{Repo, each, json};

fn with_a_task_and_a_sprint() -> Repo {
    let repo = Repo::new();
    repo.ok("add One --alias one");
    repo.ok("sprint open s1");
    repo
}

#[test]
fn cache_reads_count_in_the_total_and_are_not_billable() {
    let repo = Repo::new();
    repo.ok("effort record --input 1K --output 2K --cache-creation 4K --cache-read 8K");
    let effort = repo.ok("effort list")["efforts"][0].take();
    for (kind, tokens) in [
        ("input", 1000),
        ("output", 2000),
        ("cache_creation", 4000),
        ("cache_read", 8000),
    ] {
        assert_eq!(effort["usage"][kind], tokens, "{kind}");
    }
    assert_eq!(effort["billable_tokens"], 7000);
    assert_eq!(effort["total_tokens"], 15_000);
}

#[test]
fn effort_is_recorded_with_who_spent_it_and_on_what() {
    let repo = with_a_task_and_a_sprint();
    repo.ok(
        "effort record --tokens 45K --task one --sprint s1 --role engineer --duration 3m \
             --agent a1 --model small",
    );
    let expected = json!({
        "billable_tokens": 45_000,
        "task": repo.task("one")["id"],
        "sprint": "s1",
        "role": "engineer",
        "duration_seconds": 180,
        "agent": "a1",
        "model": "small",
    });
    let effort = repo.ok("effort list")["efforts"][0].take();
    for (key, value) in expected.as_object().unwrap() {
        assert_eq!(&effort[key], value, "{key}");
    }
}

#[test]
fn file_and_agent_id_are_other_names_for_transcript_and_agent() {
    let repo = Repo::new();
    repo.write(
        "t.jsonl",
        r#"{"type":"assistant","message":{"id":"m1","usage":{"output_tokens":7}}}"#,
    );
    let effort = repo.ok("effort record --file t.jsonl --agent-id a1")["efforts"][0].take();
    assert_eq!(effort["billable_tokens"], 7);
    assert_eq!(effort["agent"], "a1");
}

#[test]
fn label_changes_only_the_effort_of_the_agent_that_it_names() {
    let repo = with_a_task_and_a_sprint();
    repo.ok("effort record --tokens 1K --agent a1");
    repo.ok("effort record --tokens 2K --agent a2");
    let labelled = repo.ok("effort label a1 one --sprint s1")["efforts"].take();
    assert_eq!(each(&labelled, "agent"), ["a1"]);
    assert_eq!(labelled[0]["task"], repo.task("one")["id"]);
    assert_eq!(
        each(
            &repo.ok("metrics --sprint s1")["metrics"]["tokens"],
            "billable_tokens"
        ),
        ["1000"]
    );
}

#[test]
fn metrics_since_a_date_or_a_while_ago_leave_out_what_is_older() {
    let repo = Repo::new();
    let on = |day: &str| repo.env("HANDOFF_NOW", &format!("2026-01-{day}T00:00:00Z"));
    on("01").ok("effort record --tokens 1K");
    on("20").ok("effort record --tokens 2K");
    for (flags, tokens) in [
        ("", "3000"),
        ("--since 2026-01-10", "2000"),
        ("--since 7d", "2000"),
    ] {
        let metrics = on("21").ok(&format!("metrics {flags}"))["metrics"].take();
        assert_eq!(
            each(&metrics["tokens"], "billable_tokens"),
            [tokens],
            "{flags}"
        );
    }
}

#[test]
fn a_transcript_of_gemini_is_counted() {
    let repo = Repo::new();
    repo.write("chat.jsonl", &crate::transcripts::of_gemini("Retry"));
    let effort = repo.ok("effort record --transcript chat.jsonl")["efforts"][0].take();
    assert_eq!(
        (&effort["billable_tokens"], &effort["total_tokens"]),
        (&json!(27), &json!(37))
    );
}
