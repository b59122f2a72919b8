//! The prompt that `run` gives a runner. What people wrote stands indented, so that none of it can
//! pass for an instruction of ours.

use super::{flow, handoff, story, task};
use crate::front::advice::ShellAdviser;
use crate::front::screen::Screen;
use crate::model::text::few_of;
use crate::model::{Note, Task};
use crate::ops::run::briefing::Briefing;
use crate::ops::run::outcome::Setback;
use crate::ops::workflow::guidance::Guidance;

const MARGIN: &str = "  ";
const MOST_NOTES: usize = 10;

pub fn text(briefing: &Briefing<'_>) -> String {
    let Briefing { task, agent, .. } = briefing;
    let mut screen = Screen::default();
    screen.say(format!(
        "You are {agent}, and your task is {}. This folder is its worktree. Stay in it, and take \
         no other task. Nobody is watching, so work until you are done.",
        task.id
    ));
    about(&mut screen, task);
    if let Some(plan) = &briefing.plan {
        story::show_plan(&mut screen, plan);
    }
    for sent in &briefing.handoffs {
        screen.heading(if sent.rescue {
            "# What an earlier session left. Its code is in this worktree".to_owned()
        } else {
            format!("# The handoff from {}", sent.from.name)
        });
        handoff::content(&mut screen, sent);
    }
    if let Some(setback) = briefing.setback {
        sent_back(&mut screen, briefing, setback);
    }
    match &briefing.step {
        Some(step) => at_step(&mut screen, briefing, step),
        None => how_to_finish(&mut screen, briefing),
    }
    let id = task.id;
    for advice in [
        &format!("Record a choice that lasts with `git handoff note {id} --decision \"TEXT\"`."),
        &format!(
            "If only the user can decide something, run `git handoff tell user \"QUESTION\" \
             --blocks {id}` and end your session."
        ),
        "If you may not run a command, do without it. When `git handoff` says that a write is \
         queued, it will arrive.",
    ] {
        screen.say(format!("- {advice}"));
    }
    screen.plain()
}

fn about(screen: &mut Screen, task: &Task) {
    screen.section("# The task", [&task.title]);
    if let Some(body) = &task.body {
        screen.gap();
        screen.block(MARGIN, body);
    }
    if !task.steps.is_empty() {
        screen.heading("Steps");
        task::steps(screen, task);
    }
    let item = |text: &dyn std::fmt::Display| format!("- {text}");
    let decisions = task.notes.iter().filter(|note| note.decision);
    let notes = Vec::from_iter(task.notes.iter().filter(|note| !note.decision));
    let last_notes = &notes[notes.len().saturating_sub(MOST_NOTES)..];
    let signed = |note: &Note| format!("- {}: {}", note.by.name, note.text);
    screen.section("Criteria", task.criteria.iter().map(|it| item(it)));
    screen.section("Its paths", task.paths.iter().map(|it| item(it)));
    screen.section(
        "Verify commands",
        task.verify.iter().map(|it| format!("$ {it}")),
    );
    screen.section("Decisions", decisions.map(signed));
    screen.section("Status", task.current_summary());
    screen.section("Next action", task.current_next_action());
    screen.section("Notes", last_notes.iter().copied().map(signed));
}

fn how_to_finish(screen: &mut Screen, Briefing { task, into, .. }: &Briefing<'_>) {
    screen.heading("# How to finish");
    screen.say("- Commit all of your work, or none. If you make no commit, one is made for you.");
    screen.say(format!(
        "- Then end your session. The work is merged into the branch {into} for you, and the task \
         completed, if the verify commands pass on the result."
    ));
    screen.say(format!(
        "- Do not push, and do not check out or move {into}."
    ));
    if !task.steps.is_empty() {
        screen.say(format!(
            "- Tick a step off with `git handoff step check {} NUMBER`.",
            task.id
        ));
    }
}

fn at_step(screen: &mut Screen, briefing: &Briefing<'_>, step: &Guidance) {
    if let Some(has_passed) = briefing.has_passed {
        let result = if has_passed { "passed" } else { "failed" };
        screen.heading(format!("The verify commands last {result}."));
    }
    screen.heading("# Your step");
    flow::show(screen, step, &ShellAdviser);
    screen.heading("# How to finish");
    screen.say("- Do this step and no other. Run one of the commands above, and end your session.");
    screen.say(format!("- The workflow's branch is {}.", briefing.into));
    if !briefing.may_push {
        screen.say("- Push nothing and open no pull request, whatever the step says.");
    }
}

fn sent_back(screen: &mut Screen, briefing: &Briefing<'_>, setback: &Setback) {
    let into = &briefing.into;
    screen.section("# Why the last attempt was not taken", [setback]);
    screen.gap();
    screen.say(match setback {
        Setback::Conflict { .. } | Setback::Markers(_) if briefing.has_unfinished_merge => {
            format!("A merge of {into} has been begun here. Settle it in the files.")
        }
        Setback::Conflict { .. } => format!("Run `git merge {into}`, and settle that."),
        Setback::VerifyFailed { .. } => {
            format!("It ran on what was committed here, merged with the newest {into}.")
        }
        _ => "Fix that.".to_owned(),
    });
    if !briefing.uncommitted.is_empty() {
        let files = few_of(&briefing.uncommitted);
        screen.section("Not committed", [files]);
    }
    let output = setback.output().filter(|text| !text.trim().is_empty());
    screen.section("The end of the output", output);
}
