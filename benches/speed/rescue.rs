//! Rescuing from a transcript of 500 MB, in each format.

use std::io::{BufWriter, Write};

use serde_json::{Value, json};

use crate::repo::{BINARY, Repo, words};

const SIZE: usize = 500 << 20;

/// The records of one request, an edit, a command with its `output`, and an answer.
type Turn = fn(n: usize, text: &str, output: &str) -> Vec<Value>;

fn claude(n: usize, text: &str, output: &str) -> Vec<Value> {
    let record =
        |kind: &str, content: Value| json!({"type": kind, "message": {"content": content}});
    let call = |name: &str, input: Value| {
        let call = json!({"type": "tool_use", "id": name, "name": name, "input": input});
        let result = json!({"type": "tool_result", "tool_use_id": name, "content": output});
        [
            record("assistant", json!([call])),
            record("user", json!([result])),
        ]
    };
    let mut records = vec![record("user", json!(text))];
    records.extend(call("Edit", json!({"file_path": format!("src/{n}.rs")})));
    records.extend(call("Bash", json!({"command": format!("make {n}")})));
    records.push(record("assistant", json!(text)));
    records
}

fn codex(n: usize, text: &str, output: &str) -> Vec<Value> {
    let items = [
        json!({"type": "UserMessage", "content": [{"text": text}]}),
        json!({"type": "FileChange", "changes": {format!("src/{n}.rs"): {}}}),
        json!({"type": "CommandExecution", "command": ["make", n.to_string()], "exit_code": 1, "stdout": output}),
        json!({"type": "AgentMessage", "content": [{"text": text}]}),
    ];
    let record =
        |item| json!({"type": "event_msg", "payload": {"type": "item_completed", "item": item}});
    items.map(record).into()
}

fn gemini(n: usize, text: &str, output: &str) -> Vec<Value> {
    let result = json!([{"functionResponse": {"response": {"output": output}}}]);
    let calls = json!([
        {"name": "replace", "args": {"file_path": format!("src/{n}.rs")}, "status": "success"},
        {"name": "run_shell_command", "args": {"command": "make"}, "status": "success", "result": result},
    ]);
    vec![
        json!({"id": format!("u{n}"), "type": "user", "content": text}),
        json!({"id": format!("g{n}"), "type": "gemini", "content": text, "toolCalls": calls}),
    ]
}

pub fn all() {
    let repo = Repo::new();
    repo.run(BINARY, "add Retry --alias retry --claim");
    let mut random = fastrand::Rng::with_seed(4);
    let [text, usual, huge] = [100, 1000, 2_500_000].map(|count| words(&mut random, count));
    for (name, turn) in [
        ("Claude Code", claude as Turn),
        ("Codex", codex),
        ("Gemini CLI", gemini),
    ] {
        let file = std::fs::File::create(repo.home.path().join("session.jsonl")).unwrap();
        let mut file = BufWriter::new(file);
        let (mut written, mut n) = (0, 0);
        while written < SIZE {
            let output = if n % 10_000 == 0 { &huge } else { &usual };
            for record in turn(n, &text, output) {
                let line = format!("{record}\n");
                file.write_all(line.as_bytes()).unwrap();
                written += line.len();
            }
            n += 1;
        }
        drop(file);
        let args = "rescue retry --dry-run --transcript ../session.jsonl";
        let time = repo.run(BINARY, args);
        println!(
            "{name}, {n} turns: {time:.0} ms, peak {:?} MB",
            repo.memory(args)
        );
    }
}
