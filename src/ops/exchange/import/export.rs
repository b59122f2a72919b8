//! Reading back what `export` wrote.

use super::owners::Owners;
use super::summary::Summary;
use crate::engine::Transaction;
use crate::error::Result;
use crate::model::{Action, Draft, NameKey, Record, Refusal};

pub fn is_export(text: &str) -> bool {
    text.trim_start().starts_with(r#"{"record""#)
}

pub fn read(text: &str) -> Result<Vec<Record>, Refusal> {
    let lines = (1..)
        .zip(text.lines())
        .filter(|(_, line)| !line.trim().is_empty());
    let invalid =
        |number: usize, error| Refusal::invalid("the export", format!("line {number}: {error}"));
    lines
        .map(|(number, line)| serde_json::from_str(line).map_err(|error| invalid(number, error)))
        .collect()
}

pub fn take_in(tx: &mut Transaction<'_>, records: &[Record], owners: Owners) -> Result<Summary> {
    let mut summary = Summary::default();
    let mut actions = Vec::new();
    for mut content in records.iter().cloned() {
        let name_is_taken = match &content {
            Record::Agent(agent) => tx.ledger.contains(&NameKey::of(&agent.name))?,
            _ => false,
        };
        if Draft::new(&tx.ledger).has_record(&content.id())? || name_is_taken {
            summary.unchanged += 1;
            continue;
        }
        if let Record::Task(task) = &mut content {
            if owners == Owners::LeftOut {
                task.owner = None;
            }
            if let Some(claim) = &mut task.owner
                && tx.ledger.get(&claim.by.id)?.is_none()
            {
                claim.by = tx.actor_named(&claim.by.name)?;
            }
            summary.added.push(task.id);
        } else {
            summary.other_records += 1;
        }
        actions.push(Action::Import { content });
    }
    summary
        .problems
        .extend(tx.emit_all(actions)?.iter().map(ToString::to_string));
    Ok(summary)
}
