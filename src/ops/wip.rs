//! Work in progress: captured as a commit without touching the index or the work tree, and restored elsewhere.

use std::path::{Path, PathBuf};

use super::{Context, Reach, Tx, Written};
use crate::error::{Code, Error, Result};
use crate::git::{Git, Repo};
use crate::model::text::{count, listed};
use crate::model::*;
use crate::sync::snapshot_ref;

/// How many file names a snapshot's record lists. The commit holds them all.
const LISTED: usize = 1000;
/// Files up to this size are searched for credentials.
const SEARCHED: u64 = 1 << 20;

/// A commit that holds a work tree's changes, and that no ref names yet.
pub struct Work {
    commit: CommitId,
    base: Option<CommitId>,
    branch: Option<String>,
    files: Vec<String>,
    left_out: Vec<String>,
}

pub fn capture(cx: &Context, top: &Path) -> Result<Work> {
    let git = |args: &[&str]| Git::elsewhere(top, args).env("GIT_LITERAL_PATHSPECS", "1");
    let base: Option<CommitId> =
        git(&["rev-parse", "--verify", "--quiet", "HEAD"]).text().ok().and_then(|it| it.parse().ok());
    let status =
        git(&["status", "--porcelain", "-z", "--no-renames", "-uall", "--ignore-submodules=all"]).run()?;
    let (mut kept, mut files, mut left_out, mut size) = (Vec::new(), Vec::new(), Vec::new(), 0);
    // An entry that ends in a slash is another repository.
    for entry in status.split(|byte| *byte == 0).filter(|entry| entry.len() > 3 && !entry.ends_with(b"/")) {
        let (path, is_new) = (&entry[3..], matches!(entry[0], b'?' | b'A'));
        let name = String::from_utf8_lossy(path).into_owned();
        let file = top.join(gix::path::from_byte_slice(path).map_err(crate::git::Error::from)?);
        let length = file.symlink_metadata().ok().filter(|it| it.is_file()).map(|it| it.len());
        let holds_secret =
            || std::fs::read(&file).is_ok_and(|it| secret::find(&String::from_utf8_lossy(&it)).is_some());
        let by_content =
            length.is_some_and(|length| length <= SEARCHED) && !cx.options.allow_secret && holds_secret();
        if by_content || secret::is_credential_file(&name) && (is_new || length.is_some()) {
            left_out.push(name);
            continue;
        }
        size += length.unwrap_or(0);
        limits::SNAPSHOT.check(size.try_into().unwrap_or(usize::MAX))?;
        kept.extend(path.iter().chain(b"\0"));
        files.push(name);
    }
    files.dedup();
    if !left_out.is_empty() {
        cx.warn(format!("left out of the snapshot, since they look like credentials: {}", listed(&left_out)));
    }

    let scratch = tempfile::tempdir().map_err(Error::at(std::env::temp_dir()))?;
    let staging = |args: &[&str]| git(args).env("GIT_INDEX_FILE", scratch.path().join("index"));
    let parent = base.map(|base| base.to_string());
    staging(&["read-tree", parent.as_deref().unwrap_or("--empty")]).run()?;
    staging(&["update-index", "--add", "--remove", "--replace", "-z", "--stdin"]).stdin(kept).run()?;
    let tree = staging(&["write-tree"]).text()?;
    let mut commit = git(&["commit-tree", "--no-gpg-sign", "-m", "Work in progress", &tree]);
    for role in ["AUTHOR", "COMMITTER"] {
        commit = commit
            .env(&format!("GIT_{role}_NAME"), "git-handoff")
            .env(&format!("GIT_{role}_EMAIL"), "snapshot");
    }
    let commit = commit.args(parent.iter().flat_map(|parent| ["-p", parent])).text()?.parse()?;
    let branch = git(&["symbolic-ref", "--quiet", "--short", "HEAD"]).text().ok();
    files.truncate(LISTED);
    left_out.truncate(LISTED);
    Ok(Work { commit, base, branch, files, left_out })
}

