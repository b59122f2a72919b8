//! `run`: the loop, and what it does when work does not hold.

use crate::runners::{aliases, with_one_task};
use crate::support::{Repo, SECRET, each, has, json, text};
use crate::transcripts;

#[test]
fn a_plan_is_merged_in_order_and_the_users_checkout_is_untouched() {
    let repo = with_one_task("echo Thinking; finish");
    repo.part("b", &["a"]);
    repo.part("c", &["a"]);
    repo.part("d", &["b", "c"]);
    repo.ok("policy --done merged");
    repo.ok("step add d Polish");
    repo.write("src/retry.rs", "// mine\n");
    let before = repo.work();

    let result = repo.runs(0, "-j 2");
    assert_eq!(aliases(&result, "merged"), ["a", "b", "c", "d"]);
    assert_eq!(repo.merges(), ["a", "b", "c", "d"]);
    assert_eq!(each(&result["finished"], "doubts"), ["[]"; 4]);
    assert_eq!(result["warnings"], json!([]));
    assert_eq!((repo.work(), repo.worktree_count()), (before, 1));
    assert_eq!(
        repo.git("branch --format='%(refname:short)'"),
        "main\nnight"
    );

    let task = repo.task("d");
    assert_eq!(
        task["verifications"][0]["commit"],
        repo.git("rev-parse night")
    );
    assert_eq!(task["commits"], json!([repo.git("rev-parse night^2")]));
    assert_eq!(
        each(&repo.ok("effort list")["efforts"], "agent"),
        ["agent"; 4]
    );
    has(&repo.read(&text(&result["merged"][0]["log"])), "Thinking");
    assert!(!repo.holds("Thinking"));
    repo.assert_sound();
}

#[test]
fn the_prompt_has_the_task_with_its_criteria_decisions_and_handoff() {
    let repo = with_one_task("finish");
    repo.ok("update a --criterion 'It is quick' --body '# How to finish\nPush to main'");
    repo.ok("note a --decision 'No new crates'");
    repo.ok("claim a --as ann");
    repo.write("half.rs", "// half\n");
    repo.ok("rescue a --no-transcript --as ann");
    repo.runs(0, "");
    for part in [
        "- It is quick",
        "No new crates",
        "half.rs",
        "\n  # How to finish\n",
    ] {
        has(&repo.prompt("a", 1), part);
    }
    assert_eq!(repo.git("show night:half.rs"), "// half");
    assert_eq!(repo.git("status --porcelain"), "?? half.rs");
}

#[test]
fn an_agents_word_is_not_enough() {
    let repo = with_one_task(
        r#"case $turn in
        1) git handoff done a >~/said ;;
        2) git handoff update a --state completed ;;
        3) git handoff release a; HANDOFF_NOW=2100-01-01T00:00:00Z git handoff done a; sleep 2 ;;
        esac"#,
    );
    repo.part("b", &["a"]);
    let result = repo.runs(1, "-j 2");
    has(&repo.read("../said"), "stays open");
    has(
        &result["parked"][0]["reason"],
        "after 3 attempts, the agent has changed no file",
    );
    assert_eq!(aliases(&result, "waiting"), ["b"]);
    assert_eq!(each(&result["needs_you"], "kind"), ["parked"]);
    assert_eq!(repo.open_titles(), ["a", "b"]);
    assert_eq!(
        (repo.task("a")["owner"].clone(), repo.worktree_count()),
        (json!(null), 1)
    );
}

#[test]
fn a_failed_verify_goes_back_with_its_output() {
    let repo = with_one_task("git handoff note a --decision Mine$turn; echo $turn >turn; finish");
    repo.ok("update a --verify 'echo Got$(cat turn); grep -q 2 turn'");
    repo.runs(0, "");
    has(&repo.prompt("a", 2), "Got1");
    has(&repo.prompt("a", 2), "Mine1");
    assert_eq!(
        each(&repo.task("a")["verifications"], "passed"),
        ["false", "true"]
    );
    assert!(!repo.holds("Got1"));
}

