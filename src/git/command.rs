//! Running the `git` binary. Arguments never pass through a shell.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::io::Write;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::{Mutex, mpsc};
use std::thread;

use gix::bstr::ByteSlice;

use super::{Error, Result};
use crate::os;

/// The caller's variables that would change what our paths and refs mean.
const UNINHERITED: [&str; 5] = [
    "GIT_LITERAL_PATHSPECS",
    "GIT_GLOB_PATHSPECS",
    "GIT_NOGLOB_PATHSPECS",
    "GIT_ICASE_PATHSPECS",
    "GIT_NAMESPACE",
];

/// The variables that tie git to one repository, wherever it runs.
pub const REPOSITORY_VARIABLES: [&str; 4] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_COMMON_DIR",
    "GIT_INDEX_FILE",
];

#[must_use]
pub struct Git {
    pub(super) command: Command,
    /// The subcommand, for messages.
    pub(super) name: String,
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
        Self::of_program("git".as_ref(), folder, args)
    }

    pub(super) fn of_program<S: AsRef<OsStr>>(
        program: &OsStr,
        folder: &Path,
        args: impl IntoIterator<Item = S>,
    ) -> Self {
        let mut command = Command::new(program);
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
        Self::new(worktree, args).untied()
    }

    /// Without the caller's variables that name a repository.
    pub(super) fn untied(mut self) -> Self {
        for name in REPOSITORY_VARIABLES {
            self.command.env_remove(name);
        }
        self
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

    /// Gives paths on stdin, as `hash-object --stdin-paths` reads them.
    pub(super) fn quoted_paths(self, paths: impl IntoIterator<Item: AsRef<[u8]>>) -> Self {
        let mut input = Vec::new();
        for path in paths {
            let escaped = path
                .as_ref()
                .replace("\\", "\\\\")
                .replace("\"", "\\\"")
                .replace("\n", "\\n");
            input.extend([b"\"", &escaped[..], b"\"\n"].concat());
        }
        self.args(["--stdin-paths"]).stdin(input)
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

    /// Runs each, about as many at once as there are cores, and returns what each printed.
    pub(super) fn output_of_all(commands: Vec<Self>) -> Vec<Result<Output>> {
        let cores = thread::available_parallelism().map_or(1, usize::from);
        // With one to spare, a core is less often idle while the last commands end.
        let workers = (cores + 1).min(commands.len());
        let queue = Mutex::new(commands.into_iter().enumerate());
        let next = || queue.lock().ok()?.next();
        let (finished, outputs) = mpsc::channel();
        thread::scope(|scope| {
            for _ in 0..workers {
                scope.spawn(|| {
                    while let Some((position, command)) = next() {
                        let _ = finished.send((position, command.output()));
                    }
                });
            }
        });
        let mut outputs = Vec::from_iter(outputs.try_iter());
        outputs.sort_by_key(|(position, _)| *position);
        outputs.into_iter().map(|(_, output)| output).collect()
    }

    /// The same for commands that have to succeed, with their stdout.
    pub(super) fn run_all(commands: Vec<Self>) -> Vec<Result<Vec<u8>>> {
        let names = Vec::from_iter(commands.iter().map(|command| command.name.clone()));
        let outputs = Self::output_of_all(commands).into_iter().zip(names);
        outputs
            .map(|(output, name)| {
                let mut output = output?;
                let stdout = std::mem::take(&mut output.stdout);
                output.into_result(&name).map(|()| stdout)
            })
            .collect()
    }

    /// Starts it and does not wait. The receiver hears when it has ended.
    pub fn detach(mut self) -> mpsc::Receiver<()> {
        let (sender, ended) = mpsc::channel();
        os::detach(&mut self.command);
        if let Ok(mut child) = self
            .command
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
        {
            thread::spawn(move || child.wait().map(|_| sender.send(())));
        }
        ended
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
