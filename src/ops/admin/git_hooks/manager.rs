//! The tools that manage a repository's hooks. We write nothing of theirs, and say what to add.

use std::fmt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use serde_json::json;

use super::hook::Hook;
use super::scripts::{self, BY_PRE_COMMIT};
use crate::git::Repo;
use crate::model::text::listed;

const PRE_COMMIT_SETTINGS: &str = ".pre-commit-config.yaml";

pub enum Manager {
    /// `core.hooksPath` names this folder of scripts.
    Folder(String),
    /// With the folder of the user's scripts.
    Husky(String),
    /// With the file of its settings.
    Lefthook(String),
    PreCommit,
}

/// What to add by hand.
pub struct Advice {
    pub file: String,
    pub line: String,
    /// All that comes before the line.
    lead: String,
}

impl fmt::Display for Advice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.lead, self.line)
    }
}

impl Manager {
    pub fn find(repo: &Repo) -> Option<Self> {
        if let Some(path) = repo.config("core.hooksPath")
            && !path.is_empty()
            && !repo.runs_own_hooks()
        {
            return Some(match path.split_once(".husky") {
                Some((above, _)) => Self::Husky(format!("{above}.husky")),
                None => Self::Folder(path),
            });
        }
        let top = repo.work_dir().ok()?;
        let own = scripts::paths_in(&scripts::folder(repo));
        let wrote_one = |mark| own.iter().any(|path| scripts::text_of(path).contains(mark));
        if let Some(file) = lefthook_settings(top).into_iter().next() {
            Some(Self::Lefthook(file))
        } else if wrote_one("lefthook") {
            Some(Self::Lefthook("lefthook.yml".to_owned()))
        } else if top.join(PRE_COMMIT_SETTINGS).exists() || wrote_one(BY_PRE_COMMIT) {
            Some(Self::PreCommit)
        } else {
            None
        }
    }

    pub fn advice(&self, repo: &Repo, hook: Hook) -> Advice {
        let then = self.how_to_install(hook);
        let (file, line, lead) = match self {
            Self::Folder(folder) | Self::Husky(folder) => {
                let file = format!("{folder}/{hook}");
                let lead = format!("above any other command, add this line to {file}");
                (file, hook.line_among_others(), lead)
            }
            Self::Lefthook(file) => (
                file.clone(),
                lefthook_line(hook, file),
                format!("add this line to the commands of {hook} in {file}, then {then}"),
            ),
            Self::PreCommit => {
                let file = PRE_COMMIT_SETTINGS.to_owned();
                let mut lead = format!("add this line to the repos in {file}, then {then}");
                let settings = scripts::text_of(&self.settings(repo, hook)[0]);
                if hook != Hook::PreCommit && !settings.contains("default_stages") {
                    let stage = stage(Hook::PreCommit);
                    lead += &format!(
                        " (with `default_stages: [{stage}]` there, or its other entries run then too)"
                    );
                }
                (file, pre_commit_line(hook), lead)
            }
        };
        let tool = match self {
            Self::Folder(_) => "core.hooksPath",
            Self::Husky(_) => "husky",
            Self::Lefthook(_) => "lefthook",
            Self::PreCommit => "pre-commit",
        };
        let lead = format!("{tool} manages the hooks; {lead}");
        Advice { file, line, lead }
    }

    /// What makes a push upload the content of Git LFS.
    pub fn how_to_run_lfs(&self) -> String {
        match self {
            Self::Folder(folder) | Self::Husky(folder) => {
                format!(
                    "add `git lfs pre-push \"$@\"` to {folder}/pre-push, below git-handoff's line"
                )
            }
            Self::Lefthook(file) => {
                format!("give {file} a pre-push hook and no skip_lfs, then run `lefthook install`")
            }
            Self::PreCommit => "run `pre-commit uninstall -t pre-push`, `git lfs update` and \
                                `pre-commit install -t pre-push`"
                .to_owned(),
        }
    }

    /// What makes git run the manager for a hook.
    pub fn how_to_install(&self, hook: Hook) -> String {
        match self {
            Self::Folder(folder) => format!("run `chmod +x {folder}/{hook}`"),
            Self::Husky(_) => "run `npx husky`".to_owned(),
            Self::Lefthook(_) => "run `lefthook install`".to_owned(),
            Self::PreCommit => format!("run `pre-commit install -t {hook}`"),
        }
    }

