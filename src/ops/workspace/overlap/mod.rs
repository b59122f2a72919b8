//! Work that collides, though nobody reserved it.
//!
//! `locate` finds where each task's work is, `changes` reads which files it has changed, and
//! `compare` tries the merges. `all` does that for every pair of tasks, and `nearby` for the
//! caller's own files, which is quick enough for daily commands.

mod all;
mod changes;
mod compare;
mod heard;
mod locate;
mod nearby;
mod pushed;

pub use self::all::{Overlap, Overlaps, Party, known, overlaps};
pub use self::heard::Occasion;
pub use self::locate::worktree_of;
pub use self::nearby::{at_the_start, news};
