//! What each view of the board lists.

use crate::front::screen::{Span, Tone};
use crate::front::view::attention::Item;
use crate::front::view::{self, channel, handoff, lease, task_row};
use crate::model::text::clip;
use crate::model::{
    Backlog, Brief, EventId, Handoff, HandoffId, Message, MessageId, Name, Progress, StepId, Task,
    TaskId, TaskState, Timestamp, Totals,
};
use crate::ops::agents::attention::Attention;
use crate::ops::agents::overview::Overview;
use crate::ops::agents::presence::AgentDetails;
use crate::ops::workspace::overlap::Overlap;

pub const BEGIN: &str = "The ledger is empty. Begin with\n  git handoff add \"Your first \
    task\"\n  git handoff import HANDOFF.md";

#[derive(Clone, Copy, PartialEq)]
pub enum Tab {
    Attention,
    Agents,
    Tasks,
    Handoffs,
    Sprints,
}

impl Tab {
    pub const ALL: [Self; 5] = [
        Self::Attention,
        Self::Agents,
        Self::Tasks,
        Self::Handoffs,
        Self::Sprints,
    ];

    pub fn title(self) -> &'static str {
        match self {
            Self::Attention => "Needs you",
            Self::Agents => "Agents",
            Self::Tasks => "Tasks",
            Self::Handoffs => "Handoffs",
            Self::Sprints => "Sprints",
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Target {
    Task(TaskId),
    Step {
        task: TaskId,
        step: StepId,
        position: usize,
        done: bool,
    },
    Agent(Name),
    Handoff(HandoffId),
    Message(MessageId),
    Conflict(EventId),
    Sprint(Name),
    Overlap([TaskId; 2]),
}

#[derive(Clone)]
pub struct Row {
    pub target: Target,
    /// Whom a paste, a nudge or a reply on this row goes to.
    pub person: Option<Name>,
    pub cells: Vec<Span>,
}

pub fn totals(totals: &Totals) -> Vec<Span> {
    vec![
        Tone::Good.of(view::format::bar(totals.tasks(), 10, ["█", "░"])),
        Tone::Strong.of(format!("{} tasks", totals.tasks())),
        Tone::Busy.of(format!(" {} in progress", totals.underway())),
        Tone::Plain.of(format!(" {} pending", totals.of(TaskState::Pending))),
        Tone::Plain.of(format!(" {} steps", totals.steps)),
    ]
}

fn on_task(task: &Brief, cells: Vec<Span>) -> Row {
    Row {
        target: Target::Task(task.id),
        person: task.owner.as_ref().map(|owner| owner.name.clone()),
        cells,
    }
}

fn on_handoff(handoff: &Handoff, cells: Vec<Span>) -> Row {
    Row {
        target: Target::Handoff(handoff.id),
        person: handoff.to.as_ref().map(|to| to.name.clone()),
        cells,
    }
}

fn on_message(message: &Message, cells: Vec<Span>) -> Row {
    Row {
        target: Target::Message(message.id),
        person: Some(message.from.name.clone()),
        cells,
    }
}

fn name(name: &str) -> Span {
    Tone::Name.of(clip(name, 16))
}

fn owner(task: &Brief) -> Span {
    name(task.owner.as_ref().map_or("", |owner| &owner.name))
}

fn state(task: &Brief, backlog: &Backlog) -> Span {
    task_row::standing(task.state, backlog.wait(task))
}

fn steps(task: &Brief) -> Span {
    Tone::Plain.maybe((task.steps.total > 0).then_some(task.steps))
}

/// A task below its agent or its sprint, with two cells about it.
fn nested(task: &Brief, first: Span, second: Span) -> Row {
    on_task(
        task,
        vec![
            Tone::Id.of(format!("  {}", task.id)),
            first,
            second,
            Tone::Plain.of(&task.title),
        ],
    )
}

pub fn of(tab: Tab, overview: &Overview, overlaps: &[Overlap], now: Timestamp) -> Vec<Row> {
    match tab {
        Tab::Attention => {
            let waiting = overview.attention.iter().map(attention);
            waiting.chain(overlaps.iter().map(overlap)).collect()
        }
        Tab::Agents => agents(overview, now),
        Tab::Tasks => tasks(overview),
        Tab::Handoffs => handoffs(overview, now),
        Tab::Sprints => sprints(overview),
    }
}

fn attention(attention: &Attention) -> Row {
    let item = Item::of(attention);
    let cells = vec![
        Tone::Bad.of(item.what),
        name(item.who),
        Tone::Plain.of(clip(item.text, 200)),
    ];
    match attention {
        Attention::Approval(task) | Attention::Expired(task) | Attention::Parked(task) => {
            on_task(task, cells)
        }
        Attention::Question(message) => on_message(message, cells),
        Attention::Handoff(handoff) => on_handoff(handoff, cells),
        Attention::Conflict(conflict) => Row {
            target: Target::Conflict(conflict.event.id),
            person: Some(conflict.event.actor.name.clone()),
            cells,
        },
    }
}

/// A message on its row goes to whoever came second.
fn overlap(overlap: &Overlap) -> Row {
    let [first, second] = &overlap.tasks;
    Row {
        target: Target::Overlap([first.id, second.id]),
        person: Some(second.owner.clone()),
        cells: view::overlap::cells(overlap),
    }
}

fn agents(overview: &Overview, now: Timestamp) -> Vec<Row> {
    let mut rows = Vec::new();
    for AgentDetails { agent, tasks } in &overview.agents {
        let progress = Progress {
            done: tasks.iter().map(|task| task.steps.done).sum(),
            total: tasks.iter().map(|task| task.steps.total).sum(),
        };
        let bar = Tone::Good
            .maybe((progress.total > 0).then(|| view::format::bar(progress, 6, ["█", "░"])));
        let worktree = agent
            .place
            .as_ref()
            .and_then(|place| place.worktree.rsplit(['/', '\\']).next());
        let about = agent
            .harness
            .as_deref()
            .into_iter()
            .chain(worktree)
            .collect::<Vec<_>>()
            .join(" in ");
        let cells = vec![
            name(&agent.name),
            channel::availability(agent, now),
            bar,
            Tone::Faint.of(about),
        ];
        rows.push(Row {
            target: Target::Agent(agent.name.clone()),
            person: Some(agent.name.clone()),
            cells,
        });
        for held in tasks {
            let state = held.lease.map_or_else(
                || state(held, &overview.backlog),
                |held| lease::cell(held, now),
            );
            rows.push(nested(held, state, steps(held)));
        }
    }
    rows
}

pub fn of_task<'a>(task: &'a Brief, overview: &Overview) -> task_row::Row<'a> {
    task_row::Row::new(task, overview.backlog.wait(task)).with_children(&overview.child_progress)
}

