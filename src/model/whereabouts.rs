//! All that a task says of where its work is. It is derived, and cached.

use serde::{Deserialize, Serialize};

use super::{Actor, Branch, CommitId, Place, Site, Sum, Task, TaskId, TaskState, Timestamp, Title};

#[derive(Clone, Serialize, Deserialize)]
pub struct Whereabouts {
    pub id: TaskId,
    pub title: Title,
    pub number: u64,
    /// Its owner and since when, if it is open and they have begun.
    pub worker: Option<(Actor, Timestamp)>,
    /// The digests of the worktree that its flow made, and of the one that its owner works in.
    pub flow_worktree: Option<Sum>,
    pub owners_worktree: Option<Sum>,
    pub has_dedicated_site: bool,
    /// The branch that it was given, and the one that its owner or its last snapshot was on.
    pub named_branch: Option<Branch>,
    pub seen_branch: Option<Branch>,
    /// Where an earlier owner left their part.
    pub former_branch: Option<Branch>,
    pub target: Option<Branch>,
    pub start: Option<CommitId>,
    pub last_commit: Option<CommitId>,
    pub last_snapshot: Option<CommitId>,
}

impl From<&Task> for Whereabouts {
    fn from(task: &Task) -> Self {
        let site = task.site();
        let snapshot = task.snapshots.last();
        let flow = task.running_flow();
        let is_untouched = task.state == TaskState::Pending
            && site.is_none()
            && snapshot.is_none()
            && task.branch.is_none()
            && task.former_branch.is_none()
            && task.commits.is_empty();
        let is_begun = task.state.is_open() && !is_untouched;
        let claim = if is_begun { task.owner.as_ref() } else { None };
        let seen_branch = site.and_then(|site| site.branch.clone());
        Self {
            id: task.id,
            title: task.title.clone(),
            number: task.number,
            worker: claim.map(|claim| (claim.by.clone(), claim.at)),
            flow_worktree: flow.and_then(|flow| flow.worktree.as_ref()).map(Place::sum),
            owners_worktree: site.map(|site| site.worktree),
            has_dedicated_site: site.is_some_and(Site::is_dedicated),
            named_branch: task.branch.clone(),
            seen_branch: seen_branch.or_else(|| snapshot?.branch.clone()),
            former_branch: task.former_branch.clone(),
            target: task.target().cloned(),
            start: task.head,
            last_commit: task.commits.last().map(|link| link.commit),
            last_snapshot: snapshot.map(|snapshot| snapshot.commit),
        }
    }
}
