//! The life of a handoff.

use serde_json::json;

use super::samples::{
    accept, actor, claim, complete, defer, done, from_json, reject, review_workflow, send, withdraw,
};
use super::world::World;
use crate::model::{
    Action, Edit, Handoff, HandoffState, InboxItem, Place, TaskId, TaskState, Urgency,
};

/// A task of ann's, and her brief about it to bo.
fn offered(world: &mut World) -> (TaskId, Handoff) {
    let task = world.add_for("ann", Edit::default());
    (task, world.sends_brief("ann", "bo", task))
}

fn accepted(world: &mut World) -> (TaskId, Handoff) {
    let (task, brief) = offered(world);
    world.does("bo", accept(&brief));
    (task, brief)
}

fn one_way(world: &mut World) -> (TaskId, Handoff) {
    let task = world.add_for("ann", Edit::default());
    let handover = Handoff {
        one_way: true,
        ..world.brief("ann", "bo", Some(task))
    };
    let handover = world.sends(handover);
    world.does("bo", accept(&handover));
    (task, handover)
}

#[test]
fn a_handoff_waits_in_its_receivers_inbox() {
    let mut world = World::new();
    let (task, brief) = offered(&mut world);
    assert_eq!(world.inbox("bo"), [InboxItem::Handoff(brief.id)]);
    assert!(world.task(task).handoffs[0].moves);
}

#[test]
fn a_handoff_is_from_whoever_sent_it_and_begins_as_sent() {
    let mut world = World::new();
    let forged = Handoff {
        state: HandoffState::Completed,
        ..world.brief("cy", "bo", None)
    };
    world.does("ann", send(&forged));
    assert_eq!(
        (world.stored(&forged).from, world.stored(&forged).state),
        (actor("ann"), HandoffState::Sent)
    );
}

#[test]
fn a_handoff_names_its_receiver_as_the_ledger_does() {
    let mut world = World::new();
    world.add_for("Bo", Edit::default());
    let request = world.request("ann", "BO", None);
    let request = world.sends(request);
    assert_eq!(&*world.stored(&request).to.unwrap().name, "Bo");
}

#[test]
fn sending_the_same_handoff_again_changes_nothing() {
    let mut world = World::new();
    let task = world.add(Edit::default());
    let request = world.sends_request("ann", "bo", task);
    world.does("bo", accept(&request));
    world.does("ann", send(&request));
    assert_eq!(world.stored(&request).state, HandoffState::Accepted);
}

#[test]
fn only_the_owner_offers_or_blocks_a_task_but_anyone_may_ask() {
    let mut world = World::new();
    let task = world.add_for("ann", Edit::default());
    let blocking = Handoff {
        urgency: Urgency::Blocking,
        ..world.request("cy", "bo", Some(task))
    };
    for handoff in [world.brief("cy", "bo", Some(task)), blocking] {
        world.refuses("cy", send(&handoff), "owned by ann");
    }
    world.sends_request("cy", "bo", task);
}

#[test]
fn a_task_in_a_flow_or_closed_is_not_offered() {
    let mut world = World::new();
    let [running, closed] = [(); 2].map(|()| world.add_for("ann", Edit::default()));
    world.does("ann", world.start(running, review_workflow(), "ann", "bo"));
    world.does("ann", done(closed));
    for (task, words) in [(running, "only the workflow"), (closed, "is completed")] {
        let brief = world.brief("ann", "bo", Some(task));
        world.refuses("ann", send(&brief), words);
        world.sends_request("ann", "bo", task);
    }
}

#[test]
fn accepting_a_brief_moves_the_task_without_a_notice() {
    let mut world = World::new();
    let (task, brief) = accepted(&mut world);
    assert_eq!(
        (world.owner(task), world.stored(&brief).accepted),
        ("bo".into(), Some(world.now))
    );
    assert_eq!((world.inbox("ann"), world.inbox("bo")), (vec![], vec![]));
}

#[test]
fn accepting_begins_a_task_that_nobody_held() {
    let mut world = World::new();
    let task = world.add(Edit::default());
    let brief = world.sends_brief("ann", "bo", task);
    world.does("bo", accept(&brief));
    assert_eq!(world.task(task).state, TaskState::InProgress);
}

#[test]
fn accepting_a_request_leaves_the_task_and_the_request_stays_in_the_inbox() {
    let mut world = World::new();
    let task = world.add_for("ann", Edit::default());
    let request = world.sends_request("ann", "bo", task);
    world.does("bo", accept(&request));
    assert_eq!(
        (world.owner(task), world.inbox("bo")),
        ("ann".into(), vec![InboxItem::Handoff(request.id)])
    );
}

#[test]
fn accepting_again_changes_nothing() {
    let mut world = World::new();
    for (_, handoff) in [accepted(&mut world), one_way(&mut world)] {
        let first = world.stored(&handoff);
        world.wait(1);
        world.does("bo", accept(&handoff));
        assert_eq!(world.stored(&handoff), first);
    }
}

