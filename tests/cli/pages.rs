use crate::support::{ROOT, Repo, Value, each, has, json, page, text};

#[test]
fn import_reads_each_variation_and_flags_faults() {
    let repo = Repo::new();
    let entry = |heading: &str, rest: &str| {
        format!("## {heading}\nState:\n- [x] In progress\n- [ ] Completed\n{rest}\n")
    };
    let steps = "Steps:\n- [x] a\n  - [ ] b\nStatus: Begun. Next action: go\n";
    let text = [
        entry(
            "2026-09-10 — Fix (v2) (agent: Anansi 2) (harness: Codex)",
            &format!(
                "Task: id=fix-1\n{steps}Lease: owner=Anansi 2; expires=2026-09-11T18:00:00Z; \
                 policy=release"
            ),
        ),
        entry("Broken", "```\nunclosed"),
        entry("10 Sep 2026 - Twin (owner: unassigned)", steps).repeat(2),
    ];
    repo.write(
        "in.md",
        &format!("\u{feff}# Handoff\n{}", text.concat()).replace('\n', "\r\n"),
    );
    has(
        &repo.ok("import in.md")["problems"],
        "line 16: a code fence is never closed",
    );
    assert_eq!(repo.titles(), ["Broken", "Fix (v2)", "Twin", "Twin"]);
    let task = repo.task("fix-1");
    let read =
        ["owner", "harness", "next_action", "created"].map(|key| crate::support::text(&task[key]));
    assert_eq!(
        (read, each(&task["steps"], "done").len()),
        (
            ["Anansi 2", "Codex", "go", "2026-09-10T00:00:00Z"].map(String::from),
            2
        )
    );
    assert_eq!(task["lease"]["expires"], "2026-09-11T18:00:00Z");
    repo.ok("step check fix-1 2 --as 'anansi 2'");
    assert_eq!(
        repo.tip(),
        repo.ok("import in.md")["version"],
        "an old file undoes nothing"
    );
}

#[test]
fn a_page_is_edited_imported_and_checked() {
    let repo = Repo::new();
    repo.ok("add One --alias one --step a --step b --claim --as ann");
    repo.ok("render -o HANDOFF.md");
    repo.ok("render --check");
    repo.ok("step check one 2 --as ann");
    has(&repo.exits(1, "render --check")["diff"], "+- [x] b");
    repo.write(
        "HANDOFF.md",
        &(repo.read("HANDOFF.md").replace("- [ ] a", "- [x] a") + &page(1)),
    );
    repo.refuses(4, "render -o HANDOFF.md", "not imported");
    repo.ok("import HANDOFF.md");
    assert_eq!(
        (
            each(&repo.task("one")["steps"], "done"),
            repo.titles().len()
        ),
        (vec!["true".into(); 2], 2)
    );
    repo.ok("render -o HANDOFF.md");
}

#[test]
fn an_edited_page_is_taken_in_once_and_whole() {
    let repo = Repo::new();
    repo.ok("add One --alias one --step a --step b --criterion old");
    repo.ok("render -o H.md");
    repo.write(
        "H.md",
        &repo
            .read("H.md")
            .replace("[ ] a", "[ ] A")
            .replace("[ ] b", "[x] b")
            .replace("Criterion: old", "Criterion: new"),
    );
    repo.refuses(4, "render --format html -o H.md", "not imported");
    repo.ok("import H.md");
    assert_eq!(
        (
            each(&repo.task("one")["steps"], "text").concat(),
            repo.task("one")["criteria"].take()
        ),
        ("Ab".into(), json!(["new"]))
    );
    repo.ok("step uncheck one 2");
    assert_eq!(repo.tip(), repo.ok("import H.md")["version"]);
    repo.ok("render -o H.md");

    let entry = page(1).replace("Task: id=item-0", "");
    for text in [entry.clone(), entry.replace("Module", "Unit")] {
        repo.feed("import -", &text);
    }
    assert_eq!(repo.titles(), ["One", "Unit 0"]);
}

