//! Planning through MCP.

use crate::mcp::Client;
use crate::support::{Repo, Value, each, has, json};

fn plan(tasks: &Value) -> Value {
    json!({"action": "plan", "actor": "ann", "tasks": tasks})
}

fn planned() -> (Repo, Client) {
    let repo = Repo::new();
    let mut client = Client::start(&repo);
    let tasks = json!([
        {"title": "Evict", "alias": "evict", "parent": "cache", "needs": ["store"]},
        {"title": "Store", "alias": "store", "parent": "cache", "labels": ["Disk"], "steps": ["a"]},
        {"title": "Cache", "alias": "cache", "body": "Tiles expire."},
    ]);
    client.ok("add", plan(&tasks));
    (repo, client)
}

#[test]
fn a_plan_is_added_in_one_call_and_can_be_listed_drawn_and_searched() {
    let (_repo, mut client) = planned();
    let mut aliases =
        |arguments: Value, list: &str| each(&client.ok("list", arguments)[list], "alias");
    assert_eq!(
        aliases(json!({"tree": true}), "tasks"),
        ["cache", "evict", "store"]
    );
    assert_eq!(aliases(json!({"labels": ["disk"]}), "tasks"), ["store"]);
    assert_eq!(
        aliases(json!({"action": "search", "words": "expired"}), "results"),
        ["cache"]
    );
    let graph = client.ok("list", json!({"action": "graph", "format": "mermaid"}));
    has(&graph["graph"], "==>");
    let claimed = client.ok(
        "claim",
        json!({"actor": "bo", "next": true, "parent": "cache"}),
    );
    assert_eq!(claimed["task"]["alias"], "store");
}

#[test]
fn a_plan_with_a_fault_adds_nothing() {
    let repo = Repo::new();
    let mut client = Client::start(&repo);
    for (faulty, words) in [
        (json!({"title": "B", "needs": ["gone"]}), "gone"),
        (
            json!({"title": "B", "alias": "b", "needs": ["b"]}),
            "cycle: b -> b",
        ),
        (json!({"title": "B", "alias": "A"}), "two tasks"),
        (json!({"title": "B", "verify": ["make"]}), "verify"),
    ] {
        has(
            &client.fails("add", plan(&json!([{"title": "A", "alias": "a"}, faulty]))),
            words,
        );
    }
    assert!(repo.titles().is_empty());
}

#[test]
fn several_tasks_are_edited_assigned_and_deferred_in_one_call() {
    let (repo, mut client) = planned();
    for (tool, mut arguments) in [
        (
            "update",
            json!({"labels": ["v2"], "drop_labels": ["disk"], "drop_parent": true}),
        ),
        ("claim", json!({"action": "assign", "to": "ann"})),
        ("update", json!({"action": "defer", "until": "2999-01-01"})),
    ] {
        arguments["actor"] = json!("ann");
        arguments["task"] = json!("store");
        arguments["also"] = json!(["evict"]);
        assert_eq!(
            each(&client.ok(tool, arguments)["tasks"], "alias"),
            ["store", "evict"]
        );
    }
    for task in ["store", "evict"].map(|name| repo.task(name)) {
        assert_eq!(
            (&task["labels"], &task["parent"]),
            (&json!(["v2"]), &Value::Null)
        );
        assert_eq!(task["until"], "2999-01-01T00:00:00Z");
    }
}

#[test]
fn text_that_begins_with_a_dash_is_text() {
    let repo = Repo::new();
    let mut client = Client::start(&repo);
    let task =
        json!({"title": "--force is ignored", "body": "- one", "steps": ["-v"], "labels": ["-x"]});
    client.ok("add", plan(&json!([task])));
    let found = client.ok("list", json!({"action": "search", "words": "--force"}));
    assert_eq!(each(&found["results"], "title"), ["--force is ignored"]);
    assert_eq!(client.ok("list", json!({"labels": ["-x"]}))["total"], 1);
}
