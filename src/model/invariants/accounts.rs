//! What a set of events can account for.

use std::collections::{BTreeSet, HashMap, HashSet};

use crate::model::{
    Action, Actor, AgentId, DonePolicy, Event, HandoffId, Record, RecordId, Ruling, Task, TaskId,
};

#[derive(Default)]
pub struct Accounts {
    has_events: bool,
    authors: HashSet<AgentId>,
    moved: HashSet<TaskId>,
    /// An answer made before its handoff had a task names only the handoff.
    answered: HashSet<HandoffId>,
    rulings: HashMap<TaskId, Vec<Ruling>>,
    /// The tasks whose flows were exchanged for others, or for none.
    replaced: HashSet<TaskId>,
    purged: HashSet<RecordId>,
    /// The tasks that were imported or restored, and were done already.
    brought_as_done: HashSet<TaskId>,
    policies: BTreeSet<DonePolicy>,
    /// The ids in events that are too new for this release.
    unknown_ids: HashSet<String>,
}

impl Accounts {
    pub fn add(&mut self, event: &Event) {
        let action = &event.action;
        self.has_events = true;
        self.authors.insert(event.actor.id);
        if action.may_move_task() {
            self.moved.extend(action.task());
            self.answered.extend(action.handoff());
        }
        if action.moves_whole_records() || matches!(action, Action::StartFlow { .. }) {
            self.replaced.extend(action.task());
        }
        if let Action::Approve { task, quote, .. } | Action::Deny { task, quote, .. } = action {
            self.rulings
                .entry(*task)
                .or_default()
                .push(event.ruling(quote.is_some()));
        }
        if let Action::Import { content } | Action::Restore { content } = action
            && let Record::Task(task) = content
            && task.is_done()
        {
            self.brought_as_done.insert(task.id);
        }
        if let Action::SetPolicy { done, .. } = action {
            self.policies.insert(*done);
        }
        if let Action::Purge { records } = action {
            self.replaced.extend(records.tasks.keys());
            self.purged
                .extend(records.tasks.keys().copied().map(RecordId::Task));
            self.purged
                .extend(records.handoffs.iter().copied().map(RecordId::Handoff));
            self.purged
                .extend(records.messages.iter().copied().map(RecordId::Message));
            self.purged
                .extend(records.efforts.iter().copied().map(RecordId::Effort));
            self.purged
                .extend(records.sprints.iter().cloned().map(RecordId::Sprint));
        }
    }

    /// Adds an event of a later release, which vouches for any record whose id is in its text.
    pub fn add_unknown(&mut self, text: &str) {
        self.has_events = true;
        self.unknown_ids.extend(ids_in(text).map(str::to_owned));
    }

    pub(super) fn has_events(&self) -> bool {
        self.has_events
    }

    pub fn vouches_for_any_id_in(&self, text: &str) -> bool {
        ids_in(text).any(|id| self.unknown_ids.contains(id))
    }

    pub(super) fn vouches_for(&self, record: &RecordId) -> bool {
        self.vouches_for_any_id_in(&record.to_string())
    }

    pub(super) fn is_author(&self, actor: &Actor) -> bool {
        self.authors.contains(&actor.id)
    }

    pub(super) fn may_have_moved(&self, task: &Task) -> bool {
        let was_answered = task
            .handoffs
            .iter()
            .any(|handoff| self.answered.contains(&handoff.id));
        self.moved.contains(&task.id) || was_answered
    }

    pub(super) fn rulings_on(&self, task: TaskId) -> &[Ruling] {
        self.rulings.get(&task).map_or(&[], Vec::as_slice)
    }

    pub(super) fn has_replaced_flow_of(&self, task: TaskId) -> bool {
        self.replaced.contains(&task)
    }

    pub(super) fn has_brought_as_done(&self, task: TaskId) -> bool {
        self.brought_as_done.contains(&task)
    }

    /// Of the policies that the events set.
    pub(super) fn loosest_policy(&self) -> Option<DonePolicy> {
        self.policies.first().copied()
    }

    pub(super) fn has_purged(&self, record: &RecordId) -> bool {
        self.purged.contains(record)
    }
}

/// The words that have the shape of an id, of whatever kind.
fn ids_in(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '-');
    words.filter(|word| {
        word.split_once('-')
            .is_some_and(|(_, body)| TaskId::from_body(body).is_some())
    })
}
