//! Taking in plans and trackers. The readers have their own tests.

use crate::support::{LEDGER, Ran, Repo, Value, each, has, json};

pub const PLAN: &str = "# Tasks: Maps\n\n## Phase 1: Setup\n\n- [ ] T001 Create the module\n\
    - [ ] T002 [P] Add the store\n- [ ] T003 [P] Add the index\n- [ ] T004 Write the docs\n";

pub fn import(repo: &Repo, path: &str, text: &str) -> Value {
    repo.write(path, text);
    repo.ok(&format!("import {path}"))
}

fn import_beads(repo: &Repo, issues: &[Value]) -> Value {
    let lines: Vec<_> = issues.iter().map(Value::to_string).collect();
    import(repo, "issues.jsonl", &lines.join("\n"))
}

fn link(kind: &str, target: &str) -> Value {
    json!([{"depends_on_id": target, "type": kind}])
}

/// How many tasks were added, updated and left unchanged.
pub fn counts(summary: &Value) -> [usize; 3] {
    let length = |key: &str| summary[key].as_array().unwrap().len();
    let unchanged = summary["unchanged"].as_u64().unwrap();
    [length("added"), length("updated"), unchanged as usize]
}

pub fn open_aliases(repo: &Repo) -> Vec<String> {
    let mut aliases = each(&repo.ok("list")["tasks"], "alias");
    aliases.sort();
    aliases
}

#[test]
fn a_plan_comes_in_as_one_commit_and_is_handed_out_in_its_order() {
    let repo = Repo::new().by("ann");
    repo.ok("add First --priority 9");
    let before = repo.tip();
    import(&repo, "tasks.md", PLAN);
    assert_eq!(
        repo.git(&format!("rev-list --count {before}..{LEDGER}")),
        "1"
    );
    for alias in ["T001", "T002", "T003", "T004"] {
        assert_eq!(repo.ok("claim --next")["task"]["alias"], alias);
        repo.ok(&format!("done {alias}"));
    }
}

#[test]
fn two_plans_with_the_same_ids_stay_apart() {
    let repo = Repo::new();
    repo.write("specs/001-maps/tasks.md", PLAN);
    repo.write(
        "specs/002-search/tasks.md",
        "- [ ] T001 Create the module\n",
    );
    assert_eq!(counts(&repo.ok("import .")), [5, 0, 0]);
    assert_eq!(
        open_aliases(&repo),
        ["T001", "T002", "T003", "T004", "search-T001"]
    );
    let again = import(
        &repo,
        "specs/002-search/tasks.md",
        "- [x] T001 Create the module\n",
    );
    assert_eq!(counts(&again), [0, 1, 0]);
    assert_eq!(open_aliases(&repo), ["T001", "T002", "T003", "T004"]);
}

#[test]
fn a_plan_is_known_again_when_it_is_moved_or_retitled_but_not_when_it_is_replaced() {
    let repo = Repo::new();
    import(&repo, "a/tasks.md", PLAN);
    repo.sh("mv a b");
    assert_eq!(counts(&repo.ok("import b")), [0, 0, 4]);
    let retitled = PLAN.replace("Maps", "Atlas").replace("docs", "manual");
    assert_eq!(counts(&import(&repo, "a/tasks.md", &retitled)), [0, 1, 3]);
    let other = PLAN.replace("the", "a");
    assert_eq!(counts(&import(&repo, "a/tasks.md", &other)), [4, 0, 0]);
    assert_eq!(counts(&repo.ok("import a/tasks.md")), [0, 0, 4]);
}

