//! A claim of the first of some tasks that is free.

use super::samples::{claim, defer, with_paths};
use super::world::World;
use crate::model::rules::Fallbacks;
use crate::model::{ConflictState, Edit, TaskId};

/// Replays a claim of `first` that ann made before `meanwhile`, and gives its fallbacks.
fn race(
    world: &mut World,
    first: TaskId,
    tasks: &[TaskId],
    meanwhile: impl FnOnce(&mut World),
) -> Fallbacks {
    let event = world.event("ann", claim(first), |event| event.if_free = true);
    meanwhile(world);
    let fallbacks = Fallbacks {
        claim: event.id,
        tasks: tasks.to_vec(),
    };
    world.replay(&[event]);
    fallbacks
}

#[test]
fn a_claim_that_applies_needs_no_fallback() {
    let mut world = World::new();
    let [first, second] = [(); 2].map(|()| world.add(Edit::default()));
    let fallbacks = race(&mut world, first, &[second], |_| {});
    assert_eq!(fallbacks.apply(&mut world.ledger).unwrap(), None);
    assert_eq!(world.task(second).owner, None);
}

#[test]
fn a_lost_claim_is_retried_once_on_the_first_task_that_is_still_ready() {
    let mut world = World::new();
    let [first, deferred] = [(); 2].map(|()| world.add(Edit::default()));
    let reserved = world.add(with_paths(&["src"]));
    let [unlisted, free, last] = [(); 3].map(|()| world.add(Edit::default()));
    let others = [deferred, reserved, free, last];
    let fallbacks = race(&mut world, first, &others, |world| {
        world.does("bo", claim(first));
        world.does("bo", defer(deferred));
        world.add_for("bo", with_paths(&["src"]));
    });
    assert!(fallbacks.apply(&mut world.ledger).unwrap().is_some());
    assert_eq!(fallbacks.apply(&mut world.ledger).unwrap(), None);
    assert_eq!(fallbacks.claimed(&world.ledger).unwrap(), Some(free));
    assert_eq!(
        [unlisted, last].map(|id| world.task(id).owner),
        [None, None]
    );
    assert_eq!(world.conflicts()[0].state, ConflictState::Retried);
    assert_eq!(world.inbox("ann"), []);
}

#[test]
fn with_nothing_left_the_claim_stays_a_conflict() {
    let mut world = World::new();
    let [first, second] = [(); 2].map(|()| world.add(Edit::default()));
    let fallbacks = race(&mut world, first, &[second], |world| {
        world.does("bo", claim(first));
        world.does("cy", claim(second));
    });
    assert_eq!(fallbacks.apply(&mut world.ledger).unwrap(), None);
    assert_eq!(world.conflicts()[0].state, ConflictState::Open);
}

#[test]
fn a_task_that_the_same_name_has_taken_elsewhere_is_not_free() {
    let mut world = World::new();
    let [first, second] = [(); 2].map(|()| world.add(Edit::default()));
    let fallbacks = race(&mut world, first, &[second], |world| {
        world.does("ann", claim(first));
    });
    fallbacks.apply(&mut world.ledger).unwrap();
    assert_eq!([first, second].map(|id| world.owner(id)), ["ann", "ann"]);
}
