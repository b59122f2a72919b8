//! What follows from the kind of an action alone.
//!
//! No match here has a catch-all arm, so a new action does not compile until each question has been
//! answered for it.

use std::collections::BTreeMap;

use super::{
    Action, Edit, Event, HandoffId, Link, Record, Ruling, Snapshot, TaskId, TaskState, Urgency,
};

/// The answers for one action.
#[derive(Default)]
struct Traits {
    task: Option<TaskId>,
    handoff: Option<HandoffId>,
    needs_ownership: bool,
    may_move_task: bool,
    may_complete_task: bool,
    /// An outbox, which anything in the work tree can write, must not carry it.
    privileged: bool,
    whole_record: bool,
    incidental: bool,
}

impl Traits {
    fn on(task: TaskId) -> Self {
        Self {
            task: Some(task),
            ..Self::default()
        }
    }

    fn owners_only(task: TaskId) -> Self {
        Self {
            needs_ownership: true,
            ..Self::on(task)
        }
    }

    fn of_record(record: &Record) -> Self {
        let mut traits = Self {
            whole_record: true,
            may_move_task: true,
            ..Self::default()
        };
        match record {
            Record::Task(task) => {
                traits.task = Some(task.id);
                traits.privileged = task.flow.is_some();
            }
            Record::Handoff(handoff) => traits.handoff = Some(handoff.id),
            Record::Gate(gate) => {
                traits.task = Some(gate.task);
                traits.privileged = true;
            }
            Record::Policy(_) => traits.privileged = true,
            Record::Message(_)
            | Record::Agent(_)
            | Record::Effort(_)
            | Record::Sprint(_)
            | Record::Template(_)
            | Record::Workflow(_)
            | Record::Definition(_)
            | Record::Conflict(_)
            | Record::Order(_) => {}
        }
        traits
    }
}

impl Action {
    fn traits(&self) -> Traits {
        match self {
            Self::Add { task, .. }
            | Self::Note { task, .. }
            | Self::Link { task, .. }
            | Self::LinkUrl { task, .. }
            | Self::Verify { task, .. }
            | Self::Audit { task, .. }
            | Self::Snapshot { task, .. } => Traits::on(*task),

            Self::Edit { task, .. }
            | Self::Check { task, .. }
            | Self::Uncheck { task, .. }
            | Self::DropSteps { task, .. }
            | Self::MoveStep { task, .. }
            | Self::Defer { task, .. }
            | Self::SetState { task, .. }
            | Self::Renew { task, .. } => Traits::owners_only(*task),

            Self::Claim { task, .. }
            | Self::Release { task }
            | Self::Assign { task, .. }
            | Self::StartFlow { task, .. } => Traits {
                may_move_task: true,
                ..Traits::owners_only(*task)
            },
            Self::Done { task, .. } => Traits {
                may_move_task: true,
                may_complete_task: true,
                ..Traits::owners_only(*task)
            },

            Self::Reopen { task } => Traits {
                may_move_task: true,
                ..Traits::on(*task)
            },
            Self::Advance { task, by } => Traits {
                handoff: by.handoff.as_ref().map(|handoff| handoff.id),
                may_move_task: true,
                may_complete_task: true,
                ..Traits::on(*task)
            },
            Self::Approve { task, .. } | Self::Deny { task, .. } => Traits {
                may_move_task: true,
                may_complete_task: true,
                privileged: true,
                ..Traits::on(*task)
            },

            Self::Send { handoff } => Traits {
                task: handoff.task,
                handoff: Some(handoff.id),
                needs_ownership: handoff.moves || handoff.urgency == Urgency::Blocking,
                ..Traits::default()
            },
            Self::Accept { handoff, task, .. }
            | Self::Reject { handoff, task, .. }
            | Self::Complete { handoff, task, .. } => Traits {
                task: *task,
                handoff: Some(*handoff),
                may_move_task: true,
                ..Traits::default()
            },
            Self::Withdraw { handoff, task } => Traits {
                task: *task,
                handoff: Some(*handoff),
                ..Traits::default()
            },
            Self::AckHandoff { handoff } => Traits {
                handoff: Some(*handoff),
                ..Traits::default()
            },

            Self::Tell { message } => message.blocks.map(Traits::owners_only).unwrap_or_default(),

            Self::RecordEffort { effort } => Traits {
                task: effort.label.task,
                ..Traits::default()
            },
            Self::Import { content } => Traits::of_record(content),
            Self::Restore { content } => Traits {
                needs_ownership: true,
                privileged: true,
                ..Traits::of_record(content)
            },
            Self::Purge { .. } => Traits {
                privileged: true,
                whole_record: true,
                ..Traits::default()
            },

            Self::SetPolicy { .. } | Self::Redact { .. } => Traits {
                privileged: true,
                ..Traits::default()
            },

            Self::Join { .. } | Self::DropConflict { .. } => Traits {
                incidental: true,
                ..Traits::default()
            },
            Self::Report { .. }
            | Self::Order { .. }
            | Self::Ack { .. }
            | Self::Attest { .. }
            | Self::AddTemplate { .. }
            | Self::AddWorkflow { .. }
            | Self::OpenSprint { .. }
            | Self::CloseSprint { .. }
            | Self::LabelEffort { .. } => Traits::default(),
        }
    }

