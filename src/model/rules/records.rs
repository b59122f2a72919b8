//! Whole records coming and going: import, restore and purge.

use super::*;

/// Whether the ledger has a record under this one's key.
pub fn holds<S: State>(state: &S, record: &Record) -> Outcome<S, bool> {
    Ok(match record {
        Record::Task(task) => state.get(&task.id)?.is_some(),
        Record::Agent(agent) => state.get(&agent.id)?.is_some(),
        Record::Handoff(handoff) => state.get(&handoff.id)?.is_some(),
        Record::Message(message) => state.get(&message.id)?.is_some(),
        Record::Effort(effort) => state.get(&effort.id)?.is_some(),
        Record::Sprint(sprint) => state.get(&SprintKey(sprint.name.clone()))?.is_some(),
        Record::Template(template) => state.get(&TemplateKey(template.name.clone()))?.is_some(),
        Record::Workflow(workflow) => state.get(&WorkflowKey(workflow.name.clone()))?.is_some(),
        Record::Conflict(conflict) => state.get(&conflict.event.id)?.is_some(),
        Record::Order(_) => state.get(&ORDER)?.is_some(),
        Record::Definition(workflow) => state.get(&DefinitionKey(workflow.sum()))?.is_some(),
    })
}

impl<S: State> Rules<'_, S> {
    pub(super) fn bring_in(&mut self, record: &Record, overwrite: bool) -> Outcome<S> {
        if !overwrite && holds(self.state, record)? {
            return Ok(());
        }
        match record {
            Record::Task(task) => self.bring_in_task((**task).clone()),
            Record::Agent(agent) => {
                let name = self.enrol(&agent.actor())?.name;
                self.state.put(&agent.id, &Agent { name, ..(**agent).clone() })
            }
            Record::Handoff(handoff) => self.state.put(&handoff.id, handoff),
            Record::Message(message) => self.state.put(&message.id, message),
            Record::Effort(effort) => self.state.put(&effort.id, effort),
            Record::Sprint(sprint) => self.state.put(&SprintKey(sprint.name.clone()), sprint),
            Record::Template(template) => self.state.put(&TemplateKey(template.name.clone()), template),
            Record::Workflow(workflow) => self.state.put(&WorkflowKey(workflow.name.clone()), workflow),
            Record::Conflict(conflict) => self.state.put(&conflict.event.id, conflict),
            Record::Order(order) => self.state.put(&ORDER, order),
            Record::Definition(workflow) => self.state.put(&DefinitionKey(workflow.sum()), workflow),
        }
    }

    fn bring_in_task(&mut self, mut task: Task) -> Outcome<S> {
        let old = self.state.get(&task.id)?;
        for old in old.iter().filter(|old| old.state.is_open()) {
            check_standing(self.event, old)?;
        }
        if let Some(claim) = &mut task.owner {
            claim.by = self.enrol(&claim.by)?;
        }
        self.track_lease(&task)?;
        self.label(old.as_ref().and_then(|old| old.alias.clone()), &mut task)?;
        self.save(old.as_ref(), task)
    }

    pub(super) fn purge(&mut self, records: &Purged) -> Outcome<S> {
        let mut totals = self.state.get(&TOTALS)?.unwrap_or_default();
        for (id, rev) in &records.tasks {
            let Some(task) = self.state.get(id)?.filter(|task| task.rev == *rev) else { continue };
            if let Some(alias) = &task.alias {
                self.state.set(alias, None)?;
            }
            totals.replace(Some(&task), None);
            self.state.set(id, None)?;
        }
        for id in &records.handoffs {
            self.state.set(id, None)?;
        }
        for id in &records.messages {
            self.state.set(id, None)?;
        }
        for id in &records.efforts {
            self.state.set(id, None)?;
        }
        for name in &records.sprints {
            self.state.set(&SprintKey(name.clone()), None)?;
        }
        self.state.put(&TOTALS, &totals)
    }
}
