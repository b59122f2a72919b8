//! A handoff: a filled-in template on its way from one agent to another.

use macro_rules_attribute::apply;

use super::{
    Actor, AgentId, Branch, CommitId, EventId, HandoffId, Place, RepoPath, Slug, Snapshot, Sum,
    TaskId, Text, Timestamp, Title, Unknown,
};

words! {
    HandoffState("state") {
        Sent = "sent",
        Accepted = "accepted",
        Rejected = "rejected",
        Withdrawn = "withdrawn",
        Completed = "completed",
    }
}

impl HandoffState {
    pub fn is_open(self) -> bool {
        matches!(self, Self::Sent | Self::Accepted)
    }
}

words! {
    Urgency("urgency") { Blocking = "blocking", NonBlocking = "non-blocking" }
}

#[apply(stored)]
pub struct Field {
    pub name: Slug,
    pub label: Title,
    pub text: Text,
    #[serde(flatten)]
    pub unknown: Unknown,
}

impl Field {
    pub fn new(name: Slug, label: Title, text: Text) -> Self {
        Self {
            name,
            label,
            text,
            unknown: Unknown::new(),
        }
    }
}

/// The text of the field called `name`.
pub fn field<'a>(fields: &'a [Field], name: &str) -> Option<&'a str> {
    fields
        .iter()
        .find(|field| &*field.name == name)
        .map(|field| &*field.text)
}

/// Where the sender's code stood.
#[apply(stored)]
#[derive(Default)]
pub struct GitState {
    pub branch: Option<Branch>,
    pub commit: Option<CommitId>,
    /// Files with uncommitted changes.
    pub changed: Vec<String>,
    /// Files and folders that the text names and that existed.
    pub referenced: Vec<RepoPath>,
    /// Which clone and which worktree that was in, so that the receiver can tell them from its own.
    pub clone: Option<Sum>,
    pub worktree: Option<Sum>,
    #[serde(flatten)]
    pub unknown: Unknown,
}

#[apply(stored)]
pub struct Handoff {
    pub id: HandoffId,
    pub title: Title,
    pub template: Slug,
    pub state: HandoffState,
    pub from: Actor,
    /// Absent while it waits for the next agent in `worktree`, or for its task's next owner.
    pub to: Option<Actor>,
    pub worktree: Option<Place>,
    pub task: Option<TaskId>,
    /// The task's scope when this was sent.
    pub scope: Option<Sum>,
    pub urgency: Urgency,
    /// Accepting makes the receiver the task's owner.
    pub moves: bool,
    /// Accepting also completes it.
    pub one_way: bool,
    /// A workflow sent it.
    pub in_flow: bool,
    /// Accepting it created its task.
    pub made_task: bool,
    /// It was extracted from an agent's work, and goes to whoever comes to own its task.
    pub rescue: bool,
    /// For a rescue, the claim under which that work was done.
    pub of_claim: Option<EventId>,
    pub sent: Timestamp,
    pub accepted: Option<Timestamp>,
    pub closed: Option<Timestamp>,
    /// Why it was rejected or withdrawn.
    pub reason: Option<Text>,
    /// The workflow step that received it rejected the work or asked for changes.
    pub sent_back: bool,
    /// Who has yet to acknowledge how it ended.
    pub notify: Option<Actor>,
    pub rev: EventId,
    #[serde(default)]
    pub git: GitState,
    pub snapshot: Option<Snapshot>,
    /// What was written above the first field.
    pub intro: Option<Text>,
    pub fields: Vec<Field>,
    /// The fields of the completion.
    pub answer: Vec<Field>,
    #[serde(flatten)]
    pub unknown: Unknown,
}

/// How the reason of a handoff begins whose place a newer one has taken.
const REPLACED_BY: &str = "replaced by ";

