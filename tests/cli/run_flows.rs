//! `run` with tasks in a workflow, and the steps that need no judgement.

use crate::runners::KILLED;
use crate::support::{Repo, each, has, json, text};

const ROLES: &str = "--role pm=Maat --role engineer=Enki --role sr-engineer=Thoth";
const NOTE: &str = "--field next-action=Go --field context=None --field issues-blockers=None";

/// Plays every role of the sprint, after `before`.
fn team(before: &str) -> String {
    format!(
        r#"step=$(sed -n 's/^Step \([0-9a-z]*\) (.*/\1/p' "$1")
        echo "$step:$HANDOFF_AGENT" >>~/steps; cp "$1" ~/step.$step
        leave() {{ git handoff flow advance a --outcome $1 --field next-action=Go \
            --field "context=Written at $step." --field issues-blockers=None; }}
        {before}
        case $step in
        7 | 10 | 12) leave approved ;;
        9) finish; leave complete ;;
        12b) git branch -f int/s1 HEAD; leave complete ;;
        *) leave complete ;;
        esac"#
    )
}

fn in_sprint(repo: &Repo, flags: &str) {
    repo.ok("sprint open s1");
    repo.ok("add a --alias a --body Retry --criterion Quick --verify 'test -f a.txt'");
    repo.ok(&format!("flow start a --sprint s1 {ROLES} {flags}"));
}

fn steps(repo: &Repo) -> String {
    repo.sh("xargs <~/steps; rm ~/steps")
}

#[test]
fn a_sprint_runs_to_the_gate_and_after_the_approval_to_its_end() {
    for flags in ["", "--worktree"] {
        let [repo, _, server] = Repo::guarded_team();
        in_sprint(&repo, flags);
        repo.ok("policy --done verified");
        repo.runner("team", &team("git handoff approve a 2>>~/refusals"));
        let result = repo.runs(1, "");
        assert_eq!(each(&result["parked"], "kind"), ["gate"]);
        assert_eq!(each(&result["needs_you"], "kind"), ["approval"]);
        assert_eq!(
            steps(&repo),
            "1:Maat 5:Maat 6:Enki 7:Thoth 9:Enki 10:Thoth 12:Thoth"
        );
        has(&repo.read("../step.7"), "Written at 6.");
        has(&repo.read("../step.9"), "Thoth wrote in");
        has(&repo.read("../step.9"), "The approved plan");
        has(&repo.read("../step.10"), "verify commands last passed");
        assert_eq!(each(&repo.runs(1, "")["parked"], "kind"), ["gate"]);

        repo.ok("approve a");
        repo.runs(0, "");
        assert_eq!(steps(&repo), "12b:Thoth 14:Maat");
        assert_eq!(repo.git("show int/s1:a.txt"), "a");
        assert_eq!(
            (repo.git("branch --show-current"), repo.worktree_count()),
            ("main".into(), 1)
        );
        let efforts = repo.ok("effort list")["efforts"].clone();
        assert_eq!(
            each(&efforts, "role")
                .iter()
                .filter(|it| *it == "engineer")
                .count(),
            2
        );
        server.assert_sound();
    }
}

#[test]
fn a_runner_cannot_pass_the_gate_under_any_name() {
    let repo = Repo::new();
    in_sprint(&repo, "");
    let approve =
        "test $step = 12 && { leave approved; git handoff approve a --as Tester; exit 0; }";
    repo.runner("team", &team(approve));
    repo.runs(1, "");
    assert_eq!(repo.task("a")["flow"]["step"], "12a");
}

#[test]
fn a_role_has_the_runner_that_is_named_for_it() {
    let repo = Repo::new();
    in_sprint(&repo, "");
    for name in ["engineer", "thoth", "other"] {
        repo.runner(name, &team(&format!("echo {name} >>~/steps")));
    }
    repo.runs(1, "");
    has(&steps(&repo), "5:Maat other 6:Enki engineer 7:Thoth thoth");
}

#[test]
fn a_step_that_is_not_finished_is_blocked_or_comes_round_too_often_parks_the_task() {
    for (script, words) in [
        ("test $step = 6 && exit 0", "step 6 has not been finished"),
        (
            "test $step = 6 && { leave blocked; exit; }",
            "blocked at step 6",
        ),
        (
            "test $step = 7 && { leave changes-requested; exit; }",
            "coming back to step 6",
        ),
    ] {
        let repo = Repo::new();
        in_sprint(&repo, "");
        repo.runner("team", &team(script));
        has(&repo.runs(1, "--attempts 2")["parked"][0]["reason"], words);
        assert_ne!(repo.task("a")["parked"], json!(null));
        repo.runner("team", &team(""));
        assert_eq!(each(&repo.runs(1, "")["parked"], "kind"), ["gate"]);
    }
}

