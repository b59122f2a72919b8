//! Snapshots, and what a checkout made of one.

use serde_json::{Value, json};

use super::format::ago;
use crate::front::advice::Suggestion;
use crate::front::report::Report;
use crate::front::screen::{Screen, Tone};
use crate::model::text::{count, listed, some_of};
use crate::model::{LeftOut, Snapshot, Task, TaskState, Timestamp};
use crate::ops::workspace::checkout::{Arrival, CheckedOut};

pub fn json(snapshot: &Snapshot) -> Value {
    json!({
        "commit": snapshot.commit,
        "base": snapshot.base,
        "branch": snapshot.branch,
        "by": snapshot.by.name,
        "at": snapshot.at,
        "files": snapshot.files,
        "file_count": snapshot.file_count(),
        "left_out": snapshot.left_out,
        "left_out_count": snapshot.left_out_count(),
        "why_left_out": snapshot.why_left_out,
        "displaces": snapshot.displaces,
        "kept": snapshot.kept,
    })
}

/// `2 files, without .env`.
pub fn summary(snapshot: &Snapshot) -> String {
    let files = count(snapshot.file_count(), "file");
    if snapshot.left_out.is_empty() {
        return files;
    }
    let left_out = some_of(&snapshot.left_out, snapshot.left_out_count());
    format!("{files}, without {left_out}")
}

/// Lists the files of a snapshot that has just been taken.
pub fn files(screen: &mut Screen, snapshot: &Snapshot) {
    for file in &snapshot.files {
        screen.say(format!("  {file}"));
    }
    if let Some(more) = snapshot.more_files {
        screen.say(format!("  and {more} more"));
    }
}

/// Lists all but the last of a task's snapshots, newest first. A completed task has only those that
/// were kept.
pub fn earlier(screen: &mut Screen, task: &Task, now: Timestamp) {
    let mut listed = Vec::from_iter(&task.snapshots);
    let heading = if task.state == TaskState::Completed {
        listed.retain(|snapshot| snapshot.kept);
        "Snapshots that it was completed without"
    } else {
        listed.pop();
        "Earlier snapshots"
    };
    if listed.is_empty() {
        return;
    }
    screen.heading(heading);
    let row = |snapshot: &Snapshot| {
        vec![
            Tone::Id.of(snapshot.commit.short()),
            Tone::Name.of(&snapshot.by.name),
            Tone::Faint.of(ago(snapshot.at, now)),
            Tone::Plain.of(summary(snapshot)),
        ]
    };
    screen.table("  ", listed.into_iter().rev().map(row));
}

pub fn contents(snapshot: &Snapshot) -> String {
    let files = count(snapshot.file_count(), "uncommitted file");
    match snapshot.base {
        Some(base) => format!("{files} and the commits up to {}", base.short()),
        None => files,
    }
}

/// Tells the sender what travels with a handoff or an answer.
pub fn goes_along(screen: &mut Screen, snapshot: Option<&Snapshot>) {
    if let Some(snapshot) = snapshot {
        screen.say(format!("It includes {}.", contents(snapshot)));
        message_left_out(screen, snapshot);
    }
}

/// Says that the message's own file stayed behind. That is as it should be, so it is no warning.
fn message_left_out(screen: &mut Screen, snapshot: &Snapshot) {
    let files = snapshot.left_out_as(LeftOut::Message);
    if !files.is_empty() {
        let files = listed(files);
        let line = format!("The snapshot leaves out {files}, which is the message itself.");
        screen.line([Tone::Faint.of(line)]);
    }
}

/// Sets `checkout` or `waiting`. `restore` is the way to get what waits.
pub fn arrival(out: &mut Report, arrival: Option<Arrival>, restore: Suggestion<'_>) {
    out.set("waiting", Value::Null);
    match arrival {
        Some(Arrival::Waits(snapshot)) => waits(out, &snapshot, restore),
        Some(Arrival::CheckedOut(done)) => checked_out(out, &done),
        Some(Arrival::Nothing) => out.set("checkout", Value::Null),
        None => {}
    }
}

pub fn waits(out: &mut Report, snapshot: &Snapshot, restore: Suggestion<'_>) {
    let hint = out.adviser.suggest(restore);
    out.set(
        "waiting",
        json!({ "snapshot": json(snapshot), "hint": hint }),
    );
    let Snapshot { by, .. } = snapshot;
    out.screen.say(format!(
        "{}'s work waits in a snapshot of {}; {hint}.",
        by.name,
        summary(snapshot)
    ));
}

fn checked_out(out: &mut Report, done: &CheckedOut) {
    out.set(
        "checkout",
        json!({
            "branch": done.branch,
            "commit": done.commit,
            "files": done.files,
            "snapshot": done.snapshot.as_ref().map(|snapshot| snapshot.commit),
            "left_out": Vec::from_iter(done.left_out.keys()),
            "why_left_out": done.left_out,
        }),
    );
    let branch = done.branch.as_deref().unwrap_or("a detached HEAD");
    out.screen.say(format!(
        "Checked out {branch}, with {}",
        count(done.files, "uncommitted file")
    ));
    if let Some(snapshot) = &done.snapshot {
        message_left_out(&mut out.screen, snapshot);
    }
}
