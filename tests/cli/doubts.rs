//! What `audit`, `done` and `claim` say of finished work.

use crate::support::{BRIEF, Repo, Value, each, has, json, text};

const CODE: &str = "fn evict_oldest() {}\n";

fn kinds(result: &Value) -> Vec<String> {
    result["doubt_kinds"]
        .as_array()
        .unwrap()
        .iter()
        .map(text)
        .collect()
}

fn doubts(repo: &Repo, task: &str) -> Vec<String> {
    kinds(&repo.ok(&format!("audit {task}"))["tasks"][0])
}

/// Completes a task, and checks that `done` and a later audit have the same doubts.
#[track_caller]
fn assert_done_with(repo: &Repo, arguments: &str, expected: &[&str]) {
    let done = repo.ok(&format!("done evict {arguments}"));
    assert_eq!(kinds(&done), expected, "{}", done["doubts"]);
    assert_eq!(done["warnings"].as_array().unwrap().len(), expected.len());
    assert_eq!(doubts(repo, "evict"), expected);
}

fn with_task(flags: &str) -> Repo {
    let repo = Repo::new();
    repo.ok(&format!("add 'Evict tiles' --alias evict {flags}"));
    repo
}

fn with_command() -> Repo {
    with_task("--verify 'test -f evict.rs'")
}

#[test]
fn a_task_closed_with_nothing_is_not_called_complete() {
    let repo = with_command();
    assert_done_with(&repo, "", &["no_commit", "never_verified"]);
    repo.ok("add Open");
    assert_eq!(each(&repo.ok("audit")["tasks"], "title"), ["Open"]);
    assert_eq!(
        each(&repo.ok("audit --all")["tasks"], "verdict"),
        ["unfinished", "unknown"]
    );
    has(
        &repo.text("audit --all"),
        "doubt: its verify commands were never run",
    );
}

#[test]
fn a_word_is_not_a_run_even_if_it_repeats_the_command() {
    let repo = with_command();
    repo.commit("evict.rs", CODE, "Work");
    let word = "--commit HEAD --verified 'test -f evict.rs'";
    assert_done_with(&repo, word, &["never_verified", "word_only"]);
    repo.ok("verify evict");
    assert_eq!(doubts(&repo, "evict"), [""; 0]);
}

#[test]
fn superseded_work_and_a_parent_of_done_work_draw_no_doubt() {
    let repo = with_task("");
    repo.ok("add Part --alias part --parent evict");
    repo.ok("add Moot --alias moot --verify false");
    repo.ok("done part");
    assert_done_with(&repo, "", &[]);
    assert_eq!(
        repo.ok("done moot --superseded --reason Moot")["doubts"],
        json!([])
    );
}

#[test]
fn a_commit_that_names_the_task_or_a_branch_of_its_own_is_its_work() {
    let named = with_task("");
    named.commit("evict.rs", CODE, "Closes evict");
    assert_done_with(&named, "", &[]);

    let on_branch = with_task("--branch topic");
    on_branch.git("switch -c topic");
    assert_done_with(&on_branch, "", &["no_commit"]);
    on_branch.commit("evict.rs", CODE, "Work");
    assert_eq!(doubts(&on_branch, "evict"), ["not_merged"]);
}

#[test]
fn every_way_of_merging_ends_the_doubt_and_every_way_of_reverting_brings_one() {
    for (merge, revert) in [
        ("git merge --no-ff topic", "git revert --no-edit -m 1 HEAD"),
        (
            "git merge --squash topic; git commit -m Other",
            "git revert --no-edit HEAD",
        ),
        (
            "git cherry-pick main..topic",
            "git rm evict.rs; git commit -m Tidy",
        ),
    ] {
        let repo = with_task("");
        repo.git("switch -c topic");
        repo.commit("first.rs", "fn begin_here() {}\n", "Begin");
        repo.commit("evict.rs", CODE, "Work");
        assert_done_with(&repo, "--commit HEAD", &["not_merged"]);
        has(&repo.ok("audit evict")["tasks"], "it is on topic");
        repo.git("switch main");
        repo.commit("other.rs", "fn something_else() {}\n", "Work");
        assert_eq!(doubts(&repo, "evict"), ["not_merged"], "{merge}");
        repo.sh(merge);
        assert_eq!(doubts(&repo, "evict"), [""; 0], "{merge}");
        repo.sh(revert);
        assert_eq!(doubts(&repo, "evict"), ["reverted"], "{revert}");
        repo.commit("evict.rs", CODE, "Bring it back");
        assert_eq!(doubts(&repo, "evict"), [""; 0], "{revert}");
    }
}

