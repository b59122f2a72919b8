//! The MCP server, through a client that speaks JSON-RPC on its stdin and stdout.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout};

use crate::support::{BINARY, BRIEF, Repo, Value, each, has, json, page};

/// A running server. It exits when this is dropped, which closes its stdin.
pub struct Client {
    server: Child,
    replies: BufReader<ChildStdout>,
    /// Keeps the server's folder from being deleted.
    _repo: Repo,
    /// The folders that it names when it is asked for its roots.
    pub roots: Vec<std::path::PathBuf>,
    /// What goes with each call.
    pub meta: Value,
}

impl Client {
    pub fn start(repo: &Repo) -> Self {
        Self::with_roots(repo, &[])
    }

    pub fn with_roots(repo: &Repo, roots: &[&Repo]) -> Self {
        let mut server = repo.command(BINARY, "mcp").spawn().unwrap();
        let replies = BufReader::new(server.stdout.take().unwrap());
        let mut client = Self {
            server,
            replies,
            _repo: repo.clone(),
            roots: roots.iter().map(|root| root.path.clone()).collect(),
            meta: json!({}),
        };
        let capabilities = if roots.is_empty() {
            json!({})
        } else {
            json!({"roots": {}})
        };
        let info = json!({"name": "codex-mcp-client", "version": "1"});
        client.request(
            "initialize",
            json!({"protocolVersion": "2025-06-18", "capabilities": capabilities, "clientInfo": info}),
        );
        client
    }

    fn request(&mut self, method: &str, params: Value) -> Value {
        self.write(json!({"id": 1, "method": method, "params": params}));
        loop {
            let mut line = String::new();
            self.replies.read_line(&mut line).unwrap();
            let mut reply: Value = serde_json::from_str(&line).unwrap();
            if reply["method"] != "roots/list" {
                return reply["result"].take();
            }
            let uris = self
                .roots
                .iter()
                .map(|root| format!("file://{}", root.display()));
            let roots = Vec::from_iter(uris.map(|uri| json!({"uri": uri.replace(' ', "%20")})));
            self.write(json!({"id": reply["id"], "result": {"roots": roots}}));
        }
    }

    pub fn write(&mut self, mut message: Value) {
        message["jsonrpc"] = json!("2.0");
        writeln!(self.server.stdin.as_mut().unwrap(), "{message}").unwrap();
    }

    pub fn tools(&mut self) -> Value {
        self.request("tools/list", json!({}))["tools"].take()
    }

    /// The whole result, with `content`, `structuredContent` and `isError`.
    pub fn call(&mut self, tool: &str, arguments: Value) -> Value {
        let call = json!({"name": tool, "arguments": arguments, "_meta": self.meta});
        self.request("tools/call", call)
    }

    /// The structured content of a call that has to succeed.
    #[track_caller]
    pub fn ok(&mut self, tool: &str, arguments: Value) -> Value {
        let mut result = self.call(tool, arguments);
        assert_eq!(result["isError"], false, "{tool}: {result}");
        result["structuredContent"].take()
    }

    /// The text of a call that has to fail.
    #[track_caller]
    pub fn fails(&mut self, tool: &str, arguments: Value) -> String {
        let result = self.call(tool, arguments);
        assert_eq!(result["isError"], true, "{tool}: {result}");
        result["content"].to_string()
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        // Waiting closes stdin first.
        let _ = self.server.wait();
    }
}

/// A repository in which ann holds the task `one`, of two steps, and a client of its server.
fn with_anns_task() -> (Repo, Client) {
    let repo = Repo::new();
    repo.ok("add One --alias one --step a --step b --claim --as ann");
    let client = Client::start(&repo);
    (repo, client)
}

#[test]
fn the_list_of_tools_is_small() {
    assert!(
        json!({"tools": Client::start(&Repo::new()).tools()})
            .to_string()
            .len()
            <= 16_000
    );
}

#[test]
fn no_tool_is_destructive_or_reaches_beyond_the_ledger() {
    for tool in Client::start(&Repo::new()).tools().as_array().unwrap() {
        assert_eq!(
            tool["annotations"]["destructiveHint"], false,
            "{}",
            tool["name"]
        );
        assert_eq!(
            tool["annotations"]["openWorldHint"], false,
            "{}",
            tool["name"]
        );
    }
}

