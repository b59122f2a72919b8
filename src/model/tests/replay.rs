//! Conflicts, retries, expectations and keys.

use serde_json::json;

use super::samples::{
    accept, aliased, approve, claim, from_json, gated_workflow, note, parse, with_paths,
};
use super::world::World;
use crate::model::rules::{self, Part};
use crate::model::{
    Action, ConflictState, Digest, Edit, Event, EventId, InboxItem, Receipt, ReceiptKey, Record,
    TakenKey, Task, TaskId, TemplateKey, WorkflowKey,
};

/// Bo's claim of a task that ann had claimed first, as it was set aside.
fn lost_claim(ours: &mut World, adjust: impl FnOnce(&mut Event)) -> (TaskId, EventId) {
    let task = ours.add(Edit::default());
    let mut theirs = ours.fork();
    theirs.try_with("bo", claim(task), adjust).unwrap();
    ours.does("ann", claim(task));
    ours.merge(&theirs);
    (task, theirs.log[0][0].id)
}

fn receipt(events: &[EventId]) -> Receipt {
    from_json(json!({
        "key": Digest::of("key"),
        "request": "x-0000000000",
        "result": 1,
        "events": events,
    }))
}

fn template(label: &str) -> Action {
    from_json(json!({
        "op": "add-template",
        "template": { "name": "own", "fields": [{ "label": label }] },
    }))
}

#[test]
fn a_refused_event_waits_whole_in_its_authors_inbox() {
    let mut world = World::new();
    let (task, lost) = lost_claim(&mut world, |_| ());
    let conflict = world.get(lost).unwrap();
    assert_eq!(
        (conflict.event.action, conflict.reason),
        (claim(task), format!("{task} is owned by ann"))
    );
    assert_eq!(world.inbox("bo"), [InboxItem::Conflict(lost)]);
}

#[test]
fn a_dropped_conflict_leaves_the_inbox_and_stays_in_the_ledger() {
    let mut world = World::new();
    let (_, conflict) = lost_claim(&mut world, |_| ());
    world.does("bo", Action::DropConflict { conflict });
    assert_eq!(
        (world.inbox("bo"), world.get(conflict).unwrap().state),
        (vec![], ConflictState::Dropped)
    );
}

#[test]
fn a_conflict_is_retried_once() {
    let mut world = World::new();
    let (task, conflict) = lost_claim(&mut world, |_| ());
    world.does("ann", Action::Release { task });
    let retry = |event: &mut Event| event.retries = vec![conflict];
    world.try_with("bo", claim(task), retry).unwrap();
    world.does("bo", Action::DropConflict { conflict });
    assert!(
        world
            .try_with("bo", claim(task), retry)
            .unwrap_err()
            .to_string()
            .contains("already been applied")
    );
}

#[test]
fn a_task_whose_alias_was_taken_is_added_without_it_and_is_not_retried() {
    let mut ours = World::new();
    let mut theirs = ours.fork();
    ours.add(aliased("same"));
    let task = theirs.add(aliased("same"));
    ours.merge(&theirs);
    let conflict = ours.conflicts().remove(0);
    assert_eq!((ours.task(task).alias, conflict.label_only), (None, true));
    assert!(
        ours.try_with("lead", note(task), |event| event.retries =
            vec![conflict.event.id])
            .is_err()
    );
}

#[test]
fn an_expected_revision_must_still_be_the_present_one() {
    let mut world = World::new();
    let task = world.add(Edit::default());
    let request = world.sends_request("ann", "bo", task);
    let (task_rev, handoff_rev) = (Some(world.task(task).rev), Some(world.stored(&request).rev));
    for is_fresh in [true, false] {
        assert_eq!(
            world
                .try_with("bo", note(task), |event| event.expects_task = task_rev)
                .is_ok(),
            is_fresh
        );
        let accepted = world.try_with("bo", accept(&request), |event| {
            event.expects_handoff = handoff_rev
        });
        assert_eq!(accepted.is_ok(), is_fresh);
    }
}

#[test]
fn a_queued_event_is_marked_as_taken_whether_or_not_it_applies() {
    let mut world = World::new();
    let (task, lost) = lost_claim(&mut world, |event| event.queued = true);
    world
        .try_with("bo", note(task), |event| event.queued = true)
        .unwrap();
    assert!(world.get(TakenKey(lost)).is_some());
    assert_eq!(world.keys::<TakenKey>().len(), 2);
}

#[test]
fn a_key_belongs_to_the_first_write_that_used_it() {
    let mut world = World::new();
    let task = world.add(Edit::default());
    let first = receipt(&[world.id(), world.id()]);
    rules::file_receipt(&mut world.ledger, &first).unwrap();
    let second = world.event("bo", note(task), |event| {
        event.receipt = Some(receipt(&[event.id]))
    });
    assert_eq!(world.write(vec![second]).unwrap()[0].part, Part::Key);
    assert_eq!(world.all::<ReceiptKey>(), [first]);
}

