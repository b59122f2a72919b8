//! Questions that block a task.

use super::samples::{done, tell};
use super::world::World;
use crate::model::{Action, Brief, Edit, Message, MessageKind, TaskId};

/// A task of ann's, and her question to bo that blocks it.
fn blocked() -> (World, TaskId, Message) {
    let mut world = World::new();
    let task = world.add_for("ann", Edit::default());
    let question = Message {
        blocks: Some(task),
        ..world.message(MessageKind::Question, "ann", Some("bo"))
    };
    world.does("ann", tell(&question));
    (world, task, question)
}

fn reply(world: &mut World, from: &str, question: &Message) -> Action {
    tell(&Message {
        reply_to: Some(question.id),
        ..world.message(MessageKind::Message, from, Some("ann"))
    })
}

fn waits(world: &World, task: TaskId) -> bool {
    Brief::from(&world.task(task)).awaits_an_answer()
}

#[test]
fn only_the_reply_of_whoever_was_asked_unblocks_and_the_task_keeps_it() {
    let (mut world, task, question) = blocked();
    for who in ["ann", "cy", "bo"] {
        assert!(waits(&world, task));
        let reply = reply(&mut world, who, &question);
        world.does(who, reply);
    }
    assert!(!waits(&world, task));
    let notes = world.task(task).notes;
    assert_eq!(notes.len(), 1);
    assert!(notes[0].decision && &*notes[0].by.name == "bo");
}

#[test]
fn a_forced_reply_answers_for_someone_who_has_gone() {
    let (mut world, task, question) = blocked();
    let reply = reply(&mut world, "cy", &question);
    world.forces("cy", reply);
    assert!(!waits(&world, task));
}

#[test]
fn asking_back_answers_nothing_and_a_correction_is_kept_too() {
    let (mut world, task, question) = blocked();
    let asks_back = Message {
        reply_to: Some(question.id),
        ..world.message(MessageKind::Question, "bo", Some("ann"))
    };
    world.does("bo", tell(&asks_back));
    assert!(waits(&world, task));
    for _ in 0..2 {
        let reply = reply(&mut world, "bo", &question);
        world.does("bo", reply);
    }
    assert_eq!(world.task(task).notes.len(), 2);
}

#[test]
fn a_blocking_question_cannot_be_acknowledged_until_its_task_is_completed() {
    let (mut world, task, question) = blocked();
    let ack = Action::Ack {
        message: question.id,
    };
    world.refuses("bo", ack.clone(), "until");
    world.does("ann", done(task));
    world.does("bo", ack);
}

#[test]
fn nobody_blocks_the_task_of_another() {
    let (mut world, task, _) = blocked();
    let question = Message {
        blocks: Some(task),
        ..world.message(MessageKind::Question, "cy", Some("bo"))
    };
    world.refuses("cy", tell(&question), "owned by ann");
}
