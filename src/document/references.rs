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

const EXTENSIONS: &str = "c cc cpp cs css go h hpp html java js json jsx kt lock md php proto py \
    rb rs scss sh sql svelte swift toml ts tsx txt vue xml yaml yml";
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
const ABOUT_COMMITS: [&str; 5] = ["commit", "commits", "sha", "revision", "branch"];

/// A word, or what stands between two backticks.
#[derive(Clone, Copy)]
struct Token<'a> {
    text: &'a str,
    is_code: bool,
}

struct Clause<'a> {
    tokens: Vec<Token<'a>>,
    /// Its plain words as one slug, with a hyphen at each end too.
    prose: String,
}

pub fn find(text: &str) -> Vec<Reference> {
    let mut references = Vec::new();
    let mut fenced = false;
    for (line, words) in text.lines().enumerate() {
        if words.trim_start().starts_with("```") {
            fenced = !fenced;
        }
        if fenced {
            continue;
        }
        for clause in words.split("; ").flat_map(|part| part.split(". ")) {
            let clause = Clause::new(clause);
            let absent = clause.says_any(&ABSENT);
            for target in clause.targets() {
                references.push(Reference {
                    target,
                    line,
                    absent,
                });
            }
        }
    }
    references
}

impl<'a> Clause<'a> {
    fn new(text: &'a str) -> Self {
        let tokens = tokens(text);
        let words: Vec<_> = tokens
            .iter()
            .filter(|token| !token.is_code && !token.text.contains('/'))
            .map(|token| slug(token.text))
            .filter(|word| !word.is_empty())
            .collect();
        Self {
            tokens,
            prose: format!("-{}-", words.join("-")),
        }
    }

    fn says_any(&self, phrases: &[&str]) -> bool {
        phrases
            .iter()
            .any(|phrase| self.prose.contains(&format!("-{phrase}-")))
    }

    fn targets(&self) -> Vec<Target> {
        let about_commits = self.says_any(&ABOUT_COMMITS);
        let mut targets = Vec::new();
        for (at, &token) in self.tokens.iter().enumerate() {
            if token.is_outside_repository() {
                continue;
            }
            if token.is_full_hash() || (about_commits && token.may_be_short_hash()) {
                targets.push(Target::Commit(token.text.to_lowercase()));
            } else if self.names_branch(at) {
                targets.push(Target::Branch(token.text.to_owned()));
            } else if let Some(path) = token.path() {
                targets.extend(path.parse().ok().map(Target::Path));
            } else if let Some(symbol) = token.symbol() {
                targets.push(Target::Symbol(symbol.to_owned()));
            }
        }
        targets
    }

    /// Whether the words around the token at `at` call it a branch.
    fn names_branch(&self, at: usize) -> bool {
        let Token { text, is_code } = self.tokens[at];
        let near = |offset: isize| {
            let token = at
                .checked_add_signed(offset)
                .and_then(|at| self.tokens.get(at));
            token.map_or("", |token| token.text)
        };
        let is = |offset: isize, word: &str| near(offset).eq_ignore_ascii_case(word);
        let labelled = is(-1, "branch:") || (is(-1, ":") && is(-2, "branch"));
        let beside = (is(-1, "branch") || is(1, "branch")) && (is_code || text.contains('/'));
        (labelled || beside)
            && text != ":"
            && !["none", "n-a", "same"].contains(&slug(text).as_str())
    }
}

fn tokens(clause: &str) -> Vec<Token<'_>> {
    let mut tokens = Vec::new();
    for (n, part) in clause.split('`').enumerate() {
        if n % 2 == 1 {
            tokens.push(Token {
                text: part.trim(),
                is_code: true,
            });
            continue;
        }
        for word in part.split([' ', '\t', '(', ')', '[', ']', ',', '"']) {
            let text = word.trim_matches('*').trim_end_matches(['.', '?', '!']);
            tokens.push(Token {
                text,
                is_code: false,
            });
        }
    }
    tokens.retain(|token| !token.text.is_empty());
    tokens
}

impl<'a> Token<'a> {
    /// A command, a URL, an absolute path, a variable, a flag, a handle or a placeholder.
    fn is_outside_repository(self) -> bool {
        self.text.contains(char::is_whitespace)
            || self.text.contains("://")
            || self.text.starts_with(['/', '~', '$', '-', '@', '<'])
    }

    fn is_hex(self) -> bool {
        (6..=64).contains(&self.text.len()) && self.text.bytes().all(|c| c.is_ascii_hexdigit())
    }

    fn is_full_hash(self) -> bool {
        self.is_hex() && self.text.len() >= 40
    }

    /// A plain word such as "decade" is hexadecimal too, so it has to be code or hold a digit.
    fn may_be_short_hash(self) -> bool {
        self.is_hex() && (self.is_code || self.text.contains(|c: char| c.is_ascii_digit()))
    }

    /// The path that it looks like, without a line number or an anchor.
    fn path(self) -> Option<&'a str> {
        let path = self.text.split([':', '#']).next()?;
        let extension = match path.rsplit_once('.') {
            Some((stem, extension)) if !stem.is_empty() => extension,
            _ => "",
        };
        let is_path = if let Some((first, _)) = path.split_once('/') {
            let is_host = first.contains('.') && !first.starts_with('.');
            let is_file = (1..=5).contains(&extension.len())
                && extension.chars().all(|c| c.is_ascii_lowercase());
            !is_host && (is_file || (self.is_code && path.ends_with('/')))
        } else {
            // In prose, a name such as Node.js is no file.
            let is_file = EXTENSIONS
                .split_whitespace()
                .any(|known| known == extension);
            is_file && (self.is_code || !path.ends_with(".js"))
        };
        let is_pattern = path.contains(['*', '{', '<', '=']);
        (is_path && !is_pattern).then_some(path)
    }

    /// The name of a function, a type or a variable that it looks like, without its module.
    fn symbol(self) -> Option<&'a str> {
        let symbol = self.text.trim_end_matches("()").rsplit(['.', ':']).next()?;
        if symbol.len() <= 3 || !symbol.chars().all(|c| c.is_alphanumeric() || c == '_') {
            return None;
        }
        let is_camel_case = symbol.chars().skip(1).any(char::is_uppercase)
            && symbol.chars().any(char::is_lowercase);
        let is_call = self.text.ends_with("()");
        (symbol.contains('_') || (self.is_code && (is_camel_case || is_call))).then_some(symbol)
    }
}