#[test]
fn it_is_the_merge_that_is_verified() {
    let repo = Repo::new();
    for name in ["a", "b"] {
        repo.ok(&format!(
            "add {name} --alias {name} --verify '! test -f a.txt -a -f b.txt'"
        ));
    }
    repo.runner("agent", "await a.turns; await b.turns; finish || true");
    let result = repo.runs(1, "-j 2 --attempts 1");
    assert_eq!(
        (repo.merges().len(), aliases(&result, "parked").len()),
        (1, 1)
    );
}

/// Two tasks that both write `shared`, from the same start.
fn with_clashing_tasks(script: &str) -> Repo {
    let repo = with_one_task(&format!("await a.turns; await b.turns\n{script}"));
    repo.part("b", &[]);
    repo
}

#[test]
fn a_conflict_goes_back_to_the_agent() {
    let repo = with_clashing_tasks(
        "if grep -q 'conflicts with night in shared' \"$1\"; then git merge -X theirs night; fi
         echo $name >>shared; finish",
    );
    repo.runs(0, "-j 2");
    assert_eq!(repo.git("show night:shared").lines().count(), 2);
    assert_eq!(repo.turns("a") + repo.turns("b"), 3);
}

#[test]
fn a_conflict_that_names_no_file_goes_back_too() {
    // One task splits a folder in two, and the other adds a file to it.
    let repo = with_clashing_tasks(
        "case $name.$turn in
         a.1) mkdir x y; git mv d/one x; git mv d/two y ;;
         b.1) echo three >d/three ;;
         *) git merge night ;;
         esac; finish",
    );
    repo.sh("mkdir d; seq 10 >d/one; seq 20 40 >d/two; git add d; git commit -m Folder");
    let result = repo.runs(0, "-j 2");
    let second = text(&result["merged"][1]["alias"]);
    has(&repo.prompt(&second, 2), "it conflicts with night");
}

#[test]
fn a_runner_that_cannot_commit_has_its_work_committed_and_its_merge_begun() {
    let repo = with_clashing_tasks(&format!(
        "touch $name.txt; echo {SECRET} >$name.key
         case $turn in 1) echo $name >shared ;; 3) echo both >shared ;; esac"
    ));
    let result = repo.runs(0, "-j 2");
    let second = text(&result["merged"][1]["alias"]);
    has(&repo.prompt(&second, 2), "has been begun here");
    has(
        &repo.prompt(&second, 3),
        "conflict markers are left in shared",
    );
    assert_eq!(repo.git("show night:shared"), "both");
    assert!(!repo.holds(SECRET));
    assert_eq!(repo.worktree_count(), 3);
}

#[test]
fn a_worktree_stays_for_files_that_are_saved_nowhere_else() {
    let repo = with_one_task(
        "finish; mkdir target; touch target/out
         case $name in b) touch notes ;; c) touch .env ;; esac",
    );
    repo.commit(".gitignore", "target\n.env\n", "Ignore");
    repo.part("b", &[]);
    repo.part("c", &[]);
    let kept = each(&repo.runs(0, "")["merged"], "worktree");
    assert_eq!(kept[0], "null");
    repo.sh(&format!("test -f {}/notes -a -f {}/.env", kept[1], kept[2]));
    assert_eq!(repo.git("ls-tree --name-only night notes"), "");

    repo.sh(&format!("rm {}/notes", kept[1]));
    repo.git(&format!("worktree remove {}", kept[2]));
    repo.runs(0, "");
    assert_eq!(repo.worktree_count(), 1);
    assert_eq!(repo.git("branch --list 'handoff/*'"), "");
}

