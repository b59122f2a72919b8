//! Gemini CLI's records.
//!
//! A later record can replace a message or take it back, so the newest messages are held until
//! enough others have followed.

use indexmap::IndexMap;

use super::entry::{Entry, Failure, Listener, Outcome, Step, bounded};
use super::json::Object;
use super::user_text;
use crate::harness::Harness;
use crate::model::{Digest, Sum, Tokens, Usage};

const MOST_HELD: usize = 500;
const MOST_BYTES_HELD: usize = 8 << 20;
const DEEPEST_PROJECT: usize = 30;

#[derive(Default)]
pub struct Records {
    /// The entries of each message that is held, by its id.
    held: IndexMap<String, Held>,
    /// The message with a request that was taken back unanswered. It stands until the next one.
    unanswered: Option<String>,
    /// The digest of the project's folder, which is all that is recorded of it, until an edit has
    /// shown which folder that is.
    pub project: Option<Digest>,
}

struct Held {
    entries: Vec<Entry>,
    bytes: usize,
}

impl Records {
    pub fn recognises(row: &Object<'_>) -> bool {
        // Claude Code has records with an id and with messages too.
        if row.has("type") {
            return row.has("id") && !row.has("message") && !row.has("sessionId");
        }
        let keys = ["projectHash", "messages", "$set", "$rewindTo"];
        keys.iter().any(|key| row.has(key))
    }

    pub fn read(&mut self, row: &Object<'_>, out: &mut dyn Listener) {
        out.hear_all(row.word("sessionId").parse().ok().map(Entry::Agent));
        self.project = row.get("projectHash").or(self.project);
        let set = row.object("$set");
        if let Some(id) = row.text("$rewindTo") {
            self.rewind(&id, out);
        } else if set.has("messages") {
            self.replace_all(&set, out);
        } else {
            self.hold(row, out);
        }
        for message in row.objects("messages") {
            self.hold(&message, out);
        }
    }

    pub fn finish(mut self, out: &mut dyn Listener) {
        self.release(out);
    }

    fn hold(&mut self, message: &Object<'_>, out: &mut dyn Listener) {
        let Some(id) = message.text("id") else {
            return;
        };
        let entries = entries_of(message);
        if let Some(folder) = entries.iter().find_map(|entry| self.project_above(entry)) {
            self.project = None;
            out.hear(Entry::Folder(folder));
        }
        if entries
            .iter()
            .any(|entry| matches!(entry, Entry::Request(_)))
            && let Some(given_up) = self.unanswered.take()
            && let Some(position) = self.held.get_index_of(&given_up)
        {
            self.take_back(position, out);
        }
        let bytes = id.len() + entries.iter().map(Entry::bytes).sum::<usize>();
        self.held.insert(id, Held { entries, bytes });
        while self.is_full()
            && let Some((_, oldest)) = self.held.shift_remove_index(0)
        {
            out.hear_all(oldest.entries);
        }
    }

    fn is_full(&self) -> bool {
        let bytes: usize = self.held.values().map(|held| held.bytes).sum();
        self.held.len() > MOST_HELD || bytes > MOST_BYTES_HELD
    }

    fn project_above(&self, entry: &Entry) -> Option<String> {
        let (Entry::Edit(path), Some(project)) = (entry, self.project) else {
            return None;
        };
        let folders = path.match_indices(['/', '\\']).map(|(end, _)| &path[..end]);
        let mut folders = folders.take(DEEPEST_PROJECT);
        folders
            .find(|folder| Digest::of(folder) == project)
            .map(str::to_owned)
    }

    fn release(&mut self, out: &mut dyn Listener) {
        out.hear_all(self.held.drain(..).flat_map(|(_, held)| held.entries));
    }

    fn rewind(&mut self, id: &str, out: &mut dyn Listener) {
        let position = self.held.get_index_of(id).unwrap_or(0);
        let is_request = |held: &Held| matches!(held.entries[..], [_, Entry::Request(_)]);
        // Gemini CLI takes a request back by itself when the model does not answer it, and when it
        // is stopped in the work on its only one.
        let is_unanswered = position + 1 == self.held.len();
        let is_only = self.held.values().filter(|held| is_request(held)).count() == 1;
        if self.held.get(id).is_some_and(is_request) && (is_unanswered || is_only) {
            self.unanswered = Some(id.to_owned());
        } else {
            self.take_back(position, out);
        }
    }

