//! Codex's records, in both of its dialects: events that each have a type, and completed items.
//!
//! A newer release writes a call, its item and its output. The first of the last two closes the
//! call, so each counts once.

use super::entry::{Entry, Failure, Listener, OpenCalls, Outcome, Step, bounded};
use super::json::Object;
use super::user_text;
use crate::harness::Harness;
use crate::harness::payload::patched_file;
use crate::model::{Name, Sum, Timestamp, Tokens, Usage};

const SUMMARY_BEGINS: &str = "Another language model started to solve this problem";

#[derive(Default)]
pub struct Records {
    thread: Option<String>,
    /// When it was forked. A fork begins by repeating its parent's records.
    fork: Option<Option<Timestamp>>,
    model: Option<Name>,
    /// Codex writes running totals.
    total: Option<Usage>,
    calls: OpenCalls<Call>,
    /// The commands that outlasted their calls, by the ids that `write_stdin` asks after.
    running: OpenCalls<String>,
}

enum Call {
    Patch(Vec<String>),
    Command(String),
}

impl Records {
    pub fn read(&mut self, row: &Object<'_>, out: &mut dyn Listener) {
        let at = row.word("timestamp").parse().ok();
        out.hear(Entry::Record(Harness::Codex, at));
        let payload = row.object("payload");
        match row.word("type") {
            "session_meta" if self.thread.is_none() => {
                let is_subagent = payload.object("source").has("subagent");
                out.hear_all(is_subagent.then_some(Entry::Subagent));
                self.fork = (is_subagent || payload.has("forked_from_id")).then_some(at);
                self.thread = payload.text("id");
                out.hear_all(payload.word("id").parse().ok().map(Entry::Agent));
                out.hear_all(payload.text("cwd").map(Entry::Folder));
            }
            "turn_context" => {
                self.model = payload.word("model").parse().ok().or(self.model.take());
                out.hear_all(payload.text("cwd").map(Entry::Folder));
            }
            "compacted" => out.hear_all(summary(&payload)),
            "response_item" => self.read_response_item(&payload, out),
            "event_msg" => {
                out.hear_all(self.response(&payload.object("info"), at));
                self.read_event(&payload, out);
            }
            _ => {}
        }
    }

    pub fn finish(mut self, out: &mut dyn Listener) {
        for call in self.calls.close_all() {
            out.hear_all(call.entries(Outcome::Unknown));
        }
    }

    fn read_event(&mut self, event: &Object<'_>, out: &mut dyn Listener) {
        match event.word("type") {
            "user_message" => out.hear_all(user_text::request(&event.texts("message"))),
            "agent_message" => out.hear_all(Entry::words(&event.texts("message"))),
            "task_complete" => {
                out.hear_all(Entry::words(&event.texts("last_agent_message")));
                if event.has("error") {
                    out.hear(failure(&event.object("error")));
                }
            }
            "error" => out.hear(failure(event)),
            "patch_apply_end" => {
                let has_applied = event.get("success").unwrap_or(true);
                self.read_changes(event, event.word("call_id"), has_applied, out);
            }
            "item_completed" => self.read_item(&event.object("item"), out),
            _ => {}
        }
    }

    fn read_item(&mut self, item: &Object<'_>, out: &mut dyn Listener) {
        let status = item.word("status");
        match item.word("type") {
            "UserMessage" => out.hear_all(user_text::request(&item.texts("content"))),
            "AgentMessage" => out.hear_all(Entry::words(&item.texts("content"))),
            "Plan" => out.hear_all(bounded(&item.texts("text").concat()).map(Entry::Plan)),
            "FileChange" => {
                let has_applied = !matches!(status, "failed" | "declined");
                self.read_changes(item, item.word("id"), has_applied, out);
            }
            "CommandExecution" => {
                self.calls.close(item.word("id"));
                if status != "declined"
                    && let Some(line) = command_line(item, "command")
                {
                    let outcome = item.get("exit_code").map(Outcome::of_code);
                    out.hear(Entry::Command(line, outcome.unwrap_or(Outcome::Unknown)));
                }
            }
            _ => {}
        }
    }

    fn read_changes(
        &mut self,
        record: &Object<'_>,
        call: &str,
        has_applied: bool,
        out: &mut dyn Listener,
    ) {
        self.calls.close(call);
        if !has_applied {
            return;
        }
        let changes = record.object("changes");
        for path in changes.keys() {
            out.hear(Entry::Edit(path.to_owned()));
            out.hear_all(changes.object(path).text("move_path").map(Entry::Edit));
        }
    }

    /// The user's messages are not taken from here, where Codex adds context in the user's name.
    fn read_response_item(&mut self, item: &Object<'_>, out: &mut dyn Listener) {
        match item.word("type") {
            "message" if item.word("role") == "assistant" => {
                out.hear_all(Entry::words(&item.texts("content")));
            }
            "function_call" | "custom_tool_call" => {
                let input = item.text("arguments").or(item.text("input"));
                let call = self.read_call(item.word("name"), &input.unwrap_or_default(), out);
                if let Some(dropped) =
                    call.and_then(|call| self.calls.open(item.word("call_id"), call))
                {
                    out.hear_all(dropped.entries(Outcome::Unknown));
                }
            }
            "function_call_output" | "custom_tool_call_output" => {
                if let Some(call) = self.calls.close(item.word("call_id")) {
                    self.read_output(call, &item.texts("output").join("\n"), out);
                }
            }
            _ => {}
        }
    }

