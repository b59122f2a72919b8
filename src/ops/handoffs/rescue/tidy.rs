//! Making a session's text fit for a ledger that is shared and lasting: no credentials, and no path
//! that means something on one machine only.

use std::cmp::Reverse;
use std::path::{Component, Path, PathBuf};

use pulldown_cmark::{Event, Parser, Tag};

use crate::document;
use crate::harness::{Homes, transcript};
use crate::model::masking::Masker;
use crate::model::text::printable;
use crate::os;

/// What stands for a block of code or of a tool's output.
pub const BLOCK_LEFT_OUT: &str = "[block left out]";
const TRANSCRIPT: &str = "[a transcript]";

pub struct Tidier {
    /// The tops of the project's worktrees, each before any that holds it.
    tops: Vec<String>,
    homes: Vec<String>,
    /// What the path of a transcript holds.
    transcripts: Vec<String>,
    masker: Masker,
}

impl Tidier {
    /// `folder` is where the session began, which may be on another machine.
    pub fn new(
        mut tops: Vec<PathBuf>,
        folder: Option<&str>,
        homes: &Homes,
        transcript: Option<&Path>,
    ) -> Self {
        tops.extend(folder.and_then(|folder| top_by_its_name(Path::new(folder), &tops)));
        let users_homes = [Some(homes.user.clone()), folder.and_then(home_above)];
        let mut transcripts = transcript::folders(homes);
        // Those of another machine.
        transcripts.extend(transcript::folders(&Homes::default()));
        transcripts.extend(transcript.map(Path::to_owned));
        Self {
            tops: longest_first(tops),
            homes: longest_first(users_homes.into_iter().flatten().collect()),
            transcripts: longest_first(transcripts),
            masker: Masker::default(),
        }
    }

    /// Anything that the user or the ledger says.
    pub fn text(&mut self, text: &str) -> String {
        let words = document::plain(text).replace('\r', "");
        let words = words.split_inclusive(char::is_whitespace);
        let mut text: String = words.map(|word| self.without_transcript(word)).collect();
        for top in &self.tops {
            text = text.replace(&format!("cd {top} && "), "");
            text = replace_folder(&text, top, "", ".");
        }
        for home in &self.homes {
            text = replace_folder(&text, home, "~/", "~");
        }
        self.masker.mask(&text)
    }

    /// What the agent wrote. Its code blocks repeat what it has read in files and in the output
    /// of tools.
    pub fn agents_text(&mut self, text: &str) -> String {
        let mut kept = String::new();
        let mut copied = 0;
        for (event, range) in Parser::new(text).into_offset_iter() {
            // Gemini CLI's summaries are indented XML.
            if let Event::Start(Tag::CodeBlock(kind)) = event
                && (kind.is_fenced() || !text.starts_with('<'))
            {
                kept.extend([&text[copied..range.start], BLOCK_LEFT_OUT]);
                copied = text[..range.end].trim_end().len();
            }
        }
        self.text(&(kept + &text[copied..]))
    }

    pub fn line(&mut self, text: &str) -> String {
        let text = self.text(text);
        printable(&Vec::from_iter(text.split_whitespace()).join(" ")).into_owned()
    }

    /// Only the first line of a command, since the rest is a file's content or a message.
    pub fn command(&mut self, script: &str) -> String {
        let script = script.replace("\\\n", " ");
        let mut lines = script.lines().filter(|line| !line.starts_with('#'));
        let first = self.line(lines.next().unwrap_or_default());
        let more = if lines.next().is_some() { " …" } else { "" };
        format!("{first}{more}")
    }

    /// A file's path in the project, unless it is outside.
    pub fn path(&mut self, file: &str) -> Option<String> {
        let file = file.replace('\\', "/");
        let mut tops = self.tops.iter().map(|top| top.replace('\\', "/"));
        let inside = match tops.find_map(|top| Path::new(&file).strip_prefix(top).ok()) {
            Some(inside) => inside,
            None if file.starts_with('/') || file.contains(":/") => return None,
            None => Path::new(&file),
        };
        let normal = gix::path::normalize(inside.into(), Path::new(""))?;
        Some(self.line(os::with_slashes(&normal).trim_start_matches("./")))
    }

    /// Masks what has come to be known as a credential since a text was tidied.
    pub fn mask(&mut self, text: &str) -> String {
        self.masker.mask(text)
    }

    fn without_transcript(&self, word: &str) -> String {
        if self.transcripts.iter().any(|path| word.contains(path)) {
            [TRANSCRIPT, &word[word.trim_end().len()..]].concat()
        } else {
            word.to_owned()
        }
    }
}

