//! A task's progress through a workflow.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use macro_rules_attribute::apply;

use super::workflow::{APPROVED, BLOCKED, FlowStep, Workflow, sends_back};
use super::{
    Actor, Branch, CommitId, Effort, Handoff, HandoffId, Name, Place, Refusal, Slug, Sum, TaskId,
    Text, Timestamp, Unknown, WrongMove,
};

/// Where a task stands in its workflow.
#[apply(stored)]
pub struct Flow {
    pub workflow: Slug,
    /// The definition that it started with, and keeps.
    pub definition: Sum,
    pub sprint: Option<Name>,
    pub step: Slug,
    pub role: Slug,
    pub roles: BTreeMap<Slug, Actor>,
    /// The branch that the task's branch starts from and is merged into.
    pub base: Option<Branch>,
    /// The workflow has a step at which the user approves.
    pub gated: bool,
    pub wants_worktree: bool,
    pub worktree: Option<Place>,
    /// Where the task's branch stood when it was made.
    pub start: Option<CommitId>,
    /// Where it stood at the last step before an approval, which tells a server that lacks the
    /// branch whose work that is.
    pub tip: Option<CommitId>,
    /// As it was recorded. The task's `Gate` says whether it counts.
    pub approval: Option<Approval>,
    pub started: Timestamp,
    pub ended: Option<Timestamp>,
    pub moves: Vec<Move>,
    #[serde(flatten)]
    pub unknown: Unknown,
}

#[apply(stored)]
pub struct Move {
    pub from: Slug,
    pub outcome: Slug,
    pub by: Actor,
    pub at: Timestamp,
    /// What its author wrote on leaving the step. Release 0.1.0 does not say.
    pub handoff: Option<HandoffId>,
    #[serde(flatten)]
    pub unknown: Unknown,
}

impl Move {
    /// Whether `handoff` went with this move.
    pub fn has_sent(&self, handoff: &Handoff) -> bool {
        match self.handoff {
            Some(id) => id == handoff.id,
            None => handoff.in_flow && handoff.from == self.by && handoff.sent == self.at,
        }
    }
}

#[apply(stored)]
pub struct Approval {
    pub by: Actor,
    pub at: Timestamp,
    pub commit: Option<CommitId>,
    /// The user's words, if an agent relayed them.
    pub quote: Option<Text>,
    #[serde(flatten)]
    pub unknown: Unknown,
}

/// Whose move it is.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Turn {
    pub sprint: Option<Name>,
    pub step: Slug,
    pub role: Slug,
    /// Absent at a gate.
    pub holder: Option<Actor>,
    /// The flow holds an approval, which may not count or may have been voided by new work.
    pub approved: bool,
}

/// The content of an `advance` event.
#[apply(stored)]
pub struct Advance {
    pub from: Slug,
    /// How many moves its author had seen, so that a step that came round again is not taken for
    /// the same.
    pub turn: usize,
    pub outcome: Slug,
    pub handoff: Option<Handoff>,
    pub effort: Option<Effort>,
    /// What the step's chores made.
    pub branch: Option<Branch>,
    pub start: Option<CommitId>,
    pub worktree: Option<Place>,
    /// Where the branch of a gated task stands.
    pub tip: Option<CommitId>,
    #[serde(flatten)]
    pub unknown: Unknown,
}

impl Advance {
    /// Leaves the step at which `flow` stands.
    pub fn new(flow: &Flow, outcome: Slug) -> Self {
        Self {
            from: flow.step.clone(),
            turn: flow.moves.len(),
            outcome,
            handoff: None,
            effort: None,
            branch: None,
            start: None,
            worktree: None,
            tip: None,
            unknown: Unknown::new(),
        }
    }
}

impl Flow {
    /// A flow for a `start-flow` event to carry. The rules put it at the first step.
    pub fn new(workflow: &Workflow, roles: BTreeMap<Slug, Actor>, started: Timestamp) -> Self {
        Self {
            workflow: workflow.name.clone(),
            definition: workflow.sum(),
            sprint: None,
            step: workflow.name.clone(),
            role: workflow.name.clone(),
            roles,
            base: None,
            gated: false,
            wants_worktree: false,
            worktree: None,
            start: None,
            tip: None,
            approval: None,
            started,
            ended: None,
            moves: Vec::new(),
            unknown: Unknown::new(),
        }
    }