impl Handoff {
    /// One with no receiver, task or text yet, which moves nothing.
    pub fn new(id: HandoffId, title: Title, template: Slug, from: Actor, sent: Timestamp) -> Self {
        Self {
            id,
            title,
            template,
            state: HandoffState::Sent,
            from,
            to: None,
            worktree: None,
            task: None,
            scope: None,
            urgency: Urgency::NonBlocking,
            moves: false,
            one_way: false,
            in_flow: false,
            made_task: false,
            rescue: false,
            of_claim: None,
            sent,
            accepted: None,
            closed: None,
            reason: None,
            sent_back: false,
            notify: None,
            rev: id.cast(),
            git: GitState::default(),
            snapshot: None,
            intro: None,
            fields: Vec::new(),
            answer: Vec::new(),
            unknown: Unknown::new(),
        }
    }

    /// The reason for withdrawing the handoffs whose place this one takes.
    pub(super) fn reason_for_replacing(&self) -> Text {
        Text::clipped(&format!("{REPLACED_BY}{}", self.id))
    }

    pub fn replaced_by(&self) -> Option<HandoffId> {
        if self.state != HandoffState::Withdrawn {
            return None;
        }
        self.reason
            .as_ref()?
            .strip_prefix(REPLACED_BY)?
            .parse()
            .ok()
    }

    /// For one of a workflow, the step that it ends and how.
    pub fn step_and_status(&self) -> Option<(&str, &str)> {
        let step = field(&self.fields, "current-step")?;
        let status = field(&self.fields, "status")?;
        self.in_flow.then_some((step, status))
    }

    pub fn addressee(&self) -> &str {
        let worktree = self.worktree.as_ref().map(|place| place.worktree.as_str());
        self.to
            .as_ref()
            .map(|to| &*to.name)
            .or(worktree)
            .unwrap_or(if self.rescue {
                "its next owner"
            } else {
                "nobody"
            })
    }

    pub fn is_to(&self, actor: &Actor) -> bool {
        self.to.as_ref() == Some(actor)
    }

    /// Whether it waits for its receiver to take its task over.
    pub fn is_offer(&self) -> bool {
        self.moves && self.state == HandoffState::Sent
    }

    /// Whether its receiver owns its task once they have accepted it.
    pub fn gives_its_task(&self) -> bool {
        self.moves || self.made_task || self.rescue
    }

    pub fn is_waiting_rescue(&self) -> bool {
        self.rescue && self.state == HandoffState::Sent
    }

    /// Whether it holds its task up. Once a task has moved, its receiver no longer waits for
    /// anything.
    pub fn blocks(&self) -> bool {
        self.urgency == Urgency::Blocking
            && if self.moves {
                self.state == HandoffState::Sent
            } else {
                self.state.is_open()
            }
    }

    /// Its snapshot, unless its task's `snapshots` have that already.
    pub fn new_snapshot(&self, snapshots: &[Snapshot]) -> Option<&Snapshot> {
        let sent = self.snapshot.as_ref()?;
        let is_known = snapshots.iter().any(|known| known.commit == sent.commit);
        (!is_known).then_some(sent)
    }

    /// The work that its receiver sent back, while that is the last of its task's `snapshots`.
    pub fn returned_work<'s>(&self, snapshots: &'s [Snapshot]) -> Option<&'s Snapshot> {
        let last = snapshots.last()?;
        (self.is_to(&last.by) && Some(last.at) == self.closed).then_some(last)
    }

    pub fn inbox_of_receiver(&self) -> Option<AgentId> {
        self.to
            .as_ref()
            .map(|to| to.id)
            .or(self.worktree.as_ref().map(Place::inbox))
    }

    /// The inbox in which it waits. An accepted request stays, since no task of the receiver
    /// recalls it.
    pub fn inbox(&self) -> Option<AgentId> {
        match self.state {
            HandoffState::Sent => self.inbox_of_receiver(),
            HandoffState::Accepted if self.moves => None,
            HandoffState::Accepted => self.inbox_of_receiver(),
            _ => self.notify.as_ref().map(|actor| actor.id),
        }
    }
}
