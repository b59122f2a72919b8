//! A setting of ours, whatever the format of the file that holds it.

use serde_json::Value;

#[derive(Clone)]
pub enum Setting {
    /// A value at a path. One that the user already has there stays.
    Entry(Vec<&'static str>, Value),
    /// An element of the array at a path.
    Item(Vec<&'static str>, Value),
    /// In the array at a path, a text of ours that another takes the place of.
    Reworded {
        path: Vec<&'static str>,
        old: String,
        new: String,
    },
    /// A path at which an earlier release had something that now has to go.
    Retired(Vec<&'static str>),
    /// A top-level key that the file needs, and that goes only with the file.
    Preamble(&'static str, Value),
}

#[derive(Default)]
pub struct Merged {
    /// Empty if nothing is left of the file.
    pub text: String,
    /// The settings for which the user's own value was kept.
    pub kept: Vec<String>,
}

impl Merged {
    /// A text for which none of the user's values had to be kept.
    pub(super) fn new(text: String) -> Self {
        Self {
            text,
            kept: Vec::new(),
        }
    }
}

/// Whether a setting's text runs this program the way that `setup` has it do.
pub fn is_ours(text: &str) -> bool {
    text.contains("\"git-handoff")
}