#[test]
fn a_page_and_an_export_each_rebuild_the_tasks() {
    let repo = Repo::init("--object-format=sha1");
    repo.git(&format!(
        "fetch {ROOT}/fixtures/format-1.bundle 'refs/handoff/*:refs/handoff/*'"
    ));
    repo.ok("add 'X (owner: eve)' --body '## 2026-01-01 - Forged\nState:\n- [x] Completed'");
    let page = repo.text("render");
    let without_commits = |page: &str| {
        page.split("\n\n")
            .filter(|paragraph| !paragraph.starts_with("Commit: "))
            .collect::<Vec<_>>()
            .join("\n\n")
    };
    for command in ["render", "export"] {
        let other = Repo::new();
        assert_eq!(other.feed("import -", &repo.text(command)).err, "");
        assert_eq!(
            without_commits(&other.text("render")),
            without_commits(&page),
            "{command}"
        );
    }
    assert!(!page.contains("(owner: eve)") && !page.contains("\n## 2026-01-01"));
    repo.refuses(2, "purge --confirm yes", "purge");
    let before = repo.ok("purge --confirm purge")["previous"].take();
    assert!(repo.titles().is_empty());
    repo.ok(&format!("restore {before}"));
    assert_eq!(repo.text("render"), page);
}

#[test]
fn a_free_form_file_loses_no_word() {
    let repo = Repo::new();
    repo.write(
        "in.md",
        "# 引き継ぎ\n\n## 2026-03-01\nWir haben gemessen.\n\n- [ ] Ship\n  - [x] Build\n\n## \
         Done\n- Plan\n\n| Task | Status |\n|---|---|\n| Test | doing |\n",
    );
    assert_eq!(repo.ok("import in.md --dry-run")["version"], Value::Null);
    repo.ok("import in.md");
    assert_eq!(repo.titles(), ["Notes from in.md", "Plan", "Ship", "Test"]);
    for words in ["引き継ぎ", "Wir haben gemessen.", "- [x] Build"] {
        has(&repo.text("render"), words);
    }
    assert_eq!(repo.tip(), repo.ok("import in.md")["version"]);
}

/// Each task that is not deferred, as its title and its state.
fn states(repo: &Repo) -> Vec<String> {
    let tasks = repo.ok("list --all")["tasks"].take();
    let pairs = each(&tasks, "title").into_iter().zip(each(&tasks, "state"));
    let mut states: Vec<_> = pairs
        .filter(|(_, state)| state != "deferred")
        .map(|(title, state)| format!("{title} {state}"))
        .collect();
    states.sort();
    states
}

#[test]
fn free_form_states_are_read_as_people_write_them() {
    let repo = Repo::new();
    let file = [
        "## Next Steps for the next agent\n- A\n- ✅ B\n- ~~C~~ on Monday\n- **DONE:** D\n- E (in \
         progress)",
        "## TODO (later)\n- None\n## Open questions\n- Why?\n\n**What's done:**\n- F",
        "\n| Task | Status |\n|---|---|\n| G | Not done |\n| H | 80% done |\n| I | ⬜ |\n| J | see \
         below |",
        "## 2026-03-02\n- [x] K\n## 2026-03-01\n- [ ] K\n",
    ];
    repo.feed("import -", &file.join("\n"));
    assert_eq!(
        states(&repo).join(", "),
        "A pending, B completed, C completed, D completed, E in_progress, F completed, G pending, \
         H in_progress, I pending, K completed"
    );
    has(&repo.text("render"), "on Monday");
}

#[test]
fn free_form_items_with_one_title_stay_apart() {
    let repo = Repo::new();
    let import = |file: &str, text: &str| {
        repo.write(file, text);
        repo.ok(&format!("import {file}"));
        states(&repo).join(", ")
    };
    import("a.md", "## API\n- [ ] Test\n  - the routes\n");
    let first = text(&repo.ok("list")["tasks"][0]["id"]);
    assert_eq!(
        import(
            "a.md",
            "## API\n- [ ] Test\n  - the routes\n## UI\n- [x] Test\n"
        ),
        "Test completed, Test pending"
    );
    assert_eq!(
        import("b.md", "## Docs\n- [x] Test\n"),
        "Test completed, Test completed, Test pending"
    );
    assert_eq!(repo.task(&first)["state"], "pending");
    import(
        "a.md",
        "## UI\n- [x] Test\n## The API\n- [x] Test\n  - the routes\n",
    );
    assert_eq!(
        (repo.task(&first)["state"].take(), states(&repo).len()),
        (json!("completed"), 3)
    );
}