    pub fn task(&self) -> Option<TaskId> {
        self.traits().task
    }

    pub fn handoff(&self) -> Option<HandoffId> {
        self.traits().handoff
    }

    /// Whether it is refused on a task that someone else holds.
    pub fn needs_ownership(&self) -> bool {
        self.traits().needs_ownership
    }

    /// Whether it can leave its task, or its handoff's, with another owner or with none.
    pub fn may_move_task(&self) -> bool {
        self.traits().may_move_task
    }

    /// Whether it can complete its task, which takes a proof and deletes that task's snapshots.
    pub fn may_complete_task(&self) -> bool {
        self.traits().may_complete_task
    }

    /// The snapshot that it brings.
    pub fn snapshot(&self) -> Option<&Snapshot> {
        match self {
            Self::Snapshot { snapshot, .. } => Some(snapshot),
            Self::Send { handoff } => handoff.snapshot.as_ref(),
            _ => None,
        }
    }

    /// Whether an outbox may carry it.
    pub fn may_be_queued(&self) -> bool {
        !self.traits().privileged
    }

    /// Whether it brings in or clears whole records. Those refer to one another, so a run of such
    /// events is judged as one change.
    pub fn moves_whole_records(&self) -> bool {
        self.traits().whole_record
    }

    /// Whether it is bookkeeping that rides along with what the caller asked for.
    pub fn is_incidental(&self) -> bool {
        self.traits().incidental
    }

    /// An edit that has yet to learn which texts it replaces.
    pub fn edit(task: TaskId, set: Edit) -> Self {
        Self::Edit {
            task,
            set: Box::new(set),
            replaces: BTreeMap::new(),
        }
    }

    pub fn link(task: TaskId, link: Link) -> Self {
        Self::Link {
            task,
            link,
            replaces: Vec::new(),
        }
    }

    /// The action that puts a task in `state`.
    pub fn to_state(task: TaskId, state: TaskState) -> Self {
        match state {
            TaskState::Completed => Self::Done {
                task,
                superseded: None,
            },
            TaskState::Deferred => Self::Defer {
                task,
                reason: None,
                until: None,
            },
            TaskState::Pending | TaskState::InProgress | TaskState::Testing => {
                Self::SetState { task, state }
            }
        }
    }
}

impl Event {
    pub fn is_from_agent(&self) -> bool {
        self.harness.is_some() || self.in_session
    }

    /// This event as a ruling at a gate, which quotes the user or does not.
    pub fn ruling(&self, quoted: bool) -> Ruling {
        Ruling {
            by: self.actor.clone(),
            from_agent: self.is_from_agent(),
            quoted,
        }
    }
}
