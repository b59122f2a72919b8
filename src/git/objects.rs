//! Reading objects under a size limit, and writing them only once a change is decided.

use std::fs::Metadata;
use std::io::Write as _;
use std::path::{Path, PathBuf};

use gix::objs::{CommitRefIter, Find as _, FindHeader as _, TreeRefIter, Write as _, WriteTo};
use gix::odb::pack::data::entry::Header;
use gix::odb::pack::data::{Version, header};

use super::vanishing::create_in_vanishing_folder;
use super::{Error, Kind, ObjectId, Repo, Result, Swap};
use crate::model::limits::Limit;

/// From this many objects on, one pack is faster and smaller than loose files. It is git's
/// `unpackLimit`.
const PACK_FROM: usize = 100;

type Object = (ObjectId, Kind, Vec<u8>);

impl Repo {
    pub fn hash_kind(&self) -> gix::hash::Kind {
        self.gix.object_hash()
    }

    /// The object's kind and size, if the repository has it.
    pub fn header(&self, id: ObjectId) -> Result<Option<(Kind, u64)>> {
        if let Some((kind, data)) = self.staged.borrow().get(&id) {
            return Ok(Some((*kind, data.len() as u64)));
        }
        let header = match (self.gix.objects.try_header(&id)?, &self.quarantine) {
            (None, Some(quarantine)) => quarantine.try_header(&id)?,
            (header, _) => header,
        };
        Ok(header.map(|header| (header.kind, header.size)))
    }

    /// Reads an object that may come from another clone. A large one has its size checked before it
    /// is inflated.
    pub fn read(&self, id: ObjectId, kind: Kind, limit: Limit) -> Result<Vec<u8>> {
        let take = |found: Kind, data: &[u8]| {
            check_fit(id, (found, data.len() as u64), kind, limit)?;
            Ok(data.to_vec())
        };
        if let Some((found, data)) = self.staged.borrow().get(&id) {
            return take(*found, data);
        }
        let mut buffer = Vec::new();
        for objects in self.object_stores() {
            if let Ok(Some(object)) = objects.try_find(&id, &mut buffer) {
                return take(object.kind, object.data);
            }
        }
        // It is over the cap, or `git repack` moved it while we looked. A fresh view of the packs
        // finds it.
        let mut outcome = Err(Error::Missing(id));
        for (pause, objects) in [0, 0, 2, 10, 50]
            .into_iter()
            .zip(self.object_stores().cycle())
        {
            std::thread::sleep(std::time::Duration::from_millis(pause));
            outcome = self.read_afresh(objects.store_ref().path(), id, kind, limit);
            if matches!(outcome, Ok(_) | Err(Error::Unfit { .. })) {
                break;
            }
        }
        outcome
    }

    /// The quarantine, if there is one, and then the repository's own objects.
    fn object_stores(&self) -> impl Iterator<Item = &gix::odb::Handle> + Clone {
        self.quarantine.iter().chain([&*self.gix.objects])
    }

    /// Opens the objects in `folder` anew and without a cap, so the size is checked first.
    fn read_afresh(
        &self,
        folder: &Path,
        id: ObjectId,
        kind: Kind,
        limit: Limit,
    ) -> Result<Vec<u8>> {
        let objects = gix::odb::at(folder, self.hash_kind())?;
        let header = objects.try_header(&id)?.ok_or(Error::Missing(id))?;
        check_fit(id, (header.kind, header.size), kind, limit)?;
        let mut buffer = Vec::new();
        let object = objects
            .try_find(&id, &mut buffer)?
            .ok_or(Error::Missing(id))?;
        Ok(object.data.to_vec())
    }

    /// The one object whose id begins with `hex`.
    pub fn expand(&self, hex: &str) -> Option<ObjectId> {
        let prefix = gix::hash::Prefix::from_hex(hex).ok()?;
        self.gix.objects.lookup_prefix(prefix, None).ok()??.ok()
    }

