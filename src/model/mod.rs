//! What the ledger means: ids, records, events and the rules that connect them.
//!
//! Nothing here reads a clock, a file or a repository. Whatever a rule needs from outside travels in the
//! event, so the same events on the same state give the same result in every clone.

/// Derives what a stored type needs, and leaves absent, empty and false fields out of its encoding.
macro_rules! stored {
    ($($item:tt)*) => {
        #[serde_with::apply(
            Option => #[serde(default, skip_serializing_if = "Option::is_none")],
            Vec => #[serde(default, skip_serializing_if = "Vec::is_empty")],
            BTreeMap => #[serde(default, skip_serializing_if = "std::collections::BTreeMap::is_empty")],
            IndexMap => #[serde(default, skip_serializing_if = "indexmap::IndexMap::is_empty")],
            bool => #[serde(default, skip_serializing_if = "std::ops::Not::not")],
        )]
        #[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
        $($item)*
    };
}

/// Defines an enum of plain words, each with the one spelling that is stored, printed and typed.
macro_rules! words {
    ($(#[$doc:meta])* $name:ident($what:literal) { $($variant:ident = $word:literal),+ $(,)? }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
        pub enum $name { $(#[serde(rename = $word)] $variant),+ }

        impl $name {
            pub fn as_str(self) -> &'static str {
                match self { $(Self::$variant => $word),+ }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.as_str())
            }
        }

        impl std::str::FromStr for $name {
            type Err = $crate::model::Refusal;

            fn from_str(typed: &str) -> Result<Self, Self::Err> {
                let slug = $crate::model::text::slug;
                [$(Self::$variant),+].into_iter().find(|word| slug(word.as_str()) == slug(typed)).ok_or_else(|| {
                    $crate::model::Refusal::malformed($what, typed, concat!("use one of:" $(, " ", $word)+))
                })
            }
        }
    };
}

pub(crate) use words;

/// Stores a type as the text that its `Display` writes and its `FromStr` reads.
macro_rules! stored_as_text {
    ($name:ty) => {
        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                deserializer.deserialize_str($crate::model::text::Parsed::default())
            }
        }
    };
}

mod action;
mod agent;
mod backlog;
mod conflict;
mod describe;
mod effort;
mod event;
mod evidence;
mod handoff;
mod id;
pub mod limits;
mod message;
mod path;
mod refusal;
pub mod roster;
pub mod rules;
pub mod secret;
mod sprint;
mod state;
mod task;
pub mod template;
pub mod text;
mod time;
mod totals;
pub mod workflow;

pub use self::time::{Span, Timestamp};
pub use action::*;
pub use agent::*;
pub use backlog::*;
pub use conflict::*;
pub use effort::*;
pub use event::*;
pub use evidence::*;
pub use handoff::*;
pub use id::*;
pub use message::*;
pub use path::RepoPath;
pub use refusal::*;
pub use sprint::*;
pub use state::*;
pub use task::*;
pub use text::{Alias, Branch, Line, Name, Slug, Text, Title};
pub use totals::Totals;

/// The fields of a record that a later release added. They survive a rewrite by this one.
pub type Unknown = serde_json::Map<String, serde_json::Value>;
