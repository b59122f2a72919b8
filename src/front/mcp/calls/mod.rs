//! A type for the arguments of each action. Its fields are what a client sends, with the doc
//! comment that the client shows, and running it makes them into an operation's request.

pub mod adding;
pub mod channel;
pub mod handoffs;
pub mod ownership;
mod parse;
pub mod reading;
pub mod tasks;
