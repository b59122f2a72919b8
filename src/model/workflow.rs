//! Workflows, which are data, and a task's progress through one.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexMap;
use macro_rules_attribute::apply;

use super::text::listed;
use super::*;

pub const BUILT_IN: [&str; 2] =
    [include_str!("builtin/sprint-flow.yaml"), include_str!("builtin/review-flow.yaml")];

/// The role of the person whose approval a gate waits for. No agent can hold it.
pub const USER: &str = "user";
/// The outcome that every step allows, and that leaves the flow where it is.
pub const BLOCKED: &str = "blocked";
pub const APPROVED: &str = "approved";
pub const DENIED: &str = "denied";

words! {
    /// Work that the tool does, or checks, as a step is left.
    Chore("chore") {
        CheckTask = "check-task",
        MakeWorktree = "make-worktree",
        MakeBranch = "make-branch",
        NoCommits = "no-commits",
        PullRequest = "pull-request",
        CheckMerged = "check-merged",
        RemoveWorktree = "remove-worktree",
    }
}

#[apply(stored)]
pub struct Workflow {
    pub name: Slug,
    pub about: Option<Text>,
    pub roles: Vec<Slug>,
    /// An agent may pass a gate by quoting the user.
    pub relay: bool,
    /// The first is where a task enters.
    pub steps: Vec<FlowStep>,
    #[serde(flatten)]
    pub unknown: Unknown,
}

#[apply(stored)]
pub struct FlowStep {
    pub id: Slug,
    pub role: Slug,
    pub work: Text,
    pub chores: Vec<Chore>,
    /// The state that the task and its parent take as the step is left for another.
    pub sets: Option<TaskState>,
    /// The outcomes that need an Effort section.
    pub effort: Vec<Slug>,
    /// Where each outcome leads: a step, `completed` or `deferred`.
    pub then: IndexMap<Slug, Slug>,
    /// Replaces `then` when the step was reached with a given outcome.
    pub after: IndexMap<Slug, IndexMap<Slug, Slug>>,
    #[serde(flatten)]
    pub unknown: Unknown,
}

impl FlowStep {
    pub fn is_gate(&self) -> bool {
        &*self.role == USER
    }

    /// Every way out, as the outcome before (if it matters), this step's outcome, and where it leads.
    pub fn edges(&self) -> impl Iterator<Item = (Option<&Slug>, &Slug, &Slug)> {
        let plain = self.then.iter().map(|(outcome, to)| (None, outcome, to));
        let after =
            self.after.iter().flat_map(|(last, then)| then.iter().map(move |(it, to)| (Some(last), it, to)));
        plain.chain(after)
    }
}

/// The state in which a flow ends when an outcome leads to `target`, if that is an end.
pub fn ending(target: &Slug) -> Option<TaskState> {
    target.parse().ok().filter(|state: &TaskState| !state.is_open())
}

/// Whether an outcome counts against the work that was handed over.
pub fn sends_back(outcome: &str) -> bool {
    ["rejected", "changes-requested", DENIED].contains(&outcome)
}

impl Workflow {
    pub fn step(&self, id: &Slug) -> Option<&FlowStep> {
        self.steps.iter().find(|step| step.id == *id)
    }

    pub fn sum(&self) -> Sum {
        Sum::derived(&[&serde_json::json!(self).to_string()])
    }

    pub fn check(&self) -> Result<(), Refusal> {
        let keys = self.unknown.keys().chain(self.steps.iter().flat_map(|step| step.unknown.keys()));
        let mut faults: Vec<_> = keys.map(|key| format!("'{key}' is not a key of a workflow")).collect();
        match self.steps.first() {
            None => faults.push("it has no steps".to_owned()),
            Some(first) if first.is_gate() => faults.push("it must begin with an agent's step".to_owned()),
            Some(_) => {}
        }
        let reachable = self.reachable(self.steps.first().map(|step| &step.id));
        for (n, step) in self.steps.iter().enumerate() {
            let mut fault = |fault: String| faults.push(format!("step {} {fault}", step.id));
            if self.steps[..n].iter().any(|earlier| earlier.id == step.id) || ending(&step.id).is_some() {
                fault("needs an id of its own".to_owned());
            }
            if !step.is_gate() && !self.roles.contains(&step.role) {
                fault(format!("has the unknown role {}; the roles are {}", step.role, listed(&self.roles)));
            }
            if step.is_gate() && ![APPROVED, DENIED].iter().all(|it| step.then.contains_key(&Slug::known(it)))
            {
                fault(format!("is the user's, so it needs the outcomes {APPROVED} and {DENIED}"));
            }
            if step.sets.is_some_and(|state| !state.is_open()) {
                fault("can only set an open state; lead an outcome to completed or deferred".to_owned());
            }
            for (_, _, to) in
                step.edges().filter(|(_, _, to)| ending(to).is_none() && self.step(to).is_none())
            {
                fault(format!("leads to {to}, which is no step"));
            }
            if !reachable.contains(&step.id) {
                fault("is unreachable".to_owned());
            }
            if !self.reachable(Some(&step.id)).into_iter().any(|target| ending(target).is_some()) {
                fault("never leads to completed or deferred".to_owned());
            }
        }
        Refusal::unless_sound(format!("workflow {}", self.name), faults)
    }

