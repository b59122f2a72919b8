//! The file in which git keeps the message of the commit in the making.
//!
//! Git decides only after its hooks whether that is empty, and so calls the commit off. A trailer
//! must not tip that, so whatever git may take for a comment counts as one here.

use gix::bstr::ByteSlice;

use crate::git::Repo;

const SIGN_OFF: &[u8] = b"Signed-off-by: ";
const SCISSORS: &str = " ------------------------ >8 ------------------------";
/// What `core.commentChar = auto` chooses from.
const AUTOMATIC: &str = "#;@!$%^&|:";

/// What a comment may begin with.
pub struct Comments(Vec<String>);

impl Comments {
    pub fn of(repo: &Repo) -> Self {
        // Before 2.45, git knows only the first.
        let mark = repo.config("core.commentChar").unwrap_or("#".to_owned());
        let mut marks = Vec::from_iter([mark].into_iter().chain(repo.config("core.commentString")));
        if marks.iter().any(|mark| mark.eq_ignore_ascii_case("auto")) {
            marks.retain(|mark| !mark.eq_ignore_ascii_case("auto"));
            marks.extend(AUTOMATIC.chars().map(String::from));
        }
        Self(marks)
    }

    fn covers(&self, line: &[u8]) -> bool {
        self.0.iter().any(|mark| line.starts_with_str(mark))
    }
}

pub struct CommitMessage<'a> {
    whole: &'a [u8],
    /// The lines that are no comments, and where the last of them ends that is not blank.
    lines: Vec<&'a [u8]>,
    end_of_text: usize,
    /// Where that last line begins, if it is a sign-off.
    final_sign_off: Option<usize>,
    /// Where the scissors line begins, or else the file ends.
    end: usize,
}

impl<'a> CommitMessage<'a> {
    pub fn read(whole: &'a [u8], comments: &Comments) -> Self {
        let mut message = Self {
            whole,
            lines: Vec::new(),
            end_of_text: 0,
            final_sign_off: None,
            end: 0,
        };
        for line in whole.lines_with_terminator() {
            let is_comment = comments.covers(line);
            if is_comment && line.contains_str(SCISSORS) {
                break;
            }
            let start = message.end;
            message.end += line.len();
            if !is_comment {
                message.lines.push(line);
                if !line.trim_ascii().is_empty() {
                    message.end_of_text = message.end;
                    message.final_sign_off = line.starts_with(SIGN_OFF).then_some(start);
                }
            }
        }
        message
    }

    pub fn text(&self) -> Vec<u8> {
        self.lines.concat().trim_ascii_start().to_vec()
    }

    /// The lines that make it a message in git's eyes.
    fn substance(&self) -> Vec<&'a [u8]> {
        let lines = self.lines.iter().map(|line| line.trim_ascii());
        let counts = |line: &&[u8]| !line.is_empty() && !line.starts_with(SIGN_OFF);
        lines.filter(counts).collect()
    }

    /// Whether git may find it empty. Of `--fixup=amend:`, git wrote the first line itself.
    pub fn is_empty(&self) -> bool {
        match self.substance()[..] {
            [] => true,
            [subject] => subject.starts_with(b"amend! "),
            _ => false,
        }
    }

    pub fn is_unedited(&self, template: &Self) -> bool {
        self.substance() == template.substance()
    }

    /// The file without its trailers of one kind, if they are all that is left of the message.
    pub fn emptied_of(&self, key: &str) -> Option<Vec<u8>> {
        let start = format!("{key}: ");
        let is_trailer = |line: &&[u8]| line.starts_with_str(&start);
        let substance = self.substance();
        if substance.is_empty() || !substance.iter().all(is_trailer) {
            return None;
        }
        let others = self
            .whole
            .lines_with_terminator()
            .filter(|line| !is_trailer(line));
        Some(others.flatten().copied().collect())
    }

    /// The file with a trailer that joins those that it has, or else stands apart. Nothing else
    /// changes, which `git interpret-trailers` does not promise.
    pub fn with_trailer(&self, trailer: &str, has_trailers: bool) -> Vec<u8> {
        let position = if has_trailers {
            // Git signs off a second time unless the sign-off comes last.
            self.final_sign_off.unwrap_or(self.end_of_text)
        } else {
            self.end
        };
        let (before, after) = self.whole.split_at(position);
        let mut file = before.to_vec();
        if !file.ends_with(b"\n") {
            file.push(b'\n');
        }
        if !has_trailers && !file.ends_with(b"\n\n") {
            file.push(b'\n');
        }
        [&file, trailer.as_bytes(), b"\n", after].concat()
    }
}
