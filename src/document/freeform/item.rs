//! One item of a list, or one subheading with its text, as a task.

use super::meaning::{is_urgency, meaning_of};
use crate::document::entry::Entry;
use crate::document::status;
use crate::document::title;
use crate::model::TaskState;
use crate::model::text::{is_among, slug};

/// The words before a colon with which an item tells about work, and does not ask for any.
const DETAILS: &str = "note notes file files location why reason context status owner effort \
    estimate priority impact problem cause root-cause see example details description goal risk \
    current expected where how what time dependencies depends-on";
/// An item says that there is nothing to list if it begins with one of the first, and its first
/// clause has no other words than the second.
const NOTHING: &str = "no none nothing tbd";
const NOTHING_MORE: &str = "active action actions at blocked blockers blocking currently do else \
    far follow for further here identified immediate in is issues items known left moment more \
    needed next now open other outstanding pending planned point present progress remaining remains \
    required right so steps tasks the this time to today up ups urgent work yet";
/// With a number, these stand before one piece of work. The others stand before a group.
const COUNTED: &str = "task step item";
const GROUPS: &str = "priority phase stage milestone week day part";

pub struct Item<'a> {
    /// The character in its box.
    pub checkbox: Option<char>,
    first_line: &'a str,
    /// Its first sentences, on one line.
    lead: String,
    rest: Vec<&'a str>,
}

impl<'a> Item<'a> {
    pub fn of(source: &'a str) -> Self {
        let text = title::after_bullet(source).unwrap_or(source);
        let (checkbox, text) = match title::after_checkbox(text) {
            Some((mark, text)) => (Some(mark), text),
            None => (None, text),
        };
        let mut lines = text.lines().peekable();
        let first_line = lines.peek().map_or("", |line| line.trim());
        let lead = title::unwrap_first(&mut lines);
        Self {
            checkbox,
            first_line,
            lead,
            rest: lines.collect(),
        }
    }

    /// Its text, if that could be no more than a heading for the items within it.
    pub fn label(&self) -> Option<String> {
        let text = title::without_bold(&self.lead);
        let text = text.trim_end_matches(':');
        let is_short =
            text.split(' ').count() <= 2 || meaning_of(text).is_some() || is_urgency(text);
        let has_more = text.contains(':') || text.split(' ').count() > 5;
        let is_label =
            self.checkbox.is_none() && is_short && !has_more && !title::is_imperative(text);
        is_label.then(|| text.to_owned())
    }

    pub fn is_detail(&self) -> bool {
        let label = self.lead.split_once(':').map(|(label, _)| slug(label));
        self.checkbox.is_none() && label.is_some_and(|label| is_among(DETAILS, &label))
    }

    /// Fills in the entry, and returns whether the item is a task. `listed_as` is the state that
    /// its list gives it.
    pub fn read_into(&self, entry: &mut Entry, listed_as: Option<TaskState>) -> bool {
        let marked = status::of_item(&self.lead);
        let state = match (self.checkbox, &marked, listed_as) {
            (Some('x'), _, _) => TaskState::Completed,
            (Some('-' | '~' | '/'), _, _) => TaskState::InProgress,
            (_, Some(marked), _) => marked.state,
            (None, None, Some(state)) => state,
            (Some(_), None, Some(state)) if state.is_open() => state,
            _ => TaskState::Pending,
        };
        let text = marked.as_ref().map_or(&*self.lead, |marked| marked.title);
        let (headline, more) = title::split(text);
        let asks = title::is_imperative(&headline);
        // "Backlog: open to ideas" is a report on the backlog.
        let is_report = self.checkbox.is_none()
            && marked
                .as_ref()
                .is_some_and(|marked| marked.is_category && marked.state == TaskState::Pending)
            && !slug(&self.lead).starts_with("todo");
        if says_nothing(&headline)
            || self.is_detail()
            || (self.checkbox.is_none() && is_prohibition(&headline))
            || (!asks && (is_report || headline.ends_with('?')))
        {
            return false;
        }
        entry.title = headline;
        let former_title =
            status::of_item(self.first_line).map_or(self.first_line, |marked| marked.title);
        entry.former_title = Some(former_title.to_owned());
        entry.add_text(&more);
        entry.add_text(marked.map_or("", |marked| marked.remark.trim()));
        entry.state = Some(state);
        entry.add_details(&self.rest);
        true
    }
}

/// Fills in the entry of a subheading that is a task, from the heading and the text below it.
pub fn read_section(entry: &mut Entry, heading: &str, text: &str, listed_as: TaskState) {
    let (_, words) = without_number(heading);
    let marked = status::of_item(&words);
    let state = marked.as_ref().map_or(listed_as, |marked| marked.state);
    entry.title = marked
        .as_ref()
        .map_or(&*words, |marked| marked.title)
        .to_owned();
    if entry.title.is_empty() {
        entry.title = heading.to_owned();
    }
    entry.add_text(marked.map_or("", |marked| marked.remark.trim()));
    // "Priority 1" is worth keeping, where a bare number is not.
    if let Some(prefix) = title::without_bold(heading).strip_suffix(&words)
        && prefix.contains(char::is_alphabetic)
    {
        entry.add_text(prefix.trim_end_matches([':', '-', '–', '—', ' ']));
    }
    entry.state = Some(state);
    entry.add_details(&Vec::from_iter(text.lines()));
    entry.complete_by_steps();
}

/// A heading without the `1.`, `Task 2:` or `Phase 3 -` before it, and whether that counts single
/// pieces of work.
pub fn without_number(heading: &str) -> (bool, String) {
    let heading = title::without_bold(heading);
    let text = heading.trim_start_matches(|c: char| !c.is_alphanumeric());
    let word = text.split(' ').next().unwrap_or_default().to_lowercase();
    let has_word = is_among(COUNTED, &word) || is_among(GROUPS, &word);
    let number = if has_word {
        text.split_once(' ').map_or("", |(_, rest)| rest)
    } else {
        text
    };
    let after = number.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
    let digits = &number[..number.len() - after.len()];
    // "3 flaky tests" and "2FA" begin with a number too.
    let counts = has_word || digits.contains('.') || after.starts_with([')', ':', '\u{fe0f}']);
    if digits.is_empty() || !counts {
        return (false, heading);
    }
    let is_joint = |c: char| " :)-–—\u{fe0f}\u{20e3}".contains(c);
    (
        !is_among(GROUPS, &word),
        after.trim_start_matches(is_joint).to_owned(),
    )
}

fn is_prohibition(text: &str) -> bool {
    let words = slug(text);
    let forbids = ["do-not-", "dont-", "never-"]
        .iter()
        .any(|start| words.starts_with(start));
    forbids && !words.contains("-forget")
}

fn says_nothing(text: &str) -> bool {
    let clause = text.trim_start_matches(|c: char| !c.is_alphanumeric());
    let clause = clause
        .split([',', '.', ';', ':', '(', '—', '–'])
        .next()
        .unwrap_or_default();
    let words = slug(clause.split(" - ").next().unwrap_or_default());
    let mut rest = words.split('-');
    ["", "n-a"].contains(&words.as_str())
        || (rest.next().is_some_and(|first| is_among(NOTHING, first))
            && rest.all(|word| is_among(NOTHING_MORE, word)))
}
