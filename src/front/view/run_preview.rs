//! What a run would do.

use serde_json::{Value, json};

use crate::engine::Answer;
use crate::front::report::Report;
use crate::front::screen::{Screen, Tone};
use crate::model::Branch;
use crate::model::text::count;
use crate::ops::run::Preview;
use crate::ops::run::plan::Chosen;

pub fn report(out: &mut Report, answer: Answer<Preview>, into: &Branch) {
    let preview = out.answered(answer);
    let runners = preview.runners.iter();
    out.set("dry_run", true);
    out.set("into", into);
    out.list("tasks", preview.tasks.iter().map(chosen_json));
    out.list(
        "runners",
        runners.map(|it| json!({ "name": it.name, "command": it.command })),
    );
    out.set("untrusted", &preview.untrusted);
    for key in ["merged", "parked"] {
        out.set(key, json!([]));
    }

    let screen = &mut out.screen;
    screen.line([Tone::Faint.of("Dry run: nothing is started.")]);
    let made = preview
        .new_branch_at
        .map(|at| format!(", a new branch at {}", at.short()));
    let tasks = count(preview.tasks.len(), "task");
    screen.say(format!(
        "{tasks} would go into {into}{}.",
        made.unwrap_or_default()
    ));
    for stage in preview.tasks.chunk_by(|one, next| one.stage == next.stage) {
        screen.heading(match stage[0].stage {
            Some(number) => format!("Stage {number}"),
            None => "Held up by a deferred task".to_owned(),
        });
        for chosen in stage {
            show_chosen(screen, chosen);
        }
    }
    let runners = preview.runners.iter();
    screen.section(
        "Runners",
        runners.map(|it| format!("{}: {} PROMPT", it.name, it.command)),
    );
    screen.section(
        "Not written in this clone, so they need --trust",
        &preview.untrusted,
    );
}

fn chosen_json(
    Chosen {
        task,
        stage,
        lacks_verify,
        ..
    }: &Chosen,
) -> Value {
    json!({
        "id": task.id,
        "alias": task.alias,
        "title": task.title,
        "stage": stage,
        "verify": task.verify,
        "lacks_verify": lacks_verify,
        "step": task.running_flow().map(|flow| &flow.step),
    })
}

fn show_chosen(
    screen: &mut Screen,
    Chosen {
        task, lacks_verify, ..
    }: &Chosen,
) {
    let in_flow = task.running_flow().map(|flow| {
        format!(
            "(from step {} of {}, into {})",
            flow.step,
            flow.workflow,
            flow.base()
        )
    });
    let base = task.snapshots.last().and_then(|snapshot| snapshot.base);
    let begun = task.commits.last().map(|link| link.commit).or(base);
    let saved = begun.map(|commit| format!("(with its earlier work, up to {})", commit.short()));
    screen.line([
        Tone::Id.of(format!("  {}", task.id)),
        Tone::Plain.of(&task.title),
        Tone::Faint.maybe(in_flow.or(saved)),
        Tone::Bad.maybe(lacks_verify.then_some("(no verify command, so it would be parked)")),
    ]);
    for command in &task.verify {
        screen.block("    $ ", command);
    }
}
