//! One version of the ledger, and the changes made to it in memory.

use std::any::Any;
use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeSet, HashMap, HashSet};
use std::rc::Rc;

use super::cache;
use super::format::Format;
use super::history::{self, Commit};
use super::layout::{self, Filed, Shelf};
use crate::error::{Error, Result};
use crate::git::{self, Files, ObjectId, Repo};
use crate::model::*;
use crate::yaml;

pub struct Ledger<'r> {
    repo: &'r Repo,
    commit: Option<Commit>,
    format: Format,
    files: Files<'r>,
    /// Records by path. A command asks for the same few again and again, and parsing is its main cost.
    decoded: RefCell<HashMap<String, Rc<dyn Any>>>,
    /// The backlog as stored, and with the edits since.
    stored_backlog: OnceCell<Rc<Backlog>>,
    backlog: OnceCell<Rc<Backlog>>,
    /// The records that a listing had to pass over.
    unreadable: RefCell<BTreeSet<String>>,
}

impl<'r> Ledger<'r> {
    /// The ledger at a commit, or an empty one.
    pub fn at(repo: &'r Repo, version: Option<ObjectId>) -> Result<Self> {
        let Some(version) = version else { return Ok(Self::of_tree(repo, None)) };
        let commit = Commit::read(repo, version)?;
        let ledger = Self::of_tree(repo, Some(commit.tree));
        Ok(Self { format: Format::read(&ledger.files, version)?, commit: Some(commit), ..ledger })
    }

    /// The ledger at this clone's ref, without what has arrived since.
    pub fn stored(repo: &'r Repo) -> Result<Self> {
        Self::at(repo, repo.read_ref(super::LEDGER)?)
    }

    fn of_tree(repo: &'r Repo, tree: Option<ObjectId>) -> Self {
        Self {
            repo,
            commit: None,
            format: Format::NEW,
            files: Files::new(repo, tree),
            decoded: RefCell::default(),
            stored_backlog: OnceCell::new(),
            backlog: OnceCell::new(),
            unreadable: RefCell::default(),
        }
    }

