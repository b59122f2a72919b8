//! Documents that people and agents read and write: handoff messages and HANDOFF.md.

pub mod message;
pub mod page;
pub mod references;

use similar::TextDiff;

/// A file's text, whatever its byte-order mark and line ends.
pub fn decode(bytes: &[u8]) -> Option<String> {
    let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
    (!malformed).then(|| text.replace("\r\n", "\n").replace('\r', "\n"))
}

/// Markdown without what copying from a web page or a terminal leaves in it: no-break spaces and colour codes.
pub fn plain(text: &str) -> String {
    anstream::adapter::strip_str(text).to_string().replace('\u{a0}', " ")
}

pub fn unified_diff(old: &str, new: &str, names: [&str; 2]) -> String {
    let diff = TextDiff::configure().timeout(std::time::Duration::from_secs(2)).diff_lines(old, new);
    diff.unified_diff().header(names[0], names[1]).missing_newline_hint(false).to_string()
}

/// Finds the line on which an offset lies.
struct LineIndex(Vec<usize>);

impl LineIndex {
    fn new(text: &str) -> Self {
        Self([0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect())
    }

    /// Counted from 0.
    fn line(&self, offset: usize) -> usize {
        self.0.partition_point(|start| *start <= offset) - 1
    }

    fn start_of_line(&self, offset: usize) -> usize {
        self.0[self.line(offset)]
    }
}
