//! The tasks that have a parent or children, as a tree.

use maud::{Markup, PreEscaped, html};

use crate::model::{Task, TaskState, Tree};
use crate::ops::tasks::list::ChildProgress;

/// Browsers stop nesting at some depth, and a phone has no room long before that.
const DEEPEST: usize = 8;

pub fn labels(task: &Task) -> Markup {
    html! { @for label in &task.labels { span.label { (label) } " " } }
}

/// Leaves out each tree in which nothing is left to do.
pub fn tree(tasks: &[Task]) -> Markup {
    let mut tasks: Vec<_> = tasks.iter().collect();
    tasks.sort_by_key(|task| (task.priority, task.number));
    let tree = Tree::new(tasks.iter().map(|task| (task.id, task.parent)));
    let progress = ChildProgress::count(
        tasks
            .iter()
            .filter_map(|task| Some((task.parent?, task.state))),
    );

    let mut lists = String::new();
    let families = tree.nodes().chunk_by(|_, next| next.depth > 0);
    for family in families.filter(|family| family.len() > 1) {
        if family
            .iter()
            .all(|node| tasks[node.position].state == TaskState::Completed)
        {
            continue;
        }
        let mut open_lists = 0;
        for node in family {
            let lists_wanted = node.depth.min(DEEPEST) + 1;
            if lists_wanted > open_lists {
                lists += "<ul>";
            } else {
                lists += &"</li></ul>".repeat(open_lists - lists_wanted);
                lists += "</li>";
            }
            open_lists = lists_wanted;
            let task = tasks[node.position];
            let line = html! {
                span.soft[!task.state.is_open()] { (task.title) } " " (labels(task))
                small {
                    (task.state.as_str().replace('_', " "))
                    @if let Some(holder) = task.holder() { " · " (holder.name) }
                    @if let Some(progress) = progress.of(task.id) { " · " (progress) " children" }
                }
            };
            lists.extend(["<li>", &line.into_string()]);
        }
        lists += &"</li></ul>".repeat(open_lists);
    }
    html! { @if !lists.is_empty() { h2 { "Plan" } div.plan { (PreEscaped(lists)) } } }
}
