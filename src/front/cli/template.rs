//! `template`.

use std::path::PathBuf;

use clap::{Args, Subcommand};
use serde_json::json;

use super::Run;
use crate::document::message;
use crate::error::Result;
use crate::front::input;
use crate::front::report::Report;
use crate::front::screen::Tone;
use crate::model::{Slug, Text, limits};
use crate::ops::{Context, templates};

#[derive(Args)]
pub struct Template {
    #[command(subcommand)]
    action: TemplateAction,
}

#[derive(Subcommand)]
enum TemplateAction {
    /// List the built-in templates, the team's and your own
    #[command(after_help = example!("template list"))]
    List,
    /// Print a message to fill in
    #[command(after_help = example!("template show request > request.md"))]
    Show {
        #[arg(value_name = "NAME")]
        template: Slug,
        /// Print the definition instead
        #[arg(long)]
        yaml: bool,
    },
    /// Store a template for the team, from its YAML definition
    #[command(after_help = example!("template add migration.yaml"))]
    Add { file: PathBuf },
}

impl Run for Template {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        match self.action {
            TemplateAction::List => {
                let view = cx.read()?;
                let all = templates::templates(cx, &view.ledger)?;
                out.version(view.version);
                list_definitions(
                    out,
                    "templates",
                    all.iter().map(|(it, source)| (&it.name, *source, &it.about)),
                );
            }
            TemplateAction::Show { template, yaml } => {
                let view = cx.read()?;
                let template = templates::template(cx, &view.ledger, &template)?;
                let text = if yaml {
                    crate::yaml::encode(&template).unwrap_or_default()
                } else {
                    message::blank(&template)
                };
                out.version(view.version);
                out.set("template", &template);
                out.set("text", &text);
                out.document = Some(text);
            }
            TemplateAction::Add { file } => {
                let written = templates::add_template(cx, &input::file(&file, limits::TEXT)?)?;
                out.written(&written);
                out.set("template", &written.value);
                out.screen.say(format!("Added the template {}", written.value.name));
            }
        }
        Ok(())
    }
}

pub(super) fn list_definitions<'a>(
    out: &mut Report,
    key: &'static str,
    all: impl Iterator<Item = (&'a Slug, templates::Source, &'a Option<Text>)> + Clone,
) {
    out.list(
        key,
        all.clone().map(|(name, source, about)| json!({ "name": name, "source": source, "about": about })),
    );
    let row = |(name, source, about): (_, _, &Option<Text>)| {
        vec![Tone::Id.of(name), Tone::Faint.maybe(json!(source).as_str()), Tone::Plain.maybe(about.as_ref())]
    };
    out.screen.table("", all.map(row));
}