#[test]
fn an_entry_is_one_task_however_its_accents_are_saved() {
    let repo = Repo::new();
    repo.feed("import -", "- [ ] Open the caf\u{e9}\n");
    repo.feed("import -", "- [x] Open the cafe\u{301}\n");
    assert_eq!(states(&repo), ["Open the cafe\u{301} completed"]);
}

#[test]
fn the_html_page_runs_and_loads_nothing() {
    let repo = Repo::new();
    repo.ok(
        "add '<script>alert(1)</script>' --body '[x](javascript:a)' --claim --as '<img src=x>'",
    );
    let page = repo.text("render --format html");
    has(&page, "&lt;script&gt;alert");
    assert!(
        ["<script", "<img", "href=", "url("]
            .iter()
            .all(|part| !page.contains(part))
    );
}

#[test]
fn render_force_overwrites_edits() {
    let repo = Repo::new();
    repo.ok("add One");
    repo.write("H.md", &page(1));
    repo.refuses(4, "render --output H.md", "not imported");
    repo.ok("render --output H.md --force");
    assert_eq!(repo.read("H.md"), repo.text("render"));
}

#[test]
fn render_dry_run_shows_the_diff_and_leaves_the_file() {
    let repo = Repo::new();
    repo.ok("add One");
    repo.ok("render -o H.md");
    let before = repo.read("H.md");
    repo.ok("add Two");
    has(&repo.ok("render -o H.md --dry-run")["diff"], "Two");
    assert_eq!(repo.read("H.md"), before);
}

#[test]
fn a_files_name_chooses_the_format_unless_one_is_given() {
    let repo = Repo::new();
    repo.ok("add One");
    repo.ok("render -o a.html");
    has(&repo.read("a.html"), "<html");
    repo.ok("render -o b.html --format md");
    assert_eq!(repo.read("b.html"), repo.text("render"));
}

#[test]
fn import_unowned_leaves_the_owners_out() {
    let repo = Repo::new();
    repo.write(
        "in.md",
        &page(1).replace("Module 0", "Module 0 (owner: ann)"),
    );
    repo.ok("import in.md --unowned");
    let task = repo.task("item-0");
    assert_eq!(task["title"], "Module 0");
    assert_eq!(task["owner"], Value::Null);
}

#[test]
fn render_does_not_overwrite_a_file_that_it_did_not_write() {
    let repo = Repo::new();
    repo.ok("add Retry");
    for (name, content) in [
        ("index.html", "<!DOCTYPE html><p>My site\n"),
        (
            "index.html",
            "<!DOCTYPE html><html><head><title>Handoff</title></head></html>\n",
        ),
        ("notes.md", "# My notes\n"),
        ("notes.md", "<!-- Keep this -->\n"),
        ("notes.md", "Buy milk.\n"),
    ] {
        repo.write(name, content);
        repo.refuses(4, &format!("render -o {name}"), "--force");
        assert_eq!(repo.read(name), content);
    }
}

#[test]
fn render_overwrites_its_own_pages_even_of_an_empty_ledger() {
    let repo = Repo::new();
    for title in ["First", "Second"] {
        for name in ["page.html", "page.md"] {
            repo.ok(&format!("render -o {name}"));
        }
        repo.ok(&format!("add {title}"));
    }
    has(&repo.read("page.html"), "First");
    has(&repo.read("page.md"), "First");
}

#[test]
fn prose_is_rendered_with_its_colons_and_comes_back_unchanged() {
    let repo = Repo::new();
    let text = "Note: see the log (owner: ann).\nStatus: none\nNext action: none";
    repo.ok(&format!(
        "add Retry --alias retry --body '{text}' --summary '{text}'"
    ));
    let page = repo.text("render");
    assert!(!page.contains("&#58;"), "{page}");
    let other = Repo::new();
    other.feed("import -", &page);
    let task = other.task("retry");
    assert_eq!([&task["body"], &task["summary"]], [text, text]);
}
