//! What a worktree holds before a checkout, and whether that may be overwritten.
//!
//! It may only if no work is lost: it is in one of the task's snapshots, or is what an interrupted
//! checkout left.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use gix::bstr::BString;

use super::obstacles::{ignored_in_the_way, is_hit};
use super::submodules::is_inside;
use crate::error::{Error, Result};
use crate::git::{Change, Edits, Entry, Mode, Repo, Stash, Trial, Unstaged, Worktree};
use crate::model::Snapshot;

pub(super) struct OwnChanges {
    /// All but those that a snapshot left out. Such a file is still here, and is not touched.
    pub changes: Vec<Change>,
    pub stash: Stash,
    /// Those of the files on disk that no snapshot has.
    unsaved: BTreeSet<BString>,
    /// The changed files that a snapshot left out.
    left_out: BTreeSet<BString>,
    /// A checkout was cut short here, and may have left files half written.
    is_resumed: bool,
}

/// The versions of files that are kept somewhere else. `None` is a removal.
#[derive(Default)]
struct Saved {
    versions: HashSet<(BString, Option<Entry>)>,
    paths: HashSet<BString>,
}

impl Saved {
    fn add(&mut self, edits: Edits) {
        self.paths.extend(edits.keys().cloned());
        self.versions.extend(edits);
    }

    /// For a clone in which git does not look at whether a file is executable.
    fn forget_modes(&mut self) {
        for (path, entry) in self.versions.clone() {
            if let Some(entry) = entry.filter(|entry| entry.mode == Mode::Executable) {
                let mode = Mode::File;
                self.versions.insert((path, Some(Entry { mode, ..entry })));
            }
        }
    }

    fn lacking(&self, edits: Edits) -> Edits {
        let mut edits = edits.into_iter().collect::<Vec<_>>();
        edits.retain(|version| !self.versions.contains(version));
        edits.into_iter().collect()
    }
}

impl OwnChanges {
    /// Refuses a worktree with work of its own. `resumed` is where an interrupted checkout was
    /// going, and then [`Self::check_against`] has the last word.
    pub fn read(
        repo: &Repo,
        worktree: &Worktree,
        snapshots: &[&Snapshot],
        resumed: Option<&Stash>,
    ) -> Result<Self> {
        if let Some(command) = worktree.unfinished_command() {
            return Err(Error::UnfinishedCommand(command));
        }
        let status = worktree.status()?;
        let (changes, left_out) = apart_from_left_out(status.changes, snapshots)?;
        let mut saved = Saved::default();
        if !changes.is_empty() {
            for Snapshot { base, commit, .. } in snapshots {
                if repo.has_commit(*commit)? {
                    let sent = Stash::read(repo, worktree, *base, *commit)?;
                    saved.add(sent.staged(worktree)?);
                    saved.add(sent.edits(worktree)?);
                }
            }
            if let Some(target) = resumed {
                let head = Stash::clean(repo, status.head)?.base_tree;
                saved.add(worktree.diff(head, target.index_tree)?);
                saved.add(worktree.diff(head, target.work_tree)?);
            }
        }
        if !repo.config_flag("core.fileMode") {
            saved.forget_modes();
        }
        // A new file is refused by its name, before it is read.
        let strangers = changes
            .iter()
            .filter(|change| !change.is_tracked() && !saved.paths.contains(&change.raw));
        if strangers.clone().next().is_some() {
            let others = changes
                .iter()
                .filter(|change| !saved.paths.contains(&change.raw));
            refuse_any(others.map(|change| &change.raw))?;
        }

        let stash = Stash::take(repo, worktree, status.head, &changes)?;
        let staged = saved.lacking(stash.staged(worktree)?);
        let mut on_disk = saved.lacking(stash.edits(worktree)?);
        if resumed.is_some() {
            refuse_any(on_disk.keys().filter(|path| !saved.paths.contains(*path)))?;
            // Git removes a file before it writes it, and a submodule keeps its commits.
            on_disk.retain(|_, entry| entry.is_some_and(|entry| entry.mode != Mode::Submodule));
            refuse_any(staged.keys())?;
        } else {
            refuse_any(staged.keys().chain(on_disk.keys()))?;
        }
        Ok(Self {
            changes,
            stash,
            is_resumed: resumed.is_some(),
            unsaved: on_disk.into_keys().collect(),
            left_out: left_out.into_iter().map(|change| change.raw).collect(),
        })
    }

    /// Refuses if `incoming` would overwrite something that the trial did not write as well.
    pub fn check_against(
        &self,
        worktree: &Worktree,
        incoming: &Edits,
        trial: &Trial<'_>,
    ) -> Result<()> {
        let is_harmless = |path: &BString| -> Result<bool> {
            let (file, whole) = (worktree.file(path.as_ref())?, trial.file(path.as_ref())?);
            Ok(begins(&file, &whole) && (self.is_resumed || begins(&whole, &file)))
        };
        let mut own = Vec::from_iter(self.left_out.iter().filter(|path| is_hit(incoming, path)));
        for path in &self.unsaved {
            if !is_harmless(path)? {
                own.push(path);
            }
        }
        refuse_any(own)?;

        for file in ignored_in_the_way(worktree, self.stash.work_tree, incoming)? {
            if !is_harmless(&file)? {
                return Err(Error::IgnoredInTheWay(file.to_string()));
            }
        }
        Ok(())
    }
}

/// Sets apart the changes that were left out of a snapshot, and refuses those that none could hold.
fn apart_from_left_out(
    changes: Vec<Change>,
    snapshots: &[&Snapshot],
) -> Result<(Vec<Change>, Vec<Change>)> {
    let left_out: BTreeSet<&str> = snapshots
        .iter()
        .flat_map(|snapshot| &snapshot.left_out)
        .map(String::as_str)
        .collect();
    let is_carried =
        |change: &Change| change.is_removal() || !left_out.contains(change.path.as_str());
    let (changes, apart): (Vec<_>, Vec<_>) = changes.into_iter().partition(is_carried);
    let is_unsaved = |change: &&Change| {
        let is_in_it = |path: &&str| is_inside(path.as_bytes(), change.path.as_bytes());
        let had_edits = || left_out.iter().any(is_in_it);
        change.unstaged == Unstaged::Repository || (change.has_edits_inside && !had_edits())
    };
    refuse_any(changes.iter().filter(is_unsaved).map(|change| &change.raw))?;
    Ok((changes, apart))
}

fn refuse_any<'p>(paths: impl IntoIterator<Item = &'p BString>) -> Result<()> {
    let paths: BTreeSet<_> = paths.into_iter().collect();
    match paths.first() {
        None => Ok(()),
        Some(first) => Err(Error::NotClean {
            changes: paths.len(),
            first: first.to_string(),
        }),
    }
}

/// Whether a file holds all of another, or a beginning of it.
fn begins(file: &Path, whole: &Path) -> bool {
    if file.is_symlink() || whole.is_symlink() {
        return file.read_link().ok() == whole.read_link().ok();
    }
    match (std::fs::read(file), std::fs::read(whole)) {
        (Ok(part), Ok(whole)) => whole.starts_with(&part),
        _ => false,
    }
}
