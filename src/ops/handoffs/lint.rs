//! The checks of a handoff that only warn: what it refers to should exist, and what it asks should
//! be clear.

use std::cell::LazyCell;

use crate::document::message::MessageDraft;
use crate::document::references::{self, Target};
use crate::engine::Context;
use crate::git::Repo;
use crate::model::template::{Purpose, Template};
use crate::model::text::{clip, slug};
use crate::model::{Field, RepoPath, field};
use crate::warning::Warning;

/// Each reference costs a look at the repository, so only this many get one.
const CHECKED: usize = 200;

const EMPTY_WORDS: &str = "a an the this that these those it its to of in on for with and or some \
    all please just so is are be up out at as my our we you i can could should need needs fix \
    finish do make get handle improve update continue look take over into check clean work works \
    working bug bugs issue issues problem problems thing things stuff code task rest remaining \
    better done everything something from where left off";
const OPINIONS: &str = "clean cleaner good nice nicer better properly proper correctly fast \
    faster quick robust elegant maintainable readable intuitive well fine great reasonable \
    acceptable appropriate polished simple friendly efficient performant happy quality";
const MEASURES: &str = "pass passes passing return returns exit exits than within under least \
    most no never when given shows lists prints equals";

#[derive(Default)]
pub struct Lint {
    pub warnings: Vec<Warning>,
    /// The paths that it names and that exist.
    pub referenced: Vec<RepoPath>,
}

fn is_among(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|listed| listed == word)
}

pub fn lint(cx: &Context, template: &Template, draft: &MessageDraft) -> Lint {
    let mut lint = Lint::default();
    let files = LazyCell::new(|| cx.repo.files().unwrap_or_default());
    let found: Vec<_> = draft
        .fields
        .iter()
        .map(|field| (field, references::find(&field.text)))
        .collect();
    let is_to_come = |target: &Target| {
        found
            .iter()
            .flat_map(|(_, all)| all)
            .any(|other| other.absent && other.target == *target)
    };

    for (field, references) in &found {
        let purpose = template.rule(&field.label).and_then(|rule| rule.purpose);
        for reference in references.iter().take(CHECKED) {
            let place = draft.locate(&field.name, reference.line);
            let may_be_absent = matches!(purpose, Some(Purpose::Criteria | Purpose::Future))
                || is_to_come(&reference.target);
            let mut missing = None;
            match &reference.target {
                Target::Path(path) => match locate(cx, path, || &files) {
                    Some(path) => lint.referenced.push(path),
                    None if may_be_absent => {}
                    None => missing = Some(path.to_string()),
                },
                Target::Branch(name) if is_unpushed(&cx.repo, name) => {
                    lint.warnings.push(Warning::Unpushed {
                        place: place.clone(),
                        branch: name.to_string(),
                    });
                }
                Target::Branch(name) if !may_be_absent && !is_revision(&cx.repo, name) => {
                    missing = Some(format!("the branch {name}"));
                }
                Target::Commit(id) if cx.repo.commit(id).is_none() => {
                    missing = Some(format!("the commit {id}"))
                }
                Target::Branch(_) | Target::Commit(_) | Target::Symbol(_) => {}
            }
            lint.warnings.extend(
                missing.map(|what| Warning::Document(format!("{place}{what} does not exist"))),
            );
        }
        for (line, fault) in unclear_lines(field, purpose) {
            lint.warnings
                .push(Warning::Document(draft.locate(&field.name, line) + &fault));
        }
    }
    lint.warnings.extend(unread_groups(template, draft));
    lint.referenced.sort();
    lint.referenced.dedup();
    lint
}

