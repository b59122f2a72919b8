//! A field that a later release adds survives, wherever in a record or an event it stands.

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::random;
use super::samples::{claim_for, from_json, note, withdraw};
use super::world::World;
use crate::model::{Action, Edit, Event, Order, OrderKey, Record, State, TotalsKey, rules};

/// Objects whose keys are data, such as the names of roles.
const MAPS: [&str; 10] = [
    "roles",
    "replaces",
    "tasks",
    "nudged",
    "then",
    "after",
    "states",
    "lines",
    "outcomes",
    "path_kinds",
];

fn add_everywhere(value: &mut Value, key: &str) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| add_everywhere(item, "")),
        Value::Object(fields) if !MAPS.contains(&key) => {
            for (key, field) in fields.iter_mut() {
                add_everywhere(field, key);
            }
            fields.insert("later".to_owned(), json!({ "nested": [1] }));
        }
        _ => {}
    }
}

#[track_caller]
fn survives<T: Serialize + DeserializeOwned>(value: &T) {
    let mut extended = json!(value);
    add_everywhere(&mut extended, "");
    assert_eq!(json!(from_json::<T>(extended.clone())), extended);
}

#[test]
fn in_every_record_and_event_that_random_writes_make() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..10 {
        let mut world = World::new();
        for _ in 0..80 {
            let past = world.clone();
            let events = random::write(&mut world, &past, random.u64(..));
            events.iter().for_each(survives);
            let _ = world.write(events);
        }
        world
            .view()
            .all_records()
            .unwrap()
            .iter()
            .for_each(survives);
        survives(&world.get(TotalsKey));
    }
}

#[test]
fn in_every_record_of_the_frozen_ledger() {
    for line in include_str!("../../../fixtures/format-1.jsonl").lines() {
        survives(&serde_json::from_str::<Record>(line).unwrap());
    }
}

#[test]
fn in_a_task_that_the_rules_rewrite() {
    let mut world = World::new();
    let task = world.add(Edit::default());
    world.does("ann", claim_for(task, 1));
    let request = world.sends_request("ann", "bo", task);
    let mut extended = json!(world.task(task));
    add_everywhere(&mut extended, "");
    world.tamper(|draft| draft.put(task, from_json(extended.clone())));
    world.wait(5);
    world.does("ann", withdraw(&request));
    let count = |value: Value| value.to_string().matches("later").count();
    assert_eq!(count(json!(world.task(task))), count(extended));
}

#[test]
fn in_an_order_that_a_new_one_replaces() {
    let mut world = World::new();
    for field in ["old", "new"] {
        let mut order = Order::default();
        order.unknown.insert(field.to_owned(), json!(1));
        world.does("ann", Action::Order { order });
    }
    let order = world.get(OrderKey).unwrap();
    assert_eq!(json!(order.unknown), json!({ "old": 1, "new": 1 }));
}

#[test]
fn in_totals_that_are_repaired() {
    let mut world = World::new();
    world.add(Edit::default());
    let mut totals = world.get(TotalsKey).unwrap();
    totals.unknown.insert("later".to_owned(), json!(1));
    totals.steps.unknown.insert("later".to_owned(), json!(2));
    let mut miscounted = totals.clone();
    miscounted.states.clear();
    world.tamper(|draft| draft.put(TotalsKey, miscounted));
    let repairs = rules::repairs(&world.ledger).unwrap();
    world.ledger.save(repairs).unwrap();
    assert_eq!(world.get(TotalsKey), Some(totals));
}

#[test]
fn in_an_event_that_is_set_aside() {
    let mut world = World::new();
    let gone = world.id();
    let mut extended = json!(world.event("ann", note(gone), |_| ()));
    add_everywhere(&mut extended, "");
    rules::apply_or_set_aside(&mut world.ledger, &[from_json::<Event>(extended.clone())]).unwrap();
    assert_eq!(json!(world.conflicts()[0].event), extended);
}
