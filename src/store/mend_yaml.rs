//! Reading our YAML after a filter has put something in the place of a text, with no regard to
//! quoting.

use serde::de::DeserializeOwned;

use crate::model::{FILTERED_MARK, MARK};
use crate::yaml;

/// What YAML gives a meaning at the beginning of a value, and we never write there.
const INDICATORS: [char; 9] = ['[', '{', '*', '&', '!', '%', '@', '`', '#'];

pub(super) fn decode<T: DeserializeOwned>(text: &str) -> Result<T, yaml::Error> {
    yaml::decode(text).or_else(|error| {
        // The usual mark is not valid in a branch's name either.
        let mended = quoted(&text.replace(FILTERED_MARK, MARK));
        yaml::decode(&mended).map_err(|_| error)
    })
}

/// `text` with quotes around each value that needs them.
fn quoted(text: &str) -> String {
    let mut mended = String::new();
    // The lines of a block are deeper than this.
    let mut block = None;
    for line in text.lines() {
        let content = line.trim_start();
        let is_in_block = |depth| content.is_empty() || line.len() - content.len() > depth;
        if block.is_some_and(is_in_block) {
            mended.extend([line, "\n"]);
            continue;
        }
        let entry = content.trim_start_matches("- ");
        let field = entry
            .split_once(": ")
            .filter(|_| !entry.starts_with(['\'', '"']));
        let value = field.map_or(entry, |(_, value)| value);
        let depth = line.len() - if field.is_some() { entry } else { content }.len();
        block = value.starts_with('|').then_some(depth);
        if value.starts_with(INDICATORS) && !["[]", "{}"].contains(&value) && value != content {
            let before = &line[..line.len() - value.len()];
            mended.extend([before, "'", &value.replace('\'', "''"), "'\n"]);
        } else {
            mended.extend([line, "\n"]);
        }
    }
    mended
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    #[test]
    fn a_replacement_that_broke_the_quoting_is_read_as_text() {
        let text = "title: [gone] isn't\nsteps:\n- *** x\n- text: |\n    - [x] kept\n  \
            more: ***REMOVED***\nempty: []\n";
        assert_eq!(
            super::decode::<Value>(text).unwrap(),
            json!({
                "title": "[gone] isn't",
                "steps": ["*** x", { "text": "- [x] kept\n", "more": "REDACTED" }],
                "empty": [],
            })
        );
    }
}
