//! From evidence to a verdict. The first kind of evidence that decides has the last word; all are shown.

use std::collections::HashMap;

use super::history::{Commit, Fate, History};
use super::likeness::Likeness;
use super::mentions::{Names, Says};
use super::outcome::Audit;
use super::source::Source;
use crate::model::text::{clip, listed, slug};
use crate::model::{CommitId, Link, Note, Progress, Task, TaskId, TaskState, Timestamp, Verdict};
use crate::ops::Context;

/// How a commit is tied to a task, weakest first.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Tie {
    Mention,
    Link,
    Closes,
}

struct Tied<'a> {
    commit: &'a Commit,
    tie: Tie,
    how: String,
    reverted_by: Option<CommitId>,
}

impl Tied<'_> {
    fn describe(&self, main: &str) -> String {
        let Self { commit, how, .. } = self;
        let fate = match self.reverted_by {
            Some(revert) => format!("but was reverted by {}", revert.short()),
            None if commit.merged => format!("and is merged into {main}"),
            None => format!("but is only on a branch, not in {main}"),
        };
        format!("{} ({}) {how}, {fate}", commit.id.short(), clip(commit.subject(), 60))
    }
}

pub struct Scales<'a> {
    now: Timestamp,
    history: &'a History<'a>,
    source: &'a Source<'a>,
    completed: Vec<&'a Task>,
    named_in_commits: HashMap<TaskId, Vec<(&'a Commit, Tie)>>,
    replaced_by: HashMap<TaskId, &'a Task>,
}

impl<'a> Scales<'a> {
    pub fn new(cx: &Context, all: &'a [Task], history: &'a History<'a>, source: &'a Source<'a>) -> Self {
        let names = Names::of(all.iter().filter(|task| task.state != TaskState::Completed));
        let mut named_in_commits: HashMap<_, Vec<_>> = HashMap::new();
        for commit in history.commits.iter().rev().filter(|commit| !commit.is_revert) {
            for (task, says) in names.find(&commit.message) {
                let tie = match says {
                    Says::Closes => Tie::Closes,
                    Says::Trailer => Tie::Link,
                    Says::Nothing | Says::Replaces => Tie::Mention,
                };
                named_in_commits.entry(task).or_default().push((commit, tie));
            }
        }
        let mut replaced_by = HashMap::new();
        for task in all {
            for (named, says) in task.texts().flat_map(|text| names.find(text)) {
                if says == Says::Replaces && named != task.id {
                    replaced_by.insert(named, task);
                }
            }
        }
        let completed = all
            .iter()
            .filter(|task| task.state == TaskState::Completed && task.superseded.is_none())
            .collect();
        Self { now: cx.now(), history, source, completed, named_in_commits, replaced_by }
    }

    pub fn weigh(&self, task: &Task, likeness: Likeness) -> Audit {
        let mut evidence = Vec::new();
        let by_ledger = self.ledger(task, &mut evidence);
        let (by_commits, is_declared) = self.commits(task, &mut evidence);
        // A commit that is tied to the task speaks for itself.
        let by_likeness =
            likeness.candidates.first().filter(|_| likeness.is_telling && by_commits.is_none()).map(|best| {
                evidence.push(format!(
                    "{} ({}) resembles it, and nobody linked it",
                    best.commit.short(),
                    clip(&best.subject, 60)
                ));
                Verdict::Unknown
            });
        let (by_source, is_contradicted) = self.source(task, &mut evidence);
        let is_underway = self.ownership(task, &mut evidence);
        let Progress { done, total } = task.progress();
        if total > 0 {
            evidence.push(format!("{done} of {total} steps are checked"));
        }

        let by_commits = match by_commits {
            // A link says that a commit belongs to a task, not that it finishes it.
            Some(Verdict::Complete) if !is_declared && (is_contradicted || is_underway) => {
                Some(Verdict::Partial)
            }
            Some(Verdict::Complete) if task.verifications.last().is_some_and(|run| !run.passed) => {
                Some(Verdict::Partial)
            }
            Some(Verdict::Partial | Verdict::Unknown) if by_source == Some(Verdict::Complete) => by_source,
            verdict => verdict,
        };
        let unseen = self.history.is_shallow
            && self.history.start_of(task).is_none_or(|start| Some(start) != task.head);
        let by_depth = (unseen && by_commits.is_none()).then(|| {
            evidence.push(
                "the history is shallow, so it cannot tell what was done; run `git fetch --unshallow`"
                    .to_owned(),
            );
            Verdict::Unknown
        });
        let by_boxes = if done == 0 {
            Verdict::Unfinished
        } else if done < total {
            Verdict::Partial
        } else {
            Verdict::Unknown
        };
        let verdict = by_ledger.or(by_commits).or(by_source).or(by_likeness).or(by_depth).unwrap_or(by_boxes);
        if verdict == Verdict::Unfinished && by_commits.is_none() && by_ledger.is_none() {
            evidence.insert(0, "no unreverted commit since it was added names it or resembles it".to_owned());
        }
        Audit { id: task.id, title: task.title.clone(), verdict, evidence, candidates: likeness.candidates }
    }

