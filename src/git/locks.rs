//! The lock files that killed processes leave on refs.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::Repo;

/// Nobody holds the lock of a ref for this long.
const STALE: Duration = Duration::from_secs(2);

impl Repo {
    /// The locks on `refs`, and on those in `folders`, that stay as they are while we watch.
    pub fn stale_locks(&self, refs: &[&str], folders: &[&str]) -> Vec<PathBuf> {
        let mut locks = Vec::from_iter(refs.iter().map(|name| self.lock_path(name)));
        for folder in folders {
            locks_under(&self.common_dir.join(folder), &mut locks);
        }
        locks.sort();
        locks.dedup();
        let written = |lock: &Path| lock.metadata().and_then(|file| file.modified()).ok();
        let locks = locks.into_iter();
        let mut locks = Vec::from_iter(locks.filter_map(|lock| Some((written(&lock)?, lock))));
        if locks
            .iter()
            .any(|(at, _)| !at.elapsed().is_ok_and(|age| age > STALE))
        {
            std::thread::sleep(STALE);
        }
        locks.retain(|(at, lock)| written(lock) == Some(*at));
        locks.into_iter().map(|(_, lock)| lock).collect()
    }
}

fn locks_under(folder: &Path, locks: &mut Vec<PathBuf>) {
    for entry in std::fs::read_dir(folder).into_iter().flatten().flatten() {
        let path = entry.path();
        if path.extension().is_some_and(|end| end == "lock") {
            locks.push(path)
        } else {
            locks_under(&path, locks)
        }
    }
}
