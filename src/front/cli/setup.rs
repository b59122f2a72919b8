//! `setup`: what to write comes from `harness`, and from the command line's own definition.

use std::path::{Path, PathBuf};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, CommandFactory, ValueEnum};
use clap_complete::Shell;
use directories::BaseDirs;
use serde_json::json;

use super::{Cli, Front, Standalone};
use crate::document::{self, unified_diff};
use crate::error::{Code, Error, Result};
use crate::front::input;
use crate::front::report::Report;
use crate::front::screen::Tone;
use crate::harness::settings::Content;
use crate::harness::setup::{self, Harness, Places};
use crate::ops::Options;

/// Git's own completion calls this function for `git handoff`, with the words as the user typed them.
const BASH_GLUE: &str = r#"
_git_handoff() {
    local skip=$((${__git_cmd_idx:-1} + 1))
    local COMP_WORDS=(git-handoff "${COMP_WORDS[@]:skip}") COMP_CWORD=$((COMP_CWORD - skip + 1))
    local spec=($(complete -p git-handoff))
    "${spec[${#spec[@]} - 2]}" git-handoff "${COMP_WORDS[COMP_CWORD]}" "${COMP_WORDS[COMP_CWORD - 1]}"
}
"#;

#[derive(Clone, Copy)]
enum Target {
    Harness(Harness),
    Tmux,
    Man,
    Completions,
}

fn target() -> impl TypedValueParser<Value = Target> {
    let harnesses = Harness::value_variants().iter().filter_map(ValueEnum::to_possible_value);
    PossibleValuesParser::new(harnesses.chain(["tmux", "man", "completions"].map(Into::into))).map(|word| {
        match word.as_str() {
            "tmux" => Target::Tmux,
            "man" => Target::Man,
            word => Harness::from_str(word, true).map_or(Target::Completions, Target::Harness),
        }
    })
}

#[derive(Args)]
pub struct Setup {
    #[arg(value_parser = target())]
    target: Target,
    /// With completions: print this shell's script instead of installing all three
    shell: Option<Shell>,
    /// Set a harness up for all of your repositories, not just this one
    #[arg(long, alias = "global")]
    user: bool,
    /// With man: the folder for the pages [default: share/man/man1 beside the binary's folder]
    #[arg(long, value_name = "DIR")]
    into: Option<PathBuf>,
    /// Take out what setup put in
    #[arg(long)]
    remove: bool,
    /// Show a diff, and change nothing
    #[arg(long)]
    dry_run: bool,
}

impl Standalone for Setup {
    fn start(self, front: &Front<'_>, out: &mut Report) -> Result<()> {
        let folders =
            BaseDirs::new().ok_or_else(|| Code::Failed.error("there is no home folder", "set HOME"))?;
        let home = folders.home_dir();
        let files = match (self.target, self.shell) {
            (Target::Completions, Some(shell)) => {
                out.document = Some(completions(shell));
                return Ok(());
            }
            (_, Some(_)) => {
                return Err(Code::Usage.error("only completions takes a shell", "see `git handoff setup -h`"));
            }
            (Target::Harness(harness), _) => {
                let project = (!self.user).then(|| {
                    Ok::<_, Error>(front.open(None, Options::default())?.repo.work_dir()?.to_owned())
                });
                let outside =
                    |error| Code::Usage.error(format!("{error}"), "run it in a work tree, or add --user");
                let claude = input::variable("CLAUDE_CONFIG_DIR").map(PathBuf::from);
                setup::files(
                    harness,
                    &Places { project: project.transpose().map_err(outside)?, home: home.to_owned(), claude },
                )
            }
            (Target::Tmux, _) => vec![setup::tmux(home)],
            (Target::Man, _) => man_pages(&self.into.clone().map_or_else(man_folder, Ok)?),
            (Target::Completions, _) => {
                let within = |variable, usual| {
                    input::variable(variable).map_or_else(|| home.join(usual), PathBuf::from)
                };
                let (data, config) =
                    (within("XDG_DATA_HOME", ".local/share"), within("XDG_CONFIG_HOME", ".config"));
                let files = [
                    (data.join("bash-completion/completions/git-handoff"), Shell::Bash),
                    (data.join("zsh/site-functions/_git-handoff"), Shell::Zsh),
                    (config.join("fish/completions/git-handoff.fish"), Shell::Fish),
                ];
                files.map(|(path, shell)| (path, Content::Whole(completions(shell)))).into()
            }
        };

        let (mut done, mut faults) = (Vec::new(), Vec::new());
        for (path, content) in &files {
            match self.install(out, path, content) {
                Ok(diff) => done.push(json!({ "path": path.to_string_lossy(), "changed": !diff.is_empty(), "diff": self.dry_run.then_some(diff) })),
                Err(fault) => faults.push(format!("{} is left as it was: {fault}", path.display())),
            }
        }
        out.set("files", done);
        if !faults.is_empty() {
            return Err(Code::Failed
                .error(faults.join("\n"), "mend it and run setup again, or add the entries by hand"));
        }
        let advice = match self.target {
            _ if out.screen.lines().is_empty() => "Nothing to change.",
            _ if self.remove || self.dry_run => return Ok(()),
            Target::Harness(Harness::Codex) => "In Codex, trust the project, and each new hook under /hooks.",
            Target::Harness(_) => "It takes effect in the next session.",
            Target::Tmux => "Reload tmux's configuration. The prefix key and then H opens the board.",
            Target::Man => "`git handoff --help` now shows the manual.",
            Target::Completions => "For zsh, the folder of _git-handoff has to be in fpath.",
        };
        out.screen.line([Tone::Faint.of(advice)]);
        Ok(())
    }
}