#[test]
fn the_server_exits_cleanly_when_its_input_closes() {
    let mut client = Client::start(&Repo::new());
    client.ok("preflight", json!({}));
    assert!(client.server.wait().unwrap().success());
}

#[test]
fn a_client_keeps_its_name_when_a_neighbour_passes_another() {
    let repo = Repo::new();
    let mut client = Client::start(&repo);
    let name = client.ok("preflight", json!({}))["agent"]["name"].take();
    assert!(name.is_string());
    assert_eq!(
        client.ok("preflight", json!({"actor": "neighbour"}))["agent"]["name"],
        "neighbour"
    );
    assert_eq!(client.ok("preflight", json!({}))["agent"]["name"], name);
}

#[test]
fn an_argument_of_another_action_is_refused() {
    let (_, mut client) = with_anns_task();
    let refusal = client.fails(
        "update",
        json!({"actor": "ann", "task": "one", "positions": [1]}),
    );
    for word in ["positions", "check", "uncheck", "edit"] {
        has(&refusal, word);
    }
}

#[test]
fn an_action_without_its_argument_is_refused() {
    let (_, mut client) = with_anns_task();
    let refusal = client.fails(
        "update",
        json!({"actor": "ann", "task": "one", "action": "note"}),
    );
    has(&refusal, "needs the argument text");
}

#[test]
fn claim_next_sees_a_task_that_another_process_added_and_records_the_harness() {
    let repo = Repo::new();
    let mut client = Client::start(&repo);
    let name = client.ok("preflight", json!({}))["agent"]["name"].take();
    repo.ok("add One --alias one");
    has(
        &client.call("claim", json!({"actor": name, "next": true}))["content"],
        "Claimed",
    );
    let task = repo.task("one");
    assert_eq!(task["owner"], name);
    assert_eq!(task["harness"], "Codex");
}

#[test]
fn update_checks_steps_and_then_completes_the_task() {
    let (repo, mut client) = with_anns_task();
    client.ok(
        "update",
        json!({"actor": "ann", "task": "one", "action": "check", "positions": [1, 2]}),
    );
    client.ok(
        "update",
        json!({"actor": "ann", "task": "one", "action": "done"}),
    );
    assert_eq!(repo.task("one")["state"], "completed");
}

#[test]
fn a_note_that_looks_like_a_flag_is_only_text() {
    let (repo, mut client) = with_anns_task();
    repo.write("private", "Not for the ledger");
    let note = json!({"actor": "ann", "task": "one", "action": "note", "text": "--file=private"});
    assert_eq!(
        each(&client.ok("update", note)["task"]["notes"], "text"),
        ["--file=private"]
    );
}

#[test]
fn add_takes_no_command_to_run() {
    let repo = Repo::new();
    Client::start(&repo).fails(
        "add",
        json!({"actor": "ann", "title": "X", "verify": ["true"]}),
    );
    assert_eq!(repo.tip(), "");
}

#[test]
fn preflight_gives_the_actors_own_tasks() {
    let (_, mut client) = with_anns_task();
    let open = client.ok("preflight", json!({"actor": "ann"}))["open"].take();
    assert_eq!(each(&open, "title"), ["One"]);
    assert_eq!(open[0]["mine"], true);
}

#[test]
fn list_filters_tasks() {
    let (repo, mut client) = with_anns_task();
    repo.ok("add Free --body 'Feed the walrus' --priority 3");
    repo.ok("add Finished --alias finished");
    repo.ok("done finished");
    let mut titles = |arguments: Value| each(&client.ok("list", arguments)["tasks"], "title");
    assert_eq!(
        titles(json!({"actor": "ann", "action": "tasks"})),
        ["One", "Free"]
    );
    assert_eq!(titles(json!({"all": true})).len(), 3);
    assert_eq!(titles(json!({"all": false})).len(), 2);
    assert_eq!(titles(json!({"ready": true})), ["Free"]);
    assert_eq!(titles(json!({"owner": "ann"})), ["One"]);
    assert_eq!(titles(json!({"grep": "walrus"})), ["Free"]);
}

