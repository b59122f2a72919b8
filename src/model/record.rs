//! Records of any kind, handled alike: what each is called, and what each refers to.

use super::{
    AgentId, DefinitionKey, Draft, EffortId, EventId, GateKey, HandoffId, MessageId, Name,
    OrderKey, PolicyKey, Record, RecordId, Result, SprintKey, TaskId, TemplateKey, WorkflowKey,
};

impl Record {
    pub fn id(&self) -> RecordId {
        match self {
            Self::Task(task) => task.id.into(),
            Self::Handoff(handoff) => handoff.id.into(),
            Self::Message(message) => message.id.into(),
            Self::Agent(agent) => agent.id.into(),
            Self::Effort(effort) => effort.id.into(),
            Self::Conflict(conflict) => conflict.event.id.into(),
            Self::Sprint(sprint) => RecordId::Sprint(sprint.name.clone()),
            Self::Template(template) => RecordId::Template(template.name.clone()),
            Self::Workflow(workflow) => RecordId::Workflow(workflow.name.clone()),
            Self::Definition(workflow) => RecordId::Definition(workflow.sum()),
            Self::Gate(gate) => RecordId::Gate(gate.task),
            Self::Order(_) => RecordId::Order,
            Self::Policy(_) => RecordId::Policy,
        }
    }

    /// The records that it refers to. A gate outlives its task, and a conflict is only history.
    pub fn references(&self) -> Vec<RecordId> {
        let mut ids = Vec::new();
        match self {
            Self::Task(task) => {
                ids.extend(
                    task.needs
                        .iter()
                        .chain(&task.parent)
                        .copied()
                        .map(RecordId::Task),
                );
                ids.extend(
                    task.handoffs
                        .iter()
                        .map(|handoff| RecordId::Handoff(handoff.id)),
                );
                if let Some(flow) = &task.flow {
                    ids.push(RecordId::Definition(flow.definition));
                    ids.extend(flow.sprint.clone().map(RecordId::Sprint));
                }
            }
            Self::Handoff(handoff) => ids.extend(handoff.task.map(RecordId::Task)),
            Self::Message(message) => ids.extend(message.reply_to.map(RecordId::Message)),
            Self::Effort(effort) => {
                ids.extend(effort.label.task.map(RecordId::Task));
                ids.extend(effort.label.sprint.clone().map(RecordId::Sprint));
            }
            Self::Agent(agent) => {
                ids.extend(agent.leased.iter().copied().map(RecordId::Task));
                ids.extend(agent.nudged.values().copied().map(RecordId::Message));
            }
            Self::Sprint(sprint) => ids.extend(sprint.tasks.iter().copied().map(RecordId::Task)),
            Self::Order(order) => ids.extend(order.tasks().map(RecordId::Task)),
            Self::Template(_) | Self::Workflow(_) | Self::Definition(_) => {}
            Self::Gate(_) | Self::Conflict(_) | Self::Policy(_) => {}
        }
        ids
    }

    /// Whether it only lists what it refers to, and so loses nothing of its own when one goes.
    pub fn is_a_list(&self) -> bool {
        matches!(self, Self::Agent(_) | Self::Sprint(_) | Self::Order(_))
    }

