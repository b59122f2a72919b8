//! The life of an agent's session, as its harness reports it. What is remembered here is this
//! clone's own.

use std::collections::HashSet;

use super::inbox::Inbox;
use super::presence::{self, ReportAvailability};
use crate::engine::{Answer, Context, RecordName, View, lookup};
use crate::error::{Error, Result};
use crate::model::{Actor, Availability, MessageId, Name, SprintKey, Text, Totals};
use crate::ops::workflow::effort::{self, Label, RecordTranscript};
use crate::ops::workspace::snapshot::{self, SaveWork};
use crate::store::LEDGER;
use crate::sync::Remote;

/// Whether there is a ledger here at all.
pub fn has_ledger(cx: &Context) -> bool {
    matches!(cx.repo.read_ref(LEDGER), Ok(Some(_)))
        || cx.peek().is_ok_and(|view| view.ledger.version().is_some())
}

/// Whether there is one, or `init` has been run and nothing written yet.
pub fn is_in_use(cx: &Context) -> bool {
    has_ledger(cx) || Remote::configured(&cx.repo).is_some()
}

/// The caller, without writing or waiting.
pub fn me(cx: &Context) -> Result<Option<Actor>> {
    cx.me(&cx.peek()?.ledger)
}

/// The caller's inbox and what a hook has shown of it, without writing or waiting. Of the messages
/// that it has not shown, `most` are opened.
pub fn news(cx: &Context, most: usize) -> Result<Option<(Inbox, ShownItems)>> {
    let ledger = cx.peek()?.ledger;
    let Some(me) = cx.me(&ledger)? else {
        return Ok(None);
    };
    let shown = ShownItems::read(cx, &me);
    let is_new = |id: &MessageId| !shown.has(&ShownItems::key_of_message(*id));
    let inbox = Inbox::read(cx, &ledger)?.open(&ledger, most, is_new)?;
    Ok(Some((inbox, shown)))
}

/// What a status line shows.
pub struct Glance {
    pub totals: Totals,
    pub name: Option<Name>,
    /// How many items wait in the caller's inbox, and how many events in an outbox.
    pub waiting: usize,
    pub queued: usize,
}

/// There is nothing to show where there is no ledger.
pub fn glance(cx: &Context) -> Result<Answer<Option<Glance>>> {
    cx.keep_fresh();
    let View {
        ledger,
        version,
        queued,
        ..
    } = cx.peek()?;
    if ledger.version().is_none() {
        return Ok(Answer {
            value: None,
            version,
        });
    }
    let glance = Glance {
        totals: ledger.totals_at(cx.now())?,
        name: cx.me(&ledger)?.map(|me| me.name),
        waiting: Inbox::read(cx, &ledger)?.unanswered(),
        queued: queued.len(),
    };
    Ok(Answer {
        value: Some(glance),
        version,
    })
}

/// The inbox items that a hook has already shown to an agent.
pub struct ShownItems {
    file: String,
    before: HashSet<String>,
    now: HashSet<String>,
}

impl ShownItems {
    pub fn read(cx: &Context, me: &Actor) -> Self {
        let file = format!("shown/{}", me.id);
        let listing = std::fs::read_to_string(cx.repo.local_path(&file)).unwrap_or_default();
        Self {
            file,
            before: listing.lines().map(str::to_owned).collect(),
            now: HashSet::new(),
        }
    }

    pub fn key_of_message(id: MessageId) -> String {
        format!("{id} sent")
    }

    pub fn has(&self, item: &str) -> bool {
        self.before.contains(item)
    }

    /// Remembers an item. Those that are not named again have left the inbox, and are forgotten.
    pub fn keep(&mut self, item: String) {
        self.now.insert(item);
    }

    /// `inbox` has the messages that are still there, opened or not.
    pub fn save(mut self, cx: &Context, inbox: &Inbox) {
        let waiting = inbox.unread.iter().copied().map(Self::key_of_message);
        self.now
            .extend(waiting.filter(|key| self.before.contains(key)));
        if self.now != self.before {
            let listing: String = self.now.iter().flat_map(|item| [item, "\n"]).collect();
            // If this fails, the items are shown twice.
            let _ = cx.repo.write_local(&self.file, listing.as_bytes());
        }
    }
}

/// Reports that the caller has run out of quota and, if the user asked for that, saves the work on
/// their tasks.
pub fn hit_limit(cx: &Context, why: &str) -> Result<()> {
    let ledger = cx.peek()?.ledger;
    let Some(me) = cx.me(&ledger)? else {
        return Ok(());
    };
    leave(cx, why)?;
    if cx.repo.config_flag("handoff.snapshotOnLimit") {
        for task in ledger.backlog()?.held_by(&me) {
            let request = SaveWork {
                task: task.id.into(),
                worktree: None,
            };
            match snapshot::save(cx, &request) {
                Ok(_) | Err(Error::NothingToSave(_)) => {}
                Err(error) => return Err(error),
            }
        }
    }
    Ok(())
}

pub fn leave(cx: &Context, why: &str) -> Result<()> {
    let note = Some(Text::clipped(why));
    presence::report(
        cx,
        &ReportAvailability {
            availability: Availability::Unavailable,
            note,
        },
    )?;
    Ok(())
}

/// Records a subagent's effort under as much of its label as the ledger knows or, with nothing
/// stated, under the caller's one task.
pub fn record_subagent(cx: &Context, request: RecordTranscript) -> Result<()> {
    let ledger = cx.peek()?.ledger;
    let Label {
        task,
        mut sprint,
        role,
    } = request.label;
    let task = match (task, &sprint, cx.me(&ledger)?) {
        (Some(name), ..) => lookup::task(&ledger, &name).ok().map(|task| task.id),
        (None, None, Some(me)) => match ledger.backlog()?.held_by(&me).collect::<Vec<_>>()[..] {
            [task] => Some(task.id),
            _ => None,
        },
        (None, ..) => None,
    };
    if let Some(name) = &sprint
        && !ledger.contains(&SprintKey::of(name))?
    {
        sprint = None;
    }
    let label = Label {
        task: task.map(RecordName::from),
        sprint,
        role,
    };
    effort::record_transcript(cx, &RecordTranscript { label, ..request })?;
    Ok(())
}
