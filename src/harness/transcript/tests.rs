//! Each harness's records, as a session.

use proptest::prelude::*;
use serde_json::{Value, json};

use super::{Activity, Failure, Outcome, Session, StepState};
use crate::harness::Harness;
use crate::model::Digest;

fn read(rows: &[Value]) -> Session {
    let text: String = rows.iter().map(|row| format!("{row}\n")).collect();
    Session::of_stream(text.as_bytes()).unwrap()
}

fn requests(session: &Session) -> Vec<&str> {
    let all = session.first_request.iter().chain(&session.later_requests);
    all.map(|request| &*request.text).collect()
}

fn last_words(session: &Session) -> &str {
    session.words.as_ref().unwrap().value.back().unwrap()
}

fn files(session: &Session) -> Vec<&str> {
    session.files.iter().map(String::as_str).collect()
}

fn failed(session: &Session) -> Vec<&str> {
    let all = session.failures.newest_first();
    all.map(|failed| &*failed.line).collect()
}

fn steps(session: &Session) -> Vec<(&str, bool)> {
    let steps = session.steps.iter().flat_map(|steps| &steps.value);
    steps
        .map(|step| (&*step.text, step.state == StepState::Completed))
        .collect()
}

fn with(mut row: Value, key: &str, value: Value) -> Value {
    row[key] = value;
    row
}

fn claude(kind: &str, content: Value) -> Value {
    json!({ "type": kind, "cwd": "/app", "message": { "content": content } })
}

/// A call of one of Claude Code's tools, and its result.
fn tool(name: &str, input: Value, error: Option<&str>) -> [Value; 2] {
    let call = json!([{ "type": "tool_use", "id": "1", "name": name, "input": input }]);
    let result = json!([{
        "type": "tool_result", "tool_use_id": "1", "is_error": error.is_some(),
        "content": error.unwrap_or("Done"),
    }]);
    [claude("assistant", call), claude("user", result)]
}

fn bash(command: &str, code: u8) -> [Value; 2] {
    let error = format!("Exit code {code}\nIts output");
    tool(
        "Bash",
        json!({ "command": command }),
        (code > 0).then_some(&error),
    )
}

#[test]
fn what_claude_code_sends_in_the_users_name_is_no_request() {
    let user = |text: &str| claude("user", json!(text));
    let session = read(&[
        user("<ide_opened_file>a.rs</ide_opened_file>Add retries"),
        user("<command-name>/model</command-name><command-args>big</command-args>"),
        user("<bash-stdout>A=1</bash-stdout>"),
        user("[Request interrupted by user]"),
        with(user("A skill's text"), "isMeta", json!(true)),
        with(user("A subagent's orders"), "isSidechain", json!(true)),
        user(
            "<command-message>r</command-message><command-name>/review</command-name>\
              <command-args>the queue</command-args>",
        ),
    ]);
    assert_eq!(requests(&session), ["Add retries", "/review the queue"]);
}

#[test]
fn what_the_user_says_in_a_refusal_or_in_the_middle_of_a_turn_is_a_request() {
    let queue = |operation: &str, content: &str| json!({ "type": "queue-operation", "sessionId": "s", "operation": operation, "content": content });
    let refusal = "The user doesn't want to proceed. To go on, the user said:\nDo not push";
    let mut rows = Vec::from(tool(
        "Bash",
        json!({ "command": "git push" }),
        Some(refusal),
    ));
    rows.extend([queue("enqueue", "Cap it too"), queue("remove", "")]);
    rows.extend([queue("enqueue", "Never mind"), queue("popAll", "")]);
    let session = read(&rows);
    assert_eq!(requests(&session), ["Do not push", "Cap it too"]);
    assert!(failed(&session).is_empty());
}

