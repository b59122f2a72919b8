//! What a run has come to.

use std::path::Path;

use serde_json::{Value, json};

use crate::error::Error;
use crate::front::advice::Adviser;
use crate::front::report::Report;
use crate::front::screen::{Screen, Span, Tone};
use crate::model::text::{clip, count};
use crate::model::{Branch, TaskId};
use crate::ops::run::outcome::{Ending, Reason, Stop, Summary, TaskEnd};

/// As a shell reports a command that Ctrl-C has ended.
const INTERRUPTED: u8 = 130;

#[derive(Clone, Copy, PartialEq)]
enum Group {
    Merged,
    Elsewhere,
    Parked,
    Waiting,
}

impl Group {
    fn of(ending: &Ending) -> Self {
        match ending {
            Ending::Merged(_) => Self::Merged,
            Ending::Elsewhere => Self::Elsewhere,
            Ending::Left(reason) if reason.needs_the_user() => Self::Parked,
            Ending::Left(_) => Self::Waiting,
        }
    }

    /// Its key in JSON, and its word in a line.
    fn word(self) -> &'static str {
        match self {
            Self::Merged => "merged",
            Self::Elsewhere => "elsewhere",
            Self::Parked => "parked",
            Self::Waiting => "waiting",
        }
    }
}

/// How a task has ended, in a few words.
pub fn ending(ending: &Ending) -> Span {
    match ending {
        Ending::Merged(Some(commit)) => Tone::Good.of(format!("merged as {}", commit.short())),
        Ending::Merged(None) => Tone::Good.of("completed"),
        Ending::Elsewhere => Tone::Good.of("completed elsewhere"),
        Ending::Left(reason) if reason.needs_the_user() => Tone::Bad.of("parked"),
        Ending::Left(_) => Tone::Plain.of("waits"),
    }
}

impl Summary {
    fn of(&self, group: Group) -> impl Iterator<Item = &TaskEnd> {
        let all = self.tasks.iter();
        all.filter(move |end| Group::of(&end.ending) == group)
    }
}

pub fn summary(out: &mut Report, summary: &Summary, into: &Branch) {
    out.set("dry_run", false);
    out.set("into", into);
    out.set("stopped", summary.stop);
    out.set("billable_tokens", summary.tokens);
    for group in [
        Group::Merged,
        Group::Elsewhere,
        Group::Parked,
        Group::Waiting,
    ] {
        out.list(group.word(), summary.of(group).map(end_json));
    }
    let is_left = |end: &TaskEnd| matches!(end.ending, Ending::Left(_));
    out.exit_code = match summary.stop {
        Some(Stop::Interrupted) => INTERRUPTED,
        _ => u8::from(summary.tasks.iter().any(is_left)),
    };

    let screen = &mut out.screen;
    screen.say(headline(summary, into));
    if let Some(stop) = summary.stop {
        screen.say(format!(
            "It ended early because {stop}. Run it again to go on."
        ));
    }
    for (heading, group) in [("Parked", Group::Parked), ("Waiting", Group::Waiting)] {
        if summary.of(group).next().is_some() {
            screen.heading(heading);
        }
        for end in summary.of(group) {
            show_left(screen, end, out.adviser);
        }
    }
    let completed = summary.tasks.iter().filter(|end| !is_left(end));
    screen.section(
        "These worktrees stay, since they hold files that are saved nowhere else",
        completed.filter_map(|end| shown(&end.worktree)),
    );
    let mut logs = summary.tasks.iter().filter_map(|end| end.log.as_deref());
    if let Some(folder) = logs.next().and_then(Path::parent) {
        screen.gap();
        screen.say(format!("Each task's log is in {}", folder.display()));
    }
}

fn headline(summary: &Summary, into: &Branch) -> String {
    if summary.tasks.is_empty() {
        return "No open task was there to choose.".to_owned();
    }
    let merged = summary.of(Group::Merged).count();
    let elsewhere = match summary.of(Group::Elsewhere).count() {
        0 => String::new(),
        others => format!(", and others have completed {others}"),
    };
    let all = count(summary.tasks.len(), "task");
    format!("Merged {merged} of {all} into {into}{elsewhere}.")
}

