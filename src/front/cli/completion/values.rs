//! Which names of the ledger each argument takes. The word that stands for its value in the help,
//! such as `TASK` or `LABEL`, decides that.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use clap::{Arg, Command};
use clap_complete::engine::{ArgValueCompleter, CompletionCandidate, ValueCompleter};

use crate::engine::Options;
use crate::front::invocation::Invocation;
use crate::ops::admin::suggestions::{NameKind, suggest};

/// `command`, with a completer for each argument that takes a name from the ledger in `folder`.
pub fn with_names(mut command: Command, invocation: &Invocation, folder: &Path) -> Command {
    command.build();
    add_completers(command, invocation, folder)
}

fn add_completers(command: Command, invocation: &Invocation, folder: &Path) -> Command {
    let name = command.get_name().to_owned();
    command
        .mut_args(|argument| match kinds_of(&name, &argument) {
            Some((first, later)) => argument.add(ArgValueCompleter::new(Names {
                invocation: invocation.clone(),
                folder: folder.to_owned(),
                first,
                later,
            })),
            None => argument,
        })
        .mut_subcommands(|subcommand| add_completers(subcommand, invocation, folder))
}

type Kinds = &'static [NameKind];

/// What an argument takes as its first value, and as any later one.
fn kinds_of(command: &str, argument: &Arg) -> Option<(Kinds, Kinds)> {
    use NameKind::{Agent, ClosedTask, Conflict, Handoff, Label, Message, Task};
    let kinds: Kinds = match (command, argument.get_value_names()?.first()?.as_str()) {
        ("assign", "TASK") => return Some((&[Task], &[Agent, Task])),
        ("tell", "WORDS") => return Some((&[Agent], &[])),
        ("reopen", "TASK") => &[ClosedTask],
        ("ack", "ID") => &[Message, Handoff],
        (_, "ID") => &[Task, Handoff, Message, Conflict],
        (_, "TASK") => &[Task],
        (_, "LABEL") => &[Label],
        (_, "NAME") => &[Agent],
        (_, "HANDOFF") => &[Handoff, Task],
        (_, "MESSAGE") => &[Message],
        (_, "CONFLICT") => &[Conflict],
        _ => return None,
    };
    Some((kinds, kinds))
}

struct Names {
    invocation: Invocation,
    folder: PathBuf,
    first: Kinds,
    later: Kinds,
}

impl ValueCompleter for Names {
    fn complete(&self, typed: &OsStr) -> Vec<CompletionCandidate> {
        self.complete_at(0, typed)
    }

    /// The middle of a line is no place for an error, so whatever fails offers nothing.
    fn complete_at(&self, position: usize, typed: &OsStr) -> Vec<CompletionCandidate> {
        let Ok(cx) = self.invocation.open_in(&self.folder, Options::default()) else {
            return Vec::new();
        };
        let kinds = if position == 0 {
            self.first
        } else {
            self.later
        };
        let mut candidates = Vec::new();
        for kind in kinds {
            for found in suggest(&cx, *kind, &typed.to_string_lossy()).unwrap_or_default() {
                candidates
                    .push(CompletionCandidate::new(found.name).help(Some(found.about.into())));
            }
        }
        candidates
    }
}