#[test]
fn list_gives_at_most_a_hundred_tasks() {
    let repo = Repo::new();
    repo.feed("import -", &page(101));
    let result = Client::start(&repo).ok("list", json!({}));
    assert_eq!(each(&result["tasks"], "id").len(), 100);
    assert_eq!(result["total"], 101);
}

#[test]
fn list_gives_agents_or_templates() {
    let (_, mut client) = with_anns_task();
    assert_eq!(
        each(
            &client.ok("list", json!({"action": "agents"}))["agents"],
            "name"
        ),
        ["ann"]
    );
    let templates = client.ok("list", json!({"action": "templates"}))["templates"].take();
    assert!(each(&templates, "name").contains(&"brief".to_owned()));
}

#[test]
fn show_gives_a_record_as_text_and_as_the_command_line_does() {
    let (repo, mut client) = with_anns_task();
    let result = client.call(
        "show",
        json!({"actor": "ann", "action": "record", "id": "one"}),
    );
    has(&result["content"], "One");
    assert_eq!(result["structuredContent"]["task"], repo.task("one"));
}

#[test]
fn show_audits_a_task() {
    let (repo, mut client) = with_anns_task();
    repo.ok("add Other");
    let audits = client.ok("show", json!({"action": "audit", "id": "one"}))["tasks"].take();
    assert_eq!(each(&audits, "verdict"), ["unfinished"]);
}

#[test]
fn show_gives_a_tasks_history() {
    let (repo, mut client) = with_anns_task();
    repo.ok("step check one 1 --as ann");
    repo.ok("add Other");
    let events = client.ok("show", json!({"action": "history", "id": "one"}))["events"].take();
    assert_eq!(each(&events, "op"), ["check", "claim", "add"]);
}

#[test]
fn show_gives_a_template_to_fill_in() {
    let result =
        Client::start(&Repo::new()).call("show", json!({"action": "template", "id": "brief"}));
    has(&result["content"], "Success Criteria");
}

#[test]
fn inbox_gives_what_waits_for_the_actor() {
    let (repo, mut client) = with_anns_task();
    repo.ok("tell bo Hello --as ann");
    assert_eq!(
        each(
            &client.ok("inbox", json!({"actor": "bo"}))["messages"],
            "text"
        ),
        ["Hello"]
    );
    assert_eq!(
        client.ok("inbox", json!({"actor": "ann"}))["messages"],
        json!([])
    );
}

#[test]
fn a_call_without_a_required_argument_is_refused() {
    has(
        &Client::start(&Repo::new()).fails("inbox", json!({})),
        "actor",
    );
}

#[test]
fn a_refusal_carries_its_error_code() {
    let (_, mut client) = with_anns_task();
    let result = client.call("claim", json!({"actor": "bo", "task": "one"}));
    assert_eq!(result["isError"], true);
    assert_eq!(result["structuredContent"]["error"]["code"], "owned");
}

/// Checks that a task has each of these values.
#[track_caller]
fn assert_task_has(task: &Value, expected: Value) {
    for (key, value) in expected.as_object().unwrap() {
        assert_eq!(&task[key], value, "{key}");
    }
}

#[test]
fn add_sets_every_field() {
    let (repo, mut client) = with_anns_task();
    let add = json!({
        "actor": "bo",
        "title": "Two",
        "alias": "two",
        "steps": ["c"],
        "body": "Why",
        "criteria": ["Works"],
        "paths": ["src"], "needs": ["one"], "priority": 0,
    });
    client.ok("add", add);
    let expected = json!({
        "title": "Two",
        "steps": [{"text": "c", "done": false}],
        "body": "Why",
        "criteria": ["Works"],
        "paths": ["src"], "needs": [repo.task("one")["id"]], "priority": 0, "owner": null,
    });
    assert_task_has(&repo.task("two"), expected);
}

#[test]
fn add_claims_the_task_when_asked() {
    let added = Client::start(&Repo::new())
        .ok("add", json!({"actor": "bo", "title": "Two", "claim": true}));
    assert_eq!(added["task"]["owner"], "bo");
}

