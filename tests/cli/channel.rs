//! Messages between agents, and their availability.

use crate::support::{BINARY, Repo, each, has, json};

const MUCH_LATER: &str = "2999-01-01T00:00:00Z";

/// Two agents, each in a clone of its own.
fn ann_and_bo_apart() -> [Repo; 2] {
    let [a, b, _] = Repo::team();
    [a.by("ann"), b.by("bo")]
}

#[test]
fn a_waiting_inbox_gets_a_message_from_another_clone() {
    let [ann, bo] = ann_and_bo_apart();
    let waiting = bo.command(BINARY, "inbox --wait 60").spawn().unwrap();
    ann.ok("tell --all Hello");
    has(
        &String::from_utf8_lossy(&waiting.wait_with_output().unwrap().stdout),
        "> Hello",
    );
}

#[test]
fn a_reply_takes_a_message_to_all_out_of_the_repliers_inbox_only() {
    let [ann, bo] = ann_and_bo_apart();
    let id = ann.ok("tell --all Hello")["message"]["id"].take();
    bo.ok(&format!("tell ann Hi --reply-to {id}"));
    assert_eq!(bo.ok("inbox")["messages"], json!([]));
    assert_eq!(each(&bo.ok("inbox --as cy")["messages"], "text"), ["Hello"]);
}

#[test]
fn a_second_nudge_returns_the_first() {
    let ann = Repo::new().by("ann");
    let first = ann.ok("agent nudge bo")["message"]["id"].take();
    assert_eq!(ann.ok("agent nudge bo")["message"]["id"], first);
    assert_eq!(
        each(&ann.ok("inbox --as bo")["messages"], "kind"),
        ["nudge"]
    );
}

/// Challenges bo, and returns the command that answers.
fn challenge_bo(challenger: &Repo) -> String {
    format!(
        "agent attest {}",
        challenger.ok("agent challenge bo")["nonce"]
    )
}

#[test]
fn only_its_addressee_answers_a_challenge() {
    let ann = Repo::new().by("ann");
    ann.refuses(3, &challenge_bo(&ann), "addressed to bo");
}

#[test]
fn a_challenge_expires() {
    let ann = Repo::new().by("ann");
    ann.by("bo")
        .env("HANDOFF_NOW", MUCH_LATER)
        .exits(4, &challenge_bo(&ann));
}

#[test]
fn a_challenge_is_answered_once() {
    let [ann, bo] = ann_and_bo_apart();
    let attest = challenge_bo(&ann);
    assert!(bo.ok(&attest)["message"]["attested"].is_string());
    bo.refuses(4, &attest, "already been answered");
}

#[test]
fn a_report_of_availability_shows_until_it_is_old() {
    let bo = Repo::new().by("bo");
    bo.ok("agent report waiting");
    assert_eq!(
        each(&bo.ok("agent list")["agents"], "availability"),
        ["waiting"]
    );
    assert!(
        !bo.env("HANDOFF_NOW", MUCH_LATER)
            .text("agent list")
            .contains("waiting")
    );
}

#[test]
fn a_question_is_marked_as_one() {
    let ann = Repo::new().by("ann");
    ann.ok("tell bo 'Is it final?' --question");
    assert_eq!(
        each(&ann.ok("inbox --as bo")["messages"], "kind"),
        ["question"]
    );
}

#[test]
fn a_message_comes_from_a_file() {
    let ann = Repo::new().by("ann");
    ann.write("m.md", "From a file");
    ann.ok("tell bo --file m.md");
    assert_eq!(
        each(&ann.ok("inbox --as bo")["messages"], "text"),
        ["From a file"]
    );
}

#[test]
fn ack_takes_the_messages_that_it_names_out_of_the_inbox() {
    let ann = Repo::new().by("ann");
    let [one, two, _] = ["One", "Two", "Three"]
        .map(|words| ann.ok(&format!("tell bo {words}"))["message"]["id"].take());
    ann.ok(&format!("ack {one} {two} --as bo"));
    assert_eq!(
        each(&ann.ok("inbox --as bo")["messages"], "text"),
        ["Three"]
    );
}

#[test]
fn a_report_carries_its_note() {
    let bo = Repo::new().by("bo");
    bo.ok("agent report unavailable --note 'Out of quota'");
    assert_eq!(
        each(&bo.ok("agent list")["agents"], "note"),
        ["Out of quota"]
    );
}