    fn ledger(&self, task: &Task, evidence: &mut Vec<String>) -> Option<Verdict> {
        let resembles = task.title.resembles();
        let twin = || {
            self.completed
                .iter()
                .find(|it| (it.created, it.number) > (task.created, task.number) && resembles(&it.title))
        };
        let says_so = |note: &&Note| {
            ["superseded", "replaced-by", "obsolete"].iter().any(|it| slug(&note.text).starts_with(it))
        };
        let (verdict, why) = if task.state == TaskState::Completed {
            (
                if task.superseded.is_some() { Verdict::Superseded } else { Verdict::Complete },
                "the ledger has it as completed".to_owned(),
            )
        } else if let Some(own) = task
            .audits
            .iter()
            .rfind(|it| it.judged)
            .filter(|it| it.scope == task.scope() && !self.has_work_since(task, it.at))
        {
            (own.verdict, format!("{} judged it {} on {}", own.by.name, own.verdict, own.at.date()))
        } else if let Some(other) = self.replaced_by.get(&task.id) {
            (Verdict::Superseded, format!("{} ({}) says that it supersedes this", other.id, other.title))
        } else if let Some(note) = task.notes.iter().rfind(says_so) {
            (Verdict::Superseded, format!("{} noted: {}", note.by.name, clip(&note.text, 80)))
        } else {
            twin().map(|twin| {
                (Verdict::Superseded, format!("the later task {} ({}) is completed", twin.id, twin.title))
            })?
        };
        evidence.push(why);
        Some(verdict)
    }

    fn has_work_since(&self, task: &Task, time: Timestamp) -> bool {
        let named = self.named_in_commits.get(&task.id).into_iter().flatten().map(|(commit, _)| commit.time);
        named.chain(task.commits.iter().map(|link| link.authored)).any(|at| at > time)
    }

    /// The verdict of the commits, and whether one of them declares the task closed.
    fn commits(&self, task: &Task, evidence: &mut Vec<String>) -> (Option<Verdict>, bool) {
        let found: Vec<_> = task.commits.iter().map(|link| (link, self.history.find(link))).collect();
        let tied = self.tied(task, &found);
        evidence.extend(tied.iter().map(|tied| tied.describe(&self.history.main)));
        let last_link = found.last();
        if let Some((link, None)) = last_link {
            evidence.push(format!("its commit {} is on no branch that this clone has", link.commit.short()));
        }

        let standing: Vec<_> = tied.iter().filter(|tied| tied.reverted_by.is_none()).collect();
        let none_reverted = standing.len() == tied.len();
        let is_declared = standing.iter().any(|tied| tied.tie == Tie::Closes && tied.commit.merged);
        // The latest linked work has to have landed. Earlier commits may have been squashed past recognition.
        let latest = match last_link {
            Some((_, found)) => found.map(|(commit, _)| commit),
            None => {
                let by_trailer = tied.iter().filter(|tied| tied.tie == Tie::Link).map(|tied| tied.commit);
                by_trailer.max_by_key(|commit| (commit.time, commit.merged))
            }
        };
        let verdict = if is_declared || (none_reverted && latest.is_some_and(|commit| commit.merged)) {
            Some(Verdict::Complete)
        } else if standing.iter().any(|tied| tied.commit.merged || none_reverted) {
            Some(Verdict::Partial)
        } else if !tied.is_empty() {
            Some(Verdict::Unfinished)
        } else {
            last_link.map(|_| Verdict::Unknown)
        };
        (verdict, is_declared)
    }

