//! `audit`, `verify`, `commit` and `link`.

use std::path::PathBuf;

use clap::Args;
use indicatif::ProgressBar;

use super::Run;
use crate::error::Result;
use crate::front::report::Report;
use crate::front::screen::Tone;
use crate::front::{input, view};
use crate::model::{Text, Verdict};
use crate::ops::{Context, audit, commits, names, verify};

#[derive(Args)]
pub struct Audit {
    /// [default: every open task]
    task: Option<String>,
    /// Add the verdict to the task. Nothing else about it changes
    #[arg(long)]
    record: bool,
    /// Record your own verdict: complete, partial, superseded, unfinished or unknown
    #[arg(long, requires_all = ["record", "task"])]
    verdict: Option<Verdict>,
}

impl Run for Audit {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        let view = cx.read()?;
        let task = self.task.map(|name| names::task(&view.ledger, &name)).transpose()?;
        // It draws only on a terminal.
        let spinner = ProgressBar::new_spinner().with_finish(indicatif::ProgressFinish::AndClear);
        let progress = |read: usize| {
            if read.is_multiple_of(500) {
                spinner.set_message(format!("Reading commits: {read}"));
                spinner.tick();
            }
        };
        let mut audits = audit::audit(cx, &view.ledger, task.as_ref(), &progress)?;
        drop(spinner);
        out.version(view.version);
        if self.record {
            if let (Some(audit), Some(verdict)) = (audits.first_mut(), self.verdict) {
                let reason =
                    cx.options.reason.as_ref().map(|reason| format!(": {reason}")).unwrap_or_default();
                audit.evidence.insert(0, format!("judged {verdict}{reason}"));
                audit.verdict = verdict;
            }
            out.written(&audit::record(cx, &audits, self.verdict)?);
        }
        out.set("tasks", &audits);
        for audit in &audits {
            view::task::audit(&mut out.screen, audit);
        }
        cx.warn_all(view.ledger.unreadable().iter().map(ToString::to_string));
        Ok(())
    }
}

#[derive(Args)]
pub struct Verify {
    task: String,
    /// Trust, from now on, its commands that were written elsewhere
    #[arg(long)]
    trust: bool,
}

impl Run for Verify {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        let written = verify::verify(cx, &self.task, self.trust)?;
        let task = view::task::changed(out, &written, "")?;
        if let Some(run) = task.verifications.last().filter(|_| !cx.options.dry_run) {
            out.set("passed", run.passed);
            if run.passed {
                out.screen.line([Tone::Good.of("passed")]);
            } else {
                out.screen
                    .line([Tone::Bad.of(format!("failed: {}", run.text.lines().last().unwrap_or_default()))]);
                out.exit_code = 1;
            }
        }
        Ok(())
    }
}

#[derive(Args)]
pub struct Commit {
    task: String,
    /// The commit's message
    #[arg(short, long, value_name = "TEXT", required_unless_present = "file", allow_hyphen_values = true)]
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
        let message = input::text(self.message, self.file.as_deref())?.unwrap_or_else(|| Text::clipped(""));
        let written = commits::commit(cx, &self.task, &message, &self.paths)?;
        let task = view::task::changed(out, &written, "Committed for")?;
        if let Some(link) = task.commits.last().filter(|_| !cx.options.dry_run) {
            out.set("commit", link.commit);
            out.screen.line([Tone::Id.of(link.commit.short()), Tone::Plain.of(&link.subject)]);
        }
        Ok(())
    }
}

#[derive(Args)]
pub struct Link {
    task: String,
    #[arg(value_name = "REV|URL")]
    target: String,
}

impl Run for Link {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        let written = commits::link(cx, &self.task, &self.target)?;
        view::task::changed(out, &written, &format!("Linked {} to", self.target)).map(drop)
    }
}
