//! What operations ask of a ledger.
//!
//! A record that cannot be read is an error where it was asked for by name, and is passed over in
//! a list. The ledger remembers those, so that a command can warn of them. Any other failure is
//! always an error.

use std::collections::HashSet;
use std::rc::Rc;

use super::layout::{self, Filed, Shelf};
use super::ledger::Ledger;
use super::summaries::DeferredUntil;
use crate::error::Result;
use crate::model::{
    self, AgentId, Backlog, Brief, CommitId, Draft, Envelope, Headline, Id, InboxItem, InboxKey,
    Mailbox, MessageId, Milestones, NoteKey, RecordId, Records, Refusal, SourceItem, Sum, Table,
    TaskId, TaskState, Timestamp, Totals, Whereabouts, derived,
};

fn unless_unreadable<T>(found: model::Result<Option<T>>) -> Result<Option<T>> {
    match found {
        Err(model::Error::Refused(Refusal::Unreadable { .. })) => Ok(None),
        found => Ok(found?),
    }
}

impl Ledger<'_> {
    pub fn get<K: Filed>(&self, key: &K) -> Result<Option<K::Record>> {
        Ok(Table::get(self, key)?)
    }

    pub fn require<K: Filed + Into<RecordId>>(&self, key: &K) -> Result<K::Record> {
        Ok(Draft::new(self).require(key)?)
    }

    pub fn contains<K: Filed>(&self, key: &K) -> Result<bool> {
        Ok(Table::contains(self, key)?)
    }

    /// Like [`Self::get`], but a record that cannot be read is passed over.
    pub fn find<K: Filed>(&self, key: &K) -> Result<Option<K::Record>> {
        unless_unreadable(Table::get(self, key))
    }

    /// The readable records under these keys.
    pub fn find_all<K: Filed>(&self, keys: impl IntoIterator<Item = K>) -> Result<Vec<K::Record>> {
        keys.into_iter()
            .filter_map(|key| self.find(&key).transpose())
            .collect()
    }

    /// Like [`Self::find`], for a pass over many records: the record is not kept in memory.
    pub fn find_once<K: Filed>(&self, key: &K) -> Result<Option<K::Record>> {
        for path in key.paths() {
            if let Some(record) = unless_unreadable(self.load(key, &path))? {
                return Ok(Some(record));
            }
        }
        Ok(None)
    }

    pub fn keys<K: Filed>(&self) -> Result<Vec<K>> {
        Ok(Table::keys(self)?)
    }

    /// The keys of the records that are not closed.
    pub fn open_keys<K: Filed>(&self) -> Result<Vec<K>> {
        Ok(self.keys_in(&K::folder(Shelf::Open))?)
    }

    /// Every readable record of a kind.
    pub fn all<K: Filed>(&self) -> Result<Vec<K::Record>> {
        self.keys::<K>()?
            .iter()
            .filter_map(|key| self.find_once(key).transpose())
            .collect()
    }

    pub fn backlog(&self) -> Result<Rc<Backlog>> {
        Ok(Records::backlog(self)?)
    }

    /// The backlog as a reader sees it at `now`.
    pub fn backlog_at(&self, now: Timestamp) -> Result<Rc<Backlog>> {
        Ok(self.backlog()?.at(now))
    }

    /// Of every task that is not completed, in any order.
    pub fn headlines(&self) -> Result<Vec<Headline>> {
        Ok(self.summaries()?)
    }

    /// Of every task that someone is working on, oldest first.
    pub fn whereabouts(&self) -> Result<Vec<Whereabouts>> {
        let mut tasks: Vec<Whereabouts> = self.summaries()?;
        tasks.retain(|task| task.worker.is_some());
        tasks.sort_by_key(|task| task.number);
        Ok(tasks)
    }

    /// The same for those whose owners work in one worktree, which is given as a site has it.
    pub fn at_work_in(&self, worktree: Sum) -> Result<Vec<Whereabouts>> {
        let mut tasks = self.whereabouts()?;
        tasks.retain(|task| task.owners_worktree == Some(worktree));
        Ok(tasks)
    }

    pub fn completed(&self) -> Result<Vec<Brief>> {
        Ok(Records::completed(self)?)
    }

    /// The tasks that have a link to this very commit.
    pub fn tasks_linked_to(&self, commit: CommitId) -> Result<Vec<TaskId>> {
        let note = self.find(&NoteKey(commit))?.unwrap_or_default();
        let named = |line: &String| line.split(' ').next()?.parse::<TaskId>().ok();
        let mut tasks = self.find_all(note.iter().filter_map(named))?;
        tasks.retain(|task| task.commits.iter().any(|link| link.commit == commit));
        Ok(tasks.iter().map(|task| task.id).collect())
    }

    pub fn totals(&self) -> Result<Totals> {
        Ok(derived::totals(self)?)
    }

    /// The totals as a reader sees them at `now`.
    pub fn totals_at(&self, now: Timestamp) -> Result<Totals> {
        let totals = self.totals()?;
        if totals.of(TaskState::Deferred) == 0 {
            return Ok(totals);
        }
        let deferred = self
            .summaries()?
            .into_iter()
            .map(|DeferredUntil(task)| task);
        Ok(totals.at(now, &Vec::from_iter(deferred)))
    }

    /// Of every task that came from a plan or a tracker, and perhaps of others.
    pub fn source_items(&self) -> Result<Vec<SourceItem>> {
        self.on_all_shelves()
    }

    /// Of every task that has any.
    pub fn milestones(&self) -> Result<Vec<Milestones>> {
        self.on_all_shelves()
    }

    /// Whether a question that blocked a task still lies in its receiver's inbox.
    pub fn is_unanswered(&self, question: MessageId, to: AgentId) -> model::Result<bool> {
        let place = InboxKey {
            mailbox: Mailbox::Of(to),
            item: InboxItem::Message(question),
        };
        Table::contains(self, &place)
    }

    /// What waits in one mailbox.
    pub fn inbox(&self, mailbox: Mailbox) -> Result<Vec<InboxItem>> {
        let folder = format!("{}/{}", InboxKey::FOLDER, layout::mailbox_folder(mailbox));
        let paths = self.files.list(&folder)?;
        let names = paths.iter().filter_map(|path| path.get(folder.len() + 1..));
        Ok(names.filter_map(layout::inbox_item).collect())
    }

    /// The envelopes of those of some messages that can be read, in any order.
    pub fn envelopes(&self, ids: Vec<MessageId>) -> Result<Vec<Envelope>> {
        /// Parsing this many messages costs about as much as loading the envelopes of 5,000.
        const FEW: usize = 50;
        if ids.len() <= FEW {
            return Ok(self.find_all(ids)?.iter().map(Envelope::from).collect());
        }
        let wanted = HashSet::<_>::from_iter(ids);
        let mut envelopes = self.summaries::<Envelope>()?;
        envelopes.retain(|envelope| wanted.contains(&envelope.id));
        Ok(envelopes)
    }

    /// The ids whose bodies begin with `prefix`, from the one or two folders that can hold them.
    pub fn ids_beginning<const KIND: char>(&self, prefix: &str) -> Result<Vec<Id<KIND>>>
    where
        Id<KIND>: Filed,
    {
        let Some(lowest) = Id::<KIND>::from_body(&format!("{prefix:0<10}")) else {
            return Ok(Vec::new());
        };
        let mut ids = Vec::new();
        for &shelf in Id::<KIND>::SHELVES {
            let file = lowest.file(shelf);
            let fan_out = file
                .split('/')
                .take_while(|part| part.len() == 1)
                .take(prefix.len());
            let folder = fan_out.fold(Id::<KIND>::folder(shelf), |folder, part| {
                folder + "/" + part
            });
            ids.extend(self.keys_in::<Id<KIND>>(&folder)?);
        }
        ids.retain(|id| id.body().starts_with(prefix));
        Ok(ids)
    }
}
