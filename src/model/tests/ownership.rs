//! Who holds a task, leases, and what an owner is told.

use super::samples::{actor, claim, claim_for, defer, done, note, parse, with_steps};
use super::world::World;
use crate::model::{Action, Edit, Order, OrderKey, Span, TaskState};

#[test]
fn a_claim_begins_a_task_and_keeps_others_out() {
    let mut world = World::new();
    let task = world.add_for("ann", Edit::default());
    assert_eq!(world.task(task).state, TaskState::InProgress);
    for action in [
        claim(task),
        done(task),
        Action::Release { task },
        Action::edit(task, Edit::default()),
    ] {
        world.refuses("bo", action, "owned by ann");
    }
}

#[test]
fn a_closed_task_changes_no_hands() {
    let mut world = World::new();
    let task = world.add_for("ann", Edit::default());
    world.does("ann", defer(task));
    for action in [
        claim(task),
        Action::Release { task },
        Action::Renew {
            task,
            lease: Span(1),
        },
    ] {
        world.refuses("ann", action, "is deferred");
    }
}

#[test]
fn a_claim_records_the_harness_of_its_owner() {
    let mut world = World::new();
    let [own, assigned] = [(); 2].map(|()| world.add(Edit::default()));
    world
        .try_with("ann", claim(own), |event| {
            event.harness = Some(parse("Codex"))
        })
        .unwrap();
    world.does(
        "bo",
        Action::Assign {
            task: assigned,
            to: actor("ann"),
        },
    );
    for task in [own, assigned] {
        assert_eq!(
            world.task(task).owner.unwrap().harness,
            Some(parse("Codex"))
        );
    }
}

#[test]
fn a_released_task_is_pending_unless_it_has_progress() {
    let mut world = World::new();
    let [fresh, begun] = [(); 2].map(|()| world.add_for("ann", with_steps(&["one"])));
    world.does(
        "ann",
        Action::Check {
            task: begun,
            steps: vec![world.task(begun).steps[0].id],
        },
    );
    for (task, state) in [(fresh, TaskState::Pending), (begun, TaskState::InProgress)] {
        world.does("ann", Action::Release { task });
        assert_eq!(
            (world.task(task).state, world.task(task).former),
            (state, Some(actor("ann")))
        );
    }
}

#[test]
fn force_takes_a_task_and_tells_its_owner_why() {
    let mut world = World::new();
    let task = world.add_for("ann", Edit::default());
    world.forces("bo", claim(task));
    assert_eq!(
        world.notices("ann"),
        [format!("{task} (A task) is no longer yours: the reason")]
    );
    world.refuses("ann", done(task), "bo has taken it over");
}

#[test]
fn an_owner_is_told_when_someone_else_changes_the_state() {
    let mut world = World::new();
    let task = world.add_for("ann", Edit::default());
    world.forces("bo", done(task));
    world.was_told("ann", "is now completed: the reason");
    world.does("bo", Action::Reopen { task });
    world.was_told("ann", "is no longer yours: bo did `reopen");
}

#[test]
fn an_owner_is_not_told_of_their_own_changes() {
    let mut world = World::new();
    let task = world.add_for("ann", Edit::default());
    world.does(
        "ann",
        Action::Assign {
            task,
            to: actor("bo"),
        },
    );
    assert_eq!(
        (world.owner(task), world.inbox("ann")),
        ("bo".into(), vec![])
    );
}

#[test]
fn a_forced_event_overrides_only_the_claim_that_its_author_saw() {
    let mut ours = World::new();
    let task = ours.add_for("ann", Edit::default());
    let mut theirs = ours.fork();
    theirs.forces("bo", claim(task));
    ours.forces("cy", claim(task));
    ours.merge(&theirs);
    assert_eq!((ours.owner(task), ours.conflicts().len()), ("cy".into(), 1));
}

#[test]
fn an_owners_event_lapses_with_their_claim_unless_it_is_harmless() {
    let mut ours = World::new();
    let task = ours.add_for("ann", Edit::default());
    let [mut finishing, mut releasing] = [ours.fork(), ours.fork()];
    finishing.does("ann", done(task));
    releasing.does("ann", Action::Release { task });
    ours.forces("bo", Action::Release { task });
    ours.merge(&releasing);
    assert_eq!(ours.conflicts(), []);
    ours.merge(&finishing);
    assert!(
        ours.conflicts()[0]
            .reason
            .contains("no longer belongs to ann")
    );
}

