//! Texts as TF-IDF vectors over stemmed words and pairs of words. Both `audit` and `search` rank
//! by these.

use std::collections::HashMap;
use std::ops::Range;

use rust_stemmers::{Algorithm, Stemmer};
use unicode_normalization::UnicodeNormalization;

use super::text::is_among;

/// The weights of a word in a title or subject, and of a pair, where any other word has 1.
const HEADLINE_WEIGHT: f32 = 3.0;
const PAIR_WEIGHT: f32 = 0.5;
const STOP_WORDS: &str = "a an the and or of to in on for with is are be it this that as at by \
    from when not no should can will we you if so but has have was were do does into than then \
    also";

/// The checksum of a word's stem, or of a pair of those. It is the same in every run, so it can be
/// cached.
pub type Term = u32;
pub type Vector = Vec<(Term, f32)>;

pub struct Vocabulary {
    stemmer: Stemmer,
    headline_weight: f32,
    /// From a word as written. Common words have no term.
    words: HashMap<String, Option<Term>>,
}

impl Vocabulary {
    pub fn new() -> Self {
        Self::with_headline_weight(HEADLINE_WEIGHT)
    }

    pub fn with_headline_weight(headline_weight: f32) -> Self {
        Self {
            stemmer: Stemmer::create(Algorithm::English),
            headline_weight,
            words: HashMap::new(),
        }
    }

    /// The term of any word but a common one.
    pub(super) fn term(&mut self, word: &str) -> Option<Term> {
        if let Some(term) = self.words.get(word) {
            return *term;
        }
        let is_accent = |c: &char| ('\u{300}'..'\u{370}').contains(c);
        let plain: String = word
            .to_lowercase()
            .nfd()
            .filter(|c| !is_accent(c))
            .collect();
        let is_common = is_among(STOP_WORDS, &plain);
        let term = (!is_common).then(|| crc32fast::hash(self.stemmer.stem(&plain).as_bytes()));
        self.words.insert(word.to_owned(), term);
        term
    }

    /// The terms of a text's words, in their order. A single letter or digit has none.
    pub(super) fn terms(&mut self, text: &str) -> Vec<Term> {
        words(text)
            .filter(|word| word.len() > 1)
            .filter_map(|word| self.term(word))
            .collect()
    }

    /// The weights of the terms in a headline, a body and some paths.
    pub fn vector<'t>(
        &mut self,
        headline: &str,
        body: impl Iterator<Item = &'t str>,
        paths: impl Iterator<Item = &'t str>,
    ) -> Vector {
        let parts: [(Vec<&str>, f32); 3] = [
            (vec![headline], self.headline_weight),
            (body.collect(), 1.0),
            (paths.collect(), 1.0),
        ];
        let mut vector = Vector::new();
        for (texts, weight) in parts {
            let mut terms = Vector::new();
            for text in texts {
                let words = self.terms(text);
                terms.extend(pairs(&words).map(|pair| (pair, PAIR_WEIGHT)));
                terms.extend(words.iter().map(|word| (*word, 1.0)));
            }
            vector.extend(merged(terms, |same| {
                weight * same[0].1 * (1.0 + (same.len() as f32).ln())
            }));
        }
        merged(vector, |same| same.iter().map(|(_, weight)| weight).sum())
    }
}

pub(super) fn pairs(words: &[Term]) -> impl Iterator<Item = Term> {
    let joined = |pair: &[Term]| (u64::from(pair[0]) << 32 | u64::from(pair[1])).to_le_bytes();
    words
        .windows(2)
        .map(move |pair| crc32fast::hash(&joined(pair)))
}

/// How much a term says, if `holders` of `texts` texts hold it.
pub fn rarity(holders: usize, texts: usize) -> f32 {
    (1.0 + texts as f32 / holders as f32).ln()
}

pub(super) fn normalize(vector: &mut Vector) {
    let length = vector
        .iter()
        .map(|(_, weight)| weight * weight)
        .sum::<f32>()
        .sqrt();
    for (_, weight) in vector {
        *weight /= length;
    }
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
    let mut chars = text.char_indices();
    let (_, mut previous) = chars.next()?;
    for (at, c) in chars {
        let is_hump = previous.is_lowercase() && c.is_uppercase();
        let is_digit_edge = previous.is_numeric() != c.is_numeric();
        if !c.is_alphanumeric()
            || is_hump
            || is_digit_edge
            || is_unspaced(previous)
            || is_unspaced(c)
        {
            return Some(at);
        }
        previous = c;
    }
    Some(text.len())
}

/// Whether it is of a script that puts no space between words, or none before a word's endings:
/// Thai and Lao, Burmese, Khmer, Chinese and Japanese, or Korean.
pub(super) fn is_unspaced(c: char) -> bool {
    const SCRIPTS: [Range<char>; 5] = [
        '\u{e00}'..'\u{f00}',   // Thai and Lao
        '\u{1000}'..'\u{10a0}', // Burmese
        '\u{1780}'..'\u{1800}', // Khmer
        '\u{2e80}'..'\u{a000}', // Chinese and Japanese
        '\u{ac00}'..'\u{d7b0}', // Korean
    ];
    !c.is_ascii() && SCRIPTS.iter().any(|script| script.contains(&c))
}
