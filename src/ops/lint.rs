//! The checks of a handoff that only warn: what it refers to should exist, and what it asks should be clear.

use std::cell::LazyCell;

use super::Context;
use crate::document::message::Draft;
use crate::document::references::{self, Target};
use crate::git::Repo;
use crate::model::RepoPath;
use crate::model::template::{Purpose, Template};
use crate::model::text::slug;

/// Each reference costs a look at the repository, so only this many get one.
const CHECKED: usize = 200;

const EMPTY_WORDS: &str = "a an the this that these those it its to of in on for with and or some all \
    please just so is are be up out at as my our we you i can could should need needs fix finish do make \
    get handle improve update continue look take over into check clean work works working bug bugs issue \
    issues problem problems thing things stuff code task rest remaining better done everything something \
    from where left off";
const OPINIONS: &str = "clean cleaner good nice nicer better properly proper correctly fast faster quick \
    robust elegant maintainable readable intuitive well fine great reasonable acceptable appropriate \
    polished simple friendly efficient performant happy quality";
const MEASURES: &str = "pass passes passing return returns exit exits than within under least most no \
    never when given shows lists prints equals";

#[derive(Default)]
pub struct Lint {
    pub warnings: Vec<String>,
    /// The paths that it names and that exist.
    pub referenced: Vec<RepoPath>,
}

fn is_among(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|listed| listed == word)
}

/// `carries_work` says that a snapshot goes along, so that nothing has to be pushed.
pub fn lint(cx: &Context, template: &Template, draft: &Draft, carries_work: bool) -> Lint {
    let mut lint = Lint::default();
    let files = LazyCell::new(|| cx.repo.files());
    let found: Vec<_> = draft.fields.iter().map(|field| (field, references::find(&field.text))).collect();
    let is_to_come =
        |target: &Target| found.iter().flat_map(|(_, all)| all).any(|it| it.absent && it.target == *target);

    for (field, references) in &found {
        let purpose = template.rule(&field.label).and_then(|rule| rule.purpose);
        let mut warn = |line, warning: String| lint.warnings.push(draft.locate(&field.name, line) + &warning);
        for reference in references.iter().take(CHECKED) {
            let may_be_absent =
                matches!(purpose, Some(Purpose::Criteria | Purpose::Future)) || is_to_come(&reference.target);
            let fault = match &reference.target {
                Target::Path(path) => match locate(cx, path, || files.as_deref().unwrap_or_default()) {
                    Some(path) => {
                        lint.referenced.push(path);
                        None
                    }
                    None => Some(format!("{path} does not exist")).filter(|_| !may_be_absent),
                },
                Target::Branch(name) if cx.repo.branch_tips(name).is_empty() => (!may_be_absent
                    && cx.repo.commit(name).is_none())
                .then(|| format!("the branch {name} does not exist")),
                Target::Branch(name) => unpushed(&cx.repo, name).filter(|_| !carries_work),
                Target::Commit(id) => {
                    cx.repo.commit(id).is_none().then(|| format!("the commit {id} does not exist"))
                }
                Target::Symbol(_) => None,
            };
            if let Some(fault) = fault {
                warn(reference.line, fault);
            }
        }
        match purpose {
            Some(Purpose::Summary) if is_vague(&field.text) => {
                warn(0, format!("{} is vague: say what is to change, and where", field.label));
            }
            Some(Purpose::Criteria) => {
                for (line, criterion) in field.text.lines().enumerate().filter(|(_, line)| is_opinion(line)) {
                    let criterion = criterion.trim_start_matches(['-', '*', ' ', '[', ']']);
                    warn(
                        line,
                        format!(
                            "the criterion '{criterion}' cannot be checked: name a command, a number or a \
                             result"
                        ),
                    );
                }
            }
            _ => {}
        }
    }
    lint.referenced.sort();
    lint.referenced.dedup();
    lint
}

/// Where a path that prose names is: from the top, from the current folder, or as the end of some file's path.
fn locate<'f>(cx: &Context, path: &RepoPath, files: impl FnOnce() -> &'f [String]) -> Option<RepoPath> {
    let top = cx.repo.work_dir().ok();
    let mut readings = [Some(path.clone()), cx.repo_path(path).ok()].into_iter().flatten();
    readings.find(|path| top.is_some_and(|top| top.join(&**path).symlink_metadata().is_ok())).or_else(|| {
        let as_file = format!("/{path}");
        let as_folder = format!("/{path}/");
        let on_disk = |file: &&String| top.is_none_or(|top| top.join(file).exists());
        let fits = |file: &&String| {
            format!("/{file}").ends_with(&as_file) || format!("/{file}").contains(&as_folder)
        };
        files().iter().filter(fits).find(on_disk)?.parse().ok()
    })
}

/// Says so if the repository has a remote and none of them has all of a branch.
pub fn unpushed(repo: &Repo, branch: &str) -> Option<String> {
    // A bare clone keeps no copies of its remote's branches to compare with.
    let tip = repo.local_branch(branch).filter(|_| !repo.remotes().is_empty() && repo.work_dir().is_ok())?;
    let pushed = repo.remote_branches(branch).into_iter().any(|theirs| repo.contains(theirs, tip));
    (!pushed).then(|| format!("the branch {branch} is not pushed; push it, or send with --wip"))
}

fn is_vague(summary: &str) -> bool {
    let words = slug(summary);
    // Scripts without spaces cannot be judged by counting words.
    let telling = words
        .split('-')
        .filter(|word| !is_among(EMPTY_WORDS, word))
        .map(|it| if it.is_ascii() { 1 } else { 2 });
    !summary.contains('`') && telling.sum::<usize>() < 2
}

fn is_opinion(criterion: &str) -> bool {
    let words =
        slug(criterion.trim_start_matches(|c: char| !c.is_alphabetic() && c != '`').trim_start_matches("x]"));
    let has = |list| words.split('-').any(|word| is_among(list, word));
    let measured = criterion.contains('`') || words.contains(|c: char| c.is_ascii_digit()) || has(MEASURES);
    !words.is_empty()
        && !measured
        && (has(OPINIONS) || words.split('-').all(|word| is_among(EMPTY_WORDS, word)))
}
