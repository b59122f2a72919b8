//! Texts as TF-IDF vectors over stemmed words and pairs of words.

use std::collections::HashMap;

use rust_stemmers::{Algorithm, Stemmer};

/// The weights of a word in a title or subject, and of a pair, where any other word has 1.
const HEADLINE_WEIGHT: f32 = 3.0;
const PAIR_WEIGHT: f32 = 0.5;
const STOP_WORDS: &str = "a an the and or of to in on for with is are be it this that as at by \
    from when not no should can will we you if so but has have was were do does into than then \
    also";

/// A word, or a pair of them.
pub type Term = u32;
pub type Vector = Vec<(Term, f32)>;

pub struct Vocabulary {
    stemmer: Stemmer,
    /// From a word as written. Common words have no term.
    words: HashMap<String, Option<Term>>,
    stems: HashMap<String, Term>,
    pairs: HashMap<(Term, Term), Term>,
    /// For each term, how many texts hold it.
    frequency: Vec<u32>,
}

impl Vocabulary {
    pub fn new() -> Self {
        Self {
            stemmer: Stemmer::create(Algorithm::English),
            words: HashMap::new(),
            stems: HashMap::new(),
            pairs: HashMap::new(),
            frequency: Vec::new(),
        }
    }

    fn term(&mut self, word: &str) -> Option<Term> {
        if let Some(term) = self.words.get(word) {
            return *term;
        }
        let lower = word.to_lowercase();
        let is_common = STOP_WORDS.split_whitespace().any(|common| common == lower);
        let term = if word.len() > 1 && !is_common {
            let stem = self.stemmer.stem(&lower).into_owned();
            Some(
                *self
                    .stems
                    .entry(stem)
                    .or_insert_with(|| new_term(&mut self.frequency)),
            )
        } else {
            None
        };
        self.words.insert(word.to_owned(), term);
        term
    }

    /// The weights of the terms in a headline, a body and some paths.
    pub fn vector<'t>(
        &mut self,
        headline: &str,
        body: impl Iterator<Item = &'t str>,
        paths: impl Iterator<Item = &'t str>,
    ) -> Vector {
        let parts: [(Vec<&str>, f32); 3] = [
            (vec![headline], HEADLINE_WEIGHT),
            (body.collect(), 1.0),
            (paths.collect(), 1.0),
        ];
        let mut vector = Vector::new();
        for (texts, weight) in parts {
            let mut terms = Vector::new();
            for text in texts {
                let words: Vec<_> = words(text).filter_map(|word| self.term(word)).collect();
                for pair in words.windows(2) {
                    let entry = self.pairs.entry((pair[0], pair[1]));
                    let term = *entry.or_insert_with(|| new_term(&mut self.frequency));
                    terms.push((term, PAIR_WEIGHT));
                }
                terms.extend(words.iter().map(|word| (*word, 1.0)));
            }
            vector.extend(merged(terms, |same| {
                weight * same[0].1 * (1.0 + (same.len() as f32).ln())
            }));
        }
        let vector = merged(vector, |same| same.iter().map(|(_, weight)| weight).sum());
        for (term, _) in vector.iter() {
            self.frequency[*term as usize] += 1;
        }
        vector
    }

    /// Weighs a vector's terms by their rarity among `texts` texts, and gives it length 1.
    pub fn normalize(&self, vector: &mut Vector, texts: usize) {
        for (term, weight) in vector.iter_mut() {
            *weight *= (1.0 + texts as f32 / self.frequency[*term as usize] as f32).ln();
        }
        let length = vector
            .iter()
            .map(|(_, weight)| weight * weight)
            .sum::<f32>()
            .sqrt();
        for (_, weight) in vector.iter_mut() {
            *weight /= length;
        }
    }
}

fn new_term(frequency: &mut Vec<u32>) -> Term {
    frequency.push(0);
    frequency.len() as Term - 1
}

/// Each term once, with the weight that `weight` gives all of its occurrences.
fn merged(mut terms: Vector, weight: impl Fn(&[(Term, f32)]) -> f32) -> Vector {
    terms.sort_unstable_by_key(|(term, _)| *term);
    terms
        .chunk_by(|a, b| a.0 == b.0)
        .map(|same| (same[0].0, weight(same)))
        .collect()
}

/// Splits at punctuation and at the humps of camel case. Scripts without spaces go a character at a
/// time.
fn words(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = text;
    std::iter::from_fn(move || {
        rest = rest.trim_start_matches(|c: char| !c.is_alphanumeric());
        let (word, after) = rest.split_at(first_word_len(rest)?);
        rest = after;
        Some(word)
    })
}

/// The length in bytes of the word with which `text` begins, unless that is empty.
fn first_word_len(text: &str) -> Option<usize> {
    let is_ideograph = |c: char| ('\u{2e80}'..'\u{a000}').contains(&c);
    let mut chars = text.char_indices();
    let (_, mut previous) = chars.next()?;
    for (at, c) in chars {
        let is_hump = previous.is_lowercase() && c.is_uppercase();
        let is_digit_edge = previous.is_numeric() != c.is_numeric();
        if !c.is_alphanumeric()
            || is_hump
            || is_digit_edge
            || is_ideograph(previous)
            || is_ideograph(c)
        {
            return Some(at);
        }
        previous = c;
    }
    Some(text.len())
}
