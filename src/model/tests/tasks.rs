//! A task's content, states and structure.

use serde_json::json;

use super::samples::{
    actor, aliased, claim, defer, done, from_json, needing, note, parse, with_steps,
};
use super::world::World;
use crate::model::{
    Action, AliasKey, Edit, NoteKey, Progress, StepId, TaskId, TaskState, TotalsKey, derived,
    limits,
};

fn step(text: &str) -> StepId {
    StepId::derived(&[text])
}

fn check(task: TaskId, text: &str) -> Action {
    Action::Check {
        task,
        steps: vec![step(text)],
    }
}

fn texts(world: &World, task: TaskId) -> Vec<String> {
    world
        .task(task)
        .steps
        .iter()
        .map(|step| step.text.to_string())
        .collect()
}

fn link(task: TaskId, commit: &str, replaces: &[&str]) -> Action {
    let link = from_json(json!({
        "commit": commit.repeat(40),
        "subject": "Work",
        "authored": "2026-01-01T00:00:00Z",
    }));
    Action::Link {
        task,
        link,
        replaces: replaces.iter().map(|old| parse(&old.repeat(40))).collect(),
    }
}

#[test]
fn tasks_are_numbered_in_the_order_that_they_arrive() {
    let mut world = World::new();
    let tasks = [world.add(Edit::default()), world.add(Edit::default())];
    world.does("ann", note(tasks[0]));
    assert_eq!(tasks.map(|task| world.task(task).number), [1, 2]);
}

#[test]
fn a_task_records_the_commit_at_which_it_was_added() {
    let mut world = World::new();
    let (task, head) = (world.id(), Some(parse(&"a".repeat(40))));
    world.does(
        "ann",
        Action::Add {
            task,
            title: parse("A task"),
            head,
            with: Box::default(),
        },
    );
    assert_eq!(world.task(task).head, head);
}

#[test]
fn adding_a_task_again_changes_nothing() {
    let mut world = World::new();
    let (task, add) = world.addition(Edit::default());
    world.does("ann", add.clone());
    world.does("ann", note(task));
    world.does("ann", add);
    assert_eq!(world.task(task).notes.len(), 1);
}

#[test]
fn only_an_event_that_changes_a_task_is_its_revision() {
    let mut world = World::new();
    let task = world.add_for("ann", Edit::default());
    let claimed = world.log.last().unwrap()[0].id;
    world.does("ann", claim(task));
    assert_eq!(world.task(task).rev, claimed);
}

#[test]
fn checking_a_step_begins_a_pending_task_and_no_other() {
    let mut world = World::new();
    let task = world.add(with_steps(&["one", "two"]));
    world.does("ann", check(task, "one"));
    assert_eq!(world.task(task).state, TaskState::InProgress);
    world.does(
        "ann",
        Action::SetState {
            task,
            state: TaskState::Testing,
        },
    );
    world.does("ann", check(task, "two"));
    assert_eq!(
        (world.task(task).state, world.task(task).progress().done),
        (TaskState::Testing, 2)
    );
}

#[test]
fn a_step_can_be_unchecked() {
    let mut world = World::new();
    let task = world.add(with_steps(&["one"]));
    world.does("ann", check(task, "one"));
    world.does(
        "ann",
        Action::Uncheck {
            task,
            steps: vec![step("one")],
        },
    );
    assert_eq!(world.task(task).progress(), Progress { done: 0, total: 1 });
}

#[test]
fn a_dropped_step_cannot_be_checked() {
    let mut world = World::new();
    let task = world.add(with_steps(&["one", "two"]));
    world.does(
        "ann",
        Action::DropSteps {
            task,
            steps: vec![step("one")],
        },
    );
    assert_eq!(texts(&world, task), ["two"]);
    world.refuses("ann", check(task, "one"), "that step");
}

#[test]
fn a_step_moves_before_another_or_to_the_end() {
    let mut world = World::new();
    let task = world.add(with_steps(&["a", "b", "c"]));
    world.does(
        "ann",
        Action::MoveStep {
            task,
            step: step("c"),
            before: Some(step("b")),
        },
    );
    world.does(
        "ann",
        Action::MoveStep {
            task,
            step: step("a"),
            before: None,
        },
    );
    assert_eq!(texts(&world, task), ["c", "b", "a"]);
}

#[test]
fn a_task_holds_only_so_many_steps() {
    let mut world = World::new();
    let steps: Vec<_> = (0..limits::STEPS.most).map(|n| n.to_string()).collect();
    let task = world.add(with_steps(&Vec::from_iter(
        steps.iter().map(String::as_str),
    )));
    world.refuses(
        "ann",
        Action::edit(task, with_steps(&["more"])),
        "1,000 steps",
    );
}

