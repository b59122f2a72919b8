//! One version of the ledger, and the changes made to it in memory.

use std::any::Any;
use std::cell::{Cell, OnceCell, RefCell};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;

use super::change;
use super::format::Format;
use super::history::Commit;
use super::layout::{self, Filed, Shelf};
use super::refs::LEDGER;
use super::summaries::{self, Summary};
use super::tables::{self, FileChange, TABLES, storage_error};
use crate::error::Result;
use crate::git::{Files, ObjectId, Repo};
use crate::model::search::{Profile, Searchable};
use crate::model::{
    self, Backlog, Brief, Changes, Event, HandoffId, Id, Key, Kin, NoteKey, PolicyKey, Records,
    Referrers, Refusal, State, Table, TaskId,
};
use crate::yaml;

pub struct Ledger<'r> {
    repo: &'r Repo,
    commit: Option<Commit>,
    format: Format,
    pub(super) files: Files<'r>,
    /// Records by path. A command asks for the same few again and again, and parsing is its main
    /// cost.
    decoded: RefCell<HashMap<String, Rc<dyn Any>>>,
    backlog: OnceCell<Rc<Backlog>>,
    /// The backlog from before a task was saved, which the next one is made from.
    outdated_backlog: Cell<Option<Rc<Backlog>>>,
    /// Among the tasks as they were stored when it was first asked for, and among those saved.
    stored_referrers: OnceCell<Referrers>,
    referrer_lookups: Cell<usize>,
    saved_referrers: Referrers,
    /// The files that were met and could not be read, each with the cause.
    unreadable: RefCell<BTreeMap<String, String>>,
}

impl<'r> Ledger<'r> {
    /// The ledger at a commit, or an empty one.
    pub fn at(repo: &'r Repo, version: Option<ObjectId>) -> Result<Self> {
        let mut commit = version
            .map(|version| Commit::read(repo, version))
            .transpose()?;
        if let Some(commit) = &mut commit {
            commit.tree = change::top_of_ledger(repo, commit.tree)?;
        }
        let files = Files::new(repo, commit.as_ref().map(|commit| commit.tree));
        Ok(Self {
            repo,
            format: version.map_or(Ok(Format::NEW), |version| Format::read(&files, version))?,
            commit,
            files,
            decoded: RefCell::default(),
            backlog: OnceCell::new(),
            outdated_backlog: Cell::new(None),
            stored_referrers: OnceCell::new(),
            referrer_lookups: Cell::new(0),
            saved_referrers: Referrers::default(),
            unreadable: RefCell::default(),
        })
    }

