//! What parents, dependencies, labels and deferrals mean for a whole plan.

use std::rc::Rc;

use super::samples::{claim, defer, done, needing, parse, review_workflow};
use super::world::{World, started};
use crate::model::calendar::When;
use crate::model::{
    Action, Backlog, Brief, Edit, Label, Records, Schedule, Slot, Span, TaskId, TaskState,
    Timestamp, Tree,
};

fn part_of(parent: TaskId) -> Edit {
    Edit {
        parent: Some(parent),
        ..Edit::default()
    }
}

fn backlog(world: &World) -> Rc<Backlog> {
    world.ledger.backlog().unwrap().at(world.now)
}

fn ready(world: &World) -> Vec<TaskId> {
    let backlog = backlog(world);
    let ready = backlog
        .open()
        .filter(|task| backlog.is_ready(task, world.now));
    ready.map(|task| task.id).collect()
}

fn defer_for_an_hour(world: &mut World, who: &str, task: TaskId) {
    let until = Some(world.now.after(Span::hours(1)));
    world.does(
        who,
        Action::Defer {
            task,
            reason: None,
            until,
        },
    );
}

#[test]
fn a_parent_is_ready_and_can_be_done_only_once_no_child_is_open() {
    let mut world = World::new();
    let parent = world.add(Edit::default());
    let [one, other] = [(); 2].map(|()| world.add(part_of(parent)));
    assert_eq!(ready(&world), [one, other]);
    world.does("ann", done(one));
    world.refuses("ann", done(parent), &format!("has open children: {other}"));
    let superseded = Some(parse("Not wanted"));
    world.refuses(
        "ann",
        Action::Done {
            task: parent,
            superseded,
        },
        "has open children",
    );
    world.does("ann", defer(other));
    assert_eq!(ready(&world), [parent]);
    world.does("ann", done(parent));
}

#[test]
fn a_flow_does_not_complete_a_parent_with_open_children() {
    let mut world = World::new();
    let parent = started(&mut world, Edit::default(), review_workflow());
    world.add(part_of(parent));
    world.advances("ann", parent, "complete");
    let by = Box::new(world.advance(parent, "approved"));
    world.refuses(
        "bo",
        Action::Advance { task: parent, by },
        "has open children",
    );
}

#[test]
fn completing_a_parent_is_set_aside_if_it_got_a_child_elsewhere() {
    let mut ours = World::new();
    let parent = ours.add(Edit::default());
    let mut theirs = ours.fork();
    theirs.does("ann", done(parent));
    ours.add(part_of(parent));
    ours.merge(&theirs);
    assert_eq!(
        (ours.task(parent).state, ours.conflicts().len()),
        (TaskState::Pending, 1)
    );
}

#[test]
fn tasks_wait_at_any_depth_below_one_that_is_deferred_or_blocked() {
    let mut world = World::new();
    let first = world.add(Edit::default());
    let epic = world.add(needing(first));
    let story = world.add(part_of(epic));
    let leaf = world.add(part_of(story));
    assert_eq!(ready(&world), [first]);
    world.does("ann", done(first));
    assert_eq!(ready(&world), [leaf]);
    world.does("ann", defer(epic));
    assert_eq!(ready(&world), []);
}

#[test]
fn a_dependency_within_a_family_stops_nobody_for_good() {
    let mut world = World::new();
    let parent = world.add(Edit::default());
    let needed = world.add(part_of(parent));
    let needy = world.add(Edit {
        needs: vec![parent],
        ..part_of(parent)
    });
    world.does("ann", Action::edit(parent, needing(needed)));
    assert_eq!(ready(&world), [needed, needy]);
    let backlog = backlog(&world);
    assert_eq!(Schedule::of(&backlog).slot(parent), Some(Slot::Stage(1)));
}

#[test]
fn a_deferral_ends_by_the_readers_clock_and_frees_the_task() {
    let mut world = World::new();
    let parent = world.add_for("ann", Edit::default());
    let child = world.add(part_of(parent));
    defer_for_an_hour(&mut world, "ann", parent);
    world.wait(59);
    assert_eq!(ready(&world), []);
    world.wait(1);
    assert_eq!(ready(&world), [child]);
    let woken = world.task(parent).at(world.now);
    assert_eq!((woken.state, woken.holder()), (TaskState::Pending, None));
    assert_eq!(backlog(&world).get(parent), Some(&Brief::from(&woken)));
}

#[test]
fn a_child_whose_deferral_has_ended_is_open() {
    let mut world = World::new();
    let parent = world.add(Edit::default());
    let child = world.add(part_of(parent));
    defer_for_an_hour(&mut world, "ann", child);
    world.wait(60);
    world.refuses("ann", done(parent), "has open children");
}

