//! What a harness writes to a hook's or a status line's stdin. Every field is optional, in any
//! spelling met.

use std::io::{BufRead, BufReader, Read};
use std::path::PathBuf;

use serde_json::Value;

use crate::os;

#[derive(Debug, Default)]
pub struct Payload(Value);

impl Payload {
    /// Reads one JSON object, without waiting for the end of the input.
    pub fn read(input: impl Read) -> Self {
        // Cursor on Windows writes one or two byte-order marks first.
        let mut input = BufReader::new(input);
        if input.skip_until(b'{').is_err() {
            return Self::default();
        }
        let mut values = serde_json::Deserializer::from_reader(b"{".chain(input)).into_iter();
        match values.next() {
            Some(Ok(value)) => Self(value),
            _ => Self::default(),
        }
    }

    /// The first of these fields that holds text, in snake case or camel case.
    pub fn text(&self, names: &[&str]) -> Option<&str> {
        names.iter().find_map(|name| {
            member(&self.0, name)?
                .as_str()
                .filter(|text| !text.is_empty())
        })
    }

    pub fn flag(&self, name: &str) -> bool {
        member(&self.0, name).is_some_and(|value| *value == true)
    }

    pub fn session(&self) -> Option<&str> {
        self.text(&["conversation_id", "session_id"])
    }

    pub fn cwd(&self) -> Option<PathBuf> {
        let workspace = || {
            self.0["workspace"]["current_dir"]
                .as_str()
                .or(self.0["workspace_roots"][0].as_str())
        };
        self.text(&["cwd"])
            .or_else(workspace)
            .map(os::from_uri_path)
    }

    /// Whether it tells of a tool that runs commands.
    pub fn is_of_a_shell(&self) -> bool {
        let tool = self.text(&["tool_name"]).unwrap_or_default().to_lowercase();
        tool.contains("shell") || tool == "bash"
    }

    /// The files that a tool call is about to change.
    pub fn edited_files(&self) -> Vec<&str> {
        let input = member(&self.0, "tool_input").unwrap_or(&self.0);
        let text = |name| member(input, name)?.as_str();
        let mut files: Vec<_> = ["file_path", "notebook_path", "target_file", "path"]
            .into_iter()
            .filter_map(text)
            .collect();
        // Codex gives no path, only a patch.
        let patches = ["command", "patch", "input"].into_iter().filter_map(text);
        for patch in patches.chain(input.as_str()) {
            files.extend(patch.lines().filter_map(patched_file));
        }
        files
    }
}

/// The file that a line of one of Codex's patches names.
pub(super) fn patched_file(line: &str) -> Option<&str> {
    let verbs = [
        "*** Add File:",
        "*** Update File:",
        "*** Delete File:",
        "*** Move to:",
    ];
    verbs
        .iter()
        .find_map(|verb| line.strip_prefix(verb))
        .map(str::trim)
}

fn member<'v>(object: &'v Value, name: &str) -> Option<&'v Value> {
    let folded = |name: &str| name.replace('_', "").to_lowercase();
    object
        .as_object()?
        .iter()
        .find(|(key, _)| folded(key) == folded(name))
        .map(|(_, value)| value)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_field_of_the_wrong_type_is_an_absent_field(
            value in r#"null|1|\[\]|\{\}|\[\[1\]\]|true|"""#,
        ) {
            let keys = ["sessionId", "cwd", "workspace", "tool_input"];
            let fields = keys.map(|key| format!("{key:?}:{value}"));
            let payload = super::Payload::read(format!("{{{}}}", fields.join(",")).as_bytes());
            prop_assert!(payload.session().is_none() && payload.cwd().is_none());
            prop_assert!(payload.edited_files().is_empty());
        }
    }
}
