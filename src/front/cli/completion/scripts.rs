//! The scripts that a shell loads, and where it looks for them.

use std::path::{Path, PathBuf};

use clap::Command;
use clap_complete::Shell;

use crate::front::input;
use crate::harness::settings::Content;

const BASH: &str = include_str!("git-handoff.bash");
const ZSH: &str = include_str!("git-handoff.zsh");
const ZSH_UNDER_GITS_OWN: &str = include_str!("git-wrapper.zsh");
const FISH: &str = include_str!("git-handoff.fish");
const FISH_AFTER_GIT: &str = include_str!("git.fish");

/// For any other shell than these three, it lists the commands and flags, and knows no names.
pub fn script(mut top: Command, shell: Shell) -> String {
    match shell {
        Shell::Bash => BASH.to_owned(),
        Shell::Zsh => ZSH.to_owned(),
        Shell::Fish => [FISH, FISH_AFTER_GIT].concat(),
        _ => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut top, "git-handoff", &mut script);
            String::from_utf8_lossy(&script).into_owned()
        }
    }
}

/// Where each shell looks for a user's own scripts, and what goes there.
pub fn for_user(home: &Path) -> Vec<(PathBuf, Content)> {
    let within =
        |variable, usual| input::variable(variable).map_or_else(|| home.join(usual), PathBuf::from);
    let fish = within("XDG_CONFIG_HOME", ".config").join("fish");
    let fish = ["completions", "conf.d"].map(|folder| fish.join(folder));
    files(&within("XDG_DATA_HOME", ".local/share"), fish)
}

/// The same for a folder such as `/usr/local/share`, as a package would fill it.
pub fn for_package(share: &Path) -> Vec<(PathBuf, Content)> {
    let fish = ["fish/vendor_completions.d", "fish/vendor_conf.d"];
    files(share, fish.map(|folder| share.join(folder)))
}

fn files(share: &Path, [fish, fish_at_start]: [PathBuf; 2]) -> Vec<(PathBuf, Content)> {
    let zsh = share.join("zsh/site-functions");
    [
        (share.join("bash-completion/completions/git-handoff"), BASH),
        (zsh.join("_git-handoff"), ZSH),
        (zsh.join("_git_handoff"), ZSH_UNDER_GITS_OWN),
        (fish.join("git-handoff.fish"), FISH),
        (fish_at_start.join("git-handoff.fish"), FISH_AFTER_GIT),
    ]
    .map(|(path, script)| (path, Content::Whole(script.to_owned())))
    .into()
}
