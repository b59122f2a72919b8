//! The path that every write takes: decide, apply the rules, move the ref, and tell the remote.

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::context::CaughtUp;
use super::{Context, Standing, fresh, names};
use crate::error::{Code, Error, Result};
use crate::git::ObjectId;
use crate::model::*;
use crate::store::{self, LEDGER, Ledger, Staged, history, layout, outbox};
use crate::sync::{self, Remote, Synced};

/// How much a write matters to other clones, which decides whether it syncs at once.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Reach {
    Local,
    /// It moves ownership or addresses someone.
    Shared,
    /// It is worth little until the authority has it.
    Claim,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Delivery {
    /// The authority has it and applied it.
    Confirmed,
    /// It is in this clone's ledger.
    Kept,
    /// It is in this clone's ledger, and the caller asked for more than that.
    Unconfirmed,
    /// It waits in the outbox.
    Queued,
    DryRun,
}

pub struct Written<'r, T> {
    pub value: T,
    /// The ledger after the write.
    pub ledger: Ledger<'r>,
    pub version: Option<ObjectId>,
    pub actor: Actor,
    pub delivery: Delivery,
    /// The `--key` had been used, so this is the first result again.
    pub repeated: bool,
    events: Vec<Event>,
}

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
    fn begin(cx: &'r Context, tip: Option<ObjectId>, expected: Option<ObjectId>) -> Result<Self> {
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
        let (now, force) = (cx.now(), cx.options.reason.clone().filter(|_| cx.options.force));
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
            self.cx.check_secrets(&serde_json::json!(event))?;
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
        Ok(expected
            .filter(|rev| *rev != task.rev)
            .map_or(Ok(()), |_| Err(Refusal::Stale(task.id.to_string())))?)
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

    /// The first result, if the key has been used for this same request.
    fn recall<T: DeserializeOwned>(&self, asked: &Receipt) -> Result<Option<T>> {
        let Some(receipt) = self.ledger.get(&ReceiptKey(asked.key))? else { return Ok(None) };
        let result = serde_json::from_value(receipt.result).ok().filter(|_| receipt.request == asked.request);
        Ok(Some(result.ok_or(Refusal::KeyTaken)?))
    }
}

