//! `preflight`, `list`, `show`, `log` and `diff`.

use clap::Args;
use serde_json::json;

use super::Run;
use crate::document::unified_diff;
use crate::error::Result;
use crate::front::report::Report;
use crate::front::screen::Tone;
use crate::front::view::{self, task::Row};
use crate::model::{Name, TaskState};
use crate::ops::listing::{Filter, Listing};
use crate::ops::names::{self, Found};
use crate::ops::{Context, drift, history, preflight};

#[derive(Args)]
pub struct Preflight {
    /// The most characters to print, at least 1000; 0 prints everything
    #[arg(long, value_name = "CHARS", default_value_t = 8000)]
    budget: usize,
}

impl Run for Preflight {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        view::preflight::show(out, &preflight::preflight(cx, self.budget == 0)?, self.budget, cx.now());
        Ok(())
    }
}

#[derive(Args)]
pub struct List {
    /// Completed and deferred tasks too
    #[arg(long)]
    all: bool,
    /// Only those that anyone could claim and start now
    #[arg(long)]
    ready: bool,
    /// Only those of this owner
    #[arg(long, value_name = "NAME")]
    owner: Option<Name>,
    /// Only those in this state
    #[arg(long)]
    state: Option<TaskState>,
    /// Only those with this text anywhere, in any case
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    grep: Option<String>,
    /// At most this many
    #[arg(short = 'n', long, value_name = "N")]
    limit: Option<usize>,
}

impl Run for List {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        let view = cx.read()?;
        let filter = Filter {
            all: self.all,
            ready: self.ready,
            owner: self.owner,
            state: self.state,
            grep: self.grep,
        };
        let listing = Listing::read(&view.ledger, &filter)?;
        let tasks = listing.tasks(&view.ledger, &filter, cx.now());
        let shown = tasks.iter().take(self.limit.unwrap_or(usize::MAX));
        let rows: Vec<_> = shown.map(|task| Row::new(task, listing.backlog.is_blocked(task))).collect();
        out.version(view.version);
        out.set("tasks", &rows);
        out.set("total", tasks.len());
        if out.wants_text() {
            out.screen.table("", rows.iter().map(Row::cells));
        }
        if rows.len() < tasks.len() {
            out.screen.line([Tone::Faint.of(format!("and {} more", tasks.len() - rows.len()))]);
        }
        cx.warn_all(view.ledger.unreadable().iter().map(ToString::to_string));
        Ok(())
    }
}

#[derive(Args)]
pub struct Show {
    /// An id, the beginning of one, or an alias
    id: String,
}

impl Run for Show {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        let view = cx.read()?;
        let now = cx.now();
        let ledger = &view.ledger;
        out.version(view.version);
        match names::anything(ledger, &self.id)? {
            Found::Task(task) => {
                out.set("task", out.wants_json().then(|| view::task::json(ledger, &task)));
                out.set("queued", view.queued.iter().any(|event| event.action.task() == Some(task.id)));
                view::task::show(&mut out.screen, ledger, &task, now);
            }
            Found::Handoff(handoff) => {
                let drift = drift::drift(cx, ledger, &handoff)?;
                view::handoff::set_with_drift(out, &handoff, &drift);
                view::handoff::show(&mut out.screen, &handoff, now);
                view::handoff::drift(&mut out.screen, &drift);
            }
            Found::Message(message) => {
                out.set("message", view::channel::message_json(&message));
                view::channel::message(&mut out.screen, &message, now);
            }
            Found::Conflict(conflict) => {
                out.set("conflict", view::channel::conflict_json(ledger, &conflict));
                view::channel::conflict(&mut out.screen, ledger, &conflict);
            }
        }
        Ok(())
    }
}

#[derive(Args)]
pub struct Log {
    /// Only what concerns this task, handoff or message
    id: Option<String>,
    /// At most this many events
    #[arg(short = 'n', long, value_name = "N")]
    limit: Option<usize>,
}

impl Run for Log {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        let view = cx.read()?;
        let id = match &self.id {
            // A purged task is no longer in the ledger, but is in its history.
            Some(id) => Some(names::anything(&view.ledger, id).map(|found| found.id()).or_else(|error| {
                let known = id.parse::<crate::model::TaskId>().is_ok()
                    && !history::log(&view.ledger, Some(id), 1)?.is_empty();
                if known { Ok(id.clone()) } else { Err(error) }
            })?),
            None => None,
        };
        let log = history::log(&view.ledger, id.as_deref(), self.limit.unwrap_or(usize::MAX))?;
        out.version(view.version);
        out.list("events", log.iter().map(view::channel::event_json));
        out.screen.table("", log.iter().map(view::channel::event_cells));
        Ok(())
    }
}

#[derive(Args)]
pub struct Diff {
    /// The older version, or ~N for N writes ago [default: the one before B]
    a: Option<String>,
    /// The newer version [default: the present one]
    b: Option<String>,
}

impl Run for Diff {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        let ([old, new], differences) = history::diff(cx, self.a.as_deref(), self.b.as_deref())?;
        let mut changes = Vec::new();
        for it in &differences {
            let [before, after] = it.sides.each_ref().map(Option::as_deref);
            let change = match (before, after) {
                (None, _) => "added",
                (_, None) => "removed",
                _ => "changed",
            };
            let diff = unified_diff(before.unwrap_or_default(), after.unwrap_or_default(), [&it.id, &it.id]);
            out.screen.gap();
            out.screen.line([Tone::Strong.of(change), Tone::Id.of(&it.id), Tone::Strong.of(&it.title)]);
            out.screen.diff(diff.splitn(3, '\n').last().unwrap_or_default());
            changes.push(json!({ "id": it.id, "title": it.title, "change": change, "diff": diff }));
        }
        out.version(new.version());
        out.set("from", old.version().map(|version| version.to_string()));
        out.set("changes", changes);
        Ok(())
    }
}
