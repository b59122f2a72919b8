//! Opening a sprint and closing it.

use super::{Context, Reach, Written, names, retrospective};
use crate::error::{Code, Result};
use crate::model::text::slug;
use crate::model::*;
use crate::store::Ledger;

pub fn find(ledger: &Ledger<'_>, name: &Name) -> Result<Sprint> {
    ledger.get(&SprintKey::of(name))?.ok_or_else(|| names::SPRINT.not_found(name))
}

/// Records a sprint and makes its integration branch.
pub fn open<'r>(cx: &'r Context, name: &Name, base: Option<&str>) -> Result<Written<'r, Name>> {
    let unfit = || {
        crate::model::InvalidInput::malformed(
            "sprint name",
            name,
            "it needs letters or digits to name a branch by",
        )
    };
    let branch =
        Branch::plain("int", name).or_else(|| Branch::plain("int", &slug(name))).ok_or_else(unfit)?;
    let main = cx.repo.main_branch();
    let base = base.or(main.as_deref()).unwrap_or("HEAD");
    let start = cx.repo.branch_tip(base).or_else(|| cx.repo.commit(base)).ok_or_else(|| {
        Code::NotFound.error(format!("there is no branch {base} to start from"), "pass --base BRANCH")
    })?;
    cx.write(Reach::Shared, &("sprint open", name, base), |tx| {
        let sprint = Sprint {
            name: name.clone(),
            branch: branch.clone(),
            base: base.to_owned(),
            opened: tx.now,
            closed: None,
            tasks: Vec::new(),
            retrospective: None,
            unknown: Unknown::new(),
        };
        tx.emit(Action::OpenSprint { sprint: Box::new(sprint) })?;
        if !cx.options.dry_run {
            cx.repo.ensure_branch(&branch, cx.repo.branch_tip(&branch).unwrap_or(start))?;
        }
        Ok(name.clone())
    })
}

/// Closes a sprint. Its retrospective is the report, after whatever the caller has to say.
pub fn close<'r>(cx: &'r Context, name: &Name, lessons: Option<&Text>) -> Result<Written<'r, Name>> {
    let written = cx.write(Reach::Shared, &("sprint close", name, lessons), |tx| {
        let report = retrospective::report(&tx.ledger, &find(&tx.ledger, name)?, tx.now)?;
        let retrospective =
            Text::clipped(format!("{}\n\n{}", lessons.map_or("", |it| it), report.body).trim_start());
        tx.emit(Action::CloseSprint { sprint: name.clone(), retrospective }).map(|()| name.clone())
    })?;
    warn_of_leftovers(cx, &written.ledger, &find(&written.ledger, name)?)?;
    Ok(written)
}

/// A deferred task never reaches the steps that complete its parent and remove its worktree.
fn warn_of_leftovers(cx: &Context, ledger: &Ledger<'_>, sprint: &Sprint) -> Result<()> {
    let worktrees = cx.repo.work_dirs();
    for task in ledger.find_all(sprint.tasks.iter().copied())?.into_iter() {
        for parent in ledger.find_all(task.parent)?.into_iter().filter(|parent| parent.state.is_open()) {
            cx.warn(format!("the parent {} ({}) is still open", parent.id, parent.title));
        }
        let worktree = task.flow.and_then(|flow| flow.worktree).map(|place| place.worktree);
        if let Some(path) = worktree.filter(|path| worktrees.iter().any(|ours| ours == path)) {
            cx.warn(format!("the worktree {path} is left; remove it with `git worktree remove`"));
        }
    }
    Ok(())
}