#[test]
fn each_tool_with_a_key_writes_only_once() {
    let (repo, mut client) = with_anns_task();
    repo.ok("add Two --alias two");
    repo.ok("flow start two --workflow review --role author=ann --role reviewer=ann");
    for (tool, mut arguments) in [
        ("add", json!({"title": "Three"})),
        (
            "update",
            json!({"task": "one", "action": "note", "text": "Hello"}),
        ),
        (
            "send",
            json!({"task": "one", "to": "bo", "fields": brief()}),
        ),
        ("tell", json!({"to": "bo", "text": "Hello"})),
        ("flow", json!({"task": "two", "action": "advance"})),
    ] {
        arguments["actor"] = json!("ann");
        arguments["key"] = json!(tool);
        let first = client.ok(tool, arguments.clone());
        assert_eq!(first["repeated"], false, "{tool}");
        assert_eq!(client.ok(tool, arguments)["repeated"], true, "{tool}");
        assert_eq!(first["version"], repo.tip(), "{tool}");
    }
}

#[test]
fn claim_takes_a_task_with_a_lease() {
    let (repo, mut client) = with_anns_task();
    repo.ok("add Two --alias two");
    let claimed = client.ok(
        "claim",
        json!({"actor": "bo", "action": "claim", "task": "two", "lease": "2h"}),
    );
    assert_eq!(claimed["task"]["owner"], "bo");
    assert_eq!(claimed["task"]["lease"]["seconds"], 7200);
}

#[test]
fn claim_releases_one_task_or_all() {
    let (repo, mut client) = with_anns_task();
    repo.ok("add Two --claim --as ann");
    let held = || each(&repo.ok("list --owner ann")["tasks"], "title");
    client.ok(
        "claim",
        json!({"actor": "ann", "action": "release", "task": "one"}),
    );
    assert_eq!(held(), ["Two"]);
    client.ok(
        "claim",
        json!({"actor": "ann", "action": "release", "all": true}),
    );
    assert!(held().is_empty());
}

#[test]
fn claim_renews_a_lease() {
    let (repo, mut client) = with_anns_task();
    client.ok(
        "claim",
        json!({"actor": "ann", "action": "renew", "task": "one", "lease": "3h"}),
    );
    assert_eq!(repo.task("one")["lease"]["seconds"], 10_800);
}

#[test]
fn claim_assigns_a_task() {
    let (repo, mut client) = with_anns_task();
    client.ok(
        "claim",
        json!({"actor": "ann", "action": "assign", "task": "one", "to": "bo"}),
    );
    assert_eq!(repo.task("one")["owner"], "bo");
}

#[test]
fn claim_records_the_users_order() {
    let (repo, mut client) = with_anns_task();
    repo.ok("add Urgent --priority 0");
    repo.ok("add Wanted --alias wanted");
    let order = json!({"actor": "bo", "action": "order", "task": "wanted", "leave": ["one"]});
    assert_eq!(
        client.ok("claim", order)["order"]["leave"],
        json!([repo.task("one")["id"]])
    );
    assert_eq!(repo.ok("claim --next --as bo")["task"]["title"], "Wanted");
}

#[test]
fn update_edits_every_field() {
    let (repo, mut client) = with_anns_task();
    let base = repo.ok("add Base --alias base")["task"]["id"].take();
    let edit = json!({
        "actor": "ann", "task": "one", "action": "edit", "summary": "Begun", "next_action": "Write",
        "title": "Other", "steps": ["c"], "body": "Why", "criteria": ["Works"], "paths": ["src"],
        "needs": ["base"], "priority": 0,
    });
    client.ok("update", edit);
    let task = repo.task("one");
    let expected = json!({
        "summary": "Begun",
        "next_action": "Write",
        "title": "Other",
        "body": "Why",
        "criteria": ["Works"],
        "paths": ["src"], "needs": [base], "priority": 0,
    });
    assert_task_has(&task, expected);
    assert_eq!(each(&task["steps"], "text"), ["a", "b", "c"]);
}

#[test]
fn update_unchecks_a_step() {
    let (repo, mut client) = with_anns_task();
    repo.ok("step check one 1 2 --as ann");
    client.ok(
        "update",
        json!({"actor": "ann", "task": "one", "action": "uncheck", "positions": [1]}),
    );
    assert_eq!(each(&repo.task("one")["steps"], "done"), ["false", "true"]);
}

