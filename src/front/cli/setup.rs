//! `setup`. What to write comes from `harness`, `manual` and `completion`.

use std::path::{Path, PathBuf};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueEnum};
use clap_complete::Shell;
use serde_json::json;

use super::completion::{self, scripts};
use super::settings_file::{self, Change, ChangedFile};
use super::{manual, runner_setup};
use crate::engine::Options;
use crate::front::failure::{Code, Result};
use crate::front::input;
use crate::front::invocation::{Invocation, Standalone};
use crate::front::report::Report;
use crate::front::screen::Tone;
use crate::harness::Harness;
use crate::harness::settings::Content;
use crate::harness::setup::{self, Places};

#[derive(Clone, Copy)]
enum Target {
    Harness(Harness),
    Tmux,
    Man,
    Completions,
}

fn target() -> impl TypedValueParser<Value = Target> {
    let harnesses = Harness::value_variants()
        .iter()
        .filter_map(ValueEnum::to_possible_value);
    PossibleValuesParser::new(harnesses.chain(["tmux", "man", "completions"].map(Into::into))).map(
        |word| match word.as_str() {
            "tmux" => Target::Tmux,
            "man" => Target::Man,
            word => Harness::from_str(word, true).map_or(Target::Completions, Target::Harness),
        },
    )
}

#[derive(Args)]
pub struct Setup {
    /// What to set up: an agent's harness, tmux, the man pages or shell completion
    #[arg(value_parser = target())]
    target: Target,
    /// With completions: print this shell's script, instead of installing those for bash, zsh and
    /// fish
    shell: Option<Shell>,
    /// Set a harness up for all of your repositories, not just this one
    #[arg(long, alias = "global")]
    user: bool,
    /// Have a session in a fresh clone, such as a cloud agent's, turn sync on by itself
    #[arg(long, conflicts_with_all = ["user", "remove"])]
    join: bool,
    /// Set the harness up as a runner for `run`, in your git config, and do nothing else
    #[arg(long, conflicts_with = "join")]
    runner: bool,
    /// With man or completions: the folder to write to [default: share/man/man1 beside the
    /// binary's folder, or your shells' own folders]
    #[arg(long, value_name = "DIR")]
    into: Option<PathBuf>,
    /// Take out what setup put in
    #[arg(long)]
    remove: bool,
    /// Show a diff, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// With a shell: print what could finish this command line, as the scripts ask at each Tab
    #[arg(long, value_name = "TEXT", requires = "shell")]
    line: Option<String>,
}

impl Standalone for Setup {
    fn start(self, invocation: &Invocation, out: &mut Report) -> Result<()> {
        match (self.target, self.shell) {
            (Target::Completions, Some(shell)) => {
                match &self.line {
                    Some(line) => completion::complete(invocation, shell, line, out),
                    None => {
                        out.document = Some(scripts::script((invocation.command_line)(), shell))
                    }
                }
                return Ok(());
            }
            (_, Some(_)) => {
                return Err(Code::Usage.failure(
                    "only completions takes a shell",
                    "see `git handoff setup -h`",
                ));
            }
            (_, None) => {}
        }
        if self.runner {
            let harness = match self.target {
                Target::Harness(harness) => Some(harness),
                _ => None,
            };
            return runner_setup::change(out, harness, self.user, self.change());
        }
        // Kimi reads hooks only from the user's own settings, which no clone brings along.
        let can_join = matches!(self.target, Target::Harness(harness) if harness != Harness::Kimi);
        if self.join && !can_join {
            return Err(Code::Usage.failure(
                "--join needs a harness that keeps its hooks in the project",
                "leave it out, and run `git handoff init` in each clone",
            ));
        }
        let mut done = Vec::new();
        let mut faults = Vec::new();
        let mut any_changed = false;
        for (path, content) in self.files(invocation)? {
            match self.install(out, &path, &content) {
                Ok(diff) => {
                    let changed = !diff.is_empty();
                    any_changed |= changed;
                    let diff = self.dry_run.then_some(diff);
                    done.push(
                        json!({ "path": path.to_string_lossy(), "changed": changed, "diff": diff }),
                    );
                }
                Err(fault) => faults.push(fault),
            }
        }

        out.set("files", done);
        if !faults.is_empty() {
            return Err(Code::Failed.failure(
                faults.join("\n"),
                "fix it and run setup again, or add the entries by hand",
            ));
        }
        let advice = match self.target {
            _ if !any_changed => "Nothing to change.",
            _ if self.remove || self.dry_run => return Ok(()),
            Target::Harness(Harness::Codex) => {
                "In Codex, trust the project, and each new hook under /hooks."
            }
            Target::Harness(_) if self.join => "Commit these files, so that every clone has them.",
            Target::Harness(_) => "It takes effect in the next session.",
            Target::Tmux => {
                "Reload tmux's configuration. The prefix key and then H opens the board."
            }
            Target::Man if cfg!(windows) => "Git for Windows shows no man pages, so use -h there.",
            Target::Man if self.into.is_some() => {
                "There is a page for each command. `man` finds them in a folder that is called \
                 man1, if the folder above it is on the MANPATH."
            }
            Target::Man => "`git handoff --help` now shows the manual.",
            Target::Completions => {
                "It takes effect in a new shell. In zsh, add the folder of _git-handoff to fpath first."
            }
        };
        out.screen.line([Tone::Faint.of(advice)]);
        Ok(())
    }
}

impl Setup {
    fn files(&self, invocation: &Invocation) -> Result<Vec<(PathBuf, Content)>> {
        let homes = input::homes()
            .ok_or_else(|| Code::Failed.failure("there is no home folder", "set HOME"))?;
        let home = &homes.user.clone();
        Ok(match self.target {
            Target::Harness(harness) => {
                let project = if self.user {
                    None
                } else {
                    Some(project(invocation)?)
                };
                setup::files(harness, &Places { project, homes }, self.join)
            }
            Target::Tmux => vec![setup::tmux(home)],
            Target::Man => manual::man_pages(
                (invocation.command_line)(),
                invocation.command_groups,
                &self.into.clone().map_or_else(manual::man_folder, Ok)?,
            ),
            Target::Completions => match &self.into {
                Some(share) => scripts::for_package(share),
                None => scripts::for_user(home),
            },
        })
    }

    fn change(&self) -> Change {
        Change {
            remove: self.remove,
            dry_run: self.dry_run,
        }
    }

    /// Changes one file, and returns the diff.
    fn install(&self, out: &mut Report, path: &Path, content: &Content) -> Result<String, String> {
        let ChangedFile { diff, is_gone } =
            settings_file::change(out, path, content, self.change())?;
        // There is a man page for every command, and one line speaks for them all.
        let is_named = !matches!(self.target, Target::Man) || path.ends_with("git-handoff.1");
        if self.dry_run {
            out.screen.diff(&diff);
        } else if !diff.is_empty() && is_named {
            let verb = if is_gone { "Removed" } else { "Wrote" };
            out.screen.say(format!("{verb} {}", path.display()));
        }
        Ok(diff)
    }
}

fn project(invocation: &Invocation) -> Result<PathBuf> {
    let top = invocation
        .open(Options::default())
        .and_then(|cx| Ok(cx.repo.work_dir()?.to_owned()));
    top.map_err(|error| {
        Code::Usage.failure(error.message(), "run it in a work tree, or add --user")
    })
}
