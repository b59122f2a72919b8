//! The board once, as plain text or JSON.

use serde_json::json;

use super::rows::{self, Tab};
use crate::engine::Context;
use crate::front::failure::Result;
use crate::front::report::Report;
use crate::front::screen::Tone;
use crate::front::view;
use crate::ops::agents::overview;
use crate::ops::workspace::overlap;

pub fn report(cx: &Context, out: &mut Report) -> Result<()> {
    /// `list` has the rest.
    const SHOWN: usize = 200;
    let answer = overview::overview(cx)?;
    let is_empty = answer.version.is_none();
    let now = cx.now();
    let overview = out.answered(answer);

    let overlaps = overlap::known(cx)?;
    out.take_warnings(cx);

    let needs_you = overview.attention.iter().map(view::attention::Item::of);
    out.list("needs_you", needs_you.map(|item| item.json()));
    out.list("overlaps", overlaps.iter().map(view::overlap::json));
    let totals = &overview.totals;
    out.set(
        "totals",
        json!({ "tasks": totals.tasks(), "states": totals.states, "steps": totals.steps }),
    );
    out.list(
        "agents",
        overview
            .agents
            .iter()
            .map(|agent| view::channel::agent_json(agent, now)),
    );
    out.list(
        "tasks",
        overview
            .backlog
            .open()
            .map(|task| rows::of_task(task, &overview)),
    );
    out.screen.line(rows::totals(&overview.totals));
    if is_empty {
        out.screen.block("", rows::BEGIN);
    }
    for tab in Tab::ALL {
        let rows = rows::of(tab, &overview, &overlaps, now);
        if !rows.is_empty() {
            out.screen.heading(tab.title());
            out.screen
                .table("  ", rows.iter().take(SHOWN).map(|row| row.cells.clone()));
        }
        if rows.len() > SHOWN {
            out.screen
                .line([Tone::Faint.of(format!("  and {} more", rows.len() - SHOWN))]);
        }
    }
    Ok(())
}
