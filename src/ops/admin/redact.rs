//! Erasing texts from the ledger, for good.

use crate::engine::{Context, Delivery, Written, fresh};
use crate::error::Result;
use crate::model::{Action, Actor, Event, Name, Scrubber};
use crate::store::{Found, LEDGER};
use crate::sync::{self, Redaction, Redactor, Remote, Synced};
use crate::warning::Warning;

/// How many places the ledger's record of a redaction names.
const LISTED: usize = 1000;

pub struct Redacted {
    pub redaction: Redaction,
    pub remote: Option<String>,
}

/// Erases each line of `texts` wherever it stands, here and on the authority.
pub fn redact(cx: &Context, texts: &str) -> Result<Written<Redacted>> {
    let repo = &cx.repo;
    let scrubber = Scrubber::of_lines(texts)?;
    let remote = remote_of_ledger(cx)?;
    if remote.is_none() {
        cx.warn_all(
            cx.remote(None)
                .ok()
                .map(|other| Warning::NotJoined(other.name)),
        );
    }
    let actor = scrubbed(cx.actor()?, &scrubber);
    if repo.commits_hold(&sync::snapshot_bases(repo)?, &scrubber) {
        cx.warn(Warning::TextInCommits);
    }
    let recorder = |found: &Found| Event {
        harness: cx.caller.harness.clone(),
        in_session: cx.caller.session.is_some(),
        ..Event::new(fresh(), cx.now(), actor.clone(), record_of(found))
    };

    let redactor = || Redactor::new(repo, remote.as_ref(), scrubber.clone());
    let mut synced = Synced::default();
    let redacted = cx.perform(|| redactor().redact(&recorder, &mut synced));
    let is_unfinished = !synced.unsent.is_empty()
        || (synced.warnings.iter()).any(|left| {
            matches!(
                left,
                Warning::OldHistoryKept(_) | Warning::NotesNotPushed(_)
            )
        });
    cx.warn_all(synced.warnings);
    let (redaction, delivery) = match redacted? {
        None => (redactor().survey()?, Delivery::DryRun),
        Some(redaction) if is_unfinished => (redaction, Delivery::Unconfirmed),
        Some(redaction) if redaction.was_shared => (redaction, Delivery::Confirmed),
        Some(redaction) => (redaction, Delivery::Kept),
    };
    Ok(Written {
        value: Redacted {
            redaction,
            remote: remote.map(|remote| remote.name),
        },
        version: repo.read_ref(LEDGER)?,
        actor,
        delivery,
        repeated: false,
    })
}

/// The authority, unless this clone keeps a ledger that it has never shared.
pub(super) fn remote_of_ledger(cx: &Context) -> Result<Option<Remote>> {
    if Remote::configured(&cx.repo).is_some() {
        return cx.remote(None).map(Some);
    }
    let Ok(remote) = cx.remote(None) else {
        return Ok(None);
    };
    let has_synced = remote.tips(&cx.repo)?.ledger().is_some();
    Ok((has_synced || cx.repo.read_ref(LEDGER)?.is_none()).then_some(remote))
}

fn scrubbed(actor: Actor, scrubber: &Scrubber) -> Actor {
    let name = scrubber.scrub_text(&actor.name);
    Actor {
        name: name
            .and_then(|name| name.parse::<Name>().ok())
            .unwrap_or(actor.name),
        ..actor
    }
}

fn record_of(found: &Found) -> Action {
    let records = found.records.iter().map(ToString::to_string);
    Action::Redact {
        records: records.take(LISTED).collect(),
        events: found.events.iter().copied().take(LISTED).collect(),
    }
}
