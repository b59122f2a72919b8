//! A copy of the ledger's history with every version scrubbed. Each object is read once, and what
//! holds none of the texts keeps its id.

use std::collections::HashMap;

use gix::bstr::{BString, ByteSlice};

use super::change;
use super::history::{self, Commit, History};
use super::layout::{CHANGE, Filed};
use super::scrub::{FileScrubber, Found};
use crate::error::Result;
use crate::git::{self, Files, Kind, ObjectId, Repo};
use crate::model::{AliasKey, Event, NameKey, Refusal, Scrubber, limits};

/// How much is kept in memory before it is written as a pack.
const PACK_SIZE: usize = 48 << 20;
/// Our own folders are far shallower, and a fetched tree may nest without end.
const DEEPEST: usize = 64;

pub struct Rewriter<'r> {
    repo: &'r Repo,
    files: FileScrubber,
    /// The copy of each commit that has been seen, and of each tree and file.
    commits: HashMap<ObjectId, ObjectId>,
    copies: HashMap<ObjectId, ObjectId>,
    /// The trees and files that were first seen in the commit at hand.
    recent: Vec<ObjectId>,
    /// The first tip that was gone through, at which later walks stop.
    done: Option<ObjectId>,
}

impl<'r> Rewriter<'r> {
    pub fn new(repo: &'r Repo, scrubber: Scrubber) -> Self {
        Self {
            repo,
            files: FileScrubber::new(scrubber),
            commits: HashMap::new(),
            copies: HashMap::new(),
            recent: Vec::new(),
            done: None,
        }
    }

    pub fn scrubber(&mut self) -> &mut Scrubber {
        &mut self.files.scrubber
    }

    /// Where the texts have stood in what it has been through.
    pub fn found(&self) -> &Found {
        &self.files.found
    }

    /// The text of some events without the texts, if it changes.
    pub fn scrub_change(&mut self, change: &[u8]) -> Option<Vec<u8>> {
        self.files.scrub(CHANGE, change)
    }

    /// Writes the copy of `tip`, and returns it. A second call copies only what is new.
    pub fn rewrite(&mut self, tip: ObjectId) -> Result<ObjectId> {
        for (position, commit) in self.unseen(tip)?.into_iter().enumerate() {
            let copy = self.copy_commit(&commit)?;
            self.commits.insert(commit.id, copy);
            if position % 256 == 0 && self.repo.staged_size() > PACK_SIZE {
                self.repo.flush(copy)?;
            }
        }
        let copy = self.copy_of(tip);
        self.repo.flush(copy)?;
        Ok(copy)
    }

    /// Looks through the history of `tip` and keeps no copy, nor anything else that is staged.
    /// Returns whether a rewrite would change one of the commits that are new to it.
    pub fn survey(&mut self, tip: ObjectId) -> Result<bool> {
        let mut would_change = false;
        for commit in self.unseen(tip)? {
            let text = self.repo.read(commit.id, Kind::Commit, limits::RECORD)?;
            let message = text.split_once_str("\n\n").unwrap_or_default().1;
            would_change |= self.files.scrubber.scrub_bytes(message).is_some();
            would_change |= self.scrub_version(commit.tree)? != commit.tree;
            self.repo.discard_staged();
            self.commits.insert(commit.id, commit.id);
        }
        Ok(would_change)
    }

    /// The events of a commit, scrubbed. Commits have to come oldest first.
    pub fn events(&mut self, commit: &Commit) -> Result<Vec<Event>> {
        if self.files.scrubber.is_empty() || commit.change(self.repo)?.is_empty() {
            return commit.events(self.repo);
        }
        let tree = self.scrub_version(commit.tree)?;
        change::decode_events(commit.id, &change::change_in(self.repo, tree)?)
    }

    /// Stages a scrubbed copy of one commit that has no parents.
    pub fn without_history(&mut self, id: ObjectId) -> Result<ObjectId> {
        let copy = self.copy_commit(&Commit::read(self.repo, id)?)?;
        self.repo.copy_commit(copy, |copy| {
            copy.parents.clear();
            copy.extra_headers.clear();
            Ok(())
        })
    }

    /// Gives back most of the memory. The next commit that is new has all of its files read.
    pub fn shrink(&mut self) {
        self.copies = HashMap::new();
    }

