//! Getting past a server's hook that declines our push, whatever its rules are.
//!
//! A merge would carry the commit at fault along. So our events are committed afresh on the
//! server's tip, and halving finds the first commit that it will not take. That one goes up with
//! its events set aside. Nothing changes in this clone until a push has landed, so a server that
//! declines everything costs no event.

use super::progress::Synced;
use super::remote::Remote;
use super::replay;
use super::transport::Pushed;
use crate::error::Result;
use crate::git::{ObjectId, Repo};
use crate::model::text::clip;
use crate::model::{Event, EventId, Scrubber, rules};
use crate::store::history::{Commit, History};
use crate::store::{Ledger, WITHHELD, change};
use crate::warning::Warning;

/// How much of the server's answer a conflict keeps.
const QUOTED: usize = 500;

pub(super) fn is_by_a_hook(said: &str) -> bool {
    said.contains("hook declined")
}

/// Pushes all of `ours` that the server takes. It stops early if it loses a race, or gets nowhere.
pub(super) fn push_the_rest(
    repo: &Repo,
    remote: &Remote,
    ours: ObjectId,
    synced: &mut Synced,
) -> Result<()> {
    let search = Search {
        repo,
        remote,
        ours: Ledger::at(repo, Some(ours))?,
    };
    let mut commits = search.undelivered(ours)?;
    while !commits.is_empty() {
        let (taken, said) = search.push_longest_run(&commits)?;
        synced.sent += taken;
        let is_by_hand = |commit: Commit| commit.is_by_hand(repo).unwrap_or(false);
        if commits.drain(..taken).any(is_by_hand) {
            synced
                .warnings
                .push(Warning::HandEditsUndone(remote.name.clone()));
        }
        if !is_by_a_hook(&said) || !search.push_without(&commits.remove(0), &said, synced)? {
            break;
        }
    }
    Ok(())
}

/// What becomes of a commit's events when it is made afresh.
#[derive(Clone, Copy)]
enum Treatment<'a> {
    Apply,
    SetAside {
        events: &'a [EventId],
        reason: &'a str,
    },
    /// Not even as conflicts, since a hook that searches for some text would find it there.
    Withhold,
}

struct Search<'r> {
    repo: &'r Repo,
    remote: &'r Remote,
    ours: Ledger<'r>,
}

impl Search<'_> {
    fn servers_tip(&self) -> Result<Option<ObjectId>> {
        Ok(self.remote.tips(self.repo)?.ledger())
    }

    /// The commits that the server lacks, less those whose events an earlier search has delivered.
    fn undelivered(&self, ours: ObjectId) -> Result<Vec<Commit>> {
        let theirs = Ledger::at(self.repo, self.servers_tip()?)?;
        let mut commits = Vec::new();
        for commit in History::new(self.repo).only_in(ours, theirs.version())? {
            let events = commit.events(self.repo)?;
            let is_delivered = !events.is_empty() && replay::untaken(&theirs, events)?.is_empty();
            if !commit.is_merge() && !is_delivered {
                commits.push(commit);
            }
        }
        Ok(commits)
    }

    /// Stages a commit on `tip` that stands for `commit`. An edit made by hand is left behind.
    fn recommit(
        &self,
        tip: Option<ObjectId>,
        commit: &Commit,
        treatment: Treatment<'_>,
    ) -> Result<ObjectId> {
        let mut ledger = Ledger::at(self.repo, tip)?;
        let all = replay::untaken(&ledger, commit.events(self.repo)?)?;
        let mut applied = Vec::new();
        for event in &all {
            match treatment {
                Treatment::Withhold => {}
                Treatment::SetAside { events, reason } if events.contains(&event.id) => {
                    rules::set_aside(&mut ledger, event, reason.to_owned())?;
                }
                Treatment::Apply | Treatment::SetAside { .. } => applied.push(event.clone()),
            }
        }
        replay::replay_events(
            &mut ledger,
            &self.ours,
            applied.clone(),
            &Scrubber::default(),
        )?;
        rules::mark_taken(&mut ledger, &all)?;
        ledger.stage(&applied, None, tip)
    }

    fn push(&self, tip: ObjectId) -> Result<Pushed> {
        self.repo.flush(tip)?;
        self.remote
            .push_ledger(self.repo, &self.remote.tips(self.repo)?, tip)
    }

    /// How many of the first commits the server took, and what it said of the next, if there is
    /// one.
    fn push_longest_run(&self, commits: &[Commit]) -> Result<(usize, String)> {
        let mut tips = Vec::new();
        for commit in commits {
            let last = match tips.last() {
                Some(last) => Some(*last),
                None => self.servers_tip()?,
            };
            tips.push(self.recommit(last, commit, Treatment::Apply)?);
        }
        let mut taken = 0;
        let mut fewest_declined = tips.len() + 1;
        let mut answer = String::new();
        let mut next = tips.len();
        while next > taken {
            match self.push(tips[next - 1])? {
                Pushed::Landed => {
                    taken = next;
                    answer.clear();
                    // A hook may take in parts what it declined whole, so only a commit that is
                    // declined by itself is at fault.
                    if fewest_declined == taken + 1 {
                        fewest_declined = tips.len() + 1;
                    }
                }
                Pushed::Failed(said) if is_by_a_hook(&said) => {
                    (fewest_declined, answer) = (next, said)
                }
                Pushed::Failed(said) => return Ok((taken, said)),
            }
            next = taken.midpoint(fewest_declined);
        }
        Ok((taken, answer))
    }

    /// Pushes `culprit` with as few of its events left out as it takes. Returns whether that
    /// landed.
    fn push_without(&self, culprit: &Commit, said: &str, synced: &mut Synced) -> Result<bool> {
        let tip = self.servers_tip()?;
        let events = culprit.events(self.repo)?;
        let reason = format!(
            "{} refused it: {}",
            self.remote.name,
            clip(&hooks_words(said), QUOTED)
        );
        for suspects in suspects(&events, said) {
            let treatment = Treatment::SetAside {
                events: &suspects,
                reason: &reason,
            };
            match self.push(self.recommit(tip, culprit, treatment)?)? {
                Pushed::Landed => {
                    synced
                        .refused
                        .extend(suspects.iter().map(|id| (*id, reason.clone())));
                    return Ok(true);
                }
                Pushed::Failed(said) if is_by_a_hook(&said) => {}
                Pushed::Failed(_) => return Ok(false),
            }
        }

        let Some(change) = change::subject(&events) else {
            return Ok(false);
        };
        let kept = format!("{WITHHELD}{}", culprit.id.to_hex_with_len(12));
        self.repo.set_ref(&kept, culprit.id, "declined")?;
        if let Pushed::Failed(_) = self.push(self.recommit(tip, culprit, Treatment::Withhold)?)? {
            self.repo.delete_ref(&kept)?;
            return Ok(false);
        }
        synced
            .refused
            .extend(events.iter().map(|event| (event.id, reason.clone())));
        synced.warnings.push(Warning::Withheld {
            change,
            reason,
            kept,
        });
        Ok(true)
    }
}

/// The sets of events to try setting aside, smallest first: the completion of a task that the server
/// named, those about any record that it named, those that the caller asked for, and all.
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
        those(&|event| is_named(event) && event.proof.is_some()),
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
