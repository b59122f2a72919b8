//! Templates and workflows as YAML, and where each comes from.

use serde::de::DeserializeOwned;

use crate::model::{Refusal, Slug, limits};
use crate::yaml;

/// Where a definition comes from. Of two with one name, that from the later source is used.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Source {
    BuiltIn,
    Personal,
    Team,
}

pub fn built_in<T: DeserializeOwned>(texts: &[&str]) -> Vec<(T, Source)> {
    let read = |text: &&str| yaml::decode(text).expect("the tests read every built-in");
    texts
        .iter()
        .map(read)
        .map(|definition| (definition, Source::BuiltIn))
        .collect()
}

/// Adds `new`, in the place of any with the same name that it outranks.
pub fn offer<T>(all: &mut Vec<(T, Source)>, new: (T, Source), name: fn(&T) -> &Slug) {
    match all.iter_mut().find(|(old, _)| name(old) == name(&new.0)) {
        Some(old) if old.1 <= new.1 => *old = new,
        Some(_) => {}
        None => all.push(new),
    }
}

pub fn parse<T: DeserializeOwned>(what: &str, text: &str) -> Result<T, Refusal> {
    limits::TEXT.check(text.len())?;
    yaml::decode(text).map_err(|error| Refusal::invalid(what, error))
}
