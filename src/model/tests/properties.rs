//! Random sequences of every action, from several actors, with forks replayed in both orders.
//!
//! Beside the model's own invariants, each promise is checked here in the plainest way, so that a
//! fault in an invariant cannot hide one in a rule.

use std::collections::BTreeSet;

use proptest::collection::vec;
use proptest::prelude::*;

use super::random::{self, FILES};
use super::samples::claim;
use super::world::World;
use crate::model::rules::{self, Fallbacks, Outcome};
use crate::model::{
    Action, AliasKey, Case, DonePolicy, Event, HandoffId, MessageId, Records, Task, TaskId,
    TaskState, derived, in_one_save,
};

/// Makes a random write for each seed, and checks the ledger after each.
fn play(world: &mut World, seeds: &[u64]) {
    let mut history = vec![world.clone()];
    for seed in seeds {
        let past = &history[*seed as usize % history.len()];
        let events = random::write(world, past, *seed);
        let before = world.clone();
        if world.write(events.clone()).is_ok() {
            check_state(world);
            check_write(&before, world, &events);
            history.push(world.clone());
        } else if let [_] = &events[..] {
            let mut refused = before.ledger.clone();
            rules::apply(&mut refused, &events).unwrap();
            assert_eq!(refused, before.ledger, "a refusal changed the ledger");
        }
    }
}

fn check_state(world: &World) {
    assert_eq!(world.violations(), []);
    let tasks = world.all::<TaskId>();
    let exists = |id: &TaskId| tasks.iter().any(|task| task.id == *id);

    for file in FILES {
        let holds = |task: &&Task| {
            task.state.is_open()
                && task
                    .lease()
                    .is_none_or(|lease| !lease.has_expired(world.now))
                && task
                    .paths
                    .iter()
                    .any(|path| path.covers(file, Case::Sensitive))
        };
        let holders: BTreeSet<_> = tasks
            .iter()
            .filter(holds)
            .filter_map(|task| Some(task.holder()?.id))
            .collect();
        assert!(holders.len() <= 1, "{file} has several holders");
    }
    for task in &tasks {
        assert!(task.needs.iter().chain(&task.parent).all(exists));
        for known in &task.handoffs {
            assert_eq!(world.get(known.id).unwrap().state.is_open(), known.open);
        }
        if let Some(alias) = &task.alias {
            assert_eq!(world.get(AliasKey::of(alias)), Some(task.id));
        }
    }
    for handoff in world.all::<HandoffId>() {
        assert!(handoff.task.iter().all(exists));
    }
    for edges in [
        |task: &Task| task.needs.clone(),
        |task: &Task| Vec::from_iter(task.parent),
    ] {
        let mut left: Vec<_> = tasks.iter().collect();
        let is_left = |left: &[&Task], id: &TaskId| left.iter().any(|task| task.id == *id);
        while let Some(leaf) = left
            .iter()
            .position(|task| !edges(task).iter().any(|to| is_left(&left, to)))
        {
            left.remove(leaf);
        }
        assert!(left.is_empty(), "there is a cycle");
    }
    let totals = derived::totals(&world.ledger).unwrap();
    assert_eq!(totals.states.values().sum::<usize>(), tasks.len());
    assert_eq!(
        totals.of(TaskState::Completed),
        world.ledger.completed().unwrap().len()
    );
}

fn check_write(before: &World, after: &World, events: &[Event]) {
    let Some(event) = events.first() else { return };
    for old in before.all::<TaskId>() {
        let new = after.get(old.id);
        if let Some(owner) = old.holder().filter(|owner| **owner != event.actor)
            && new
                .as_ref()
                .is_none_or(|new| (new.state, new.holder()) != (old.state, old.holder()))
        {
            let is_told = after.all::<MessageId>().iter().any(|message| {
                message.to.as_ref() == Some(owner) && before.get(message.id).is_none()
            });
            let had_offered = old.open_handoffs().any(|handoff| handoff.moves);
            assert!(is_told || had_offered, "{} was not told", owner.name);
        }
        if old.is_held_by_run(event.at)
            && old.holder() == Some(&event.actor)
            && event.run_mark.is_none()
            && matches!(event.action, Action::Done { .. })
        {
            assert!(new.as_ref().unwrap().state.is_open(), "its word was enough");
        }
        if !old.is_done()
            && !event.action.moves_whole_records()
            && let Some(new) = new.filter(Task::is_done)
        {
            let met = new.proof.map_or(DonePolicy::Anything, |proof| proof.meets);
            assert!(
                met >= before.view().done_policy().unwrap(),
                "it lacks its proof"
            );
        }
        let Some(old_gate) = before.view().gate(old.id).unwrap() else {
            continue;
        };
        let gate = after.gate(old.id);
        if matches!(event.action, Action::Deny { task, .. } if task == old.id) {
            assert!(gate.denials > old_gate.denials);
        }
        assert!(gate.denials >= old_gate.denials);
        if gate.approval.is_some() && gate.approval != old_gate.approval {
            let Action::Approve { quote, .. } = &event.action else {
                panic!("approved by {event:?}")
            };
            let is_user = !event.in_session && !old_gate.agents.contains(&event.actor);
            assert!(
                if quote.is_some() {
                    old_gate.relay
                } else {
                    is_user
                },
                "an agent approved"
            );
        }
    }
}

