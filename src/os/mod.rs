//! What differs between operating systems: how a path is spelled, how a file is replaced, and how
//! a process is started, set apart and stopped. `unix.rs` and `windows.rs` have the same
//! functions.

mod paths;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod process;
mod replace;

use std::process::Command;

pub use self::paths::{from_uri_path, real_path, real_path_if_exists, spellings, with_slashes};
pub use self::process::{
    Group, detach, is_alive, leave_terminal, parent_id, run_main, set_apart, stop,
};
pub use self::replace::replace_file;

/// How many bytes of file names one command is given. Windows allows 32,767 for its whole line.
pub const ROOM_FOR_ARGUMENTS: usize = 24_000;

/// Runs `script` in the shell that git runs its hooks in. On Windows, that comes with git.
pub fn shell(script: &str) -> Command {
    let mut shell = gix::path::env::shell_command();
    shell.args(["-c", script]);
    shell
}
