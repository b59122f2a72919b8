//! Which names of the ledger each argument takes. The word that stands for its value in the help,
//! such as `TASK` or `LABEL`, decides that.

use std::ffi::OsStr;
use std::path::Path;

use clap::{Arg, Command, ValueHint};
use clap_complete::engine::{ArgValueCompleter, CompletionCandidate};

use super::line::TypedLine;
use crate::engine::Options;
use crate::front::invocation::Invocation;
use crate::ops::admin::suggestions::{NameKind, suggest};

/// `command`, which has been built, with a completer for each argument that takes a name.
pub fn with_names(command: Command, invocation: &Invocation, line: &TypedLine) -> Command {
    let name = command.get_name().to_owned();
    let is_first = is_first_positional(&command, line);
    let with_completer = |argument: Arg| {
        if value_name(&argument) == Some("PATH") {
            return argument.value_hint(ValueHint::AnyPath);
        }
        let Some(kinds) = kinds_of(&name, &argument, is_first) else {
            return argument;
        };
        let (invocation, folder) = (invocation.clone(), line.folder.clone());
        let complete = move |typed: &OsStr| names(&invocation, &folder, kinds, typed);
        argument.add(ArgValueCompleter::new(complete))
    };
    command
        .mut_args(with_completer)
        .mut_subcommands(|subcommand| with_names(subcommand, invocation, line))
}

/// Whether nothing but flags and their values stands between `command` and the cursor.
fn is_first_positional(command: &Command, line: &TypedLine) -> bool {
    let takes_value = |flag: &str| {
        let mut arguments = command.get_arguments();
        arguments.any(|one| one.get_long() == Some(flag) && one.get_action().takes_values())
    };
    let before_cursor = &line.words[..line.words.len() - 1];
    let mut words = before_cursor
        .iter()
        .skip_while(|word| *word != command.get_name())
        .skip(1);
    while let Some(word) = words.next() {
        match word.strip_prefix("--") {
            Some(flag) if takes_value(flag) => drop(words.next()),
            Some(_) => {}
            None => return false,
        }
    }
    true
}

fn value_name(argument: &Arg) -> Option<&str> {
    Some(argument.get_value_names()?.first()?.as_str())
}

fn kinds_of(command: &str, argument: &Arg, is_first: bool) -> Option<&'static [NameKind]> {
    use NameKind::{Agent, ClosedTask, Conflict, Handoff, Label, Message, Task, TaskInHandoff};
    Some(match (command, value_name(argument)?) {
        ("assign", "TASK") if !is_first => &[Agent, Task],
        ("tell", "WORDS") if is_first => &[Agent],
        ("reopen", "TASK") => &[ClosedTask],
        ("ack", "ID") => &[Message, Handoff],
        (_, "ID") => &[Task, Handoff, Message, Conflict],
        (_, "TASK") => &[Task],
        (_, "LABEL") => &[Label],
        (_, "NAME") => &[Agent],
        (_, "HANDOFF") => &[Handoff, TaskInHandoff],
        (_, "MESSAGE") => &[Message],
        (_, "CONFLICT") => &[Conflict],
        _ => return None,
    })
}

/// The middle of a line is no place for an error, so whatever fails offers nothing.
fn names(
    invocation: &Invocation,
    folder: &Path,
    kinds: &[NameKind],
    typed: &OsStr,
) -> Vec<CompletionCandidate> {
    let Ok(cx) = invocation.open_in(folder, Options::default()) else {
        return Vec::new();
    };
    let mut candidates = Vec::new();
    for kind in kinds {
        for found in suggest(&cx, *kind, &typed.to_string_lossy()).unwrap_or_default() {
            candidates.push(CompletionCandidate::new(found.name).help(Some(found.about.into())));
        }
    }
    candidates
}
