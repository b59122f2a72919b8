//! Claude Code's records.

use std::collections::VecDeque;

use indexmap::IndexMap;

use super::entry::{Entry, Failure, Listener, OpenCalls, Outcome, Step, StepState, bounded};
use super::json::Object;
use super::user_text;
use crate::harness::Harness;
use crate::model::text::slug;
use crate::model::{Sum, Tokens, Usage, limits};

/// The model of a record that no model wrote.
const SYNTHETIC: &str = "<synthetic>";
const SUMMARY_BEGINS: &str = "This session is being continued from a previous conversation";
/// The numbered sections of a summary that say least, or what the rest of a rescue says too.
const LESSER_SECTIONS: [&str; 3] = [
    "key-technical-concepts",
    "files-and-code-sections",
    "all-user-messages",
];
/// What follows a summary or a plan, for the model that goes on from it.
const POSTSCRIPTS: [&str; 3] = [
    "\nIf you need specific details from before",
    "\nPlease continue the conversation",
    "\nContinue the conversation from where",
];
const REFUSAL_BEGINS: &str = "The user doesn't want to proceed";
const MOST_QUEUED: usize = 20;

#[derive(Default)]
pub struct Records {
    /// Whether the transcript is a subagent's own, as its first message says.
    is_subagents: Option<bool>,
    calls: OpenCalls<Call>,
    /// The list that `TaskCreate` and `TaskUpdate` keep, by id.
    tasks: IndexMap<String, Step>,
    /// What the user has typed while the agent was at work.
    queue: VecDeque<String>,
}

enum Call {
    Edit(String),
    Command { line: String, in_background: bool },
    NewTask(Step),
    Question(String),
}

impl Records {
    pub fn read(&mut self, row: &Object<'_>, out: &mut dyn Listener) {
        let at = row.word("timestamp").parse().ok();
        out.hear(Entry::Record(Harness::Claude, at));
        match row.word("type") {
            "user" | "assistant" => self.read_message(row, out),
            // A subagent's messages, in releases that repeat them in its parent's transcript.
            "progress" => {
                let message = row.object("data").object("message").object("message");
                self.read_tools_of_subagent(&message, out);
            }
            "queue-operation" => self.read_queue(row, out),
            "attachment" => {
                let attachment = row.object("attachment");
                if attachment.word("type") == "queued_command" {
                    out.hear_all(user_text::request(&attachment.texts("prompt")));
                }
            }
            _ => {}
        }
    }

    pub fn finish(mut self, out: &mut dyn Listener) {
        out.hear_all(self.calls.close_all().filter_map(Call::unanswered));
        for text in self.queue {
            out.hear_all(user_text::request(&[text]));
        }
    }

    fn read_message(&mut self, row: &Object<'_>, out: &mut dyn Listener) {
        let message = row.object("message");
        let is_sidechain = row.flag("isSidechain");
        let is_own = *self.is_subagents.get_or_insert(is_sidechain) == is_sidechain;
        if row.word("type") == "assistant" {
            read_usage(row, &message, out);
        }
        if !is_own {
            return self.read_tools_of_subagent(&message, out);
        }
        out.hear_all(is_sidechain.then_some(Entry::Subagent));
        out.hear_all(row.text("cwd").map(Entry::Folder));
        let texts = message.texts("content");
        if row.word("type") == "user" {
            let entries = from_user(row, &texts);
            // A call that a crash left open belongs before the request that resumed the session.
            if !entries.is_empty() && message.text("content").is_some() {
                out.hear_all(self.calls.close_all().filter_map(Call::unanswered));
            }
            out.hear_all(entries);
        } else if row.flag("isApiErrorMessage") {
            let description = [row.word("error"), &texts.concat()].join(" ");
            out.hear(Entry::Failure(Failure::of(&description)));
        } else if message.word("model") != SYNTHETIC {
            out.hear_all(Entry::words(&texts));
        }
        for block in message.objects("content") {
            match block.word("type") {
                "tool_use" => self.read_call(&block, out),
                "tool_result" => self.read_result(&block, &row.object("toolUseResult"), out),
                _ => {}
            }
        }
    }

