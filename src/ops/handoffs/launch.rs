//! Starting an agent for a handoff that nobody is there to receive.

use crate::engine::Context;
use crate::error::{Error, Result};
use crate::model::{Handoff, Place};
use crate::ops::evidence::verify;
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
    cx.repo
        .write_local(&name, text.as_bytes())
        .map_err(Error::at(cx.repo.local_path(&name)))?;
    let mut agent = verify::shell(&format!("{command} \"$@\""));
    agent
        .arg("git-handoff")
        .arg(cx.repo.local_path(&name))
        .current_dir(&place.worktree)
        .env("HANDOFF_ID", handoff.id.to_string());
    // The new agent is not this one, and not in this worktree.
    for variable in crate::harness::identifying_variables().chain([
        "GIT_DIR",
        "GIT_WORK_TREE",
        "GIT_INDEX_FILE",
    ]) {
        agent.env_remove(variable);
    }
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut agent, 0);
    let null = std::process::Stdio::null;
    agent
        .stdin(null())
        .stdout(null())
        .stderr(null())
        .spawn()
        .map(drop)
        .map_err(Error::at(&place.worktree))
}

pub fn start_command(cx: &Context) -> Result<String> {
    let command = cx.repo.config("handoff.start");
    command
        .filter(|command| !command.is_empty())
        .ok_or(Error::NoStartCommand)
}
