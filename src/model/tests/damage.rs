//! A record that cannot be read is not gone, and can be mended.

use std::any::Any;
use std::collections::BTreeSet;
use std::rc::Rc;

use super::samples::{approve, done};
use super::world::World;
use crate::model::rules::{self, Outcome};
use crate::model::{
    Backlog, Brief, Changes, Edit, Event, Key, Memory, Records, Refusal, Result, State, Table,
    TaskId, TotalsKey,
};

/// A ledger in which the record under `key` cannot be read until it is written again.
struct Damaged<D> {
    readable: Memory,
    key: D,
}

impl<D: Key> Damaged<D> {
    fn new(world: &World, key: D) -> Self {
        let mut copy = world.clone();
        copy.tamper(|draft| draft.set(key, None));
        Self {
            readable: copy.ledger,
            key,
        }
    }

    fn damaged_key<K: Key>(&self) -> Option<K> {
        (&self.key as &dyn Any).downcast_ref().copied()
    }

    #[track_caller]
    fn applies(&mut self, event: Event) {
        let outcomes = rules::apply(self, &[event]).unwrap();
        assert_eq!(outcomes, [Outcome::Applied(vec![])]);
    }
}

impl<D: Key, K: Key> Table<K> for Damaged<D> {
    fn get(&self, key: &K) -> Result<Option<K::Record>> {
        let record = self.readable.get(key)?;
        if record.is_none() && self.damaged_key() == Some(*key) {
            let (path, cause) = ("record".to_owned(), "it is damaged".to_owned());
            return Err(Refusal::Unreadable { path, cause }.into());
        }
        Ok(record)
    }

    fn contains(&self, key: &K) -> Result<bool> {
        Ok(self.damaged_key() == Some(*key) || self.readable.contains(key)?)
    }

    fn keys(&self) -> Result<Vec<K>> {
        let mut keys: Vec<K> = self.readable.keys()?;
        keys.extend(self.damaged_key::<K>().filter(|key| !keys.contains(key)));
        Ok(keys)
    }
}

impl<D: Key> Records for Damaged<D> {
    fn backlog(&self) -> Result<Rc<Backlog>> {
        self.readable.backlog()
    }

    fn referrers(&self, id: TaskId) -> Result<BTreeSet<TaskId>> {
        self.readable.referrers(id)
    }

    fn completed(&self) -> Result<Vec<Brief>> {
        self.readable.completed()
    }
}

impl<D: Key> State for Damaged<D> {
    fn save(&mut self, changes: Changes) -> Result<()> {
        self.readable.save(changes)
    }
}

#[test]
fn a_restored_task_is_counted_once() {
    let mut world = World::new();
    let [other, task] = [(); 2].map(|()| world.add(Edit::default()));
    world.does("ann", done(other));
    world.does("ann", done(task));
    let mut ledger = Damaged::new(&world, task);
    ledger.applies(world.event("ann", world.restoration(task), |_| ()));
    assert_eq!(ledger.get(&TotalsKey).unwrap(), world.get(TotalsKey));
}

#[test]
fn a_task_that_had_passed_its_gate_can_be_restored() {
    let mut world = World::new();
    let task = world.add_at_gate(false);
    world.does("user", approve(task, None));
    let mut ledger = Damaged::new(&world, task);
    ledger.applies(world.event("bo", world.restoration(task), |_| ()));
    let restored = ledger.get(&task).unwrap().unwrap();
    assert_eq!(restored.flow, world.task(task).flow);
}

#[test]
fn a_restored_task_keeps_a_damaged_handoff_listed() {
    let mut world = World::new();
    let task = world.add_for("ann", Edit::default());
    let damaged = world.sends_request("ann", "bo", task).id;
    let restoration = world.restoration(task);
    world.sends_request("ann", "cy", task);
    let mut ledger = Damaged::new(&world, damaged);
    ledger.applies(world.event("ann", restoration, |_| ()));
    let restored = ledger.get(&task).unwrap().unwrap();
    assert_eq!(restored.handoffs, world.task(task).handoffs);
}

#[test]
fn a_repair_leaves_a_damaged_handoff_listed() {
    let mut world = World::new();
    let task = world.add_for("ann", Edit::default());
    let [damaged, _] = ["bo", "cy"].map(|to| world.sends_request("ann", to, task).id);
    let mut ledger = Damaged::new(&world, damaged);
    ledger.save(rules::repairs(&ledger).unwrap()).unwrap();
    assert_eq!(ledger.get(&task).unwrap(), world.get(task));
}
