//! Installing our git hooks beside whatever is there, and taking them out again.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::hook::{BINARY, Hook, KEPT};
use super::manager::{Advice, Manager};
use super::scripts::{self, folder, is_executable, is_ours, paths_in};
use crate::engine::Context;
use crate::error::{Error, Result};
use crate::git::Repo;
use crate::warning::Warning;

/// The folder of this clone's notes on the hooks that have been asked for.
const WANTED: &str = "wanted-hooks";

pub struct Installed {
    pub hook: Hook,
    pub changed: bool,
    /// Where another tool manages the hooks, and does not run us yet.
    pub advice: Option<Advice>,
}

/// Which hooks to install.
pub enum InstallHooks {
    /// `guard` adds the one that refuses a commit to someone else's paths.
    Client { guard: bool },
    /// `publish` is where to write the page after each push.
    Server { publish: Option<PathBuf> },
}

pub fn set_up(cx: &Context, request: &InstallHooks) -> Result<Vec<Installed>> {
    let mut hooks = Vec::new();
    match request {
        InstallHooks::Client { guard } => {
            hooks.extend([Hook::PrePush, Hook::PrepareCommitMsg]);
            hooks.extend(Hook::LINKING);
            hooks.extend(guard.then_some(Hook::PreCommit));
        }
        InstallHooks::Server { publish } => {
            if let Some(file) = publish {
                let file = std::path::absolute(file).map_err(Error::at(file))?;
                cx.perform(|| {
                    Ok(cx
                        .repo
                        .configure(["handoff.publish".as_ref(), file.as_os_str()])?)
                })?;
            }
            hooks.push(Hook::PreReceive);
            if publish.is_some() || cx.repo.config("handoff.publish").is_some() {
                hooks.push(Hook::PostReceive);
            }
        }
    }
    install(cx, &hooks)
}

pub fn install(cx: &Context, hooks: &[Hook]) -> Result<Vec<Installed>> {
    let binary = std::env::current_exe().map_err(Error::at("git-handoff"))?;
    cx.perform(|| Ok(cx.repo.configure([BINARY.as_ref(), binary.as_os_str()])?))?;
    let manager = Manager::find(&cx.repo);
    let install = |hook: &Hook| install_one(cx, manager.as_ref(), *hook);
    let installed = hooks.iter().map(install).collect();
    cx.perform(|| mirror(&cx.repo)).and(installed)
}

fn install_one(cx: &Context, manager: Option<&Manager>, hook: Hook) -> Result<Installed> {
    let repo = &cx.repo;
    let note = format!("{WANTED}/{hook}");
    cx.perform(|| repo.write_local(&note, b"").map_err(Error::at(&note)))?;
    if let Some(manager) = manager
        && !scripts::git_finds_ours(repo, hook)
    {
        let advice = manager.advice(repo, hook);
        let mut settings = manager.settings(repo, hook).into_iter();
        let is_added = settings.any(|file| scripts::text_of(&file).contains(&advice.line));
        return Ok(Installed {
            hook,
            changed: false,
            advice: (!is_added).then_some(advice),
        });
    }
    let path = scripts::ours(repo, hook).unwrap_or_else(|| folder(repo).join(hook.as_str()));
    let script = hook.script();
    let changed = scripts::text_of(&path) != script || !is_executable(&path);
    if changed {
        let moves_theirs = is_theirs(&path);
        cx.perform(|| put_script(repo, &path, &script))?;
        if moves_theirs && !repo.has_symlinks() {
            cx.warn(Warning::HookRunsRenamed(path.with_extension(KEPT)));
        }
    }
    Ok(Installed {
        hook,
        changed,
        advice: None,
    })
}

pub(super) fn was_asked_for(repo: &Repo, hook: Hook) -> bool {
    repo.local_path(WANTED).join(hook.as_str()).exists()
}

fn is_theirs(hook: &Path) -> bool {
    hook.symlink_metadata().is_ok() && !is_ours(hook)
}

