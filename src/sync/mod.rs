//! Keeping clones in step through a git remote. `docs/sync.md` gives the rules.

mod declined;
mod finished;
mod progress;
mod pull;
mod push;
mod remote;
pub mod replay;
pub mod server;
mod snapshots;
mod tips;
mod transport;

pub use self::finished::drop_finished;
pub use self::progress::{Synced, ahead, last_synced};
pub use self::pull::{has_taken_in, pull, take_in};
pub use self::push::push;
pub use self::remote::{BRANCH, Remote};
pub use self::snapshots::snapshot_ref;
pub use self::transport::over_network;