    /// The ledger at this clone's ref, without what has arrived since.
    pub fn stored(repo: &'r Repo) -> Result<Self> {
        Self::at(repo, repo.read_ref(LEDGER)?)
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

    pub fn set_format(&mut self, format: Format) -> Result<()> {
        let text = yaml::encode(&format).map_err(|cause| Refusal::invalid("the format", cause))?;
        self.files
            .write(layout::FORMAT.to_owned(), Some(text.into()));
        self.format = format;
        Ok(())
    }

    /// The records that have been passed over so far.
    pub fn unreadable(&self) -> Vec<Refusal> {
        let unreadable = self.unreadable.borrow().clone().into_iter();
        unreadable
            .map(|(path, cause)| Refusal::Unreadable { path, cause })
            .collect()
    }

    /// Stages the changes as a commit of `events`, which this ledger then stands for.
    ///
    /// `merged` is a second parent. `base` is the authority's tip, if that is on the first-parent
    /// chain.
    pub fn stage(
        &mut self,
        events: &[Event],
        merged: Option<&Commit>,
        base: Option<ObjectId>,
    ) -> Result<ObjectId> {
        self.format.check_writable()?;
        let has_policy = Table::contains(self, &PolicyKey)?;
        let format = if has_policy {
            self.format.with_policy()
        } else {
            self.format
        };
        if self.commit.is_none() || format != self.format {
            self.set_format(format)?;
        }
        self.files.write(
            layout::CHANGE.to_owned(),
            Some(change::encode_events(events)?.into()),
        );
        let parents: Vec<_> = self.commit.iter().chain(merged).cloned().collect();
        let base = base.or(self.commit.as_ref().and_then(|commit| commit.base));
        let without_events = match parents.len() {
            0 => "an empty ledger",
            1 => "repair",
            _ => "merge",
        };
        let subject = change::subject(events).unwrap_or_else(|| without_events.to_owned());
        let commit = Commit::stage(
            self.repo,
            self.files.stage()?,
            &parents,
            base,
            events,
            &subject,
        )?;
        Ok(self.commit.insert(commit).id)
    }

    /// Whether anything was filed in the notes since this ledger was read.
    pub fn notes_changed(&self) -> bool {
        self.files.edited(NoteKey::FOLDER).next().is_some()
    }

    /// Reads one file, and remembers it if it cannot be read. The record is not kept in memory.
    pub(super) fn load<K: Filed>(&self, key: &K, path: &str) -> model::Result<Option<K::Record>> {
        let loaded = tables::load(&self.files, key, path);
        if let Err(model::Error::Refused(Refusal::Unreadable { path, cause })) = &loaded {
            self.unreadable
                .borrow_mut()
                .insert(path.clone(), cause.clone());
        }
        loaded
    }

    /// The keys of a kind whose files lie under `folder`.
    pub(super) fn keys_in<K: Filed>(&self, folder: &str) -> model::Result<Vec<K>> {
        let paths = self.files.list(folder).map_err(storage_error)?;
        Ok(paths.iter().filter_map(|path| K::at(path)).collect())
    }

    /// The summaries of the records that are not closed.
    pub(super) fn summaries<S: Summary>(&self) -> model::Result<Vec<S>> {
        self.with_edits(self.stored_summaries(Shelf::Open)?, Shelf::Open)
    }

    /// The words of every record of a kind, those of the open ones first.
    pub fn profiles<const KIND: char>(&self) -> Result<Vec<(Id<KIND>, Profile)>>
    where
        Id<KIND>: Filed + Key<Record: Searchable<Id = Id<KIND>>>,
    {
        self.on_all_shelves()
    }

    /// The summaries of all records of a kind, those of the open ones first.
    pub(super) fn on_all_shelves<S: Summary>(&self) -> Result<Vec<S>> {
        let mut summaries = Vec::new();
        for &shelf in S::Key::SHELVES {
            summaries.extend(self.with_edits::<S>(self.stored_summaries(shelf)?, shelf)?);
        }
        Ok(summaries)
    }

    /// What the tasks on a shelf point at, as they were stored. Nobody has asked for those tasks,
    /// so one that cannot be read draws no warning.
    fn stored_kin(&self, shelf: Shelf, looked_for: Option<TaskId>) -> model::Result<Vec<Kin>> {
        Ok(summaries::on_shelf(self.repo, &self.files.unedited(), shelf, looked_for)?.0)
    }

    /// The completed tasks that have a parent, each with that.
    pub fn completed_children(&self) -> Result<Vec<(TaskId, TaskId)>> {
        let kin = self.with_edits(self.stored_kin(Shelf::Closed, None)?, Shelf::Closed)?;
        Ok(kin
            .iter()
            .filter_map(|kin| Some((kin.id, kin.parent?)))
            .collect())
    }

    /// The unfinished tasks that someone has taken up, and perhaps the others too.
    pub fn begun(&self) -> Result<Rc<Backlog>> {
        if self.backlog.get().is_some() {
            return self.backlog();
        }
        let mut briefs = Vec::new();
        for mut brief in self.headlines()?.into_iter().filter_map(|task| task.begun) {
            self.forget_gone_waits(&mut brief)?;
            briefs.push(*brief);
        }
        Ok(Rc::new(Backlog::new(briefs)))
    }

    /// The summaries of the records on a shelf, as they were stored.
    fn stored_summaries<S: Summary>(&self, shelf: Shelf) -> model::Result<Vec<S>> {
        let (summaries, unreadable) =
            summaries::on_shelf(self.repo, &self.files.unedited(), shelf, None)?;
        self.unreadable.borrow_mut().extend(unreadable);
        Ok(summaries)
    }

    fn stored_briefs(&self, shelf: Shelf) -> model::Result<Vec<Brief>> {
        let mut briefs = self.stored_summaries(shelf)?;
        for brief in &mut briefs {
            self.forget_gone_waits(brief)?;
        }
        Ok(briefs)
    }

    /// A purge by release 0.1 could leave a task waiting for a handoff that is gone, and its reply
    /// leaves a task waiting for a question.
    fn forget_gone_waits(&self, brief: &mut Brief) -> model::Result<()> {
        for handoffs in [&mut brief.blockers, &mut brief.offers] {
            for id in std::mem::take(handoffs) {
                if Table::<HandoffId>::contains(self, &id)? {
                    handoffs.push(id);
                }
            }
        }
        for (id, to) in std::mem::take(&mut brief.questions) {
            if self.is_unanswered(id, to)? {
                brief.questions.push((id, to));
            }
        }
        Ok(())
    }

    /// Brings earlier summaries of a shelf up to date with its edits.
    fn with_edits<S: Summary>(&self, mut summaries: Vec<S>, shelf: Shelf) -> model::Result<Vec<S>> {
        let edits = self.files.edited(&S::Key::folder(shelf));
        let edited: BTreeMap<_, _> = edits
            .filter_map(|(path, exists)| Some((S::Key::at(path)?, exists)))
            .collect();
        summaries.retain(|summary| !edited.contains_key(&summary.key()));
        for (key, _) in edited.iter().filter(|(_, exists)| **exists) {
            summaries.extend(Table::get(self, key)?.as_ref().map(S::of));
        }
        Ok(summaries)
    }
}

impl<K: Filed> Table<K> for Ledger<'_> {
    fn get(&self, key: &K) -> model::Result<Option<K::Record>> {
        for path in key.paths() {
            if let Some(known) = self.decoded.borrow().get(&path)
                && let Some(record) = known.downcast_ref::<K::Record>()
            {
                return Ok(Some(record.clone()));
            }
            if let Some(record) = self.load(key, &path)? {
                self.decoded
                    .borrow_mut()
                    .insert(path, Rc::new(record.clone()));
                return Ok(Some(record));
            }
        }
        Ok(None)
    }

