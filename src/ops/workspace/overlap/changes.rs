//! Which files each copy of the code has changed, committed or not.

use std::collections::HashMap;

use gix::bstr::{BString, ByteSlice};

use super::locate::WorkCopy;
use super::pushed::PushedBranches;
use crate::engine::Context;
use crate::git::{self, Commits, Paths, Repo, Worktree};
use crate::model::{Branch, CommitId, folders_above};
use crate::warning::Warning;

/// How many files a worktree is asked about by name.
pub(super) const MOST_FILES: usize = 500;

pub(super) struct Changes {
    pub copy: WorkCopy,
    pub committed: Paths,
    pub uncommitted: Paths,
    /// Git could tell both.
    pub is_read: bool,
    /// Only some files were looked at.
    pub is_partial: bool,
}

impl Changes {
    pub fn all(&self) -> Paths {
        &self.committed | &self.uncommitted
    }

    pub fn has_file(&self, repo: &Repo, path: &BString) -> bool {
        match &self.copy.checkout {
            Some(checkout) if self.uncommitted.contains(path) => checkout
                .worktree
                .file(path.as_ref())
                .is_ok_and(|file| file.exists()),
            _ => repo
                .id_at(self.copy.tip, &path.to_string())
                .flatten()
                .is_some(),
        }
    }

    /// The `others`, and each file of its worktree that stands where one of them needs a folder.
    /// It gives up if they are many, or are not text.
    fn files_that_could_meet(&self, others: &Paths) -> Option<Vec<String>> {
        let top = &self.copy.checkout.as_ref()?.worktree.top;
        if others.len() > MOST_FILES {
            return None;
        }
        let mut files = Vec::new();
        for path in others {
            let path = path.to_str().ok()?;
            let in_the_way = folders_above(path).find(|folder| top.join(folder).is_file());
            files.extend(in_the_way.into_iter().chain([path]).map(str::to_owned));
        }
        Some(files)
    }

    fn or_warn(&mut self, cx: &Context, read: git::Result<Paths>) -> Paths {
        read.unwrap_or_else(|cause| {
            self.is_read = false;
            let tasks = self.copy.tasks.iter().map(|owned| owned.task.id).collect();
            cx.warn(Warning::NotCompared {
                tasks,
                cause: cause.into(),
            });
            Paths::new()
        })
    }
}

/// All that can bear on an overlap. A scan of a large worktree is slow, and the last needs none: a
/// file that no other copy has changed overlaps nothing.
pub(super) fn read_all(cx: &Context, copies: Vec<WorkCopy>) -> Vec<Changes> {
    let mut all = committed(cx, copies, None);
    let (mut scanned, rest): (Vec<_>, Vec<_>) =
        all.iter_mut().partition(|it| it.copy.checkout.is_some());
    if let Some(last) = scanned.pop() {
        read_uncommitted(cx, &mut scanned, None);
        let changed = scanned.iter().chain(&rest).flat_map(|other| other.all());
        let files = last.files_that_could_meet(&changed.collect());
        last.is_partial = files.is_some();
        read_uncommitted(cx, &mut [last], files.as_deref());
    }
    all
}

/// Only the changes to `files`.
pub(super) fn read_among(cx: &Context, copies: Vec<WorkCopy>, files: &[String]) -> Vec<Changes> {
    let mut all = committed(cx, copies, Some(files));
    read_uncommitted(cx, &mut Vec::from_iter(&mut all), Some(files));
    all
}

/// With `among`, git is started only where one of those files differs.
fn read_uncommitted(cx: &Context, all: &mut [&mut Changes], among: Option<&[String]>) {
    let mut positions = Vec::new();
    let mut asked = Vec::new();
    for (position, Changes { copy, .. }) in all.iter().map(|it| &**it).enumerate() {
        let Some(checkout) = copy.checkout.as_ref().filter(|it| !it.is_midway) else {
            continue;
        };
        let may_differ = |path: &&String| {
            !cx.repo
                .is_unchanged_on_disk(&checkout.worktree, copy.tip, path)
        };
        let suspects = among.map(|paths| Vec::from_iter(paths.iter().filter(may_differ).cloned()));
        if suspects.as_ref().is_none_or(|paths| !paths.is_empty()) {
            positions.push(position);
            asked.push((&checkout.worktree, suspects));
        }
    }
    let read = Worktree::uncommitted_in_each(&asked);
    for (position, read) in positions.into_iter().zip(read) {
        all[position].uncommitted = all[position].or_warn(cx, read);
    }
}

/// Without a look at any worktree.
pub(super) fn committed(
    cx: &Context,
    copies: Vec<WorkCopy>,
    among: Option<&[String]>,
) -> Vec<Changes> {
    let repo = &cx.repo;
    let pushed = PushedBranches::read(repo);
    let mut targets = HashMap::<Option<Branch>, Option<CommitId>>::new();
    let mut all = Vec::new();
    let mut asked = Vec::new();
    let mut ranges = Vec::new();
    for copy in copies {
        let target = *targets.entry(copy.target.clone()).or_insert_with(|| {
            let own = copy
                .target
                .as_ref()
                .and_then(|name| pushed.tip_of_target(name));
            own.or_else(|| pushed.tip_of_target(&repo.main_branch()?))
        });
        if let Some(range) = own_commits(&copy, target)
            && among.is_none_or(|paths| {
                paths
                    .iter()
                    .any(|path| is_own(repo, &range, path.as_bytes()))
            })
        {
            asked.push(all.len());
            ranges.push(range);
        }
        all.push(Changes {
            copy,
            committed: Paths::new(),
            uncommitted: Paths::new(),
            is_read: true,
            is_partial: among.is_some(),
        });
    }
    let read = repo.files_of_each(&ranges).into_iter().zip(&ranges);
    for (position, (read, range)) in asked.into_iter().zip(read) {
        let mut files = all[position].or_warn(cx, read);
        files.retain(|file| {
            let is_asked_for = among.is_none_or(|paths| paths.iter().any(|path| file == path));
            is_asked_for && is_own(repo, range, file)
        });
        all[position].committed = files;
    }
    all
}

/// Work that is done on the target itself has no branch to tell it by, only its time.
fn own_commits(copy: &WorkCopy, target: Option<CommitId>) -> Option<Commits> {
    let tip = copy.tip;
    let branch = copy
        .checkout
        .as_ref()
        .and_then(|checkout| checkout.branch.as_ref());
    if branch.is_some() && branch == copy.target.as_ref() {
        let first = copy.tasks.iter().min_by_key(|owned| owned.since)?;
        let start = first.task.start.filter(|start| *start != tip)?;
        return Some(Commits::MadeAfter {
            start,
            time: first.since,
            tip,
        });
    }
    let target = target.filter(|target| *target != tip)?;
    Some(Commits::Since { target, tip })
}

/// A file that is already as the target has it, after a squash say, is nobody's change any more.
fn is_own(repo: &Repo, range: &Commits, path: &[u8]) -> bool {
    match *range {
        Commits::Since { target: other, tip }
        | Commits::MadeAfter {
            start: other, tip, ..
        } => !repo.agree_on([other, tip], path),
    }
}
