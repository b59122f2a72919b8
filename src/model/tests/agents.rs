//! Agents, their names, and the channel.

use serde_json::json;

use super::samples::{actor, from_json, parse, tell};
use super::world::World;
use crate::model::{
    Action, Actor, Availability, Digest, Event, InboxItem, Message, MessageKind, SessionKey, rules,
};

fn report(availability: Availability) -> Action {
    Action::Report {
        availability,
        note: None,
    }
}

fn tells(world: &mut World, kind: MessageKind, to: Option<&str>) -> Message {
    let message = world.message(kind, "ann", to);
    world.does("ann", tell(&message));
    message
}

#[test]
fn a_name_stands_for_one_agent_in_any_case() {
    let mut world = World::new();
    world.does("Ann", report(Availability::Working));
    assert_eq!(
        &*rules::find_actor(&world.ledger, &parse("ANN"))
            .unwrap()
            .name,
        "Ann"
    );
}

#[test]
fn the_second_agent_with_a_name_gets_another() {
    let mut world = World::new();
    world.does("Freya", report(Availability::Working));
    let namesake = Actor {
        id: world.id(),
        name: parse("Freya"),
    };
    let free = rules::free_name(&world.ledger, namesake.id).unwrap();
    let event = Event::new(
        world.id(),
        world.now,
        namesake.clone(),
        report(Availability::Working),
    );
    assert!(
        world.write(vec![event]).unwrap()[0]
            .to_string()
            .contains("Freya was taken")
    );
    assert_eq!(rules::find_actor(&world.ledger, &free).unwrap(), namesake);
    assert_ne!(rules::free_name(&world.ledger, namesake.id).unwrap(), free);
}

#[test]
fn joining_binds_the_session_and_ends_only_an_absence() {
    let mut world = World::new();
    let session = Digest::of("session");
    let place = Some(from_json(json!({ "machine": "m", "worktree": "/here" })));
    for (availability, stays) in [
        (Availability::Waiting, true),
        (Availability::Unavailable, false),
    ] {
        world.does("ann", report(availability));
        world.does(
            "ann",
            Action::Join {
                session: Some(session),
                place: place.clone(),
            },
        );
        let agent = world.get(actor("ann").id).unwrap();
        assert_eq!((agent.report.is_some(), &agent.place), (stays, &place));
    }
    assert_eq!(world.get(SessionKey(session)), Some(actor("ann").id));
}

#[test]
fn a_write_marks_its_author_as_seen_at_most_every_ten_minutes() {
    let mut world = World::new();
    let mut seen = Vec::new();
    for minutes in [0, 10, 1] {
        world.wait(minutes);
        world.does("ann", report(Availability::Working));
        seen.push(world.get(actor("ann").id).unwrap().seen == Some(world.now));
    }
    assert_eq!(seen, [true, false, true]);
}

#[test]
fn a_message_waits_until_its_receiver_acknowledges_it() {
    let mut world = World::new();
    let message = tells(&mut world, MessageKind::Message, Some("bo")).id;
    assert_eq!(world.inbox("bo"), [InboxItem::Message(message)]);
    world.refuses("cy", Action::Ack { message }, "addressed to bo");
    world.does("bo", Action::Ack { message });
    assert_eq!(world.inbox("bo"), []);
}

#[test]
fn messages_are_numbered_and_told_once() {
    let mut world = World::new();
    let messages = [(); 2].map(|()| tells(&mut world, MessageKind::Message, None));
    world.does("bo", tell(&messages[0]));
    assert_eq!(
        messages.map(|message| world.get(message.id).unwrap().number),
        [1, 2]
    );
}

#[test]
fn a_message_is_from_whoever_told_it() {
    let mut world = World::new();
    let forged = world.message(MessageKind::Message, "cy", None);
    world.does("ann", tell(&forged));
    assert_eq!(world.get(forged.id).unwrap().from, actor("ann"));
}

#[test]
fn a_message_names_its_receiver_as_the_ledger_does() {
    let mut world = World::new();
    world.does("Bo", report(Availability::Working));
    let message = tells(&mut world, MessageKind::Message, Some("BO")).id;
    assert_eq!(&*world.get(message).unwrap().to.unwrap().name, "Bo");
}

#[test]
fn a_reply_acknowledges_a_message_that_waited_for_its_author() {
    let mut world = World::new();
    let asked = tells(&mut world, MessageKind::Question, Some("bo")).id;
    for (who, waiting) in [("cy", 1), ("bo", 0)] {
        let reply = Message {
            reply_to: Some(asked),
            ..world.message(MessageKind::Message, who, Some("ann"))
        };
        world.does(who, tell(&reply));
        assert_eq!(world.inbox("bo").len(), waiting);
    }
}

#[test]
fn an_agent_remembers_its_last_nudge() {
    let mut world = World::new();
    let nudge = tells(&mut world, MessageKind::Nudge, Some("bo"));
    tells(&mut world, MessageKind::Message, Some("bo"));
    assert_eq!(
        world.get(actor("ann").id).unwrap().nudged[&actor("bo").id],
        nudge.id
    );
}

#[test]
fn a_challenge_is_answered_once_and_its_sender_is_told() {
    let mut world = World::new();
    let message = tells(&mut world, MessageKind::Challenge, Some("bo")).id;
    world.wait(15);
    world.does("bo", Action::Attest { message });
    world.was_told("ann", "bo answered the challenge");
    world.refuses("bo", Action::Attest { message }, "already been answered");
}

#[test]
fn a_challenge_lapses() {
    let mut world = World::new();
    let message = tells(&mut world, MessageKind::Challenge, Some("bo")).id;
    world.wait(16);
    world.refuses("bo", Action::Attest { message }, "15 minutes");
}

#[test]
fn only_a_challenge_is_attested() {
    let mut world = World::new();
    let message = tells(&mut world, MessageKind::Message, Some("bo")).id;
    world.refuses("bo", Action::Attest { message }, "does not exist");
}
