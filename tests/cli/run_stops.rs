//! `run` when it is interrupted, runs out of budget, is killed, or shares its plan.

use std::time::Duration;

use crate::runners::{KILLED, aliases};
use crate::support::{Repo, each, has, json, rounds, together};

/// At its first turn it begins some work, does `then`, and hangs.
fn halfway(repo: &Repo, then: &str) {
    repo.part("a", &[]);
    repo.runner(
        "agent",
        &format!(
            "test $turn = 1 || {{ finish; exit; }}
             touch half; sleep 600 & echo $! >~/child; {then}; wait"
        ),
    );
}

fn assert_child_is_gone(repo: &Repo) {
    repo.sh("! ps -o stat= -p $(cat ~/child) | grep -v Z");
}

#[test]
#[cfg_attr(windows, ignore = "it needs signals")]
fn ctrl_c_ends_the_runners_and_saves_their_work() {
    let repo = Repo::new();
    halfway(&repo, "signal INT; sleep 0.01; signal INT");
    repo.part("b", &[]);
    let result = repo.runs(130, "");
    assert_eq!(each(&result["waiting"], "kind"), ["stopped"; 2]);
    assert_child_is_gone(&repo);
    let task = repo.task("a");
    assert_eq!(
        (&task["owner"], &task["parked"]),
        (&json!(null), &json!(null))
    );
    assert_eq!(task["snapshot"]["files"], json!(["half"]));
}

#[test]
fn it_stops_when_its_time_is_up() {
    let repo = Repo::new();
    halfway(&repo, "true");
    assert_eq!(repo.runs(1, "--max-time 2s")["stopped"], "time");
}

#[test]
fn it_stops_when_its_tokens_are_spent_and_merges_what_is_finished() {
    let repo = Repo::new();
    for name in ["a", "b", "c"] {
        repo.part(name, &[]);
    }
    let message = json!({ "id": "NAME", "usage": { "output_tokens": 600 } });
    let row = json!({ "type": "assistant", "cwd": "FOLDER", "message": message });
    repo.write("../row", &format!("{row}\n"));
    repo.runner(
        "agent",
        r#"mkdir -p ~/.claude/projects/p; finish
        sed "s|FOLDER|$PWD|; s|NAME|$name|" ~/row >~/.claude/projects/p/$name.jsonl"#,
    );
    let result = repo.runs(1, "--max-tokens 1K");
    assert_eq!(
        (&result["stopped"], repo.merges()),
        (&json!("tokens"), vec!["a".into(), "b".into()])
    );
    assert_eq!(result["tokens"]["billable_tokens"], 1200);
}

#[test]
#[cfg_attr(windows, ignore = "it needs signals")]
fn after_a_kill_no_runner_lives_on_and_the_next_run_resumes() {
    let repo = Repo::new();
    halfway(&repo, "signal KILL");
    repo.runs(KILLED, "");
    repo.runs(0, "");
    assert_child_is_gone(&repo);
    repo.git("cat-file -e night:half");
    assert_eq!(repo.worktree_count(), 1);
}

#[test]
#[cfg_attr(windows, ignore = "it needs signals")]
fn the_locks_that_a_killed_run_or_runner_leaves_stop_nothing() {
    let locks = "cd $(git rev-parse --git-dir); touch index.lock; cd ../../refs
        touch -t 202001010000 handoff/ledger.lock heads/handoff/$HANDOFF_TASK.lock";
    let repo = Repo::new();
    halfway(
        &repo,
        &format!("{locks} heads/night.lock ../packed-refs.lock; signal KILL"),
    );
    repo.runs(KILLED, "");
    repo.runs(0, "");
    assert_eq!(repo.git("branch --list 'handoff/*'"), "");

    let repo = Repo::new();
    halfway(&repo, &format!("{locks}; exit 1"));
    assert_eq!(repo.runs(0, "")["warnings"], json!([]));
}

#[test]
fn a_server_that_wants_the_code_first_has_the_task_completed_by_the_next_run() {
    let [a, _, server] = Repo::guarded_team();
    a.part("a", &[]);
    a.ok("policy --done merged --sync");
    a.runner("agent", "finish");
    has(
        &a.runs(1, "")["parked"][0]["reason"],
        "merged, but it could not be completed",
    );
    a.runs(0, "--push");
    assert_eq!((server.merges().len(), a.turns("a")), (1, 1));
    assert_eq!(a.ok("conflicts")["conflicts"], json!([]));
}

