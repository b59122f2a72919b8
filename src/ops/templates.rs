//! The templates and workflows that are on offer: the team's, then the user's own, then the built-in ones.

use serde::de::DeserializeOwned;

use super::{Context, Reach, Written, names};
use crate::error::Result;
use crate::model::template::{self, Template};
use crate::model::workflow::{self, Workflow};
use crate::model::*;
use crate::store::Ledger;
use crate::{document, yaml};

#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Source {
    BuiltIn,
    Personal,
    Team,
}

fn built_in<T: DeserializeOwned>(texts: &[&str]) -> Vec<(T, Source)> {
    texts
        .iter()
        .map(|text| (yaml::decode(text).expect("the tests read every built-in"), Source::BuiltIn))
        .collect()
}

/// Adds `new`, in the place of any with the same name.
fn offer<T>(all: &mut Vec<(T, Source)>, new: (T, Source), name: fn(&T) -> &Slug) {
    match all.iter_mut().find(|(old, _)| name(old) == name(&new.0)) {
        Some(old) => *old = new,
        None => all.push(new),
    }
}

fn parse<T: DeserializeOwned>(what: &str, text: &str) -> Result<T, Refusal> {
    limits::TEXT.check(text.len())?;
    yaml::decode(text).map_err(|error| Refusal::invalid(format!("the {what}"), error))
}

/// Reads a template, and fills in what it extends.
fn read_template(text: &str, known: &[(Template, Source)]) -> Result<Template, Refusal> {
    let mut template: Template = parse("template", text)?;
    if let Some(base) = template.extends.clone() {
        let unknown = || Refusal::invalid("the template", format!("it extends {base}, which is no template"));
        let (base, _) = known.iter().find(|(known, _)| known.name == base).ok_or_else(unknown)?;
        template = template.extending(base);
    }
    template.check().map(|()| template)
}

/// Where the user keeps templates of their own.
pub fn personal_folder() -> Option<std::path::PathBuf> {
    directories::ProjectDirs::from("", "", "git-handoff")
        .map(|folders| folders.config_dir().join("templates"))
}

pub fn templates(cx: &Context, ledger: &Ledger<'_>) -> Result<Vec<(Template, Source)>> {
    let mut all = built_in(&template::BUILT_IN);
    for template in ledger.all::<TemplateKey>()? {
        offer(&mut all, (template, Source::Team), |it| &it.name);
    }
    let entries =
        personal_folder().and_then(|folder| std::fs::read_dir(folder).ok()).into_iter().flatten().flatten();
    let mut files: Vec<_> = entries.map(|entry| entry.path()).collect();
    files.sort();
    for file in files.iter().filter(|file| file.extension().is_some_and(|it| it == "yaml" || it == "yml")) {
        let text = std::fs::read(file).ok().and_then(|bytes| document::decode(&bytes)).unwrap_or_default();
        match read_template(&text, &all) {
            Ok(own) if all.iter().any(|(it, source)| it.name == own.name && *source == Source::Team) => {}
            Ok(own) => offer(&mut all, (own, Source::Personal), |it| &it.name),
            Err(fault) => cx.warn(format!("ignoring {}: {fault}", file.display())),
        }
    }
    Ok(all)
}

pub fn template(cx: &Context, ledger: &Ledger<'_>, name: &Slug) -> Result<Template> {
    let found = templates(cx, ledger)?.into_iter().find(|(template, _)| template.name == *name);
    found.map(|(template, _)| template).ok_or_else(|| names::TEMPLATE.not_found(name))
}

/// Stores a template for the team.
pub fn add_template<'r>(cx: &'r Context, text: &str) -> Result<Written<'r, Template>> {
    cx.write(Reach::Local, &("template", text), |tx| {
        let template = read_template(text, &templates(cx, &tx.ledger)?)?;
        tx.emit(Action::AddTemplate { template: Box::new(template.clone()), replaces: None })?;
        Ok(template)
    })
}

pub fn workflows(ledger: &Ledger<'_>) -> Result<Vec<(Workflow, Source)>> {
    let mut all = built_in(&workflow::BUILT_IN);
    for workflow in ledger.all::<WorkflowKey>()? {
        offer(&mut all, (workflow, Source::Team), |it| &it.name);
    }
    Ok(all)
}

pub fn workflow(ledger: &Ledger<'_>, name: &Slug) -> Result<Workflow> {
    let found = workflows(ledger)?.into_iter().find(|(workflow, _)| workflow.name == *name);
    found.map(|(workflow, _)| workflow).ok_or_else(|| names::WORKFLOW.not_found(name))
}

pub fn add_workflow<'r>(cx: &'r Context, text: &str) -> Result<Written<'r, Workflow>> {
    let workflow: Workflow = parse("workflow", text)?;
    workflow.check()?;
    cx.write(Reach::Local, &("workflow", text), |tx| {
        tx.emit(Action::AddWorkflow { workflow: Box::new(workflow.clone()), replaces: None })?;
        Ok(workflow.clone())
    })
}
