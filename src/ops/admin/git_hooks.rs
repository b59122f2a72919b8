//! Installing our git hooks beside whatever is there, and taking them out again.

use std::fs;
use std::path::{Path, PathBuf};

use crate::engine::Context;
use crate::error::{Error, Result};

const MARK: &str = "# Installed by git-handoff.";
/// The suffix of the hook that was there before, which ours runs first, and of the folder that it
/// runs from.
const KEPT: &str = "before-handoff";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Hook {
    PrePush,
    CommitMsg,
    PostCommit,
    PostRewrite,
    PreCommit,
    PreReceive,
    PostReceive,
}

impl Hook {
    /// Those that tie commits to tasks, which work only together.
    pub const LINKING: [Self; 3] = [Self::CommitMsg, Self::PostCommit, Self::PostRewrite];

    pub const ALL: [Self; 7] = [
        Self::PrePush,
        Self::CommitMsg,
        Self::PostCommit,
        Self::PostRewrite,
        Self::PreCommit,
        Self::PreReceive,
        Self::PostReceive,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::PrePush => "pre-push",
            Self::CommitMsg => "commit-msg",
            Self::PostCommit => "post-commit",
            Self::PostRewrite => "post-rewrite",
            Self::PreCommit => "pre-commit",
            Self::PreReceive => "pre-receive",
            Self::PostReceive => "post-receive",
        }
    }

    fn reads_stdin(self) -> bool {
        matches!(
            self,
            Self::PrePush | Self::PostRewrite | Self::PreReceive | Self::PostReceive
        )
    }

    /// The line that runs us from a hook that someone else manages.
    fn line(self) -> String {
        format!(
            "if command -v git-handoff >/dev/null; then git-handoff hook {} \"$@\"; fi",
            self.name()
        )
    }

    fn script(self) -> String {
        // A server's hooks get a bare PATH, so there the place of this binary is tried as well.
        let on_server = matches!(self, Self::PreReceive | Self::PostReceive);
        let path = if on_server {
            line_that_finds_us().unwrap_or_default()
        } else {
            String::new()
        };
        let (read, feed) = if self.reads_stdin() {
            ("input=$(cat; echo .)\n", "printf %s \"${input%.}\" | ")
        } else {
            ("", "")
        };
        format!(
            "#!/bin/sh\n{MARK} `git handoff hook uninstall` puts back what was here.\n{read}\
             kept=\"${{0%/*}}.{KEPT}/{0}\"\ntest -x \"$kept\" || kept=\"$0.{KEPT}\"\n\
             if test -x \"$0.{KEPT}\"; then\n\t{feed}\"$kept\" \"$@\" || exit\nfi\n{path}\
             command -v git-handoff >/dev/null || exit 0\n{feed}git-handoff hook {0} \"$@\"\n",
            self.name()
        )
    }
}

fn line_that_finds_us() -> Option<String> {
    let binary = std::env::current_exe().ok()?;
    let folder = shlex::try_quote(binary.parent()?.to_str()?).ok()?;
    Some(format!("PATH=\"$PATH\":{folder}\n"))
}

pub struct Installed {
    pub hook: &'static str,
    pub changed: bool,
    /// What to add by hand, where another tool manages the hooks.
    pub advice: Option<String>,
}

fn folder(cx: &Context) -> PathBuf {
    cx.repo.common_dir().join("hooks")
}

fn is_ours(path: &Path) -> bool {
    fs::read(path).is_ok_and(|script| String::from_utf8_lossy(&script).contains(MARK))
}

/// The tool that manages this repository's hooks, and where it wants a line for `hook`.
fn manager(cx: &Context, hook: Hook) -> Option<(&'static str, String)> {
    let name = hook.name();
    let has = |files: &[&str]| {
        cx.repo
            .work_dir()
            .is_ok_and(|top| files.iter().any(|file| top.join(file).exists()))
    };
    let written_by = |mark: &str| {
        let scripts = fs::read_dir(folder(cx))
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| fs::read(entry.path()));
        scripts
            .flatten()
            .any(|script| String::from_utf8_lossy(&script).contains(mark))
    };
    match cx
        .repo
        .config("core.hooksPath")
        .filter(|path| !path.is_empty())
    {
        Some(path) if path.contains(".husky") => Some(("husky", format!(".husky/{name}"))),
        Some(path) => Some(("core.hooksPath", format!("{path}/{name}"))),
        None if has(&[
            "lefthook.yml",
            ".lefthook.yml",
            "lefthook.yaml",
            "lefthook.toml",
        ]) || written_by("lefthook") =>
        {
            let stdin = if hook.reads_stdin() {
                ", with use_stdin: true"
            } else {
                ""
            };
            Some((
                "lefthook",
                format!("a script under {name} in lefthook.yml{stdin}"),
            ))
        }
        None if has(&[".pre-commit-config.yaml"]) || written_by("pre-commit.com") => Some((
            "pre-commit",
            format!("a local hook with stages: [{name}] in .pre-commit-config.yaml"),
        )),
        None => None,
    }
}

