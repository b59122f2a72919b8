//! How one version of the ledger differs from another, as changes that the model can judge.

use super::layout;
use super::ledger::Ledger;
use super::tables::table_of;
use crate::error::Result;
use crate::model::{self, Changes, Refusal, limits};

/// What differs between two versions.
#[derive(Default)]
pub struct Comparison {
    pub changes: Changes,
    /// The files that are left out of `changes`, each as a [`Refusal::Unreadable`].
    pub unreadable: Vec<Refusal>,
}

impl Ledger<'_> {
    /// The paths of the files that differ from those of `old`.
    pub fn paths_changed_since(&self, old: &Self) -> Result<Vec<String>> {
        let mut paths = Vec::new();
        let trees = [old, self].map(|ledger| ledger.commit().map(|commit| commit.tree));
        self.repo()
            .diff_trees("", trees, &mut |path, _| paths.push(path.to_owned()))?;
        Ok(paths)
    }

    pub fn compare_with(&self, old: &Self) -> Result<Comparison> {
        self.read_paths(&self.paths_changed_since(old)?)
    }

    /// What this version holds at each of `paths`.
    pub fn read_paths(&self, paths: &[String]) -> Result<Comparison> {
        let mut comparison = Comparison::default();
        for path in paths.iter().filter(|path| *path != layout::CHANGE) {
            let Some(table) = table_of(path) else {
                comparison.unreadable.extend(self.oversized(path)?);
                continue;
            };
            match table.read(&self.files, path, &mut comparison.changes) {
                Ok(()) => {}
                Err(model::Error::Refused(unreadable)) => comparison.unreadable.push(unreadable),
                Err(error) => return Err(error.into()),
            }
        }
        Ok(comparison)
    }

    /// A file of a later release is held only to the limit of a record.
    fn oversized(&self, path: &str) -> Result<Option<Refusal>> {
        let Some(blob) = self.files.original(path)? else {
            return Ok(None);
        };
        let size = self.repo().header(blob)?.map_or(0, |(_, size)| size);
        let cause = format!("it is larger than the limit of {}", limits::RECORD.stated);
        Ok(
            (size > limits::RECORD.most as u64).then(|| Refusal::Unreadable {
                path: path.to_owned(),
                cause,
            }),
        )
    }
}
