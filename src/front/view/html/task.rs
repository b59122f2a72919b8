//! One task on the page.

use maud::{Markup, html};

use super::plan;
use crate::model::{Backlog, Priority, Task, Timestamp, Wait};

pub fn moment(time: Timestamp) -> Markup {
    html! { time { (time.to_minute()) } }
}

pub fn entry(task: &Task, backlog: &Backlog) -> Markup {
    let brief = backlog.get(task.id).filter(|brief| brief.state.is_open());
    let texts = [
        task.body.as_ref(),
        task.current_summary(),
        task.superseded.as_ref(),
    ];
    html! {
        details {
            summary {
                (task.title) " " (plan::labels(task))
                small {
                    @match brief.and_then(|brief| backlog.wait(brief)) {
                        Some(Wait::Blocked) => { span.bad { "blocked" } " · " }
                        Some(Wait::ForParent) => { "waits for its parent · " }
                        None => {}
                    }
                    @if task.priority != Priority::default() { "P" (task.priority.0) " · " }
                    @if let Some(until) = task.wakes() { "until " (until.date()) " · " }
                    @if let Some(holder) = task.holder() { (holder.name) " · " }
                    @if !task.steps.is_empty() { (task.progress()) " steps · " }
                    (task.id)
                }
            }
            ul {
                @for step in &task.steps {
                    li { (if step.done { "☑ " } else { "☐ " }) (step.text) }
                }
            }
            @for text in texts.into_iter().flatten() { p { (text) } }
            @if let Some(next) = task.current_next_action() { p { b { "Next: " } (next) } }
            @for note in &task.notes {
                p.note {
                    small { (note.by.name) ", " (moment(note.at)) } br;
                    @if note.decision { b { "Decided: " } }
                    (note.text)
                }
            }
        }
    }
}
