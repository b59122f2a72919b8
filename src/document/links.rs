//! Which entry of a file is meant where another names its parent or what it needs.

use std::collections::{HashMap, HashSet};

use indexmap::IndexSet;

use super::entry::Entry;
use crate::model::text::{FEW, slug};
use crate::model::{Edge, InvalidInput, TaskState, limits};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Target {
    /// By its position among the entries.
    Entry(usize),
    /// A name that no entry has.
    Unknown(String),
}

#[derive(Default)]
pub struct Links {
    pub parent: Option<Target>,
    pub needs: IndexSet<Target>,
    /// What is said of the links that were left out.
    pub faults: Vec<String>,
}

impl Links {
    pub fn needs_unfinished(&self, entries: &[Entry]) -> bool {
        self.needs.iter().any(|need| match need {
            Target::Entry(at) => entries[*at].state() != TaskState::Completed,
            Target::Unknown(_) => false,
        })
    }

    fn nth(&self, edge: Edge, n: usize) -> Option<&Target> {
        match edge {
            Edge::Needs => self.needs.get_index(n),
            Edge::Parent => self.parent.iter().nth(n),
        }
    }
}

pub fn cannot_link(edge: Edge, target: &str) -> String {
    match edge {
        Edge::Parent => format!("it cannot be part of {target}"),
        Edge::Needs => format!("it cannot need {target}"),
    }
}

/// `cycle` begins and ends with the name of the task whose link is left out.
pub fn cannot_close_cycle(edge: Edge, mut cycle: impl Iterator<Item = String>) -> String {
    let mut names: Vec<_> = cycle.by_ref().take(FEW).collect();
    names.extend(cycle.next().map(|_| "…".to_owned()));
    let refused = cannot_link(edge, names.get(1).map_or("", String::as_str));
    format!("{refused}: that would make a cycle: {}", names.join(" -> "))
}

/// The links of each entry. One in the grammar of HANDOFF.md names tasks of the ledger, and has
/// none here.
pub fn resolve(entries: &[Entry]) -> Result<Vec<Links>, InvalidInput> {
    let mut names = Names::default();
    for (at, entry) in entries.iter().enumerate().rev() {
        if let Some(key) = entry.key.as_deref() {
            names.keys.insert(key, at);
            names
                .keys_by_topic
                .insert((key, entry.topic.as_deref()), at);
        }
        names.titles.insert(slug(&entry.title), at);
    }
    let mut all = Vec::new();
    let mut total = 0;
    for entry in entries {
        let mut links = Links::default();
        if !entry.follows_grammar() {
            links.parent = entry.parent.as_ref().map(|name| names.target(entry, name));
            for text in &entry.needs {
                links.needs.extend(names.targets(entry, text));
                limits::IMPORTED_NEEDS.check(total + links.needs.len())?;
            }
        }
        total += links.needs.len();
        all.push(links);
    }
    for (at, entry) in entries.iter().enumerate() {
        let children = entry.children.iter().map(|name| (Edge::Parent, name));
        for (edge, name) in children.chain(entry.blocks.iter().map(|name| (Edge::Needs, name))) {
            match (names.find(entry, name), edge) {
                (Some(child), Edge::Parent) => {
                    all[child].parent.get_or_insert(Target::Entry(at));
                }
                (Some(later), Edge::Needs) => {
                    all[later].needs.insert(Target::Entry(at));
                }
                (None, _) => all[at].faults.push(format!(
                    "{name} waits for it or is part of it, and is not in the file"
                )),
            }
        }
    }
    for edge in [Edge::Needs, Edge::Parent] {
        break_cycles(entries, &mut all, edge);
    }
    Ok(all)
}

