//! What `doctor` finds, and what it mends.

use super::samples::{aliased, done, needing, parse, with_steps};
use super::world::World;
use crate::model::invariants::{Index, Violation};
use crate::model::{AliasKey, Edit, InboxKey, NameKey, State, TotalsKey, rules};

fn repair(world: &mut World) {
    assert_ne!(world.violations(), []);
    let repairs = rules::repairs(&world.ledger).unwrap();
    world.ledger.save(repairs).unwrap();
    assert_eq!(world.violations(), []);
}

#[test]
fn everything_that_is_derived_can_be_made_afresh() {
    let mut world = World::new();
    let task = world.add_for(
        "ann",
        Edit {
            alias: Some(parse("one")),
            ..with_steps(&["a"])
        },
    );
    let finished = world.add(Edit::default());
    world.does("bo", done(finished));
    world.sends_brief("ann", "bo", task);
    let sound = world.ledger.everything();
    let (alias, name, inbox) = (
        world.keys::<AliasKey>()[0],
        world.keys::<NameKey>()[0],
        world.keys::<InboxKey>()[0],
    );
    world.tamper(|draft| {
        draft.set(TotalsKey, None);
        draft.set(alias, None);
        draft.set(name, None);
        draft.set(inbox, None);
    });
    repair(&mut world);
    assert_eq!(world.ledger.everything(), sound);
}

#[test]
fn a_stray_entry_is_found_and_removed() {
    let mut world = World::new();
    let task = world.add(aliased("one"));
    world.tamper(|draft| draft.put(AliasKey::of(&parse("stray")), task));
    assert_eq!(world.violations(), [Violation::Disagrees(Index::Aliases)]);
    repair(&mut world);
    assert_eq!(world.keys::<AliasKey>(), [AliasKey::of(&parse("one"))]);
}

#[test]
fn a_repair_gives_no_number_twice() {
    let mut world = World::new();
    world.add_for("ann", Edit::default());
    world.does("lead", world.purge());
    world.does("lead", world.purge());
    world.tamper(|draft| {
        draft
            .update(TotalsKey, |totals| totals.steps.done = 3)
            .unwrap()
    });
    repair(&mut world);
    let totals = world.get(TotalsKey).unwrap();
    assert_eq!((totals.added, totals.told), (1, 1));
}

#[test]
fn references_to_what_is_gone_are_dropped() {
    let mut world = World::new();
    let need = world.add(Edit::default());
    let task = world.add_for("ann", needing(need));
    let request = world.sends_request("ann", "bo", task);
    world.tamper(|draft| {
        draft.set(need, None);
        draft.set(request.id, None);
    });
    repair(&mut world);
    assert_eq!(
        (world.task(task).needs, world.task(task).handoffs),
        (vec![], vec![])
    );
}

#[test]
fn a_task_learns_of_a_handoff_that_it_does_not_list() {
    let mut world = World::new();
    let task = world.add_for("ann", Edit::default());
    let request = world.sends_request("ann", "bo", task);
    world.tamper_with(task, |task| task.handoffs.clear());
    repair(&mut world);
    assert_eq!(world.task(task).handoffs[0].id, request.id);
}

#[test]
fn a_task_forgets_a_handoff_that_is_about_another() {
    let mut world = World::new();
    let [task, other] = [(); 2].map(|()| world.add_for("ann", Edit::default()));
    world.sends_request("ann", "bo", other);
    let listed = world.task(other).handoffs;
    world.tamper_with(task, |task| task.handoffs = listed);
    assert_eq!(world.violations(), [Violation::StaleHandoffs(task)]);
    repair(&mut world);
    assert_eq!(world.task(task).handoffs, []);
}
