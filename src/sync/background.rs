//! What the one process that syncs a clone unasked has to do, and when.
//!
//! There is no daemon. Commands start the process when something is due, as git starts
//! `gc --auto`, and it ends once nothing is. Each file here can be deleted at any time.

use std::fs::File;
use std::time::Duration;

use crate::git::Repo;
use crate::store::local::{FAILED_PUSH, SYNCED};

/// How long progress is gathered, so that a burst of writes goes in one push.
const GATHERING: Duration = Duration::from_secs(4);
/// How old the last word from the remote may be.
const FRESH: Duration = Duration::from_secs(15);
/// The pause after a failure, which doubles with each that follows.
const FIRST_PAUSE: Duration = GATHERING;
const LONGEST_PAUSE: Duration = Duration::from_secs(5 * 60);

const LOCK: &str = "background/lock";
/// It exists while writes wait to be pushed.
const UNPUSHED: &str = "background/unpushed";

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
    pub fn is_due(self, repo: &Repo) -> bool {
        match self {
            Self::Push => repo.local_path(UNPUSHED).exists() && self.pause_left(repo) <= GATHERING,
            Self::Fetch => {
                repo.local_age(SYNCED).is_none_or(|age| age > FRESH)
                    && self.pause_left(repo).is_zero()
            }
        }
    }

    /// Waits for the right moment. Whatever is written after that makes a push due again.
    pub fn begin(self, repo: &Repo) {
        if self == Self::Push {
            std::thread::sleep(GATHERING);
            let _ = repo.remove_local(UNPUSHED);
        }
    }

    pub fn note_failure(self, repo: &Repo, cause: &str) {
        let count = self.failure(repo).map_or(0, |last| last.count);
        let noted = format!("{}\n{cause}", count.saturating_add(1));
        let _ = repo.write_local(self.failure_file(), noted.as_bytes());
        if self == Self::Push {
            note_progress(repo);
        }
    }

    /// For a success of any command's, not only of the background's.
    pub fn note_success(self, repo: &Repo) {
        let _ = repo.remove_local(self.failure_file());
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

    fn pause_left(self, repo: &Repo) -> Duration {
        let Some(Failure { count, .. }) = self.failure(repo) else {
            return Duration::ZERO;
        };
        let pause = FIRST_PAUSE.saturating_mul(2_u32.saturating_pow(count.saturating_sub(1)));
        let ago = repo.local_age(self.failure_file()).unwrap_or(Duration::MAX);
        pause.min(LONGEST_PAUSE).saturating_sub(ago)
    }

    fn failure_file(self) -> &'static str {
        match self {
            Self::Push => FAILED_PUSH,
            Self::Fetch => "background/failed-fetch",
        }
    }
}

/// Makes a push due.
pub fn note_progress(repo: &Repo) {
    if !repo.local_path(UNPUSHED).exists() {
        // If this fails, the writes go with the next sync.
        let _ = repo.write_local(UNPUSHED, b"");
    }
}

/// While someone holds this, no other background process runs. The system lets go of it when the
/// holder ends, however that happens.
pub struct Turn {
    _lock: File,
}

impl Turn {
    /// Nothing, if another process has it or the repository is read-only.
    pub fn take(repo: &Repo) -> Option<Self> {
        let lock = open_lock(repo)?;
        lock.try_lock().ok()?;
        Some(Self { _lock: lock })
    }

    /// Lets the background process finish, if one has ever run.
    pub fn wait_for(repo: &Repo) -> Option<Self> {
        let lock = File::open(repo.local_path(LOCK)).ok()?;
        lock.lock().ok()?;
        Some(Self { _lock: lock })
    }
}

fn open_lock(repo: &Repo) -> Option<File> {
    let path = repo.local_path(LOCK);
    if !path.exists() {
        repo.make_folder(path.parent()?).ok()?;
        if File::create_new(&path).is_ok() {
            repo.share(&path).ok()?;
        }
    }
    File::options().append(true).open(path).ok()
}
