//! The front ends: the command line, the MCP server, the board and the hooks. Only they print.

/// The last lines of a command's help.
macro_rules! example {
    ($arguments:literal) => {
        concat!("Example:\n  git handoff ", $arguments)
    };
}

mod board;
mod cli;
mod failure;
mod hooks;
mod html;
mod input;
mod mcp;
mod report;
mod screen;
mod view;

use std::process::ExitCode;

use clap::Parser;

use self::failure::Failure;
use self::report::{Format, Report};

/// Runs the command that the process's arguments name.
pub fn main() -> ExitCode {
    let args: Vec<_> = std::env::args_os().collect();
    let before_dashes = || args.iter().take_while(|arg| *arg != "--");
    let mut report =
        Report::new(if before_dashes().any(|arg| arg == "--json") { Format::Json } else { Format::Text });
    let outcome = match cli::Cli::try_parse_from(&args) {
        Ok(cli) => cli.run(&mut report, |_, _| ()).map_err(Failure::from),
        Err(error) if !error.use_stderr() => {
            return ExitCode::from(u8::from(error.print().is_err_and(|it| !report::is_closed(&it))));
        }
        Err(error)
            if error.kind() == clap::error::ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand
                && !report.wants_json() =>
        {
            let _ = error.print();
            return ExitCode::from(2);
        }
        Err(error) => Err(Failure::from(error)),
    };
    match report.print(outcome.err()) {
        // A harness takes 2 from a hook as an order to block.
        2 if args.get(1).is_some_and(|arg| arg == "hook")
            && args.get(2).is_some_and(|arg| arg != "install") =>
        {
            ExitCode::FAILURE
        }
        code => ExitCode::from(code),
    }
}
