//! The commit in which a clone leaves its events on a remote, for another to put in the ledger.
//!
//! It has no parent, so it cannot bring back a history that has been rewritten.

use serde::{Deserialize, Serialize};

use super::{change, layout};
use crate::error::{Damage, Result};
use crate::git::{Files, ObjectId, Repo};
use crate::model::rules::Fallbacks;
use crate::model::{CommitId, Event, Refusal, limits};
use crate::yaml;

const HEADER: &str = "waiting.yaml";

#[derive(Serialize, Deserialize)]
pub struct Header {
    pub epoch: u32,
    /// A tip of the authority that had none of the events.
    pub base: CommitId,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fallbacks: Option<Fallbacks>,
}

pub struct Waiting {
    pub header: Header,
    /// The events, as in `change.yaml`.
    pub change: String,
}

impl Waiting {
    /// Nothing, if there are too many events.
    pub fn new(header: Header, events: &[Event]) -> Option<Self> {
        let change = change::encode_events(events).ok()?;
        limits::WAITING.check(change.len()).ok()?;
        Some(Self { header, change })
    }

    pub fn read(repo: &Repo, id: ObjectId) -> Result<Self> {
        let commit = repo.parse_commit(id)?;
        let files = Files::new(repo, Some(commit.tree));
        let text = |path| -> Result<String> {
            let file = files.read(path, limits::WAITING)?.unwrap_or_default();
            Ok(String::from_utf8(file).map_err(|_| Damage::NotWaitingEvents(id))?)
        };
        match yaml::decode(&text(HEADER)?) {
            Ok(header) if commit.parents.is_empty() => Ok(Self {
                header,
                change: text(layout::CHANGE)?,
            }),
            _ => Err(Damage::NotWaitingEvents(id).into()),
        }
    }

    /// Nothing, if a later release wrote one of them.
    pub fn events(&self) -> Option<Vec<Event>> {
        let documents = change::documents(&self.change);
        documents
            .map(|one| change::decode_event(one).ok())
            .collect()
    }

    pub fn stage(&self, repo: &Repo) -> Result<ObjectId> {
        let header = yaml::encode(&self.header).map_err(|cause| Refusal::invalid(HEADER, cause))?;
        let mut files = Files::new(repo, None);
        files.write(HEADER.to_owned(), Some(header.into()));
        files.write(layout::CHANGE.to_owned(), Some(self.change.clone().into()));
        Ok(repo.stage_lone_commit(files.stage()?, "Events that wait for the handoff ledger")?)
    }
}