    /// Of what a subagent did, only its edits are the session's.
    fn read_tools_of_subagent(&mut self, message: &Object<'_>, out: &mut dyn Listener) {
        for block in message.objects("content") {
            if block.word("type") == "tool_result" {
                if let Some(Call::Edit(path)) = self.calls.close(block.word("tool_use_id"))
                    && !block.flag("is_error")
                {
                    out.hear(Entry::Edit(path));
                }
            } else if edited_file(&block).is_some() {
                self.read_call(&block, out);
            }
        }
    }

    fn read_call(&mut self, block: &Object<'_>, out: &mut dyn Listener) {
        let input = block.object("input");
        let text = |key| bounded(&input.text(key)?);
        let call = match block.word("name") {
            "Bash" | "PowerShell" => text("command").map(|line| Call::Command {
                line,
                in_background: input.flag("run_in_background"),
            }),
            "TaskCreate" => Step::new(input.text("subject"), "pending").map(Call::NewTask),
            "AskUserQuestion" => {
                let questions = input.objects("questions");
                let questions = Vec::from_iter(questions.filter_map(|one| one.text("question")));
                bounded(&questions.join("\n")).map(Call::Question)
            }
            "TaskUpdate" => return self.update_task(&input, out),
            "TodoWrite" => {
                let step = |todo: Object<'_>| Step::new(todo.text("content"), todo.word("status"));
                let steps = input.objects("todos").filter_map(step);
                return out.hear(Entry::Steps(steps.collect()));
            }
            "ExitPlanMode" => return out.hear_all(text("plan").map(Entry::Plan)),
            _ => edited_file(block).map(Call::Edit),
        };
        let dropped = call.and_then(|call| self.calls.open(block.word("id"), call));
        out.hear_all(dropped.and_then(Call::unanswered));
    }

    fn read_result(&mut self, block: &Object<'_>, details: &Object<'_>, out: &mut dyn Listener) {
        let call = self.calls.close(block.word("tool_use_id"));
        if block.flag("is_error") {
            return out.hear_all(of_error(call, &block.texts("content").concat()));
        }
        match call {
            Some(Call::Edit(path)) => out.hear(Entry::Edit(path)),
            Some(Call::Command {
                line,
                in_background,
            }) => {
                let has_ended = !in_background && !details.has("backgroundTaskId");
                let outcome = if has_ended {
                    Outcome::Passed
                } else {
                    Outcome::Unknown
                };
                out.hear(Entry::Command(line, outcome));
            }
            Some(Call::NewTask(step)) => {
                let id = task_id(&details.object("task"), "id");
                let id = id.unwrap_or_else(|| (self.tasks.len() + 1).to_string());
                if self.tasks.len() == limits::STEPS.most {
                    self.tasks.shift_remove_index(0);
                }
                self.tasks.insert(id, step);
                self.tell_tasks(out);
            }
            Some(Call::Question(question)) => {
                let answers = details.get::<IndexMap<String, String>>("answers");
                let answers = Vec::from_iter(answers.unwrap_or_default().into_values());
                out.hear(Entry::Words(question));
                out.hear_all(user_text::request(&answers));
            }
            None => {}
        }
    }

    fn update_task(&mut self, input: &Object<'_>, out: &mut dyn Listener) {
        let Some(step) = task_id(input, "taskId").and_then(|id| self.tasks.get_mut(&id)) else {
            return;
        };
        if input.has("status") {
            step.state = StepState::of(input.word("status"));
        }
        if let Some(subject) = input.text("subject").as_deref().and_then(bounded) {
            step.text = subject;
        }
        self.tell_tasks(out);
    }

    fn tell_tasks(&self, out: &mut dyn Listener) {
        out.hear(Entry::Steps(self.tasks.values().cloned().collect()));
    }

    /// A message that is dequeued gets a record of its own. One that is removed went to the model
    /// in the middle of a turn, and may have none.
    fn read_queue(&mut self, row: &Object<'_>, out: &mut dyn Listener) {
        match row.word("operation") {
            "enqueue" if self.queue.len() < MOST_QUEUED => {
                let text = bounded(&row.texts("content").join("\n\n"));
                self.queue.push_back(text.unwrap_or_default());
            }
            "remove" => {
                let removed = Vec::from_iter(self.queue.pop_front());
                out.hear_all(user_text::request(&removed));
            }
            "dequeue" => drop(self.queue.pop_front()),
            "popAll" => self.queue.clear(),
            _ => {}
        }
    }
}