    fn contains(&self, key: &K) -> model::Result<bool> {
        for path in key.paths() {
            if self.files.exists(&path).map_err(storage_error)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn keys(&self) -> model::Result<Vec<K>> {
        if K::FOLDER.is_empty() {
            let Some(only) = K::from_file("") else {
                return Ok(Vec::new());
            };
            return Ok(Vec::from_iter(
                Table::contains(self, &only)?.then_some(only),
            ));
        }
        let mut keys = Vec::new();
        for shelf in K::SHELVES {
            keys.extend(self.keys_in::<K>(&K::folder(*shelf))?);
        }
        Ok(keys)
    }
}

impl Records for Ledger<'_> {
    fn backlog(&self) -> model::Result<Rc<Backlog>> {
        if let Some(backlog) = self.backlog.get() {
            return Ok(backlog.clone());
        }
        let earlier = match self.outdated_backlog.take() {
            Some(backlog) => Rc::unwrap_or_clone(backlog).into_unfinished(),
            None => self.stored_briefs(Shelf::Open)?,
        };
        let briefs = self.with_edits(earlier, Shelf::Open)?;
        Ok(self
            .backlog
            .get_or_init(|| Rc::new(Backlog::new(briefs)))
            .clone())
    }

    fn completed(&self) -> model::Result<Vec<Brief>> {
        self.with_edits(self.stored_briefs(Shelf::Closed)?, Shelf::Closed)
    }

    fn referrers(&self, id: TaskId) -> model::Result<BTreeSet<TaskId>> {
        /// Looking through the cache this often costs as much as indexing all of it.
        const FEW: usize = 8;
        let saved = self.saved_referrers.of(id);
        if let Some(stored) = self.stored_referrers.get() {
            return Ok(&stored.of(id) | &saved);
        }
        let is_among_first = self
            .referrer_lookups
            .replace(self.referrer_lookups.get() + 1)
            < FEW;
        let mut stored = Referrers::default();
        for shelf in [Shelf::Open, Shelf::Closed] {
            for kin in self.stored_kin(shelf, is_among_first.then_some(id))? {
                stored.add(&kin);
            }
        }
        let referrers = &stored.of(id) | &saved;
        if !is_among_first {
            self.stored_referrers.get_or_init(|| stored);
        }
        Ok(referrers)
    }
}

impl State for Ledger<'_> {
    fn save(&mut self, mut changes: Changes) -> model::Result<()> {
        if !changes.tasks.is_empty()
            && let Some(backlog) = self.backlog.take()
        {
            self.outdated_backlog.set(Some(backlog));
        }
        self.saved_referrers
            .extend(changes.tasks.values().flatten());
        // Everything that can fail comes before the first file is touched.
        let mut encoded = Vec::new();
        for table in TABLES {
            table.encode(&mut changes, &mut encoded)?;
        }
        debug_assert_eq!(changes, Changes::default(), "each table has its files");
        let mut needed = Vec::new();
        for change in encoded {
            if change.content.is_some() || self.files.exists(&change.path).map_err(storage_error)? {
                needed.push(change);
            }
        }

        for FileChange { path, content } in needed {
            let (text, record) = content.unzip();
            match record {
                Some(record) => self.decoded.get_mut().insert(path.clone(), record),
                None => self.decoded.get_mut().remove(&path),
            };
            self.unreadable.get_mut().remove(&path);
            self.files.write(path, text.map(String::into_bytes));
        }
        Ok(())
    }
}
