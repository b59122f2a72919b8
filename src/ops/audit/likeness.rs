//! Finding work that nobody linked, by how much a commit's words and paths resemble a task's.
//!
//! The measure is the cosine of TF-IDF vectors over stemmed words and word pairs. Three things sharpen it:
//! work tends to follow its task soon; a commit that fits another task better is probably that task's; and
//! commits from *before* a task cannot be its work, so their scores show what chance gives in this repository.
//! The bar is set from those, which is why it needs no tuning for another project.

use std::collections::HashMap;

use rust_stemmers::{Algorithm, Stemmer};

use super::history::{Commit, History};
use crate::model::{CommitId, Task};
use crate::ops::commits::TRAILER;

const HEADLINE: f32 = 3.0;
const PAIR: f32 = 0.5;
/// For a commit that touches the task's own paths.
const ON_PATH: f32 = 1.5;
/// The share of tasks whose best score by chance stays under the bar.
const QUANTILE: f32 = 0.955;
/// The bar where there is too little history to measure one, and how many tasks' worth of weight that has.
const USUAL_BAR: (f32, f32) = (0.22, 30.0);
const KEPT: usize = 20;
const SHOWN: usize = 3;
const COMMON: &str = "a an the and or of to in on for with is are be it this that as at by from when not no should \
                      can will we you if so but has have was were do does into than then also";

#[derive(Clone, serde::Serialize)]
pub struct Candidate {
    pub commit: CommitId,
    pub score: f64,
    pub subject: String,
}

pub struct Likeness {
    pub candidates: Vec<Candidate>,
    /// The first candidate is more alike than chance explains.
    pub is_telling: bool,
}

/// A word, or a pair of them.
type Term = u32;
type Vector = Vec<(Term, f32)>;

struct Vocabulary {
    stemmer: Stemmer,
    /// From a word as written. Common words have no term.
    words: HashMap<String, Option<Term>>,
    stems: HashMap<String, Term>,
    pairs: HashMap<(Term, Term), Term>,
    /// For each term, how many texts hold it.
    frequency: Vec<u32>,
}

impl Vocabulary {
    fn term(&mut self, word: &str) -> Option<Term> {
        if let Some(term) = self.words.get(word) {
            return *term;
        }
        let lower = word.to_lowercase();
        let term = (word.len() > 1 && !COMMON.split_whitespace().any(|common| common == lower)).then(|| {
            *self
                .stems
                .entry(self.stemmer.stem(&lower).into_owned())
                .or_insert_with(|| new_term(&mut self.frequency))
        });
        self.words.insert(word.to_owned(), term);
        term
    }

    /// The weights of the terms in a headline, a body and some paths.
    fn vector<'t>(
        &mut self,
        headline: &str,
        body: impl Iterator<Item = &'t str>,
        paths: impl Iterator<Item = &'t str>,
    ) -> Vector {
        let parts: [(Vec<&str>, f32); 3] =
            [(vec![headline], HEADLINE), (body.collect(), 1.0), (paths.collect(), 1.0)];
        let mut vector = Vector::new();
        for (texts, weight) in parts {
            let mut terms = Vector::new();
            for text in texts {
                let words: Vec<_> = words(text).filter_map(|word| self.term(word)).collect();
                let pairs = words.windows(2).map(|it| {
                    *self.pairs.entry((it[0], it[1])).or_insert_with(|| new_term(&mut self.frequency))
                });
                terms.extend(pairs.map(|pair| (pair, PAIR)).chain(words.iter().map(|word| (*word, 1.0))));
            }
            vector.extend(merged(terms, |same| weight * same[0].1 * (1.0 + (same.len() as f32).ln())));
        }
        let vector = merged(vector, |same| same.iter().map(|(_, weight)| weight).sum());
        vector.iter().for_each(|(term, _)| self.frequency[*term as usize] += 1);
        vector
    }

    /// Weighs a vector's terms by their rarity among `texts` texts, and gives it length 1.
    fn normalize(&self, vector: &mut Vector, texts: usize) {
        vector
            .iter_mut()
            .for_each(|(term, it)| *it *= (1.0 + texts as f32 / self.frequency[*term as usize] as f32).ln());
        let length = vector.iter().map(|(_, weight)| weight * weight).sum::<f32>().sqrt();
        vector.iter_mut().for_each(|(_, weight)| *weight /= length);
    }
}

fn new_term(frequency: &mut Vec<u32>) -> Term {
    frequency.push(0);
    frequency.len() as Term - 1
}

fn merged(mut terms: Vector, weight: impl Fn(&[(Term, f32)]) -> f32) -> Vector {
    terms.sort_unstable_by_key(|(term, _)| *term);
    terms.chunk_by(|a, b| a.0 == b.0).map(|same| (same[0].0, weight(same))).collect()
}