    /// Whether the script that git runs for a hook hands over to this manager.
    pub fn is_run_by(&self, script: &str) -> bool {
        match self {
            Self::Folder(_) | Self::Husky(_) => true,
            Self::Lefthook(_) => script.contains("lefthook"),
            Self::PreCommit => script.contains(BY_PRE_COMMIT),
        }
    }

    /// The files that may say what it runs for a hook.
    pub fn settings(&self, repo: &Repo, hook: Hook) -> Vec<PathBuf> {
        let top = repo.work_dir().unwrap_or(repo.common_dir());
        match self {
            Self::Folder(_) => vec![repo.hooks_folder().join(hook.as_str())],
            Self::Husky(folder) => vec![top.join(folder).join(hook.as_str())],
            Self::Lefthook(_) => {
                let mut files = scripts::paths_in(&top.join(".lefthook").join(hook.as_str()));
                files.extend(lefthook_settings(top).iter().map(|file| top.join(file)));
                files
            }
            Self::PreCommit => vec![top.join(PRE_COMMIT_SETTINGS)],
        }
    }
}

/// Those that the project has, the shared one first.
fn lefthook_settings(top: &Path) -> Vec<String> {
    let mut files = Vec::new();
    for name in ["lefthook", "lefthook-local"] {
        for start in ["", ".", ".config/"] {
            for end in ["yml", "yaml", "toml", "json", "jsonc"] {
                files.push(format!("{start}{name}.{end}"));
            }
        }
    }
    files.retain(|file| top.join(file).exists());
    files
}

fn lefthook_line(hook: Hook, file: &str) -> String {
    let mut run = hook.line(match hook {
        Hook::PrePush | Hook::PrepareCommitMsg => "\"{1}\" \"{2}\"",
        Hook::CommitMsg | Hook::PostRewrite => "\"{1}\"",
        Hook::PostCommit | Hook::PreCommit | Hook::PreReceive | Hook::PostReceive => "",
    });
    let mut settings = Vec::new();
    if hook == Hook::PrePush {
        // It skips a push that changes no file, unless the command has files of its own.
        run = format!(": {{files}}; {run}");
        settings.push(("files", json!(format!("echo {file}"))));
    }
    if hook.reads_stdin() {
        settings.push(("use_stdin", json!(true)));
    }
    settings.push(("run", json!(run)));
    // JSON is YAML too, and its values are TOML.
    let sign = if file.ends_with(".toml") { " =" } else { ":" };
    let pairs = settings
        .iter()
        .map(|(key, value)| format!("\"{key}\"{sign} {value}"));
    format!("\"handoff\"{sign} {{{}}}", listed(pairs))
}

/// An entry is a list of words and no shell line. In the two hooks that are about a commit's
/// message, the file that pre-commit passes to it is that message.
fn pre_commit_line(hook: Hook) -> String {
    let entry = json!(format!("sh -c '{}' --", hook.line("\"$@\"")));
    let takes_file = matches!(hook, Hook::PrepareCommitMsg | Hook::CommitMsg);
    let stage = stage(hook);
    format!(
        "- {{repo: local, hooks: [{{id: handoff-{hook}, name: git handoff, stages: [{stage}], \
         language: system, always_run: true, pass_filenames: {takes_file}, entry: {entry}}}]}}"
    )
}

fn stage(hook: Hook) -> &'static str {
    static IS_OLD: LazyLock<bool> = LazyLock::new(wants_old_stage_names);
    match hook {
        Hook::PrePush if *IS_OLD => "push",
        Hook::PreCommit if *IS_OLD => "commit",
        _ => hook.as_str(),
    }
}

/// Version 3.2 of pre-commit named its stages for their hooks, and version 4 warns of the old names.
fn wants_old_stage_names() -> bool {
    let Ok(output) = Command::new("pre-commit").arg("--version").output() else {
        return false;
    };
    let said = String::from_utf8_lossy(&output.stdout);
    let numbers = said.split([' ', '.']).filter_map(|word| word.parse().ok());
    matches!(numbers.collect::<Vec<u32>>()[..], [major, minor, ..] if (major, minor) < (3, 2))
}