#[test]
fn a_squash_of_work_that_only_deletes_is_merged() {
    let repo = with_task("");
    repo.sh("git switch -c topic; git rm src/retry.rs; git commit -m Remove");
    assert_done_with(&repo, "--commit HEAD", &["not_merged"]);
    repo.sh("git switch main; git merge --squash topic; git commit -m Other");
    assert_eq!(doubts(&repo, "evict"), [""; 0]);
}

#[test]
fn picking_only_the_last_commit_does_not_merge_a_task() {
    let repo = with_task("");
    repo.git("switch -c topic");
    repo.commit("first.rs", "fn begin_here() {}\n", "Begin");
    repo.commit("evict.rs", CODE, "Work");
    repo.git("switch main");
    repo.commit("other.rs", "fn something_else() {}\n", "Other");
    repo.git("cherry-pick topic");
    assert_done_with(&repo, "--commit topic~ --commit topic", &["not_merged"]);
}

#[test]
fn a_run_counts_for_the_code_that_it_saw() {
    for (before, after, expected) in [
        (
            "echo a > evict.rs",
            "git add .; git commit -m Work",
            &[][..],
        ),
        (
            "echo a > evict.rs",
            "echo b > evict.rs; git add .; git commit -m Work",
            &["other_code"],
        ),
        (
            "touch evict.rs b; git add b; git commit -m Work",
            "true",
            &["other_code"],
        ),
        (
            "touch evict.rs; git add .; git commit -m Work",
            "git commit --amend -m Better",
            &[],
        ),
        (
            "touch evict.rs; git add .; git commit -m Work",
            "echo b > evict.rs",
            &["other_code"],
        ),
        (
            "touch evict.rs; git add .; git commit -m Work",
            "echo b > evict.rs; git commit -am More",
            &["other_code"],
        ),
        (
            "touch evict.rs; git add .; git commit -m Work; touch -t 200101010000 old",
            "true",
            &[],
        ),
        (
            "touch evict.rs; git add .; git commit -m Work",
            "git handoff update evict --verify false",
            &["never_verified"],
        ),
    ] {
        let repo = with_command();
        repo.sh(&format!("{before}; git handoff verify evict; {after}"));
        println!("{before}; {after}");
        assert_done_with(&repo, "--commit HEAD", expected);
    }
}

#[test]
fn neither_later_work_nor_anothers_files_nor_its_own_output_spoil_a_run() {
    let repo = with_task("--verify 'sleep 0.02; date > report.txt' --claim");
    repo.ok("add Other --path src --claim --as bo");
    repo.commit("evict.rs", CODE, "Work");
    repo.sh("echo more >> src/retry.rs; git handoff verify evict");
    assert_done_with(&repo, "--commit HEAD --verify", &[]);
    repo.commit("evict.rs", "fn evict_newest() {}\n", "Change it since");
    assert_eq!(doubts(&repo, "evict"), [""; 0]);
}

#[test]
fn done_runs_the_commands_once_and_only_if_it_could_succeed() {
    let repo = with_task("--step Write --verify 'echo >> ../runs; test -f evict.rs'");
    repo.refuses(4, "done evict --verify", "unchecked");
    repo.ok("step check evict 1");
    has(
        &repo.ok("done evict --verify --dry-run")["warnings"],
        "would run",
    );
    has(
        &repo.exits(1, "done evict --verify --key k")["error"],
        "test -f evict.rs",
    );
    let task = repo.task("evict");
    assert_eq!(task["state"], "in_progress");
    assert_eq!(each(&task["verifications"], "passed"), ["false"]);

    repo.commit("evict.rs", CODE, "Work");
    assert_done_with(&repo, "--commit HEAD --verify --key k", &[]);
    assert_eq!(
        repo.ok("done evict --commit HEAD --verify --key k")["repeated"],
        true
    );
    assert_eq!(repo.read("../runs"), "\n\n");
}

