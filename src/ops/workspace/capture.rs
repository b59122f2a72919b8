//! Deciding what of a worktree goes into a snapshot, and storing that. Whatever `git status` shows
//! is either carried or named as left out. The index and the work tree are not touched.

use std::collections::{BTreeMap, BTreeSet};

use gix::bstr::{BStr, BString};

use super::submodules::path_in;
use crate::document;
use crate::engine::Context;
use crate::error::{Error, Result};
use crate::git::{
    Change, Kind, ObjectId, Repo, Staged, Stash, Status, Unpushed, Unstaged, Worktree,
};
use crate::model::{Branch, CommitId, LeftOut, Snapshot, limits, secret};

/// Files up to this size are read, to look for credentials and for the message.
const SEARCHED: u64 = 1 << 20;
/// How many files the refusal of an oversized snapshot names.
const LARGEST: usize = 5;

/// A commit that holds a work tree's changes, and that no ref names yet.
#[derive(Clone)]
pub struct Work {
    pub(super) worktree: Worktree,
    pub(super) commit: CommitId,
    /// What the commit holds.
    pub(super) stash: Stash,
    pub(super) branch: Option<Branch>,
    pub(super) files: BTreeSet<BString>,
    pub(super) left_out: BTreeMap<String, LeftOut>,
}

struct Capture<'a> {
    cx: &'a Context,
    worktree: &'a Worktree,
    message: Option<&'a str>,
    left_out: BTreeMap<String, LeftOut>,
}

/// Stores the changes of a worktree. A file that holds just the text of `message` stays behind.
pub fn capture(cx: &Context, worktree: Worktree, message: Option<&str>) -> Result<Work> {
    let status = worktree.status()?;
    capture_changes(cx, worktree, status, message)
}

/// The same for only the changes that `status` lists.
pub fn capture_changes(
    cx: &Context,
    worktree: Worktree,
    status: Status,
    message: Option<&str>,
) -> Result<Work> {
    let Status {
        head,
        branch,
        changes,
        ..
    } = status;
    let mut capture = Capture {
        cx,
        worktree: &worktree,
        message: message.map(str::trim).filter(|text| !text.is_empty()),
        left_out: BTreeMap::new(),
    };
    let carried = capture.choose(changes)?;
    capture.check_size(&carried)?;
    let mut stash = Stash::take(&cx.repo, &worktree, head, &carried)?;
    let trees = BTreeSet::from([stash.base_tree, stash.index_tree, stash.work_tree]);
    stash.packs = capture.pack_submodules(&worktree, "".into(), head, trees)?;

    let files = stash.paths(&worktree)?;
    let mut left_out = capture.left_out;
    // Git skips a name that it takes for its own folder's, and reports success.
    for change in carried {
        if !change.is_tracked() && !files.contains(&change.raw) {
            left_out.insert(change.path, LeftOut::Unstorable);
        }
    }
    if let Some(command) = worktree.unfinished_command() {
        left_out.insert(command.to_owned(), LeftOut::UnfinishedCommand);
    }
    Ok(Work {
        commit: stash.write(&worktree)?,
        stash,
        worktree,
        branch,
        files,
        left_out,
    })
}

/// Those of a worktree's changes that a snapshot would carry.
pub fn changes_fit_to_share(
    cx: &Context,
    worktree: &Worktree,
    changes: Vec<Change>,
) -> Result<Vec<Change>> {
    let mut capture = Capture {
        cx,
        worktree,
        message: None,
        left_out: BTreeMap::new(),
    };
    capture.choose(changes)
}

/// The commits up to `tip`, which no worktree has checked out.
pub fn capture_commit(cx: &Context, branch: Option<Branch>, tip: CommitId) -> Result<Work> {
    let worktree = cx.repo.worktree()?;
    let stash = Stash::clean(&cx.repo, Some(tip))?;
    Ok(Work {
        commit: stash.write(&worktree)?,
        stash,
        worktree,
        branch,
        files: BTreeSet::new(),
        left_out: BTreeMap::new(),
    })
}