    /// Each commit that is tied to the task, by its strongest tie.
    fn tied(&self, task: &Task, links: &[(&Link, Option<(&'a Commit, Fate)>)]) -> Vec<Tied<'a>> {
        let linked = links.iter().filter_map(|(link, found)| {
            let (commit, fate) = (*found)?;
            let how = match fate {
                Fate::Kept => "is linked to it".to_owned(),
                Fate::Rewritten => format!("is its commit {}, rewritten", link.commit.short()),
                Fate::Squashed => format!("is its commit {}, squashed or amended", link.commit.short()),
            };
            Some(Tied { commit, tie: Tie::Link, how, reverted_by: commit.reverted_by })
        });
        let named = self.named_in_commits.get(&task.id).into_iter().flatten().map(|&(commit, tie)| {
            let how = match tie {
                Tie::Closes => "says that it closes it",
                Tie::Link => "names it in a trailer",
                Tie::Mention => "mentions it",
            };
            Tied { commit, tie, how: how.to_owned(), reverted_by: commit.reverted_by }
        });
        let mut tied: Vec<Tied<'a>> = Vec::new();
        for new in linked.chain(named) {
            match tied.iter_mut().find(|old| old.commit.id == new.commit.id) {
                Some(old) if old.tie < new.tie => *old = new,
                Some(_) => {}
                None => tied.push(new),
            }
        }
        let commits: Vec<_> = tied.iter().map(|tied| tied.commit).collect();
        let work = commits.iter().flat_map(|commit| &commit.paths).collect();
        for tied in tied.iter_mut().filter(|tied| tied.reverted_by.is_none()) {
            // Taking back a commit of one's own is part of the work.
            let undoing = self.history.backed_out_by(tied.commit, &work).map(|commit| commit.id);
            tied.reverted_by = undoing.filter(|id| commits.iter().all(|own| own.id != *id));
        }
        tied
    }

    /// The verdict of the source, and whether it lacks something that the task names.
    fn source(&self, task: &Task, evidence: &mut Vec<String>) -> (Option<Verdict>, bool) {
        let named = self.source.named(task);
        let verified = task.verifications.last().map(|run| {
            let at = run.commit.map_or_else(|| run.at.date().to_string(), CommitId::short);
            let (verdict, result) = match run.commit.and_then(|commit| self.source.is_unchanged(task, commit))
            {
                Some(true) if !run.passed => (Some(Verdict::Unfinished), "failed"),
                _ if !run.passed => (None, "failed, and the code has changed since"),
                Some(true) if !run.dirty => {
                    (Some(Verdict::Complete), "passed, and its code has not changed since")
                }
                Some(true) => (Some(Verdict::Partial), "passed on uncommitted changes"),
                _ => (Some(Verdict::Unknown), "passed, but its code has changed since"),
            };
            evidence.push(format!("the verification at {at} {result}"));
            verdict.map(|it| {
                if it == Verdict::Unfinished && task.progress().done > 0 { Verdict::Partial } else { it }
            })
        });
        if !named.appeared.is_empty() {
            evidence.push(format!("the source has gained {}", listed(&named.appeared)));
        }
        if !named.absent.is_empty() {
            evidence.push(format!("the source lacks {}", listed(&named.absent)));
        }
        let gained = (!named.appeared.is_empty()).then_some(if named.absent.is_empty() {
            Verdict::Unknown
        } else {
            Verdict::Partial
        });
        (verified.flatten().or(gained), !named.absent.is_empty())
    }

    /// Whether an owner is still at work, with steps to go.
    fn ownership(&self, task: &Task, evidence: &mut Vec<String>) -> bool {
        let Some(holder) = task.holder() else { return false };
        let expired = task.lease().is_some_and(|lease| lease.has_expired(self.now));
        evidence.push(format!(
            "{} holds it{}",
            holder.name,
            if expired { ", but the lease has expired" } else { "" }
        ));
        let Progress { done, total } = task.progress();
        // The hooks link every commit that an owner makes, the first as much as the last.
        let mut named = self.named_in_commits.get(&task.id).into_iter().flatten();
        !expired && done < total && (done > 0 || named.any(|(_, tie)| *tie == Tie::Link))
    }
}
