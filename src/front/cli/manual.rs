//! The man pages and shell completions, made from the command line's own definition.

use std::path::{Path, PathBuf};

use clap::Command;
use clap_complete::Shell;

use crate::error::Error;
use crate::front::failure::Result;
use crate::front::input;
use crate::harness::settings::Content;

/// Git's own completion calls this function for `git handoff`, with the words as the user typed
/// them.
const BASH_GLUE: &str = r#"
_git_handoff() {
    local skip=$((${__git_cmd_idx:-1} + 1))
    local COMP_WORDS=(git-handoff "${COMP_WORDS[@]:skip}") COMP_CWORD=$((COMP_CWORD - skip + 1))
    local spec=($(complete -p git-handoff))
    "${spec[${#spec[@]} - 2]}" git-handoff \
        "${COMP_WORDS[COMP_CWORD]}" "${COMP_WORDS[COMP_CWORD - 1]}"
}
"#;

/// For `<prefix>/bin` on the PATH, `man` looks in `<prefix>/share/man` by itself.
pub fn man_folder() -> Result<PathBuf> {
    let binary = std::env::current_exe().map_err(Error::at("git-handoff"))?;
    Ok(binary
        .ancestors()
        .nth(2)
        .unwrap_or(&binary)
        .join("share/man/man1"))
}

pub fn man_pages(top: Command, folder: &Path) -> Vec<(PathBuf, Content)> {
    let mut top = top.disable_help_subcommand(true);
    top.build();
    let mut pending = vec![top];
    let mut pages = Vec::new();
    while let Some(command) = pending.pop() {
        pending.extend(command.get_subcommands().cloned());
        let page = clap_mangen::Man::new(command)
            .manual("Git Manual")
            .source("git-handoff");
        let mut text = Vec::new();
        page.render(&mut text).expect("a Vec takes any page");
        pages.push((
            folder.join(page.get_filename()),
            Content::Whole(String::from_utf8_lossy(&text).into_owned()),
        ));
    }
    pages
}

pub fn completions(mut top: Command, shell: Shell) -> String {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut top, "git-handoff", &mut script);
    String::from_utf8_lossy(&script).into_owned()
        + if shell == Shell::Bash { BASH_GLUE } else { "" }
}

/// Where each shell looks for a user's completions, and what goes there.
pub fn completion_files(top: &Command, home: &Path) -> Vec<(PathBuf, Content)> {
    let within =
        |variable, usual| input::variable(variable).map_or_else(|| home.join(usual), PathBuf::from);
    let data = within("XDG_DATA_HOME", ".local/share");
    let config = within("XDG_CONFIG_HOME", ".config");
    let files = [
        (
            data.join("bash-completion/completions/git-handoff"),
            Shell::Bash,
        ),
        (data.join("zsh/site-functions/_git-handoff"), Shell::Zsh),
        (
            config.join("fish/completions/git-handoff.fish"),
            Shell::Fish,
        ),
    ];
    files
        .map(|(path, shell)| (path, Content::Whole(completions(top.clone(), shell))))
        .into()
}
