use crate::support::{Repo, Value, each, has, json, text};

const NOTE: &str = "--field next-action=Go --field context=None --field issues-blockers=None";
const ROLES: &str = "--role pm=pm --role engineer=en --role sr-engineer=sr";
const EFFORT: &str = "--field agent-id=a1 --field total-tokens=~10K --field 'duration=~3 min'";

/// The people of the sprint `s1`, whose tasks are children of `epic`.
struct Sprint {
    user: Repo,
    pm: Repo,
    senior: Repo,
    engineer: Repo,
    /// The engineer has a clone of its own, so branches have to be pushed and fetched.
    has_remote: bool,
}

impl Sprint {
    fn open(office: Repo, engineers_clone: &Repo, has_remote: bool) -> Self {
        let pm = office.by("pm");
        pm.ok("add Epic --alias epic");
        pm.ok("sprint open s1");
        Self {
            pm,
            senior: office.by("sr"),
            engineer: engineers_clone.by("en"),
            user: office,
            has_remote,
        }
    }

    fn in_one_clone() -> Self {
        let repo = Repo::new();
        Self::open(repo.clone(), &repo, false)
    }

    /// The server between the clones checks each push.
    fn in_two_clones() -> Self {
        let [a, b, server] = Repo::team();
        server.sh("git handoff hook install --server; git config handoff.pushPolicy true");
        let sprint = Self::open(a, &b, true);
        sprint.pm.git("push origin int/s1");
        sprint
    }

    /// A sprint in one clone, whose task `one` has come to `step` without trouble.
    fn at_step(step: &str) -> Self {
        let sprint = Self::in_one_clone();
        sprint.start("one", "");
        sprint.run_to("one", step);
        sprint
    }

    fn start(&self, task: &str, flags: &str) {
        self.pm.ok(&format!(
            "add {task} --alias {task} --parent epic --estimate 40K --body Why --criterion Works"
        ));
        self.pm
            .ok(&format!("flow start {task} --sprint s1 {ROLES} {flags}"));
    }

    /// Takes a task on by the usual outcome of each step, until it stands at `goal`.
    fn run_to(&self, task: &str, goal: &str) {
        let mut step = step_of(&self.pm.ok(&format!("show {task}")));
        while step != goal {
            step = self.finish_step(task, &step);
        }
    }

    /// Does the work of one step, and returns the next.
    fn finish_step(&self, task: &str, step: &str) -> String {
        match step {
            "1" | "2" | "3" | "4" => step_of(&self.pm.ok(&format!("flow advance {task}"))),
            "5" => {
                if self.has_remote {
                    self.pm.git(&format!("push origin feature/{task}"));
                    self.engineer.git("fetch");
                }
                advance(&self.pm, task, "complete", "")
            }
            "6" => advance(&self.engineer, task, "complete", ""),
            "7" => advance(&self.senior, task, "approved", ""),
            "8" | "11" => advance(&self.pm, task, "complete", ""),
            "9" => {
                self.commit_work(task);
                advance(&self.engineer, task, "complete", EFFORT)
            }
            "10" => advance(&self.senior, task, "approved", EFFORT),
            "12" => step_of(
                &self
                    .senior
                    .ok(&format!("flow advance {task} --outcome approved")),
            ),
            "12a" => step_of(&self.user.ok(&format!("approve {task}"))),
            "12b" => {
                self.senior.sh(&self.squash_script(task));
                step_of(
                    &self
                        .senior
                        .ok(&format!("flow advance {task} {NOTE} {EFFORT}")),
                )
            }
            "13" => advance(&self.senior, task, "complete", ""),
            _ => panic!("no step follows {step}"),
        }
    }

    /// Adds a commit to the task's branch, where everyone can see it.
    fn commit_work(&self, task: &str) {
        // In one clone, a task's own worktree has its branch checked out.
        let mut engineer = self.engineer.clone();
        let worktree = engineer.path.with_file_name(format!("project-{task}"));
        if worktree.exists() {
            engineer.path = worktree;
        }
        engineer.sh(&format!(
            "git switch feature/{task}; echo more >> work; git add work; git commit -m Work"
        ));
        if self.has_remote {
            engineer.git("push");
            self.senior.git("fetch");
        }
    }

