//! What the project's own commits say of a task: whether its work is merged, and whether that is
//! the code that passed its verify commands. Nothing here writes, or runs a task's commands.

pub mod checkout;
pub mod copies;
mod examiner;
pub mod history;
pub mod landing;
pub mod link;
pub mod mentions;
mod runs;
mod target;
mod unlinked;

pub use self::examiner::{Examiner, Moment};
pub use self::target::Target;
