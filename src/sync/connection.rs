//! How a remote is reached, and how long it is waited for.

use std::collections::HashSet;
use std::num::NonZeroU64;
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

    /// The remote that `git push` is given, and the settings that define it: a twin of this one. By
    /// the real name, a mirror would push everything, every `pushurl` would get the same condition, and
    /// git would move the copies that the user's fetch does.
    pub(super) fn push_target(&self, repo: &Repo) -> (String, Vec<String>) {
        const TWIN: &str = "handoff-push";
        let mut settings = Vec::new();
        let mut addresses = HashSet::new();
        for (key, value) in repo.config_section("remote", &self.name) {
            let is_wanted = match key.as_str() {
                "url" | "pushurl" => addresses.insert(key.clone()),
                "fetch" | "push" | "mirror" | "promisor" | "partialclonefilter" => false,
                _ => true,
            };
            if is_wanted {
                settings.push(format!("remote.{TWIN}.{key}={value}"));
            }
        }
        if addresses.is_empty() {
            (self.name.clone(), Vec::new())
        } else {
            (TWIN.to_owned(), settings)
        }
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
        .and_then(|text| parse_timeout(&text));
    let usual = if waiter == Waiter::Person {
        PATIENCE * 6
    } else {
        PATIENCE
    };
    git.over_network(waiter, configured.unwrap_or(usual))
}

/// Reads `handoff.timeout`, which is a number of seconds.
pub fn parse_timeout(text: &str) -> Option<Duration> {
    let seconds: NonZeroU64 = text.parse().ok()?;
    Some(Duration::from_secs(seconds.get()))
}
