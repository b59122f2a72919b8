//! What a heading, or a line such as `**To do:**`, says of the text below it.

use unicode_normalization::UnicodeNormalization;

use crate::document::status;
use crate::model::TaskState;
use crate::model::text::{is_among, slug};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Meaning {
    /// Its items are tasks in this state.
    Work(TaskState),
    /// It lists work to do, unless a heading above it says that the work is begun or done.
    Plan,
    /// Only its checkboxes are tasks.
    Remarks,
    /// Criteria or questions, of which not even the checkboxes are tasks.
    Conditions,
}

/// Phrases that decide wherever they stand in a heading, in the order in which they do.
const CONDITIONS: &str = "definition-of-done criteria criterion acceptance done-when done-means \
    success-metrics open-questions reviewer reviewers review-checklist test-plan \
    manual-verification final-verification validation-checklist out-of-scope non-goals do-not dont \
    not-to-do wont-do wont-fix not-doing";
const REMARKS: &str = "note notes gotchas context background decisions files references links \
    risks constraints summary overview why details rationale commands resources lessons learnings \
    architecture environment assumptions example examples key-files tips warnings legend \
    priority-key";
const TO_DO: &str = "next-step next-steps next-action next-actions next-task next-tasks todo todos \
    to-do remaining-work remaining-tasks work-remaining what-remains action-items follow-up \
    follow-ups followups backlog open-items open-tasks open-work open-threads loose-ends \
    to-be-done needs-to need-to future-work going-forward if-continuing not-yet-done \
    not-yet-implemented not-yet-built not-built not-implemented hasnt-been unfinished \
    outstanding";
/// Later in a heading, as in "Email verification", these are what the work is about.
const CONDITIONS_FIRST: &str = "question questions verification";
/// A heading that begins with one of these lists work to do, as in "Next priorities".
const TO_DO_FIRST: &str = "next remaining pending upcoming";
/// Words of a whole heading.
const PLANS: &str = "plan action-plan work-plan implementation-plan implementation-steps \
    proposed-plan build-order roadmap priorities tasks task-list work-items";
const ACCOMPLISHED: &str = "accomplished accomplishments what-we-did what-i-did \
    what-was-accomplished what-we-accomplished";
const URGENCIES: &str = "short-term medium-term long-term near-term now soon later optional \
    immediate immediately quick-wins must-have should-have nice-to-have";

/// The headings that the user says hold tasks, by all or part of their words.
#[derive(Default, serde::Serialize)]
pub struct NamedHeadings {
    pub to_do: Vec<String>,
    pub done: Vec<String>,
}

impl NamedHeadings {
    pub fn is_empty(&self) -> bool {
        self.to_do.is_empty() && self.done.is_empty()
    }

    pub(super) fn meaning_of(&self, heading: &str) -> Option<Meaning> {
        let is_among = |names: &[String]| names.iter().any(|name| is_named(heading, name));
        if is_among(&self.done) {
            Some(Meaning::Work(TaskState::Completed))
        } else {
            is_among(&self.to_do).then_some(Meaning::Work(TaskState::Pending))
        }
    }

    /// The first of the names that no line of `text` has.
    pub fn first_missing_from(&self, text: &str) -> Option<&str> {
        let is_missing = |name: &&String| !text.lines().any(|line| is_named(line, name));
        self.to_do
            .iter()
            .chain(&self.done)
            .find(is_missing)
            .map(String::as_str)
    }
}

fn is_named(heading: &str, name: &str) -> bool {
    let [heading, name] = [heading, name].map(|text| slug(&text.nfc().to_string()));
    !name.is_empty() && heading.contains(&name)
}

pub fn meaning_of(heading: &str) -> Option<Meaning> {
    let has_any = |phrases: &str| has_a_phrase(heading, phrases);
    let without_remark = heading.split('(').next()?;
    let mut spaced = heading.split(' ').map(slug);
    let first_word = spaced.find(|word| word.contains(char::is_alphabetic))?;
    let lead = slug(heading.split(['(', ':', '—']).next()?);
    let lead = lead.trim_start_matches(|c: char| c.is_ascii_digit() || c == '-');
    let lead = lead.split("-for-").next()?;
    if let Some(state) = status::of_heading(heading) {
        Some(Meaning::Work(state))
    } else if has_a_phrase(without_remark, CONDITIONS)
        || is_among(CONDITIONS_FIRST, &first_word)
        || lead.ends_with("-questions")
    {
        Some(Meaning::Conditions)
    } else if has_any(TO_DO) {
        Some(Meaning::Work(TaskState::Pending))
    } else if has_any(REMARKS) {
        Some(Meaning::Remarks)
    } else if is_among(TO_DO_FIRST, &first_word) {
        Some(Meaning::Work(TaskState::Pending))
    } else if has_any(ACCOMPLISHED) {
        Some(Meaning::Work(TaskState::Completed))
    } else {
        is_among(PLANS, lead).then_some(Meaning::Plan)
    }
}

fn has_a_phrase(text: &str, phrases: &str) -> bool {
    let words = format!("-{}-", slug(text));
    let mut phrases = phrases.split_whitespace();
    phrases.any(|phrase| words.contains(&format!("-{phrase}-")))
}

/// Whether it only says how urgent the work below it is.
pub fn is_urgency(heading: &str) -> bool {
    let words = slug(heading.split('(').next().unwrap_or_default());
    let words = words.trim_end_matches("-priority");
    is_among(URGENCIES, words) || (!words.contains('-') && status::priority(words).is_some())
}
