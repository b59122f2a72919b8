//! Starting a workflow, and moving a task through its steps.

use serde_json::json;

use super::samples::{
    actor, approve, claim, defer, done, from_json, gated_workflow, parse, review_workflow,
    with_steps,
};
use super::world::{World, effort, started};
use crate::model::workflow::Chore;
use crate::model::{Action, Advance, Edit, EffortId, Handoff, HandoffState, TaskId, TaskState};

fn advancing(task: TaskId, advance: Advance) -> Action {
    Action::Advance {
        task,
        by: Box::new(advance),
    }
}

#[test]
fn a_flow_starts_at_its_first_step_whatever_the_event_says() {
    let mut world = World::new();
    let approved = world.add_at_gate(false);
    world.does("user", approve(approved, None));
    let task = world.add(Edit::default());
    let mut flow = Box::new(world.task(approved).flow.unwrap());
    flow.gated = false;
    flow.definition = world.id();
    world.does(
        "ann",
        Action::StartFlow {
            task,
            flow,
            workflow: Box::new(gated_workflow(false)),
        },
    );
    let flow = world.task(task).flow.unwrap();
    assert_eq!(
        (&*flow.step, flow.approval, flow.moves, flow.gated),
        ("work", None, vec![], true)
    );
    assert_eq!(world.owner(task), "ann");
}

#[test]
fn a_flow_cannot_replace_the_definition_of_another() {
    let mut world = World::new();
    let gated = world.add_at_gate(false);
    let task = world.add(Edit::default());
    let mut start = world.start(task, review_workflow(), "ann", "bo");
    if let Action::StartFlow { flow, .. } = &mut start {
        flow.definition = world.task(gated).flow.unwrap().definition;
    }
    world.does("ann", start);
    assert_eq!(
        world.task(task).flow.unwrap().definition,
        review_workflow().sum()
    );
}

#[test]
fn a_flow_needs_a_holder_for_each_role_and_none_for_the_user() {
    let mut world = World::new();
    let task = world.add(Edit::default());
    for (roles, words) in [
        (["dev", "lander", "qa"], "role qa"),
        (["dev", "dev", "dev"], "lander is not one of"),
        (["dev", "lander", "user"], "user is not one of"),
    ] {
        let mut workflow = gated_workflow(false);
        workflow.roles = roles.map(parse).into();
        workflow
            .steps
            .iter_mut()
            .filter(|step| !step.is_gate())
            .for_each(|step| step.role = parse("dev"));
        let mut start = world.start(task, workflow, "ann", "bo");
        if let (Action::StartFlow { flow, .. }, "user") = (&mut start, roles[2]) {
            flow.roles.insert(parse("user"), actor("ann"));
        }
        world.refuses("ann", start, words);
    }
}

#[test]
fn only_the_workflow_moves_its_task() {
    let mut world = World::new();
    let task = started(&mut world, Edit::default(), review_workflow());
    let restart = world.start(task, review_workflow(), "ann", "bo");
    let testing = Action::SetState {
        task,
        state: TaskState::Testing,
    };
    for action in [
        done(task),
        defer(task),
        testing,
        restart,
        Action::Assign {
            task,
            to: actor("cy"),
        },
    ] {
        world.refuses("ann", action, "only the workflow");
    }
    world.does(
        "ann",
        Action::Assign {
            task,
            to: actor("bo"),
        },
    );
}

#[test]
fn force_gives_a_task_in_a_flow_to_anyone_who_may_then_keep_it() {
    let mut world = World::new();
    let task = started(&mut world, Edit::default(), review_workflow());
    world.forces("cy", claim(task));
    world.does("cy", claim(task));
    assert_eq!(
        (world.owner(task), world.task(task).state),
        ("cy".into(), TaskState::Pending)
    );
}

#[test]
fn a_forced_deferral_ends_a_flow() {
    let mut world = World::new();
    let task = started(&mut world, Edit::default(), review_workflow());
    world.forces("ann", defer(task));
    assert_eq!(world.task(task).flow.unwrap().ended, Some(world.now));
}

#[test]
fn a_step_is_left_by_its_role_and_by_one_of_its_outcomes() {
    let mut world = World::new();
    let task = started(&mut world, Edit::default(), review_workflow());
    let [complete, other] =
        ["complete", "approved"].map(|outcome| advancing(task, world.advance(task, outcome)));
    world.refuses("bo", complete, "belongs to the dev, ann");
    world.refuses("ann", other, "ends in one of: complete");
}

