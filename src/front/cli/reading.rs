//! `preflight`, `digest`, `list`, `graph`, `search`, `show`, `log` and `diff`.

use clap::Args;
use serde_json::json;

use super::flags::TaskFilter;
use super::run::Run;
use crate::document::unified_diff;
use crate::engine::{Context, RecordName};
use crate::front::failure::Result;
use crate::front::report::Report;
use crate::front::screen::Tone;
use crate::front::view;
use crate::front::view::digest::Length;
use crate::front::view::graph::GraphFormat;
use crate::front::view::task_outcomes::Layout;
use crate::model::calendar::Since;
use crate::model::{Name, TaskState};
use crate::ops::admin::history::{self, CompareVersions, Differences, ReadLog};
use crate::ops::admin::{search, show};
use crate::ops::agents::digest;
use crate::ops::agents::preflight::{self, Detail};
use crate::ops::tasks::graph;
use crate::ops::tasks::list::{self, ListTasks};

#[derive(Args)]
pub struct Preflight {
    /// The most characters to print, at least 1000; 0 prints everything
    #[arg(long, value_name = "CHARS", default_value_t = view::preflight::USUAL_BUDGET)]
    budget: usize,
}

impl Run for Preflight {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        let detail = if self.budget == 0 {
            Detail::Everything
        } else {
            Detail::Within(self.budget)
        };
        let preflight = out.answered(preflight::preflight(cx, detail)?);
        view::preflight::show(out, &preflight, self.budget, cx.now());
        Ok(())
    }
}

#[derive(Args)]
pub struct Digest {
    /// How far back to look: 12h, yesterday, monday, or a date or time in UTC [default: 1d]
    #[arg(long, value_name = "WHEN")]
    since: Option<Since>,
    /// Show everything in full, and not only what fits on one screen
    #[arg(long)]
    all: bool,
}

impl Run for Digest {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        let length = if self.all {
            Length::Whole
        } else {
            Length::OneScreen
        };
        view::digest::report(out, digest::digest(cx, self.since)?, length, cx.now());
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
    #[command(flatten)]
    filter: TaskFilter,
    /// Draw each task below its parent
    #[arg(long)]
    tree: bool,
    /// At most this many
    #[arg(short = 'n', long, value_name = "N")]
    limit: Option<usize>,
}

impl Run for List {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        let Self {
            all,
            ready,
            owner,
            state,
            grep,
            filter,
            tree,
            limit,
        } = self;
        let request = ListTasks {
            all,
            ready,
            owner,
            state,
            grep,
            filter: filter.into(),
            limit,
        };
        let layout = if tree { Layout::Tree } else { Layout::List };
        view::task_outcomes::listing(out, list::list(cx, &request)?, layout);
        Ok(())
    }
}

#[derive(Args)]
pub struct Graph {
    /// Only this task, its parts, and what comes before and after them
    task: Option<RecordName>,
    /// text, mermaid or dot
    #[arg(long, default_value = "text")]
    format: GraphFormat,
}

impl Run for Graph {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        view::graph::report(out, graph::graph(cx, self.task.as_ref())?, self.format);
        Ok(())
    }
}

#[derive(Args)]
pub struct Search {
    /// The words to find, in any order and any form
    #[arg(required = true)]
    words: Vec<String>,
    /// At most this many
    #[arg(short = 'n', long, value_name = "N", default_value_t = view::search::USUAL_LIMIT)]
    limit: usize,
}

impl Run for Search {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        let request = search::Search {
            words: self.words.join(" "),
            limit: self.limit,
        };
        view::search::report(out, search::search(cx, &request)?);
        Ok(())
    }
}

#[derive(Args)]
pub struct Show {
    /// An id, the beginning of one, or an alias
    id: RecordName,
}

impl Run for Show {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        view::record::report(out, show::show(cx, &self.id)?, cx.now());
        Ok(())
    }
}

#[derive(Args)]
pub struct Log {
    /// Only what concerns this task, handoff or message
    id: Option<RecordName>,
    /// Only since then: 12h, yesterday, monday, or a date or time in UTC
    #[arg(long, value_name = "WHEN")]
    since: Option<Since>,
    /// At most this many events
    #[arg(short = 'n', long, value_name = "N")]
    limit: Option<usize>,
}

impl Run for Log {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        let request = ReadLog {
            about: self.id,
            since: self.since.map(|since| since.resolve(cx.now())),
            limit: self.limit,
        };
        view::history::log(out, history::log(cx, &request)?);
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
        let request = CompareVersions {
            from: self.a,
            to: self.b,
        };
        let Differences { from, records } = out.answered(history::diff(cx, &request)?);
        let mut changes = Vec::new();
        for record in records {
            let id = record.id.to_string();
            let change = match record.sides {
                [None, _] => "added",
                [_, None] => "removed",
                _ => "changed",
            };
            let [before, after] = record.sides.map(Option::unwrap_or_default);
            let diff = unified_diff(&before, &after, [&id, &id]);
            out.screen.gap();
            out.screen.line([
                Tone::Strong.of(change),
                Tone::Id.of(&id),
                Tone::Strong.of(&record.title),
            ]);
            out.screen
                .diff(diff.splitn(3, '\n').last().unwrap_or_default());
            changes
                .push(json!({ "id": id, "title": record.title, "change": change, "diff": diff }));
        }
        out.set("from", from.map(|version| version.to_string()));
        out.set("changes", changes);
        Ok(())
    }
}
