//! Turning what an operation decides into events, each checked by the rules as it is emitted.

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::{Context, Standing, fresh, names};
use crate::error::Result;
use crate::git::ObjectId;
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
        rules::find_actor(&self.ledger, name)
    }

    pub fn emit(&mut self, action: Action) -> Result<()> {
        self.emit_retry(action, Vec::new())
    }

    pub(super) fn emit_retry(&mut self, action: Action, retries: Vec<EventId>) -> Result<()> {
        let mut event = Event { retries, ..Event::new(fresh(), self.now, self.actor.clone(), action) };
        event.harness = self.cx.caller.harness.clone();
        event.forced = self.force.clone().filter(|_| !matches!(event.action, Action::Join { .. }));
        if let Some(task) = event.action.task().map(|id| self.ledger.get(&id)).transpose()?.flatten() {
            event.made_against(&task);
            event.expects_task = self.expectation(&task.id, task.rev, |task| task.rev)?;
        }
        if let Some(handoff) = event.action.handoff().map(|id| self.ledger.get(&id)).transpose()?.flatten() {
            event.expects_handoff = self.expectation(&handoff.id, handoff.rev, |handoff| handoff.rev)?;
        }
        if !matches!(event.action, Action::Restore { .. }) {
            self.cx.check_secrets(&json!(event))?;
        }
        if let Some(taken) = rules::apply(&mut self.ledger, &event)?.into_iter().next() {
            return Err(taken.into());
        }
        self.events.push(event);
        Ok(())
    }

    /// Refuses a task that has changed since `--expect`.
    pub(super) fn check_expected(&self, task: &Task) -> Result<()> {
        let expected = self.expectation(&task.id, task.rev, |task| task.rev)?;
        if expected.is_some_and(|rev| rev != task.rev) {
            return Err(Refusal::Stale(task.id.to_string()).into());
        }
        Ok(())
    }

    /// Makes the checks that an edit of `task` with this text would get, ahead of work that cannot be undone.
    pub(super) fn check_edit(&self, task: &Task, text: &str) -> Result<()> {
        let edit = Event::new(task.rev, self.now, self.actor.clone(), Action::edit(task.id, Edit::default()));
        let mut edit = Event { forced: self.force.clone(), ..edit };
        edit.made_against(task);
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
        Id<KIND>: layout::Filed,
    {
        let Some(expected) = self.expected.as_ref().filter(|_| self.events.iter().all(|it| it.id != present))
        else {
            return Ok(None);
        };
        Ok(Some(expected.get(id)?.map(revision).ok_or_else(|| Refusal::Stale(id.to_string()))?))
    }

    /// What `--key` will remember of this request, still without its result.
    pub(super) fn receipt_for(&self, request: &impl Serialize) -> Option<Receipt> {
        let key = Digest::of(self.cx.options.key.as_ref()?);
        let mut parts = vec![self.actor.id.to_string()];
        essence(&json!(request), "", &mut parts);
        Some(Receipt { key, request: Sum::derived(&[&parts.join("\n")]), result: Value::Null })
    }

    /// The events to store. There are none if all that happened is that the caller was introduced.
    pub(super) fn finish(&mut self, receipt: Option<Receipt>) -> Result<Vec<Event>> {
        let mut events = std::mem::take(&mut self.events);
        if events.len() == self.introductions {
            events.clear();
        }
        if let Some(last) = events.last_mut() {
            last.receipt = receipt;
            rules::file_receipt(&mut self.ledger, last)?;
        }
        Ok(events)
    }

    /// The first result, if the key has been used for this same request.
    pub(super) fn recall<T: DeserializeOwned>(&self, asked: &Receipt) -> Result<Option<T>> {
        let Some(receipt) = self.ledger.get(&ReceiptKey(asked.key))? else { return Ok(None) };
        let result = serde_json::from_value(receipt.result).ok().filter(|_| receipt.request == asked.request);
        Ok(Some(result.ok_or(Refusal::KeyTaken)?))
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
