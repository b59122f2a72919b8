//! Finding records by their words.
//!
//! A record is found if it holds every word of the query, in any form and order. Records rank by
//! the cosine of their vectors with the query's. Only the query is weighed by rarity, so that a
//! record's vector depends on nothing else and can be cached.

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

use super::terms::{self, Term, Vector, Vocabulary, is_unspaced};
use super::text::clip;
use super::{
    Handoff, HandoffId, InvalidInput, Message, MessageId, MessageKind, Task, TaskId, limits,
};

/// How long an excerpt is, and in what steps its beginning moves along a longer line.
const EXCERPT: usize = 160;
const STRIDE: usize = 40;

/// A record with texts that people wrote.
pub trait Searchable {
    type Id;

    fn id(&self) -> Self::Id;
    fn headline(&self) -> String;
    fn body(&self) -> Vec<&str>;
}

impl Searchable for Task {
    type Id = TaskId;

    fn id(&self) -> TaskId {
        self.id
    }

    fn headline(&self) -> String {
        let mut words = vec![&*self.title];
        words.extend(self.alias.as_deref());
        words.extend(self.labels.iter().map(|label| &**label));
        words.join(" ")
    }

    fn body(&self) -> Vec<&str> {
        self.details().chain(self.superseded.as_deref()).collect()
    }
}

impl Searchable for Handoff {
    type Id = HandoffId;

    fn id(&self) -> HandoffId {
        self.id
    }

    fn headline(&self) -> String {
        self.title.to_string()
    }

    fn body(&self) -> Vec<&str> {
        let fields = self
            .fields
            .iter()
            .chain(&self.answer)
            .map(|field| &field.text);
        self.intro
            .iter()
            .chain(fields)
            .chain(&self.reason)
            .map(|text| &**text)
            .collect()
    }
}

impl Searchable for Message {
    type Id = MessageId;

    fn id(&self) -> MessageId {
        self.id
    }

    fn headline(&self) -> String {
        String::new()
    }

    /// Nobody wrote a notice, and it repeats its task's title.
    fn body(&self) -> Vec<&str> {
        if self.kind == MessageKind::Notice {
            Vec::new()
        } else {
            vec![&self.text]
        }
    }
}

