//! Running a git command that talks to a remote, which may never answer.

use std::io::Read;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread;
use std::time::{Duration, Instant};

use super::{Error, Git, Output, Result};
use crate::os;

/// How long to wait for more of a failed command's output, while something holds its pipes open.
const LAST_WORDS: Duration = Duration::from_secs(2);
const POLL: Duration = Duration::from_millis(100);

/// Who waits for a remote's answer.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Waiter {
    /// Someone at a terminal, whom git may ask for a password.
    Person,
    #[default]
    Program,
    /// A read, which at this time goes on with what it has.
    ReadUntil(Instant),
    /// Not even a dialog may be opened.
    Nobody,
}

impl Git {
    /// Runs it, and stops it once it has been silent for `patience` or its waiter has given up.
    pub fn over_network(mut self, waiter: Waiter, patience: Duration) -> Result<Output> {
        self.prepare_for(waiter);
        let mut child = self.spawn()?;
        let (sender, chunks) = mpsc::channel();
        forward(child.stdout.take(), Stream::Stdout, sender.clone());
        forward(child.stderr.take(), Stream::Stderr, sender);
        let mut output = Output {
            success: false,
            stdout: Vec::new(),
            stderr: Vec::new(),
        };
        let started = Instant::now();
        let mut last_output = started;
        loop {
            match chunks.recv_timeout(POLL) {
                Ok(chunk) => {
                    output.keep(chunk);
                    last_output = Instant::now();
                }
                Err(RecvTimeoutError::Disconnected) => break,
                // An ssh master or a credential daemon may keep the pipes open after git has gone.
                Err(RecvTimeoutError::Timeout) if child.try_wait()?.is_some() => break,
                Err(RecvTimeoutError::Timeout) => {}
            }
            if matches!(waiter, Waiter::ReadUntil(deadline) if Instant::now() >= deadline) {
                os::stop(&mut child);
                return Err(Error::TooSlow(self.name));
            }
            if last_output.elapsed() >= patience {
                os::stop(&mut child);
                return Err(Error::TimedOut {
                    command: self.name,
                    seconds: patience.as_secs(),
                    has_begun: last_output != started,
                });
            }
        }
        output.success = child.wait()?.success();
        if !output.success {
            // On a busy machine git can be gone before we have read why it failed.
            let last_moment = match waiter {
                Waiter::ReadUntil(deadline) => deadline.min(Instant::now() + LAST_WORDS),
                _ => Instant::now() + LAST_WORDS,
            };
            while let Some(left) = last_moment.checked_duration_since(Instant::now())
                && let Ok(chunk) = chunks.recv_timeout(left)
            {
                output.keep(chunk);
            }
        }
        Ok(output)
    }

    fn prepare_for(&mut self, waiter: Waiter) {
        self.command.env("LC_ALL", "C");
        if waiter != Waiter::Person {
            self.command
                .env("GIT_TERMINAL_PROMPT", "0")
                .env("GCM_INTERACTIVE", "never");
            // A group of its own lets ssh and the remote helpers be stopped with it.
            os::set_apart(&mut self.command);
        }
        if matches!(waiter, Waiter::ReadUntil(_) | Waiter::Nobody) {
            self.command.env("SSH_ASKPASS_REQUIRE", "never");
        }
        // A read keeps git's own, through which editors give a token without asking. An empty value
        // also overrides `core.askPass`.
        if waiter == Waiter::Nobody {
            self.command.env("GIT_ASKPASS", "");
        }
    }
}

#[derive(Clone, Copy)]
enum Stream {
    Stdout,
    Stderr,
}

impl Output {
    fn keep(&mut self, (stream, chunk): (Stream, Vec<u8>)) {
        match stream {
            Stream::Stdout => self.stdout.extend(chunk),
            Stream::Stderr => self.stderr.extend(chunk),
        }
    }
}

/// Sends what arrives on `pipe` from a thread of its own, until the pipe closes.
fn forward(
    pipe: Option<impl Read + Send + 'static>,
    stream: Stream,
    sender: Sender<(Stream, Vec<u8>)>,
) {
    let Some(mut pipe) = pipe else { return };
    thread::spawn(move || {
        let mut buffer = [0; 8192];
        while let Ok(read @ 1..) = pipe.read(&mut buffer) {
            let _ = sender.send((stream, buffer[..read].to_vec()));
        }
    });
}
