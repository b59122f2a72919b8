//! Tasks: adding, editing, owning, closing and listing them.

pub mod add;
pub mod close;
pub mod details;
pub mod edit;
pub mod editor;
pub mod fields;
pub mod filter;
pub mod finish;
pub mod graph;
pub mod list;
pub mod order;
pub mod ownership;
pub mod plan;
pub mod several;
pub mod unconfirmed;
