//! A task, and its parts.

use std::collections::BTreeMap;

use macro_rules_attribute::apply;
use rpds::VectorSync;

use super::workflow::FlowStep;
use super::{
    Actor, AgentId, Alias, Branch, Case, CommitId, EventId, Finding, Flow, Handoff, HandoffId,
    Imported, Label, Line, Link, MessageId, Name, PathKind, Priority, Progress, Proof, Prose,
    Refusal, RepoPath, ReservedPath, RunHold, Site, Slug, Snapshot, Span, StepId, Sum, TaskId,
    TaskState, Text, Timestamp, Title, Tokens, Unknown, Verification, WithUnknown,
};

#[apply(stored)]
pub struct Task {
    pub id: TaskId,
    pub title: Title,
    pub alias: Option<Alias>,
    pub state: TaskState,
    pub owner: Option<Claim>,
    /// Who last gave the task up or lost it.
    pub former: Option<Actor>,
    /// The last branch that an earlier owner worked on.
    pub former_branch: Option<Branch>,
    /// Where the last earlier owner worked, for a rescue that comes after they have lost it.
    pub former_site: Option<Site>,
    #[serde(default)]
    pub priority: Priority,
    /// Its place in the order that tasks reached the ledger.
    #[serde(default)]
    pub number: u64,
    pub created: Timestamp,
    /// The commit that was checked out when it was added. Work on it comes after that.
    pub head: Option<CommitId>,
    pub closed: Option<Timestamp>,
    /// When a deferral ends by itself. Read it through [`Self::wakes`].
    pub until: Option<Timestamp>,
    /// The last event that changed it.
    pub rev: EventId,
    pub body: Option<Text>,
    pub summary: Option<Text>,
    pub next_action: Option<Text>,
    /// Those of its texts that were written once it was completed.
    pub final_texts: Vec<Prose>,
    pub steps: Vec<Step>,
    pub criteria: Vec<Line>,
    pub verify: Vec<Text>,
    pub paths: Vec<RepoPath>,
    /// The paths that are not what their names suggest, such as the folder `app.core`.
    pub path_kinds: BTreeMap<RepoPath, PathKind>,
    pub needs: Vec<TaskId>,
    pub parent: Option<TaskId>,
    pub labels: Vec<Label>,
    pub estimate: Option<Tokens>,
    pub branch: Option<Branch>,
    /// Why it was closed without being done.
    pub superseded: Option<Text>,
    /// The rules copy a task several times for each event, and this list is copied for nothing.
    #[serde(default, skip_serializing_if = "VectorSync::is_empty")]
    pub notes: VectorSync<Note>,
    pub commits: Vec<Link>,
    pub urls: Vec<Line>,
    pub verifications: Vec<Verification>,
    pub proof: Option<Proof>,
    pub audits: Vec<Finding>,
    pub snapshots: Vec<Snapshot>,
    pub handoffs: Vec<HandoffRef>,
    pub questions: Vec<Question>,
    pub flow: Option<Flow>,
    /// Read it through [`Self::parked_at`].
    pub parked: Option<Timestamp>,
    /// The commits by which `run` has merged its work, one for each time that it was completed.
    pub merges: Vec<CommitId>,
    pub imported: Option<Imported>,
    #[serde(flatten)]
    pub unknown: Unknown,
}

#[apply(stored)]
pub struct Claim {
    pub by: Actor,
    /// The event that made them the owner, which a takeover has to name.
    pub id: EventId,
    pub at: Timestamp,
    pub harness: Option<Name>,
    /// The clone in which the owner last claimed it, unless it was given to them.
    pub clone: Option<Sum>,
    pub site: Option<Site>,
    pub lease: Option<WithUnknown<Lease>>,
    /// When the owner last took hold of a path, if that was after the claim.
    pub paths_since: Option<Timestamp>,
    /// Read it through [`Task::is_held_by_run`].
    pub run: Option<RunHold>,
    #[serde(flatten)]
    pub unknown: Unknown,
}

impl Claim {
    pub fn new(by: Actor, id: EventId, at: Timestamp, harness: Option<Name>) -> Self {
        Self {
            by,
            id,
            at,
            harness,
            clone: None,
            site: None,
            lease: None,
            paths_since: None,
            run: None,
            unknown: Unknown::new(),
        }
    }