#[test]
fn an_edit_that_failed_is_none_and_a_subagents_counts() {
    let edit = |path: &str, error| tool("Edit", json!({ "file_path": path }), error);
    let in_progress =
        |row| json!({ "type": "progress", "sessionId": "s", "data": { "message": row } });
    let rows = [
        edit("/app/a.rs", None),
        edit("/app/b.rs", Some("No such file")),
        edit("/app/c.rs", None).map(in_progress),
    ];
    assert_eq!(files(&read(&rows.concat())), ["/app/a.rs", "/app/c.rs"]);
}

#[test]
fn claude_codes_tasks_are_replayed_into_a_list() {
    let create = |subject: &str, id: &str| {
        let [call, result] = tool("TaskCreate", json!({ "subject": subject }), None);
        [
            call,
            with(result, "toolUseResult", json!({ "task": { "id": id } })),
        ]
    };
    let update = tool(
        "TaskUpdate",
        json!({ "taskId": "7", "status": "completed" }),
        None,
    );
    let session = read(&[create("Store", "7"), create("Resend", "8"), update].concat());
    assert_eq!(steps(&session), [("Store", true), ("Resend", false)]);
}

#[test]
fn an_error_from_the_model_is_how_a_session_ended_and_not_its_last_words() {
    let limit = with(
        claude("assistant", json!("Limit reached")),
        "isApiErrorMessage",
        json!(true),
    );
    let session = read(&[claude("assistant", json!("I will cap it")), limit]);
    assert_eq!(last_words(&session), "I will cap it");
    assert_eq!(session.ending, Some(Failure::Limit));
}

#[test]
fn a_summary_loses_its_frame_and_its_lesser_sections() {
    let text = "This session is being continued from a previous conversation.\nAnalysis:\nHm\n\
        Summary:\n1. Intent: retries\n2. Key Technical Concepts:\n   1. Queues\n3. Pending: a cap\n\
        If you need specific details from before compaction, read s.jsonl";
    let session = read(&[claude("user", json!(text))]);
    assert_eq!(session.request_count, 0);
    assert_eq!(
        session.summary.unwrap().value,
        "1. Intent: retries\n3. Pending: a cap"
    );
}

#[test]
fn a_failure_is_mended_by_the_same_command_or_a_wider_one() {
    let rows = [
        bash("cd /app && make lint 2>&1", 1),
        bash("cargo test backoff", 101),
        bash("make docs", 2),
        bash("grep -r missing .", 1),
        bash("make fmt && make lint", 0),
        bash("cargo test", 0),
    ];
    assert_eq!(failed(&read(&rows.concat())), ["make docs"]);
}

#[test]
fn a_run_through_a_pipe_mends_nothing() {
    let session = read(&[bash("make test", 1), bash("make test 2>&1 | tail", 0)].concat());
    assert!(
        session
            .failures
            .newest_first()
            .all(|failed| failed.was_piped_since)
    );
    assert_eq!(failed(&session), ["make test"]);
    assert!(matches!(
        session.activities[1],
        Activity::Command(_, Outcome::Piped)
    ));
}

#[test]
fn claude_codes_records_of_its_requests_are_not_geminis() {
    let logged = [json!({ "id": "1", "type": "user", "content": "A tool's output" })];
    let session = read(&[
        claude("user", json!("Retry")),
        json!({ "type": "api-request", "id": "r", "sessionId": "s", "messages": logged }),
    ]);
    assert_eq!(
        (requests(&session), session.harness),
        (vec!["Retry"], Some(Harness::Claude))
    );
}

fn codex(kind: &str, payload: Value) -> Value {
    json!({ "type": kind, "payload": payload })
}

fn codex_call(name: &str, arguments: &str, output: &str) -> [Value; 2] {
    let call =
        json!({ "type": "function_call", "call_id": "1", "name": name, "arguments": arguments });
    let output = json!({ "type": "function_call_output", "call_id": "1", "output": output });
    [codex("response_item", call), codex("response_item", output)]
}

