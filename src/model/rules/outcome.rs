//! What became of an event.

use std::fmt;

use crate::model::{RecordId, Refusal};

#[derive(Clone, Debug, PartialEq)]
pub enum Outcome {
    /// It applied, but for these parts.
    Applied(Vec<Omission>),
    Refused(Refusal),
}

/// A part that was left out of a record, so that the record itself would not be lost over it.
#[derive(Clone, Debug, PartialEq)]
pub struct Omission {
    pub record: RecordId,
    pub part: Part,
    pub cause: Refusal,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Part {
    /// An alias or an agent's name.
    Label,
    /// The key that the write was to be known by.
    Key,
    Reference,
    Owner,
    Approval,
}

impl fmt::Display for Omission {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            record,
            part,
            cause,
        } = self;
        match part {
            Part::Label | Part::Key => cause.fmt(f),
            Part::Reference => write!(f, "{record} is without one of its references: {cause}"),
            Part::Owner => write!(f, "{record} is without its owner: {cause}"),
            Part::Approval => write!(f, "{record} is without its approval: {cause}"),
        }
    }
}
