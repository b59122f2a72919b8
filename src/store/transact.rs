//! The loop that moves the ledger's ref.

use std::time::{Duration, Instant};

use super::refs::LEDGER;
use crate::error::{Error, Result};
use crate::git::{ObjectId, Repo, Swap};

/// A writer holds the lock for microseconds, so one that stays this long with no write was left
/// behind.
const STUCK: Duration = Duration::from_secs(3);
const GIVE_UP: Duration = Duration::from_secs(120);
/// Every write leaves loose objects, so one in this many lets git decide whether to pack them.
const GC_EVERY: u32 = 32;

/// A new tip, staged, with a line for the reflog.
pub struct Staged {
    pub tip: ObjectId,
    pub why: String,
}

impl Staged {
    pub fn new(tip: ObjectId, why: impl Into<String>) -> Self {
        Self {
            tip,
            why: why.into(),
        }
    }
}

/// Moves the ledger to the tip that `decide` stages, deciding again whenever another writer got
/// there first.
pub fn transact<T>(
    repo: &Repo,
    mut decide: impl FnMut(Option<ObjectId>) -> Result<(Option<Staged>, T)>,
) -> Result<T> {
    let started = Instant::now();
    let mut backoff = Backoff::new(Duration::from_millis(1), Duration::from_millis(150));
    loop {
        let tip = repo.read_ref(LEDGER)?;
        let (staged, result) = decide(tip)?;
        let Some(staged) = staged.filter(|staged| Some(staged.tip) != tip) else {
            return Ok(result);
        };
        let decided = Instant::now();
        loop {
            match repo.swap(LEDGER, tip, staged.tip, &staged.why)? {
                Swap::Done if fastrand::u32(..GC_EVERY) == 0 => {
                    repo.start_gc();
                    return Ok(result);
                }
                Swap::Done => return Ok(result),
                Swap::Moved if started.elapsed() < GIVE_UP => break backoff.pause(),
                Swap::Busy(_) if decided.elapsed() < STUCK => backoff.pause(),
                Swap::Moved => return Err(Error::Busy),
                Swap::Busy(said) => return Err(stuck(repo, said)),
            }
        }
    }
}

fn stuck(repo: &Repo, said: String) -> Error {
    let lock = repo.lock_path(LEDGER);
    if lock.exists() {
        Error::Locked(lock)
    } else {
        Error::CannotMove(said)
    }
}

/// Pauses of random, growing length, so that racers fall out of step.
pub struct Backoff {
    next: Duration,
    longest: Duration,
}

impl Backoff {
    pub fn new(first: Duration, longest: Duration) -> Self {
        Self {
            next: first,
            longest,
        }
    }

    pub fn pause(&mut self) {
        std::thread::sleep(self.next.mul_f32(0.5 + fastrand::f32()));
        self.next = (self.next * 2).min(self.longest);
    }
}
