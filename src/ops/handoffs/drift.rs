//! How far the code and the task have moved since a handoff was written.

use std::collections::HashSet;

use crate::engine::{Context, Preparation, Transaction};
use crate::error::Result;
use crate::model::{CommitId, GitState, Handoff};
use crate::store::Ledger;

const LISTED: usize = 200;

/// What has changed since a handoff was written.
#[derive(Default)]
pub struct Drift {
    /// The commits on its branch since, but for the receiver's own: newest first, each with its
    /// subject.
    pub commits: Vec<(CommitId, String)>,
    /// The files that it refers to and that have changed or gone.
    pub paths: Vec<String>,
    pub gone: Vec<String>,
    pub task_edited: bool,
    /// It is a rescue, and its task has a snapshot that it does not tell of.
    pub newer_snapshot: bool,
    /// Its commit is not in this clone, so the code cannot be compared.
    pub unknown: bool,
}

pub fn drift(cx: &Context, ledger: &Ledger<'_>, handoff: &Handoff) -> Result<Drift> {
    let task = handoff
        .task
        .map(|id| ledger.find(&id))
        .transpose()?
        .flatten();
    let task_edited = task
        .as_ref()
        .zip(handoff.scope)
        .is_some_and(|(task, scope)| task.scope() != scope);
    let last_saved = task.as_ref().and_then(|task| task.snapshots.last());
    let told_of = handoff.snapshot.as_ref().map(|snapshot| snapshot.commit);
    let mut drift = Drift {
        task_edited,
        newer_snapshot: handoff.rescue
            && last_saved.is_some_and(|last| Some(last.commit) != told_of),
        ..Drift::default()
    };
    let Some(then) = handoff.git.commit else {
        return Ok(drift);
    };
    if !cx.repo.has_commit(then)? {
        return Ok(Drift {
            unknown: true,
            ..drift
        });
    }
    let mut watched = handoff.git.referenced.clone();
    watched.extend(
        handoff
            .git
            .changed
            .iter()
            .filter_map(|path| path.parse().ok()),
    );
    watched.extend(task.into_iter().flat_map(|task| task.paths));

    let mut tips = senders_tips(cx, handoff);
    // After an amend or a rebase, the remote's branch has what the sender replaced.
    let known = handoff.snapshot.as_ref().and_then(|sent| sent.known_tip);
    let replaced = known.filter(|known| !cx.repo.contains(*known, then));
    tips.retain(|tip| Some(*tip) != replaced && !cx.repo.contains(then, *tip));
    if tips.is_empty() {
        return Ok(drift);
    }
    let own = receivers_commits(cx, ledger, handoff)?;
    let mut listed = HashSet::new();
    for tip in tips {
        let mut commits = cx.repo.subjects(then, tip, LISTED + own.len())?;
        let mut files = cx.repo.changed_files(then, tip)?;
        if commits.iter().any(|(id, _)| own.contains(id)) {
            commits.retain(|(id, _)| !own.contains(id));
            let others = Vec::from_iter(commits.iter().map(|(id, _)| *id));
            let changed_by_others = cx.repo.files_changed_by(&others)?;
            files.retain(|file| changed_by_others.contains(&file.path));
        }
        for commit in commits.into_iter().take(LISTED) {
            if !drift.commits.contains(&commit) {
                drift.commits.push(commit);
            }
        }
        for file in files {
            if watched
                .iter()
                .any(|path| path.covers(&file.path, cx.repo.case()))
                && listed.insert(file.path.clone())
            {
                if file.is_gone {
                    drift.gone.push(file.path.clone());
                }
                drift.paths.push(file.path);
            }
        }
    }
    Ok(drift)
}

/// Where the sender's work may have got to. In another clone, a local branch of the same name is
/// the receiver's own, and so is HEAD in another worktree.
fn senders_tips(cx: &Context, handoff: &Handoff) -> Vec<CommitId> {
    let GitState { branch, clone, .. } = &handoff.git;
    let mut tips = match branch {
        Some(branch) if clone.is_none_or(|clone| clone == cx.clone_place().sum()) => {
            cx.repo.branch_tips(branch)
        }
        Some(branch) => cx.repo.remote_branches(branch),
        None => Vec::new(),
    };
    if tips.is_empty() && was_sent_here(cx, handoff) {
        tips.extend(cx.repo.head());
    }
    tips.dedup();
    tips
}

fn was_sent_here(cx: &Context, handoff: &Handoff) -> bool {
    let sent_from = handoff.git.worktree;
    sent_from.is_some() && sent_from == cx.place().map(|place| place.sum())
}

/// The commits made in this worktree, unless the sender made them. Authors do not tell, since
/// agents commit under their user's name.
fn receivers_commits(
    cx: &Context,
    ledger: &Ledger<'_>,
    handoff: &Handoff,
) -> Result<HashSet<CommitId>> {
    if cx.me(ledger)?.as_ref() == Some(&handoff.from) {
        return Ok(HashSet::new());
    }
    if handoff.git.worktree.is_some() && !was_sent_here(cx, handoff) {
        return Ok(cx.repo.made_here());
    }
    // Where both work in one worktree, it is the sender's until the handoff is accepted.
    let noted = std::fs::read_to_string(cx.repo.local_path(&acceptance_file(handoff)));
    let Some(accepted_at) = noted.ok().and_then(|id| id.parse().ok()) else {
        return Ok(HashSet::new());
    };
    let mut made = cx.repo.made_here();
    if let Some(then) = handoff.git.commit {
        for (earlier, _) in cx.repo.subjects(then, accepted_at, made.len())? {
            made.remove(&earlier);
        }
    }
    Ok(made)
}

fn acceptance_file(handoff: &Handoff) -> String {
    format!("accepted/{}", handoff.id)
}

/// Notes where HEAD stands when a handoff is first accepted in the worktree that it came from.
pub fn note_acceptance(tx: &mut Transaction<'_>, handoff: &Handoff) {
    if handoff.accepted.is_none()
        && was_sent_here(tx.cx, handoff)
        && let Some(head) = tx.cx.repo.head()
    {
        tx.prepare(Preparation::Remember {
            name: acceptance_file(handoff),
            content: head.to_string(),
        });
    }
}