    pub fn repo(&self) -> &'r Repo {
        self.repo
    }

    pub fn commit(&self) -> Option<&Commit> {
        self.commit.as_ref()
    }

    pub fn version(&self) -> Option<ObjectId> {
        self.commit.as_ref().map(|commit| commit.id)
    }

    pub fn format(&self) -> Format {
        self.format
    }

    pub fn unreadable(&self) -> Vec<String> {
        self.unreadable.borrow().iter().cloned().collect()
    }

    pub fn totals(&self) -> Result<Totals> {
        Ok(self.get(&TOTALS)?.unwrap_or_default())
    }

    /// Stages the changes as a commit of `events`, which this ledger then stands for.
    ///
    /// `merged` is a second parent. `base` is the authority's tip, if that is on the first-parent chain.
    pub fn stage(
        &mut self,
        events: &[Event],
        merged: Option<&Commit>,
        base: Option<ObjectId>,
    ) -> Result<ObjectId> {
        self.format.check_writable()?;
        if self.commit.is_none() {
            self.files.write(layout::FORMAT.to_owned(), Some(encoded(yaml::encode(&self.format))?.into()));
        }
        self.files.write(layout::CHANGE.to_owned(), Some(history::encode_events(events)?.into()));
        let parents: Vec<_> = self.commit.iter().chain(merged).cloned().collect();
        let base = base.or(self.commit.as_ref().and_then(|commit| commit.base));
        let commit = Commit::stage(self.repo, self.files.stage()?, &parents, base, events)?;
        Ok(self.commit.insert(commit).id)
    }

    /// Whether anything was filed in the notes since this ledger was read.
    pub fn notes_changed(&self) -> bool {
        self.files.edited(layout::NOTES).next().is_some()
    }

    /// Every readable record of a kind. The rest are passed over and remembered.
    pub fn all<K: Filed>(&self) -> Result<Vec<K::Record>> {
        self.shelved::<K>(K::SHELVES)
    }

    /// The same without the closed ones.
    pub fn open<K: Filed>(&self) -> Result<Vec<K::Record>> {
        self.shelved::<K>(&[Shelf::Open])
    }

    pub fn has_any<K: Filed>(&self) -> Result<bool> {
        Ok(!self.files.list(&K::folder(K::SHELVES[0]))?.is_empty())
    }

    fn shelved<K: Filed>(&self, shelves: &[Shelf]) -> Result<Vec<K::Record>> {
        let mut records = Vec::new();
        for shelf in shelves {
            for path in self.files.list(&K::folder(*shelf))? {
                records.extend(self.lenient(self.load::<K>(&path))?);
            }
        }
        Ok(records)
    }

    /// Like `get`, but a record that cannot be read is passed over and remembered.
    pub fn find<K: Filed>(&self, key: &K) -> Result<Option<K::Record>> {
        self.lenient(self.get(key))
    }

    /// The records under these keys, for a view that can do without any that cannot be had.
    pub fn find_each<K: Filed>(&self, keys: impl IntoIterator<Item = K>) -> impl Iterator<Item = K::Record> {
        keys.into_iter().filter_map(|key| self.find(&key).ok()?)
    }

    /// Like `find`, for a pass over many records: the record is not kept in memory.
    pub fn find_once<K: Filed>(&self, key: &K) -> Result<Option<K::Record>> {
        let found = self.find(key);
        self.decoded.borrow_mut().clear();
        found
    }

    fn lenient<T>(&self, found: Result<Option<T>>) -> Result<Option<T>> {
        match found {
            Err(Error::Refused(fault @ Refusal::Unreadable { .. })) => {
                self.unreadable.borrow_mut().insert(fault.to_string());
                Ok(None)
            }
            found => found,
        }
    }

    /// The ids of a kind whose bodies begin with `prefix`, read from the one or two folders that can hold them.
    pub fn ids_beginning<const KIND: char>(&self, prefix: &str) -> Result<Vec<Id<KIND>>>
    where
        Id<KIND>: Filed,
    {
        let Some(lowest) = Id::<KIND>::from_body(&format!("{prefix:0<10}")) else { return Ok(Vec::new()) };
        let mut ids = Vec::new();
        for &shelf in Id::<KIND>::SHELVES {
            let file = lowest.file(shelf);
            let fan_out = file.split('/').take_while(|part| part.len() == 1).take(prefix.len());
            let folder = fan_out.fold(Id::<KIND>::folder(shelf), |folder, part| folder + "/" + part);
            ids.extend(self.ids_in::<KIND>(&folder)?.into_iter().filter(|id| id.body().starts_with(prefix)));
        }
        Ok(ids)
    }

    /// The ids of a kind that name the files under `folder`.
    pub fn ids_in<const KIND: char>(&self, folder: &str) -> Result<Vec<Id<KIND>>> {
        Ok(self.files.list(folder)?.iter().filter_map(|path| layout::id_at(path)).collect())
    }

    /// The tasks that a commit's note speaks of.
    pub fn tasks_noted_on(&self, commit: CommitId) -> Result<Vec<TaskId>> {
        let note = self.files.read(&layout::note(commit), limits::RECORD)?.unwrap_or_default();
        Ok(String::from_utf8_lossy(&note)
            .lines()
            .filter_map(|line| line.split(' ').next()?.parse().ok())
            .collect())
    }

    /// The paths of the files that differ from those of `old`.
    pub fn paths_changed_since(&self, old: &Self) -> Result<Vec<String>> {
        let mut paths = Vec::new();
        let trees = [old, self].map(|it| it.commit.as_ref().map(|commit| commit.tree));
        self.repo.diff_trees("", trees, &mut |path, _| paths.push(path.to_owned()))?;
        Ok(paths)
    }

    fn load<K: Filed>(&self, path: &str) -> Result<Option<K::Record>> {
        let unreadable = |cause| Refusal::Unreadable { path: path.to_owned(), cause };
        let file = match self.files.read(path, K::LIMIT) {
            Err(git::Error::Unfit { fault, .. }) => return Err(unreadable(format!("it is {fault}")).into()),
            file => file?,
        };
        let Some(file) = file else { return Ok(None) };
        let text = str::from_utf8(&file).map_err(|error| unreadable(error.to_string()))?;
        Ok(Some(K::decode(text).map_err(|cause| unreadable(text::clip(&cause, 200).into_owned()))?))
    }

    fn stored_backlog(&self) -> Result<&Rc<Backlog>> {
        if let Some(backlog) = self.stored_backlog.get() {
            return Ok(backlog);
        }
        let stored = Self::of_tree(self.repo, self.files.original("")?);
        let summarize = |id: TaskId| match stored.get(&id) {
            Ok(task) => Ok(task.as_ref().map(Brief::from).map(Ok)),
            Err(Error::Refused(fault)) => Ok(Some(Err(fault.to_string()))),
            Err(error) => Err(error),
        };
        let (briefs, faults) = cache::briefs(self.repo, self.files.original(layout::TASKS)?, summarize)?;
        self.unreadable.borrow_mut().extend(faults);
        Ok(self.stored_backlog.get_or_init(|| Rc::new(Backlog::new(briefs))))
    }

    /// Replaces the lines `old` of commits' notes with the lines `new`.
    fn annotate(&mut self, old: &[(CommitId, String)], new: &[(CommitId, String)]) -> Result<()> {
        let changed =
            old.iter().filter(|it| !new.contains(it)).chain(new.iter().filter(|it| !old.contains(it)));
        for commit in changed.map(|(commit, _)| *commit).collect::<BTreeSet<_>>() {
            let path = layout::note(commit);
            let note = self.files.read(&path, limits::RECORD)?.unwrap_or_default();
            let mut lines: BTreeSet<_> = String::from_utf8_lossy(&note).lines().map(str::to_owned).collect();
            lines.retain(|line| !old.iter().any(|(_, old)| old == line));
            lines.extend(new.iter().filter(|(on, _)| *on == commit).map(|(_, line)| line.clone()));
            let note: String = lines.into_iter().map(|line| line + "\n").collect();
            limits::RECORD.check(note.len())?;
            self.files.write(path, (!note.is_empty()).then(|| note.into()));
        }
        Ok(())
    }
}

