//! The MCP server. Its tools call the operations that the commands call, and share their views.
//!
//! The server may run outside its agent's sandbox. So no tool runs a command, changes a work tree,
//! reads a file that it names or approves: no call has an argument for that.

mod advice;
mod arguments;
mod calls;
mod roots;
mod server;
mod tool;
mod tools;

pub use self::server::Mcp;
