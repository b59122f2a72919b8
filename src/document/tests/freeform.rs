use indoc::indoc;

use super::support::{read, states};
use crate::document::contents::Contents;
use crate::document::{Format, Hints, NamedHeadings, read_any};

fn notes(text: &str) -> Contents {
    read(Format::Markdown, text)
}

#[test]
fn work_is_found_below_subheadings() {
    let contents = notes(indoc! {"
        ## If continuing
        ### 1. Rotate the keys
        - They are a year old
        ### Frontend
        - Fix the menu
        - Shrink the logo
        ## What was accomplished
        ### Backend
        - The queue retries
    "});
    assert_eq!(
        states(&contents),
        [
            "Rotate the keys pending",
            "Fix the menu pending",
            "Shrink the logo pending",
            "The queue retries completed"
        ]
    );
    assert_eq!(contents.entries[0].body, "- They are a year old");
}

#[test]
fn a_title_is_whole_and_plain() {
    let contents = notes(indoc! {"
        ## To do
        - Move the queue to the
          **second** host
        - **Sign the contract:** legal has it
          since May.
        - Ignore `src/**/*.tmp` and `docs/**`
    "});
    let titles: Vec<_> = contents.entries.iter().map(|entry| &entry.title).collect();
    assert_eq!(
        titles,
        [
            "Move the queue to the second host",
            "Sign the contract",
            "Ignore `src/**/*.tmp` and `docs/**`"
        ]
    );
    assert_eq!(contents.entries[1].body, "legal has it since May.");
}

#[test]
fn what_asks_for_no_work_stays_text() {
    let lines = [
        "## Next steps",
        "- None for now",
        "- No open items",
        "- Files: `src/queue.rs`",
        "- Is the queue needed at all?",
        "## Acceptance criteria",
        "- [ ] Nothing is sent twice",
        "## Questions for the reviewer",
        "- [ ] Check my reasoning",
    ];
    let contents = notes(&lines.join("\n"));
    assert!(contents.entries.is_empty(), "{:?}", states(&contents));
    assert_eq!(contents.prose, [lines.join("\n")]);
}

#[test]
fn headings_in_unknown_words_are_named_and_can_be_chosen() {
    let text = "## 남은 일\n- 메뉴 수정\n## 끝난 일\n- 로고 교체\n";
    let unaided = notes(text);
    assert!(unaided.entries.is_empty());
    assert_eq!(unaided.unknown_headings, ["남은 일", "끝난 일"]);

    let aided = |to_do: &str| {
        let headings = NamedHeadings {
            to_do: vec![to_do.to_owned()],
            done: vec!["끝난".to_owned()],
        };
        read_any(
            text,
            None,
            &Hints {
                format: None,
                headings,
            },
        )
    };
    assert_eq!(
        states(&aided("남은 일").unwrap().contents),
        ["메뉴 수정 pending", "로고 교체 completed"]
    );
    assert!(aided("없는 제목").is_err());
}

#[test]
fn the_last_next_action_stands_and_ends_with_its_paragraph() {
    let contents = notes(indoc! {"
        ## 2026-01-05 - Retry

        State:
        - [x] In progress
        - [ ] Completed

        Status: Begun. Next action: measure.

        Measured. Next action: resend.

        The logs are in `out/`.
    "});
    let entry = &contents.entries[0];
    assert_eq!(entry.next_action, "resend.");
    assert!(entry.summary.contains("measure.") && entry.summary.ends_with("`out/`."));
}

#[test]
fn a_heading_that_begins_with_next_lists_work() {
    let contents =
        notes("## Next recommended web steps\n- Shrink the logo\n## Next.js\n- Version 15\n");
    assert_eq!(states(&contents), ["Shrink the logo pending"]);
}

#[test]
fn the_checkboxes_below_a_numbered_task_are_its_steps() {
    let contents = notes(indoc! {"
        ### Task 1: The queue
        - [x] **Write the test**
        ### Task 2: The worker
        - [x] Write the test
        - [ ] Make it pass
        ### Task 3: Went well
        It took an hour.
    "});
    assert_eq!(
        states(&contents),
        ["The queue completed", "The worker in_progress"]
    );
    assert_eq!(
        contents.entries[0].steps,
        [("Write the test".to_owned(), true)]
    );
}

#[test]
fn lists_are_read_as_people_type_and_paste_them() {
    let contents = notes(indoc! {"
        ## To do
        • Call the vendor
        • None of the exports work
        * [] Pay
        ## Won't do
        - [ ] Support the old format
    "});
    assert_eq!(
        states(&contents),
        [
            "Call the vendor pending",
            "None of the exports work pending",
            "Pay pending"
        ]
    );
}

#[test]
fn work_that_only_sounds_like_nothing_or_like_criteria_is_a_task() {
    let contents = notes(indoc! {"
        ## Next steps
        - [ ] 2.0 release announcement
        - Nothing happens on Save
        - None - all shipped
        ## Email verification
        - [ ] T5 model needs tuning
          ```
          - [ ] An example
          ```
        ## Verification
        - [ ] It builds
    "});
    assert_eq!(
        states(&contents),
        [
            "2.0 release announcement pending",
            "Nothing happens on Save pending",
            "T5 model needs tuning pending"
        ]
    );
    assert!(contents.entries[2].steps.is_empty());
    assert_eq!(Vec::from_iter(contents.skipped.into_values()), [1]);
}

#[test]
fn an_item_is_marked_done_in_many_ways_and_a_prohibition_is_no_work() {
    for mark in ["— DONE", "- done", "[DONE]", "**DONE**"] {
        let text = format!("## Next steps\n- Add limits {mark}\n- Do NOT touch `legacy/`\n");
        assert_eq!(states(&notes(&text)), ["Add limits completed"]);
    }
}
