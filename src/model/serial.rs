//! What stored types share when they are read: checked text, and fields from a later release.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// The fields of a record that a later release added. They survive a rewrite by this one.
pub type Unknown = serde_json::Map<String, serde_json::Value>;

/// A small value as it is stored, for a type that has no [`Unknown`] of its own.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct WithUnknown<T> {
    #[serde(flatten)]
    pub known: T,
    #[serde(flatten)]
    pub unknown: Unknown,
}

impl<T> From<T> for WithUnknown<T> {
    fn from(known: T) -> Self {
        Self {
            known,
            unknown: Unknown::new(),
        }
    }
}

impl<T: fmt::Display> fmt::Display for WithUnknown<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.known.fmt(f)
    }
}

impl<T> Deref for WithUnknown<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.known
    }
}

impl<T> DerefMut for WithUnknown<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.known
    }
}

/// Deserializes through `FromStr`, so that stored text passes the checks that typed text does.
pub struct Parsed<T>(PhantomData<T>);

impl<T> Default for Parsed<T> {
    fn default() -> Self {
        Self(PhantomData)
    }
}

impl<T: FromStr<Err: fmt::Display>> serde::de::Visitor<'_> for Parsed<T> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("text")
    }

    fn visit_str<E: serde::de::Error>(self, text: &str) -> Result<T, E> {
        text.parse().map_err(E::custom)
    }
}
