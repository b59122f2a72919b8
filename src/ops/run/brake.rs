//! When a run has to stop: at the user's word, or at the end of its budget.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, SystemTime};

use super::outcome::Stop;
use super::request::RunTasks;
use crate::model::Tokens;

/// No lock of a run guards anything that a panic could leave half changed.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub struct Brake<'a> {
    request: &'a RunTasks,
    /// By the wall clock, which goes on while the machine sleeps.
    began: SystemTime,
    /// The billable tokens of each transcript.
    tokens: Mutex<HashMap<PathBuf, Tokens>>,
}

impl<'a> Brake<'a> {
    pub fn new(request: &'a RunTasks) -> Self {
        Self {
            request,
            began: SystemTime::now(),
            tokens: Mutex::default(),
        }
    }

    pub fn count(&self, transcript: &Path, tokens: Tokens) {
        lock(&self.tokens).insert(transcript.to_owned(), tokens);
    }

    pub fn tokens(&self) -> Tokens {
        lock(&self.tokens).values().copied().sum()
    }

    /// Whether anything may go on.
    pub fn check(&self) -> Result<(), Stop> {
        if self.request.interrupted.load(Ordering::Relaxed) {
            return Err(Stop::Interrupted);
        }
        let elapsed = self.began.elapsed().unwrap_or_default();
        match self.request.most_time {
            Some(most) if elapsed >= Duration::from_secs(most.0) => Err(Stop::Time),
            _ => Ok(()),
        }
    }

    /// Whether runners may. Merging what they have finished takes no tokens.
    pub fn check_for_runners(&self) -> Result<(), Stop> {
        self.check()?;
        match self.request.most_tokens {
            Some(most) if self.tokens() >= most => Err(Stop::Tokens),
            _ => Ok(()),
        }
    }
}