/// Whether our script is in place, though git may not be able to run it.
pub fn is_present(cx: &Context, hook: Hook) -> bool {
    is_ours(&folder(cx).join(hook.name()))
}

/// Whether a hook runs us, or is managed by a tool that we cannot see into.
pub fn is_installed(cx: &Context, hook: Hook) -> bool {
    is_present(cx, hook) && is_executable(&folder(cx).join(hook.name()))
        || manager(cx, hook).is_some()
}

fn is_executable(path: &Path) -> bool {
    path.metadata()
        .is_ok_and(|file| cfg!(windows) || gix_fs::is_executable(&file))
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
            hooks.push(Hook::PrePush);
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
    let installed = hooks.iter().map(|hook| install_one(cx, *hook)).collect();
    cx.perform(|| mirror(cx)).and(installed)
}

fn install_one(cx: &Context, hook: Hook) -> Result<Installed> {
    if let Some((tool, place)) = manager(cx, hook) {
        let advice = format!(
            "{tool} manages the hooks; add this line to {place}: {}",
            hook.line()
        );
        return Ok(Installed {
            hook: hook.name(),
            changed: false,
            advice: Some(advice),
        });
    }
    let path = folder(cx).join(hook.name());
    let script = hook.script();
    let changed =
        fs::read(&path).ok().as_deref() != Some(script.as_bytes()) || !is_executable(&path);
    if changed {
        cx.perform(|| write_script(cx, &path, &script))?;
    }
    Ok(Installed {
        hook: hook.name(),
        changed,
        advice: None,
    })
}

fn write_script(cx: &Context, path: &Path, script: &str) -> Result<()> {
    let kept = path.with_extension(KEPT);
    let is_theirs = path.symlink_metadata().is_ok() && !is_ours(path);
    if is_theirs && kept.symlink_metadata().is_ok() {
        return Err(Error::TwoForeignHooks {
            hook: path.to_owned(),
            kept,
        });
    }
    let write = || {
        fs::create_dir_all(folder(cx))?;
        if is_theirs {
            fs::rename(path, &kept)?;
        }
        fs::write(path, script)?;
        #[cfg(unix)]
        fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o755))?;
        Ok(())
    };
    write().map_err(Error::at(path))
}

/// Removes every hook of ours, and returns their names.
pub fn uninstall(cx: &Context) -> Result<Vec<&'static str>> {
    let ours: Vec<_> = Hook::ALL
        .into_iter()
        .filter(|hook| is_present(cx, *hook))
        .map(Hook::name)
        .collect();
    cx.perform(|| {
        for path in ours.iter().map(|name| folder(cx).join(name)) {
            let kept = path.with_extension(KEPT);
            let removed = if kept.symlink_metadata().is_ok() {
                fs::rename(kept, &path)
            } else {
                fs::remove_file(&path)
            };
            removed.map_err(Error::at(&path))?;
        }
        mirror(cx)
    })?;
    Ok(ours)
}

/// Keeps a folder of links that looks like the hooks' folder before we came, for as long as a kept
/// hook needs it.
///
/// Many hooks choose what to do by their own name, or run the files beside them, and so cannot just
/// be renamed.
fn mirror(cx: &Context) -> Result<()> {
    if cfg!(not(unix)) {
        return Ok(());
    }
    let mirror = folder(cx).with_extension(KEPT);
    let paths_in = |folder: &Path| -> Vec<_> {
        fs::read_dir(folder)
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path())
            .collect()
    };
    let is_kept = |path: &Path| path.extension().is_some_and(|suffix| suffix == KEPT);
    let theirs: Vec<_> = paths_in(&folder(cx))
        .into_iter()
        .filter(|path| !is_ours(path))
        .collect();
    let relink = || {
        for link in paths_in(&mirror).iter().filter(|path| path.is_symlink()) {
            fs::remove_file(link)?;
        }
        if !theirs.iter().any(|path| is_kept(path)) {
            // It stays if a hook has written files of its own there.
            let _ = fs::remove_dir(&mirror);
            return Ok(());
        }
        fs::create_dir_all(&mirror)?;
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
