//! The user's gate: what has to be approved before a task's work may land.
//!
//! A task can leave its flow in many ways, and can be restored or purged. So the gate is a record
//! of its own that is never deleted, and only the user's approval opens it.

use macro_rules_attribute::apply;

use super::edit::add_new;
use super::workflow::{APPROVED, BLOCKED, DENIED, FlowStep, Workflow};
use super::{
    Actor, Alias, Approval, Branch, CommitId, Flow, Refusal, Sum, Task, TaskId, Timestamp, Unknown,
};

#[apply(stored)]
pub struct Gate {
    pub task: TaskId,
    /// Lets the user name the task once it has been purged.
    pub alias: Option<Alias>,
    /// Each branch that the task has had since it was last approved, the present one last.
    pub branches: Vec<Branch>,
    /// The branches that must not take in its work without an approval.
    pub bases: Vec<Branch>,
    /// Where the task's branch stood when it was made.
    pub start: Option<CommitId>,
    /// The agents who hold the workflow's roles, none of whom is the user.
    pub agents: Vec<Actor>,
    /// An agent may pass it by quoting the user.
    pub relay: bool,
    /// Only an approval that counts is here.
    pub approval: Option<Approval>,
    pub visit: Option<Visit>,
    /// How often the user has said no. It never falls, so no signature outlives a denial.
    pub denials: Option<u32>,
    /// The last signed [`Gate::statement`]. Only git can tell whether it is good, and whose.
    pub signature: Option<String>,
    #[serde(flatten)]
    pub unknown: Unknown,
}

/// The task's flow, and the last time that it came to a gate.
#[apply(stored)]
pub struct Visit {
    pub definition: Sum,
    pub started: Timestamp,
    /// How many moves led there. Absent until the flow has got so far.
    pub turn: Option<usize>,
    #[serde(flatten)]
    pub unknown: Unknown,
}

impl Visit {
    fn of(flow: &Flow, workflow: Option<&Workflow>) -> Self {
        let is_gate = |step| {
            workflow
                .and_then(|all| all.step(step))
                .is_some_and(FlowStep::is_gate)
        };
        let mut last = None;
        // The user may rule again on a gate that has just been passed, which is no new visit.
        let mut just_passed = None;
        for (turn, made) in flow.moves.iter().enumerate() {
            if is_gate(&made.from) && just_passed != Some(&made.from) {
                last = Some(turn);
            }
            if &*made.outcome != BLOCKED {
                just_passed = Some(&made.from).filter(|_| &*made.outcome == APPROVED);
            }
        }
        if flow.ended.is_none() && is_gate(&flow.step) {
            last = Some(flow.moves.len());
        }
        Self {
            definition: flow.definition,
            started: flow.started,
            turn: last,
            unknown: Unknown::new(),
        }
    }
}

/// Who made an approval or a denial, and how.
#[derive(Clone, Debug)]
pub struct Ruling {
    pub by: Actor,
    /// It came from a harness or an agent's session.
    pub from_agent: bool,
    /// It quotes the user.
    pub quoted: bool,
}

impl Ruling {
    /// Whether it is the user's word, as far as that can be told without knowing the roles.
    pub fn may_be_the_users(&self, relay: bool) -> bool {
        if self.quoted { relay } else { !self.from_agent }
    }
}

impl Gate {
    /// The stored gate, brought up to date with its task. `workflow` is that of the task's flow.
    ///
    /// Release 0.1 stores no gates, so what the flow says comes first for as long as there is one.
    pub fn of(stored: Option<Self>, task: &Task, workflow: Option<&Workflow>) -> Option<Self> {
        let mut gate = match (stored, task.gated_flow()) {
            (Some(gate), _) => gate,
            (None, Some(_)) => Self::new(task.id),
            (None, None) => return None,
        };
        gate.alias.clone_from(&task.alias);
        if let Some(branch) = &task.branch {
            gate.branches.retain(|earlier| earlier != branch);
            gate.branches.push(branch.clone());
        }
        if let Some(flow) = task.gated_flow() {
            add_new(&mut gate.bases, &flow.base);
            gate.start = gate.start.or(flow.start);
            gate.agents = flow.roles.values().cloned().collect();
            gate.relay = workflow.is_some_and(|workflow| workflow.relay);
            let counts = |approval: &Approval| approval.quote.is_none() || gate.relay;
            gate.approval = flow.approval.clone().filter(counts);
            let unknown = gate.visit.take().map(|visit| visit.unknown);
            gate.visit = Some(Visit {
                unknown: unknown.unwrap_or_default(),
                ..Visit::of(flow, workflow)
            });
            let denials = flow.moves.iter().filter(|made| &*made.outcome == DENIED);
            let count = u32::try_from(denials.count()).unwrap_or(u32::MAX);
            gate.denials = gate.denials.max((count > 0).then_some(count));
        }
        Some(gate)
    }

    fn new(task: TaskId) -> Self {
        Self {
            task,
            alias: None,
            branches: Vec::new(),
            bases: Vec::new(),
            start: None,
            agents: Vec::new(),
            relay: false,
            approval: None,
            visit: None,
            denials: None,
            signature: None,
            unknown: Unknown::new(),
        }
    }

    pub fn branch(&self) -> Option<&Branch> {
        self.branches.last()
    }

    /// The gate after a denial.
    pub fn denied(self) -> Self {
        Self {
            approval: None,
            denials: Some(self.denials.unwrap_or(0).saturating_add(1)),
            signature: None,
            ..self
        }
    }

    /// What the user signs to approve `commit`. Its wording is part of the format.
    pub fn statement(&self, commit: Option<CommitId>) -> String {
        let mut lines = vec![format!("git-handoff approval\n\ntask {}", self.task)];
        if let Some(visit) = &self.visit {
            lines.push(format!("flow {} {}", visit.definition, visit.started));
            lines.extend(visit.turn.map(|turn| format!("turn {turn}")));
        }
        lines.push(format!("denials {}", self.denials.unwrap_or(0)));
        lines.extend(self.branch().map(|branch| format!("branch {branch}")));
        lines.extend(commit.map(|commit| format!("commit {commit}")));
        lines.join("\n") + "\n"
    }

    /// Whether it keeps out all that `old` did, but for the branches that an approval lets go of.
    pub fn guards_the_bases_of(&self, old: &Self) -> bool {
        old.bases.iter().all(|base| self.bases.contains(base)) && self.denials >= old.denials
    }

    pub fn has_the_branches_of(&self, old: &Self) -> bool {
        old.branches.iter().all(|one| self.branches.contains(one))
    }

    /// Refuses a ruling that is not the user's.
    pub fn admit(&self, ruling: &Ruling) -> Result<(), Refusal> {
        let by_a_role = !ruling.quoted && self.agents.contains(&ruling.by);
        if by_a_role || !ruling.may_be_the_users(self.relay) {
            return Err(Refusal::NotTheUser {
                task: self.task,
                relay: self.relay,
            });
        }
        Ok(())
    }
}