#[test]
fn done_needs_every_step_checked() {
    let mut world = World::new();
    let task = world.add(with_steps(&["one", "two", "three"]));
    world.does("ann", check(task, "two"));
    world.refuses("ann", done(task), "unchecked steps: 1, 3");
}

#[test]
fn whoever_finishes_a_free_task_owns_it() {
    let mut world = World::new();
    let task = world.add(Edit::default());
    world.does("ann", done(task));
    assert_eq!(
        (world.owner(task), world.task(task).closed),
        ("ann".into(), Some(world.now))
    );
}

#[test]
fn done_twice_keeps_the_first_time() {
    let mut world = World::new();
    let task = world.add(Edit::default());
    world.does("ann", done(task));
    let first = world.task(task);
    world.wait(5);
    world.does("ann", done(task));
    assert_eq!(world.task(task), first);
}

#[test]
fn a_superseded_task_needs_no_checked_step_and_gets_no_owner() {
    let mut world = World::new();
    let task = world.add(with_steps(&["one"]));
    world.does(
        "ann",
        Action::Done {
            task,
            superseded: Some(parse("Not needed")),
        },
    );
    assert_eq!(
        (world.task(task).state, world.owner(task)),
        (TaskState::Completed, String::new())
    );
}

#[test]
fn a_completed_task_gets_no_work_back_but_can_be_reworded() {
    let mut world = World::new();
    let task = world.add(with_steps(&["one"]));
    world.does("ann", check(task, "one"));
    world.does("ann", done(task));
    world.refuses(
        "ann",
        Action::edit(task, with_steps(&["two"])),
        "is completed",
    );
    world.refuses(
        "ann",
        Action::Uncheck {
            task,
            steps: vec![step("one")],
        },
        "is completed",
    );
    world.refuses(
        "ann",
        Action::DropSteps {
            task,
            steps: vec![step("one")],
        },
        "is completed",
    );
    world.refuses("ann", defer(task), "is completed");
    world.does(
        "ann",
        Action::edit(
            task,
            Edit {
                title: Some(parse("Reworded")),
                ..Edit::default()
            },
        ),
    );
}

#[test]
fn deferring_notes_the_reason() {
    let mut world = World::new();
    let task = world.add(Edit::default());
    world.does(
        "ann",
        Action::Defer {
            until: None,
            task,
            reason: Some(parse("Later")),
        },
    );
    let task = world.task(task);
    assert_eq!(
        (task.state, &*task.notes[0].text),
        (TaskState::Deferred, "Deferred: Later")
    );
}

#[test]
fn set_state_moves_only_between_open_states() {
    let mut world = World::new();
    let task = world.add(Edit::default());
    world.refuses(
        "ann",
        Action::SetState {
            task,
            state: TaskState::Completed,
        },
        "not an open state",
    );
    world.does(
        "ann",
        Action::SetState {
            task,
            state: TaskState::Testing,
        },
    );
    world.does(
        "ann",
        Action::SetState {
            task,
            state: TaskState::Pending,
        },
    );
    world.does("ann", defer(task));
    world.refuses(
        "ann",
        Action::SetState {
            task,
            state: TaskState::Testing,
        },
        "is deferred",
    );
}

#[test]
fn a_task_with_a_checked_step_is_not_pending() {
    let mut world = World::new();
    let task = world.add(with_steps(&["one"]));
    world.does("ann", check(task, "one"));
    world.refuses(
        "ann",
        Action::SetState {
            task,
            state: TaskState::Pending,
        },
        "has checked steps",
    );
}

#[test]
fn an_edit_does_not_overwrite_text_that_its_author_never_saw() {
    let mut ours = World::new();
    let task = ours.add(Edit::default());
    let body = |text| {
        Action::edit(
            task,
            Edit {
                body: Some(parse(text)),
                ..Edit::default()
            },
        )
    };
    let [mut same, mut other] = [ours.fork(), ours.fork()];
    ours.does("ann", body("Ours"));
    same.does("bo", body("Ours"));
    other.does("bo", body("Theirs"));
    ours.merge(&same);
    assert_eq!(ours.conflicts(), []);
    ours.merge(&other);
    assert!(
        ours.conflicts()[0]
            .reason
            .contains("edited by someone else")
    );
}

#[test]
fn an_alias_moves_with_its_task() {
    let mut world = World::new();
    let task = world.add(aliased("old"));
    world.does("ann", Action::edit(task, aliased("new")));
    world.does("ann", Action::edit(task, aliased("NEW")));
    assert_eq!(world.keys::<AliasKey>(), [AliasKey::of(&parse("new"))]);
    assert_eq!(world.task(task).alias, Some(parse("NEW")));
}

#[test]
fn a_task_that_asks_for_a_taken_alias_keeps_its_own() {
    let mut world = World::new();
    world.add(aliased("one"));
    let task = world.add(aliased("two"));
    let omitted = world
        .write_all("ann", vec![Action::edit(task, aliased("ONE"))])
        .unwrap();
    assert!(
        omitted[0]
            .to_string()
            .starts_with("the alias ONE already names")
    );
    assert_eq!(world.task(task).alias, Some(parse("two")));
}

