//! From a task to the doubts that it is done.

use std::cell::LazyCell;
use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};

use super::history::History;
use super::landing::{self, Landing};
use super::runs::{self, Code};
use super::target::{Target, Targets};
use super::unlinked;
use crate::error::Result;
use crate::git::{Detail, Repo};
use crate::model::text::{clip, few_of};
use crate::model::{
    CommitId, DonePolicy, Doubt, DoubtKind, Draft, Link, Proof, Task, TaskId, Timestamp, Unknown,
};

/// When a task is examined.
#[derive(Clone, Copy, PartialEq)]
pub enum Moment {
    /// As it is being completed, when the checkout and its branch count too.
    Completion(Timestamp),
    Afterwards,
}

#[derive(Default)]
pub struct Findings {
    doubts: Vec<Doubt>,
    landed: Option<CommitId>,
    unlinked: Option<Link>,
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
        let mut kinds = self.doubts.iter().map(|doubt| doubt.kind);
        Proof {
            meets: met.unwrap_or(DonePolicy::Anything),
            of: task.evidence_sum(),
            landed: self.landed,
            unlinked: self.unlinked.clone(),
            other_code: kinds.any(|kind| kind == DoubtKind::OtherCode),
            unknown: Unknown::new(),
        }
    }
}

pub struct Examiner<'r> {
    repo: &'r Repo,
    moment: Moment,
    history: History<'r>,
    targets: Targets<'r>,
    /// The last commit of each task's work, where nobody has linked that.
    unlinked: HashMap<TaskId, Link>,
}

impl<'r> Examiner<'r> {
    /// Reads as much history as these tasks need. Changing the target costs a pass over that, so
    /// tasks with the same one should be examined one after another.
    pub fn new(repo: &'r Repo, tasks: &[&Task], moment: Moment) -> Result<Self> {
        let targets = Targets::new(repo);
        let is_completion = moment != Moment::Afterwards;
        let unlinked = unlinked::of_each(repo, tasks, &targets, is_completion)?;
        let links = tasks.iter().flat_map(|task| &task.commits);
        let start = links
            .chain(unlinked.values())
            .map(|link| link.authored)
            .min();
        Ok(Self {
            repo,
            moment,
            history: History::read_since(repo, start, Detail::Paths)?,
            targets,
            unlinked,
        })
    }

    pub fn target_of(&self, task: &Task) -> Target {
        self.targets.of(task)
    }

    /// The task's commits, oldest first, in whatever order they were linked.
    pub fn work_of(&self, task: &Task) -> Vec<Link> {
        let links = task.commits.iter().chain(self.unlinked.get(&task.id));
        let mut work = Vec::from_iter(links.cloned());
        let mut all = work.iter();
        if all.all(|link| self.history.get(link.commit).is_some()) {
            work.sort_by_key(|link| Reverse(self.history.get(link.commit).map(|it| it.position)));
        } else {
            work.sort_by_key(|link| link.authored);
        }
        work
    }

    pub fn landing<'l>(&mut self, task: &Task, work: &'l [Link], target: &Target) -> Landing<'l> {
        self.history.aim_at(target);
        landing::of(self.repo, &self.history, task.id, work)
    }

    pub fn examine(&mut self, task: &Task, records: &Draft<'_>) -> Result<Findings> {
        // Work that was done in other tasks answers for itself.
        let has_done_children = records.has_done_children(task.id)?;
        if has_done_children {
            self.unlinked.remove(&task.id);
        }
        let work = self.work_of(task);
        let mut findings = Findings {
            unlinked: self.unlinked.get(&task.id).cloned(),
            ..Findings::default()
        };
        if has_done_children && work.is_empty() && task.verify.is_empty() {
            return Ok(findings);
        }
        let target = self.target_of(task);
        let landing = self.landing(task, &work, &target);
        if let Landing::Landed(commit) = landing {
            findings.landed = Some(commit);
        }
        if !(has_done_children && work.is_empty()) {
            findings
                .doubts
                .extend(self.doubt_of(task, &landing, &target));
        }
        let doubts = self.doubts_of_runs(task, &work, findings.landed, records);
        findings.doubts.extend(doubts);
        Ok(findings)
    }

    fn doubt_of(&self, task: &Task, landing: &Landing<'_>, target: &Target) -> Option<Doubt> {
        let name = &target.name;
        let (kind, evidence) = match *landing {
            Landing::NoCommit => return Some(self.no_commit()),
            Landing::Landed(_) if target.is_a_guess => (
                DoubtKind::NoMainBranch,
                format!("its work is on {name}, but nothing says that this is the main branch"),
            ),
            Landing::Landed(_) => return None,
            Landing::Elsewhere { link, copy } => {
                let place = self.whereabouts(task, copy);
                let evidence = format!("{} is not merged into {name}: {place}", named(link));
                (DoubtKind::NotMerged, evidence)
            }
            Landing::Reverted { link, by } => (
                DoubtKind::Reverted,
                format!("{} was reverted by {}", named(link), by.short()),
            ),
            Landing::OutOfSight(link) => (
                DoubtKind::ShallowHistory,
                format!(
                    "this shallow clone cannot tell whether {} is merged",
                    named(link)
                ),
            ),
        };
        Some(Doubt::new(kind, evidence))
    }

    fn no_commit(&self) -> Doubt {
        let evidence = if self.history.is_shallow() {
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
        let nowhere = if self.history.is_shallow() {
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
        records: &Draft<'_>,
    ) -> Vec<Doubt> {
        let run = match runs::passing_run(task) {
            Ok(run) => run,
            Err(doubts) => return doubts,
        };
        let difference = match (self.moment, task.current_proof()) {
            // The commit that was tested may be in no other clone than the one that completed it.
            (Moment::Afterwards, Some(proof)) => proof.other_code.then(|| runs::on_other_code(run)),
            (Moment::Afterwards, None) => self.code(task, work, landed).difference_from(run),
            (Moment::Completion(now), _) => {
                // The backlog is read only if a file has to be looked up in it.
                let holdings = LazyCell::new(|| records.holdings(now, self.repo.case()).ok());
                let holder_of = |file: &str| Some(holdings.as_ref()?.holder_of(file)?.task);
                let code = Code {
                    head: self.repo.head(),
                    target: landed.map(|_| &self.history.target),
                    holder_of: &holder_of,
                    ..self.code(task, work, landed)
                };
                code.difference_from(run)
            }
        };
        Vec::from_iter(difference.map(|evidence| Doubt::new(DoubtKind::OtherCode, evidence)))
    }

    fn code<'a>(&'a self, task: &'a Task, work: &'a [Link], landed: Option<CommitId>) -> Code<'a> {
        let made = work.last().map(|link| link.commit);
        let copy = || Some(self.history.find(work.last()?)?.0.id);
        let present = landed.or_else(copy).or(made);
        let commits = work.iter().map(|link| link.commit).chain(present);
        let commits = commits.filter_map(|id| self.history.get(id));
        let sampled = work.iter().flat_map(Link::files);
        let files = commits.flat_map(|commit| &commit.paths).chain(sampled);
        Code {
            repo: self.repo,
            task,
            made,
            present,
            beneath: present.and_then(|id| self.history.get(id)?.parent()),
            files: BTreeSet::from_iter(files.map(String::as_str)),
            head: None,
            target: None,
            holder_of: &|_| None,
        }
    }
}

fn named(link: &Link) -> String {
    format!(
        "its commit {} ({})",
        link.commit.short(),
        clip(&link.subject, 60)
    )
}
