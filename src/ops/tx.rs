//! Turning what an operation decides into events, each checked by the rules as it is emitted.

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::{Context, Standing, fresh, names};
use crate::error::Result;
use crate::git::ObjectId;
use crate::model::rules::{Omission, Outcome};
use crate::model::*;
use crate::store::{Ledger, layout};

/// One attempt at a write. Events apply as they are emitted, so a later decision sees the earlier ones.
pub struct Tx<'r> {
    pub cx: &'r Context,
    pub ledger: Ledger<'r>,
    pub actor: Actor,
    pub now: Timestamp,
    /// The reason that the next events give for overriding ownership.
    pub force: Option<Text>,
    /// The ledger at `--expect`.
    expected: Option<Ledger<'r>>,
    events: Vec<Event>,
    /// How many of the events only introduce the caller.
    introductions: usize,
}

impl<'r> Tx<'r> {
    pub(super) fn begin(cx: &'r Context, tip: Option<ObjectId>, expected: Option<ObjectId>) -> Result<Self> {
        let ledger = Ledger::at(&cx.repo, tip)?;
        ledger.format().check_writable()?;
        let (actor, session, is_agent) = match cx.standing(&ledger)? {
            Standing::Agent(actor) => (actor, None, true),
            Standing::Human(actor) => (actor, None, false),
            Standing::New(session) => {
                let id = fresh();
                (Actor { id, name: rules::free_name(&ledger, id)? }, Some(session), true)
            }
            Standing::Anonymous => return Err(cx.ask_for_name()),
        };
        let expected = expected.map(|version| Ledger::at(&cx.repo, Some(version))).transpose()?;
        let now = cx.now();
        let force = cx.options.reason.clone().filter(|_| cx.options.force);
        let mut tx = Self { cx, ledger, actor, now, force, expected, events: Vec::new(), introductions: 0 };
        let place = cx.place();
        if session.is_some()
            || is_agent && tx.ledger.get(&tx.actor.id)?.and_then(|agent| agent.place) != place
        {
            tx.emit(Action::Join { session, place })?;
            tx.introductions = 1;
        }
        Ok(tx)
    }

    /// Makes the caller's introduction worth a commit by itself.
    pub(super) fn keep_introduction(&mut self) {
        self.introductions = 0;
    }

    pub(super) fn last_event(&self) -> Option<EventId> {
        self.events.last().map(|event| event.id)
    }

    pub fn task(&self, name: &str) -> Result<Task> {
        names::task(&self.ledger, name)
    }

    pub fn actor_named(&self, name: &Name) -> Result<Actor> {
        Ok(rules::find_actor(&self.ledger, name)?)
    }

    pub fn emit(&mut self, action: Action) -> Result<()> {
        let event = self.event(action)?;
        self.apply_whole(event)
    }

    /// Emits a run of imports, restores or purges, and returns what their records came without.
    pub fn emit_records(&mut self, actions: Vec<Action>) -> Result<Vec<Omission>> {
        let events = actions.into_iter().map(|action| self.event(action)).collect::<Result<_>>()?;
        self.apply(events)
    }

    /// Makes the change of a conflict again.
    pub(super) fn retry(&mut self, original: Event) -> Result<()> {
        let event = Event {
            retries: original.retries.into_iter().chain([original.id]).collect(),
            receipt: original.receipt,
            unknown: original.unknown,
            ..self.event(original.action)?
        };
        self.apply_whole(event)
    }

    /// Emits what the last event, which moved a task's flow, means for the task's parent.
    pub(super) fn let_parent_follow(&mut self) -> Result<()> {
        let Some(moved) = self.events.last() else { return Ok(()) };
        let Some(action) = rules::follow_up_for_parent(&self.ledger, moved)? else { return Ok(()) };
        let event = Event { follows: Some(moved.id), expects_task: None, ..self.event(action)? };
        self.apply_whole(event)
    }

    fn event(&self, action: Action) -> Result<Event> {
        let mut event = Event::new(fresh(), self.now, self.actor.clone(), action);
        event.harness = self.cx.caller.harness.clone();
        event.in_session = self.cx.caller.session.is_some();
        event.ignore_case = self.cx.repo.case() == Case::Ignored;
        event.forced = self.force.clone().filter(|_| !matches!(event.action, Action::Join { .. }));
        rules::prepare(&self.ledger, &mut event)?;
        if let Some(task) = event.action.task().map(|id| self.ledger.find(&id)).transpose()?.flatten() {
            event.expects_task = self.expectation(&task.id, task.rev, |task| task.rev)?;
        }
        if let Some(handoff) = event.action.handoff().map(|id| self.ledger.find(&id)).transpose()?.flatten() {
            event.expects_handoff = self.expectation(&handoff.id, handoff.rev, |handoff| handoff.rev)?;
        }
        if !matches!(event.action, Action::Restore { .. }) {
            self.cx.check_secrets(&json!(event))?;
        }
        Ok(event)
    }

