//! What each view of the board lists.

use crate::front::screen::{Span, Tone};
use crate::front::view::{self, channel, handoff, task};
use crate::model::text::clip;
use crate::model::{
    Brief, EventId, HandoffId, MessageId, Name, Progress, StepId, Task, TaskId, TaskState, Timestamp, Totals,
};
use crate::ops::overview::{Attention, Overview};

pub const BEGIN: &str =
    "The ledger is empty. Begin with\n  git handoff add \"Your first task\"\n  git handoff import HANDOFF.md";

#[derive(Clone, Copy, PartialEq)]
pub enum Tab {
    Attention,
    Agents,
    Tasks,
    Handoffs,
    Sprints,
}

impl Tab {
    pub const ALL: [Self; 5] = [Self::Attention, Self::Agents, Self::Tasks, Self::Handoffs, Self::Sprints];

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
    Step { task: TaskId, step: StepId, position: usize, done: bool },
    Agent(Name),
    Handoff(HandoffId),
    Message(MessageId),
    Conflict(EventId),
    Sprint(Name),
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
        Tone::Good.of(view::bar(totals.tasks(), 10, ["█", "░"])),
        Tone::Strong.of(format!("{} tasks", totals.tasks())),
        Tone::Busy
            .of(format!(" {} in progress", totals.of(TaskState::InProgress) + totals.of(TaskState::Testing))),
        Tone::Plain.of(format!(" {} pending", totals.of(TaskState::Pending))),
        Tone::Plain.of(format!(" {} steps", totals.steps)),
    ]
}

fn on_task(task: &Brief, cells: Vec<Span>) -> Row {
    Row { target: Target::Task(task.id), person: task.owner.as_ref().map(|owner| owner.name.clone()), cells }
}

fn steps(task: &Brief) -> Span {
    Tone::Plain.maybe((task.steps.total > 0).then_some(task.steps))
}

fn owner(task: &Brief) -> Span {
    Tone::Name.maybe(task.owner.as_ref().map(|owner| clip(&owner.name, 16)))
}

pub fn of(tab: Tab, overview: &Overview, now: Timestamp) -> Vec<Row> {
    let state = |it: &Brief| {
        if overview.backlog.is_blocked(it) { Tone::Bad.of("blocked") } else { task::state(it.state) }
    };
    let on_handoff = |it: &crate::model::Handoff, cells| Row {
        target: Target::Handoff(it.id),
        person: it.to.as_ref().map(|to| to.name.clone()),
        cells,
    };
    match tab {
        Tab::Attention => Vec::from_iter(overview.attention.iter().map(|item| match item {
            Attention::Approval(it) => {
                on_task(it, vec![Tone::Bad.of("approve?"), owner(it), Tone::Plain.of(&it.title)])
            }
            Attention::Expired(it) => {
                on_task(it, vec![Tone::Bad.of("lease expired"), owner(it), Tone::Plain.of(&it.title)])
            }
            Attention::Blocking(it) => on_handoff(
                it,
                vec![
                    Tone::Bad.of("blocked on"),
                    Tone::Name.of(clip(it.addressee(), 16)),
                    Tone::Plain.of(&it.title),
                ],
            ),
            Attention::Conflict(it) => {
                let by = &it.event.actor.name;
                let cells =
                    vec![Tone::Bad.of("conflict"), Tone::Name.of(clip(by, 16)), Tone::Plain.of(&it.reason)];
                Row { target: Target::Conflict(it.event.id), person: Some(by.clone()), cells }
            }
        })),
        Tab::Agents => Vec::from_iter(overview.agents.iter().flat_map(|(agent, tasks)| {
            let sum = |part: fn(Progress) -> usize| tasks.iter().map(|task| part(task.steps)).sum();
            let progress = Progress { done: sum(|it| it.done), total: sum(|it| it.total) };
            let worktree = agent.place.as_ref().and_then(|place| place.worktree.rsplit(['/', '\\']).next());
            let about = agent.harness.as_deref().into_iter().chain(worktree).collect::<Vec<_>>().join(" in ");
            let bar = Tone::Good.maybe((progress.total > 0).then(|| view::bar(progress, 6, ["█", "░"])));
            let cells = vec![
                Tone::Name.of(clip(&agent.name, 16)),
                channel::availability(agent, now),
                bar,
                Tone::Faint.of(about),
            ];
            let held = tasks.iter().map(|it| {
                let state = it.lease.map_or_else(|| state(it), |lease| task::lease(lease, now));
                on_task(
                    it,
                    vec![Tone::Id.of(format!("  {}", it.id)), state, steps(it), Tone::Plain.of(&it.title)],
                )
            });
            [Row { target: Target::Agent(agent.name.clone()), person: Some(agent.name.clone()), cells }]
                .into_iter()
                .chain(held)
        })),
        Tab::Tasks => {
            let mut tasks: Vec<_> = overview.backlog.open().collect();
            tasks.sort_by_key(|task| task.owner.is_none());
            let row = |it| {
                on_task(
                    it,
                    vec![Tone::Id.of(it.id), state(it), owner(it), steps(it), Tone::Plain.of(&it.title)],
                )
            };
            tasks.into_iter().chain(&overview.recent).map(row).collect()
        }
        Tab::Handoffs => {
            let handoffs =
                overview.handoffs.iter().map(|it| on_handoff(it, handoff::cells(it, now).split_off(1)));
            let messages = overview.messages.iter().map(|it| Row {
                target: Target::Message(it.id),
                person: Some(it.from.name.clone()),
                cells: channel::message_cells(it, now).split_off(1),
            });
            handoffs.chain(messages).collect()
        }
        Tab::Sprints => Vec::from_iter(overview.sprints.iter().flat_map(|(sprint, tasks)| {
            let done = Progress {
                done: tasks.iter().filter(|task| !task.state.is_open()).count(),
                total: tasks.len(),
            };
            let cells = vec![
                Tone::Strong.of(clip(&sprint.name, 20)),
                Tone::Plain.of(format!("{done} closed")),
                Tone::Plain.of(""),
                Tone::Faint.of(&sprint.branch),
            ];
            let tasks = tasks.iter().map(|it| {
                let step = it.flow.as_ref().map_or_else(
                    || state(it),
                    |turn| Tone::Busy.of(format!("step {} {}", turn.step, turn.role)),
                );
                let holder = Tone::Name.maybe(
                    it.flow.as_ref().and_then(|turn| turn.holder.as_ref()).map(|it| clip(&it.name, 16)),
                );
                on_task(
                    it,
                    vec![Tone::Id.of(format!("  {}", it.id)), step, holder, Tone::Plain.of(&it.title)],
                )
            });
            [Row { target: Target::Sprint(sprint.name.clone()), person: None, cells }]
                .into_iter()
                .chain(tasks)
        })),
    }
}

/// The rows of a task's steps, with their text in the last of `columns` columns.
pub fn of_steps(task: &Task, columns: usize) -> impl Iterator<Item = Row> {
    (1..).zip(&task.steps).map(move |(position, step)| {
        let text = if step.done {
            Tone::Good.of(format!("  [x] {}", step.text))
        } else {
            Tone::Plain.of(format!("  [ ] {}", step.text))
        };
        let cells = std::iter::repeat_n(Tone::Plain.of(""), columns - 1).chain([text]).collect();
        let person = task.holder().map(|holder| holder.name.clone());
        Row {
            target: Target::Step { task: task.id, step: step.id, position, done: step.done },
            person,
            cells,
        }
    })
}