fn tasks(overview: &Overview) -> Vec<Row> {
    let mut tasks: Vec<_> = overview.backlog.open().collect();
    tasks.sort_by_key(|task| task.owner.is_none());
    tasks.extend(&overview.recent);
    let listed: Vec<_> = tasks.iter().map(|task| of_task(task, overview)).collect();
    let mut rows = Vec::new();
    for (position, branches) in task_row::as_tree(&listed) {
        let task = tasks[position];
        let cells = vec![
            Tone::Id.of(task.id),
            state(task, &overview.backlog),
            owner(task),
            steps(task),
            Tone::Plain.of(branches + &listed[position].caption()),
        ];
        rows.push(on_task(task, cells));
    }
    rows
}

fn handoffs(overview: &Overview, now: Timestamp) -> Vec<Row> {
    // There is no room for the ids, and no need to type them.
    let handoffs = overview
        .handoffs
        .iter()
        .map(|open| on_handoff(open, handoff::cells(open, now).split_off(1)));
    let messages = overview
        .messages
        .iter()
        .map(|message| on_message(message, channel::message_cells(message, now).split_off(1)));
    handoffs.chain(messages).collect()
}

fn sprints(overview: &Overview) -> Vec<Row> {
    let mut rows = Vec::new();
    for (sprint, tasks) in &overview.sprints {
        let closed = Progress {
            done: tasks.iter().filter(|task| !task.state.is_open()).count(),
            total: tasks.len(),
        };
        let cells = vec![
            Tone::Strong.of(clip(&sprint.name, 20)),
            Tone::Plain.of(format!("{closed} closed")),
            Tone::Plain.of(""),
            Tone::Faint.of(&sprint.branch),
        ];
        rows.push(Row {
            target: Target::Sprint(sprint.name.clone()),
            person: None,
            cells,
        });
        for task in tasks {
            rows.push(match &task.flow {
                Some(turn) => {
                    let holder = name(turn.holder.as_ref().map_or("", |holder| &holder.name));
                    nested(
                        task,
                        Tone::Busy.of(format!("step {} {}", turn.step, turn.role)),
                        holder,
                    )
                }
                None => nested(task, state(task, &overview.backlog), name("")),
            });
        }
    }
    rows
}

/// The rows of a task's steps, with their text in the last of `columns` columns.
pub fn of_steps(task: &Task, columns: usize) -> impl Iterator<Item = Row> {
    (1..).zip(&task.steps).map(move |(position, step)| {
        let text = if step.done {
            Tone::Good.of(format!("  [x] {}", step.text))
        } else {
            Tone::Plain.of(format!("  [ ] {}", step.text))
        };
        let cells = std::iter::repeat_n(Tone::Plain.of(""), columns - 1)
            .chain([text])
            .collect();
        let person = task.holder().map(|holder| holder.name.clone());
        Row {
            target: Target::Step {
                task: task.id,
                step: step.id,
                position,
                done: step.done,
            },
            person,
            cells,
        }
    })
}