#[test]
fn a_handoff_that_was_turned_down_cannot_be_accepted() {
    let mut world = World::new();
    for (_, handoff) in [accepted(&mut world), one_way(&mut world)] {
        world.does("bo", reject(&handoff));
        world.refuses("bo", accept(&handoff), "already rejected");
    }
}

#[test]
fn only_the_receiver_answers_unless_by_force_and_then_the_sender_is_told() {
    let mut world = World::new();
    let (task, brief) = offered(&mut world);
    world.refuses("cy", accept(&brief), "addressed to bo");
    world.forces("cy", accept(&brief));
    assert_eq!(world.owner(task), "cy");
    world.was_told("ann", "no longer yours");
}

#[test]
fn a_handoff_left_in_a_worktree_goes_to_whoever_is_there() {
    let mut world = World::new();
    let place = |worktree| from_json::<Place>(json!({ "machine": "m", "worktree": worktree }));
    let task = world.add_for("ann", Edit::default());
    let left = Handoff {
        to: None,
        worktree: Some(place("/here")),
        ..world.brief("ann", "bo", Some(task))
    };
    let handoff = world.sends(left).id;
    let accept_in = |worktree| Action::Accept {
        handoff,
        task: None,
        place: Some(place(worktree)),
    };
    world.refuses("cy", accept_in("/there"), "addressed to /here");
    world.does("cy", accept_in("/here"));
    world.refuses("bo", accept_in("/here"), "addressed to cy");
    assert!(world.notices("ann").is_empty());
}

#[test]
fn an_offer_does_not_take_a_task_from_a_third_agent() {
    let mut world = World::new();
    let (task, brief) = offered(&mut world);
    world.forces("cy", claim(task));
    world.refuses("bo", accept(&brief), "owned by cy");
}

#[test]
fn accepting_a_handoff_with_no_task_makes_one() {
    let mut world = World::new();
    let request = Handoff {
        git: from_json(json!({ "commit": "a".repeat(40) })),
        ..world.request("ann", "bo", None)
    };
    let request = world.sends(request);
    world.does("bo", accept(&request));
    let task = world.task(world.stored(&request).task.unwrap());
    assert_eq!(
        (task.holder(), task.body.as_deref()),
        (Some(&actor("bo")), Some("## Goal\n\nFinish it"))
    );
    assert_eq!((task.head, task.number), (request.git.commit, 1));
}

#[test]
fn rejecting_returns_a_task_that_had_moved_and_tells_the_sender() {
    let mut world = World::new();
    let (task, brief) = accepted(&mut world);
    world.does("bo", reject(&brief));
    assert_eq!(
        (world.owner(task), world.inbox("ann")),
        ("ann".into(), vec![InboxItem::Handoff(brief.id)])
    );
    assert_eq!(world.stored(&brief).reason.as_deref(), Some("Busy"));
}

#[test]
fn answering_returns_no_task_that_the_handoff_never_moved() {
    let mut world = World::new();
    let (task, brief) = offered(&mut world);
    world.does(
        "ann",
        Action::Assign {
            task,
            to: actor("bo"),
        },
    );
    let request = world.sends_request("cy", "bo", task);
    for action in [reject(&brief), accept(&request), complete(&request, None)] {
        world.does("bo", action);
    }
    assert_eq!(world.owner(task), "bo");
}

#[test]
fn answering_returns_no_task_that_has_gone_on() {
    let mut world = World::new();
    let (task, brief) = accepted(&mut world);
    world.does(
        "bo",
        Action::Assign {
            task,
            to: actor("cy"),
        },
    );
    world.does("bo", reject(&brief));
    assert_eq!(world.owner(task), "cy");
}

#[test]
fn a_completion_and_its_task_can_go_to_a_third_agent() {
    let mut world = World::new();
    let (task, brief) = accepted(&mut world);
    world.does("bo", complete(&brief, Some("cy")));
    assert_eq!(
        (world.owner(task), world.inbox("cy")),
        ("cy".into(), vec![InboxItem::Handoff(brief.id)])
    );
}

#[test]
fn a_handoff_is_answered_once() {
    let mut world = World::new();
    for (_, handoff) in [accepted(&mut world), one_way(&mut world)] {
        world.does("bo", complete(&handoff, None));
        world.refuses("bo", complete(&handoff, None), "already completed");
        world.refuses("bo", reject(&handoff), "already completed");
    }
}

#[test]
fn done_completes_the_brief_which_can_still_be_answered_but_not_rejected() {
    let mut world = World::new();
    let (task, brief) = accepted(&mut world);
    world.does("bo", done(task));
    world.refuses("bo", reject(&brief), "already completed");
    world.does("bo", complete(&brief, None));
    assert_eq!(
        (world.stored(&brief).answer.len(), world.owner(task)),
        (1, "bo".into())
    );
}

#[test]
fn a_handover_completes_silently() {
    let mut world = World::new();
    let (_, handover) = one_way(&mut world);
    assert_eq!(
        (world.stored(&handover).state, world.inbox("ann")),
        (HandoffState::Completed, vec![])
    );
}

