use crate::mcp::Client;
use crate::support::{Repo, Value, has, json, text};

fn map(edits: &[(usize, &str)]) -> String {
    let mut lines = Vec::from_iter((0..40).map(|n| format!("line {n}\n")));
    for (at, text) in edits {
        lines[*at] = format!("{text}\n");
    }
    lines.concat()
}

fn project(flags: &str) -> Repo {
    let repo = Repo::init(flags);
    repo.commit("map.rs", &map(&[]), "Add the map");
    repo
}

/// A worktree in which `name` has claimed a task of that name.
fn agent(repo: &Repo, name: &str) -> Repo {
    let tree = repo.worktree(name).by(name);
    tree.ok(&format!("add Work-of-{name} --alias {name} --claim"));
    tree
}

/// Each overlap as `owner owner: paths; conflicts`.
fn overlaps(repo: &Repo) -> Vec<String> {
    let result = repo.ok("overlap");
    assert_eq!(result["warnings"], json!([]));
    let words = |list: &Value| Vec::from_iter(list.as_array().unwrap().iter().map(text)).join(" ");
    let line = |found: &Value| {
        let [owners, paths, conflicts] =
            ["owners", "paths", "conflicts"].map(|key| words(&found[key]));
        format!("{owners}: {paths}; {conflicts}")
            .trim_end()
            .to_owned()
    };
    result["overlaps"]
        .as_array()
        .unwrap()
        .iter()
        .map(line)
        .collect()
}

fn before_edit(repo: &Repo, file: &str) -> String {
    let payload = json!({ "tool_name": "Edit", "tool_input": { "file_path": file } });
    repo.feed("hook pre-edit", &payload.to_string()).out
}

#[test]
fn the_same_lines_conflict_and_the_same_file_only_overlaps_and_nothing_is_touched() {
    for flags in ["", "--object-format=sha256"] {
        let repo = project(flags);
        let [ann, bo, cy, di] = ["ann", "bo", "cy", "di"].map(|name| agent(&repo, name));
        ann.commit("map.rs", &map(&[(5, "ann")]), "Edit");
        bo.write("map.rs", &map(&[(5, "bo")]));
        cy.write("map.rs", &map(&[(35, "cy")]));
        cy.git("add map.rs");
        di.write("other.rs", "di");
        let everything =
            || repo.sh("cd ..; find . -type f ! -path '*/handoff/cache/*' -exec cksum {} + | sort");
        let before = everything();
        assert_eq!(
            overlaps(&repo),
            [
                "ann bo: map.rs; map.rs",
                "ann cy: map.rs;",
                "bo cy: map.rs;"
            ]
        );
        assert_eq!(everything(), before);
        has(&repo.text("overlap"), "would conflict in map.rs");
        has(
            &Client::start(&repo).ok("list", json!({ "action": "overlap" })),
            "map.rs",
        );
    }
}

#[test]
fn new_files_deletions_renames_and_folders_are_merged_as_git_would() {
    for (ann_does, bo_does, expected) in [
        ("echo a > 'n \"w'", "echo b > 'n \"w'", "n \"w; n \"w"),
        ("echo a > new", "echo a > new", "new;"),
        ("rm map.rs", "echo b >> map.rs", "map.rs; map.rs"),
        ("mv map.rs atlas.rs", "echo b >> map.rs", "map.rs;"),
        (
            "git mv map.rs atlas.rs; echo a >> atlas.rs",
            "echo b >> map.rs",
            "map.rs; atlas.rs",
        ),
        (
            "echo a > new",
            "mkdir new; echo b > new/b",
            "new new/b; new",
        ),
        ("ln -s a link", "ln -s b link", "link; link"),
        (
            "git config core.autocrlf input; sed -i.old 's/line 1$/a/; s/$/\r/' map.rs; rm *.old",
            "echo b >> map.rs",
            "map.rs;",
        ),
    ] {
        for [first, second] in [[ann_does, bo_does], [bo_does, ann_does]] {
            let repo = project("");
            agent(&repo, "ann").sh(first);
            agent(&repo, "bo").sh(second);
            assert_eq!(overlaps(&repo), [format!("ann bo: {expected}")], "{first}");
        }
    }
}

