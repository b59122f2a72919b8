//! The front ends: the command line, the MCP server, the board and the hooks. Only they print.

/// The last lines of a command's help.
macro_rules! example {
    ($arguments:literal) => {
        concat!("Example:\n  git handoff ", $arguments)
    };
}

mod advice;
mod board;
mod cli;
mod commands;
mod entry;
mod failure;
mod hooks;
mod input;
mod invocation;
mod mcp;
mod report;
mod screen;
mod view;

pub use self::entry::main;
