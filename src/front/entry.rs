//! From the process's arguments to its exit code.

use std::ffi::OsString;
use std::process::ExitCode;

use clap::error::ErrorKind;

use super::advice::ShellAdviser;
use super::commands::CommandLine;
use super::failure::Failure;
use super::report::{self, Format, Report};
use crate::os;

/// Runs the command that the process's arguments name.
pub fn main() -> ExitCode {
    os::run_main(run)
}

fn run() -> ExitCode {
    let args: Vec<_> = std::env::args_os().collect();
    let wants_json = args
        .iter()
        .take_while(|arg| *arg != "--")
        .any(|arg| arg == "--json");
    let mut report = Report::new(
        if wants_json {
            Format::Json
        } else {
            Format::Text
        },
        &ShellAdviser,
    );
    let outcome = match parse(&args) {
        Ok(command_line) => command_line.run(&mut report),
        Err(help) if !help.use_stderr() => {
            let has_failed = help.print().is_err_and(|error| !report::is_closed(&error));
            return ExitCode::from(u8::from(has_failed));
        }
        Err(help)
            if help.kind() == ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand
                && !wants_json =>
        {
            let _ = help.print();
            return ExitCode::from(2);
        }
        Err(error) => Err(Failure::from(error)),
    };
    let is_called_as_hook =
        matches!(&args[..], [_, hook, name, ..] if hook == "hook" && name != "install");
    let code = report.print(outcome.err());
    // Freeing a long listing piece by piece takes a tenth as long as making it.
    std::mem::forget(report);
    match code {
        // A harness takes 2 from a hook as an order to block.
        2 if is_called_as_hook => ExitCode::FAILURE,
        code => ExitCode::from(code),
    }
}

fn parse(args: &[OsString]) -> Result<CommandLine, clap::Error> {
    match CommandLine::read(args) {
        Err(error) if error.kind() == ErrorKind::UnknownArgument => {
            CommandLine::read(&Vec::from_iter(args.iter().map(as_text))).map_err(|_| error)
        }
        parsed => parsed,
    }
}

/// Hides the dash of `- a list` or `--force is ignored`, which can be no flag. Every text drops the
/// line break that does so.
fn as_text(arg: &OsString) -> OsString {
    let after_dash = arg.to_str().and_then(|arg| arg.strip_prefix('-'));
    let name = after_dash
        .and_then(|rest| rest.split('=').next())
        .unwrap_or_default();
    let mut text = OsString::new();
    // `-mTwo words` is a flag with its value.
    if name.contains(char::is_whitespace) && !name.starts_with(char::is_alphabetic) {
        text.push("\n");
    }
    text.push(arg);
    text
}
