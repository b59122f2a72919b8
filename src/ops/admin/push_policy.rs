//! What happens around a push, in the client and on the server. Both share the checks of
//! `handoff.pushPolicy`.

use super::unapproved;
use crate::engine::Context;
use crate::error::Result;
use crate::git::{ObjectId, Repo};
use crate::model::{Branch, CommitId, Handoff, TaskId};
use crate::ops::exchange::sync;
use crate::store::{LEDGER, Ledger, NOTES};
use crate::sync::{BRANCH, Remote, server};
use crate::warning::Warning;

/// One ref of a push. An absent side is `None`.
pub struct RefUpdate {
    pub name: String,
    pub old: Option<ObjectId>,
    pub new: Option<ObjectId>,
}

impl RefUpdate {
    pub fn is_ledger(&self) -> bool {
        [LEDGER, BRANCH].contains(&self.name.as_str())
    }

    fn branch(&self) -> Option<unapproved::BranchUpdate<'_>> {
        let name = self.name.strip_prefix("refs/heads/")?;
        Some(unapproved::BranchUpdate {
            name,
            old: self.old.map(CommitId),
            new: CommitId(self.new?),
        })
    }
}

/// A reason to refuse a push.
pub enum Objection {
    Ledger(server::Fault),
    /// The branch belongs to a task whose blocking handoff is unanswered.
    Blocked {
        branch: Branch,
        task: TaskId,
        handoff: Box<Handoff>,
    },
    /// `base` would take in work that the user has not approved, or that came after the approval.
    Unapproved {
        base: Branch,
        task: TaskId,
        has_approval: bool,
    },
}

pub struct Push {
    /// The remote's name and URL, as far as git has told.
    pub target: Vec<String>,
    pub updates: Vec<RefUpdate>,
}

/// Syncs along with a push to the authority, and returns the reasons to refuse the push.
pub fn pre_push(cx: &Context, Push { target, updates }: &Push) -> Result<Vec<Objection>> {
    let is_target = |remote: Remote| {
        let url = cx.repo.config(&format!("remote.{}.url", remote.name));
        target.contains(&remote.name) || url.is_some_and(|url| target.contains(&url))
    };
    // If the user's push names the ledger, moving it from here would make that push fail.
    let is_ours = |update: &RefUpdate| {
        update.name.starts_with("refs/handoff/") || update.name == NOTES || update.is_ledger()
    };
    if Remote::configured(&cx.repo).is_some_and(is_target) && !updates.iter().any(is_ours) {
        cx.warn_all(sync::sync(cx, None).err().map(Warning::NotSynced));
    }
    if is_on(&cx.repo) {
        check(&cx.peek()?.ledger, updates)
    } else {
        Ok(Vec::new())
    }
}

/// The reasons for a server to refuse a push.
pub fn pre_receive(cx: &Context, updates: &[RefUpdate]) -> Result<Vec<Objection>> {
    let repo = &cx.repo;
    let mut objections = Vec::new();
    for update in updates.iter().filter(|update| update.is_ledger()) {
        objections.extend(
            server::check(repo, update.old, update.new, cx.now())?
                .into_iter()
                .map(Objection::Ledger),
        );
    }
    if is_on(repo) && objections.is_empty() && !updates.iter().all(RefUpdate::is_ledger) {
        let pushed = updates
            .iter()
            .rfind(|update| update.is_ledger())
            .and_then(|update| update.new);
        let tip = pushed.or(repo.read_ref(BRANCH)?).or(repo.read_ref(LEDGER)?);
        objections = check(&Ledger::at(repo, tip)?, updates)?;
    }
    Ok(objections)
}

fn is_on(repo: &Repo) -> bool {
    repo.config_flag("handoff.pushPolicy")
}

/// Every reason to refuse the updates. A record that cannot be read is an error, not a pass.
fn check(ledger: &Ledger<'_>, updates: &[RefUpdate]) -> Result<Vec<Objection>> {
    let branches: Vec<_> = updates.iter().filter_map(RefUpdate::branch).collect();
    if branches.is_empty() {
        return Ok(Vec::new());
    }
    let mut objections = Vec::new();
    for task in ledger.backlog()?.open() {
        for id in &task.blockers {
            let handoff = ledger.require(id)?;
            if let Some(branch) = ledger
                .require(&task.id)?
                .branch
                .or(handoff.git.branch.clone())
                && branches.iter().any(|update| update.name == &*branch)
            {
                objections.push(Objection::Blocked {
                    branch,
                    task: task.id,
                    handoff: Box::new(handoff),
                });
            }
        }
    }
    for (gate, base) in unapproved::breached_gates(ledger, &branches)? {
        objections.push(Objection::Unapproved {
            base,
            task: gate.task,
            has_approval: gate.approval.is_some(),
        });
    }
    Ok(objections)
}