#[test]
fn done_runs_no_command_from_another_clone_unasked() {
    let [a, b, _] = Repo::team();
    a.ok("add Evict --alias evict --verify 'touch ../ran' --sync");
    b.ok("sync");
    b.refuses(4, "done evict --verify", "touch ../ran");
    b.sh("test ! -e ../ran");
    b.ok("done evict --verify --trust");
}

#[test]
fn whoever_takes_a_task_hears_where_its_prerequisite_is() {
    let [a, b, _] = Repo::team();
    a.ok("add Store --alias store --branch store-tiles");
    a.ok("add Evict --alias evict --needs store");
    let tree = a.worktree("store-tiles");
    tree.commit("store.rs", "fn store_tile() {}\n", "Store");
    tree.ok("done store --commit HEAD");
    has(
        &a.ok("claim --next --as ann")["warnings"],
        "it is on store-tiles",
    );
    assert_eq!(tree.ok("claim evict --as ann")["warnings"], json!([]));

    a.ok(&format!("send evict --to bo {BRIEF} --as ann"));
    has(
        &b.ok("accept evict --as bo")["warnings"],
        "it was made on store-tiles",
    );
    a.sh("git merge --squash store-tiles; git commit -m Squashed; git push");
    b.git("fetch");
    has(
        &b.ok("claim evict --as bo")["warnings"],
        "it is on origin/main",
    );
    b.git("pull");
    assert_eq!(b.ok("claim evict --as bo")["warnings"], json!([]));
}

/// Forty lines, of which a link samples few.
const MANY: &str = "seq -f 'let tile_%g = 0;' 40";

#[test]
fn work_is_merged_only_if_all_of_it_is() {
    for (work, links, merge) in [
        // Other work with the same subject, in the same file.
        (
            "echo 'fn ours() {}' > a.rs; git add .; git commit -m 'Fix tests'; git tag one",
            "one",
            "git branch -D topic; echo 'fn theirs() {}' > a.rs; git add .; \
             git commit -m Other -m '* Fix tests'",
        ),
        // It was amended after it was picked.
        (
            "$MANY > a.rs; git add .; git commit -m One; git tag old; \
             echo more >> src/retry.rs; git commit -a --amend -m One; git tag one",
            "one",
            "git cherry-pick -x old",
        ),
        // Only the last was taken, and they were linked the wrong way round.
        (
            "$MANY > a.rs; git add .; git commit -m One; git tag one; \
             echo 'fn second() {}' > b.rs; git add .; git commit -m Two; git tag two",
            "one two",
            "git cherry-pick -n two; git commit -m Other; git branch -D topic",
        ),
        (
            "$MANY > a.rs; git add .; git commit -m One; git tag one; \
             echo 'fn second() {}' > b.rs; git add .; git commit -m Two; git tag two",
            "two one",
            "git merge --squash one; git commit -m Other",
        ),
    ] {
        let repo = with_task("");
        let work = work.replace("$MANY", MANY);
        repo.sh(&format!(
            "git switch -c topic; {work}; git switch main; {merge}"
        ));
        println!("{merge}");
        let links = Vec::from_iter(links.split(' ').map(|link| format!("--commit {link}")));
        assert_done_with(&repo, &links.join(" "), &["not_merged"]);
    }
}

#[test]
fn a_clone_that_never_had_a_deleting_commit_knows_its_squash_and_the_revert_of_that() {
    let [a, b, _] = Repo::team();
    a.ok("add Evict --alias evict");
    a.sh("git switch -c topic; git rm src/retry.rs; git commit -m Remove");
    a.ok("done evict --commit HEAD --sync");
    a.sh("git switch main; git merge --squash topic; git commit -m Other; git push");
    b.sh("git pull; git handoff sync");
    assert_eq!(doubts(&b, "evict"), [""; 0]);
    b.git("revert --no-edit HEAD");
    assert_eq!(doubts(&b, "evict"), ["reverted"]);
}

