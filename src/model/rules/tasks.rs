//! A task's content and its states.

use std::collections::{BTreeMap, HashMap};

use super::*;

impl<S: State> Rules<'_, S> {
    pub(super) fn add(&mut self, mut task: Task, with: &Edit) -> Outcome<S> {
        if self.state.get(&task.id)?.is_some() {
            return Ok(());
        }
        fill(&mut task, with);
        task.alias = with.alias.clone();
        self.label(None, &mut task)?;
        self.save(None, task)
    }

    pub(super) fn edit(
        &mut self,
        task: &mut Task,
        edit: &Edit,
        replaces: &BTreeMap<Prose, Sum>,
    ) -> Outcome<S> {
        for (field, text) in edit.prose() {
            let present = task.prose(field);
            if present != text && replaces.get(&field).is_some_and(|seen| *seen != Sum::derived(&[present])) {
                return Err(Refusal::Overwrites { task: task.id, field }.into());
            }
        }
        if edit.steps.iter().any(|step| !step.done) {
            not_completed(task)?;
        }
        self.refuse_cycle(task.id, &edit.needs, |task| task.needs.clone())?;
        self.refuse_cycle(task.id, edit.parent.as_slice(), |task| Vec::from_iter(task.parent))?;
        if let Some(holder) = task.holder().filter(|_| task.state.is_open()) {
            self.check_paths(task.id, &edit.paths, holder)?;
        }
        fill(task, edit);
        if let Some(alias) = &edit.alias {
            let old = task.alias.replace(alias.clone());
            self.label(old, task)?;
        }
        Ok(())
    }

    /// Moves the task's label from `old` to its alias, or leaves it `old` if the alias is taken.
    pub(super) fn label(&mut self, old: Option<Alias>, task: &mut Task) -> Outcome<S> {
        if let Some(alias) = &task.alias
            && let Some(other) = self.state.get(alias)?.filter(|other| *other != task.id)
        {
            self.taken.push(Refusal::AliasTaken { alias: alias.clone(), task: other });
            task.alias = old;
            return Ok(());
        }
        if let Some(old) = old {
            self.state.set(&old, None)?;
        }
        task.alias.iter().try_for_each(|alias| self.state.put(alias, &task.id))
    }

    /// Refuses new edges from `task` to `targets` if following `edges` from any of them leads back.
    fn refuse_cycle(&self, task: TaskId, targets: &[TaskId], edges: fn(&Task) -> Vec<TaskId>) -> Outcome<S> {
        let mut reached_from: HashMap<TaskId, TaskId> = HashMap::new();
        let mut pending: Vec<_> = targets.iter().map(|target| (task, *target)).collect();
        while let Some((from, id)) = pending.pop() {
            if id == task {
                let back = std::iter::successors(Some(from), |id| reached_from.get(id).copied());
                let mut cycle: Vec<_> = [task].into_iter().chain(back).collect();
                cycle.reverse();
                return Err(Refusal::Cycle(cycle).into());
            }
            if let std::collections::hash_map::Entry::Vacant(unseen) = reached_from.entry(id) {
                unseen.insert(from);
                pending.extend(self.state.get(&id)?.iter().flat_map(edges).map(|next| (id, next)));
            }
        }
        Ok(())
    }

    pub(super) fn note(&mut self, task: &mut Task, text: &Text) -> Outcome<S> {
        let by = self.actor.clone();
        let at = self.event.at;
        task.notes.push(Note { by, at, text: text.clone(), unknown: Unknown::new() });
        Ok(())
    }

    pub(super) fn done(&mut self, task: &mut Task, superseded: Option<&Text>) -> Outcome<S> {
        if task.state == TaskState::Completed {
            return Ok(());
        }
        outside_flow(task)?;
        let positions: Vec<_> =
            (1..).zip(&task.steps).filter(|(_, step)| !step.done).map(|(n, _)| n).collect();
        if superseded.is_none() && !positions.is_empty() {
            return Err(Refusal::Unchecked { task: task.id, positions }.into());
        }
        if task.owner.is_none() && superseded.is_none() {
            self.give(task, &self.actor.clone())?;
        }
        task.superseded = superseded.cloned();
        self.close(task, TaskState::Completed)
    }

    pub(super) fn defer(&mut self, task: &mut Task, reason: Option<&Text>) -> Outcome<S> {
        not_completed(task)?;
        // A workflow whose next role has gone for good needs a way out, on the record.
        if self.event.forced.is_none() {
            outside_flow(task)?;
        }
        if let Some(reason) = reason {
            self.note(task, &Text::clipped(&format!("Deferred: {reason}")))?;
        }
        self.close(task, TaskState::Deferred)
    }

    pub(super) fn close(&mut self, task: &mut Task, state: TaskState) -> Outcome<S> {
        task.state = state;
        task.closed = Some(self.event.at);
        if let Some(claim) = &mut task.owner {
            claim.lease = None;
        }
        if let Some(flow) = &mut task.flow {
            flow.ended.get_or_insert(self.event.at);
        }
        self.settle_handoffs(task)
    }

    /// Anyone may reopen a task. It stays with its last owner only if that is who reopens it.
    pub(super) fn reopen(&mut self, task: &mut Task) -> Outcome<S> {
        if task.state.is_open() {
            return Ok(());
        }
        if task.state == TaskState::Completed {
            // Their refs were deleted when it was completed.
            task.snapshots.clear();
        }
        task.closed = None;
        task.superseded = None;
        if task.holder() == Some(&self.actor) {
            task.state = TaskState::InProgress;
            return self.check_paths(task.id, &task.paths, &self.actor);
        }
        task.owner = None;
        task.state = unowned_state(task);
        Ok(())
    }
}

