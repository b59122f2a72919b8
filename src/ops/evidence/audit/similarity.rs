//! Finding work that nobody linked, by how much a commit's words and paths resemble a task's.
//!
//! The measure is BM25 over stemmed words and word pairs, as a share of the task's whole text.
//! Three things sharpen it: work tends to follow its task soon; a match says little if many other
//! commits match as well; and a commit that fits another task better is probably that task's.
//! Commits from *before* a task cannot be its work, so their scores show what chance gives in this
//! repository, and the threshold rises with them.

use std::collections::{HashMap, HashSet};

use super::outcome::Candidate;
use crate::evidence::history::{Commit, History};
use crate::evidence::link::TRAILER;
use crate::model::terms::{self, Term, Vector, Vocabulary};
use crate::model::{Case, Task};

/// The weight of a word in a title or subject, where any other word has 1.
const HEADLINE_WEIGHT: f32 = 5.0;
/// BM25's `k1`: the weight at which a term in a commit of the usual length counts half.
const SATURATION: f32 = 1.2;
/// BM25's `b`: how much a commit's length counts against it, from 0 to 1.
const LENGTH_PENALTY: f32 = 0.5;
/// Every task is taken to hold this much more text, which no commit matches: about a title of four
/// rare words. Without it, one shared word would cover much of a short task.
const PADDING: f32 = 30.0;
/// A commit that covers no more of a task than this is not a match at all.
const LEAST_COVERAGE: f32 = 0.02;
/// For a commit that touches the task's own paths.
const ON_PATH: f32 = 1.5;
/// How many matches after a task's best one show what its subject alone gives.
const RUNNERS_UP: usize = 10;
/// The share of their mean that is taken off each score. It is under 1 because some of them may be
/// the task's work too.
const RUNNERS_UP_SHARE: f32 = 0.8;
/// How far the threshold lies above the score that chance gives.
const MARGIN: f32 = 0.06;
/// A short history has too few runners-up, and no word is common in it, so its scores run high. The
/// margin is wider by this with no commits, and by half of it with `SHORT_HISTORY` commits.
const SHORT_HISTORY_MARGIN: f32 = 0.08;
const SHORT_HISTORY: f32 = 20.0;
/// The score by chance where there is too little history to measure one.
const DEFAULT_CHANCE: f32 = 0.032;
/// How many measured tasks the default counts for.
const DEFAULT_CHANCE_WEIGHT: f32 = 10.0;
/// How many of its best matches are kept for each task, on each side of it in time.
const KEPT: usize = 20;
const SHOWN: usize = 3;

pub struct Similarity {
    pub candidates: Vec<Candidate>,
    /// The first candidate is more alike than chance explains.
    pub is_significant: bool,
}

/// A commit, by its place among those ranked, and how well it fits a task.
#[derive(Clone, Copy)]
struct Match {
    commit: usize,
    score: f32,
}

/// A task's best matches among the commits since it was added, and among those before.
struct Matches {
    later: Vec<Match>,
    earlier: Vec<Match>,
}

impl Matches {
    /// Leaves of each score what stands out from the task's other matches. A task about a busy part
    /// of the project resembles many commits, whether or not anyone has done it.
    fn subtract_runners_up(&mut self) {
        let all = self.later.iter().chain(&self.earlier);
        let mut scores: Vec<_> = all.map(|found| found.score).collect();
        scores.sort_by(|a, b| b.total_cmp(a));
        let mean = scores.iter().skip(1).take(RUNNERS_UP).sum::<f32>() / RUNNERS_UP as f32;
        for found in self.later.iter_mut().chain(&mut self.earlier) {
            found.score = (found.score - RUNNERS_UP_SHARE * mean).max(0.0);
        }
    }
}

/// The similarity of each of `tasks`. Commits that belong to any of `all` are nobody's candidates.
pub fn rank(tasks: &[&Task], history: &History<'_>, all: &[Task]) -> Vec<Similarity> {
    let linked: HashSet<_> = all
        .iter()
        .flat_map(|task| &task.commits)
        .map(|link| link.commit)
        .collect();
    let is_free = |commit: &&Commit| {
        !commit.is_revert
            && commit.reverted_by.is_none()
            && !linked.contains(&commit.id)
            && !commit.message.contains(TRAILER)
    };
    let commits: Vec<_> = history.commits.iter().filter(is_free).collect();
    let mut matches = best_matches(tasks, &commits, history);
    compete(&mut matches, commits.len());

    let measured = matches
        .iter()
        .filter(|matches| matches.earlier.len() == KEPT);
    let by_chance: Vec<_> = measured.map(|matches| matches.earlier[0].score).collect();
    let threshold = threshold(&by_chance, commits.len());
    let candidate = |found: &Match| Candidate {
        commit: commits[found.commit].id,
        score: (f64::from(found.score.min(1.0)) * 1000.0).round() / 1000.0,
        subject: commits[found.commit].subject().to_owned(),
    };
    let similarity = |Matches { later, .. }: &Matches| Similarity {
        candidates: later
            .iter()
            .take(SHOWN)
            .filter(|found| found.score > threshold / 2.0)
            .map(candidate)
            .collect(),
        is_significant: later.first().is_some_and(|best| best.score > threshold),
    };
    matches.iter().map(similarity).collect()
}