    fn squash_script(&self, task: &str) -> String {
        if self.has_remote {
            format!(
                "git fetch; git switch -C int/s1 origin/int/s1; git merge --squash \
                 origin/feature/{task}; git commit -m Squash; git push origin int/s1"
            )
        } else {
            format!("git switch int/s1; git merge --squash feature/{task}; git commit -m Squash")
        }
    }
}

fn step_of(result: &Value) -> String {
    text(&result["task"]["flow"]["step"])
}

/// Finishes a step with a handoff, and returns the next step.
#[track_caller]
fn advance(who: &Repo, task: &str, outcome: &str, flags: &str) -> String {
    step_of(&who.ok(&format!(
        "flow advance {task} --outcome {outcome} {NOTE} {flags}"
    )))
}

#[test]
fn a_task_goes_through_a_whole_sprint_across_two_clones() {
    let sprint = Sprint::in_two_clones();
    sprint.start("one", "--worktree");
    sprint.run_to("one", "14");
    assert_eq!(
        sprint.pm.ok("flow advance one")["task"]["state"],
        "completed"
    );
    sprint.pm.sh("test ! -e ../a-one");
    assert_eq!(sprint.pm.ok("sprint close s1")["confirmed"], true);
    assert_eq!(
        sprint.engineer.ok("show one --sync")["task"]["state"],
        "completed"
    );
}

#[test]
fn a_task_needs_a_body_to_pass_the_first_step() {
    let Sprint { pm, .. } = Sprint::in_one_clone();
    pm.ok("add One --alias one");
    pm.ok(&format!("flow start one --sprint s1 {ROLES}"));
    pm.refuses(4, "flow advance one", "no body");
    pm.ok("update one --body Why --criterion Works");
    assert_eq!(step_of(&pm.ok("flow advance one")), "2");
}

#[test]
fn a_step_that_passes_to_another_agent_needs_a_handoff() {
    Sprint::at_step("5")
        .pm
        .refuses(4, "flow advance one", "Next Action is missing");
}

#[test]
fn done_is_refused_during_a_flow() {
    Sprint::at_step("5")
        .pm
        .refuses(4, "done one", "only the workflow");
}

#[test]
fn starting_work_puts_a_parent_with_no_owner_in_progress() {
    assert_eq!(Sprint::at_step("6").pm.task("epic")["state"], "in_progress");
}

#[test]
fn only_the_steps_role_advances() {
    Sprint::at_step("6")
        .pm
        .refuses(4, "flow advance one", "belongs to the engineer");
}

#[test]
fn a_commit_during_planning_stops_the_flow_until_it_is_undone() {
    let Sprint { engineer, .. } = Sprint::at_step("6");
    engineer.sh("git switch feature/one; git commit --allow-empty -m Early");
    engineer.refuses(4, &format!("flow advance one {NOTE}"), "planning only");
    engineer.git("reset --hard HEAD~");
    assert_eq!(advance(&engineer, "one", "complete", ""), "7");
}

#[test]
fn a_rejected_plan_defers_the_task() {
    let Sprint { pm, senior, .. } = Sprint::at_step("7");
    advance(&senior, "one", "rejected", "");
    assert_eq!(pm.ok("flow advance one")["task"]["state"], "deferred");
}

#[test]
fn an_outcome_that_the_step_lacks_is_refused_with_those_that_it_has() {
    let Sprint { senior, .. } = Sprint::at_step("7");
    senior.refuses(
        4,
        "flow advance one --outcome complete",
        "approved, rejected, changes-requested",
    );
}

#[test]
fn a_request_for_changes_sends_the_plan_back() {
    assert_eq!(
        advance(&Sprint::at_step("7").senior, "one", "changes-requested", ""),
        "6"
    );
}

#[test]
fn the_receiver_of_a_step_accepts_before_it_edits() {
    let Sprint { engineer, .. } = Sprint::at_step("9");
    engineer.refuses(4, "update one --summary Begun", "yet to accept");
    has(
        &engineer.ok("flow next one")["next"]["first"]["command"],
        "git handoff accept t-",
    );
    engineer.ok("accept one");
    assert_eq!(
        engineer.ok("update one --summary Begun")["task"]["summary"],
        "Begun"
    );
}

