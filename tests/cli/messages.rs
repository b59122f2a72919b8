//! Handoffs as people write them.

use crate::support::{BRIEF, Repo, Value, has, json};

const IN_OTHER_WORDS: &str = "# Handoff: Retries stall\n\n## 1. The Problem\nThe ninth retry never \
    starts.\n\n## Current State (Friday)\nThe delay overflows.\n\n## ⚠️ Gotchas\nKeep the queue's \
    format.\n\n## Links\nNone\n\n## Definition of Done\n- [ ] `make test` passes\n";
const SPRINT: &str = "## Task\nt\n## Step\n9\n## Status\ncomplete\n## Next Action\nReview\n## Context\n\
    None\n## Issues\nNone\n";

fn with_message(text: &str) -> Repo {
    let repo = Repo::new();
    repo.write("../m.md", text);
    repo
}

#[test]
fn the_usual_other_names_make_a_brief_however_the_file_is_saved() {
    let saved = format!("\u{feff}{}", IN_OTHER_WORDS.replace('\n', "\r\n"));
    for text in [IN_OTHER_WORDS, &saved] {
        let sent = with_message(text).ok("send --to bo --file ../m.md")["handoff"].take();
        assert_eq!(
            (&sent["template"], &sent["title"]),
            (&json!("brief"), &json!("Retries stall"))
        );
        let expected = json!({
            "task-summary": "The ninth retry never starts.",
            "current-context": "The delay overflows.",
            "constraints": "Keep the queue's format.",
            "links": "None",
            "success-criteria": "- [ ] `make test` passes",
        });
        assert_eq!(sent["fields"], expected);
    }
}

#[test]
fn a_section_keeps_its_own_name_where_the_field_is_given_too() {
    let repo = with_message(IN_OTHER_WORDS);
    let fields = repo.ok("validate ../m.md --field constraints=None")["fields"].take();
    assert_eq!(fields["constraints"], "None");
    assert_eq!(fields["gotchas"], "Keep the queue's format.");
}

#[test]
fn the_arguments_that_a_refusal_prints_complete_the_message() {
    let repo =
        with_message("# Handoff\n## Goal\nResend failures\n## State\nHalf done\n## Files\nNone\n");
    let error = repo.exits(4, "send --to bo --file ../m.md")["error"].take();
    has(&error["message"], "the brief handoff");
    let hint = error["hint"].as_str().unwrap();
    let arguments = hint.lines().next().unwrap().strip_prefix("add ").unwrap();
    assert_eq!(
        arguments,
        "--field constraints=TEXT --field success-criteria=TEXT"
    );
    has(hint, "--template free");
    repo.ok(&format!("send --to bo --file ../m.md {arguments}"));
}

#[test]
fn a_free_document_goes_as_it_is_with_its_paths_and_drift_checked() {
    let text = "# Queue notes\n\n## Status\n\n## Status\nSee `src/retry.rs`\n\nand `src/gone.rs`.";
    let repo = with_message(text);
    let send = "send --to bo --template free --file ../m.md --as ann";
    repo.refuses(
        4,
        &format!("{send} --strict"),
        "line 8: src/gone.rs does not exist",
    );
    let sent = repo.ok(send)["handoff"].take();
    assert_eq!(sent["fields"], json!({ "document": text }));
    repo.commit("src/retry.rs", "// changed\n", "Change the queue");
    let accepted = repo.ok(&format!("accept {} --as bo", sent["id"]));
    assert_eq!(accepted["drift"]["paths"], json!(["src/retry.rs"]));
    assert_eq!(accepted["task"]["title"], "Queue notes");
}

#[test]
fn a_free_handoff_needs_a_document() {
    let repo = with_message("\n");
    repo.refuses(
        4,
        "send --to bo --template free --file ../m.md",
        "Document is empty",
    );
    repo.refuses(4, "send --to bo --template free", "Document is empty");
}

#[test]
fn effort_is_read_from_its_lines_in_a_field_or_in_a_file() {
    let figures =
        |fields: &Value| ["agent-id", "total-tokens", "duration"].map(|name| fields[name].clone());
    for effort in [
        "Agent ID: a1\nTotal Tokens: 45,000\nDuration: ~3 min",
        "- **Agent ID:** a1\n- **Total Tokens**: 45,000\n- **Duration:** ~3 min",
        r"agent id: a1\ntokens: 45,000\nduration: ~3 min",
        "Agent ID: a1, Total Tokens: 45,000; Duration: ~3 min",
    ] {
        let as_field =
            with_message(SPRINT).ok(&format!("validate ../m.md --field 'effort={effort}'"));
        let in_file = with_message(&format!("{SPRINT}## Effort\n{effort}")).ok("validate ../m.md");
        for read in [as_field, in_file] {
            assert_eq!(
                figures(&read["fields"]),
                ["a1", "45,000", "~3 min"],
                "{effort}"
            );
        }
    }
}

#[test]
fn a_top_heading_with_a_text_of_its_own_is_a_section() {
    let rest = "Add retries.\n## State\nBegun\n## Gotchas\nNone\n## Done when\n3 pass\n";
    for heading in ["Task Summary", "Goal"] {
        let repo = with_message(&format!("# {heading}\n{rest}"));
        let fields = repo.ok("validate ../m.md --field next-steps=Cap")["fields"].take();
        assert_eq!(
            (&fields["task-summary"], &fields["next-steps"]),
            (&json!("Add retries."), &json!("Cap"))
        );
    }
}

#[test]
fn a_summary_that_begins_with_a_number_sign_is_still_the_title() {
    let summary = "--field 'summary=#412 breaks login. Mend it.'";
    let sent = Repo::new().ok(&format!("send --to bo {BRIEF} {summary}"));
    assert_eq!(sent["handoff"]["title"], "#412 breaks login");
}

#[test]
fn plain_labels_are_fields_in_a_message_that_has_no_others() {
    let repo = with_message(
        "# Retries\n\nGoal: Resend failures\nContext:\n- the queue is done\n```\nNote: code\n```\n\
         Constraints: None\nDone when: 3 tests pass\n",
    );
    let fields = repo.ok("validate ../m.md")["fields"].take();
    assert_eq!(
        fields["current-context"],
        "- the queue is done\n```\nNote: code\n```"
    );
    assert_eq!(fields["success-criteria"], "3 tests pass");
}

#[test]
fn effort_that_cannot_be_read_draws_a_warning() {
    let repo = with_message(SPRINT);
    let read = repo.ok("validate ../m.md --field 'effort=12000 tokens'");
    has(&read["warnings"], "is not counted: write lines such as");
}

#[test]
fn a_heading_that_says_what_not_to_do_stays_with_its_text() {
    let rest = "## Goal\nAdd retries.\n## State\nBegun\n## Done when\n3 pass\n";
    for heading in ["Out of scope", "Don't touch", "Don’ts", "Non-goals"] {
        let repo = with_message(&format!("{rest}## {heading}\n- Billing\n"));
        assert_eq!(
            repo.ok("send --to bo --file ../m.md --as ann")["handoff"]["fields"]["constraints"],
            format!("{heading}:\n- Billing")
        );
    }
    with_message(&format!("{rest}## Out of scope\nTBD\n")).refuses(
        4,
        "validate ../m.md",
        "placeholder",
    );
}
