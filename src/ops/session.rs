//! The life of an agent's session, as its harness reports it. What is remembered here is this clone's own.

use super::channel;
use super::{Context, effort, names, sprint, wip};
use crate::error::Result;
use crate::model::*;

/// Where a name waits for the session that `/clear` is about to start in the same process and worktree.
pub struct Heir(String);

impl Heir {
    pub fn of(cx: &Context, process: &str) -> Self {
        let worktree = cx.place().map(|place| place.worktree).unwrap_or_default();
        Self(format!("heirs/{}", Digest::of(worktree + process)))
    }

    pub fn bequeath(&self, cx: &Context, name: &Name) {
        // If this fails, the next session only gets another name.
        let _ = cx.repo.write_local(&self.0, name.as_bytes());
    }

    pub fn name(&self, cx: &Context) -> Option<Name> {
        std::fs::read_to_string(cx.repo.local_path(&self.0)).ok()?.parse().ok()
    }
}

/// The inbox items that a hook has already given to an agent.
pub struct Given {
    file: String,
    before: String,
    now: String,
}

impl Given {
    pub fn read(cx: &Context, me: &Actor) -> Self {
        let file = format!("shown/{}", me.id);
        let before = std::fs::read_to_string(cx.repo.local_path(&file)).unwrap_or_default();
        Self { file, before, now: String::new() }
    }

    pub fn has(&self, item: &str) -> bool {
        self.before.lines().any(|line| line == item)
    }

    /// Remembers an item. Those that are not named again have left the inbox, and are forgotten.
    pub fn keep(&mut self, item: &str) {
        self.now.extend([item, "\n"]);
    }

    pub fn save(self, cx: &Context) {
        if self.now != self.before {
            // If this fails, the items are given twice.
            let _ = cx.repo.write_local(&self.file, self.now.as_bytes());
        }
    }
}

/// Reports that the caller has run out of quota and, if the user asked for that, saves the work on their tasks.
pub fn hit_limit(cx: &Context, why: &str) -> Result<()> {
    let ledger = cx.peek()?.ledger;
    let Some(me) = cx.me(&ledger)? else { return Ok(()) };
    leave(cx, why)?;
    if cx.repo.config_flag("handoff.snapshotOnLimit") {
        for task in ledger.backlog()?.held_by(&me) {
            wip::snapshot(cx, &task.id.to_string(), None)?;
        }
    }
    Ok(())
}

pub fn leave(cx: &Context, why: &str) -> Result<()> {
    channel::report(cx, Availability::Unavailable, Some(&Text::clipped(why))).map(drop)
}

/// What a subagent worked on: as much of `stated` as the ledger knows or, with nothing stated, the caller's
/// one task.
pub fn subagents_label(cx: &Context, stated: effort::Label) -> Result<effort::Label> {
    let ledger = cx.peek()?.ledger;
    let task = match (&stated.task, &stated.sprint, cx.me(&ledger)?) {
        (Some(name), ..) => names::task(&ledger, name).ok().map(|task| task.id),
        (None, None, Some(me)) => match ledger.backlog()?.held_by(&me).collect::<Vec<_>>()[..] {
            [task] => Some(task.id),
            _ => None,
        },
        _ => None,
    };
    Ok(effort::Label {
        task: task.map(|task| task.to_string()),
        sprint: stated.sprint.filter(|name| sprint::find(&ledger, name).is_ok()),
        role: stated.role,
    })
}