impl Work {
    pub(super) fn record(&self, tx: &Tx<'_>) -> Snapshot {
        let (branch, files, left_out) = (self.branch.clone(), self.files.clone(), self.left_out.clone());
        Snapshot {
            commit: self.commit,
            base: self.base,
            branch,
            by: tx.actor.clone(),
            at: tx.now,
            files,
            left_out,
        }
    }

    /// Gives the commit its ref, which has to be there before the ledger speaks of it.
    pub(super) fn keep(&self, cx: &Context, subject: &str) -> Result<()> {
        if !cx.options.dry_run {
            cx.repo.set_ref(&snapshot_ref(subject, self.commit), self.commit.0, "snapshot")?;
        }
        Ok(())
    }

    pub(super) fn attach(&self, tx: &mut Tx<'_>, task: TaskId) -> Result<()> {
        tx.emit(Action::Snapshot { task, snapshot: self.record(tx) })?;
        self.keep(tx.cx, &task.to_string())
    }
}

/// Saves a task's work. Anyone may, so an agent that has stopped can be rescued without its help.
///
/// It is taken from `worktree`, or else this one; if that has no changes, from the owner's on this machine.
pub fn snapshot<'r>(cx: &'r Context, name: &str, worktree: Option<&Path>) -> Result<Written<'r, TaskId>> {
    let top = match worktree {
        Some(path) => find_worktree(cx, path)?,
        None => owners_worktree(cx, name)?.map_or_else(|| cx.repo.work_dir().map(Path::to_owned), Ok)?,
    };
    let work = capture(cx, &top)?;
    cx.write(Reach::Shared, &("snapshot", name, worktree), |tx| {
        let task = tx.task(name)?;
        if task.state == TaskState::Completed {
            return Err(Refusal::Closed { task: task.id, state: task.state }.into());
        }
        work.attach(tx, task.id).map(|()| task.id)
    })
}

fn owners_worktree(cx: &Context, name: &str) -> Result<Option<PathBuf>> {
    let ledger = cx.read()?.ledger;
    let me = cx.me(&ledger)?;
    let owner = super::names::task(&ledger, name)?
        .holder()
        .filter(|it| Some(*it) != me.as_ref())
        .map(|it| ledger.get(&it.id));
    let place = owner.transpose()?.flatten().and_then(|owner| owner.place);
    let there = cx.repo.work_dirs().into_iter().find(|top| Some(super::context::place_of(top)) == place);
    Ok(there.filter(|_| cx.repo.status().is_ok_and(|here| here.changes.is_empty())))
}

/// The top of the worktree of this repository that holds `path`.
pub fn find_worktree(cx: &Context, path: &Path) -> Result<PathBuf> {
    let real = cx.cwd.join(path).canonicalize().unwrap_or_default();
    let tops = cx
        .repo
        .work_dirs()
        .into_iter()
        .filter(|top| top.canonicalize().is_ok_and(|top| real.starts_with(top)));
    tops.max_by_key(|top| top.as_os_str().len()).ok_or_else(|| {
        Code::NotFound.error(
            format!("{} is not a worktree of this repository", path.display()),
            "see `git worktree list`",
        )
    })
}

pub fn check_clean(cx: &Context) -> Result<()> {
    cx.repo.work_dir()?;
    let changes = cx.repo.status()?.changes;
    let Some(first) = changes.first() else { return Ok(()) };
    let message = format!(
        "the work tree is not clean: it has {}, such as {}",
        count(changes.len(), "uncommitted change"),
        first.path
    );
    Err(Code::Refused.error(message, "commit or stash them, or run this in a new worktree"))
}

/// What `--checkout` did.
#[derive(serde::Serialize)]
pub struct Checkout {
    /// Absent if HEAD is detached.
    pub branch: Option<String>,
    pub commit: Option<CommitId>,
    pub files: usize,
}