/// The top of the project as a session that began in `folder` spells it. That differs from ours
/// behind a symbolic link, and on another machine.
fn top_by_its_name(folder: &Path, tops: &[PathBuf]) -> Option<PathBuf> {
    let real = os::real_path_if_exists(folder).unwrap_or_else(|| folder.to_owned());
    let inside = tops.iter().filter_map(|top| real.strip_prefix(top).ok());
    match inside.map(|inside| inside.components().count()).min() {
        Some(depth) => folder.ancestors().nth(depth).map(Path::to_owned),
        None if tops.iter().any(|top| top.starts_with(&real)) => None,
        None => Some(folder.to_owned()),
    }
}

fn home_above(folder: &str) -> Option<PathBuf> {
    let parts = Vec::from_iter(Path::new(folder).components().take(3));
    match parts[..] {
        [Component::RootDir, Component::Normal(all), _] if all == "home" || all == "Users" => {
            Some(parts.iter().collect())
        }
        _ => None,
    }
}

fn longest_first(mut folders: Vec<PathBuf>) -> Vec<String> {
    folders.retain(|folder| folder.as_os_str().len() > 1);
    folders.sort_by_key(|folder| Reverse(folder.as_os_str().len()));
    let as_texts = |folder: &PathBuf| os::spellings(folder.to_string_lossy().trim_end_matches('/'));
    folders.iter().flat_map(as_texts).collect()
}

/// Puts `before_file` in the place of a folder and its slash, and `alone` where no file follows.
fn replace_folder(text: &str, folder: &str, before_file: &str, alone: &str) -> String {
    let is_in_name = |c: char| c.is_alphanumeric() || c == '-' || c == '_';
    let mut replaced = String::new();
    let mut rest = text;
    while let Some((before, after)) = rest.split_once(folder) {
        let file = after.strip_prefix(['/', '\\']);
        let (new, after) = match file {
            _ if before.ends_with(is_in_name) || after.starts_with(is_in_name) => (folder, after),
            Some(file) if file.starts_with(|c: char| !c.is_whitespace()) => (before_file, file),
            _ => (alone, after),
        };
        replaced.extend([before, new]);
        rest = after;
    }
    replaced + rest
}

#[cfg(test)]
mod tests {
    use super::Tidier;
    use crate::harness::Homes;

    fn tidier(folder: &str) -> Tidier {
        let tops = ["/code/app", "/code/app/trees/retry"].map(Into::into);
        Tidier::new(
            tops.into(),
            Some(folder),
            &Homes::detect("/home/bo".into(), |_| None),
            None,
        )
    }

    #[test]
    fn paths_become_relative_to_their_own_worktree() {
        let text = "cd /code/app && diff /code/app/trees/retry/a.rs /code/app /code/app-two/b.rs";
        let expected = "diff a.rs . /code/app-two/b.rs";
        assert_eq!(tidier("/code/app/src").text(text), expected);
    }

    #[test]
    fn a_session_from_another_machine_has_its_own_top_and_home() {
        let mut tidier = tidier("/Users/ann/app");
        assert_eq!(tidier.path("/Users/ann/app/src/../a.rs").unwrap(), "a.rs");
        assert_eq!(tidier.path("/Users/ann/notes.md"), None);
        assert_eq!(tidier.path("/Users/ann/app/../notes.md"), None);
        assert_eq!(tidier.text("See /Users/ann/notes.md"), "See ~/notes.md");
    }

    #[test]
    fn a_session_on_windows_has_paths_with_slashes() {
        let path = tidier(r"C:\code\app").path(r"C:\code\app\src\a.rs");
        assert_eq!(path.unwrap(), "src/a.rs");
    }

    #[test]
    fn a_folder_above_the_project_is_not_its_top() {
        assert_eq!(tidier("/code").path("/code/other/a.rs"), None);
    }

    #[test]
    fn the_path_of_a_transcript_is_taken_out() {
        let text = "Read /home/bo/.claude/projects/-code-app/s1.jsonl for more";
        assert_eq!(
            tidier("/code/app").text(text),
            "Read [a transcript] for more"
        );
    }

    #[test]
    fn an_agents_blocks_are_left_out_even_in_a_list_indented_or_unclosed() {
        let text = "It printed:\n- this\n  ```\n  A=1\n  ```\n\nAnd:\n\n    C=3\n\n```sh\nB=2";
        let expected = "It printed:\n- this\n  [block left out]\n\nAnd:\n\n    [block left out]\n\n[block left out]";
        assert_eq!(tidier("/code/app").agents_text(text), expected);
    }

    #[test]
    fn a_folder_of_windows_is_known_in_each_spelling() {
        let text = r"See C:\app\a.rs, C:/app/b.rs and /c/app/c.rs";
        assert_eq!(tidier(r"C:\app").text(text), "See a.rs, b.rs and c.rs");
    }
}
