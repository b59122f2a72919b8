//! A ledger with changes that are not saved yet. Rules write to one, and invariants compare its
//! two sides, before and after.

use std::collections::BTreeSet;

use super::{
    ActiveFlow, Brief, Case, Changes, DefinitionKey, DonePolicy, Error, Gate, GateKey, Holdings,
    Key, PolicyKey, RecordId, Records, Refusal, Result, Task, TaskId, TaskState, Timestamp,
};

pub struct Draft<'a> {
    before: &'a dyn Records,
    changes: Changes,
    /// The changes of the event at hand, which may yet be refused.
    pending: Changes,
}

impl<'a> Draft<'a> {
    pub fn new(before: &'a dyn Records) -> Self {
        Self::with(before, Changes::default())
    }

    pub fn with(before: &'a dyn Records, changes: Changes) -> Self {
        Self {
            before,
            changes,
            pending: Changes::default(),
        }
    }

    /// The ledger without the changes.
    pub fn before(&self) -> Draft<'a> {
        Self::new(self.before)
    }

    pub fn base(&self) -> &'a dyn Records {
        self.before
    }

    fn change_of<K: Key>(&self, key: &K) -> Option<&Option<K::Record>> {
        K::changed(&self.pending)
            .get(key)
            .or(K::changed(&self.changes).get(key))
    }

    pub fn get<K: Key>(&self, key: &K) -> Result<Option<K::Record>> {
        match self.change_of(key) {
            Some(record) => Ok(record.clone()),
            None => K::table(self.before).get(key),
        }
    }

    /// Like [`Self::get`], but a record that cannot be read is passed over.
    pub fn find<K: Key>(&self, key: &K) -> Result<Option<K::Record>> {
        match self.get(key) {
            Err(Error::Refused(Refusal::Unreadable { .. })) => Ok(None),
            found => found,
        }
    }

    pub fn require<K: Key + Into<RecordId>>(&self, key: &K) -> Result<K::Record> {
        Ok(self.get(key)?.ok_or_else(|| Refusal::Gone((*key).into()))?)
    }

    pub fn contains<K: Key>(&self, key: &K) -> Result<bool> {
        match self.change_of(key) {
            Some(record) => Ok(record.is_some()),
            None => K::table(self.before).contains(key),
        }
    }

    pub fn is_unreadable<K: Key>(&self, key: &K) -> Result<bool> {
        Ok(self.find(key)?.is_none() && self.contains(key)?)
    }

    /// Every readable record of a kind.
    pub fn all<K: Key>(&self) -> Result<Vec<(K, K::Record)>> {
        let mut keys = BTreeSet::from_iter(K::table(self.before).keys()?);
        keys.extend(self.changed::<K>());
        let mut records = Vec::new();
        for key in keys {
            records.extend(self.find(&key)?.map(|record| (key, record)));
        }
        Ok(records)
    }

    pub fn put<K: Key>(&mut self, key: K, record: K::Record) {
        self.set(key, Some(record));
    }

    pub fn set<K: Key>(&mut self, key: K, record: Option<K::Record>) {
        K::changed_mut(&mut self.pending).insert(key, record);
    }

    /// Changes a record, if there is one that can be read.
    pub fn update<K: Key>(&mut self, key: K, change: impl FnOnce(&mut K::Record)) -> Result<()> {
        if let Some(old) = self.find(&key)? {
            let mut new = old.clone();
            change(&mut new);
            if new != old {
                self.put(key, new);
            }
        }
        Ok(())
    }

    /// The keys under which something has been filed or removed.
    pub fn changed<K: Key>(&self) -> BTreeSet<K> {
        K::changed(&self.changes)
            .keys()
            .chain(K::changed(&self.pending).keys())
            .copied()
            .collect()
    }

    /// Each changed record of a kind, as it was and as it is.
    pub fn differences<K: Key>(&self) -> Result<Vec<Difference<'_, K>>> {
        let mut differences = Vec::new();
        for key in self.changed::<K>() {
            differences.push(Difference {
                key,
                old: self.before().find(&key)?.map(Box::new),
                new: self.change_of(&key).and_then(Option::as_ref),
            });
        }
        Ok(differences)
    }

    /// The readable records of a kind that have been removed.
    pub fn removed<K: Key>(&self) -> Result<Vec<K::Record>> {
        let mut removed = Vec::new();
        for key in self.changed::<K>() {
            if !self.contains(&key)? {
                removed.extend(self.before().find(&key)?);
            }
        }
        Ok(removed)
    }

    pub(super) fn pending_mut(&mut self) -> &mut Changes {
        &mut self.pending
    }

    /// Makes the changes so far safe from [`Self::discard_pending`].
    pub(super) fn keep_pending(&mut self) {
        self.changes.append(std::mem::take(&mut self.pending));
    }

    pub(super) fn discard_pending(&mut self) {
        self.pending = Changes::default();
    }

    pub fn into_changes(mut self) -> Changes {
        self.keep_pending();
        self.changes
    }

    pub fn holdings(&self, now: Timestamp, case: Case) -> Result<Holdings> {
        let changed = self.changed::<TaskId>();
        let mut briefs = Vec::new();
        for id in &changed {
            briefs.extend(self.find(id)?.as_ref().map(Brief::from));
        }
        let backlog = self.before.backlog()?;
        let unchanged = backlog.open().filter(|task| !changed.contains(&task.id));
        Ok(Holdings::new(unchanged.chain(&briefs), now, case))
    }

    /// The tasks that are part of `id`, and the unfinished ones that need it, oldest first.
    pub fn children_and_dependents(&self, id: TaskId) -> Result<[Vec<Task>; 2]> {
        let mut children = Vec::new();
        let mut dependents = Vec::new();
        for other in self.before.referrers(id)?.union(&self.changed()) {
            let Some(other) = self.find(other)? else {
                continue;
            };
            if other.needs.contains(&id) && other.state != TaskState::Completed {
                dependents.push(other.clone());
            }
            if other.parent == Some(id) {
                children.push(other);
            }
        }
        children.sort_by_key(|task| task.number);
        dependents.sort_by_key(|task| task.number);
        Ok([children, dependents])
    }

    pub fn open_children(&self, id: TaskId, now: Timestamp) -> Result<Vec<TaskId>> {
        let [mut children, _] = self.children_and_dependents(id)?;
        children.retain(|child| child.state.is_open() || child.is_due(now));
        Ok(children.iter().map(|child| child.id).collect())
    }

    /// Whether some of the task's work was done in tasks that are part of it.
    pub fn has_done_children(&self, id: TaskId) -> Result<bool> {
        let [children, _] = self.children_and_dependents(id)?;
        Ok(children.iter().any(Task::is_done))
    }

    /// A policy that cannot be read is an error, and not the loosest.
    pub fn done_policy(&self) -> Result<DonePolicy> {
        Ok(DonePolicy::of(self.get(&PolicyKey)?.as_ref()))
    }

    pub fn active_flow(&self, task: &Task) -> Result<ActiveFlow> {
        let flow = task.running_flow().ok_or(Refusal::NoFlow(task.id))?.clone();
        let gone = || Refusal::Gone(RecordId::Definition(flow.definition));
        let workflow = self
            .get(&DefinitionKey(flow.definition))?
            .ok_or_else(gone)?;
        let step = workflow.step(&flow.step).ok_or_else(gone)?.clone();
        Ok(ActiveFlow {
            task: task.id,
            flow,
            workflow,
            step,
        })
    }

    /// The gate of a task, which may have been purged.
    pub fn gate(&self, id: TaskId) -> Result<Option<Gate>> {
        self.gate_from(self.find(&GateKey(id))?, id)
    }

    /// `stored`, brought up to date with the task.
    pub fn gate_from(&self, stored: Option<Gate>, id: TaskId) -> Result<Option<Gate>> {
        let Some(task) = self.find(&id)? else {
            return Ok(stored);
        };
        let workflow = match task.gated_flow() {
            Some(flow) => self.find(&DefinitionKey(flow.definition))?,
            None => None,
        };
        Ok(Gate::of(stored, &task, workflow.as_ref()))
    }
}

/// A record before and after a change. A side is absent if there is none, or none that is readable.
pub struct Difference<'a, K: Key> {
    pub key: K,
    /// Boxed, so that an import of many new tasks needs no room for old ones.
    pub old: Option<Box<K::Record>>,
    pub new: Option<&'a K::Record>,
}

impl<K: Key> Difference<'_, K> {
    /// The old record, then the new.
    pub fn sides(&self) -> [Option<&K::Record>; 2] {
        [self.old.as_deref(), self.new]
    }
}
