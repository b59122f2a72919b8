//! Tying commits to tasks: by hand, by `commit`, and from the hooks that follow a commit through its rewrites.

use std::collections::BTreeMap;
use std::path::Path;

use super::tasks::act;
use super::{Context, Reach, Written, names};
use crate::error::{Code, Error, Result};
use crate::git::Repo;
use crate::model::*;

pub const TRAILER: &str = "Handoff-Task";
/// How much of a commit is kept to recognise it by.
const FILES: usize = 20;
const LINES: usize = 8;

/// The digest by which a line is recognised, unless it is too short to tell anything.
pub(super) fn line_sum(line: &str) -> Option<Sum> {
    Some(line.trim())
        .filter(|line| line.chars().filter(|c| c.is_alphanumeric()).count() >= 3)
        .map(|line| Sum::derived(&[line]))
}

/// A link to the commit that `revision` names.
pub fn describe(cx: &Context, revision: &str) -> Result<Link> {
    let commit = cx.repo.commit(revision);
    let commit = commit
        .ok_or_else(|| Code::NotFound.error(format!("'{revision}' is not a commit"), "see `git log`"))?;
    let show = cx.repo.git([
        "-c",
        "core.quotePath=false",
        "diff-tree",
        "--always",
        "--root",
        "-p",
        "-U0",
        "--no-prefix",
    ]);
    let patch =
        show.args(["--no-ext-diff", "--no-textconv", "--format=%at %s", &commit.to_string()]).text()?;
    let (authored, subject) = patch.lines().next().and_then(|line| line.split_once(' ')).unwrap_or_default();
    let mut lines: BTreeMap<String, Vec<Sum>> = BTreeMap::new();
    for diff in patch.split("\ndiff --git ").skip(1).take(FILES) {
        let Some((file, hunks)) = diff.split_once("\n+++ ").and_then(|(_, rest)| rest.split_once('\n'))
        else {
            continue;
        };
        let sums = |sign| hunks.lines().filter_map(move |line| line_sum(line.strip_prefix(sign)?));
        let removed: std::collections::HashSet<_> = sums('-').collect();
        // The lowest digests are a sample that does not favour any part of the file.
        let added: std::collections::BTreeSet<_> = sums('+').filter(|sum| !removed.contains(sum)).collect();
        if !added.is_empty() && !file.starts_with('"') {
            lines.insert(file.trim_end_matches('\t').to_owned(), added.into_iter().take(LINES).collect());
        }
    }
    let (subject, authored) =
        (text::clip(subject, 200).into_owned(), Timestamp::from_unix(authored.parse().unwrap_or(0)));
    Ok(Link { commit, subject, authored, lines, unknown: Unknown::new() })
}

/// Links a task to a commit or to a URL, such as its pull request's.
pub fn link<'r>(cx: &'r Context, name: &str, target: &str) -> Result<Written<'r, TaskId>> {
    if target.starts_with("https://") || target.starts_with("http://") {
        let url: Line = target.parse()?;
        return act(cx, Reach::Local, name, &("link", target), |_, task| {
            Ok(Action::LinkUrl { task: task.id, url: url.clone() })
        });
    }
    link_commit(cx, name, &describe(cx, target)?, &("link", target))
}

fn link_commit<'r>(
    cx: &'r Context,
    name: &str,
    link: &Link,
    request: &impl serde::Serialize,
) -> Result<Written<'r, TaskId>> {
    act(cx, Reach::Local, name, request, |_, task| {
        Ok(Action::Link { task: task.id, link: link.clone(), replaces: Vec::new() })
    })
}

/// The first of `files` that someone other than the caller has reserved.
pub fn reserved(
    cx: &Context,
    ledger: &crate::store::Ledger<'_>,
    files: &[String],
) -> Result<Option<Reservation>> {
    let (me, backlog) = (cx.me(ledger)?, ledger.backlog()?);
    let mut taken = backlog.reserved(me.as_ref(), cx.now());
    Ok(taken.find(|taken| files.iter().any(|file| taken.path.covers(file))))
}

