//! Parents, labels, deferrals and changes to several tasks, and the views of them.

use crate::support::{LEDGER, Repo, each, has, json};

/// An epic with two children, of which the second needs the first, and a task that needs the epic.
fn planned(repo: Repo) -> Repo {
    repo.ok("add 'Tile cache' --alias epic");
    repo.ok("add 'Store tiles' --alias store --parent epic --label Storage");
    repo.ok("add 'Evict tiles' --alias evict --parent epic --needs store --label storage,speed");
    repo.ok("add 'Draw labels' --alias draw");
    repo.ok("add Ship --alias ship --needs epic");
    repo
}

fn listed(repo: &Repo, flags: &str) -> String {
    each(&repo.ok(&format!("list {flags}"))["tasks"], "alias").join(" ")
}

#[test]
fn a_plan_is_handed_out_in_its_order_and_its_parent_last() {
    let repo = planned(Repo::new());
    repo.refuses(4, "done epic", "list --parent");
    let mut order = Vec::new();
    for _ in 0..5 {
        let alias = repo.ok("claim --next")["task"]["alias"].take();
        repo.ok(&format!("done {alias}"));
        order.push(alias);
    }
    assert_eq!(order, ["store", "evict", "epic", "draw", "ship"]);
}

#[test]
fn a_parent_with_open_children_is_not_asked_about() {
    let repo = planned(Repo::new()).by("ann");
    repo.ok("claim epic");
    repo.ok("release epic");
    assert_eq!(repo.ok("claim store")["ask"], json!(null));
    repo.ok("release store");
    has(&repo.ok("claim draw")["ask"], "Store tiles");
}

#[test]
fn show_names_the_relatives_of_a_task_finished_or_not() {
    let repo = planned(Repo::new());
    assert_eq!(
        each(&repo.task("store")["blocks"], "title"),
        ["Evict tiles"]
    );
    repo.ok("done store");
    let epic = repo.task("epic");
    assert_eq!(each(&epic["children"], "state"), ["completed", "pending"]);
    assert_eq!(epic["child_progress"], json!({"done": 1, "total": 2}));
    assert_eq!(
        each(&repo.task("evict")["prerequisites"], "title"),
        ["Store tiles"]
    );
    let shown = repo.text("show epic");
    for words in ["Children, 1/2 completed", "Store tiles", "Blocks", "Ship"] {
        has(&shown, words);
    }
    repo.ok("update store evict --drop-parent");
    assert_eq!(repo.task("epic")["children"], json!([]));
}

#[test]
fn labels_and_a_parent_confine_a_listing_and_a_claim() {
    let repo = planned(Repo::new());
    assert_eq!(listed(&repo, "--label STORAGE"), "store evict");
    assert_eq!(listed(&repo, "--label storage --label speed"), "evict");
    repo.ok("add Measure --alias measure --parent store");
    assert_eq!(listed(&repo, "--parent epic"), "store evict measure");
    repo.refuses(3, "claim --next --label speed", "no task is ready");
    repo.refuses(2, "claim draw --label speed", "cannot be used");
    assert_eq!(
        repo.ok("claim --next --parent epic")["task"]["alias"],
        "measure"
    );
    repo.ok("update store evict --drop-label Storage");
    assert_eq!(listed(&repo, "--label storage"), "");
}

#[test]
fn the_tree_and_labels_show_in_the_list_the_board_and_the_page() {
    let repo = planned(Repo::new());
    repo.ok("update evict --priority 0");
    assert_eq!(listed(&repo, "--tree"), "epic evict store draw ship");
    for command in ["list --tree", "board"] {
        let drawn = repo.text(command);
        for line in [
            "Tile cache  (0/2 children)",
            "├─ Evict tiles  [storage, speed]",
            "└─ Store",
        ] {
            has(&drawn, line);
        }
    }
    let page = repo.text("render --format html");
    has(
        &page,
        "0/2 children</small><ul><li><span class=\"\">Evict tiles",
    );
    has(&page, "<span class=\"label\">speed</span>");
    assert_eq!(page.matches("<li>").count(), page.matches("</li>").count());
}

#[test]
fn several_tasks_change_in_one_commit_or_not_at_all() {
    let repo = planned(Repo::new());
    let commits = || repo.git(&format!("rev-list --count {LEDGER}"));
    repo.ok("claim draw --as bo");
    for command in [
        "update store draw --label x",
        "defer store draw",
        "assign store draw ann",
    ] {
        repo.refuses(3, command, "owned by bo");
    }
    repo.refuses(2, "update store nothing --label x", "no task matches");
    assert_eq!(commits(), "6");
    for _ in 0..2 {
        let assigned = repo.ok("assign store evict store ann --key once");
        assert_eq!(each(&assigned["tasks"], "owner"), ["ann", "ann"]);
    }
    assert_eq!(commits(), "7");
}

