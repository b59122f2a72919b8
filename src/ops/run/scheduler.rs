//! The loop of a run: fill the free slots, renew the holds, and hear how the jobs go.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::Receiver;
use std::thread::{self, Scope};
use std::time::{Duration, Instant};

use super::job::Job;
use super::outcome::{Ending, Reason, Stage, Stop, TaskEnd, Watcher};
use super::plan::Chosen;
use super::readiness::{Readiness, Survey};
use super::shared::{News, Run};
use super::{claiming, flow, leaving, plain};
use crate::engine::{Context, Delivery, Reach};
use crate::error::{Error, Result};
use crate::model::{Action, Brief, Name, Refusal, Span, TaskId, Timestamp};
use crate::warning::Warning;

const TICK: Duration = Duration::from_millis(100);
/// The pauses between looks at what others do grow from the first to the second.
const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
/// How often in a row a claim may be lost over a task that goes on looking ready.
const MOST_LOST_CLAIMS: usize = 20;

pub struct Scheduler<'a> {
    run: &'a Run<'a>,
    /// The caller's, for the warnings.
    cx: &'a Context,
    watcher: &'a mut dyn Watcher,
    pending: Vec<&'a Chosen>,
    slots: Vec<Option<&'a Chosen>>,
    ended: Vec<TaskEnd>,
    /// Some of the pending tasks are with a run on another machine.
    waits_for_other_run: bool,
    renewed: Timestamp,
    next_look: Instant,
    pause: Duration,
}

impl<'a> Scheduler<'a> {
    pub fn new(
        run: &'a Run<'a>,
        cx: &'a Context,
        plan: &'a [Chosen],
        watcher: &'a mut dyn Watcher,
    ) -> Self {
        Self {
            run,
            cx,
            watcher,
            pending: plan.iter().collect(),
            slots: vec![None; run.request.slots],
            ended: Vec::new(),
            waits_for_other_run: false,
            renewed: cx.now(),
            next_look: Instant::now(),
            pause: FIRST_PAUSE,
        }
    }

    /// Returns how each task has ended, and what stopped the run if some were still to do.
    pub fn finish(mut self, news: &Receiver<News>) -> Result<(Vec<TaskEnd>, Option<Stop>)> {
        thread::scope(|scope| {
            let mut has_told_of_stop = false;
            loop {
                if self.stop().is_none() && Instant::now() >= self.next_look {
                    self.look(scope);
                }
                let is_waiting = self.waits_for_other_run && self.stop().is_none();
                if self.slots.iter().all(Option::is_none) && !is_waiting {
                    break;
                }
                if let (Err(stop), false) = (self.run.brake.check_for_runners(), has_told_of_stop) {
                    self.watcher.stopping(stop);
                    has_told_of_stop = true;
                }
                if let Ok(news) = news.recv_timeout(TICK) {
                    self.hear(news);
                }
                self.renew_holds();
            }
        });
        self.leave_the_rest()?;
        news.try_iter().for_each(|news| self.hear(news));
        let stop = self.ended.iter().find_map(|end| match end.ending {
            Ending::Left(Reason::Stopped(stop)) => Some(stop),
            _ => None,
        });
        let stop = stop.or(self.stop().filter(|_| self.waits_for_other_run));
        Ok((self.ended, stop))
    }

    fn stop(&self) -> Option<Stop> {
        let is_out_of_runners = self.run.runners.available(None).is_empty();
        let stop = self.run.brake.check_for_runners().err();
        stop.or(is_out_of_runners.then_some(Stop::Limits))
    }

    fn hear(&mut self, news: News) {
        match news {
            News::Stage(slot, stage) => {
                if let Some(chosen) = self.slots[slot] {
                    self.watcher.stage(slot, &Brief::from(&chosen.task), &stage);
                }
            }
            News::Warning(warning) => self.cx.warn(warning),
            News::Ended(slot, end) => {
                self.slots[slot] = None;
                self.next_look = Instant::now();
                self.pause = FIRST_PAUSE;
                self.end(Some(slot), *end);
            }
        }
    }

    fn end(&mut self, slot: Option<usize>, end: TaskEnd) {
        self.pending.retain(|chosen| chosen.task.id != end.task.id);
        self.watcher.ended(slot, &end);
        self.ended.push(end);
    }

    fn end_unbegun(&mut self, chosen: &Chosen, ending: Ending) {
        let end = TaskEnd {
            task: Brief::from(&chosen.task),
            ending,
            log: None,
            worktree: None,
        };
        self.end(None, end);
    }

