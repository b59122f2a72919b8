//! Workflows, which are data: steps, the roles that take them, and where each outcome leads.

use std::collections::BTreeSet;

use indexmap::IndexMap;
use macro_rules_attribute::apply;

use super::text::listed;
use super::{Refusal, Slug, Sum, TaskState, Text, Unknown};

pub const BUILT_IN: [&str; 2] = [
    include_str!("builtin/sprint-flow.yaml"),
    include_str!("builtin/review-flow.yaml"),
];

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
    /// The state that the task takes as the step is left for another. Its parent may follow.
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
    /// Whether its work is to write a plan.
    pub fn is_planning(&self) -> bool {
        self.chores.contains(&Chore::NoCommits) || ["plan", "planning"].contains(&&*self.id)
    }

    // A running flow keeps its definition, and release 0.1.0 refuses one with a new key. So these
    // three go by the words of `work`.

    /// Whether all that it asks for is done by leaving it.
    pub fn only_advances(&self) -> bool {
        self.work.starts_with("Advance to ")
    }

    /// Whether it only records the outcome of the step before, and passes the task on.
    pub fn is_relay(&self) -> bool {
        self.work.starts_with("Log the ") && !self.after.is_empty()
    }

    pub fn asks_to_test_and_push(&self) -> bool {
        self.work.contains("run the tests") && self.work.contains("push")
    }

    /// Whether its work is to change the code.
    pub fn is_implementing(&self) -> bool {
        let begins_work = self.sets == Some(TaskState::InProgress) && !self.only_advances();
        self.asks_to_test_and_push() || (begins_work && !self.is_planning())
    }

    pub fn is_gate(&self) -> bool {
        &*self.role == USER
    }

    /// Every way out, as the outcome before (if it matters), this step's outcome, and where it
    /// leads.
    pub fn edges(&self) -> impl Iterator<Item = (Option<&Slug>, &Slug, &Slug)> {
        let plain = self.then.iter().map(|(outcome, to)| (None, outcome, to));
        let after = self.after.iter().flat_map(|(last, then)| {
            then.iter()
                .map(move |(outcome, to)| (Some(last), outcome, to))
        });
        plain.chain(after)
    }
}

/// The state in which a flow ends when an outcome leads to `target`, if that is an end.
pub fn ending(target: &Slug) -> Option<TaskState> {
    target
        .parse()
        .ok()
        .filter(|state: &TaskState| !state.is_open())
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
        let keys = self
            .unknown
            .keys()
            .chain(self.steps.iter().flat_map(|step| step.unknown.keys()));
        let mut faults: Vec<_> = keys
            .map(|key| format!("'{key}' is not a key of a workflow"))
            .collect();
        match self.steps.first() {
            None => faults.push("it has no steps".to_owned()),
            Some(first) if first.is_gate() => {
                faults.push("it must begin with an agent's step".to_owned())
            }
            Some(_) => {}
        }
        let reachable = self.reachable(self.steps.first().map(|step| &step.id));
        for (n, step) in self.steps.iter().enumerate() {
            let mut fault = |fault: String| faults.push(format!("step {} {fault}", step.id));
            if self.steps[..n].iter().any(|earlier| earlier.id == step.id)
                || ending(&step.id).is_some()
            {
                fault("needs an id of its own".to_owned());
            }
            if !step.is_gate() && !self.roles.contains(&step.role) {
                fault(format!(
                    "has the unknown role {}; the roles are {}",
                    step.role,
                    listed(&self.roles)
                ));
            }
            if step.is_gate()
                && ![APPROVED, DENIED]
                    .iter()
                    .all(|ruling| step.then.contains_key(&Slug::known(ruling)))
            {
                fault(format!(
                    "is the user's, so it needs the outcomes {APPROVED} and {DENIED}"
                ));
            }
            if step.sets.is_some_and(|state| !state.is_open()) {
                fault(
                    "can only set an open state; lead an outcome to completed or deferred"
                        .to_owned(),
                );
            }
            for (_, _, to) in step
                .edges()
                .filter(|(_, _, to)| ending(to).is_none() && self.step(to).is_none())
            {
                fault(format!("leads to {to}, which is no step"));
            }
            if !reachable.contains(&step.id) {
                fault("is unreachable".to_owned());
            }
            if !self
                .reachable(Some(&step.id))
                .into_iter()
                .any(|target| ending(target).is_some())
            {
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
                pending.extend(
                    self.step(id)
                        .into_iter()
                        .flat_map(FlowStep::edges)
                        .map(|(_, _, to)| to),
                );
            }
        }
        seen
    }
}
