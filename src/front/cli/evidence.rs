//! `audit`, `verify`, `policy`, `overlap`, `commit` and `link`.

use std::path::PathBuf;

use clap::Args;
use indicatif::ProgressBar;

use super::run::Run;
use crate::engine::{Context, Delivery, RecordName};
use crate::front::failure::Result;
use crate::front::report::Report;
use crate::front::screen::Tone;
use crate::front::view::task_outcomes;
use crate::front::{input, view};
use crate::model::{DonePolicy, Text, Verdict};
use crate::ops::admin::policy;
use crate::ops::evidence::audit::{self, RecordAudits, Scope};
use crate::ops::evidence::commits::{self, CommitPaths, LinkTask};
use crate::ops::evidence::verify::{self, Verified, VerifyTask};
use crate::ops::workspace::overlap;

#[derive(Args)]
pub struct Audit {
    /// The task to audit [default: every open task]
    task: Option<RecordName>,
    /// Completed and deferred tasks too, with the doubts about each that is completed
    #[arg(long, conflicts_with = "task")]
    all: bool,
    /// Add the verdict to the task. Nothing else about it changes
    #[arg(long)]
    record: bool,
    /// Record your own verdict: complete, partial, superseded, unfinished or unknown
    #[arg(long, requires_all = ["record", "task"])]
    verdict: Option<Verdict>,
}

impl Run for Audit {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        // It draws only on a terminal.
        let spinner = ProgressBar::new_spinner().with_finish(indicatif::ProgressFinish::AndClear);
        let progress = |read: usize| {
            if read.is_multiple_of(500) {
                spinner.set_message(format!("Reading commits: {read}"));
                spinner.tick();
            }
        };
        let scope = match self.task {
            Some(task) => Scope::One(task),
            None if self.all => Scope::All,
            None => Scope::Open,
        };
        let audits = if self.record {
            let request = RecordAudits {
                scope,
                verdict: self.verdict,
                reason: cx.reason().cloned(),
            };
            out.written(audit::record(cx, &request, &progress)?)
        } else {
            out.answered(audit::audit(cx, &scope, &progress)?)
        };
        view::audit::report(out, &audits);
        Ok(())
    }
}

#[derive(Args)]
pub struct Verify {
    /// The task whose commands to run
    task: RecordName,
    /// Also run commands that were written in another clone, and trust them from now on
    #[arg(long)]
    trust: bool,
}

impl Run for Verify {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        let request = VerifyTask {
            task: self.task,
            trust: self.trust,
        };
        let Verified { task, run } = out.written(verify::verify(cx, &request)?);
        task_outcomes::headline(out, &task, "");
        let Some(run) = run else { return Ok(()) };
        out.set("passed", run.passed);
        if run.passed {
            out.screen.line([Tone::Good.of("passed")]);
        } else {
            let failed = run.last_command();
            out.screen.line([Tone::Bad.of(format!("failed: {failed}"))]);
            out.exit_code = 1;
        }
        Ok(())
    }
}

#[derive(Args)]
pub struct Policy {
    /// What completing a task takes: anything, verified or merged. Once it has been either of the
    /// last two, release 0.1.0 can no longer write this ledger
    #[arg(long, value_name = "POLICY")]
    done: Option<DonePolicy>,
}

impl Run for Policy {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        let policy = match self.done {
            Some(done) => out.written(policy::set(cx, done)?),
            None => out.answered(policy::show(cx)?),
        };
        view::doubts::policy(out, policy.as_ref(), cx.now());
        Ok(())
    }
}

#[derive(Args)]
pub struct Overlap {}

impl Run for Overlap {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        view::overlap::report(out, overlap::overlaps(cx)?);
        Ok(())
    }
}

#[derive(Args)]
pub struct Commit {
    /// The task that the commit belongs to
    task: RecordName,
    /// The commit's message
    #[arg(
        short,
        long,
        value_name = "TEXT",
        required_unless_present = "file",
        allow_hyphen_values = true
    )]
    message: Option<Text>,
    /// Take the message from a file, or from stdin for -
    #[arg(long, conflicts_with = "message")]
    file: Option<PathBuf>,
    /// The files and folders to commit
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<String>,
}

impl Run for Commit {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        let message =
            input::text(self.message, self.file.as_deref())?.unwrap_or_else(|| Text::clipped(""));
        let written = commits::commit(
            cx,
            &CommitPaths {
                task: self.task,
                message,
                paths: self.paths,
            },
        )?;
        let is_dry_run = written.delivery == Delivery::DryRun;
        let task = task_outcomes::changed(out, written, "Committed for");
        if !is_dry_run && let Some(link) = task.commits.last() {
            out.set("commit", link.commit);
            out.screen.line([
                Tone::Id.of(link.commit.short()),
                Tone::Plain.of(&link.subject),
            ]);
        }
        Ok(())
    }
}

#[derive(Args)]
pub struct Link {
    /// The task to link to
    task: RecordName,
    /// A commit, or an address such as that of a pull request
    #[arg(value_name = "REV|URL")]
    target: String,
    /// Unlink this commit, which was dropped or is not the task's
    #[arg(long, value_name = "REV")]
    replaces: Vec<String>,
}

impl Run for Link {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        let request = LinkTask {
            task: self.task,
            target: self.target,
            replaces: self.replaces,
        };
        task_outcomes::changed(
            out,
            commits::link(cx, &request)?,
            &format!("Linked {} to", request.target),
        );
        Ok(())
    }
}