#[test]
fn approving_an_implementation_needs_the_effort() {
    let Sprint { senior, .. } = Sprint::at_step("10");
    senior.refuses(
        4,
        &format!("flow advance one --outcome approved {NOTE}"),
        "Effort",
    );
}

#[test]
fn the_pull_request_step_gives_its_command_and_records_the_address() {
    let Sprint { senior, .. } = Sprint::at_step("12");
    has(
        &senior.ok("flow next one")["next"]["pull_request"],
        "gh pr create --base int/s1 --head feature/one",
    );
    let advanced =
        senior.ok("flow advance one --outcome approved --url https://example.invalid/pull/1");
    assert_eq!(
        advanced["task"]["urls"],
        json!(["https://example.invalid/pull/1"])
    );
}

#[test]
fn a_denial_sends_the_task_back_to_the_engineer() {
    let denied = Sprint::at_step("12a")
        .user
        .ok("approve one --deny --reason slow");
    assert_eq!(step_of(&denied), "9");
    has(&denied["task"]["notes"], "slow");
}

#[test]
fn no_agent_passes_the_users_gate() {
    let Sprint { user, senior, .. } = Sprint::at_step("12a");
    for agent in [senior, user.env("CURSOR_AGENT", "1").by("x")] {
        agent.refuses(4, "approve one", "user");
    }
}

#[test]
fn a_task_at_the_gate_waits_for_the_user_until_it_is_approved() {
    let Sprint { user, .. } = Sprint::at_step("12a");
    has(&user.text("statusline"), "1 waiting");
    user.ok("approve one");
    has(&user.text("inbox"), "Nothing waits");
}

#[test]
fn an_unapproved_squash_cannot_be_pushed_to_the_sprints_branch() {
    let sprint = Sprint::in_two_clones();
    sprint.start("one", "");
    sprint.run_to("one", "12a");
    let squash = format!("-c '{}'", sprint.squash_script("one"));
    has(&sprint.senior.run("sh", &squash, "").err, "is not approved");
}

#[test]
fn the_merge_step_checks_that_the_work_is_merged() {
    let sprint = Sprint::in_two_clones();
    sprint.start("one", "");
    sprint.run_to("one", "12b");
    sprint.senior.refuses(
        4,
        &format!("flow advance one {NOTE} {EFFORT}"),
        "merged into int/s1",
    );
}

#[test]
fn work_pushed_after_an_approval_needs_another() {
    let sprint = Sprint::in_two_clones();
    sprint.start("one", "");
    sprint.run_to("one", "12b");
    sprint.commit_work("one");
    let Sprint { user, senior, .. } = &sprint;
    senior.refuses(4, &format!("flow advance one {NOTE} {EFFORT}"), "new work");
    has(&senior.text("flow next one"), "approve again");
    assert_eq!(
        user.ok("inbox")["approvals"],
        json!([user.task("one")["id"]])
    );
    user.ok("approve one");
    assert_eq!(sprint.finish_step("one", "12b"), "13");
}

#[test]
fn a_worktree_is_removed_only_when_it_holds_no_changes() {
    let sprint = Sprint::in_one_clone();
    sprint.start("one", "--worktree");
    sprint.run_to("one", "13");
    sprint.senior.write("../project-one/stray", "x");
    sprint
        .senior
        .refuses(4, &format!("flow advance one {NOTE}"), "holds changes");
    sprint.senior.sh("rm ../project-one/stray");
    sprint.run_to("one", "14");
    sprint.senior.sh("test ! -e ../project-one");
}

#[test]
fn a_sprint_with_open_tasks_cannot_be_closed() {
    Sprint::at_step("14")
        .pm
        .refuses(4, "sprint close s1", "open tasks");
}