fn put_script(repo: &Repo, path: &Path, script: &str) -> Result<()> {
    let kept = path.with_extension(KEPT);
    let is_theirs = is_theirs(path);
    // Git LFS, for one, writes its own hook again when it is told to.
    let is_kept_already = fs::read(path).ok() == fs::read(&kept).ok();
    if is_theirs && kept.symlink_metadata().is_ok() && !is_kept_already {
        return Err(Error::TwoForeignHooks {
            hook: path.to_owned(),
            kept,
        });
    }
    let write = || -> io::Result<()> {
        repo.make_folder(&folder(repo))?;
        let mut draft = tempfile::NamedTempFile::new_in(folder(repo))?;
        draft.write_all(script.as_bytes())?;
        #[cfg(unix)]
        fs::set_permissions(&draft, std::os::unix::fs::PermissionsExt::from_mode(0o755))?;
        repo.share(draft.path())?;
        if is_theirs {
            fs::rename(path, &kept)?;
        }
        Ok(draft.into_temp_path().persist(path)?)
    };
    write().map_err(Error::at(path))
}

/// Removes every hook of ours, and returns them.
pub fn uninstall(cx: &Context) -> Result<Vec<Hook>> {
    let repo = &cx.repo;
    let ours: Vec<_> = Hook::ALL
        .into_iter()
        .filter_map(|hook| Some((hook, scripts::ours(repo, hook)?)))
        .collect();
    for (hook, path) in &ours {
        let [text, script] = [scripts::text_of(path), hook.script()];
        let added = text.lines().filter(|line| !script.contains(line));
        let lines = Vec::from_iter(added.map(str::to_owned));
        cx.warn_all((!lines.is_empty()).then(|| Warning::HookHadOtherLines {
            path: path.clone(),
            lines,
        }));
    }
    cx.perform(|| {
        for (_, path) in &ours {
            let kept = path.with_extension(KEPT);
            let removed = if kept.symlink_metadata().is_ok() {
                fs::rename(kept, path)
            } else {
                fs::remove_file(path)
            };
            removed.map_err(Error::at(path))?;
        }
        // None of these need be there, and the second may hold other files.
        let _ = fs::remove_dir_all(repo.local_path(WANTED));
        let _ = fs::remove_dir(repo.local_path(""));
        let _ = repo.configure(["--unset-all", BINARY]);
        // Ours stood where Git LFS would have put its own.
        let had_pre_push = ours.iter().any(|(hook, _)| *hook == Hook::PrePush);
        if had_pre_push && repo.uses_lfs() && !folder(repo).join("pre-push").exists() {
            let updated = repo.git(["lfs", "update"]).check();
            cx.warn_all(
                updated
                    .err()
                    .map(|error| Warning::LfsHasNoHook(error.into())),
            );
        }
        mirror(repo)
    })?;
    Ok(ours.into_iter().map(|(hook, _)| hook).collect())
}

/// Keeps a folder of links that looks like the hooks' folder before we came, for as long as a kept
/// hook needs it.
///
/// Many hooks choose what to do by their own name, or run the files beside them, and so cannot just
/// be renamed.
fn mirror(repo: &Repo) -> Result<()> {
    if !repo.has_symlinks() {
        return Ok(());
    }
    let mirror = folder(repo).with_extension(KEPT);
    let is_kept = |path: &Path| path.extension().is_some_and(|suffix| suffix == KEPT);
    let mut theirs = paths_in(&folder(repo));
    theirs.retain(|path| !is_ours(path));
    // A kept hook has the first right to its name.
    theirs.sort_by_key(|path| !is_kept(path));
    let relink = || {
        for link in paths_in(&mirror).iter().filter(|path| path.is_symlink()) {
            fs::remove_file(link)?;
        }
        if !theirs.iter().any(|path| is_kept(path)) {
            // It stays if a hook has written files of its own there.
            let _ = fs::remove_dir(&mirror);
            return Ok(());
        }
        repo.make_folder(&mirror)?;
        for name in theirs
            .iter()
            .filter_map(|path| path.file_name())
            .map(Path::new)
        {
            let link = mirror.join(if is_kept(name) {
                name.with_extension("")
            } else {
                name.to_owned()
            });
            if link.symlink_metadata().is_err() {
                gix_fs::symlink::create(&Path::new("../hooks").join(name), &link)?;
            }
        }
        Ok(())
    };
    relink().map_err(Error::at(&mirror))
}