#[test]
#[cfg_attr(windows, ignore = "it needs signals")]
fn a_step_goes_on_after_a_crash_and_after_a_kill() {
    let repo = Repo::new();
    in_sprint(&repo, "--worktree");
    let trouble = "case $step.$turn in
        9.5) touch one; exit 1 ;;
        9.6) touch two; signal KILL; sleep 600 ;;
        9.7) touch a.txt; leave complete; exit ;;
        esac";
    repo.runner("team", &team(trouble));
    repo.runs(KILLED, "");
    assert_eq!(each(&repo.runs(1, "")["parked"], "kind"), ["gate"]);
    assert_eq!(
        repo.git("diff --name-only main feature/a"),
        "a.txt\none\ntwo"
    );
}

#[test]
#[cfg_attr(windows, ignore = "it needs signals")]
fn work_is_committed_and_verified_even_if_the_run_stops_just_after_its_step() {
    let repo = Repo::new();
    in_sprint(&repo, "");
    let stop = "test $step = 9 && { touch a.txt; leave complete; signal INT; sleep 600; }";
    repo.runner("team", &team(stop));
    repo.runs(130, "");
    repo.runs(1, "");
    has(&repo.read("../step.10"), "verify commands last passed");
    repo.git("cat-file -e feature/a:a.txt");
}

#[test]
#[cfg_attr(windows, ignore = "it needs signals")]
fn another_machine_goes_on_with_a_workflow_only_if_it_has_the_code() {
    for (flags, kind) in [("", "lacks_code"), ("--push", "gate")] {
        let [a, b, _] = Repo::guarded_team();
        in_sprint(&a, "");
        a.git("push origin int/s1");
        a.runner(
            "team",
            &team("test $step = 10 && { signal INT; sleep 600; }"),
        );
        a.runs(130, flags);
        b.runner("team", &team("test -f a.txt || exit 1"));
        has(&b.runs(1, "--push --trust"), &format!(r#""kind":"{kind}""#));
    }
}

#[test]
fn a_step_that_is_taken_in_another_clone_meanwhile_reaches_no_runner() {
    let [a, b, _] = Repo::team();
    in_sprint(&a, "");
    b.git("fetch ../a int/s1:int/s1");
    let elsewhere = "test $step = 6 && { (cd ~/b; leave complete); git handoff sync; exit; }";
    a.runner("team", &team(elsewhere));
    assert_eq!(each(&a.runs(1, "")["parked"], "kind"), ["changed"]);
}

#[test]
fn a_step_that_an_agent_has_taken_by_hand_is_left_to_it() {
    let repo = Repo::new();
    in_sprint(&repo, "");
    repo.runner("team", &team(""));
    repo.ok("flow advance a --through --as Maat");
    repo.ok(&format!("flow advance a {NOTE} --as Maat"));
    repo.ok("accept a --as Enki");
    has(&repo.runs(1, "")["waiting"][0]["reason"], "Enki has it");
}

#[test]
fn a_workflow_that_ends_without_its_work_is_not_called_merged() {
    let repo = Repo::new();
    repo.part("a", &[]);
    repo.ok("flow start a --workflow review --role author=Enki --role reviewer=Thoth");
    let script = "case $step in write) finish ;; review) leave approved; exit ;; esac";
    repo.runner("team", &team(script));
    let result = repo.runs(1, "");
    has(&result["parked"][0]["reason"], "main lacks its work");
    repo.sh(&format!(
        "test -f {}/a.txt",
        text(&result["parked"][0]["worktree"])
    ));
}

/// The task of a sprint, at step 9.
fn planned(repo: &Repo) {
    in_sprint(repo, "");
    assert_eq!(
        repo.ok("flow advance a --through --as Maat")["next"]["step"],
        "5"
    );
    repo.ok(&format!("flow advance a {NOTE} --as Maat"));
    repo.ok(&format!("flow advance a {NOTE} --as Enki"));
    let review = "--field next-action=Go --field 'context=Mind the cap' --field issues=None";
    let next = repo.ok(&format!(
        "flow advance a --outcome approved {review} --as Thoth"
    ))["next"]
        .clone();
    assert_eq!(next["mechanical"], true);
    assert!(!text(&next["outcomes"][0]["command"]).contains("--field"));
    repo.ok("flow advance a --as Maat");
}

#[test]
fn a_relay_needs_no_message_and_logs_the_decision() {
    let repo = Repo::new();
    planned(&repo);
    has(
        &repo.ok("accept a --as Enki")["handoff"]["fields"]["context"],
        "Mind the cap",
    );
    let note = &repo.task("a")["notes"][0];
    assert_eq!(
        (&note["text"], &note["decision"]),
        (&json!("Step 7: approved by Thoth"), &json!(true))
    );
}

#[test]
fn step_9_warns_when_it_was_neither_tested_nor_pushed() {
    for (then, warns) in [
        ("true", true),
        ("git handoff verify a", false),
        ("git push origin HEAD", false),
    ] {
        let [repo, ..] = Repo::team();
        planned(&repo);
        repo.git("switch feature/a");
        repo.commit("a.txt", "a\n", "Finish a");
        repo.sh(then);
        let left = repo.ok(&format!(
            "flow advance a {NOTE} --field tokens=1K --as Enki"
        ));
        assert_eq!(
            left["warnings"].to_string().contains("tests and a push"),
            warns,
            "{then}"
        );
    }
}