impl Capture<'_> {
    /// The changes that travel.
    fn choose(&mut self, mut changes: Vec<Change>) -> Result<Vec<Change>> {
        for change in &changes {
            if let Some(why) = self.reason_to_leave(change)? {
                self.left_out.insert(change.path.clone(), why);
            }
            if change.has_edits_inside
                && let Some(submodule) = self.worktree.submodule(change.raw.as_ref())
            {
                for inner in submodule.0.status()?.changes {
                    let path = format!("{}/{}", change.path, inner.path);
                    self.left_out.insert(path, LeftOut::InSubmodule);
                }
            }
        }
        // A removal holds nothing that could leak.
        changes.retain(|change| change.is_removal() || !self.left_out.contains_key(&change.path));
        Ok(changes)
    }

    fn reason_to_leave(&self, change: &Change) -> Result<Option<LeftOut>> {
        if change.is_removal() {
            return Ok(None);
        }
        let path = change.raw.as_ref();
        if change.unstaged == Unstaged::Repository
            || (self.worktree.submodule(path).is_some() && !self.worktree.is_registered(path))
        {
            return Ok(Some(LeftOut::Repository));
        }
        if secret::is_credential_file(&change.path) {
            return Ok(Some(LeftOut::Credential));
        }
        let on_disk = self.small_file(change)?;
        if let (Some(message), Some(content)) = (self.message, &on_disk)
            && document::decode(content).is_some_and(|text| text.trim() == message)
        {
            return Ok(Some(LeftOut::Message));
        }
        let mut versions = on_disk.into_iter().chain(self.small_staged(change));
        let has_secret = !self.cx.allows_secrets()
            && versions.any(|content| secret::find(&String::from_utf8_lossy(&content)).is_some());
        Ok(has_secret.then_some(LeftOut::Credential))
    }

    fn small_file(&self, change: &Change) -> Result<Option<Vec<u8>>> {
        if !(1..=SEARCHED).contains(&self.size_on_disk(change)?) {
            return Ok(None);
        }
        let file = self.worktree.file(change.raw.as_ref())?;
        std::fs::read(&file).map(Some).map_err(Error::at(&file))
    }

    fn small_staged(&self, change: &Change) -> Option<Vec<u8>> {
        match change.staged {
            Staged::Changed(entry) if (1..=SEARCHED).contains(&self.size_staged(change)) => {
                self.cx.repo.read(entry.id, Kind::Blob, limits::RECORD).ok()
            }
            _ => None,
        }
    }

    /// Nothing, for a link or a folder.
    fn size_on_disk(&self, change: &Change) -> Result<u64> {
        if change.is_removal() || change.unstaged == Unstaged::Removed {
            return Ok(0);
        }
        let found = self.worktree.file(change.raw.as_ref())?.symlink_metadata();
        Ok(found
            .ok()
            .filter(|found| found.is_file())
            .map_or(0, |found| found.len()))
    }

    fn size_staged(&self, change: &Change) -> u64 {
        let Staged::Changed(entry) = change.staged else {
            return 0;
        };
        let header = self.cx.repo.header(entry.id).ok().flatten();
        header.map_or(0, |(_, size)| size)
    }

    /// What Git LFS stores does not count, since the snapshot holds only its pointers.
    fn check_size(&self, changes: &[Change]) -> Result<()> {
        let mut sizes = Vec::new();
        for change in changes {
            let mut size = self.size_staged(change);
            if change.unstaged == Unstaged::Changed {
                size += self.size_on_disk(change)?;
            }
            sizes.push((size, change));
        }
        let total = |sizes: &[(u64, &Change)]| sizes.iter().map(|(size, _)| size).sum::<u64>();
        let most = limits::SNAPSHOT.most as u64;
        if total(&sizes) > most && self.cx.repo.config("filter.lfs.clean").is_some() {
            let paths = changes.iter().map(|change| change.raw.clone()).collect();
            let in_lfs = self.worktree.in_lfs(&paths)?;
            sizes.retain(|(_, change)| !in_lfs.contains(&change.raw));
        }
        if total(&sizes) <= most {
            return Ok(());
        }
        sizes.sort_by_key(|(size, _)| std::cmp::Reverse(*size));
        let largest = sizes.iter().take(LARGEST);
        Err(Error::SnapshotTooLarge {
            size: total(&sizes),
            largest: largest
                .map(|(size, change)| (change.path.clone(), *size))
                .collect(),
        })
    }

    /// The commits that the receiver could fetch from nowhere, for each submodule of `trees` and
    /// each inside those. `folder` is where `above` is, and `head` is its commit.
    fn pack_submodules(
        &mut self,
        above: &Worktree,
        folder: &BStr,
        head: Option<CommitId>,
        trees: BTreeSet<ObjectId>,
    ) -> Result<BTreeMap<BString, ObjectId>> {
        let mut packs = BTreeMap::new();
        for (path, commits) in submodule_commits(above, head, trees)? {
            let Some(submodule) = above.submodule(path.as_ref()) else {
                continue;
            };
            let full_path = path_in(folder, path.as_ref());
            let own = submodule.head();
            packs.extend(self.pack_submodules(
                &submodule.0,
                full_path.as_ref(),
                own.map(CommitId),
                BTreeSet::from_iter(own),
            )?);
            let mut unpushed = submodule.unpushed(&commits.all(), limits::SNAPSHOT)?;
            if let Unpushed::TooLarge = unpushed {
                let path = full_path.to_string();
                self.left_out.insert(path, LeftOut::SubmoduleCommits);
                if !commits.earlier.is_empty() {
                    unpushed = submodule.unpushed(&commits.present, limits::SNAPSHOT)?;
                }
            }
            let Unpushed::Pack(pack) = unpushed else {
                continue;
            };
            // The pack then serves only a receiver who has the repository already.
            if !above.is_registered(path.as_ref()) {
                self.left_out
                    .insert(full_path.to_string(), LeftOut::Repository);
            }
            for file in submodule.unpushed_in_lfs(&commits.present)? {
                let file = path_in(full_path.as_ref(), file.as_ref()).to_string();
                self.left_out.insert(file, LeftOut::SubmoduleLfs);
            }
            packs.insert(full_path, self.worktree.write_blob(pack)?);
        }
        Ok(packs)
    }
}

