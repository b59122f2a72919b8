//! `redact`.

use std::path::PathBuf;

use clap::Args;
use serde_json::json;

use super::run::Run;
use crate::engine::{Context, Delivery};
use crate::front::failure::{Code, Result};
use crate::front::input;
use crate::front::report::Report;
use crate::model::text::{count, few_of};
use crate::model::{CommitId, limits};
use crate::ops::admin::redact::{self, Redacted};
use crate::sync::Redaction;

#[derive(Args)]
pub struct Redact {
    /// The texts to erase, one on each line, or - for stdin
    #[arg(long, value_name = "FILE")]
    file: PathBuf,
    /// Type the word redact
    #[arg(long, value_name = "redact", value_parser = ["redact"], hide_possible_values = true)]
    #[arg(required_unless_present = "dry_run")]
    confirm: Option<String>,
    /// Caught, so that no error repeats it.
    #[arg(hide = true)]
    typed: Vec<String>,
}

impl Run for Redact {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        if !self.typed.is_empty() {
            return Err(Code::Usage.failure(
                "redact takes no text on the command line, where others can see it",
                "put it in a file or on stdin, and take it out of your shell's history",
            ));
        }
        let written = redact::redact(cx, &input::file(&self.file, limits::TEXT)?)?;
        let delivery = written.delivery;
        let Redacted {
            redaction,
            remote,
            unmatched_lines,
        } = out.written(written);
        out.set("unmatched_lines", &unmatched_lines);
        if redaction.is_found {
            for line in unmatched_lines {
                out.warn(format!("the text on line {line} was found nowhere"));
            }
        }
        out.set("remote", &remote);
        out.set("found", redaction.is_found);
        out.set("shared", redaction.was_shared);
        if redaction.is_found {
            out.screen.say(headline(&redaction, remote, delivery));
        } else {
            out.screen.say("None of the texts is in the ledger.");
        }
        places(out, &redaction);
        if redaction.is_found && delivery != Delivery::DryRun {
            out.screen.say(
                "Rotate the secret too: a copy may have been read, and other clones keep theirs \
                 until they sync.",
            );
            out.screen.say(
                "Files in work trees are not changed. `git gc --prune=now` deletes the old objects \
                 here.",
            );
        }
        Ok(())
    }
}

fn headline(redaction: &Redaction, remote: Option<String>, delivery: Delivery) -> String {
    let place = match remote.filter(|_| redaction.was_shared) {
        Some(remote) => format!("in this clone and on {remote}"),
        None => "in this clone".to_owned(),
    };
    match delivery {
        Delivery::DryRun => format!("Would erase it {place}."),
        Delivery::Unconfirmed => {
            format!("Erased it from the ledger {place}, but not yet from all that goes with it.")
        }
        _ => format!("Erased it {place}."),
    }
}

fn places(
    out: &mut Report,
    Redaction {
        found, snapshots, ..
    }: &Redaction,
) {
    let records = Vec::from_iter(found.records.iter().map(ToString::to_string));
    let events = Vec::from_iter(found.events.iter().map(ToString::to_string));
    let derived = Vec::from_iter(found.derived_ids.iter().map(ToString::to_string));
    for (noun, ids) in [("record", &records), ("event", &events)] {
        if !ids.is_empty() {
            let listed = few_of(ids);
            out.screen
                .say(format!("  {}: {listed}", count(ids.len(), noun)));
        }
    }
    for (old, work) in snapshots {
        let files = Vec::from_iter(work.files.iter().cloned());
        let listed = few_of(&files);
        out.screen
            .say(format!("  snapshot {}: {listed}", CommitId(*old).short()));
    }
    if !derived.is_empty() {
        out.warn(format!(
            "these ids stay, though they may be digests of what is erased, against which a guess \
             can be checked: {}",
            few_of(&derived)
        ));
    }
    out.set("records", records);
    out.set("events", events);
    out.set("derived_ids", derived);
    out.list(
        "snapshots",
        snapshots.iter().map(|(old, work)| {
            json!({ "old": old.to_string(), "new": work.copy.to_string(), "files": work.files })
        }),
    );
}
