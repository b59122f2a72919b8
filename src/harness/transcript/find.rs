//! The transcripts on this machine, and where each one's session began.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::entry::{Entry, Listener};
use super::json::Object;
use super::reader;
use crate::harness::{Harness, Homes};
use crate::model::Digest;

/// How much of a transcript is read to learn whose it is.
const HEAD: u64 = 1 << 20;

/// The folder of each harness's transcripts within its own, and how deep they lie.
const PLACES: [(Harness, &str, usize); 3] = [
    (Harness::Claude, "projects", 2),
    (Harness::Codex, "sessions", 4),
    (Harness::Gemini, "tmp", 3),
];

pub fn folders(homes: &Homes) -> Vec<PathBuf> {
    PLACES
        .map(|(harness, folder, _)| homes.folder_of(harness).join(folder))
        .into()
}

pub struct Found {
    pub path: PathBuf,
    pub harness: Harness,
    pub written: SystemTime,
    /// The key by which the ledger would know its session.
    pub session: Option<Digest>,
    pub folder: Option<PathBuf>,
    pub is_subagents: bool,
}

/// The transcripts that have been written to since `since`, newest first. Some harnesses name a
/// session's folder only by a code, and that is compared with each of `projects`.
pub fn written_since(homes: &Homes, projects: &[PathBuf], since: SystemTime) -> Vec<Found> {
    let mut found = Vec::new();
    for (harness, folder, depth) in PLACES {
        for path in paths_below(&homes.folder_of(harness).join(folder), depth) {
            if is_transcript(harness, &path)
                && let Ok(written) = path.metadata().and_then(|file| file.modified())
                && written >= since
            {
                found.extend(Found::read(path, harness, written, projects));
            }
        }
    }
    found.sort_by_key(|transcript| std::cmp::Reverse(transcript.written));
    found
}

pub fn folder_of_subagents(transcript: &Path) -> PathBuf {
    transcript.with_extension("").join("subagents")
}

/// The transcripts of a session's subagents.
pub fn of_subagents(transcript: &Path) -> Vec<PathBuf> {
    let mut files = paths_below(&folder_of_subagents(transcript), 1);
    files.retain(|file| is_transcript(Harness::Claude, file));
    files.sort();
    files
}

fn paths_below(folder: &Path, depth: usize) -> Vec<PathBuf> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let paths = entries.map(|entry| entry.path());
    if depth == 1 {
        return paths.collect();
    }
    paths
        .flat_map(|path| paths_below(&path, depth - 1))
        .collect()
}

fn is_transcript(harness: Harness, path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    match harness {
        Harness::Gemini => {
            name.starts_with("session-") && (name.ends_with(".json") || name.ends_with(".jsonl"))
        }
        _ => name.trim_end_matches(".zst").ends_with(".jsonl"),
    }
}

impl Found {
    fn read(
        path: PathBuf,
        harness: Harness,
        written: SystemTime,
        projects: &[PathBuf],
    ) -> Option<Self> {
        let head = reader::open(&path).ok()?.take(HEAD);
        let mut found = Self {
            harness,
            written,
            session: None,
            folder: None,
            is_subagents: false,
            path,
        };
        reader::read(head, &mut found).ok()?;
        if harness == Harness::Claude {
            let name = found.path.file_stem()?.to_string_lossy();
            found.session = Some(Digest::of(&*name));
        }
        if found.folder.is_none() {
            found.folder = match harness {
                Harness::Gemini => project_of_gemini(&found.path, projects),
                _ => project_of_claude(&found.path, projects),
            };
        }
        Some(found)
    }
}

impl Listener for Found {
    fn hear(&mut self, entry: Entry) {
        match entry {
            Entry::Agent(id) if self.session.is_none() => self.session = Some(Digest::of(&*id)),
            Entry::Folder(folder) if self.folder.is_none() => self.folder = Some(folder.into()),
            Entry::Subagent => self.is_subagents = true,
            _ => {}
        }
    }
}

fn project_of_claude(transcript: &Path, projects: &[PathBuf]) -> Option<PathBuf> {
    let code = transcript.parent()?.file_name()?.to_str()?;
    let is_it = |project: &&PathBuf| {
        let path = project.to_string_lossy();
        path.replace(|c: char| !c.is_ascii_alphanumeric(), "-") == code
    };
    projects.iter().find(is_it).cloned()
}

/// A chat is in `tmp/CODE/chats`. The code is listed in `projects.json`, or in older releases is
/// the digest of the project's path.
fn project_of_gemini(transcript: &Path, projects: &[PathBuf]) -> Option<PathBuf> {
    let folder = transcript.parent()?.parent()?;
    let code = folder.file_name()?.to_str()?;
    let list = folder.parent()?.with_file_name("projects.json");
    let list = std::fs::read_to_string(list).unwrap_or_default();
    let listed: Option<BTreeMap<PathBuf, String>> =
        Object::parse(&list).and_then(|list| list.get("projects"));
    let mut listed = listed.unwrap_or_default().into_iter();
    if let Some((project, _)) = listed.find(|(_, listed)| listed == code) {
        return Some(project);
    }
    let is_it = |project: &&PathBuf| Digest::of(&*project.to_string_lossy()).to_string() == code;
    projects.iter().find(is_it).cloned()
}
