use crate::support::{BRIEF, Repo, each, has, json, text};

const RELAY: &str = "--field context=None --field issues-blockers=None";

#[test]
fn a_task_lists_every_handoff_in_order_with_the_reasons() {
    let repo = Repo::new().by("ann");
    repo.ok("add Retry --alias retry --claim");
    repo.ok(&format!("send retry --to bo {BRIEF}"));
    repo.ok("reject retry --reason 'The queue has no tests' --as bo");
    repo.ok(&format!("send retry --to cy {BRIEF}"));
    repo.ok("accept retry --as cy");
    repo.ok("done retry --as cy");
    let history = repo.task("retry")["handoff_history"].take();
    assert_eq!(each(&history, "to"), ["bo", "cy"]);
    assert_eq!(each(&history, "state"), ["rejected", "completed"]);
    assert_eq!(history[0]["reason"], "The queue has no tests");
    has(&repo.text("show retry"), "    > The queue has no tests");
}

#[test]
fn answering_a_replaced_handoff_names_the_newest() {
    let repo = Repo::new().by("ann");
    repo.ok("add Retry --alias retry --claim");
    let send = || text(&repo.ok(&format!("send retry --to bo {BRIEF}"))["handoff"]["id"]);
    let [first, _, newest] = [send(), send(), send()];
    repo.refuses(4, &format!("accept {first} --as bo"), &newest);
    repo.refuses(4, &format!("reject {first} --reason No --as bo"), &newest);
}

#[test]
fn the_engineer_is_given_the_plan_that_was_approved() {
    let repo = Repo::new();
    repo.ok("sprint open s1");
    repo.ok("add Retry --alias retry --body Resend --criterion Works");
    repo.ok("flow start retry --sprint s1 --role pm=pm --role engineer=en --role sr-engineer=sr");
    let advance = |who: &str, outcome: &str, next: &str| {
        repo.ok(&format!(
            "flow advance retry --outcome {outcome} --field 'next-action={next}' {RELAY} --as {who}"
        ))
    };
    let accept = |who: &str| repo.ok(&format!("accept retry --as {who}"));
    for _ in 1..=4 {
        repo.ok("flow advance retry --as pm");
    }
    advance("pm", "complete", "Plan it");
    accept("en");
    advance("en", "complete", "Poll the queue");
    accept("sr");
    advance("sr", "changes-requested", "Polling is too slow");
    accept("en");
    advance("en", "complete", "Wake on each failure");
    assert_eq!(accept("sr")["plan"], json!(null));
    advance("sr", "approved", "Cap it at a day");
    accept("pm");
    advance("pm", "complete", "Implement it");

    for command in ["accept retry --as en", "flow next retry", "show retry"] {
        let said = repo.text(command);
        has(&said, "Wake on each failure");
        has(&said, "Cap it at a day");
        assert!(!said.contains("Poll the queue"), "{said}");
    }
    has(&repo.text("show retry"), "> Polling is too slow");
    let plan = repo.ok("show retry")["plan"].take();
    assert_eq!([&plan["by"], &plan["approved_by"]], ["en", "sr"]);
}

#[test]
fn a_question_to_the_user_blocks_its_task_until_the_reply_from_any_clone() {
    let [a, b, _] = Repo::guarded_team();
    a.ok("add Labels --alias labels --claim --as ann");
    a.refuses(2, "tell --all Font? --blocks labels --as ann", "by name");
    let asked = a.ok("tell user 'Which font?' --question --blocks labels --as ann");
    let question = text(&asked["message"]["id"]);
    a.ok("release labels --as ann");
    a.exits(3, "claim --next --as bo");
    has(&a.text("show labels"), "Which font?");

    assert_eq!(each(&b.ok("inbox")["messages"], "id"), [&*question]);
    b.refuses(4, &format!("ack {question}"), "--reply-to");
    b.ok(&format!("tell ann Noto --reply-to {question}"));
    let task = a.ok("claim --next --as bo")["task"].take();
    assert_eq!(task["blocked"], false);
    has(&task["notes"][0]["text"], "Noto");
}

#[test]
fn a_question_that_has_left_its_inbox_blocks_nothing() {
    let repo = Repo::new().by("ann");
    repo.ok("add Labels --alias labels --claim");
    repo.ok("tell bo Font? --blocks labels");
    // That is all that the task sees of a reply by release 0.1.0.
    repo.tamper("rm -r inbox");
    assert_eq!(repo.task("labels")["blocked"], false);
    assert_eq!(repo.ok("list")["tasks"][0]["blocked"], false);
}

#[test]
fn decisions_stand_apart_from_notes() {
    let repo = Repo::new();
    repo.ok("add Tiles --alias tiles");
    repo.ok("note tiles Slow");
    repo.ok("note tiles 'One file a tile' --decision");
    assert_eq!(
        each(&repo.task("tiles")["notes"], "decision"),
        ["false", "true"]
    );
    has(&repo.text("show tiles"), "Decisions\n  Tester");
}

#[test]
fn a_completed_task_shows_its_earlier_status_as_past_and_a_later_one_as_current() {
    let repo = Repo::new();
    repo.ok("add Tiles --alias tiles --summary Halfway --next-action 'Write the worker'");
    let task = repo.ok("done tiles")["task"].take();
    assert_eq!(
        [&task["next_action"], &task["summary_outdated"]],
        [&json!(null), &json!(true)]
    );
    has(
        &repo.text("show tiles"),
        "Before it was completed\n  Halfway",
    );
    assert!(!repo.text("show tiles").contains("worker"));
    for page in ["render", "render --format html"].map(|command| repo.text(command)) {
        assert!(
            !page.contains("Halfway") && !page.contains("worker"),
            "{page}"
        );
    }
    assert_eq!(
        repo.ok("reopen tiles")["task"]["next_action"],
        "Write the worker"
    );
    repo.ok("update tiles --state completed --summary Shipped");
    has(&repo.text("show tiles"), "Status\n  Shipped");
    assert!(!repo.text("render").contains("worker"));
}