#[test]
fn the_sender_is_told_when_a_handover_is_turned_down() {
    let mut world = World::new();
    let (_, handover) = one_way(&mut world);
    world.does("bo", reject(&handover));
    assert_eq!(world.inbox("ann"), [InboxItem::Handoff(handover.id)]);
}

#[test]
fn only_its_sender_withdraws_a_handoff_unless_by_force() {
    let mut world = World::new();
    let (_, brief) = offered(&mut world);
    world.refuses("cy", withdraw(&brief), "was sent by ann");
    world.forces("cy", withdraw(&brief));
    assert_eq!((world.inbox("ann"), world.inbox("bo")), (vec![], vec![]));
    world.refuses("ann", withdraw(&brief), "already withdrawn");
}

#[test]
fn an_accepted_request_can_be_withdrawn_and_an_accepted_brief_cannot() {
    let mut world = World::new();
    let (task, brief) = accepted(&mut world);
    let request = world.sends_request("ann", "cy", task);
    world.does("cy", accept(&request));
    world.does("ann", withdraw(&request));
    world.refuses("ann", withdraw(&brief), "already accepted");
    assert_eq!(world.stored(&request).closed, Some(world.now));
}

#[test]
fn only_the_agent_who_was_notified_acknowledges_an_ending() {
    let mut world = World::new();
    let (_, brief) = offered(&mut world);
    world.does("bo", reject(&brief));
    let ack = Action::AckHandoff { handoff: brief.id };
    world.refuses("bo", ack.clone(), "addressed to ann");
    world.does("ann", ack);
    assert_eq!(world.inbox("ann"), []);
}

#[test]
fn a_newer_handoff_replaces_an_unanswered_one_between_the_same_agents() {
    let mut world = World::new();
    let task = world.add_for("ann", Edit::default());
    let others = [
        world.sends_request("ann", "cy", task),
        world.sends_request("cy", "bo", task),
    ];
    let older = [
        world.sends_request("ann", "bo", task),
        world.sends_brief("ann", "bo", task),
    ];
    world.sends_brief("ann", "bo", task);
    assert_eq!(
        older.map(|handoff| world.stored(&handoff).state),
        [HandoffState::Withdrawn; 2]
    );
    assert_eq!(
        others.map(|handoff| world.stored(&handoff).state),
        [HandoffState::Sent; 2]
    );
}

#[test]
fn a_replaced_handoff_names_the_one_that_replaced_it() {
    let mut world = World::new();
    let (task, older) = offered(&mut world);
    let newer = world.sends_brief("ann", "bo", task);
    let reason = world.stored(&older).reason.unwrap();
    assert_eq!(reason.to_string(), format!("replaced by {}", newer.id));
}

#[test]
fn a_request_replaces_no_brief() {
    let mut world = World::new();
    let (task, brief) = offered(&mut world);
    world.sends_request("ann", "bo", task);
    world.does("bo", accept(&brief));
    world.sends_request("ann", "bo", task);
    assert_eq!(world.stored(&brief).state, HandoffState::Accepted);
}

#[test]
fn nothing_replaces_a_request_that_is_being_worked_on() {
    let mut world = World::new();
    let task = world.add_for("ann", Edit::default());
    let request = world.sends_request("ann", "bo", task);
    world.does("bo", accept(&request));
    world.sends_brief("ann", "bo", task);
    assert_eq!(world.stored(&request).state, HandoffState::Accepted);
}

#[test]
fn passing_a_task_on_completes_the_brief_that_brought_it_and_a_request_does_not() {
    let mut world = World::new();
    let (task, brief) = accepted(&mut world);
    world.sends_request("bo", "cy", task);
    assert_eq!(world.stored(&brief).state, HandoffState::Accepted);
    world.sends_brief("bo", "cy", task);
    assert_eq!(world.stored(&brief).state, HandoffState::Completed);
}

#[test]
fn closing_a_task_withdraws_its_offers_and_blockers_but_no_question() {
    let mut world = World::new();
    let (task, brief) = offered(&mut world);
    let blocking = Handoff {
        urgency: Urgency::Blocking,
        ..world.request("ann", "cy", Some(task))
    };
    let handoffs = [
        brief,
        world.sends(blocking),
        world.sends_request("cy", "ann", task),
    ];
    world.does("ann", defer(task));
    let states = handoffs
        .each_ref()
        .map(|handoff| world.stored(handoff).state);
    assert_eq!(
        states,
        [
            HandoffState::Withdrawn,
            HandoffState::Withdrawn,
            HandoffState::Sent
        ]
    );
    assert_eq!(
        world.stored(&handoffs[0]).reason.as_deref(),
        Some("the task is deferred")
    );
}

#[test]
fn deferring_a_task_leaves_the_brief_that_brought_it() {
    let mut world = World::new();
    let (task, brief) = accepted(&mut world);
    world.does("bo", defer(task));
    assert_eq!(world.stored(&brief).state, HandoffState::Accepted);
}
