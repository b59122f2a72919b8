//! `uninstall`.

use std::path::PathBuf;

use clap::{Args, ValueEnum};

use super::run::Run;
use super::settings_file::{self, Change, ChangedFile};
use crate::engine::Context;
use crate::front::failure::{Code, Result};
use crate::front::input;
use crate::front::report::Report;
use crate::front::screen::Tone;
use crate::harness::Harness;
use crate::harness::setup;
use crate::model::text::{count, listed};
use crate::ops::admin::uninstall::{self, Removed};
use crate::os;

#[derive(Args)]
pub struct Uninstall {
    /// Type the word uninstall
    #[arg(long, value_name = "uninstall", value_parser = ["uninstall"], hide_possible_values = true)]
    #[arg(required_unless_present = "dry_run")]
    confirm: Option<String>,
    /// Also remove the whole team's ledger from the remote
    #[arg(long)]
    remote: bool,
    /// Give up the writes and snapshots that exist nowhere else
    #[arg(long)]
    force: bool,
}

impl Run for Uninstall {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        let request = uninstall::Uninstall {
            remote: self.remote,
            force: self.force,
        };
        let leaving = uninstall::prepare(cx, &request)?;
        let (files, faults) = remove_harness_settings(cx, out);
        let Removed {
            hooks,
            settings,
            refs,
        } = uninstall::remove(cx, &leaving)?;
        if !faults.is_empty() {
            return Err(Code::Failed.failure(
                faults.join("\n"),
                "take our entries out of it by hand; all else is removed",
            ));
        }

        let parts = [
            (refs.len(), "ref"),
            (settings.len(), "setting"),
            (hooks.len(), "hook"),
        ];
        let parts = parts.into_iter().filter(|(number, _)| *number > 0);
        let parts = listed(parts.map(|(number, noun)| count(number, noun)));
        let verb = if cx.is_dry_run() {
            "Would remove"
        } else {
            "Removed"
        };
        if let Some(remote) = &leaving.cleared {
            out.screen.say(format!("{verb} the ledger on {remote}."));
        }
        for (path, file) in &files {
            let part = if file.is_gone {
                ""
            } else {
                "our settings from "
            };
            out.screen.say(format!("{verb} {part}{}", path.display()));
        }
        if !parts.is_empty() {
            out.screen.say(format!("{verb} {parts} from this clone."));
        } else if files.is_empty() {
            out.screen.say("This clone has nothing to remove.");
        }
        out.screen.line([Tone::Faint.of(
            "Settings outside the project stay; `git handoff setup HARNESS --user --remove` takes \
             those out.",
        )]);
        out.set("dry_run", cx.is_dry_run());
        out.set("remote", &leaving.cleared);
        out.set("refs", refs);
        out.set("settings", settings);
        out.set("hooks", hooks);
        out.list(
            "files",
            files.iter().map(|(path, _)| path.to_string_lossy()),
        );
        Ok(())
    }
}

/// Returns the files that change, and the faults of those that cannot.
fn remove_harness_settings(
    cx: &Context,
    out: &mut Report,
) -> (Vec<(PathBuf, ChangedFile)>, Vec<String>) {
    let mut changed: Vec<(PathBuf, ChangedFile)> = Vec::new();
    let mut faults = Vec::new();
    let change = Change {
        remove: true,
        dry_run: cx.is_dry_run(),
    };
    for worktree in cx.repo.worktrees() {
        // There, the project's settings are also those for all of the user's repositories.
        if input::is_home(&worktree.top) {
            continue;
        }
        let harnesses = Harness::value_variants().iter();
        for (path, content) in harnesses.flat_map(|one| setup::files_in(*one, &worktree.top)) {
            // Any other is the user's alone, and need not even be one that we can parse.
            let text = std::fs::read(&path).unwrap_or_default();
            let is_inside =
                os::real_path_if_exists(&path).is_some_and(|real| real.starts_with(&worktree.top));
            if !is_inside
                || changed.iter().any(|(known, _)| *known == path)
                || !String::from_utf8_lossy(&text).contains("handoff")
            {
                continue;
            }
            match settings_file::change(out, &path, &content, change) {
                Ok(changed_file) if changed_file.diff.is_empty() => {}
                Ok(changed_file) => changed.push((path, changed_file)),
                Err(fault) => faults.push(fault),
            }
        }
    }
    (changed, faults)
}
