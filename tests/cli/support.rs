use std::io::Write;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;

pub use serde_json::{Value, json};

pub const BINARY: &str = env!("CARGO_BIN_EXE_git-handoff");
pub const ROOT: Root = Root;
pub const LEDGER: &str = "refs/handoff/ledger";
pub const SECRET: &str = "tulip-4471-anvil";
pub const BRIEF: &str = "--field 'task-summary=Resend failed webhook deliveries' --field \
    'current-context=See `src/retry.rs`' --field constraints=None --field 'success-criteria=3 \
    tests pass'";
pub const REQUEST: &str = "--field what-was-done=Queue --field 'whats-needed=Review stored \
    bodies' --field context=None --field artifacts=None";

/// The variables without which Windows starts no program, or makes no temporary file.
const OF_WINDOWS: [&str; 5] = ["SYSTEMROOT", "COMSPEC", "PATHEXT", "TEMP", "TMP"];

/// Prints as the top folder of this project.
pub struct Root;

impl std::fmt::Display for Root {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        for_shell(env!("CARGO_MANIFEST_DIR").as_ref())
            .display()
            .fmt(f)
    }
}

/// A path that can stand in a script, where a backslash would not survive.
fn for_shell(path: &Path) -> PathBuf {
    path.to_str().unwrap().replace(MAIN_SEPARATOR, "/").into()
}

#[derive(Clone)]
pub struct Repo {
    pub home: Arc<tempfile::TempDir>,
    pub path: PathBuf,
    env: Vec<(String, String)>,
}

pub struct Ran {
    pub code: i32,
    pub out: String,
    pub err: String,
}

impl Repo {
    /// A folder that is no repository yet.
    pub fn folder() -> Self {
        let home = Arc::new(tempfile::tempdir().unwrap());
        let config = "[user]\nname = Tester\nemail = t@example.invalid\n\
            [init]\ndefaultBranch = main\n\
             [gc]\nautoDetach = false\n[handoff]\nbackground = false\n";
        std::fs::write(home.path().join(".gitconfig"), config).unwrap();
        Self {
            path: PathBuf::new(),
            home,
            env: Vec::new(),
        }
        .at("project")
    }

    pub fn init(flags: &str) -> Self {
        let repo = Self::folder();
        repo.git(&format!("init {flags}"));
        repo.commit("src/retry.rs", "// queue\n", "Start the project");
        repo
    }

    pub fn new() -> Self {
        Self::init("")
    }

    /// A bare remote and two clones that have joined it.
    pub fn team() -> [Self; 3] {
        let server = Self::new().cloned("server", "--bare");
        [server.joined("a"), server.joined("b"), server]
    }

    /// The same, with a remote that checks each push.
    pub fn guarded_team() -> [Self; 3] {
        let [a, b, server] = Self::team();
        server.sh("git handoff hook install --server; git config handoff.pushPolicy true");
        [a, b, server]
    }

    pub fn real_home(&self) -> PathBuf {
        for_shell(&dunce::canonicalize(self.home.path()).unwrap())
    }

    /// Another folder under the same home.
    pub fn at(&self, name: &str) -> Self {
        let path = for_shell(&self.real_home().join(name));
        std::fs::create_dir_all(&path).unwrap();
        Self {
            path,
            ..self.clone()
        }
    }

    pub fn cloned(&self, name: &str, flags: &str) -> Self {
        let clone = self.at(name);
        clone.git(&format!("clone {flags} file://{} .", self.path.display()));
        clone
    }

    pub fn joined(&self, name: &str) -> Self {
        let clone = self.cloned(name, "");
        clone.ok("init --remote origin");
        clone
    }

    pub fn worktree(&self, name: &str) -> Self {
        self.git(&format!("worktree add ../{name}"));
        self.at(name)
    }

    pub fn env(&self, name: &str, value: &str) -> Self {
        Self {
            env: [self.env.clone(), vec![(name.into(), value.into())]].concat(),
            ..self.clone()
        }
    }

    pub fn by(&self, name: &str) -> Self {
        self.env("HANDOFF_AGENT", name)
    }

