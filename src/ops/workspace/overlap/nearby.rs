//! Who else has changed the files that the caller is working on.
//!
//! Other worktrees are asked about those files alone, so this costs no more in a large project than
//! in a small one.

use std::cmp::Reverse;

use gix::bstr::BString;

use super::heard::{self, Occasion};
use super::locate::{self, Owned, WorkCopy};
use super::{changes, compare};
use crate::engine::Context;
use crate::error::Result;
use crate::git::Status;
use crate::store::Ledger;
use crate::warning::{Overlapping, Warning};

/// A warning for each task that overlaps the work in the caller's worktree.
pub fn at_the_start(cx: &Context, ledger: &Ledger<'_>, status: &Status) -> Result<Vec<Warning>> {
    let Some(Neighbours { own, others }) = Neighbours::find(cx, ledger)? else {
        return Ok(Vec::new());
    };
    let mut files = Vec::from_iter(status.changes.iter().map(|change| change.path.clone()));
    let own = changes::committed(cx, vec![own], None).remove(0);
    files.extend(own.committed.iter().map(BString::to_string));
    let found = Neighbours {
        own: own.copy,
        others,
    }
    .overlapping(cx, ledger, &files, None)?;
    Ok(found.into_iter().map(Warning::Overlap).collect())
}

/// The same for files that the caller is about to edit or has just committed, but only what they
/// have not heard on such an occasion.
pub fn news(
    cx: &Context,
    ledger: &Ledger<'_>,
    files: &[String],
    occasion: Occasion,
) -> Result<Vec<Warning>> {
    let Some(neighbours) = Neighbours::find(cx, ledger)? else {
        return Ok(Vec::new());
    };
    let mut found = neighbours.overlapping(cx, ledger, files, Some(occasion))?;
    if !found.is_empty() {
        found = heard::take_news(cx, cx.me(ledger)?, found, occasion);
    }
    Ok(found.into_iter().map(Warning::Overlap).collect())
}

/// The caller's worktree, and every other copy of the code in which a task is being worked on.
struct Neighbours {
    own: WorkCopy,
    others: Vec<WorkCopy>,
}

impl Neighbours {
    fn find(cx: &Context, ledger: &Ledger<'_>) -> Result<Option<Self>> {
        let tasks = locate::owned_tasks(ledger)?;
        if tasks.is_empty() {
            return Ok(None);
        }
        let Some(here) = cx.repo.checkout() else {
            return Ok(None);
        };
        let is_here = |copy: &WorkCopy| {
            copy.checkout
                .as_ref()
                .is_some_and(|checkout| checkout.worktree.top == here.worktree.top)
        };
        let (mut own, mut others): (Vec<_>, Vec<_>) = locate::locate(ledger, &tasks)?
            .copies
            .into_iter()
            .partition(is_here);
        let own = own.pop().unwrap_or_else(|| WorkCopy {
            tasks: Vec::new(),
            tip: here.head,
            checkout: Some(here),
            target: cx.repo.main_branch(),
        });
        others.retain(|other| !other.shares_a_task_with(&own));
        if others.is_empty() {
            return Ok(None);
        }
        Ok(Some(Self { own, others }))
    }

    /// The tasks that have changed some of `files`, those that would conflict first.
    fn overlapping(
        self,
        cx: &Context,
        ledger: &Ledger<'_>,
        files: &[String],
        occasion: Option<Occasion>,
    ) -> Result<Vec<Overlapping>> {
        let files = &files[..files.len().min(changes::MOST_FILES)];
        let mut all = changes::read_among(cx, self.others, files);
        all.retain(|other| !other.all().is_empty());
        if all.is_empty() {
            return Ok(Vec::new());
        }
        let mut own = changes::read_among(cx, vec![self.own], files).remove(0);
        match occasion {
            Some(Occasion::Edit) => own
                .uncommitted
                .extend(files.iter().map(|file| file.as_str().into())),
            Some(Occasion::Commit) => own
                .committed
                .extend(files.iter().map(|file| file.as_str().into())),
            None => {}
        }
        let position = all.len();
        all.push(own);

        let me = cx.me(ledger)?;
        let mut found = Vec::new();
        for collision in
            compare::collisions(cx, &all, (0..position).map(|other| [other, position]))?
        {
            for Owned { task, owner, .. } in all[collision.pair[0]].copy.latest_of_each_owner() {
                let [paths, conflicts] = collision.lists();
                found.push(Overlapping {
                    task: task.id,
                    title: task.title.clone(),
                    owner: (Some(owner) != me.as_ref()).then(|| owner.name.clone()),
                    paths,
                    conflicts,
                });
            }
        }
        found.sort_by_key(|overlap| Reverse(overlap.conflicts.len()));
        Ok(found)
    }
}
