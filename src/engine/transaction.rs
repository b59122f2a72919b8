//! Turning what an operation decides into events, each checked by the rules as it is emitted.

use std::cell::OnceCell;

use super::context::{Context, Identity};
use super::effects::Preparation;
use super::lookup::{self, RecordName};
use super::proof;
use crate::error::Result;
use crate::git::ObjectId;
use crate::model::rules::{Fallbacks, Omission, Outcome};
use crate::model::{
    Action, Actor, Case, Doubt, Edit, Event, EventId, Id, Name, PolicyKey, Receipt, ReceiptKey,
    RecordId, Refusal, RunMark, Site, Sum, Task, TaskId, Text, Timestamp, rules,
};
use crate::store::Ledger;
use crate::store::layout::Filed;

/// A random id, from the system's generator: processes started together must not share a seed.
pub fn fresh<const KIND: char>() -> Id<KIND> {
    Id::from_bits(getrandom::u64().expect("std's hash maps need the system's randomness too"))
}

/// One attempt at a write. Events apply as they are emitted, so a later decision sees the earlier
/// ones. Nothing leaves memory until the engine has accepted the attempt.
pub struct Transaction<'r> {
    pub cx: &'r Context,
    pub ledger: Ledger<'r>,
    pub actor: Actor,
    pub now: Timestamp,
    /// The reason that the next events give for overriding ownership.
    pub force: Option<Text>,
    /// The batch that the next events belong to.
    pub batch: Option<Sum>,
    /// The tasks that the next events complete were finished elsewhere, so git is asked about them
    /// only if a policy needs that.
    pub is_reporting_history: bool,
    /// The ledger at the version that the caller expects.
    expected: Option<Ledger<'r>>,
    site: OnceCell<Option<Site>>,
    pub(super) events: Vec<Event>,
    /// How many of the events only introduce the caller.
    introductions: usize,
    pub(super) preparations: Vec<Preparation>,
    pub(super) fallbacks: Option<Fallbacks>,
    /// The doubts about each task that it has completed.
    pub(super) doubts: Vec<(TaskId, Doubt)>,
}

impl<'r> Transaction<'r> {
    pub(super) fn begin(cx: &'r Context, tip: Option<ObjectId>) -> Result<Self> {
        let ledger = Ledger::at(&cx.repo, tip)?;
        ledger.format().check_writable()?;
        let place = cx.place();
        // Each key of a new session takes an event, and so does a move to another worktree.
        let (actor, joins) = match cx.identity(&ledger)? {
            Identity::Human(actor) => (actor, Vec::new()),
            Identity::Agent(actor) => {
                let has_moved = ledger.find(&actor.id)?.and_then(|agent| agent.place) != place;
                (actor, Vec::from_iter(has_moved.then_some(None)))
            }
            Identity::New(session) => {
                let id = fresh();
                let name = rules::free_name(&ledger, id)?;
                let keys = session.keys(&ledger)?.into_iter();
                (Actor { id, name }, keys.map(Some).collect())
            }
            Identity::Anonymous => return Err(cx.anonymous()),
        };
        let expected = match &cx.options.expect {
            Some(version) => Some(Ledger::at(&cx.repo, Some(cx.version(version)?))?),
            None => None,
        };
        let mut tx = Self {
            cx,
            ledger,
            actor,
            now: cx.now(),
            force: None,
            batch: None,
            is_reporting_history: false,
            expected,
            site: OnceCell::new(),
            events: Vec::new(),
            introductions: 0,
            preparations: Vec::new(),
            fallbacks: None,
            doubts: Vec::new(),
        };
        for session in joins {
            let place = place.clone();
            tx.emit(Action::Join { session, place })?;
            tx.introductions += 1;
        }
        if cx.options.force {
            tx.force.clone_from(&cx.options.reason);
        }
        Ok(tx)
    }

    /// Makes the caller's introduction worth a commit by itself. Returns whether there is one.
    pub fn keep_introduction(&mut self) -> bool {
        std::mem::take(&mut self.introductions) > 0
    }

    pub fn last_event(&self) -> Option<&Event> {
        self.events.last()
    }

    pub fn task(&self, name: &RecordName) -> Result<Task> {
        lookup::task(&self.ledger, name)
    }

    pub fn task_ids(&self, names: &[RecordName]) -> Result<Vec<TaskId>> {
        names.iter().map(|name| Ok(self.task(name)?.id)).collect()
    }

    pub fn actor_named(&self, name: &Name) -> Result<Actor> {
        Ok(rules::find_actor(&self.ledger, name)?)
    }

    /// Has the engine do some git work once the write is decided, and before it is saved.
    pub fn prepare(&mut self, preparation: Preparation) {
        self.preparations.push(preparation);
    }

