//! How a parent follows its children, once a flow has brought the last of them to a state.
//!
//! The parent is changed by an event of its own, so it shows in the parent's history and is held to
//! the ordinary rules. A parent that someone else owns is theirs to move.

use crate::model::{
    Action, DefinitionKey, Draft, Event, Message, MessageKind, Records, Result, Task, TaskState,
    Text,
};

/// The action that should follow `moved`, an event that has just taken a task a step further.
pub fn follow_up_for_parent(records: &dyn Records, moved: &Event) -> Result<Option<Action>> {
    let ledger = Draft::new(records);
    let find = |id: Option<_>| id.map_or(Ok(None), |id| ledger.find(&id));
    let Some(child): Option<Task> = find(moved.action.task())? else {
        return Ok(None);
    };
    let Some(parent) = find(child.parent)? else {
        return Ok(None);
    };
    if !parent.state.is_open() || parent.running_flow().is_some() {
        return Ok(None);
    }
    let Some(state) = state_reached(&ledger, &child, moved)? else {
        return Ok(None);
    };
    let [children, _] = ledger.children_and_dependents(parent.id)?;
    if !children
        .iter()
        .all(|child| [state, TaskState::Completed].contains(&child.state))
    {
        return Ok(None);
    }
    let other_owner = parent.holder().filter(|owner| **owner != moved.actor);
    let progress = parent.progress();

    if state != TaskState::Completed {
        let is_possible = state != TaskState::Pending || progress.done == 0;
        let follows = other_owner.is_none() && state != parent.state && is_possible;
        return Ok(follows.then_some(Action::SetState {
            task: parent.id,
            state,
        }));
    }
    if let Some(owner) = other_owner {
        let text = format!(
            "Every child of {} ({}) is now completed",
            parent.id, parent.title
        );
        let from = moved.actor.clone();
        let to = Some(owner.clone());
        let notice = Message::new(
            moved.id.cast(),
            MessageKind::Notice,
            from,
            to,
            moved.at,
            Text::clipped(&text),
        );
        return Ok(Some(Action::Tell {
            message: Box::new(notice),
        }));
    }
    Ok((progress.done == progress.total).then_some(Action::Done {
        task: parent.id,
        superseded: None,
    }))
}

/// The state that `moved` put the child in, if it made a move that sets one.
fn state_reached(ledger: &Draft<'_>, child: &Task, moved: &Event) -> Result<Option<TaskState>> {
    let Some(flow) = &child.flow else {
        return Ok(None);
    };
    let Some(last) = flow
        .moves
        .last()
        .filter(|last| last.by == moved.actor && last.at == moved.at)
    else {
        return Ok(None);
    };
    if flow.ended.is_some() {
        return Ok(Some(child.state).filter(|state| *state == TaskState::Completed));
    }
    if last.from == flow.step {
        return Ok(None);
    }
    let workflow = ledger.find(&DefinitionKey(flow.definition))?;
    Ok(workflow.and_then(|workflow| workflow.step(&last.from)?.sets))
}
