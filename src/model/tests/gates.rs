//! Only the user passes a gate, and nothing takes one away.

use serde_json::json;

use super::samples::{
    approve, defer, deny, done, from_json, gated_workflow, note, parse, review_workflow,
};
use super::world::World;
use crate::model::{Action, Edit, Gate, GateKey, Record, TaskId};

fn step(world: &World, task: TaskId) -> String {
    world.task(task).flow.unwrap().step.to_string()
}

/// Checks that the task's branch is still guarded, and that only the user can change that.
#[track_caller]
fn waits_for_the_user(world: &mut World, task: TaskId) {
    let gate = world.gate(task);
    assert!(
        gate.approval.is_none()
            && gate.branches.contains(&parse("work"))
            && gate.bases == [parse("main")]
    );
    world.refuses("ann", approve(task, None), "the user's to approve");
    world.does("user", approve(task, None));
    assert!(world.gate(task).approval.unwrap().commit.is_some());
}

#[test]
fn an_approval_passes_the_task_on_and_tells_both_agents() {
    let mut world = World::new();
    let task = world.add_at_gate(false);
    world.does("user", approve(task, None));
    assert_eq!(
        (step(&world, task), world.owner(task)),
        ("land".into(), "bo".into())
    );
    world.was_told("bo", "was approved");
    world.was_told("ann", "is no longer yours");
}

#[test]
fn a_denial_sends_the_task_back_with_its_reason_in_one_notice() {
    let mut world = World::new();
    let task = world.add_at_gate(false);
    world.does("user", deny(task));
    assert_eq!(
        (step(&world, task), &*world.task(task).notes[0].text),
        ("work".into(), "Denied: Too slow")
    );
    assert_eq!(
        world.notices("ann"),
        [format!("{task} (A task) was denied: Too slow")]
    );
}

#[test]
fn no_agent_advances_from_a_gate() {
    let mut world = World::new();
    let task = world.add_at_gate(false);
    let by = Box::new(world.advance(task, "approved"));
    world.refuses("ann", Action::Advance { task, by }, "waits for the user");
}

#[test]
fn a_role_a_harness_and_a_session_are_not_the_user() {
    let mut world = World::new();
    let task = world.add_at_gate(true);
    for ruling in [approve(task, None), deny(task)] {
        world.refuses("bo", ruling.clone(), "the user's to approve");
        assert!(
            world
                .try_with("user", ruling.clone(), |event| event.harness =
                    Some(parse("Codex")))
                .is_err()
        );
        assert!(
            world
                .try_with("user", ruling, |event| event.in_session = true)
                .is_err()
        );
    }
}

#[test]
fn a_quote_passes_only_a_gate_that_allows_a_relay() {
    let mut world = World::new();
    let [strict, relayed] = [false, true].map(|relay| world.add_at_gate(relay));
    world.refuses(
        "stranger",
        approve(strict, Some("Yes")),
        "lets no agent relay",
    );
    world
        .try_with("ann", approve(relayed, Some("Yes")), |event| {
            event.in_session = true
        })
        .unwrap();
    assert!(world.gate(relayed).approval.is_some());
}

#[test]
fn there_is_no_ruling_before_the_gate_or_without_one() {
    let mut world = World::new();
    let [early, ungated, plain] = [(); 3].map(|()| world.add(Edit::default()));
    world.does(
        "ann",
        world.start(early, gated_workflow(false), "ann", "bo"),
    );
    world.does("ann", world.start(ungated, review_workflow(), "ann", "bo"));
    for (task, words) in [
        (early, "not one that the user approves"),
        (ungated, "not one that"),
        (plain, "not in a running"),
    ] {
        world.refuses("user", approve(task, None), words);
        world.refuses("user", deny(task), words);
    }
}

#[test]
fn the_user_may_change_their_mind_until_the_next_step_is_taken() {
    let mut world = World::new();
    let task = world.add_at_gate(false);
    world.does("user", approve(task, None));
    world.does("user", deny(task));
    assert_eq!(
        (step(&world, task), world.gate(task).approval),
        ("work".into(), None)
    );
}

#[test]
fn a_later_approval_is_recorded_and_moves_nothing() {
    let mut world = World::new();
    let task = world.add_at_gate(false);
    world.does("user", approve(task, None));
    world.advances("bo", task, "complete");
    world.wait(1);
    world.does("user", approve(task, None));
    assert_eq!(
        (step(&world, task), world.gate(task).approval.unwrap().at),
        ("tidy".into(), world.now)
    );
}

#[test]
fn a_gate_outlasts_a_deferral_and_a_completion() {
    let mut world = World::new();
    let task = world.add_at_gate(false);
    world.forces("ann", defer(task));
    world.does("ann", Action::Reopen { task });
    world.does("ann", done(task));
    waits_for_the_user(&mut world, task);
}

#[test]
fn a_gate_outlasts_a_way_round_it() {
    let mut world = World::new();
    let task = world.add_at_gate(false);
    world.does("user", deny(task));
    world.advances("ann", task, "skipped");
    waits_for_the_user(&mut world, task);
}

#[test]
fn a_gate_outlasts_another_flow() {
    let mut world = World::new();
    let task = world.add_at_gate(false);
    world.forces("ann", defer(task));
    world.does("ann", Action::Reopen { task });
    world.does("ann", world.start(task, review_workflow(), "ann", "bo"));
    waits_for_the_user(&mut world, task);
    assert_eq!(world.task(task).flow.unwrap().approval, None);
}

