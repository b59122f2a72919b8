//! Importing a plan again, after both the file and the ledger have moved on.

use crate::imports::{PLAN, counts, import, open_aliases};
use crate::support::{Repo, SECRET, each, has, json};

/// A plan whose tasks are numbered in this order.
fn numbered(titles: &[&str]) -> String {
    let items = titles.iter().zip(1..);
    items
        .map(|(title, n)| format!("- [ ] T00{n} {title}\n"))
        .collect()
}

/// Each task of the plan as its alias, title and state.
fn standing(repo: &Repo) -> Vec<String> {
    let tasks = repo.ok("list --all")["tasks"].take();
    let [aliases, titles, states] = ["alias", "title", "state"].map(|key| each(&tasks, key));
    let mut lines: Vec<_> = (0..titles.len())
        .map(|at| format!("{} {} {}", aliases[at], titles[at], states[at]))
        .collect();
    lines.sort();
    lines
}

#[test]
fn work_stays_with_its_title_when_a_plan_is_renumbered() {
    let repo = Repo::new();
    import(&repo, "tasks.md", &numbered(&["Store", "Evict", "Draw"]));
    repo.sh("git handoff done T001; git handoff claim T002 --as bo");
    let summary = import(
        &repo,
        "tasks.md",
        &numbered(&["Design", "Store", "Evict", "Draw"]),
    );
    assert_eq!(
        (counts(&summary), &summary["renumbered"]),
        ([1, 3, 0], &json!(3))
    );
    assert_eq!(
        standing(&repo),
        [
            "T001 Design pending",
            "T002 Store completed",
            "T003 Evict in_progress",
            "T004 Draw pending"
        ]
    );
    assert_eq!(counts(&repo.ok("import tasks.md")), [0, 0, 4]);

    import(&repo, "tasks.md", &numbered(&["Store", "Draw", "Evict"]));
    import(&repo, "tasks.md", &numbered(&["Store", "Paint", "Evict"]));
    assert_eq!(
        standing(&repo),
        [
            "T001 Store completed",
            "T002 Paint pending",
            "T003 Evict in_progress",
            "former-T001 Design pending"
        ]
    );
    assert_eq!(
        each(&repo.task("T003")["prerequisites"], "title"),
        ["Paint"]
    );
    repo.assert_sound();
}

#[test]
fn an_alias_that_someone_chose_outlasts_a_renumbering() {
    let repo = Repo::new();
    import(&repo, "tasks.md", &numbered(&["Store", "Evict"]));
    repo.ok("update T001 --alias store");
    import(&repo, "tasks.md", &numbered(&["Evict", "Store"]));
    assert_eq!(
        standing(&repo),
        ["T001 Evict pending", "store Store pending"]
    );
}

#[test]
fn a_wholly_new_title_on_finished_work_is_reported() {
    let repo = Repo::new();
    import(
        &repo,
        "tasks.md",
        &numbered(&["Login page", "Password reset", "Notes"]),
    );
    repo.sh("git handoff done T001; git handoff done T002");
    let summary = import(
        &repo,
        "tasks.md",
        &numbered(&["Billing", "Reset a password", "Notes"]),
    );
    assert_eq!(summary["problems"].as_array().unwrap().len(), 1);
    has(&summary["problems"], "it was 'Login page'");
}

#[test]
fn an_older_copy_in_another_work_tree_undoes_nothing_unless_it_is_forced() {
    let here = Repo::new();
    let there = here.worktree("there");
    import(&here, "tasks.md", PLAN);
    import(&there, "tasks.md", &PLAN.replacen("[ ]", "[x]", 1));
    let summary = here.ok("import tasks.md");
    assert_eq!(counts(&summary), [0, 0, 4]);
    has(&summary["warnings"], "another work tree");

    import(&here, "tasks.md", &PLAN.replace("module", "crate"));
    let task = here.task("T001");
    assert_eq!(
        [&task["title"], &task["state"]],
        ["Create the crate", "completed"]
    );

    there.ok("import tasks.md --force --reason 'It is a module'");
    assert_eq!(here.task("T001")["title"], "Create the module");
    import(&there, "tasks.md", PLAN);
    assert_eq!(here.task("T001")["state"], "pending");
}

#[test]
fn a_state_that_was_refused_is_tried_again() {
    let repo = Repo::new();
    import(&repo, "tasks.md", "- [ ] T001 Store\n");
    repo.ok("step add T001 Measure");
    let refused = import(&repo, "tasks.md", "- [x] T001 Store tiles\n");
    has(&refused["problems"], "not taken in");
    let again = repo.ok("import tasks.md");
    has(&again["problems"], "not taken in");
    assert_eq!(again["version"], refused["version"]);
    repo.ok("step check T001 1");
    repo.ok("import tasks.md");
    assert_eq!(standing(&repo), ["T001 Store tiles completed"]);
}

