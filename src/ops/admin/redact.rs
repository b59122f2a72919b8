//! Erasing texts from the ledger, for good.

use std::collections::HashMap;

use super::repair;
use crate::engine::{Context, Delivery, Written, fresh};
use crate::error::{Error, Result};
use crate::model::{Action, Actor, Event, Name, NoteKey, Scrubber};
use crate::store::{Found, LEDGER, Ledger};
use crate::sync::{self, Redaction, Redactor, Synced};
use crate::warning::Warning;

/// How many places the ledger's record of a redaction names.
const LISTED: usize = 1000;

pub struct Redacted {
    pub redaction: Redaction,
    pub remote: Option<String>,
    /// The numbers of the lines whose texts stood nowhere.
    pub unmatched_lines: Vec<usize>,
}

/// Erases each line of `texts` wherever it stands, here and on the authority.
pub fn redact(cx: &Context, texts: &str) -> Result<Written<Redacted>> {
    let repo = &cx.repo;
    // It might push the texts while they are being erased.
    let _background = cx.hold_background();
    let mut scrubber = Scrubber::of_lines(texts)?;
    forget_lines_of_code(cx, &mut scrubber)?;
    let remote = cx.remote_of_ledger()?;
    if remote.is_none() {
        cx.warn_all(
            cx.remote(None)
                .ok()
                .map(|other| Warning::NotJoined(other.name)),
        );
    }
    let actor = scrubbed(cx.actor()?, &scrubber.clone());
    warn_of_the_project(cx, &scrubber.clone())?;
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
    let (redaction, delivery) = match redacted.map_err(not_done)? {
        None => (redactor().survey()?, Delivery::DryRun),
        Some(redaction) if is_unfinished => (redaction, Delivery::Unconfirmed),
        Some(redaction) if redaction.was_shared => (redaction, Delivery::Confirmed),
        Some(redaction) => (redaction, Delivery::Kept),
    };
    if delivery != Delivery::DryRun && scrubber.texts().count() > 1 && redaction.is_found {
        let clashes = clashes(cx).unwrap_or_default();
        cx.warn_all(clashes.into_iter().map(Warning::FaultAfterRedaction));
    }
    let lines = texts.lines().map(str::trim).zip(1..);
    let unmatched = lines.filter(|(text, _)| redaction.unmatched.iter().any(|one| one == text));
    Ok(Written {
        value: Redacted {
            unmatched_lines: unmatched.map(|(_, number)| number).collect(),
            redaction,
            remote: remote.map(|remote| remote.name),
        },
        version: repo.read_ref(LEDGER)?,
        actor,
        delivery,
        repeated: false,
    })
}

/// Two texts get one mark, so two aliases or paths may have become the same.
fn clashes(cx: &Context) -> Result<Vec<String>> {
    let ledger = Ledger::stored(&cx.repo)?;
    let mut clashes = repair::faults(cx)?.lasting;
    let mut holders = HashMap::new();
    for task in [ledger.backlog()?.unfinished(), &ledger.completed()?].concat() {
        if let Some(alias) = &task.alias
            && let Some(other) = holders.insert(alias.to_lowercase(), task.id)
        {
            clashes.push(format!("{other} and {} have the alias {alias}", task.id));
        }
    }
    Ok(clashes)
}

/// The usual advice for these is to sync, which would erase nothing.
fn not_done(error: Error) -> Error {
    match error {
        Error::Unreachable { .. } | Error::RemoteBusy(_) => Error::NotRedacted(Box::new(error)),
        error => error,
    }
}

/// Warns of what holds a text and is the user's to change.
fn warn_of_the_project(cx: &Context, scrubber: &Scrubber) -> Result<()> {
    let repo = &cx.repo;
    if repo.commits_hold(&sync::snapshot_bases(repo)?, scrubber) {
        cx.warn(Warning::TextInCommits);
    }
    let branches = [
        repo.list_refs("refs/heads/")?,
        repo.list_refs("refs/remotes/")?,
    ]
    .concat();
    let named = (branches.iter()).filter_map(|(name, _)| scrubber.scrub_text(name));
    let named = Vec::from_iter(named);
    cx.warn_all((!named.is_empty()).then_some(Warning::TextInBranches(named)));
    Ok(())
}

/// A link keeps digests of the lines that its commit added, and one of those may hold a text.
fn forget_lines_of_code(cx: &Context, scrubber: &mut Scrubber) -> Result<()> {
    let linked = Ledger::stored(&cx.repo)?.keys::<NoteKey>()?;
    let linked = Vec::from_iter(linked.into_iter().map(|key| key.0));
    cx.repo.for_each_added_line(&linked, &mut |line| {
        if let Some(scrubbed) = scrubber.scrub_text(line.trim()) {
            scrubber.rename_digests(line.trim(), &scrubbed);
        }
    })?;
    Ok(())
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
