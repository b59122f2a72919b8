//! The MCP server, through a client that speaks JSON-RPC on its stdin and stdout.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout};

use crate::support::{BINARY, Repo, Value, json};

/// A running server. It exits when this is dropped, which closes its stdin.
pub struct Client {
    server: Child,
    replies: BufReader<ChildStdout>,
}

impl Client {
    pub fn start(repo: &Repo) -> Self {
        let mut server = repo.command(BINARY, "mcp").spawn().unwrap();
        let replies = BufReader::new(server.stdout.take().unwrap());
        let mut client = Self { server, replies };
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
}

impl Drop for Client {
    fn drop(&mut self) {
        // Waiting closes stdin first.
        let _ = self.server.wait();
    }
}
