use crate::support::{BINARY, ROOT, Repo, Value, has, json, text};

/// Runs a hook as Claude Code would, and returns what it prints for the model.
#[track_caller]
fn hook(repo: &Repo, name: &str, payload: Value) -> String {
    repo.hook("claude", name, payload)
}

/// A repository where bo has reserved `src` and the session `one` has started, and that session's
/// name.
fn with_a_session() -> (Repo, String) {
    let repo = Repo::new();
    repo.ok("add Theirs --path src --claim --as bo");
    hook(&repo, "session-start", json!({"session_id": "one"}));
    let name = text(&repo.ok("preflight --session one")["agent"]["name"]);
    (repo, name)
}

#[test]
fn session_start_does_nothing_without_a_ledger() {
    let repo = Repo::new();
    assert_eq!(
        hook(&repo, "session-start", json!({"session_id": "one"})),
        ""
    );
    assert_eq!(repo.tip(), "");
}

#[test]
fn session_start_gives_the_preflight() {
    let repo = Repo::new();
    repo.ok("add Theirs --claim --as bo");
    let reply = hook(&repo, "session-start", json!({"session_id": "one"}));
    has(&reply, "additionalContext");
    has(&reply, "Theirs");
}

#[test]
fn a_session_keeps_its_name_across_clear() {
    let (repo, name) = with_a_session();
    let reply = hook(
        &repo,
        "session-start",
        json!({"sessionId": "two", "source": "clear"}),
    );
    has(&reply, &format!("You are {name}"));
    assert_eq!(repo.ok("preflight --session two")["agent"]["name"], name);
}

#[test]
fn the_prompt_hook_gives_each_message_once() {
    let (repo, name) = with_a_session();
    repo.ok(&format!("tell {name} Hello --as bo"));
    has(
        &hook(&repo, "prompt", json!({"session_id": "one"})),
        "Hello",
    );
    assert_eq!(hook(&repo, "prompt", json!({"session_id": "one"})), "");
}

#[test]
fn pre_edit_warns_of_a_reserved_path_in_an_edit_or_a_patch() {
    let (repo, _) = with_a_session();
    for input in [
        json!({"file_path": repo.path.join("src/new.rs")}),
        json!({"command": "*** Update File: src/retry.rs"}),
    ] {
        has(
            &hook(
                &repo,
                "pre-edit",
                json!({"session_id": "one", "tool_input": input}),
            ),
            "reserved by bo",
        );
    }
}

#[test]
fn a_hook_ignores_a_payload_of_the_wrong_shape() {
    let (repo, _) = with_a_session();
    assert_eq!(hook(&repo, "pre-edit", json!([1])), "");
}

/// To a harness, exit code 2 means that the agent's action is to be blocked.
#[test]
fn a_hook_with_a_wrong_flag_exits_1_and_not_2() {
    assert_eq!(Repo::new().feed("hook prompt --what", "{").code, 1);
}

#[test]
fn a_rate_limit_reports_the_agent_unavailable_and_saves_its_work() {
    let (repo, _) = with_a_session();
    repo.sh("git config handoff.snapshotOnLimit true; touch half");
    repo.ok("add Mine --alias mine --claim --session one");
    hook(
        &repo,
        "stop-failure",
        json!({"session_id": "one", "error": "rate_limit"}),
    );
    has(&repo.text("agent list"), "unavailable");
    assert_eq!(repo.task("mine")["snapshot"]["files"], json!(["half"]));
}

#[test]
fn subagent_stop_records_effort_against_the_current_task() {
    let (repo, _) = with_a_session();
    let task = repo.ok("add Mine --alias mine --claim --session one")["task"]["id"].take();
    repo.write(
        "t.jsonl",
        r#"{"type":"assistant","message":{"id":"m1","usage":{"output_tokens":7}}}"#,
    );
    repo.write(
        ".claude/.current-task",
        r#"{"task_id":"mine","agent_type":"engineer"}"#,
    );
    let payload =
        json!({"session_id": "one", "agent_transcript_path": "t.jsonl", "agent_id": "a1"});
    hook(&repo, "subagent-stop", payload);
    has(&repo.text("effort list"), "engineer  a1  7 billable");
    assert_eq!(repo.ok("effort list")["efforts"][0]["task"], task);
}

#[test]
fn the_status_line_is_one_row_and_never_waits_or_writes() {
    let repo = Repo::new();
    assert_eq!(
        repo.text("statusline") + &Repo::folder().text("statusline"),
        ""
    );
    repo.sh(
        "git handoff add One --step a --as ann; git handoff add Two --alias two; git handoff \
             done two; git handoff preflight --as ann --session s; git handoff tell ann Hi",
    );
    let tip = repo.tip();
    let payload = json!({"sessionId": "s", "cwd": repo.path}).to_string();
    assert_eq!(
        repo.at("elsewhere")
            .feed("statusline --ascii", &payload)
            .out,
        "[#####-----] 1/2 tasks | 0/1 steps | ann | 1 waiting\n"
    );
    let mut child = repo
        .command(BINARY, "statusline --session new")
        .spawn()
        .unwrap();
    let _open = child.stdin.take();
    assert!(child.wait().unwrap().success() && repo.tip() == tip);
}

#[test]
fn setup_merges_is_idempotent_and_undoes_itself() {
    let repo = Repo::new();
    repo.write(
        ".claude/settings.json",
        "{\n    \"hooks\": {\n        \"PreToolUse\": [\n            {\n                \"x\": \
         1\n            }\n        ]\n    },\n    \"statusLine\": \"mine\"\n}\n",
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
    let hooks =
        |file: &str| serde_json::from_str::<Value>(&repo.read(file)).unwrap()["hooks"].take();
    assert_eq!(
        hooks("../.claude/settings.json"),
        hooks(&format!("{ROOT}/plugin/hooks/hooks.json"))
    );
}

#[test]
fn session_end_reports_the_agent_unavailable() {
    let (repo, name) = with_a_session();
    hook(&repo, "session-end", json!({"session_id": "one"}));
    let agents = repo.ok("agent list")["agents"].take();
    let agent = agents
        .as_array()
        .unwrap()
        .iter()
        .find(|agent| agent["name"] == name)
        .unwrap();
    assert_eq!(agent["availability"], "unavailable");
}

#[test]
fn a_hook_replies_in_the_form_that_its_harness_takes() {
    let (repo, _) = with_a_session();
    let reply = |harness: &str| {
        repo.feed(
            &format!("hook session-start --harness {harness}"),
            r#"{"session_id": "one"}"#,
        )
        .out
    };
    let parsed = |harness: &str| serde_json::from_str::<Value>(&reply(harness)).unwrap();
    for harness in ["claude", "codex", "vscode", "gemini", "grok"] {
        has(
            &parsed(harness)["hookSpecificOutput"]["additionalContext"],
            "Theirs",
        );
    }
    has(&parsed("cursor")["additional_context"], "Theirs");
    let plain = reply("kimi");
    assert!(
        plain.contains("Theirs") && !plain.starts_with('{'),
        "{plain}"
    );
}

#[test]
fn global_is_another_name_for_user() {
    Repo::new().sh(
        "git handoff setup claude --global; test -f ~/.claude/settings.json; test ! -e .claude",
    );
}

#[test]
fn setup_writes_the_man_pages_into_a_folder() {
    let folder = Repo::folder();
    folder.ok("setup man --into pages");
    has(&folder.read("pages/git-handoff-step-check.1"), ".TH");
}