    /// Lets the lease run for `duration` from `at`.
    pub fn start_lease(&mut self, at: Timestamp, duration: Span) {
        let unknown = self.lease.take().map(|old| old.unknown).unwrap_or_default();
        self.lease = Some(WithUnknown {
            known: Lease::starting(at, duration),
            unknown,
        });
    }
}

#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Lease {
    pub duration: Span,
    pub expires: Timestamp,
}

impl Lease {
    pub fn starting(at: Timestamp, duration: Span) -> Self {
        Self {
            duration,
            expires: at.after(duration),
        }
    }

    pub fn has_expired(self, now: Timestamp) -> bool {
        now > self.expires
    }
}

#[apply(stored)]
pub struct Step {
    pub id: StepId,
    pub text: Line,
    pub done: bool,
    #[serde(flatten)]
    pub unknown: Unknown,
}

impl Step {
    pub fn new(id: StepId, text: Line) -> Self {
        Self {
            id,
            text,
            done: false,
            unknown: Unknown::new(),
        }
    }
}

#[apply(stored)]
pub struct Note {
    pub by: Actor,
    pub at: Timestamp,
    pub text: Text,
    pub decision: bool,
    #[serde(flatten)]
    pub unknown: Unknown,
}

/// A question whose answer a task waits for. It counts while it lies in the inbox of `to`, since
/// release 0.1.0 replies without telling the task.
#[apply(stored)]
pub struct Question {
    pub id: MessageId,
    pub to: AgentId,
    #[serde(flatten)]
    pub unknown: Unknown,
}

/// What a task knows of a handoff, so that listing tasks never reads one.
#[apply(stored)]
pub struct HandoffRef {
    pub id: HandoffId,
    pub open: bool,
    pub moves: bool,
    pub blocking: bool,
    #[serde(flatten)]
    pub unknown: Unknown,
}

impl From<&Handoff> for HandoffRef {
    fn from(handoff: &Handoff) -> Self {
        Self {
            id: handoff.id,
            open: handoff.state.is_open(),
            moves: handoff.is_offer(),
            blocking: handoff.blocks(),
            unknown: Unknown::new(),
        }
    }
}

impl Task {
    pub fn new(id: TaskId, title: Title, created: Timestamp) -> Self {
        Self {
            id,
            title,
            alias: None,
            state: TaskState::Pending,
            owner: None,
            former: None,
            former_branch: None,
            former_site: None,
            priority: Priority::default(),
            number: 0,
            created,
            head: None,
            closed: None,
            until: None,
            rev: id.cast(),
            body: None,
            summary: None,
            next_action: None,
            final_texts: Vec::new(),
            steps: Vec::new(),
            criteria: Vec::new(),
            verify: Vec::new(),
            paths: Vec::new(),
            path_kinds: BTreeMap::new(),
            needs: Vec::new(),
            parent: None,
            labels: Vec::new(),
            estimate: None,
            branch: None,
            superseded: None,
            notes: VectorSync::new_sync(),
            commits: Vec::new(),
            urls: Vec::new(),
            verifications: Vec::new(),
            proof: None,
            audits: Vec::new(),
            snapshots: Vec::new(),
            handoffs: Vec::new(),
            questions: Vec::new(),
            flow: None,
            parked: None,
            merges: Vec::new(),
            imported: None,
            unknown: Unknown::new(),
        }
    }

    pub fn holder(&self) -> Option<&Actor> {
        self.owner.as_ref().map(|claim| &claim.by)
    }

    pub fn waits_for(&self, question: MessageId) -> bool {
        self.questions.iter().any(|asked| asked.id == question)
    }

    /// Whether one of its paths covers `file`.
    pub fn covers(&self, file: &str, case: Case) -> bool {
        self.paths.iter().any(|path| path.covers(file, case))
    }

    /// Where its owner works on it, or did.
    pub fn site(&self) -> Option<&Site> {
        self.owner.as_ref()?.site.as_ref()
    }

    pub fn lease(&self) -> Option<Lease> {
        Some(self.owner.as_ref()?.lease.as_ref()?.known)
    }

    /// Whether its owner works for a `run` that is still there to merge the work.
    pub fn is_held_by_run(&self, now: Timestamp) -> bool {
        self.run_hold().is_some() && self.lease().is_some_and(|lease| !lease.has_expired(now))
    }

