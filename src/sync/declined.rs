//! Getting past a server's hook that declines our push, whatever its rules are.
//!
//! Our commits are replayed onto the server's tip one by one, and halving finds the first that it
//! will not take. That commit then goes up with its events set aside as conflicts. Nothing changes
//! in this clone until a push has landed, so a server that declines everything costs no event.

use super::progress::Synced;
use super::remote::Remote;
use super::replay;
use super::transport::Pushed;
use crate::error::Result;
use crate::git::{ObjectId, Repo};
use crate::model::text::clip;
use crate::model::{Event, EventId, rules};
use crate::store::Ledger;
use crate::store::history::{Commit, History};
use crate::warning::Warning;

/// How much of the server's answer a conflict keeps.
const QUOTED: usize = 500;

pub(super) fn is_by_a_hook(said: &str) -> bool {
    said.contains("hook declined")
}

/// Pushes `ours` as far as the first commit that the server declines, and that one as conflicts.
pub(super) fn push_the_rest(
    repo: &Repo,
    remote: &Remote,
    ours: ObjectId,
    synced: &mut Synced,
) -> Result<()> {
    let theirs = remote.tips(repo)?.ledger();
    let mut commits = History::new(repo).only_in(ours, theirs)?;
    commits.retain(|commit| !commit.is_merge());
    let search = Search {
        repo,
        remote,
        ours: Ledger::at(repo, Some(ours))?,
    };

    // `tips[n]` is the server's ledger with the first `n` commits.
    let mut tips = vec![theirs];
    for commit in &commits {
        tips.push(Some(search.replay(
            tips[tips.len() - 1],
            commit,
            &[],
            "",
        )?));
    }
    let (taken, said) = search.push_longest_run(&tips)?;
    synced.sent += taken;
    if commits[..taken].iter().any(|commit| !commit.is_ledgers()) {
        synced
            .warnings
            .push(Warning::HandEditsUndone(remote.name.clone()));
    }
    let Some(culprit) = commits.get(taken) else {
        return Ok(());
    };
    if !is_by_a_hook(&said) {
        return Ok(());
    }

    let reason = format!(
        "{} refused it: {}",
        remote.name,
        clip(&hooks_words(&said), QUOTED)
    );
    for suspects in suspects(&culprit.events(repo)?, &said) {
        if let Pushed::Landed =
            search.push(search.replay(tips[taken], culprit, &suspects, &reason)?)?
        {
            synced.sent += 1;
            synced.refused.extend(suspects);
            break;
        }
    }
    Ok(())
}

struct Search<'r> {
    repo: &'r Repo,
    remote: &'r Remote,
    ours: Ledger<'r>,
}

impl Search<'_> {
    /// Stages `tip` with the events of `commit`, of which those in `aside` become conflicts.
    fn replay(
        &self,
        tip: Option<ObjectId>,
        commit: &Commit,
        aside: &[EventId],
        reason: &str,
    ) -> Result<ObjectId> {
        let mut ledger = Ledger::at(self.repo, tip)?;
        let events = replay::untaken(&ledger, commit.events(self.repo)?)?;
        let (refused, rest): (Vec<_>, Vec<_>) = events
            .into_iter()
            .partition(|event| aside.contains(&event.id));
        for event in &refused {
            rules::set_aside(&mut ledger, event, reason.to_owned())?;
        }
        replay::replay_events(&mut ledger, &self.ours, rest)?;
        ledger.stage(&[], Some(commit), tip)
    }

    fn push(&self, tip: ObjectId) -> Result<Pushed> {
        self.repo.flush(tip)?;
        self.remote
            .push_ledger(self.repo, &self.remote.tips(self.repo)?, tip)
    }

    /// The position of the last of `tips` that the server took, and what it said of the next.
    fn push_longest_run(&self, tips: &[Option<ObjectId>]) -> Result<(usize, String)> {
        let mut taken = 0;
        let mut declined = tips.len();
        let mut answer = String::new();
        // All of them come first, since a replay alone leaves out what was edited by hand.
        let mut next = tips.len() - 1;
        while let Some(tip) = tips[next]
            && next > taken
        {
            match self.push(tip)? {
                Pushed::Landed => taken = next,
                Pushed::Failed(said) if is_by_a_hook(&said) => (declined, answer) = (next, said),
                Pushed::Failed(said) => return Ok((taken, said)),
            }
            next = taken.midpoint(declined);
        }
        Ok((taken, answer))
    }
}

/// The sets of events to try setting aside, smallest first: those about a record that the server
/// named, those that the caller asked for, and all.
fn suspects(events: &[Event], said: &str) -> Vec<Vec<EventId>> {
    let is_named = |Event { action, .. }: &Event| {
        action
            .task()
            .is_some_and(|task| said.contains(&task.to_string()))
            || action
                .handoff()
                .is_some_and(|handoff| said.contains(&handoff.to_string()))
    };
    let those = |is_one: &dyn Fn(&Event) -> bool| -> Vec<_> {
        events
            .iter()
            .filter(|event| is_one(event))
            .map(|event| event.id)
            .collect()
    };
    let mut sets = vec![
        those(&is_named),
        those(&|event| !event.action.is_incidental()),
        those(&|_| true),
    ];
    sets.retain(|set| !set.is_empty());
    sets.dedup();
    sets
}

/// What the hook printed, without git's own lines around it.
fn hooks_words(said: &str) -> String {
    let lines = said
        .lines()
        .filter_map(|line| line.trim().strip_prefix("remote:"));
    let words: Vec<_> = lines
        .map(|line| line.trim().trim_start_matches("error: "))
        .collect();
    if words.is_empty() {
        "its hook gave no reason".to_owned()
    } else {
        words.join(" ")
    }
}