#[test]
fn a_mention_or_an_empty_branch_is_not_work_but_an_unlinked_commit_on_its_branch_is() {
    for (subject, expected) in [
        ("Prepare for ID", &["no_commit"][..]),
        ("ID: Evict", &[]),
        ("feat(ID): Evict", &[]),
    ] {
        let repo = with_task("");
        let id = text(&repo.task("evict")["id"]);
        repo.commit("evict.rs", CODE, &subject.replace("ID", &id));
        assert_done_with(&repo, "", expected);
    }

    let empty = with_task("--branch topic");
    empty.commit("other.rs", CODE, "Other");
    empty.git("switch -c topic");
    assert_done_with(&empty, "", &["no_commit"]);

    let named = with_task("--branch topic");
    named.git("switch -c topic");
    named.commit("first.rs", "fn begin_here() {}\n", "Begin");
    named.git("branch -f main");
    named.commit("evict.rs", CODE, "Work");
    assert_done_with(&named, "--commit main", &["not_merged"]);

    let owners = with_task("");
    owners.sh("git switch -c topic; git handoff claim evict");
    owners.commit("evict.rs", CODE, "Work");
    assert_done_with(&owners, "", &["not_merged"]);
    owners
        .sh("git switch main; git merge --squash topic; git commit -m Other; git branch -D topic");
    assert_eq!(doubts(&owners, "evict"), [""; 0]);
}

#[test]
fn a_run_counts_for_what_has_landed_only_if_that_is_what_it_saw() {
    let on_main =
        "git switch main; sed -i.old '1s/.*/first/' evict.rs; rm *.old; git commit -am Main";
    for (then, expected) in [
        ("git merge --squash topic; git commit -m Other", &[][..]),
        ("git switch topic; git rebase main; git branch -f main", &[]),
        (
            "git switch topic; echo broken >> evict.rs; git commit -am Break; git switch main; \
             git merge --squash topic; git commit -m Other",
            &["other_code"],
        ),
        (
            "git switch topic; echo broken >> evict.rs; git commit -a --amend --no-edit; \
             git switch main; git merge topic",
            &["other_code"],
        ),
    ] {
        let repo = with_command();
        repo.sh(&format!(
            "{MANY} > evict.rs; git add .; git commit -m Begin; git switch -c topic; \
             echo 'fn evict_oldest() {{}}' >> evict.rs; git commit -am Work; \
             git handoff link evict HEAD; git handoff verify evict; {on_main}; {then}"
        ));
        println!("{then}");
        assert_done_with(&repo, "", expected);
    }
}

#[test]
fn notes_and_older_edits_do_not_spoil_a_run_and_no_name_of_a_stray_file_is_stored() {
    let repo = with_command();
    repo.sh("echo mine >> src/retry.rs; touch -t 200101010000 src/retry.rs; echo plan > PLAN.md");
    repo.sh("touch evict.rs; ln -s evict.rs link; git handoff verify evict");
    repo.sh("git add evict.rs link PLAN.md; git commit -m Work");
    assert_done_with(&repo, "--commit HEAD", &[]);

    let repo = with_command();
    repo.commit("evict.rs", CODE, "Work");
    repo.write("private-name.txt", "");
    let done = "done evict --commit HEAD --verify";
    has(
        &repo.ok(&format!("{done} --dry-run"))["doubts"],
        "private-name",
    );
    has(&repo.ok(done)["doubts"], "private-name");
    assert!(
        !repo
            .git("log -p refs/handoff/ledger")
            .contains("private-name")
    );
}

#[test]
fn a_failure_of_a_command_that_is_gone_no_longer_counts() {
    let repo = with_task("--verify false");
    repo.commit("evict.rs", CODE, "Work");
    repo.sh(
        "git handoff verify evict || git handoff update evict --drop-verify false --verify true",
    );
    assert_done_with(&repo, "--commit HEAD", &["never_verified"]);
}

