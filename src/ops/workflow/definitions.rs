//! The workflows that are on offer: the team's, then the built-in ones.

use crate::document::definition::{self, Source};
use crate::engine::{Answer, Context, Reach, Written};
use crate::error::{Noun, Result};
use crate::model::workflow::{BUILT_IN, Workflow};
use crate::model::{Action, Slug, WorkflowKey};
use crate::store::Ledger;

fn on_offer(ledger: &Ledger<'_>) -> Result<Vec<(Workflow, Source)>> {
    let mut all = definition::built_in(&BUILT_IN);
    for workflow in ledger.all::<WorkflowKey>()? {
        definition::offer(&mut all, (workflow, Source::Team), |workflow| {
            &workflow.name
        });
    }
    Ok(all)
}

pub(super) fn find(ledger: &Ledger<'_>, name: &Slug) -> Result<Workflow> {
    let found = on_offer(ledger)?
        .into_iter()
        .find(|(workflow, _)| workflow.name == *name);
    found
        .map(|(workflow, _)| workflow)
        .ok_or_else(|| Noun::Workflow.not_found(name))
}

pub fn list(cx: &Context) -> Result<Answer<Vec<(Workflow, Source)>>> {
    let view = cx.read()?;
    Ok(view.answer(on_offer(&view.ledger)?))
}

pub fn show(cx: &Context, name: &Slug) -> Result<Answer<Workflow>> {
    let view = cx.read()?;
    Ok(view.answer(find(&view.ledger, name)?))
}

/// Stores a workflow for the team, from its YAML.
pub fn add(cx: &Context, text: &str) -> Result<Written<Workflow>> {
    let workflow: Workflow = definition::parse("the workflow", text)?;
    workflow.check()?;
    let saved = cx.write(Reach::Local, &("workflow", text), |tx| {
        tx.emit(Action::AddWorkflow {
            workflow: Box::new(workflow.clone()),
            replaces: None,
        })?;
        Ok(workflow.clone())
    })?;
    Ok(saved.outcome(saved.value.clone()))
}
