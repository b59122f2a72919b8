//! Finding the hooks that should run and do not.

use std::path::Path;

use super::hook::{BINARY, Hook, KEPT, code};
use super::install::was_asked_for;
use super::manager::Manager;
use super::scripts::{self, BY_PRE_COMMIT, is_executable, text_of};
use crate::git::Repo;
use crate::sync::Remote;

pub struct Fault {
    pub problem: String,
    /// The hooks to install again, if that mends it.
    pub reinstall: Vec<Hook>,
}

impl Fault {
    fn lasting(problem: String) -> Self {
        Self {
            problem,
            reinstall: Vec::new(),
        }
    }
}

struct Hooks<'r> {
    repo: &'r Repo,
    /// Where git looks for them.
    folder: &'r Path,
    manager: Option<Manager>,
}

pub fn faults(repo: &Repo) -> Vec<Fault> {
    let hooks = Hooks {
        repo,
        folder: &repo.hooks_folder(),
        manager: Manager::find(repo),
    };
    let wanted = hooks.wanted();
    if let Some(path @ ("" | "/dev/null")) = repo.config("core.hooksPath").as_deref()
        && !wanted.is_empty()
    {
        return vec![Fault::lasting(format!(
            "core.hooksPath is '{path}', so git runs no hook; unset it, or run `git handoff sync` \
             and `git handoff link` by hand"
        ))];
    }
    let mut faults = Vec::from_iter(wanted.iter().filter_map(|hook| hooks.fault_of(*hook)));
    faults.extend(lost_binary(repo, wanted));
    faults.extend(hooks.fault_of_lfs());
    faults
}

impl Hooks<'_> {
    /// Those that have been set up in any way, and those that have to go with them.
    fn wanted(&self) -> Vec<Hook> {
        let repo = self.repo;
        let is_begun = |hook: Hook| {
            // Lefthook moves a script aside like this, and runs it no more.
            let moved = scripts::folder(repo).join(format!("{hook}.old"));
            scripts::ours(repo, hook).is_some()
                || scripts::is_ours(&moved)
                || (was_asked_for(repo, hook) && !(hook.is_helper() && self.manager.is_some()))
                || hook.is_called_in(&self.managers_settings(hook))
        };
        let links_commits = Hook::LINKING.into_iter().any(is_begun);
        let is_wanted = |hook: &Hook| {
            is_begun(*hook)
                || (*hook == Hook::PrePush && Remote::configured(repo).is_some())
                || (Hook::LINKING.contains(hook) && links_commits)
        };
        Hook::ALL.into_iter().filter(is_wanted).collect()
    }

    fn managers_settings(&self, hook: Hook) -> String {
        let managers = self.manager.iter();
        let files = managers.flat_map(|manager| manager.settings(self.repo, hook));
        files.map(|file| text_of(&file) + "\n").collect()
    }

    /// The lines that git runs for a hook, as far as we can follow it.
    fn what_runs(&self, hook: Hook) -> Vec<String> {
        let mut texts = Vec::new();
        let scripts = scripts::of_hook(self.folder, hook).into_iter();
        for script in scripts.take_while(|script| is_executable(script)) {
            let text = text_of(&script);
            if self.is_managers(&text) {
                texts.push(self.managers_settings(hook));
            }
            if scripts::is_ours(&script) {
                texts.push(text_of(&self.folder.join(format!("{hook}.{KEPT}"))));
            }
            // Nothing that is added to this one is reached.
            if !text.contains(BY_PRE_COMMIT) {
                texts.push(text);
            }
        }
        let lines = texts.iter().flat_map(|text| code(text));
        lines.map(str::to_owned).collect()
    }

    /// Whether Git LFS reads the refs of a push from stdin before our line can.
    fn is_starved(&self, hook: Hook) -> bool {
        let settings = self.managers_settings(hook);
        let mut earlier = code(&settings).take_while(|line| !hook.is_called_by(line));
        matches!(self.manager, Some(Manager::Folder(_) | Manager::Husky(_)))
            && earlier.any(|line| line.trim_start().starts_with("git lfs pre-push"))
    }

    fn is_managers(&self, script: &str) -> bool {
        let manager = self.manager.as_ref();
        manager.is_some_and(|manager| manager.is_run_by(script))
    }

    /// Whether installing would write a script of ours that git then finds.
    fn is_ours_to_write(&self, hook: Hook) -> bool {
        self.manager.is_none() || scripts::git_finds_ours(self.repo, hook)
    }

    fn fault_of(&self, hook: Hook) -> Option<Fault> {
        if self
            .what_runs(hook)
            .iter()
            .any(|line| hook.is_called_by(line))
        {
            let problem =
                format!("the {hook} hook is told of no refs; move our line above Git LFS's");
            return self.is_starved(hook).then(|| Fault::lasting(problem));
        }
        let remedy = match &self.manager {
            Some(manager) if !self.is_ours_to_write(hook) => {
                if hook.is_called_in(&self.managers_settings(hook)) {
                    manager.how_to_install(hook)
                } else {
                    manager.advice(self.repo, hook).to_string()
                }
            }
            _ => {
                return Some(Fault {
                    problem: format!("the {hook} hook is missing or not executable"),
                    reinstall: vec![hook],
                });
            }
        };
        Some(Fault::lasting(format!(
            "the {hook} hook does not run; {remedy}"
        )))
    }

    fn fault_of_lfs(&self) -> Option<Fault> {
        let repo = self.repo;
        if !repo.uses_lfs() || repo.work_dir().is_err() || repo.remotes().is_empty() {
            return None;
        }
        let runs = self.what_runs(Hook::PrePush);
        // Lefthook uploads by itself.
        let is_lefthooks = matches!(self.manager, Some(Manager::Lefthook(_)))
            && !runs
                .iter()
                .any(|line| line.contains("skip_lfs") && line.contains("true"));
        if runs.iter().any(|line| line.contains("lfs pre-push"))
            || (is_lefthooks && runs.iter().any(|line| self.is_managers(line)))
        {
            return None;
        }
        let problem = "`git push` uploads no Git LFS content, since no pre-push hook runs Git LFS";
        let is_synced = Remote::configured(repo).is_some();
        let has_ours = scripts::ours(repo, Hook::PrePush).is_some();
        if (is_synced || has_ours) && self.is_ours_to_write(Hook::PrePush) {
            return Some(Fault {
                problem: problem.to_owned(),
                reinstall: vec![Hook::PrePush],
            });
        }
        let remedy = match &self.manager {
            Some(manager) => manager.how_to_run_lfs(),
            None => "run `git lfs update`".to_owned(),
        };
        Some(Fault::lasting(format!("{problem}; {remedy}")))
    }
}

fn lost_binary(repo: &Repo, wanted: Vec<Hook>) -> Option<Fault> {
    if wanted.is_empty() {
        return None;
    }
    let problem = match repo.config(BINARY) {
        Some(path) if is_executable(Path::new(&path)) => return None,
        Some(path) => format!("the hooks look for git-handoff at {path}, which is gone"),
        None if repo.has_command("handoff") => return None,
        None => "the hooks cannot find git-handoff, which is not on the PATH".to_owned(),
    };
    Some(Fault {
        problem,
        reinstall: wanted,
    })
}
