//! The ledger as HANDOFF.md, or as a page to share.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::import;
use crate::document::{self, page, unified_diff};
use crate::engine::{Answer, Context};
use crate::error::{Error, Result};
use crate::git::ObjectId;
use crate::model::{
    Backlog, Handoff, HandoffId, SprintKey, Task, TaskId, Timestamp, Totals, limits,
};
use crate::ops::agents::attention::{self, Audience, Standing};
use crate::ops::workflow::metrics::{self, Metrics};
use crate::ops::workflow::retrospective::{self, SprintReport};
use crate::os;
use crate::store::Ledger;

#[derive(Clone, Copy, PartialEq)]
pub enum PageFormat {
    Markdown,
    Html,
}

impl PageFormat {
    fn of(file: &Path) -> Self {
        let is_html = file
            .extension()
            .is_some_and(|end| end == "html" || end == "htm");
        if is_html { Self::Html } else { Self::Markdown }
    }
}

/// What the page to share shows.
pub struct SharedPage {
    /// When the ledger was last written, so that the page depends on no clock.
    pub as_of: Timestamp,
    pub totals: Totals,
    pub standing: Standing,
    pub backlog: Rc<Backlog>,
    pub tasks: Vec<Task>,
    /// Newest first, as are the sprints.
    pub handoffs: Vec<Handoff>,
    pub sprints: Vec<(SprintReport, Metrics)>,
}

/// How the page to share looks, which is a front end's business.
pub struct HtmlStyle {
    pub draw: fn(&SharedPage) -> String,
    /// Whether a text is a page that `draw` made.
    pub recognises: fn(&str) -> bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum RenderMode {
    Write,
    /// Only compare with the file, which by default is the usual one at the top of the work tree.
    Compare,
}

pub struct RenderPage {
    /// By default, what the file's name asks for.
    pub format: Option<PageFormat>,
    pub file: Option<PathBuf>,
    pub mode: RenderMode,
    /// Take no notice of what the file holds.
    pub overwrite: bool,
}

pub enum Rendered {
    Text(String),
    Written {
        path: PathBuf,
        was_up_to_date: bool,
    },
    /// The diff is empty if the file is up to date.
    Compared {
        path: PathBuf,
        diff: String,
    },
}

pub fn render(cx: &Context, request: &RenderPage, html: &HtmlStyle) -> Result<Answer<Rendered>> {
    let view = cx.read()?;
    let format = request
        .format
        .or(request.file.as_deref().map(PageFormat::of))
        .unwrap_or(PageFormat::Markdown);
    let text = text_of(&view.ledger, format, html)?;
    let path = match (&request.file, request.mode, format) {
        (Some(file), ..) => file.clone(),
        (None, RenderMode::Write, _) => return Ok(view.answer(Rendered::Text(text))),
        (None, RenderMode::Compare, PageFormat::Markdown) => cx.repo.work_dir()?.join("HANDOFF.md"),
        (None, RenderMode::Compare, PageFormat::Html) => cx.repo.work_dir()?.join("HANDOFF.html"),
    };
    let name = path
        .file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned();
    let mut old = String::new();
    if path.is_file() && !request.overwrite {
        old = document::read_file(&path, limits::FILE)?;
    }
    if request.mode == RenderMode::Compare {
        let diff = unified_diff(&old, &text, [&name, "the ledger"]);
        return Ok(view.answer(Rendered::Compared { path, diff }));
    }
    let was_up_to_date = old == text;
    if !was_up_to_date {
        if !(html.recognises)(&old) {
            if is_foreign(&old) {
                return Err(Error::ForeignFile(path));
            }
            if import::has_edits(cx, &path, &old)? {
                return Err(Error::UnimportedEdits(path));
            }
        }
        std::fs::write(&path, text).map_err(Error::at(&path))?;
    }
    Ok(view.answer(Rendered::Written {
        path,
        was_up_to_date,
    }))
}

/// Whether a text is someone's own, with nothing in it that an import would keep.
fn is_foreign(text: &str) -> bool {
    let text = text.trim();
    if text.is_empty() || text.eq_ignore_ascii_case(page::write(&[]).trim()) {
        return false;
    }
    let read = page::read(text, &Default::default());
    read.entries.is_empty() && (read.prose.is_empty() || text.starts_with('<'))
}

/// Writes the page of a version where `handoff.publish` says, if it does.
pub fn publish(cx: &Context, version: Option<ObjectId>, html: &HtmlStyle) -> Result<()> {
    let Some(file) = cx.repo.config("handoff.publish").map(PathBuf::from) else {
        return Ok(());
    };
    let text = text_of(&cx.read_at(version)?.ledger, PageFormat::of(&file), html)?;
    // In one step, so that a web server never reads half of it.
    os::replace_file(&file, text.as_bytes(), |_| Ok(())).map_err(Error::at(&file))
}

fn text_of(ledger: &Ledger<'_>, format: PageFormat, html: &HtmlStyle) -> Result<String> {
    Ok(match format {
        PageFormat::Markdown => page::write(&ledger.all::<TaskId>()?),
        PageFormat::Html => (html.draw)(&shared_page(ledger)?),
    })
}

fn shared_page(ledger: &Ledger<'_>) -> Result<SharedPage> {
    let as_of = ledger
        .commit()
        .map(|commit| commit.time())
        .unwrap_or_default();
    let mut tasks = ledger.all::<TaskId>()?;
    tasks.sort_by_key(|task| (task.priority, Reverse(task.number)));
    let mut handoffs = ledger.all::<HandoffId>()?;
    handoffs.retain(|handoff| !handoff.in_flow || handoff.to.is_some());
    handoffs.sort_by_key(|handoff| Reverse((handoff.sent, handoff.id)));
    let mut sprints = Vec::new();
    for sprint in ledger.all::<SprintKey>()? {
        let metrics = metrics::of(ledger, Some(&sprint), None, as_of)?;
        sprints.push((retrospective::report(ledger, sprint, as_of)?, metrics));
    }
    sprints.sort_by_key(|(report, _)| Reverse(report.sprint.opened));
    Ok(SharedPage {
        as_of,
        totals: ledger.totals()?,
        standing: attention::standing(ledger, &Audience::People, as_of)?,
        backlog: ledger.backlog()?,
        tasks,
        handoffs,
        sprints,
    })
}