fn show_left(screen: &mut Screen, end: &TaskEnd, adviser: &dyn Adviser) {
    let Ending::Left(reason) = &end.ending else {
        return;
    };
    screen.line([
        Tone::Id.of(format!("  {}", end.task.id)),
        Tone::Plain.of(&end.task.title),
    ]);
    screen.block("    ", &reason.to_string());
    let hint = match reason {
        Reason::Failed(error) => Some(adviser.hint(error)),
        reason => remedy(end.task.id, reason),
    };
    let last_words = match reason {
        Reason::RunnersFailed { output, .. } => output.trim_end().lines().last(),
        _ => None,
    };
    for (label, text) in [
        (
            "it said",
            last_words.map(|line| clip(line, 300).into_owned()),
        ),
        ("hint", hint),
        ("log", shown(&end.log)),
        ("worktree", shown(&end.worktree)),
    ] {
        if let Some(text) = text {
            screen.line([
                Tone::Faint.of(format!("    {label}:")),
                Tone::Plain.of(text),
            ]);
        }
    }
}

fn shown(path: &Option<impl AsRef<Path>>) -> Option<String> {
    Some(path.as_ref()?.as_ref().display().to_string())
}

fn remedy(task: TaskId, reason: &Reason) -> Option<String> {
    Some(match reason {
        Reason::Asked(_) => "answer it from `git handoff inbox`, then run this again".to_owned(),
        Reason::AtGate(_) => format!("see `git handoff flow next {task}`, then run this again"),
        Reason::NoVerifyCommand => format!(
            "add one with `git handoff update {task} --verify COMMAND`, or, unless a policy asks \
             for one, give --allow-unverified"
        ),
        Reason::NotCompleted(Error::Declined(_)) => {
            "run this again with --push, which only completes it".to_owned()
        }
        Reason::NotCompleted(_) => {
            "fix that and run this again, which only completes it".to_owned()
        }
        Reason::Unverified { into, .. } => {
            format!("see `git log {into}`, and take it off if need be")
        }
        Reason::OtherWork(commit) => format!("merge {} there, then run this again", commit.short()),
        Reason::Changed => format!("see `git handoff log {task}`, then run this again"),
        Reason::BlockedAtStep(_) | Reason::GoesInCircles(_) => {
            format!("see `git handoff show {task}`")
        }
        Reason::LacksCode { into, .. } => format!("merge that into {into}, then run this again"),
        _ => return None,
    })
}

fn end_json(end: &TaskEnd) -> Value {
    let (commit, reason) = match &end.ending {
        Ending::Merged(commit) => (*commit, None),
        Ending::Elsewhere => (None, None),
        Ending::Left(reason) => (None, Some(reason)),
    };
    json!({
        "id": end.task.id,
        "alias": end.task.alias,
        "title": end.task.title,
        "commit": commit,
        "kind": reason.map(kind),
        "reason": reason.map(ToString::to_string),
        "log": shown(&end.log),
        "worktree": shown(&end.worktree),
    })
}

fn kind(reason: &Reason) -> &'static str {
    match reason {
        Reason::SentBack { .. } | Reason::GoesInCircles(_) => "attempts",
        Reason::RunnersFailed { .. } => "runners",
        Reason::Asked(_) => "question",
        Reason::AtGate(_) => "gate",
        Reason::BlockedAtStep(_) => "blocked",
        Reason::NoVerifyCommand => "no_verify",
        Reason::Changed => "changed",
        Reason::Closed(_) | Reason::Purged => "closed",
        Reason::NotLanded(_) => "not_merged",
        Reason::Unverified { .. } => "unverified",
        Reason::ParkedElsewhere => "parked_elsewhere",
        Reason::Failed(_)
        | Reason::NotCompleted(_)
        | Reason::OtherWork(_)
        | Reason::WorktreeGone => "error",
        Reason::Needs(_) | Reason::TooLate => "needs",
        Reason::LacksCode { .. } | Reason::LacksBranch(_) => "lacks_code",
        Reason::HeldBy(_) | Reason::Released | Reason::Offered | Reason::PathsHeld => "held",
        Reason::Stopped(_) => "stopped",
    }
}