    pub fn command(&self, program: &str, args: &str) -> Command {
        let mut folders = vec![Path::new(BINARY).parent().unwrap().to_owned()];
        folders.extend(std::env::split_paths(&std::env::var_os("PATH").unwrap()));
        let mut command = Command::new(program);
        command
            .args(shlex::split(args).unwrap())
            .current_dir(&self.path)
            .env_clear();
        if cfg!(windows) {
            let kept = OF_WINDOWS.map(|name| (name, std::env::var_os(name).unwrap_or_default()));
            command.envs(kept).env("USERPROFILE", self.real_home());
            // Otherwise `ln -s` makes a copy.
            command.env("MSYS", "winsymlinks:nativestrict");
        }
        command
            .env("PATH", std::env::join_paths(folders).unwrap())
            .env("HOME", self.real_home())
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .envs(self.env.clone());
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command
    }

    pub fn run(&self, program: &str, args: &str, stdin: &str) -> Ran {
        finish(&mut self.command(program, args), stdin)
    }

    pub fn sh(&self, script: &str) -> String {
        let ran = finish(self.command("bash", "-ec").arg(script), "");
        assert_eq!(ran.code, 0, "{script}: {}{}", ran.out, ran.err);
        ran.out.trim().to_owned()
    }

    pub fn git(&self, args: &str) -> String {
        self.sh(&format!("git {args}"))
    }

    pub fn feed(&self, args: &str, stdin: &str) -> Ran {
        self.run(BINARY, args, stdin)
    }

    #[track_caller]
    pub fn exits(&self, code: i32, args: &str) -> Value {
        let ran = self.feed(&format!("--json {args}"), "");
        assert_eq!(ran.code, code, "{args}: {}{}", ran.out, ran.err);
        serde_json::from_str(&ran.out).unwrap()
    }

    #[track_caller]
    pub fn ok(&self, args: &str) -> Value {
        self.exits(0, args)
    }

    /// Checks that a command is refused with these words, and writes nothing of its own.
    #[track_caller]
    pub fn refuses(&self, code: i32, args: &str, words: &str) {
        let before = self.tip();
        has(&self.exits(code, args)["error"], words);
        let took_in = || {
            self.git(&format!("reflog -1 --format=%gs {LEDGER}"))
                .starts_with("sync with")
        };
        assert!(
            self.tip() == before || took_in(),
            "{args} changed the ledger"
        );
    }

    #[track_caller]
    pub fn text(&self, args: &str) -> String {
        let ran = self.feed(args, "");
        assert_eq!(ran.code, 0, "{args}: {}", ran.err);
        ran.out
    }

    /// Runs a harness's hook, and returns what it prints for the model.
    #[track_caller]
    pub fn hook(&self, harness: &str, name: &str, payload: Value) -> String {
        let ran = self.feed(
            &format!("hook {name} --harness {harness}"),
            &payload.to_string(),
        );
        assert_eq!((ran.code, ran.err.as_str()), (0, ""));
        ran.out
    }

    #[track_caller]
    pub fn assert_sound(&self) {
        assert_eq!(self.ok("doctor")["problems"], json!([]));
    }

    pub fn tip(&self) -> String {
        self.run("git", &format!("rev-parse -q --verify {LEDGER}"), "")
            .out
            .trim()
            .to_owned()
    }

    /// Whether a ref or a reflog leads to `text`, or a reflog's message has it.
    pub fn holds(&self, text: &str) -> bool {
        let reached = self.sh(
            "git rev-list --all --reflog --objects --no-object-names | git cat-file --batch
             git reflog --all --format=%gs",
        );
        reached.contains(text)
    }