#[test]
fn what_a_branch_has_from_another_or_from_main_is_not_its_change() {
    let repo = project("");
    let [ann, bo, cy] = ["ann", "bo", "cy"].map(|name| agent(&repo, name));
    ann.commit("map.rs", &map(&[(5, "ann")]), "Edit");
    bo.git("merge ann");
    bo.commit("bo.rs", "bo", "Build on it");
    repo.commit("map.rs", &map(&[(5, "main")]), "Merged work");
    cy.git("merge main");
    assert_eq!(overlaps(&repo), [""; 0]);
}

#[test]
fn a_task_is_followed_to_its_worktree_and_to_its_branch_once_that_is_removed() {
    let repo = project("");
    repo.ok("add One --claim --as ann");
    let ann = repo.worktree("topic").by("ann");
    ann.ok("preflight");
    ann.write("map.rs", &map(&[(5, "ann")]));
    let bo = agent(&repo, "bo");
    bo.commit("map.rs", &map(&[(5, "bo")]), "Edit");
    repo.ok("note bo 'From the main checkout' --as bo");
    assert_eq!(overlaps(&repo), ["ann bo: map.rs; map.rs"]);
    repo.git("worktree remove ../bo");
    assert_eq!(overlaps(&repo), ["ann bo: map.rs; map.rs"]);
    repo.ok("release bo --as bo");
    assert_eq!(overlaps(&repo), [""; 0]);
}

#[test]
fn work_on_the_main_branch_itself_counts() {
    let repo = project("");
    agent(&repo, "ann").write("map.rs", &map(&[(5, "ann")]));
    repo.ok("add Mine --claim");
    repo.commit("map.rs", &map(&[(5, "mine")]), "Edit");
    assert_eq!(overlaps(&repo), ["ann Tester: map.rs; map.rs"]);
}

#[test]
fn another_clone_shows_by_its_pushed_branch_and_by_its_snapshot() {
    let [a, b, _] = Repo::guarded_team();
    a.commit("map.rs", &map(&[]), "Add the map");
    a.git("push");
    agent(&a, "ann").write("map.rs", &map(&[(5, "ann")]));
    let b = b.by("bo");
    b.sh("git pull; git switch -c topic");
    let task = b.ok("add Two --alias two --claim")["task"]["id"].take();
    b.commit("map.rs", &map(&[(35, "bo")]), "Edit");
    assert_eq!(a.ok("overlap")["unseen"], json!([task]));
    b.git("push origin topic");
    assert_eq!(overlaps(&a), ["ann bo: map.rs;"]);
    b.write("map.rs", &map(&[(5, "bo"), (35, "bo")]));
    b.ok("snapshot two --sync");
    assert_eq!(overlaps(&a), ["ann bo: map.rs; map.rs"]);
}

#[test]
fn daily_commands_say_it_in_a_line_and_those_that_interrupt_say_it_once() {
    let repo = project("");
    let [ann, bo] = ["ann", "bo"].map(|name| agent(&repo, name));
    ann.write("map.rs", &map(&[(5, "ann")]));
    assert_eq!(before_edit(&bo, "src/retry.rs"), "");
    assert_eq!(before_edit(&ann, "map.rs"), "");
    has(&before_edit(&bo, "map.rs"), "has also changed map.rs");
    assert_eq!(before_edit(&bo, "map.rs"), "");

    bo.write("map.rs", &map(&[(5, "bo")]));
    has(&before_edit(&bo, "map.rs"), "would conflict");
    assert_eq!(before_edit(&bo, "map.rs"), "");
    has(
        &bo.ok("commit bo -m Edit -- map.rs")["warnings"],
        "git handoff tell ann",
    );
    bo.write("map.rs", &map(&[(5, "bo again")]));
    assert_eq!(bo.ok("commit bo -m Again -- map.rs")["warnings"], json!([]));

    for (tree, other) in [(&ann, "bo"), (&bo, "ann")] {
        let said = tree.text("preflight");
        assert_eq!(said.matches("would conflict").count(), 1, "{said}");
        has(&said, &format!("git handoff tell {other}"));
    }
    let board = repo.text("board --once");
    assert_eq!(board.matches("would conflict").count(), 1, "{board}");
    has(&board, "would conflict  ann, bo  map.rs");
}

