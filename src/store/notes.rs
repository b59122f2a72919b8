//! `refs/notes/handoff`. The ledger's `notes/` folder is already a notes tree, so the ref only has
//! to point at it.

use std::time::Duration;

use super::history::Commit;
use super::layout::Filed;
use super::ledger::Ledger;
use super::refs::NOTES;
use super::transact::Backoff;
use crate::error::{Error, Result};
use crate::git::{Files, Kind, ObjectId, Repo, Swap};
use crate::model::NoteKey;

/// How the message of a notes commit begins.
pub const MESSAGE: &str = "Notes from the handoff ledger";

/// The tree that the notes should have, unless there have never been any.
fn wanted(ledger: &Ledger<'_>, present: Option<ObjectId>) -> Result<Option<ObjectId>> {
    let tree = Files::new(ledger.repo(), ledger.commit().map(|commit| commit.tree))
        .original(NoteKey::FOLDER)?;
    if tree.is_none() && present.is_some() {
        return Ok(Some(ledger.repo().stage(Kind::Tree, Vec::new())?));
    }
    Ok(tree)
}

fn tree(repo: &Repo, notes: Option<ObjectId>) -> Option<ObjectId> {
    Commit::read(repo, notes?).ok().map(|commit| commit.tree)
}

pub fn are_current(ledger: &Ledger<'_>) -> Result<bool> {
    let present = ledger.repo().read_ref(NOTES)?;
    Ok(wanted(ledger, present)? == tree(ledger.repo(), present))
}

/// Brings the notes in line with the ledger as it now stands.
pub fn refresh(repo: &Repo) -> Result<()> {
    // The ledger is read again after each move, in case a racer's newer notes were overwritten.
    let mut backoff = Backoff::new(Duration::from_millis(1), Duration::from_millis(50));
    for _ in 0..12 {
        let ledger = Ledger::stored(repo)?;
        let present = repo.read_ref(NOTES)?;
        match on_top_of(&ledger, present)? {
            Some(notes) if Some(notes) != present => {
                if !matches!(repo.swap(NOTES, present, notes, "regenerate")?, Swap::Done) {
                    backoff.pause();
                }
            }
            _ => return Ok(()),
        }
    }
    Err(Error::Locked(repo.lock_path(NOTES)))
}

fn message(ledger: &Ledger<'_>) -> String {
    match ledger.format().epoch {
        0 => format!("{MESSAGE}\n"),
        epoch => format!("{MESSAGE}, epoch {epoch}\n"),
    }
}

/// Whether the history of `notes` is known to hold nothing that has been erased from `ledger`.
pub fn may_follow(ledger: &Ledger<'_>, notes: ObjectId) -> bool {
    let commit = || ledger.repo().parse_commit(notes);
    ledger.format().epoch == 0 || commit().is_ok_and(|commit| commit.message == message(ledger))
}

/// A notes commit for `ledger` that follows `parent`, or `parent` itself if that is already right.
pub fn on_top_of(ledger: &Ledger<'_>, parent: Option<ObjectId>) -> Result<Option<ObjectId>> {
    let repo = ledger.repo();
    let old = tree(repo, parent.filter(|parent| may_follow(ledger, *parent)));
    let Some(tree) = wanted(ledger, parent)?.filter(|tree| Some(*tree) != old) else {
        return Ok(parent);
    };
    let author = gix::actor::Signature {
        name: "git-handoff".into(),
        email: "".into(),
        time: gix::date::Time::now_utc(),
    };
    Ok(Some(repo.stage_object(&gix::objs::Commit {
        tree,
        // A parent that cannot be read, or is of an earlier epoch, is left behind.
        parents: old.and(parent).into_iter().collect(),
        committer: author.clone(),
        author,
        encoding: None,
        message: message(ledger).into(),
        extra_headers: Vec::new(),
    })?))
}