/// Commits the named paths and nothing else, whatever is staged, and links the commit.
pub fn commit<'r>(
    cx: &'r Context,
    name: &str,
    message: &Text,
    paths: &[String],
) -> Result<Written<'r, TaskId>> {
    let paths = paths.iter().map(|path| Ok(cx.repo_path(path)?.to_string())).collect::<Result<Vec<_>>>()?;
    let git = |args: &[&str]| cx.repo.git(["--literal-pathspecs"]).args(args).args(["--"]).args(&paths);
    let changes = git(&["status", "--porcelain", "-z", "--no-renames", "-uall"]).items()?;
    let files: Vec<_> = changes.iter().filter_map(|change| change.get(3..)).map(str::to_owned).collect();
    let mut made = None;
    cx.write(Reach::Local, &("commit", name, message, &paths), |tx| {
        let task = tx.task(name)?;
        if made.is_none() {
            tx.check_edit(&task, message)?;
            if tx.force.is_none() {
                reserved(cx, &tx.ledger, &files)?.map_or(Ok(()), |taken| Err(Refusal::Reserved(taken)))?;
            }
            if files.is_empty() {
                return Err(Code::Usage.error(
                    format!("there is nothing to commit in {}", paths.join(" ")),
                    "see `git status`",
                ));
            }
            if cx.options.dry_run {
                return Ok(task.id);
            }
            let new: Vec<_> = changes.iter().filter_map(|change| change.strip_prefix("?? ")).collect();
            let with_new =
                |args: &[&str]| cx.repo.git(["--literal-pathspecs"]).args(args).stdin(new.join("\0"));
            let from_stdin = ["--pathspec-from-file=-", "--pathspec-file-nul"];
            if !new.is_empty() {
                with_new(&["add", "--intent-to-add"]).args(from_stdin).run()?;
            }
            let commit = git(&[
                "commit",
                "--quiet",
                "--only",
                "--file=-",
                &format!("--trailer={TRAILER}: {}", task.id),
            ]);
            // Our own hooks have nothing to add.
            commit.env("HANDOFF_HOOKS", "0").stdin(message.as_bytes()).run().inspect_err(|_| {
                let _ = (!new.is_empty())
                    .then(|| with_new(&["rm", "--cached", "--quiet"]).args(from_stdin).run());
            })?;
            made = Some(describe(cx, "HEAD")?);
        }
        made.iter().try_for_each(|link| {
            tx.emit(Action::Link { task: task.id, link: link.clone(), replaces: Vec::new() })
        })?;
        Ok(task.id)
    })
}

/// Whether git is replaying commits that were made earlier, perhaps for other tasks.
fn is_replaying(repo: &Repo) -> bool {
    ["rebase-merge", "rebase-apply", "CHERRY_PICK_HEAD", "REVERT_HEAD", "MERGE_HEAD"]
        .iter()
        .any(|it| repo.git_dir().join(it).exists())
}

/// The one task that a commit made here and now belongs to: the committer's on this branch, or their only one.
fn committers_task(cx: &Context) -> Result<Option<TaskId>> {
    let ledger = cx.peek()?.ledger;
    let (Some(me), backlog) = (cx.me(&ledger)?, ledger.backlog()?) else { return Ok(None) };
    let held: Vec<_> = backlog.held_by(&me).filter_map(|task| ledger.find(&task.id).ok()?).collect();
    let branch = cx.repo.current_branch();
    let staged = cx.repo.git(["diff", "--cached", "--name-only", "-z"]).items().unwrap_or_default();
    let clues: [&dyn Fn(&Task) -> bool; 3] =
        [&|_| true, &|task| task.branch.is_some() && task.branch.as_deref() == branch.as_deref(), &|task| {
            task.paths.iter().any(|path| staged.iter().any(|file| path.covers(file)))
        }];
    Ok(clues.iter().find_map(|fits| match held.iter().filter(|task| fits(task)).collect::<Vec<_>>()[..] {
        [task] => Some(task.id),
        _ => None,
    }))
}