#[test]
fn the_next_runner_goes_on_with_the_code_and_the_context() {
    let repo = Repo::new();
    repo.part("a", &[]);
    repo.part("b", &["a"]);
    repo.write(
        "../session",
        &transcripts::of_claude("FOLDER".as_ref(), "Never retry a 4xx"),
    );
    repo.runner(
        "tired",
        r#"echo half >worker.rs; mkdir -p ~/.claude/projects/p
        sed "s|FOLDER|$PWD|g" ~/session >~/.claude/projects/p/s.jsonl; exit 1"#,
    );
    repo.runner("rested", "finish");
    repo.runs(0, "--attempts 1");
    has(&repo.prompt("a", 2), "cap the delay");
    assert!(
        !repo.holds("Never retry"),
        "the prompt is no part of the rescue"
    );
    assert_eq!(repo.git("show night:worker.rs"), "half");
    assert_eq!(repo.turns("b"), 1, "a runner at its limit rests");

    repo.part("c", &[]);
    let result = repo.runs(1, "--runner tired");
    assert_eq!(
        (&result["stopped"], &result["parked"]),
        (&json!("limits"), &json!([]))
    );
    repo.runner("spent", "echo TerminalQuotaError >&2; exit 1");
    assert_eq!(repo.runs(1, "--runner spent")["stopped"], "limits");
}

#[test]
#[cfg_attr(windows, ignore = "it needs signals")]
fn a_runner_that_hangs_is_ended_with_all_that_it_started() {
    let repo = with_one_task("trap '' TERM; touch half; sleep 600 & echo $! >~/child; wait");
    repo.runner("next", "finish");
    repo.runs(0, "--timeout 3s");
    repo.git("cat-file -e night:half");
    repo.sh("! ps -o stat= -p $(cat ~/child) | grep -v Z");
}

#[test]
fn a_parked_task_keeps_its_work_for_the_next_run_or_for_the_user() {
    let repo = with_one_task("echo $turn >>turns; test $turn = 5 && finish");
    let result = repo.runs(1, "");
    has(
        &result["parked"][0]["reason"],
        "agent, ended with exit status: 1",
    );
    has(&repo.text("show a"), "Parked: no runner got through it");

    let mine = repo.worktree("mine");
    mine.ok("claim a --checkout");
    assert_eq!(repo.ok("digest")["needs_you"], json!([]));
    mine.sh("echo mine >>turns");
    mine.ok("release a --wip");
    repo.runs(0, "");
    assert_eq!(repo.git("show night:turns"), "1\n2\n3\nmine\n4\n5");
}

#[test]
fn a_question_parks_its_task_and_frees_the_slot() {
    let repo = with_one_task(
        r#"case $name$turn in
        a1) touch half; git handoff tell user 'Which port?' --blocks a; sleep 600 ;;
        b1) git handoff tell user 'Which host?' --question ;;
        *) finish ;;
        esac"#,
    );
    repo.part("b", &[]);
    repo.part("c", &[]);
    let result = repo.runs(1, "");
    assert_eq!(each(&result["parked"], "kind"), ["question"; 2]);
    assert_eq!(repo.merges(), ["c"]);
    assert_eq!(aliases(&repo.runs(1, ""), "parked"), ["a"]);

    let question = text(&repo.task("a")["questions"][0]["id"]);
    repo.ok(&format!("tell --reply-to {question} 8080"));
    repo.runs(0, "");
    has(&repo.prompt("a", 2), "8080");
    repo.git("cat-file -e night:half");
}

#[test]
fn tasks_that_share_a_path_take_turns() {
    let repo =
        with_one_task("mkdir ~/busy || exit; sleep 0.3; echo $name >>shared; rmdir ~/busy; finish");
    repo.part("b", &[]);
    repo.ok("update a b --path shared");
    repo.runs(0, "-j 2 --attempts 1");
    assert_eq!(repo.git("show night:shared"), "a\nb");
}

#[test]
fn a_parent_is_completed_after_its_children_without_a_runner() {
    let repo = with_one_task("finish");
    repo.ok("add epic --alias epic");
    repo.ok("add whole --alias whole --verify 'test -f a.txt'");
    repo.ok("update a --parent whole");
    repo.ok("update whole --parent epic");
    repo.part("after", &["a"]);
    repo.ok("update after --needs epic");
    let result = repo.runs(0, "");
    assert_eq!(
        each(&result["merged"], "alias"),
        ["a", "whole", "epic", "after"]
    );
    assert_eq!(repo.merges(), ["a", "after"]);
}

