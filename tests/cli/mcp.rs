//! The MCP server, through a client that speaks JSON-RPC on its stdin and stdout.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout};

use crate::support::{BINARY, Repo, Value, each, has, json};

/// A running server. It exits when this is dropped, which closes its stdin.
pub struct Client {
    server: Child,
    replies: BufReader<ChildStdout>,
    /// Keeps the server's folder from being deleted.
    _repo: Repo,
}

impl Client {
    pub fn start(repo: &Repo) -> Self {
        let mut server = repo.command(BINARY, "mcp").spawn().unwrap();
        let replies = BufReader::new(server.stdout.take().unwrap());
        let mut client = Self { server, replies, _repo: repo.clone() };
        let info = json!({"name": "codex-mcp-client", "version": "1"});
        client.request(
            "initialize",
            json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": info}),
        );
        client
    }

    fn request(&mut self, method: &str, params: Value) -> Value {
        let request = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
        writeln!(self.server.stdin.as_mut().unwrap(), "{request}").unwrap();
        let mut reply = String::new();
        self.replies.read_line(&mut reply).unwrap();
        serde_json::from_str::<Value>(&reply).unwrap()["result"].take()
    }

    pub fn tools(&mut self) -> Value {
        self.request("tools/list", json!({}))["tools"].take()
    }

    /// The whole result, with `content`, `structuredContent` and `isError`.
    pub fn call(&mut self, tool: &str, arguments: Value) -> Value {
        self.request("tools/call", json!({"name": tool, "arguments": arguments}))
    }

    /// The structured content of a call that has to succeed.
    #[track_caller]
    fn ok(&mut self, tool: &str, arguments: Value) -> Value {
        let mut result = self.call(tool, arguments);
        assert_eq!(result["isError"], false, "{tool}: {result}");
        result["structuredContent"].take()
    }

    /// The text of a call that has to fail.
    #[track_caller]
    fn fails(&mut self, tool: &str, arguments: Value) -> String {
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
    assert!(json!({"tools": Client::start(&Repo::new()).tools()}).to_string().len() <= 16_000);
}

#[test]
fn no_tool_is_destructive_or_reaches_beyond_the_ledger() {
    for tool in Client::start(&Repo::new()).tools().as_array().unwrap() {
        assert_eq!(tool["annotations"]["destructiveHint"], false, "{}", tool["name"]);
        assert_eq!(tool["annotations"]["openWorldHint"], false, "{}", tool["name"]);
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
    assert_eq!(client.ok("preflight", json!({"actor": "neighbour"}))["agent"]["name"], "neighbour");
    assert_eq!(client.ok("preflight", json!({}))["agent"]["name"], name);
}

#[test]
fn an_argument_of_another_action_is_refused() {
    let (_repo, mut client) = with_anns_task();
    let refusal = client.fails("update", json!({"actor": "ann", "task": "one", "positions": [1]}));
    for word in ["positions", "check", "uncheck", "edit"] {
        has(&refusal, word);
    }
}

#[test]
fn an_action_without_its_argument_is_refused() {
    let (_repo, mut client) = with_anns_task();
    let refusal = client.fails("update", json!({"actor": "ann", "task": "one", "action": "note"}));
    has(&refusal, "needs the argument text");
}

#[test]
fn claim_next_sees_a_task_that_another_process_added_and_records_the_harness() {
    let repo = Repo::new();
    let mut client = Client::start(&repo);
    let name = client.ok("preflight", json!({}))["agent"]["name"].take();
    repo.ok("add One --alias one");
    has(&client.call("claim", json!({"actor": name, "next": true}))["content"], "Claimed");
    let task = repo.task("one");
    assert_eq!(task["owner"], name);
    assert_eq!(task["harness"], "Codex");
}

#[test]
fn update_checks_steps_and_then_completes_the_task() {
    let (repo, mut client) = with_anns_task();
    client.ok("update", json!({"actor": "ann", "task": "one", "action": "check", "positions": [1, 2]}));
    client.ok("update", json!({"actor": "ann", "task": "one", "action": "done"}));
    assert_eq!(repo.task("one")["state"], "completed");
}

#[test]
fn a_note_that_looks_like_a_flag_is_only_text() {
    let (repo, mut client) = with_anns_task();
    repo.write("private", "Not for the ledger");
    let note = json!({"actor": "ann", "task": "one", "action": "note", "text": "--file=private"});
    assert_eq!(each(&client.ok("update", note)["task"]["notes"], "text"), ["--file=private"]);
}

#[test]
fn add_takes_no_command_to_run() {
    let repo = Repo::new();
    Client::start(&repo).fails("add", json!({"actor": "ann", "title": "X", "verify": ["true"]}));
    assert_eq!(repo.tip(), "");
}
