//! `setup HARNESS --runner`.

use serde_json::json;

use super::settings_file::Change;
use crate::front::failure::{Code, Result};
use crate::front::report::Report;
use crate::front::screen::Tone;
use crate::git::Git;
use crate::harness::{Harness, runner};
use crate::ops::run::runners::setting_of;

/// Puts a ready-made runner into the clone's git config or the user's, or takes it out. One that
/// the user has changed is theirs.
pub(super) fn change(
    out: &mut Report,
    harness: Option<Harness>,
    is_for_user: bool,
    Change { remove, dry_run }: Change,
) -> Result<()> {
    let (name, command) = harness.and_then(runner::ready_made).ok_or_else(|| {
        Code::Usage.failure(
            "only claude, codex and gemini have a ready-made runner",
            "run `git config handoff.runner.NAME.command COMMAND`; it is given the prompt's file",
        )
    })?;
    let key = setting_of(name);
    let scope = if is_for_user { "--global" } else { "--local" };
    let config = |words: &[&str]| Git::elsewhere(".".as_ref(), ["config", scope]).args(words);
    let present = config(&["--get", &key]).text().ok();
    let (words, verb): (&[&str], _) = match &present {
        None if !remove => (&[&key, &command], "Set"),
        Some(present) if *present == command && remove => (&["--unset", &key], "Removed"),
        Some(present) if *present != command => {
            out.warn(format!("{key} is your own, and is kept"));
            (&[], "")
        }
        _ => (&[], ""),
    };
    let changed = !words.is_empty();
    if changed && !dry_run {
        config(words).check()?;
    }
    out.set("files", json!([]));
    out.set(
        "runner",
        json!({ "name": name, "command": command, "changed": changed }),
    );
    if !changed {
        out.screen.line([Tone::Faint.of("Nothing to change.")]);
    } else if dry_run {
        let sign = if remove { '-' } else { '+' };
        out.screen.diff(&format!("{sign}{key} = {command}"));
    } else {
        out.screen.say(format!("{verb} {key} = {command}"));
        if harness == Some(Harness::Gemini) && !remove {
            out.screen.line([Tone::Faint.of(
                "Gemini CLI works only in folders that you trust. Set handoff.runFolder to one, and \
                 allow it `git handoff`.",
            )]);
        }
    }
    Ok(())
}
