//! Scratch repositories, and timing a process in one.

use std::fmt::Write as _;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Instant;

pub const BINARY: &str = env!("CARGO_BIN_EXE_git-handoff");
const TASKS_AN_IMPORT: usize = 25_000;

pub struct Repo {
    pub path: PathBuf,
    pub home: tempfile::TempDir,
}

impl Repo {
    pub fn new() -> Self {
        let home = tempfile::tempdir().unwrap();
        let config = "[user]\nname = Bench\nemail = b@example.invalid\n\
            [gc]\nauto = 0\n[handoff]\nbackground = false\n[init]\ndefaultBranch = main\n";
        std::fs::write(home.path().join(".gitconfig"), config).unwrap();
        let repo = Self {
            path: home.path().join("project"),
            home,
        };
        std::fs::create_dir(&repo.path).unwrap();
        repo.run("git", "init");
        repo.run("git", "commit --allow-empty -m Start");
        repo
    }

    /// A ledger of `tasks` tasks, of which the first `open` are pending.
    pub fn with_ledger(tasks: usize, open: usize) -> Self {
        let repo = Self::new();
        let mut random = fastrand::Rng::with_seed(1);
        let mut time = 0.0;
        for first in (0..tasks).step_by(TASKS_AN_IMPORT) {
            let numbers = first..tasks.min(first + TASKS_AN_IMPORT);
            let page: String = numbers.map(|n| entry(&mut random, n, n < open)).collect();
            repo.put("page.md", &page);
            time += repo.run(BINARY, "import ../page.md");
        }
        println!("\nimport of {tasks} tasks: {time:.0} ms");
        repo
    }

    /// Writes a file beside the work tree.
    pub fn put(&self, name: &str, content: &str) {
        std::fs::write(self.home.path().join(name), content).unwrap();
    }

    /// Syncs with a new remote, which is a folder.
    pub fn share(&self) {
        self.run("git", "init --bare ../remote");
        self.run("git", "remote add origin ../remote");
        self.run(BINARY, "init");
    }

    pub fn another_clone(&self) -> Self {
        let clone = Self::new();
        clone.run(
            "git",
            &format!(
                "remote add origin {}",
                self.home.path().join("remote").display()
            ),
        );
        clone.run(BINARY, "init");
        clone
    }

    pub fn command(&self, program: &str, args: &str) -> Command {
        let mut command = Command::new(program);
        command
            .args(args.split(' '))
            .current_dir(&self.path)
            .env_clear()
            .stdin(Stdio::null());
        command
            .env("HOME", self.home.path())
            .env("PATH", path_with_binary())
            .env("HANDOFF_AGENT", "bench");
        command
    }

    pub fn output(&self, program: &str, args: &str) -> String {
        let output = self.command(program, args).output().unwrap();
        assert!(
            output.status.success(),
            "{program} {args}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8(output.stdout).unwrap()
    }

    /// Runs a command, and returns its milliseconds.
    pub fn run(&self, program: &str, args: &str) -> f64 {
        let started = Instant::now();
        self.output(program, args);
        started.elapsed().as_secs_f64() * 1000.0
    }

    pub fn fast_import(&self, stream: &str) {
        let file = self.home.path().join("stream");
        std::fs::write(&file, stream).unwrap();
        let mut import = self.command("git", "fast-import --quiet --force");
        import.stdin(std::fs::File::open(file).unwrap());
        assert!(import.status().unwrap().success());
    }

    /// Peak memory in MB, where GNU time is installed.
    pub fn memory(&self, args: &str) -> Option<u64> {
        let output = self
            .command("/usr/bin/time", &format!("-f %M {BINARY} {args}"))
            .output()
            .ok()?;
        let report = String::from_utf8(output.stderr).ok()?;
        let kilobytes: u64 = report.lines().last()?.parse().ok()?;
        Some(kilobytes / 1024)
    }
}

/// So that `git handoff` runs the binary that is being timed.
fn path_with_binary() -> std::ffi::OsString {
    let own = std::path::Path::new(BINARY).parent().unwrap().to_owned();
    let rest = std::env::var_os("PATH").unwrap();
    std::env::join_paths([own].into_iter().chain(std::env::split_paths(&rest))).unwrap()
}

/// An entry of HANDOFF.md, with four steps.
pub fn entry(random: &mut fastrand::Rng, number: usize, is_open: bool) -> String {
    let mark = if is_open { ' ' } else { 'x' };
    let mut entry = format!(
        "## 2020-01-05 - {}\nState:\n- [{mark}] In progress\n- [{mark}] Completed\n\
         Task: id=item-{number}\nSteps:\n",
        words(random, 6)
    );
    for _ in 0..4 {
        writeln!(entry, "- [{mark}] {}", words(random, 6)).unwrap();
    }
    entry + "Status: New.\n"
}

/// Made-up words, of which a few are common and most are rare.
pub fn words(random: &mut fastrand::Rng, count: usize) -> String {
    let mut words: Vec<String> = Vec::new();
    for _ in 0..count {
        let hex = format!("{:x}", 4096 + 20_000_f64.powf(random.f64()) as u32);
        words.push(hex.bytes().map(|c| char::from(b'a' + c % 26)).collect());
    }
    words.join(" ")
}

pub fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}