#[test]
fn a_link_that_closed_a_cycle_comes_in_once_the_cycle_is_mended() {
    let repo = Repo::new();
    let table = "| ID | Task | Needs |\n|-|-|-|\n| A1 | Store | A2 |\n| A2 | Evict | A1 |\n";
    has(
        &import(&repo, "plan.md", table)["problems"],
        "cycle: A1 -> A2 -> A1",
    );
    import(&repo, "plan.md", &table.replace("Evict | A1", "Evict |"));
    assert_eq!(each(&repo.ok("list --ready")["tasks"], "alias"), ["A2"]);
}

#[test]
fn a_plan_that_lost_its_aliases_at_a_sync_gets_others() {
    let [a, b, _server] = Repo::guarded_team();
    import(&a, "maps/tasks.md", "- [ ] T001 Store\n");
    import(&b, "search/tasks.md", "- [ ] T001 Index\n");
    a.ok("sync");
    b.ok("sync");
    b.ok("import search/tasks.md");
    assert_eq!(open_aliases(&b), ["T001", "search-T001"]);
}

#[test]
fn a_redaction_leaves_no_digest_of_an_earlier_import() {
    let repo = Repo::new();
    import(
        &repo,
        "tasks.md",
        &format!("- [ ] T001 Try {SECRET}\n- [ ] T002 Evict\n"),
    );
    let facts = repo.sh(
        "git grep -h -A20 -e 'title: Try' refs/handoff/ledger -- tasks | sed -n 's/^ *facts: //p'",
    );
    import(&repo, "tasks.md", "- [ ] T001 Try it\n- [ ] T002 Evict\n");
    assert!(facts.len() > 20 && repo.holds(&facts));
    repo.write("../texts", SECRET);
    repo.ok("redact --file ../texts --confirm redact");
    assert!(!repo.holds(&facts));
}

#[test]
fn a_box_that_caught_up_with_the_ledger_does_not_close_its_task_again() {
    let repo = Repo::new();
    import(&repo, "tasks.md", "- [ ] T001 Store\n");
    repo.ok("done T001");
    assert_eq!(
        counts(&import(&repo, "tasks.md", "- [x] T001 Store\n")),
        [0, 0, 1]
    );
    repo.ok("reopen T001");
    repo.ok("import tasks.md");
    assert_eq!(open_aliases(&repo), ["T001"]);
}

#[test]
fn a_task_follows_its_tracker_from_any_state_to_any_other() {
    let repo = Repo::new();
    let states = ["pending", "in_progress", "testing", "deferred", "completed"];
    let pairs: Vec<_> = states
        .iter()
        .flat_map(|from| states.map(|to| [*from, to]))
        .collect();
    for turn in 0..2 {
        let issue = |pair: &[&str; 2]| {
            json!({"id": pair.join("-"), "title": pair.join(" "), "status": pair[turn]}).to_string()
        };
        let summary = import(
            &repo,
            "issues.jsonl",
            &pairs.iter().map(issue).collect::<String>(),
        );
        assert_eq!(summary["problems"], json!([]));
    }
    for task in repo.ok("list --all")["tasks"].as_array().unwrap() {
        let (_, to) = task["title"].as_str().unwrap().split_once(' ').unwrap();
        assert_eq!(
            (&task["state"], &task["owner"]),
            (&json!(to), &json!(null)),
            "{task}"
        );
    }
}

#[test]
fn random_changes_to_a_plan_never_part_a_task_from_its_title() {
    let repo = Repo::new();
    let mut random = fastrand::Rng::with_seed(16);
    let mut plan = vec!["First", "Second", "Third"];
    let mut ids = std::collections::HashMap::new();
    for new in ["Add", "Build", "Cut", "Draw", "Evict", "Fill"] {
        plan.insert(random.usize(..=plan.len()), new);
        match random.u8(..3) {
            0 => random.shuffle(&mut plan),
            1 => plan.rotate_left(1),
            _ => {}
        }
        assert_eq!(
            import(&repo, "tasks.md", &numbered(&plan))["problems"],
            json!([])
        );
        for (title, n) in plan.iter().zip(1..) {
            let task = repo.task(&format!("T00{n}"));
            assert_eq!(task["title"], *title);
            assert_eq!(*ids.entry(*title).or_insert(task["id"].clone()), task["id"]);
        }
        assert_eq!(each(&repo.ok("list --ready")["tasks"], "alias"), ["T001"]);
    }
    repo.assert_sound();
}

