use indoc::indoc;
use serde_json::{Value, json};

use super::support::{entry, read, read_at, states, structure};
use crate::document::contents::Contents;
use crate::document::{Format, Hints, read_any};
use crate::model::{Priority, TaskState};

fn beads(issues: &[Value]) -> Contents {
    let lines: Vec<_> = issues.iter().map(Value::to_string).collect();
    read(Format::Beads, &lines.join("\n\n"))
}

#[test]
fn an_issue_of_beads_keeps_every_field() {
    let contents = beads(&[json!({
        "id": "map-1", "title": "Evict tiles", "status": "closed", "priority": 0,
        "issue_type": "bug", "labels": ["Storage"], "assignee": "ann",
        "description": "Disks fill up.", "design": "A heap.", "estimated_minutes": 30,
        "acceptance_criteria": "- Stays under\n  1 GB\n- [ ] Is logged",
        "created_at": "2026-01-05T10:00:00.123-08:00", "closed_at": "2026-01-06T00:00:00Z",
        "updated_at": "2026-01-07T00:00:00Z",
        "comments": [{"id": 1, "author": "bo", "text": "Oldest first."}],
    })]);
    let issue = entry(&contents, "map-1");
    assert_eq!(issue.state(), TaskState::Completed);
    assert_eq!(issue.priority, Some(Priority(0)));
    assert_eq!(issue.labels, ["storage", "bug"]);
    assert_eq!(issue.owner.as_deref(), Some("ann"));
    assert_eq!(issue.criteria, ["Stays under 1 GB", "Is logged"]);
    assert_eq!(issue.date.unwrap().to_string(), "2026-01-05T18:00:00Z");
    assert_eq!(issue.closed.unwrap().to_string(), "2026-01-06T00:00:00Z");
    assert_eq!(
        issue.body,
        "Disks fill up.\n\nDesign: A heap.\n\nestimated_minutes: 30"
    );
    let (author, _, text) = &issue.notes[0];
    assert_eq!([author, text], ["bo", "Oldest first."]);
}

#[test]
fn only_some_links_of_beads_keep_an_issue_waiting() {
    let link = |kind: &str, target: &str| json!({"depends_on_id": target, "type": kind});
    let contents = beads(&[
        json!({"id": "a", "title": "A"}),
        json!({"id": "b", "title": "B"}),
        json!({"id": "c", "title": "C", "dependencies": [
            link("parent-child", "a"),
            link("waits-for", "b"),
            link("blocks", "external:maps:7"),
            link("related", "a"),
        ]}),
    ]);
    assert_eq!(
        structure(&contents),
        ["a", "b", "c in a < b external:maps:7?"]
    );
    assert_eq!(entry(&contents, "c").body, "related: a");
}

#[test]
fn what_is_no_work_in_beads_is_counted_or_kept() {
    let contents = beads(&[
        json!({"_type": "memory", "key": "tests", "value": "Run them twice."}),
        json!({"id": "a", "title": "A", "status": "tombstone"}),
        json!({"id": "b", "title": "B", "issue_type": "message"}),
        json!({"id": "c", "title": "C", "ephemeral": true}),
        json!({"id": "d", "title": "D", "status": "triaging", "dependencies": [
            {"depends_on_id": "c", "type": "blocks"},
        ]}),
        json!({"id": "e", "title": "E", "status": "blocked"}),
    ]);
    assert_eq!(states(&contents), ["D pending", "E pending"]);
    assert!(entry(&contents, "e").is_blocked);
    assert_eq!(
        entry(&contents, "d").body,
        "blocks: c, which was not imported\n\nStatus: triaging"
    );
    assert_eq!(Vec::from_iter(contents.skipped.into_values()), [1, 1, 1]);
    assert_eq!(contents.prose, ["tests: Run them twice."]);
}

#[test]
fn json_that_is_broken_or_of_no_tracker_is_refused() {
    for (text, words) in [
        ("{\"id\": \"a\"}\n<<<<<<< HEAD\n", "line 2"),
        ("{\"dependencies\": {}}", "item 1"),
    ] {
        let refusal = read_any(text, None, &Hints::default()).err().unwrap();
        assert!(refusal.to_string().contains(words), "{refusal}");
    }
}

#[test]
fn the_ids_of_task_master_count_within_a_tag_and_among_siblings() {
    let file = json!({
        "ui": {"tasks": [
            {"id": 1, "title": "Draw"},
            {"id": 7, "title": "Zoom", "dependencies": [1]},
        ]},
        "master": {"tasks": [
            {"id": 1, "title": "Store", "status": "cancelled"},
            {"id": "2", "title": "Evict", "priority": "high", "dependencies": [1], "subtasks": [
                {"id": 1, "title": "Measure", "status": "review"},
                {"id": 2, "title": "Delete", "dependencies": [1]},
                {"id": 3, "title": "Log", "dependencies": ["2.2"]},
            ]},
        ]},
    });
    let contents = read(Format::TaskMaster, &file.to_string());
    assert_eq!(
        structure(&contents),
        [
            "1",
            "2 < 1",
            "2.1 in 2",
            "2.2 in 2 < 2.1",
            "2.3 in 2 < 2.2",
            "1",
            "7 < 1"
        ]
    );
    assert_eq!(entry(&contents, "7").key.as_deref(), Some("ui/7"));
    assert_eq!(entry(&contents, "7").labels, ["ui"]);
    assert_eq!(entry(&contents, "2.1").state(), TaskState::Testing);
    assert_eq!(entry(&contents, "2.1").priority, Some(Priority(1)));
    assert_eq!(
        entry(&contents, "1").superseded.as_deref(),
        Some("cancelled")
    );
}

