//! The commands that failed, and that no later command shows to be mended.

use super::entry::Outcome;
use crate::model::text::is_among;

const MOST_KEPT: usize = 5;

/// Programs that only look at something, and fail when they find nothing.
const LOOKUPS: &str = "[ cat cd command diff echo export find grep head jq ls pgrep pwd rg sed \
    sleep stat tail test type wc which";
const GIT_LOOKUPS: &str = "blame branch cat-file diff grep log ls-files ls-remote ls-tree \
    rev-parse show show-ref status";
const FILTERS: &str = "cat grep head sed tail tee wc";
/// Arguments that change neither what is run nor whether it passes.
const IDLE_ARGUMENTS: &str = "-v -q --verbose --quiet ./...";

#[derive(Default)]
pub struct Failures(Vec<Failed>);

pub struct Failed {
    pub line: String,
    pub code: Option<i64>,
    /// How many edits the session had made by then.
    pub edits: usize,
    /// It has been run since, with its exit code lost in a pipe.
    pub was_piped_since: bool,
    /// Those of its simple commands that have not passed since.
    suspects: Vec<Words>,
}

type Words = Vec<String>;

impl Failures {
    pub fn note(&mut self, line: &str, outcome: Outcome, edits: usize) {
        let commands = simple_commands(line);
        match outcome {
            Outcome::Passed | Outcome::Piped => {
                let has_run = |suspect: &Words| commands.iter().any(|run| covers(run, suspect));
                for failed in &mut self.0 {
                    if outcome == Outcome::Passed {
                        failed.suspects.retain(|suspect| !has_run(suspect));
                    } else {
                        failed.was_piped_since |= failed.suspects.iter().any(has_run);
                    }
                }
                self.0.retain(|failed| !failed.suspects.is_empty());
            }
            Outcome::Failed { code } if !commands.is_empty() => {
                self.0.retain(|failed| failed.suspects != commands);
                self.0.push(Failed {
                    line: line.to_owned(),
                    code,
                    edits,
                    was_piped_since: false,
                    suspects: commands,
                });
                if self.0.len() > MOST_KEPT {
                    self.0.remove(0);
                }
            }
            Outcome::Failed { .. } | Outcome::Unknown => {}
        }
    }

    pub fn newest_first(&self) -> impl Iterator<Item = &Failed> {
        self.0.iter().rev()
    }
}

/// Whether a line that does some work ends in a filter, whose exit code it then has.
pub fn ends_in_a_filter(line: &str) -> bool {
    let Some((before, last)) = line.rsplit_once('|') else {
        return false;
    };
    let program = last.split_whitespace().next().unwrap_or_default();
    is_among(FILTERS, program)
        && !before.ends_with('|')
        && !line.contains("pipefail")
        && !simple_commands(line).is_empty()
}

/// Whether one command's passing speaks for another, as that of `cargo test` does for `cargo test
/// backoff`.
fn covers(passed: &Words, failed: &Words) -> bool {
    passed == failed || (passed.len() >= 2 && failed.starts_with(passed))
}

/// The commands of a line that do some work. This is no shell, and need only be nearly right.
fn simple_commands(line: &str) -> Vec<Words> {
    /// A script of more commands is known by its first ones.
    const MOST: usize = 20;
    let before_document = line.split("<<").next().unwrap_or_default();
    let line = before_document.replace("\\\n", " ").replace("&&", ";");
    let line = line.replace("||", ";");
    let commands = line.split([';', '\n']).filter_map(simple_command);
    commands.take(MOST).collect()
}

fn simple_command(pipeline: &str) -> Option<Words> {
    let first = pipeline.split('|').next()?;
    let is_idle = |word: &&str| word.contains('>') || is_among(IDLE_ARGUMENTS, word);
    let words = first.split_whitespace().filter(|word| !is_idle(word));
    let mut words = Vec::from_iter(words.skip_while(|word| word.contains('=')));
    match words[..] {
        [] => return None,
        [program, ..] if is_among(LOOKUPS, program) || program.starts_with('#') => return None,
        ["git", command, ..] if is_among(GIT_LOOKUPS, command) => return None,
        // These are tried again with other arguments.
        [
            "git",
            "add" | "cherry-pick" | "commit" | "merge" | "push" | "rebase",
            ..,
        ] => words.truncate(2),
        ["gh", ..] => words.truncate(3),
        _ => {}
    }
    Some(words.into_iter().map(str::to_owned).collect())
}
