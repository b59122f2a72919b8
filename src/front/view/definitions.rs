//! Templates and workflows in lists, and a template's text.

use serde_json::json;

use crate::document::definition::Source;
use crate::engine::Answer;
use crate::front::report::Report;
use crate::front::screen::Tone;
use crate::model::template::Template;
use crate::model::workflow::Workflow;
use crate::model::{Slug, Text};

pub fn templates(out: &mut Report, answer: Answer<Vec<(Template, Source)>>) {
    let all = out.answered(answer).into_iter();
    list(
        out,
        "templates",
        all.map(|(template, source)| (template.name, source, template.about))
            .collect(),
    );
}

pub fn workflows(out: &mut Report, answer: Answer<Vec<(Workflow, Source)>>) {
    let all = out.answered(answer).into_iter();
    list(
        out,
        "workflows",
        all.map(|(workflow, source)| (workflow.name, source, workflow.about))
            .collect(),
    );
}

fn list(out: &mut Report, key: &'static str, all: Vec<(Slug, Source, Option<Text>)>) {
    let mut items = Vec::new();
    let mut rows = Vec::new();
    for (name, source, about) in all {
        let source = match source {
            Source::BuiltIn => "built-in",
            Source::Personal => "personal",
            Source::Team => "team",
        };
        items.push(json!({ "name": name, "source": source, "about": about }));
        rows.push(vec![
            Tone::Id.of(name),
            Tone::Faint.of(source),
            Tone::Plain.maybe(about),
        ]);
    }
    out.set(key, items);
    out.screen.table("", rows);
}

/// Reports a template as the document that `write` makes of it.
pub fn template(out: &mut Report, answer: Answer<Template>, write: fn(&Template) -> String) {
    let template = out.answered(answer);
    let text = write(&template);
    out.set("template", &template);
    out.set("text", &text);
    out.document = Some(text);
}
