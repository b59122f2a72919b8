//! The detail pane's text. History, drift and the audit can take a second, so a thread of its own works them out.

use std::sync::mpsc::{self, Receiver, Sender};

use super::rows::Target;
use crate::error::Result;
use crate::front::screen::{Screen, Tone};
use crate::front::view;
use crate::model::{Task, rules};
use crate::ops::{Context, Options, audit, drift, history, retrospective, sprint};
use crate::store::Ledger;

pub struct Worker {
    questions: Sender<Target>,
    answers: Receiver<(Target, Screen)>,
}

impl Worker {
    pub fn start(cx: &Context) -> Self {
        let (questions, asked) = mpsc::channel::<Target>();
        let (answer, answers) = mpsc::channel();
        let cwd = cx.cwd.clone();
        let caller = cx.caller.clone();
        let now = cx.options.now;
        std::thread::spawn(move || {
            let mut next = asked.recv().ok();
            while let Some(first) = next.take() {
                let target = asked.try_iter().last().unwrap_or(first);
                let mut screen = Screen::default();
                let described = Context::open(&cwd, caller.clone(), Options { now, ..Options::default() })
                    .and_then(|cx| {
                        let ledger = cx.peek()?.ledger;
                        let Some(task) = describe(&cx, &ledger, &target, &mut screen)? else { return Ok(()) };
                        let _ = answer.send((target.clone(), screen.clone()));
                        // The slow part is only for a row on which the selection has come to rest.
                        next = asked.recv_timeout(std::time::Duration::from_millis(100)).ok();
                        if next.is_none() { investigate(&cx, &ledger, &task, &mut screen) } else { Ok(()) }
                    });
                described.unwrap_or_else(|error| screen.line([Tone::Bad.of(error)]));
                let _ = answer.send((target, screen));
                next = next.or_else(|| asked.recv().ok());
            }
        });
        Self { questions, answers }
    }

    pub fn ask(&self, target: Target) {
        let _ = self.questions.send(target);
    }

    pub fn answers(&self) -> impl Iterator<Item = (Target, Screen)> {
        self.answers.try_iter()
    }
}

/// Shows what the ledger says, and returns the task if it is one.
fn describe(cx: &Context, ledger: &Ledger<'_>, target: &Target, screen: &mut Screen) -> Result<Option<Task>> {
    let now = cx.now();
    match target {
        Target::Task(id) | Target::Step { task: id, .. } => {
            let task = ledger.require(id)?;
            view::task::show(screen, ledger, &task, now);
            return Ok(Some(task));
        }
        Target::Agent(name) => {
            let agent = ledger.require(&rules::find_actor(ledger, name)?.id)?;
            screen.line([
                Tone::Name.of(&agent.name),
                Tone::Plain.maybe(agent.harness.as_ref()),
                view::channel::availability(&agent, now),
            ]);
            if let Some(place) = &agent.place {
                screen.say(format!("Works in {} on {}", place.worktree, place.machine));
            }
            if let Some(seen) = &agent.seen {
                screen.say(format!("Last wrote about {}", view::ago(*seen, now)));
            }
            for note in agent.report.iter().flat_map(|report| &report.note) {
                screen.block("> ", note);
            }
        }
        Target::Handoff(id) => {
            let handoff = ledger.require(id)?;
            view::handoff::show(screen, &handoff, now);
            view::handoff::drift(screen, &drift::drift(cx, ledger, &handoff)?);
        }
        Target::Message(id) => view::channel::message(screen, &ledger.require(id)?, now),
        Target::Conflict(id) => view::channel::conflict(screen, ledger, &ledger.require(id)?),
        Target::Sprint(name) => {
            let sprint = sprint::find(ledger, name)?;
            view::figures::sprint_report(screen, &sprint, &retrospective::report(ledger, &sprint, now)?);
        }
    }
    Ok(None)
}

fn investigate(cx: &Context, ledger: &Ledger<'_>, task: &Task, screen: &mut Screen) -> Result<()> {
    for handoff in ledger.find_all(task.open_handoffs().map(|open| open.id))?.into_iter() {
        screen.heading(format!("Handoff to {}", handoff.addressee()));
        view::handoff::drift(screen, &drift::drift(cx, ledger, &handoff)?);
    }
    for audit in audit::audit(cx, ledger, Some(task), &|_| ())? {
        screen.heading(format!("Audit: {}", audit.verdict));
        for reason in &audit.evidence {
            screen.say(format!("  {reason}"));
        }
    }
    screen.heading("History");
    let log = history::log(ledger, Some(&task.id.to_string()), 10)?;
    screen.table("  ", log.iter().map(|logged| view::channel::event_cells(logged).split_off(2)));
    Ok(())
}
