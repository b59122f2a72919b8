//! A task list of Kiro or OpenSpec: `- [ ] 1.2 text`, where 1.2 is part of 1.
//!
//! In Kiro, 1 is an item too. In OpenSpec it is a heading, `## 1. Group`.

use std::collections::{HashMap, HashSet};

use serde::Deserialize;
use serde_json::Value;

use super::checklist::{self, Checklist, Heading, Layout};
use super::sequence::Sequence;
use crate::document::contents::Contents;
use crate::document::entry::Entry;
use crate::document::freeform::{Meaning, meaning_of};
use crate::document::line::{Line, Role};
use crate::document::title;
use crate::model::{InvalidInput, TaskState};

const OPTIONAL: &str = "optional";

pub fn is_one(lines: &[Line<'_>]) -> bool {
    checklist::has_ids(lines, id_of)
}

/// Whether it is Kiro's, by what OpenSpec does not write.
pub fn is_kiros(lines: &[Line<'_>]) -> bool {
    let is_top_task = |line: &Line<'_>| {
        let id = line.checkbox().and_then(|(text, _)| id_of(text));
        id.is_some_and(|id| !id.contains('.'))
    };
    lines
        .iter()
        .any(|line| is_top_task(line) || line.text.contains("_Requirements:"))
}

/// `1.`, `1.2` or `1.2a`. A number with no dot, as in "3 tests pass", is none.
fn id_of(text: &str) -> Option<&str> {
    let word = text.split([' ', '*', ':']).next()?;
    let suffix = word.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
    let is_id =
        word.starts_with(|c: char| c.is_ascii_digit()) && word.contains('.') && suffix.len() <= 1;
    is_id.then(|| word.trim_end_matches('.'))
}

pub fn read(lines: &[Line<'_>]) -> Result<Contents, InvalidInput> {
    let counts_without_id = |heading: &str| {
        id_of(heading).is_some() || meaning_of(heading) != Some(Meaning::Conditions)
    };
    let Checklist {
        items,
        headings,
        mut contents,
    } = checklist::read(lines, Layout::Checkboxes, id_of, counts_without_id);
    let item_keys: Vec<_> = items.iter().map(|item| item.entry.key.clone()).collect();
    let mut known: HashSet<String> = item_keys.iter().flatten().cloned().collect();
    let groups = groups(&headings);
    let mut group_keys = HashMap::new();
    for mut item in items {
        let group = groups[item.headings_above];
        if let Some(at) = group
            && let Some(entry) = group_entry(&headings[at])
            && let Some(key) = entry.key.clone().filter(|key| known.insert(key.clone()))
        {
            group_keys.insert(at, key);
            contents.entries.push(entry);
        }
        let by_number = item
            .entry
            .key
            .as_ref()
            .and_then(|key| key.rsplit_once('.'))
            .map(|(outer, _)| outer.to_owned());
        item.entry.parent = (item.outer.and_then(|outer| item_keys[outer].clone()))
            .or(by_number.filter(|outer| known.contains(outer)))
            .or(group.and_then(|at| group_keys.get(&at).cloned()));
        if item.is_optional {
            item.entry.add_labels(OPTIONAL);
        }
        contents.entries.push(item.finish(id_of));
    }
    let group_keys: HashSet<_> = group_keys.into_values().collect();
    defer_skipped(&mut contents.entries);
    complete_groups(&mut contents.entries, &group_keys);
    contents
        .prose
        .retain(|paragraph| !is_only_group_headings(paragraph, &group_keys));
    follow_waves(&mut contents.entries, &waves(lines))?;
    Ok(contents)
}

/// For each number of headings above an item, which of them is its group.
fn groups(headings: &[Heading<'_>]) -> Vec<Option<usize>> {
    let mut groups = vec![None];
    for (at, heading) in headings.iter().enumerate() {
        let outer = groups[at].filter(|outer: &usize| headings[*outer].level < heading.level);
        groups.push(outer.or(id_of(heading.text).map(|_| at)));
    }
    groups
}

fn group_entry(heading: &Heading<'_>) -> Option<Entry> {
    let id = id_of(heading.text)?;
    let words = title::without_bold(heading.text[id.len()..].trim_start_matches(['.', ':']));
    let mut entry = Entry {
        line: heading.line,
        title: if words.is_empty() {
            id.to_owned()
        } else {
            words
        },
        ..Entry::default()
    };
    entry.set_id(id);
    Some(entry)
}

/// An optional task whose parent is checked has been passed over.
fn defer_skipped(entries: &mut [Entry]) {
    let completed = entries
        .iter()
        .filter(|entry| entry.state() == TaskState::Completed);
    let completed: HashSet<_> = completed.filter_map(|entry| entry.key.clone()).collect();
    for entry in entries {
        if entry.state() == TaskState::Pending
            && entry.labels.iter().any(|label| label == OPTIONAL)
            && entry
                .parent
                .as_ref()
                .is_some_and(|parent| completed.contains(parent))
        {
            entry.state = Some(TaskState::Deferred);
        }
    }
}

/// A heading has no box to check, so it is completed when all of its items are.
fn complete_groups(entries: &mut [Entry], group_keys: &HashSet<String>) {
    let unfinished = entries
        .iter()
        .filter(|entry| entry.state() != TaskState::Completed);
    let open_parents: HashSet<_> = unfinished
        .filter_map(|entry| entry.parent.clone())
        .collect();
    for entry in entries {
        if entry
            .key
            .as_ref()
            .is_some_and(|key| group_keys.contains(key) && !open_parents.contains(key))
        {
            entry.state = Some(TaskState::Completed);
        }
    }
}

fn is_only_group_headings(paragraph: &str, group_keys: &HashSet<String>) -> bool {
    paragraph.lines().all(|line| {
        let id = line
            .strip_prefix('#')
            .and_then(|text| id_of(text.trim_start_matches(['#', ' '])));
        id.is_some_and(|id| group_keys.contains(id))
    })
}

/// The ids in each wave of Kiro's dependency graph.
fn waves(lines: &[Line<'_>]) -> Vec<Vec<String>> {
    #[derive(Deserialize)]
    struct Graph {
        waves: Vec<Wave>,
    }
    #[derive(Deserialize)]
    struct Wave {
        tasks: Vec<Value>,
    }
    let blocks =
        lines.split(|line| line.role != Role::Code || line.text.trim_start().starts_with("```"));
    let mut texts = blocks.map(|block| block.iter().map(|line| line.text).collect::<String>());
    let graph = texts.find_map(|text| serde_json::from_str::<Graph>(&text).ok());
    let id = |id: &Value| {
        id.as_str()
            .map_or_else(|| id.to_string(), str::to_lowercase)
    };
    let waves = graph.into_iter().flat_map(|graph| graph.waves);
    waves
        .map(|wave| wave.tasks.iter().map(id).collect())
        .collect()
}

/// Each wave needs the one before it. The waves leave out the checkpoints, each of which needs the
/// tasks since the last.
fn follow_waves(entries: &mut [Entry], waves: &[Vec<String>]) -> Result<(), InvalidInput> {
    if waves.is_empty() {
        return Ok(());
    }
    let keys = entries
        .iter()
        .enumerate()
        .filter_map(|(at, entry)| Some((entry.key.clone()?, at)));
    let positions: HashMap<_, _> = keys.collect();
    let parents: HashSet<_> = entries
        .iter()
        .filter_map(|entry| entry.parent.clone())
        .collect();
    let in_waves: HashSet<_> = waves.iter().flatten().collect();
    let mut top_tasks = Vec::new();
    for (at, entry) in entries
        .iter()
        .enumerate()
        .filter(|(_, entry)| entry.parent.is_none())
    {
        let is_checkpoint = entry
            .key
            .as_ref()
            .is_some_and(|key| !parents.contains(key) && !in_waves.contains(key));
        top_tasks.push((at, is_checkpoint));
    }

    let mut sequence = Sequence::new(entries);
    let mut last = Vec::new();
    for wave in waves {
        last = sequence.put_after(
            &last,
            wave.iter()
                .filter_map(|id| positions.get(id).copied())
                .collect(),
        )?;
    }
    let mut since_checkpoint = Vec::new();
    for (at, is_checkpoint) in top_tasks {
        if is_checkpoint {
            since_checkpoint = sequence.put_after(&since_checkpoint, vec![at])?;
        } else {
            since_checkpoint.push(at);
        }
    }
    Ok(())
}