#[test]
fn a_change_to_several_tasks_that_loses_one_at_a_sync_changes_none() {
    let [a, b, _] = Repo::guarded_team();
    planned(a.clone()).ok("sync");
    b.ok("sync");
    b.ok("update store draw --label late --no-sync");
    a.ok("claim draw --as ann");
    b.ok("sync");
    assert_eq!(listed(&b, "--label late"), "");
    let conflicts = each(&b.ok("conflicts")["conflicts"], "id");
    assert_eq!(conflicts.len(), 2);
    for conflict in &conflicts {
        b.refuses(3, &format!("conflicts retry {conflict}"), "ann");
    }
    a.ok("release draw --as ann");
    b.ok("sync");
    b.ok(&format!("conflicts retry {}", conflicts[0]));
    assert_eq!(b.ok("list --label late")["total"], 2);
    b.assert_sound();
}

#[test]
fn a_deferred_task_wakes_for_every_clone_by_its_own_clock() {
    let [a, b, _] = Repo::guarded_team();
    let a = planned(a.env("HANDOFF_NOW", "2026-11-05T09:00:00Z")).by("ann");
    a.ok("claim draw");
    a.refuses(2, "defer draw --until 2026-11-01", "not in the future");
    has(
        &a.text("defer epic draw --until monday --sync"),
        "until 2026-11-09 00:00",
    );
    let sunday = b.env("HANDOFF_NOW", "2026-11-08T23:59:00Z");
    assert_eq!(listed(&sunday, "--ready --sync"), "");
    assert_eq!(sunday.task("store")["waits_for_parent"], true);

    let monday = b.env("HANDOFF_NOW", "2026-11-09T00:00:00Z").by("bo");
    assert_eq!(listed(&monday, "--ready"), "store draw");
    assert_eq!(monday.task("draw")["state"], "pending");
    monday.ok("claim --next");
    let claimed = monday.ok("claim --next");
    assert_eq!(
        (&claimed["task"]["alias"], &claimed["confirmed"]),
        (&json!("draw"), &json!(true))
    );
    has(&a.text("inbox"), "no longer yours");
    a.assert_sound();
}

#[test]
fn the_graph_marks_the_critical_path_and_what_can_run_at_once() {
    let repo = planned(Repo::new());
    let id = |alias: &str| repo.task(alias)["id"].take();
    let graph = repo.ok("graph");
    assert_eq!(
        graph["critical_path"],
        json!(["store", "evict", "ship"].map(id))
    );
    assert_eq!(graph["stages"][0], json!(["store", "draw"].map(id)));
    has(&repo.text("graph"), "Stage 1: 2 tasks can run at once");
    assert_eq!(
        each(&repo.ok("graph ship")["tasks"], "alias"),
        ["epic", "store", "evict", "ship"]
    );
    assert_eq!(each(&repo.ok("graph draw")["tasks"], "alias"), ["draw"]);
}

#[test]
fn a_title_stays_text_in_a_drawn_graph() {
    let repo = Repo::new();
    repo.ok(r#"add 'a"] --> <b>x</b> %%{init}%% \' --alias 'q"'"#);
    let mermaid = repo.text("graph --format mermaid");
    assert_eq!(mermaid.matches('"').count(), 2);
    assert!(
        ["<b>", "%%", "-->"]
            .iter()
            .all(|part| !mermaid.contains(part))
    );
    has(
        &repo.text("graph --format dot"),
        r#"label="a\"] --> <b>x</b> %%{init}%% \\\nq\" "#,
    );
}

#[test]
fn a_circle_through_a_parent_draws_a_warning() {
    let repo = planned(Repo::new());
    has(
        &repo.ok("update store --needs ship")["warnings"],
        "form a circle",
    );
    has(&repo.text("graph"), "Waiting in a circle");
}

#[test]
fn a_task_that_has_woken_counts_everywhere() {
    let repo = Repo::new().env("HANDOFF_NOW", "2026-11-05T09:00:00Z");
    repo.ok("add Store --alias store --step a");
    repo.ok("add Evict --needs store");
    repo.ok("defer store --until 2026-11-06T09:00+09:00");
    has(&repo.text("statusline"), "0/1 tasks");

    let later = repo.env("HANDOFF_NOW", "2026-11-06T00:00:00Z");
    has(&later.text("statusline"), "0/2 tasks · 0/1 steps");
    assert_eq!(later.ok("preflight")["problems"], json!([]));
    assert_eq!(
        each(&later.ok("audit")["tasks"], "title"),
        ["Store", "Evict"]
    );
}

#[test]
fn a_child_for_a_completed_parent_draws_a_warning() {
    let repo = Repo::new();
    repo.ok("add Cache --alias cache");
    repo.ok("done cache");
    has(
        &repo.ok("add Store --parent cache")["warnings"],
        "which is completed",
    );
}
