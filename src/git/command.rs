//! Running the `git` binary. Arguments never pass through a shell.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::io::{Read, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread;
use std::time::{Duration, Instant};

use super::{Error, Result};

/// The caller's variables that would change what our paths and refs mean.
const UNINHERITED: [&str; 5] = [
    "GIT_LITERAL_PATHSPECS",
    "GIT_GLOB_PATHSPECS",
    "GIT_NOGLOB_PATHSPECS",
    "GIT_ICASE_PATHSPECS",
    "GIT_NAMESPACE",
];

/// How long to wait for more of a failed command's output, while something holds its pipes open.
const LAST_WORDS: Duration = Duration::from_secs(2);

#[must_use]
pub struct Git {
    command: Command,
    /// The subcommand, for messages.
    name: String,
    input: Option<Vec<u8>>,
}

pub struct Output {
    pub success: bool,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

impl From<std::process::Output> for Output {
    fn from(output: std::process::Output) -> Self {
        Self {
            success: output.status.success(),
            stdout: output.stdout,
            stderr: output.stderr,
        }
    }
}

impl Output {
    /// A failure of `command`, unless it succeeded.
    pub fn into_result(self, command: &str) -> Result<()> {
        if self.success {
            return Ok(());
        }
        Err(Error::Command {
            command: command.to_owned(),
            said: self.said(),
        })
    }

    /// What git complained of, without its progress meters and advice.
    pub fn said(&self) -> String {
        let text = String::from_utf8_lossy(if self.stderr.is_empty() {
            &self.stdout
        } else {
            &self.stderr
        });
        let noise = |line: &str| {
            let meter =
                line.contains("% (") || line.contains(" objects: ") || line.contains("(delta ");
            line.is_empty()
                || meter
                || line.starts_with("hint:")
                || line.starts_with("Delta compression")
        };
        let lines = text
            .split(['\n', '\r'])
            .map(str::trim)
            .filter(|line| !noise(line));
        // Git's verdict on a push comes after all that the server's hook has to say.
        let kept = lines
            .enumerate()
            .filter(|(position, line)| *position < 12 || line.starts_with("! ["));
        kept.map(|(_, line)| line.trim_start_matches("fatal: "))
            .collect::<Vec<_>>()
            .join("\n")
    }
}

impl Git {
    pub(super) fn new<S: AsRef<OsStr>>(folder: &Path, args: impl IntoIterator<Item = S>) -> Self {
        let mut command = Command::new("git");
        command
            .args(args)
            .current_dir(folder)
            .env("GIT_OPTIONAL_LOCKS", "0");
        for name in UNINHERITED {
            command.env_remove(name);
        }
        let is_subcommand = |word: &Cow<'_, str>| !word.starts_with('-') && !word.contains('=');
        let mut words = command.get_args().map(OsStr::to_string_lossy);
        let name = words.find(is_subcommand).unwrap_or_default().into_owned();
        Self {
            command,
            name,
            input: None,
        }
    }

    /// A git command that runs in another worktree.
    pub fn elsewhere<S: AsRef<OsStr>>(worktree: &Path, args: impl IntoIterator<Item = S>) -> Self {
        let mut git = Self::new(worktree, args);
        git.command
            .env_remove("GIT_DIR")
            .env_remove("GIT_WORK_TREE")
            .env_remove("GIT_COMMON_DIR")
            .env_remove("GIT_INDEX_FILE");
        git
    }

    pub(super) fn tied_to(self, git_dir: &Path, top: &Path) -> Self {
        self.env("GIT_DIR", git_dir).env("GIT_WORK_TREE", top)
    }

    /// Names the repository only if git cannot find it from `top`, since the user's hooks and
    /// filters inherit the variables.
    pub(super) fn tied_unless_found(self, git_dir: &Path, top: &Path) -> Self {
        if top.join(".git").exists() {
            self
        } else {
            self.tied_to(git_dir, top)
        }
    }

    /// Ends the arguments with paths that are not globs. `--literal-pathspecs` would do the same,
    /// and pass to the user's hooks.
    pub(super) fn paths(self, paths: &[String]) -> Self {
        let literal = paths.iter().map(|path| format!(":(literal){path}"));
        self.args(["--"]).args(literal)
    }

    /// The same for any number of paths, which need not be text.
    pub(super) fn paths_on_stdin(self, paths: impl IntoIterator<Item: AsRef<[u8]>>) -> Self {
        let literal = paths
            .into_iter()
            .map(|path| [b":(literal)", path.as_ref()].concat());
        self.args(["--pathspec-from-file=-", "--pathspec-file-nul"])
            .list(literal)
    }

    /// Gives items on stdin, as git reads them with `-z`.
    pub(super) fn list(self, items: impl IntoIterator<Item: AsRef<[u8]>>) -> Self {
        let mut input = Vec::new();
        for item in items {
            input.extend(item.as_ref());
            input.push(0);
        }
        self.stdin(input)
    }

    /// Lets it take every lock that it would if the user had typed it.
    pub(super) fn with_all_locks(mut self) -> Self {
        self.command.env_remove("GIT_OPTIONAL_LOCKS");
        self
    }

