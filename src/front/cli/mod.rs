//! The commands of the command line. Each turns its arguments into a request, and the outcome
//! into a report.

pub mod channel;
mod completion;
pub mod effort;
pub mod evidence;
pub mod flags;
pub mod flow;
pub mod handoffs;
pub mod help;
mod manual;
pub mod ownership;
pub mod pages;
pub mod reading;
pub mod records;
pub mod redact;
pub mod rescue;
pub mod run;
mod runner_setup;
mod settings_file;
pub mod setup;
mod slots;
pub mod sprint;
pub mod statusline;
pub mod sync;
pub mod tasks;
pub mod template;
pub mod unattended;
pub mod uninstall;
