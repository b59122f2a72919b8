//! The only module that names the YAML library. What it writes is plain: no tags, anchors or
//! aliases.

use saphyr_parser::{Event, Parser};
use serde::Serialize;
use serde::de::DeserializeOwned;

const MAX_DEPTH: usize = 64;

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

pub fn encode(value: &impl Serialize) -> Result<String, Error> {
    let text = serde_yaml::to_string(value).map_err(|error| Error(error.to_string()))?;
    refuse_unbounded(&text)?;
    Ok(text)
}

pub fn decode<T: DeserializeOwned>(text: &str) -> Result<T, Error> {
    refuse_unbounded(text)?;
    serde_yaml::from_str(text).map_err(|error| Error(error.to_string()))
}

/// The line, from 1, at which a text stops being YAML.
pub fn line_of_syntax_error(text: &str) -> Option<usize> {
    let error = Parser::new_from_str(text).find_map(Result::err)?;
    Some(error.marker().line().min(text.lines().count()))
}

/// Refuses aliases and deep nesting, on which serde_yaml spends memory and time without bound.
///
/// Only text with the characters that either needs is looked at, by a parser that streams.
fn refuse_unbounded(text: &str) -> Result<(), Error> {
    let brackets = text
        .bytes()
        .filter(|byte| matches!(byte, b'[' | b'{'))
        .count();
    if brackets <= 1000 && !(text.contains('&') && text.contains('*')) {
        return Ok(());
    }
    let mut depth = 0;
    for event in Parser::new_from_str(text) {
        let (event, _) = event.map_err(|error| Error(error.to_string()))?;
        match event {
            Event::Alias(_) => return Err(Error("YAML aliases are not supported".to_owned())),
            Event::SequenceStart(..) | Event::MappingStart(..) => depth += 1,
            Event::SequenceEnd | Event::MappingEnd => depth -= 1,
            _ => {}
        }
        if depth > MAX_DEPTH {
            return Err(Error(format!("it nests more than {MAX_DEPTH} levels deep")));
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use proptest::prelude::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn any_text_comes_back_as_it_was(
            text in r"([ \n\t#:&*'|>\[\]{}\\\x22\x{85}\x{2028}\x{feff}a1.-]|---|.){0,60}",
        ) {
            // The second entry makes `refuse_unbounded` parse the text.
            let value = BTreeMap::from([("text".to_owned(), vec![text, "& *".to_owned()])]);
            let encoded = super::encode(&value).unwrap();
            prop_assert!(!encoded.contains("\n---\n"), "events are split at that line");
            let decoded: BTreeMap<String, Vec<String>> = super::decode(&encoded).unwrap();
            prop_assert_eq!(decoded, value);
        }
    }

    #[test]
    fn bombs_are_refused_before_they_are_expanded() {
        let decode = |text: &str| {
            super::decode::<serde_json::Value>(text)
                .unwrap_err()
                .to_string()
        };
        assert!(decode("a: &a [x, x]\nb: [*a, *a]\n").contains("aliases"));
        assert!(!decode(&"[".repeat(1 << 20)).is_empty());
    }
}
