//! What the user's commits hold: their trees, patches and trailers.

use std::collections::HashMap;
use std::io::{BufRead, BufReader};

use super::{Kind, ObjectId, Repo, Result};
use crate::model::{CommitId, Scrubber, Timestamp, limits};

/// A commit's changes, with no lines of context.
pub struct Patch {
    pub authored: Timestamp,
    pub subject: String,
    text: String,
}

impl Patch {
    /// The path and the hunks of each text file that changed.
    pub fn files(&self) -> impl Iterator<Item = (&str, &str)> {
        self.text.split("\ndiff --git ").skip(1).filter_map(|diff| {
            let (_, rest) = diff.split_once("\n+++ ")?;
            let (path, hunks) = rest.split_once('\n')?;
            // Git quotes a path with control characters in it, and ends one that has a space with a
            // tab.
            if path.starts_with('"') {
                return None;
            }
            Some((path.trim_end_matches('\t'), hunks))
        })
    }
}

/// A file that differs between two commits.
pub struct Changed {
    pub path: String,
    pub is_gone: bool,
}

impl Repo {
    /// The commit that a revision names.
    pub fn commit(&self, revision: &str) -> Option<CommitId> {
        let revision = format!("{revision}^{{commit}}");
        self.git([
            "rev-parse",
            "--verify",
            "--quiet",
            "--end-of-options",
            &revision,
        ])
        .value()
    }

    pub fn has_commit(&self, commit: CommitId) -> Result<bool> {
        Ok(self.header(commit.0)?.is_some())
    }

    pub fn tree_of(&self, commit: CommitId) -> Option<ObjectId> {
        Some(self.tree_and_parents(commit).ok()?.0)
    }

    pub(super) fn tree_and_parents(&self, commit: CommitId) -> Result<(ObjectId, Vec<CommitId>)> {
        let data = self.read(commit.0, Kind::Commit, limits::RECORD)?;
        let mut fields = gix::objs::CommitRefIter::from_bytes(&data, self.hash_kind());
        let parents = fields.parent_ids().map(CommitId).collect();
        Ok((fields.tree_id()?, parents))
    }

    /// The id that each file of the work tree would get in a commit. One that is gone has none.
    pub fn ids_on_disk(&self, paths: &[String]) -> Result<Vec<Option<ObjectId>>> {
        let top = self.work_dir()?;
        let is_file = |path: &&String| {
            top.join(path)
                .symlink_metadata()
                .is_ok_and(|it| it.is_file())
        };
        let files = Vec::from_iter(paths.iter().filter(is_file));
        let hashed = self.git(["hash-object"]).quoted_paths(&files).text()?;
        let hashed: HashMap<_, _> = files.into_iter().zip(hashed.lines()).collect();
        let id_of = |path| match hashed.get(path) {
            Some(id) => id.parse().ok(),
            // `hash-object` would follow a link.
            None => {
                let target = top.join(path).read_link().ok()?;
                let target = target.as_os_str().as_encoded_bytes();
                gix::objs::compute_hash(self.hash_kind(), Kind::Blob, target).ok()
            }
        };
        Ok(paths.iter().map(id_of).collect())
    }

    pub fn subject(&self, commit: CommitId) -> Option<String> {
        let message = self.parse_commit(commit.0).ok()?.message.to_string();
        message.lines().next().map(str::to_owned)
    }

    pub fn patch(&self, commit: CommitId) -> Result<Patch> {
        let text = self
            .git([
                "-c",
                "core.quotePath=false",
                "diff-tree",
                "--always",
                "--root",
                "-p",
                "-U0",
            ])
            .args([
                "--no-prefix",
                "--no-ext-diff",
                "--no-textconv",
                "--format=%at %s",
                &commit.to_string(),
            ])
            .text()?;
        let (authored, subject) = text
            .lines()
            .next()
            .and_then(|line| line.split_once(' '))
            .unwrap_or_default();
        let authored = Timestamp::from_unix(authored.parse().unwrap_or(0));
        Ok(Patch {
            authored,
            subject: subject.to_owned(),
            text,
        })
    }