    pub fn args<S: AsRef<OsStr>>(mut self, args: impl IntoIterator<Item = S>) -> Self {
        self.command.args(args);
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    pub fn stdin(mut self, input: impl Into<Vec<u8>>) -> Self {
        self.input = Some(input.into());
        self
    }

    /// Starts it, with its stdout and stderr piped.
    pub fn spawn(&mut self) -> Result<Child> {
        let stdin = if self.input.is_some() {
            Stdio::piped()
        } else {
            Stdio::null()
        };
        let spawned = self
            .command
            .stdin(stdin)
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn();
        let mut child =
            spawned.map_err(|error| self.failure(format!("cannot run git: {error}")))?;
        if let (Some(mut pipe), Some(input)) = (child.stdin.take(), self.input.take()) {
            // If git stops reading, its exit status tells why.
            thread::spawn(move || pipe.write_all(&input));
        }
        Ok(child)
    }

    /// Waits for what [`Self::spawn`] started, and returns its stdout if it succeeded.
    pub fn finish(&self, child: Child) -> Result<Vec<u8>> {
        let output = Output::from(child.wait_with_output()?);
        if output.success {
            Ok(output.stdout)
        } else {
            Err(self.failure(output.said()))
        }
    }

    pub fn run(mut self) -> Result<Vec<u8>> {
        let child = self.spawn()?;
        self.finish(child)
    }

    /// All that it printed, whether or not it succeeded.
    pub(super) fn output(mut self) -> Result<Output> {
        Ok(self.spawn()?.wait_with_output()?.into())
    }

    /// The output as one value, such as an id.
    pub(super) fn parsed<T: std::str::FromStr>(mut self) -> Result<T> {
        let child = self.spawn()?;
        let stdout = self.finish(child)?;
        let text = String::from_utf8_lossy(&stdout);
        let value = text.trim_end_matches('\n').parse();
        value.map_err(|_| self.failure(format!("it printed '{text}'")))
    }

    pub fn text(self) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.run()?)
            .trim_end_matches('\n')
            .to_owned())
    }

    /// The items of an output that `-z` has separated.
    pub fn items(self) -> Result<Vec<String>> {
        Ok(self
            .text()?
            .split('\0')
            .filter(|item| !item.is_empty())
            .map(str::to_owned)
            .collect())
    }

    /// Runs it for its effect alone.
    pub fn check(self) -> Result<()> {
        self.run().map(drop)
    }

    /// The output as one value, such as an id, if the command succeeds and prints one.
    pub fn value<T: std::str::FromStr>(self) -> Option<T> {
        self.parsed().ok()
    }

    pub fn succeeds(self) -> bool {
        self.run().is_ok()
    }

    /// Starts it and does not wait.
    pub fn detach(mut self) {
        if let Ok(mut child) = self
            .command
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
        {
            thread::spawn(move || child.wait());
        }
    }

    /// Runs a command that talks to a remote, and stops it once it has been silent for
    /// `idle_timeout`.
    pub fn over_network(mut self, idle_timeout: Duration, may_prompt: bool) -> Result<Output> {
        self.command.env("LC_ALL", "C");
        if !may_prompt {
            self.command
                .env("GIT_TERMINAL_PROMPT", "0")
                .env("GCM_INTERACTIVE", "never");
            // A group of its own lets ssh and the remote helpers be stopped with it.
            #[cfg(unix)]
            std::os::unix::process::CommandExt::process_group(&mut self.command, 0);
        }
        let mut child = self.spawn()?;
        let (sender, chunks) = mpsc::channel();
        forward(child.stdout.take(), Stream::Stdout, sender.clone());
        forward(child.stderr.take(), Stream::Stderr, sender);
        let mut stdout = Vec::new();
        let mut stderr = Vec::new();
        let mut keep = |(stream, chunk): (Stream, Vec<u8>)| match stream {
            Stream::Stdout => stdout.extend(chunk),
            Stream::Stderr => stderr.extend(chunk),
        };
        let mut last_output = Instant::now();
        loop {
            match chunks.recv_timeout(Duration::from_millis(100)) {
                Ok(chunk) => {
                    keep(chunk);
                    last_output = Instant::now();
                }
                Err(RecvTimeoutError::Disconnected) => break,
                // An ssh master or a credential daemon may keep the pipes open after git has gone.
                Err(RecvTimeoutError::Timeout) if child.try_wait()?.is_some() => break,
                Err(RecvTimeoutError::Timeout) if last_output.elapsed() < idle_timeout => {}
                Err(RecvTimeoutError::Timeout) => {
                    stop(&mut child);
                    return Err(Error::TimedOut {
                        command: self.name,
                        seconds: idle_timeout.as_secs(),
                    });
                }
            }
        }
        let success = child.wait()?.success();
        if !success {
            // On a busy machine git can be gone before we have read why it failed.
            let ended = Instant::now();
            while let Some(left) = LAST_WORDS.checked_sub(ended.elapsed())
                && let Ok(chunk) = chunks.recv_timeout(left)
            {
                keep(chunk);
            }
        }
        Ok(Output {
            success,
            stdout,
            stderr,
        })
    }

    fn failure(&self, said: String) -> Error {
        Error::Command {
            command: self.name.clone(),
            said,
        }
    }
}

/// The items of an output that `-z` has separated, which need not be text.
pub(super) fn split_items(listing: &[u8]) -> impl Iterator<Item = &[u8]> {
    let items = listing.split(|byte| *byte == 0);
    items.filter(|item| !item.is_empty())
}

#[derive(Clone, Copy)]
enum Stream {
    Stdout,
    Stderr,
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

fn stop(child: &mut Child) {
    // SIGTERM first, on which git removes its lock files.
    #[cfg(unix)]
    {
        use rustix::process::{Pid, Signal, kill_process, kill_process_group};
        let pid = Pid::from_child(child);
        let _ = kill_process_group(pid, Signal::TERM).or_else(|_| kill_process(pid, Signal::TERM));
        thread::sleep(Duration::from_millis(100));
    }
    let _ = child.kill();
    let _ = child.wait();
}