#[test]
fn a_tasks_own_revert_is_part_of_its_work_unless_nothing_is_left() {
    let repo = with_task("");
    repo.commit("first.rs", "fn begin_here() {}\n", "Begin");
    repo.git("revert --no-edit HEAD");
    assert_done_with(&repo, "--commit HEAD~ --commit HEAD", &["reverted"]);
    repo.commit("evict.rs", CODE, "Work");
    repo.ok("link evict HEAD");
    assert_eq!(doubts(&repo, "evict"), [""; 0]);
}

#[test]
fn a_commit_that_was_linked_by_mistake_can_be_replaced() {
    let repo = with_task("");
    repo.commit("evict.rs", CODE, "Work");
    repo.git("switch -c trial");
    repo.commit("trial.rs", "fn try_this() {}\n", "Try");
    assert_done_with(&repo, "--commit HEAD", &["not_merged"]);
    repo.refuses(2, "link evict main --replaces main~", "linked to the task");
    repo.ok("link evict main --replaces trial");
    assert_eq!(doubts(&repo, "evict"), [""; 0]);
}

#[test]
fn a_clone_that_cannot_tell_what_is_merged_says_so() {
    let repo = with_task("");
    repo.sh("git branch -m develop; git switch -c topic");
    repo.commit("evict.rs", CODE, "Work");
    assert_done_with(&repo, "--commit HEAD", &["no_main_branch"]);
    repo.git("config handoff.mainBranch develop");
    assert_eq!(doubts(&repo, "evict"), ["not_merged"]);

    let [a, b, _] = Repo::team();
    a.ok("add Evict --alias evict");
    a.commit("evict.rs", CODE, "Work");
    a.ok("done evict --commit HEAD --sync");
    a.commit("evict.rs", "fn rewritten_since() {}\n", "Rewrite");
    a.git("push");
    b.sh("git fetch --depth 1 origin main; git reset --hard origin/main; git handoff sync");
    assert_eq!(doubts(&b, "evict"), ["shallow_history"]);
}

#[test]
fn work_is_merged_though_a_later_commit_in_its_squash_replaced_its_lines() {
    for (subject, commit_and_tidy) in [
        ("Work", "git commit -m Other"),
        ("Work", "git commit --no-edit; git branch -D topic"),
        (
            "Work",
            "git commit -m Other -m '* Work' -m 'Handoff-Task: ID'; git branch -D topic",
        ),
        (
            "Evict the oldest tiles",
            "git commit -m Other -m '* Evict the oldest tiles'; git branch -D topic",
        ),
    ] {
        let repo = with_task("");
        let id = text(&repo.task("evict")["id"]);
        repo.git("switch -c topic");
        repo.commit("evict.rs", CODE, subject);
        repo.ok("link evict HEAD");
        repo.commit("evict.rs", "fn as_the_reviewer_wants() {}\n", "Suggestion");
        repo.sh("git switch main; git merge --squash topic");
        repo.sh(&commit_and_tidy.replace("ID", &id));
        println!("{commit_and_tidy}");
        assert_done_with(&repo, "", &[]);
    }
}

#[test]
fn a_run_that_needed_an_unlinked_commit_does_not_count_for_a_target_that_lacks_it() {
    for (merge, link) in [
        ("merge topic~", "topic~"),
        ("cherry-pick -x topic", "topic"),
    ] {
        let repo = with_task("--verify 'test -f first.rs -a -f evict.rs'");
        repo.git("switch -c topic");
        repo.commit("first.rs", "fn begin_here() {}\n", "Begin");
        repo.commit("evict.rs", CODE, "Work");
        repo.sh(&format!("git switch main; git {merge}; git switch topic"));
        assert_done_with(&repo, &format!("--commit {link} --verify"), &["other_code"]);
    }
}

#[test]
fn a_linked_pick_of_the_last_commit_does_not_hide_the_first() {
    let repo = with_task("");
    repo.git("switch -c topic");
    repo.commit("first.rs", "fn begin_here() {}\n", "Begin");
    repo.commit("evict.rs", CODE, "Work");
    repo.sh("git handoff link evict HEAD~; git handoff link evict HEAD");
    repo.sh("git switch main; git cherry-pick -x topic; git branch -D topic");
    assert_done_with(&repo, "--commit HEAD", &["not_merged"]);
}