#[test]
#[cfg_attr(windows, ignore = "it needs signals")]
fn work_that_was_finished_before_a_kill_is_not_begun_again() {
    let repo = Repo::new();
    repo.part("a", &[]);
    repo.ok("update a --verify 'mkdir ~/once && kill -9 $PPID; true'");
    repo.runner("agent", "finish");
    repo.runs(KILLED, "");
    repo.runs(0, "");
    assert_eq!(
        (repo.turns("a"), repo.merges().len(), repo.worktree_count()),
        (1, 1, 1)
    );
}

#[test]
fn the_hold_is_renewed_while_the_run_lives() {
    let repo = Repo::new();
    repo.part("a", &[]);
    repo.git("config handoff.runLease 4s");
    repo.runner(
        "agent",
        "sleep 6; git handoff claim a --as bo 2>~/said; finish",
    );
    repo.runs(0, "");
    has(&repo.read("../said"), "owned by run-");
}

#[test]
fn without_push_no_branch_leaves_the_clone_and_another_machine_waits() {
    let [a, b, server] = Repo::guarded_team();
    a.part("a", &[]);
    a.runner("agent", "finish");
    a.runs(0, "");
    assert_eq!(
        server.git("for-each-ref --format='%(refname:short)' refs/heads"),
        "main"
    );
    b.ok("sync");
    b.part("b", &[]);
    b.ok("add epic --alias epic --needs a");
    b.ok("update b --parent epic");
    b.runner("agent", "finish");
    assert_eq!(
        each(&b.runs(1, "")["waiting"], "kind"),
        ["lacks_code", "needs"]
    );
}

#[test]
#[cfg_attr(windows, ignore = "it needs signals")]
fn a_merge_that_was_pushed_before_a_kill_is_completed_by_either_machine_and_not_made_again() {
    for goes_on in [0, 1] {
        let [a, b, server] = Repo::guarded_team();
        a.part("a", &[]);
        a.ok("policy --done merged --sync");
        a.git("push origin main:night");
        a.git("config --global handoff.runLease 3s");
        let kill = "#!/bin/sh\ngrep -q night && mkdir ~/once && kill -9 $(cat ~/a.pid)\n";
        server.write("hooks/post-receive", kill);
        let clones = [a, b];
        clones
            .iter()
            .for_each(|clone| clone.runner("agent", "finish"));
        clones[0].runs(KILLED, "--push");
        assert_eq!(server.task("a")["state"], "in_progress");

        clones[goes_on].runs(0, "--push --trust");
        assert_eq!((server.merges(), server.turns("a")), (vec!["a".into()], 1));
        assert_eq!(server.task("a")["state"], "completed");
    }
}

#[test]
#[cfg_attr(windows, ignore = "it needs signals")]
fn a_claim_that_only_the_remote_had_at_a_kill_is_taken_up_again() {
    let [a, _, server] = Repo::team();
    a.part("a", &[]);
    a.part("b", &[]);
    a.ok("sync");
    a.runner("agent", "finish");
    let kill = "#!/bin/sh\nmkdir ~/once && kill -9 $(cat ~/a.pid)\n";
    server.write("hooks/post-receive", kill);
    a.runs(KILLED, "");
    // The fetch at the start fails, as it does over a lock that the kill has left.
    a.write(
        "../late",
        "#!/bin/sh\nmkdir ~/twice && exit 1\nexec git-upload-pack \"$@\"\n",
    );
    a.git("config remote.origin.uploadpack '~/late'");
    assert_eq!(aliases(&a.runs(0, ""), "merged"), ["a", "b"]);
}

#[test]
fn a_run_that_pushes_waits_for_a_remote_that_is_away() {
    let [a, _, server] = Repo::team();
    let away = "mv ~/server ~/away; (sleep 7; mv ~/away ~/server) >/dev/null 2>&1 &";
    a.write("../away.sh", away);
    a.part("a", &[]);
    a.part("b", &[]);
    a.runner("agent", "finish; touch ~/finished; await gone");
    let run = a.start_run("--push");
    a.sh("until test -e ~/finished; do sleep 0.05; done; sh ~/away.sh; touch ~/gone");
    assert!(run.wait_with_output().unwrap().status.success());
    assert_eq!(server.merges(), ["a", "b"]);
}