    /// Drops its references to `gone`. A flow cannot do without its definition, so that one stays.
    pub fn forget(&mut self, gone: &RecordId) {
        let is_task = |id: &TaskId| RecordId::Task(*id) == *gone;
        let is_message = |id: &MessageId| RecordId::Message(*id) == *gone;
        let is_sprint = |name: &mut Name| RecordId::Sprint(name.clone()) == *gone;
        match self {
            Self::Task(task) => {
                task.needs.retain(|need| !is_task(need));
                task.parent.take_if(|parent| is_task(parent));
                task.handoffs
                    .retain(|handoff| RecordId::Handoff(handoff.id) != *gone);
                if let Some(flow) = &mut task.flow {
                    flow.sprint.take_if(is_sprint);
                }
            }
            Self::Handoff(handoff) => {
                handoff.task.take_if(|task| is_task(task));
            }
            Self::Message(message) => {
                message.reply_to.take_if(|asked| is_message(asked));
            }
            Self::Effort(effort) => {
                effort.label.task.take_if(|task| is_task(task));
                effort.label.sprint.take_if(is_sprint);
            }
            Self::Agent(agent) => {
                agent.leased.retain(|task| !is_task(task));
                agent.nudged.retain(|_, nudge| !is_message(nudge));
            }
            Self::Sprint(sprint) => sprint.tasks.retain(|task| !is_task(task)),
            Self::Order(order) => {
                for list in [&mut order.first, &mut order.leave, &mut order.settled] {
                    list.retain(|task| !is_task(task));
                }
            }
            Self::Template(_) | Self::Workflow(_) | Self::Definition(_) => {}
            Self::Gate(_) | Self::Conflict(_) | Self::Policy(_) => {}
        }
    }
}

/// Gives a draft one method for all kinds of record, from the table that each kind lives in.
macro_rules! kinds {
    ($($kind:ident: $key:ty, $id:pat => $key_of:expr;)+) => {
        impl Draft<'_> {
            pub fn record(&self, id: &RecordId) -> Result<Option<Record>> {
                Ok(match id {
                    $($id => self.find(&$key_of)?.map(|record| Record::$kind(Box::new(record))),)+
                })
            }

            pub fn has_record(&self, id: &RecordId) -> Result<bool> {
                match id {
                    $($id => self.contains(&$key_of),)+
                }
            }

            pub fn put_record(&mut self, record: Record) {
                match (&record.id(), record) {
                    $(($id, Record::$kind(record)) => self.put($key_of, *record),)+
                    _ => unreachable!("a record's id is of its own kind"),
                }
            }

            pub fn all_records(&self) -> Result<Vec<Record>> {
                let mut records = Vec::new();
                $(records.extend(self.all::<$key>()?.into_iter().map(|(_, record)| {
                    Record::$kind(Box::new(record))
                }));)+
                Ok(records)
            }

            /// Calls `visit` with each record that has been filed, and the one that it replaces.
            pub fn for_each_filed(
                &self,
                mut visit: impl FnMut(Record, Option<Record>) -> Result<()>,
            ) -> Result<()> {
                $(for difference in self.differences::<$key>()? {
                    if let Some(new) = difference.new {
                        let new = Record::$kind(Box::new(new.clone()));
                        visit(new, difference.old.map(Record::$kind))?;
                    }
                })+
                Ok(())
            }

            pub fn removed_records(&self) -> Result<Vec<RecordId>> {
                let mut ids = Vec::new();
                $(for record in self.removed::<$key>()? {
                    ids.push(Record::$kind(Box::new(record)).id());
                })+
                Ok(ids)
            }
        }
    };
}

kinds! {
    Task: TaskId, RecordId::Task(id) => *id;
    Handoff: HandoffId, RecordId::Handoff(id) => *id;
    Message: MessageId, RecordId::Message(id) => *id;
    Agent: AgentId, RecordId::Agent(id) => *id;
    Effort: EffortId, RecordId::Effort(id) => *id;
    Conflict: EventId, RecordId::Conflict(id) => *id;
    Sprint: SprintKey, RecordId::Sprint(name) => SprintKey::of(name);
    Template: TemplateKey, RecordId::Template(name) => TemplateKey::of(name);
    Workflow: WorkflowKey, RecordId::Workflow(name) => WorkflowKey::of(name);
    Definition: DefinitionKey, RecordId::Definition(sum) => DefinitionKey(*sum);
    Gate: GateKey, RecordId::Gate(task) => GateKey(*task);
    Order: OrderKey, RecordId::Order => OrderKey;
    Policy: PolicyKey, RecordId::Policy => PolicyKey;
}
