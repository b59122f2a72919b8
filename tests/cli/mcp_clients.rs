//! The MCP server under clients as they really are: their arguments, roots and worktrees.

use crate::mcp::Client;
use crate::support::{Repo, Value, each, has, json};

fn with_anns_task() -> (Repo, Client) {
    let repo = Repo::new();
    repo.ok("add One --alias one --body Whole --step a --claim --as ann");
    let client = Client::start(&repo);
    (repo, client)
}

fn handing_over(more: Value) -> Value {
    let mut call =
        json!({"actor": "ann", "task": "one", "to": "bo", "template": "free", "message": "Yours"});
    call.as_object_mut()
        .unwrap()
        .extend(more.as_object().unwrap().clone());
    call
}

#[test]
fn geminis_own_argument_is_passed_over() {
    let (_repo, mut client) = with_anns_task();
    client.ok("show", json!({"id": "one", "wait_for_previous": true}));
}

#[test]
fn every_optional_argument_may_be_sent_empty() {
    let (repo, mut client) = with_anns_task();
    let tools = client.tools();
    for (tool, meant) in [
        ("preflight", json!({})),
        ("list", json!({})),
        ("show", json!({"id": "one"})),
        ("inbox", json!({"actor": "ann"})),
        ("add", json!({"actor": "ann", "title": "Two"})),
        ("claim", json!({"actor": "ann", "task": "one"})),
        (
            "update",
            json!({"actor": "ann", "task": "one", "summary": "Half"}),
        ),
        (
            "update",
            json!({"actor": "ann", "task": "one", "action": "check", "positions": [1]}),
        ),
        ("tell", json!({"actor": "ann", "to": "bo", "text": "Hello"})),
        ("send", handing_over(json!({}))),
        ("answer", json!({"actor": "bo", "id": "one"})),
    ] {
        let definition = tools
            .as_array()
            .unwrap()
            .iter()
            .find(|one| one["name"] == tool);
        let mut call = meant;
        for (name, schema) in definition.unwrap()["inputSchema"]["properties"]
            .as_object()
            .unwrap()
        {
            let empty = if schema["type"] == "array" {
                json!([])
            } else {
                json!("")
            };
            call.as_object_mut().unwrap().entry(name).or_insert(empty);
        }
        client.ok(tool, call);
    }
    assert_eq!(repo.task("one")["body"], "Whole");
}

#[test]
fn an_empty_text_clears_only_in_a_call_that_changes_nothing_else() {
    let (repo, mut client) = with_anns_task();
    let mixed = client.ok(
        "update",
        json!({"actor": "ann", "task": "one", "body": "", "summary": "Half"}),
    );
    has(
        &mixed["warnings"],
        "left as it was, since it is empty: body",
    );
    assert_eq!(repo.task("one")["body"], "Whole");
    client.ok(
        "update",
        json!({"actor": "ann", "task": "one", "body": "", "steps": []}),
    );
    assert_eq!(repo.task("one")["body"], Value::Null);
}

#[test]
fn a_list_an_object_or_a_boolean_may_come_as_a_string_and_a_text_stays_text() {
    let (_repo, mut client) = with_anns_task();
    let call = json!({"actor": "bo", "title": "[1]", "steps": r#"["a", "b"]"#, "claim": "true", "labels": "[]"});
    let task = client.ok("add", call)["task"].take();
    assert_eq!(
        (&task["title"], &task["owner"]),
        (&json!("[1]"), &json!("bo"))
    );
    assert_eq!(each(&task["steps"], "text"), ["a", "b"]);

    let plan = json!([{"title": "Three", "alias": "", "steps": "[x] is no list"}]).to_string();
    client.ok(
        "add",
        json!({"actor": "bo", "action": "plan", "tasks": plan, "claim": "false"}),
    );
    let sent = client.ok(
        "send",
        handing_over(json!({"fields": r#"{"why": "Busy"}"#})),
    );
    assert_eq!(sent["handoff"]["fields"]["why"], "Busy");
}

#[test]
fn a_server_that_was_started_elsewhere_serves_the_root_that_has_a_ledger() {
    let repo = Repo::new();
    let [plain, project] = ["plain", "my project"].map(|name| repo.cloned(name, ""));
    project.ok("add Retry");
    for home in [repo.at("home"), repo.clone()] {
        let mut client = Client::with_roots(&home, &[&plain, &project]);
        assert_eq!(
            each(&client.ok("list", json!({}))["tasks"], "title"),
            ["Retry"]
        );
    }
}

#[test]
fn a_server_that_was_started_at_a_ledger_keeps_to_it() {
    let (repo, _) = with_anns_task();
    let mut client = Client::with_roots(&repo, &[&repo.cloned("other", "")]);
    assert_eq!(
        each(&client.ok("list", json!({}))["tasks"], "title"),
        ["One"]
    );
}

#[test]
fn roots_are_asked_for_again_when_they_have_changed() {
    let (repo, _) = with_anns_task();
    let mut client = Client::with_roots(&repo, &[&repo]);
    let branch = |client: &mut Client| client.ok("preflight", json!({}))["git"]["branch"].take();
    assert_eq!(branch(&mut client), "main");
    client.roots = vec![repo.worktree("retry").path];
    client.write(json!({"method": "notifications/roots/list_changed"}));
    assert_eq!(branch(&mut client), "retry");
}

#[test]
fn a_handoff_has_the_branch_and_the_work_of_the_worktree_that_is_named() {
    let (repo, mut client) = with_anns_task();
    let tree = repo.worktree("retry");
    tree.write("worker.rs", "// half\n");
    let left = client.ok("send", handing_over(json!({"worktree": tree.path})));
    has(
        &left["warnings"],
        "without this worktree's 1 uncommitted file; send again with wip",
    );
    let sent = client.ok(
        "send",
        handing_over(json!({"worktree": tree.path, "wip": true})),
    );
    assert_eq!(sent["handoff"]["git"]["branch"], "retry");
    assert_eq!(sent["handoff"]["snapshot"]["files"], json!(["worker.rs"]));
}

#[test]
fn without_a_name_the_worktree_is_the_one_that_the_task_was_claimed_in() {
    let (repo, mut client) = with_anns_task();
    let tree = repo.worktree("retry");
    tree.ok("claim one --as ann");
    tree.write("worker.rs", "// half\n");
    assert_eq!(
        client.ok("preflight", json!({"actor": "ann"}))["git"]["branch"],
        "retry"
    );
    assert_eq!(
        client.ok("preflight", json!({"actor": "bo"}))["git"]["branch"],
        "main"
    );
    client.ok(
        "claim",
        json!({"actor": "ann", "action": "release", "task": "one", "wip": true}),
    );
    assert_eq!(repo.task("one")["snapshot"]["files"], json!(["worker.rs"]));
}

#[test]
fn a_worktree_of_another_repository_is_refused() {
    let (repo, mut client) = with_anns_task();
    let call = handing_over(json!({"worktree": repo.cloned("other", "").path, "wip": true}));
    has(
        &client.fails("send", call),
        "not a worktree of this repository",
    );
}

#[test]
fn work_goes_back_with_a_rejection() {
    let (repo, mut client) = with_anns_task();
    client.ok("send", handing_over(json!({})));
    repo.write("review.md", "No\n");
    let call = json!({"actor": "bo", "action": "reject", "id": "one", "reason": "No", "wip": true});
    assert_eq!(
        client.ok("answer", call)["snapshot"]["files"],
        json!(["review.md"])
    );
}