    fn read_call(&mut self, tool: &str, input: &str, out: &mut dyn Listener) -> Option<Call> {
        let arguments = Object::parse(input).unwrap_or_default();
        match tool {
            "apply_patch" => {
                let patch = arguments.text("input");
                let lines = patch.as_deref().unwrap_or(input).lines();
                let files = lines.filter_map(patched_file).map(str::to_owned);
                Some(Call::Patch(files.collect()))
            }
            "exec_command" => command_line(&arguments, "cmd").map(Call::Command),
            "shell" | "shell_command" => command_line(&arguments, "command").map(Call::Command),
            "write_stdin" => {
                let process: u64 = arguments.get("session_id")?;
                self.running.close(&process.to_string()).map(Call::Command)
            }
            "update_plan" => {
                let step = |step: Object<'_>| Step::new(step.text("step"), step.word("status"));
                let steps = arguments.objects("plan").filter_map(step);
                out.hear(Entry::Steps(steps.collect()));
                None
            }
            _ => None,
        }
    }

    fn read_output(&mut self, call: Call, output: &str, out: &mut dyn Listener) {
        // The command's own output could say anything.
        let header = Vec::from_iter(output.lines().take_while(|line| *line != "Output:"));
        let process = header
            .iter()
            .find_map(|line| line.strip_prefix("Process running with session ID "));
        if let (Call::Command(line), Some(process)) = (&call, process) {
            self.running.open(process, line.clone());
        }
        let stated = header.iter().find_map(|line| {
            Outcome::of_line(line, "Exit code:")
                .or(Outcome::of_line(line, "Process exited with code"))
        });
        let in_json = || {
            let code = Object::parse(output)?.object("metadata").get("exit_code");
            code.map(Outcome::of_code)
        };
        let outcome = match (stated.or_else(in_json), &call) {
            (Some(outcome), _) => outcome,
            (None, Call::Patch(_)) if is_refusal(output) => Outcome::Failed { code: None },
            (None, _) => Outcome::Unknown,
        };
        out.hear_all(call.entries(outcome));
    }

    /// What was spent since the last running total.
    fn response(&mut self, info: &Object<'_>, at: Option<Timestamp>) -> Option<Entry> {
        let total = usage(info, "total_token_usage")?;
        let spent = match self.total.replace(total) {
            Some(before) if before.total() <= total.total() => {
                total.zip(before, u64::saturating_sub)
            }
            None if self.fork.is_none() => total,
            _ => usage(info, "last_token_usage").unwrap_or_default(),
        };
        // The parent's rows are copied at the moment of the fork, or keep their older times.
        let is_parents = at.is_some() && self.fork.is_some_and(|forked| at <= forked);
        if is_parents || spent == Usage::default() {
            return None;
        }
        let thread = self.thread.as_deref().unwrap_or_default();
        Some(Entry::Response {
            id: Sum::derived(&[thread, &serde_json::json!(total).to_string()]),
            usage: spent,
            model: self.model.clone(),
        })
    }
}

impl Call {
    fn entries(self, outcome: Outcome) -> Vec<Entry> {
        match (self, outcome) {
            (Self::Command(line), _) => vec![Entry::Command(line, outcome)],
            (Self::Patch(_), Outcome::Failed { .. }) => Vec::new(),
            (Self::Patch(files), _) => files.into_iter().map(Entry::Edit).collect(),
        }
    }
}

fn is_refusal(output_of_patch: &str) -> bool {
    let first = output_of_patch.lines().next().unwrap_or_default();
    let signs = ["failed", "rejected", "aborted"];
    signs.iter().any(|sign| first.to_lowercase().contains(sign))
}

/// A command that is given as a line, or as words that may only start a shell on one.
fn command_line(object: &Object<'_>, key: &str) -> Option<String> {
    let line = match object.get::<Vec<String>>(key).as_deref() {
        Some([_, flag, script]) if matches!(&**flag, "-c" | "-lc" | "-Command") => script.clone(),
        Some(words) => words.join(" "),
        None => object.text(key)?,
    };
    bounded(&line)
}

fn usage(info: &Object<'_>, key: &str) -> Option<Usage> {
    if !info.has(key) {
        return None;
    }
    let counts = info.object(key);
    let count = |key| counts.get::<u64>(key).unwrap_or(0);
    let cached = count("cached_input_tokens");
    Some(Usage {
        input: Tokens(count("input_tokens").saturating_sub(cached)),
        output: Tokens(count("output_tokens")),
        cache_read: Tokens(cached),
        ..Usage::default()
    })
}

fn summary(compacted: &Object<'_>) -> Option<Entry> {
    let message = compacted.text("message")?;
    let text = match message.split_once('\n') {
        Some((first, rest)) if first.starts_with(SUMMARY_BEGINS) => rest,
        _ => &message,
    };
    bounded(text).map(Entry::Summary)
}

fn failure(error: &Object<'_>) -> Entry {
    let message = error.text("message").unwrap_or_default();
    let description = [error.word("codex_error_info"), &message].join(" ");
    Entry::Failure(Failure::of(&description))
}
