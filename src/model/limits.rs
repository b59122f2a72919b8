//! The sizes past which input is refused. Fetched records are held to them too.

use super::Refusal;

const KIB: usize = 1024;
const MIB: usize = 1024 * KIB;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Limit {
    pub what: &'static str,
    pub most: usize,
    /// The limit as the manual states it.
    pub stated: &'static str,
}

pub const TITLE: Limit = Limit { what: "a title", most: 500, stated: "500 characters" };
pub const NAME: Limit = Limit { what: "a name", most: 80, stated: "80 characters" };
pub const PATH: Limit = Limit { what: "a path", most: 4 * KIB, stated: "4 KiB" };
pub const TEXT: Limit = Limit { what: "a text or handoff", most: 256 * KIB, stated: "256 KiB" };
pub const STEPS: Limit = Limit { what: "a task", most: 1000, stated: "1,000 steps" };
pub const RECORD: Limit = Limit { what: "a stored record", most: 4 * MIB, stated: "4 MiB" };
pub const IMPORT: Limit = Limit { what: "an imported file", most: 64 * MIB, stated: "64 MiB" };
pub const CHANGE: Limit = Limit { what: "the events of one write", most: 256 * MIB, stated: "256 MiB" };
pub const SNAPSHOT: Limit = Limit { what: "a snapshot", most: 50 * MIB, stated: "50 MiB" };

impl Limit {
    pub fn check(self, size: usize) -> Result<(), Refusal> {
        if size > self.most { Err(Refusal::OverLimit(self)) } else { Ok(()) }
    }
}
