use std::path::Path;

use crate::document::contents::Contents;
use crate::document::links::{self, Target};
use crate::document::{Entry, Format, Hints, read_any};

/// Reads a text as the file `path`, and checks that it is recognised as `format`.
#[track_caller]
pub fn read_at(path: &str, format: Format, text: &str) -> Contents {
    let file = read_any(text, Some(Path::new(path)), &Hints::default()).unwrap();
    assert_eq!(file.format, format);
    file.contents
}

#[track_caller]
pub fn read(format: Format, text: &str) -> Contents {
    read_at("file", format, text)
}

#[track_caller]
pub fn entry<'a>(contents: &'a Contents, alias: &str) -> &'a Entry {
    let has_alias = |entry: &&Entry| entry.alias.as_deref() == Some(alias);
    contents.entries.iter().find(has_alias).unwrap()
}

/// Each entry as its title and its state.
pub fn states(contents: &Contents) -> Vec<String> {
    let entries = contents.entries.iter();
    entries
        .map(|entry| format!("{} {}", entry.title, entry.state()))
        .collect()
}

/// Each entry by its id, with its parent after `in` and what it needs after `<`. A name that no
/// entry has is followed by `?`.
pub fn structure(contents: &Contents) -> Vec<String> {
    let name = |target: &Target| match target {
        Target::Entry(at) => contents.entries[*at].alias.clone().unwrap(),
        Target::Unknown(name) => format!("{name}?"),
    };
    let mut lines = Vec::new();
    for (at, links) in links::resolve(&contents.entries)
        .unwrap()
        .iter()
        .enumerate()
    {
        let mut line = name(&Target::Entry(at));
        if let Some(parent) = &links.parent {
            line += &format!(" in {}", name(parent));
        }
        let mut needs: Vec<_> = links.needs.iter().map(name).collect();
        needs.sort();
        if !needs.is_empty() {
            line += &format!(" < {}", needs.join(" "));
        }
        lines.push(line);
    }
    lines
}
