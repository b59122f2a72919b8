//! Merging our settings into someone else's file, and taking exactly those out again.

mod json;
mod setting;
mod toml;

pub use setting::{Merged, Setting};

const BEGIN: &str = "# git-handoff: begin\n";
const END: &str = "# git-handoff: end\n";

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
        let text = match self {
            Self::Json(settings) => return json::merge(old, settings, remove),
            Self::Toml(settings) => return toml::merge(old, settings, remove),
            Self::Whole(_) if !old.is_empty() && !old.contains("handoff") => {
                return Err("it is not ours".to_owned());
            }
            Self::Editable(text) if !old.is_empty() && old != *text => {
                return Ok(Merged {
                    text: old.to_owned(),
                    kept: vec!["a text other than this release's".to_owned()],
                });
            }
            Self::Whole(_) | Self::Editable(_) if remove => String::new(),
            Self::Editable(text) => (*text).to_owned(),
            Self::Whole(text) => text.clone(),
            Self::Block(lines) => {
                let around =
                    old.split_once(BEGIN).and_then(|(before, rest)| Some((before, rest.split_once(END)?.1)));
                let (before, after) = around.unwrap_or((old, ""));
                let gap = if before.is_empty() || before.ends_with('\n') { "" } else { "\n" };
                if remove {
                    [before, after].concat()
                } else {
                    [before, gap, BEGIN, lines, END, after].concat()
                }
            }
        };
        Ok(Merged { text, kept: Vec::new() })
    }
}
