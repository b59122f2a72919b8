//! What a change has to tell other agents. Each gets one message, however many tasks it is about.

use indexmap::IndexMap;

use crate::model::{Actor, AgentId, RecordId, Text};

const MOST_LINES: usize = 20;

#[derive(Default)]
pub(super) struct Notices(IndexMap<AgentId, (Actor, IndexMap<RecordId, String>)>);

impl Notices {
    /// Adds a line for `to`, unless they already have one about that record.
    pub fn add(&mut self, to: &Actor, about: impl Into<RecordId>, line: String) {
        let (_, lines) = self
            .0
            .entry(to.id)
            .or_insert_with(|| (to.clone(), IndexMap::new()));
        lines.entry(about.into()).or_insert(line);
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
