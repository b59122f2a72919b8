//! The board. `rows` says what it shows, `app` what keys do, `draw` how it looks, and `live` is its
//! loop.

mod action;
mod app;
mod details;
mod draw;
mod live;
mod overlaps;
mod rows;
mod snapshot;

use std::io::IsTerminal;

use clap::Args;

use self::action::watching;
use crate::front::failure::Result;
use crate::front::invocation::{Invocation, Standalone};
use crate::front::report::Report;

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
    fn start(self, invocation: &Invocation, out: &mut Report) -> Result<()> {
        if self.once || out.wants_json() || !std::io::stdout().is_terminal() {
            snapshot::report(&invocation.open(watching())?, out)
        } else {
            live::run(invocation, self.read_only)
        }
    }
}