#[test]
fn importing_again_takes_in_what_changed_and_leaves_the_ledgers_own_work() {
    let repo = Repo::new();
    let mut issues = [
        json!({"id": "a", "title": "Store", "labels": ["old"]}),
        json!({"id": "b", "title": "Evict", "dependencies": link("blocks", "a")}),
        json!({"id": "c", "title": "Draw"}),
    ];
    import_beads(&repo, &issues);
    repo.sh("git handoff update a --label mine --priority 0; git handoff done c");
    let version = repo.tip();
    assert_eq!(import_beads(&repo, &issues)["version"], version);

    issues[0]["labels"] = json!(["new"]);
    issues[0]["comments"] = json!([{"author": "bo", "text": "Soon."}]);
    issues[0]["dependencies"] = link("blocks", "b");
    issues[1]["dependencies"] = json!([]);
    issues[1]["status"] = json!("closed");
    let summary = import_beads(&repo, &issues);
    assert_eq!(
        (counts(&summary), &summary["problems"]),
        ([0, 2, 1], &json!([]))
    );
    let task = repo.task("a");
    assert_eq!(task["labels"], json!(["mine", "new"]));
    assert_eq!(task["priority"], 0);
    assert_eq!(each(&task["prerequisites"], "title"), ["Evict"]);
    assert_eq!(each(&task["notes"], "text"), ["Soon."]);
    assert_eq!(open_aliases(&repo), ["a"]);
    repo.assert_sound();
}

#[test]
fn a_parent_and_its_children_are_closed_in_one_import() {
    let repo = Repo::new();
    let plan = "- [ ] 1. Cache\n  - [ ] 1.1 Store\n  - [ ] 1.2 Evict\n";
    import(&repo, "tasks.md", plan);
    import(&repo, "tasks.md", &plan.replace("[ ]", "[x]"));
    assert!(open_aliases(&repo).is_empty());
}

#[test]
fn a_cycle_a_repeated_id_and_a_missing_target_are_reported_and_lose_no_task() {
    let repo = Repo::new();
    let issues = [
        json!({"id": "a", "title": "A", "dependencies": link("blocks", "b")}),
        json!({"id": "b", "title": "B", "dependencies": link("blocks", "a")}),
        json!({"id": "b", "title": "Another B"}),
        json!({"id": "c", "title": "C", "dependencies": link("parent-child", "gone")}),
    ];
    let problems = import_beads(&repo, &issues)["problems"].take();
    for words in ["cycle", "Another B", "gone"] {
        has(&problems, words);
    }
    assert_eq!(repo.titles(), ["A", "Another B", "B", "C"]);
    assert_eq!(counts(&import_beads(&repo, &issues)), [0, 0, 4]);
    repo.assert_sound();
}

#[test]
fn the_summary_counts_what_was_skipped() {
    let repo = Repo::new();
    let deleted = |id: &str| json!({"id": id, "title": "Old", "status": "tombstone"});
    assert_eq!(
        import_beads(&repo, &[deleted("a"), deleted("b")])["skipped"],
        json!([{"why": "deleted issues", "count": 2}])
    );
}

#[test]
fn clones_that_import_one_plan_get_the_same_tasks() {
    let [a, b, _server] = Repo::guarded_team();
    for clone in [&a, &b] {
        clone.write("specs/001-maps/tasks.md", PLAN);
        clone.ok("import specs --no-sync");
    }
    for clone in [&a, &b, &a] {
        clone.ok("sync");
    }
    assert_eq!(open_aliases(&a), ["T001", "T002", "T003", "T004"]);
    assert_eq!(b.ok("inbox")["conflicts"], json!([]));
    import(
        &b,
        "specs/001-maps/tasks.md",
        &PLAN.replacen("[ ]", "[x]", 1),
    );
    b.ok("sync");
    a.ok("sync");
    assert_eq!(a.task("T001")["state"], "completed");
}

#[test]
fn a_file_gives_the_same_tasks_however_it_is_saved() {
    let task = "---\nid: task-1\ntitle: Café\nstatus: Done\n---\n## Description\n\nOne\nTwo\n";
    let issue = "{\"id\": \"a\", \"title\": \"Café\"}\n{\"id\": \"b\", \"title\": \"B\"}\n";
    for text in [PLAN, task, issue] {
        let marked = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        let utf16: Vec<_> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let [clean, others @ ..] = [text.as_bytes(), marked.as_bytes(), &utf16].map(|bytes| {
            let repo = Repo::new().env("HANDOFF_NOW", "2026-11-05T09:00:00Z");
            std::fs::write(repo.path.join("file"), bytes).unwrap();
            repo.ok("import file");
            let varying = regex_lite::Regex::new("[ex]-[0-9a-z]{10}|[0-9a-f]{40}").unwrap();
            varying.replace_all(&repo.text("export"), "").into_owned()
        });
        assert_eq!(others, [clean.clone(), clean]);
    }
}

