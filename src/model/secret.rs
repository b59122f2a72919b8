//! Credentials, which must stay out of a history that is append-only and shared.

use serde_json::Value;

use super::password;

/// What it is, how it begins, and the fewest token characters that follow.
const SHAPES: &[(&str, &[&str], usize)] = &[
    (
        "a GitHub token",
        &["ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"],
        30,
    ),
    ("a GitLab token", &["glpat-"], 20),
    (
        "a Slack token",
        &["xoxb-", "xoxp-", "xoxa-", "xoxs-", "xapp-"],
        20,
    ),
    ("an AWS access key", &["AKIA", "ASIA"], 16),
    ("a Google API key", &["AIza"], 35),
    ("a Stripe key", &["sk_live_", "rk_live_"], 20),
    ("an API key", &["sk-ant-", "sk-proj-"], 20),
    ("an API key", &["sk-", "xai-"], 40),
    ("an npm token", &["npm_"], 36),
    ("a Hugging Face token", &["hf_"], 34),
    ("a PyPI token", &["pypi-AgE"], 40),
];

/// The kind of credential that `text` appears to hold, by its shape alone.
pub fn find(text: &str) -> Option<&'static str> {
    find_each(text).next().map(|(kind, _)| kind)
}

/// Each credential that has a shape of its own, after its kind.
pub(super) fn find_each(text: &str) -> impl Iterator<Item = (&'static str, &str)> {
    let starts = text.match_indices("-----BEGIN ");
    let keys = starts.filter_map(|(at, _)| Some(("a private key", private_key(&text[at..])?)));
    let words = text.split(|c: char| !(c.is_ascii_alphanumeric() || c == '_' || c == '-'));
    let tokens = words.filter_map(|word| Some((kind_of_token(word)?, word)));
    keys.chain(tokens)
}

/// The key with which `text` begins, to the end of the text if it has no end of its own.
fn private_key(text: &str) -> Option<&str> {
    let label = text
        .trim_start_matches("-----BEGIN ")
        .split("-----")
        .next()?;
    if label.len() >= 40 || !label.contains("PRIVATE KEY") {
        return None;
    }
    let last_line = format!("-----END {label}-----");
    let end = text.find(&last_line).map(|at| at + last_line.len());
    Some(&text[..end.unwrap_or(text.len())])
}

fn kind_of_token(word: &str) -> Option<&'static str> {
    if word.len() < 20 {
        return None;
    }
    let fits = |prefix: &&str, least: usize| {
        // Words joined by hyphens or underscores in one case are a name, such as `npm_config_…`.
        word.strip_prefix(*prefix).is_some_and(|rest| {
            rest.len() >= least && rest.split(['-', '_']).any(|run| run.len() >= least.min(12))
        })
    };
    SHAPES
        .iter()
        .find(|(_, prefixes, least)| prefixes.iter().any(|prefix| fits(prefix, *least)))
        .map(|shape| shape.0)
}

/// The kind of credential that a record appears to hold, by its shape or by where it stands.
pub fn find_in(record: &Value) -> Option<String> {
    match record {
        Value::String(text) => find(text)
            .map(str::to_owned)
            .or_else(|| password::find(text)),
        Value::Array(items) => items.iter().find_map(find_in),
        Value::Object(fields) => fields.values().find_map(find_in),
        _ => None,
    }
}

/// Whether a file is named like one that holds credentials.
pub fn is_credential_file(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path).to_lowercase();
    let is_sample = [".example", ".sample", ".template", ".dist", ".pub"]
        .iter()
        .any(|end| name.ends_with(end));
    let by_start = [".env.", "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"]
        .iter()
        .any(|start| name.starts_with(start));
    let by_end = [".env", ".pem", ".key", ".p12", ".pfx", ".jks", ".keystore"]
        .iter()
        .any(|end| name.ends_with(end));
    let by_name = [
        ".netrc",
        ".npmrc",
        ".pypirc",
        ".pgpass",
        ".git-credentials",
        "credentials",
        "credentials.json",
    ]
    .contains(&name.as_str());
    !is_sample && (by_start || by_end || by_name)
}
