//! What must hold of a ledger, whatever was done to it. Each invariant is stated once, here, over
//! the records before and after a change.
//!
//! Three callers share them. The rules check each event before its records are saved. A server
//! checks the difference between two tips. `doctor` checks a whole ledger against an empty one.
//!
//! Only a new violation is reported, because a ledger may hold old ones that release 0.1 made.

mod accounts;
mod agreement;
mod check;
mod cycles;
mod gates;
mod owners;
mod paths;
mod proofs;
mod references;
mod violation;

pub use self::accounts::Accounts;
pub use self::agreement::{corrections, handoff_refs};
pub use self::check::{check_change, check_push, check_records};
pub use self::cycles::cycles;
pub use self::owners::{OwnersLoss, owners_losses};
pub use self::paths::{Clash, clashes};
pub use self::proofs::{Completions, completions};
pub use self::references::{Dangling, dangling};
#[cfg(test)]
pub use self::violation::Index;
pub use self::violation::Violation;
