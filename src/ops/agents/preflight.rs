//! Everything that a session needs before it starts, from one version of the ledger.

use std::collections::HashSet;
use std::rc::Rc;

use super::inbox::Inbox;
use crate::engine::{Answer, Context, Fetched, Identity, Reach, View, timestamp};
use crate::error::Result;
use crate::git::{ObjectId, Repo, Status};
use crate::model::{
    Action, Actor, Agent, Backlog, Brief, Digest, DonePolicy, Name, PolicyKey, Task, Timestamp,
    Totals,
};
use crate::ops::exchange::joining;
use crate::ops::tasks::order;
use crate::ops::workflow::guidance::{self, Guidance};
use crate::ops::workspace::overlap;
use crate::store::Ledger;
use crate::sync;
use crate::sync::Remote;
use crate::sync::background::Chore;
use crate::warning::Warning;

/// How many tasks of a kind are read in full when the result has to fit a budget.
const DETAILED: usize = 20;
/// No message is shown in fewer characters.
const SHORTEST_MESSAGE: usize = 30;

#[derive(Clone, Copy, PartialEq)]
pub enum Detail {
    Everything,
    /// As much as could fit in this many characters.
    Within(usize),
}

pub struct Preflight {
    pub me: Option<Actor>,
    pub harness: Option<Name>,
    /// The tasks that the caller holds, or whose workflow waits for them.
    pub mine: Vec<(Task, Option<Guidance>)>,
    pub inbox: Inbox,
    pub backlog: Rc<Backlog>,
    pub recent: Vec<Brief>,
    pub totals: Totals,
    pub policy: DonePolicy,
    pub problems: Vec<Warning>,
    pub git: Status,
    pub sync: Option<SyncState>,
    /// The remote with the team's ledger, if this clone has yet to join it and has no task.
    pub unjoined: Option<String>,
    /// The unfinished work that the user should be asked about.
    pub undecided: Vec<Brief>,
}

pub struct SyncState {
    pub remote: String,
    pub ahead: usize,
    pub last_synced: Option<Timestamp>,
    /// It was asked just now, and did not answer.
    pub is_stale: bool,
    /// Why the writes that are ahead could not be pushed in the background.
    pub push_failure: Option<String>,
}

pub fn preflight(cx: &Context, detail: Detail) -> Result<Answer<Preflight>> {
    let status = cx.repo.start_status()?;
    let is_stale = cx.fetch_first() == Fetched::Failed;
    let mut view = cx.read()?;
    let unjoined = joining::remote_to_join(cx, &view.ledger);
    // A name that is given now might be one that the team's ledger has given to another.
    if unjoined.is_none() {
        view = join(cx, view)?;
    }
    let ledger = &view.ledger;
    let (most, messages) = match detail {
        Detail::Everything => (usize::MAX, usize::MAX),
        Detail::Within(characters) => (DETAILED, characters / SHORTEST_MESSAGE),
    };
    let me = cx.me(ledger)?;
    let backlog = ledger.backlog_at(cx.now())?;
    let totals = ledger.totals_at(cx.now())?;

    let mut mine = Vec::new();
    let mut undecided = Vec::new();
    let mut harness = cx.caller.harness.clone();
    if let Some(me) = &me {
        let own = backlog.open().filter(|task| task.is_up_to(me)).take(most);
        for task in ledger.find_all(own.map(|task| task.id))? {
            // A flow whose definition is damaged must not hide the task.
            let guidance = guidance::of(cx, ledger, &task).ok();
            mine.push((task, guidance));
        }
        undecided = order::undecided(ledger, me, None, cx.now())?;
        harness = harness.or(ledger.find(&me.id)?.and_then(|agent| agent.harness));
    }
    let inbox = Inbox::read(cx, ledger)?.open(ledger, messages, |_| true)?;
    let recent = ledger.find_all(totals.recent.iter().copied())?;
    let recent = recent.iter().map(Brief::from).collect();
    let mut problems = problems(cx, ledger, most)?;
    for (task, _) in &mine {
        let open = ledger.find_all(task.open_handoffs().map(|handoff| handoff.id))?;
        let unaddressed = open.iter().filter(|handoff| handoff.to.is_none());
        let rescues = unaddressed.filter(|handoff| handoff.is_waiting_rescue());
        problems.extend(rescues.map(|rescue| Warning::RescueWaits {
            task: task.id,
            rescue: rescue.id,
        }));
    }
    let git = status()?;
    if !mine.is_empty() && !cx.reads_the_past() {
        let overlaps = overlap::at_the_start(cx, ledger, &git);
        problems.splice(
            ..0,
            overlaps.unwrap_or_else(|error| vec![Warning::Failed(error)]),
        );
    }
    let preflight = Preflight {
        inbox,
        recent,
        policy: DonePolicy::of(ledger.find(&PolicyKey)?.as_ref()),
        problems,
        sync: sync_state(&cx.repo, view.version, is_stale),
        unjoined,
        git,
        me,
        harness,
        mine,
        backlog,
        totals,
        undecided,
    };
    // What cannot be read is among its problems, which keep to the budget as warnings would not.
    Ok(Answer {
        value: preflight,
        version: view.version,
    })
}

