//! What a change has to tell other agents. Each gets one message, however many tasks it is about.

use indexmap::IndexMap;

use crate::model::{Actor, AgentId, CommitId, RecordId, Text};

const MOST_LINES: usize = 20;

#[derive(PartialEq, Eq, Hash)]
enum Topic {
    Record(RecordId),
    Snapshot(CommitId),
}

#[derive(Default)]
pub(super) struct Notices(IndexMap<AgentId, (Actor, IndexMap<Topic, String>)>);

impl Notices {
    /// Adds a line for `to`, unless they already have one about that record.
    pub fn add(&mut self, to: &Actor, about: impl Into<RecordId>, line: String) {
        self.add_once(to, Topic::Record(about.into()), line);
    }

    /// The same for a snapshot, which leaves room for a line about its task.
    pub fn add_on_snapshot(&mut self, to: &Actor, about: CommitId, line: String) {
        self.add_once(to, Topic::Snapshot(about), line);
    }

    fn add_once(&mut self, to: &Actor, topic: Topic, line: String) {
        let (_, lines) = self
            .0
            .entry(to.id)
            .or_insert_with(|| (to.clone(), IndexMap::new()));
        lines.entry(topic).or_insert(line);
    }

    pub fn into_texts(self) -> impl Iterator<Item = (Actor, Text)> {
        self.0.into_values().map(|(to, lines)| {
            let mut lines: Vec<_> = lines.into_values().collect();
            if lines.len() > MOST_LINES {
                let rest = lines.split_off(MOST_LINES).len();
                lines.push(format!("and {rest} more"));
            }
            (to, Text::clipped(&lines.join("\n")))
        })
    }
}
