//! Handoffs: checking, sending and answering them.

pub mod answer;
pub mod compose;
pub mod drift;
pub mod launch;
mod lint;
pub mod rescue;
pub mod send;
pub mod templates;
