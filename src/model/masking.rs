//! Masking the credentials in a text whose author is not there to take them out.
//!
//! A word that is masked by mistake costs little, so this suspects more than what a write is
//! refused for.

use super::password::{self, first_value, is_a_name, is_made_up, is_placeholder, is_secret_name};
use super::secret;
use super::text::is_among;

pub const MASK: &str = "[masked]";

/// A text with more credentials than this is a list of them, and is masked whole.
const MOST_IN_A_TEXT: usize = 100;
const MOST_KNOWN: usize = 200;
/// Words after which people give a credential, beside the names of settings that hold one.
const CUES: &str = "bearer credential credentials key login passcode passphrase pw pwd";
const COOKIES: [&str; 4] = ["auth", "cookie", "sess", "sid"];
/// How many words may stand between, as in "the password for staging is".
const CUE_REACH: usize = 4;

/// Remembers what it has masked, since a credential is often named only the first time.
#[derive(Default)]
pub struct Masker {
    known: Vec<String>,
}

impl Masker {
    pub fn mask(&mut self, text: &str) -> String {
        let mut text = text.to_owned();
        for value in &self.known {
            text = replace_word(&text, value);
        }
        // Masking one can uncover the next.
        for _ in 0..MOST_IN_A_TEXT {
            let Some(value) = first_suspect(&text) else {
                return text;
            };
            let start = value.as_ptr().addr() - text.as_ptr().addr();
            let value = value.to_owned();
            text.replace_range(start..start + value.len(), MASK);
            // A password such as "postgres" is an ordinary word everywhere else.
            if !value.chars().all(char::is_alphabetic)
                && value.len() >= 6
                && self.known.len() < MOST_KNOWN
            {
                text = replace_word(&text, &value);
                self.known.push(value);
            }
        }
        MASK.to_owned()
    }
}

/// Masks `value` wherever it is not part of a longer word.
fn replace_word(text: &str, value: &str) -> String {
    let mut masked = String::new();
    let mut copied = 0;
    for (start, _) in text.match_indices(value) {
        let end = start + value.len();
        let is_part = text[..start].ends_with(char::is_alphanumeric)
            || text[end..].starts_with(char::is_alphanumeric);
        if !is_part {
            masked.extend([&text[copied..start], MASK]);
            copied = end;
        }
    }
    masked + &text[copied..]
}

/// The part of `text` that is the first credential in it.
fn first_suspect(text: &str) -> Option<&str> {
    let shaped = secret::find_each(text).map(|(_, value)| value);
    // These come before those that are known by their place, which are read only so far.
    let words = Vec::from_iter(text.split_whitespace());
    let among_words = (0..words.len()).filter_map(|at| {
        suspect_piped(&words[at..]).or_else(|| suspect_in(words[at], &words[..at]))
    });
    let placed = password::find_each(text).map(|found| found.value);
    let mut all = shaped.chain(among_words).chain(placed);
    all.find(|value| value.starts_with("-----") || !(value.is_empty() || value.contains(MASK)))
}

/// What `echo` gives to a program that reads a password, as in `echo x | sudo -S`.
fn suspect_piped<'t>(words: &[&'t str]) -> Option<&'t str> {
    let [value, "|", reader @ ..] = words else {
        return None;
    };
    let reads_one = |word: &&str| matches!(*word, "-S" | "chpasswd") || word.ends_with("-stdin");
    let value = unquoted(value);
    (reader.iter().take(6).any(reads_one) && is_literal(value)).then_some(value)
}

/// All that a word has between quotes, or else its first value.
fn unquoted(word: &str) -> &str {
    let inner = |quote| word.strip_prefix(quote)?.split_once(quote);
    inner('\'')
        .or(inner('"'))
        .map_or(first_value(word), |(inner, _)| inner)
}

fn suspect_in<'t>(word: &'t str, before: &[&str]) -> Option<&'t str> {
    let value = unquoted(word);
    let previous = before.last().copied().unwrap_or_default();
    if let Some((name, assigned)) = word.split_once('=')
        && let Some(suspect) = suspect_assigned(name, unquoted(assigned))
    {
        return Some(suspect);
    }
    if previous.starts_with("--") && is_secret_name(previous) && is_literal(value) {
        return Some(value);
    }
    let follows_sshpass = previous == "-p" && before.iter().rev().nth(1) == Some(&"sshpass");
    if (follows_sshpass && is_literal(value))
        || (matches!(previous, "-p" | "-P" | "-a" | "-w") && is_made_up(value))
    {
        return Some(value);
    }
    if matches!(previous, "-u" | "--user")
        && let Some((_, password)) = value.split_once(':')
        && is_literal(password)
    {
        return Some(password);
    }
    if let Some(attached) = value.strip_prefix("-p")
        && is_made_up(attached)
    {
        return Some(attached);
    }
    // "Key" and "token" have other meanings too, so only a long word after them is suspected.
    let is_cue = |word: &str| {
        let is_cue = is_secret_name(word) || is_among(CUES, word);
        is_cue && (value.len() >= 12 || word.to_lowercase().starts_with("pass"))
    };
    let value = word.trim_matches(|c| "'\"`().,;".contains(c));
    if previous.ends_with(':') && is_secret_name(bare(previous)) && is_made_up(value) {
        return Some(value);
    }
    let mut near = before.iter().rev().take(CUE_REACH);
    if !value.contains(['=', ':']) && is_made_up(value) && near.any(|word| is_cue(bare(word))) {
        return Some(value);
    }
    let is_in_token = |c: char| c.is_ascii_alphanumeric() || "_-+./".contains(c);
    word.split(|c| !is_in_token(c)).find(|run| is_token(run))
}

