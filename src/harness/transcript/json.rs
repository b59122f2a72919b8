//! JSON that is parsed only as far as it is asked for, so that a tool's output costs no memory.
//! A field of the wrong type is an absent field.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::value::RawValue;

#[derive(Default)]
pub struct Object<'a>(BTreeMap<String, &'a RawValue>);

impl<'a> Object<'a> {
    pub fn parse(json: &'a str) -> Option<Self> {
        serde_json::from_str(json).ok().map(Self)
    }

    pub fn has(&self, key: &str) -> bool {
        self.0.get(key).is_some_and(|value| value.get() != "null")
    }

    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    pub fn get<T: Deserialize<'a>>(&self, key: &str) -> Option<T> {
        serde_json::from_str(self.0.get(key)?.get()).ok()
    }

    pub fn text(&self, key: &str) -> Option<String> {
        self.get(key)
    }

    /// A text that tells one kind of record from another, or an empty one.
    pub fn word(&self, key: &str) -> &'a str {
        self.get(key).unwrap_or_default()
    }

    pub fn flag(&self, key: &str) -> bool {
        self.get(key).unwrap_or(false)
    }

    pub fn object(&self, key: &str) -> Self {
        Self(self.get(key).unwrap_or_default())
    }

    /// The objects of a list. One that stands alone counts as a list of one.
    pub fn objects(&self, key: &str) -> impl Iterator<Item = Self> + use<'a> {
        let items: Vec<&RawValue> = self
            .get(key)
            .unwrap_or_else(|| Vec::from_iter(self.0.get(key).copied()));
        items.into_iter().filter_map(|item| Self::parse(item.get()))
    }

    /// A text, or the `text` of each part in a list.
    pub fn texts(&self, key: &str) -> Vec<String> {
        if let Some(text) = self.text(key) {
            return vec![text];
        }
        let parts = self.objects(key);
        let spoken = parts.filter(|part| !part.flag("thought"));
        spoken.filter_map(|part| part.text("text")).collect()
    }
}