/// HEAD, if the commit in the making amends it. Git does not say so, but an amend keeps the author's date.
fn amended(cx: &Context, authored: Timestamp) -> Option<CommitId> {
    let head = describe(cx, "HEAD").ok().filter(|head| head.authored == authored)?;
    // A new commit in the same second has that date too, and something staged.
    (cx.now().since(authored) > Span(1) || cx.repo.git(["diff", "--cached", "--quiet"]).succeeds())
        .then_some(head.commit)
}

/// `commit-msg`: names the committer's task in a trailer. An amended commit keeps the task that it had.
pub fn add_trailer(cx: &Context, file: &Path, authored: Option<Timestamp>) -> Result<()> {
    let message = std::fs::read(file).map_err(Error::at(file))?;
    let message = String::from_utf8_lossy(&message);
    // An empty message is how a commit is called off, and a trailer would fill it.
    let mut lines = message.lines().take_while(|line| !line.contains(" >8 "));
    if is_replaying(&cx.repo) || !lines.any(|line| !line.trim().is_empty() && !line.starts_with('#')) {
        return Ok(());
    }
    let task = match authored.and_then(|authored| amended(cx, authored)) {
        Some(head) => trailers(&cx.repo, head)?.into_iter().next(),
        None => committers_task(cx)?.map(|task| task.to_string()),
    };
    if let Some(task) = task {
        let trailers =
            cx.repo.git(["interpret-trailers", "--in-place", "--no-divider", "--if-exists=doNothing"]);
        trailers.args([format!("--trailer={TRAILER}: {task}")]).args([file]).run()?;
    }
    Ok(())
}

fn trailers(repo: &Repo, commit: CommitId) -> Result<Vec<String>> {
    let format = format!("--format=%(trailers:key={TRAILER},valueonly,unfold)");
    let values = repo.git(["log", "-1", "--no-show-signature", &format, &commit.to_string()]).text()?;
    Ok(values.split([',', ' ', '\n']).filter(|name| !name.is_empty()).map(str::to_owned).collect())
}

/// `post-commit`: links the new commit to the tasks that its trailers name. A rebase is left to `post-rewrite`.
pub fn link_head(cx: &Context) -> Result<()> {
    let rebasing = cx.repo.git_dir().join("rebase-merge").exists();
    match cx.repo.head().filter(|_| !rebasing) {
        Some(head) => follow(cx, &[(head, head)]),
        None => Ok(()),
    }
}

/// `post-rewrite`: moves links from old commits to the new ones that replace them.
pub fn follow(cx: &Context, rewritten: &[(CommitId, CommitId)]) -> Result<()> {
    let ledger = cx.peek()?.ledger;
    let mut moves = Vec::new();
    for &(old, new) in rewritten {
        let named = trailers(&cx.repo, new)?.into_iter().filter_map(|name| names::task(&ledger, &name).ok());
        let linked = ledger.tasks_noted_on(old)?.into_iter().filter_map(|id| ledger.find(&id).ok()?);
        let mut tasks: Vec<_> = linked
            .filter(|it| it.commits.iter().any(|link| link.commit == old))
            .chain(named)
            .map(|it| it.id)
            .collect();
        tasks.sort();
        tasks.dedup();
        for task in tasks {
            moves.push(Action::Link {
                task,
                link: describe(cx, &new.to_string())?,
                replaces: Vec::from_iter((old != new).then_some(old)),
            });
        }
    }
    if !moves.is_empty() {
        cx.write(Reach::Local, &"link", |tx| moves.iter().try_for_each(|action| tx.emit(action.clone())))?;
    }
    Ok(())
}
