//! Which task each entry of a file is. Ids are derived, so clones that import one file agree on
//! them.

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;
use unicode_normalization::UnicodeNormalization;

use super::members::Members;
use crate::document::Entry;
use crate::error::Result;
use crate::model::{Alias, AliasKey, Origin, Sum, Task, TaskId, Timestamp};
use crate::store::Ledger;

fn item_id(source: Sum, key: &str) -> TaskId {
    TaskId::derived(&["item", source.body(), key])
}

/// The id of each of the entries of the file called `file`. `ids` has those that are among the
/// `members` of its source.
pub fn assign(
    ledger: &Ledger<'_>,
    file: &str,
    entries: &[Entry],
    (source, members): (Sum, &Members),
    mut ids: Vec<Option<TaskId>>,
) -> Result<Vec<TaskId>> {
    let mut taken: HashSet<_> = ids.iter().flatten().copied().collect();
    for (entry, id) in entries.iter().zip(&mut ids) {
        if let (None, Some(key)) = (&id, &entry.key) {
            let earlier = earlier_task(ledger, entry)?.filter(|task| came_from(task, file));
            let with_title =
                (0..).map(|n| item_id(source, &format!("{key}\n{}\n{n}", entry.title)));
            let mut wanted = (earlier.map(|task| task.id).into_iter())
                .chain([item_id(source, key)])
                .chain(with_title);
            *id = wanted.find(|id| !members.contains(*id) && taken.insert(*id));
        }
    }
    assign_without_keys(ledger, file, entries, &mut ids)?;
    Ok(ids.into_iter().flatten().collect())
}

/// Such an entry is the task that it names, or else one with its title.
fn assign_without_keys(
    ledger: &Ledger<'_>,
    file: &str,
    entries: &[Entry],
    ids: &mut [Option<TaskId>],
) -> Result<()> {
    let mut taken: HashSet<_> = ids.iter().flatten().copied().collect();
    let mut namesakes: IndexMap<_, Vec<usize>> = IndexMap::new();
    // Oldest first, so that an entry added on top leaves the others their ids.
    for (at, entry) in entries.iter().enumerate().rev() {
        if entry.key.is_some() {
            continue;
        }
        ids[at] = named(ledger, entry)?.filter(|id| taken.insert(*id));
        if ids[at].is_none() {
            // A free-form item moves from day to day, so its date is no part of its name.
            let date = if entry.topic.is_none() {
                entry.date
            } else {
                None
            };
            let date = date.map(|date| date.date().to_string());
            let title = match earlier_task(ledger, entry)? {
                Some(_) => entry.former_title.as_ref().unwrap_or(&entry.title),
                None => &entry.title,
            };
            let title: String = title.nfc().collect();
            namesakes
                .entry((date.unwrap_or_default(), title))
                .or_default()
                .push(at);
        }
    }

    let mut retitled = HashMap::new();
    if !namesakes.is_empty() {
        retitled = retitled_tasks(ledger, entries)?;
    }
    for ((date, title), places) in namesakes {
        let nth = |n: usize| by_title(&date, &title, n);
        let known = (0..)
            .map_while(|n| ledger.get(&nth(n)).transpose())
            .collect::<Result<Vec<Task>>>()?;
        let mut unused = (known.len()..).map(nth);
        let mut free: Vec<_> = known
            .iter()
            .filter(|task| !taken.contains(&task.id))
            .collect();
        for fits in [same_topic, same_file] {
            for at in &places {
                let origin = origin(file, &entries[*at]);
                let is_it = |task: &&Task| {
                    fits(
                        origin,
                        task.imported
                            .as_ref()
                            .and_then(|imported| Some(imported.origin.as_ref()?.known)),
                    )
                };
                ids[*at] = ids[*at].or_else(|| {
                    free.iter()
                        .position(is_it)
                        .map(|found| free.remove(found).id)
                });
            }
        }
        for at in places {
            let Entry { date, steps, .. } = &entries[at];
            let outline = (*date, steps.iter().map(|(text, _)| text.clone()).collect());
            ids[at] =
                ids[at].or_else(|| retitled.remove(&outline).filter(|id| !taken.contains(id)));
            ids[at] = ids[at].or_else(|| unused.find(|id| !taken.contains(id)));
            taken.extend(ids[at]);
        }
    }
    Ok(())
}

/// The id of the `nth` entry with a date and a title, from 0.
fn by_title(date: &str, title: &str, nth: usize) -> TaskId {
    TaskId::derived(&["entry", date, title, &nth.to_string()])
}

/// The task that release 0.1.0 made of an item, which it knew by another title.
fn earlier_task(ledger: &Ledger<'_>, entry: &Entry) -> Result<Option<Task>> {
    match &entry.former_title {
        Some(title) => ledger.find(&by_title("", &title.nfc().to_string(), 0)),
        None => Ok(None),
    }
}

/// Whether it was an item with no id in a file of this name.
fn came_from(task: &Task, file: &str) -> bool {
    let imported = task.imported.as_ref().filter(|last| last.source.is_none());
    let origin = imported.and_then(|last| last.origin.as_ref());
    origin.is_some_and(|origin| origin.file == Sum::derived(&[file]))
}

pub fn origin(file: &str, entry: &Entry) -> Option<Origin> {
    Some(Origin {
        file: Sum::derived(&[file]),
        topic: Sum::derived(&[entry.topic.as_ref()?]),
    })
}

fn same_topic(one: Option<Origin>, other: Option<Origin>) -> bool {
    one.map(|origin| origin.topic) == other.map(|origin| origin.topic)
}

/// The item was moved, or its heading reworded.
fn same_file(one: Option<Origin>, other: Option<Origin>) -> bool {
    one.zip(other)
        .is_none_or(|(one, other)| one.file == other.file)
}

/// The task that an entry names, or the id that every clone gives one with its label.
fn named(ledger: &Ledger<'_>, entry: &Entry) -> Result<Option<TaskId>> {
    let label = entry.alias.as_deref();
    if let Some(id) = entry
        .stamp
        .as_ref()
        .map(|stamp| stamp.id)
        .or(label.and_then(|label| label.parse().ok()))
    {
        return Ok(Some(id));
    }
    let Some(alias) = label.and_then(|label| label.parse::<Alias>().ok()) else {
        return Ok(None);
    };
    Ok(Some(ledger.find(&AliasKey::of(&alias))?.unwrap_or_else(
        || TaskId::derived(&["alias", &alias.to_lowercase()]),
    )))
}

/// An entry's date and the texts of its steps.
type Outline = (Option<Timestamp>, Vec<String>);

/// The open tasks that came from a file and whose titles this one lacks.
///
/// An entry with no id that has the outline of one is the same task under a new title.
fn retitled_tasks(ledger: &Ledger<'_>, entries: &[Entry]) -> Result<HashMap<Outline, TaskId>> {
    let backlog = ledger.backlog()?;
    let titles: HashSet<_> = entries.iter().map(|entry| entry.title.as_str()).collect();
    let missing = backlog.open().filter(|task| {
        task.alias.is_none() && task.steps.total > 0 && !titles.contains(&*task.title)
    });
    let imported = ledger
        .find_all(missing.map(|task| task.id))?
        .into_iter()
        .filter(|task| task.imported.is_some());
    let outline = |task: &Task| {
        (
            Some(task.created),
            task.steps
                .iter()
                .map(|step| step.text.to_string())
                .collect(),
        )
    };
    Ok(imported.map(|task| (outline(&task), task.id)).collect())
}
