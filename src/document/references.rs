//! The paths, branches, commits and symbols that prose mentions.

use crate::model::RepoPath;
use crate::model::text::slug;

#[derive(Clone, Debug, PartialEq)]
pub enum Target {
    Path(RepoPath),
    Branch(String),
    Commit(String),
    Symbol(String),
}

#[derive(Clone, Debug)]
pub struct Reference {
    pub target: Target,
    /// Counted from 0.
    pub line: usize,
    /// Its clause says that it is still to be made, or is gone.
    pub absent: bool,
}

const EXTENSIONS: &str = "c cc cpp cs css go h hpp html java js json jsx kt lock md php proto py rb rs \
    scss sh sql svelte swift toml ts tsx txt vue xml yaml yml";
const ABSENT: [&str; 21] = [
    "create",
    "creating",
    "add",
    "write",
    "generate",
    "new",
    "will",
    "to-be",
    "planned",
    "not-exist",
    "doesnt-exist",
    "not-yet",
    "does-not-yet",
    "deleted",
    "removed",
    "renamed",
    "moved",
    "eg",
    "e-g",
    "should-go",
    "be-created",
];

pub fn find(text: &str) -> Vec<Reference> {
    let mut references = Vec::new();
    let mut fenced = false;
    for (line, words) in text.lines().enumerate() {
        fenced ^= words.trim_start().starts_with("```");
        for clause in words.split("; ").flat_map(|part| part.split(". ")).filter(|_| !fenced) {
            let tokens = tokens(clause);
            let prose = tokens
                .iter()
                .filter(|(token, code)| !code && !token.contains('/'))
                .map(|(token, _)| slug(token));
            let prose = format!("-{}-", prose.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-"));
            let absent = ABSENT.iter().any(|phrase| prose.contains(&format!("-{phrase}-")));
            let about_commits = ["-commit-", "-commits-", "-sha-", "-revision-", "-branch-"]
                .iter()
                .any(|it| prose.contains(it));
            references.extend((0..tokens.len()).filter_map(|at| {
                Some(Reference { target: classify(&tokens, at, about_commits)?, line, absent })
            }));
        }
    }
    references
}

/// Words and code spans, each with whether it was code.
fn tokens(clause: &str) -> Vec<(&str, bool)> {
    let mut tokens = Vec::new();
    for (n, part) in clause.split('`').enumerate() {
        if n % 2 == 1 {
            tokens.push((part.trim(), true));
        } else {
            let words = part.split([' ', '\t', '(', ')', '[', ']', ',', '"']);
            tokens
                .extend(words.map(|word| (word.trim_matches('*').trim_end_matches(['.', '?', '!']), false)));
        }
    }
    tokens.retain(|(token, _)| !token.is_empty());
    tokens
}

fn classify(tokens: &[(&str, bool)], at: usize, about_commits: bool) -> Option<Target> {
    let (token, code) = tokens[at];
    let near =
        |offset: isize| at.checked_add_signed(offset).and_then(|at| tokens.get(at)).map_or("", |it| it.0);
    let is = |word: &str, wanted: &str| word.eq_ignore_ascii_case(wanted);
    if token.contains(char::is_whitespace)
        || token.contains("://")
        || token.starts_with(['/', '~', '$', '-', '@', '<'])
    {
        return None;
    }
    let is_hex = (6..=64).contains(&token.len()) && token.bytes().all(|c| c.is_ascii_hexdigit());
    if is_hex
        && (token.len() >= 40 || about_commits && (code || token.contains(|c: char| c.is_ascii_digit())))
    {
        return Some(Target::Commit(token.to_lowercase()));
    }
    let labelled = is(near(-1), "branch:") || (near(-1) == ":" && is(near(-2), "branch"));
    let beside = (is(near(-1), "branch") || is(near(1), "branch")) && (code || token.contains('/'));
    if (labelled || beside) && token != ":" && !["none", "n-a", "same"].contains(&slug(token).as_str()) {
        return Some(Target::Branch(token.to_owned()));
    }
    let path = token.split([':', '#']).next()?;
    let extension =
        path.rsplit_once('.').filter(|(stem, _)| !stem.is_empty()).map(|(_, extension)| extension);
    let is_file = extension.is_some_and(|it| EXTENSIONS.split_whitespace().any(|known| known == it));
    let is_host =
        path.split_once('/').is_some_and(|(first, _)| first.contains('.') && !first.starts_with('.'));
    let looks_like_file =
        |it: &str| (1..=5).contains(&it.len()) && it.chars().all(|c| c.is_ascii_lowercase());
    let is_path = if path.contains('/') {
        !is_host && (extension.is_some_and(looks_like_file) || code && path.ends_with('/'))
    } else {
        is_file && (code || !path.ends_with(".js"))
    };
    if is_path && !path.contains(['*', '{', '<', '=']) {
        return path.parse().ok().map(Target::Path);
    }
    let symbol = token.trim_end_matches("()").rsplit(['.', ':']).next()?;
    let humped = symbol.chars().skip(1).any(char::is_uppercase) && symbol.chars().any(char::is_lowercase);
    let is_symbol = symbol.len() > 3 && symbol.chars().all(|c| c.is_alphanumeric() || c == '_');
    (is_symbol && (symbol.contains('_') || code && (humped || token.ends_with("()"))))
        .then(|| Target::Symbol(symbol.to_owned()))
}
