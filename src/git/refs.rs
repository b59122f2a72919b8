//! Reading a ref afresh, and the compare-and-swap that everything else rests on.
//!
//! The swap takes the ref's own lock, as git does, and reads the ref with that held. gix's
//! transaction is not used: it compares with a `packed-refs` that it may have read earlier, which
//! loses writes while `git pack-refs` runs, and it locks `packed-refs` too, which a killed writer
//! would leave in git's way.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use gix::lock::acquire::Fail;

use super::vanishing::create_in_vanishing_folder;
use super::{Error, ObjectId, Repo, Result, Swap};

impl Repo {
    /// The ref's present value. The loose file comes first, because packing writes the pack before
    /// it prunes.
    pub fn read_ref(&self, name: &str) -> Result<Option<ObjectId>> {
        if self.reftable {
            return Ok(self
                .list_refs(name)?
                .into_iter()
                .find(|(found, _)| found == name)
                .map(|(_, id)| id));
        }
        if let Some(loose) = self.gix.refs.try_find_loose(name)? {
            let Some(id) = loose.target.try_id() else {
                return Err(Error::Storage(format!("{name} is a symbolic ref")));
            };
            return Ok(Some(id.to_owned()));
        }
        let Some(packed) = self.gix.refs.open_packed_buffer()? else {
            return Ok(None);
        };
        Ok(packed.try_find(name)?.map(|found| found.target()))
    }

    /// The values of some refs in one folder. One that cannot be read counts as absent.
    pub fn read_refs<const N: usize>(
        &self,
        folder: &str,
        names: [&str; N],
    ) -> Result<[Option<ObjectId>; N]> {
        let names = names.map(|name| format!("{folder}{name}"));
        if self.reftable {
            let listed = HashMap::<_, _>::from_iter(self.list_refs(folder)?);
            return Ok(names.map(|name| listed.get(&name).copied()));
        }
        Ok(names.map(|name| self.read_ref(&name).ok().flatten()))
    }

    /// The refs whose names begin with `prefix`.
    pub fn list_refs(&self, prefix: &str) -> Result<Vec<(String, ObjectId)>> {
        if self.reftable {
            let listing = self
                .git(["for-each-ref", "--format=%(refname) %(objectname)", prefix])
                .text()?;
            let pairs = listing.lines().filter_map(|line| line.split_once(' '));
            return Ok(pairs
                .filter_map(|(name, id)| Some((name.to_owned(), id.parse().ok()?)))
                .collect());
        }
        let packed = self.gix.refs.open_packed_buffer()?;
        let refs = self
            .gix
            .refs
            .iter_prefixed_packed(prefix.try_into()?, packed.as_ref())?;
        let mut listed = Vec::new();
        // A ref that cannot be read is left out, and so is a symbolic one.
        for found in refs.flatten() {
            if let Some(id) = found.target.try_id() {
                listed.push((found.name.to_string(), id.to_owned()));
            }
        }
        Ok(listed)
    }

    /// Writes what `new` needs, then moves the ref to it if it still holds `old`.
    pub fn swap(
        &self,
        name: &str,
        old: Option<ObjectId>,
        new: ObjectId,
        why: &str,
    ) -> Result<Swap> {
        // Under contention most attempts have lost by now, and their objects would only be litter.
        if !self.reftable && self.read_ref(name)? != old {
            return Ok(Swap::Moved);
        }
        if self.lock_path(name).exists() {
            return Ok(Swap::Busy(format!("{name} is locked")));
        }
        self.flush_for(new, || {
            if self.reftable {
                self.swap_through_git(name, old, new, why)
            } else {
                self.swap_under_lock(name, old, new, why)
            }
        })
    }

    fn swap_under_lock(
        &self,
        name: &str,
        old: Option<ObjectId>,
        new: ObjectId,
        why: &str,
    ) -> Result<Swap> {
        let path = self.common_dir.join(name);
        let permissions = self.gix.refs.shared_repository_permissions;
        let boundary = Some(self.common_dir.clone());
        // On Windows, a lock that another writer is just removing looks like a lack of permission.
        // gix tells the two apart only by waiting.
        let patience = if cfg!(windows) {
            Fail::AfterDurationWithBackoff(Duration::from_millis(200))
        } else {
            Fail::Immediately
        };
        let mut lock = match gix::lock::File::acquire_to_update_resource(
            path,
            patience,
            boundary,
            permissions,
        ) {
            Ok(lock) => lock,
            Err(error) => return busy_unless_denied(error.into()),
        };
        if self.read_ref(name)? != old {
            return Ok(Swap::Moved);
        }
        writeln!(lock, "{new}")?;
        if self.must_fsync_refs() {
            lock.with_mut(|file| file.sync_all())?;
        }
        self.append_to_reflog(name, old, new, why)?;
        // Windows replaces no file while a reader has it open, and gix tries for only 50 ms. The
        // reflog has this write by now, so it must not be decided again.
        let mut tries_left = if cfg!(windows) { 60 } else { 0 };
        while let Err(failed) = lock.commit() {
            if tries_left == 0 {
                return Err(failed.error.into());
            }
            tries_left -= 1;
            lock = failed.instance;
        }
        Ok(Swap::Done)
    }

