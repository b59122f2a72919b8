//! Opening a sprint and closing it.

use super::{Context, Reach, Written, names, retrospective};
use crate::error::{Code, Result};
use crate::model::text::slug;
use crate::model::*;
use crate::store::Ledger;

pub fn find(ledger: &Ledger<'_>, name: &Name) -> Result<Sprint> {
    ledger.get(&SprintKey(name.clone()))?.ok_or_else(|| names::SPRINT.not_found(name))
}

/// Records a sprint and makes its integration branch.
pub fn open<'r>(cx: &'r Context, name: &Name, base: Option<&str>) -> Result<Written<'r, Name>> {
    let unfit = || Refusal::malformed("sprint name", name, "it needs letters or digits to name a branch by");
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
    cx.write(Reach::Shared, &("sprint close", name, lessons), |tx| {
        let report = retrospective::report(&tx.ledger, &find(&tx.ledger, name)?, tx.now)?;
        let retrospective =
            Text::clipped(format!("{}\n\n{}", lessons.map_or("", |it| it), report.body).trim_start());
        tx.emit(Action::CloseSprint { sprint: name.clone(), retrospective }).map(|()| name.clone())
    })
}
