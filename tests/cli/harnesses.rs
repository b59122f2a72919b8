//! Where one harness differs from the next: what it shows the model, how it names a session, and
//! where it keeps its settings.

use crate::mcp::Client;
use crate::support::{ROOT, Repo, Value, each, has, json, text};

fn with_bos_paths() -> Repo {
    let repo = Repo::new();
    repo.ok("add Theirs --path src --claim --as bo");
    repo
}

fn session(id: &str) -> Value {
    json!({"session_id": id})
}

fn edit(id: &str) -> Value {
    json!({"session_id": id, "tool_name": "replace", "tool_input": {"file_path": "src/retry.rs"}})
}

fn name_of(repo: &Repo, session: &str) -> String {
    text(&repo.ok(&format!("preflight --session {session}"))["agent"]["name"])
}

fn start(repo: &Repo, harness: &str, id: &str, source: &str) -> String {
    repo.hook(
        harness,
        "session-start",
        json!({"session_id": id, "source": source}),
    );
    name_of(repo, id)
}

fn json_in(repo: &Repo, file: &str) -> Value {
    serde_json::from_str(&repo.read(file)).unwrap()
}

#[test]
fn gemini_is_warned_after_an_edit_by_the_hook_that_setup_writes() {
    let repo = with_bos_paths();
    let old = json!([{"matcher": "replace", "hooks": [{"command": "git-handoff hook pre-edit"}]}]);
    repo.write(
        ".gemini/settings.json",
        &json!({"hooks": {"BeforeTool": old}}).to_string(),
    );
    repo.ok("setup gemini");
    let hooks = json_in(&repo, ".gemini/settings.json")["hooks"].take();
    assert_eq!(hooks["BeforeTool"], Value::Null);

    let command = text(&hooks["AfterTool"][0]["hooks"][0]["command"]);
    let mut payload = edit("g");
    payload["hook_event_name"] = json!("AfterTool");
    let reply = repo
        .feed(
            command.trim_start_matches("git-handoff"),
            &payload.to_string(),
        )
        .out;
    has(&reply, r#""hookEventName":"AfterTool""#);
    has(&reply, "reserved by bo");
}

#[test]
fn gemini_gets_its_name_again_with_the_first_prompt_after_a_clear() {
    let repo = with_bos_paths();
    let first = start(&repo, "gemini", "A1", "startup");
    start(&repo, "gemini", "B1", "startup");
    assert_eq!(repo.hook("gemini", "prompt", session("A1")), "");
    repo.hook(
        "gemini",
        "session-end",
        json!({"session_id": "A1", "reason": "clear"}),
    );
    assert_eq!(start(&repo, "gemini", "A2", "clear"), first);
    has(
        &repo.hook("gemini", "prompt", session("A2")),
        &format!("is {first}."),
    );
    assert_eq!(repo.hook("gemini", "prompt", session("A2")), "");
}

#[test]
fn a_cleared_codex_keeps_its_name_only_if_it_has_no_neighbour() {
    let repo = with_bos_paths().env("CLAUDE_PID", "1");
    let first = start(&repo, "codex", "A1", "startup");
    assert_eq!(start(&repo, "codex", "A2", "clear"), first);
    let neighbour = start(&repo, "codex", "B1", "startup");
    assert!(![first, neighbour].contains(&start(&repo, "codex", "A3", "clear")));
}

#[test]
fn neighbours_in_claude_code_are_told_apart_by_their_processes() {
    let repo = with_bos_paths();
    let [one, other] = ["4000001", "4000002"].map(|process| repo.env("CLAUDE_PID", process));
    let first = start(&one, "claude", "A1", "startup");
    start(&other, "claude", "B1", "startup");
    start(&repo, "codex", "C1", "startup");
    assert_eq!(start(&one, "claude", "A2", "clear"), first);
}

#[test]
fn kimi_gets_a_name_only_with_a_prompt_and_its_warnings_with_the_next() {
    let repo = with_bos_paths();
    repo.hook("kimi", "session-start", session("k"));
    assert_eq!(each(&repo.ok("agent list")["agents"], "name"), ["bo"]);
    let introduction = repo.hook("kimi", "prompt", session("k"));
    has(
        &introduction,
        &format!("actor, is {}.", name_of(&repo, "k")),
    );
    repo.hook("kimi", "pre-edit", edit("k"));
    has(&repo.hook("kimi", "prompt", session("k")), "reserved by bo");
    assert_eq!(repo.hook("kimi", "prompt", session("k")), "");
}

#[test]
fn grok_hears_at_the_end_of_a_turn_what_no_other_hook_could_show_it() {
    let repo = with_bos_paths();
    let grok = repo
        .env("GROK_HOOK_EVENT", "any")
        .env("GROK_SESSION_ID", "g");
    let name = start(&grok, "grok", "g", "startup");
    repo.ok(&format!("tell {name} Hello --as bo"));
    // It runs Claude Code's hooks too.
    for hook in ["session-start", "prompt", "pre-edit"] {
        grok.hook("claude", hook, edit("g"));
    }
    let stop = |more: &str, value: Value| {
        grok.hook("grok", "stop", json!({"sessionId": "g", more: value}))
    };
    assert_eq!(
        stop("stopHookActive", json!(true)) + &stop("reason", json!("shutdown")),
        ""
    );
    let said = stop("reason", json!("end_turn"));
    has(&said, "Hello");
    has(&said, "reserved by bo");
    assert_eq!(stop("reason", json!("end_turn")), "");
}

#[test]
fn a_payload_is_read_behind_byte_order_marks() {
    let repo = with_bos_paths();
    let payload = json!({"conversation_id": "c", "workspace_roots": [repo.path]});
    let home = repo.at("home");
    let ran = home.feed(
        "hook session-start --harness cursor",
        &format!("\u{feff}\u{feff}{payload}"),
    );
    has(&ran.out, "Theirs");
}

#[test]
fn copilots_hooks_have_a_version_and_its_reply_suits_both_of_its_readers() {
    let repo = with_bos_paths();
    repo.ok("setup vscode");
    assert_eq!(json_in(&repo, ".github/hooks/handoff.json")["version"], 1);
    let reply: Value =
        serde_json::from_str(&repo.hook("vscode", "session-start", session("v"))).unwrap();
    has(&reply["additionalContext"], "Theirs");
}

#[test]
fn cursors_plugin_has_what_setup_writes_for_it() {
    let repo = Repo::new();
    repo.ok("setup cursor");
    let manifest = json_in(&repo, &format!("{ROOT}/plugin/.cursor-plugin/plugin.json"));
    for (key, file) in [
        ("hooks", ".cursor/hooks.json"),
        ("mcpServers", ".cursor/mcp.json"),
    ] {
        let in_plugin = format!("{ROOT}/plugin/{}", text(&manifest[key]));
        assert_eq!(json_in(&repo, &in_plugin), json_in(&repo, file));
    }
}

#[test]
fn a_harnesss_variable_moves_its_settings() {
    for (harness, variable, file, usual) in [
        ("claude", "CLAUDE_CONFIG_DIR", ".claude.json", ".claude"),
        ("codex", "CODEX_HOME", "hooks.json", ".codex"),
        (
            "gemini",
            "GEMINI_CLI_HOME",
            ".gemini/settings.json",
            ".gemini",
        ),
        ("grok", "GROK_HOME", "hooks/handoff.json", ".grok"),
        ("kimi", "KIMI_CODE_HOME", "config.toml", ".kimi-code"),
        ("vscode", "COPILOT_HOME", "mcp-config.json", ".copilot"),
    ] {
        let moved = Repo::folder();
        let repo = moved.env(variable, moved.path.to_str().unwrap());
        repo.ok(&format!("setup {harness} --user"));
        has(&moved.read(file), "git-handoff");
        assert!(!repo.home.path().join(usual).exists(), "{harness}");
    }
}

/// The names that a session of Codex gets in its shell and from its MCP server, with `inherited`
/// set in the shell and `forwarded` in the server.
fn names_in_codex(inherited: &Repo, forwarded: &Repo, shell_first: bool) -> [String; 2] {
    let in_shell = || inherited.env("CODEX_THREAD_ID", "t").ok("preflight")["agent"]["name"].take();
    if shell_first {
        in_shell();
    }
    let mut client = Client::start(forwarded);
    client.meta = json!({"threadId": "t"});
    [
        client.ok("preflight", json!({}))["agent"]["name"].take(),
        in_shell(),
    ]
    .map(|name| text(&name))
}

#[test]
fn codex_that_claude_code_has_launched_has_one_name_of_its_own() {
    for (sign, shell_first) in [
        ("parent", true),
        ("parent", false),
        ("hook", true),
        ("env_vars", true),
        ("env_vars", false),
    ] {
        let repo = with_bos_paths();
        let claude = repo.env("CLAUDE_CODE_SESSION_ID", "p");
        match sign {
            "parent" => drop(claude.ok("preflight")),
            "hook" => drop(claude.hook("codex", "session-start", session("t"))),
            _ => {}
        }
        let forwarded = if sign == "env_vars" { &claude } else { &repo };
        let [in_server, in_shell] = names_in_codex(&claude, forwarded, shell_first);
        assert_eq!(in_server, in_shell, "{sign}");
        assert_ne!(claude.ok("preflight")["agent"]["name"], in_shell, "{sign}");
        let mut harnesses = each(&repo.ok("agent list")["agents"], "harness");
        harnesses.sort();
        assert_eq!(harnesses, ["Claude Code", "Codex", "null"], "{sign}");
    }
}

#[test]
fn claude_code_that_codex_has_launched_has_one_name_of_its_own() {
    let codex = with_bos_paths().env("CODEX_THREAD_ID", "t");
    let parent = codex.ok("preflight")["agent"]["name"].take();
    let claude = codex.env("CLAUDE_CODE_SESSION_ID", "c");
    let told = claude.hook("claude", "session-start", session("c"));
    let name = claude.ok("preflight")["agent"]["name"].take();
    has(&told, &format!("is {}.", text(&name)));
    assert_ne!(name, parent);
    assert_eq!(codex.ok("preflight")["agent"]["name"], parent);
}

#[test]
fn an_mcp_server_that_is_told_no_session_takes_the_one_of_its_harnesss_hooks() {
    let gemini = with_bos_paths().env("GEMINI_CLI", "1");
    let name = start(&gemini, "gemini", "g", "startup");
    assert_eq!(
        Client::start(&gemini).ok("preflight", json!({}))["agent"]["name"],
        name
    );
}

#[test]
fn the_first_session_after_init_gets_a_name() {
    let [a, _, _] = Repo::team();
    has(
        &a.hook("claude", "session-start", session("c")),
        "This session's name",
    );
}
