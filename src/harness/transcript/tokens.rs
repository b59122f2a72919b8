//! The tokens that a transcript's responses took. Nothing but numbers comes out.

use std::io;
use std::path::Path;

use indexmap::{IndexMap, IndexSet};

use super::entry::{Entry, Listener};
use super::reader;
use crate::model::{Name, Sum, Timestamp, Usage};

#[derive(Debug, Default)]
pub struct TokenCounts {
    /// Each response once, by an id that a copy or a fork of the transcript gives it too.
    pub responses: IndexMap<Sum, Response>,
    pub agent: Option<Name>,
    models: IndexSet<Name>,
    /// When the present record was written, and the last one before it that says.
    at: Option<Timestamp>,
    previous: Option<Timestamp>,
}

#[derive(Clone, Copy, Debug)]
pub struct Response {
    pub usage: Usage,
    pub at: Option<Timestamp>,
    /// When the row before it was written, which is when work on it began.
    pub after: Option<Timestamp>,
    model: Option<usize>,
}

impl TokenCounts {
    pub fn read(path: &Path) -> io::Result<Self> {
        let mut counts = Self::default();
        reader::read(reader::open(path)?, &mut counts)?;
        Ok(counts)
    }

    pub fn model(&self, response: &Response) -> Option<&Name> {
        self.models.get_index(response.model?)
    }

    /// Claude Code repeats a response for each of its blocks, at first with a partial count, so the
    /// largest stands.
    fn count(&mut self, id: Sum, usage: Usage, model: Option<Name>) {
        let response = self.responses.entry(id).or_insert(Response {
            usage,
            at: self.at,
            after: self.previous,
            model: model.map(|model| self.models.insert_full(model).0),
        });
        response.usage = response.usage.zip(usage, u64::max);
        response.at = self.at.or(response.at);
    }
}

impl Listener for TokenCounts {
    fn hear(&mut self, entry: Entry) {
        match entry {
            Entry::Record(_, at) => {
                self.previous = self.at.or(self.previous);
                self.at = at;
            }
            Entry::Agent(agent) => drop(self.agent.get_or_insert(agent)),
            Entry::Response { id, usage, model } => self.count(id, usage, model),
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::TokenCounts;
    use crate::model::{Tokens, Usage};

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_transcript_cut_anywhere_counts_its_whole_rows(
            counts in prop::collection::vec(any::<u64>(), 1..6),
            cut in 0.0..1.0,
        ) {
            let row = |(n, count)| {
                let message = json!({"id": format!("m{n}"), "usage": {"output_tokens": count}});
                format!("{}\n", json!({"type": "assistant", "message": message}))
            };
            let text: String = counts.iter().enumerate().map(row).collect();
            let torn = &text[..(text.len() as f64 * cut) as usize];
            let whole = torn.lines().filter(|row| row.ends_with("}}}")).count();
            let mut transcript = TokenCounts::default();
            crate::harness::transcript::reader::read(torn.as_bytes(), &mut transcript).unwrap();
            let usage: Usage = transcript.responses.values().map(|response| response.usage).sum();
            let expected: Tokens = counts[..whole].iter().map(|count| Tokens(*count)).sum();
            prop_assert_eq!(usage.total(), expected);
        }
    }
}