    fn take_back(&mut self, position: usize, out: &mut dyn Listener) {
        let taken_back = self.held.split_off(position).into_values();
        out.hear_all(taken_back.flat_map(|held| held.entries).filter(is_spent));
    }

    /// What a summary has taken the place of did still happen.
    fn replace_all(&mut self, set: &Object<'_>, out: &mut dyn Listener) {
        let is_summary = |entry: &Entry| matches!(entry, Entry::Summary(_));
        let mut first_two = set.objects("messages").take(2);
        if first_two.any(|message| entries_of(&message).iter().any(is_summary)) {
            self.release(out);
        }
        let replaced = self.held.drain(..).flat_map(|(_, held)| held.entries);
        out.hear_all(replaced.filter(is_spent));
        for message in set.objects("messages") {
            self.hold(&message, out);
        }
    }
}

/// Tokens stay spent when their message is taken back.
fn is_spent(entry: &Entry) -> bool {
    matches!(entry, Entry::Response { .. })
}

fn entries_of(message: &Object<'_>) -> Vec<Entry> {
    let at = message.word("timestamp").parse().ok();
    let mut entries = vec![Entry::Record(Harness::Gemini, at)];
    let texts = message.texts("content");
    match message.word("type") {
        "user" => entries.extend(from_user(message, &texts)),
        "gemini" => {
            entries.extend(response(message));
            entries.extend(Entry::words(&texts));
            entries.extend(
                message
                    .objects("toolCalls")
                    .filter_map(|call| of_call(&call)),
            );
        }
        "error" => entries.push(Entry::Failure(Failure::of(&texts.concat()))),
        _ => {}
    }
    entries
}

fn from_user(message: &Object<'_>, texts: &[String]) -> Option<Entry> {
    if let Some(summary) = user_text::content_of(&texts.concat(), "state_snapshot") {
        return bounded(summary).map(Entry::Summary);
    }
    // The results of tools come as the user's too, some of them with text beside them.
    let mut parts = message.objects("content");
    if parts.any(|part| part.has("functionResponse")) {
        return None;
    }
    if message.has("displayContent") {
        return user_text::request(&message.texts("displayContent"));
    }
    user_text::request(texts)
}

fn response(message: &Object<'_>) -> Option<Entry> {
    if !message.has("tokens") {
        return None;
    }
    let counts = message.object("tokens");
    let count = |key| counts.get::<u64>(key).unwrap_or(0);
    Some(Entry::Response {
        id: Sum::derived(&[message.word("id")]),
        usage: Usage {
            input: Tokens(count("input").saturating_sub(count("cached"))),
            output: Tokens(count("output").saturating_add(count("thoughts"))),
            cache_read: Tokens(count("cached")),
            ..Usage::default()
        },
        model: message.word("model").parse().ok(),
    })
}

fn of_call(call: &Object<'_>) -> Option<Entry> {
    let arguments = call.object("args");
    let text = |key| bounded(&arguments.text(key)?);
    match (call.word("name"), call.word("status")) {
        (_, "cancelled") => None,
        ("run_shell_command", status) => {
            Some(Entry::Command(text("command")?, outcome(call, status)))
        }
        (_, "error") => None,
        ("write_file" | "replace", _) => text("file_path").map(Entry::Edit),
        ("write_todos", _) => {
            let step = |todo: Object<'_>| Step::new(todo.text("description"), todo.word("status"));
            let steps = arguments.objects("todos").filter_map(step);
            Some(Entry::Steps(steps.collect()))
        }
        _ => None,
    }
}

/// A command that exits with an error is still a call that succeeded. Its code follows its output.
fn outcome(call: &Object<'_>, status: &str) -> Outcome {
    let stated = call.objects("result").find_map(|part| {
        let response = part.object("functionResponse").object("response");
        let output = response.text("output")?;
        let mut last_lines = output.lines().rev().take(6);
        last_lines.find_map(|line| Outcome::of_line(line, "Exit Code:"))
    });
    stated.unwrap_or(match status {
        "success" => Outcome::Passed,
        "error" => Outcome::Failed { code: None },
        _ => Outcome::Unknown,
    })
}