    fn apply_whole(&mut self, event: Event) -> Result<()> {
        match self.apply(vec![event])?.into_iter().next() {
            Some(omission) => Err(omission.cause.into()),
            None => Ok(()),
        }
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

    /// Refuses a task that has changed since `--expect`.
    pub(super) fn check_expected(&self, task: &Task) -> Result<()> {
        let expected = self.expectation(&task.id, task.rev, |task| task.rev)?;
        if expected.is_some_and(|rev| rev != task.rev) {
            return Err(Refusal::Stale(task.id.into()).into());
        }
        Ok(())
    }

    /// Makes the checks that an edit of `task` with this text would get, ahead of work that cannot be undone.
    pub(super) fn check_edit(&self, task: &Task, text: &str) -> Result<()> {
        let edit = Event::new(task.rev, self.now, self.actor.clone(), Action::edit(task.id, Edit::default()));
        let mut edit = Event { forced: self.force.clone(), ..edit };
        rules::prepare(&self.ledger, &mut edit)?;
        if task.state.is_open() {
            rules::check_standing(&edit, task)?;
        }
        self.cx.check_secrets(&text.into())?;
        self.check_expected(task)
    }

    /// The revision that `--expect` asks of a record, unless this write has already changed it.
    fn expectation<const KIND: char>(
        &self,
        id: &Id<KIND>,
        present: EventId,
        revision: fn(<Id<KIND> as Key>::Record) -> EventId,
    ) -> Result<Option<EventId>>
    where
        Id<KIND>: layout::Filed + Into<RecordId>,
    {
        let Some(expected) = self.expected.as_ref().filter(|_| self.events.iter().all(|it| it.id != present))
        else {
            return Ok(None);
        };
        Ok(Some(expected.get(id)?.map(revision).ok_or_else(|| Refusal::Stale((*id).into()))?))
    }

    /// What `--key` will remember of this request, still without its result.
    pub(super) fn receipt_for(&self, request: &impl Serialize) -> Option<Receipt> {
        let key = Digest::of(self.cx.options.key.as_ref()?);
        let mut parts = vec![self.actor.id.to_string()];
        essence(&json!(request), "", &mut parts);
        Some(Receipt {
            key,
            request: Sum::derived(&[&parts.join("\n")]),
            result: Value::Null,
            events: Vec::new(),
            unknown: Unknown::new(),
        })
    }

    /// The events to store. There are none if all that happened is that the caller was introduced.
    pub(super) fn finish(&mut self, receipt: Option<Receipt>) -> Result<Vec<Event>> {
        let mut events = std::mem::take(&mut self.events);
        if events.len() == self.introductions {
            events.clear();
        }
        let own = events.iter().filter(|event| !event.action.is_incidental()).map(|event| event.id).collect();
        if let (Some(last), Some(receipt)) = (events.last_mut(), receipt) {
            rules::file_receipt(&mut self.ledger, last.receipt.insert(Receipt { events: own, ..receipt }))?;
        }
        Ok(events)
    }

    /// The first result, if the key has been used for this same request. Any part of that write
    /// which was set aside is made again.
    pub(super) fn recall<T: DeserializeOwned>(&mut self, asked: &Receipt) -> Result<Option<T>> {
        let Some(receipt) = self.ledger.get(&ReceiptKey(asked.key))? else { return Ok(None) };
        let result = serde_json::from_value(receipt.result).ok().filter(|_| receipt.request == asked.request);
        let result = result.ok_or(Refusal::KeyTaken)?;
        for conflict in self.ledger.find_all(receipt.events)? {
            if conflict.is_unapplied() {
                self.retry(conflict.event)?;
            }
        }
        Ok(Some(result))
    }
}

/// The texts and numbers of a request, so that a field which a later release adds does not change its digest.
fn essence(value: &Value, path: &str, parts: &mut Vec<String>) {
    match value {
        Value::Null | Value::Bool(false) => {}
        Value::Array(items) => {
            items.iter().enumerate().for_each(|(n, it)| essence(it, &format!("{path}/{n}"), parts))
        }
        Value::Object(fields) => {
            fields.iter().for_each(|(key, it)| essence(it, &format!("{path}/{key}"), parts))
        }
        leaf => parts.push(format!("{path}={leaf}")),
    }
}
