//! The detail pane's text. History, drift and the audit can take a second, so a thread of its own
//! works them out.

use std::sync::mpsc::{self, Receiver, Sender};
use std::time::Duration;

use super::action::watching;
use super::rows::Target;
use crate::engine::{Context, RecordName};
use crate::front::advice::ShellAdviser;
use crate::front::failure::Result;
use crate::front::invocation::Invocation;
use crate::front::report::{Format, Report};
use crate::front::screen::{Screen, Tone};
use crate::front::view;
use crate::model::{Agent, TaskId, Timestamp};
use crate::ops::admin::review::{self, Review};
use crate::ops::admin::show;
use crate::ops::agents::presence;
use crate::ops::workflow::sprint;

pub struct Worker {
    questions: Sender<Target>,
    answers: Receiver<(Target, Screen)>,
}

impl Worker {
    pub fn start(invocation: Invocation) -> Self {
        let (questions, asked) = mpsc::channel();
        let (answer, answers) = mpsc::channel();
        std::thread::spawn(move || work(&invocation, &asked, &answer));
        Self { questions, answers }
    }

    pub fn ask(&self, target: Target) {
        let _ = self.questions.send(target);
    }

    pub fn answers(&self) -> impl Iterator<Item = (Target, Screen)> {
        self.answers.try_iter()
    }
}

/// Answers the latest question, until the board has gone.
fn work(invocation: &Invocation, asked: &Receiver<Target>, answer: &Sender<(Target, Screen)>) {
    let or_failure = |screen: Result<Screen>| {
        screen.unwrap_or_else(|failure| {
            let mut screen = Screen::default();
            screen.line([Tone::Bad.of(failure.message())]);
            screen
        })
    };
    let mut next = None;
    while let Some(first) = next.take().or_else(|| asked.recv().ok()) {
        let target = asked.try_iter().last().unwrap_or(first);
        let mut screen = or_failure(
            invocation
                .open(watching())
                .and_then(|cx| describe(&cx, &target)),
        );
        let _ = answer.send((target.clone(), screen.clone()));
        let (Target::Task(task) | Target::Step { task, .. }) = target else {
            continue;
        };
        // The slow part is only for a row on which the selection has come to rest.
        next = asked.recv_timeout(Duration::from_millis(100)).ok();
        if next.is_none() {
            screen.append(or_failure(
                invocation
                    .open(watching())
                    .and_then(|cx| investigate(&cx, task)),
            ));
            let _ = answer.send((target, screen));
        }
    }
}

/// What the ledger says of a row.
fn describe(cx: &Context, target: &Target) -> Result<Screen> {
    let mut out = Report::new(Format::Text, &ShellAdviser);
    let mut record = |id: RecordName| {
        out.screen.gap();
        show::show(cx, &id).map(|shown| view::record::report(&mut out, shown, cx.now()))
    };
    match target {
        Target::Task(id) | Target::Step { task: id, .. } => record((*id).into())?,
        Target::Overlap(tasks) => {
            for id in tasks {
                record((*id).into())?;
            }
        }
        Target::Handoff(id) => record((*id).into())?,
        Target::Message(id) => record((*id).into())?,
        Target::Conflict(id) => record((*id).into())?,
        Target::Agent(name) => agent(&mut out.screen, &presence::show(cx, name)?.value, cx.now()),
        Target::Sprint(name) => {
            view::figures::sprint_report(&mut out.screen, &sprint::report(cx, name)?.value)
        }
    }
    Ok(out.screen)
}

fn agent(screen: &mut Screen, agent: &Agent, now: Timestamp) {
    screen.line([
        Tone::Name.of(&agent.name),
        Tone::Plain.maybe(agent.harness.as_ref()),
        view::channel::availability(agent, now),
    ]);
    if let Some(place) = &agent.place {
        screen.say(format!("Works in {} on {}", place.worktree, place.machine));
    }
    // Without a report, the first line has said it.
    if let Some(seen) = agent.seen.filter(|_| agent.availability(now).is_some()) {
        screen.say(format!("Last wrote about {}", view::format::ago(seen, now)));
    }
    for note in agent.report.iter().flat_map(|report| &report.note) {
        screen.block("> ", note);
    }
}

fn investigate(cx: &Context, task: TaskId) -> Result<Screen> {
    let Review {
        open_handoffs,
        audits,
        history,
    } = review::review(cx, task)?;
    let mut screen = Screen::default();
    screen.say("");
    for (handoff, drift) in &open_handoffs {
        screen.heading(format!("Handoff to {}", handoff.addressee()));
        view::handoff::drift(&mut screen, drift);
    }
    for audit in audits {
        screen.section(&format!("Audit: {}", audit.verdict), &audit.evidence);
        view::doubts::show(&mut screen, &audit.doubts);
    }
    screen.heading("History");
    screen.table(
        "  ",
        history
            .iter()
            .map(|logged| view::history::event_cells(logged).split_off(2)),
    );
    Ok(screen)
}
