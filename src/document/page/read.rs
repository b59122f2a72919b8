//! HANDOFF.md as entries. Faults are reported, never fatal, and text that fits no field is kept.

use std::collections::HashMap;

use pulldown_cmark::HeadingLevel;

use super::{escape, heading};
use crate::document::contents::Contents;
use crate::document::entry::{Entry, Stamp, plain_status};
use crate::document::freeform::{self, NamedHeadings};
use crate::document::line::{Line, Role, classify};
use crate::model::text::slug;
use crate::model::{Facts, Priority, TaskState, Timestamp};

const NEXT_ACTION: &str = "next action:";

/// Whether some of it is in the grammar.
pub fn has_entries(lines: &[Line<'_>]) -> bool {
    entry_level(lines).is_some()
}

pub fn read(text: &str, named: &NamedHeadings) -> Contents {
    read_lines(&classify(&crate::document::plain(text)), named)
}

pub fn read_lines(lines: &[Line<'_>], named: &NamedHeadings) -> Contents {
    let level = entry_level(lines);
    let has_state = lines
        .iter()
        .any(|line| matches!(line.labelled(), Some((label, "")) if label == "state"));

    let mut entries = Vec::new();
    let mut loose = String::new();
    let mut loose_lines = Vec::new();
    let begins_section = |line: &Line<'_>| match (line.heading_level(), level) {
        (Some(found), Some(level)) => found <= level,
        _ => false,
    };
    for section in lines.chunk_by(|_, next| !begins_section(next)) {
        let first = section[0];
        if level.is_some() && first.heading_level() == level {
            let entry = heading::read(first.heading(), first.number);
            // In a ledger a dated heading is an entry even with nothing below it. In a log it is
            // only a day.
            let is_entry =
                section.iter().any(Line::is_marker) || (has_state && entry.date.is_some());
            if is_entry && !entry.title.is_empty() {
                entries.push(Reader::new(entry, section).read(&section[1..]));
                continue;
            }
        }
        for line in section {
            loose.extend([&with_markdown_bullet(line), "\n"]);
            loose_lines.push(line.number);
        }
    }
    let mut page = freeform::read(&loose, &loose_lines, named, |heading| {
        heading::read(heading, 0).date
    });
    page.entries.extend(entries);
    page.entries.sort_by_key(|entry| entry.line);
    page
}

/// A list that is pasted from a chat or a word processor has bullets that Markdown does not know.
fn with_markdown_bullet(line: &Line<'_>) -> String {
    let text = line.text.trim_end();
    match text.trim_start().split_once(' ') {
        Some((bullet @ ("•" | "◦" | "–"), _)) if line.role == Role::Text => {
            text.replacen(bullet, "-", 1)
        }
        _ => text.to_owned(),
    }
}

/// The level of the headings that begin entries: that of the one above the first `State:` or
/// `Steps:`.
fn entry_level(lines: &[Line<'_>]) -> Option<HeadingLevel> {
    let first = lines.iter().position(Line::is_marker)?;
    lines[..first].iter().rev().find_map(Line::heading_level)
}

/// Where the next line of prose goes.
#[derive(Clone, Copy, PartialEq)]
enum Destination {
    Boxes,
    Steps,
    Summary,
    NextAction,
    Body,
    Superseded,
    Verify,
    Note,
}

struct Reader<'a> {
    entry: Entry,
    stamp: HashMap<&'a str, &'a str>,
    destination: Destination,
    seen: Vec<String>,
    /// What the In progress and Completed boxes say.
    boxes: [Option<bool>; 2],
    lease: Option<(usize, String)>,
    /// Where the last line went that names a next action.
    next_action_in: Option<Destination>,
}

impl<'a> Reader<'a> {
    fn new(entry: Entry, section: &[Line<'a>]) -> Self {
        let stamp = section
            .iter()
            .rev()
            .find_map(Line::stamp)
            .unwrap_or_default();
        Self {
            entry,
            stamp,
            destination: Destination::Body,
            seen: Vec::new(),
            boxes: [None; 2],
            lease: None,
            next_action_in: None,
        }
    }

    fn read(mut self, lines: &[Line<'a>]) -> Entry {
        for line in lines {
            if line.role == Role::UnclosedFence {
                self.fault(line.number, "a code fence is never closed");
            }
            if line.stamp().is_some() {
                self.destination = Destination::Body;
            } else if !self.read_label(line) && !self.read_checkbox(line) {
                self.read_prose(line);
            }
        }
        self.check();
        self.finish()
    }

    fn fault(&mut self, line: usize, fault: &str) {
        self.entry.faults.push(format!("line {line}: {fault}"));
    }

    fn read_label(&mut self, line: &Line<'a>) -> bool {
        let note = line
            .text
            .strip_prefix("Note (")
            .and_then(|rest| rest.split_once("): "));
        if let Some((who, text)) = note
            && let Some((at, by)) = who.split_once(' ')
            && let Ok(at) = at.parse()
        {
            self.entry
                .notes
                .push((escape::unescape(by), at, text.to_owned()));
            self.destination = Destination::Note;
            return true;
        }
        let Some((label, rest)) = line.labelled() else {
            return false;
        };
        let entry = &mut self.entry;
        let ours = !self.stamp.is_empty();
        let mut destination = Destination::Body;
        match (label.as_str(), rest) {
            ("state", "") => destination = Destination::Boxes,
            ("steps", "") => destination = Destination::Steps,
            ("status", _) => destination = Destination::Summary,
            ("next-action", _) if ours => destination = Destination::NextAction,
            ("next-action", _) => {
                self.destination = Destination::Summary;
                self.append(format!("Next action: {rest}").trim_end());
                return true;
            }
            ("task", _)
                if entry.alias.is_none()
                    && pair(rest, "id").is_some_and(|id| !id.contains(' ')) =>
            {
                entry.alias = pair(rest, "id").map(str::to_owned);
            }
            ("lease", _) => self.read_lease(line, rest),
            ("assigned", _) => {
                entry.paths.extend(list(rest, "paths"));
                entry.needs.extend(list(rest, "needs"));
                self.keep(line);
            }
            ("superseded", _) if ours => destination = Destination::Superseded,
            ("verify", _) if ours => {
                entry.verify.push(String::new());
                destination = Destination::Verify;
            }
            ("alias", _) if ours => entry.alias = Some(escape::unescape(rest)),
            ("branch", _) if ours => entry.branch = Some(escape::unescape(rest)),
            ("criterion", _) if ours => entry.criteria.push(escape::unescape(rest)),
            ("path", _) if ours => entry.paths.push(escape::unescape(rest)),
            ("needs", _) if ours => entry.needs.push(escape::unescape(rest)),
            ("label", _) if ours => entry.add_labels(&escape::unescape(rest)),
            ("details" | "commit", _) if ours => {}
            _ => return false,
        }
        self.destination = destination;
        if !matches!(
            destination,
            Destination::Body | Destination::Boxes | Destination::Steps
        ) || label == "details"
        {
            self.append(rest);
        }
        self.seen.push(label);
        true
    }

    fn read_lease(&mut self, line: &Line<'a>, rest: &str) {
        if self.lease.is_some() {
            self.fault(line.number, "the lease is repeated");
            self.keep(line);
            return;
        }
        // A name may hold a semicolon, so all that stands before `expires` is tried first.
        let owner = rest
            .rsplit_once("; expires")
            .and_then(|(before, _)| before.strip_prefix("owner="));
        let owner = owner.or(pair(rest, "owner"));
        let expires = pair(rest, "expires").and_then(|time| time.parse::<Timestamp>().ok());
        if let (Some(owner), Some(expires)) = (owner, expires) {
            self.lease = Some((line.number, escape::unescape(owner)));
            self.entry.lease = Some(expires);
        } else {
            self.fault(line.number, "the lease is malformed");
            self.keep(line);
        }
    }

    fn read_checkbox(&mut self, line: &Line<'a>) -> bool {
        let Some((text, checked)) = line.checkbox().filter(|(text, _)| !text.is_empty()) else {
            return false;
        };
        let which = ["in-progress", "completed"]
            .iter()
            .position(|name| slug(text) == *name);
        match (self.destination, which) {
            (Destination::Boxes, Some(which)) => {
                if let Some(earlier) = self.boxes[which].replace(checked) {
                    let how = if earlier == checked {
                        "is repeated"
                    } else {
                        "contradicts an earlier one"
                    };
                    self.fault(line.number, &format!("the {text} box {how}"));
                }
            }
            (Destination::Steps, _) => {
                let struck = text
                    .strip_prefix("~~")
                    .and_then(|rest| rest.strip_suffix("~~"));
                // On our own pages, a step is struck out if its task was completed without it.
                let (text, done) = match struck {
                    Some(struck) if !self.stamp.is_empty() => (struck, false),
                    _ => (text, checked),
                };
                self.entry.steps.push((escape::unescape(text), done));
            }
            _ => return false,
        }
        true
    }

    fn read_prose(&mut self, line: &Line<'a>) {
        let text = line.text.trim_end();
        match (self.destination, self.entry.steps.last_mut()) {
            (Destination::Steps, Some((step, _)))
                if text.starts_with([' ', '\t']) && line.role == Role::Text =>
            {
                step.extend([" ", text.trim_start()]);
            }
            (Destination::Boxes | Destination::Steps, _) if text.is_empty() => {}
            _ if self.stamp.is_empty() => self.append(text),
            _ => self.append(text.strip_prefix("> ").unwrap_or(text)),
        }
    }

    fn keep(&mut self, line: &Line<'a>) {
        self.destination = Destination::Body;
        self.append(line.text.trim());
    }

    fn append(&mut self, line: &str) {
        if self.stamp.is_empty() && line.to_ascii_lowercase().contains(NEXT_ACTION) {
            self.next_action_in = Some(self.destination);
        }
        let entry = &mut self.entry;
        let text = match self.destination {
            Destination::Summary => Some(&mut entry.summary),
            Destination::NextAction => Some(&mut entry.next_action),
            Destination::Superseded => Some(entry.superseded.get_or_insert_default()),
            Destination::Verify => entry.verify.last_mut(),
            Destination::Note => entry.notes.last_mut().map(|(_, _, text)| text),
            Destination::Boxes | Destination::Steps | Destination::Body => None,
        };
        let text = text.unwrap_or(&mut entry.body);
        if !text.is_empty() {
            text.push('\n');
        }
        text.push_str(line);
    }

    /// Reports where the entry breaks the grammar.
    fn check(&mut self) {
        let [begun, completed] = self.boxes.map(|checked| checked == Some(true));
        let has = |label: &str| self.seen.iter().any(|seen| seen == label);
        let steps = &self.entry.steps;
        let checks = [
            (!has("state"), "there is no State"),
            (!has("steps"), "there is no Steps"),
            (!has("status"), "there is no Status"),
            (has("steps") && steps.is_empty(), "there are no steps"),
            (
                has("state") && self.boxes[0].is_none(),
                "the In progress box is missing",
            ),
            (
                has("state") && self.boxes[1].is_none(),
                "the Completed box is missing",
            ),
            (
                completed && !begun,
                "Completed is checked without In progress",
            ),
            (
                completed && !has("superseded") && steps.iter().any(|(_, done)| !done),
                "it is completed with unchecked steps",
            ),
            (
                !begun && !completed && steps.iter().any(|(_, done)| *done),
                "it is pending with checked steps",
            ),
        ];
        for (broken, fault) in checks {
            if broken {
                self.fault(self.entry.line, fault);
            }
        }
        if let Some((line, holder)) = self.lease.take() {
            let is_owners = self
                .entry
                .owner
                .as_ref()
                .is_some_and(|owner| owner.to_lowercase() == holder.to_lowercase());
            if completed {
                self.fault(line, "a completed task has a lease");
                self.entry.lease = None;
            } else if !is_owners {
                self.fault(line, "the lease is not the owner's");
                self.entry.lease = None;
            }
        }
    }

    fn finish(mut self) -> Entry {
        let stamped = |key: &str| self.stamp.get(key).copied();
        let entry = &mut self.entry;
        let [begun, completed] = self.boxes.map(|checked| checked == Some(true));
        // The boxes cannot show testing or deferred, so those stand as long as the boxes are as
        // written.
        let stamped_state = stamped("state").and_then(|state| state.parse().ok());
        let state = match stamped_state {
            _ if completed => TaskState::Completed,
            Some(TaskState::Testing) if begun => TaskState::Testing,
            Some(TaskState::Deferred) if begun == entry.steps.iter().any(|(_, done)| *done) => {
                TaskState::Deferred
            }
            _ if begun => TaskState::InProgress,
            _ => TaskState::Pending,
        };
        entry.state = Some(state);
        match self.next_action_in {
            Some(Destination::Summary) => entry.next_action = take_next_action(&mut entry.summary),
            Some(_) => entry.next_action = take_next_action(&mut entry.body),
            None => {}
        }
        let notes = entry.notes.iter_mut().map(|(_, _, text)| text);
        let texts = [&mut entry.summary, &mut entry.next_action, &mut entry.body]
            .into_iter()
            .chain(notes);
        for text in texts.chain(&mut entry.verify).chain(&mut entry.superseded) {
            *text = escape::unescape(text.trim());
        }
        if stamped_state.is_some_and(|state| entry.summary == plain_status(state)) {
            entry.summary.clear();
        }
        if stamped("steps") == Some("none") && !entry.steps.is_empty() {
            entry.steps.remove(0);
        }
        entry.stamp = stamped("id")
            .and_then(|id| id.parse().ok())
            .map(|id| Stamp {
                id,
                facts: Facts(stamped("facts").unwrap_or_default().to_owned()),
                edits: stamped("edits").and_then(|edits| edits.parse().ok()),
                priority: stamped("priority")
                    .and_then(|level| level.parse().ok())
                    .map(Priority)
                    .unwrap_or_default(),
                parent: stamped("parent").and_then(|parent| parent.parse().ok()),
                estimate: stamped("estimate").and_then(|estimate| estimate.parse().ok()),
                until: stamped("until").and_then(|until| until.parse().ok()),
            });
        entry.alias.take_if(|label| stamped("id") == Some(label));
        self.entry
    }
}

/// Takes the last next action out of a log that people add to. It ends with its paragraph.
fn take_next_action(text: &mut String) -> String {
    let Some(start) = text.to_ascii_lowercase().rfind(NEXT_ACTION) else {
        return String::new();
    };
    let rest = text[start + NEXT_ACTION.len()..].trim_start_matches(['*', ' ', '\n']);
    let (action, after) = rest.split_once("\n\n").unwrap_or((rest, ""));
    let action = action.to_owned();
    *text = format!(
        "{}\n\n{after}",
        text[..start].trim_end_matches(['*', ' ', '\n'])
    );
    action
}

/// The value of `key` in `a=1; b=2`.
fn pair<'t>(pairs: &'t str, key: &str) -> Option<&'t str> {
    let mut pairs = pairs.split(';').filter_map(|pair| pair.split_once('='));
    pairs
        .find(|(name, _)| name.trim().eq_ignore_ascii_case(key))
        .map(|(_, value)| value.trim())
}

/// The items of `key` in `a=1,2; b=3`.
fn list(pairs: &str, key: &str) -> Vec<String> {
    let items = pair(pairs, key)
        .unwrap_or_default()
        .split(',')
        .map(str::trim);
    items
        .filter(|item| !item.is_empty())
        .map(str::to_owned)
        .collect()
}