#[test]
fn only_its_last_owner_gets_a_reopened_task() {
    let mut world = World::new();
    let task = world.add_for("ann", Edit::default());
    for (who, owner, state) in [
        ("ann", "ann", TaskState::InProgress),
        ("bo", "", TaskState::Pending),
    ] {
        world.does("ann", done(task));
        world.does(who, Action::Reopen { task });
        assert_eq!(
            (
                &*world.owner(task),
                world.task(task).state,
                world.task(task).closed
            ),
            (owner, state, None)
        );
    }
}

#[test]
fn reopening_an_open_task_changes_nothing() {
    let mut world = World::new();
    let task = world.add_for("ann", Edit::default());
    world.does("bo", Action::Reopen { task });
    assert_eq!(world.owner(task), "ann");
}

#[test]
fn a_lease_needs_an_owner_and_a_length() {
    let mut world = World::new();
    let task = world.add(Edit::default());
    world.refuses(
        "ann",
        Action::Renew {
            task,
            lease: Span(60),
        },
        "no longer belongs to ann",
    );
    world.refuses("ann", claim_for(task, 0), "at least a second");
}

#[test]
fn any_write_of_its_owner_renews_a_lease_and_keeps_the_revision() {
    let mut world = World::new();
    let task = world.add(Edit::default());
    world.does("ann", claim_for(task, 1));
    let rev = world.task(task).rev;
    for _ in 0..2 {
        world.wait(30);
        let (_, other) = world.addition(Edit::default());
        world.does("ann", other);
    }
    let task = world.task(task);
    assert_eq!(
        (task.lease().unwrap().expires, task.rev),
        (world.now.after(Span::hours(1)), rev)
    );
}

#[test]
fn a_late_event_never_shortens_a_lease() {
    let mut ours = World::new();
    let task = ours.add(Edit::default());
    ours.does("ann", claim_for(task, 1));
    let mut earlier = ours.fork();
    earlier.does("ann", note(task));
    ours.wait(30);
    ours.does("ann", note(task));
    ours.merge(&earlier);
    assert_eq!(
        ours.task(task).lease().unwrap().expires,
        ours.now.after(Span::hours(1))
    );
}

#[test]
fn only_a_claim_takes_over_a_lease_and_only_once_it_has_expired() {
    let mut world = World::new();
    let task = world.add(Edit::default());
    world.does("ann", claim_for(task, 1));
    world.wait(60);
    world.refuses("bo", claim(task), "owned by ann");
    world.wait(1);
    world.refuses("bo", done(task), "owned by ann");
    world.does("bo", claim_for(task, 1));
    world.was_told("ann", "your lease had expired");
}

#[test]
fn a_former_owner_renews_nothing() {
    let mut world = World::new();
    let task = world.add(Edit::default());
    world.does("ann", claim_for(task, 1));
    world.forces("bo", claim_for(task, 1));
    let lease = world.task(task).lease();
    world.wait(30);
    world.does("ann", note(task));
    assert_eq!(
        (
            world.task(task).lease(),
            world.get(actor("ann").id).unwrap().leased
        ),
        (lease, vec![])
    );
}

#[test]
fn a_renewal_defeats_a_takeover_that_never_saw_it() {
    let mut ours = World::new();
    let task = ours.add(Edit::default());
    ours.does("ann", claim_for(task, 1));
    ours.wait(90);
    let mut theirs = ours.fork();
    theirs.does("bo", claim(task));
    ours.does("ann", note(task));
    ours.merge(&theirs);
    assert_eq!(ours.owner(task), "ann");
}

#[test]
fn a_new_order_comes_before_what_still_stands_of_the_old() {
    let mut world = World::new();
    let [a, b, c, closed, left] = [(); 5].map(|()| world.add(Edit::default()));
    let order = |first, leave, settled| Action::Order {
        order: Order {
            first,
            leave,
            settled,
            ..Order::default()
        },
    };
    world.does("ann", order(vec![a, b, closed], vec![c, left], vec![]));
    world.does("ann", done(closed));
    world.does("ann", order(vec![c], vec![b], vec![]));
    let order = world.get(OrderKey).unwrap();
    assert_eq!((order.first, order.leave), (vec![c, a], vec![b, left]));
}