#[test]
fn codexs_older_dialect_is_read() {
    let injected =
        json!({ "type": "message", "role": "user", "content": [{ "text": "AGENTS.md" }] });
    let asked =
        json!({ "type": "user_message", "message": "Tabs\n## My request for Codex:\nRetry" });
    let rows = [
        [
            codex("session_meta", json!({ "id": "t", "cwd": "/app" })),
            codex("response_item", injected),
        ],
        [
            codex("event_msg", asked),
            codex("compacted", json!({ "message": "So far" })),
        ],
        codex_call(
            "update_plan",
            r#"{"plan":[{"step":"Store","status":"completed"}]}"#,
            "",
        ),
        codex_call("apply_patch", "*** Add File: a.rs", "Success"),
        codex_call(
            "apply_patch",
            "*** Update File: b.rs",
            "apply_patch verification failed",
        ),
        codex_call(
            "shell",
            r#"{"command":["bash","-lc","make a"]}"#,
            r#"{"metadata":{"exit_code":2}}"#,
        ),
        codex_call(
            "shell_command",
            r#"{"command":"make b"}"#,
            "Exit code: 0\nOutput:\nExit code: 1",
        ),
        codex_call(
            "exec_command",
            r#"{"cmd":"make c"}"#,
            "Process running with session ID 4",
        ),
        codex_call(
            "write_stdin",
            r#"{"session_id":4}"#,
            "Process exited with code 1",
        ),
    ];
    let session = read(&rows.concat());
    assert_eq!(requests(&session), ["Retry"]);
    assert_eq!(steps(&session), [("Store", true)]);
    assert_eq!(files(&session), ["/app/a.rs"]);
    assert_eq!(failed(&session), ["make c", "make a"]);
    assert_eq!(session.summary.unwrap().value, "So far");
}

#[test]
fn codexs_items_are_read_and_a_call_with_an_item_counts_once() {
    let item = |item: Value| {
        codex(
            "event_msg",
            json!({ "type": "item_completed", "item": item }),
        )
    };
    let [call, output] = codex_call(
        "exec_command",
        r#"{"cmd":"make"}"#,
        "Process exited with code 2",
    );
    let error = json!({ "codex_error_info": "usage_limit_exceeded" });
    let session = read(&[
        item(json!({ "type": "UserMessage", "content": [{ "text": "Retry" }] })),
        item(json!({ "type": "FileChange", "changes": { "/app/a.rs": {} } })),
        item(json!({ "type": "FileChange", "status": "declined", "changes": { "/app/b.rs": {} } })),
        call,
        item(
            json!({ "type": "CommandExecution", "id": "1", "command": ["sh", "-c", "make all"], "exit_code": 2 }),
        ),
        output,
        item(json!({ "type": "AgentMessage", "content": [{ "text": "It fails" }] })),
        codex(
            "event_msg",
            json!({ "type": "task_complete", "error": error }),
        ),
    ]);
    assert_eq!(
        (requests(&session), files(&session)),
        (vec!["Retry"], vec!["/app/a.rs"])
    );
    assert_eq!(
        (failed(&session), last_words(&session)),
        (vec!["make all"], "It fails")
    );
    assert_eq!(session.ending, Some(Failure::Limit));
}

fn gemini(id: &str, kind: &str, text: &str) -> Value {
    json!({ "id": id, "type": kind, "content": [{ "text": text }] })
}

#[test]
fn a_later_record_of_gemini_replaces_or_takes_back_an_earlier() {
    let session = read(&[
        gemini("0", "user", "Replaced"),
        json!({ "$set": { "messages": [gemini("1", "user", "Retry")] } }),
        gemini("2", "gemini", "Half"),
        gemini("2", "gemini", "Whole"),
        gemini("3", "user", "Taken back"),
        gemini("4", "gemini", "With it"),
        json!({ "$rewindTo": "3" }),
    ]);
    assert_eq!(
        (requests(&session), last_words(&session)),
        (vec!["Retry"], "Whole")
    );
}

