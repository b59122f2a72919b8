//! The man pages, made from the command line's own definition.

use std::io;
use std::path::{Path, PathBuf};

use clap::Command;
use clap_mangen::Man;
use clap_mangen::roff::{Roff, bold, roman};

use crate::error::Error;
use crate::front::failure::Result;
use crate::front::invocation::CommandGroup;
use crate::harness::settings::Content;

const DESCRIPTION: &str = "git-handoff lets several coding agents share one list of tasks, and \
    pass work to one another. Tasks, handoffs and messages are kept in the ledger, which is a \
    series of commits on the ref refs/handoff/ledger. The ledger is on no branch and in no work \
    tree, and the first command that writes to it creates it.

A task has one owner at most: whoever has claimed it. A handoff is a message that passes a task \
    on, and can take the sender's uncommitted work along. Nothing leaves this clone until you run \
    `git handoff init`, which turns on sync with a remote.";

/// For `<prefix>/bin` on the PATH, `man` looks in `<prefix>/share/man` by itself.
pub fn man_folder() -> Result<PathBuf> {
    let binary = std::env::current_exe().map_err(Error::at("git-handoff"))?;
    Ok(binary
        .ancestors()
        .nth(2)
        .unwrap_or(&binary)
        .join("share/man/man1"))
}

pub fn man_pages(top: Command, groups: &[CommandGroup], folder: &Path) -> Vec<(PathBuf, Content)> {
    let mut top = top.disable_help_subcommand(true);
    top.build();
    let mut pages = Vec::new();
    let mut add = |command: &Command, text: io::Result<Vec<u8>>| {
        let text = text.expect("a Vec takes any page");
        pages.push((
            folder.join(page_of(command).get_filename()),
            Content::Whole(String::from_utf8_lossy(&text).into_owned()),
        ));
    };
    add(&top, front_page(&top, groups));
    let mut pending = Vec::from_iter(top.get_subcommands());
    while let Some(command) = pending.pop() {
        pending.extend(command.get_subcommands());
        let mut text = Vec::new();
        add(command, page_of(command).render(&mut text).map(|()| text));
    }
    pages
}

fn page_of(command: &Command) -> Man {
    Man::new(command.clone())
        .manual("Git Manual")
        .source("git-handoff")
}

/// It says what the program is, and lists the commands in their groups.
fn front_page(top: &Command, groups: &[CommandGroup]) -> io::Result<Vec<u8>> {
    let page = page_of(&top.clone().long_about(DESCRIPTION));
    let mut text = Vec::new();
    page.render_title(&mut text)?;
    page.render_name_section(&mut text)?;
    page.render_synopsis_section(&mut text)?;
    page.render_description_section(&mut text)?;

    let mut list = Roff::new();
    list.control("SH", ["COMMANDS"]);
    for group in groups {
        list.control("SS", [group.heading]);
        for command in group.commands_of(top) {
            let name = bold(format!("git-handoff-{}", command.get_name()));
            list.control("TP", []).text([name, roman("(1)")]);
            list.text([roman(command.get_about().unwrap_or_default().to_string())]);
        }
    }
    list.to_writer(&mut text)?;

    page.render_options_section(&mut text)?;
    page.render_version_section(&mut text)?;
    Ok(text)
}
