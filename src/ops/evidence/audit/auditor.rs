//! From evidence to a verdict on a task that is not completed. The first kind of evidence that
//! decides has the last word; all are shown.

use std::collections::HashMap;

use super::outcome::Audit;
use super::similarity::Similarity;
use super::source::Source;
use crate::evidence::copies::LinkState;
use crate::evidence::history::{Commit, History};
use crate::evidence::mentions::{MentionKind, TaskNames};
use crate::model::text::{clip, listed, slug};
use crate::model::{
    CommitId, Finding, Link, Note, Progress, Task, TaskId, TaskState, Timestamp, Verdict,
};

/// How a commit is related to a task, weakest first.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Relation {
    Mention,
    Link,
    Closes,
}

struct RelatedCommit<'a> {
    commit: &'a Commit,
    relation: Relation,
    how: String,
    reverted_by: Option<CommitId>,
}

impl<'a> RelatedCommit<'a> {
    fn new(commit: &'a Commit, relation: Relation, how: String) -> Self {
        Self {
            commit,
            relation,
            how,
            reverted_by: commit.reverted_by,
        }
    }

    fn describe(&self, main: &str) -> String {
        let Self { commit, how, .. } = self;
        let fate = match self.reverted_by {
            Some(revert) => format!("but was reverted by {}", revert.short()),
            None if commit.merged => format!("and is merged into {main}"),
            None => format!("but is only on a branch, not in {main}"),
        };
        format!(
            "{} ({}) {how}, {fate}",
            commit.id.short(),
            clip(commit.subject(), 60)
        )
    }
}

/// What the commits that are related to a task say of it.
struct ByCommits {
    verdict: Option<Verdict>,
    /// A merged commit says that it closes the task.
    is_declared: bool,
}

/// What the present source says of a task.
struct BySource {
    verdict: Option<Verdict>,
    /// The source lacks something that the task names.
    is_contradicted: bool,
}

pub struct Auditor<'a> {
    now: Timestamp,
    history: &'a History<'a>,
    source: &'a Source<'a>,
    completed: Vec<&'a Task>,
    named_in_commits: HashMap<TaskId, Vec<(&'a Commit, Relation)>>,
    replaced_by: HashMap<TaskId, &'a Task>,
}

impl<'a> Auditor<'a> {
    pub fn new(
        now: Timestamp,
        all: &'a [Task],
        history: &'a History<'a>,
        source: &'a Source<'a>,
    ) -> Self {
        let names = TaskNames::of(all.iter().filter(|task| task.state != TaskState::Completed));
        let mut named_in_commits: HashMap<_, Vec<_>> = HashMap::new();
        for commit in history
            .commits
            .iter()
            .rev()
            .filter(|commit| !commit.is_revert)
        {
            for (task, kind) in names.find(&commit.message) {
                let relation = match kind {
                    MentionKind::Closes => Relation::Closes,
                    MentionKind::Trailer => Relation::Link,
                    MentionKind::Plain | MentionKind::Replaces => Relation::Mention,
                };
                named_in_commits
                    .entry(task)
                    .or_default()
                    .push((commit, relation));
            }
        }
        let mut replaced_by = HashMap::new();
        for task in all {
            for (named, kind) in task.texts().flat_map(|text| names.find(text)) {
                if kind == MentionKind::Replaces && named != task.id {
                    replaced_by.insert(named, task);
                }
            }
        }
        let completed = all.iter().filter(|task| task.is_done()).collect();
        Self {
            now,
            history,
            source,
            completed,
            named_in_commits,
            replaced_by,
        }
    }

