//! Decoding, cleaning and comparing the text of any document.

use similar::TextDiff;

/// A file's text, whatever its byte-order mark and line ends.
pub fn decode(bytes: &[u8]) -> Option<String> {
    let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
    (!malformed).then(|| text.replace("\r\n", "\n").replace('\r', "\n"))
}

/// Text that was pasted into a tracker may have Unicode's separators for line ends.
pub fn with_plain_line_ends(text: &str) -> String {
    text.replace("\r\n", "\n")
        .replace(['\u{2028}', '\u{2029}'], "\n")
}

/// Markdown without what copying from a web page or a terminal leaves in it: no-break spaces and
/// colour codes.
pub fn plain(text: &str) -> String {
    anstream::adapter::strip_str(text)
        .to_string()
        .replace('\u{a0}', " ")
}

pub fn unified_diff(old: &str, new: &str, names: [&str; 2]) -> String {
    let diff = TextDiff::configure()
        .timeout(std::time::Duration::from_secs(2))
        .diff_lines(old, new);
    diff.unified_diff()
        .header(names[0], names[1])
        .missing_newline_hint(false)
        .to_string()
}
