//! What `run` refuses, and what it will not be led into.

use crate::runners::{aliases, with_one_task};
use crate::support::{Repo, each, has, json};

#[test]
fn a_dry_run_lists_the_order_and_the_commands_and_changes_nothing() {
    let repo = with_one_task("finish");
    repo.part("b", &["a"]);
    repo.part("c", &[]);
    repo.ok("add held --claim --as ann");
    repo.ok("add left --alias left");
    repo.ok("order c --leave left");
    let before = repo.tip();
    let result = repo.runs(0, "--dry-run");
    assert_eq!(each(&result["tasks"], "alias"), ["c", "a", "b"]);
    assert_eq!(result["tasks"][0]["verify"], json!(["test -f c.txt"]));
    assert_eq!(each(&result["runners"], "command"), ["~/agent.sh"]);
    assert_eq!(
        (repo.tip(), repo.git("branch --list night")),
        (before, "".into())
    );
}

#[test]
fn labels_and_a_parent_narrow_the_choice() {
    let repo = with_one_task("finish");
    repo.part("b", &[]);
    repo.part("c", &[]);
    repo.ok("add epic --alias epic");
    repo.ok("update a --label ui");
    repo.ok("update b --parent epic");
    assert_eq!(aliases(&repo.runs(0, "--label ui"), "merged"), ["a"]);
    assert_eq!(aliases(&repo.runs(0, "--parent epic"), "merged"), ["b"]);
    assert_eq!(repo.runs(0, "--label none")["merged"], json!([]));
}

#[test]
fn commands_from_another_clone_are_refused_before_anything_starts() {
    let [a, b, _] = Repo::team();
    a.part("mine", &[]);
    b.ok("add theirs --verify 'touch ~/ran' --sync");
    a.runner("agent", "finish");
    a.ok("sync");
    a.refuses(2, "run --into origin/main", "name of the remote");
    a.refuses(4, "run --into night", "touch ~/ran");
    assert_eq!(a.runs(0, "--dry-run")["untrusted"], json!(["touch ~/ran"]));
    assert_eq!(
        (a.turns("mine"), a.git("branch --list night")),
        (0, "".into())
    );
    a.runs(0, "--trust");
}

#[test]
fn a_task_with_no_verify_command_is_merged_only_if_that_is_allowed() {
    let repo = Repo::new();
    repo.ok("add a");
    repo.runner("agent", "finish");
    assert_eq!(each(&repo.runs(1, "")["parked"], "kind"), ["no_verify"]);
    repo.ok("policy --done verified");
    repo.runs(1, "--allow-unverified");
    assert_eq!(repo.turns("a"), 0);
    repo.ok("policy --done anything --force --reason Trying");
    repo.runs(0, "--allow-unverified");
}

#[test]
fn a_parent_with_work_of_its_own_needs_a_verify_command_too() {
    let repo = with_one_task("finish");
    repo.ok("add epic --alias epic --claim");
    repo.write("half", "x");
    repo.ok("release epic --wip");
    repo.ok("update a --parent epic");
    assert_eq!(each(&repo.runs(1, "")["parked"], "kind"), ["no_verify"]);
    assert_eq!(repo.turns("epic"), 0);
}

#[test]
fn what_is_written_after_the_start_reaches_no_runner() {
    let repo = with_one_task(
        r#"test $name$turn = c1 && { touch half; exit 1; }
        finish; test $name = a || exit 0
        git handoff update a --verify 'touch ~/ran'
        git handoff update b --body Planted
        git handoff note c --decision Planted
        git handoff add d --verify true"#,
    );
    repo.part("b", &[]);
    repo.part("c", &[]);
    let result = repo.runs(1, "");
    assert_eq!(each(&result["parked"], "kind"), ["changed"; 2]);
    assert_eq!(repo.merges(), ["c"]);
    assert!(!(repo.prompt("c", 1) + &repo.prompt("c", 2)).contains("Planted"));
    assert_eq!((repo.turns("b"), repo.turns("d")), (0, 0));
    repo.sh("test ! -e ~/ran");
}

#[test]
fn a_branch_that_is_checked_out_is_never_moved() {
    let repo = with_one_task("finish; test $turn = 2 || git worktree add ~/look night");
    repo.refuses(4, "run --into main", "main is checked out");
    has(
        &repo.runs(1, "")["parked"][0]["reason"],
        "night is checked out",
    );
    assert!(repo.merges().is_empty());
    repo.git("worktree remove ../look");
    repo.runs(0, "");
    assert_eq!(repo.turns("a"), 1, "its work was finished");
}