#[test]
fn update_links_a_commit() {
    let (repo, mut client) = with_anns_task();
    client.ok(
        "update",
        json!({"actor": "ann", "task": "one", "action": "link", "text": "HEAD"}),
    );
    assert_eq!(
        repo.task("one")["commits"],
        json!([repo.git("rev-parse HEAD")])
    );
}

#[test]
fn update_completes_a_task_with_its_evidence() {
    let (repo, mut client) = with_anns_task();
    repo.ok("step check one 1 2 --as ann");
    let done = json!({
        "actor": "ann",
        "task": "one",
        "action": "done",
        "commits": ["HEAD"],
        "verified": "3 tests pass",
    });
    let task = client.ok("update", done)["task"].take();
    assert_eq!(task["commits"], json!([repo.git("rev-parse HEAD")]));
    assert_eq!(each(&task["verifications"], "text"), ["3 tests pass"]);
}

#[test]
fn update_closes_a_task_as_superseded() {
    let (repo, mut client) = with_anns_task();
    let done = json!({
        "actor": "ann",
        "task": "one",
        "action": "done",
        "superseded": true,
        "reason": "Moot",
    });
    client.ok("update", done);
    assert_task_has(
        &repo.task("one"),
        json!({"state": "completed", "superseded": "Moot"}),
    );
}

#[test]
fn update_defers_and_reopens_a_task() {
    let (repo, mut client) = with_anns_task();
    client.ok(
        "update",
        json!({"actor": "ann", "task": "one", "action": "defer", "reason": "Later"}),
    );
    assert_eq!(repo.task("one")["state"], "deferred");
    has(&repo.task("one")["notes"], "Later");
    client.ok(
        "update",
        json!({"actor": "ann", "task": "one", "action": "reopen"}),
    );
    assert_eq!(each(&repo.ok("list")["tasks"], "title"), ["One"]);
}

fn brief() -> Value {
    json!({
        "task-summary": "Resend failed deliveries",
        "current-context": "None",
        "constraints": "None",
        "success-criteria": "3 tests pass",
    })
}

#[test]
fn send_puts_a_handoff_in_the_receivers_inbox() {
    let (repo, mut client) = with_anns_task();
    let send = json!({
        "actor": "ann",
        "task": "one",
        "to": "bo",
        "fields": brief(),
        "urgency": "blocking",
    });
    client.ok("send", send);
    let handoff = repo.ok("inbox --as bo")["handoffs"][0].take();
    assert_eq!(handoff["from"], "ann");
    assert_eq!(handoff["task"], repo.task("one")["id"]);
    assert_eq!(handoff["fields"], brief());
    assert_eq!(handoff["urgency"], "blocking");
}

#[test]
fn send_takes_a_whole_message() {
    let message = "## Task Summary\nResend failed deliveries\n## Current Context\nNone\n\
        ## Constraints\nNone\n## Success Criteria\n3 tests pass\n";
    let sent = Client::start(&Repo::new()).ok(
        "send",
        json!({"actor": "ann", "to": "bo", "message": message}),
    );
    assert_eq!(sent["handoff"]["fields"], brief());
}

#[test]
fn send_checks_the_fields_against_the_template_that_it_names() {
    let send = json!({"actor": "ann", "to": "bo", "fields": brief(), "template": "request"});
    has(
        &Client::start(&Repo::new()).fails("send", send),
        "What was done",
    );
}

#[test]
fn send_finds_the_agent_in_a_worktree() {
    let (repo, mut client) = with_anns_task();
    repo.worktree("there").ok("preflight --as bo");
    let sent = client.ok(
        "send",
        json!({"actor": "ann", "to_worktree": "../there", "fields": brief()}),
    );
    assert_eq!(sent["handoff"]["to"], "bo");
}

/// The same as `with_anns_task`, once ann has sent it to bo, and the handoff's id.
fn with_a_handoff_to_bo() -> (Repo, Client, Value) {
    let (repo, client) = with_anns_task();
    let id = repo.ok(&format!("send one --to bo {BRIEF} --as ann"))["handoff"]["id"].take();
    (repo, client, id)
}

#[test]
fn answer_accepts_a_handoff() {
    let (repo, mut client, id) = with_a_handoff_to_bo();
    client.ok(
        "answer",
        json!({"actor": "bo", "id": id, "action": "accept"}),
    );
    assert_eq!(repo.task("one")["owner"], "bo");
}