#[test]
fn a_folder_of_backlog_md_comes_in_with_its_documents() {
    let repo = Repo::new();
    let task =
        |id: &str, more: &str| format!("---\nid: {id}\ntitle: {id}\nstatus: To Do\n{more}---\n");
    repo.write(
        "backlog/tasks/task-1.md",
        &task("task-1", "milestone: m-0\n"),
    );
    repo.write("backlog/tasks/task-1.1.md", &task("task-1.1", ""));
    repo.write("backlog/tasks/readme.md", "Not a task");
    repo.write(
        "backlog/milestones/m-0.md",
        "---\nid: m-0\ntitle: Beta\n---\nBy June.\n",
    );
    assert_eq!(repo.ok("import backlog")["formats"], json!(["backlog"]));
    let parent = repo.task("task-1");
    assert_eq!(each(&parent["children"], "title"), ["task-1.1"]);
    assert_eq!(parent["labels"], json!(["milestone:beta"]));
    assert_eq!(repo.ok("search June")["total"], 1);
    assert_eq!(
        counts(&repo.ok("import backlog/tasks/task-1.1.md")),
        [0, 0, 1]
    );
    repo.refuses(4, "import src", "no tasks");
}

#[test]
fn a_format_can_be_named() {
    let repo = Repo::new();
    repo.write("tasks.md", PLAN);
    repo.refuses(4, "import tasks.md --from beads", "JSON");
    repo.ok("import tasks.md --from markdown");
    assert_eq!(repo.ok("list --ready")["total"], 4);
}

#[test]
fn unknown_headings_are_named_with_the_flag_that_takes_them_in() {
    let repo = Repo::new();
    repo.write(
        "notes.md",
        "## Offen\n- Menü reparieren\n## Erledigt\n- Logo\n",
    );
    let Ran { err, .. } = repo.feed("import notes.md", "");
    for words in ["Offen", "Erledigt", "--tasks-under"] {
        has(&err, words);
    }
    repo.ok("import notes.md --tasks-under offen --done-under erledigt");
    assert_eq!(
        each(&repo.ok("list")["tasks"], "title"),
        ["Menü reparieren"]
    );
}

#[test]
fn an_archived_task_keeps_its_subtasks_when_its_id_is_given_out_again() {
    let repo = Repo::new();
    for (folder, id, title) in [
        ("tasks", "task-1", "New"),
        ("archive/tasks", "task-1", "Old"),
        ("archive/tasks", "task-1.1", "Part of old"),
    ] {
        let task = format!("---\nid: {id}\ntitle: {title}\nstatus: Done\n---\n");
        repo.write(&format!("backlog/{folder}/{id}.md"), &task);
    }
    repo.ok("import backlog");
    assert_eq!(repo.task("task-1")["title"], "New");
    assert_eq!(
        repo.task("task-1.1")["parent"],
        repo.task("backlog-task-1")["id"]
    );
}

#[test]
fn items_with_no_id_belong_to_their_own_plan() {
    let repo = Repo::new();
    let plan = |name: &str| format!("# Tasks\n- [ ] Write {name}\n- [ ] Run the tests\n");
    import(&repo, "changes/maps/tasks.md", &plan("maps"));
    let other = import(&repo, "changes/search/tasks.md", &plan("search"));
    assert_eq!(counts(&other), [2, 0, 0]);
    repo.sh("mkdir changes/archive; mv changes/maps changes/archive/2026-01-05-maps");
    assert_eq!(counts(&repo.ok("import changes")), [0, 2, 2]);
    assert_eq!(
        each(&repo.ok("list")["tasks"], "title"),
        ["Write search", "Run the tests"]
    );
}

