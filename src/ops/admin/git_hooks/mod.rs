//! Our git hooks: their scripts, installing them, and finding out whether git runs them.

mod health;
mod hook;
mod install;
mod manager;
mod scripts;

pub use self::health::{Fault, faults};
pub use self::hook::Hook;
pub use self::install::{InstallHooks, Installed, install, set_up, uninstall};
pub use self::manager::Advice;
