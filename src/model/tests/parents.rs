//! How a parent follows the flow of its child.

use super::samples::{actor, defer, note, review_workflow, with_steps};
use super::world::{World, started};
use crate::model::{Action, Edit, TaskId, TaskState, rules};

/// Advances a child, then makes the event that follows for its parent, as a client does.
fn advance_child(world: &mut World, who: &str, child: TaskId, outcome: &str) {
    world.advances(who, child, outcome);
    let moved = world.log.last().unwrap()[0].clone();
    if let Some(action) = rules::follow_up_for_parent(&world.ledger, &moved).unwrap() {
        world
            .try_with(who, action, |event| event.follows = Some(moved.id))
            .unwrap();
    }
}

fn child_of(world: &mut World, parent: TaskId) -> TaskId {
    started(
        world,
        Edit {
            parent: Some(parent),
            ..Edit::default()
        },
        review_workflow(),
    )
}

fn finish_child(world: &mut World, child: TaskId) {
    advance_child(world, "ann", child, "complete");
    advance_child(world, "bo", child, "approved");
}

#[test]
fn a_free_parent_follows_its_children_and_stays_free() {
    let mut world = World::new();
    let parent = world.add(Edit::default());
    let children = [(); 2].map(|()| child_of(&mut world, parent));
    advance_child(&mut world, "ann", children[0], "blocked");
    assert_eq!(world.task(parent).state, TaskState::Pending);
    finish_child(&mut world, children[0]);
    assert_eq!(
        world.task(parent).state,
        TaskState::Pending,
        "one child does not speak for both"
    );
    advance_child(&mut world, "ann", children[1], "complete");
    assert_eq!(world.task(parent).state, TaskState::InProgress);
    advance_child(&mut world, "bo", children[1], "approved");
    assert_eq!(
        (world.task(parent).state, world.owner(parent)),
        (TaskState::Completed, String::new())
    );
}

#[test]
fn a_child_ticks_no_step_of_its_parent() {
    let mut world = World::new();
    let parent = world.add(with_steps(&["one"]));
    let child = child_of(&mut world, parent);
    finish_child(&mut world, child);
    assert_eq!(
        (world.task(parent).state, world.task(parent).progress().done),
        (TaskState::InProgress, 0)
    );
}

#[test]
fn a_parent_with_a_checked_step_follows_to_any_state_but_pending() {
    for (is_checked, sets, state) in [
        (false, TaskState::Pending, TaskState::Pending),
        (true, TaskState::Pending, TaskState::InProgress),
        (true, TaskState::Testing, TaskState::Testing),
    ] {
        let mut world = World::new();
        let parent = world.add_for("ann", with_steps(&["one"]));
        if is_checked {
            let steps = vec![world.task(parent).steps[0].id];
            world.does(
                "ann",
                Action::Check {
                    task: parent,
                    steps,
                },
            );
        }
        let mut workflow = review_workflow();
        workflow.steps[0].sets = Some(sets);
        let with = Edit {
            parent: Some(parent),
            ..Edit::default()
        };
        let child = started(&mut world, with, workflow);
        advance_child(&mut world, "ann", child, "complete");
        assert_eq!(world.task(parent).state, state);
    }
}

#[test]
fn a_parent_follows_only_the_event_that_moved_its_child() {
    let mut world = World::new();
    let parent = world.add(Edit::default());
    let child = child_of(&mut world, parent);
    world.advances("ann", child, "complete");
    for (who, minutes) in [("bo", 0), ("ann", 1)] {
        world.wait(minutes);
        let event = world.event(who, note(child), |_| ());
        assert_eq!(
            rules::follow_up_for_parent(&world.ledger, &event).unwrap(),
            None
        );
    }
}

#[test]
fn a_parent_that_another_owns_stays_as_it_is_and_its_owner_is_told() {
    let mut world = World::new();
    let parent = world.add(Edit::default());
    world.does(
        "lead",
        Action::Assign {
            task: parent,
            to: actor("cy"),
        },
    );
    let before = world.task(parent);
    let child = child_of(&mut world, parent);
    finish_child(&mut world, child);
    assert_eq!(world.task(parent), before);
    world.was_told("cy", "Every child of");
}

#[test]
fn a_parent_follows_for_its_own_owner() {
    let mut world = World::new();
    let parent = world.add_for("bo", Edit::default());
    let child = child_of(&mut world, parent);
    finish_child(&mut world, child);
    assert_eq!(world.task(parent).state, TaskState::Completed);
}

#[test]
fn a_parent_that_is_closed_or_in_a_flow_follows_no_child() {
    let mut world = World::new();
    let [deferred, running] = [
        world.add(Edit::default()),
        started(&mut world, Edit::default(), review_workflow()),
    ];
    world.does("ann", defer(deferred));
    for parent in [deferred, running] {
        let before = world.task(parent);
        let child = child_of(&mut world, parent);
        finish_child(&mut world, child);
        assert_eq!(world.task(parent), before);
    }
}

#[test]
fn a_parent_does_not_follow_a_step_that_was_set_aside() {
    let mut ours = World::new();
    let parent = ours.add(Edit::default());
    let child = child_of(&mut ours, parent);
    let mut theirs = ours.fork();
    advance_child(&mut theirs, "ann", child, "complete");
    ours.forces("ann", defer(child));
    ours.merge(&theirs);
    assert_eq!(
        (ours.task(parent).state, ours.conflicts().len()),
        (TaskState::Pending, 2)
    );
}
