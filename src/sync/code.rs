//! Branches of the project's code on a remote. Only `run --push` moves them.

use super::remote::Remote;
use crate::error::Result;
use crate::git::Repo;
use crate::model::{Branch, CommitId};

impl Remote {
    /// Where its branch stands now, with the commits in this clone.
    pub fn fetch_tip(&self, repo: &Repo, branch: &Branch) -> Result<Option<CommitId>> {
        let name = format!("refs/heads/{branch}");
        let mut refs = self.list_refs(repo, &[&name])?.into_iter();
        let Some((_, tip)) = refs.find(|(listed, _)| *listed == name) else {
            return Ok(None);
        };
        let tip = CommitId(tip);
        if !repo.remote_branches(branch).contains(&tip) {
            self.fetch_branch(repo, branch)?;
        }
        Ok(Some(tip))
    }

    /// Moves its branch to `new` if that still stands at `old`. It is the user's code, so their
    /// hooks run.
    pub fn push_branch(
        &self,
        repo: &Repo,
        branch: &Branch,
        old: Option<CommitId>,
        new: CommitId,
    ) -> Result<()> {
        let old = old.map(|id| id.to_string()).unwrap_or_default();
        let push = repo
            .git(["push", "--progress", "--no-follow-tags"])
            .args([format!("--force-with-lease=refs/heads/{branch}:{old}")])
            .args(["--", &self.name, &format!("{new}:refs/heads/{branch}")]);
        Ok(self.run(repo, push)?.into_result("push")?)
    }
}