/// Where one submodule stands, and where unpushed commits of the project above have put it.
#[derive(Default)]
struct SubmoduleCommits {
    present: Vec<ObjectId>,
    earlier: Vec<ObjectId>,
}

impl SubmoduleCommits {
    fn all(&self) -> Vec<ObjectId> {
        [&self.present[..], &self.earlier].concat()
    }
}

fn submodule_commits(
    above: &Worktree,
    head: Option<CommitId>,
    trees: BTreeSet<ObjectId>,
) -> Result<BTreeMap<BString, SubmoduleCommits>> {
    let mut all: BTreeMap<BString, SubmoduleCommits> = BTreeMap::new();
    for tree in trees {
        for (path, commit) in above.submodules_of(tree)? {
            all.entry(path).or_default().present.push(commit);
        }
    }
    if let Some(head) = head
        && !all.is_empty()
    {
        for (path, commit) in above.unpushed_moves(head)? {
            if let Some(commits) = all.get_mut(&path)
                && !commits.present.contains(&commit)
            {
                commits.earlier.push(commit);
            }
        }
    }
    Ok(all)
}

impl Work {
    /// Whether some submodule is at a commit that its remotes lack.
    pub(super) fn needs_submodule_commits(&self) -> bool {
        let mut reasons = self.left_out.values();
        !self.stash.packs.is_empty() || reasons.any(|why| *why == LeftOut::SubmoduleCommits)
    }

    /// Whether a snapshot holds just this.
    pub fn is_the_same_as(&self, repo: &Repo, snapshot: &Snapshot) -> bool {
        let saved = Stash::read(repo, &self.worktree, snapshot.base, snapshot.commit);
        saved.is_ok_and(|saved| saved == self.stash)
    }

    pub fn is_whole(&self) -> bool {
        self.left_out.is_empty()
    }

    pub fn has_files(&self) -> bool {
        !self.files.is_empty()
    }

    pub fn file_names(&self) -> Vec<String> {
        self.files.iter().map(ToString::to_string).collect()
    }

    /// Whether `path` is the file that the message came from.
    pub fn is_message(&self, path: &str) -> bool {
        self.left_out.get(path) == Some(&LeftOut::Message)
    }
}