impl Call {
    fn unanswered(self) -> Option<Entry> {
        match self {
            Self::Edit(path) => Some(Entry::Edit(path)),
            Self::Command { line, .. } => Some(Entry::Command(line, Outcome::Unknown)),
            Self::Question(question) => Some(Entry::Words(question)),
            Self::NewTask(_) => None,
        }
    }
}

fn read_usage(row: &Object<'_>, message: &Object<'_>, out: &mut dyn Listener) {
    let Some(id) = message.text("id").filter(|_| message.has("usage")) else {
        return;
    };
    let agent = row.text("agentId").or(row.text("sessionId"));
    out.hear_all(agent.and_then(|id| id.parse().ok()).map(Entry::Agent));
    if message.word("model") == SYNTHETIC {
        return;
    }
    let counts = message.object("usage");
    let tokens = |key| counts.get::<Tokens>(key).unwrap_or_default();
    out.hear(Entry::Response {
        id: Sum::derived(&[&id]),
        usage: Usage {
            input: tokens("input_tokens"),
            output: tokens("output_tokens"),
            cache_creation: tokens("cache_creation_input_tokens"),
            cache_read: tokens("cache_read_input_tokens"),
            unsplit: Tokens(0),
        },
        model: message.word("model").parse().ok(),
    });
}

fn from_user(row: &Object<'_>, texts: &[String]) -> Vec<Entry> {
    let whole = texts.join("\n\n");
    if row.flag("isCompactSummary") || whole.starts_with(SUMMARY_BEGINS) {
        return Vec::from_iter(bounded(&summary_in(&whole)).map(Entry::Summary));
    }
    if row.flag("isMeta") {
        return Vec::new();
    }
    let Some(plan) = row.text("planContent") else {
        return Vec::from_iter(user_text::request(texts));
    };
    let request = user_text::request(&[without_postscript(&whole).to_owned()]);
    request
        .into_iter()
        .chain(bounded(&plan).map(Entry::Plan))
        .collect()
}

/// A summary without the model's notes for it, and without what the harness puts around it.
fn summary_in(message: &str) -> String {
    let mut text = message;
    if let Some((_, summary)) = text.split_once("\nSummary:") {
        text = summary;
    } else if text.starts_with(SUMMARY_BEGINS) {
        text = text.split_once('\n').map_or(text, |(_, rest)| rest);
    }
    let mut is_lesser = false;
    let lines = without_postscript(text).split_inclusive('\n');
    let kept = lines.filter(|line| {
        if let Some((number, title)) = line.split_once(". ")
            && number
                .trim_start_matches(['#', '*'])
                .trim_end()
                .parse::<u8>()
                .is_ok()
        {
            is_lesser = LESSER_SECTIONS
                .iter()
                .any(|lesser| slug(title).starts_with(lesser));
        }
        !is_lesser
    });
    kept.collect()
}

fn without_postscript(mut text: &str) -> &str {
    for postscript in POSTSCRIPTS {
        text = text.split(postscript).next().unwrap_or_default();
    }
    text
}

/// What a result that is marked as an error stands for. Most say that the tool never ran.
fn of_error(call: Option<Call>, said: &str) -> Option<Entry> {
    if said.starts_with(REFUSAL_BEGINS) {
        let (_, instead) = said.split_once("the user said:")?;
        return user_text::request(&[instead.to_owned()]);
    }
    let Call::Command { line, .. } = call? else {
        return None;
    };
    let first = said.lines().next()?;
    let outcome = match Outcome::of_line(first, "Exit code") {
        Some(outcome) => outcome,
        None if first.starts_with("Command timed out") => Outcome::Failed { code: None },
        None => return None,
    };
    Some(Entry::Command(line, outcome))
}

fn edited_file(block: &Object<'_>) -> Option<String> {
    let key = match block.word("name") {
        "Edit" | "MultiEdit" | "Write" => "file_path",
        "NotebookEdit" => "notebook_path",
        _ => return None,
    };
    bounded(&block.object("input").text(key)?)
}

fn task_id(object: &Object<'_>, key: &str) -> Option<String> {
    let number = || object.get::<u64>(key).map(|id| id.to_string());
    object.text(key).or_else(number)
}
