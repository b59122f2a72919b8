//! `render` and `import`.

use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};

use super::run::Run;
use crate::document::{self, Hints, NamedHeadings};
use crate::engine::Context;
use crate::front::failure::Result;
use crate::front::report::Report;
use crate::front::{input, view};
use crate::model::limits;
use crate::ops::exchange::import::{self, Input, Owners};
use crate::ops::exchange::render::{self, PageFormat, RenderMode, RenderPage, Rendered};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    Md,
    Html,
}

#[derive(Args)]
pub struct Render {
    /// The kind of page [default: html for a FILE that ends in .html, else md]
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
    /// A file, a tracker's folder, or - for stdin
    #[arg(value_name = "PATH")]
    file: PathBuf,
    /// markdown, beads, backlog, task-master, github, spec-kit, kiro or openspec [default:
    /// told by the content]
    #[arg(long, value_name = "FORMAT")]
    from: Option<document::Format>,
    /// Take the lists under a heading with these words for work to do
    #[arg(long, value_name = "HEADING", allow_hyphen_values = true)]
    tasks_under: Vec<String>,
    /// Take the lists under a heading with these words for work that is done
    #[arg(long, value_name = "HEADING", allow_hyphen_values = true)]
    done_under: Vec<String>,
    /// Leave out the owners that it names
    #[arg(long)]
    unowned: bool,
}

impl Run for Import {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        let input = if self.file == Path::new("-") {
            Input::Text(input::file(&self.file, limits::IMPORT)?)
        } else {
            Input::Path(self.file)
        };
        let headings = NamedHeadings {
            to_do: self.tasks_under,
            done: self.done_under,
        };
        let request = import::Import {
            input,
            hints: Hints {
                format: self.from,
                headings,
            },
            owners: if self.unowned {
                Owners::LeftOut
            } else {
                Owners::Kept
            },
        };
        view::import::report(out, import::import(cx, &request)?);
        Ok(())
    }
}
