//! Where a task's owner works on it.

use macro_rules_attribute::apply;

use super::{Branch, Sum, Unknown};

#[apply(stored)]
pub struct Site {
    /// The digest of where its git directory is.
    pub worktree: Sum,
    /// `git worktree add` made it.
    pub is_linked: bool,
    /// The branch that is checked out there, unless that is the main one.
    pub branch: Option<Branch>,
    #[serde(flatten)]
    pub unknown: Unknown,
}

impl Site {
    /// Whether it was made for some piece of work. Agents often claim a task before they do that.
    pub fn is_dedicated(&self) -> bool {
        self.is_linked || self.branch.is_some()
    }
}
