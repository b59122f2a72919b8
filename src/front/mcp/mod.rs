//! The MCP server. Its tools call the operations that the commands call, and share their views.
//!
//! The server may run outside its agent's sandbox. So no tool runs a command, changes a work tree,
//! reads a file or approves: no call has an argument for that.

mod advice;
mod arguments;
mod calls;
mod server;
mod tool;
mod tools;

pub use self::server::Mcp;
