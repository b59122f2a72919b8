//! Completion in a shell. The scripts know nothing: at each Tab they pass the line that has been
//! typed to `setup completions SHELL --line`, and offer what that prints.

mod line;
pub mod scripts;
mod values;

use clap_complete::{CompletionCandidate, Shell};
use serde_json::json;

use self::line::TypedLine;
use crate::front::invocation::Invocation;
use crate::front::report::Report;
use crate::model::text::{clip, printable};

/// How much of a title is shown beside a name.
const ABOUT_WIDTH: usize = 70;

struct Completion {
    /// What the word under the cursor would become.
    word: String,
    about: String,
}

/// Reports what could finish the last word of `line`, in the form that the shell's script reads.
pub fn complete(invocation: &Invocation, shell: Shell, line: &str, out: &mut Report) {
    let mut completions = Vec::new();
    let mut lines = Vec::new();
    if let Some(line) = TypedLine::parse(line) {
        completions = completions_of(invocation, &line);
        for Completion { word, about } in &completions {
            lines.extend(match shell {
                Shell::Bash => line.bash_replacement(word),
                Shell::Zsh => Some(for_zsh(word, about)),
                _ => Some(format!("{word}\t{about}")),
            });
        }
    }
    let as_json = |Completion { word, about }| json!({ "word": word, "about": about });
    out.list("completions", completions.into_iter().map(as_json));
    if out.wants_text() {
        out.document = Some(lines.into_iter().map(|line| line + "\n").collect());
    }
}

fn completions_of(invocation: &Invocation, line: &TypedLine) -> Vec<Completion> {
    let mut command = (invocation.command_line)();
    command.build();
    let mut command = values::with_names(command, invocation, line);
    let words = Vec::from_iter(line.words.iter().map(Into::into));
    let last = words.len() - 1;
    let candidates = clap_complete::engine::complete(&mut command, words, last, Some(&line.folder));
    let candidates = candidates.unwrap_or_default();
    let mut completions = Vec::from_iter(candidates.iter().filter_map(completion));
    // As in git, flags are offered only after a dash.
    if line.words[last].is_empty() {
        completions.retain(|completion| !completion.word.starts_with('-'));
    }
    completions
}

/// Nothing for a name that a line of text cannot hold, as a file's may be.
fn completion(candidate: &CompletionCandidate) -> Option<Completion> {
    let word = candidate.get_value().to_str()?;
    if word.contains(['\t', '\n']) || printable(word) != word {
        return None;
    }
    let help = candidate.get_help().map(ToString::to_string);
    let about = help.unwrap_or_default().replace(['\t', '\n'], " ");
    Some(Completion {
        word: word.to_owned(),
        about: printable(&clip(&about, ABOUT_WIDTH)).into_owned(),
    })
}

/// `_describe` reads `word:about`.
fn for_zsh(word: &str, about: &str) -> String {
    let word = word.replace('\\', r"\\").replace(':', r"\:");
    if about.is_empty() {
        word
    } else {
        format!("{word}:{about}")
    }
}