#[test]
fn looking_at_another_clones_branch_leaves_the_users_copies_of_branches_alone() {
    let [a, b, _] = Repo::guarded_team();
    agent(&a, "ann").write("map.rs", "ann");
    b.sh("git switch -c topic; git push -u origin topic");
    a.git("fetch");
    b.ok("add Two --claim --as bo");
    b.commit("map.rs", "bo", "Edit");
    b.git("push");
    let copies = a.git("for-each-ref refs/remotes/origin/topic refs/remotes/origin/main");
    assert_eq!(overlaps(&a), ["ann bo: map.rs; map.rs"]);
    assert_eq!(
        a.git("for-each-ref refs/remotes/origin/topic refs/remotes/origin/main"),
        copies
    );
    has(&a.text("board --once"), "would conflict");

    b.sh("git rm map.rs; git commit -m Undo; git push");
    a.git("fetch");
    assert!(!a.text("board --once").contains("would conflict"));
}

#[test]
fn work_stays_in_sight_when_its_task_changes_hands_or_its_worktree_moves_or_rebases() {
    let repo = project("");
    let [ann, bo] = ["ann", "bo"].map(|name| agent(&repo, name));
    ann.commit("map.rs", &map(&[(5, "ann")]), "Edit");
    bo.write("map.rs", &map(&[(5, "bo")]));
    repo.git("worktree move ../bo ../moved");
    assert_eq!(overlaps(&repo), ["ann bo: map.rs; map.rs"]);

    repo.write("theirs.rs", "main");
    repo.write("../moved/theirs.rs", "bo");
    repo.sh("git add .; echo main > map.rs; git commit -am Other");
    ann.sh("git rebase main || true");
    assert_eq!(overlaps(&repo), ["ann bo: map.rs; map.rs"]);
    ann.git("rebase --abort");

    ann.ok("release ann");
    repo.worktree("cy").ok("claim ann --as cy");
    assert_eq!(overlaps(&repo), ["cy bo: map.rs; map.rs"]);
}

#[test]
fn a_task_follows_its_owner_to_a_new_branch_in_the_same_worktree() {
    let [a, b, _] = Repo::guarded_team();
    agent(&a, "ann").write("map.rs", "ann");
    b.git("switch -c first");
    b.ok("add Two --alias two --claim --as bo");
    b.git("switch -c second");
    b.commit("map.rs", "bo", "Edit");
    b.git("push origin second");
    b.ok("note two Pushed --as bo --sync");
    assert_eq!(overlaps(&a), ["ann bo: map.rs; map.rs"]);
}

#[test]
fn work_that_cannot_be_compared_is_not_called_free_of_overlap() {
    let repo = project("");
    let [ann, bo] = ["ann", "bo"].map(|name| agent(&repo, name));
    ann.ok("add Shared --claim --as cy");
    bo.sh("git switch --orphan unrelated");
    bo.commit("map.rs", "bo", "Start again");
    let result = repo.ok("overlap");
    assert_eq!(result["compared"], 2);
    assert_eq!(result["unseen"], json!([bo.ok("show bo")["task"]["id"]]));
    assert_eq!(result["together"][0].as_array().unwrap().len(), 2);
    has(&repo.text("overlap"), "cannot be told apart");
}

#[test]
fn the_hook_follows_an_edit_into_another_worktree_and_sees_a_rename() {
    let repo = project("");
    let [ann, bo] = ["ann", "bo"].map(|name| agent(&repo, name));
    ann.sh("mv map.rs atlas.rs");
    ann.ok("add Second --claim");
    bo.write("map.rs", &map(&[(5, "bo")]));
    let file = bo.git("rev-parse --show-toplevel") + "/map.rs";
    let said = before_edit(&repo.by("bo"), &file);
    assert_eq!(said.matches("has also changed map.rs").count(), 1, "{said}");
}
