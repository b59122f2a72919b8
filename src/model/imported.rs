//! What a task remembers of the file that it came from.

use macro_rules_attribute::apply;

use super::{CommitId, Fact, Facts, Line, Sum, TaskState, Unknown, WithUnknown};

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
    /// The digest of its id there, which changes if the plan is renumbered.
    pub key: Option<Sum>,
    /// The facts of the imports before the last, newest first.
    pub earlier: Vec<String>,
    /// Which copy of the file it was last imported from, if that lay in a work tree.
    pub copy: Option<WithUnknown<FileCopy>>,
    #[serde(flatten)]
    pub unknown: Unknown,
}

impl Imported {
    const EARLIER: usize = 8;

    /// Has this follow `last`, as an edit of the file in `copy`.
    pub fn after(self, last: Option<&Self>, copy: Option<FileCopy>) -> Self {
        let versions = last.into_iter().flat_map(Self::versions);
        Self {
            edits: Some(
                last.and_then(|last| last.edits)
                    .unwrap_or(0)
                    .saturating_add(1),
            ),
            earlier: versions.take(Self::EARLIER).cloned().collect(),
            copy: copy.map(Into::into),
            ..self
        }
    }

    fn versions(&self) -> impl Iterator<Item = &String> {
        [&self.facts].into_iter().chain(&self.earlier)
    }

    /// The facts of an earlier import, if an entry is more like those than like the last.
    pub fn earlier_version_like(&self, entry: &Facts) -> Option<Facts> {
        let versions = self.versions().map(|facts| Facts(facts.clone()));
        let closest = versions.min_by_key(|version| version.distance(entry))?;
        (closest.0 != self.facts).then_some(closest)
    }

    /// The facts against which an entry is new in all that any import has changed.
    pub fn unlike(&self, entry: &Facts) -> Facts {
        let versions = Vec::from_iter(self.versions().map(|facts| Facts(facts.clone())));
        entry.contrast_with(&versions)
    }

    /// Its facts with `state`, if they say that it is completed.
    pub fn before_completion(&self, state: TaskState) -> Option<Facts> {
        let mut facts = Facts(self.facts.clone());
        facts.replace(
            vec![Fact::State(TaskState::Completed)],
            vec![Fact::State(state)],
        );
        (facts.0 != self.facts).then_some(facts)
    }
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

/// A file as it stood in one work tree.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub struct FileCopy {
    /// A digest of where that lies.
    pub work_tree: Sum,
    pub head: CommitId,
    /// Whether `head` had the file just like that.
    pub is_committed: bool,
}
