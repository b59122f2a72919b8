//! The user's gate: what has to be approved before a task's work may land.
//!
//! A task can leave its flow in many ways, and can be restored or purged. So the gate is a record
//! of its own that is never deleted, and only the user's approval opens it.

use macro_rules_attribute::apply;

use super::edit::add_new;
use super::workflow::Workflow;
use super::{Actor, Alias, Approval, Branch, CommitId, Refusal, Task, TaskId, Unknown};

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
    #[serde(flatten)]
    pub unknown: Unknown,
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
            unknown: Unknown::new(),
        }
    }

    pub fn branch(&self) -> Option<&Branch> {
        self.branches.last()
    }

    pub fn approved_commit(&self) -> Option<CommitId> {
        self.approval.as_ref()?.commit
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
