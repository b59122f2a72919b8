//! What a policy requires of a completed task, in a write, at a merge and on a server.

use serde_json::json;

use super::samples::{actor, done, from_json, parse, proof};
use super::world::{World, set_policy};
use crate::model::DonePolicy::{Anything, Merged, Verified};
use crate::model::invariants::Violation;
use crate::model::{Action, DonePolicy, Edit, PolicyKey, Refusal, TaskId, TaskState};

fn under(policy: DonePolicy) -> (World, TaskId) {
    let mut world = World::new();
    world.does("user", set_policy(&world, policy));
    let task = world.add_for("ann", Edit::default());
    (world, task)
}

fn finish(world: &mut World, task: TaskId, meets: DonePolicy) -> Result<(), Refusal> {
    let proof = proof(&world.task(task), meets);
    world.try_with("ann", done(task), |event| event.proof = Some(proof))
}

#[test]
fn a_proof_has_to_meet_the_policy_and_force_is_no_proof() {
    let (mut world, task) = under(Merged);
    world.refuses("ann", done(task), "once it is merged");
    let forced = world.try_with("ann", done(task), |event| event.forced = Some(parse("Now")));
    assert!(forced.is_err());
    assert!(finish(&mut world, task, Verified).is_err());
    finish(&mut world, task, Merged).unwrap();
}

#[test]
fn a_superseded_task_needs_no_proof() {
    let (mut world, task) = under(Merged);
    let superseded = Some(parse("Moot"));
    world.does("ann", Action::Done { task, superseded });
}

#[test]
fn a_clone_that_missed_the_policy_keeps_only_what_it_proved() {
    let (mut world, proven) = under(Anything);
    let unproven = world.add_for("ann", Edit::default());
    let mut offline = world.fork();
    finish(&mut offline, proven, Verified).unwrap();
    finish(&mut offline, unproven, Anything).unwrap();
    world.does("user", set_policy(&world, Verified));
    world.merge(&offline);
    assert_eq!(world.task(proven).state, TaskState::Completed);
    assert!(world.task(unproven).state.is_open());
    assert_eq!(world.conflicts().len(), 1);
}

#[test]
fn a_failure_that_its_author_never_saw_voids_a_proof() {
    let (mut world, task) = under(Verified);
    let mut offline = world.fork();
    finish(&mut offline, task, Verified).unwrap();
    let run = json!({ "by": actor("bo"), "at": world.now, "text": "false" });
    world.does(
        "bo",
        from_json(json!({ "op": "verify", "task": task, "run": run })),
    );
    world.merge(&offline);
    assert!(world.task(task).state.is_open());
}

#[test]
fn an_agent_may_tighten_the_policy_and_loosens_it_only_on_the_record() {
    let (mut world, _) = under(Verified);
    let mut as_agent = |done, reason: Option<&str>| {
        world.try_with("ann", set_policy(&world, done), |event| {
            event.in_session = true;
            event.forced = reason.map(parse);
        })
    };
    as_agent(Merged, None).unwrap();
    assert_eq!(
        as_agent(Verified, None),
        Err(Refusal::LoosensPolicy(Merged))
    );
    as_agent(Verified, Some("The user said so")).unwrap();
}

#[test]
fn nobody_loosens_a_policy_that_they_have_not_seen() {
    let (mut world, _) = under(Anything);
    let mut offline = world.fork();
    offline.does("user", set_policy(&offline, Verified));
    world.does("user", set_policy(&world, Merged));
    world.merge(&offline);
    assert_eq!(world.view().done_policy().unwrap(), Merged);
}

#[test]
fn a_server_refuses_a_task_completed_by_hand_and_a_policy_loosened_by_hand() {
    let (mut server, task) = under(Verified);
    let mut clone = server.fork();
    clone.tamper(|draft| {
        draft
            .update(PolicyKey, |policy| policy.done = Anything)
            .unwrap()
    });
    clone.does("ann", done(task));
    let unproven = Violation::Unproven {
        task,
        policy: Verified,
    };
    assert_eq!(
        clone.push_to(&server),
        [unproven, Violation::PolicyLoosened]
    );
}

#[test]
fn a_server_takes_what_was_completed_while_the_policy_was_looser() {
    let (mut server, task) = under(Verified);
    let mut clone = server.fork();
    clone.does("user", set_policy(&clone, Anything));
    clone.does("ann", done(task));
    clone.does("user", set_policy(&clone, Merged));
    assert_eq!(clone.push_to(&server), []);
}
