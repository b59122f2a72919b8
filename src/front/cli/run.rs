//! How a command gets from its flags to a context.

use clap::Args;

use crate::engine::{Context, Options};
use crate::front::failure::Result;
use crate::front::invocation::{Invocation, Standalone};
use crate::front::report::Report;
use crate::git::Waiter;
use crate::model::Name;
use crate::ops::evidence::unhooked;
use crate::ops::exchange::background;

/// A command that works on the repository of the current folder.
pub trait Run {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()>;

    /// The name given with `--from`.
    fn sender(&self) -> Option<Name> {
        None
    }
}

// A command with one of the sets of shared flags. A doc comment here would become help.
#[derive(Args)]
pub struct With<C: Args, F: Args> {
    #[command(flatten)]
    command: C,
    #[command(flatten)]
    flags: F,
}

impl<C: Args + Run, F: Args + Into<Options>> Standalone for With<C, F> {
    fn start(self, invocation: &Invocation, out: &mut Report) -> Result<()> {
        let options = Options {
            waiter: Waiter::Person,
            ..self.flags.into()
        };
        if let (true, Some(reason)) = (options.force, &options.reason) {
            reason.check_filled("reason")?;
        }
        let mut cx = invocation.open(options)?;
        cx.caller.name = self.command.sender().or(cx.caller.name.take());
        unhooked::catch_up(&cx);
        let outcome = self.command.run(&cx, out);
        background::recall_warnings(&cx);
        out.take_warnings(&cx);
        outcome
    }
}
