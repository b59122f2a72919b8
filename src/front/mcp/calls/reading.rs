//! The calls that only read.

use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;

use super::parse::{self, TaskFilter};
use crate::document::message;
use crate::engine::Context;
use crate::front::failure::Result;
use crate::front::mcp::tool::Call;
use crate::front::report::Report;
use crate::front::view;
use crate::front::view::digest::Length;
use crate::front::view::graph::GraphFormat;
use crate::front::view::task_outcomes::Layout;
use crate::ops::admin::history::{self, ReadLog};
use crate::ops::admin::{search, show};
use crate::ops::agents::preflight::{self, Detail};
use crate::ops::agents::{digest, inbox, presence};
use crate::ops::evidence::audit::{self, Scope};
use crate::ops::handoffs::templates;
use crate::ops::tasks::graph;
use crate::ops::tasks::list::{self, ListTasks};
use crate::ops::workspace::overlap;

/// The most tasks and events that one result holds.
const TASKS: usize = 100;
const EVENTS: usize = 50;

#[derive(Deserialize, JsonSchema)]
pub struct Preflight {}

impl Call for Preflight {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        let budget = view::preflight::USUAL_BUDGET;
        let preflight = out.answered(preflight::preflight(cx, Detail::Within(budget))?);
        view::preflight::show(out, &preflight, budget, cx.now());
        Ok(())
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct Tasks {
    /// Finished tasks too
    #[serde(default)]
    all: bool,
    /// Only tasks that can be claimed now
    #[serde(default)]
    ready: bool,
    /// Only this owner's
    owner: Option<String>,
    /// Only tasks with this text
    grep: Option<String>,
    #[serde(flatten)]
    filter: TaskFilter,
    /// Each task below its parent
    #[serde(default)]
    tree: bool,
}

impl Call for Tasks {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        let Self {
            all,
            ready,
            owner,
            grep,
            filter,
            tree,
        } = self;
        let owner = parse::optional(owner)?;
        let request = ListTasks {
            all,
            ready,
            owner,
            state: None,
            grep,
            filter: filter.read()?,
            limit: Some(TASKS),
        };
        let layout = if tree { Layout::Tree } else { Layout::List };
        view::task_outcomes::listing(out, list::list(cx, &request)?, layout);
        Ok(())
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct Graph {
    /// Only this task, and what comes before and after it
    task: Option<String>,
    /// text, mermaid or dot
    format: Option<String>,
}

impl Call for Graph {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        let format = parse::optional(self.format)?.unwrap_or(GraphFormat::Text);
        let around = self.task.map(Into::into);
        view::graph::report(out, graph::graph(cx, around.as_ref())?, format);
        Ok(())
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct Search {
    /// In any form and order
    words: String,
}

impl Call for Search {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        let request = search::Search {
            words: self.words,
            limit: view::search::USUAL_LIMIT,
        };
        view::search::report(out, search::search(cx, &request)?);
        Ok(())
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct Agents {}

impl Call for Agents {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        view::channel::agents(out, presence::list(cx)?, cx.now());
        Ok(())
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct Overlap {}

impl Call for Overlap {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        view::overlap::report(out, overlap::overlaps(cx)?);
        Ok(())
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct Digest {
    /// Such as 12h or yesterday; the default is 1d
    since: Option<String>,
}

impl Call for Digest {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        let digest = digest::digest(cx, parse::optional(self.since)?)?;
        view::digest::report(out, digest, Length::OneScreen, cx.now());
        Ok(())
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct Templates {}

impl Call for Templates {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        view::definitions::templates(out, templates::list(cx)?);
        Ok(())
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct Show {
    /// An id, an alias, or a template's name
    id: String,
}

impl Call for Show {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        view::record::report(out, show::show(cx, &self.id.into())?, cx.now());
        Ok(())
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct Audit {
    id: String,
}

impl Call for Audit {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        let audits = out.answered(audit::audit(cx, &Scope::One(self.id.into()), &|_| ())?);
        view::audit::report(out, &audits);
        Ok(())
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct History {
    id: String,
}

impl Call for History {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        let request = ReadLog {
            about: Some(self.id.into()),
            since: None,
            limit: Some(EVENTS),
        };
        view::history::log(out, history::log(cx, &request)?);
        Ok(())
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct Template {
    id: String,
}

impl Call for Template {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        view::definitions::template(out, templates::show(cx, &self.id.parse()?)?, message::blank);
        Ok(())
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct Inbox {}

impl Call for Inbox {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        view::inbox::report(out, inbox::inbox(cx, Duration::ZERO)?, cx.now());
        Ok(())
    }
}