    pub fn emit(&mut self, action: Action) -> Result<()> {
        self.wake_task_of(&action)?;
        self.apply_whole(self.event(action)?)
    }

    /// Readers see a task as open once its deferral has ended. Before it is worked on, an event
    /// makes that so in the ledger, where no rule reads a clock.
    fn wake_task_of(&mut self, action: &Action) -> Result<()> {
        if action.needs_ownership()
            && let Some(task) = action.task()
            && self
                .ledger
                .find(&task)?
                .is_some_and(|task| task.is_due(self.now))
        {
            self.emit(Action::Reopen { task })?;
        }
        Ok(())
    }

    /// Emits a claim of a task that is only wanted while it is free. If another clone gets it
    /// first, one of `otherwise` will do.
    pub fn emit_claim_if_free(&mut self, claim: Action, otherwise: Vec<TaskId>) -> Result<()> {
        self.wake_task_of(&claim)?;
        let event = Event {
            if_free: true,
            ..self.event(claim)?
        };
        if !otherwise.is_empty() && self.expected.is_none() {
            self.fallbacks = Some(Fallbacks {
                claim: event.id,
                tasks: otherwise,
            });
        }
        self.apply_whole(event)
    }

    /// Emits an action by which `run` takes hold of a task or lets go of it.
    pub fn emit_for_run(&mut self, action: Action, mark: RunMark) -> Result<()> {
        self.wake_task_of(&action)?;
        self.apply_whole(Event {
            run_mark: Some(mark),
            ..self.event(action)?
        })
    }

    /// Emits an action that may take a task from an owner whose lease has expired.
    pub fn emit_takeover(&mut self, action: Action) -> Result<()> {
        self.wake_task_of(&action)?;
        self.apply_whole(self.takeover(action)?)
    }

    fn takeover(&self, action: Action) -> Result<Event> {
        let mut event = self.event(action)?;
        rules::allow_takeover(&self.ledger, &mut event)?;
        Ok(event)
    }

    /// Emits a run of like actions as one change, and returns what their records came without.
    pub fn emit_all(&mut self, actions: Vec<Action>) -> Result<Vec<Omission>> {
        self.apply(
            actions
                .into_iter()
                .map(|action| self.event(action))
                .collect::<Result<_>>()?,
        )
    }

    /// Emits an action that applies only where the event `cause` does.
    pub fn emit_consequence(&mut self, cause: EventId, action: Action) -> Result<()> {
        self.apply_whole(Event {
            follows: Some(cause),
            expects_task: None,
            ..self.event(action)?
        })
    }

    /// Makes the change of a conflict again, as the caller and against the ledger as it is now.
    pub fn retry(&mut self, original: Event) -> Result<()> {
        self.wake_task_of(&original.action)?;
        self.apply_whole(Event {
            retries: original.retries.into_iter().chain([original.id]).collect(),
            // Whoever retries has been shown the conflict, and not the work that came since.
            seen_snapshots: original.seen_snapshots,
            receipt: original.receipt,
            unknown: original.unknown,
            ..self.event(original.action)?
        })
    }

    fn event(&self, action: Action) -> Result<Event> {
        let is_placed = action.may_move_task() && !action.moves_whole_records();
        let mut event = Event {
            harness: self.cx.caller.harness.clone(),
            in_session: self.cx.caller.session.is_some(),
            ignore_case: self.cx.repo.case() == Case::Ignored,
            clone: is_placed.then(|| self.cx.clone_place().sum()),
            site: self.site_for(&action)?,
            forced: self.force.clone(),
            batch: self.batch,
            expects_task: self.expected_revision(action.task(), |task| task.rev)?,
            expects_handoff: self.expected_revision(action.handoff(), |handoff| handoff.rev)?,
            ..Event::new(fresh(), self.now, self.actor.clone(), action)
        };
        rules::prepare(&self.ledger, &mut event)?;
        // What is restored is in the history already.
        if !matches!(event.action, Action::Restore { .. }) {
            self.cx.check_secrets(&event)?;
        }
        Ok(event)
    }

    fn site_for(&self, action: &Action) -> Result<Option<Site>> {
        let Some(task) = action.task() else {
            return Ok(None);
        };
        if self.is_reporting_history || action.moves_whole_records() {
            return Ok(None);
        }
        let is_own = |task: Task| task.holder() == Some(&self.actor);
        if !action.may_move_task() && !self.ledger.find(&task)?.is_some_and(is_own) {
            return Ok(None);
        }
        Ok(self.site.get_or_init(|| self.cx.site()).clone())
    }

    /// The author is still there, so what a merge would leave out of the event refuses it.
    fn apply_whole(&mut self, mut event: Event) -> Result<()> {
        let doubts = self.prove(&mut event)?;
        if let Some(omission) = self.apply(vec![event])?.into_iter().next() {
            return Err(omission.cause.into());
        }
        self.doubts.extend(doubts);
        Ok(())
    }