/// Puts this worktree where a task's or a handoff's work stands, with any snapshot as uncommitted changes.
pub fn checkout(cx: &Context, task: Option<&Task>, handoff: Option<&Handoff>) -> Result<Option<Checkout>> {
    let last = task.and_then(|task| task.snapshots.last());
    // A snapshot from before the handoff has been overtaken by whatever the sender committed since.
    let snapshot =
        last.filter(|it| handoff.is_none_or(|handoff| it.at > handoff.sent || handoff.git.commit == it.base));
    let snapshot = snapshot.or(handoff.and_then(|handoff| handoff.snapshot.as_ref()));
    let named = task.and_then(|task| task.branch.as_deref());
    let (branch, base) = match (snapshot, handoff) {
        (Some(snapshot), _) => (snapshot.branch.as_deref(), snapshot.base),
        (None, Some(handoff)) => (handoff.git.branch.as_deref(), handoff.git.commit),
        (None, None) => (named, named.and_then(|branch| cx.repo.branch_tip(branch))),
    };
    let Some(wanted) = snapshot.map(|snapshot| snapshot.commit).or(base) else { return Ok(None) };
    if cx.repo.header(wanted.0)?.is_none() && (cx.pull().is_err() || cx.repo.header(wanted.0)?.is_none()) {
        let message = format!("the task is yours, but its commit {} is not in this clone", wanted.short());
        return Err(Code::Failed
            .error(message, "run `git fetch` once the sender has pushed, then this command again"));
    }
    let id = task
        .map(|task| task.id.to_string())
        .or(handoff.map(|handoff| handoff.id.to_string()))
        .unwrap_or_default();
    let own = format!("handoff/{id}");
    let mut branches: Vec<_> =
        branch.filter(|name| Repo::is_branch_name(name)).into_iter().chain([own.as_str()]).collect();
    let (mut base, mut snapshot) = (base, snapshot);
    // Work that has been committed since is never hidden behind an older state of the same files.
    let overtakes = |(name, tip): &(&str, CommitId)| {
        let Some(base) = base.filter(|base| base != tip && cx.repo.contains(*tip, *base)) else {
            return false;
        };
        let changed = cx
            .repo
            .git(["diff-tree", "-r", "-z", "--name-only", &base.to_string(), &tip.to_string()])
            .items();
        let touches =
            |it: &Snapshot| changed.is_ok_and(|changed| changed.iter().any(|file| it.files.contains(file)));
        *name == own || snapshot.is_none_or(|snapshot| snapshot.files.is_empty() || touches(snapshot))
    };
    if let Some((name, tip)) =
        branches.iter().rev().filter_map(|name| Some((*name, cx.repo.branch_tip(name)?))).find(overtakes)
    {
        let left = snapshot.take().filter(|snapshot| !snapshot.files.is_empty());
        cx.warn_all(left.map(|it| {
            format!(
                "{name} has newer work, so the snapshot is not applied; see `git show {}`",
                it.commit.short()
            )
        }));
        base = Some(tip);
        branches.insert(0, name);
    }
    if let Some(base) = base {
        switch(&cx.repo, &branches, base)?;
    }
    if let Some(snapshot) = snapshot {
        cx.repo
            .git(["read-tree", "-m", "-u"])
            .args(base.iter().chain([&snapshot.commit]).map(CommitId::to_string))
            .run()?;
        cx.repo.git(if base.is_some() { ["reset", "--quiet"] } else { ["read-tree", "--empty"] }).run()?;
    }
    Ok(Some(Checkout {
        branch: cx.repo.current_branch(),
        commit: base,
        files: snapshot.map_or(0, |it| it.files.len()),
    }))
}

/// Moves HEAD to `base`: on the first of `branches` that is free and would lose nothing, or else detached.
fn switch(repo: &Repo, branches: &[&str], base: CommitId) -> Result<()> {
    let in_use = repo.git(["worktree", "list", "--porcelain", "-z"]).items()?;
    let current = repo.current_branch();
    let usable = |name: &&str| {
        let free =
            current.as_deref() == Some(*name) || !in_use.contains(&format!("branch refs/heads/{name}"));
        free && repo.local_branch(name).is_none_or(|tip| repo.contains(base, tip))
    };
    let how = branches.iter().copied().find(usable).map_or(vec!["--detach"], |name| vec!["-C", name]);
    Ok(repo.git(["switch", "--quiet"]).args(how).args([base.to_string()]).run().map(drop)?)
}
