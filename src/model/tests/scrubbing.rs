//! Taking texts out of records, and working out from a copy which those were.

use proptest::collection::vec;
use proptest::prelude::*;
use serde_json::{Value, json};

use super::random;
use super::samples::from_json;
use super::world::World;
use crate::model::{Erasure, Event, Fact, Facts, Replacements, Scrubber, Sum, Title};

const SECRET: &str = "tulip-4471-anvil";

fn scrubber(list: &str) -> Scrubber {
    Scrubber::of_lines(list).unwrap()
}

fn learned(replacements: Replacements, pairs: &[(&str, &str)]) -> Vec<String> {
    let mut erasure = Erasure::new(replacements);
    for (old, new) in pairs {
        erasure.learn_from_records(&json!({ "text": old }), &json!({ "text": new }));
    }
    erasure.guess_the_rest();
    erasure.into_scrubber().texts().map(str::to_owned).collect()
}

#[test]
fn a_list_has_one_text_on_each_line() {
    let scrubber = scrubber("\n  one two \n\nthree\n");
    assert_eq!(Vec::from_iter(scrubber.texts()), ["one two", "three"]);
}

#[test]
fn a_text_that_cannot_be_erased_is_refused_without_being_repeated() {
    for (list, words) in [
        ("long enough\nq7z", "line 2 has fewer than 4"),
        ("DACT", "line 1 is part of"),
        (" \n", "it is empty"),
    ] {
        let refusal = Scrubber::of_lines(list).err().unwrap().to_string();
        assert!(
            refusal.contains(words) && !refusal.contains("q7z"),
            "{refusal}"
        );
    }
}

#[test]
fn the_longest_text_goes() {
    let scrubbed = scrubber(&format!("tulip\n{SECRET}")).scrub_text(&format!("a {SECRET}, tulip"));
    assert_eq!(scrubbed.unwrap(), "a REDACTED, REDACTED");
}

#[test]
fn the_beginning_of_a_text_goes_only_where_a_line_was_clipped() {
    let scrub = |text: &str| scrubber(SECRET).scrub_text(text);
    let long = "x".repeat(100);
    assert_eq!(
        scrub(&format!("{long} tulip-44…\n")),
        Some(format!("{long} …\n"))
    );
    assert_eq!(scrub(&format!("{long} tulip… and more")), None);
    assert_eq!(scrub("Waiting for the tulip…"), None);
}

#[test]
fn a_key_is_scrubbed_where_someone_chose_it() {
    let record = json!({ "summary": "x", "why_left_out": { "summary": "ignored" } });
    assert_eq!(
        scrubber("summary")
            .scrub_record(&record, &|_| true)
            .unwrap(),
        json!({ "summary": "x", "why_left_out": { "REDACTED": "ignored" } })
    );
}

#[test]
fn a_value_that_would_break_its_record_gets_a_shorter_mark_or_stays() {
    let title = format!("{} pend", "x".repeat(495));
    let record = json!({ "title": title, "state": "pending", "body": "pending work" });
    let is_valid = |record: &Value| {
        record["title"].as_str().unwrap().parse::<Title>().is_ok() && record["state"] == "pending"
    };
    let scrubbed = scrubber("pend").scrub_record(&record, &is_valid).unwrap();
    assert!(scrubbed["title"].as_str().unwrap().ends_with("x X"));
    assert_eq!(scrubbed["state"], "pending");
    assert_eq!(scrubbed["body"], "REDACTEDing work");
}

#[test]
fn the_digests_of_a_scrubbed_text_follow_it() {
    let facts = |title| Facts::of(vec![Fact::Title(title), Fact::Body("Same")]).0;
    let old = format!("Use {SECRET}");
    let task = json!({ "title": old, "imported": { "facts": facts(&old) } });
    let edit = json!({ "replaces": { "title": Sum::derived(&[&old]) } });
    let mut scrubber = scrubber(SECRET);
    scrubber.scrub_record(&task, &|_| true);

    let task = scrubber.scrub_record(&task, &|_| true).unwrap();
    assert_eq!(task["imported"]["facts"], facts("Use REDACTED"));
    assert!(scrubber.may_change(&edit.to_string()));
    let edit = scrubber.scrub_record(&edit, &|_| true).unwrap();
    assert_eq!(
        edit["replaces"]["title"],
        json!(Sum::derived(&["Use REDACTED"]))
    );
}

