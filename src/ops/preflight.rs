//! Everything that a session needs before it starts, from one snapshot.

use std::rc::Rc;

use super::channel::Inbox;
use super::context::timestamp;
use super::flow::{self, Guidance};
use super::{Context, Reach, Standing, View, ownership};
use crate::error::Result;
use crate::git::Status;
use crate::model::*;
use crate::sync::{self, Remote};

/// How many of the caller's tasks are read in full when the result has to fit a budget.
const DETAILED: usize = 20;

pub struct Preflight<'r> {
    pub view: View<'r>,
    pub me: Option<Actor>,
    pub harness: Option<Name>,
    /// The tasks that the caller holds, or whose workflow waits for them.
    pub mine: Vec<(Task, Option<Guidance>)>,
    pub inbox: Inbox,
    pub backlog: Rc<Backlog>,
    pub recent: Vec<Brief>,
    pub totals: Totals,
    pub problems: Vec<String>,
    pub git: Status,
    pub sync: Option<SyncState>,
    pub ask: Vec<Brief>,
}

#[derive(serde::Serialize)]
pub struct SyncState {
    pub remote: String,
    pub ahead: usize,
    pub last_synced: Option<Timestamp>,
}

/// Gives a new session its name, binds it to the one it asked for, and records where the agent works.
pub fn join(cx: &Context) -> Result<View<'_>> {
    let view = cx.read()?;
    let bound = cx.caller.session.map(|session| view.ledger.get(&SessionKey(session))).transpose()?;
    let is_settled = match cx.standing(&view.ledger)? {
        Standing::Human(_) | Standing::Anonymous => true,
        Standing::New(_) => false,
        Standing::Agent(me) => {
            let is_here = |agent: Agent| agent.place == cx.place() && agent.is_present(cx.now());
            bound.is_none_or(|bound| bound == Some(me.id)) && view.ledger.get(&me.id)?.is_some_and(is_here)
        }
    };
    if is_settled || cx.options.at.is_some() || view.ledger.format().check_writable().is_err() {
        return Ok(view);
    }
    let joined = cx.write(Reach::Local, &"join", |tx| {
        let session = cx.caller.session;
        let bound = session.map(|session| tx.ledger.get(&SessionKey(session))).transpose()?;
        tx.keep_introduction();
        if tx.last_event().is_none() || bound.is_some_and(|bound| bound != Some(tx.actor.id)) {
            tx.emit(Action::Join { session, place: cx.place() })?;
        }
        Ok(())
    });
    match joined {
        Ok(joined) => Ok(View { ledger: joined.ledger, version: joined.version, queued: view.queued }),
        Err(error) if error.is_read_only() => Ok(view),
        Err(error) => Err(error),
    }
}

/// With `everything`, every task of the caller's is read in full.
pub fn preflight(cx: &Context, everything: bool) -> Result<Preflight<'_>> {
    let status = cx.repo.start_status()?;
    let view = join(cx)?;
    let ledger = &view.ledger;
    let now = cx.now();
    let me = cx.me(ledger)?;
    let backlog = ledger.backlog()?;
    let totals = ledger.totals()?;

    let is_mine = |task: &&Brief| me.as_ref().is_some_and(|me| task.is_up_to(me));
    let mut mine = Vec::new();
    for brief in backlog.open().filter(is_mine).take(if everything { usize::MAX } else { DETAILED }) {
        if let Some(task) = ledger.find(&brief.id)? {
            let guidance = task.running_flow().and_then(|_| flow::guidance(cx, ledger, &task).ok());
            mine.push((task, guidance));
        }
    }
    let recent =
        ledger.find_all(totals.recent.iter().copied())?.into_iter().map(|task| Brief::from(&task)).collect();
    let inbox = Inbox::read(cx, ledger, me.as_ref())?;
    let ask =
        me.as_ref().map(|me| ownership::undecided(ledger, me, None, now)).transpose()?.unwrap_or_default();
    let sync = Remote::configured(&cx.repo).and_then(|remote| {
        let ahead = sync::ahead(&cx.repo, &remote, view.version).ok()?;
        Some(SyncState {
            remote: remote.name,
            ahead,
            last_synced: sync::last_synced(&cx.repo).map(timestamp),
        })
    });

    let mut problems = Vec::from_iter(
        matches!(cx.standing(ledger)?, Standing::Anonymous).then(|| cx.ask_for_name().to_string()),
    );
    problems.extend(ledger.unreadable().iter().map(ToString::to_string));
    for (n, brief) in backlog.open().filter(|task| task.flagged).enumerate() {
        let task = (everything || n < DETAILED).then(|| ledger.find(&brief.id)).transpose()?.flatten();
        let flags =
            task.and_then(|task| task.imported).map(|imported| format!(": {}", text::listed(imported.flags)));
        problems.push(format!("{} was imported with faults{}", brief.id, flags.unwrap_or_default()));
    }
    let deferred: Vec<_> =
        backlog.unfinished().iter().filter(|it| !it.state.is_open()).map(|it| it.id).collect();
    for task in backlog.open() {
        let stuck = task.needs.iter().filter(|need| deferred.contains(need));
        problems.extend(stuck.map(|need| format!("{} needs {need}, which is deferred", task.id)));
    }
    let recorded = me.as_ref().and_then(|me| ledger.find(&me.id).ok()??.harness);
    let harness = cx.caller.harness.clone().or(recorded);
    Ok(Preflight {
        git: status()?,
        view,
        me,
        harness,
        mine,
        inbox,
        backlog,
        recent,
        totals,
        problems,
        sync,
        ask,
    })
}
