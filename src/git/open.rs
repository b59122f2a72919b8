//! Finding the repository, and the settings, that git itself would use here.
//!
//! gix and git disagree about `git -c`, about who is trusted and about `GIT_DIR` alone. Each of
//! those is rare, so git is asked only when it comes up.

use std::path::{Path, PathBuf};

use gix::bstr::{BString, ByteSlice};
use gix::sec::Trust;

use super::{Error, Git, Result};
use crate::model::limits;
use crate::os;

pub(super) fn open(folder: &Path) -> Result<gix::Repository> {
    let settings = command_line_settings(folder)?;
    let repo = open_with(folder, &settings, None)?;
    if repo.git_dir_trust() == Trust::Full {
        return Ok(repo);
    }
    // It belongs to someone else, and `safe.directory` decides.
    match Git::new(folder, ["rev-parse", "--git-dir"]).check() {
        Ok(()) => open_with(folder, &settings, Some(Trust::Full)),
        Err(Error::Command { said, .. }) => Err(Error::NotTrusted(said)),
        Err(error) => Err(error),
    }
}

fn open_with(folder: &Path, settings: &[BString], trust: Option<Trust>) -> Result<gix::Repository> {
    // Under this cap an object can be read at once, without first asking for its size.
    let cap = format!("gitoxide.objects.allocLimit={}", limits::RECORD.most);
    let adjust = |options: gix::open::Options, _| {
        let options = match trust {
            Some(trust) => gix::open::Options::default_for_level(trust).with_enforced_trust(trust),
            None => options,
        };
        options
            .cli_overrides(settings.iter().cloned())
            .config_overrides([cap])
    };
    let search = gix::discover::upwards::Options::default();
    gix::ThreadSafeRepository::discover_with_environment_overrides_opts(folder, search, adjust)
        .map(gix::Repository::from)
        .map_err(|error| Error::NoRepository(error.to_string()))
}

/// What `git -c` has set, each as `key=value` or as a bare key.
fn command_line_settings(folder: &Path) -> Result<Vec<BString>> {
    if std::env::var_os("GIT_CONFIG_PARAMETERS").is_none() {
        return Ok(Vec::new());
    }
    let listing = Git::new(folder, ["config", "--list", "--show-scope", "-z"]).run()?;
    let items: Vec<_> = listing.split_str("\0").collect();
    let mut settings = Vec::new();
    for [scope, setting] in items.as_chunks().0 {
        let key = setting.lines().next().unwrap_or_default();
        // gix would end the key at an equals sign, which only a URL or a name can bring into one.
        if *scope == b"command" && !key.contains(&b'=') {
            settings.push(setting.replacen("\n", "=", 1).into());
        }
    }
    Ok(settings)
}

/// The top of the work tree. Where `GIT_DIR` is all that git is told, that is the current folder.
pub(super) fn work_dir(repo: &gix::Repository, git_dir: &Path) -> Result<Option<PathBuf>> {
    let config = repo.config_snapshot();
    let is_unstated = config.string("core.worktree").is_none() && !repo.is_bare();
    if is_unstated && std::env::var_os("GIT_DIR").is_some() {
        let here = os::real_path(Path::new("."))?;
        // A server's hooks run inside the git directory.
        if !here.starts_with(git_dir) {
            return Ok(Some(here));
        }
    }
    Ok(repo.workdir().map(os::real_path).transpose()?)
}