#[test]
fn an_open_child_of_a_completed_parent_is_reported() {
    let repo = Repo::new();
    let summary = import(&repo, "tasks.md", "- [x] 1. Cache\n  - [ ] 1.1 Store\n");
    has(
        &summary["problems"],
        "line 2: it is open, but its parent 1 is completed",
    );
}

#[test]
fn the_folder_of_one_change_is_read_though_it_has_specs() {
    let repo = Repo::new();
    repo.write("changes/maps/tasks.md", "- [ ] 1.1 Store\n");
    repo.write("changes/maps/specs/tiles/spec.md", "# Tiles\n");
    assert_eq!(counts(&repo.ok("import changes/maps")), [1, 0, 0]);
}

#[test]
fn a_file_that_gives_no_task_draws_a_warning() {
    let summary = import(&Repo::new(), "plan.csv", "ID,Task\n1,Store\n");
    has(&summary["warnings"], "no task was recognised");
}

#[test]
fn a_plan_that_begins_like_another_is_not_that_one_moved() {
    let repo = Repo::new();
    let plan = "# Plan\n- [ ] 1. Set up\n- [ ] 2. Write tests\n";
    import(&repo, "specs/a/tasks.md", plan);
    assert_eq!(counts(&import(&repo, "specs/b/tasks.md", plan)), [2, 0, 0]);
    let longer = format!("{plan}- [ ] 3. Store\n- [ ] 4. Evict\n");
    assert_eq!(counts(&import(&repo, "other.md", &longer)), [4, 0, 0]);
}

#[test]
fn another_tracker_with_the_same_ids_overwrites_nothing() {
    let repo = Repo::new();
    let issue =
        |title: &str, date: &str| [json!({"id": "bd-1", "title": title, "created_at": date})];
    import_beads(&repo, &issue("Store", "2026-01-05"));
    import_beads(&repo, &issue("Index", "2026-02-09"));
    import_beads(&repo, &issue("Store tiles", "2026-01-05"));
    assert_eq!(repo.titles(), ["Index", "Store tiles"]);
}

#[test]
fn an_issue_that_is_blocked_by_no_open_one_is_deferred() {
    let repo = Repo::new();
    let blocked = |id: &str, by: &str| {
        let links = link("blocks", by);
        json!({"id": id, "title": id, "status": "blocked", "dependencies": links})
    };
    let closed = json!({"id": "a", "title": "a", "status": "closed"});
    import_beads(
        &repo,
        &[
            closed,
            blocked("b", "a"),
            blocked("c", "b"),
            blocked("d", "external:x"),
        ],
    );
    assert_eq!(open_aliases(&repo), ["c"]);
    assert_eq!(repo.task("b")["body"], "Status: blocked");
}

#[test]
fn a_list_of_github_with_fewer_keys_erases_nothing() {
    let repo = Repo::new();
    let whole = json!([{
        "number": 1, "title": "Store", "state": "CLOSED", "body": "a & **b**\n\u{2028}\nc",
        "labels": [{"name": "p1"}], "blocking": {"nodes": [{"number": 7}]},
    }]);
    has(
        &import(&repo, "all.json", &whole.to_string())["problems"],
        "7 waits for it",
    );
    let before = repo.task("1");
    import(
        &repo,
        "few.json",
        r#"[{"number": 1, "title": "Store tiles"}]"#,
    );
    let task = repo.task("1");
    assert_eq!(task["title"], "Store tiles");
    for key in ["state", "body", "labels", "priority"] {
        assert_eq!(task[key], before[key]);
    }
}

#[test]
fn an_issue_that_is_reopened_keeps_its_assignee() {
    let repo = Repo::new();
    for status in ["closed", "in_progress"] {
        let issue = json!({"id": "a", "title": "A", "status": status, "assignee": "bo"});
        assert_eq!(import_beads(&repo, &[issue])["problems"], json!([]));
    }
    let task = repo.task("a");
    assert_eq!([&task["state"], &task["owner"]], ["in_progress", "bo"]);
}