#[test]
fn a_request_that_gemini_never_answered_outlasts_its_rewind_until_the_next() {
    let mut rows = vec![gemini("1", "user", "Retry"), json!({ "$rewindTo": "1" })];
    assert_eq!(requests(&read(&rows)), ["Retry"]);
    rows.push(gemini("2", "user", "Resend"));
    assert_eq!(requests(&read(&rows)), ["Resend"]);
}

#[test]
fn the_work_on_geminis_only_request_outlasts_the_rewind_with_which_it_stops() {
    let mut rows = vec![
        gemini("1", "user", "Retry"),
        gemini("2", "gemini", "Half"),
        json!({ "$rewindTo": "1" }),
    ];
    assert_eq!(last_words(&read(&rows)), "Half");
    rows.push(gemini("3", "user", "Resend"));
    assert!(read(&rows).words.is_none());
}

#[test]
fn geminis_summary_keeps_what_came_before_it() {
    let snapshot = gemini("2", "user", "<state_snapshot>So far</state_snapshot>");
    let session = read(&[
        gemini("1", "user", "Retry"),
        json!({ "$set": { "messages": [snapshot] } }),
    ]);
    assert_eq!(requests(&session), ["Retry"]);
    assert_eq!(session.summary.unwrap().value, "So far");
}

#[test]
fn geminis_one_indented_object_is_read_as_far_as_it_goes() {
    let result = json!([{ "functionResponse": { "response": { "output": "No\nExit Code: 2" } } }]);
    let calls = json!([
        { "name": "write_file", "args": { "file_path": "/app/src/a.rs" }, "status": "success" },
        { "name": "replace", "args": { "file_path": "b.rs" }, "status": "error" },
        { "name": "run_shell_command", "args": { "command": "make" }, "status": "success", "result": result },
    ]);
    let messages = [
        gemini(
            "1",
            "user",
            "See @a\n--- Content from referenced files ---\nA=1",
        ),
        with(gemini("2", "gemini", ""), "toolCalls", calls),
        gemini("3", "user", "Torn"),
    ];
    let whole = format!(
        "{:#}",
        json!({ "projectHash": Digest::of("/app"), "messages": messages })
    );
    let torn = &whole[..whole.find("Torn").unwrap()];
    let session = Session::of_stream(torn.as_bytes()).unwrap();
    assert_eq!(
        (requests(&session), failed(&session)),
        (vec!["See @a"], vec!["make"])
    );
    assert_eq!(files(&session), ["/app/src/a.rs"]);
    assert_eq!(
        (session.folder.as_deref(), session.skipped),
        (Some("/app"), 1)
    );
}

#[test]
fn torn_and_unknown_records_are_skipped_whatever_the_line_ends() {
    let row = claude("user", json!("Retry"));
    let text = format!("\u{feff}{row}\r\n\r\n{{\"type\":\"new\"}}\r\n[1]\r\n{{\"type\":\"us");
    let session = Session::of_stream(text.as_bytes()).unwrap();
    assert_eq!((requests(&session), session.skipped), (vec!["Retry"], 2));
}

fn any_record() -> impl Strategy<Value = Value> {
    let words = r"user|assistant|gemini|event_msg|tool_use|tool_result|Bash|Edit|Exit code 1|<|é\|";
    let keys = r"type|message|content|payload|item|id|name|input|command|text|\$set|\$rewindTo";
    let leaf = prop_oneof![
        words.prop_map(Value::from),
        Just(json!(1)),
        Just(Value::Null)
    ];
    leaf.prop_recursive(4, 40, 6, move |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
            prop::collection::vec((keys, inner), 0..8).prop_map(Value::from_iter),
        ]
    })
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn no_record_keeps_the_next_from_being_read(mut rows in prop::collection::vec(any_record(), 0..6)) {
        rows.push(codex("event_msg", json!({ "type": "user_message", "message": "Retry" })));
        let session = read(&rows);
        prop_assert!(requests(&session).contains(&"Retry"));
    }
}