    /// What `git status` shows, with every mode and id, and each file's kind and content.
    pub fn work(&self) -> String {
        self.sh("git rev-parse -q --verify HEAD || true
             git status --porcelain=v2 -uall --no-renames |
                sed -E '/^1 .D .* e69de29/s/ 1[0-7]{5}//g' # An empty entry keeps no mode.
             find . -name .git -prune -o -type f -exec cksum {} + | sort
             find . -name .git -prune -o -type f -perm -100 -print | sort
             find . -name .git -prune -o -type l -print -exec readlink {} ';' | sort")
    }

    pub fn task(&self, name: &str) -> Value {
        self.ok(&format!("show {name}"))["task"].take()
    }

    pub fn titles(&self) -> Vec<String> {
        let mut titles = each(&self.ok("list --all")["tasks"], "title");
        titles.sort();
        titles
    }

    pub fn write(&self, path: &str, text: &str) {
        let file = self.path.join(path);
        std::fs::create_dir_all(file.parent().unwrap()).unwrap();
        std::fs::write(&file, text).unwrap();
        #[cfg(unix)]
        if text.starts_with("#!") {
            use std::os::unix::fs::PermissionsExt;
            std::fs::set_permissions(file, PermissionsExt::from_mode(0o755)).unwrap();
        }
    }

    pub fn read(&self, path: &str) -> String {
        std::fs::read_to_string(self.path.join(path)).unwrap()
    }

    pub fn commit(&self, path: &str, text: &str, message: &str) -> String {
        self.write(path, text);
        self.sh(&format!(
            "git add {path}; git commit -qm '{message}'; git rev-parse HEAD"
        ))
    }

    /// Commits by hand on top of the ledger, whose files `script` has changed.
    pub fn tamper(&self, script: &str) {
        self.sh(&format!(
            "export GIT_DIR=$(git rev-parse --absolute-git-dir); cd $(mktemp -d ~/tampered.XXXXXX)
             export GIT_WORK_TREE=$PWD GIT_INDEX_FILE=$PWD.index
             git read-tree {LEDGER}; git checkout-index -a; {script}
             git add -A; \
             git update-ref {LEDGER} $(git commit-tree -p {LEDGER} -m tampered $(git write-tree))"
        ));
    }
}

pub fn finish(command: &mut Command, stdin: &str) -> Ran {
    let mut child = command.spawn().unwrap();
    let _ = child.stdin.take().unwrap().write_all(stdin.as_bytes());
    let output = child.wait_with_output().unwrap();
    let [out, err] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    Ran {
        code: output.status.code().unwrap_or(-1),
        out,
        err,
    }
}

#[track_caller]
pub fn has(whole: &(impl ToString + ?Sized), part: &str) {
    assert!(
        whole.to_string().contains(part),
        "{part:?} is not in {}",
        whole.to_string()
    );
}

pub fn text(value: &Value) -> String {
    value
        .as_str()
        .map_or_else(|| value.to_string(), str::to_owned)
}

pub fn each(list: &Value, key: &str) -> Vec<String> {
    list.as_array()
        .unwrap()
        .iter()
        .map(|item| text(&item[key]))
        .collect()
}

pub fn together<T: Send>(count: usize, work: impl Fn(usize) -> T + Sync) -> Vec<T> {
    let work = &work;
    std::thread::scope(|scope| {
        let threads: Vec<_> = (0..count).map(|n| scope.spawn(move || work(n))).collect();
        threads
            .into_iter()
            .map(|thread| thread.join().unwrap())
            .collect()
    })
}

/// How often a randomised test repeats: briefly, unless the variable asks for more.
pub fn rounds(variable: &str, usual: u64) -> u64 {
    std::env::var(variable).map_or(usual, |rounds| rounds.parse().unwrap())
}

/// A HANDOFF.md of `count` pending entries.
pub fn page(count: usize) -> String {
    let entry = |n| {
        format!(
            "## 2026-01-05 - Module {n}\n\nState:\n\n- [ ] In progress\n- [ ] Completed\n\nTask: \
             id=item-{n}\n\nSteps:\n\n- [ ] Part {n}\n\nStatus: New.\n\n"
        )
    };
    (0..count).map(entry).collect()
}

/// Says that this test is skipped for lack of something. The test harness hides what `eprintln!`
/// prints, so it goes to stderr directly.
pub fn skipped(lacking: &str) {
    let thread = std::thread::current();
    let test = thread.name().unwrap_or("a test");
    let line = format!("skipped {test}: it needs {lacking}\n");
    std::io::stderr().write_all(line.as_bytes()).unwrap();
}

/// Whether a program is on the PATH. If not, the test that asks is reported as skipped.
pub fn is_installed(program: &str) -> bool {
    let path = std::env::var_os("PATH").unwrap();
    let file = format!("{program}{}", std::env::consts::EXE_SUFFIX);
    let found = std::env::split_paths(&path).any(|folder| folder.join(&file).is_file());
    if !found {
        skipped(program);
    }
    found
}
