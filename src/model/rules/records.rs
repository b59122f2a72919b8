//! Whole records coming and going: import, restore and purge.

use std::collections::HashSet;

use super::acting::Acting;
use super::{Part, check_standing};
use crate::model::invariants;

use crate::model::{
    Agent, DefinitionKey, PolicyKey, Purged, Record, RecordId, Refusal, Result, SprintKey, Task,
};

impl Acting<'_, '_> {
    pub(super) fn import(&mut self, record: &Record) -> Result<()> {
        if self.draft.has_record(&record.id())? {
            Ok(())
        } else {
            self.restore(record)
        }
    }

    pub(super) fn restore(&mut self, record: &Record) -> Result<()> {
        if let Record::Task(task) = record {
            return self.restore_task((**task).clone());
        }
        if let Record::Agent(agent) = record {
            let name = self.enrol(&agent.actor())?.name;
            self.draft.put(
                agent.id,
                Agent {
                    name,
                    ..(**agent).clone()
                },
            );
            return Ok(());
        }
        if let Record::Gate(gate) = record
            && self.draft.before().gate(gate.task)?.is_some()
        {
            return Ok(());
        }
        if matches!(record, Record::Policy(_)) && self.draft.find(&PolicyKey)?.is_some() {
            return Ok(());
        }
        self.draft.put_record(record.clone());
        Ok(())
    }

    fn restore_task(&mut self, mut task: Task) -> Result<()> {
        if let Some(present) = self.draft.find(&task.id)?
            && present.state.is_open()
        {
            check_standing(self.event, &present)?;
        }
        if let Some(claim) = &mut task.owner {
            claim.by = self.enrol(&claim.by)?;
        }
        self.drop_overtaken_approval(&mut task)?;
        self.draft.put(task.id, task);
        Ok(())
    }

    /// An approval that the gate no longer holds does not come back, and the flow waits there
    /// again.
    fn drop_overtaken_approval(&mut self, task: &mut Task) -> Result<()> {
        let Some(gate) = self.draft.before().gate(task.id)? else {
            return Ok(());
        };
        let Some(flow) = &mut task.flow else {
            return Ok(());
        };
        if flow.approval.is_none() || flow.approval == gate.approval {
            return Ok(());
        }
        flow.approval = None;
        self.omit(
            task.id,
            Part::Approval,
            Refusal::NotTheUser {
                task: task.id,
                relay: gate.relay,
            },
        );

        let Some(workflow) = self.draft.find(&DefinitionKey(flow.definition))? else {
            return Ok(());
        };
        let gates = flow.moves.iter().enumerate().rev();
        let mut gates = gates.filter_map(|(at, made)| Some((at, workflow.step(&made.from)?)));
        if let Some((at, step)) = gates.find(|(_, step)| step.is_gate())
            && flow.ended.is_none()
        {
            flow.step = step.id.clone();
            flow.role = step.role.clone();
            flow.moves.truncate(at);
        }
        Ok(())
    }

    pub(super) fn purge(&mut self, records: &Purged) -> Result<()> {
        for (id, rev) in &records.tasks {
            if self.draft.find(id)?.is_some_and(|task| task.rev == *rev) {
                self.draft.set(*id, None);
            }
        }
        for id in &records.handoffs {
            self.draft.set(*id, None);
        }
        for id in &records.messages {
            self.draft.set(*id, None);
        }
        for id in &records.efforts {
            self.draft.set(*id, None);
        }
        for name in &records.sprints {
            self.draft.set(SprintKey::of(name), None);
        }
        Ok(())
    }

    /// A replayed purge spares the work that its author never saw, and so all that this work needs.
    pub(super) fn spare_what_is_still_needed(&mut self) -> Result<()> {
        let mut needed: Vec<RecordId> = Vec::new();
        for reference in invariants::dangling(self.draft)? {
            if self
                .draft
                .record(&reference.from)?
                .is_some_and(|record| !record.is_a_list())
            {
                needed.push(reference.to);
            }
        }
        let mut seen = HashSet::new();
        while let Some(id) = needed.pop() {
            if seen.insert(id.clone())
                && !self.draft.has_record(&id)?
                && let Some(record) = self.draft.before().record(&id)?
            {
                if !record.is_a_list() {
                    needed.extend(record.references());
                }
                self.draft.put_record(record);
            }
        }
        Ok(())
    }
}