/// Gives a new session its name, binds it to the one it asked for, and records where it works.
fn join<'r>(cx: &'r Context, view: View<'r>) -> Result<View<'r>> {
    let is_settled = match cx.identity(&view.ledger)? {
        Identity::Human(_) | Identity::Anonymous => true,
        Identity::New(_) => false,
        Identity::Agent(me) => {
            let is_here = |agent: Agent| agent.place == cx.place() && agent.is_present(cx.now());
            keys_to_bind(cx, &view.ledger, &me)?.is_empty()
                && view.ledger.find(&me.id)?.is_some_and(is_here)
        }
    };
    if is_settled || cx.reads_the_past() || view.ledger.format().check_writable().is_err() {
        return Ok(view);
    }
    let joined = cx.write(Reach::Incidental, &"join", |tx| {
        let unbound = keys_to_bind(cx, &tx.ledger, &tx.actor)?;
        let mut sessions = Vec::from_iter(unbound.into_iter().map(Some));
        if !tx.keep_introduction() && sessions.is_empty() {
            sessions.push(None);
        }
        for session in sessions {
            let place = cx.place();
            tx.emit(Action::Join { session, place })?;
        }
        Ok(())
    });
    match joined {
        Ok(joined) => Ok(joined.into_view()),
        Err(error) if error.is_read_only() => Ok(view),
        Err(error) => Err(error),
    }
}

/// The keys of the caller's session by which it is not yet known as `actor`.
fn keys_to_bind(cx: &Context, ledger: &Ledger<'_>, actor: &Actor) -> Result<Vec<Digest>> {
    match cx.caller.session {
        Some(session) => Ok(session.keys_to_bind(ledger, actor.id)?),
        None => Ok(Vec::new()),
    }
}

/// The faults of at most `most` imported tasks are spelled out.
fn problems(cx: &Context, ledger: &Ledger<'_>, most: usize) -> Result<Vec<Warning>> {
    let backlog = ledger.backlog_at(cx.now())?;
    let mut problems = Vec::new();
    if let Identity::Anonymous = cx.identity(ledger)? {
        problems.push(Warning::Failed(cx.anonymous()));
    }
    problems.extend(ledger.unreadable().into_iter().map(Warning::from));
    for (position, task) in backlog.open().filter(|task| task.flagged).enumerate() {
        let mut faults = Vec::new();
        if position < most {
            faults.extend(
                ledger
                    .find(&task.id)?
                    .and_then(|task| task.imported)
                    .into_iter()
                    .flat_map(|seen| seen.flags),
            );
        }
        problems.push(Warning::ImportedWithFaults {
            task: task.id,
            faults,
        });
    }
    let deferred = backlog
        .unfinished()
        .iter()
        .filter(|task| !task.state.is_open());
    let deferred: HashSet<_> = deferred.map(|task| task.id).collect();
    for task in backlog.open() {
        for need in task.needs.iter().filter(|need| deferred.contains(need)) {
            problems.push(Warning::NeedsDeferred {
                task: task.id,
                need: *need,
            });
        }
    }
    Ok(problems)
}

fn sync_state(repo: &Repo, version: Option<ObjectId>, is_stale: bool) -> Option<SyncState> {
    let remote = Remote::configured(repo)?;
    let ahead = sync::ahead(repo, &remote, version).ok()?;
    let push_failure = match ahead {
        0 => None,
        _ => Chore::Push.last_failure(repo),
    };
    Some(SyncState {
        remote: remote.name,
        ahead,
        last_synced: sync::last_synced(repo).map(timestamp),
        is_stale,
        push_failure,
    })
}
