//! The repository. Objects and refs go through gix, in process; transport and work trees go through
//! `git`.

mod ancestry;
mod branches;
mod command;
mod commits;
mod config;
mod diff;
mod entry;
mod error;
mod hooks;
mod ignored;
mod index;
mod lfs;
mod log;
mod objects;
mod open;
mod refs;
mod repo;
mod restore;
mod staging;
mod stash;
mod status;
mod submodule;
mod swap;
mod tree;
mod unfinished;
mod vanishing;
mod worktree;

pub use command::{Git, Output};
pub use config::Setting;
pub use entry::{Edits, Entry, Mode};
pub use error::{Error, Result};
pub use gix::ObjectId;
pub use gix::objs::Kind;
pub use lfs::is_lfs_pointer;
pub use log::Logged;
pub use repo::Repo;
pub use restore::{Restore, Trial};
pub use stash::Stash;
pub use status::{Change, Staged, Status, Unstaged};
pub use submodule::{Submodule, Unpushed};
pub use swap::Swap;
pub use tree::Files;
pub use worktree::Worktree;