fn encoded(result: Result<String, impl ToString>) -> Result<String, Refusal> {
    result.map_err(|cause| Refusal::invalid("the record", cause))
}

impl Fallible for Ledger<'_> {
    type Error = Error;
}

impl<K: Filed> Table<K> for Ledger<'_> {
    fn get(&self, key: &K) -> Result<Option<K::Record>> {
        for path in K::SHELVES.iter().map(|shelf| key.path(*shelf)) {
            if let Some(record) =
                self.decoded.borrow().get(&path).and_then(|it| it.downcast_ref::<K::Record>())
            {
                return Ok(Some(record.clone()));
            }
            let Some(record) = self.load::<K>(&path)? else { continue };
            if !key.names(&record) {
                return Err(Refusal::Unreadable {
                    path,
                    cause: "it has another id, or is past a limit".into(),
                }
                .into());
            }
            self.decoded.borrow_mut().insert(path, Rc::new(record.clone()));
            return Ok(Some(record));
        }
        Ok(None)
    }

    fn set(&mut self, key: &K, new: Option<&K::Record>) -> Result<()> {
        let old = self.get(key)?;
        let old = old.as_ref();
        if let Some(old) = old {
            let path = key.path(K::shelf(old));
            self.decoded.get_mut().remove(&path);
            self.files.write(path, None);
        }
        if let Some(new) = new {
            let path = key.path(K::shelf(new));
            let text = encoded(K::encode(new))?;
            K::LIMIT.check(text.len())?;
            self.decoded.get_mut().insert(path.clone(), Rc::new(new.clone()));
            self.files.write(path, Some(text.into()));
        }
        let [old_pointer, new_pointer] = [old, new].map(|record| record.and_then(K::pointer));
        if old_pointer != new_pointer {
            if let Some(path) = old_pointer {
                self.files.write(path, None);
            }
            if let Some(path) = new_pointer {
                self.files.write(path, Some(Vec::new()));
            }
        }
        if K::FOLDER == layout::TASKS {
            self.backlog.take();
        }
        let [old, new] = [old, new].map(|record| record.map(K::annotations).unwrap_or_default());
        self.annotate(&old, &new)
    }
}

impl State for Ledger<'_> {
    fn backlog(&self) -> Result<Rc<Backlog>> {
        if let Some(backlog) = self.backlog.get() {
            return Ok(backlog.clone());
        }
        let stored = self.stored_backlog()?;
        let edited: Vec<(TaskId, bool)> = self
            .files
            .edited(layout::TASKS)
            .filter_map(|(path, it)| Some((layout::id_at(path)?, it)))
            .collect();
        if edited.is_empty() {
            return Ok(stored.clone());
        }
        let ids: HashSet<_> = edited.iter().map(|(id, _)| *id).collect();
        let mut briefs: Vec<_> =
            stored.unfinished().iter().filter(|it| !ids.contains(&it.id)).cloned().collect();
        for (id, _) in edited.iter().filter(|(_, exists)| *exists) {
            briefs.extend(self.get(id)?.as_ref().map(Brief::from));
        }
        Ok(self.backlog.get_or_init(|| Rc::new(Backlog::new(briefs))).clone())
    }

    fn atomically<T>(&mut self, change: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.files.keep();
        change(self).inspect_err(|_| {
            self.files.undo();
            self.decoded.get_mut().clear();
            self.backlog.take();
        })
    }
}
