//! `run`.

use std::sync::Arc;

use clap::{Args, value_parser};
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

use super::flags::TaskFilter;
use super::run::Run;
use super::slots::Slots;
use crate::engine::Context;
use crate::front::failure::{Code, Result};
use crate::front::report::Report;
use crate::front::view::digest::Length;
use crate::front::{input, view};
use crate::model::calendar::Since;
use crate::model::{Branch, Name, Span, Tokens};
use crate::ops::agents::digest;
use crate::ops::run::{self, request::RunTasks};
use crate::warning::Warning;

#[derive(Args)]
pub struct RunPlan {
    /// The branch to merge into. It is made at HEAD if there is none
    #[arg(long, value_name = "BRANCH")]
    into: Branch,
    /// How many tasks to work on at once
    #[arg(short, long, value_name = "N", default_value_t = 1)]
    #[arg(value_parser = value_parser!(u8).range(1..=64))]
    jobs: u8,
    /// A runner of your git config. The next takes over when one fails [default: all of them]
    #[arg(long = "runner", value_name = "RUNNER")]
    runners: Vec<Name>,
    #[command(flatten)]
    filter: TaskFilter,
    /// How often a task is tried before it is parked
    #[arg(long, value_name = "N", default_value_t = 3)]
    #[arg(value_parser = value_parser!(u8).range(1..))]
    attempts: u8,
    /// Fetch the branch before each merge, and push it before the task is completed
    #[arg(long)]
    push: bool,
    /// Merge tasks that have no verify command
    #[arg(long)]
    allow_unverified: bool,
    /// Trust the verify commands that were written in another clone
    #[arg(long)]
    trust: bool,
    /// End a runner or a verify command that takes longer than this
    #[arg(long, value_name = "TIME", default_value = "1h")]
    timeout: Span,
    /// Save the work and stop after this long
    #[arg(long, value_name = "TIME")]
    max_time: Option<Span>,
    /// Save the work and stop after this many tokens, such as 2M. Cache reads do not count
    #[arg(long, value_name = "N")]
    max_tokens: Option<Tokens>,
}

impl Run for RunPlan {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        if self.timeout == Span(0) {
            return Err(Code::Usage.failure("no runner can work in no time", "raise --timeout"));
        }
        let request = RunTasks {
            into: self.into,
            filter: self.filter.into(),
            slots: self.jobs.into(),
            runners: self.runners,
            attempts: self.attempts.into(),
            push: self.push,
            allows_unverified: self.allow_unverified,
            trust: self.trust,
            timeout: self.timeout,
            most_time: self.max_time,
            most_tokens: self.max_tokens,
            interrupted: Arc::default(),
            homes: input::homes().unwrap_or_default(),
            prompt: view::prompt::text,
        };
        if cx.is_dry_run() {
            view::run_preview::report(out, run::preview(cx, &request)?, &request.into);
            return Ok(());
        }
        // Git passes a Ctrl-C on to us, so one can come twice. A second does nothing more.
        for signal in [SIGINT, SIGTERM] {
            flag::register(signal, request.interrupted.clone())
                .map_err(|error| Code::Failed.failure(error.to_string(), "try again"))?;
        }
        let mut slots = if out.wants_json() {
            Slots::Unseen
        } else {
            Slots::new(request.slots)
        };
        let summary = run::run(cx, &request, &mut slots)?;
        drop(slots);
        // The digest fits itself to one screen, so it has to be alone on it for now.
        match digest::digest(cx, Some(Since::At(summary.began))) {
            Ok(digest) => view::digest::report(out, digest, Length::OneScreen, cx.now()),
            Err(error) => cx.warn(Warning::Failed(error)),
        }
        let digest = std::mem::take(&mut out.screen);
        view::run::summary(out, &summary, &request.into);
        out.screen.gap();
        out.screen.append(digest);
        Ok(())
    }
}
