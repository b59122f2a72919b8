//! Keeps looking for overlapping work. No ref moves when an agent edits a file, and a look at every
//! worktree can take seconds, so a thread of its own does it from time to time.

use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use super::action::watching;
use crate::front::failure::Result;
use crate::front::invocation::Invocation;
use crate::ops::workspace::overlap::{self, Overlap};

const SHORTEST_PAUSE: Duration = Duration::from_secs(5);
/// The pause is at least this many times as long as the last look took.
const IDLE_SHARE: u32 = 20;

pub fn watch(invocation: Invocation) -> Receiver<Result<Vec<Overlap>>> {
    let (found, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        loop {
            let started = Instant::now();
            let overlaps = invocation
                .open(watching())
                .and_then(|cx| Ok(overlap::known(&cx)?));
            if found.send(overlaps).is_err() {
                return;
            }
            std::thread::sleep(SHORTEST_PAUSE.max(started.elapsed() * IDLE_SHARE));
        }
    });
    receiver
}
