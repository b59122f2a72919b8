//! What a task remembers of the file that it came from.

use macro_rules_attribute::apply;

use super::{Line, Sum, Unknown, WithUnknown};

/// What the last import saw of a task's entry.
#[apply(stored)]
pub struct Imported {
    /// A few characters for each fact of the entry, to tell later which were edited in the file.
    pub facts: String,
    /// The stamp of the rendered entry that those facts were an edit of.
    pub page: Option<Sum>,
    /// How often edits have been taken in, which gives a page rendered since another stamp.
    pub edits: Option<u32>,
    /// Where the entry broke the grammar.
    pub flags: Vec<Line>,
    /// For an item of a free-form file, what tells it from another with its title.
    pub origin: Option<WithUnknown<Origin>>,
    /// For an item with an id in a plan or a tracker, which one that is.
    pub source: Option<WithUnknown<Source>>,
    #[serde(flatten)]
    pub unknown: Unknown,
}

/// The digests of a file's name, and of the headings above an item.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Origin {
    pub file: Sum,
    pub topic: Sum,
}

/// A plan or a tracker. Its id is part of its tasks' ids, and stays when it is moved or renamed.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize,
)]
pub struct Source {
    pub id: Sum,
    /// The digests of where it lay and of what it called itself.
    pub place: Sum,
    pub name: Sum,
}
