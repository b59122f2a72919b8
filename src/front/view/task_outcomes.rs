//! The outcomes of the operations on tasks.

use serde_json::{Value, json};

use super::ask::Ask;
use super::task;
use super::task_row::{self, Row};
use super::{doubts, handoff, snapshot};
use crate::engine::{Answer, Written};
use crate::front::advice::Suggestion;
use crate::front::report::Report;
use crate::front::screen::{Screen, Tone};
use crate::model::text::{count, listed};
use crate::model::{Brief, Order, Task};
use crate::ops::tasks::add::Added;
use crate::ops::tasks::details::TaskDetails;
use crate::ops::tasks::finish::Finished;
use crate::ops::tasks::list::Listing;
use crate::ops::tasks::ownership::Claimed;

/// Sets `task`, and says `Claimed t-… Title`.
pub fn headline(out: &mut Report, details: &TaskDetails, verb: &str) {
    if out.wants_json() {
        out.set("task", task::json(details));
    }
    say(&mut out.screen, &details.task, verb);
}

fn say(screen: &mut Screen, task: &Task, verb: &str) {
    screen.line([
        Tone::Plain.of(verb),
        Tone::Id.of(task.id),
        Tone::Plain.of(&task.title),
    ]);
}

/// Reports a write to one task, and returns the task.
pub fn changed(out: &mut Report, written: Written<TaskDetails>, verb: &str) -> Task {
    let details = out.written(written);
    headline(out, &details, verb);
    details.task
}

pub fn steps_changed(out: &mut Report, written: Written<TaskDetails>) {
    let task = changed(out, written, "");
    task::steps(&mut out.screen, &task);
}

pub fn steps_added(out: &mut Report, written: Written<Vec<TaskDetails>>) {
    for details in out.written(written) {
        headline(out, &details, "");
        task::steps(&mut out.screen, &details.task);
    }
}

pub fn deferred(out: &mut Report, written: Written<Vec<TaskDetails>>) {
    let verb = match written.value.first().and_then(|first| first.task.wakes()) {
        Some(until) => format!("Deferred until {} UTC:", until.to_minute()),
        None => "Deferred".to_owned(),
    };
    all_changed(out, written, &verb);
}

pub fn finished(out: &mut Report, written: Written<Finished>) {
    let Finished { task, doubts } = out.written(written);
    let is_only_reported = task.task.state.is_open();
    let verb = match task.task.superseded {
        _ if is_only_reported => "Reported as finished:",
        Some(_) => "Superseded",
        None => "Completed",
    };
    headline(out, &task, verb);
    if is_only_reported {
        out.screen
            .say("It stays open until `run` has verified and merged it. End your session now.");
    }
    out.set("doubts", doubts::evidence_json(&doubts));
    out.set("doubt_kinds", doubts::kinds_json(&doubts));
}

pub fn all_changed(out: &mut Report, written: Written<Vec<TaskDetails>>, verb: &str) {
    let name = written.actor.name.clone();
    let tasks = out.written(written);
    if out.wants_json() {
        out.set("task", tasks.first().map(task::json));
    }
    out.list("tasks", tasks.iter().map(task::json));
    for details in &tasks {
        say(&mut out.screen, &details.task, verb);
    }
    if tasks.is_empty() {
        out.screen.say(format!("{name} holds no tasks"));
    }
}

pub fn released(out: &mut Report, written: Written<Vec<TaskDetails>>, with_work: bool) {
    let first = written.value.first();
    let saved = first.and_then(|details| details.task.snapshots.last());
    let saved = saved.map(snapshot::contents);
    all_changed(out, written, "Released");
    if with_work && let Some(contents) = saved {
        out.screen.say(format!("The saved work has {contents}."));
    }
}

pub fn added(out: &mut Report, written: Written<Added>) {
    let Added { task, undecided } = out.written(written);
    headline(
        out,
        &task,
        if undecided.is_some() {
            "Added and claimed"
        } else {
            "Added"
        },
    );
    if let Some(undecided) = undecided {
        Ask::new(&undecided, out.adviser).report(out);
    }
}

/// Each task as a row, since a plan in full would not fit in a tool's result.
pub fn planned(out: &mut Report, written: Written<Vec<TaskDetails>>) {
    let tasks = out.written(written);
    let briefs: Vec<_> = tasks
        .iter()
        .map(|details| Brief::from(&details.task))
        .collect();
    let rows: Vec<_> = briefs
        .iter()
        .zip(&tasks)
        .map(|(task, details)| Row::new(task, details.wait))
        .collect();
    out.screen
        .say(format!("Added {}", count(rows.len(), "task")));
    tree(out, &rows);
}

fn tree(out: &mut Report, rows: &[Row<'_>]) {
    let tree = task_row::as_tree(rows);
    out.list("tasks", tree.iter().map(|(at, _)| &rows[*at]));
    out.screen.table(
        "",
        tree.iter()
            .map(|(at, branches)| rows[*at].cells_behind(branches)),
    );
}

pub fn claimed(out: &mut Report, written: Written<Claimed>) {
    let Claimed {
        task,
        arrival,
        rescue,
        undecided,
    } = out.written(written);
    headline(out, &task, "Claimed");
    snapshot::arrival(out, arrival, Suggestion::ClaimWork(task.task.id));
    if let Some((drift, rescue)) = &rescue {
        handoff::set_with_drift(out, rescue, drift);
        out.screen
            .say(format!("The rescue {} comes with it.", rescue.id));
        handoff::content(&mut out.screen, rescue);
        handoff::drift(&mut out.screen, drift);
    } else {
        out.set("handoff", Value::Null);
    }
    Ask::new(&undecided, out.adviser).report(out);
}

pub fn ordered(out: &mut Report, written: Written<Order>) {
    let Order { first, leave, .. } = out.written(written);
    out.set("order", json!({ "first": first, "leave": leave }));
    for (label, tasks) in [("First", first), ("Left alone", leave)] {
        if !tasks.is_empty() {
            out.screen.say(format!("{label}: {}", listed(tasks)));
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Layout {
    List,
    Tree,
}

pub fn listing(out: &mut Report, answer: Answer<Listing>, layout: Layout) {
    let listing = out.answered(answer);
    let total = listing.total;
    let rows: Vec<_> = listing
        .tasks()
        .map(|(task, wait)| Row::new(task, wait).with_children(&listing.child_progress))
        .collect();
    if layout == Layout::Tree {
        tree(out, &rows);
    } else {
        out.set("tasks", &rows);
        if out.wants_text() {
            out.screen.table("", rows.iter().map(Row::cells));
        }
    }
    out.set("total", total);
    if rows.len() < total {
        out.screen
            .line([Tone::Faint.of(format!("and {} more", total - rows.len()))]);
    }
}
