//! `render` and `import`.

use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};

use super::run::Run;
use crate::engine::Context;
use crate::front::failure::Result;
use crate::front::report::Report;
use crate::front::screen::Tone;
use crate::front::{input, view};
use crate::model::limits;
use crate::model::text::count;
use crate::ops::exchange::import::{self, ImportOutcome, ImportText, Owners};
use crate::ops::exchange::render::{self, PageFormat, RenderMode, RenderPage, Rendered};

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

fn name_of(file: &Path) -> String {
    file.file_name()
        .filter(|name| *name != "-")
        .map_or("stdin".into(), |name| name.to_string_lossy().into_owned())
}

impl Run for Render {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        let request = RenderPage {
            format: self.format.map(|format| match format {
                Format::Md => PageFormat::Markdown,
                Format::Html => PageFormat::Html,
            }),
            file: self.output.filter(|file| file != Path::new("-")),
            mode: if self.check || self.dry_run {
                RenderMode::Compare
            } else {
                RenderMode::Write
            },
            overwrite: self.force,
        };
        match out.answered(render::render(cx, &request, &view::html::STYLE)?) {
            Rendered::Text(page) => {
                out.set("page", &page);
                out.document = Some(page);
            }
            Rendered::Written {
                path,
                was_up_to_date,
            } => {
                out.set("path", path.to_string_lossy());
                out.set("up_to_date", was_up_to_date);
            }
            Rendered::Compared { path, diff } => {
                out.set("path", path.to_string_lossy());
                out.set("up_to_date", diff.is_empty());
                out.set("diff", &diff);
                out.screen.diff(&diff);
                out.exit_code = u8::from(self.check && !diff.is_empty());
            }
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
        let text = input::file(&self.file, limits::IMPORT)?;
        let owners = if self.unowned {
            Owners::LeftOut
        } else {
            Owners::Kept
        };
        let request = ImportText {
            name: name_of(&self.file),
            text,
            owners,
        };
        let ImportOutcome { summary, titles } = out.written(import::import(cx, &request)?);
        out.set("added", &summary.added);
        out.set("updated", &summary.updated);
        out.set("unchanged", summary.unchanged);
        out.set("kept_as_text", &summary.kept_as_text);
        out.set("problems", &summary.problems);

        let kinds = [
            ("added", &summary.added),
            ("updated", &summary.updated),
            ("kept as text in", &summary.kept_as_text),
        ];
        let mut rows = Vec::new();
        for (what, ids) in kinds {
            for (id, title) in ids.iter().map_while(|id| Some((id, titles.get(id)?))) {
                rows.push(vec![
                    Tone::Plain.of(what),
                    Tone::Id.of(id),
                    Tone::Plain.of(title),
                ]);
            }
        }
        out.screen.table("", rows);
        let mut totals = format!(
            "{} added, {} updated, {} unchanged",
            count(summary.added.len(), "task"),
            summary.updated.len(),
            summary.unchanged
        );
        if summary.kept_paragraphs > 0 {
            totals.push_str(&format!(
                "; {} kept as text",
                count(summary.kept_paragraphs, "paragraph")
            ));
        }
        if summary.other_records > 0 {
            totals.push_str(&format!(
                "; {}",
                count(summary.other_records, "other record")
            ));
        }
        out.screen.say(totals);
        Ok(())
    }
}