#[test]
fn a_list_of_task_master_keeps_its_keys_when_it_gets_a_tag() {
    let list = json!({"tasks": [{"id": 1, "title": "Store"}]});
    let [untagged, tagged] = [list.clone(), json!({"master": list})]
        .map(|file| read(Format::TaskMaster, &file.to_string()));
    assert_eq!(untagged.entries, tagged.entries);
}

#[test]
fn issues_of_github_come_oldest_first_with_their_links() {
    let url = |number: u32| format!("https://example.invalid/maps/tiles/issues/{number}");
    let issues = json!([
        {"number": 12, "url": url(12), "title": "Evict", "state": "OPEN",
         "labels": [{"name": "priority: high"}], "milestone": {"title": "v2"},
         "assignees": [{"login": "ann"}, {"login": "bo"}],
         "comments": [{"author": {"login": "cy"}, "body": "Soon?"}]},
        {"number": 9, "url": url(9), "title": "Store", "state": "CLOSED",
         "stateReason": "NOT_PLANNED", "blocking": {"nodes": [{"number": 12}]}},
        {"number": 3, "url": url(3), "title": "Cache", "subIssues": {"nodes": [{"number": 12}]}},
    ]);
    let contents = read(Format::GitHub, &issues.to_string());
    assert_eq!(structure(&contents), ["3", "9", "12 in 3 < 9"]);
    assert!(entry(&contents, "9").superseded.is_some());
    let issue = entry(&contents, "12");
    assert_eq!(issue.priority, Some(Priority(1)));
    assert_eq!(issue.labels, ["priority: high", "milestone:v2"]);
    assert_eq!(issue.urls, [url(12)]);
    assert_eq!(issue.owner.as_deref(), Some("ann"));
    assert_eq!(issue.body, "Also assigned: bo");
    assert_eq!(issue.notes[0].0, "cy");
}

const BACKLOG_TASK: &str = indoc! {"
    ---
    id: MAP-007.02
    title: Evict tiles
    status: In Progress
    assignee: [@ann]
    created_date: '2026-01-05 10:30'
    dependencies: [task-3]
    onStatusChange: make clean
    ---
    ## Description

    <!-- SECTION:DESCRIPTION:BEGIN -->
    Disks fill up.
    <!-- SECTION:DESCRIPTION:END -->

    ## Acceptance Criteria
    <!-- AC:BEGIN -->
    - [x] #1 Stays under 1 GB
    - [ ] #2 Is logged
    <!-- AC:END -->

    ## Comments
    <!-- COMMENTS:BEGIN -->
    author: @bo
    created: 2026-01-06 09:00
    ---
    Oldest first.
    ---
    <!-- COMMENTS:END -->
"};

#[test]
fn a_task_of_backlog_md_keeps_its_sections_and_brings_no_command() {
    let copied = BACKLOG_TASK.replace("[ ] ", "[\u{a0}]\u{a0}");
    let contents = read_at("backlog/tasks/a.md", Format::Backlog, &copied);
    let task = entry(&contents, "MAP-007.02");
    assert_eq!(task.key.as_deref(), Some("7.2"));
    assert_eq!(structure(&contents), ["MAP-007.02 in MAP-007? < task-3?"]);
    assert_eq!(task.state(), TaskState::InProgress);
    assert_eq!(task.owner.as_deref(), Some("ann"));
    assert_eq!(task.date.unwrap().to_string(), "2026-01-05T10:30:00Z");
    assert_eq!(task.criteria, ["Stays under 1 GB", "Is logged"]);
    assert_eq!(task.summary, "Criteria met: 1");
    assert_eq!(task.notes[0].2, "Oldest first.");
    assert_eq!(task.body, "Disks fill up.\n\nonStatusChange: make clean");
    assert!(task.verify.is_empty());
}

#[test]
fn a_task_of_backlog_md_that_was_put_aside_is_deferred() {
    for folder in ["drafts", "archive/tasks"] {
        let path = format!("backlog/{folder}/a.md");
        let contents = read_at(&path, Format::Backlog, BACKLOG_TASK);
        assert_eq!(states(&contents), ["Evict tiles deferred"]);
    }
}

#[test]
fn a_task_of_backlog_md_with_broken_yaml_is_kept_whole() {
    let text = "---\nid: task-1\ntitle: Cache: evict: tiles\nstatus: Done\n---\nDisks fill up.\n";
    let contents = read(Format::Backlog, text);
    assert_eq!(states(&contents), ["Cache: evict: tiles completed"]);
    assert_eq!(contents.entries[0].body, text.trim());
    assert_eq!(contents.entries[0].faults.len(), 1);
}

#[test]
fn json_is_found_below_a_title_and_in_a_code_fence() {
    let issues = "[\n{\"number\": 1, \"title\": \"Store\"}\n]";
    for text in [
        format!("// Monday\n{issues}"),
        format!("# Issues\n\n```json\n{issues}\n```\n"),
    ] {
        assert_eq!(states(&read(Format::GitHub, &text)), ["Store pending"]);
    }
    let example = format!("```json\n{issues}\n```\n- [ ] Parse this\n");
    assert_eq!(
        states(&read(Format::Markdown, &example)),
        ["Parse this pending"]
    );
}
