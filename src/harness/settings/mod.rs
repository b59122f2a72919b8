//! Merging our settings into someone else's file, and taking exactly those out again.

mod json;
mod setting;
mod toml;

pub use setting::{Merged, Setting};

use crate::model::Digest;

const BEGIN: &str = "# git-handoff: begin\n";
const END: &str = "# git-handoff: end\n";

/// The SHA-256 of each editable file that release 0.1.0 shipped and that has changed since.
const EARLIER_TEXTS: [&str; 4] = [
    "99369472bb74e260cc656dfa206b71909d2d53787dbbfe0a9fb35ad8e8bca1f4",
    "7f801de406911f97de8e389b69a92fb8502099aeed16e88b77c24e8eaea28b76",
    "55b71be145be38eb1843164b3063d4f2cde217298b67f6f0f83bdc2e3f955f91",
    "146632edac1538f1f7851c2e4fa1b9e4f217c8a3626449c29eeb075e81fe7bc1",
];

pub enum Content {
    Json(Vec<Setting>),
    Toml(Vec<Setting>),
    /// Lines between two comments.
    Block(&'static str),
    /// A file that is all ours.
    Whole(String),
    /// A file of ours that the user may have edited, and that then stays as it is.
    Editable(&'static str),
}

impl Content {
    /// The file's new text, or why its old one cannot be parsed.
    pub fn merge(&self, old: &str, remove: bool) -> Result<Merged, String> {
        if remove {
            self.remove_from(old)
        } else {
            self.add_to(old)
        }
    }

    fn add_to(&self, old: &str) -> Result<Merged, String> {
        match self {
            Self::Json(settings) => json::add(old, settings),
            Self::Toml(settings) => toml::add(old, settings),
            Self::Block(lines) => {
                let (before, after) = around_block(old);
                let gap = if before.is_empty() || before.ends_with('\n') {
                    ""
                } else {
                    "\n"
                };
                Ok(Merged::new(
                    [before, gap, BEGIN, lines, END, after].concat(),
                ))
            }
            Self::Whole(text) => replace_whole(old, text),
            Self::Editable(text) => Ok(replace_unedited(old, text, text)),
        }
    }

    fn remove_from(&self, old: &str) -> Result<Merged, String> {
        match self {
            Self::Json(settings) => json::remove(old, settings),
            Self::Toml(settings) => toml::remove(old, settings),
            Self::Block(_) => {
                let (before, after) = around_block(old);
                Ok(Merged::new([before, after].concat()))
            }
            Self::Whole(_) => replace_whole(old, ""),
            Self::Editable(text) => Ok(replace_unedited(old, text, "")),
        }
    }
}

/// What stands before our block and after it. A text without the block is all before.
fn around_block(text: &str) -> (&str, &str) {
    if let Some((before, rest)) = text.split_once(BEGIN)
        && let Some((_, after)) = rest.split_once(END)
    {
        return (before, after);
    }
    (text, "")
}

fn replace_whole(old: &str, new: &str) -> Result<Merged, String> {
    if !old.is_empty() && !old.contains("handoff") {
        return Err("it is not ours".to_owned());
    }
    Ok(Merged::new(new.to_owned()))
}

/// Replaces a file only if it is absent or holds `shipped`, the text of this release, or that of
/// an earlier one.
fn replace_unedited(old: &str, shipped: &str, new: &str) -> Merged {
    if old.is_empty() || old == shipped || EARLIER_TEXTS.contains(&&*Digest::of(old).to_string()) {
        return Merged::new(new.to_owned());
    }
    Merged {
        text: old.to_owned(),
        kept: vec!["a text other than this release's".to_owned()],
    }
}
