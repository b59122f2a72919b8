//! `render` and `import`.

use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};

use super::Run;
use crate::document::{page, unified_diff};
use crate::error::{Code, Error, Result};
use crate::front::report::Report;
use crate::front::screen::Tone;
use crate::front::{html, input};
use crate::model::text::count;
use crate::model::{TaskId, limits};
use crate::ops::{Context, import};
use crate::store::Ledger;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    Md,
    Html,
}

#[derive(Args)]
pub struct Render {
    /// [default: html for a FILE that ends in .html, else md]
    #[arg(long)]
    format: Option<Format>,
    /// Write to a file, unless it holds edits that were not imported
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Show a diff and exit 1 if FILE, or else HANDOFF.md, is out of date
    #[arg(long)]
    check: bool,
    /// Overwrite FILE even if it holds edits
    #[arg(long)]
    force: bool,
    /// Show how FILE would change, and leave it as it is
    #[arg(long, requires = "output")]
    dry_run: bool,
}

/// The page that belongs in a file of this name.
pub fn page_for(ledger: &Ledger<'_>, file: &Path) -> Result<String> {
    render(ledger, format_of(file))
}

fn format_of(file: &Path) -> Format {
    if file.extension().is_some_and(|it| it == "html" || it == "htm") { Format::Html } else { Format::Md }
}

fn render(ledger: &Ledger<'_>, format: Format) -> Result<String> {
    match format {
        Format::Md => Ok(page::write(&ledger.all::<TaskId>()?)),
        Format::Html => html::page(ledger),
    }
}

fn name_of(file: &Path) -> String {
    file.file_name()
        .filter(|name| *name != "-")
        .map_or("stdin".into(), |name| name.to_string_lossy().into_owned())
}

impl Run for Render {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        let view = cx.read()?;
        let format = self.format.or(self.output.as_deref().map(format_of)).unwrap_or(Format::Md);
        let page = render(&view.ledger, format)?;
        out.version(view.version);
        cx.warn_all(view.ledger.unreadable().iter().map(ToString::to_string));
        let file = match self.output.filter(|file| file != Path::new("-")) {
            Some(file) => file,
            None if self.check => {
                cx.repo.work_dir()?.join(if format == Format::Md { "HANDOFF.md" } else { "HANDOFF.html" })
            }
            None => {
                out.set("page", &page);
                out.document = Some(page);
                return Ok(());
            }
        };
        let old =
            if file.is_file() && !self.force { input::file(&file, limits::IMPORT)? } else { String::new() };
        out.set("path", file.to_string_lossy());
        out.set("up_to_date", old == page);
        if self.check || self.dry_run {
            let diff = unified_diff(&old, &page, [&name_of(&file), "the ledger"]);
            out.screen.diff(&diff);
            out.set("diff", diff);
            out.exit_code = u8::from(self.check && old != page);
        } else if old != page {
            if !old.starts_with(maud::DOCTYPE.0) && import::has_edits(cx, &name_of(&file), &old)? {
                let hint =
                    format!("run `git handoff import {}`, or add --force to lose them", file.display());
                return Err(Code::Refused
                    .error(format!("{} holds edits that were not imported", file.display()), hint));
            }
            std::fs::write(&file, page).map_err(Error::at(&file))?;
        }
        Ok(())
    }
}

#[derive(Args)]
pub struct Import {
    /// The file, or - for stdin
    file: PathBuf,
    /// Leave out the owners that it names
    #[arg(long)]
    unowned: bool,
}

impl Run for Import {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        const LISTED: usize = 50;
        let written = import::import(
            cx,
            &name_of(&self.file),
            &input::file(&self.file, limits::IMPORT)?,
            self.unowned,
        )?;
        let summary = &written.value;
        out.written(&written);
        out.set("added", &summary.added);
        out.set("updated", &summary.updated);
        out.set("unchanged", summary.unchanged);
        out.set("kept_as_text", &summary.kept_as_text);
        out.set("problems", &summary.problems);
        cx.warn_all(summary.problems.iter().take(1000).cloned());

        let kinds = [
            ("added", &summary.added),
            ("updated", &summary.updated),
            ("kept as text in", &summary.kept_as_text),
        ];
        let tasks =
            kinds.into_iter().flat_map(|(what, ids)| ids.iter().take(LISTED).map(move |id| (what, id)));
        let rows = tasks.map(|(what, id)| {
            Ok(vec![Tone::Plain.of(what), Tone::Id.of(id), Tone::Plain.of(written.ledger.require(id)?.title)])
        });
        out.screen.table("", rows.collect::<Result<Vec<_>>>()?);
        let mut totals = format!(
            "{} added, {} updated, {} unchanged",
            count(summary.added.len(), "task"),
            summary.updated.len(),
            summary.unchanged
        );
        if summary.kept_paragraphs > 0 {
            totals.push_str(&format!("; {} kept as text", count(summary.kept_paragraphs, "paragraph")));
        }
        if summary.other_records > 0 {
            totals.push_str(&format!("; {}", count(summary.other_records, "other record")));
        }
        out.screen.say(totals);
        Ok(())
    }
}
