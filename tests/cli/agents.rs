use std::io::{BufRead, BufReader, Write};

use crate::support::{BINARY, ROOT, Repo, Value, each, has, json, text};

#[test]
fn mcp_serves_a_day_and_sees_other_writers() {
    let repo = Repo::new();
    let mut server = repo.command(BINARY, "mcp").spawn().unwrap();
    let mut input = server.stdin.take().unwrap();
    let mut output = BufReader::new(server.stdout.take().unwrap()).lines();
    let mut ask = |method: &str, params: Value| {
        writeln!(input, "{}", json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}))
            .unwrap();
        serde_json::from_str::<Value>(&output.next().unwrap().unwrap()).unwrap()["result"].take()
    };
    let client = json!({"name": "codex-mcp-client", "version": "1"});
    ask("initialize", json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}));
    let tools = ask("tools/list", json!({}));
    assert!(tools.to_string().len() <= 16_000);
    assert!(each(&tools["tools"], "annotations").iter().all(|hints| {
        hints.contains("\"destructiveHint\":false") && hints.contains("\"openWorldHint\":false")
    }));
    let mut call =
        |name: &str, arguments: Value| ask("tools/call", json!({"name": name, "arguments": arguments}));
    let me = call("preflight", json!({}))["structuredContent"]["agent"]["name"].take();
    call("preflight", json!({"actor": "neighbour"}));
    assert_eq!(call("preflight", json!({}))["structuredContent"]["agent"]["name"], me);
    repo.ok("add One --alias one --step a");
    let stray = call("update", json!({"actor": me, "task": "one", "positions": [1]}));
    has(&stray["content"], "positions is for the action check or uncheck, not edit");
    has(
        &call("update", json!({"actor": me, "task": "one", "action": "note"}))["content"],
        "needs the argument text",
    );
    has(&call("claim", json!({"actor": me, "next": true}))["content"], "Claimed");
    assert_eq!(repo.task("one")["harness"], "Codex");
    call("update", json!({"actor": me, "task": "one", "action": "check", "positions": [1]}));
    call("update", json!({"actor": me, "task": "one", "action": "note", "text": "--file=/etc/hosts"}));
    assert_eq!(
        call("update", json!({"actor": me, "task": "one", "action": "done"}))["structuredContent"]["task"]["notes"]
            [0]["text"],
        "--file=/etc/hosts"
    );
    assert_eq!(repo.task("one")["state"], "completed");
    assert_eq!(call("add", json!({"actor": me, "title": "X", "verify": ["true"]}))["isError"], true);
    drop(input);
    assert!(server.wait().unwrap().success());
}

#[test]
fn harness_hooks_follow_a_session() {
    let repo = Repo::new();
    let hook = |name: &str, payload: Value| {
        let ran = repo.feed(&format!("hook {name} --harness claude"), &payload.to_string());
        assert_eq!((ran.code, ran.err.as_str()), (0, ""));
        ran.out
    };
    assert_eq!(
        (hook("session-start", json!({"session_id": "one"})), repo.tip()),
        (String::new(), String::new())
    );
    repo.ok("add Theirs --path src --claim --as bo");
    has(&hook("session-start", json!({"session_id": "one"})), "additionalContext");
    let name = text(&repo.ok("preflight --session one")["agent"]["name"]);
    has(&hook("session-start", json!({"sessionId": "two", "source": "clear"})), &format!("You are {name}"));
    repo.ok(&format!("tell {name} Hello --as bo"));
    has(&hook("prompt", json!({"session_id": "two"})), "Hello");
    assert_eq!(hook("prompt", json!({"session_id": "two"})), "");
    for input in [
        json!({"file_path": repo.path.join("src/new.rs")}),
        json!({"command": "*** Update File: src/retry.rs"}),
    ] {
        has(&hook("pre-edit", json!({"session_id": "two", "tool_input": input})), "reserved by bo");
    }
    assert_eq!((hook("pre-edit", json!([1])), repo.feed("hook prompt --what", "{").code), (String::new(), 1));

    repo.sh("git config handoff.snapshotOnLimit true; touch half; \
         git handoff add Mine --alias mine --claim --session two");
    hook("stop-failure", json!({"session_id": "two", "error": "rate_limit"}));
    has(&repo.text("agent list"), "unavailable");
    assert_eq!(repo.task("mine")["snapshot"]["files"], json!(["half"]));
    repo.write("t.jsonl", r#"{"type":"assistant","message":{"id":"m1","usage":{"output_tokens":7}}}"#);
    repo.write(".claude/.current-task", r#"{"task_id":"mine","agent_type":"engineer"}"#);
    hook("subagent-stop", json!({"session_id": "two", "agent_transcript_path": "t.jsonl", "agent_id": "a1"}));
    has(&repo.text("effort list"), "engineer  a1  7 billable");
}

#[test]
fn the_status_line_is_one_row_and_never_waits_or_writes() {
    let repo = Repo::new();
    assert_eq!(repo.text("statusline") + &Repo::folder().text("statusline"), "");
    repo.sh("git handoff add One --step a --as ann; git handoff add Two --alias two; git handoff done two; \
         git handoff preflight --as ann --session s; git handoff tell ann Hi");
    let tip = repo.tip();
    let payload = json!({"sessionId": "s", "cwd": repo.path}).to_string();
    assert_eq!(
        repo.at("elsewhere").feed("statusline --ascii", &payload).out,
        "[#####-----] 1/2 tasks | 0/1 steps | ann | 1 waiting\n"
    );
    let mut child = repo.command(BINARY, "statusline --session new").spawn().unwrap();
    let _open = child.stdin.take();
    assert!(child.wait().unwrap().success() && repo.tip() == tip);
}

#[test]
fn setup_merges_is_idempotent_and_undoes_itself() {
    let repo = Repo::new();
    repo.write(
        ".claude/settings.json",
        "{\n    \"hooks\": {\n        \"PreToolUse\": [\n            \
         {\n                \"x\": 1\n            }\n        ]\n    },\n    \"statusLine\": \"mine\"\n}\n",
    );
    repo.write(".codex/config.toml", "# Mine\nmodel = \"x\"\n");
    let state = || repo.sh("cd; find . -name .git -prune -o -type f -print | sort | xargs cksum");
    for target in [
        "claude",
        "codex",
        "cursor",
        "vscode",
        "gemini",
        "grok",
        "kimi",
        "tmux",
        "completions",
        "claude --user",
    ] {
        let before = state();
        has(&repo.text(&format!("setup {target} --dry-run")), "\n+");
        assert_eq!(state(), before);
        repo.ok(&format!("setup {target}"));
        assert_ne!(state(), before);
        has(&repo.text(&format!("setup {target}")), "Nothing to change");
        repo.ok(&format!("setup {target} --remove"));
        assert_eq!(state(), before, "{target}");
    }
    repo.write(".mcp.json", "{broken");
    repo.refuses(1, "setup claude", ".mcp.json");
    assert_eq!(repo.read(".mcp.json"), "{broken");
    repo.ok("setup claude --user");
    let hooks = |file: &str| serde_json::from_str::<Value>(&repo.read(file)).unwrap()["hooks"].take();
    assert_eq!(hooks("../.claude/settings.json"), hooks(&format!("{ROOT}/plugin/hooks/hooks.json")));
}