/// A sprint whose task `two` was rejected, and whose task `one` was completed after being sent back
/// three times. Returns its project manager.
fn after_a_troubled_sprint() -> Repo {
    let sprint = Sprint::at_step("7");
    sprint.start("two", "");
    sprint.run_to("two", "7");
    advance(&sprint.senior, "two", "rejected", "");
    sprint.pm.ok("flow advance two");

    advance(
        &sprint.senior,
        "one",
        "changes-requested",
        "--field 'issues-blockers=No tests'",
    );
    sprint.run_to("one", "12");
    advance(&sprint.senior, "one", "changes-requested", "");
    sprint.run_to("one", "12a");
    sprint.user.ok("approve one --deny --reason slow");
    sprint.run_to("one", "14");
    sprint.pm.ok("flow advance one");
    sprint.pm
}

#[test]
fn closing_a_sprint_reports_its_cost_its_issues_and_what_is_left() {
    let closed = after_a_troubled_sprint().ok("sprint close s1");
    assert_eq!(closed["report"]["billable_tokens"], 70_000);
    assert_eq!(closed["report"]["tasks"][0]["variance"], 75);
    has(&closed["sprint"]["retrospective"], "No tests");
    has(&closed["warnings"], "(Epic) is still open");
}

#[test]
fn metrics_count_rejections_and_rework() {
    let pm = after_a_troubled_sprint();
    let metrics = pm.ok("metrics --sprint s1")["metrics"].take();
    assert_eq!(metrics["handoffs"]["rejected"], 3);
    assert_eq!(metrics["rework"], 4.0);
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
        repo.feed(
            "flow add -",
            &format!("{{name: own, roles: [dev], relay: true, steps: [{steps}]}}"),
        )
    };
    let refused = add(
        "{id: 1, role: dev, work: W, then: {ok: completed}}, {id: 2, role: qa, work: W, then: \
             {ok: 1}}",
    )
    .err;
    for fault in ["step 2 has the unknown role", "step 2 is unreachable"] {
        has(&refused, fault);
    }
    assert_eq!(
        add(
            "{id: 1, role: dev, work: W, then: {ok: 2}}, {id: 2, role: user, work: W, then: \
         {approved: completed, denied: 1}}"
        )
        .err,
        ""
    );
    repo.sh(
        "git handoff add Epic --alias epic; git handoff add One --alias one --parent epic; \
         git handoff flow start one --workflow own --role dev=ann",
    );
    add("{id: 1, role: dev, work: W, then: {ok: deferred}}");
    repo.ok("flow advance one");
    repo.refuses(4, "approve one", "--quote");
    assert_eq!(
        repo.ok("approve one --quote 'Ship it'")["task"]["flow"]["approval"]["quote"],
        "Ship it"
    );
    assert_eq!(repo.task("epic")["state"], "completed");
    has(
        &repo.text("flow show review --format mermaid"),
        "s1 -->|approved| s2",
    );
}

#[test]
fn a_transcript_counts_each_token_once() {
    let repo = Repo::new();
    let claude = |id: &str, output: u32| {
        let usage =
            json!({"input_tokens": 10, "output_tokens": output, "cache_read_input_tokens": 100});
        json!({
            "type": "assistant",
            "message": {"id": id, "model": "m", "content": "private", "usage": usage},
        })
        .to_string()
            + "\n"
    };
    let codex = |input: u32| {
        let total =
            json!({"input_tokens": input, "cached_input_tokens": input / 2, "output_tokens": 5});
        json!({
            "type": "event_msg",
            "payload": {"type": "token_count", "info": {"total_token_usage": total}},
        })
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
        (
            each(&tokens, "billable_tokens").join(" "),
            each(&tokens, "total_tokens").join(" ")
        ),
        ("205 27".into(), "405 227".into())
    );
    assert!(!repo.text("export").contains("private"));
}

#[test]
fn a_sprints_branch_starts_at_its_base() {
    let repo = Repo::new();
    repo.git("branch develop");
    repo.commit("later", "x", "Later");
    assert_eq!(
        repo.ok("sprint open s1 --base develop")["sprint"]["base"],
        "develop"
    );
    assert_eq!(repo.git("rev-parse int/s1"), repo.git("rev-parse develop"));
}

#[test]
fn sprints_are_listed_oldest_first_with_when_they_closed() {
    let repo = Repo::new();
    let on = |day: &str| repo.env("HANDOFF_NOW", &format!("2026-01-{day}T00:00:00Z"));
    on("01").ok("sprint open winter");
    on("02").ok("sprint open spring");
    on("03").ok("sprint close winter");
    let sprints = repo.ok("sprint list")["sprints"].take();
    assert_eq!(each(&sprints, "name"), ["winter", "spring"]);
    assert_eq!(each(&sprints, "closed"), ["2026-01-03T00:00:00Z", "null"]);
}