fn best_matches(tasks: &[&Task], commits: &[&Commit], history: &History<'_>) -> Vec<Matches> {
    let index = Index::new(tasks, commits);
    let mut best = Vec::new();
    for (task, query) in tasks.iter().zip(&index.queries) {
        let since = history.since(task);
        let mut later = Vec::new();
        let mut earlier = Vec::new();
        for (at, coverage) in index.coverages(query).into_iter().enumerate() {
            if coverage <= LEAST_COVERAGE {
                continue;
            }
            let score = coverage * proximity(task, commits[at]);
            if since(commits[at]) {
                later.push(Match { commit: at, score });
            } else {
                earlier.push(Match { commit: at, score });
            }
        }
        let mut matches = Matches {
            later: top(later),
            earlier: top(earlier),
        };
        matches.subtract_runners_up();
        best.push(matches);
    }
    best
}

/// Lowers the score of each commit that fits another task better, and puts the best matches first.
fn compete(matches: &mut [Matches], commits: usize) {
    // For each commit, its best score with any task that came before it.
    let mut claimed = vec![f32::MIN_POSITIVE; commits];
    for found in matches.iter().flat_map(|matches| &matches.later) {
        claimed[found.commit] = claimed[found.commit].max(found.score);
    }
    for Matches { later, earlier } in matches {
        for side in [later, earlier] {
            for found in side.iter_mut() {
                found.score *= (found.score / claimed[found.commit]).min(1.0);
            }
            side.sort_by(|a, b| b.score.total_cmp(&a.score).then(a.commit.cmp(&b.commit)));
        }
    }
}

/// How near a commit lies to a task, in time and in the tree.
fn proximity(task: &Task, commit: &Commit) -> f32 {
    let weeks = (commit.time.unix() - task.created.unix()).abs() as f32 / (7.0 * 86_400.0);
    let on_path = task.paths.iter().any(|path| {
        commit
            .paths
            .iter()
            .any(|file| path.covers(file, Case::Sensitive))
    });
    (1.0 + weeks).powf(-0.15) * if on_path { ON_PATH } else { 1.0 }
}

fn top(mut matches: Vec<Match>) -> Vec<Match> {
    if matches.len() > KEPT {
        matches.select_nth_unstable_by(KEPT, |a, b| b.score.total_cmp(&a.score));
        matches.truncate(KEPT);
        matches.shrink_to_fit();
    }
    matches
}

/// Each task's vector and, for each term of those, the commits that hold it with its weight there.
struct Index {
    queries: Vec<Vector>,
    postings: HashMap<Term, Vec<(usize, f32)>>,
    commits: usize,
}

impl Index {
    fn new(tasks: &[&Task], commits: &[&Commit]) -> Self {
        let mut vocabulary = Vocabulary::with_headline_weight(HEADLINE_WEIGHT);
        let mut queries = Vec::new();
        for task in tasks {
            queries.push(vocabulary.vector(
                &task.title,
                task.details(),
                task.paths.iter().map(|path| &**path),
            ));
        }
        let mut documents = Vec::new();
        for commit in commits {
            let paths = commit.paths.iter().map(String::as_str);
            documents.push(vocabulary.vector(
                commit.subject(),
                commit.message.lines().skip(1),
                paths,
            ));
        }
        let mut postings: HashMap<_, _> = queries
            .iter()
            .flatten()
            .map(|(term, _)| (*term, Vec::new()))
            .collect();
        let usual_length = documents.iter().map(length).sum::<f32>() / commits.len() as f32;
        for (at, document) in documents.into_iter().enumerate() {
            let excess = length(&document) / usual_length - 1.0;
            let half = SATURATION * (1.0 + LENGTH_PENALTY * excess);
            for (term, weight) in document {
                if let Some(holders) = postings.get_mut(&term) {
                    holders.push((at, weight / (weight + half)));
                }
            }
        }
        // The root, since common words such as "test", "fix" and "docs" tell one kind of work on a
        // subject from another.
        let rarity = |holders: usize| terms::rarity(holders + 1, commits.len() + 1).sqrt();
        for query in &mut queries {
            for (term, weight) in query.iter_mut() {
                *weight *= rarity(postings[term].len()) / rarity(0);
            }
            let whole = length(query) + PADDING;
            for (_, weight) in query {
                *weight /= whole;
            }
        }
        Self {
            queries,
            postings,
            commits: commits.len(),
        }
    }

    /// The share of a task's text that each commit holds, from 0 to 1.
    fn coverages(&self, query: &Vector) -> Vec<f32> {
        let mut coverages = vec![0.0; self.commits];
        for (term, weight) in query {
            for (at, held) in &self.postings[term] {
                coverages[*at] += weight * held;
            }
        }
        coverages
    }
}

fn length(vector: &Vector) -> f32 {
    vector.iter().map(|(_, weight)| weight).sum()
}

/// The score that chance seldom reaches, from the best score of each task among the commits before
/// it. It goes by their mean, since a high quantile of a few tasks' scores is mostly luck.
fn threshold(by_chance: &[f32], commits: usize) -> f32 {
    let sum = by_chance.iter().sum::<f32>() + DEFAULT_CHANCE * DEFAULT_CHANCE_WEIGHT;
    let mean = sum / (by_chance.len() as f32 + DEFAULT_CHANCE_WEIGHT);
    let shortness = SHORT_HISTORY / (SHORT_HISTORY + commits as f32);
    mean + MARGIN + SHORT_HISTORY_MARGIN * shortness
}