/// The state of an open task that nobody holds.
pub(super) fn unowned_state(task: &Task) -> TaskState {
    if task.progress().done > 0 { TaskState::InProgress } else { TaskState::Pending }
}

fn fill(task: &mut Task, edit: &Edit) {
    let texts = [
        (&mut task.body, &edit.body),
        (&mut task.summary, &edit.summary),
        (&mut task.next_action, &edit.next_action),
    ];
    for (field, text) in texts {
        if let Some(text) = text {
            *field = text.clone().filled();
        }
    }
    if let Some(title) = &edit.title {
        task.title = title.clone();
    }
    task.priority = edit.priority.unwrap_or(task.priority);
    task.parent = edit.parent.or(task.parent);
    task.estimate = edit.estimate.or(task.estimate);
    task.branch = edit.branch.clone().or(task.branch.take());
    task.imported = edit.imported.clone().or(task.imported.take());
    task.criteria.retain(|it| !edit.drop_criteria.contains(it));
    task.verify.retain(|it| !edit.drop_verify.contains(it));
    task.paths.retain(|it| !edit.drop_paths.contains(it));
    task.needs.retain(|it| !edit.drop_needs.contains(it));
    add_new(&mut task.criteria, &edit.criteria);
    add_new(&mut task.verify, &edit.verify);
    add_new(&mut task.paths, &edit.paths);
    add_new(&mut task.needs, &edit.needs);
    for step in &edit.steps {
        if task.steps.iter().all(|old| old.id != step.id) {
            task.steps.push(step.clone());
        }
    }
}

pub(super) fn add_new<'a, T: PartialEq + Clone + 'a>(
    list: &mut Vec<T>,
    items: impl IntoIterator<Item = &'a T>,
) {
    for item in items {
        if !list.contains(item) {
            list.push(item.clone());
        }
    }
}

fn position(task: &Task, step: StepId) -> Result<usize, Refusal> {
    let found = task.steps.iter().position(|it| it.id == step);
    found.ok_or_else(|| Refusal::Gone(format!("that step of {}", task.id)))
}

pub(super) fn check(task: &mut Task, steps: &[StepId], done: bool) -> Result<(), Refusal> {
    if !done {
        not_completed(task)?;
    }
    for step in steps {
        let at = position(task, *step)?;
        task.steps[at].done = done;
    }
    if done && task.state == TaskState::Pending {
        task.state = TaskState::InProgress;
    }
    Ok(())
}

pub(super) fn drop_steps(task: &mut Task, steps: &[StepId]) -> Result<(), Refusal> {
    not_completed(task)?;
    task.steps.retain(|step| !steps.contains(&step.id));
    Ok(())
}

pub(super) fn move_step(task: &mut Task, step: StepId, before: Option<StepId>) -> Result<(), Refusal> {
    let step = task.steps.remove(position(task, step)?);
    let at = before.and_then(|before| position(task, before).ok()).unwrap_or(task.steps.len());
    task.steps.insert(at, step);
    Ok(())
}

/// Moves a task between the open states.
pub(super) fn set_state(task: &mut Task, state: TaskState) -> Result<(), Refusal> {
    still_open(task)?;
    outside_flow(task)?;
    let refuse = |why| Err(Refusal::BadState { task: task.id, state, why });
    match state {
        TaskState::Completed | TaskState::Deferred => return refuse("that takes `done` or `defer`"),
        TaskState::Pending if task.progress().done > 0 => return refuse("it has checked steps"),
        _ => task.state = state,
    }
    Ok(())
}

pub(super) fn still_open(task: &Task) -> Result<(), Refusal> {
    if task.state.is_open() { Ok(()) } else { Err(Refusal::Closed { task: task.id, state: task.state }) }
}

fn not_completed(task: &Task) -> Result<(), Refusal> {
    if task.state == TaskState::Completed { still_open(task) } else { Ok(()) }
}

pub(super) fn outside_flow(task: &Task) -> Result<(), Refusal> {
    task.running_flow().map_or(Ok(()), |flow| Err(Refusal::InFlow { task: task.id, step: flow.step.clone() }))
}
