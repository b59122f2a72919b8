//! The hold that `run` has on a task, and the steps that it takes by itself.

use super::samples::{claim, claim_for, done, note, parse, review_workflow, with_steps};
use super::world::{World, started};
use crate::model::workflow::{BUILT_IN, Workflow};
use crate::model::{Action, Edit, Event, RunMark, Span, Sum, TaskId, TaskState};

fn marked(clone: &'static str, parks: bool) -> impl FnOnce(&mut Event) {
    move |event| {
        event.clone = Some(Sum::derived(&[clone]));
        event.run_mark = Some(RunMark {
            parks,
            ..RunMark::new(parse("night"))
        });
    }
}

fn held_task(world: &mut World, with: Edit) -> TaskId {
    let task = world.add(with);
    let taken = world.try_with("ann", claim_for(task, 1), marked("here", false));
    taken.unwrap();
    task
}

#[test]
fn an_agents_done_only_reports() {
    let mut world = World::new();
    let task = held_task(&mut world, Edit::default());
    let superseding = Action::Done {
        task,
        superseded: Some(parse("Needless")),
    };
    world.does("ann", done(task));
    world.forces("ann", done(task));
    world.does("ann", superseding);
    let found = world.task(task);
    assert_eq!(found.state, TaskState::InProgress);
    assert_eq!(found.superseded, None);
    let last = found.notes.last().unwrap();
    assert_eq!(&*last.text, "Reported as superseded: Needless");
}

#[test]
fn an_agent_still_hears_of_unchecked_steps() {
    let mut world = World::new();
    let task = held_task(&mut world, with_steps(&["one"]));
    world.refuses("ann", done(task), "step");
}

#[test]
fn run_completes_the_task_for_its_branch() {
    let mut world = World::new();
    let task = held_task(&mut world, Edit::default());
    let completed = world.try_with("ann", done(task), marked("here", false));
    completed.unwrap();
    assert!(world.task(task).is_done());
    assert_eq!(world.task(task).target(), Some(&parse("night")));
}

#[test]
fn the_user_can_overrule_the_hold() {
    let mut world = World::new();
    let task = held_task(&mut world, Edit::default());
    world.forces("user", done(task));
    assert!(world.task(task).is_done());
    assert_eq!(world.task(task).target(), None);
}

#[test]
fn the_hold_outlasts_whatever_its_agent_does_to_the_claim() {
    let mut world = World::new();
    let task = held_task(&mut world, Edit::default());
    let lease = Span(1);
    world.does("ann", claim(task));
    world.does("ann", Action::Renew { task, lease });
    world.refuses("ann", Action::Release { task }, "a run holds");
    world.wait(59);
    assert!(world.task(task).is_held_by_run(world.now));
}

#[test]
fn the_hold_lapses_with_the_lease() {
    let mut world = World::new();
    let [finished, taken] = [(); 2].map(|()| held_task(&mut world, Edit::default()));
    world.wait(61);
    world.does("bo", claim_for(taken, 1));
    world.does("ann", done(finished));
    assert!(world.task(finished).is_done());
    assert!(!world.task(taken).is_held_by_run(world.now));
    assert_eq!(world.task(taken).target(), None);
}

#[test]
fn a_parked_task_is_so_until_someone_takes_it_up() {
    let mut world = World::new();
    let task = held_task(&mut world, Edit::default());
    world
        .try_with("ann", note(task), marked("here", true))
        .unwrap();
    assert!(!world.task(task).is_held_by_run(world.now));
    world.does("ann", Action::Release { task });
    assert_eq!(world.task(task).parked, Some(world.now));
    world.does("bo", claim(task));
    assert_eq!(world.task(task).parked, None);
}

#[test]
fn a_parked_task_that_the_first_release_has_claimed_is_parked_no_longer() {
    let mut world = World::new();
    let task = world.add_for("bo", Edit::default());
    let now = world.now;
    world.tamper_with(task, |task| task.parked = Some(now));
    assert_eq!(world.task(task).parked_at(), None);
}

#[test]
fn a_lease_does_not_bring_back_a_hold_that_run_has_ended() {
    let mut world = World::new();
    let task = held_task(&mut world, Edit::default());
    world
        .try_with("ann", note(task), marked("here", false))
        .unwrap();
    let lease = Span::hours(1);
    world.does("ann", Action::Renew { task, lease });
    assert!(!world.task(task).is_held_by_run(world.now));
}

#[test]
fn two_runs_never_hold_a_role_at_once() {
    let mut world = World::new();
    let task = started(&mut world, Edit::default(), review_workflow());
    let holder = world.owner(task);
    let mut take = |clone| world.try_with(&holder, claim_for(task, 1), marked(clone, false));
    assert!(take("here").is_ok());
    assert!(take("there").is_err());
    assert!(take("here").is_ok());
}

#[test]
fn only_the_sprints_bookkeeping_is_mechanical() {
    let [sprint, review] = BUILT_IN.map(|text| crate::yaml::decode::<Workflow>(text).unwrap());
    let ids = |workflow: &Workflow, test: fn(&crate::model::workflow::FlowStep) -> bool| {
        let steps = workflow.steps.iter().filter(|step| test(step));
        Vec::from_iter(steps.map(|step| step.id.to_string())).join(" ")
    };
    assert_eq!(ids(&sprint, |step| step.only_advances()), "2 3 4 13");
    assert_eq!(ids(&sprint, |step| step.is_relay()), "8 11");
    assert_eq!(ids(&sprint, |step| step.asks_to_test_and_push()), "9");
    assert_eq!(ids(&sprint, |step| step.is_implementing()), "9");
    assert_eq!(ids(&review, |step| step.is_implementing()), "write");
    assert_eq!(
        ids(&review, |step| step.only_advances() || step.is_relay()),
        ""
    );
}