    /// Whether leaving a step has to state its effort. `run` takes that from the transcript.
    pub fn needs_effort(&self, step: &FlowStep, outcome: &Slug, now: Timestamp) -> bool {
        step.effort.contains(outcome) && !self.is_held_by_run(now)
    }

    /// When `run` left it for the user, unless someone has taken it up since.
    pub fn parked_at(&self) -> Option<Timestamp> {
        // Release 0.1.0 can claim or close a task and leave the time in it.
        let is_untaken = self.owner.is_none() || self.run_hold().is_some();
        if is_untaken && self.state.is_open() {
            self.parked
        } else {
            None
        }
    }

    /// The hold of the `run` that has claimed it, lapsed or not.
    pub fn run_hold(&self) -> Option<&RunHold> {
        self.owner.as_ref()?.run.as_ref()
    }

    pub fn reserved_paths(&self) -> Vec<ReservedPath> {
        let with_kind =
            |path: &RepoPath| ReservedPath::new(path.clone(), self.path_kinds.get(path).copied());
        self.paths.iter().map(with_kind).collect()
    }

    pub fn progress(&self) -> Progress {
        Progress {
            done: self.steps.iter().filter(|step| step.done).count(),
            total: self.steps.len(),
        }
    }

    pub fn open_handoffs(&self) -> impl Iterator<Item = &HandoffRef> {
        self.handoffs.iter().filter(|handoff| handoff.open)
    }

    /// The branch that its work is on, or that a workflow would make for it.
    pub fn working_branch(&self) -> Branch {
        let by_alias = || Branch::plain("feature", self.alias.as_ref()?);
        self.branch
            .clone()
            .or_else(by_alias)
            .unwrap_or_else(|| Branch::for_id("feature", self.id))
    }

    /// The branch that its work goes to, unless that is simply the main one.
    pub fn target(&self) -> Option<&Branch> {
        let of_flow = self.flow.as_ref().and_then(|flow| flow.base.as_ref());
        let of_run = self.run_hold().map(|hold| &hold.into);
        // A task that is outside its workflow again may be given to `run`.
        if self.running_flow().is_some() {
            of_flow
        } else {
            of_run.or(of_flow)
        }
    }

    /// Whether it was completed by being done, and not by being superseded.
    pub fn is_done(&self) -> bool {
        self.state == TaskState::Completed && self.superseded.is_none()
    }

    /// The last time that commands were run for it.
    pub fn last_run(&self) -> Option<&Verification> {
        self.verifications
            .iter()
            .rfind(|run| run.is_a_run(&self.verify))
    }

    /// Changes with what a proof rests on: its commits, its verify commands and their results. It
    /// takes in no text, which a redaction could change.
    pub fn evidence_sum(&self) -> Sum {
        let mut parts = Vec::from_iter(self.commits.iter().map(|link| link.commit.to_string()));
        parts.push(self.verify.len().to_string());
        if let Some(run) = self.last_run() {
            let is_of_its_commands = run.text == Verification::text_of(&self.verify);
            let commit = run.commit.map(|commit| commit.to_string());
            parts.extend(commit);
            parts.extend([run.passed, run.dirty, is_of_its_commands].map(|flag| flag.to_string()));
        }
        Sum::derived(&Vec::from_iter(parts.iter().map(String::as_str)))
    }

    /// What was found at its completion, unless its evidence has changed since.
    pub fn current_proof(&self) -> Option<&Proof> {
        let proof = self.proof.as_ref();
        proof.filter(|proof| proof.of == self.evidence_sum())
    }

    /// Its workflow, while that is still running.
    pub fn running_flow(&self) -> Option<&Flow> {
        self.flow.as_ref().filter(|flow| flow.ended.is_none())
    }

    /// Its workflow, running or ended, if that has a step at which the user approves.
    pub fn gated_flow(&self) -> Option<&Flow> {
        self.flow.as_ref().filter(|flow| flow.gated)
    }

    /// When its deferral ends, if it has an end.
    pub fn wakes(&self) -> Option<Timestamp> {
        // Release 0.1.0 can defer a task again and leave the end of an earlier deferral in it.
        let is_current = self.state == TaskState::Deferred && self.closed < self.until;
        if is_current { self.until } else { None }
    }

    /// Whether it is stored as deferred, though its deferral has ended.
    pub fn is_due(&self, now: Timestamp) -> bool {
        self.wakes().is_some_and(|wakes| wakes <= now)
    }

