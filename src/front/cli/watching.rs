//! `board`, `statusline` and `mcp`: the commands that stand beside an agent or a person while they work.

use std::io::IsTerminal;
use std::time::Duration;

use clap::Args;

use super::{Front, Standalone};
use crate::error::Result;
use crate::front::report::Report;
use crate::front::{board, hooks, input, mcp, view};
use crate::ops::Options;
use crate::ops::channel::Inbox;

#[derive(Args)]
pub struct Board {
    /// Print a plain snapshot and exit, as when stdout is no terminal
    #[arg(long)]
    once: bool,
    /// Allow no write
    #[arg(long)]
    read_only: bool,
}

impl Standalone for Board {
    fn start(self, front: &Front<'_>, out: &mut Report) -> Result<()> {
        if self.once || out.wants_json() || !std::io::stdout().is_terminal() {
            board::snapshot(&front.open(None, Options::default())?, out)
        } else {
            board::run(front, self.read_only)
        }
    }
}

#[derive(Args)]
pub struct Statusline {
    /// Use only ASCII
    #[arg(long)]
    ascii: bool,
}

impl Standalone for Statusline {
    fn start(self, front: &Front<'_>, out: &mut Report) -> Result<()> {
        // A status line has no room for an error, and its harness no use for one.
        let _ = self.row(front, out);
        Ok(())
    }
}

impl Statusline {
    fn row(&self, front: &Front<'_>, out: &mut Report) -> Result<()> {
        let cx = hooks::context_of(front, &input::payload(Duration::from_millis(100)), Options::default())?;
        let view = cx.peek()?;
        out.version(view.version);
        if view.ledger.version().is_none() {
            return Ok(());
        }
        let totals = view.ledger.totals()?;
        let me = cx.me(&view.ledger)?;
        let waiting = Inbox::read(&cx, &view.ledger, me.as_ref())?.unanswered();
        let name = me.map(|me| me.name);
        out.set("tasks", totals.tasks());
        out.set("steps", totals.steps.known);
        out.set("name", &name);
        out.set("waiting", waiting);

        let bar = if self.ascii {
            format!("[{}]", view::bar(totals.tasks(), 10, ["#", "-"]))
        } else {
            view::bar(totals.tasks(), 10, ["█", "░"])
        };
        let parts = [
            Some(format!("{bar} {} tasks", totals.tasks())),
            (totals.steps.total > 0).then(|| format!("{} steps", totals.steps)),
            name.map(
                |name| if self.ascii { name.replace(|c: char| !c.is_ascii(), "?") } else { name.to_string() },
            ),
            (waiting > 0).then(|| format!("{waiting} waiting")),
            (!view.queued.is_empty()).then(|| format!("{} queued", view.queued.len())),
        ];
        let separator = if self.ascii { " | " } else { " · " };
        out.screen.say(parts.into_iter().flatten().collect::<Vec<_>>().join(separator));
        Ok(())
    }
}

#[derive(Args)]
pub struct Mcp {}

impl Standalone for Mcp {
    fn start(self, _: &Front<'_>, _: &mut Report) -> Result<()> {
        mcp::serve()
    }
}
