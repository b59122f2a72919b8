//! What happened, and how two versions differ. These are the only reads that walk history.

use std::collections::{BTreeSet, HashSet};

use serde_json::Value;

use crate::engine::{Answer, Context, RecordName, lookup};
use crate::error::Result;
use crate::git::ObjectId;
use crate::model::{Action, Event, EventId, HandoffId, MessageId, RecordId, TaskId, Timestamp};
use crate::store::layout::Filed;
use crate::store::{Ledger, change, history};

pub struct Logged {
    pub version: ObjectId,
    /// The event as it is stored.
    pub stored: Value,
    /// Absent if a later release wrote it.
    pub event: Option<Event>,
    /// It did not apply, and became a conflict.
    pub set_aside: bool,
}

pub struct ReadLog {
    /// With none, everything that happened.
    pub about: Option<RecordName>,
    pub since: Option<Timestamp>,
    pub limit: Option<usize>,
}

pub fn log(cx: &Context, request: &ReadLog) -> Result<Answer<Vec<Logged>>> {
    let view = cx.read()?;
    let id = request
        .about
        .as_ref()
        .map(|name| id_of(&view.ledger, name))
        .transpose()?;
    Ok(view.answer(events(
        &view.ledger,
        id.as_ref(),
        request.since,
        request.limit.unwrap_or(usize::MAX),
    )?))
}

/// A purged task is no longer in the ledger, but is in its history.
fn id_of(ledger: &Ledger<'_>, name: &RecordName) -> Result<RecordId> {
    match (
        lookup::anything(ledger, name),
        name.parse().map(RecordId::Task),
    ) {
        (Ok(found), _) => Ok(found.id()),
        (Err(_), Ok(task)) if !events(ledger, Some(&task), None, 1)?.is_empty() => Ok(task),
        (Err(error), _) => Err(error),
    }
}

/// The last `most` events, newest first: all, or those that name a record.
pub(super) fn events(
    ledger: &Ledger<'_>,
    about: Option<&RecordId>,
    since: Option<Timestamp>,
    most: usize,
) -> Result<Vec<Logged>> {
    let id = about.map(|id| match id {
        RecordId::Sprint(name) => name.to_string(),
        id => id.to_string(),
    });
    let mut log = Vec::new();
    let mut seen = HashSet::new();
    for commit in ledger
        .version()
        .into_iter()
        .flat_map(|tip| history::newest_first(ledger.repo(), tip))
    {
        let commit = commit?;
        let change = commit.change(ledger.repo())?;
        // An event that was made offline may lie on top of newer ones, so an old one ends nothing.
        let wanted = |document: &&str| {
            id.as_ref().is_none_or(|id| document.contains(id))
                && (since.is_none() || change::event_time(document) >= since)
        };
        for document in change::documents(&change)
            .filter(wanted)
            .collect::<Vec<_>>()
            .into_iter()
            .rev()
        {
            if log.len() == most {
                return Ok(log);
            }
            let event: Option<Event> = change::decode_event(document).ok();
            // An event that another clone has carried may stand in its author's commit too.
            if event.as_ref().is_some_and(|event| !seen.insert(event.id)) {
                continue;
            }
            let conflict = event
                .as_ref()
                .map(|event| ledger.find(&event.id))
                .transpose()?
                .flatten();
            let stored = change::decode_event(document).unwrap_or_default();
            // Nothing about a task is older than the event that added it.
            let is_first = match event.as_ref().map(|event| &event.action) {
                Some(Action::Add { task, .. }) => about == Some(&RecordId::Task(*task)),
                _ => false,
            };
            log.push(Logged {
                version: commit.id,
                stored,
                event,
                set_aside: conflict.is_some_and(|conflict| !conflict.label_only),
            });
            if is_first {
                return Ok(log);
            }
        }
    }
    Ok(log)
}

/// A record that differs between two versions.
pub struct Difference {
    pub id: RecordId,
    pub title: String,
    /// The record as it is stored, before and after.
    pub sides: [Option<String>; 2],
}

/// Two versions, which default to those before and after the last write.
pub struct CompareVersions {
    pub from: Option<String>,
    pub to: Option<String>,
}

pub struct Differences {
    pub from: Option<ObjectId>,
    pub records: Vec<Difference>,
}

pub fn diff(
    cx: &Context,
    CompareVersions { from, to }: &CompareVersions,
) -> Result<Answer<Differences>> {
    let new = match to {
        Some(to) => Ledger::at(&cx.repo, Some(cx.version(to)?))?,
        None => cx.read()?.ledger,
    };
    let parent = new
        .commit()
        .and_then(|commit| commit.parents.first().copied());
    let old = Ledger::at(
        &cx.repo,
        from.as_ref()
            .map(|from| cx.version(from))
            .transpose()?
            .or(parent),
    )?;
    let paths = new.paths_changed_since(&old)?;
    let ledgers = [old, new];
    let mut differences = differing::<TaskId>(&ledgers, &paths, |task| task.title.to_string())?;
    differences.extend(differing::<HandoffId>(&ledgers, &paths, |handoff| {
        handoff.title.to_string()
    })?);
    differences.extend(differing::<MessageId>(&ledgers, &paths, |message| {
        format!("from {}", message.from.name)
    })?);
    differences.extend(differing::<EventId>(&ledgers, &paths, |conflict| {
        conflict.reason.clone()
    })?);
    let [from, version] = ledgers.map(|ledger| ledger.version());
    Ok(Answer {
        value: Differences {
            from,
            records: differences,
        },
        version,
    })
}

fn differing<K: Filed + Into<RecordId>>(
    ledgers: &[Ledger<'_>; 2],
    paths: &[String],
    title: fn(&K::Record) -> String,
) -> Result<Vec<Difference>> {
    let mut differences = Vec::new();
    for id in paths
        .iter()
        .filter_map(|path| K::at(path))
        .collect::<BTreeSet<_>>()
    {
        let records = [ledgers[0].find(&id)?, ledgers[1].find(&id)?];
        let sides = records
            .each_ref()
            .map(|record| K::encode(record.as_ref()?).ok());
        if sides[0] != sides[1]
            && let Some(record) = records.iter().flatten().next_back()
        {
            differences.push(Difference {
                id: id.into(),
                title: title(record),
                sides,
            });
        }
    }
    Ok(differences)
}