    pub fn audit(&self, task: &Task, similarity: Similarity) -> Audit {
        let mut evidence = Vec::new();
        let by_ledger = self.verdict_by_ledger(task, &mut evidence);
        let ByCommits {
            verdict: by_commits,
            is_declared,
        } = self.verdict_by_commits(task, &mut evidence);
        // A commit that is related to the task speaks for itself.
        let by_similarity = if by_commits.is_none() {
            verdict_by_similarity(&similarity, &mut evidence)
        } else {
            None
        };
        let BySource {
            verdict: by_source,
            is_contradicted,
        } = self.verdict_by_source(task, &mut evidence);
        let is_underway = self.is_underway(task, &mut evidence);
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
            Some(Verdict::Partial | Verdict::Unknown) if by_source == Some(Verdict::Complete) => {
                by_source
            }
            verdict => verdict,
        };
        let by_depth = if by_commits.is_none() {
            self.verdict_by_depth(task, &mut evidence)
        } else {
            None
        };
        let by_boxes = if done == 0 {
            Verdict::Unfinished
        } else if done < total {
            Verdict::Partial
        } else {
            Verdict::Unknown
        };
        let verdict = by_ledger
            .or(by_commits)
            .or(by_source)
            .or(by_similarity)
            .or(by_depth)
            .unwrap_or(by_boxes);
        if verdict == Verdict::Unfinished && by_commits.is_none() && by_ledger.is_none() {
            evidence.insert(
                0,
                "no unreverted commit since it was added names it or resembles it".to_owned(),
            );
        }
        Audit {
            id: task.id,
            title: task.title.clone(),
            verdict,
            evidence,
            doubts: Vec::new(),
            candidates: similarity.candidates,
        }
    }

    fn verdict_by_ledger(&self, task: &Task, evidence: &mut Vec<String>) -> Option<Verdict> {
        let (verdict, why) = if let Some(own) = self.standing_judgement(task) {
            (
                own.verdict,
                format!(
                    "{} judged it {} on {}",
                    own.by.name,
                    own.verdict,
                    own.at.date()
                ),
            )
        } else if let Some(other) = self.replaced_by.get(&task.id) {
            (
                Verdict::Superseded,
                format!(
                    "{} ({}) says that it supersedes this",
                    other.id, other.title
                ),
            )
        } else if let Some(note) = task.notes.iter().rfind(|note| says_superseded(note)) {
            (
                Verdict::Superseded,
                format!("{} noted: {}", note.by.name, clip(&note.text, 80)),
            )
        } else {
            let twin = self.completed_duplicate(task)?;
            (
                Verdict::Superseded,
                format!("the later task {} ({}) is completed", twin.id, twin.title),
            )
        };
        evidence.push(why);
        Some(verdict)
    }

    /// The last verdict that someone gave, unless the task has changed or been worked on since.
    fn standing_judgement<'t>(&self, task: &'t Task) -> Option<&'t Finding> {
        let finding = task.audits.iter().rfind(|finding| finding.judged)?;
        let stands = finding.scope == task.scope() && !self.has_work_since(task, finding.at);
        stands.then_some(finding)
    }

    /// A completed task that was added later under much the same title.
    fn completed_duplicate(&self, task: &Task) -> Option<&'a Task> {
        let resembles = task.title.resembles();
        let is_later = |other: &Task| (other.created, other.number) > (task.created, task.number);
        self.completed
            .iter()
            .copied()
            .find(|other| is_later(other) && resembles(&other.title))
    }

    /// The commits whose messages name the task, oldest first.
    fn commits_naming(&self, task: &Task) -> &[(&'a Commit, Relation)] {
        self.named_in_commits
            .get(&task.id)
            .map_or(&[], Vec::as_slice)
    }

    fn has_work_since(&self, task: &Task, time: Timestamp) -> bool {
        self.commits_naming(task)
            .iter()
            .any(|(commit, _)| commit.time > time)
            || task.commits.iter().any(|link| link.authored > time)
    }

    fn verdict_by_commits(&self, task: &Task, evidence: &mut Vec<String>) -> ByCommits {
        let found: Vec<_> = task
            .commits
            .iter()
            .map(|link| (link, self.history.find_for(task.id, link)))
            .collect();
        let related = self.related_commits(task, &found);
        evidence.extend(
            related
                .iter()
                .map(|entry| entry.describe(&self.history.target.name)),
        );
        let last_link = found.last();
        if let Some((link, None)) = last_link {
            evidence.push(format!(
                "its commit {} is on no branch that this clone has",
                link.commit.short()
            ));
        }

        let standing: Vec<_> = related
            .iter()
            .filter(|entry| entry.reverted_by.is_none())
            .collect();
        let none_reverted = standing.len() == related.len();
        let is_declared = standing
            .iter()
            .any(|entry| entry.relation == Relation::Closes && entry.commit.merged);
        // The latest linked work has to have landed. Earlier commits may have been squashed past
        // recognition.
        let latest = match last_link {
            Some((_, found)) => found.map(|(commit, _)| commit),
            None => {
                let by_trailer = related
                    .iter()
                    .filter(|entry| entry.relation == Relation::Link)
                    .map(|entry| entry.commit);
                by_trailer.max_by_key(|commit| (commit.time, commit.merged))
            }
        };
        let verdict =
            if is_declared || (none_reverted && latest.is_some_and(|commit| commit.merged)) {
                Some(Verdict::Complete)
            } else if standing
                .iter()
                .any(|entry| entry.commit.merged || none_reverted)
            {
                Some(Verdict::Partial)
            } else if !related.is_empty() {
                Some(Verdict::Unfinished)
            } else if last_link.is_some() {
                Some(Verdict::Unknown)
            } else {
                None
            };
        ByCommits {
            verdict,
            is_declared,
        }
    }

    /// Each commit that is related to the task, by its strongest relation.
    fn related_commits(
        &self,
        task: &Task,
        links: &[(&Link, Option<(&'a Commit, LinkState)>)],
    ) -> Vec<RelatedCommit<'a>> {
        let mut related = Vec::new();
        for (link, found) in links {
            let Some((commit, state)) = *found else {
                continue;
            };
            let how = match state {
                LinkState::Kept => "is linked to it".to_owned(),
                LinkState::Rewritten => format!("is its commit {}, rewritten", link.commit.short()),
                LinkState::Squashed => {
                    format!("is its commit {}, squashed or amended", link.commit.short())
                }
            };
            keep_strongest(
                &mut related,
                RelatedCommit::new(commit, Relation::Link, how),
            );
        }
        for &(commit, relation) in self.commits_naming(task) {
            let how = match relation {
                Relation::Closes => "says that it closes it",
                Relation::Link => "names it in a trailer",
                Relation::Mention => "mentions it",
            };
            keep_strongest(
                &mut related,
                RelatedCommit::new(commit, relation, how.to_owned()),
            );
        }

        let commits: Vec<_> = related.iter().map(|entry| entry.commit).collect();
        let work = commits.iter().flat_map(|commit| &commit.paths).collect();
        for entry in related
            .iter_mut()
            .filter(|entry| entry.reverted_by.is_none())
        {
            // Taking back a commit of one's own is part of the work.
            let undoing = self
                .history
                .backed_out_by(entry.commit, &work)
                .map(|commit| commit.id);
            entry.reverted_by = undoing.filter(|id| commits.iter().all(|own| own.id != *id));
        }
        related
    }

    fn verdict_by_source(&self, task: &Task, evidence: &mut Vec<String>) -> BySource {
        let named = self.source.named(task);
        let verified = self.verdict_by_verification(task, evidence);
        if !named.appeared.is_empty() {
            evidence.push(format!("the source has gained {}", listed(&named.appeared)));
        }
        if !named.absent.is_empty() {
            evidence.push(format!("the source lacks {}", listed(&named.absent)));
        }
        let gained = if named.appeared.is_empty() {
            None
        } else if named.absent.is_empty() {
            Some(Verdict::Unknown)
        } else {
            Some(Verdict::Partial)
        };
        BySource {
            verdict: verified.or(gained),
            is_contradicted: !named.absent.is_empty(),
        }
    }

    fn verdict_by_verification(&self, task: &Task, evidence: &mut Vec<String>) -> Option<Verdict> {
        let run = task.verifications.last()?;
        let is_current = run
            .commit
            .and_then(|commit| self.source.is_unchanged(task, commit))
            == Some(true);
        let (verdict, result) = match (run.passed, is_current) {
            (false, true) if task.progress().done > 0 => (Some(Verdict::Partial), "failed"),
            (false, true) => (Some(Verdict::Unfinished), "failed"),
            (false, false) => (None, "failed, and the code has changed since"),
            (true, true) if run.dirty => (Some(Verdict::Partial), "passed on uncommitted changes"),
            (true, true) => (
                Some(Verdict::Complete),
                "passed, and its code has not changed since",
            ),
            (true, false) => (
                Some(Verdict::Unknown),
                "passed, but its code has changed since",
            ),
        };
        let at = run
            .commit
            .map_or_else(|| run.at.date().to_string(), CommitId::short);
        evidence.push(format!("the verification at {at} {result}"));
        verdict
    }

    /// A shallow history that does not reach back to where the task began proves nothing.
    fn verdict_by_depth(&self, task: &Task, evidence: &mut Vec<String>) -> Option<Verdict> {
        if !self.history.is_shallow() {
            return None;
        }
        if task.head.is_some() && self.history.start_of(task) == task.head {
            return None;
        }
        let why = "the history is shallow, so it cannot tell what was done; \
            run `git fetch --unshallow`";
        evidence.push(why.to_owned());
        Some(Verdict::Unknown)
    }

    /// Whether an owner is still at work, with steps to go.
    fn is_underway(&self, task: &Task, evidence: &mut Vec<String>) -> bool {
        let Some(holder) = task.holder() else {
            return false;
        };
        let expired = task
            .lease()
            .is_some_and(|lease| lease.has_expired(self.now));
        evidence.push(format!(
            "{} holds it{}",
            holder.name,
            if expired {
                ", but the lease has expired"
            } else {
                ""
            }
        ));
        let Progress { done, total } = task.progress();
        // The hooks link every commit that an owner makes, the first as much as the last.
        let has_linked_commit = self
            .commits_naming(task)
            .iter()
            .any(|(_, relation)| *relation == Relation::Link);
        !expired && done < total && (done > 0 || has_linked_commit)
    }
}

fn verdict_by_similarity(similarity: &Similarity, evidence: &mut Vec<String>) -> Option<Verdict> {
    if !similarity.is_significant {
        return None;
    }
    let best = similarity.candidates.first()?;
    let subject = clip(&best.subject, 60);
    evidence.push(format!(
        "{} ({subject}) resembles it, and nobody linked it",
        best.commit.short()
    ));
    Some(Verdict::Unknown)
}

fn says_superseded(note: &Note) -> bool {
    let text = slug(&note.text);
    ["superseded", "replaced-by", "obsolete"]
        .iter()
        .any(|word| text.starts_with(word))
}

/// Adds `new`, unless its commit is already there with a relation at least as strong.
fn keep_strongest<'a>(related: &mut Vec<RelatedCommit<'a>>, new: RelatedCommit<'a>) {
    match related
        .iter_mut()
        .find(|old| old.commit.id == new.commit.id)
    {
        Some(old) if old.relation < new.relation => *old = new,
        Some(_) => {}
        None => related.push(new),
    }
}
