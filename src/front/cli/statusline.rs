//! `statusline`.

use std::time::Duration;

use clap::Args;

use crate::engine::Options;
use crate::front::failure::Result;
use crate::front::invocation::{Invocation, Standalone};
use crate::front::report::Report;
use crate::front::{input, view};
use crate::ops::agents::session::{self, Glance};

#[derive(Args)]
pub struct Statusline {
    /// Use only ASCII
    #[arg(long)]
    ascii: bool,
}

impl Standalone for Statusline {
    fn start(self, invocation: &Invocation, out: &mut Report) -> Result<()> {
        // A status line has no room for an error, and its harness no use for one.
        let _ = self.row(invocation, out);
        Ok(())
    }
}

impl Statusline {
    /// tmux reads `#[…]` in a status line as a style and `#(…)` as a command, and `##` as one `#`.
    fn inert(&self, name: &str) -> String {
        let name = name.replace('#', "##");
        if self.ascii {
            name.replace(|c: char| !c.is_ascii(), "?")
        } else {
            name
        }
    }

    fn row(&self, invocation: &Invocation, out: &mut Report) -> Result<()> {
        let cx = invocation.open_for(
            &input::payload(Duration::from_millis(100)),
            None,
            Options::default(),
        )?;
        let Some(Glance {
            totals,
            name,
            waiting,
            queued,
        }) = out.answered(session::glance(&cx)?)
        else {
            return Ok(());
        };
        out.set("tasks", totals.tasks());
        out.set("steps", totals.steps.known);
        out.set("name", &name);
        out.set("waiting", waiting);

        let bar = if self.ascii {
            format!("[{}]", view::format::bar(totals.tasks(), 10, ["#", "-"]))
        } else {
            view::format::bar(totals.tasks(), 10, ["█", "░"])
        };
        let parts = [
            Some(format!("{bar} {} tasks", totals.tasks())),
            (totals.steps.total > 0).then(|| format!("{} steps", totals.steps)),
            name.map(|name| self.inert(&name)),
            (waiting > 0).then(|| format!("{waiting} waiting")),
            (queued > 0).then(|| format!("{queued} queued")),
        ];
        let separator = if self.ascii { " | " } else { " · " };
        out.screen.say(
            parts
                .into_iter()
                .flatten()
                .collect::<Vec<_>>()
                .join(separator),
        );
        Ok(())
    }
}
