//! What is held up, at the top of the page.

use maud::{Markup, html};

use super::task::moment;
use crate::front::view::attention::Item;
use crate::model::text::{clip, few_of};
use crate::model::{Backlog, Brief, Wait};
use crate::ops::agents::attention::Attention;
use crate::ops::agents::presence::AgentDetails;

/// A large plan has more blocked tasks than anyone reads. Each is also marked among the tasks.
const MOST_BLOCKED: usize = 20;

pub fn needs_you(attention: &[Attention]) -> Markup {
    html! {
        @if !attention.is_empty() { h2 { "Needs you" } }
        ul {
            @for item in attention.iter().map(Item::of) {
                li {
                    span.bad { (item.what) } " " b { (item.who) } " " (clip(item.text, 500)) " "
                    small { (item.id) }
                }
            }
        }
    }
}

pub fn blocked(backlog: &Backlog) -> Markup {
    let is_blocked = |task: &&Brief| backlog.wait(task) == Some(Wait::Blocked);
    let mut tasks = Vec::from_iter(backlog.open().filter(is_blocked));
    tasks.sort_by_key(|task| !task.awaits_an_answer());
    html! {
        @if !tasks.is_empty() { h2 { "Blocked" } }
        ul {
            @for task in tasks.iter().take(MOST_BLOCKED) {
                li { (task.title) " " small { "waits for " (awaited(task, backlog)) } }
            }
            @if tasks.len() > MOST_BLOCKED { li.soft { "and " (tasks.len() - MOST_BLOCKED) " more" } }
        }
    }
}

fn awaited(task: &Brief, backlog: &Backlog) -> String {
    let questions = task
        .questions
        .iter()
        .map(|(id, _)| format!("the answer to {id}"));
    let handoffs = task.blockers.iter().map(|id| format!("the answer to {id}"));
    let needs = backlog.awaited(task).filter_map(|id| backlog.get(id));
    let needs = needs.map(|need| need.title.to_string());
    few_of(&Vec::from_iter(questions.chain(handoffs).chain(needs)))
}

pub fn quiet(agents: &[AgentDetails]) -> Markup {
    html! {
        @if !agents.is_empty() { h2 { "Quiet" } }
        ul {
            @for AgentDetails { agent, tasks } in agents {
                li {
                    b { (agent.name) } " "
                    (few_of(&Vec::from_iter(tasks.iter().map(|task| &task.title)))) " "
                    small {
                        @match agent.seen {
                            Some(seen) => { "last wrote " (moment(seen)) }
                            None => { "never wrote" }
                        }
                    }
                }
            }
        }
    }
}
