//! Token counts from a Claude Code or Codex transcript, read as a stream. Nothing but numbers comes
//! out.

use std::io::{self, BufRead, Read};

use indexmap::IndexMap;
use serde::Deserialize;

use crate::model::{Name, Sum, Timestamp, Tokens, Usage};

/// A row longer than this is a tool's output or an image, never a response, and is passed over
/// unread.
const LONGEST_ROW: u64 = 16 << 20;

#[derive(Debug, Default)]
pub struct Transcript {
    /// Each response once, by an id that a copy or a fork of the transcript gives it too.
    pub responses: IndexMap<Sum, Response>,
    pub agent: Option<Name>,
    models: Vec<Name>,
    codex: Codex,
}

#[derive(Clone, Copy, Debug)]
pub struct Response {
    pub usage: Usage,
    pub at: Option<Timestamp>,
    /// When the row before it was written, which is when work on it began.
    pub after: Option<Timestamp>,
    model: Option<usize>,
}

/// Codex writes running totals, and a fork begins by repeating its parent's.
#[derive(Debug, Default)]
struct Codex {
    thread: Option<String>,
    forked: bool,
    started: Option<Timestamp>,
    model: Option<String>,
    total: Option<Usage>,
}

#[derive(Deserialize)]
struct Row {
    #[serde(rename = "type")]
    kind: Option<String>,
    timestamp: Option<String>,
    #[serde(rename = "sessionId")]
    session: Option<String>,
    #[serde(rename = "agentId")]
    agent: Option<String>,
    message: Option<Body>,
    payload: Option<Body>,
}

#[derive(Deserialize)]
struct Body {
    id: Option<String>,
    model: Option<String>,
    usage: Option<Counts>,
    info: Option<Info>,
    forked_from_id: Option<String>,
    source: Option<serde_json::Value>,
}

#[derive(Deserialize)]
struct Info {
    total_token_usage: Option<Counts>,
    last_token_usage: Option<Counts>,
}

#[derive(Deserialize)]
struct Counts {
    input_tokens: Option<u64>,
    output_tokens: Option<u64>,
    cache_creation_input_tokens: Option<u64>,
    cache_read_input_tokens: Option<u64>,
    /// Codex's, which counts within `input_tokens`.
    cached_input_tokens: Option<u64>,
}

impl From<Counts> for Usage {
    fn from(counts: Counts) -> Self {
        let tokens = |count: Option<u64>| Tokens(count.unwrap_or(0));
        Self {
            input: Tokens(
                tokens(counts.input_tokens)
                    .0
                    .saturating_sub(tokens(counts.cached_input_tokens).0),
            ),
            output: tokens(counts.output_tokens),
            cache_creation: tokens(counts.cache_creation_input_tokens),
            cache_read: tokens(
                counts
                    .cache_read_input_tokens
                    .or(counts.cached_input_tokens),
            ),
            unsplit: Tokens(0),
        }
    }
}

impl Transcript {
    pub fn read(mut reader: impl BufRead) -> io::Result<Self> {
        let mut transcript = Self::default();
        let mut line = Vec::new();
        let mut previous = None;
        while reader
            .by_ref()
            .take(LONGEST_ROW)
            .read_until(b'\n', &mut line)?
            > 0
        {
            if !line.ends_with(b"\n") {
                reader.skip_until(b'\n')?;
            }
            let json = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line);
            // A torn or foreign row is no JSON of this shape, and is skipped.
            if let Ok(row) = serde_json::from_slice::<Row>(json) {
                let at = row.timestamp.as_deref().and_then(|time| time.parse().ok());
                transcript.read_row(row, at, previous);
                previous = at.or(previous);
            }
            line.clear();
        }
        Ok(transcript)
    }

    pub fn model(&self, response: &Response) -> Option<&Name> {
        self.models.get(response.model?)
    }

    fn read_row(&mut self, row: Row, at: Option<Timestamp>, after: Option<Timestamp>) {
        let codex = &mut self.codex;
        match (row.kind.as_deref(), row.message.or(row.payload)) {
            (
                Some("assistant"),
                Some(Body {
                    id: Some(id),
                    usage: Some(counts),
                    model,
                    ..
                }),
            ) => {
                if self.agent.is_none() {
                    self.agent = row.agent.or(row.session).and_then(|id| id.parse().ok());
                }
                if model.as_deref() != Some("<synthetic>") {
                    self.count(Sum::derived(&[&id]), counts.into(), model, at, after);
                }
            }
            (Some("session_meta"), Some(meta)) if codex.thread.is_none() => {
                codex.forked = meta.forked_from_id.is_some()
                    || meta
                        .source
                        .is_some_and(|source| source.get("subagent").is_some());
                self.agent = meta.id.as_deref().and_then(|id| id.parse().ok());
                codex.thread = meta.id;
                codex.started = at;
            }
            (Some("turn_context"), Some(context)) => {
                codex.model = context.model.or(codex.model.take())
            }
            (
                Some("event_msg"),
                Some(Body {
                    info:
                        Some(Info {
                            total_token_usage: Some(total),
                            last_token_usage,
                        }),
                    ..
                }),
            ) => {
                let total = Usage::from(total);
                let last = last_token_usage.map(Usage::from);
                let spent = match codex.total.replace(total) {
                    Some(before) if before.total() <= total.total() => {
                        total.zip(before, u64::saturating_sub)
                    }
                    None if !codex.forked => total,
                    _ => last.unwrap_or_default(),
                };
                // The parent's rows are copied at the moment of the fork, or keep their older
                // times.
                let is_parents = codex.forked && at.is_some() && at <= codex.started;
                if !is_parents && spent != Usage::default() {
                    let id = Sum::derived(&[
                        codex.thread.as_deref().unwrap_or_default(),
                        &serde_json::json!(total).to_string(),
                    ]);
                    let model = codex.model.clone();
                    self.count(id, spent, model, at, after);
                }
            }
            _ => {}
        }
    }

    /// Claude Code repeats a response for each of its blocks, at first with a partial count, so the
    /// largest stands.
    fn count(
        &mut self,
        id: Sum,
        usage: Usage,
        model: Option<String>,
        at: Option<Timestamp>,
        after: Option<Timestamp>,
    ) {
        let model = model.and_then(|model| model.parse::<Name>().ok());
        let model = model.map(|model| self.index_of_model(model));
        let response = self.responses.entry(id).or_insert(Response {
            usage,
            at,
            after,
            model,
        });
        response.usage = response.usage.zip(usage, u64::max);
        response.at = at.or(response.at);
    }

    /// The model's place in `models`, to which it is added if it is new.
    fn index_of_model(&mut self, model: Name) -> usize {
        if let Some(at) = self.models.iter().position(|known| *known == model) {
            return at;
        }
        self.models.push(model);
        self.models.len() - 1
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::Transcript;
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
            let transcript = Transcript::read(torn.as_bytes()).unwrap();
            let usage: Usage = transcript.responses.values().map(|response| response.usage).sum();
            let expected: Tokens = counts[..whole].iter().map(|count| Tokens(*count)).sum();
            prop_assert_eq!(usage.total(), expected);
        }
    }
}