/// Splits at punctuation and at the humps of camel case. Scripts without spaces go a character at a time.
fn words(text: &str) -> impl Iterator<Item = &str> {
    let is_ideograph = |c: char| ('\u{2e80}'..'\u{a000}').contains(&c);
    let mut rest = text;
    std::iter::from_fn(move || {
        rest = rest.trim_start_matches(|c: char| !c.is_alphanumeric());
        let mut previous = rest.chars().next()?;
        let ends = |&(_, c): &(usize, char)| {
            let before = std::mem::replace(&mut previous, c);
            let changes = before.is_lowercase() && c.is_uppercase() || before.is_numeric() != c.is_numeric();
            !c.is_alphanumeric() || changes || is_ideograph(before) || is_ideograph(c)
        };
        let word;
        (word, rest) = rest.split_at(rest.char_indices().skip(1).find(ends).map_or(rest.len(), |(at, _)| at));
        Some(word)
    })
}

/// The likeness of each of `tasks`. Commits that belong to any of `all` are nobody's candidates.
pub fn rank(tasks: &[&Task], history: &History<'_>, all: &[Task]) -> Vec<Likeness> {
    let linked: std::collections::HashSet<_> =
        all.iter().flat_map(|task| &task.commits).map(|link| link.commit).collect();
    let is_free = |it: &&Commit| {
        !it.is_revert && it.reverted_by.is_none() && !linked.contains(&it.id) && !it.message.contains(TRAILER)
    };
    let commits: Vec<_> = history.commits.iter().filter(is_free).collect();
    let (words, stems, pairs, frequency) = Default::default();
    let mut vocabulary =
        Vocabulary { stemmer: Stemmer::create(Algorithm::English), words, stems, pairs, frequency };
    let of_task = |task: &&Task| {
        let body =
            task.texts().skip(1).filter(|text| *text != &*task.title && Some(*text) != task.alias.as_deref());
        vocabulary.vector(&task.title, body, task.paths.iter().map(|path| &**path))
    };
    let mut queries: Vec<_> = tasks.iter().map(of_task).collect();
    let of_commit = |it: &&Commit| {
        vocabulary.vector(it.subject(), it.message.lines().skip(1), it.paths.iter().map(String::as_str))
    };
    let mut documents: Vec<_> = commits.iter().map(of_commit).collect();
    let texts = queries.len() + documents.len();
    queries.iter_mut().chain(&mut documents).for_each(|vector| vocabulary.normalize(vector, texts));
    let mut postings: HashMap<Term, Vec<(usize, f32)>> =
        queries.iter().flatten().map(|(term, _)| (*term, Vec::new())).collect();
    for (at, document) in documents.into_iter().enumerate() {
        for (term, weight) in document {
            postings.entry(term).and_modify(|holders| holders.push((at, weight)));
        }
    }

    // For each commit its best score with a task before it; for each task its best commits, later and earlier.
    let (mut claimed, mut best) = (vec![f32::MIN_POSITIVE; commits.len()], Vec::new());
    for (task, query) in tasks.iter().zip(&queries) {
        let mut cosines = vec![0.0; commits.len()];
        for (term, weight) in query {
            postings[term].iter().for_each(|(at, other)| cosines[*at] += weight * other);
        }
        let (since, mut sides) = (history.since(task), [Vec::new(), Vec::new()]);
        for (at, (commit, cosine)) in
            commits.iter().zip(cosines).enumerate().filter(|(_, (_, cosine))| *cosine > 0.02)
        {
            let weeks = (commit.time.unix() - task.created.unix()).abs() as f32 / (7.0 * 86_400.0);
            let on_path = task.paths.iter().any(|path| commit.paths.iter().any(|file| path.covers(file)));
            let score = cosine * (1.0 + weeks).powf(-0.15) * if on_path { ON_PATH } else { 1.0 };
            if since(commit) {
                claimed[at] = claimed[at].max(score);
            }
            sides[usize::from(!since(commit))].push((at, score));
        }
        for side in sides.iter_mut().filter(|side| side.len() > KEPT) {
            side.select_nth_unstable_by(KEPT, |a, b| b.1.total_cmp(&a.1));
            *side = side[..KEPT].to_vec();
        }
        best.push(sides);
    }
    for side in best.iter_mut().flatten() {
        side.iter_mut().for_each(|(at, score)| *score *= (*score / claimed[*at]).min(1.0));
        side.sort_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
    }

    let bar = bar(best
        .iter()
        .filter(|[_, earlier]| earlier.len() == KEPT)
        .map(|[_, earlier]| earlier[0].1)
        .collect());
    let candidate = |&(at, score): &(usize, f32)| {
        let score = (f64::from(score.min(1.0)) * 1000.0).round() / 1000.0;
        Candidate { commit: commits[at].id, score, subject: commits[at].subject().to_owned() }
    };
    let likeness = |[later, _]: &[Vec<(usize, f32)>; 2]| Likeness {
        candidates: later.iter().take(SHOWN).filter(|(_, score)| *score > bar / 2.0).map(candidate).collect(),
        is_telling: later.first().is_some_and(|(_, score)| *score > bar),
    };
    best.iter().map(likeness).collect()
}

/// The score that chance seldom reaches, from the best score of each task among the commits before it.
fn bar(mut by_chance: Vec<f32>) -> f32 {
    by_chance.sort_by(f32::total_cmp);
    let ((usual, weight), tasks) = (USUAL_BAR, by_chance.len() as f32);
    let measured = by_chance.get((tasks * QUANTILE) as usize).copied().unwrap_or(usual);
    (measured * tasks + usual * weight) / (tasks + weight)
}
