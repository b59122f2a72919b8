//! Agents: their sessions, their inboxes, the channel between them, and the view of them all.

pub mod attention;
pub mod digest;
pub mod inbox;
pub mod messages;
pub mod overview;
pub mod preflight;
pub mod presence;
pub mod session;
pub mod succession;
pub mod unheard;
pub mod workplace;