fn secret_in(value: &Value) -> Option<&'static str> {
    match value {
        Value::String(text) => secret::find(text),
        Value::Array(items) => items.iter().find_map(secret_in),
        Value::Object(fields) => fields.values().find_map(secret_in),
        _ => None,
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

impl Context {
    /// Runs `decide` against the newest ledger, again if another writer gets in first, and keeps what it emits.
    ///
    /// `request` is what the caller asked for, by which a repeated `--key` is recognised.
    pub fn write<'r, T: Serialize + DeserializeOwned>(
        &'r self,
        reach: Reach,
        request: &impl Serialize,
        mut decide: impl FnMut(&mut Tx<'r>) -> Result<T>,
    ) -> Result<Written<'r, T>> {
        if self.options.at.is_some() {
            return Err(
                Code::Usage.error("--at is for reading, and this writes", "leave --at out, or use --expect")
            );
        }
        let remote = self.remote_for(reach)?;
        let mut synced = Synced::default();
        // Deciding on the authority's state turns most lost races into plain refusals.
        let tips = remote.as_ref().map(|remote| sync::pull(&self.repo, remote, &mut synced));
        let written = self.write_locally(request, &mut decide);
        self.warn_all(std::mem::take(&mut synced.warnings));
        let mut written = written?;
        if let (Some(remote), Some(tips), Delivery::Kept) = (remote, tips, written.delivery) {
            let pushed = tips.and_then(|tips| sync::push(&self.repo, &remote, tips, &mut synced));
            self.warn_all(synced.warnings);
            self.confirm(&mut written, &remote, pushed, reach)?;
        }
        let waiting = written.ledger.ids_in::<'e'>(&layout::inbox(written.actor.id))?.len();
        if waiting > 0 {
            self.warn(format!(
                "{} of yours did not apply; see `git handoff conflicts`",
                text::count(waiting, "change")
            ));
        }
        Ok(written)
    }

    pub(super) fn check_secrets(&self, value: &Value) -> Result<(), Refusal> {
        secret_in(value)
            .filter(|_| !self.options.allow_secret)
            .map_or(Ok(()), |kind| Err(Refusal::Secret(kind)))
    }

    /// The least reach at which a write syncs by itself, if sync is on.
    pub fn auto_sync(&self) -> Result<Option<Reach>> {
        let least = match self.repo.config("handoff.autoSync").map(|mode| mode.to_lowercase()).as_deref() {
            Some("all") => Some(Reach::Local),
            Some("shared" | "true") | None => Some(Reach::Shared),
            Some("off" | "false") => None,
            Some(other) => {
                return Err(
                    Refusal::malformed("handoff.autoSync", other, "set it to shared, all or off").into()
                );
            }
        };
        Ok(least.filter(|_| Remote::configured(&self.repo).is_some()))
    }

    /// The remote that a write has to tell at once.
    fn remote_for(&self, reach: Reach) -> Result<Option<Remote>> {
        let wanted = match self.options.sync {
            _ if self.options.dry_run => false,
            Some(asked) => asked,
            None => self.auto_sync()?.is_some_and(|least| reach >= least),
        };
        match wanted.then(|| self.remote(None)) {
            Some(Err(_)) if self.options.sync.is_none() => Ok(Remote::configured(&self.repo)),
            remote => remote.transpose(),
        }
    }

    fn write_locally<'r, T: Serialize + DeserializeOwned>(
        &'r self,
        request: &impl Serialize,
        decide: &mut impl FnMut(&mut Tx<'r>) -> Result<T>,
    ) -> Result<Written<'r, T>> {
        let expected = self.options.expect.as_deref().map(|version| self.version(version)).transpose()?;
        let mut last = None;
        let swapped = store::transact(&self.repo, |stored| {
            last = None;
            let arrived = self.catch_up(stored, true)?;
            let mut written = self.attempt(&arrived, expected, request, decide)?;
            if !written.events.is_empty() {
                written.ledger.stage(&written.events, None, arrived.base)?;
            }
            let tip = if written.events.is_empty() { arrived.tip } else { written.ledger.version() };
            let staged = tip.map(|tip| Staged { tip, why: history::subject(&written.events, 2) });
            last = Some((written, arrived, stored, tip));
            Ok((staged.filter(|_| !self.options.dry_run), ()))
        });
        let Some((mut written, arrived, stored, tip)) = last else {
            return Err(swapped.expect_err("a transaction that succeeds has decided"));
        };
        match swapped {
            Ok(()) if self.options.dry_run => written.delivery = Delivery::DryRun,
            Ok(()) => {
                written.version = tip;
                self.settle(&arrived, written.ledger.notes_changed() || arrived.tip != stored);
            }
            Err(error)
                if error.is_read_only() && written.events.iter().all(|it| it.action.may_be_queued()) =>
            {
                if !written.events.is_empty() {
                    outbox::save(&self.repo, &written.events).map_err(|_| error)?;
                }
                self.warn(format!("the repository is read-only, so this is queued in {}", outbox::FOLDER));
                written.delivery = Delivery::Queued;
            }
            Err(error) => return Err(error),
        }
        Ok(written)
    }

    fn attempt<'r, T: Serialize + DeserializeOwned>(
        &'r self,
        arrived: &CaughtUp,
        expected: Option<ObjectId>,
        request: &impl Serialize,
        decide: &mut impl FnMut(&mut Tx<'r>) -> Result<T>,
    ) -> Result<Written<'r, T>> {
        let mut tx = Tx::begin(self, arrived.tip, expected)?;
        let asked = self.options.key.as_ref().map(|key| {
            let mut parts = vec![tx.actor.id.to_string()];
            essence(&serde_json::json!(request), "", &mut parts);
            Receipt { key: Digest::of(key), request: Sum::derived(&[&parts.join("\n")]), result: Value::Null }
        });
        let recalled = asked.as_ref().map(|asked| tx.recall(asked)).transpose()?.flatten();
        let repeated = recalled.is_some();
        let value = recalled.map_or_else(|| decide(&mut tx), Ok)?;
        let Tx { mut ledger, actor, mut events, introductions, .. } = tx;
        if events.len() == introductions {
            events.clear();
        }
        if let (Some(asked), Some(last)) = (asked, events.last_mut()) {
            last.receipt = Some(Receipt { result: serde_json::json!(value), ..asked });
            rules::file_receipt(&mut ledger, last)?;
        }
        Ok(Written {
            value,
            ledger,
            version: arrived.settled,
            actor,
            delivery: Delivery::Kept,
            repeated,
            events,
        })
    }

    /// Finds out what became of a write once the remote has been tried.
    fn confirm<'r, T>(
        &'r self,
        written: &mut Written<'r, T>,
        remote: &Remote,
        pushed: Result<()>,
        reach: Reach,
    ) -> Result<()> {
        written.version = self.repo.read_ref(LEDGER)?;
        written.ledger = Ledger::at(&self.repo, written.version)?;
        for event in &written.events {
            match written.ledger.find(&event.id)? {
                Some(conflict) if conflict.label_only => self.warn(conflict.reason),
                Some(conflict) => {
                    let message = format!("another clone got to {} first: {}", remote.name, conflict.reason);
                    return Err(Code::Lost.error(message, "your change is kept; see `git handoff conflicts`"));
                }
                None => {}
            }
        }
        written.delivery = match pushed {
            Ok(()) => Delivery::Confirmed,
            Err(error) => {
                let hint =
                    if let Error::Stated { hint, .. } = &error { hint } else { "run `git handoff sync`" };
                self.warn(format!("kept in this clone, but not confirmed: {error}; {hint}"));
                if reach == Reach::Claim || self.options.sync.is_some() {
                    Delivery::Unconfirmed
                } else {
                    Delivery::Kept
                }
            }
        };
        Ok(())
    }
}

impl<'r, T> Written<'r, T> {
    /// Whether the write is in this clone's ledger, so that what follows from it may be done.
    pub fn is_stored(&self) -> bool {
        !matches!(self.delivery, Delivery::Queued | Delivery::DryRun)
    }

    pub fn map<U>(self, map: impl FnOnce(T) -> U) -> Written<'r, U> {
        let Self { value, ledger, version, actor, delivery, repeated, events } = self;
        Written { value: map(value), ledger, version, actor, delivery, repeated, events }
    }
}