    fn prove(&self, event: &mut Event) -> Result<Vec<(TaskId, Doubt)>> {
        if !event.action.may_complete_task()
            || (self.is_reporting_history && !self.ledger.contains(&PolicyKey)?)
        {
            return Ok(Vec::new());
        }
        proof::attach(&self.ledger, event)
    }

    fn apply(&mut self, events: Vec<Event>) -> Result<Vec<Omission>> {
        let mut omissions = Vec::new();
        for outcome in rules::apply(&mut self.ledger, &events)? {
            match outcome {
                Outcome::Applied(omitted) => omissions.extend(omitted),
                Outcome::Refused(refusal) => return Err(refusal.into()),
            }
        }
        self.events.extend(events);
        Ok(omissions)
    }

    /// Refuses a task that has changed since the version that the caller expects.
    pub fn check_expected(&self, task: &Task) -> Result<()> {
        match self.expected_revision(Some(task.id), |task| task.rev)? {
            Some(rev) if rev != task.rev => Err(Refusal::Stale(task.id.into()).into()),
            _ => Ok(()),
        }
    }

    /// Refuses an action that the rules would, and keeps nothing.
    pub fn check(&self, action: Action) -> Result<()> {
        self.check_event(self.event(action)?)
    }

    pub fn check_takeover(&self, action: Action) -> Result<()> {
        self.check_event(self.takeover(action)?)
    }

    fn check_event(&self, mut event: Event) -> Result<()> {
        self.prove(&mut event)?;
        match rules::first_refusal(&self.ledger, &[event])? {
            Some(refusal) => Err(refusal.into()),
            None => Ok(()),
        }
    }

    /// Refuses an open task that the caller could not edit.
    pub fn check_may_edit(&self, task: &Task) -> Result<()> {
        if task.state.is_open() {
            rules::check_standing(&self.event(Action::edit(task.id, Edit::default()))?, task)?;
        }
        self.check_expected(task)
    }

    /// The revision that the caller expects of a record, unless this write has made or changed it.
    fn expected_revision<K: Filed + Into<RecordId>>(
        &self,
        key: Option<K>,
        revision: fn(K::Record) -> EventId,
    ) -> Result<Option<EventId>> {
        let (Some(expected), Some(key)) = (&self.expected, key) else {
            return Ok(None);
        };
        let Some(present) = self.ledger.find(&key)?.map(revision) else {
            return Ok(None);
        };
        if self.events.iter().any(|event| event.id == present) {
            return Ok(None);
        }
        Ok(Some(
            expected
                .get(&key)?
                .map(revision)
                .ok_or_else(|| Refusal::Stale(key.into()))?,
        ))
    }

    /// The receipt of the first write, if the key has been used for this same request.
    pub(super) fn receipt_for(&self, asked: &Receipt) -> Result<Option<Receipt>> {
        let Some(receipt) = self.ledger.get(&ReceiptKey(asked.key))? else {
            return Ok(None);
        };
        if ![asked.request, asked.forgotten_request()].contains(&receipt.request) {
            return Err(Refusal::KeyTaken.into());
        }
        Ok(Some(receipt))
    }

    /// Drops those of the caller's own open conflicts whose events are `outdated`.
    pub fn drop_own_conflicts(&mut self, outdated: impl Fn(&Event) -> bool) -> Result<()> {
        for conflict in self.ledger.find_all(self.ledger.open_keys::<EventId>()?)? {
            let event = conflict.event;
            if event.actor == self.actor && outdated(&event) {
                self.emit(Action::DropConflict { conflict: event.id })?;
            }
        }
        Ok(())
    }

    /// Makes again those of an earlier write's events that a sync has set aside.
    pub(super) fn retry_set_aside(&mut self, events: Vec<EventId>) -> Result<()> {
        for conflict in self.ledger.find_all(events)? {
            if conflict.is_unapplied() {
                self.retry(conflict.event)?;
            }
        }
        Ok(())
    }

    /// Drops the events if all that happened is that the caller was introduced. Otherwise the last
    /// one carries the receipt.
    pub(super) fn finish(&mut self, receipt: Option<Receipt>) -> Result<()> {
        if self.events.len() == self.introductions {
            self.events.clear();
        }
        let asked_for = self
            .events
            .iter()
            .filter(|event| !event.action.is_incidental());
        let events = asked_for.map(|event| event.id).collect();
        if let (Some(last), Some(receipt)) = (self.events.last_mut(), receipt) {
            rules::file_receipt(
                &mut self.ledger,
                last.receipt.insert(Receipt { events, ..receipt }),
            )?;
        }
        Ok(())
    }
}