    /// Git keeps no reflog for a custom ref or in a bare repository, and `doctor` needs one.
    fn append_to_reflog(
        &self,
        name: &str,
        old: Option<ObjectId>,
        new: ObjectId,
        why: &str,
    ) -> Result<()> {
        let path = self.common_dir.join("logs").join(name);
        let mut log =
            create_in_vanishing_folder(|| self.open_reflog(&path).map_err(gix::Error::from_error))?;
        let old = old.unwrap_or(self.hash_kind().null());
        let now = gix::date::Time::now_utc().seconds;
        Ok(log.write_all(format!("{old} {new} git-handoff <> {now} +0000\t{why}\n").as_bytes())?)
    }

    fn open_reflog(&self, path: &Path) -> io::Result<File> {
        let is_new = !path.exists();
        if is_new {
            self.make_folder(path.parent().unwrap_or(path))?;
        }
        let log = File::options().append(true).create(true).open(path)?;
        if is_new {
            self.share(path)?;
        }
        Ok(log)
    }

    fn swap_through_git(
        &self,
        name: &str,
        old: Option<ObjectId>,
        new: ObjectId,
        why: &str,
    ) -> Result<Swap> {
        tempfile::tempfile_in(self.common_dir.join("reftable"))?;
        let new = new.to_string();
        let expected = old.unwrap_or(self.hash_kind().null()).to_string();
        match self
            .git([
                "update-ref",
                "--create-reflog",
                "-m",
                why,
                name,
                &new,
                &expected,
            ])
            .run()
        {
            Ok(_) => Ok(Swap::Done),
            Err(_) if self.read_ref(name)? != old => Ok(Swap::Moved),
            Err(error) => busy_unless_denied(error),
        }
    }

    /// Sets a ref, whatever it holds.
    pub fn set_ref(&self, name: &str, new: ObjectId, why: &str) -> Result<()> {
        let mut said = format!("{name} keeps moving");
        for pause in [1, 5, 20, 100, 400] {
            match self.swap(name, self.read_ref(name).ok().flatten(), new, why)? {
                Swap::Done => return Ok(()),
                Swap::Moved => {}
                Swap::Busy(why) => said = why,
            }
            std::thread::sleep(Duration::from_millis(pause));
        }
        Err(Error::Storage(said))
    }

    pub fn delete_ref(&self, name: &str) -> Result<()> {
        self.git(["update-ref", "-d", name]).check()
    }

    /// Deletes all of the refs with their reflogs, or none. Each may come with the value that it
    /// must still have.
    pub fn delete_refs<'a>(
        &self,
        refs: impl IntoIterator<Item = (&'a str, Option<ObjectId>)>,
    ) -> Result<()> {
        let commands = refs.into_iter().map(|(name, expected)| match expected {
            Some(id) => format!("delete {name} {id}\n"),
            None => format!("delete {name}\n"),
        });
        let commands: String = commands.collect();
        if commands.is_empty() {
            return Ok(());
        }
        self.git(["update-ref", "--no-deref", "--stdin"])
            .stdin(commands)
            .check()
    }

    /// Removes the folders that deleted refs leave at the top of `refs/` and of its logs, of those
    /// whose names begin so.
    pub fn remove_empty_ref_folders(&self, beginning: &str) {
        for top in ["refs", "logs/refs"] {
            let entries = std::fs::read_dir(self.common_dir.join(top));
            for entry in entries.into_iter().flatten().flatten() {
                if entry.file_name().to_string_lossy().starts_with(beginning) {
                    let _ = gix_fs::dir::remove::empty_depth_first(entry.path());
                }
            }
        }
    }

    /// The file whose presence stops the ref from moving.
    pub fn lock_path(&self, name: &str) -> PathBuf {
        self.common_dir.join(format!(
            "{}.lock",
            if self.reftable {
                "reftable/tables.list"
            } else {
                name
            }
        ))
    }
}

fn busy_unless_denied(error: Error) -> Result<Swap> {
    if matches!(error, Error::ReadOnly(_)) {
        Err(error)
    } else {
        Ok(Swap::Busy(error.to_string()))
    }
}