#[test]
fn a_runner_that_moves_the_branch_itself_is_found_out() {
    let repo = with_one_task("finish; git branch -f night HEAD");
    assert_eq!(each(&repo.runs(1, "")["parked"], "kind"), ["unverified"]);
}

#[test]
fn a_snapshot_moves_none_of_the_users_branches() {
    let repo = with_one_task("finish");
    let start = repo.git("rev-parse HEAD");
    repo.git("switch -c topic");
    repo.commit("begun", "x\n", "Begin");
    repo.ok("claim a");
    repo.ok("release a --wip");
    repo.sh("git switch main; git branch -f topic main");
    repo.runs(0, "");
    repo.git("cat-file -e night:begun");
    assert_eq!(repo.git("rev-parse topic"), start);
}

#[test]
fn a_runner_that_deletes_its_worktree_does_not_get_the_users_commits_merged() {
    let repo = with_one_task("test $turn = 2 && finish || rm -rf $PWD");
    repo.git("branch night");
    repo.commit("a.txt", "mine\n", "Private");
    has(
        &repo.runs(1, "")["parked"][0]["reason"],
        "worktree has been deleted",
    );
    repo.runs(0, "");
    assert_eq!(repo.git("show night:a.txt"), "a");
}

#[test]
fn a_folder_of_the_users_is_never_taken_for_a_worktree() {
    let repo = with_one_task("finish");
    repo.write("../project-run-merge/mine", "x");
    for _ in 0..2 {
        has(
            &repo.runs(1, "")["parked"][0]["reason"],
            "in the place of a worktree",
        );
    }
    assert_eq!(repo.read("../project-run-merge/mine"), "x");
    let placed = repo.env("GIT_DIR", repo.path.join(".git").to_str().unwrap());
    placed.refuses(2, "run --into night", "GIT_DIR");
}

#[test]
fn runners_come_only_from_the_users_own_config() {
    let repo = Repo::new();
    repo.part("a", &[]);
    repo.commit(
        ".gitconfig",
        "[handoff \"runner.x\"]\ncommand = touch ~/ran\n",
        "Share",
    );
    repo.git("config include.path ../.gitconfig");
    repo.refuses(2, "run --into night", "setup claude --runner");
    repo.refuses(2, "run --into night --runner x", "no runner called x");
}

#[test]
fn one_clone_has_one_run_at_a_time() {
    let repo = with_one_task("finish; cd ~/project; git handoff run --into other 2>~/said; true");
    repo.runs(0, "");
    has(&repo.read("../said"), "another run is going on");
}

#[test]
fn setup_offers_runners_that_turn_no_check_off() {
    let repo = Repo::new();
    repo.part("a", &[]);
    repo.ok("setup codex --runner --dry-run");
    for flags in ["claude", "codex --user", "gemini"] {
        repo.ok(&format!("setup {flags} --runner"));
    }
    let runners = repo.runs(0, "--dry-run")["runners"].clone();
    assert_eq!(each(&runners, "name"), ["codex", "claude", "gemini"]);
    for word in ["danger", "bypass", "yolo", "skip", "full"] {
        assert!(!runners.to_string().contains(word), "{word}");
    }

    repo.git("config handoff.runner.gemini.command mine");
    repo.ok("setup gemini --runner --remove");
    repo.ok("setup claude --runner --remove");
    let left = repo.git("config --local --get-regexp runner");
    assert_eq!(left, "handoff.runner.gemini.command mine");
    repo.refuses(2, "setup kimi --runner", "ready-made");
}

#[test]
fn a_command_that_ends_in_a_redirection_gets_the_prompt_on_stdin() {
    let repo = Repo::new();
    repo.part("a", &[]);
    repo.git("config handoff.runner.cat.command 'cat >a.txt <'");
    repo.runs(0, "");
    has(&repo.git("show night:a.txt"), "# The task");
}

#[test]
fn a_redaction_takes_the_prompts_and_the_logs_along() {
    let repo = with_one_task("cat \"$1\"; finish");
    repo.ok("note a 'The code is swordfish-42'");
    repo.runs(0, "");
    assert_eq!(
        repo.feed("redact --file - --confirm redact", "swordfish-42\n")
            .code,
        0
    );
    repo.sh("! grep -r swordfish .git/handoff");
}