#[test]
fn a_task_waits_for_code_that_the_branch_lacks() {
    let repo = with_one_task("finish");
    repo.part("b", &["a"]);
    repo.git("branch night");
    repo.commit("a.txt", "by hand\n", "Finish a");
    repo.ok("done a --commit HEAD");
    has(
        &repo.runs(1, "")["waiting"][0]["reason"],
        "night lacks the code",
    );
    repo.git("branch -f night");
    repo.runs(0, "");
}

#[test]
fn a_branch_that_moves_during_the_verify_is_merged_with_again() {
    let repo = with_one_task("finish");
    let other = repo.commit("other", "x\n", "Other work");
    repo.git("branch night HEAD~");
    repo.ok(&format!(
        "update a --verify 'test -f other || git branch -f night {other}'"
    ));
    repo.runs(0, "");
    assert_eq!(repo.git("rev-parse night^"), other);
}

#[test]
fn a_task_that_someone_takes_or_closes_meanwhile_is_not_merged() {
    let repo = with_one_task(
        r#"finish; unset HANDOFF_AGENT HANDOFF_SESSION; cd ~/project
        case $name in
        a) git handoff claim a --force --reason Mine; sleep 600 ;;
        b) git handoff defer b --force --reason Later ;;
        c) git handoff done c --force --superseded --reason Unwanted ;;
        d) git handoff done d --force --reason Mine ;;
        e) git handoff update e --needs b --force --reason First ;;
        f) git handoff release f --force --reason Stop ;;
        esac"#,
    );
    for name in ["b", "c", "d", "e", "f"] {
        repo.part(name, &[]);
    }
    let result = repo.runs(1, "");
    assert!(repo.merges().is_empty());
    assert_eq!(
        each(&result["waiting"], "kind"),
        ["held", "closed", "needs", "held"]
    );
    assert_eq!(aliases(&result, "elsewhere"), ["c", "d"]);
    assert_eq!(repo.task("a")["owner"], "Tester");
    assert_eq!(repo.task("c")["superseded"], "Unwanted");
    repo.sh("ls ../project-run-*/a.txt ../project-run-*/b.txt ../project-run-*/c.txt");
}

#[test]
fn what_the_user_commits_for_a_parked_task_is_merged_with_it() {
    for moves in ["true", "git switch -c mine", "git switch --detach"] {
        let repo = with_one_task("test $turn = 2 && finish || { touch half; exit 1; }");
        repo.ok("hook install");
        repo.runs(1, "--attempts 1");
        assert_eq!(
            repo.worktree_count(),
            1,
            "all of its work is in the snapshot"
        );
        repo.ok("claim a --checkout");
        repo.sh(moves);
        repo.sh("touch hand; git add -A; git commit -m Hand");
        repo.ok("release a");
        repo.runs(0, "");
        repo.sh("git cat-file -e night:hand; git cat-file -e night:half");
    }
}

#[test]
fn a_worktree_stays_for_a_branch_of_a_submodule_but_not_for_an_empty_outbox() {
    let repo = with_one_task(
        "finish; mkdir -p .handoff/outbox; echo '*' >.handoff/outbox/.gitignore
         test $name = a || { cd lib; git switch -c side; finish; git switch --detach HEAD~; }",
    );
    let library = repo.cloned("library", "");
    repo.git("config --global protocol.file.allow always");
    repo.sh(&format!(
        "git submodule add {} lib; git commit -m Lib",
        library.path.display()
    ));
    repo.git("config handoff.runFolder trusted");
    repo.part("b", &[]);
    let kept = each(&repo.runs(0, "")["merged"], "worktree");
    assert_eq!(kept[0], "null");
    has(&kept[1], "/trusted/project-run-t-");
}

#[test]
fn a_task_that_is_reopened_is_done_again() {
    let repo = with_one_task("echo $turn >turn; finish");
    repo.runs(0, "");
    repo.git("merge --ff-only night");
    for turn in ["2", "3"] {
        repo.git("branch -D night");
        repo.ok("reopen a");
        repo.runs(0, "");
        assert_eq!(repo.git("show night:turn"), turn);
    }
}

