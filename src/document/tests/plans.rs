use indoc::indoc;

use super::support::{entry, read, read_at, states, structure};
use crate::document::Format;
use crate::model::{Priority, TaskState};

#[test]
fn phases_and_parallel_marks_of_spec_kit_become_dependencies() {
    let plan = indoc! {"
        # Tasks: Maps
        ## Phase 1: Setup
        - [ ] T001 Create the module
        - [ ] T002 [P] Add the store
        - [ ] T003 [P] Add the index
        ## Phase 2: User Story 1 - Zoom
        - [ ] T004 [US1] Zoom in
        - [ ] T005 [US1] Zoom out
        ## Phase 3: User Story 2 - Pan
        - [ ] T006 [US2] Pan (depends on T004)
        ## Phase 4: Polish
        - [ ] T007 Write the docs
    "};
    let contents = read_at("specs/001-maps/tasks.md", Format::SpecKit, plan);
    assert_eq!(
        structure(&contents),
        [
            "T001",
            "T002 < T001",
            "T003 < T001",
            "T004 < T002 T003",
            "T005 < T004",
            "T006 < T002 T003 T004",
            "T007 < T005 T006"
        ]
    );
    assert_eq!(entry(&contents, "T002").title, "Add the store");
    assert_eq!(
        entry(&contents, "T004").labels,
        ["us1", "phase-2", "001-maps"]
    );
}

#[test]
fn a_task_done_out_of_turn_does_not_let_later_ones_start() {
    let plan = "- [ ] T001 Store\n- [X] T002 Evict\n- [ ] T003 Draw\n";
    assert_eq!(
        structure(&read(Format::SpecKit, plan))[2],
        "T003 < T001 T002"
    );
}

#[test]
fn a_plan_of_kiro_has_children_details_and_waves() {
    let plan = indoc! {r#"
        - [ ] 1. Cache
          - [-] 1.1 Store tiles
            - One file each
            - _Requirements: 1.1, 2.3_
          - [ ]* 1.2 Test the store
        - [ ] 2. Checkpoint
        - [ ] 3. Labels
        - [ ] 3.1 Draw them

        ## Task Dependency Graph

        ```json
        {"waves": [{"id": 0, "tasks": ["1.1"]}, {"id": 1, "tasks": ["1.2", "3.1"]}]}
        ```
    "#};
    let contents = read(Format::Kiro, plan);
    assert_eq!(
        structure(&contents),
        [
            "1",
            "1.1 in 1",
            "1.2 in 1 < 1.1",
            "2 < 1",
            "3",
            "3.1 in 3 < 1.1"
        ]
    );
    let begun = entry(&contents, "1.1");
    assert_eq!(begun.state(), TaskState::InProgress);
    assert_eq!(begun.body, "- One file each\n- _Requirements: 1.1, 2.3_");
    assert_eq!(entry(&contents, "1.2").labels, ["optional"]);
}

const CHANGE: &str = "## 1. Storage\n* [X] 1.1 Store\n## 2. Drawing\n- [ ] 2.1 Draw\n";

#[test]
fn a_heading_of_openspec_is_the_parent_of_its_items() {
    let contents = read(Format::OpenSpec, CHANGE);
    assert_eq!(structure(&contents), ["1", "1.1 in 1", "2", "2.1 in 2"]);
    assert_eq!(
        states(&contents),
        [
            "Storage completed",
            "Store completed",
            "Drawing pending",
            "Draw pending"
        ]
    );
    assert!(contents.prose.is_empty());
}

#[test]
fn what_is_open_in_an_archived_change_is_deferred() {
    let path = "openspec/changes/archive/2026-01-05-tiles/tasks.md";
    let contents = read_at(path, Format::OpenSpec, CHANGE);
    assert_eq!(entry(&contents, "2.1").state(), TaskState::Deferred);
    assert_eq!(entry(&contents, "1.1").labels, ["tiles"]);
}

#[test]
fn a_tables_columns_go_to_their_fields() {
    let plan = indoc! {r"
        | # | Task | PRIORITY | Depends On | Area | Size |
        |---|---|---|---|---|---|
        | 1 | **Store tiles** | 🔴 High | — | Storage, disk | S |
        | 2 | Parse `a\|b` | P3 | none | | |
        | 3 | Evict | | #1 (the format), 9 | | |
        | 4 | Draw | | 1-3 | | |
        | 5 | Ship | | Store tiles | | |
    "};
    let contents = read(Format::Markdown, plan);
    assert_eq!(
        structure(&contents),
        ["1", "2", "3 < 1 9?", "4 < 1 2 3", "5 < 1"]
    );
    let first = entry(&contents, "1");
    assert_eq!([&first.title, &first.body], ["Store tiles", "Size: S"]);
    assert_eq!(first.labels, ["storage", "disk"]);
    assert_eq!(first.priority, Some(Priority(1)));
    assert_eq!(entry(&contents, "2").title, "Parse `a|b`");
}

#[test]
fn a_table_of_something_else_stays_text() {
    let table = "| Name | Status |\n|---|---|\n| db-1 | active |";
    let contents = read(Format::Markdown, table);
    assert!(contents.entries.is_empty());
    assert_eq!(contents.prose, [table]);
}

#[test]
fn the_tasks_of_spec_kit_may_be_headings() {
    let plan = indoc! {"
        ## Phase 1: Setup
        ### T001: Create the module ✅
        ### T002: Add the store [P]
        one file a tile
        #### Checks
        - [x] It builds
        ### T003 [P] Add the index
        ## Phase 2: Polish
        ### T004: Write the docs
    "};
    let contents = read(Format::SpecKit, plan);
    assert_eq!(
        structure(&contents),
        ["T001", "T002 < T001", "T003 < T001", "T004 < T002 T003"]
    );
    assert_eq!(
        states(&contents)[..3],
        [
            "Create the module completed",
            "Add the store completed",
            "Add the index pending"
        ]
    );
    assert!(
        entry(&contents, "T002")
            .body
            .starts_with("one file a tile\n#### Checks")
    );
}

#[test]
fn a_table_with_priorities_and_dependencies_is_a_plan_whatever_its_other_headers() {
    let table = "| Stage | Area | Priority | Depends on |\n|-|-|-|-|\n\
        | 1a | Storage | High | |\n| 1b | Drawing | Low | 1a |\n";
    let contents = read(Format::Markdown, table);
    assert_eq!(structure(&contents), ["1a", "1b < 1a"]);
    assert_eq!(states(&contents), ["Storage pending", "Drawing pending"]);
}

#[test]
fn a_caption_or_a_sum_in_a_table_is_no_task() {
    let table = "| Task | Priority | Days |\n|-|-|-|\n| **Phase 2** | | |\n\
        | Draw | P1 | 2 |\n| Total | | 2 |\n";
    assert_eq!(states(&read(Format::Markdown, table)), ["Draw pending"]);
}

#[test]
fn of_a_cycle_the_link_to_a_later_task_is_left_out() {
    let table =
        "| ID | Task | Needs |\n|-|-|-|\n| A1 | A | A3 |\n| A2 | B | A1 |\n| A3 | C | A2, A3 |\n";
    assert_eq!(
        structure(&read(Format::Markdown, table)),
        ["A1", "A2 < A1", "A3 < A2"]
    );
}

#[test]
fn words_that_fit_no_column_are_kept() {
    let table = "| ID | Task | Needs |\n|-|-|-|\n| A1 | Store |\n\
        | A2 | Evict | A1 (its format) | a | b |\n";
    let contents = read(Format::Markdown, table);
    assert_eq!(entry(&contents, "A1").body, "");
    assert_eq!(
        entry(&contents, "A2").body,
        "Needs: A1 (its format)\n\na | b"
    );
}

#[test]
fn a_dependency_that_is_denied_is_none() {
    let plan = "- [ ] T001 [P] Store\n- [ ] T002 [P] Draw, which is not blocked by T001\n";
    assert_eq!(structure(&read(Format::SpecKit, plan)), ["T001", "T002"]);
}

#[test]
fn an_optional_task_below_a_checked_one_is_deferred() {
    let plan = "- [x] 1. Cache\n  - [ ]* 1.1 Test it\n";
    assert_eq!(
        states(&read(Format::Kiro, plan)),
        ["Cache completed", "Test it deferred"]
    );
}
