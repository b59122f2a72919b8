//! The repository's settings.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use super::{Repo, Result};
use crate::model::Case;
use crate::os;

/// One line of a config file.
pub struct Setting {
    /// With its section and its name in lower case.
    pub key: String,
    /// Absent where the key stands alone, which means true.
    pub value: Option<String>,
}

impl Setting {
    /// An item of `git config -z`.
    fn parse(item: &str) -> Self {
        let (key, value) = match item.split_once('\n') {
            Some((key, value)) => (key, Some(value.to_owned())),
            None => (item, None),
        };
        let key = key.to_owned();
        Self { key, value }
    }
}

impl Repo {
    pub fn config(&self, key: &str) -> Option<String> {
        self.gix
            .config_snapshot()
            .string(key)
            .map(|value| value.to_string())
    }

    pub fn config_all(&self, key: &str) -> Vec<String> {
        let values = self
            .gix
            .config_snapshot()
            .plumbing()
            .strings(key)
            .unwrap_or_default();
        values.iter().map(ToString::to_string).collect()
    }

    /// The keys of a section, in lower case, with their values.
    pub fn config_section(&self, name: &str, subsection: &str) -> Vec<(String, String)> {
        let config = self.gix.config_snapshot();
        let mut settings = Vec::new();
        for section in config
            .plumbing()
            .sections_by_name(name)
            .into_iter()
            .flatten()
        {
            if section.header().subsection_name() == Some(subsection.into()) {
                let keys = BTreeSet::from_iter(section.value_names().map(|key| key.to_lowercase()));
                for key in keys {
                    let values = section.values(&key);
                    settings.extend(values.iter().map(|value| (key.clone(), value.to_string())));
                }
            }
        }
        settings
    }

    /// A setting that names a file, with `~` resolved.
    pub fn config_path(&self, key: &str) -> Option<PathBuf> {
        self.config(key).filter(|path| !path.is_empty())?;
        self.git(["config", "--type=path", key]).value()
    }

    pub fn config_flag(&self, key: &str) -> bool {
        self.gix.config_snapshot().boolean(key).unwrap_or(false)
    }

    /// Whether a flag that is on by default has been turned off.
    pub fn config_is_off(&self, key: &str) -> bool {
        self.gix.config_snapshot().boolean(key) == Some(false)
    }

    /// Every setting, with the one that counts last.
    pub fn settings(&self) -> Result<Vec<Setting>> {
        let listing = self.git(["config", "--list", "-z"]).items()?;
        Ok(listing.iter().map(|item| Setting::parse(item)).collect())
    }

    /// The settings whose keys match `pattern`, but for those that the repository includes from a
    /// file in a work tree, which anyone who can push could have written.
    pub fn users_own_settings(&self, pattern: &str) -> Result<Vec<Setting>> {
        let listing = self.git(["config", "--show-scope", "--show-origin", "-z"]);
        // Finding none is a failure to git.
        let items = listing.args(["--get-regexp", pattern]).items();
        let items = items.unwrap_or_default();
        let folder = self.work_dir.as_ref().unwrap_or(&self.git_dir);
        let mut settings = Vec::new();
        for [scope, origin, item] in items.as_chunks().0 {
            let file = folder.join(origin.trim_start_matches("file:"));
            let is_shared = ["local", "worktree"].contains(&scope.as_str())
                && !os::real_path(&file)?.starts_with(&self.common_dir)
                && self.worktree_holding(&file).is_some();
            if !is_shared {
                settings.push(Setting::parse(item));
            }
        }
        Ok(settings)
    }

    /// The keys in this repository's own file.
    pub fn own_setting_names(&self) -> Result<BTreeSet<String>> {
        let listing = self.git(["config", "--local", "--list", "--name-only", "-z"]);
        Ok(listing.items()?.into_iter().collect())
    }

    /// Runs `git config` on this repository's own file.
    pub fn configure<S: AsRef<OsStr>>(&self, args: impl IntoIterator<Item = S>) -> Result<()> {
        self.git(["config", "--local"]).args(args).check()
    }

    /// Whether paths in this work tree differ by letter case.
    pub fn case(&self) -> Case {
        Case::ignored_if(self.config_flag("core.ignoreCase"))
    }

    /// What git calls a path within the work tree. On macOS a name on disk may have its accents as
    /// separate characters, which git joins.
    pub fn path_in_git(&self, inside: &Path) -> String {
        let path = os::with_slashes(inside);
        if self.config_flag("core.precomposeUnicode") {
            return gix::utils::str::precompose(path.into()).into_owned();
        }
        path
    }

    /// Git turns this off where it cannot make them, which on Windows is the rule.
    pub fn has_symlinks(&self) -> bool {
        !self.config_is_off("core.symlinks") && (cfg!(unix) || self.config_flag("core.symlinks"))
    }

    pub fn is_sparse(&self) -> bool {
        self.config_flag("core.sparseCheckout")
    }

    pub fn remotes(&self) -> Vec<String> {
        self.gix
            .remote_names()
            .iter()
            .map(ToString::to_string)
            .collect()
    }

    /// Where a push to `url` goes, if the longest `pushInsteadOf` that fits sends it elsewhere.
    pub fn push_instead_of(&self, url: &str) -> Option<String> {
        let config = self.gix.config_snapshot();
        let mut rewritten = Vec::new();
        for section in config.plumbing().sections_by_name("url")? {
            let Some(base) = section.header().subsection_name() else {
                continue;
            };
            for prefix in section.values("pushInsteadOf") {
                if let Some(rest) = url.strip_prefix(&prefix.to_string()) {
                    rewritten.push((rest.len(), format!("{base}{rest}")));
                }
            }
        }
        let best = rewritten.into_iter().min_by_key(|(rest, _)| *rest);
        best.map(|(_, url)| url)
    }

    /// Whether `core.fsync` asks that loose objects be synced.
    pub(super) fn must_fsync_objects(&self) -> bool {
        self.fsync_names(&["loose-object", "objects"]) || self.config_flag("core.fsyncObjectFiles")
    }

    /// Whether `core.fsync` asks that refs be synced.
    pub(super) fn must_fsync_refs(&self) -> bool {
        self.fsync_names(&["reference"])
    }

    /// Whether `core.fsync` names one of `components`, or a group that holds both objects and refs.
    fn fsync_names(&self, components: &[&str]) -> bool {
        let Some(words) = self.config("core.fsync") else {
            return false;
        };
        // As in git, a word with a minus only takes away from the default, which holds neither of
        // ours.
        let mut words = words.split(',').map(str::trim);
        words
            .any(|word| components.contains(&word) || ["committed", "added", "all"].contains(&word))
    }
}
