//! Finding work that nobody linked, by how much a commit's words and paths resemble a task's.
//!
//! The measure is the cosine of TF-IDF vectors over stemmed words and word pairs. Three things
//! sharpen it: work tends to follow its task soon; a commit that fits another task better is
//! probably that task's; and commits from *before* a task cannot be its work, so their scores show
//! what chance gives in this repository. The threshold is set from those, which is why it needs no
//! tuning for another project.

use std::collections::{HashMap, HashSet};

use super::outcome::Candidate;
use crate::evidence::history::{Commit, History};
use crate::evidence::link::TRAILER;
use crate::model::terms::{self, Term, Vector, Vocabulary};
use crate::model::{Case, Task};

/// A commit that is no more like a task than this is not a match at all.
const LEAST_COSINE: f32 = 0.02;
/// For a commit that touches the task's own paths.
const ON_PATH: f32 = 1.5;
/// The share of tasks whose best score by chance stays under the threshold.
const QUANTILE: f32 = 0.955;
/// The threshold where there is too little history to measure one.
const DEFAULT_THRESHOLD: f32 = 0.22;
/// How many measured tasks the default threshold counts for.
const DEFAULT_THRESHOLD_WEIGHT: f32 = 30.0;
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
    let matches = best_matches(tasks, &commits, history);

    let measured = matches
        .iter()
        .filter(|matches| matches.earlier.len() == KEPT);
    let threshold = threshold(measured.map(|matches| matches.earlier[0].score).collect());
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
    // For each commit, its best score with any task that came before it.
    let mut claimed = vec![f32::MIN_POSITIVE; commits.len()];
    let mut best = Vec::new();
    for (task, query) in tasks.iter().zip(&index.queries) {
        let since = history.since(task);
        let mut later = Vec::new();
        let mut earlier = Vec::new();
        for (at, cosine) in index.cosines(query).into_iter().enumerate() {
            if cosine <= LEAST_COSINE {
                continue;
            }
            let score = cosine * proximity(task, commits[at]);
            if since(commits[at]) {
                claimed[at] = claimed[at].max(score);
                later.push(Match { commit: at, score });
            } else {
                earlier.push(Match { commit: at, score });
            }
        }
        best.push(Matches {
            later: top(later),
            earlier: top(earlier),
        });
    }
    for side in best
        .iter_mut()
        .flat_map(|matches| [&mut matches.later, &mut matches.earlier])
    {
        for found in side.iter_mut() {
            found.score *= (found.score / claimed[found.commit]).min(1.0);
        }
        side.sort_by(|a, b| b.score.total_cmp(&a.score).then(a.commit.cmp(&b.commit)));
    }
    best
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
        let mut vocabulary = Vocabulary::new();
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
        terms::weigh_by_rarity(queries.iter_mut().chain(&mut documents).collect());
        let mut postings: HashMap<_, _> = queries
            .iter()
            .flatten()
            .map(|(term, _)| (*term, Vec::new()))
            .collect();
        for (at, document) in documents.into_iter().enumerate() {
            for (term, weight) in document {
                if let Some(holders) = postings.get_mut(&term) {
                    holders.push((at, weight));
                }
            }
        }
        Self {
            queries,
            postings,
            commits: commits.len(),
        }
    }

    /// The cosine of a task's vector with each commit's.
    fn cosines(&self, query: &Vector) -> Vec<f32> {
        let mut cosines = vec![0.0; self.commits];
        for (term, weight) in query {
            for (at, other) in &self.postings[term] {
                cosines[*at] += weight * other;
            }
        }
        cosines
    }
}

/// The score that chance seldom reaches, from the best score of each task among the commits before
/// it.
fn threshold(mut by_chance: Vec<f32>) -> f32 {
    by_chance.sort_by(f32::total_cmp);
    let tasks = by_chance.len() as f32;
    let measured = by_chance
        .get((tasks * QUANTILE) as usize)
        .copied()
        .unwrap_or(DEFAULT_THRESHOLD);
    (measured * tasks + DEFAULT_THRESHOLD * DEFAULT_THRESHOLD_WEIGHT)
        / (tasks + DEFAULT_THRESHOLD_WEIGHT)
}
