//! The part of a task that listings need. It is derived, and cached, so it carries no long text.

use serde::{Deserialize, Serialize};

use super::{
    Actor, AgentId, Alias, HandoffId, HandoffRef, Label, Lease, MessageId, Name, Priority,
    Progress, ReservedPath, Task, TaskId, TaskState, Timestamp, Title, Turn,
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Brief {
    pub id: TaskId,
    pub alias: Option<Alias>,
    pub title: Title,
    pub state: TaskState,
    pub owner: Option<Actor>,
    pub harness: Option<Name>,
    pub lease: Option<Lease>,
    pub priority: Priority,
    pub number: u64,
    pub steps: Progress,
    pub paths: Vec<ReservedPath>,
    /// Since when its owner has held its paths, if it has both.
    pub held_since: Option<Timestamp>,
    pub needs: Vec<TaskId>,
    pub parent: Option<TaskId>,
    pub labels: Vec<Label>,
    /// When its deferral ends.
    pub wakes: Option<Timestamp>,
    /// The step of its running workflow, and whose turn that is.
    pub flow: Option<Box<Turn>>,
    /// It is or was in a workflow with a gate.
    pub gated: bool,
    /// The blocking handoffs that are unanswered.
    pub blockers: Vec<HandoffId>,
    /// The questions that it waits for, each with whom it went to.
    pub questions: Vec<(MessageId, AgentId)>,
    /// The handoffs that would move it and wait to be accepted.
    pub offers: Vec<HandoffId>,
    pub released: bool,
    pub flagged: bool,
    /// When `run` left it for the user.
    pub parked: Option<Timestamp>,
}

impl From<&Task> for Brief {
    fn from(task: &Task) -> Self {
        let handoffs = |wanted: fn(&&HandoffRef) -> bool| {
            task.open_handoffs()
                .filter(wanted)
                .map(|handoff| handoff.id)
                .collect()
        };
        let held_since = match &task.owner {
            Some(claim) if !task.paths.is_empty() => Some(claim.paths_since.unwrap_or(claim.at)),
            _ => None,
        };
        Self {
            id: task.id,
            alias: task.alias.clone(),
            title: task.title.clone(),
            state: task.state,
            owner: task.holder().cloned(),
            harness: task.owner.as_ref().and_then(|claim| claim.harness.clone()),
            lease: task.lease(),
            priority: task.priority,
            number: task.number,
            steps: task.progress(),
            paths: task.reserved_paths(),
            held_since,
            needs: task.needs.clone(),
            parent: task.parent,
            labels: task.labels.clone(),
            wakes: task.wakes(),
            flow: task.running_flow().map(|flow| Box::new(flow.turn())),
            gated: task.gated_flow().is_some(),
            blockers: handoffs(|handoff| handoff.blocking),
            questions: task
                .questions
                .iter()
                .map(|asked| (asked.id, asked.to))
                .collect(),
            offers: handoffs(|handoff| handoff.moves),
            released: task.owner.is_none() && task.former.is_some(),
            parked: task.parked_at(),
            flagged: task
                .imported
                .as_ref()
                .is_some_and(|imported| !imported.flags.is_empty()),
        }
    }
}

/// Still less of a task, for the commands that add or claim one and list none.
#[derive(Serialize, Deserialize)]
pub struct Headline {
    pub id: TaskId,
    pub title: Title,
    pub state: TaskState,
    pub number: u64,
    /// Absent if nobody has ever taken the task up.
    pub begun: Option<Box<Brief>>,
}

impl From<&Task> for Headline {
    fn from(task: &Task) -> Self {
        let is_untouched = task.state == TaskState::Pending
            && task.owner.is_none()
            && task.former.is_none()
            && task.flow.is_none();
        Self {
            id: task.id,
            title: task.title.clone(),
            state: task.state,
            number: task.number,
            begun: (!is_untouched).then(|| Box::new(task.into())),
        }
    }
}

impl Headline {
    /// The oldest open task whose title has nearly the same words.
    pub fn similar(tasks: Vec<Self>, title: &Title) -> Option<Self> {
        let resembles = title.resembles();
        let tasks = tasks.into_iter();
        let similar = tasks.filter(|task| task.state.is_open() && resembles(&task.title));
        similar.min_by_key(|task| task.number)
    }
}

impl Brief {
    pub fn is_held_by(&self, actor: &Actor) -> bool {
        self.owner.as_ref() == Some(actor)
    }

    /// Whether `actor` holds it, or its workflow waits for them.
    pub fn is_up_to(&self, actor: &Actor) -> bool {
        let is_their_turn = self
            .flow
            .as_ref()
            .is_some_and(|turn| turn.holder.as_ref() == Some(actor));
        self.is_held_by(actor) || is_their_turn
    }

    /// Whether a blocking handoff or a question of its own is unanswered.
    pub fn awaits_an_answer(&self) -> bool {
        !self.blockers.is_empty() || !self.questions.is_empty()
    }

    pub fn is_due(&self, now: Timestamp) -> bool {
        self.wakes.is_some_and(|wakes| wakes <= now)
    }

    /// Makes it the brief of [`Task::at`].
    pub(super) fn wake_if_due(&mut self, now: Timestamp) {
        if self.is_due(now) {
            self.state = self.steps.state_without_owner();
            self.owner = None;
            self.harness = None;
            self.held_since = None;
            self.wakes = None;
        }
    }

    pub fn lease_expired(&self, now: Timestamp) -> bool {
        self.lease.is_some_and(|lease| lease.has_expired(now))
    }
}
