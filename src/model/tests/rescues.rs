//! A rescue goes with its task.

use super::samples::{accept, actor, claim, reject};
use super::world::World;
use crate::model::{
    Action, Edit, Handoff, HandoffState, InboxItem, Span, TaskId, TaskState, rules,
};

/// A task of ann's, with the rescue that her own hook has saved.
fn saved() -> (World, TaskId, Handoff) {
    let mut world = World::new();
    let task = world.add_for("ann", Edit::default());
    let rescue = world.rescue("ann", None, task);
    let rescue = world.sends(rescue);
    (world, task, rescue)
}

/// A task that lead has taken from ann.
fn released(to: Option<&str>) -> (World, TaskId, Handoff) {
    let mut world = World::new();
    let task = world.add_for("ann", Edit::default());
    world.forces("lead", Action::Release { task });
    let rescue = world.rescue("lead", to, task);
    let rescue = world.sends(rescue);
    (world, task, rescue)
}

fn is_ready(world: &World, task: TaskId) -> bool {
    let backlog = world.view().base().backlog().unwrap();
    backlog.is_ready(backlog.get(task).unwrap(), world.now)
}

#[test]
fn whoever_claims_the_task_next_has_received_its_rescue() {
    let (mut world, task, rescue) = released(None);
    assert!(is_ready(&world, task));
    world.does("bo", claim(task));
    let rescue = world.stored(&rescue);
    assert_eq!(
        (rescue.state, rescue.to),
        (HandoffState::Completed, Some(actor("bo")))
    );
    assert_eq!((world.inbox("bo"), world.inbox("lead")), (vec![], vec![]));
}

#[test]
fn a_rescue_goes_to_the_inbox_of_whoever_is_assigned_the_task() {
    let (mut world, task, rescue) = released(Some("cy"));
    let to = actor("bo");
    world.does("lead", Action::Assign { task, to });
    assert_eq!(world.inbox("bo"), [InboxItem::Handoff(rescue.id)]);
    assert_eq!(world.inbox("cy"), []);
}

#[test]
fn an_addressed_rescue_keeps_its_task_for_the_receiver() {
    let (mut world, task, rescue) = released(Some("bo"));
    assert!(!is_ready(&world, task));
    world.refuses("cy", accept(&rescue), "bo");
    world.does("bo", accept(&rescue));
    assert_eq!(world.owner(task), "bo");
}

#[test]
fn accepting_a_rescue_that_has_no_receiver_takes_a_free_task() {
    let (mut world, task, rescue) = released(None);
    world.does("bo", accept(&rescue));
    assert_eq!(world.owner(task), "bo");
}

#[test]
fn a_rescue_that_its_owner_has_saved_offers_the_task_to_nobody() {
    let (mut world, task, rescue) = saved();
    world.refuses("bo", accept(&rescue), "its next owner");
    world.refuses("bo", reject(&rescue), "its next owner");
    assert_eq!(world.owner(task), "ann");
}

#[test]
fn a_task_that_is_turned_down_does_not_go_to_its_rescuer() {
    let (mut world, task, rescue) = released(Some("bo"));
    world.does("bo", accept(&rescue));
    world.does("bo", reject(&rescue));
    assert_eq!(world.owner(task), "");
}

#[test]
fn a_newer_rescue_or_a_written_handoff_replaces_a_rescue_and_a_request_does_not() {
    let (mut world, task, first) = saved();
    world.sends_request("ann", "bo", task);
    assert_eq!(world.stored(&first).state, HandoffState::Sent);
    let second = world.rescue("lead", None, task);
    let second = world.sends(second);
    assert_eq!(world.stored(&first).replaced_by(), Some(second.id));
    let brief = world.sends_brief("ann", "bo", task);
    assert_eq!(world.stored(&second).replaced_by(), Some(brief.id));
}

#[test]
fn a_rescue_outlasts_a_deferral_but_not_the_completion_of_its_task() {
    let (mut world, task, rescue) = saved();
    world.does("ann", Action::to_state(task, TaskState::Deferred));
    assert_eq!(world.stored(&rescue).state, HandoffState::Sent);
    world.does("ann", Action::Reopen { task });
    world.does("ann", Action::to_state(task, TaskState::Completed));
    assert_eq!(world.stored(&rescue).state, HandoffState::Withdrawn);
}

#[test]
fn a_release_over_an_expired_lease_gives_way_to_a_renewal_that_it_had_not_seen() {
    let mut world = World::new();
    let task = world.add(Edit::default());
    let lease = Span::minutes(5);
    world.does(
        "ann",
        Action::Claim {
            task,
            lease: Some(lease),
        },
    );
    world.wait(10);
    let mut rescuer = world.fork();
    let mut release = rescuer.event("lead", Action::Release { task }, |_| ());
    rules::allow_takeover(&rescuer.ledger, &mut release).unwrap();
    rescuer.write(vec![release]).unwrap();
    assert_eq!(rescuer.owner(task), "");

    world.does("ann", Action::Renew { task, lease });
    world.merge(&rescuer);
    assert_eq!(world.owner(task), "ann");
}

#[test]
fn a_rescue_that_arrives_after_a_takeover_is_set_aside() {
    let mut world = World::new();
    let task = world.add_for("ann", Edit::default());
    let mut offline = world.fork();
    let rescue = offline.rescue("ann", None, task);
    offline.sends(rescue);
    world.forces("bo", claim(task));
    world.merge(&offline);
    assert_eq!(
        (world.task(task).handoffs.len(), world.conflicts().len()),
        (0, 1)
    );
}
