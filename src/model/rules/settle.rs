//! The consequences that are the same for every action. No rule has to remember them.
//!
//! Where an invariant would be broken, this makes it hold if that is what the author asked for, or
//! if a record would otherwise be lost. What is left broken refuses the event.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::Part;
use super::acting::Acting;
use crate::model::invariants::{self, Clash, Dangling, OwnersLoss};
use crate::model::{
    Action, AgentId, AliasKey, Brief, Case, Edge, Event, GateKey, Holding, Refusal, Result, Task,
    TaskId, derived, limits,
};

impl Acting<'_, '_> {
    /// `events` are those that applied, of which this one is the last.
    pub(super) fn settle(&mut self, events: &[&Event]) -> Result<()> {
        self.actor = self.enrol(&self.event.actor)?;
        if matches!(self.event.action, Action::Purge { .. }) {
            self.spare_what_is_still_needed()?;
        }
        self.update_handoff_refs()?;
        self.drop_dangling_references()?;
        if self.event.action.moves_whole_records() {
            self.break_cycles()?;
        } else {
            self.date_new_holdings(|_| true)?;
        }
        self.settle_clashes()?;
        self.settle_aliases()?;
        self.number_new_tasks(events)?;
        self.follow_changed_tasks()?;
        self.tell_owners()?;
        if matches!(self.event.action, Action::Restore { .. }) {
            self.tell_restored_owners()?;
        }
        self.send_notices()
    }

    pub(super) fn case(&self) -> Case {
        Case::ignored_if(self.event.ignore_case)
    }

    fn update_handoff_refs(&mut self) -> Result<()> {
        for (task, refs) in invariants::handoff_refs(self.draft)? {
            self.draft.update(task, |task| task.handoffs = refs)?;
        }
        Ok(())
    }

    fn drop_dangling_references(&mut self) -> Result<()> {
        for Dangling { from, to } in invariants::dangling(self.draft)? {
            let Some(mut record) = self.draft.record(&from)? else {
                continue;
            };
            record.forget(&to);
            if !record.is_a_list() {
                self.omit(from, Part::Reference, Refusal::Gone(to));
            }
            self.draft.put_record(record);
        }
        Ok(())
    }

    fn break_cycles(&mut self) -> Result<()> {
        for (edge, tasks) in invariants::cycles(self.draft)? {
            let [from, to, ..] = tasks[..] else { continue };
            self.draft.update(from, |task| match edge {
                Edge::Needs => task.needs.retain(|need| *need != to),
                Edge::Parent => task.parent = None,
            })?;
            self.omit(from, Part::Reference, Refusal::Cycle { edge, tasks });
        }
        Ok(())
    }

    /// Records when an owner took hold of a path: by adding it, reopening, or reviving a lease.
    pub(super) fn date_new_holdings(&mut self, is_wanted: impl Fn(TaskId) -> bool) -> Result<()> {
        let now = self.now();
        let held = |task: Option<&Task>| -> Vec<_> {
            let holdings = task
                .into_iter()
                .flat_map(|task| Holding::all_of(&Brief::from(task), now));
            holdings
                .map(|holding| (holding.holder, holding.path))
                .collect()
        };
        let mut gainers = Vec::new();
        for task in self.draft.differences::<TaskId>()? {
            let [old, new] = task.sides().map(held);
            if is_wanted(task.key) && new.iter().any(|holding| !old.contains(holding)) {
                gainers.push(task.key);
            }
        }
        for id in gainers {
            self.draft.update(id, |task| {
                if let Some(claim) = task.owner.as_mut().filter(|claim| claim.at < now) {
                    claim.paths_since = Some(now);
                }
            })?;
        }
        Ok(())
    }

    /// Force takes a path from its holder. A record that is brought in gives way to the holder.
    fn settle_clashes(&mut self) -> Result<()> {
        let event = self.event;
        let mut clashes = invariants::clashes(self.draft, self.now(), self.case())?;
        clashes.sort_by_key(|clash| clash.new.seniority());
        for Clash { new, other } in clashes {
            if !self.still_holds(&new)? || !self.still_holds(&other)? {
                continue;
            }
            if let Some(reason) = &event.forced {
                let path = &other.path.path;
                self.draft.update(other.task, |task| {
                    task.paths.retain(|held| held != path);
                    task.path_kinds.remove(path);
                })?;
                let line = format!(
                    "{} no longer reserves what overlaps {}, which {} has taken for {}: {reason}",
                    other.task, new.path.path, new.holder.name, new.task
                );
                if other.holder != self.actor {
                    self.notices.add(&other.holder, other.task, line);
                }
            } else if event.action.moves_whole_records() {
                self.draft.update(new.task, Task::disown)?;
                self.omit(
                    new.task,
                    Part::Owner,
                    Refusal::Reserved(other.reservation()),
                );
            }
        }
        Ok(())
    }

    fn still_holds(&self, holding: &Holding) -> Result<bool> {
        let task = self.draft.require(&holding.task)?;
        Ok(task.owner.is_some() && task.paths.contains(&holding.path.path))
    }

