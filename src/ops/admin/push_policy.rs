//! What happens around a push, in the client and on the server. Both share the checks of
//! `handoff.pushPolicy`.

use super::unapproved::{self, BranchUpdate, Breach};
use crate::engine::Context;
use crate::error::Result;
use crate::git::{ObjectId, Repo};
use crate::model::{Branch, CommitId, DonePolicy, Draft, Handoff, TaskId};
use crate::ops::exchange::sync;
use crate::ops::workflow::approvers::Approvers;
use crate::store::{LEDGER, Ledger, NOTES, WAITING};
use crate::sync::{BRANCH, Remote, Sending, Synced, has_unsent_completion, server};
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

    /// The branch that it deletes or rewinds, with the tip that is lost.
    fn dropped(&self, repo: &Repo) -> Option<(&str, CommitId)> {
        let name = self.name.strip_prefix("refs/heads/")?;
        let old = CommitId(self.old?);
        let is_kept = self
            .new
            .is_some_and(|new| repo.contains(CommitId(new), old));
        (!is_kept).then_some((name, old))
    }

    fn branch(&self) -> Option<BranchUpdate<'_>> {
        let name = self.name.strip_prefix("refs/heads/")?;
        Some(BranchUpdate {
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
    Unapproved(Breach),
    /// Where approvals are signed, nothing but a signed one may loosen this task's gate.
    GateLifted(TaskId),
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
    let has_policy = is_on(&cx.repo) || Approvers::of(&cx.repo).is_some();
    if Remote::configured(&cx.repo).is_some_and(is_target) && !updates.iter().any(is_ours) {
        let sent = if must_follow_the_code(cx).unwrap_or(false) {
            cx.push_later();
            Ok(Sending::Needless)
        } else {
            sync::send(cx, Synced::default())
        };
        let synced = match sent {
            // The policy goes by what the remote has now.
            Ok(Sending::Needless) if has_policy => cx.pull(),
            sent => sent.map(drop),
        };
        cx.warn_all(synced.err().map(Warning::NotSynced));
    }
    if has_policy {
        check(&cx.peek()?.ledger, updates)
    } else {
        Ok(Vec::new())
    }
}

/// Under the policy `merged`, a server refuses a completion that arrives before its code.
fn must_follow_the_code(cx: &Context) -> Result<bool> {
    let policy = Draft::new(&cx.peek()?.ledger).done_policy()?;
    Ok(policy == DonePolicy::Merged && has_unsent_completion(&cx.repo, &cx.remote(None)?)?)
}

/// The reasons for a server to refuse a push.
pub fn pre_receive(cx: &Context, updates: &[RefUpdate]) -> Result<Vec<Objection>> {
    let repo = &cx.repo;
    let mut objections = Vec::new();
    let branches = updates.iter().filter_map(RefUpdate::branch);
    let pushed_branches = Vec::from_iter(branches.map(|branch| (branch.name, branch.new)));
    for update in updates.iter().filter(|update| update.is_ledger()) {
        objections.extend(
            server::check(repo, update.old, update.new, &pushed_branches, cx.now())?
                .into_iter()
                .map(Objection::Ledger),
        );
    }
    for update in updates
        .iter()
        .filter(|update| update.name.starts_with(WAITING))
    {
        let fault = update.new.map(|new| server::check_waiting(repo, new));
        objections.extend(fault.transpose()?.flatten().map(Objection::Ledger));
    }
    let approvers = Approvers::of(repo);
    if !objections.is_empty() || !(is_on(repo) || approvers.is_some()) {
        return Ok(objections);
    }
    let pushed = |name: &str| updates.iter().rfind(|update| update.name == name)?.new;
    let [branch, custom] = [repo.read_ref(BRANCH)?, repo.read_ref(LEDGER)?];
    let before = branch.or(custom);
    let after = pushed(BRANCH).or(branch).or(pushed(LEDGER)).or(custom);
    if after != before {
        let [before, after] = [Ledger::at(repo, before)?, Ledger::at(repo, after)?];
        if after.format().epoch > before.format().epoch {
            unapproved::remember_all(&before)?;
        }
        if let Some(approvers) = &approvers {
            let lifted = unapproved::lifted_gates(approvers, &before, &after)?;
            objections.extend(lifted.into_iter().map(Objection::GateLifted));
        }
    }
    if !updates.iter().all(RefUpdate::is_ledger) {
        let ledger = Ledger::at(repo, after)?;
        objections.extend(check(&ledger, updates)?);
        for (branch, tip) in updates.iter().filter_map(|update| update.dropped(repo)) {
            unapproved::remember_dropped(&ledger, branch, tip)?;
        }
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
    if is_on(ledger.repo()) {
        objections = blocked(ledger, &branches)?;
    }
    let breaches = unapproved::breaches(ledger, &branches)?;
    objections.extend(breaches.into_iter().map(Objection::Unapproved));
    Ok(objections)
}

fn blocked(ledger: &Ledger<'_>, branches: &[BranchUpdate<'_>]) -> Result<Vec<Objection>> {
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
    Ok(objections)
}