fn suspect_assigned<'t>(name: &str, value: &'t str) -> Option<&'t str> {
    let name = bare(name);
    let is_variable = !name.is_empty() && !name.contains(char::is_lowercase);
    let is_cookie = COOKIES
        .iter()
        .any(|part| name.to_lowercase().contains(part));
    let is_suspect = (is_secret_name(name) && is_literal(value))
        || ((is_variable || is_cookie) && is_made_up(value));
    is_suspect.then_some(value)
}

fn bare(word: &str) -> &str {
    word.trim_matches(|c: char| !c.is_alphanumeric())
}

/// Whether a value could be a credential, however weak.
fn is_literal(value: &str) -> bool {
    value.len() >= 4
        && !value.starts_with('-')
        && !is_placeholder(value)
        && !is_a_name(value)
        && !is_among("true false null none", value)
}

/// Whether a run of characters is too long and too mixed to be anything but a credential. A run of
/// hexadecimal digits is more often a commit or a checksum.
fn is_token(run: &str) -> bool {
    let is_web_token = run.starts_with("eyJ") && run.contains(".eyJ");
    let upper = run.matches(char::is_uppercase).count();
    let lower = run.matches(char::is_lowercase).count();
    // A name in camel case has far fewer capitals.
    let is_mixed = upper.min(lower) * 10 > (upper + lower) * 3 && run.contains(char::is_numeric);
    is_web_token || (run.len() >= 24 && is_mixed && !run.contains('.') && password::is_random(run))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::Masker;
    use crate::model::secret;

    fn masked(text: &str) -> String {
        Masker::default().mask(text)
    }

    #[test]
    fn only_the_credential_is_masked() {
        let token = format!("ghp_{}", "a1B2c3".repeat(6));
        let web_token = format!(
            "eyJhbGciOiJIUzI1NiJ9.eyJ{}.dBjftJeZ4CVP",
            "zdWIiOiIx".repeat(50)
        );
        for (text, value) in [
            ("Push with {} please", &*token),
            ("Authorization: Bearer {}", &web_token),
            ("psql postgres://admin:{}@db/app", "tulip-4471-anvil"),
            ("DB_PASSWORD={} make seed", "hunter2"),
            ("DEPLOY_CODE='{}' ./deploy", "tulip-4471-anvil"),
            ("deploy --api-key {} --fast", "sesame"),
            ("curl -u ann:{} localhost", "hunter2"),
            ("sshpass -p '{}' ssh host", "Tr0ub4dor&3x"),
            ("curl -H \"X-Api-Key: {}\" host", "k3yAbc991x"),
            ("redis-cli -a {} ping", "S3cr3tRedisPw9"),
            ("echo {} | sudo -S make install", "sesame"),
            (
                "curl -H 'Cookie: session={}' host",
                "8f9a1c7e5b2d48f6a0c1e9d7b3f5a2c6",
            ),
            ("POSTGRES_PASSWORD={} make postgres", "postgres"),
            ("mysql -p{} app", "tulip-4471-anvil"),
            ("The password for staging is {}.", "tulip-4471-anvil"),
            ("Use ({}) there", "wJalrXUtnFEMI7K7MDENGbPxRfiCYqQz"),
        ] {
            let expected = text.replace("{}", "[masked]");
            assert_eq!(masked(&text.replace("{}", value)), expected);
        }
    }

    #[test]
    fn a_private_key_is_masked_with_or_without_its_end() {
        let begin = ["-----BEGIN ", "RSA PRIVATE KEY-----\nabc\ndef\n"].concat();
        let whole = format!("Use {begin}-----END RSA PRIVATE KEY----- here");
        assert_eq!(masked(&whole), "Use [masked] here");
        assert_eq!(masked(&format!("Use {begin}")), "Use [masked]");
    }

    #[test]
    fn a_credential_that_was_named_once_is_masked_wherever_it_stands() {
        let mut masker = Masker::default();
        masker.mask("API_TOKEN=tulip-4471-anvil");
        assert_eq!(masker.mask("Try tulip-4471-anvil."), "Try [masked].");
    }

    #[test]
    fn ordinary_words_stay() {
        for text in [
            "The token is refreshed in src/auth/token_v2.rs, see ENT-258",
            "Revert 9f8e7d6c5b4a39281706f5e4d3c2b1a0deadbeef and run TestGetGitDirInPath_Worktree2",
            "Key behaviours: 30-second timeout, and the token fields in `types.go:102-109`",
            "API_TOKEN=$TOKEN RUST_LOG=debug cargo test --token-file x -pcore",
        ] {
            assert_eq!(masked(text), text);
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn what_has_been_masked_is_never_refused(
            text in r"(TOKEN|password|Authorization|=|: |://|:|@| |\n|'|é|a1|Zq8vN2mK4p|AKIA|x){0,30}",
        ) {
            prop_assert_eq!(secret::find_in(&json!(masked(&text))), None);
        }
    }
}