#[test]
fn a_write_that_was_set_aside_whole_leaves_its_key_free_for_one_of_a_repeat_and_a_retry() {
    let mut world = World::new();
    let (task, lost) = lost_claim(&mut world, |event| {
        event.receipt = Some(receipt(&[event.id]))
    });
    assert_eq!(world.all::<ReceiptKey>(), []);
    for omitted in [0, 1] {
        let event = world.event("bo", note(task), |event| {
            event.receipt = Some(receipt(&[lost]))
        });
        assert_eq!(world.write(vec![event]).unwrap().len(), omitted);
    }
}

#[test]
fn a_write_that_was_set_aside_in_part_keeps_its_key_and_can_be_finished() {
    let mut ours = World::new();
    let mut theirs = ours.fork();
    let (task, add) = theirs.addition(with_paths(&["src"]));
    let mut events = [add, claim(task)].map(|action| theirs.event("bo", action, |_| ()));
    let filed = receipt(&[events[0].id, events[1].id]);
    events[1].receipt = Some(filed.clone());
    theirs.write(events.into()).unwrap();
    let held = ours.add_for("ann", with_paths(&["src"]));
    ours.merge(&theirs);
    assert_eq!(
        (ours.owner(task), ours.all::<ReceiptKey>()),
        (String::new(), vec![filed.clone()])
    );

    ours.does("ann", Action::Release { task: held });
    ours.try_with("bo", claim(task), |event| event.receipt = Some(filed))
        .unwrap();
}

#[test]
fn the_second_of_two_edits_of_a_definition_is_a_conflict() {
    let workflow = |relay| Action::AddWorkflow {
        workflow: Box::new(gated_workflow(relay)),
        replaces: None,
    };
    let mut ours = World::new();
    let mut theirs = ours.fork();
    ours.write_all("ann", vec![template("Ours"), workflow(false)])
        .unwrap();
    theirs
        .write_all("bo", vec![template("Theirs"), workflow(true)])
        .unwrap();
    ours.merge(&theirs);
    assert_eq!(
        (
            &*ours.all::<TemplateKey>()[0].fields[0].label,
            ours.conflicts().len()
        ),
        ("Ours", 2)
    );
    assert!(!ours.all::<WorkflowKey>()[0].relay);
}

#[test]
fn a_definition_is_replaced_by_whoever_saw_it_and_the_same_one_twice_is_no_conflict() {
    let mut ours = World::new();
    ours.does("ann", template("First"));
    let mut theirs = ours.fork();
    ours.does("ann", template("Second"));
    theirs.does("bo", template("Second"));
    ours.merge(&theirs);
    assert_eq!(
        (
            &*ours.all::<TemplateKey>()[0].fields[0].label,
            ours.conflicts()
        ),
        ("Second", vec![])
    );
}

#[test]
fn in_a_run_of_restores_each_conflict_is_that_of_its_own_event() {
    let mut ours = World::new();
    let [taken, renamed, plain] = [
        ours.add(Edit::default()),
        ours.add(aliased("one")),
        ours.add(Edit::default()),
    ];
    let restores: Vec<_> = [taken, renamed, plain]
        .map(|task| ours.restoration(task))
        .into();
    ours.does("ann", Action::edit(renamed, aliased("two")));
    ours.does("ann", note(plain));
    let mut theirs = ours.fork();
    theirs.write_all("bo", restores).unwrap();
    ours.does("ann", claim(taken));
    ours.add(aliased("one"));
    ours.merge(&theirs);
    let conflicts = theirs.log[0]
        .iter()
        .map(|event| ours.get(event.id).map(|conflict| conflict.label_only));
    assert_eq!(Vec::from_iter(conflicts), [Some(false), Some(true), None]);
    assert_eq!(
        (ours.owner(taken), ours.task(plain).notes.len()),
        ("ann".into(), 0)
    );
}

#[test]
fn only_a_run_of_one_kind_by_one_agent_is_judged_together() {
    let mut world = World::new();
    for (second_author, is_import) in [("bo", true), ("ann", false)] {
        let need = Task::new(world.id(), parse("Need"), world.now);
        let task = Task {
            needs: vec![need.id],
            ..Task::new(world.id(), parse("Task"), world.now)
        };
        let [task, content] = [task, need].map(|task| Record::Task(Box::new(task)));
        let second = if is_import {
            Action::Import { content }
        } else {
            Action::Restore { content }
        };
        let events = vec![
            world.event("ann", Action::Import { content: task }, |_| ()),
            world.event(second_author, second, |_| ()),
        ];
        assert_eq!(world.write(events).unwrap().len(), 1);
    }
}

#[test]
fn an_outbox_carries_nothing_that_rules_at_a_gate_or_removes_work() {
    let mut world = World::new();
    let task = world.add_at_gate(false);
    let import = |content| Action::Import { content };
    let privileged = [
        approve(task, None),
        world.purge(),
        world.restoration(task),
        import(Record::Task(Box::new(world.task(task)))),
        import(Record::Gate(Box::new(world.gate(task)))),
    ];
    assert!(privileged.iter().all(|action| !action.may_be_queued()) && claim(task).may_be_queued());
}
