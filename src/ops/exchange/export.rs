//! Every record of a ledger, in a form that `import` takes back.

use crate::engine::{Answer, Context};
use crate::error::Result;
use crate::model::{
    AgentId, DefinitionKey, Draft, EffortId, EventId, GateKey, HandoffId, MessageId, OrderKey,
    PolicyKey, Record, SprintKey, TaskId, TemplateKey, WorkflowKey,
};
use crate::store::Ledger;
use crate::store::layout::Filed;

pub fn export(cx: &Context) -> Result<Answer<Vec<Record>>> {
    let view = cx.read()?;
    Ok(view.answer(records(&view.ledger)?))
}

/// Every readable record, those that others refer to first.
pub fn records(ledger: &Ledger<'_>) -> Result<Vec<Record>> {
    fn of<K: Filed>(
        ledger: &Ledger<'_>,
        kind: fn(Box<K::Record>) -> Record,
    ) -> Result<Vec<Record>> {
        Ok(ledger
            .all::<K>()?
            .into_iter()
            .map(Box::new)
            .map(kind)
            .collect())
    }
    let mut tasks = ledger.all::<TaskId>()?;
    tasks.sort_by_key(|task| (task.closed, task.number));
    let kinds = [
        of::<AgentId>(ledger, Record::Agent)?,
        of::<TemplateKey>(ledger, Record::Template)?,
        of::<WorkflowKey>(ledger, Record::Workflow)?,
        of::<DefinitionKey>(ledger, Record::Definition)?,
        gates_beyond_flows(ledger)?,
        tasks.into_iter().map(Box::new).map(Record::Task).collect(),
        of::<HandoffId>(ledger, Record::Handoff)?,
        of::<MessageId>(ledger, Record::Message)?,
        of::<SprintKey>(ledger, Record::Sprint)?,
        of::<EffortId>(ledger, Record::Effort)?,
        of::<EventId>(ledger, Record::Conflict)?,
        of::<OrderKey>(ledger, Record::Order)?,
        of::<PolicyKey>(ledger, Record::Policy)?,
    ];
    Ok(kinds.into_iter().flatten().collect())
}

/// The gates that say more than their tasks' flows do. An import makes the others again.
fn gates_beyond_flows(ledger: &Ledger<'_>) -> Result<Vec<Record>> {
    let draft = Draft::new(ledger);
    let mut gates = Vec::new();
    for GateKey(task) in ledger.keys()? {
        let gate = draft.gate(task)?;
        if gate != draft.gate_from(None, task)? {
            gates.extend(gate.map(Box::new).map(Record::Gate));
        }
    }
    Ok(gates)
}
