//! What an entry of a page says, kept as short digests so that `import` can tell what was edited.

use std::collections::{HashMap, HashSet};

use indexmap::IndexSet;

use super::{Sum, TaskState};

/// One thing that an entry says, and that an edit of the file can change.
#[derive(Clone, Copy)]
pub enum Fact<'a> {
    Title(&'a str),
    State(TaskState),
    Owner(&'a str),
    Summary(&'a str),
    NextAction(&'a str),
    Body(&'a str),
    Step(&'a str, bool),
    /// An item of the list with this label.
    Item(&'a str, &'a str),
}

/// A few characters for each fact of an entry.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Facts(pub String);

/// The characters that stand for a title among an entry's facts.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub struct TitleFact([u8; Fact::WIDTH]);

impl TitleFact {
    pub fn of(title: &str) -> Self {
        Facts::of(vec![Fact::Title(title)]).title()
    }
}

impl<'a> Fact<'a> {
    const WIDTH: usize = 4;

    fn all_that_say(text: &'a str) -> Vec<Self> {
        let mut facts = vec![
            Self::Title(text),
            Self::Owner(text),
            Self::Summary(text),
            Self::NextAction(text),
            Self::Body(text),
            Self::Step(text, true),
            Self::Step(text, false),
        ];
        let lists = [
            "criterion",
            "verify",
            "path",
            "branch",
            "note",
            "label",
            "url",
            "id",
        ];
        facts.extend(lists.map(|label| Self::Item(label, text)));
        facts
    }

    fn sum(self) -> Sum {
        Sum::derived(&match self {
            Self::Title(text) => ["title", text],
            Self::State(state) => ["state", state.as_str()],
            Self::Owner(name) => ["owner", name],
            Self::Summary(text) => ["summary", text],
            Self::NextAction(text) => ["next", text],
            Self::Body(text) => ["body", text],
            Self::Step(text, true) => ["done", text],
            Self::Step(text, false) => ["step", text],
            Self::Item(label, text) => [label, text],
        })
    }
}

impl Facts {
    pub fn of(facts: Vec<Fact<'_>>) -> Self {
        let short = |fact: Fact<'_>| fact.sum().body()[..Fact::WIDTH].to_owned();
        Self(facts.into_iter().map(short).collect())
    }

    pub fn has(&self, fact: Fact<'_>) -> bool {
        let sum = fact.sum();
        self.each()
            .any(|known| sum.body().as_bytes().starts_with(known))
    }

    /// The title is the first of an entry's facts.
    pub fn title(&self) -> TitleFact {
        TitleFact(self.0.as_bytes().first_chunk().copied().unwrap_or_default())
    }

    /// How many facts only one of the two has.
    pub fn distance(&self, other: &Self) -> usize {
        let [own, other] = [self, other].map(|facts| HashSet::<_>::from_iter(facts.each()));
        own.symmetric_difference(&other).count()
    }

    /// The facts of `versions`, without those of these that only some of them have.
    pub(super) fn contrast_with(&self, versions: &[Self]) -> Self {
        let own: HashSet<_> = self.each().collect();
        let sets: Vec<HashSet<_>> = versions
            .iter()
            .map(|facts| facts.each().collect())
            .collect();
        let mut facts: IndexSet<_> = versions.iter().flat_map(Self::each).collect();
        facts.retain(|fact| !own.contains(fact) || sets.iter().all(|set| set.contains(fact)));
        Self(String::from_utf8_lossy(&Vec::from_iter(facts).concat()).into_owned())
    }

    fn each(&self) -> impl Iterator<Item = &[u8]> {
        self.0.as_bytes().chunks(Fact::WIDTH)
    }

    /// Makes each fact that said `old` say `new`.
    pub(super) fn reword(&mut self, old: &str, new: &str) {
        self.replace(Fact::all_that_say(old), Fact::all_that_say(new));
    }

    /// Puts each of `new` in the place of the corresponding one of `old`.
    pub(super) fn replace(&mut self, old: Vec<Fact<'_>>, new: Vec<Fact<'_>>) {
        let [old, new] = [old, new].map(Self::of);
        let renamed: HashMap<_, _> = old.each().zip(new.each()).collect();
        let reworded: Vec<_> = self
            .each()
            .map(|fact| renamed.get(fact).copied().unwrap_or(fact))
            .collect();
        self.0 = String::from_utf8_lossy(&reworded.concat()).into_owned();
    }
}
