//! What the one process that syncs a clone unasked has to do, and when.
//!
//! There is no daemon. Commands start the process when something is due, as git starts
//! `gc --auto`, and it ends once nothing is. Each file here can be deleted at any time.

use std::fs::File;
use std::time::Duration;

use crate::error::Result;
use crate::git::{self, Repo};
use crate::store::local::{FAILED_PUSH, SYNCED};

/// How long progress is gathered, so that a burst of writes goes in one push.
const GATHERING: Duration = Duration::from_secs(4);
/// How old the last word from the remote may be.
const FRESH: Duration = Duration::from_secs(15);
/// The pause after a failure, which doubles with each that follows.
const FIRST_PAUSE: Duration = GATHERING;
const LONGEST_PAUSE: Duration = Duration::from_secs(5 * 60);
const LONGEST_PAUSE_OF_A_WRITE: Duration = Duration::from_secs(30);

/// It exists while writes wait for a push to begin.
const UNPUSHED: &str = "background/unpushed";
/// The same file, from the start of a push until one succeeds.
const PUSHING: &str = "background/pushing";
/// It exists if a read has given up on the remote since the last fetch.
const UNFETCHED: &str = "background/unfetched";

#[derive(Clone, Copy, PartialEq)]
pub enum Chore {
    Push,
    Fetch,
}

/// The last of some failures in a row.
struct Failure {
    count: u32,
    cause: String,
}

impl Chore {
    pub fn make_due(self, repo: &Repo) {
        let marker = match self {
            Self::Push => UNPUSHED,
            Self::Fetch => UNFETCHED,
        };
        if !repo.local_path(marker).exists() {
            // If this fails, the next sync does it.
            let _ = repo.write_local(marker, b"");
        }
    }

    pub fn is_due(self, repo: &Repo) -> bool {
        let exists = |name| repo.local_path(name).exists();
        match self {
            // It may be the last write before its agent stops, so a pause is waited out.
            Self::Push if has_new_writes(repo) => true,
            Self::Push => exists(PUSHING) && self.pause_left(repo, LONGEST_PAUSE) <= GATHERING,
            Self::Fetch => {
                let is_old = repo.local_age(SYNCED).is_none_or(|age| age > FRESH);
                (is_old || exists(UNFETCHED)) && self.pause_left(repo, LONGEST_PAUSE).is_zero()
            }
        }
    }

    pub fn wait_for_the_moment(self, repo: &Repo) {
        if self == Self::Push {
            std::thread::sleep(GATHERING.max(self.pause_left(repo, LONGEST_PAUSE_OF_A_WRITE)));
        }
    }

    /// Does it with `work`, notes how that went, and says whether it succeeded. Whatever is written
    /// meanwhile makes a push due again.
    pub fn run(self, repo: &Repo, work: impl FnOnce() -> Result<()>) -> Result<bool> {
        if self == Self::Push && has_new_writes(repo) {
            let [unpushed, pushing] = [UNPUSHED, PUSHING].map(|name| repo.local_path(name));
            std::fs::rename(unpushed, pushing).map_err(git::Error::from)?;
        }
        let outcome = work();
        let noted = match &outcome {
            Ok(()) if self == Self::Push => repo.remove_local(PUSHING),
            Ok(()) => Ok(()),
            Err(cause) => {
                let count = self.failure(repo).map_or(0, |last| last.count);
                let noted = format!("{}\n{cause}", count.saturating_add(1));
                repo.write_local(self.failure_file(), noted.as_bytes())
            }
        };
        noted.map_err(git::Error::from)?;
        Ok(outcome.is_ok())
    }

    /// For a success of any command's, not only of the background's.
    pub fn note_success(self, repo: &Repo) {
        let _ = repo.remove_local(self.failure_file());
        if self == Self::Fetch {
            let _ = repo.remove_local(UNFETCHED);
        }
    }

    /// Why it failed, if it has not succeeded since.
    pub fn last_failure(self, repo: &Repo) -> Option<String> {
        self.failure(repo).map(|failure| failure.cause)
    }

    fn failure(self, repo: &Repo) -> Option<Failure> {
        let noted = std::fs::read_to_string(repo.local_path(self.failure_file())).ok()?;
        let (count, cause) = noted.split_once('\n')?;
        Some(Failure {
            count: count.parse().ok()?,
            cause: cause.to_owned(),
        })
    }

    fn pause_left(self, repo: &Repo, longest: Duration) -> Duration {
        let Some(Failure { count, .. }) = self.failure(repo) else {
            return Duration::ZERO;
        };
        let pause = FIRST_PAUSE.saturating_mul(2_u32.saturating_pow(count.saturating_sub(1)));
        let ago = repo.local_age(self.failure_file()).unwrap_or(Duration::MAX);
        pause.min(longest).saturating_sub(ago)
    }

    fn failure_file(self) -> &'static str {
        match self {
            Self::Push => FAILED_PUSH,
            Self::Fetch => "background/failed-fetch",
        }
    }
}

/// Whether there are writes that no push has been tried for.
pub fn has_new_writes(repo: &Repo) -> bool {
    repo.local_path(UNPUSHED).exists()
}

/// One of the two locks. The system lets go of it when its holder ends, however that happens.
pub struct Lock {
    _file: File,
}

impl Lock {
    /// While someone holds this, no other background process runs. Nothing, if one does or the
    /// repository is read-only.
    pub fn on_process(repo: &Repo) -> Option<Self> {
        let file = repo.open_lock("background/process.lock").ok()?;
        file.try_lock().ok()?;
        Some(Self { _file: file })
    }

    /// While someone holds this, the background process leaves the ledger and the remote alone.
    /// Waits until it does.
    pub fn on_transfers(repo: &Repo) -> Option<Self> {
        let file = repo.open_lock("background/transfer.lock").ok()?;
        file.lock().ok()?;
        Some(Self { _file: file })
    }
}
