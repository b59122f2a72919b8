//! Tasks that have changed the same files.

use serde_json::{Value, json};

use crate::engine::Answer;
use crate::front::report::Report;
use crate::front::screen::{Span, Tone};
use crate::model::text::{clip, count, few_of, first_three};
use crate::ops::workspace::overlap::{Overlap, Overlaps, Party};

pub fn json(
    Overlap {
        tasks,
        paths,
        conflicts,
    }: &Overlap,
) -> Value {
    json!({
        "tasks": tasks.each_ref().map(|task| task.id),
        "owners": tasks.each_ref().map(|task| &task.owner),
        "paths": paths,
        "conflicts": conflicts,
    })
}

/// What it is, between whom, and in which files.
pub fn cells(
    Overlap {
        tasks,
        paths,
        conflicts,
    }: &Overlap,
) -> Vec<Span> {
    let (what, files) = if conflicts.is_empty() {
        (Tone::Faint.of("same files"), paths)
    } else {
        (Tone::Bad.of("would conflict"), conflicts)
    };
    let [one, other] = tasks.each_ref().map(|task| clip(&task.owner, 16));
    vec![
        what,
        Tone::Name.of(format!("{one}, {other}")),
        Tone::Plain.of(first_three(files)),
    ]
}

fn party_cells(task: &Party) -> Vec<Span> {
    vec![
        Tone::Id.of(task.id),
        Tone::Name.of(&task.owner),
        Tone::Plain.of(&task.title),
    ]
}

pub fn report(out: &mut Report, answer: Answer<Overlaps>) {
    let Overlaps {
        overlaps,
        compared,
        unseen,
        together,
    } = out.answered(answer);
    out.list("overlaps", overlaps.iter().map(json));
    out.set("compared", compared);
    out.list("unseen", unseen.iter().map(|task| task.id));
    let ids = |tasks: &Vec<Party>| Vec::from_iter(tasks.iter().map(|task| task.id));
    out.list("together", together.iter().map(ids));

    let screen = &mut out.screen;
    for Overlap {
        tasks,
        paths,
        conflicts,
    } in &overlaps
    {
        screen.gap();
        screen.table("", tasks.iter().map(party_cells));
        if !conflicts.is_empty() {
            screen.line([
                Tone::Bad.of("  would conflict in"),
                Tone::Plain.of(few_of(conflicts)),
            ]);
        }
        let clean = Vec::from_iter(
            paths
                .iter()
                .filter(|path| conflicts.binary_search(path).is_err()),
        );
        if !clean.is_empty() {
            screen.line([
                Tone::Faint.of("  both change"),
                Tone::Plain.of(few_of(&clean)),
            ]);
        }
    }
    if overlaps.is_empty() {
        screen.say(format!(
            "No overlap in the work of {}.",
            count(compared, "task")
        ));
    }
    for tasks in &together {
        screen.heading("In one worktree, so their changes cannot be told apart");
        screen.table("  ", tasks.iter().map(party_cells));
    }
    if !unseen.is_empty() {
        screen.heading("Not compared, since this clone cannot see their work");
        screen.table("  ", unseen.iter().map(party_cells));
    }
}
