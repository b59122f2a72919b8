//! The sections of a rescue that come from the transcript.

use super::{
    FAILED_COMMANDS, FILES, FIRST_REQUEST, LAST_ACTIONS, LAST_WORDS, LATEST_REQUEST, MOST_STEPS,
    OTHER_REQUESTS, PLAN, SUMMARY, Writer,
};
use crate::harness::transcript::{Activity, Dated, Outcome, Request, Session, Step, StepState};
use crate::model::text::{clip, clip_middle, count};
use crate::ops::handoffs::rescue::budget;
use crate::ops::handoffs::rescue::tidy::Tidier;

/// A shorter request, such as "yes, the second", says little by itself.
const SHORT_REQUEST: usize = 300;
/// One as short as this is only an answer to what the agent had asked.
const BARE_ANSWER: usize = 50;
const LONGEST_LINE: usize = 400;
const LONGEST_COMMAND: usize = 160;

impl Writer<'_> {
    pub(super) fn latest_request(&mut self, session: &Session) {
        let Some(request) = session.latest_request() else {
            return;
        };
        let is_answered = session
            .words
            .as_ref()
            .is_some_and(|words| session.age(words) == 0);
        let lead = match (
            session.request_count,
            is_answered || !session.activities.is_empty(),
        ) {
            (1, true) => "The user's only request:",
            (_, true) => "The user asked:",
            (_, false) => "The user asked this, and the agent had not begun on it:",
        };
        self.quote(LATEST_REQUEST, lead, &request.text, 14);
        if let Some(before) = &request.follows
            && is_answered
            && budget::length(&request.text) < SHORT_REQUEST
        {
            self.quote_agent(
                LATEST_REQUEST,
                "That was in reply to the agent's:",
                before,
                6,
            );
        }
    }

    pub(super) fn last_words(&mut self, session: &Session) {
        let Some(words) = &session.words else { return };
        let mut newest_first = words.value.iter().rev();
        let Some(last) = newest_first.next() else {
            return;
        };
        let lead = match (session.age(words), session.has_acted_since_words) {
            (0, true) => "The agent said this, and stopped in the work that followed:".to_owned(),
            (0, false) => "The agent said this after its last action:".to_owned(),
            _ => format!("The agent said{}:", since(session, words)),
        };
        self.quote_agent(LAST_WORDS, &lead, last, 14);
        // In the middle of its work an agent only says what it will do next.
        if budget::length(last) < SHORT_REQUEST {
            let tidy = |text: &String| {
                let text = self.tidier.agents_text(text);
                shortened(&self.tidier.line(&text))
            };
            let earlier = newest_first.map(tidy).collect();
            self.list(LAST_WORDS, "Before that, newest first:", earlier, 5);
        }
    }

    pub(super) fn last_actions(&mut self, session: &Session) {
        let describe = |activity: &Activity| match activity {
            Activity::Edit(file) => Some(format!("edited {}", self.tidier.path(file)?)),
            Activity::Command(line, outcome) => {
                let ending = match outcome {
                    Outcome::Passed => "exit 0".to_owned(),
                    Outcome::Piped => "the pipe hides whether it passed".to_owned(),
                    Outcome::Failed { code } => failure(*code),
                    Outcome::Unknown => "no result recorded".to_owned(),
                };
                Some(format!("ran {} ({ending})", command(self.tidier, line)))
            }
        };
        let actions = session
            .activities
            .iter()
            .rev()
            .filter_map(describe)
            .collect();
        self.list(
            LAST_ACTIONS,
            "For the latest request, newest first:",
            actions,
            5,
        );
    }

    pub(super) fn failed_commands(&mut self, session: &Session) {
        let mut commands = Vec::new();
        for failed in session.failures.newest_first() {
            let mut since = match session.edit_count - failed.edits {
                0 => "no edit since".to_owned(),
                edits => format!("{} since", count(edits, "edit")),
            };
            if failed.was_piped_since {
                since += "; run again through a pipe that hides the result";
            }
            let line = command(self.tidier, &failed.line);
            commands.push(format!("{line} ({}; {since})", failure(failed.code)));
        }
        let lead = "No later run of these is known to have passed. Newest first:";
        self.list(FAILED_COMMANDS, lead, commands, 6);
    }

    pub(super) fn first_request(&mut self, session: &Session) {
        if let Some(first) = &session.first_request
            && session.request_count > 1
        {
            let lead = format!("The first of {}:", count(session.request_count, "request"));
            self.quote(FIRST_REQUEST, &lead, &first.text, 9);
        }
    }

    pub(super) fn plan(&mut self, session: &Session) {
        if let Some(steps) = &session.steps {
            let mut kept = Vec::from_iter(&steps.value);
            kept.retain(|step| step.state != StepState::Dropped);
            kept.sort_by_key(|step| step.state == StepState::Completed);
            let done = kept
                .iter()
                .filter(|step| step.state == StepState::Completed)
                .count();
            let lead = format!(
                "The agent's list{}, with {done} of {} done:",
                since(session, steps),
                kept.len()
            );
            let weight = if done == kept.len() { 2 } else { 9 };
            let lines = kept
                .into_iter()
                .take(MOST_STEPS)
                .map(|step| self.step(step))
                .collect();
            self.list(PLAN, &lead, lines, weight);
        }
        // An approved plan is often the next session's first request.
        let is_quoted = |plan: &str| {
            let first = session.first_request.iter();
            first
                .chain(session.latest_request())
                .any(|asked| asked.text.contains(plan))
        };
        if let Some(plan) = session.plan.as_ref().filter(|plan| !is_quoted(&plan.value)) {
            let lead = format!("The plan that was proposed{}:", since(session, plan));
            self.quote_agent(PLAN, &lead, &plan.value, 6);
        }
    }

    fn step(&mut self, step: &Step) -> String {
        let text = self.tidier.line(&step.text);
        match step.state {
            StepState::Completed => format!("[x] {text}"),
            StepState::InProgress => format!("[ ] (in progress) {text}"),
            StepState::Blocked => format!("[ ] (blocked) {text}"),
            StepState::Pending | StepState::Dropped => format!("[ ] {text}"),
        }
    }

    pub(super) fn files(&mut self, session: &Session) {
        let mut files = indexmap::IndexSet::new();
        for file in session.files.iter().rev() {
            match self.tidier.path(file) {
                Some(path) => drop(files.insert(path)),
                None => self.files_outside += 1,
            }
        }
        self.list(FILES, "Newest first:", files.into_iter().collect(), 14);
    }

    pub(super) fn other_requests(&mut self, session: &Session) {
        let between = session.later_requests.iter().rev().skip(1);
        let lines = Vec::from_iter(between.map(|request| self.request_in_a_line(request)));
        let lead = match session.request_count.saturating_sub(2) {
            all if all > lines.len() => format!("The last {} of {all}, newest first:", lines.len()),
            _ => "Newest first:".to_owned(),
        };
        self.list(OTHER_REQUESTS, &lead, lines, 8);
    }

    fn request_in_a_line(&mut self, request: &Request) -> String {
        let asked = shortened(&self.tidier.line(&request.text));
        match &request.follows {
            Some(words) if words.ends_with('?') && budget::length(&asked) < BARE_ANSWER => {
                let words = self.tidier.agents_text(words);
                let words = self.tidier.line(&words);
                let start = words.ceil_char_boundary(words.len().saturating_sub(SHORT_REQUEST));
                let cut = if start > 0 { "…" } else { "" };
                format!("{asked} (to: {cut}{})", &words[start..])
            }
            _ => asked,
        }
    }

    pub(super) fn summary(&mut self, session: &Session) {
        if let Some(summary) = &session.summary {
            let lead = format!(
                "The agent summed up its work{}. What it calls pending may have been done since:",
                since(session, summary)
            );
            let weight = if session.age(summary) < 3 { 10 } else { 4 };
            self.quote_agent(SUMMARY, &lead, &summary.value, weight);
        }
    }
}

/// How long ago in the conversation something was written, as it goes on from a verb.
fn since<T>(session: &Session, dated: &Dated<T>) -> String {
    match session.age(dated) {
        0 => String::new(),
        1 => " before the latest request".to_owned(),
        age => format!(" {age} requests ago"),
    }
}

fn shortened(line: &str) -> String {
    clip_middle(line, LONGEST_LINE).into_owned()
}

fn command(tidier: &mut Tidier, script: &str) -> String {
    format!("`{}`", clip(&tidier.command(script), LONGEST_COMMAND))
}

fn failure(code: Option<i64>) -> String {
    code.map_or("failed".to_owned(), |code| format!("exit {code}"))
}