    /// The task as a reader sees it at `now`. If it is due, it is open and free.
    pub fn at(mut self, now: Timestamp) -> Self {
        if self.is_due(now) {
            self.open_again(None);
        }
        self
    }

    /// Opens a closed task. It stays with its last owner only if that is who opens it.
    pub(super) fn open_again(&mut self, by: Option<&Actor>) {
        self.closed = None;
        self.until = None;
        self.superseded = None;
        self.proof = None;
        self.final_texts.clear();
        if by.is_some() && self.holder() == by {
            self.state = TaskState::InProgress;
        } else {
            let site = self.owner.take().and_then(|claim| claim.site);
            self.former_site = site.or(self.former_site.take());
            self.state = self.progress().state_without_owner();
        }
    }

    pub fn check_open(&self) -> Result<(), Refusal> {
        if self.state.is_open() {
            Ok(())
        } else {
            Err(Refusal::Closed {
                task: self.id,
                state: self.state,
            })
        }
    }

    pub fn check_not_completed(&self) -> Result<(), Refusal> {
        if self.state == TaskState::Completed {
            self.check_open()
        } else {
            Ok(())
        }
    }

    pub fn check_outside_flow(&self) -> Result<(), Refusal> {
        match self.running_flow() {
            Some(flow) => Err(Refusal::InFlow {
                task: self.id,
                step: flow.step.clone(),
            }),
            None => Ok(()),
        }
    }

    /// Marks it as begun, now that someone has taken it up. A workflow sets its task's state
    /// itself.
    pub(super) fn begin(&mut self) {
        if self.state == TaskState::Pending && self.running_flow().is_none() {
            self.state = TaskState::InProgress;
        }
    }

    /// Keeps what the next owner needs to know of a claim that has ended.
    pub(super) fn remember(&mut self, ended: Claim) {
        self.former = Some(ended.by);
        self.former_site = ended.site.clone().or(self.former_site.take());
        if let Some(branch) = ended.site.and_then(|site| site.branch) {
            self.former_branch = Some(branch);
        }
    }

    /// Leaves it without an owner, and with its progress.
    pub(super) fn disown(&mut self) {
        let Some(claim) = self.owner.take() else {
            return;
        };
        self.remember(claim);
        if self.state == TaskState::InProgress && self.running_flow().is_none() {
            self.state = self.progress().state_without_owner();
        }
    }

    /// Changes when what the task asks for changes, but not when its owner or its progress does.
    pub fn scope(&self) -> Sum {
        let mut parts = vec![&*self.title, self.body.as_deref().unwrap_or_default()];
        parts.extend(self.steps.iter().map(|step| &*step.text));
        parts.extend(self.criteria.iter().map(|criterion| &**criterion));
        parts.extend(self.paths.iter().map(|path| &**path));
        Sum::derived(&parts)
    }

    /// Everything that people wrote about it.
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        [&*self.title]
            .into_iter()
            .chain(self.alias.as_deref())
            .chain(self.details())
    }

    /// The same without its title and its alias.
    pub fn details(&self) -> impl Iterator<Item = &str> {
        let prose = [Prose::Body, Prose::Summary, Prose::NextAction].map(|field| self.prose(field));
        prose
            .into_iter()
            .chain(self.steps.iter().map(|step| &*step.text))
            .chain(self.criteria.iter().map(|line| &**line))
            .chain(self.notes.iter().map(|note| &*note.text))
    }

    /// Its summary, unless that tells where it stood before it was completed.
    pub fn current_summary(&self) -> Option<&Text> {
        if self.is_outdated(Prose::Summary) {
            None
        } else {
            self.summary.as_ref()
        }
    }

    pub fn current_next_action(&self) -> Option<&Text> {
        if self.is_outdated(Prose::NextAction) {
            None
        } else {
            self.next_action.as_ref()
        }
    }

    fn is_outdated(&self, field: Prose) -> bool {
        // A file that says that a task is completed says so along with its texts.
        let is_as_imported = self.imported.is_some() && self.proof.is_none();
        self.state == TaskState::Completed && !is_as_imported && !self.final_texts.contains(&field)
    }

    pub fn prose(&self, field: Prose) -> &str {
        match field {
            Prose::Title => Some(&*self.title),
            Prose::Body => self.body.as_deref(),
            Prose::Summary => self.summary.as_deref(),
            Prose::NextAction => self.next_action.as_deref(),
        }
        .unwrap_or_default()
    }
}