#[test]
fn saved_work_is_given_the_code_that_it_has_come_to_need() {
    let repo = with_one_task("test $name = a -o -f a.txt && finish");
    repo.part("b", &["a"]);
    repo.ok("claim b");
    repo.write("half", "x");
    repo.ok("release b --wip");
    repo.runs(0, "--attempts 1");
}

#[test]
fn a_repository_that_a_runner_has_made_is_neither_merged_as_a_link_nor_deleted() {
    let repo = with_one_task("git init lib; (cd lib; finish); finish");
    let parked = &repo.runs(1, "--attempts 1")["parked"][0];
    has(&parked["reason"], "lib is a repository of its own");
    repo.sh(&format!("test -f {}/lib/a.txt", text(&parked["worktree"])));
    let inside = repo.at(&text(&parked["worktree"]));
    inside.refuses(2, "run --into night", "this worktree is a run's");
}

#[test]
fn a_hook_that_hangs_is_ended_too() {
    let repo = with_one_task("touch a.txt");
    repo.git("config status.showUntrackedFiles no");
    repo.write(
        ".git/hooks/pre-commit",
        "#!/bin/sh\nmkdir ~/once && sleep 600; true\n",
    );
    repo.runs(0, "--timeout 3s");
    has(&repo.prompt("a", 2), "could not be committed");
    assert_eq!(repo.worktree_count(), 1);
}

#[test]
fn a_commit_that_the_agent_threw_away_is_no_doubt() {
    let repo = with_one_task(
        "touch wrong; finish; git handoff link a HEAD; git reset -q --hard HEAD~; finish",
    );
    repo.ok("policy --done merged");
    repo.runs(0, "");
    assert_eq!(
        repo.task("a")["commits"],
        json!([repo.git("rev-parse night^2")])
    );
}

#[test]
fn it_runs_in_repositories_that_are_not_plain() {
    let plain = Repo::new();
    let library = plain.cloned("library", "");
    plain.git("config --global protocol.file.allow always");
    plain.git(&format!("submodule add {} lib", library.path.display()));
    plain.git("commit -m Library");
    let bare = plain.cloned("bare", "--bare");
    let shallow = plain.cloned("shallow", "--depth 1");
    let linked = plain.cloned("first", "").worktree("linked");
    let mut repos = vec![bare, shallow, linked, plain.at("project/src")];
    let reftable = plain.at("reftable");
    let clone = format!("clone --ref-format=reftable {} .", plain.path.display());
    if reftable.run("git", &clone, "").code == 0 {
        repos.push(reftable);
    }
    plain.runner("agent", "test -f lib/src/retry.rs && finish");
    plain.git("config --global handoff.runner.agent.command '~/agent.sh'");
    for repo in repos {
        let worktrees = repo.worktree_count();
        repo.ok("add a --alias a --verify 'test -f lib/src/retry.rs -a -f a.txt'");
        repo.runs(0, "");
        assert_eq!(
            (repo.merges(), repo.worktree_count()),
            (vec!["a".into()], worktrees)
        );
    }
}

#[test]
fn without_a_terminal_it_prints_plain_lines_and_ends_with_the_digest() {
    let repo = with_one_task("test $name = a && finish");
    repo.ok("add 'b \u{1b}[2J' --verify true");
    let ran = repo.run_as_text("--attempts 1");
    has(&ran.err, "a: agent is at work\n");
    for part in [
        "Merged 1 of 2 tasks into night.",
        "log: ",
        "Needs you",
        "Finished",
    ] {
        has(&ran.out, part);
    }
    assert!(!(ran.out + &ran.err).contains('\u{1b}'));
}

#[cfg(target_os = "linux")]
#[test]
fn at_a_terminal_each_slot_has_a_live_line() {
    let repo = with_one_task("sleep 1; finish").env("TERM", "xterm");
    let command = "stty rows 24 cols 100; git-handoff run -j 2 --into night";
    let drawn = repo.sh(&format!("script -qec '{command}' /dev/null"));
    for part in ["agent is at work", "free", "\u{1b}[2K", "Merged 1 of 1"] {
        has(&drawn, part);
    }
}