#[test]
fn a_later_deferral_does_not_inherit_an_end() {
    let mut world = World::new();
    let task = world.add(Edit::default());
    defer_for_an_hour(&mut world, "ann", task);
    let mut by_first_release = world.task(task);
    world.does("ann", defer(task));
    world.wait(120);
    assert_eq!(ready(&world), []);
    by_first_release.closed = Some(world.now);
    assert!(!by_first_release.is_due(world.now));
}

#[test]
fn a_change_to_several_tasks_is_set_aside_whole() {
    let mut ours = World::new();
    let tasks = [(); 3].map(|()| ours.add(Edit::default()));
    let mut theirs = ours.fork();
    let batch = Some(theirs.id());
    let events = tasks.map(|task| theirs.event("ann", defer(task), |event| event.batch = batch));
    theirs.write(events.into()).unwrap();
    ours.does("bo", claim(tasks[1]));
    ours.merge(&theirs);
    assert!(tasks.iter().all(|task| ours.task(*task).state.is_open()));
    assert_eq!(ours.conflicts().len(), 3);
}

#[test]
fn labels_ignore_case_and_concurrent_edits_of_them_combine() {
    let labelled = |label: &str| Edit {
        labels: vec![parse(label)],
        ..Edit::default()
    };
    let mut ours = World::new();
    let task = ours.add(labelled("UI"));
    let mut theirs = ours.fork();
    theirs.does("ann", Action::edit(task, labelled("Good  First Issue")));
    let drop_labels = vec![parse("Ui")];
    ours.does(
        "bo",
        Action::edit(
            task,
            Edit {
                drop_labels,
                ..Edit::default()
            },
        ),
    );
    ours.merge(&theirs);
    assert_eq!(ours.task(task).labels, [parse::<Label>("good first issue")]);
}

#[test]
fn the_schedule_goes_through_parents() {
    let mut world = World::new();
    let [design, aside] = [(); 2].map(|()| world.add(Edit::default()));
    let epic = world.add(needing(design));
    let store = world.add(part_of(epic));
    let evict = world.add(Edit {
        needs: vec![store],
        ..part_of(epic)
    });
    let ship = world.add(needing(epic));
    let backlog = backlog(&world);
    let schedule = Schedule::of(&backlog);
    let tasks = [design, aside, store, evict, epic, ship];
    assert_eq!(
        tasks.map(|task| schedule.slot(task)),
        [1, 1, 2, 3, 3, 4].map(|stage| Some(Slot::Stage(stage)))
    );
    assert_eq!(schedule.critical_path(tasks), [design, store, evict, ship]);
}

#[test]
fn the_schedule_has_no_stage_for_what_is_deferred_or_in_a_circle() {
    let mut world = World::new();
    let [later, epic] = [(); 2].map(|()| world.add(Edit::default()));
    let after_later = world.add(needing(later));
    world.does("ann", defer(later));
    let outside = world.add(needing(epic));
    let child = world.add(Edit {
        needs: vec![outside],
        ..part_of(epic)
    });
    let backlog = backlog(&world);
    let schedule = Schedule::of(&backlog);
    assert_eq!(
        [after_later, child, outside].map(|task| schedule.slot(task)),
        [Slot::Deferred, Slot::Stuck, Slot::Stuck].map(Some)
    );
}

#[test]
fn a_tree_has_each_task_once_even_if_parents_form_a_cycle() {
    let [a, b, c] = [1, 2, 3].map(TaskId::from_bits);
    let tree = Tree::new([(a, Some(b)), (b, Some(a)), (c, Some(b))]);
    let nodes: Vec<_> = tree
        .nodes()
        .iter()
        .map(|node| (node.id, node.depth))
        .collect();
    assert_eq!(nodes, [(a, 0), (b, 1), (c, 2)]);
    assert!(tree.is_below(c, a) && !tree.is_below(a, c));
}

#[test]
fn a_time_to_come_is_read_as_people_write_it() {
    let thursday: Timestamp = parse("2026-01-01T09:00:00Z");
    let read = |typed: &str| {
        typed
            .parse::<When>()
            .and_then(|when| when.resolve(thursday))
    };
    for (typed, time) in [
        ("3d", "2026-01-04 09:00"),
        ("2 weeks", "2026-01-15 09:00"),
        ("Tomorrow", "2026-01-02 00:00"),
        ("fri", "2026-01-02 00:00"),
        ("Thursday", "2026-01-08 00:00"),
        ("2026/3/1", "2026-03-01 00:00"),
        ("1 March 2026", "2026-03-01 00:00"),
        ("2026-03-01 14:30", "2026-03-01 14:30"),
        ("2026-03-01T14:30:00+02:00", "2026-03-01 12:30"),
    ] {
        assert_eq!(read(typed).unwrap().to_minute(), time, "{typed}");
    }
    for (typed, words) in [
        ("01/02/2026", "year first"),
        ("2025-12-01", "future"),
        ("soon", "3d"),
    ] {
        assert!(
            read(typed).unwrap_err().to_string().contains(words),
            "{typed}"
        );
    }
}