    /// Begins what is ready, as far as slots are free.
    fn look<'s>(&mut self, scope: &'s Scope<'s, '_>)
    where
        'a: 's,
    {
        let run = self.run;
        if self.waits_for_other_run {
            let fetched = run.act(&run.agent_of(0), None, |cx| {
                Ok::<_, Error>(cx.fetch_first())
            });
            self.cx.warn_all(fetched.err().map(Warning::Failed));
        }
        let mut lost_claims = 0;
        while let Some(slot) = self.slots.iter().position(Option::is_none)
            && self.stop().is_none()
            && let Some((chosen, agent)) = self.next_ready(slot)
        {
            let job = Job::new(run, slot, chosen, agent);
            match claiming::claim(&job) {
                Ok(claimed) => {
                    self.pending.retain(|other| other.task.id != job.id());
                    self.slots[slot] = Some(chosen);
                    self.hear(News::Stage(slot, Stage::Preparing));
                    // The loop would wait for ever for a job that has panicked. A kill is safe.
                    let work = AssertUnwindSafe(move || work(job, claimed));
                    scope.spawn(move || {
                        catch_unwind(work).unwrap_or_else(|_| std::process::abort())
                    });
                }
                // The write has fetched, so the next survey shows who got there first.
                Err(error) if is_lost_race(&error) && lost_claims < MOST_LOST_CLAIMS => {
                    lost_claims += 1;
                }
                Err(error) => self.end(None, leaving::end(job, Err(error.into()))),
            }
        }
        self.next_look = Instant::now() + self.pause;
        self.pause = (self.pause * 2)
            .min(LONGEST_PAUSE)
            .min(self.third_of_lease());
    }

    /// The readiness of the pending tasks, up to the first for which `is_enough` holds.
    fn survey(
        &self,
        slot: usize,
        is_enough: fn(&Readiness) -> bool,
    ) -> Result<Vec<(&'a Chosen, Readiness)>> {
        let agent = self.run.agent_of(slot);
        self.run.act(&agent, None, |cx| {
            let at_work = self.slots.iter().flatten().map(|chosen| chosen.task.id);
            let survey = Survey::new(self.run, cx, at_work.collect())?;
            let mut found = Vec::new();
            for chosen in &self.pending {
                found.push((*chosen, survey.of(chosen, &agent)));
                if found.last().is_some_and(|(_, last)| is_enough(last)) {
                    break;
                }
            }
            Ok(found)
        })
    }

    fn next_ready(&mut self, slot: usize) -> Option<(&'a Chosen, Name)> {
        self.waits_for_other_run = false;
        let found = self.survey(slot, |found| matches!(found, Readiness::Ready(_)));
        let found = found.map_err(|error| self.cx.warn(Warning::Failed(error)));
        for (chosen, readiness) in found.ok()? {
            match readiness {
                Readiness::Ready(agent) => return Some((chosen, agent)),
                Readiness::NotYet(_) => {}
                // Unless its work is pushed, there is nothing to wait for.
                Readiness::WithOtherRun(_) => self.waits_for_other_run = self.run.request.push,
                Readiness::Never(ending) => self.end_unbegun(chosen, ending),
            }
        }
        None
    }

    fn leave_the_rest(&mut self) -> Result<()> {
        let stop = self.stop();
        for (chosen, readiness) in self.survey(0, |_| false)? {
            let ending = match readiness {
                Readiness::Ready(_) => Ending::Left(stop.map_or(Reason::TooLate, Reason::Stopped)),
                Readiness::NotYet(reason) => Ending::Left(reason),
                Readiness::WithOtherRun(agent) => Ending::Left(Reason::HeldBy(agent)),
                Readiness::Never(ending) => ending,
            };
            self.end_unbegun(chosen, ending);
        }
        if self.run.request.push && !self.ended.is_empty() {
            // The other machines' merges belong on this one's branch too.
            let fetched = self.run.into.tip(self.cx);
            self.cx.warn_all(fetched.err().map(Warning::Failed));
        }
        Ok(())
    }

    fn third_of_lease(&self) -> Duration {
        Duration::from_secs(self.run.lease.0) / 3
    }

    fn renew_holds(&mut self) {
        let now = self.cx.now();
        if now.since(self.renewed) < Span(self.third_of_lease().as_secs()) {
            return;
        }
        self.renewed = now;
        for chosen in self.slots.iter().flatten() {
            let renewed = renew(self.run, chosen.task.id);
            self.cx.warn_all(renewed.err().map(Warning::Failed));
        }
    }
}

fn work(mut job: Job<'_>, claimed: Delivery) {
    let result = claiming::confirm(&job, claimed).and_then(|()| {
        if job.is_in_flow() {
            flow::take_through(&mut job).map(|()| None)
        } else {
            plain::take_to_merge(&mut job)
        }
    });
    let (run, slot) = (job.run, job.slot);
    run.tell(News::Ended(slot, Box::new(leaving::end(job, result))));
}

fn is_lost_race(error: &Error) -> bool {
    use Refusal::{Closed, Owned, Reserved, TakenOver, WrongMove};
    matches!(
        error,
        Error::Lost { .. }
            | Error::Refused(
                Owned { .. } | TakenOver { .. } | Closed { .. } | Reserved(_) | WrongMove { .. }
            )
    )
}

fn renew(run: &Run<'_>, task: TaskId) -> Result<()> {
    let (found, worktree) = run.act(&run.agent_of(0), None, |cx| {
        let found = cx.peek()?.ledger.require(&task)?;
        let worktree = run.worktree_of(cx, &found);
        Ok::<_, Error>((found, worktree))
    })?;
    let Some(holder) = found.holder() else {
        return Ok(());
    };
    // From anywhere else, the write would say that the agent has moved.
    let top = worktree.map(|worktree| worktree.top);
    run.act(&holder.name, top.as_deref(), |cx| {
        let saved = cx.write(Reach::Shared, &"run", |tx| {
            let present = tx.ledger.require(&task)?;
            if run.holds(&present) && present.holder() == Some(&tx.actor) {
                let lease = run.lease;
                tx.emit(Action::Renew { task, lease })?;
            }
            Ok(())
        });
        saved.map(drop)
    })
}
