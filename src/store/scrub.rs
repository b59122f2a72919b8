//! Scrubbing the ledger's files, each as what it is, and keeping track of where the texts stood.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::layout::{self, Filed, Shelf};
use super::tables::table_of;
use super::{change, handoff_file};
use crate::model::{
    Actor, AgentId, AliasKey, DefinitionKey, EffortId, Event, EventId, GateKey, HandoffId,
    MessageId, NameKey, NoteKey, RecordId, Scrubber, SprintKey, TaskId, TemplateKey, WorkflowKey,
    rules,
};
use crate::yaml;

/// Where the texts stood, in any version.
#[derive(Clone, Default)]
pub struct Found {
    pub records: BTreeSet<RecordId>,
    pub events: BTreeSet<EventId>,
    /// The records whose ids may have been derived from a text. An id cannot change.
    pub derived_ids: BTreeSet<RecordId>,
}

impl Found {
    pub fn is_empty(&self) -> bool {
        self.records.is_empty() && self.events.is_empty()
    }
}

pub struct FileScrubber {
    pub scrubber: Scrubber,
    pub found: Found,
    /// The files that are named by a digest of something scrubbed, each with its new path.
    pub(super) moves: BTreeMap<String, String>,
}

impl FileScrubber {
    pub fn new(scrubber: Scrubber) -> Self {
        Self {
            scrubber,
            found: Found::default(),
            moves: BTreeMap::new(),
        }
    }

    /// The new content of the file at `path`, if it changes.
    pub fn scrub(&mut self, path: &str, content: &[u8]) -> Option<Vec<u8>> {
        let Ok(old) = str::from_utf8(content) else {
            return self.scrubber.scrub_bytes(content);
        };
        if !self.scrubber.may_change(old) {
            return None;
        }
        let new = if path == layout::CHANGE {
            self.scrub_events(old)
        } else if HandoffId::at(path).is_some() {
            self.scrub_handoff(old)
        } else if let Some(table) = table_of(path).filter(|_| NoteKey::at(path).is_none()) {
            self.scrub_yaml(old, &|text| table.can_decode(text))
        } else if path == layout::FORMAT {
            None
        } else {
            self.scrubber.scrub_text(old)
        }?;
        let record = self.follow_derived(path, [old, &new]);
        self.found.records.extend(record);
        Some(new.into_bytes())
    }

    /// What cannot be parsed is scrubbed as prose.
    fn scrub_yaml(&mut self, text: &str, can_decode: &dyn Fn(&str) -> bool) -> Option<String> {
        let Ok(record) = yaml::decode::<Value>(text) else {
            return self.scrubber.scrub_text(text);
        };
        let is_valid = |record: &Value| yaml::encode(record).is_ok_and(|text| can_decode(&text));
        yaml::encode(&self.scrubber.scrub_record(&record, &is_valid)?).ok()
    }

    fn scrub_events(&mut self, change: &str) -> Option<String> {
        let decode = change::decode_event::<Event>;
        let mut scrubbed = String::new();
        let mut has_changed = false;
        for old in change::documents(change) {
            let is_suspect = self.scrubber.may_change(old);
            let new = is_suspect
                .then(|| self.scrub_yaml(old, &|text| decode(text).is_ok()))
                .flatten();
            if new.is_some() {
                has_changed = true;
                self.found.events.extend(change::event_id(old));
            }
            if has_changed && let Some(receipt) = decode(old).ok().and_then(|event| event.receipt) {
                self.scrubber
                    .rename(receipt.request, receipt.forgotten_request());
            }
            scrubbed.extend(["---\n", new.as_deref().unwrap_or(old)]);
        }
        has_changed.then_some(scrubbed)
    }

    fn scrub_handoff(&mut self, old: &str) -> Option<String> {
        let Some((front, body)) = handoff_file::split(old) else {
            return self.scrubber.scrub_text(old);
        };
        let front = format!("{front}\n");
        let can_decode = |front: &str| HandoffId::decode(&handoff_file::join(front, body)).is_ok();
        let new_front = self.scrub_yaml(&front, &can_decode);
        let new_body = self.scrubber.scrub_text(body);
        let new = handoff_file::join(
            new_front.as_deref().unwrap_or(&front),
            new_body.as_deref().unwrap_or(body),
        );
        (new != old).then_some(new)
    }

    /// Notes which digests and paths change with a record, and returns what the record is called.
    fn follow_derived(&mut self, path: &str, texts: [&str; 2]) -> Option<RecordId> {
        if let Some([old, new]) = decoded::<TaskId>(path, texts) {
            self.scrubber.rename(old.scope(), new.scope());
            if let (Some(old), Some(new)) = (&old.alias, &new.alias) {
                self.refile(AliasKey::of(old), AliasKey::of(new));
            }
            if old.imported.is_some() && (old.title != new.title || old.alias != new.alias) {
                self.found.derived_ids.insert(new.id.into());
            }
            return Some(new.id.into());
        }
        if let Some([old, new]) = decoded::<AgentId>(path, texts) {
            self.refile(NameKey::of(&old.name), NameKey::of(&new.name));
            if old.name != new.name && Actor::named(old.name).id == old.id {
                self.found.derived_ids.insert(new.id.into());
            }
            return Some(new.id.into());
        }
        if let Some([old, new]) = decoded::<SprintKey>(path, texts) {
            self.refile(SprintKey::of(&old.name), SprintKey::of(&new.name));
            return Some(RecordId::Sprint(new.name));
        }
        if let Some([old, new]) = decoded::<TemplateKey>(path, texts) {
            let [old_sum, new_sum] = [&old, &new].map(|template| rules::digest(&Some(template)));
            self.scrubber.rename(old_sum, new_sum);
            self.refile(TemplateKey::of(&old.name), TemplateKey::of(&new.name));
            return Some(RecordId::Template(new.name));
        }
        // A workflow and its definition are often one blob, which is looked at only once.
        let workflow = decoded::<WorkflowKey>(path, texts);
        if let Some([old, new]) = workflow.or_else(|| decoded::<DefinitionKey>(path, texts)) {
            self.scrubber.rename(old.sum(), new.sum());
            self.refile(WorkflowKey::of(&old.name), WorkflowKey::of(&new.name));
            self.refile(DefinitionKey(old.sum()), DefinitionKey(new.sum()));
            return Some(RecordId::Workflow(new.name));
        }
        (HandoffId::at(path).map(RecordId::from))
            .or_else(|| MessageId::at(path).map(RecordId::from))
            .or_else(|| EffortId::at(path).map(RecordId::from))
            .or_else(|| EventId::at(path).map(RecordId::from))
            .or_else(|| GateKey::at(path).map(|key| RecordId::Gate(key.0)))
    }

    fn refile<K: Filed>(&mut self, old: K, new: K) {
        if old != new {
            let [old, new] = [old, new].map(|key| key.path(Shelf::Open));
            self.moves.insert(old, new);
        }
    }
}

fn decoded<K: Filed>(path: &str, [old, new]: [&str; 2]) -> Option<[K::Record; 2]> {
    K::at(path)?;
    Some([K::decode(old).ok()?, K::decode(new).ok()?])
}
