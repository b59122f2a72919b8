//! From a task to the doubts that it is done.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::collections::{BTreeSet, HashMap};

use super::history::{Commit, History};
use super::landing::{self, Landing};
use super::link;
use super::mentions::{MentionKind, TaskNames};
use super::runs::{self, Code};
use super::target::Target;
use crate::error::Result;
use crate::git::Repo;
use crate::model::text::{clip, few_of};
use crate::model::{
    CommitId, DonePolicy, Doubt, DoubtKind, Link, Proof, Task, TaskId, Text, Unknown,
};

/// When a task is examined.
#[derive(Clone, Copy)]
pub enum Moment<'a> {
    /// As it is being completed, when the checkout counts too, but for the files that the function
    /// says are another task's.
    Completion(&'a dyn Fn(&str) -> bool),
    Afterwards,
}

#[derive(Default)]
pub struct Findings {
    doubts: Vec<Doubt>,
    landed: Option<CommitId>,
}

impl Findings {
    /// Having no verify command is no doubt, unless a policy asks for a verification.
    pub fn into_doubts(mut self) -> Vec<Doubt> {
        self.doubts
            .retain(|doubt| doubt.kind != DoubtKind::NoVerifyCommand);
        self.doubts
    }

    pub fn refused_by(&self, policy: DonePolicy) -> Vec<Doubt> {
        let refused = self
            .doubts
            .iter()
            .filter(|doubt| doubt.kind.refused_from() <= policy);
        refused.cloned().collect()
    }

    pub fn proof_for(&self, task: &Task) -> Proof {
        let mut policies = [DonePolicy::Merged, DonePolicy::Verified].into_iter();
        let met = policies.find(|policy| self.refused_by(*policy).is_empty());
        let other_code = self
            .doubts
            .iter()
            .find(|doubt| doubt.kind == DoubtKind::OtherCode);
        Proof {
            meets: met.unwrap_or(DonePolicy::Anything),
            of: task.evidence_sum(),
            landed: self.landed,
            other_code: other_code.map(|doubt| Text::clipped(&doubt.evidence)),
            unknown: Unknown::new(),
        }
    }
}

pub struct Examiner<'r> {
    repo: &'r Repo,
    history: History<'r>,
    main: OnceCell<Target>,
    /// For each task, the commit whose message says best that it is that task's.
    named_by: HashMap<TaskId, CommitId>,
}

impl<'r> Examiner<'r> {
    /// Reads as much history as these tasks need. Changing the target costs a pass over that, so
    /// tasks with the same one should be examined one after another.
    pub fn new(repo: &'r Repo, tasks: &[&Task]) -> Result<Self> {
        let start_of = |task: &&Task| {
            let authored = task.commits.iter().map(|link| link.authored);
            authored.min().unwrap_or(task.created)
        };
        let history = History::read_since(repo, tasks.iter().map(start_of).min())?;
        Ok(Self {
            repo,
            named_by: commits_naming(&history, tasks),
            history,
            main: OnceCell::new(),
        })
    }

    /// A sprint's branch is deleted once it is merged, and then the main branch has its work.
    pub fn target_of(&self, task: &Task) -> Target {
        match task.target().map(|name| Target::branch(self.repo, name)) {
            Some(own) if !own.tips.is_empty() => own,
            _ => self.main.get_or_init(|| Target::main(self.repo)).clone(),
        }
    }

