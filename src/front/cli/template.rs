//! `template`.

use std::path::PathBuf;

use clap::{Args, Subcommand};

use super::run::Run;
use crate::document::message;
use crate::engine::Context;
use crate::front::failure::Result;
use crate::front::report::Report;
use crate::front::{input, view};
use crate::model::{Slug, limits};
use crate::ops::handoffs::templates;
use crate::yaml;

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
        /// The template, as `template list` names it
        template: Slug,
        /// Print the definition instead
        #[arg(long)]
        yaml: bool,
    },
    /// Store a template for the team, from its YAML definition
    #[command(after_help = example!("template add migration.yaml"))]
    Add {
        /// The definition, or - for stdin
        file: PathBuf,
    },
}

impl Run for Template {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        match self.action {
            TemplateAction::List => view::definitions::templates(out, templates::list(cx)?),
            TemplateAction::Show {
                template,
                yaml: false,
            } => {
                view::definitions::template(out, templates::show(cx, &template)?, message::blank);
            }
            TemplateAction::Show {
                template,
                yaml: true,
            } => {
                let found = templates::show(cx, &template)?;
                view::definitions::template(out, found, |template| {
                    yaml::encode(template).unwrap_or_default()
                });
            }
            TemplateAction::Add { file } => {
                let template = out.written(templates::add(cx, &input::file(&file, limits::TEXT)?)?);
                out.set("template", &template);
                out.screen
                    .say(format!("Added the template {}", template.name));
            }
        }
        Ok(())
    }
}
