//! What happened in a session, in terms that all harnesses share.

use std::collections::VecDeque;

use crate::harness::Harness;
use crate::model::text::clip_middle;
use crate::model::{Name, Sum, Timestamp, Usage};

/// No text of an entry is longer, which bounds what a reader holds.
const LONGEST_TEXT: usize = 32_000;
/// So many calls can wait for their results at once.
const MOST_OPEN_CALLS: usize = 100;

pub enum Entry {
    /// A record begins.
    Record(Harness, Option<Timestamp>),
    /// The harness's id for the agent whose transcript this is.
    Agent(Name),
    /// That agent works for another.
    Subagent,
    /// The folder that it works in.
    Folder(String),
    Response {
        /// A copy or a fork of the transcript gives the response the same.
        id: Sum,
        usage: Usage,
        model: Option<Name>,
    },
    /// What the user typed.
    Request(String),
    /// What the agent said to the user.
    Words(String),
    /// What the harness put in the place of the conversation so far.
    Summary(String),
    Plan(String),
    Steps(Vec<Step>),
    /// The path of a file that was written or deleted.
    Edit(String),
    Command(String, Outcome),
    /// The model did not answer.
    Failure(Failure),
}

#[derive(Clone)]
pub struct Step {
    pub text: String,
    pub state: StepState,
}

#[derive(Clone, Copy, PartialEq)]
pub enum StepState {
    Pending,
    InProgress,
    Completed,
    Blocked,
    Dropped,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Outcome {
    Passed,
    /// It exited with 0, but that is the code of a filter such as `tail`.
    Piped,
    Failed {
        code: Option<i64>,
    },
    /// The transcript does not say how it ended.
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Failure {
    Limit,
    Other,
}

/// What takes the entries of a transcript, in their order.
pub trait Listener {
    fn hear(&mut self, entry: Entry);
}

impl dyn Listener + '_ {
    pub fn hear_all(&mut self, entries: impl IntoIterator<Item = Entry>) {
        for entry in entries {
            self.hear(entry);
        }
    }
}

impl Entry {
    /// About how much memory it takes.
    pub fn bytes(&self) -> usize {
        let of_texts = match self {
            Self::Request(text)
            | Self::Words(text)
            | Self::Summary(text)
            | Self::Plan(text)
            | Self::Edit(text)
            | Self::Command(text, _) => text.len(),
            Self::Steps(steps) => steps
                .iter()
                .map(|step| size_of::<Step>() + step.text.len())
                .sum(),
            _ => 0,
        };
        size_of::<Self>() + of_texts
    }

    pub fn words(parts: &[String]) -> Option<Self> {
        bounded(&parts.join("\n\n")).map(Self::Words)
    }
}

/// The text as an entry holds it, unless it is blank.
pub fn bounded(text: &str) -> Option<String> {
    let text = text.trim();
    (!text.is_empty()).then(|| clip_middle(text, LONGEST_TEXT).into_owned())
}

impl Step {
    pub fn new(text: Option<String>, state: &str) -> Option<Self> {
        Some(Self {
            text: bounded(&text?)?,
            state: StepState::of(state),
        })
    }
}

impl StepState {
    pub fn of(word: &str) -> Self {
        match word {
            "in_progress" => Self::InProgress,
            "completed" => Self::Completed,
            "blocked" => Self::Blocked,
            "cancelled" | "deleted" => Self::Dropped,
            _ => Self::Pending,
        }
    }
}

impl Outcome {
    pub fn of_code(code: i64) -> Self {
        if code == 0 {
            Self::Passed
        } else {
            Self::Failed { code: Some(code) }
        }
    }

    /// By the exit code in a line that begins with `label`.
    pub fn of_line(line: &str, label: &str) -> Option<Self> {
        let code = line.strip_prefix(label)?.trim().parse().ok()?;
        Some(Self::of_code(code))
    }
}

impl Failure {
    /// By a harness's words for it, which are not kept.
    pub fn of(description: &str) -> Self {
        let description = description.to_lowercase();
        let signs = ["limit", "quota", "credit", "billing", "429"];
        if signs.iter().any(|sign| description.contains(sign)) {
            Self::Limit
        } else {
            Self::Other
        }
    }
}

/// The calls whose results have yet to come, by their ids.
pub struct OpenCalls<Call>(VecDeque<(String, Call)>);

impl<Call> Default for OpenCalls<Call> {
    fn default() -> Self {
        Self(VecDeque::new())
    }
}

impl<Call> OpenCalls<Call> {
    /// Returns the oldest call if there is no more room for it.
    pub fn open(&mut self, id: &str, call: Call) -> Option<Call> {
        self.close(id);
        self.0.push_back((id.to_owned(), call));
        if self.0.len() <= MOST_OPEN_CALLS {
            return None;
        }
        self.0.pop_front().map(|(_, oldest)| oldest)
    }

    pub fn close(&mut self, id: &str) -> Option<Call> {
        let position = self.0.iter().position(|(open, _)| open == id)?;
        self.0.remove(position).map(|(_, call)| call)
    }

    pub fn close_all(&mut self) -> impl Iterator<Item = Call> {
        self.0.drain(..).map(|(_, call)| call)
    }
}
