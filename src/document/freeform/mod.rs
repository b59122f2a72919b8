//! A file that follows no grammar. What is clearly a task becomes one, and every other word is
//! kept.

mod blocks;
mod finder;
mod item;
mod meaning;
mod table;

pub use self::finder::read;
pub use self::meaning::{Meaning, NamedHeadings, meaning_of};
