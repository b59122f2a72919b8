//! Runners and verify commands, each in a process group that cannot outlive the run.

use std::fs::File;
use std::io::Write;
use std::process::{Command, ExitStatus, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use super::outcome::Reason;
use crate::error::{Error, Result};
use crate::git::Repo;
use crate::model::Span;
use crate::os::Group;

const LONGEST_PAUSE: Duration = Duration::from_millis(50);
const RUN_LOCK: &str = "run/run.lock";
const WATCHDOGS_LOCK: &str = "run/watchdogs.lock";

/// The right to run in this clone. The system lets go of it when its holder ends.
pub struct Processes {
    /// The file is empty, except while a run is going on and after one was killed.
    run: File,
    pub last_run_was_killed: bool,
    /// Each group keeps this open too, so it stays locked until the last has ended.
    watchdogs: File,
}

pub enum Exit {
    Status(ExitStatus),
    TimedOut,
}

impl Processes {
    /// Waits for the runners of a killed run to end.
    pub fn take_over(repo: &Repo) -> Result<Self> {
        let open = |name| {
            repo.open_lock(name)
                .map_err(Error::at(repo.local_path(name)))
        };
        let run = open(RUN_LOCK)?;
        run.try_lock().map_err(|_| Error::AlreadyRunning)?;
        let watchdogs = open(WATCHDOGS_LOCK)?;
        let locked = watchdogs.lock();
        locked.map_err(Error::at(repo.local_path(WATCHDOGS_LOCK)))?;
        let last_run_was_killed = run.metadata().is_ok_and(|file| file.len() > 0);
        let marked = (&run).write_all(b"running\n");
        marked.map_err(Error::at(repo.local_path(RUN_LOCK)))?;
        Ok(Self {
            run,
            last_run_was_killed,
            watchdogs,
        })
    }

    /// Spares the next run its search for what a kill leaves, and the wait for watchdogs that have
    /// nothing left to watch.
    pub fn finish(&self) {
        let _ = self.run.set_len(0);
        let _ = self.watchdogs.unlock();
    }

    /// Runs a command until it ends, takes too long, or `watch` finds a reason to end it.
    pub fn run(
        &self,
        mut command: Command,
        timeout: Span,
        mut watch: impl FnMut() -> Result<(), Reason>,
    ) -> Result<Exit, Reason> {
        let at_shell = || Error::at(gix::path::env::shell());
        command.stdin(Stdio::null());
        let mut group = Group::spawn(&mut command, &self.watchdogs).map_err(at_shell())?;
        let began = Instant::now();
        let mut pause = Duration::from_millis(1);
        loop {
            if let Some(status) = group.command.try_wait().map_err(at_shell())? {
                return Ok(Exit::Status(status));
            }
            watch()?;
            if began.elapsed().as_secs() >= timeout.0 {
                return Ok(Exit::TimedOut);
            }
            thread::sleep(pause);
            pause = pause.mul_f32(1.25).min(LONGEST_PAUSE);
        }
    }
}
