//! Looking for a reason to end a runner early.

use std::time::{Duration, Instant, SystemTime};

use super::job::Job;
use super::outcome::Reason;
use super::questions::awaited_answer;
use super::transcripts::Transcripts;
use crate::git::Worktree;

const LEDGER_EVERY: Duration = Duration::from_secs(1);
const TOKENS_EVERY: Duration = Duration::from_secs(5);
/// How long a runner that has asked a question is given to end by itself.
const TIME_TO_END: Duration = Duration::from_secs(5);

pub struct Watch<'a> {
    job: &'a Job<'a>,
    worktree: &'a Worktree,
    pub began: SystemTime,
    ledger_read: Instant,
    tokens_read: Instant,
    blocked_since: Option<Instant>,
}

impl<'a> Watch<'a> {
    pub fn new(job: &'a Job<'a>, worktree: &'a Worktree) -> Self {
        Self {
            job,
            worktree,
            began: SystemTime::now(),
            ledger_read: Instant::now(),
            tokens_read: Instant::now(),
            blocked_since: None,
        }
    }

    pub fn look(&mut self) -> Result<(), Reason> {
        let job = self.job;
        if job.run.request.most_tokens.is_some() && self.tokens_read.elapsed() > TOKENS_EVERY {
            Transcripts::find(job, self.worktree, self.began).charge_to_budget(job);
            self.tokens_read = Instant::now();
        }
        job.run.brake.check_for_runners()?;
        if self.ledger_read.elapsed() < LEDGER_EVERY {
            return Ok(());
        }
        let read = job
            .keep_hold()
            .and_then(|task| Ok(job.act(|cx| awaited_answer(&cx.peek()?.ledger, &task))?));
        self.ledger_read = Instant::now();
        let awaited = match read {
            // A read that fails is no reason to end an hour's work.
            Err(Reason::Failed(_)) => return Ok(()),
            read => read?,
        };
        let Some(question) = awaited else {
            self.blocked_since = None;
            return Ok(());
        };
        let since = self.blocked_since.get_or_insert_with(Instant::now);
        if since.elapsed() > TIME_TO_END {
            return Err(Reason::Asked(question));
        }
        Ok(())
    }
}
