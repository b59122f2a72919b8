//! Sprints, and the effort that is recorded in them.

use serde_json::json;

use super::samples::{defer, from_json, open_sprint, parse, review_workflow};
use super::world::{World, effort};
use crate::model::{Action, Edit, EffortLabel, SprintKey, TaskId, Tokens};

fn in_sprint(world: &World, task: TaskId, sprint: &str) -> Action {
    let mut start = world.start(task, review_workflow(), "ann", "bo");
    if let Action::StartFlow { flow, .. } = &mut start {
        flow.sprint = Some(parse(sprint));
    }
    start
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
