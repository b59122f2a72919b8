//! Refs that other tools have made to our commits, and that would keep an erased text within reach:
//! the backups of `git filter-branch`, the replacements of `git filter-repo`, and what
//! `git push --mirror` has copied to a remote.

use super::remote::{BRANCH, Remote, WIP_BRANCHES};
use crate::error::Result;
use crate::git::{ObjectId, Repo, StashPart};
use crate::store::history::Commit;
use crate::store::{TRACKING, is_our_ref, notes};

const BACKUPS: &str = "refs/original/";
const REPLACEMENTS: &str = "refs/replace/";

pub fn stray_refs(repo: &Repo) -> Result<Vec<(String, ObjectId)>> {
    let mut refs = [repo.list_refs(BACKUPS)?, repo.list_refs(REPLACEMENTS)?].concat();
    refs.retain(|(name, id)| is_stray(repo, name, *id));
    // `git filter-repo` makes a branch of each remote-tracking one.
    if repo.work_dir().is_ok() && Remote::configured(repo).is_some() {
        refs.extend(repo.read_ref(BRANCH)?.map(|id| (BRANCH.to_owned(), id)));
        refs.extend(repo.list_refs(WIP_BRANCHES)?);
    }
    Ok(refs)
}

pub(super) fn delete_here(repo: &Repo) -> Result<()> {
    let refs = stray_refs(repo)?;
    Ok(repo.delete_refs(refs.iter().map(|(name, _)| (name.as_str(), None)))?)
}

pub(super) fn delete_there(repo: &Repo, remote: &Remote) -> Result<()> {
    let mut refs = remote.list_refs(repo, &[BACKUPS, REPLACEMENTS, TRACKING])?;
    refs.retain(|(name, id)| name.starts_with(TRACKING) || is_stray(repo, name, *id));
    let deletions = Vec::from_iter(refs.into_iter().map(|(name, _)| (name, None)));
    remote.push_refs(repo, &deletions)
}

fn is_stray(repo: &Repo, name: &str, id: ObjectId) -> bool {
    match name.strip_prefix(BACKUPS) {
        Some(original) => is_our_ref(original) || is_our_commit(repo, id),
        None => name.starts_with(REPLACEMENTS) && is_our_commit(repo, id),
    }
}

fn is_our_commit(repo: &Repo, id: ObjectId) -> bool {
    let is_here = matches!(repo.header(id), Ok(Some(_)));
    let is_work_or_notes = |commit: gix::objs::Commit| {
        StashPart::of(&commit).is_some() || commit.message.starts_with(notes::MESSAGE.as_bytes())
    };
    is_here
        && (Commit::read(repo, id).is_ok_and(|commit| commit.is_ledgers(repo))
            || repo.parse_commit(id).is_ok_and(is_work_or_notes))
}
