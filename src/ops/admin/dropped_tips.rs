//! What a server remembers of gated branches that were deleted or rewound, so that their commits do
//! not then pass for nobody's.

use crate::error::{Error, Result};
use crate::git::Repo;
use crate::model::{CommitId, TaskId};

fn folder(task: TaskId) -> String {
    format!("dropped-tips/{task}")
}

pub(super) fn remember(repo: &Repo, task: TaskId, tip: CommitId) -> Result<()> {
    let name = format!("{}/{tip}", folder(task));
    repo.write_local(&name, b"")
        .map_err(Error::at(repo.local_path(&name)))
}

pub(super) fn of(repo: &Repo, task: TaskId) -> Vec<CommitId> {
    let files = std::fs::read_dir(repo.local_path(&folder(task)));
    let files = files.into_iter().flatten().flatten();
    files
        .filter_map(|file| file.file_name().to_str()?.parse().ok())
        .collect()
}
