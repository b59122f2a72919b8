//! A task's snapshots, and writes that were made without knowing of one.

use serde_json::json;

use super::samples::{actor, defer, done, from_json, review_workflow};
use super::world::{World, started};
use crate::model::{Action, Edit, Handoff, Snapshot, TaskId};

/// `digit` fills the commit's id.
fn snapshot(world: &World, who: &str, digit: &str) -> Snapshot {
    from_json(json!({ "commit": digit.repeat(40), "by": actor(who), "at": world.now }))
}

fn saves(world: &mut World, who: &str, task: TaskId, digit: &str) {
    let snapshot = snapshot(world, who, digit);
    world.does(who, Action::Snapshot { task, snapshot });
}

fn kept(world: &World, task: TaskId) -> Vec<bool> {
    let snapshots = world.task(task).snapshots;
    snapshots.iter().map(|snapshot| snapshot.kept).collect()
}

/// What the server holds if one clone syncs first, and if the other does.
fn in_both_orders(server: &World, one: &World, other: &World) -> [World; 2] {
    [[one, other], [other, one]].map(|clones| {
        let mut server = server.clone();
        for clone in clones {
            server.merge(clone);
        }
        server
    })
}

#[test]
fn snapshots_outlast_a_deferral_but_not_a_completion() {
    let mut world = World::new();
    let task = world.add(Edit::default());
    saves(&mut world, "ann", task, "a");
    for (close, left) in [(defer(task), 1), (done(task), 0)] {
        world.does("ann", close);
        world.does("ann", Action::Reopen { task });
        assert_eq!(world.task(task).snapshots.len(), left);
    }
    assert_eq!(world.notices("ann"), [""; 0]);
}

#[test]
fn a_completion_keeps_the_snapshot_that_it_did_not_see() {
    let mut server = World::new();
    let task = server.add_for("ann", Edit::default());
    saves(&mut server, "ann", task, "a");
    let [mut anns, mut bos] = [server.fork(), server.fork()];
    anns.does("ann", done(task));
    saves(&mut bos, "bo", task, "b");
    for mut world in in_both_orders(&server, &anns, &bos) {
        assert_eq!(kept(&world, task), [false, true]);
        for agent in ["ann", "bo"] {
            world.was_told(agent, "completed without bo's snapshot bbbbbbbb");
        }
        world.does("ann", Action::Reopen { task });
        assert_eq!(world.task(task).snapshots, [snapshot(&world, "bo", "b")]);
        world.does("ann", done(task));
        assert_eq!(kept(&world, task), [false]);
    }
}

#[test]
fn the_end_of_a_workflow_keeps_the_snapshot_that_it_did_not_see() {
    let mut server = World::new();
    let task = started(&mut server, Edit::default(), review_workflow());
    saves(&mut server, "ann", task, "a");
    server.advances("ann", task, "complete");
    let [mut anns, mut bos] = [server.fork(), server.fork()];
    saves(&mut anns, "ann", task, "b");
    bos.advances("bo", task, "approved");
    for world in in_both_orders(&server, &anns, &bos) {
        assert_eq!(kept(&world, task), [false, true]);
    }
}

#[test]
fn of_two_snapshots_that_did_not_see_each_other_the_later_displaces_the_earlier() {
    let mut server = World::new();
    let task = server.add_for("ann", Edit::default());
    saves(&mut server, "ann", task, "a");
    let [mut anns, mut bos] = [server.fork(), server.fork()];
    let request = Handoff {
        snapshot: Some(snapshot(&anns, "ann", "b")),
        ..anns.request("ann", "cy", Some(task))
    };
    anns.sends(request);
    saves(&mut bos, "bo", task, "c");
    for world in in_both_orders(&server, &anns, &bos) {
        let all = world.task(task).snapshots;
        assert_eq!(all[1].displaces, None);
        assert_eq!(all[2].displaces, Some(all[1].commit));
        assert_eq!(Snapshot::not_continued(&all), [&all[1], &all[2]]);
        for agent in ["ann", "bo"] {
            world.was_told(agent, "two lines of work");
        }
    }
}

#[test]
fn two_snapshots_that_come_after_a_completion_stay_two_lines_of_work() {
    let mut server = World::new();
    let task = server.add_for("ann", Edit::default());
    let [mut bos, mut cys] = [server.fork(), server.fork()];
    saves(&mut bos, "bo", task, "b");
    saves(&mut cys, "cy", task, "c");
    server.does("ann", done(task));
    for mut world in in_both_orders(&server, &bos, &cys) {
        world.does("ann", Action::Reopen { task });
        let all = world.task(task).snapshots;
        assert_eq!(Snapshot::not_continued(&all).len(), 2);
    }
}

#[test]
fn an_owner_hears_both_of_a_forced_completion_and_of_the_snapshot() {
    let mut server = World::new();
    let task = server.add_for("ann", Edit::default());
    let mut bos = server.fork();
    saves(&mut server, "ann", task, "a");
    bos.forces("bo", done(task));
    server.merge(&bos);
    server.was_told("ann", "completed without");
    server.was_told("ann", "the reason");
}

#[test]
fn an_event_of_the_first_release_counts_as_having_seen_every_snapshot() {
    let mut world = World::new();
    let task = world.add_for("ann", Edit::default());
    saves(&mut world, "ann", task, "a");
    let mut event = world.event("ann", done(task), |_| ());
    event.seen_snapshots = None;
    world.replay(&[event]);
    assert_eq!(kept(&world, task), [false]);
}