#[test]
fn the_report_of_an_open_sprint_sets_estimates_against_effort() {
    let Sprint { pm, .. } = Sprint::at_step("1");
    pm.ok("effort record one --tokens 50K");
    let before = pm.tip();
    let report = pm.ok("sprint report s1")["report"].take();
    assert_eq!(report["estimate"], 40_000);
    assert_eq!(report["billable_tokens"], 50_000);
    assert_eq!(report["tasks"][0]["variance"], 25);
    has(&report["pull_request"], "--base main --head int/s1");
    has(&pm.text("sprint report s1"), "+25%");
    assert_eq!(pm.tip(), before);
}

#[test]
fn lessons_from_a_flag_or_a_file_begin_the_retrospective() {
    let repo = Repo::new();
    repo.write("lessons.md", "Plan less");
    for (sprint, source) in [("s1", "--lessons 'Plan less'"), ("s2", "--file lessons.md")] {
        repo.ok(&format!("sprint open {sprint}"));
        let closed = repo.ok(&format!("sprint close {sprint} {source}"));
        assert!(
            text(&closed["sprint"]["retrospective"]).starts_with("Plan less"),
            "{closed}"
        );
    }
}

#[test]
fn a_workflows_yaml_can_be_added_under_another_name() {
    let repo = Repo::new();
    repo.write(
        "w.yaml",
        &repo
            .text("flow show review --format yaml")
            .replacen("review", "hotfix", 1),
    );
    repo.ok("flow add w.yaml");
    let workflows = repo.ok("flow list")["workflows"].take();
    assert_eq!(each(&workflows, "name"), ["sprint", "review", "hotfix"]);
    assert_eq!(each(&workflows, "source"), ["built-in", "built-in", "team"]);
    has(
        &repo.text("flow show hotfix --format text"),
        "approved -> land",
    );
}

const STEP_TEXT: &str = "## Next Action\nReview it\n## Context\nNone\n## Issues/Blockers\nNone\n";

/// A repository in which ann has to hand the task `one` to bo for review.
fn before_a_review() -> Repo {
    let ann = Repo::new().by("ann");
    ann.ok("add One --alias one");
    ann.ok("flow start one --workflow review --role author=ann --role reviewer=bo");
    ann
}

#[test]
fn flow_is_another_name_for_the_workflow_flag() {
    let repo = Repo::new();
    repo.ok("add One --alias one");
    let started = repo.ok("flow start one --flow review --role author=ann --role reviewer=bo");
    assert_eq!(started["task"]["flow"]["workflow"], "review");
}

#[test]
fn a_steps_handoff_comes_from_a_file_or_from_the_command_line() {
    for source in ["--file m.md".to_owned(), format!("--message '{STEP_TEXT}'")] {
        let ann = before_a_review();
        ann.write("m.md", STEP_TEXT);
        ann.ok(&format!("flow advance one {source}"));
        assert_eq!(
            ann.ok("inbox --as bo")["handoffs"][0]["fields"]["next-action"],
            "Review it",
            "{source}"
        );
    }
}

#[test]
fn a_steps_handoff_follows_the_template_that_it_names() {
    let ann = before_a_review();
    ann.feed(
        "template add -",
        "{name: timed, extends: sprint, fields: [{label: Hours, required: true}]}",
    );
    ann.refuses(
        4,
        &format!("flow advance one --template timed {NOTE}"),
        "Hours",
    );
    ann.ok(&format!(
        "flow advance one --template timed {NOTE} --field hours=2"
    ));
    assert_eq!(
        each(&ann.ok("inbox --as bo")["handoffs"], "template"),
        ["timed"]
    );
}

#[test]
fn a_strict_step_is_refused_for_a_warning() {
    let ann = before_a_review();
    ann.write("m.md", &STEP_TEXT.replacen("None", "See `src/gone.rs`", 1));
    ann.refuses(4, "flow advance one --file m.md --strict", "src/gone.rs");
}
