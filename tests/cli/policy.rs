//! `policy`, in every way of completing a task.

use crate::mcp::Client;
use crate::support::{LEDGER, ROOT, Repo, each, has, json, page};

const CODE: &str = "fn evict_oldest() {}\n";

fn under(policy: &str, repo: Repo) -> Repo {
    repo.ok(&format!("policy --done {policy}"));
    repo.ok("add 'Evict tiles' --alias evict --verify 'test -f evict.rs' --claim");
    repo
}

fn min_write(repo: &Repo) -> String {
    repo.sh(&format!("git show {LEDGER}:format | grep min-write"))
}

#[test]
fn only_a_policy_in_force_raises_the_format_and_a_dry_run_says_so() {
    let repo = Repo::new();
    repo.ok("add One");
    assert_eq!(
        repo.ok("policy --done anything")["policy"]["done"],
        "anything"
    );
    has(
        &repo.ok("policy --done merged --dry-run")["warnings"],
        "0.1.0",
    );
    assert_eq!(min_write(&repo), "min-write: 1");
    has(&repo.ok("policy --done Merged")["warnings"], "0.1.0");
    assert_eq!(min_write(&repo), "min-write: 2");
    assert_eq!(repo.ok("policy")["policy"]["by"], "Tester");
    has(&repo.text("preflight"), "Policy: A task is done once");
    repo.assert_sound();
}

#[test]
fn no_front_end_completes_a_task_on_a_word() {
    let repo = under("verified", Repo::new());
    repo.commit("evict.rs", CODE, "Work");
    repo.refuses(4, "done evict --verified 'Trust me'", "never run");
    repo.refuses(4, "done evict --force --reason Hurry", "never run");
    repo.refuses(4, "update evict --state completed", "git handoff verify");
    let done = json!({ "actor": "Tester", "action": "done", "task": "evict" });
    let mut client = Client::start(&repo);
    has(&client.fails("update", done.clone()), "in a shell");

    let ticked = repo
        .text("render")
        .replace("[ ] Completed", "[x] Completed");
    has(&repo.feed("import - --json", &ticked).out, "never run");
    assert_eq!(repo.task("evict")["state"], "in_progress");

    repo.ok("verify evict");
    client.ok("update", done);
}

#[test]
fn dropping_the_commands_is_no_way_round() {
    let repo = under("verified", Repo::new());
    repo.refuses(
        4,
        "update evict --drop-verify 'test -f evict.rs' --state completed",
        "no verify",
    );
    repo.ok("done evict --superseded --reason Moot");
}

#[test]
fn what_a_tracker_completed_earlier_is_imported_as_it_is() {
    let repo = under("merged", Repo::new());
    let finished = page(1).replace("[ ]", "[x]");
    assert_eq!(repo.feed("import -", &finished).code, 0);
    assert_eq!(repo.task("item-0")["state"], "completed");
}

#[test]
fn merged_takes_a_squash_of_the_code_that_passed() {
    let repo = under("merged", Repo::new());
    repo.git("switch -c topic");
    repo.commit("evict.rs", CODE, "Work");
    has(&repo.exits(4, "done evict --verify")["error"], "not merged");
    repo.refuses(
        4,
        "done evict --commit topic",
        "not merged into main: it is on topic",
    );
    repo.git("switch main");
    repo.commit("other.rs", "fn something_else() {}\n", "Other");
    repo.sh("git merge --squash topic; git commit -m Squashed");
    assert_eq!(repo.ok("done evict --commit topic")["doubts"], json!([]));
}

#[test]
fn a_flow_ends_once_its_work_is_in_the_sprints_branch() {
    let repo = under("merged", Repo::new());
    repo.ok("sprint open s1");
    repo.ok("flow start evict --sprint s1 --workflow review --role author=Tester --role reviewer=Tester");
    repo.git("switch -c topic");
    repo.commit("evict.rs", CODE, "Work");
    repo.sh(
        "git handoff link evict HEAD; git handoff verify evict; git handoff flow advance evict",
    );
    repo.ok("flow advance evict --outcome approved");
    repo.refuses(4, "flow advance evict", "not merged into int/s1");
    repo.sh("git switch int/s1; git merge topic");
    assert_eq!(repo.ok("flow advance evict")["task"]["state"], "completed");

    repo.sh(
        "git switch main; git merge --squash int/s1; git commit -m s1; git branch -D int/s1 topic",
    );
    assert_eq!(repo.ok("audit evict")["tasks"][0]["doubts"], json!([]));
}

