//! Transcripts as the harnesses write them, for the tests that read one.

use std::path::Path;

use crate::support::{Repo, SECRET, Value, json};

fn lines(rows: &[Value]) -> String {
    rows.iter().map(|row| format!("{row}\n")).collect()
}

/// A session in `folder` that asks `request`, writes `worker.rs`, reads a secret, fails a test and
/// reaches its limit.
pub fn of_claude(folder: &Path, request: &str) -> String {
    let record = |kind: &str, content: Value| json!({ "type": kind, "cwd": folder, "message": { "content": content } });
    let call = |name: &str, input: Value, output: &str| {
        let is_error = output.starts_with("Exit code");
        let result = json!({
            "type": "tool_result", "tool_use_id": "1", "content": output, "is_error": is_error,
        });
        let call = json!({ "type": "tool_use", "id": "1", "name": name, "input": input });
        [
            record("assistant", json!([call])),
            record("user", json!([result])),
        ]
    };
    let mut limit = record("assistant", json!("Limit reached"));
    limit["isApiErrorMessage"] = true.into();
    let mut rows = vec![record("user", json!(request))];
    rows.extend(call(
        "Write",
        json!({ "file_path": folder.join("worker.rs") }),
        "Done",
    ));
    rows.extend(call("Bash", json!({ "command": "cat .env" }), SECRET));
    rows.extend(call(
        "Bash",
        json!({ "command": "make test" }),
        "Exit code 1\nOverflow",
    ));
    rows.extend([
        record("assistant", json!("I will cap the delay next.")),
        limit,
    ]);
    lines(&rows)
}

pub fn of_codex(folder: &Path, thread: &str, request: &str) -> String {
    lines(&[
        json!({ "type": "session_meta", "payload": { "id": thread, "cwd": folder } }),
        json!({ "type": "event_msg", "payload": { "type": "user_message", "message": request } }),
    ])
}

pub fn of_gemini(request: &str) -> String {
    let tokens = json!({ "input": 30, "cached": 10, "output": 5, "thoughts": 2 });
    lines(&[
        json!({ "sessionId": "g1", "projectHash": "0" }),
        json!({ "id": "1", "type": "user", "content": [{ "text": request }] }),
        json!({ "id": "2", "type": "gemini", "content": "Yes", "tokens": tokens }),
    ])
}

/// Puts a session of this worktree where Claude Code keeps it, and returns its path.
pub fn keep_as_claude(repo: &Repo, session: &str, request: &str) -> String {
    let folder = repo
        .path
        .to_str()
        .unwrap()
        .replace(|c: char| !c.is_alphanumeric(), "-");
    let file = repo
        .at(".claude")
        .path
        .join(format!("projects/{folder}/{session}.jsonl"));
    let file = file.to_str().unwrap();
    repo.write(file, &of_claude(&repo.path, request));
    file.to_owned()
}