#[test]
fn answer_rejects_a_handoff_with_a_reason() {
    let (repo, mut client, id) = with_a_handoff_to_bo();
    has(
        &client.fails(
            "answer",
            json!({"actor": "bo", "id": id, "action": "reject"}),
        ),
        "reason",
    );
    client.ok(
        "answer",
        json!({"actor": "bo", "id": id, "action": "reject", "reason": "Busy"}),
    );
    assert_eq!(
        each(&repo.ok("inbox --as ann")["handoffs"], "reason"),
        ["Busy"]
    );
}

#[test]
fn answer_completes_a_handoff_with_fields_or_a_message() {
    let fields = json!({
        "what-was-done": "Read it",
        "result": "success",
        "artifacts": "None",
        "follow-up-needed": "no",
    });
    let message = json!(
        "## What was done\nRead it\n## Result\nsuccess\n## Artifacts\nNone\n## Follow-up needed\nno"
    );
    for (name, value) in [("fields", &fields), ("message", &message)] {
        let (_, mut client, id) = with_a_handoff_to_bo();
        let result = client.ok(
            "answer",
            json!({"actor": "bo", "id": id, "action": "complete", name: value}),
        );
        assert_eq!(result["handoff"]["state"], "completed", "{name}");
        assert_eq!(result["handoff"]["answer"], fields, "{name}");
    }
}

#[test]
fn answer_withdraws_a_handoff() {
    let (_, mut client, id) = with_a_handoff_to_bo();
    let result = client.ok(
        "answer",
        json!({"actor": "ann", "id": id, "action": "withdraw"}),
    );
    assert_eq!(result["handoff"]["state"], "withdrawn");
}

#[test]
fn answer_acknowledges_a_message() {
    let (repo, mut client) = with_anns_task();
    let id = repo.ok("tell bo Hello --as ann")["message"]["id"].take();
    client.ok("answer", json!({"actor": "bo", "id": id, "action": "ack"}));
    assert_eq!(repo.ok("inbox --as bo")["messages"], json!([]));
}

#[test]
fn tell_asks_a_question_and_replies_to_one() {
    let (repo, mut client) = with_anns_task();
    let ask = json!({
        "actor": "ann",
        "action": "tell",
        "to": "bo",
        "text": "Is it final?",
        "question": true,
    });
    let question = client.ok("tell", ask)["message"].take();
    assert_eq!(
        each(&repo.ok("inbox --as bo")["messages"], "kind"),
        ["question"]
    );
    client.ok(
        "tell",
        json!({"actor": "bo", "to": "ann", "text": "Yes", "reply_to": question["id"]}),
    );
    let reply = repo.ok("inbox --as ann")["messages"][0].take();
    assert_eq!(reply["text"], "Yes");
    assert_eq!(reply["reply_to"], question["id"]);
}

#[test]
fn tell_reaches_everyone() {
    let (repo, mut client) = with_anns_task();
    client.ok(
        "tell",
        json!({"actor": "ann", "all": true, "text": "Hello"}),
    );
    for name in ["bo", "cy"] {
        assert_eq!(
            each(&repo.ok(&format!("inbox --as {name}"))["messages"], "text"),
            ["Hello"]
        );
    }
}

#[test]
fn tell_reports_availability() {
    let (repo, mut client) = with_anns_task();
    client.ok(
        "tell",
        json!({"actor": "ann", "action": "report", "text": "waiting"}),
    );
    assert_eq!(
        each(&repo.ok("agent list")["agents"], "availability"),
        ["waiting"]
    );
}

#[test]
fn tell_attests_a_challenge() {
    let (repo, mut client) = with_anns_task();
    let nonce = repo.ok("agent challenge ann --as bo")["nonce"].take();
    let result = client.ok(
        "tell",
        json!({"actor": "ann", "action": "attest", "text": nonce}),
    );
    assert!(result["message"]["attested"].is_string());
}

/// The same as `with_anns_task`, with the task at the first step of a review by bo.
fn with_a_review() -> (Repo, Client) {
    let (repo, client) = with_anns_task();
    repo.ok("flow start one --workflow review --role author=ann --role reviewer=bo --as ann");
    (repo, client)
}

