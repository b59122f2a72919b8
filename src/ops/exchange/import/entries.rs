//! Taking in the entries of files: new ones become tasks, and known ones bring their edits.

use super::copies::OwnCopy;
use super::file::File;
use super::importer::{Importer, located};
use super::owners::Owners;
use super::placed;
use super::prose;
use super::summary::Summary;
use crate::engine::Transaction;
use crate::error::Result;

/// Links are dropped before any is added, so that no cycle forms in passing.
pub fn take_in(
    tx: &mut Transaction<'_>,
    files: &[File],
    copy: Option<&OwnCopy>,
    owners: Owners,
) -> Result<Summary> {
    let all = placed::place_all(tx, files, copy)?;
    let mut importer = Importer {
        tx,
        owners,
        by_id: all.iter().map(|placed| (placed.id, placed)).collect(),
        has_many_files: files.len() > 1,
        summary: Summary::of(files),
    };
    let mut new = Vec::new();
    let mut pending = Vec::new();
    for placed in &all {
        for fault in &placed.entry.faults {
            importer.report(placed, fault);
        }
        let task = importer.tx.ledger.get(&placed.id)?;
        importer.displace(placed, task.as_ref())?;
        match task {
            Some(task) => {
                let begun = importer.begin_update(&task, placed);
                pending.extend(begun.map_err(|error| located(error, placed))?);
            }
            None => new.push(placed),
        }
    }
    importer.add_all(&new)?;
    importer.finish_updates(&pending)?;

    let mut summary = importer.summary;
    prose::keep(tx, files, &mut summary)?;
    Ok(summary)
}