#[test]
fn items_that_are_alike_keep_their_tasks() {
    let repo = Repo::new();
    let twins = "- [x] 1. Store\n- [ ] 1. Store\n- [ ] 1. Store\n";
    let version = import(&repo, "twins/tasks.md", twins)["version"].take();
    assert_eq!(repo.ok("import twins")["version"], version);

    let repo = Repo::new();
    let plan = |groups: &[&str]| {
        let group = |(name, n)| format!("## {n}. {name}\n- [ ] {n}.1 Write tests\n");
        groups.iter().zip(1..).map(group).collect::<String>()
    };
    import(&repo, "tasks.md", &plan(&["API", "UI"]));
    repo.ok("done 1.1");
    import(&repo, "tasks.md", &plan(&["Storage", "API", "UI"]));
    assert_eq!(open_aliases(&repo), ["1", "1.1", "2", "3", "3.1"]);
}

#[test]
fn a_copy_from_before_the_first_import_opens_no_task_again() {
    let here = Repo::new();
    import(&here, "tasks.md", &PLAN.replace("[ ]", "[x]"));
    let there = here.worktree("there");
    for plan in [PLAN, PLAN, &PLAN.replace("module", "crate")] {
        has(
            &import(&there, "tasks.md", plan)["warnings"],
            "another work tree",
        );
    }
    there.ok("import tasks.md");
    assert!(open_aliases(&here).is_empty());
    assert_eq!(here.task("T001")["title"], "Create the crate");
}

#[test]
fn a_step_that_two_clones_import_is_added_once() {
    let [a, b, _server] = Repo::guarded_team();
    for plan in ["- [ ] T001 Store\n", "- [ ] T001 Store\n  - [ ] Measure\n"] {
        for clone in [&a, &b] {
            clone.write("tasks.md", plan);
            clone.ok("import tasks.md --no-sync");
        }
        for clone in [&a, &b, &a] {
            clone.ok("sync");
        }
    }
    assert_eq!(each(&a.task("T001")["steps"], "text"), ["Measure"]);
    assert_eq!(b.ok("conflicts")["conflicts"], json!([]));
}

#[test]
fn a_plan_that_came_in_as_bare_checkboxes_gains_its_structure() {
    let repo = Repo::new();
    repo.write("plan.md", PLAN);
    repo.ok("import plan.md --from markdown");
    assert_eq!(counts(&repo.ok("import plan.md")), [0, 4, 0]);
    assert_eq!(each(&repo.ok("list --ready")["tasks"], "alias"), ["T001"]);
}

#[test]
fn a_copy_that_has_pulled_an_edit_can_undo_it() {
    for is_committed_first in [true, false] {
        let here = Repo::new();
        here.commit("tasks.md", PLAN, "Plan");
        let there = here.worktree("there");
        here.ok("import tasks.md");
        here.write("tasks.md", &PLAN.replacen("[ ]", "[x]", 1));
        here.sh(if is_committed_first {
            "git commit -qam Tick; git handoff import tasks.md"
        } else {
            "git handoff import tasks.md; git commit -qam Tick"
        });
        has(
            &there.ok("import tasks.md")["warnings"],
            "another work tree",
        );

        there.git("merge -q main");
        assert_eq!(import(&there, "tasks.md", PLAN)["warnings"], json!([]));
        assert_eq!(here.task("T001")["state"], "pending");
    }
}

#[test]
fn force_undoes_what_an_older_copy_has_left_standing() {
    let here = Repo::new();
    let there = here.worktree("there");
    let table = |area: &str| format!("|ID|Task|Priority|Area|\n|-|-|-|-|\n|A1|Store|P1|{area}|\n");
    import(&here, "plan.md", &table(""));
    import(&there, "plan.md", &table("api"));
    import(&here, "plan.md", &table("db"));
    assert_eq!(here.task("A1")["labels"], json!(["api", "db"]));
    here.ok("import plan.md --force --reason 'Only db'");
    assert_eq!(here.task("A1")["labels"], json!(["db"]));
}

#[test]
fn a_plan_on_stdin_keeps_the_label_of_its_folder() {
    let repo = Repo::new();
    import(&repo, "specs/maps/tasks.md", PLAN);
    repo.feed("import -", PLAN);
    assert_eq!(repo.ok("list --label maps")["total"], 4);
}
