//! What a runner's harness has recorded: the tokens that it took, and whether it met its limit.

use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use super::job::Job;
use crate::error::Error;
use crate::git::Worktree;
use crate::harness::transcript::{self, Failure, Session, TokenCounts};
use crate::model::{Name, Span, Tokens};
use crate::ops::workflow::effort::{self, Figures, Label, RecordFigures, RecordTranscript};
use crate::os;
use crate::warning::Warning;

/// File times are coarser than the clock.
const FILE_TIME_GRAIN: Duration = Duration::from_millis(10);

/// The transcripts of the sessions that began in a worktree.
pub struct Transcripts {
    /// The newest that is not a subagent's.
    pub main: Option<PathBuf>,
    /// Each that has token counts, with those that are billable.
    counted: Vec<(PathBuf, Tokens)>,
}

impl Transcripts {
    pub fn find(job: &Job<'_>, worktree: &Worktree, since: SystemTime) -> Self {
        let tops = [worktree.top.clone()];
        let since = since.checked_sub(FILE_TIME_GRAIN).unwrap_or(since);
        let mut found = transcript::written_since(&job.run.request.homes, &tops, since);
        found.retain(|found| {
            let folder = found.folder.as_deref().and_then(os::real_path_if_exists);
            folder.is_some_and(|folder| folder.starts_with(&worktree.top))
        });
        let main = found.iter().find(|found| !found.is_subagents);
        let mut counted = Vec::new();
        for session in &found {
            let subagents = transcript::of_subagents(&session.path);
            for path in subagents.into_iter().chain([session.path.clone()]) {
                let responses = TokenCounts::read(&path).unwrap_or_default().responses;
                if !responses.is_empty() {
                    let billable = responses.values().map(|it| it.usage.billable());
                    counted.push((path, billable.sum()));
                }
            }
        }
        Self {
            main: main.map(|found| found.path.clone()),
            counted,
        }
    }

    pub fn charge_to_budget(&self, job: &Job<'_>) {
        for (path, tokens) in &self.counted {
            job.run.brake.count(path, *tokens);
        }
    }

    pub fn have_counts(&self) -> bool {
        !self.counted.is_empty()
    }

    pub fn end_at_limit(&self) -> bool {
        let session = self.main.as_ref().and_then(|path| Session::read(path).ok());
        session.is_some_and(|session| session.ending == Some(Failure::Limit))
    }

    /// Records the tokens under `agent` or, where no transcript has any, the time alone.
    pub fn record_effort(&self, job: &Job<'_>, agent: &Name, duration: Option<Span>) {
        let label = || Label {
            task: Some(job.id().into()),
            ..Label::default()
        };
        let recorded = job.act(|cx| {
            for (path, _) in &self.counted {
                let request = RecordTranscript {
                    label: label(),
                    path: path.clone(),
                    agent: Some(agent.clone()),
                };
                effort::record_transcript(cx, &request)?;
            }
            if !self.have_counts() && duration.is_some() {
                let figures = Figures {
                    duration,
                    agent: Some(agent.clone()),
                    ..Figures::default()
                };
                let label = label();
                effort::record(cx, &RecordFigures { label, figures })?;
            }
            Ok::<_, Error>(())
        });
        if let Err(error) = recorded {
            job.warn(Warning::Failed(error));
        }
    }
}