#[test]
fn an_erased_text_is_worked_out_from_its_marks() {
    for (old, new, texts) in [
        ("a hunter22.", "a REDACTED.", &["hunter22"][..]),
        ("a b c d e", "a REDACTED e", &["b c d"]),
        ("one two one two", "REDACTED REDACTED", &["one two"]),
        (
            "user:sword@first",
            "REDACTED:REDACTED@first",
            &["sword", "user"],
        ),
        (
            "REDACTED, then other",
            "REDACTED, then REDACTED",
            &["other"],
        ),
        ("key=hunter22", "key=***REMOVED***", &["hunter22"]),
        ("key=hunter22…", "key=REDACTED…", &["hunter22"]),
        (
            "db://a:hunter22@b",
            "REDACTED",
            &["db://a:hunter22@b", "hunter22"],
        ),
        ("a full s3cr3t title", "a full X title", &["s3cr3t"]),
        ("key=hunt…", "key=…", &[]),
        ("key=hunter22", "key=gone", &[]),
        ("key=***REMOVED***", "key=hunter22", &[]),
    ] {
        assert_eq!(learned(Replacements::Marks, &[(old, new)]), texts, "{old}");
    }
}

#[test]
fn no_plain_word_is_guessed_where_two_texts_run_together() {
    let both = ("correct horse swordfish99", "REDACTED REDACTED");
    assert_eq!(
        learned(Replacements::Marks, &[both]),
        [both.0, "swordfish99"]
    );
    assert_eq!(
        learned(Replacements::Marks, &[both, ("swordfish99", "REDACTED")]),
        ["correct horse", "swordfish99"]
    );
}

#[test]
fn a_filters_own_replacement_gives_whole_words() {
    for (old, new, text) in [
        ("key=hunter22.", "key=gone.", "hunter22"),
        (
            "use sk_live_test now",
            "use sk_live_XXXX now",
            "sk_live_test",
        ),
        (
            "at db.internal.acme.",
            "at db.example.acme.",
            "db.internal.acme",
        ),
        ("hunter22 and hunter22", "gone and gone", "hunter22"),
        ("in\nhunter22\nout", "in\nout", "hunter22"),
        ("in hunter22 out", "in out", "hunter22"),
    ] {
        assert_eq!(learned(Replacements::Any, &[(old, new)]), [text], "{old}");
    }
}

#[test]
fn no_digest_is_taken_for_an_erased_text() {
    let record = |facts, sum| json!({ "facts": facts, "scope": Sum::derived(&[sum]) });
    let mut erasure = Erasure::new(Replacements::Any);
    erasure.learn_from_records(&record("abcd0000", "old"), &record("wxyz0000", "new"));
    let mut scrubber = erasure.into_scrubber();
    assert_eq!(scrubber.texts().count(), 0);
    let scrubbed = scrubber.scrub_record(&record("abcd0000", "old"), &|_| true);
    assert_eq!(scrubbed.unwrap(), record("wxyz0000", "new"));
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn what_is_learned_from_a_copy_scrubs_it_the_same_way(
        secret in "[a-z0-9][a-z0-9 :'é-]{4,12}[a-z0-9]",
        around in vec("[A-C #:'\n.]{0,8}", 2..5),
    ) {
        let old = around.join(&secret);
        let new = scrubber(&secret).scrub_text(&old).unwrap();
        prop_assert!(!new.contains(&secret));
        prop_assert_eq!(learned(Replacements::Marks, &[(&old, &new)]), [secret]);
    }

    #[test]
    fn every_event_can_be_read_whatever_is_erased_from_it(
        seeds in vec(any::<u64>(), 12),
        text in prop::sample::select(vec!["This", "user", "left", "src/", "note", "2026", "three"]),
    ) {
        let mut world = World::new();
        let is_valid = |event: &Value| serde_json::from_value::<Event>(event.clone()).is_ok();
        for seed in seeds {
            let past = world.clone();
            let events = random::write(&mut world, &past, seed);
            for event in &events {
                if let Some(scrubbed) = scrubber(text).scrub_record(&json!(event), &is_valid) {
                    prop_assert_eq!(from_json::<Event>(scrubbed).id, event.id);
                }
            }
            let _ = world.write(events);
        }
    }
}