#[test]
fn a_gate_outlasts_a_restore_to_before_its_flow() {
    let mut world = World::new();
    let task = world.add(Edit {
        branch: Some(parse("work")),
        ..Edit::default()
    });
    let restore = world.restoration(task);
    world.does("ann", world.start(task, gated_workflow(false), "ann", "bo"));
    world.does("ann", restore);
    waits_for_the_user(&mut world, task);
}

#[test]
fn a_gate_outlasts_a_purge() {
    let mut world = World::new();
    let task = world.add_at_gate(false);
    world.does("ann", world.purge());
    waits_for_the_user(&mut world, task);
}

#[test]
fn a_gate_that_the_first_release_left_in_a_flow_outlasts_a_purge() {
    let mut world = World::new();
    let task = world.add_at_gate(false);
    world.tamper(|draft| draft.set(GateKey(task), None));
    world.does("ann", world.purge());
    waits_for_the_user(&mut world, task);
}

#[test]
fn a_gate_guards_each_branch_that_its_task_has_had_until_the_approval() {
    let mut world = World::new();
    let task = world.add_at_gate(false);
    world.does(
        "ann",
        Action::edit(
            task,
            Edit {
                branch: Some(parse("other")),
                ..Edit::default()
            },
        ),
    );
    waits_for_the_user(&mut world, task);
    assert_eq!(world.gate(task).branches, [parse("other")]);
}

#[test]
fn a_restore_brings_back_no_approval_that_was_since_denied() {
    let mut world = World::new();
    let task = world.add_at_gate(false);
    world.does("user", approve(task, None));
    let restore = world.restoration(task);
    world.does("user", deny(task));
    let omitted = world.write_all("ann", vec![restore]).unwrap();
    assert!(omitted[0].to_string().contains("without its approval"));
    assert_eq!(
        (
            step(&world, task),
            world.task(task).flow.unwrap().moves.len()
        ),
        ("gate".into(), 1)
    );
    waits_for_the_user(&mut world, task);
}

#[test]
fn a_restore_after_a_purge_keeps_the_approval() {
    let mut world = World::new();
    let task = world.add_at_gate(false);
    world.does("user", approve(task, None));
    let restore = world.restoration(task);
    world.does("ann", world.purge());
    world.does("ann", restore);
    assert_eq!(
        (step(&world, task), world.gate(task).approval.is_some()),
        ("land".into(), true)
    );
}

#[test]
fn no_record_replaces_a_gate_but_one_can_be_imported_where_there_is_none() {
    let mut world = World::new();
    let task = world.add_at_gate(false);
    let mut approved = world.fork();
    approved.does("user", approve(task, None));
    let content = Record::Gate(Box::new(approved.gate(task)));
    world.does("ann", world.purge());
    world.does(
        "ann",
        Action::Restore {
            content: content.clone(),
        },
    );
    waits_for_the_user(&mut world, task);

    let mut empty = World::new();
    empty.does("ann", Action::Import { content });
    assert_eq!(empty.gate(task), approved.gate(task));
}

#[test]
fn a_quote_that_the_first_release_took_without_a_relay_opens_nothing() {
    let mut world = World::new();
    let task = world.add_at_gate(false);
    world.does("user", approve(task, None));
    world.tamper_with(task, |task| {
        task.flow.as_mut().unwrap().approval.as_mut().unwrap().quote = Some(parse("Yes"));
    });
    world.does("bo", note(task));
    let by = Box::new(world.advance(task, "complete"));
    world.refuses("bo", Action::Advance { task, by }, "waits for the user");
    waits_for_the_user(&mut world, task);
    world.advances("bo", task, "complete");
}

#[test]
fn a_denial_after_the_flow_takes_the_approval_back() {
    let mut world = World::new();
    let task = world.add_at_gate(false);
    world.does("user", approve(task, None));
    world.forces("bo", defer(task));
    world.refuses("ann", deny(task), "the user's to approve");
    world.does("user", deny(task));
    assert_eq!(
        &*world.task(task).notes.last().unwrap().text,
        "Denied: Too slow"
    );
    waits_for_the_user(&mut world, task);
}

#[test]
fn a_denial_takes_back_the_approval_of_a_purged_task() {
    let mut world = World::new();
    let task = world.add_at_gate(false);
    world.does("user", approve(task, None));
    world.does("ann", world.purge());
    world.does("user", deny(task));
    waits_for_the_user(&mut world, task);
}

#[test]
fn the_statement_to_sign_changes_with_a_denial_and_not_with_an_approval() {
    let mut world = World::new();
    let task = world.add_at_gate(false);
    let statement = |world: &World| world.gate(task).statement(None);
    let first = statement(&world);
    for _ in 0..2 {
        world.does("user", approve(task, None));
        assert_eq!(statement(&world), first);
    }
    let earlier = world.restoration(task);
    world.does("user", deny(task));
    assert_ne!(statement(&world), first);
    let _ = world.write_all("bo", vec![earlier]);
    assert_ne!(statement(&world), first);
}

#[test]
fn the_statement_to_sign_keeps_its_wording() {
    let gate: Gate = from_json(json!({
        "task": "t-0000000001",
        "denials": 2,
        "branches": ["old", "work"],
        "visit": { "definition": "x-0000000002", "started": "2026-01-05T09:00:00Z", "turn": 3 },
    }));
    let commit = "a".repeat(40);
    assert_eq!(
        gate.statement(Some(parse(&commit))),
        format!(
            "git-handoff approval\n\ntask t-0000000001\nflow x-0000000002 2026-01-05T09:00:00Z\n\
             turn 3\ndenials 2\nbranch work\ncommit {commit}\n"
        )
    );
}