impl Setup {
    /// Changes one file, and returns the diff.
    fn install(&self, out: &mut Report, path: &Path, content: &Content) -> Result<String, String> {
        let old = match std::fs::read(path) {
            Ok(bytes) => document::decode(&bytes).ok_or("it is not UTF-8")?,
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => String::new(),
            Err(error) => return Err(error.to_string()),
        };
        let merged = content.merge(&old, self.remove)?;
        out.warnings.extend(
            merged.kept.iter().map(|key| format!("{} already has {key}, which is kept", path.display())),
        );
        let name = path.to_string_lossy();
        let diff = unified_diff(&old, &merged.text, [&name, &name]);
        if self.dry_run {
            out.screen.diff(&diff);
        } else if !diff.is_empty() {
            write(path, &merged.text).map_err(|error| error.to_string())?;
            out.screen.say(format!("{} {name}", if merged.text.is_empty() { "Removed" } else { "Wrote" }));
        }
        Ok(diff)
    }
}

/// Writes a file in place, which keeps its mode and any link to it. With no text, removes it and the folders left empty.
fn write(path: &Path, text: &str) -> std::io::Result<()> {
    if !text.is_empty() || path.is_symlink() {
        return std::fs::create_dir_all(path.parent().unwrap_or(path))
            .and_then(|()| std::fs::write(path, text));
    }
    std::fs::remove_file(path)?;
    let is_home = |folder: &Path| BaseDirs::new().is_some_and(|it| it.home_dir() == folder);
    path.ancestors()
        .skip(1)
        .take(3)
        .take_while(|folder| !is_home(folder))
        .find(|folder| std::fs::remove_dir(folder).is_err());
    Ok(())
}

/// For `<prefix>/bin` on the PATH, `man` looks in `<prefix>/share/man` by itself.
fn man_folder() -> Result<PathBuf> {
    let binary = std::env::current_exe().map_err(Error::at("git-handoff"))?;
    Ok(binary.ancestors().nth(2).unwrap_or(&binary).join("share/man/man1"))
}

fn man_pages(folder: &Path) -> Vec<(PathBuf, Content)> {
    let mut top = Cli::command().disable_help_subcommand(true);
    top.build();
    let (mut pending, mut pages) = (vec![top], Vec::new());
    while let Some(command) = pending.pop() {
        pending.extend(command.get_subcommands().cloned());
        let (page, mut text) =
            (clap_mangen::Man::new(command).manual("Git Manual").source("git-handoff"), Vec::new());
        page.render(&mut text).expect("a Vec takes any page");
        pages.push((
            folder.join(page.get_filename()),
            Content::Whole(String::from_utf8_lossy(&text).into_owned()),
        ));
    }
    pages
}

fn completions(shell: Shell) -> String {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "git-handoff", &mut script);
    String::from_utf8_lossy(&script).into_owned() + if shell == Shell::Bash { BASH_GLUE } else { "" }
}
