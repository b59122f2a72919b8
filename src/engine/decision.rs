//! An operation's side of a write, with its types hidden. The path of a write is long, and would
//! otherwise be compiled again for every operation.

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::transaction::Transaction;
use crate::error::Result;

pub(super) trait Decision<'r> {
    /// What the caller asked for, by which a repeat under one key is recognised.
    fn fingerprint(&self) -> Value;

    /// Emits the write's events, and keeps its result in place of any earlier one.
    fn decide(&mut self, tx: &mut Transaction<'r>) -> Result<()>;

    /// The result, for a receipt.
    fn result(&self) -> Value;

    /// Takes a receipt's result in place of deciding.
    fn repeat(&mut self, first_result: Value) -> serde_json::Result<()>;
}

pub(super) struct TypedDecision<'a, 'r, T> {
    pub fingerprint: &'a dyn Fn() -> Value,
    pub decide: &'a mut dyn FnMut(&mut Transaction<'r>) -> Result<T>,
    pub result: Option<T>,
}

impl<'r, T: Serialize + DeserializeOwned> Decision<'r> for TypedDecision<'_, 'r, T> {
    fn fingerprint(&self) -> Value {
        (self.fingerprint)()
    }

    fn decide(&mut self, tx: &mut Transaction<'r>) -> Result<()> {
        self.result = Some((self.decide)(tx)?);
        Ok(())
    }

    fn result(&self) -> Value {
        json!(self.result)
    }

    fn repeat(&mut self, first_result: Value) -> serde_json::Result<()> {
        self.result = Some(serde_json::from_value(first_result)?);
        Ok(())
    }
}