    /// Calls `visit` with each line that those of `commits` add which are here.
    pub fn for_each_added_line(
        &self,
        commits: &[CommitId],
        visit: &mut dyn FnMut(&str),
    ) -> Result<()> {
        let mut listed = String::new();
        for commit in commits {
            if self.has_commit(*commit)? {
                listed.push_str(&format!("{commit}\n"));
            }
        }
        let mut diff = self
            .git(["diff-tree", "--stdin", "--root", "-p", "-U0"])
            .args(["--no-ext-diff", "--no-textconv"])
            .stdin(listed);
        let mut child = diff.spawn()?;
        if let Some(patches) = child.stdout.take() {
            for line in BufReader::new(patches).split(b'\n') {
                if let Some(added) = line?.strip_prefix(b"+") {
                    visit(&String::from_utf8_lossy(added));
                }
            }
        }
        diff.finish(child).map(drop)
    }

    pub fn changed_files(&self, old: CommitId, new: CommitId) -> Result<Vec<Changed>> {
        let items = self
            .git([
                "diff-tree",
                "-r",
                "-z",
                "--name-status",
                &old.to_string(),
                &new.to_string(),
            ])
            .items()?;
        let (pairs, _) = items.as_chunks();
        Ok(pairs
            .iter()
            .map(|[status, path]| Changed {
                path: path.clone(),
                is_gone: status == "D",
            })
            .collect())
    }

    /// Those of `words` that stand in some file of a commit, but for Markdown, where a page of
    /// tasks names them all.
    pub fn grep(&self, commit: CommitId, words: &[String]) -> Vec<String> {
        let grep = self
            .git([
                "grep",
                "-I",
                "-h",
                "-o",
                "-w",
                "-F",
                "--no-color",
                "--no-line-number",
                "--no-column",
            ])
            .args(["-f", "-", &commit.to_string(), "--", ":!*.md"])
            .stdin(words.join("\n"));
        // Finding nothing is a failure to git.
        grep.text()
            .unwrap_or_default()
            .lines()
            .map(str::to_owned)
            .collect()
    }

    /// Whether one of the texts is in a file at HEAD, or in a commit below `tips` that no remote's
    /// branch has.
    pub fn commits_hold(&self, tips: &[CommitId], scrubber: &Scrubber) -> bool {
        let texts = Vec::from_iter(scrubber.texts()).join("\n");
        let grep = self.git(["grep", "-q", "-F", "-f", "-", "HEAD", "--"]);
        if grep.stdin(texts).succeeds() {
            return true;
        }
        let tips: String = tips.iter().map(|tip| format!("{tip}\n")).collect();
        let log = self
            .git(["log", "-200", "-p", "--no-ext-diff", "--no-textconv"])
            .args(["--no-show-signature", "--stdin", "--not", "--remotes"]);
        !tips.is_empty()
            && (log.stdin(tips).run()).is_ok_and(|log| scrubber.scrub_bytes(&log).is_some())
    }

    /// The words in a commit's trailers of one kind.
    pub fn trailers(&self, commit: CommitId, key: &str) -> Result<Vec<String>> {
        let format = format!("--format=%(trailers:key={key},valueonly,unfold)");
        let values = self
            .git([
                "log",
                "-1",
                "--no-show-signature",
                &format,
                &commit.to_string(),
            ])
            .text()?;
        Ok(values
            .split([',', ' ', '\n'])
            .filter(|word| !word.is_empty())
            .map(str::to_owned)
            .collect())
    }

    /// The trailers of a message that has no comments, each as `KEY: VALUE`.
    pub fn trailers_in(&self, message: Vec<u8>) -> Result<Vec<String>> {
        let parse = self.git(["interpret-trailers", "--parse", "--no-divider"]);
        let trailers = parse.stdin(message).text()?;
        Ok(trailers.lines().map(str::to_owned).collect())
    }
}