#[test]
fn the_next_agent_needs_a_handoff_and_has_to_accept_it_before_editing() {
    let mut world = World::new();
    let task = started(&mut world, Edit::default(), review_workflow());
    let advance = world.advance(task, "complete");
    world.refuses(
        "ann",
        advancing(
            task,
            Advance {
                handoff: None,
                ..advance.clone()
            },
        ),
        "handoff for bo",
    );
    world.does("ann", advancing(task, advance));
    world.refuses("bo", Action::edit(task, Edit::default()), "yet to accept");
    assert_eq!(world.task(task).state, TaskState::InProgress);
}

#[test]
fn an_advance_is_for_the_very_turn_that_its_author_saw() {
    let mut world = World::new();
    let task = started(&mut world, Edit::default(), review_workflow());
    let stale = world.advance(task, "complete");
    world.refuses(
        "ann",
        advancing(
            task,
            Advance {
                from: parse("review"),
                ..stale.clone()
            },
        ),
        "where the flow stood",
    );
    world.advances("ann", task, "complete");
    world.advances("bo", task, "changes-requested");
    world.refuses("ann", advancing(task, stale), "where the flow stood");
}

#[test]
fn advancing_takes_the_task_and_completes_the_handoff_that_brought_it() {
    for (outcome, sent_back) in [("approved", false), ("changes-requested", true)] {
        let mut world = World::new();
        let task = started(&mut world, Edit::default(), review_workflow());
        world.advances("ann", task, "complete");
        let received = world.task(task).handoffs[0].id;
        world.advances("bo", task, outcome);
        let received = world.get(received).unwrap();
        assert_eq!(
            (received.state, received.sent_back),
            (HandoffState::Completed, sent_back)
        );
        assert_eq!(
            (world.owner(task), received.notify, world.notices("ann")),
            ("bo".into(), None, vec![])
        );
    }
}

#[test]
fn a_handoff_to_nobody_is_kept_for_the_record() {
    let mut world = World::new();
    let task = started(&mut world, Edit::default(), review_workflow());
    for (to, state) in [
        (None, HandoffState::Completed),
        (Some("ann"), HandoffState::Completed),
        (Some("bo"), HandoffState::Sent),
    ] {
        let handoff = Handoff {
            to: to.map(actor),
            in_flow: true,
            ..world.request("ann", "bo", Some(task))
        };
        let advance = Advance {
            handoff: Some(handoff.clone()),
            ..world.advance(task, "blocked")
        };
        world.does("ann", advancing(task, advance));
        assert_eq!(world.stored(&handoff).state, state);
    }
    assert_eq!(world.task(task).state, TaskState::Pending);
}

#[test]
fn a_step_may_ask_for_effort() {
    let mut world = World::new();
    let mut workflow = review_workflow();
    workflow.steps[0].effort = vec![parse("complete")];
    let task = started(&mut world, Edit::default(), workflow);
    let advance = world.advance(task, "complete");
    world.refuses("ann", advancing(task, advance.clone()), "Effort");
    let id = world.id();
    world.does(
        "ann",
        advancing(
            task,
            Advance {
                effort: Some(effort(&world, id, 5)),
                ..advance
            },
        ),
    );
    assert_eq!(world.keys::<EffortId>(), [id]);
}

#[test]
fn a_step_may_ask_for_a_plan_unless_it_is_blocked() {
    let mut world = World::new();
    let mut workflow = review_workflow();
    workflow.steps[0].chores = vec![Chore::CheckTask];
    let task = started(&mut world, Edit::default(), workflow);
    world.advances("ann", task, "blocked");
    let advance = advancing(task, world.advance(task, "complete"));
    world.refuses("ann", advance.clone(), "no body and no criteria");
    world.does(
        "ann",
        Action::edit(
            task,
            from_json(json!({ "body": "Why", "criteria": ["Works"] })),
        ),
    );
    world.does("ann", advance);
}

#[test]
fn a_flow_ends_by_completing_its_task_with_every_step_or_by_deferring_it() {
    for (outcome, state, done) in [
        ("approved", TaskState::Completed, 1),
        ("rejected", TaskState::Deferred, 0),
    ] {
        let mut world = World::new();
        let task = started(&mut world, with_steps(&["one"]), review_workflow());
        world.advances("ann", task, "complete");
        world.advances("bo", task, outcome);
        assert_eq!(
            (world.task(task).state, world.task(task).progress().done),
            (state, done)
        );
    }
}