#[test]
fn needs_make_no_cycle() {
    let mut world = World::new();
    let first = world.add(Edit::default());
    let second = world.add(needing(first));
    let third = world.add(needing(second));
    let cycle = format!("{first} -> {third} -> {second} -> {first}");
    world.refuses("ann", Action::edit(first, needing(third)), &cycle);
    world.refuses("ann", Action::edit(first, needing(first)), "cycle");
    world.does("ann", Action::edit(third, needing(first)));
}

#[test]
fn parents_make_no_cycle_but_a_parent_may_need_its_child() {
    let mut world = World::new();
    let parent = world.add(Edit::default());
    let child = world.add(Edit {
        parent: Some(parent),
        ..Edit::default()
    });
    world.refuses(
        "ann",
        Action::edit(
            parent,
            Edit {
                parent: Some(child),
                ..Edit::default()
            },
        ),
        "cycle",
    );
    world.does("ann", Action::edit(parent, needing(child)));
}

#[test]
fn a_new_task_cannot_need_itself() {
    let mut world = World::new();
    let task = world.id();
    world.refuses(
        "ann",
        Action::Add {
            task,
            title: parse("T"),
            head: None,
            with: Box::new(needing(task)),
        },
        "cycle",
    );
}

#[test]
fn an_old_cycle_hinders_no_other_edit() {
    let mut world = World::new();
    let first = world.add(Edit::default());
    let second = world.add(needing(first));
    let outside = world.add(Edit::default());
    world.tamper_with(first, |task| task.needs.push(second));
    world.does("ann", note(first));
    world.does("ann", Action::edit(outside, needing(first)));
}

#[test]
fn the_totals_leave_out_the_steps_of_deferred_tasks() {
    let mut world = World::new();
    let tasks = [
        world.add(with_steps(&["one", "two"])),
        world.add(with_steps(&["one"])),
    ];
    world.does("ann", check(tasks[0], "one"));
    world.does("ann", defer(tasks[1]));
    let totals = world.get(TotalsKey).unwrap();
    assert_eq!(totals.steps.known, Progress { done: 1, total: 2 });
    assert_eq!(
        (totals.tasks(), totals.underway()),
        (Progress { done: 0, total: 1 }, 1)
    );
}

#[test]
fn the_totals_list_the_tasks_completed_last() {
    let mut world = World::new();
    let tasks = [(); 3].map(|()| world.add(Edit::default()));
    for task in tasks {
        world.does("ann", done(task));
    }
    world.does("ann", Action::Reopen { task: tasks[1] });
    assert_eq!(world.get(TotalsKey).unwrap().recent, [tasks[2], tasks[0]]);
}

#[test]
fn missing_totals_are_counted_afresh() {
    let mut world = World::new();
    let task = world.add(with_steps(&["one"]));
    world.does(
        "ann",
        Action::Done {
            task,
            superseded: Some(parse("Not needed")),
        },
    );
    world.add(Edit::default());
    let totals = world.get(TotalsKey).unwrap();
    world.tamper(|draft| draft.set(TotalsKey, None));
    assert_eq!(derived::totals(&world.ledger).unwrap(), totals);
}

#[test]
fn a_link_follows_its_commit_and_so_does_the_note() {
    let mut world = World::new();
    let task = world.add(Edit::default());
    for action in [
        link(task, "a", &[]),
        link(task, "b", &[]),
        link(task, "b", &["b"]),
        link(task, "c", &["a"]),
    ] {
        world.does("ann", action);
    }
    let commits: Vec<_> = world
        .task(task)
        .commits
        .iter()
        .map(|link| link.commit)
        .collect();
    assert_eq!(commits, [parse(&"b".repeat(40)), parse(&"c".repeat(40))]);
    assert_eq!(
        world.keys::<NoteKey>(),
        [NoteKey(commits[0]), NoteKey(commits[1])]
    );
    assert_eq!(
        world.get(NoteKey(commits[0])).unwrap(),
        [format!("{task} pending: A task")].into()
    );
}

#[test]
fn anyone_may_add_evidence_to_a_task() {
    let mut world = World::new();
    let task = world.add_for("ann", Edit::default());
    let run = from_json(
        json!({ "by": actor("bo"), "at": world.now, "text": "ok", "commit": "a".repeat(40) }),
    );
    world.does("bo", Action::Verify { task, run });
    world.does("bo", note(task));
    assert_eq!(
        world.all::<NoteKey>(),
        [[format!("{task} failed verification by bo: A task")].into()]
    );
    assert_eq!(
        (world.task(task).notes.len(), world.notices("ann").len()),
        (1, 0)
    );
}