#[test]
fn a_push_that_is_refused_completes_nothing() {
    let [a, _, server] = Repo::team();
    a.part("a", &[]);
    a.runner("agent", "finish");
    a.git("push origin main:night");
    server.write("hooks/update", "#!/bin/sh\ntest $1 != refs/heads/night\n");
    has(&a.runs(1, "--push")["parked"][0]["reason"], "hook declined");
    assert_eq!((a.merges(), a.open_titles()), (vec![], vec!["a".into()]));
}

#[test]
fn branches_that_have_diverged_are_refused() {
    let [a, b, _] = Repo::team();
    a.part("a", &[]);
    a.runner("agent", "finish");
    for (clone, file) in [(&a, "ours"), (&b, "theirs")] {
        clone.commit(file, "x\n", "Work");
        clone.git("branch night");
    }
    b.git("push origin night");
    a.refuses(4, "run --into night --push", "each have commits");
}

/// Task `n` needs two earlier ones, so that the plan is both wide and deep.
fn add_plan(repo: &Repo, count: usize, random: &mut fastrand::Rng) -> Vec<String> {
    let names = Vec::from_iter((0..count).map(|n| format!("p{n:02}")));
    for (n, name) in names.iter().enumerate() {
        let needs = random.choose_multiple(names[..n.saturating_sub(3)].iter(), 2);
        repo.part(name, &Vec::from_iter(needs.into_iter().map(String::as_str)));
    }
    names
}

#[test]
fn two_machines_share_a_plan_and_do_no_task_twice() {
    let [a, b, server] = Repo::guarded_team();
    let names = add_plan(&a, 8, &mut fastrand::Rng::with_seed(1));
    a.ok("policy --done merged --sync");
    let clones = [a, b];
    for clone in &clones {
        clone.ok("hook install");
        clone.runner(
            "agent",
            "touch ~/$(git config test.clone).on; await a.on; await b.on; finish",
        );
    }
    let results = together(2, |n| clones[n].runs(0, "-j 2 --push --trust"));
    assert_eq!(server.merges(), names);
    assert!(names.iter().all(|name| server.turns(name) == 1));
    assert_eq!(
        aliases(&results[0], "merged"),
        aliases(&results[1], "elsewhere")
    );
    for clone in &clones {
        assert_eq!(clone.git("rev-parse night"), server.git("rev-parse night"));
    }
    server.assert_sound();
}

/// Each turn leaves a trace in the worktree before it may crash or hang. Every third task appends
/// to one file, so those conflict.
const UNRELIABLE: &str = r#"
echo $turn >>$name.trace; echo $turn >>~/$name.trace
case $name.$turn in
p?3.1) kill -9 $$ ;;
p?5.1) exit 1 ;;
p17.1) sleep 600 ;;
p?8.1) git add -A; git commit -qm Half; exit 0 ;;
esac
git add -A; git commit -qm Trace
if grep -q 'conflicts with' "$1"; then git merge -q --no-edit -X theirs night; fi
case $name in p?[147]) grep -qs $name shared || echo $name >>shared ;; esac
finish || true"#;

/// `HANDOFF_SCHEDULES=20` runs it at length, from `HANDOFF_SEED`.
#[test]
#[cfg_attr(windows, ignore = "it needs signals")]
fn thirty_tasks_get_through_crashes_hangs_conflicts_and_kills() {
    let first = rounds("HANDOFF_SEED", 0);
    for seed in first..first + rounds("HANDOFF_SCHEDULES", 1) {
        let mut random = fastrand::Rng::with_seed(seed);
        let repo = Repo::new();
        let names = add_plan(&repo, 30, &mut random);
        repo.runner("agent", UNRELIABLE);
        let flags = "-j 4 --attempts 9 --timeout 5s";
        for _ in 0..4 {
            let mut run = repo.start_run(flags);
            std::thread::sleep(Duration::from_millis(random.u64(100..4000)));
            run.kill().unwrap();
            run.wait().unwrap();
        }
        repo.runs(0, flags);

        assert_eq!(repo.merges(), names, "seed {seed}");
        assert_eq!(
            (repo.open_titles(), repo.worktree_count()),
            (vec![], 1),
            "seed {seed}"
        );
        assert_eq!(
            repo.git("show night:shared").lines().count(),
            9,
            "seed {seed}"
        );
        for name in names {
            let merged = repo.git(&format!("show night:{name}.trace"));
            let written = repo.read(&format!("../{name}.trace"));
            let is_kept = |turn| merged.lines().any(|kept| kept == turn);
            assert!(
                written.lines().all(is_kept),
                "seed {seed}: {name} lost work"
            );
        }
        repo.assert_sound();
    }
}
