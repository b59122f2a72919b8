//! Starting an agent for a handoff that nobody is there to receive.

use std::path::Path;
use std::process::{Command, Stdio};

use crate::engine::Context;
use crate::error::{Error, Result};
use crate::git::REPOSITORY_VARIABLES;
use crate::harness::identifying_variables;
use crate::model::{Handoff, Place};
use crate::os;
use crate::store::local::MESSAGES;

/// Launches an agent in the worktree where a handoff waits, by the command in `handoff.start`, and
/// does not wait.
pub fn start(cx: &Context, command: &str, handoff: &Handoff, place: &Place) -> Result<()> {
    let mut text = format!(
        "# Handoff {} from {}\n\nAccept it with `git handoff accept {0}`.\n",
        handoff.id, handoff.from.name
    );
    text.extend(
        handoff
            .fields
            .iter()
            .map(|field| format!("\n## {}\n\n{}\n", field.label, field.text)),
    );
    let name = format!("{MESSAGES}/{}.md", handoff.id);
    let mut agent = agent(cx, command, &name, &text, place.worktree.as_ref())?;
    agent.env("HANDOFF_ID", handoff.id.to_string());
    os::set_apart(&mut agent);
    let null = Stdio::null;
    agent
        .stdin(null())
        .stdout(null())
        .stderr(null())
        .spawn()
        .map(drop)
        .map_err(Error::at(&place.worktree))
}

/// The user's `command`, with one more word: the file `name` of this clone, which holds `text`.
pub fn agent(cx: &Context, command: &str, name: &str, text: &str, top: &Path) -> Result<Command> {
    let file = cx.repo.local_path(name);
    let written = cx.repo.write_local(name, text.as_bytes());
    written.map_err(Error::at(&file))?;
    let mut agent = os::shell(&format!("{command} \"$@\""));
    agent.arg("git-handoff").arg(file);
    start_afresh(&mut agent, top);
    Ok(agent)
}

/// What `command` starts is not this agent, and not in this worktree.
pub fn start_afresh(command: &mut Command, top: &Path) {
    command.current_dir(top);
    for variable in identifying_variables().chain(REPOSITORY_VARIABLES) {
        command.env_remove(variable);
    }
}

pub fn start_command(cx: &Context) -> Result<String> {
    let command = cx.repo.config("handoff.start");
    command
        .filter(|command| !command.is_empty())
        .ok_or(Error::NoStartCommand)
}
