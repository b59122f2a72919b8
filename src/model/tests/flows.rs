//! Workflows, sprints, effort, and how a parent follows its child.

use serde_json::json;

use super::world::{
    World, actor, approve, claim, defer, done, from_json, gated_workflow, note, open_sprint, parse,
    review_workflow, with_steps,
};
use crate::model::workflow::{Chore, Workflow};
use crate::model::{
    Action, Advance, Edit, Effort, EffortId, EffortLabel, Handoff, HandoffState, SprintKey, TaskId,
    TaskState, Tokens, Usage, rules,
};

/// A task that ann writes and bo reviews.
fn started(world: &mut World, with: Edit, workflow: Workflow) -> TaskId {
    let task = world.add(with);
    world.does("lead", world.start(task, workflow, "ann", "bo"));
    task
}

fn advancing(task: TaskId, advance: Advance) -> Action {
    Action::Advance {
        task,
        by: Box::new(advance),
    }
}

fn in_sprint(world: &World, task: TaskId, sprint: &str) -> Action {
    let mut start = world.start(task, review_workflow(), "ann", "bo");
    if let Action::StartFlow { flow, .. } = &mut start {
        flow.sprint = Some(parse(sprint));
    }
    start
}

fn effort(world: &World, id: EffortId, tokens: u64) -> Effort {
    Effort::new(
        id,
        actor("ann"),
        world.now,
        Usage {
            unsplit: Tokens(tokens),
            ..Usage::default()
        },
    )
}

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

#[test]
fn a_free_parent_follows_its_children_and_stays_free() {
    let mut world = World::new();
    let parent = world.add(Edit::default());
    let children = [(); 2].map(|()| child_of(&mut world, parent));
    advance_child(&mut world, "ann", children[0], "blocked");
    assert_eq!(world.task(parent).state, TaskState::Pending);
    finish_child(&mut world, children[0]);
    assert_eq!(world.task(parent).state, TaskState::InProgress);
    finish_child(&mut world, children[1]);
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

#[test]
fn a_sprint_is_opened_once_and_closed_when_its_tasks_are() {
    let mut world = World::new();
    let [task, late] = [(); 2].map(|()| world.add(Edit::default()));
    world.refuses(
        "ann",
        in_sprint(&world, task, "s1"),
        "sprint s1 is not in the ledger",
    );
    world.does("ann", open_sprint("s1"));
    world.refuses("ann", open_sprint("S1"), "already exists");
    world.does("ann", in_sprint(&world, task, "s1"));

    let close = Action::CloseSprint {
        sprint: parse("s1"),
        retrospective: parse("Fine"),
    };
    world.refuses("ann", close.clone(), &format!("open tasks: {task}"));
    world.forces("ann", defer(task));
    world.does("ann", close);
    world.refuses("ann", in_sprint(&world, late, "s1"), "is closed");
    assert_eq!(
        world.get(SprintKey::of(&parse("s1"))).unwrap().tasks,
        [task]
    );
}

#[test]
fn the_fuller_reading_of_an_effort_stands() {
    let mut world = World::new();
    let id = world.id();
    for tokens in [5, 9, 7, 9] {
        world.wait(1);
        world.does(
            "ann",
            Action::RecordEffort {
                effort: Box::new(effort(&world, id, tokens)),
            },
        );
    }
    let kept = world.get(id).unwrap();
    assert_eq!(
        (kept.usage.total(), world.now.since(kept.at).0),
        (Tokens(9), 120)
    );
}

#[test]
fn a_label_adds_to_what_an_effort_has() {
    let mut world = World::new();
    let (id, task) = (world.id(), world.add(Edit::default()));
    world.does(
        "ann",
        Action::RecordEffort {
            effort: Box::new(effort(&world, id, 5)),
        },
    );
    for label in [json!({ "task": task }), json!({ "role": "dev" })] {
        world.does(
            "ann",
            Action::LabelEffort {
                effort: id,
                label: from_json(label),
            },
        );
    }
    assert_eq!(
        world.get(id).unwrap().label,
        EffortLabel {
            task: Some(task),
            sprint: None,
            role: Some(parse("dev"))
        }
    );
}