    pub fn turn(&self) -> Turn {
        Turn {
            sprint: self.sprint.clone(),
            step: self.step.clone(),
            role: self.role.clone(),
            holder: self.holder().cloned(),
            approved: self.approval.is_some(),
        }
    }

    /// The agent whose step it is. There is none at a gate.
    pub fn holder(&self) -> Option<&Actor> {
        self.roles.get(&self.role)
    }

    pub fn base(&self) -> &str {
        self.base.as_deref().unwrap_or("main")
    }

    /// The move by which the present step was reached.
    pub fn arrival(&self) -> Option<&Move> {
        self.moves.iter().rfind(|made| &*made.outcome != BLOCKED)
    }

    /// The move that last left a planning step, and the one that then approved the plan.
    pub fn approved_plan(&self, workflow: &Workflow) -> Option<[&Move; 2]> {
        let moves = Vec::from_iter(self.moves.iter().filter(|made| &*made.outcome != BLOCKED));
        let is_planning =
            |made: &&Move| workflow.step(&made.from).is_some_and(FlowStep::is_planning);
        let planned = moves.iter().rposition(is_planning)?;
        let mut later = moves[planned + 1..].iter();
        let review = later.find(|made| &*made.outcome == APPROVED || sends_back(&made.outcome))?;
        (&*review.outcome == APPROVED).then_some([moves[planned], review])
    }

    pub fn wrong_move(&self, task: TaskId, fault: WrongMove) -> Refusal {
        Refusal::WrongMove {
            task,
            step: self.step.clone(),
            fault,
        }
    }
}

/// A running flow, with its definition and its present step.
pub struct ActiveFlow {
    pub task: TaskId,
    pub flow: Flow,
    pub workflow: Workflow,
    pub step: FlowStep,
}

impl ActiveFlow {
    pub fn wrong_move(&self, fault: WrongMove) -> Refusal {
        self.flow.wrong_move(self.task, fault)
    }

    pub fn check_turn(&self, actor: &Actor) -> Result<(), Refusal> {
        match self.flow.holder() {
            Some(holder) if holder == actor => Ok(()),
            Some(holder) => Err(self.wrong_move(WrongMove::OtherRole {
                role: self.flow.role.clone(),
                holder: holder.name.clone(),
            })),
            None => Err(self.wrong_move(WrongMove::AwaitsUser)),
        }
    }

    /// The outcomes that the step allows, given how it was reached.
    pub fn outcomes(&self) -> &IndexMap<Slug, Slug> {
        let arrival = self.flow.arrival();
        arrival
            .and_then(|made| self.step.after.get(&made.outcome))
            .unwrap_or(&self.step.then)
    }

    /// Where `outcome` leads.
    pub fn target(&self, outcome: &Slug) -> Result<&Slug, Refusal> {
        match self.outcomes().get(outcome) {
            Some(target) => Ok(target),
            None if &**outcome == BLOCKED => Ok(&self.step.id),
            None => Err(self.wrong_move(WrongMove::UnknownOutcome {
                given: outcome.clone(),
                allowed: self.outcomes().keys().cloned().collect(),
            })),
        }
    }

    /// The agent who takes over at `target`, unless that is `actor`, the user or nobody.
    pub fn receiver(&self, target: &Slug, actor: &Actor) -> Option<&Actor> {
        let holder = self.flow.roles.get(&self.workflow.step(target)?.role)?;
        (holder != actor).then_some(holder)
    }

    /// The step's outcome, if they all lead to the same place.
    pub fn only_outcome(&self) -> Option<&Slug> {
        let outcomes = self.outcomes();
        let (outcome, first) = outcomes.first()?;
        outcomes
            .values()
            .all(|then| then == first)
            .then_some(outcome)
    }

    /// Whether the step can be taken without judgement.
    pub fn is_mechanical(&self) -> bool {
        let step = &self.step;
        (step.only_advances() || step.is_relay())
            && !step.is_gate()
            && step.effort.is_empty()
            && self.only_outcome().is_some()
    }

    /// The gate through which the flow came to its present step, if it did.
    pub fn gate_just_passed(&self) -> Option<&FlowStep> {
        let arrival = self
            .flow
            .arrival()
            .filter(|made| &*made.outcome == APPROVED)?;
        self.workflow
            .step(&arrival.from)
            .filter(|step| step.is_gate())
    }
}
