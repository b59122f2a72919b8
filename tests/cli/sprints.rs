use crate::support::{Repo, each, has, json, text};

const NOTE: &str = "--field next-action=Go --field context=None --field issues-blockers=None";
const EFFORT: &str = "--field agent-id=a1 --field total-tokens=~10K --field 'duration=~3 min'";

#[test]
fn a_whole_sprint_across_two_clones() {
    let [a, b, server] = Repo::team();
    let pm = a.by("pm");
    let sr = a.by("sr");
    let engineer = b.by("en");
    let go = |who: &Repo, task: &str, outcome: &str, extra: &str| {
        text(
            &who.ok(&format!("flow advance {task} --outcome {outcome} {NOTE} {extra}"))["task"]["flow"]["step"],
        )
    };
    server.sh("git handoff hook install --server; git config handoff.pushPolicy true");
    pm.sh("git handoff add Epic --alias epic; git handoff sprint open s1; git push origin int/s1");
    for (task, flags) in [("one", "--worktree"), ("two", "")] {
        pm.ok(&format!("add {task} --alias {task} --parent epic --estimate 40K"));
        pm.ok(&format!(
            "flow start {task} --sprint s1 --role pm=pm --role engineer=en --role sr-engineer=sr {flags}"
        ));
        pm.refuses(4, &format!("flow advance {task}"), "no body");
        pm.ok(&format!("update {task} --body Why --criterion Works"));
        for _ in 0..4 {
            pm.ok(&format!("flow advance {task}"));
        }
        pm.refuses(4, &format!("flow advance {task}"), "Next Action is missing");
        pm.refuses(4, &format!("done {task}"), "only the workflow");
        go(&pm, task, "complete", "");
    }
    assert_eq!(pm.task("epic")["state"], "in_progress");
    pm.refuses(4, "flow advance one", "belongs to the engineer");
    pm.sh("git push origin feature/one feature/two");
    engineer.sh("git fetch; git handoff sync; git switch feature/one; git commit --allow-empty -m Early");
    engineer.refuses(4, &format!("flow advance one {NOTE}"), "planning only");
    engineer.git("reset --hard HEAD~");

    for task in ["one", "two"] {
        go(&engineer, task, "complete", "");
    }
    go(&sr, "two", "rejected", "");
    assert_eq!(pm.ok("flow advance two")["task"]["state"], "deferred");
    sr.refuses(4, "flow advance one --outcome complete", "approved, rejected, changes-requested");
    assert_eq!(go(&sr, "one", "changes-requested", "--field 'issues-blockers=No tests'"), "6");
    go(&engineer, "one", "complete", "");
    go(&sr, "one", "approved", "");
    go(&pm, "one", "complete", "");
    engineer.ok("sync");
    engineer.refuses(4, "update one --summary Begun", "yet to accept");
    has(&engineer.ok("flow next one")["next"]["first"]["command"], "git handoff accept t-");
    engineer.sh("git handoff accept one; git handoff update one --summary Begun");
    let implement = |work: &str| {
        engineer.commit("work", work, work);
        engineer.git("push");
        go(&engineer, "one", "complete", EFFORT);
        sr.git("fetch");
        sr.refuses(4, &format!("flow advance one --outcome approved {NOTE}"), "Effort");
        go(&sr, "one", "approved", EFFORT);
        go(&pm, "one", "complete", "");
    };
    implement("first");
    has(&sr.ok("flow next one")["next"]["pull_request"], "gh pr create --base int/s1 --head feature/one");
    go(&sr, "one", "changes-requested", "");
    implement("second");
    sr.ok("flow advance one --outcome approved --url https://example.invalid/pull/1");
    a.ok("approve one --deny --reason slow");
    implement("third");
    sr.ok("flow advance one --outcome approved");

    let squash = "git fetch; git switch -C int/s1 origin/int/s1; git merge --squash origin/feature/one; \
         git commit -m Squash; git push origin int/s1";
    has(&sr.run("sh", &format!("-c '{squash}'"), "").err, "is not approved");
    sr.git("reset --hard origin/int/s1");
    for agent in [sr.clone(), a.env("CURSOR_AGENT", "1").by("x")] {
        agent.refuses(4, "approve one", "user");
    }
    has(&a.text("statusline"), "1 waiting");
    a.ok("approve one");
    has(&a.text("inbox"), "Nothing waits");
    let merged = format!("flow advance one {NOTE} {EFFORT}");
    sr.refuses(4, &merged, "merged into int/s1");
    engineer.commit("work", "late", "Late");
    engineer.git("push");
    sr.git("fetch");
    sr.refuses(4, &merged, "new work");
    has(&sr.text("flow next one"), "approve again");
    assert_eq!(a.ok("inbox")["approvals"], json!([a.task("one")["id"]]));
    a.ok("approve one");
    sr.sh(squash);
    sr.ok(&merged);
    sr.write("../a-one/stray", "x");
    sr.refuses(4, &format!("flow advance one {NOTE}"), "holds changes");
    sr.sh("rm ../a-one/stray");
    go(&sr, "one", "complete", "");
    pm.refuses(4, "sprint close s1", "open tasks");
    assert_eq!(pm.ok("flow advance one")["task"]["state"], "completed");
    pm.sh("test ! -e ../a-one");

    let closed = pm.ok("sprint close s1");
    assert_eq!(
        (&closed["report"]["billable_tokens"], &closed["report"]["tasks"][0]["variance"]),
        (&json!(70_000), &json!(75))
    );
    has(&closed["sprint"]["retrospective"], "No tests");
    has(&closed["warnings"], "(Epic) is still open");
    let metrics = pm.ok("metrics --sprint s1")["metrics"].take();
    assert_eq!((&metrics["handoffs"]["rejected"], &metrics["rework"]), (&json!(3), &json!(4.0)));
    has(&pm.text("metrics --csv"), "pair,en -> sr,rejected,2");
}

