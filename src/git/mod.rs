//! The repository. Objects and refs go through gix, in process; transport and work trees go through
//! `git`.

mod ancestry;
mod branches;
mod command;
mod commits;
mod config;
mod entry;
mod error;
mod log;
mod objects;
mod open;
mod refs;
mod repo;
mod staging;
mod status;
mod swap;
mod tree;
mod worktree;

pub use command::{Git, Output};
pub use error::{Error, Result};
pub use gix::ObjectId;
pub use gix::objs::Kind;
pub use log::Logged;
pub use repo::Repo;
pub use status::{Change, Status, Unstaged};
pub use swap::Swap;
pub use tree::Files;
pub use worktree::Worktree;
