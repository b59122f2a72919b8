//! A task, and the edits that can be made to one.

use macro_rules_attribute::apply;

use super::workflow::Flow;
use super::*;

words! {
    TaskState("state") {
        Pending = "pending",
        InProgress = "in_progress",
        Testing = "testing",
        Completed = "completed",
        Deferred = "deferred",
    }
}

impl TaskState {
    pub fn is_open(self) -> bool {
        !matches!(self, Self::Completed | Self::Deferred)
    }
}

/// Lower is more urgent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
pub struct Priority(pub u16);

impl Default for Priority {
    fn default() -> Self {
        Self(2)
    }
}

#[apply(stored)]
pub struct Task {
    pub id: TaskId,
    pub title: Title,
    pub alias: Option<Alias>,
    pub state: TaskState,
    pub owner: Option<Claim>,
    /// Who last gave the task up or lost it.
    pub former: Option<Actor>,
    #[serde(default)]
    pub priority: Priority,
    /// Its place in the order that tasks reached the ledger.
    #[serde(default)]
    pub number: u64,
    pub created: Timestamp,
    /// The commit that was checked out when it was added. Work on it comes after that.
    pub head: Option<CommitId>,
    pub closed: Option<Timestamp>,
    /// The last event that changed it.
    pub rev: EventId,
    pub body: Option<Text>,
    pub summary: Option<Text>,
    pub next_action: Option<Text>,
    pub steps: Vec<Step>,
    pub criteria: Vec<Line>,
    pub verify: Vec<Text>,
    pub paths: Vec<RepoPath>,
    pub needs: Vec<TaskId>,
    pub parent: Option<TaskId>,
    pub estimate: Option<Tokens>,
    pub branch: Option<Branch>,
    /// Why it was closed without being done.
    pub superseded: Option<Text>,
    pub notes: Vec<Note>,
    pub commits: Vec<Link>,
    pub urls: Vec<Line>,
    pub verifications: Vec<Verification>,
    pub audits: Vec<Finding>,
    pub snapshots: Vec<Snapshot>,
    pub handoffs: Vec<HandoffRef>,
    pub flow: Option<Flow>,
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
    pub lease: Option<Lease>,
    #[serde(flatten)]
    pub unknown: Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Lease {
    pub duration: Span,
    pub expires: Timestamp,
}

impl Lease {
    pub fn starting(at: Timestamp, duration: Span) -> Self {
        Self { duration, expires: at.after(duration) }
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
        Self { id, text, done: false, unknown: Unknown::new() }
    }
}

#[apply(stored)]
pub struct Note {
    pub by: Actor,
    pub at: Timestamp,
    pub text: Text,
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
}

/// What the last import saw of a task's entry.
#[apply(stored)]
pub struct Imported {
    /// A few characters for each fact of the entry, to tell later which were edited in the file.
    pub facts: String,
    /// The stamp of the rendered entry that those facts were an edit of.
    pub page: Option<Sum>,
    /// How often edits have been taken in, which gives a page rendered since another stamp.
    pub edits: Option<u32>,
    /// Where the entry broke the grammar.
    pub flags: Vec<Line>,
    /// For an item of a free-form file, what tells it from another with its title.
    pub origin: Option<Origin>,
}

/// The digests of a file's name, and of the headings above an item.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Origin {
    pub file: Sum,
    pub topic: Sum,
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
            priority: Priority::default(),
            number: 0,
            created,
            head: None,
            closed: None,
            rev: id.cast(),
            body: None,
            summary: None,
            next_action: None,
            steps: Vec::new(),
            criteria: Vec::new(),
            verify: Vec::new(),
            paths: Vec::new(),
            needs: Vec::new(),
            parent: None,
            estimate: None,
            branch: None,
            superseded: None,
            notes: Vec::new(),
            commits: Vec::new(),
            urls: Vec::new(),
            verifications: Vec::new(),
            audits: Vec::new(),
            snapshots: Vec::new(),
            handoffs: Vec::new(),
            flow: None,
            imported: None,
            unknown: Unknown::new(),
        }
    }

    pub fn holder(&self) -> Option<&Actor> {
        self.owner.as_ref().map(|claim| &claim.by)
    }

    pub fn lease(&self) -> Option<Lease> {
        self.owner.as_ref().and_then(|claim| claim.lease)
    }

    pub fn progress(&self) -> Progress {
        Progress { done: self.steps.iter().filter(|step| step.done).count(), total: self.steps.len() }
    }

    pub fn open_handoffs(&self) -> impl Iterator<Item = &HandoffRef> {
        self.handoffs.iter().filter(|handoff| handoff.open)
    }

    /// The branch that its work is on, or that a workflow would make for it.
    pub fn working_branch(&self) -> Branch {
        let by_alias = || Branch::plain("feature", self.alias.as_ref()?);
        self.branch.clone().or_else(by_alias).unwrap_or_else(|| Branch::for_id("feature", self.id))
    }

    /// Its workflow, while that is still running.
    pub fn running_flow(&self) -> Option<&Flow> {
        self.flow.as_ref().filter(|flow| flow.ended.is_none())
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
        let prose =
            [Prose::Title, Prose::Body, Prose::Summary, Prose::NextAction].map(|field| self.prose(field));
        let steps = self.steps.iter().map(|step| &*step.text).chain(self.criteria.iter().map(|it| &**it));
        prose
            .into_iter()
            .chain(self.alias.as_deref())
            .chain(steps)
            .chain(self.notes.iter().map(|note| &*note.text))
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

#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Progress {
    pub done: usize,
    pub total: usize,
}

impl std::fmt::Display for Progress {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}/{}", self.done, self.total)
    }
}

words! {
    /// The fields in which one edit would silently erase another.
    Prose("field") { Title = "title", Body = "body", Summary = "summary", NextAction = "next_action" }
}

/// A change to some of a task's fields. Lists are added to and dropped from, so concurrent edits combine.
#[apply(stored)]
#[derive(Default)]
pub struct Edit {
    pub title: Option<Title>,
    pub alias: Option<Alias>,
    pub body: Option<Text>,
    pub summary: Option<Text>,
    pub next_action: Option<Text>,
    pub priority: Option<Priority>,
    pub parent: Option<TaskId>,
    pub estimate: Option<Tokens>,
    pub branch: Option<Branch>,
    pub steps: Vec<Step>,
    pub criteria: Vec<Line>,
    pub verify: Vec<Text>,
    pub paths: Vec<RepoPath>,
    pub needs: Vec<TaskId>,
    pub drop_criteria: Vec<Line>,
    pub drop_verify: Vec<Text>,
    pub drop_paths: Vec<RepoPath>,
    pub drop_needs: Vec<TaskId>,
    pub imported: Option<Imported>,
}

impl Edit {
    /// The texts that this edit writes.
    pub fn prose(&self) -> impl Iterator<Item = (Prose, &str)> {
        [
            (Prose::Title, self.title.as_deref()),
            (Prose::Body, self.body.as_deref()),
            (Prose::Summary, self.summary.as_deref()),
            (Prose::NextAction, self.next_action.as_deref()),
        ]
        .into_iter()
        .filter_map(|(field, text)| Some((field, text?)))
    }
}
