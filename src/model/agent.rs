//! Who acts. A name is a label on an agent id, and ownership goes by the id.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use macro_rules_attribute::apply;

use super::{AgentId, InvalidInput, MessageId, Name, Span, Sum, TaskId, Text, Timestamp, Unknown};

/// An agent with the name it went by, stored as `Name <a-0123456789>`.
#[derive(Clone, Debug)]
pub struct Actor {
    pub id: AgentId,
    pub name: Name,
}

impl Actor {
    /// A name that a user chose is the same actor in every clone, whatever its case.
    pub fn named(name: Name) -> Self {
        Self {
            id: AgentId::derived(&["name", &name.folded()]),
            name,
        }
    }
}

impl PartialEq for Actor {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl fmt::Display for Actor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} <{}>", self.name, self.id)
    }
}

impl FromStr for Actor {
    type Err = InvalidInput;

    fn from_str(text: &str) -> Result<Self, InvalidInput> {
        let parts = text
            .strip_suffix('>')
            .and_then(|text| text.rsplit_once('<'));
        let (name, id) =
            parts.ok_or_else(|| InvalidInput::malformed("actor", text, "write it as Name <id>"))?;
        Ok(Self {
            id: id.parse()?,
            name: name.parse()?,
        })
    }
}

stored_as_text!(Actor);

/// A worktree on a machine.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Place {
    pub machine: String,
    pub worktree: String,
    #[serde(flatten)]
    pub unknown: Unknown,
}

impl PartialEq for Place {
    fn eq(&self, other: &Self) -> bool {
        self.machine == other.machine && self.worktree == other.worktree
    }
}

impl Place {
    /// The inbox in which handoffs wait for whoever works here next.
    pub fn inbox(&self) -> AgentId {
        AgentId::derived(&["place", &self.machine, &self.worktree])
    }

    /// Tells it from other places without naming it.
    pub fn sum(&self) -> Sum {
        Sum::derived(&[&self.machine, &self.worktree])
    }
}

words! {
    Availability("availability") {
        Working = "working",
        Waiting = "waiting",
        Unavailable = "unavailable",
    }
}

#[apply(stored)]
pub struct AvailabilityReport {
    pub availability: Availability,
    pub at: Timestamp,
    pub note: Option<Text>,
    #[serde(flatten)]
    pub unknown: Unknown,
}

#[apply(stored)]
pub struct Agent {
    pub id: AgentId,
    pub name: Name,
    pub harness: Option<Name>,
    pub place: Option<Place>,
    /// When it last wrote, to within [`Agent::SEEN_GRAIN`]. Absent if others only ever named it.
    pub seen: Option<Timestamp>,
    pub report: Option<AvailabilityReport>,
    /// The tasks it has held under a lease, which each of its writes renews.
    pub leased: Vec<TaskId>,
    /// The last nudge that it sent to each agent.
    pub nudged: BTreeMap<AgentId, MessageId>,
    #[serde(flatten)]
    pub unknown: Unknown,
}

impl Agent {
    /// Recording every write would rewrite the agent's record in every commit.
    pub const SEEN_GRAIN: Span = Span::minutes(10);
    const REPORT_LIFE: Span = Span::hours(1);
    const PRESENCE: Span = Span::days(1);

    pub fn new(Actor { id, name }: Actor) -> Self {
        Self {
            id,
            name,
            harness: None,
            place: None,
            seen: None,
            report: None,
            leased: Vec::new(),
            nudged: BTreeMap::new(),
            unknown: Unknown::new(),
        }
    }

    pub fn actor(&self) -> Actor {
        Actor {
            id: self.id,
            name: self.name.clone(),
        }
    }

    /// A person who writes under their own name has neither a harness nor a place.
    pub fn has_acted_as_agent(&self) -> bool {
        self.harness.is_some() || self.place.is_some()
    }

    /// What it reported, unless the report has gone stale.
    pub fn availability(&self, now: Timestamp) -> Option<Availability> {
        let fresh = self
            .report
            .as_ref()
            .filter(|report| now.since(report.at) <= Self::REPORT_LIFE);
        fresh.map(|report| report.availability)
    }

    /// Whether it wrote in the last day and has not said since that it is unavailable.
    pub fn is_present(&self, now: Timestamp) -> bool {
        let Some(seen) = self.seen else { return false };
        let has_left = self.report.as_ref().is_some_and(|report| {
            report.availability == Availability::Unavailable && report.at >= seen
        });
        now.since(seen) <= Self::PRESENCE && !has_left
    }
}