    /// A task that asks for an alias which is taken keeps the one that it had.
    fn settle_aliases(&mut self) -> Result<()> {
        let mut asked = Vec::new();
        for task in self.draft.differences::<TaskId>()? {
            let [old, new] = task.sides().map(|side| side?.alias.clone());
            if let Some(alias) = new
                && old.as_ref() != Some(&alias)
            {
                asked.push((task.key, old, alias));
            }
        }
        let mut granted = HashMap::new();
        for (id, old, alias) in asked {
            let key = AliasKey::of(&alias);
            match granted.get(&key.0).copied().or(self.keeper_of(key)?) {
                Some(other) if other != id => {
                    let old = old.filter(|old| !granted.contains_key(&AliasKey::of(old).0));
                    self.draft.update(id, |task| task.alias = old)?;
                    self.omit(id, Part::Label, Refusal::AliasTaken { alias, task: other });
                }
                _ => {
                    granted.insert(key.0, id);
                }
            }
        }
        Ok(())
    }

    /// The task that had the alias before this change, if it has not given it up.
    fn keeper_of(&self, key: AliasKey) -> Result<Option<TaskId>> {
        let Some(id) = self.draft.find(&key)? else {
            return Ok(None);
        };
        let keeps_it = match self.draft.find(&id)? {
            Some(task) => task.alias.is_some_and(|alias| AliasKey::of(&alias) == key),
            None => self.draft.contains(&id)?,
        };
        Ok(keeps_it.then_some(id))
    }

    fn number_new_tasks(&mut self, events: &[&Event]) -> Result<()> {
        let changed = self.draft.changed::<TaskId>();
        let mut last = None;
        for id in events
            .iter()
            .filter_map(|event| event.action.task())
            .filter(|id| changed.contains(id))
        {
            let Some(mut task) = self.draft.find(&id)? else {
                continue;
            };
            let highest = match last {
                Some(last) => last,
                None => derived::totals(self.draft.base())?.added,
            };
            if task.number == 0 {
                task.number = highest.saturating_add(1);
                self.draft.put(id, task.clone());
            }
            last = Some(highest.max(task.number));
        }
        Ok(())
    }

    /// Keeps each changed task's gate up to date, and lets its owner's writes find its lease.
    fn follow_changed_tasks(&mut self) -> Result<()> {
        let changed_gates = self.draft.changed::<GateKey>();
        let mut leased = BTreeMap::<AgentId, Vec<TaskId>>::new();
        for id in self.draft.changed::<TaskId>() {
            let stored = self.draft.find(&GateKey(id))?;
            let earlier = if changed_gates.contains(&GateKey(id)) {
                stored.clone()
            } else {
                self.draft.before().gate(id)?
            };
            if let Some(gate) = self.draft.gate_from(earlier, id)?
                && stored.as_ref() != Some(&gate)
            {
                self.draft.put(GateKey(id), gate);
            }

            let Some(task) = self.draft.find(&id)? else {
                continue;
            };
            limits::STEPS.check(task.steps.len())?;
            if let (Some(holder), Some(_)) = (task.holder(), task.lease()) {
                leased.entry(holder.id).or_default().push(id);
            }
        }
        for (holder, mut tasks) in leased {
            self.draft.update(holder, |agent| {
                let known = HashSet::<_>::from_iter(agent.leased.iter().copied());
                tasks.retain(|task| !known.contains(task));
                agent.leased.extend(tasks);
            })?;
        }
        Ok(())
    }

    fn tell_restored_owners(&mut self) -> Result<()> {
        for task in self.draft.differences::<TaskId>()? {
            let Some(new) = task.new.filter(|new| new.state.is_open()) else {
                continue;
            };
            if let Some(owner) = new.holder()
                && *owner != self.actor
                && task.old.is_none_or(|old| old.holder() != Some(owner))
            {
                let line = format!(
                    "{} ({}) is yours again: {} restored it",
                    new.id, new.title, self.actor.name
                );
                self.notices.add(owner, new.id, line);
            }
        }
        Ok(())
    }

    fn tell_owners(&mut self) -> Result<()> {
        let actor = self.actor.clone();
        for OwnersLoss { owner, old, new } in
            invariants::owners_losses(self.draft, |by| *by == actor)?
        {
            let news = match &new {
                None => "was purged".to_owned(),
                Some(new) if new.holder() == Some(&owner) => format!("is now {}", new.state),
                Some(_) => "is no longer yours".to_owned(),
            };
            let is_takeover = self
                .event
                .overrides
                .as_ref()
                .is_some_and(|named| named.expired.is_some());
            let why = match &self.event.forced {
                Some(reason) => reason.to_string(),
                None if is_takeover => "your lease had expired".to_owned(),
                None => format!("{} did `{}`", actor.name, self.event.action.describe()),
            };
            self.notices.add(
                &owner,
                old.id,
                format!("{} ({}) {news}: {why}", old.id, old.title),
            );
        }
        Ok(())
    }
}