#[test]
fn a_guarded_server_wants_the_work_in_its_own_branch() {
    let [a, b, _] = Repo::guarded_team();
    let a = under("merged", a);
    a.commit("evict.rs", CODE, "Work");
    a.sh("git handoff link evict HEAD; git handoff verify evict --sync");
    has(&a.exits(3, "done evict")["error"], "push that first");
    assert_eq!(b.ok("show evict --sync")["task"]["state"], "in_progress");
    a.git("push");
    let conflict = each(&a.ok("conflicts")["conflicts"], "id").remove(0);
    assert_eq!(
        a.ok(&format!("conflicts retry {conflict}"))["confirmed"],
        true
    );
    assert_eq!(b.ok("show evict --sync")["task"]["state"], "completed");
}

#[test]
fn a_guarded_server_keeps_its_policy_and_its_format() {
    let [a, _, server] = Repo::guarded_team();
    let a = under("verified", a);
    let tip = server.tip();
    for (script, words) in [
        ("rm policy.yaml", "loosened"),
        (
            "sed -i.old 's/min-write: 2/min-write: 1/' format",
            "does not know its policy",
        ),
    ] {
        a.tamper(script);
        has(
            &a.run("git", &format!("push --no-verify origin {LEDGER}"), "")
                .err,
            words,
        );
        a.git(&format!("update-ref {LEDGER} {tip}"));
    }
}

#[test]
fn an_offline_word_is_set_aside_and_an_offline_proof_holds() {
    let [a, b, _] = Repo::guarded_team();
    b.ok("add Proven --alias proven --verify true --no-sync");
    b.ok("add Stated --alias stated --no-sync");
    b.ok("done proven --verify --no-sync");
    b.ok("done stated --no-sync");
    a.ok("policy --done verified");
    b.ok("sync");
    assert_eq!(each(&a.ok("list --sync")["tasks"], "title"), ["Stated"]);
    assert_eq!(min_write(&b), "min-write: 2");
    has(&b.ok("conflicts")["conflicts"], "policy");
}

#[test]
fn the_policy_outlives_a_purge_and_travels_in_an_export() {
    let repo = under("verified", Repo::new());
    repo.ok("purge --confirm purge");
    let other = Repo::new();
    has(&other.feed("import -", &repo.text("export")).err, "0.1.0");
    assert_eq!(other.ok("policy")["policy"]["done"], "verified");
}

#[test]
fn the_frozen_ledger_with_a_policy_opens_whole_and_keeps_its_rule() {
    let repo = Repo::init("--object-format=sha1");
    repo.git(&format!(
        "fetch {ROOT}/fixtures/format-2.bundle 'refs/handoff/*:refs/handoff/*'"
    ));
    assert_eq!(
        repo.text("export"),
        repo.read(&format!("{ROOT}/fixtures/format-2.jsonl"))
    );
    repo.ok("add One --alias one --verify true");
    repo.refuses(4, "done one", "never run");
    repo.ok("done one --verify --commit HEAD");
}

#[test]
fn a_refused_completion_keeps_its_evidence_and_the_next_one_settles_it() {
    let [a, _, _] = Repo::guarded_team();
    let a = under("merged", a);
    a.commit("evict.rs", CODE, "Work");
    a.exits(3, "done evict --commit HEAD --verify");
    assert_eq!(each(&a.ok("conflicts")["conflicts"], "id").len(), 1);
    a.git("push");
    assert_eq!(a.ok("done evict")["confirmed"], true);
    assert_eq!(a.ok("conflicts")["conflicts"], json!([]));
}

#[test]
fn a_push_does_not_send_a_completion_ahead_of_its_code() {
    let [a, b, _] = Repo::guarded_team();
    let a = under("merged", a);
    a.ok("hook install");
    a.commit("evict.rs", CODE, "Work");
    a.ok("done evict --commit HEAD --verify --no-sync");
    a.git("push");
    a.ok("sync");
    assert_eq!(b.ok("show evict --sync")["task"]["state"], "completed");
}
