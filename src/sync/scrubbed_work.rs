//! Scrubbing snapshots. Only what a snapshot adds to its base is touched, since the commits below
//! it are the user's. Every clone makes the same copy of one snapshot.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use gix::bstr::{BString, ByteSlice};

use crate::error::{Error, Result};
use crate::git::{self, Child, Kind, ObjectId, Repo, StashPart};
use crate::model::{CommitId, Erasure, Scrubber, limits};

/// Git itself refuses trees that are much deeper.
const DEEPEST: usize = 400;

/// The snapshots that have been scrubbed, each with its copy.
pub type Replaced = BTreeMap<ObjectId, ScrubbedWork>;

#[derive(Clone)]
pub struct ScrubbedWork {
    pub copy: ObjectId,
    /// The files that held a text, by their new names.
    pub files: BTreeSet<String>,
}

/// Stages a scrubbed copy of each of the snapshots that needs one, and has `scrubber` put its id
/// in place of the original's.
pub(super) fn scrub_all(
    repo: &Repo,
    scrubber: &mut Scrubber,
    snapshots: impl IntoIterator<Item = ObjectId>,
) -> Result<Replaced> {
    let mut replaced = Replaced::new();
    if scrubber.texts().next().is_none() {
        return Ok(replaced);
    }
    for snapshot in BTreeSet::from_iter(snapshots) {
        if !matches!(repo.header(snapshot)?, Some((Kind::Commit, _))) {
            continue;
        }
        let mut pass = Pass {
            repo,
            scrubber,
            files: BTreeSet::new(),
        };
        let copy = pass.scrub_snapshot(snapshot)?;
        let files = pass.files;
        if copy != snapshot {
            scrubber.rename_commit(CommitId(snapshot), CommitId(copy));
            replaced.insert(snapshot, ScrubbedWork { copy, files });
        }
    }
    Ok(replaced)
}

/// Has `erasure` learn the texts that the copies of snapshots lack, as far as both are here.
pub(super) fn learn_from_copies(repo: &Repo, erasure: &mut Erasure) -> Result<()> {
    for (old, new) in erasure.renamed_commits() {
        let mut pending = vec![[old.0, new.0]];
        while let Some([old, new]) = pending.pop() {
            let (Ok(old), Ok(new)) = (repo.parse_commit(old), repo.parse_commit(new)) else {
                continue;
            };
            if StashPart::of(&old).is_some() && old != new {
                learn_from_trees(repo, erasure, [old.tree, new.tree], 0)?;
                pending.extend(old.parents.into_iter().zip(new.parents).map(<[_; 2]>::from));
            }
        }
    }
    Ok(())
}

fn learn_from_trees(
    repo: &Repo,
    erasure: &mut Erasure,
    [old, new]: [ObjectId; 2],
    depth: usize,
) -> Result<()> {
    if old == new || depth > DEEPEST || !can_compare(repo, [old, new])? {
        return Ok(());
    }
    let mut copies = by_name(repo, Some(new))?;
    for old in repo.children(old)? {
        let Some(new) = copies.remove(&old.name).filter(|new| new.id != old.id) else {
            continue;
        };
        if old.is_folder && new.is_folder {
            learn_from_trees(repo, erasure, [old.id, new.id], depth + 1)?;
        } else if !old.is_folder && !new.is_folder && can_compare(repo, [old.id, new.id])? {
            let [old, new] = [content(repo, old.id)?, content(repo, new.id)?];
            erasure.learn_from_texts(&old.to_str_lossy(), &new.to_str_lossy());
        }
    }
    Ok(())
}

/// A partial clone that never had the old object has nothing to learn from.
fn can_compare(repo: &Repo, [old, new]: [ObjectId; 2]) -> Result<bool> {
    Ok(repo.header(old)?.is_some() && (repo.header(new)?.is_some() || repo.fetch_promised(new)))
}

struct Pass<'a> {
    repo: &'a Repo,
    scrubber: &'a Scrubber,
    files: BTreeSet<String>,
}

impl Pass<'_> {
    fn scrub_snapshot(&mut self, id: ObjectId) -> Result<ObjectId> {
        let mut asked_for = BTreeSet::new();
        loop {
            match self.scrub_commit(id) {
                Err(Error::Git(git::Error::Missing(object)))
                    if asked_for.insert(object) && self.repo.fetch_promised(object) => {}
                scrubbed => return scrubbed,
            }
        }
    }

    fn scrub_commit(&mut self, id: ObjectId) -> Result<ObjectId> {
        self.repo.copy_commit(id, |commit| {
            let Some(part) = StashPart::of(commit) else {
                return Ok(());
            };
            let mut base = None;
            for parent in &mut commit.parents {
                let below = self.repo.parse_commit(*parent)?;
                match StashPart::of(&below) {
                    Some(below) if below > part => *parent = self.scrub_commit(*parent)?,
                    _ => base = Some(below.tree),
                }
            }
            commit.tree = self.scrub_folder(part, "", commit.tree, base)?;
            Ok(())
        })
    }

    fn scrub_folder(
        &mut self,
        part: StashPart,
        folder: &str,
        tree: ObjectId,
        base: Option<ObjectId>,
    ) -> Result<ObjectId> {
        if folder.matches('/').count() > DEEPEST {
            let fault = "nested too deeply".to_owned();
            return Err(git::Error::Unfit { id: tree, fault }.into());
        }
        let committed = by_name(self.repo, base)?;
        let mut names = by_name(self.repo, Some(tree))?.into_keys().collect();
        self.repo.copy_tree(tree, |child| {
            let below = committed.get(&child.name);
            if below.is_some_and(|below| below.id == child.id) {
                return Ok(());
            }
            if below.is_none()
                && let Some(name) = self.scrubber.scrub_bytes(&child.name)
            {
                child.name = free_name(name.into(), &mut names);
                self.files.insert(format!("{folder}{}", child.name));
            }
            let path = format!("{folder}{}", child.name);
            if part.holds_packs_at(&path) {
                return Ok(());
            }
            if child.is_folder {
                let base = below.filter(|below| below.is_folder).map(|below| below.id);
                child.id = self.scrub_folder(part, &format!("{path}/"), child.id, base)?;
            } else if let Some(new) = self.scrubber.scrub_bytes(&content(self.repo, child.id)?) {
                child.id = self.repo.stage(Kind::Blob, new)?;
                self.files.insert(path);
            }
            Ok(())
        })
    }
}

/// `wanted`, with a number before it if that is among the `names` in its folder.
fn free_name(wanted: BString, names: &mut BTreeSet<BString>) -> BString {
    let mut name = wanted.clone();
    for number in 2.. {
        if names.insert(name.clone()) {
            break;
        }
        name = [format!("{number}-").as_bytes(), &wanted].concat().into();
    }
    name
}

fn by_name(repo: &Repo, tree: Option<ObjectId>) -> Result<HashMap<BString, Child>> {
    let children = tree.map_or(Ok(Vec::new()), |tree| repo.children(tree))?;
    let named = children
        .into_iter()
        .map(|child| (child.name.clone(), child));
    Ok(named.collect())
}

fn content(repo: &Repo, blob: ObjectId) -> Result<Vec<u8>> {
    Ok(repo.read(blob, Kind::Blob, limits::CHANGE)?)
}
