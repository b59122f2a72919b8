//! The templates that are on offer: the team's, then the user's own, then the built-in ones.

use std::path::PathBuf;

use crate::document;
use crate::document::definition::{self, Source};
use crate::engine::{Answer, Context, Reach, Written};
use crate::error::{Noun, Result};
use crate::model::template::{BUILT_IN, Template};
use crate::model::{Action, Refusal, Slug, TemplateKey};
use crate::store::Ledger;
use crate::warning::Warning;

/// Reads a template, and fills in what it extends.
fn read_template(text: &str, known: &[(Template, Source)]) -> Result<Template, Refusal> {
    let mut template: Template = definition::parse("the template", text)?;
    if let Some(base) = template.extends.clone() {
        let unknown = || {
            Refusal::invalid(
                "the template",
                format!("it extends {base}, which is no template"),
            )
        };
        let (base, _) = known
            .iter()
            .find(|(known, _)| known.name == base)
            .ok_or_else(unknown)?;
        template = template.extending(base);
    }
    template.check()?;
    Ok(template)
}

/// The files in which the user keeps templates of their own.
fn personal_files() -> Vec<PathBuf> {
    let Some(folders) = directories::ProjectDirs::from("", "", "git-handoff") else {
        return Vec::new();
    };
    let Ok(entries) = std::fs::read_dir(folders.config_dir().join("templates")) else {
        return Vec::new();
    };
    let mut files: Vec<_> = entries.flatten().map(|entry| entry.path()).collect();
    files.retain(|file| {
        file.extension()
            .is_some_and(|end| end == "yaml" || end == "yml")
    });
    files.sort();
    files
}

pub(super) fn on_offer(cx: &Context, ledger: &Ledger<'_>) -> Result<Vec<(Template, Source)>> {
    let mut all = definition::built_in(&BUILT_IN);
    for template in ledger.all::<TemplateKey>()? {
        definition::offer(&mut all, (template, Source::Team), |template| {
            &template.name
        });
    }
    for path in personal_files() {
        let text = std::fs::read(&path)
            .ok()
            .and_then(|bytes| document::decode(&bytes))
            .unwrap_or_default();
        match read_template(&text, &all) {
            Ok(own) => {
                definition::offer(&mut all, (own, Source::Personal), |template| &template.name)
            }
            Err(fault) => cx.warn(Warning::FileIgnored {
                path,
                why: fault.to_string(),
            }),
        }
    }
    Ok(all)
}

pub(super) fn find(cx: &Context, ledger: &Ledger<'_>, name: &Slug) -> Result<Template> {
    let found = on_offer(cx, ledger)?
        .into_iter()
        .find(|(template, _)| template.name == *name);
    found
        .map(|(template, _)| template)
        .ok_or_else(|| Noun::Template.not_found(name))
}

pub fn list(cx: &Context) -> Result<Answer<Vec<(Template, Source)>>> {
    let view = cx.read()?;
    Ok(view.answer(on_offer(cx, &view.ledger)?))
}

pub fn show(cx: &Context, name: &Slug) -> Result<Answer<Template>> {
    let view = cx.read()?;
    Ok(view.answer(find(cx, &view.ledger, name)?))
}

/// Stores a template for the team, from its YAML.
pub fn add(cx: &Context, text: &str) -> Result<Written<Template>> {
    let saved = cx.write(Reach::Local, &("template", text), |tx| {
        let template = read_template(text, &on_offer(cx, &tx.ledger)?)?;
        tx.emit(Action::AddTemplate {
            template: Box::new(template.clone()),
            replaces: None,
        })?;
        Ok(template)
    })?;
    Ok(saved.outcome(saved.value.clone()))
}
