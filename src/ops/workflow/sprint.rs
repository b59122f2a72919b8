//! Opening a sprint, reporting on it and closing it.

use super::retrospective::{self, SprintReport};
use crate::engine::{Answer, Context, Preparation, Reach, Written};
use crate::error::{Error, Noun, Result};
use crate::model::text::slug;
use crate::model::{Action, Branch, InvalidInput, Name, Sprint, SprintKey, Text, Unknown};
use crate::store::Ledger;
use crate::warning::Warning;

pub(super) fn find(ledger: &Ledger<'_>, name: &Name) -> Result<Sprint> {
    ledger
        .get(&SprintKey::of(name))?
        .ok_or_else(|| Noun::Sprint.not_found(name))
}

pub struct OpenSprint {
    pub name: Name,
    /// The revision to start from. By default the main branch.
    pub base: Option<String>,
}

/// Records a sprint and makes its integration branch.
pub fn open(cx: &Context, OpenSprint { name, base }: &OpenSprint) -> Result<Written<Sprint>> {
    let unfit = || {
        InvalidInput::malformed(
            "sprint name",
            name,
            "it needs letters or digits to name a branch by",
        )
    };
    let branch = Branch::plain("int", name)
        .or_else(|| Branch::plain("int", &slug(name)))
        .ok_or_else(unfit)?;
    let main = cx.repo.main_branch();
    let base = base.as_deref().or(main.as_deref()).unwrap_or("HEAD");
    let start = cx.repo.branch_tip(base).or_else(|| cx.repo.commit(base));
    let start = start.ok_or_else(|| Error::NoBase(base.to_owned()))?;
    let saved = cx.write(Reach::Shared, &("sprint open", name, base), |tx| {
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
        tx.emit(Action::OpenSprint {
            sprint: Box::new(sprint),
        })?;
        let start = cx.repo.branch_tip(&branch).unwrap_or(start);
        tx.prepare(Preparation::MakeBranch {
            branch: branch.clone(),
            start,
        });
        Ok(name.clone())
    })?;
    Ok(saved.outcome(find(&saved.ledger, name)?))
}

/// Every sprint, oldest first.
pub fn list(cx: &Context) -> Result<Answer<Vec<Sprint>>> {
    let view = cx.read()?;
    let mut sprints = view.ledger.all::<SprintKey>()?;
    sprints.sort_by_key(|sprint| sprint.opened);
    Ok(view.answer(sprints))
}

pub fn report(cx: &Context, name: &Name) -> Result<Answer<SprintReport>> {
    let view = cx.read()?;
    Ok(view.answer(retrospective::report(
        &view.ledger,
        find(&view.ledger, name)?,
        cx.now(),
    )?))
}

pub struct CloseSprint {
    pub name: Name,
    /// What the caller has to say, which stands above the report in the retrospective.
    pub lessons: Option<Text>,
}

pub fn close(
    cx: &Context,
    CloseSprint { name, lessons }: &CloseSprint,
) -> Result<Written<SprintReport>> {
    let saved = cx.write(Reach::Shared, &("sprint close", name, lessons), |tx| {
        let report = retrospective::report(&tx.ledger, find(&tx.ledger, name)?, tx.now)?;
        let text = format!(
            "{}\n\n{}",
            lessons.as_deref().unwrap_or_default(),
            report.body
        );
        tx.emit(Action::CloseSprint {
            sprint: name.clone(),
            retrospective: Text::clipped(text.trim_start()),
        })?;
        Ok(name.clone())
    })?;
    let sprint = find(&saved.ledger, name)?;
    warn_of_leftovers(cx, &saved.ledger, &sprint)?;
    Ok(saved.outcome(retrospective::report(&saved.ledger, sprint, cx.now())?))
}

/// A deferred task never reaches the steps that complete its parent and remove its worktree.
fn warn_of_leftovers(cx: &Context, ledger: &Ledger<'_>, sprint: &Sprint) -> Result<()> {
    for task in ledger.find_all(sprint.tasks.iter().copied())? {
        if let Some(parent) = ledger
            .find_all(task.parent)?
            .pop()
            .filter(|parent| parent.state.is_open())
        {
            cx.warn(Warning::ParentOpen {
                task: parent.id,
                title: parent.title,
            });
        }
        if let Some(place) = task.flow.and_then(|flow| flow.worktree)
            && cx.repo.worktree_at(place.worktree.as_ref()).is_some()
        {
            cx.warn(Warning::WorktreeLeft(place.worktree));
        }
    }
    Ok(())
}