    pub fn stage(&self, kind: Kind, data: Vec<u8>) -> Result<ObjectId> {
        let id = gix::objs::compute_hash(self.hash_kind(), kind, &data)?;
        self.staged.borrow_mut().insert(id, (kind, data));
        Ok(id)
    }

    pub fn stage_object(&self, object: &impl WriteTo) -> Result<ObjectId> {
        let mut data = Vec::new();
        object.write_to(&mut data)?;
        self.stage(object.kind(), data)
    }

    /// A commit with no files and no parents, which is the same whenever it is made.
    pub fn stage_empty_commit(&self, message: &str) -> Result<ObjectId> {
        self.stage_lone_commit(self.stage(Kind::Tree, Vec::new())?, message)
    }

    /// The same with files.
    pub fn stage_lone_commit(&self, tree: ObjectId, message: &str) -> Result<ObjectId> {
        let signature = "git-handoff <> 0 +0000";
        let commit =
            format!("tree {tree}\nauthor {signature}\ncommitter {signature}\n\n{message}\n");
        self.stage(Kind::Commit, commit.into_bytes())
    }

    /// How many bytes are staged.
    pub fn staged_size(&self) -> usize {
        let staged = self.staged.borrow();
        staged.values().map(|(_, data)| data.len()).sum()
    }

    pub fn discard_staged(&self) {
        self.staged.borrow_mut().clear();
    }

    /// Has git get an object that a partial clone was only promised. Returns whether it is here.
    pub fn fetch_promised(&self, id: ObjectId) -> bool {
        self.git(["cat-file", "-e", &id.to_string()]).succeeds()
    }

    /// Writes the staged objects that `tip` reaches.
    pub fn flush(&self, tip: ObjectId) -> Result<()> {
        self.flush_for(tip, || Ok(Swap::Done)).map(drop)
    }

    /// The same for a push that comes before any ref here reaches them. They stay staged and are
    /// written again for that ref, since `git gc` may take them in the meantime.
    pub fn flush_ahead(&self, tip: ObjectId) -> Result<()> {
        // Objects stay staged after a swap that was not done.
        self.flush_for(tip, || Ok(Swap::Moved)).map(drop)
    }

    /// Writes the staged objects that `tip` reaches, then runs `swap`. Unless that is done, they
    /// stay staged.
    pub(super) fn flush_for(
        &self,
        tip: ObjectId,
        swap: impl FnOnce() -> Result<Swap>,
    ) -> Result<Swap> {
        let objects = self.take_staged(tip);
        let is_loose = objects.len() < PACK_FROM;
        let swapped = if is_loose {
            objects
                .iter()
                .rev()
                .try_for_each(|object| self.write_loose(object))
                .and_then(|()| swap())
        } else {
            self.write_pack(&objects).and_then(|keep| {
                let swapped = swap();
                let _ = std::fs::remove_file(keep);
                swapped
            })
        };
        if !matches!(swapped, Ok(Swap::Done)) {
            self.stage_again(objects);
        } else if is_loose {
            // Before the ref moved, `git gc` may have swept them into a pack of unreachable
            // objects, which a `git repack -ad` that is already running would delete.
            let swept = objects
                .iter()
                .filter(|(id, ..)| !self.loose_path(id).exists());
            for object in swept {
                self.write_loose(object)?;
            }
        }
        swapped
    }

    fn loose_path(&self, id: &ObjectId) -> PathBuf {
        let hex = id.to_string();
        self.gix
            .objects
            .store_ref()
            .path()
            .join(&hex[..2])
            .join(&hex[2..])
    }

    /// Copies of the staged objects that `tip` reaches, itself first.
    pub fn staged_from(&self, tip: ObjectId) -> Vec<Object> {
        let objects = self.take_staged(tip);
        self.stage_again(objects.clone());
        objects
    }

    fn stage_again(&self, objects: Vec<Object>) {
        let by_id = objects
            .into_iter()
            .map(|(id, kind, data)| (id, (kind, data)));
        self.staged.borrow_mut().extend(by_id);
    }