/// A record's vector, sorted by term: four bytes of each term, and then its weight from 1 to 255.
/// It is cached, and plain bytes are the quickest to load.
#[derive(Serialize, Deserialize)]
pub struct Profile(#[serde(with = "serde_bytes")] Vec<u8>);

impl Profile {
    pub fn of(record: &impl Searchable) -> Self {
        Self::of_texts(&mut Vocabulary::new(), &record.headline(), &record.body())
    }

    fn of_texts(vocabulary: &mut Vocabulary, headline: &str, body: &[&str]) -> Self {
        let headline = composed(headline);
        let body: Vec<_> = body.iter().map(|text| composed(text)).collect();
        let mut vector =
            vocabulary.vector(&headline, body.iter().map(String::as_str), [].into_iter());
        // `GitHub` has to be found as `github` too, and `T001` and `2` as they are.
        for run in body.iter().chain([&headline]).flat_map(|text| runs(text)) {
            if !run.starts_with(is_unspaced) {
                vector.extend(vocabulary.term(run).map(|term| (term, 1.0)));
            }
        }
        vector.sort_by_key(|(term, _)| *term);
        vector.dedup_by_key(|(term, _)| *term);
        terms::normalize(&mut vector);
        let mut bytes = Vec::new();
        for (term, weight) in vector {
            bytes.extend(term.to_be_bytes());
            bytes.push((weight * 255.0).ceil() as u8);
        }
        Self(bytes)
    }

    fn weight(&self, term: Term) -> Option<f32> {
        let (entries, _) = self.0.as_chunks::<5>();
        let at = entries.binary_search_by_key(&term, |[term @ .., _]| Term::from_be_bytes(*term));
        let [.., weight] = entries[at.ok()?];
        Some(f32::from(weight) / 255.0)
    }
}

/// One spelling for accents, and for letters of half and full width.
fn composed(text: &str) -> String {
    if text.is_ascii() {
        text.to_owned()
    } else {
        text.nfkc().collect()
    }
}

/// The stretches of letters and digits, parted where a script without spaces begins or ends.
fn runs(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = text;
    std::iter::from_fn(move || {
        rest = rest.trim_start_matches(|c: char| !c.is_alphanumeric());
        let first = rest.chars().next()?;
        let ends_run = |c: char| !c.is_alphanumeric() || is_unspaced(c) != is_unspaced(first);
        let (run, after) = rest.split_at(rest.find(ends_run).unwrap_or(rest.len()));
        rest = after;
        Some(run)
    })
}

/// A word of a query. A record holds it if it holds the whole, or all of the parts.
struct Wanted {
    whole: Term,
    parts: Vec<Term>,
}

impl Wanted {
    fn is_in(&self, profile: &Profile) -> bool {
        let holds = |term: &Term| profile.weight(*term).is_some();
        holds(&self.whole) || (self.parts.len() > 1 && self.parts.iter().all(holds))
    }
}

pub struct Query {
    wanted: Vec<Wanted>,
    vector: Vector,
}

/// The positions of the records that were found, best first.
pub struct Ranking {
    pub found: Vec<usize>,
    /// No record holds every word, and these hold at least half.
    pub is_partial: bool,
}

impl Query {
    pub fn new(typed: &str) -> Result<Self, InvalidInput> {
        limits::QUERY.check(typed.chars().count())?;
        let text = composed(typed);
        let mut vocabulary = Vocabulary::new();
        let mut vector = vocabulary.vector("", [text.as_str()].into_iter(), [].into_iter());
        let mut wanted = Vec::new();
        for run in runs(&text) {
            let parts = vocabulary.terms(run);
            if run.starts_with(is_unspaced) && parts.len() > 1 {
                // Nobody can tell where its words end, so each two characters stand for one.
                let pair = |term| Wanted {
                    whole: term,
                    parts: Vec::new(),
                };
                wanted.extend(terms::pairs(&parts).map(pair));
            } else if let Some(whole) = vocabulary.term(run) {
                if !parts.contains(&whole) {
                    vector.push((whole, 1.0));
                }
                wanted.push(Wanted { whole, parts });
            }
        }
        if wanted.is_empty() {
            let expected = "it needs a word that is not as common as `the`";
            return Err(InvalidInput::malformed("search", typed, expected));
        }
        Ok(Self { wanted, vector })
    }

    fn words_held_by(&self, profile: &Profile) -> usize {
        self.wanted
            .iter()
            .filter(|wanted| wanted.is_in(profile))
            .count()
    }

    /// Of two that fit alike, the one that is given first comes first.
    pub fn rank(&self, profiles: &[&Profile]) -> Ranking {
        let mut scores = vec![0.0; profiles.len()];
        for (term, weight) in &self.vector {
            let weights: Vec<_> = profiles
                .iter()
                .map(|profile| profile.weight(*term))
                .collect();
            let rarity = terms::rarity(weights.iter().flatten().count(), profiles.len());
            for (score, theirs) in scores.iter_mut().zip(weights) {
                *score += theirs.map_or(0.0, |theirs| weight * rarity * theirs);
            }
        }
        let held: Vec<_> = profiles
            .iter()
            .map(|profile| self.words_held_by(profile))
            .collect();
        let is_partial = !held.contains(&self.wanted.len());
        let least = if is_partial {
            self.wanted.len().div_ceil(2)
        } else {
            self.wanted.len()
        };
        let mut found: Vec<_> = (0..profiles.len())
            .filter(|at| held[*at] >= least)
            .collect();
        found.sort_by(|a, b| {
            held[*b]
                .cmp(&held[*a])
                .then(scores[*b].total_cmp(&scores[*a]))
        });
        Ranking {
            is_partial: is_partial && !found.is_empty(),
            found,
        }
    }

    /// The line of the body that holds most of the words, or else the headline.
    pub fn excerpt(&self, record: &impl Searchable) -> String {
        let mut vocabulary = Vocabulary::new();
        let mut words_in =
            |text: &str| self.words_held_by(&Profile::of_texts(&mut vocabulary, text, &[]));
        let body = record.body();
        let lines = body
            .iter()
            .flat_map(|text| text.lines())
            .map(|line| (words_in(line), line));
        let Some((_, line)) = lines
            .filter(|(words, _)| *words > 0)
            .min_by_key(|(words, _)| Reverse(*words))
        else {
            return clip(&record.headline(), EXCERPT).into_owned();
        };
        let line = line.trim();
        let characters: Vec<_> = line.chars().collect();
        if characters.len() <= EXCERPT {
            return line.to_owned();
        }
        let mut starts = (0..characters.len()).step_by(STRIDE);
        let window = |start: usize, length: usize| {
            String::from_iter(characters[start..].iter().take(length))
        };
        let first_hit = starts.find(|start| words_in(&window(*start, 2 * STRIDE)) > 0);
        let excerpt = match first_hit {
            None | Some(0) => line.to_owned(),
            Some(start) => format!("…{}", window(start, EXCERPT)),
        };
        clip(&excerpt, EXCERPT).into_owned()
    }
}
