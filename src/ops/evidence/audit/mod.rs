//! What is really left to do, from the ledger, the commits and the source. It runs none of a task's
//! commands.

mod auditor;
pub mod completed;
mod outcome;
mod run;
mod similarity;
mod source;

pub use self::outcome::{Audit, Candidate};
pub use self::run::{RecordAudits, Scope, audit, record};
