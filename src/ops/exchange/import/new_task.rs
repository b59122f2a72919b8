//! The task for an entry that the ledger does not have.

use super::owners::Owners;
use super::placed::Placed;
use crate::document::Entry;
use crate::engine::Transaction;
use crate::error::Result;
use crate::model::{Claim, Lease, Note, Span, Step, StepId, Task, Text, Title, Unknown, limits};

/// The lease that an imported one is renewed for, since a page gives only its end.
const RENEWED_FOR: Span = Span::hours(6);

/// It is without its alias, and needs only the tasks that the entry names by their ids.
pub fn new_task(tx: &Transaction<'_>, placed: &Placed<'_>, owners: Owners) -> Result<Task> {
    let Placed { id, entry, .. } = placed;
    limits::STEPS.check(entry.steps.len())?;
    let created = entry.date.unwrap_or(tx.now);
    let text = |text: &str| text.parse::<Text>().map(Text::filled);
    let title = Title::clipped(&entry.title).map_or_else(|| entry.title.parse(), Ok)?;
    let mut task = Task::new(*id, title, created);
    // A title past the limit is cut, and kept whole in the body.
    task.body = text(&if task.title.len() < entry.title.len() {
        format!("{}\n\n{}", entry.title, entry.body)
    } else {
        entry.body.clone()
    })?;
    task.state = entry.state();
    task.summary = text(&entry.summary)?;
    task.next_action = text(&entry.next_action)?;
    task.superseded = entry.superseded.as_deref().map(str::parse).transpose()?;
    task.branch = readable(entry.branch.as_slice()).pop();
    task.criteria = readable(&entry.criteria);
    task.verify = readable(&entry.verify);
    task.paths = readable(&entry.paths);
    task.labels = readable(&entry.labels);
    task.urls = readable(&entry.urls);
    task.needs = readable(&entry.needs);
    task.parent = readable(entry.parent.as_slice()).pop();
    task.priority = entry.priority.unwrap_or_default();
    task.until = entry.until;
    if let Some(stamp) = &entry.stamp {
        task.priority = stamp.priority;
        task.parent = stamp.parent;
        task.estimate = stamp.estimate;
        task.until = stamp.until;
    }
    if !task.state.is_open() {
        let closed = entry.closed.unwrap_or(created);
        // A deferral has to begin before it ends.
        task.closed = Some(
            task.until
                .map_or(closed, |until| closed.min(until.before(Span(1)))),
        );
    }
    for (n, (text, done)) in entry.steps.iter().enumerate() {
        task.steps.push(Step {
            done: *done,
            ..Step::new(StepId::derived(&[id.body(), &n.to_string()]), text.parse()?)
        });
    }
    task.notes = notes(tx, entry)?.into_iter().collect();
    if let Some(by) = owners.of(tx, entry)? {
        let harness = entry.harness.as_deref().map(str::parse).transpose()?;
        let lease = entry.lease.map(|expires| {
            Lease {
                duration: RENEWED_FOR,
                expires,
            }
            .into()
        });
        task.owner = Some(Claim {
            lease,
            ..Claim::new(by, id.cast(), created, harness)
        });
    }
    task.imported = Some(placed.imported());
    Ok(task)
}

fn readable<T: std::str::FromStr>(texts: &[String]) -> Vec<T> {
    texts.iter().filter_map(|text| text.parse().ok()).collect()
}

pub fn notes(tx: &Transaction<'_>, entry: &Entry) -> Result<Vec<Note>> {
    let mut notes = Vec::new();
    for (by, at, text) in &entry.notes {
        notes.push(Note {
            by: tx.actor_named(&by.parse()?)?,
            at: *at,
            text: text.parse()?,
            decision: false,
            unknown: Unknown::new(),
        });
    }
    Ok(notes)
}
