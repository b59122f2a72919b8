//! Keeping clones in step through a git remote. `docs/sync.md` gives the rules.

mod crossing;
mod declined;
mod filtered;
mod finished;
mod follow;
mod leftovers;
mod progress;
mod pull;
mod push;
mod redaction;
mod remote;
mod removal;
mod replaced_work;
pub mod replay;
mod scrubbed_work;
pub mod server;
mod snapshots;
mod strays;
mod tips;
mod transport;
mod twins;

pub use self::finished::{deleted, drop_finished};
pub use self::follow::follow;
pub use self::progress::{Synced, ahead, last_synced};
pub use self::pull::{has_taken_in, pull, take_in};
pub use self::push::push;
pub use self::redaction::{Redaction, Redactor};
pub use self::remote::{BRANCH, Remote};
pub use self::removal::{remove_ledger, unshared_snapshots, unshared_writes};
pub use self::snapshots::{as_it_is_now, snapshot_bases, snapshot_ref};
pub use self::strays::stray_refs;
pub use self::transport::over_network;
