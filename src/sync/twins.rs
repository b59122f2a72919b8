//! Finding the commits of one history that hold the same events as those of another.

use std::collections::{HashMap, VecDeque};

use crate::error::Result;
use crate::git::{ObjectId, Repo};
use crate::model::EventId;
use crate::store::history::Commit;

/// For each of `own`, those of `theirs` that hold any of its events. Both are oldest first.
pub(super) fn find<'a>(
    repo: &'a Repo,
    own: &[Commit],
    theirs: &'a [Commit],
) -> Result<Vec<Vec<&'a Commit>>> {
    let mut index = Index::of(repo, theirs)?;
    own.iter().map(|commit| index.twins_of(commit)).collect()
}

/// Some commits, by what they hold.
struct Index<'a> {
    repo: &'a Repo,
    by_change: HashMap<ObjectId, &'a Commit>,
    /// Those with events, until the events are first needed.
    unread: Vec<&'a Commit>,
    by_event: HashMap<EventId, &'a Commit>,
    /// Those whose events a filter may have removed, by their author, time and subject.
    by_heading: HashMap<String, VecDeque<&'a Commit>>,
}

impl<'a> Index<'a> {
    fn of(repo: &'a Repo, commits: &'a [Commit]) -> Result<Self> {
        let mut index = Self {
            repo,
            by_change: HashMap::new(),
            unread: Vec::new(),
            by_event: HashMap::new(),
            by_heading: HashMap::new(),
        };
        for commit in commits {
            match commit.change_id(repo)? {
                Some(change) => {
                    index.by_change.insert(change, commit);
                    index.unread.push(commit);
                }
                None if commit.has_headers() => {}
                None => {
                    let namesakes = index.by_heading.entry(heading(repo, commit)?);
                    namesakes.or_default().push_back(commit);
                }
            }
        }
        Ok(index)
    }

    fn twins_of(&mut self, commit: &Commit) -> Result<Vec<&'a Commit>> {
        let Some(change) = commit.change_id(self.repo)? else {
            return Ok(Vec::new());
        };
        if let Some(twin) = self.by_change.get(&change) {
            return Ok(vec![twin]);
        }
        for other in std::mem::take(&mut self.unread) {
            let ids = other.event_ids(self.repo)?;
            self.by_event.extend(ids.into_iter().map(|id| (id, other)));
        }
        let ids = commit.event_ids(self.repo)?;
        let mut twins: Vec<_> = ids
            .iter()
            .filter_map(|id| self.by_event.get(id).copied())
            .collect();
        twins.dedup_by_key(|twin| twin.id);
        if twins.is_empty() && !self.by_heading.is_empty() {
            // Commits with one heading pair off in their order.
            let namesakes = self.by_heading.get_mut(&heading(self.repo, commit)?);
            twins.extend(namesakes.and_then(VecDeque::pop_front));
        }
        Ok(twins)
    }
}

fn heading(repo: &Repo, commit: &Commit) -> Result<String> {
    let commit = repo.parse_commit(commit.id)?;
    let (email, time) = (commit.author.email, commit.author.time.seconds);
    Ok(format!("{email} {time} {}", commit.message))
}
