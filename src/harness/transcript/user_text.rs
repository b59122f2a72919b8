//! Telling what the user typed from what a harness sends in the user's name.

use super::entry::{Entry, bounded};

/// How a message begins that is all the harness's. Several hold a command's output.
const OPENINGS: [&str; 12] = [
    "<command-",
    "<local-command-",
    "<bash-",
    "<task-notification",
    "<teammate-message",
    "<user_shell_command",
    "[Request interrupted",
    "Caveat: The messages below",
    "Stop hook feedback:",
    "Operation stopped by hook:",
    "System: Please continue",
    "I ran the following shell command:",
];

/// The elements that a harness adds to a message.
const ELEMENTS: [&str; 10] = [
    "system-reminder",
    "user-prompt-submit-hook",
    "ide_opened_file",
    "ide_selection",
    "ide_diagnostics",
    "session_context",
    "hook_context",
    "hook_prompt",
    "environment_context",
    "subagent_notification",
];

/// Codex's editor extension puts the open files before this, and Gemini CLI the files that a
/// message names after that.
const REQUEST_BEGINS: &str = "## My request for Codex:";
const FILES_BEGIN: &str = "--- Content from referenced files ---";

/// The request among the parts of a message, if there is one.
pub fn request(parts: &[String]) -> Option<Entry> {
    let parts = Vec::from_iter(parts.iter().filter_map(|part| typed(part)));
    let whole = parts.join("\n\n");
    let after_context = whole.rsplit(REQUEST_BEGINS).next()?;
    bounded(after_context.split(FILES_BEGIN).next()?).map(Entry::Request)
}

fn typed(part: &str) -> Option<String> {
    let mut text = part.to_owned();
    for name in ELEMENTS {
        text = without_element(&text, name);
    }
    let text = text.trim();
    // Claude Code's own commands, such as /clear, begin with their name instead.
    if text.starts_with("<command-message>") {
        let arguments = content_of(text, "command-args").unwrap_or_default();
        return Some(format!("{} {arguments}", content_of(text, "command-name")?));
    }
    let is_harnesses = OPENINGS.iter().any(|opening| text.starts_with(opening));
    (!is_harnesses).then(|| text.to_owned())
}

fn without_element(text: &str, name: &str) -> String {
    let end = format!("</{name}>");
    let start = format!("<{name}");
    let mut pieces = text.split(&start);
    let before = pieces.next().unwrap_or_default();
    let after_each = pieces.filter_map(|piece| Some(piece.split_once(&end)?.1));
    [before].into_iter().chain(after_each).collect()
}

pub fn content_of<'t>(text: &'t str, element: &str) -> Option<&'t str> {
    let (_, rest) = text.split_once(&format!("<{element}>"))?;
    rest.split(&format!("</{element}>")).next()
}
