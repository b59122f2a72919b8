//! The sizes past which input is refused. Fetched records are held to them too.

const KIB: usize = 1024;
const MIB: usize = 1024 * KIB;

/// What a limit applies to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Subject {
    Title,
    Name,
    Path,
    Text,
    Steps,
    Record,
    Import,
    Write,
    Snapshot,
    Query,
    Plan,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Limit {
    pub subject: Subject,
    pub most: usize,
    /// The limit as the manual states it.
    pub stated: &'static str,
}

pub const TITLE: Limit = Limit::new(Subject::Title, 500, "500 characters");
pub const NAME: Limit = Limit::new(Subject::Name, 80, "80 characters");
pub const QUERY: Limit = Limit::new(Subject::Query, 500, "500 characters");
pub const PLAN: Limit = Limit::new(Subject::Plan, 200, "200 tasks");
pub const PATH: Limit = Limit::new(Subject::Path, 4 * KIB, "4 KiB");
pub const TEXT: Limit = Limit::new(Subject::Text, 256 * KIB, "256 KiB");
pub const STEPS: Limit = Limit::new(Subject::Steps, 1000, "1,000 steps");
pub const RECORD: Limit = Limit::new(Subject::Record, 4 * MIB, "4 MiB");
/// Room for the largest event, indented.
pub const CONFLICT: Limit = Limit::new(Subject::Record, 16 * MIB, "16 MiB");
/// An import is one commit, made in memory. These four keep that under 1 GB.
pub const IMPORT: Limit = Limit::new(Subject::Import, 32 * MIB, "32 MiB");
pub const IMPORTED_PAGE: Limit = Limit::new(Subject::Import, 8 * MIB, "8 MiB of Markdown");
pub const IMPORTED_RECORDS: Limit = Limit::new(Subject::Import, 30_000, "30,000 records");
pub const IMPORTED_NEEDS: Limit = Limit::new(Subject::Import, 200_000, "200,000 dependencies");
/// What is only looked through: a page that is rendered again, or a harness's payload.
pub const FILE: Limit = Limit::new(Subject::Import, 64 * MIB, "64 MiB");
pub const CHANGE: Limit = Limit::new(Subject::Write, 256 * MIB, "256 MiB");
/// A clone with more to push than this pushes it itself.
pub const WAITING: Limit = Limit::new(Subject::Write, MIB, "1 MiB");
pub const SNAPSHOT: Limit = Limit::new(Subject::Snapshot, 50 * MIB, "50 MiB");

impl Limit {
    const fn new(subject: Subject, most: usize, stated: &'static str) -> Self {
        Self {
            subject,
            most,
            stated,
        }
    }

    pub fn what(self) -> &'static str {
        match self.subject {
            Subject::Title => "a title",
            Subject::Name => "a name",
            Subject::Path => "a path",
            Subject::Text => "a text or handoff",
            Subject::Steps => "a task",
            Subject::Record => "a stored record",
            Subject::Import => "an imported file",
            Subject::Write => "the events of one write",
            Subject::Snapshot => "a snapshot",
            Subject::Plan => "a plan in one call",
            Subject::Query => "a search",
        }
    }
}