    fn reachable<'a>(&'a self, from: Option<&'a Slug>) -> BTreeSet<&'a Slug> {
        let mut seen = BTreeSet::new();
        let mut pending = Vec::from_iter(from);
        while let Some(id) = pending.pop() {
            if seen.insert(id) {
                pending.extend(self.step(id).into_iter().flat_map(FlowStep::edges).map(|(_, _, to)| to));
            }
        }
        seen
    }
}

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
}

#[apply(stored)]
pub struct Approval {
    pub by: Actor,
    pub at: Timestamp,
    pub commit: Option<CommitId>,
    /// The user's words, if an agent relayed them.
    pub quote: Option<Text>,
}

/// Whose move it is.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Turn {
    pub sprint: Option<Name>,
    pub step: Slug,
    pub role: Slug,
    /// Absent at a gate.
    pub holder: Option<Actor>,
    /// The step follows the user's approval, which new work would void.
    pub approved: bool,
}

/// The content of an `advance` event.
#[apply(stored)]
pub struct Advance {
    pub from: Slug,
    /// How many moves its author had seen, so that a step that came round again is not taken for the same.
    pub turn: usize,
    pub outcome: Slug,
    pub handoff: Option<Handoff>,
    pub effort: Option<Effort>,
    /// What the step's chores made.
    pub branch: Option<Branch>,
    pub start: Option<CommitId>,
    pub worktree: Option<Place>,
}

impl Flow {
    pub fn turn(&self) -> Turn {
        Turn {
            sprint: self.sprint.clone(),
            step: self.step.clone(),
            role: self.role.clone(),
            holder: self.roles.get(&self.role).cloned(),
            approved: self.fresh_approval().is_some(),
        }
    }

    pub fn base(&self) -> &str {
        self.base.as_deref().unwrap_or("main")
    }

    /// The move by which the present step was reached.
    pub fn arrival(&self) -> Option<&Move> {
        self.moves.iter().rfind(|it| &*it.outcome != BLOCKED)
    }

    /// The user's approval, until the step after it is taken.
    pub fn fresh_approval(&self) -> Option<&Approval> {
        let arrival = self.arrival()?;
        self.approval.as_ref().filter(|approval| (&approval.by, approval.at) == (&arrival.by, arrival.at))
    }

    /// The outcomes that `step` allows, given how it was reached.
    pub fn outcomes<'a>(&self, step: &'a FlowStep) -> &'a IndexMap<Slug, Slug> {
        self.arrival().and_then(|arrival| step.after.get(&arrival.outcome)).unwrap_or(&step.then)
    }

    /// The agent who takes over if the flow goes to `target`, unless that is `actor`, the user or nobody.
    pub fn receiver(&self, workflow: &Workflow, target: &Slug, actor: &Actor) -> Option<&Actor> {
        self.roles.get(&workflow.step(target)?.role).filter(|holder| *holder != actor)
    }

    pub fn wrong_move(&self, task: TaskId, expected: impl Into<String>) -> Refusal {
        Refusal::WrongMove { task, step: self.step.clone(), expected: expected.into() }
    }

    /// Checks that it is `actor`'s turn.
    pub fn check_turn(&self, task: TaskId, actor: &Actor) -> Result<(), Refusal> {
        match self.roles.get(&self.role) {
            Some(holder) if holder == actor => Ok(()),
            Some(holder) => {
                Err(self.wrong_move(task, format!("belongs to the {}, {}", self.role, holder.name)))
            }
            None => {
                Err(self.wrong_move(task, "waits for the user, who passes it with `git handoff approve`"))
            }
        }
    }

    /// Where `outcome` leads from `step`.
    pub fn target<'a>(&self, task: TaskId, step: &'a FlowStep, outcome: &Slug) -> Result<&'a Slug, Refusal> {
        let outcomes = self.outcomes(step);
        outcomes.get(outcome).or((&**outcome == BLOCKED).then_some(&step.id)).ok_or_else(|| {
            self.wrong_move(task, format!("ends in one of: {}; not in {outcome}", listed(outcomes.keys())))
        })
    }
}
