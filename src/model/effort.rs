//! What work cost, in tokens and time.

use std::fmt;
use std::str::FromStr;

use macro_rules_attribute::apply;

use super::{
    Actor, EffortId, InvalidInput, Name, Slug, Span, Sum, TaskId, Timestamp, Unknown, WithUnknown,
};

/// A number of tokens, which people type as `45000`, `45,000`, `~45K` or `1.2M tokens`.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    serde::Serialize,
    serde::Deserialize,
)]
pub struct Tokens(pub u64);

impl FromStr for Tokens {
    type Err = InvalidInput;

    fn from_str(typed: &str) -> Result<Self, InvalidInput> {
        let malformed =
            || InvalidInput::malformed("token count", typed, "write it like 45000, 45,000 or ~45K");
        let text = typed.to_lowercase();
        let text = text
            .trim()
            .trim_start_matches(['~', '≈'])
            .trim_end_matches("tokens")
            .trim();
        let (number, scale) = match (text.strip_suffix('k'), text.strip_suffix('m')) {
            (Some(number), _) => (number, 1e3),
            (_, Some(number)) => (number, 1e6),
            _ => (text, 1.0),
        };
        // `1,5K` and `45.000` mean different things in different countries.
        let grouped = number
            .trim()
            .split(',')
            .skip(1)
            .all(|group| group.split('.').next().map(str::len) == Some(3));
        let digits = number.replace([',', '_', ' '], "");
        let plain = digits
            .bytes()
            .all(|c| c.is_ascii_digit() || (c == b'.' && scale > 1.0));
        match digits.parse::<f64>() {
            Ok(value) if grouped && plain && value * scale < 1e15 => {
                Ok(Self((value * scale).round() as u64))
            }
            _ => Err(malformed()),
        }
    }
}

impl fmt::Display for Tokens {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl std::iter::Sum for Tokens {
    fn sum<I: Iterator<Item = Self>>(tokens: I) -> Self {
        Self(tokens.fold(0, |sum, tokens| sum.saturating_add(tokens.0)))
    }
}

/// Tokens by kind. No token is counted under two.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(default)]
pub struct Usage {
    pub input: Tokens,
    pub output: Tokens,
    pub cache_creation: Tokens,
    pub cache_read: Tokens,
    /// Reported as one figure, with no breakdown. It counts as billable.
    pub unsplit: Tokens,
}

impl Usage {
    pub fn billable(self) -> Tokens {
        [self.input, self.output, self.cache_creation, self.unsplit]
            .into_iter()
            .sum()
    }

    pub fn total(self) -> Tokens {
        [self.billable(), self.cache_read].into_iter().sum()
    }

    pub fn zip(self, other: Self, combine: fn(u64, u64) -> u64) -> Self {
        let each = |kind: fn(Self) -> Tokens| Tokens(combine(kind(self).0, kind(other).0));
        Self {
            input: each(|usage| usage.input),
            output: each(|usage| usage.output),
            cache_creation: each(|usage| usage.cache_creation),
            cache_read: each(|usage| usage.cache_read),
            unsplit: each(|usage| usage.unsplit),
        }
    }
}

impl std::iter::Sum for Usage {
    fn sum<I: Iterator<Item = Self>>(usages: I) -> Self {
        usages.fold(Self::default(), |sum, usage| {
            sum.zip(usage, u64::saturating_add)
        })
    }
}

#[apply(stored)]
pub struct Effort {
    pub id: EffortId,
    pub by: Actor,
    pub at: Timestamp,
    #[serde(flatten)]
    pub label: EffortLabel,
    /// The harness's id for the agent that did the work.
    pub agent: Option<Name>,
    pub model: Option<Name>,
    pub usage: WithUnknown<Usage>,
    pub duration: Option<Span>,
    /// A handoff stated these figures. A transcript of the same agent and task replaces them.
    pub stated: bool,
    /// The responses counted, as the bodies of their [`Sum`]s, so that a fork or a copy adds none
    /// twice.
    pub responses: Option<String>,
    #[serde(flatten)]
    pub unknown: Unknown,
}

/// What effort was spent on.
#[apply(stored)]
#[derive(Default)]
pub struct EffortLabel {
    pub task: Option<TaskId>,
    pub sprint: Option<Name>,
    pub role: Option<Slug>,
}

impl Effort {
    pub fn responses(&self) -> impl Iterator<Item = Sum> {
        let bodies = self
            .responses
            .as_deref()
            .unwrap_or_default()
            .as_bytes()
            .chunks(10);
        bodies.filter_map(|body| Sum::from_body(str::from_utf8(body).ok()?))
    }

    pub fn new(id: EffortId, by: Actor, at: Timestamp, usage: Usage) -> Self {
        Self {
            id,
            by,
            at,
            label: EffortLabel::default(),
            agent: None,
            model: None,
            usage: usage.into(),
            duration: None,
            stated: false,
            responses: None,
            unknown: Unknown::new(),
        }
    }
}
