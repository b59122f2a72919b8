//! Processes on Windows. `unix.rs` says what each function is for.

use std::fs::File;
use std::io;
use std::os::windows::io::AsRawHandle;
use std::os::windows::process::CommandExt;
use std::process::{Child, Command, ExitCode};
use std::thread;
use std::time::Duration;

use win32job::{ExtendedLimitInfo, Job};
use windows_sys::Win32::Foundation::{HANDLE_FLAG_INHERIT, SetHandleInformation};
use windows_sys::Win32::System::JobObjects::TerminateJobObject;
use windows_sys::Win32::System::Threading::{CREATE_NEW_PROCESS_GROUP, CREATE_NO_WINDOW};

/// The main thread has 1 MiB here, and this much on Linux and macOS.
const STACK: usize = 8 << 20;

pub fn run_main(main: fn() -> ExitCode) -> ExitCode {
    // Every child would inherit our streams beside its own. A harness that reads our output to its
    // end would then wait for the sync in the background too.
    let streams = [
        io::stdin().as_raw_handle(),
        io::stdout().as_raw_handle(),
        io::stderr().as_raw_handle(),
    ];
    for stream in streams {
        // SAFETY: it changes a flag of a handle, and fails if the handle is not valid.
        unsafe { SetHandleInformation(stream, HANDLE_FLAG_INHERIT, 0) };
    }
    match thread::Builder::new().stack_size(STACK).spawn(main) {
        Ok(thread) => thread.join().unwrap_or(ExitCode::FAILURE),
        Err(_) => main(),
    }
}

pub fn set_apart(command: &mut Command) {
    detach(command);
}

/// It gets a console of its own, which nobody sees.
pub fn detach(command: &mut Command) {
    command.creation_flags(CREATE_NEW_PROCESS_GROUP | CREATE_NO_WINDOW);
}

/// Whoever started this process has done that, with [`detach`].
pub fn leave_terminal() {}

/// The `git` on the PATH only starts the real one, so ending that alone would end nothing.
pub fn stop(child: &mut Child) {
    let tree = ["/T", "/F", "/PID", &child.id().to_string()];
    let _ = Command::new("taskkill").args(tree).output();
    let _ = child.kill();
    let _ = child.wait();
}

/// The standard library does not tell.
pub fn parent_id() -> Option<u32> {
    None
}

/// With no [`parent_id`], any id is that of another system's process.
pub fn is_alive(_: u32) -> bool {
    true
}

/// A job object, whose processes the system ends when our handle to it closes.
pub struct Group {
    pub command: Child,
    job: Option<Job>,
}

impl Group {
    /// They end at once when this process does, so the next run has no lock to wait for.
    pub fn spawn(command: &mut Command, _lock: &File) -> io::Result<Self> {
        let mut limits = ExtendedLimitInfo::new();
        let job = Job::create_with_limit_info(limits.limit_kill_on_job_close())?;
        set_apart(command);
        let mut group = Self {
            command: command.spawn()?,
            job: None,
        };
        job.assign_process(group.command.as_raw_handle() as isize)?;
        group.job = Some(job);
        Ok(group)
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        if let Some(job) = &self.job {
            // SAFETY: the handle stays open for as long as `job` lives.
            unsafe { TerminateJobObject(job.handle() as _, 1) };
            // Its work is saved next, so nothing may still be writing.
            for _ in 0..200 {
                if job.query_process_id_list().unwrap_or_default().is_empty() {
                    break;
                }
                thread::sleep(Duration::from_millis(10));
            }
        }
        let _ = self.command.kill();
        let _ = self.command.wait();
    }
}
