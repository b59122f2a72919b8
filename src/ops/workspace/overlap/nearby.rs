//! Who else has changed the files that the caller is working on.
//!
//! Other worktrees are asked about those files alone, so this costs no more in a large project than
//! in a small one.

use std::cmp::Reverse;

use gix::bstr::BString;

use super::locate::{self, Owned, WorkCopy};
use super::{changes, compare};
use crate::engine::Context;
use crate::error::Result;
use crate::git::{CheckedOut, Status};
use crate::model::Sum;
use crate::store::Ledger;
use crate::warning::{Overlapping, Warning};

/// How many of the caller's files are looked for elsewhere.
const MOST_FILES: usize = 500;
/// How many of the overlaps that an agent has heard of are remembered, the latest.
const REMEMBERED: usize = 2000;

/// A moment at which the caller did not ask, and so hears of each overlap only once.
#[derive(Clone, Copy)]
pub enum Occasion {
    Edit,
    Commit,
}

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
/// have not heard on such an occasion. A conflict is news even where the overlap was not.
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
    if found.is_empty() {
        return Ok(Vec::new());
    }
    let me = cx
        .me(ledger)?
        .map(|me| me.id.to_string())
        .unwrap_or_default();
    let place = cx
        .place()
        .map(|place| place.sum().to_string())
        .unwrap_or_default();
    let file = format!("shown/overlaps-{}", Sum::derived(&[&me, &place]));
    let remembered = std::fs::read_to_string(cx.repo.local_path(&file)).unwrap_or_default();
    let mut heard = Vec::from_iter(remembered.lines().map(str::to_owned));
    let heard_before = heard.len();
    found.retain(|overlap| {
        let known = heard.len();
        for key in keys_of(overlap, occasion) {
            if !heard.contains(&key) {
                heard.push(key);
            }
        }
        heard.len() > known
    });
    if heard.len() > heard_before {
        let latest = &heard[heard.len().saturating_sub(REMEMBERED)..];
        // If this fails, they hear it twice.
        let _ = cx.repo.write_local(&file, latest.join("\n").as_bytes());
    }
    Ok(found.into_iter().map(Warning::Overlap).collect())
}

fn keys_of(overlap: &Overlapping, occasion: Occasion) -> impl Iterator<Item = String> {
    let occasion = match occasion {
        Occasion::Edit => "edit",
        Occasion::Commit => "commit",
    };
    let touched = overlap.paths.iter().map(|path| ("touches", path));
    let conflicts = overlap.conflicts.iter().map(|path| ("conflicts", path));
    let task = overlap.task.body();
    touched
        .chain(conflicts)
        .map(move |(how, path)| Sum::derived(&[occasion, task, how, path]).to_string())
}

/// The caller's worktree, and every other copy of the code in which a task is being worked on.
struct Neighbours {
    own: WorkCopy,
    others: Vec<WorkCopy>,
}

impl Neighbours {
    fn find(cx: &Context, ledger: &Ledger<'_>) -> Result<Option<Self>> {
        let (Ok(worktree), Some(head)) = (cx.repo.worktree(), cx.repo.head()) else {
            return Ok(None);
        };
        let tasks = locate::owned_tasks(ledger)?;
        if tasks.is_empty() {
            return Ok(None);
        }
        let is_here = |copy: &WorkCopy| {
            copy.checkout
                .as_ref()
                .is_some_and(|checkout| checkout.worktree.top == worktree.top)
        };
        let (mut own, others): (Vec<_>, Vec<_>) = locate::locate(ledger, &tasks)?
            .copies
            .into_iter()
            .partition(is_here);
        if others.is_empty() {
            return Ok(None);
        }
        let own = own.pop().unwrap_or_else(|| WorkCopy {
            tasks: Vec::new(),
            tip: head,
            checkout: Some(CheckedOut {
                worktree,
                head,
                branch: cx.repo.current_branch(),
            }),
            target: cx.repo.main_branch(),
        });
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
        let files = &files[..files.len().min(MOST_FILES)];
        let mut all = changes::read(cx, self.others, Some(files));
        all.retain(|other| !other.all().is_empty());
        if all.is_empty() {
            return Ok(Vec::new());
        }
        let mut own = changes::read(cx, vec![self.own], Some(files)).remove(0);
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
            for Owned { task, owner, .. } in &all[collision.pair[0]].copy.tasks {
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
