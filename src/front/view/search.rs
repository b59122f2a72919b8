//! What a search has found.

use serde::Serialize;

use crate::engine::Answer;
use crate::front::report::Report;
use crate::front::screen::Tone;
use crate::model::{Alias, TaskId};
use crate::ops::admin::search::{Hit, Results};

/// How many results are shown unless the caller says.
pub const USUAL_LIMIT: usize = 20;

#[derive(Serialize)]
struct Row<'a> {
    id: String,
    kind: &'static str,
    alias: Option<&'a Alias>,
    title: String,
    state: Option<&'static str>,
    /// The task that a handoff is about.
    task: Option<TaskId>,
    excerpt: &'a str,
}

fn row((hit, excerpt): &(Hit, String)) -> Row<'_> {
    match hit {
        Hit::Task(task) => Row {
            id: task.id.to_string(),
            kind: "task",
            alias: task.alias.as_ref(),
            title: task.title.to_string(),
            state: Some(task.state.as_str()),
            task: None,
            excerpt,
        },
        Hit::Handoff(handoff) => Row {
            id: handoff.id.to_string(),
            kind: "handoff",
            alias: None,
            title: handoff.title.to_string(),
            state: Some(handoff.state.as_str()),
            task: handoff.task,
            excerpt,
        },
        Hit::Message(message) => Row {
            id: message.id.to_string(),
            kind: "message",
            alias: None,
            title: format!(
                "{} to {}",
                message.from.name,
                message.to.as_ref().map_or("everyone", |to| &to.name)
            ),
            state: None,
            task: None,
            excerpt,
        },
    }
}

pub fn report(out: &mut Report, answer: Answer<Results>) {
    let Results {
        hits,
        total,
        is_partial,
    } = out.answered(answer);
    let rows: Vec<_> = hits.iter().map(row).collect();
    out.set("results", &rows);
    out.set("total", total);
    out.set("partial", is_partial);
    if is_partial {
        out.screen
            .line([Tone::Faint.of("Nothing has all of these words. These have some:")]);
    }
    for row in &rows {
        out.screen.line([
            Tone::Id.of(&row.id),
            Tone::Faint.maybe(row.alias),
            Tone::Strong.of(&row.title),
            Tone::Faint.of(format!("({})", row.state.unwrap_or(row.kind))),
        ]);
        if !row.excerpt.starts_with(&row.title) {
            out.screen.block("    ", row.excerpt);
        }
    }
    if rows.len() < total {
        out.screen
            .line([Tone::Faint.of(format!("and {} more", total - rows.len()))]);
    }
}