    /// The commits of `tip` that have no copy yet, oldest first.
    fn unseen(&mut self, tip: ObjectId) -> Result<Vec<Commit>> {
        if self.commits.contains_key(&tip) {
            return Ok(Vec::new());
        }
        let mut commits = History::new(self.repo).only_in(tip, self.done)?;
        commits.retain(|commit| !self.commits.contains_key(&commit.id));
        self.done.get_or_insert(tip);
        Ok(commits)
    }

    fn copy_of(&self, id: ObjectId) -> ObjectId {
        self.commits.get(&id).copied().unwrap_or(id)
    }

    fn copy_commit(&mut self, commit: &Commit) -> Result<ObjectId> {
        let scrubbed = self.scrub_version(commit.tree)?;
        let tree = self.move_files(scrubbed)?;
        // A subject is clipped, so it may hold a part of a text that is too short to be known.
        let subject = match commit.change_id(self.repo)? {
            Some(change) if self.copies.get(&change) != Some(&change) => {
                let events = change::decode_events(commit.id, &change::change_in(self.repo, tree)?);
                events.ok().and_then(|events| change::subject(&events))
            }
            _ => None,
        };
        self.repo.copy_commit(commit.id, |copy| {
            copy.tree = tree;
            for parent in &mut copy.parents {
                *parent = self.copy_of(*parent);
            }
            history::set_base(copy, commit.base.map(|base| self.copy_of(base)));
            if let Some(subject) = subject {
                let (_, body) = copy.message.split_once_str("\n").unwrap_or_default();
                copy.message = [subject.as_bytes(), b"\n", body].concat().into();
            }
            self.scrub_prose(&mut copy.message);
            self.scrub_prose(&mut copy.author.name);
            self.scrub_prose(&mut copy.committer.name);
            Ok(())
        })
    }

    fn scrub_prose(&self, prose: &mut BString) {
        if let Some(scrubbed) = self.files.scrubber.scrub_text(&prose.to_str_lossy()) {
            *prose = scrubbed.into();
        }
    }

    /// One file may hold the digest of what another has lost, so this goes on until no new digest
    /// turns up.
    fn scrub_version(&mut self, root: ObjectId) -> Result<ObjectId> {
        loop {
            let known = self.files.scrubber.rename_count();
            let copy = self.scrub_folder("", root, 0)?;
            if self.files.scrubber.rename_count() == known {
                self.recent.clear();
                return Ok(copy);
            }
            for id in self.recent.drain(..) {
                self.copies.remove(&id);
            }
        }
    }

    fn scrub_folder(&mut self, folder: &str, tree: ObjectId, depth: usize) -> Result<ObjectId> {
        if depth > DEEPEST {
            let fault = "nested too deeply".to_owned();
            return Err(git::Error::Unfit { id: tree, fault }.into());
        }
        self.repo.copy_tree(tree, |child| {
            let original = child.id;
            if let Some(copy) = self.copies.get(&original) {
                child.id = *copy;
                return Ok(());
            }
            let path = format!("{folder}{}", child.name);
            child.id = if child.is_folder {
                self.scrub_folder(&format!("{path}/"), original, depth + 1)?
            } else {
                self.scrub_file(&path, original)?
            };
            self.copies.insert(original, child.id);
            self.recent.push(original);
            Ok(())
        })
    }

    fn scrub_file(&mut self, path: &str, blob: ObjectId) -> Result<ObjectId> {
        let content = self.repo.read(blob, Kind::Blob, limits::CHANGE)?;
        match self.files.scrub(path, &content) {
            Some(scrubbed) => Ok(self.repo.stage(Kind::Blob, scrubbed)?),
            None => Ok(blob),
        }
    }

    fn move_files(&self, root: ObjectId) -> Result<ObjectId> {
        let mut files = Files::new(self.repo, Some(root));
        let mut has_moved = false;
        for (old, new) in &self.files.moves {
            if let Some(content) = files.read(old, limits::RECORD)? {
                // A look-up can be made again, and a record cannot.
                if files.exists(new)? && AliasKey::at(new).is_none() && NameKey::at(new).is_none() {
                    let fault = "two names in the ledger would become the same";
                    return Err(Refusal::invalid("the list of texts", fault).into());
                }
                files.write(old.clone(), None);
                files.write(new.clone(), Some(content));
                has_moved = true;
            }
        }
        Ok(if has_moved { files.stage()? } else { root })
    }
}