/// Searches depth first from the last entry, so that what is left out is a link to a later one.
fn break_cycles(entries: &[Entry], all: &mut [Links], edge: Edge) {
    // How many links of each entry have been followed, and where it stands on the path.
    let mut followed = vec![0; entries.len()];
    let mut depths = vec![None; entries.len()];
    let mut closing = HashSet::new();
    for start in (0..entries.len()).rev() {
        let mut path = vec![start];
        while let Some(&at) = path.last() {
            depths[at] = Some(path.len() - 1);
            let Some(target) = all[at].nth(edge, followed[at]).cloned() else {
                depths[at] = None;
                path.pop();
                continue;
            };
            followed[at] += 1;
            let Target::Entry(next) = target else {
                continue;
            };
            let Some(depth) = depths[next] else {
                path.push(next);
                continue;
            };
            let cycle = [&at].into_iter().chain(&path[depth..]);
            all[at].faults.push(cannot_close_cycle(
                edge,
                cycle.map(|at| entries[*at].name()),
            ));
            closing.insert((at, target));
        }
    }
    for (at, links) in all.iter_mut().enumerate() {
        let closes = |target: &Target| closing.contains(&(at, target.clone()));
        match edge {
            Edge::Needs => links.needs.retain(|need| !closes(need)),
            Edge::Parent => links.parent = links.parent.take().filter(|parent| !closes(parent)),
        }
    }
}

#[derive(Default)]
struct Names<'a> {
    keys: HashMap<&'a str, usize>,
    keys_by_topic: HashMap<(&'a str, Option<&'a str>), usize>,
    titles: HashMap<String, usize>,
}

impl Names<'_> {
    /// The entry with an id or a title. An id is first looked for in the list of `from`, and of
    /// several entries with that id, one under the same topic is meant.
    fn find(&self, from: &Entry, name: &str) -> Option<usize> {
        let name = name.trim().to_lowercase();
        let id = name
            .strip_prefix("task ")
            .unwrap_or(&name)
            .trim_matches(['#', '.', ' ']);
        let key = from.key_of_sibling(id);
        let in_topic = self
            .keys_by_topic
            .get(&(key.as_str(), from.topic.as_deref()));
        in_topic
            .or(self.keys.get(key.as_str()))
            .or(self.keys.get(id))
            .or_else(|| self.titles.get(&slug(&name)))
            .copied()
    }

    fn target(&self, from: &Entry, name: &str) -> Target {
        self.find(from, name)
            .map_or_else(|| Target::Unknown(name.trim().to_owned()), Target::Entry)
    }

    /// The entries from the first to the last of a range such as `T001-T004`.
    fn range(&self, from: &Entry, text: &str) -> Option<Vec<Target>> {
        let joints = ["-", "–", "—", "..", "~", " to ", " through "];
        let mut cuts = joints
            .iter()
            .flat_map(|joint| text.match_indices(joint).take(8));
        cuts.find_map(|(at, joint)| {
            let first = self.find(from, &text[..at])?;
            let last = self.find(from, &text[at + joint.len()..])?;
            (first < last).then(|| (first..=last).map(Target::Entry).collect())
        })
    }

    /// What a text such as `2, 4-6 and Write the docs` names.
    fn targets(&self, from: &Entry, text: &str) -> Vec<Target> {
        if let Some(at) = self.find(from, text) {
            return vec![Target::Entry(at)];
        }
        let mut targets = IndexSet::new();
        let text = text.replace(" and ", ",");
        let parts = text.split([',', ';', '&', '+', '\n', '、']);
        for part in parts.filter(|part| part.contains(char::is_alphanumeric)) {
            let named = |name: &str| match self.find(from, name) {
                Some(at) => Some(vec![Target::Entry(at)]),
                None => self.range(from, name),
            };
            let without_remark = part.split('(').next().unwrap_or_default();
            let word_by_word = || {
                let words = without_remark
                    .split([' ', '/'])
                    .filter(|word| !word.is_empty());
                words
                    .map(named)
                    .collect::<Option<Vec<_>>>()
                    .filter(|found| !found.is_empty())
            };
            match named(part)
                .or_else(|| named(without_remark))
                .or_else(|| Some(word_by_word()?.concat()))
            {
                Some(found) => targets.extend(found),
                None => targets.extend([Target::Unknown(part.trim().to_owned())]),
            }
        }
        Vec::from_iter(targets)
    }
}
