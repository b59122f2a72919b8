//! What a front end has to be able to put into its own words.

use crate::error::Error;
use crate::front::failure::{Code, Failure, Worded};
use crate::model::{HandoffId, TaskId};
use crate::ops::workflow::guidance::{Exit, Prerequisite};
use crate::warning::Warning;

/// A next step that a view offers.
pub enum Suggestion<'a> {
    /// Record whether this task comes first or is left.
    Order(TaskId),
    WholePreflight,
    WholeDigest,
    /// Get the work that goes with a handoff, or with a task.
    AcceptWork(HandoffId),
    ClaimWork(TaskId),
    RuleAtGate,
    Reply,
    SettleConflict,
    FlowNext(TaskId),
    First(TaskId, Prerequisite),
    LeaveStep(TaskId, &'a Exit),
    LeaveGate(TaskId, &'a Exit),
    /// Where the address of a pull request goes.
    UrlArgument,
}

pub trait Adviser {
    fn hint(&self, error: &Error) -> String;

    /// What to do about a warning that is not itself about an error.
    fn remedy(&self, warning: &Warning) -> Option<String>;

    fn suggest(&self, suggestion: Suggestion<'_>) -> String;

    fn word_failure(&self, failure: Failure) -> Worded {
        match failure {
            Failure::Operation(error) => Worded {
                code: Code::of(&error),
                message: error.to_string(),
                hint: self.hint(&error),
            },
            Failure::Worded(worded) => worded,
        }
    }

    fn word_warning(&self, warning: &Warning) -> String {
        let advice = match warning {
            Warning::NotConfirmed(error)
            | Warning::NotSynced(error)
            | Warning::FetchNotShown(error)
            | Warning::Failed(error @ Error::Anonymous(_)) => Some(self.hint(error)),
            Warning::Unjoined(remote) => Some(format!(
                "to see them, run `git handoff init --remote {}`",
                shlex::try_quote(remote).unwrap_or_default()
            )),
            Warning::NotAsked { .. } => Some("if it has, `git handoff init` joins it".into()),
            _ => self.remedy(warning),
        };
        advice.map_or_else(
            || warning.to_string(),
            |advice| format!("{}; {advice}", warning.to_string().trim_end_matches('.')),
        )
    }
}
