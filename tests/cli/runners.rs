//! Scripts that stand in for agents, for the tests of `run`.

use std::process::Child;

use crate::support::{Ran, Repo, Value, each, finish};

/// Gives a script its task's `$name` and its `$turn` at that task, and keeps its prompt.
const PRELUDE: &str = r#"#!/bin/sh
name=$(sed -n '/^# The task/{n;s/ //g;p;}' "$1")
echo "$0" >>"$HOME/$name.turns"
turn=$(grep -c . "$HOME/$name.turns")
cp "$1" "$HOME/$name.$turn.prompt"
finish() { echo "$name" >"$name.txt" && git add -A && git commit -qm "Finish $name"; }
signal() { kill -s "$1" "$(cat "$HOME/$(git config test.clone).pid")"; }
await() { until test -e "$HOME/$1"; do sleep 0.05; done; }
"#;

impl Repo {
    pub fn runner(&self, name: &str, script: &str) {
        self.write(&format!("../{name}.sh"), &format!("{PRELUDE}{script}\n"));
        self.git(&format!(
            "config handoff.runner.{name}.command '~/{name}.sh'"
        ));
    }

    /// Adds a task that is done when `NAME.txt` stands beside those of the tasks that it needs.
    pub fn part(&self, name: &str, needs: &[&str]) {
        let files = needs.iter().chain([&name]);
        let tests = Vec::from_iter(files.map(|file| format!("test -f {file}.txt")));
        let needs = String::from_iter(needs.iter().map(|need| format!(" --needs {need}")));
        let verify = tests.join(" && ");
        self.ok(&format!(
            "add {name} --alias {name} --verify '{verify}'{needs}"
        ));
    }

    fn run_command(&self, flags: &str) -> std::process::Command {
        let clone = self.path.file_name().unwrap().display();
        self.git(&format!("config test.clone {clone}"));
        let mut command = self.command("sh", "-c");
        command.arg(format!(
            "echo $$ >~/{clone}.pid; exec git-handoff run --into night {flags}"
        ));
        command
    }

    pub fn start_run(&self, flags: &str) -> Child {
        self.run_command(flags).spawn().unwrap()
    }

    pub fn run_as_text(&self, flags: &str) -> Ran {
        finish(&mut self.run_command(flags), "")
    }

    #[track_caller]
    pub fn runs(&self, code: i32, flags: &str) -> Value {
        let ran = self.run_as_text(&format!("--json {flags}"));
        assert_eq!(ran.code, code, "{flags}: {}{}", ran.out, ran.err);
        serde_json::from_str(&ran.out).unwrap_or_default()
    }

    pub fn prompt(&self, task: &str, turn: usize) -> String {
        self.read(&format!("../{task}.{turn}.prompt"))
    }

    /// How often a runner has been started on a task.
    pub fn turns(&self, task: &str) -> usize {
        let turns = std::fs::read_to_string(self.home.path().join(format!("{task}.turns")));
        turns.unwrap_or_default().lines().count()
    }

    /// The titles of the merges on `night`, sorted.
    pub fn merges(&self) -> Vec<String> {
        let log = self.git("log --first-parent --merges --format=%s night");
        let mut titles = Vec::from_iter(log.lines().map(|line| line.replace("Merge: ", "")));
        titles.sort();
        titles
    }

    pub fn open_titles(&self) -> Vec<String> {
        each(&self.ok("list")["tasks"], "title")
    }

    pub fn worktree_count(&self) -> usize {
        self.git("worktree list").lines().count()
    }
}

/// A project with the task `a` and the runner `agent`.
pub fn with_one_task(script: &str) -> Repo {
    let repo = Repo::new();
    repo.part("a", &[]);
    repo.runner("agent", script);
    repo
}

/// The exit code of a process that a signal has ended.
pub const KILLED: i32 = -1;

pub fn aliases(result: &Value, group: &str) -> Vec<String> {
    let mut aliases = each(&result[group], "alias");
    aliases.sort();
    aliases
}