#[test]
fn flow_says_whose_turn_it_is() {
    let (_, mut client) = with_a_review();
    for (actor, is_turn) in [("ann", true), ("bo", false)] {
        let next = client.ok(
            "flow",
            json!({"actor": actor, "task": "one", "action": "next"}),
        )["next"]
            .take();
        assert_eq!(next["step"], "write");
        assert_eq!(next["your_turn"], is_turn, "{actor}");
    }
}

#[test]
fn flow_advances_with_fields_and_records_a_pull_request() {
    let (repo, mut client) = with_a_review();
    let advance = json!({
        "actor": "ann", "task": "one", "action": "advance", "url": "https://example.invalid/pull/1",
        "fields": {"next-action": "Review it", "context": "None", "issues-blockers": "None"},
    });
    let task = client.ok("flow", advance)["task"].take();
    assert_eq!(task["flow"]["step"], "review");
    assert_eq!(task["urls"], json!(["https://example.invalid/pull/1"]));
    assert_eq!(
        repo.ok("inbox --as bo")["handoffs"][0]["fields"]["next-action"],
        "Review it"
    );
}

#[test]
fn flow_advances_with_a_message_by_the_outcome_that_it_is_given() {
    let (_, mut client) = with_a_review();
    let message = "## Next Action\nGo on\n## Context\nNone\n## Issues/Blockers\nNone\n";
    for (actor, outcome, step) in [
        ("ann", "complete", "review"),
        ("bo", "changes-requested", "write"),
    ] {
        let advance = json!({
            "actor": actor,
            "task": "one",
            "action": "advance",
            "outcome": outcome,
            "message": message,
        });
        assert_eq!(client.ok("flow", advance)["task"]["flow"]["step"], step);
    }
}

#[test]
fn no_error_or_result_names_a_flag() {
    let (repo, mut client) = with_anns_task();
    repo.ok("add Other --alias other --path src --claim --as ann");
    repo.ok("add Flowing --alias flowing");
    repo.ok("flow start flowing --workflow review --role author=bo --role reviewer=ann");
    repo.ok("tell bo Hello --as ann");
    for (tool, arguments) in [
        ("claim", json!({"actor": "bo", "task": "one"})),
        ("claim", json!({"actor": "bo"})),
        ("claim", json!({"actor": "bo", "action": "renew"})),
        (
            "add",
            json!({"actor": "bo", "title": "T", "paths": "src", "claim": true}),
        ),
        ("add", json!({"actor": "cy", "title": "T", "claim": true})),
        ("update", json!({"actor": "ann", "task": "one"})),
        (
            "update",
            json!({"actor": "ann", "task": "one", "action": "done"}),
        ),
        ("show", json!({"id": "absent"})),
        ("tell", json!({"actor": "bo", "text": "Hello"})),
        ("inbox", json!({"actor": "bo"})),
        ("preflight", json!({"actor": "bo"})),
        ("flow", json!({"actor": "bo", "task": "flowing"})),
    ] {
        let result = client.call(tool, arguments).to_string();
        assert!(
            !result.contains(" --") && !result.contains(" -h"),
            "{result}"
        );
    }
}

#[test]
fn arguments_are_taken_as_models_send_them() {
    let (_repo, mut client) = with_anns_task();
    let loose = json!({"actor": "bo", "title": 2026, "steps": "a", "priority": "1", "body": null});
    let task = client.ok("add", loose)["task"].take();
    assert_task_has(&task, json!({"title": "2026", "priority": 1, "body": null}));
    assert_eq!(each(&task["steps"], "text"), ["a"]);
    let wrong = json!({"actor": "bo", "title": ["a"]});
    has(&client.fails("add", wrong), "title has the wrong type");
}

#[test]
fn claim_and_answer_take_a_key() {
    let (_repo, mut client, _) = with_a_handoff_to_bo();
    for (tool, arguments) in [
        ("answer", json!({"actor": "bo", "id": "one", "key": "a"})),
        (
            "claim",
            json!({"actor": "bo", "action": "release", "task": "one", "key": "b"}),
        ),
    ] {
        assert_eq!(client.ok(tool, arguments.clone())["repeated"], false);
        assert_eq!(client.ok(tool, arguments)["repeated"], true);
    }
}
