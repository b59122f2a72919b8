//! What a team defines for itself: templates, workflows, its policy and sprints.

use serde::Serialize;

use super::acting::Acting;
use crate::model::template::Template;
use crate::model::workflow::Workflow;
use crate::model::{
    DonePolicy, Key, Name, Policy, PolicyKey, RecordId, Refusal, Result, Sprint, SprintKey, Sum,
    TemplateKey, Text, WorkflowKey,
};

/// Tells one definition from another, and from there being none.
pub fn digest(definition: &Option<impl Serialize>) -> Sum {
    Sum::derived(&[&serde_json::json!(definition).to_string()])
}

impl Acting<'_, '_> {
    pub(super) fn add_template(
        &mut self,
        template: &Template,
        replaces: Option<Sum>,
    ) -> Result<()> {
        let id = RecordId::Template(template.name.clone());
        self.define(id, TemplateKey::of(&template.name), template, replaces)
    }

    pub(super) fn add_workflow(
        &mut self,
        workflow: &Workflow,
        replaces: Option<Sum>,
    ) -> Result<()> {
        let id = RecordId::Workflow(workflow.name.clone());
        self.define(id, WorkflowKey::of(&workflow.name), workflow, replaces)
    }

    /// Files a definition, unless that would overwrite one which its author never saw.
    fn define<K: Key<Record: Serialize>>(
        &mut self,
        id: RecordId,
        key: K,
        definition: &K::Record,
        replaces: Option<Sum>,
    ) -> Result<()> {
        let present = self.draft.find(&key)?;
        if present.as_ref() != Some(definition)
            && replaces.is_some_and(|seen| seen != digest(&present))
        {
            return Err(Refusal::Redefined(id).into());
        }
        self.draft.put(key, definition.clone());
        Ok(())
    }

    pub(super) fn set_policy(&mut self, done: DonePolicy, replaces: DonePolicy) -> Result<()> {
        let stored = self.draft.find(&PolicyKey)?;
        let present = DonePolicy::of(stored.as_ref());
        if done < present {
            if replaces != present {
                return Err(Refusal::Redefined(RecordId::Policy).into());
            }
            if self.event.is_from_agent() && !self.is_forced() {
                return Err(Refusal::LoosensPolicy(present).into());
            }
        }
        let policy = Policy {
            done,
            by: self.actor.clone(),
            at: self.now(),
            unknown: stored.map(|old| old.unknown).unwrap_or_default(),
        };
        self.draft.put(PolicyKey, policy);
        Ok(())
    }

    pub(super) fn open_sprint(&mut self, sprint: &Sprint) -> Result<()> {
        let key = SprintKey::of(&sprint.name);
        if self.draft.contains(&key)? {
            return Err(Refusal::SprintExists(sprint.name.clone()).into());
        }
        self.draft.put(key, sprint.clone());
        Ok(())
    }

    pub(super) fn running_sprint(&self, name: &Name) -> Result<Sprint> {
        match self.draft.get(&SprintKey::of(name))? {
            Some(sprint) if sprint.closed.is_none() => Ok(sprint),
            Some(_) => Err(Refusal::SprintClosed(name.clone()).into()),
            None => Err(Refusal::Gone(RecordId::Sprint(name.clone())).into()),
        }
    }

    pub(super) fn close_sprint(&mut self, name: &Name, retrospective: &Text) -> Result<()> {
        let mut sprint = self.running_sprint(name)?;
        let backlog = self.draft.base().backlog()?;
        let tasks: Vec<_> = backlog
            .open()
            .map(|task| task.id)
            .filter(|id| sprint.tasks.contains(id))
            .collect();
        if !tasks.is_empty() {
            return Err(Refusal::SprintUnfinished {
                name: name.clone(),
                tasks,
            }
            .into());
        }
        sprint.closed = Some(self.now());
        sprint.retrospective = Some(retrospective.clone());
        self.draft.put(SprintKey::of(name), sprint);
        Ok(())
    }
}
