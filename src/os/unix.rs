//! Processes on Linux and macOS.

use std::fs::File;
use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitCode, Stdio};
use std::thread;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process, kill_process_group, test_kill_process};

const WATCHDOG: &str = "trap '' TERM HUP; read _; kill -s TERM 0; sleep 2; kill -s KILL 0";
/// How long git gets to remove its lock files.
const GRACE: Duration = Duration::from_millis(100);

pub fn run_main(main: fn() -> ExitCode) -> ExitCode {
    main()
}

/// Keeps Ctrl-C from `command`, and lets [`stop`] reach whatever it starts.
pub fn set_apart(command: &mut Command) {
    command.process_group(0);
}

/// Readies a command that may outlive this one. Here it leaves the terminal by itself.
pub fn detach(_: &mut Command) {}

/// Without a terminal, ssh cannot ask for a passphrase, and neither Ctrl-C nor the end of a harness
/// reaches this process.
pub fn leave_terminal() {
    let _ = rustix::process::setsid();
}

/// Ends `child` and, if it was set apart, all that it has started.
pub fn stop(child: &mut Child) {
    let pid = Pid::from_child(child);
    let _ = kill_process_group(pid, Signal::TERM).or_else(|_| kill_process(pid, Signal::TERM));
    thread::sleep(GRACE);
    let _ = kill_process_group(pid, Signal::KILL);
    let _ = child.kill();
    let _ = child.wait();
}

pub fn parent_id() -> Option<u32> {
    Some(std::os::unix::process::parent_id())
}

pub fn is_alive(id: u32) -> bool {
    let id = id.try_into().ok().and_then(Pid::from_raw);
    id.is_some_and(|id| test_kill_process(id).is_ok())
}

/// A command with all that it starts. They end when this is dropped, or when this process ends.
///
/// Their process group is led by a watchdog, a shell that waits on a pipe from us and then ends the
/// group. The system closes that pipe however we end, so not even `kill -9` leaves any at work.
pub struct Group {
    pub command: Child,
    watchdog: Option<Child>,
}

impl Group {
    /// The watchdog keeps `lock` open until the whole group has ended.
    pub fn spawn(command: &mut Command, lock: &File) -> io::Result<Self> {
        let watchdog = Command::new(gix::path::env::shell())
            .args(["-c", WATCHDOG])
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(lock.try_clone()?)
            .stderr(Stdio::null())
            .spawn()?;
        Ok(Self {
            command: command.process_group(watchdog.id().cast_signed()).spawn()?,
            watchdog: Some(watchdog),
        })
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        let has_ended = matches!(self.command.try_wait(), Ok(Some(_)));
        if let Some(mut watchdog) = self.watchdog.take() {
            drop(watchdog.stdin.take());
            if has_ended {
                thread::spawn(move || watchdog.wait());
            } else {
                // Its work is saved next, so nothing may still be writing.
                let _ = watchdog.wait();
            }
        }
        let _ = self.command.kill();
        let _ = self.command.wait();
    }
}