#[test]
fn the_server_keeps_the_gate_for_a_branch_that_was_never_pushed() {
    let [a, _, server] = Repo::team();
    let dev = a.by("dev");
    server.sh("git handoff hook install --server; git config handoff.pushPolicy true");
    dev.feed(
        "flow add -",
        "{name: own, roles: [dev], steps: [
            {id: 1, role: dev, work: W, chores: [make-branch], then: {ok: 2}},
            {id: 2, role: dev, work: W, then: {ok: 3}},
            {id: 3, role: user, work: W, then: {approved: 4, denied: 2}},
            {id: 4, role: dev, work: W, then: {ok: completed}}]}",
    );
    dev.ok("add One --alias one");
    dev.ok("flow start one --workflow own --role dev=dev");
    dev.sh("git handoff flow advance one; git switch feature/one");
    dev.commit("work", "first", "First");
    dev.ok(&format!("flow advance one {NOTE}"));
    let merge = || dev.run("git", "push origin feature/one:main", "").err;
    has(&merge(), "is not approved");
    a.ok("approve one");
    dev.commit("work", "late", "Late");
    has(&merge(), "came after its approval");
    a.ok("approve one");
    has(&merge(), "feature/one -> main\n");
}

#[test]
fn a_running_task_keeps_the_workflow_it_began_with() {
    let repo = Repo::new().by("ann");
    let add = |steps: &str| {
        repo.feed("flow add -", &format!("{{name: own, roles: [dev], relay: true, steps: [{steps}]}}"))
    };
    let refused =
        add("{id: 1, role: dev, work: W, then: {ok: completed}}, {id: 2, role: qa, work: W, then: {ok: 1}}")
            .err;
    for fault in ["step 2 has the unknown role", "step 2 is unreachable"] {
        has(&refused, fault);
    }
    assert_eq!(
        add("{id: 1, role: dev, work: W, then: {ok: 2}}, {id: 2, role: user, work: W, then: \
         {approved: completed, denied: 1}}")
        .err,
        ""
    );
    repo.sh("git handoff add Epic --alias epic; git handoff add One --alias one --parent epic; \
         git handoff flow start one --workflow own --role dev=ann");
    add("{id: 1, role: dev, work: W, then: {ok: deferred}}");
    repo.ok("flow advance one");
    repo.refuses(4, "approve one", "--quote");
    assert_eq!(repo.ok("approve one --quote 'Ship it'")["task"]["flow"]["approval"]["quote"], "Ship it");
    assert_eq!(repo.task("epic")["state"], "completed");
    has(&repo.text("flow show review --format mermaid"), "s1 -->|approved| s2");
}

#[test]
fn a_transcript_counts_each_token_once() {
    let repo = Repo::new();
    let claude = |id: &str, output: u32| {
        let usage = json!({"input_tokens": 10, "output_tokens": output, "cache_read_input_tokens": 100});
        json!({
            "type": "assistant",
            "message": {"id": id, "model": "m", "content": "private", "usage": usage},
        })
        .to_string()
            + "\n"
    };
    let codex = |input: u32| {
        let total = json!({"input_tokens": input, "cached_input_tokens": input / 2, "output_tokens": 5});
        json!({"type": "event_msg", "payload": {"type": "token_count", "info": {"total_token_usage": total}}})
            .to_string()
            + "\n"
    };
    repo.write("claude", &(claude("a", 1) + &claude("a", 5) + "{\"torn"));
    repo.write("fork", &(claude("a", 5) + &claude("b", 2)));
    repo.write("codex", &(codex(100) + &codex(100) + &codex(400)));
    repo.write("early", &claude("a", 1));
    for file in ["early", "claude", "claude", "fork", "codex"] {
        repo.ok(&format!("effort record --transcript {file}"));
    }
    repo.ok("add One --alias one");
    repo.ok("effort label --task one --role engineer");
    let tokens = repo.ok("metrics")["metrics"]["tokens"].take();
    assert_eq!(
        (each(&tokens, "billable_tokens").join(" "), each(&tokens, "total_tokens").join(" ")),
        ("205 27".into(), "405 227".into())
    );
    assert!(!repo.text("export").contains("private"));
}