/// A group's figures count only as fields of their own, and those have been taken out of its text.
fn unread_groups(template: &Template, draft: &MessageDraft) -> Vec<Warning> {
    let mut warnings = Vec::new();
    for rule in template.fields.iter().filter(|rule| rule.group) {
        let text = field(&draft.fields, &rule.name()).unwrap_or_default();
        if let (true, Some(hint)) = (text.contains(char::is_numeric), &rule.hint) {
            let place = draft.locate(&rule.name(), 0);
            let text = clip(text, 40);
            warnings.push(Warning::Document(format!(
                "{place}'{text}' under {} is not counted: write {hint}",
                rule.label
            )));
        }
    }
    warnings
}

fn is_revision(repo: &Repo, name: &str) -> bool {
    !repo.branch_tips(name).is_empty() || repo.commit(name).is_some()
}

/// The lines of a field that its receiver could not act on, each with the fault.
fn unclear_lines(field: &Field, purpose: Option<Purpose>) -> Vec<(usize, String)> {
    let uncheckable = |(line, criterion): (usize, &str)| {
        let criterion = criterion.trim_start_matches(['-', '*', ' ', '[', ']']);
        let remedy = "name a command, a number or a result";
        (
            line,
            format!("the criterion '{criterion}' cannot be checked: {remedy}"),
        )
    };
    match purpose {
        Some(Purpose::Summary) if is_vague(&field.text) => {
            vec![(
                0,
                format!("{} is vague: say what is to change, and where", field.label),
            )]
        }
        Some(Purpose::Criteria) => field
            .text
            .lines()
            .enumerate()
            .filter(|(_, line)| is_opinion(line))
            .map(uncheckable)
            .collect(),
        _ => Vec::new(),
    }
}

/// Where a path that prose names is: from the top, from the current folder, or as the end of some
/// file's path.
fn locate<'f>(
    cx: &Context,
    path: &RepoPath,
    files: impl FnOnce() -> &'f [String],
) -> Option<RepoPath> {
    let top = cx.repo.work_dir().ok();
    let mut readings = [Some(path.clone()), cx.repo_path(path).ok()]
        .into_iter()
        .flatten();
    readings
        .find(|path| top.is_some_and(|top| top.join(&**path).symlink_metadata().is_ok()))
        .or_else(|| {
            let as_file = format!("/{path}");
            let as_folder = format!("/{path}/");
            let on_disk = |file: &&String| top.is_none_or(|top| top.join(file).exists());
            let fits = |file: &&String| {
                format!("/{file}").ends_with(&as_file) || format!("/{file}").contains(&as_folder)
            };
            files().iter().filter(fits).find(on_disk)?.parse().ok()
        })
}

/// Whether the repository has a remote, and none of them has all of a branch.
pub fn is_unpushed(repo: &Repo, branch: &str) -> bool {
    // A bare clone keeps no copies of its remote's branches to compare with.
    if repo.remotes().is_empty() || repo.work_dir().is_err() {
        return false;
    }
    let is_pushed = |tip| {
        repo.remote_branches(branch)
            .into_iter()
            .any(|theirs| repo.contains(theirs, tip))
    };
    repo.local_branch(branch).is_some_and(|tip| !is_pushed(tip))
}

fn is_vague(summary: &str) -> bool {
    let words = slug(summary);
    // Scripts without spaces cannot be judged by counting words.
    let telling = words
        .split('-')
        .filter(|word| !is_among(EMPTY_WORDS, word))
        .map(|word| if word.is_ascii() { 1 } else { 2 });
    !summary.contains('`') && telling.sum::<usize>() < 2
}

fn is_opinion(criterion: &str) -> bool {
    let words = slug(
        criterion
            .trim_start_matches(|c: char| !c.is_alphabetic() && c != '`')
            .trim_start_matches("x]"),
    );
    let has = |list| words.split('-').any(|word| is_among(list, word));
    let measured =
        criterion.contains('`') || words.contains(|c: char| c.is_ascii_digit()) || has(MEASURES);
    !words.is_empty()
        && !measured
        && (has(OPINIONS) || words.split('-').all(|word| is_among(EMPTY_WORDS, word)))
}