    /// The task's commits: those that are linked, or else the one that names it, or else the tip of
    /// its branch.
    pub fn work_of<'t>(&self, task: &'t Task) -> Result<Cow<'t, [Link]>> {
        if !task.commits.is_empty() {
            return Ok(Cow::Borrowed(&task.commits));
        }
        let commit = self.named_by.get(&task.id).copied();
        let commit = commit.or_else(|| self.tip_of_branch(task));
        let link = commit
            .map(|commit| link::to(self.repo, commit))
            .transpose()?;
        Ok(Cow::Owned(Vec::from_iter(link)))
    }

    fn tip_of_branch(&self, task: &Task) -> Option<CommitId> {
        let flow = task.flow.as_ref();
        let approved = flow.and_then(|flow| flow.approval.as_ref()?.commit);
        // A host deletes a branch once it is merged.
        let last_known = approved.filter(|commit| self.repo.has_commit(*commit).unwrap_or(false));
        let tip = self.repo.branch_tip(task.branch.as_ref()?).or(last_known)?;
        let start = flow.and_then(|flow| flow.start).or(task.head);
        let is_new = start.is_none_or(|start| !self.repo.contains(start, tip));
        is_new.then_some(tip)
    }

    pub fn landing<'l>(&mut self, work: &'l [Link], target: &Target) -> Landing<'l> {
        self.history.aim_at(target);
        landing::of(self.repo, &self.history, work)
    }

    /// `has_done_children` says that some of its work was done in other tasks, which answer for
    /// themselves.
    pub fn examine(
        &mut self,
        task: &Task,
        has_done_children: bool,
        moment: Moment<'_>,
    ) -> Result<Findings> {
        let work = self.work_of(task)?;
        let mut findings = Findings::default();
        if has_done_children && work.is_empty() && task.verify.is_empty() {
            return Ok(findings);
        }
        let target = self.target_of(task);
        match self.landing(&work, &target) {
            Landing::Landed(commit) => findings.landed = Some(commit),
            Landing::NoCommit if has_done_children => {}
            Landing::NoCommit => findings.doubts.push(self.no_commit()),
            Landing::Elsewhere { link, copy } => {
                let place = self.whereabouts(task, copy);
                let evidence = format!(
                    "{} is not merged into {}: {place}",
                    named(link),
                    target.name
                );
                findings
                    .doubts
                    .push(Doubt::new(DoubtKind::NotMerged, evidence));
            }
            Landing::Reverted { link, by } => {
                let evidence = format!("{} was reverted by {}", named(link), by.short());
                findings
                    .doubts
                    .push(Doubt::new(DoubtKind::Reverted, evidence));
            }
        }
        let doubts = self.doubts_of_runs(task, &work, findings.landed, moment);
        findings.doubts.extend(doubts);
        Ok(findings)
    }

    fn no_commit(&self) -> Doubt {
        let evidence = if self.history.is_shallow {
            "no commit is linked to it, and none of this shallow history names it"
        } else {
            "no commit is linked to it or names it"
        };
        Doubt::new(DoubtKind::NoCommit, evidence)
    }

    /// Where a commit of the task is, given its `copy` in this clone.
    pub fn whereabouts(&self, task: &Task, copy: Option<CommitId>) -> String {
        let branches = copy
            .map(|copy| self.repo.branches_holding(copy))
            .unwrap_or_default();
        if !branches.is_empty() {
            return format!("it is on {}", few_of(&branches));
        }
        let nowhere = if self.history.is_shallow {
            "this shallow clone has it on no branch"
        } else {
            "this clone has it on no branch"
        };
        match task
            .branch
            .as_ref()
            .or_else(|| task.site()?.branch.as_ref())
        {
            Some(branch) => format!("it was made on {branch}, and {nowhere}"),
            None => nowhere.to_owned(),
        }
    }

    fn doubts_of_runs(
        &self,
        task: &Task,
        work: &[Link],
        landed: Option<CommitId>,
        moment: Moment<'_>,
    ) -> Vec<Doubt> {
        let run = match runs::passing_run(task) {
            Ok(run) => run,
            Err(doubts) => return doubts,
        };
        let code = |head, is_anothers| Code {
            repo: self.repo,
            task,
            last: work
                .last()
                .map(|link| link.commit)
                .into_iter()
                .chain(landed)
                .collect(),
            files: self.files_of(work),
            head,
            is_anothers,
        };
        let difference = match (moment, &task.proof) {
            (Moment::Completion(is_anothers), _) => {
                code(self.repo.head(), is_anothers).difference_from(run)
            }
            // The commit that was tested may be in no other clone than the one that completed it.
            (Moment::Afterwards, Some(proof)) if proof.of == task.evidence_sum() => {
                proof.other_code.as_ref().map(Text::to_string)
            }
            (Moment::Afterwards, _) => code(None, &|_| false).difference_from(run),
        };
        Vec::from_iter(difference.map(|evidence| Doubt::new(DoubtKind::OtherCode, evidence)))
    }

    fn files_of<'a>(&'a self, work: &'a [Link]) -> BTreeSet<&'a str> {
        let commits = work.iter().filter_map(|link| self.history.get(link.commit));
        let sampled = work.iter().flat_map(|link| link.lines.keys());
        let files = commits.flat_map(|commit| &commit.paths).chain(sampled);
        files.map(String::as_str).collect()
    }
}

fn named(link: &Link) -> String {
    format!(
        "its commit {} ({})",
        link.commit.short(),
        clip(&link.subject, 60)
    )
}

/// For each task with no links, the newest commit since it was added that closes it or has its
/// trailer, or else that mentions it.
fn commits_naming(history: &History<'_>, tasks: &[&Task]) -> HashMap<TaskId, CommitId> {
    let unlinked = tasks.iter().filter(|task| task.commits.is_empty());
    let added: HashMap<_, _> = unlinked
        .clone()
        .map(|task| (task.id, history.since(task)))
        .collect();
    if added.is_empty() {
        return HashMap::new();
    }
    let names = TaskNames::of(unlinked.copied());
    let mut telling = HashMap::new();
    let mut named = HashMap::new();
    let is_work = |commit: &&Commit| !commit.is_revert;
    for commit in history.commits.iter().rev().filter(is_work) {
        for (task, kind) in names.find(&commit.message) {
            match kind {
                _ if !added[&task](commit) => None,
                MentionKind::Closes | MentionKind::Trailer => telling.insert(task, commit.id),
                MentionKind::Plain | MentionKind::Replaces => named.insert(task, commit.id),
            };
        }
    }
    named.extend(telling);
    named
}
