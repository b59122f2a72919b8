//! A file to take in, and where it lies.

use std::collections::BTreeSet;
use std::path::Path;

use crate::document::{Entry, SourceFile};
use crate::engine::Context;
use crate::model::text::slug;

pub struct File {
    pub read: SourceFile,
    /// Its name without its folder.
    pub name: String,
    /// Its path from the top of the work tree, which is the same in every clone. A file outside has
    /// its whole path, and a text that came in no file has none.
    pub path: Option<String>,
}

impl File {
    pub fn new(cx: &Context, read: SourceFile) -> Self {
        let name = read.path.as_deref().and_then(Path::file_name);
        let path = read.path.as_deref().map(|path| in_work_tree(cx, path));
        Self {
            name: name.map_or("stdin".into(), |name| name.to_string_lossy().into_owned()),
            path,
            read,
        }
    }

    /// Its name, with its folder's if every plan's file has that name.
    pub fn telling_name(&self) -> String {
        let folder = self
            .read
            .path
            .as_deref()
            .and_then(Path::parent)
            .and_then(Path::file_name);
        match folder {
            Some(folder) if self.name == "tasks.md" && self.path.as_deref() != Some("tasks.md") => {
                format!("{}/{}", folder.to_string_lossy(), self.name)
            }
            _ => self.name.clone(),
        }
    }

    pub fn place(&self) -> Option<&str> {
        self.read.contents.home.as_deref().or(self.path.as_deref())
    }

    /// What goes before an entry's id to make an alias of it, if the id alone is taken.
    pub fn alias_prefix(&self, entry: &Entry) -> String {
        let name = self.telling_name();
        let name = match (entry.list(), &self.read.contents.home) {
            (Some(list), _) => list,
            (None, Some(home)) => home.rsplit('/').next().unwrap_or_default(),
            (None, None) if self.path.is_none() => &self.read.contents.name,
            (None, None) => name
                .split(['/', '.'])
                .find(|part| !part.is_empty())
                .unwrap_or_default(),
        };
        let words = slug(name);
        let words = words.trim_start_matches(|c: char| c.is_ascii_digit() || c == '-');
        let prefix: String = words
            .trim_start_matches("tasks-")
            .chars()
            .take(40)
            .collect();
        if prefix.is_empty() {
            "plan".to_owned()
        } else {
            prefix
        }
    }
}

fn in_work_tree(cx: &Context, path: &Path) -> String {
    let top = cx.repo.work_dir().ok();
    let within = top
        .and_then(|top| path.strip_prefix(top).ok())
        .unwrap_or(path);
    cx.repo.path_in_git(within)
}

/// The places of the files, and of the plans in the folders beside theirs.
pub fn occupied_places(cx: &Context, files: &[File]) -> Vec<String> {
    let paths = files.iter().filter_map(|file| file.read.path.as_deref());
    let plans = paths.filter(|path| path.ends_with("tasks.md"));
    let outer_folders: BTreeSet<_> = plans.filter_map(|plan| plan.parent()?.parent()).collect();
    let mut places = Vec::from_iter(files.iter().filter_map(File::place).map(str::to_owned));
    for outer in outer_folders {
        for folder in outer.read_dir().into_iter().flatten().flatten() {
            let plan = folder.path().join("tasks.md");
            places.extend(plan.is_file().then(|| in_work_tree(cx, &plan)));
        }
    }
    places
}