    fn take_staged(&self, tip: ObjectId) -> Vec<Object> {
        let mut staged = self.staged.borrow_mut();
        let mut pending = vec![tip];
        let mut objects = Vec::new();
        while let Some(id) = pending.pop() {
            let Some((kind, data)) = staged.remove(&id) else {
                continue;
            };
            match kind {
                Kind::Commit => {
                    let mut commit = CommitRefIter::from_bytes(&data, self.hash_kind());
                    pending.extend(commit.parent_ids().chain(commit.tree_id().ok()));
                }
                Kind::Tree => {
                    let entries = TreeRefIter::from_bytes(&data, self.hash_kind())
                        .map_while(|entry| entry.ok());
                    pending.extend(entries.map(|entry| entry.oid.to_owned()));
                }
                Kind::Blob | Kind::Tag => {}
            }
            objects.push((id, kind, data));
        }
        objects
    }

    fn write_loose(&self, (id, kind, data): &Object) -> Result<()> {
        create_in_vanishing_folder(|| self.gix.objects.write_buf_with_known_id(*kind, data, *id))?;
        if self.must_fsync_objects() {
            // If `git gc` has already packed it, that was synced.
            let path = self.loose_path(id);
            // On Windows, a read-only one cannot be synced. That is git's own, which git has synced.
            let is_ours = |file: Metadata| cfg!(unix) || !file.permissions().readonly();
            if let Err(error) = fsync(&path)
                && path.metadata().is_ok_and(is_ours)
            {
                return Err(error);
            }
        }
        Ok(())
    }

    /// Returns the file that keeps `git repack` off the pack until a ref reaches it.
    fn write_pack(&self, objects: &[Object]) -> Result<PathBuf> {
        // Asked first, because `git index-pack` would report a read-only repository only in prose.
        tempfile::tempfile_in(self.gix.objects.store_ref().path())?;
        let mut pack = header::encode(Version::V2, objects.len() as u32).to_vec();
        for (_, kind, data) in objects {
            let header = match kind {
                Kind::Commit => Header::Commit,
                Kind::Tree => Header::Tree,
                Kind::Blob => Header::Blob,
                Kind::Tag => Header::Tag,
            };
            header.write_to(data.len() as u64, &mut pack)?;
            let mut zlib = gix::zlib::stream::deflate::Write::new(
                &mut pack,
                gix::zlib::Compression::BEST_SPEED,
            );
            zlib.write_all(data)?;
            zlib.flush()?;
        }
        let mut hasher = gix::hash::hasher(self.hash_kind());
        hasher.update(&pack);
        pack.extend(hasher.try_finalize()?.as_bytes());
        let said = self
            .git(["index-pack", "--stdin", "--keep"])
            .stdin(pack)
            .text()?;
        let name = said.rsplit('\t').next().unwrap_or_default();
        Ok(self
            .gix
            .objects
            .store_ref()
            .path()
            .join(format!("pack/pack-{name}.keep")))
    }
}

/// Refuses an object whose header gives another kind than `wanted`, or a size over the limit.
fn check_fit(id: ObjectId, (kind, size): (Kind, u64), wanted: Kind, limit: Limit) -> Result<()> {
    if kind != wanted {
        return Err(Error::Unfit {
            id,
            fault: format!("a {kind}, not a {wanted}"),
        });
    }
    if size > limit.most as u64 {
        return Err(Error::Unfit {
            id,
            fault: format!("larger than {}", limit.stated),
        });
    }
    Ok(())
}

/// gix never calls fsync, so what `core.fsync` asks for is done here.
fn fsync(path: &Path) -> Result<()> {
    // Windows flushes only a handle that can write, and Unix opens a read-only object only to read.
    Ok(std::fs::File::options()
        .read(true)
        .write(cfg!(windows))
        .open(path)?
        .sync_all()?)
}