/// A few cases, unless `PROPTEST_CASES` asks for more.
fn config() -> ProptestConfig {
    match std::env::var_os("PROPTEST_CASES") {
        Some(_) => crate::seeded(),
        None => ProptestConfig {
            cases: 48,
            ..crate::seeded()
        },
    }
}

fn seeds(most: usize) -> impl Strategy<Value = Vec<u64>> {
    vec(any::<u64>(), 0..most)
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn any_sequence_keeps_the_invariants_and_passes_a_server(
        first in seeds(25),
        then in seeds(25),
    ) {
        let mut server = World::new();
        play(&mut server, &first);
        prop_assert_eq!(server.push_to(&World::new()), []);
        let mut clone = server.fork();
        play(&mut clone, &then);
        prop_assert_eq!(clone.push_to(&server), []);
    }

    #[test]
    fn forks_merge_in_either_order_and_lose_no_event(
        base in seeds(25),
        left in seeds(12),
        right in seeds(12),
    ) {
        let mut origin = World::new();
        play(&mut origin, &base);
        let [left, right] = [left, right].map(|seeds| {
            let mut fork = origin.fork();
            play(&mut fork, &seeds);
            fork
        });
        for (first, second) in [(&left, &right), (&right, &left)] {
            let mut merged = first.clone();
            merged.log.clear();
            merged.now = first.now.max(second.now);
            let mut outcomes = Vec::new();
            for events in &second.log {
                outcomes.extend(rules::apply(&mut merged.ledger.clone(), events).unwrap());
                merged.replay(events);
                check_state(&merged);
            }
            prop_assert_eq!(merged.push_to(first), []);
            for (event, outcome) in second.log.iter().flatten().zip(outcomes) {
                let kept = merged.get(event.id).filter(|conflict| conflict.event == *event);
                prop_assert_eq!(kept.is_some(), outcome != Outcome::Applied(Vec::new()));
            }
        }
    }

    #[test]
    fn a_merge_in_one_save_is_the_same_merge(base in seeds(25), own in seeds(12), theirs in seeds(12)) {
        let mut merged = World::new();
        play(&mut merged, &base);
        let mut fork = merged.fork();
        play(&mut fork, &theirs);
        play(&mut merged, &own);
        let mut at_once = merged.ledger.clone();
        in_one_save(&mut at_once, |state| {
            fork.log.iter().try_for_each(|events| rules::apply_or_set_aside(state, events))
        })
        .unwrap();
        merged.merge(&fork);
        prop_assert_eq!(at_once, merged.ledger);
    }

    #[test]
    fn a_fallback_keeps_the_invariants_and_passes_a_server(base in seeds(25), then in seeds(12)) {
        let mut server = World::new();
        play(&mut server, &base);
        let tasks = server.keys::<TaskId>();
        prop_assume!(!tasks.is_empty());
        let lost = server.event("ann", claim(tasks[0]), |event| event.if_free = true);
        play(&mut server, &then);
        let mut carrier = server.fork();
        let lost = Event { at: server.now, ..lost };
        let fallbacks = Fallbacks { claim: lost.id, tasks };
        carrier.replay(&[lost]);
        let retry = fallbacks.apply(&mut carrier.ledger).unwrap();
        prop_assert_eq!(fallbacks.claimed(&carrier.ledger).unwrap().is_some(), retry.is_some());
        carrier.log.push(Vec::from_iter(retry));
        check_state(&carrier);
        prop_assert_eq!(carrier.push_to(&server), []);
    }

    #[test]
    fn a_replay_gives_the_ledger_that_the_writes_gave(writes in seeds(30)) {
        let mut written = World::new();
        play(&mut written, &writes);
        let mut replayed = World::new();
        for events in &written.log {
            let stored = serde_json::to_string(events).unwrap();
            replayed.write(serde_json::from_str(&stored).unwrap()).unwrap();
        }
        prop_assert_eq!(replayed.ledger, written.ledger);
    }
}

/// A new action fails this until the random writes make it.
#[test]
fn the_random_writes_apply_every_action() {
    let error = serde_json::from_str::<Action>(r#"{"op": "none"}"#)
        .unwrap_err()
        .to_string();
    let (_, expected) = error.split_once("expected").unwrap();
    let mut missing: BTreeSet<_> = expected
        .split('`')
        .skip(1)
        .step_by(2)
        .map(str::to_owned)
        .collect();
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..1000 {
        let mut world = World::new();
        play(&mut world, &Vec::from_iter((0..60).map(|_| random.u64(..))));
        for event in world.log.iter().flatten() {
            missing.remove(serde_json::json!(event)["op"].as_str().unwrap());
        }
        if missing.is_empty() {
            return;
        }
    }
    panic!("never applied: {missing:?}");
}
