//! What came with a task's last snapshot and is not to be seen in the worktree that took it up. The
//! next snapshot has to carry or name it, or it would be lost on the way.

use std::collections::BTreeSet;

use gix::bstr::BString;

use super::capture::Work;
use super::memory;
use super::submodules::is_inside;
use crate::error::Result;
use crate::git::{Repo, Stash};
use crate::model::{LeftOut, Snapshot};

pub(super) fn inherit(repo: &Repo, work: &Work, last: &Snapshot) -> Result<Work> {
    let mut work = work.clone();
    if memory::has_held(repo, &work.worktree, last.commit) {
        name_ignored_files(&mut work, last);
        carry_packs(repo, &mut work, last)?;
    }
    Ok(work)
}

/// Names the files that `git status` now hides. Otherwise they would pass for deleted.
fn name_ignored_files(work: &mut Work, last: &Snapshot) {
    let mut hidden = BTreeSet::from_iter(last.files.iter().map(|file| BString::from(&**file)));
    hidden.retain(|file| {
        let on_disk = work.worktree.file(file.as_ref());
        !work.files.contains(file) && on_disk.is_ok_and(|file| file.is_file())
    });
    for file in work.worktree.ignored_among(&hidden).unwrap_or_default() {
        work.left_out.insert(file.to_string(), LeftOut::Ignored);
    }
}

/// Passes on the unpushed commits that never got into their submodules here.
fn carry_packs(repo: &Repo, work: &mut Work, last: &Snapshot) -> Result<()> {
    if !repo.has_commit(last.commit)? {
        return Ok(());
    }
    let worktree = &work.worktree;
    let mut packs = Stash::read(repo, worktree, last.base, last.commit)?.packs;
    packs.retain(|path, _| !work.stash.packs.contains_key(path));
    if packs.is_empty() {
        return Ok(());
    }
    let mut lacking = worktree.submodules_of(work.stash.index_tree)?;
    lacking.extend(worktree.submodules_of(work.stash.work_tree)?);
    lacking.retain(|(path, commit)| {
        let submodule = worktree.submodule(path.as_ref());
        submodule.is_none_or(|submodule| !submodule.has(*commit))
    });
    packs.retain(|path, _| {
        let mut outermost = lacking.iter();
        outermost.any(|(outer, _)| path == outer || is_inside(path, outer))
    });
    if packs.is_empty() {
        return Ok(());
    }
    for file in last.left_out_as(LeftOut::SubmoduleLfs) {
        if packs.keys().any(|path| is_inside(file.as_bytes(), path)) {
            work.left_out.insert(file, LeftOut::SubmoduleLfs);
        }
    }
    work.stash.packs.extend(packs);
    work.commit = work.stash.write(worktree)?;
    Ok(())
}
