//! How a remote is reached, and how long it is waited for.

use std::time::Duration;

use super::remote::Remote;
use crate::error::{Error, Result};
use crate::git::{self, Git, Output, Repo, Waiter};

const PATIENCE: Duration = Duration::from_secs(20);

impl Remote {
    pub(super) fn push_url(&self, repo: &Repo) -> Option<String> {
        let stated = repo.config_all(&self.key("pushurl")).into_iter().next();
        stated.or_else(|| repo.push_instead_of(&self.url(repo)))
    }

    /// What `git push` is given. By name, a mirror would push everything, every `pushurl` would get
    /// the same lease, and git would move the copies that the user's fetch does.
    pub(super) fn push_target(&self, repo: &Repo) -> String {
        let stated = repo.config_all(&self.key("pushurl"));
        if stated.len() <= 1 && !self.works_aside() && !repo.config_flag(&self.key("mirror")) {
            return self.name.clone();
        }
        stated.into_iter().next().unwrap_or_else(|| self.url(repo))
    }

    pub(super) fn run(&self, repo: &Repo, git: Git) -> Result<Output> {
        over_network(repo, git, self.waiter).map_err(|error| self.unreachable(&error.to_string()))
    }

    pub(super) fn unreachable(&self, said: &str) -> Error {
        Error::Unreachable {
            remote: self.name.clone(),
            said: said.to_owned(),
        }
    }
}

/// Runs a command that talks to some remote, with the patience that the user has set.
pub fn over_network(repo: &Repo, mut git: Git, waiter: Waiter) -> git::Result<Output> {
    // Gemini's shell forces this setting empty, on which git fails.
    if repo
        .config("core.sshCommand")
        .is_some_and(|command| command.is_empty())
    {
        git = git.env("GIT_SSH_COMMAND", "ssh");
    }
    let configured = repo
        .config("handoff.timeout")
        .and_then(|seconds| seconds.parse().ok())
        .map(Duration::from_secs);
    let usual = if waiter == Waiter::Person {
        PATIENCE * 6
    } else {
        PATIENCE
    };
    git.over_network(waiter, configured.unwrap_or(usual))
}
