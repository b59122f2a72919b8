//! What a run would do, and what it has come to.

use std::path::Path;

use serde_json::{Value, json};

use crate::engine::Answer;
use crate::error::Error;
use crate::front::advice::Adviser;
use crate::front::report::Report;
use crate::front::screen::{Screen, Span, Tone};
use crate::model::text::{clip, count};
use crate::model::{Branch, Brief, TaskId};
use crate::ops::run::Preview;
use crate::ops::run::outcome::{Ending, Reason, Stop, Summary, TaskEnd};
use crate::ops::run::plan::Chosen;

/// As a shell reports a command that Ctrl-C has ended.
const INTERRUPTED: u8 = 130;

pub fn preview(out: &mut Report, answer: Answer<Preview>, into: &Branch) {
    let preview = out.answered(answer);
    let runners = preview.runners.iter();
    out.set("dry_run", true);
    out.set("into", into);
    out.list("tasks", preview.tasks.iter().map(chosen_json));
    out.list(
        "runners",
        runners.map(|it| json!({ "name": it.name, "command": it.command })),
    );
    out.set("untrusted", &preview.untrusted);
    for key in ["merged", "parked"] {
        out.set(key, json!([]));
    }

    let screen = &mut out.screen;
    screen.line([Tone::Faint.of("Dry run: nothing is started.")]);
    let made = preview
        .new_branch_at
        .map(|at| format!(", a new branch at {}", at.short()));
    let tasks = count(preview.tasks.len(), "task");
    screen.say(format!(
        "{tasks} would go into {into}{}.",
        made.unwrap_or_default()
    ));
    for stage in preview.tasks.chunk_by(|one, next| one.stage == next.stage) {
        screen.heading(match stage[0].stage {
            Some(number) => format!("Stage {number}"),
            None => "Held up by a deferred task".to_owned(),
        });
        for chosen in stage {
            show_chosen(screen, chosen);
        }
    }
    let runners = preview.runners.iter();
    screen.section(
        "Runners",
        runners.map(|it| format!("{}: {} PROMPT", it.name, it.command)),
    );
    screen.section(
        "Not written in this clone, so they need --trust",
        &preview.untrusted,
    );
}

fn chosen_json(
    Chosen {
        task,
        stage,
        lacks_verify,
        ..
    }: &Chosen,
) -> Value {
    json!({
        "id": task.id,
        "alias": task.alias,
        "title": task.title,
        "stage": stage,
        "verify": task.verify,
        "lacks_verify": lacks_verify,
        "step": task.running_flow().map(|flow| &flow.step),
    })
}

fn show_chosen(
    screen: &mut Screen,
    Chosen {
        task, lacks_verify, ..
    }: &Chosen,
) {
    let in_flow = task.running_flow().map(|flow| {
        format!(
            "(from step {} of {}, into {})",
            flow.step,
            flow.workflow,
            flow.base()
        )
    });
    let base = task.snapshots.last().and_then(|snapshot| snapshot.base);
    let begun = task.commits.last().map(|link| link.commit).or(base);
    let saved = begun.map(|commit| format!("(with its earlier work, up to {})", commit.short()));
    screen.line([
        Tone::Id.of(format!("  {}", task.id)),
        Tone::Plain.of(&task.title),
        Tone::Faint.maybe(in_flow.or(saved)),
        Tone::Bad.maybe(lacks_verify.then_some("(no verify command, so it would be parked)")),
    ]);
    for command in &task.verify {
        screen.block("    $ ", command);
    }
}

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

pub fn name(task: &Brief) -> [Span; 2] {
    [Tone::Id.of(task.id), Tone::Plain.of(&task.title)]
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
            "mend that and run this again, which only completes it".to_owned()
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
