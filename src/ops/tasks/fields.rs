//! A task's fields as a caller gives them: tasks by name, paths from the current folder, and steps
//! without ids.

use std::path::Path;

use serde::Serialize;

use crate::engine::{RecordName, Transaction, fresh};
use crate::error::Result;
use crate::model::{Edit, Line, PathKind, Step, limits};

#[derive(Default, Serialize)]
pub struct Fields {
    /// The fields that need no looking up.
    pub edit: Edit,
    pub steps: Vec<Line>,
    pub paths: Vec<String>,
    pub drop_paths: Vec<String>,
    pub needs: Vec<RecordName>,
    pub drop_needs: Vec<RecordName>,
    pub parent: Option<RecordName>,
}

impl Fields {
    /// Whether they give the task a parent or a dependency.
    pub(super) fn links_tasks(&self) -> bool {
        self.parent.is_some() || !self.needs.is_empty()
    }

    pub(super) fn resolve(&self, tx: &Transaction<'_>) -> Result<Edit> {
        self.with_links(tx, self.resolve_without_links(tx)?)
    }

    pub(super) fn with_links(&self, tx: &Transaction<'_>, edit: Edit) -> Result<Edit> {
        Ok(Edit {
            needs: tx.task_ids(&self.needs)?,
            drop_needs: tx.task_ids(&self.drop_needs)?,
            parent: tx.task_ids(self.parent.as_slice())?.pop(),
            ..edit
        })
    }

    pub(super) fn resolve_without_links(&self, tx: &Transaction<'_>) -> Result<Edit> {
        limits::STEPS.check(self.steps.len())?;
        let mut edit = Edit {
            steps: self
                .steps
                .iter()
                .map(|text| Step::new(fresh(), text.clone()))
                .collect(),
            drop_paths: self
                .drop_paths
                .iter()
                .map(|typed| tx.cx.repo_path(typed))
                .collect::<Result<_>>()?,
            ..self.edit.clone()
        };
        for typed in &self.paths {
            let path = tx.cx.repo_path(typed)?;
            if let Some(kind) =
                kind_of(&tx.cx.cwd, typed).filter(|kind| *kind != path.apparent_kind())
            {
                edit.path_kinds.insert(path.clone(), kind);
            }
            edit.paths.push(path);
        }
        Ok(edit)
    }
}

/// What a path is, if it exists or was typed with a slash at its end.
fn kind_of(cwd: &Path, typed: &str) -> Option<PathKind> {
    let is_folder = typed.ends_with('/') || cwd.join(typed).metadata().ok()?.is_dir();
    Some(if is_folder {
        PathKind::Folder
    } else {
        PathKind::File
    })
}
