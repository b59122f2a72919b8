//! Random writes of every kind, which mostly make sense for the ledger that they are made on.

use fastrand::Rng;
use serde_json::json;

use super::samples::{
    self, actor, from_json, gated_workflow, parse, review_workflow, with_paths, with_steps,
};
use super::world::{World, set_policy};
use crate::model::{
    Action, Actor, Availability, DonePolicy, Edit, Effort, EffortId, EffortLabel, Event, EventId,
    Handoff, HandoffId, Message, MessageId, MessageKind, Order, Record, RunMark, Span, SprintKey,
    StepId, Task, TaskId, TaskState, Tokens, Urgency, Usage,
};

const AGENTS: [&str; 3] = ["ann", "bo", "cy"];
pub const USER: &str = "user";
const PATHS: [&str; 5] = ["src", "src/a.rs", "docs", "**/*.md", "tests/*.rs"];
const POLICIES: [DonePolicy; 3] = [
    DonePolicy::Anything,
    DonePolicy::Verified,
    DonePolicy::Merged,
];
/// Each lies under some of the paths above.
pub const FILES: [&str; 4] = ["src/a.rs", "src/notes.md", "docs/guide.md", "tests/a.rs"];

/// Makes the events of one write. `past` is an earlier state of the ledger, to restore from.
pub fn write(world: &mut World, past: &World, seed: u64) -> Vec<Event> {
    let mut chooser = Chooser {
        random: Rng::with_seed(seed),
        world,
        past,
    };
    let minutes = chooser.pick([0, 0, 1, 20, 90]);
    chooser.world.wait(minutes);
    let (who, actions) = chooser.actions().unwrap_or_else(|| chooser.addition());
    let is_forced = chooser.one_in(8);
    let in_session = chooser.one_in(6);
    let if_free = seed.is_multiple_of(5);
    let run = (seed % 7 < 3).then(|| RunMark {
        parks: seed.is_multiple_of(7),
        ..RunMark::new(parse("night"))
    });
    let is_batch = matches!(actions[..], [Action::Edit { .. }, Action::Edit { .. }]);
    let batch = is_batch.then(|| world.id());
    let meets = POLICIES[(seed % 3) as usize];
    let task = actions
        .first()
        .and_then(Action::task)
        .and_then(|id| world.get(id));
    let proof = task.map(|task| samples::proof(&task, meets));
    let adjust = |event: &mut Event| {
        if event.action.may_complete_task() {
            event.proof.clone_from(&proof);
        }
        if matches!(
            event.action,
            Action::Claim { .. } | Action::Note { .. } | Action::Done { .. }
        ) {
            event.run_mark.clone_from(&run);
        }
        event.batch = batch;
        event.if_free = if_free;
        event.forced = is_forced.then(|| parse("at random"));
        event.in_session = in_session;
    };
    actions
        .into_iter()
        .map(|action| world.event(&who, action, adjust))
        .collect()
}

type Write = (String, Vec<Action>);

struct Chooser<'a> {
    random: Rng,
    world: &'a mut World,
    past: &'a World,
}

impl Chooser<'_> {
    fn pick<T, const N: usize>(&mut self, items: [T; N]) -> T {
        self.random.choice(items).unwrap()
    }

    fn one_in(&mut self, chances: u8) -> bool {
        self.random.u8(..chances) == 0
    }

    fn agent(&mut self) -> String {
        self.pick(AGENTS).to_owned()
    }

    /// Mostly the agent who is entitled to act, and sometimes anyone.
    fn mostly(&mut self, entitled: Option<&Actor>) -> String {
        match entitled {
            Some(actor) if !self.one_in(5) => actor.name.to_string(),
            _ => self.agent(),
        }
    }

    fn task(&mut self) -> Option<Task> {
        self.random.choice(self.world.all::<TaskId>())
    }

    fn actions(&mut self) -> Option<Write> {
        let single = |(who, action)| Some((who, vec![action]));
        match self.random.u8(..21) {
            0 => Some(self.addition()),
            1..=3 => single(self.on_content()?),
            4..=7 => single(self.on_ownership()?),
            8 => single(self.on_evidence()?),
            9..=12 => single(self.on_handoffs()?),
            13 => single(self.on_channel()?),
            14..=17 => single(self.on_flows()?),
            18 => single(self.on_definitions()?),
            19 => self.on_whole_records(),
            _ => self.on_two_tasks(),
        }
    }

    fn on_two_tasks(&mut self) -> Option<Write> {
        let tasks = [self.task()?.id, self.task()?.id];
        let edit = self.edit();
        Some((
            self.agent(),
            Vec::from(tasks.map(|task| Action::edit(task, edit.clone()))),
        ))
    }

    fn edit(&mut self) -> Edit {
        let other = self.task().map(|task| task.id);
        match self.random.u8(..11) {
            0..=2 => with_paths(&[self.pick(PATHS)]),
            3 => Edit {
                drop_paths: with_paths(&[self.pick(PATHS)]).paths,
                ..Edit::default()
            },
            4 => with_steps(&[self.pick(["one", "two"]), "three"]),
            5 => Edit {
                needs: Vec::from_iter(other),
                ..Edit::default()
            },
            6 => Edit {
                parent: other,
                ..Edit::default()
            },
            9 => Edit {
                labels: vec![parse(self.pick(["ui", "UI", "db"]))],
                ..Edit::default()
            },
            10 => Edit {
                drop_labels: vec![parse("ui")],
                drop_parent: true,
                ..Edit::default()
            },
            7 => samples::aliased(self.pick(["x", "X", "y"])),
            _ => Edit {
                body: Some(parse(self.pick(["This", "That"]))),
                branch: Some(parse(self.pick(["left", "right"]))),
                ..Edit::default()
            },
        }
    }

    fn addition(&mut self) -> Write {
        let with = self.edit();
        (self.agent(), vec![self.world.addition(with).1])
    }

    fn on_content(&mut self) -> Option<(String, Action)> {
        let found = self.task()?;
        let task = found.id;
        let step = self
            .random
            .choice(&found.steps)
            .map_or(StepId::derived(&["gone"]), |step| step.id);
        let action = match self.random.u8(..10) {
            0..=3 => Action::edit(task, self.edit()),
            4 => Action::Note {
                task,
                text: parse("Noted"),
                decision: self.random.bool(),
            },
            5 => Action::Check {
                task,
                steps: found.steps.iter().map(|step| step.id).collect(),
            },
            6 => Action::Uncheck {
                task,
                steps: vec![step],
            },
            7 => Action::DropSteps {
                task,
                steps: vec![step],
            },
            8 => Action::MoveStep {
                task,
                step,
                before: None,
            },
            _ => Action::SetState {
                task,
                state: self.pick([TaskState::Pending, TaskState::Testing]),
            },
        };
        Some((self.mostly(found.holder()), action))
    }

    fn on_ownership(&mut self) -> Option<(String, Action)> {
        let found = self.task()?;
        let task = found.id;
        let action = match self.random.u8(..12) {
            0 | 1 => return Some((self.agent(), samples::claim(task))),
            2 | 3 => return Some((self.agent(), samples::claim_for(task, 1))),
            4 => Action::Release { task },
            5 => Action::Assign {
                task,
                to: actor(&self.agent()),
            },
            6 => Action::Renew {
                task,
                lease: Span::hours(1),
            },
            7 => samples::done(task),
            8 => Action::Defer {
                task,
                reason: None,
                until: self.pick([None, Some(self.world.now.after(Span::hours(1)))]),
            },
            9 | 10 => Action::Reopen { task },
            _ => Action::Order {
                order: Order {
                    first: vec![task],
                    ..Order::default()
                },
            },
        };
        Some((self.mostly(found.holder()), action))
    }

    fn on_evidence(&mut self) -> Option<(String, Action)> {
        let task = self.task()?.id;
        let who = self.agent();
        let (by, at, commit) = (
            actor(&who),
            self.world.now,
            self.pick(["a", "b"]).repeat(40),
        );
        let action = match self.random.u8(..5) {
            0 => {
                json!({
                    "op": "link",
                    "link": { "commit": commit, "subject": "Work", "authored": at },
                })
            }
            1 => json!({ "op": "link-url", "url": "https://example.invalid" }),
            2 => {
                json!({
                    "op": "verify",
                    "run": { "by": by, "at": at, "text": "ok", "commit": commit },
                })
            }
            3 => json!({ "op": "snapshot", "snapshot": { "commit": commit, "by": by, "at": at } }),
            _ => json!({ "op": "audit", "finding":
                { "by": by, "at": at, "verdict": "partial", "scope": task.cast::<'x'>() } }),
        };
        let mut action = action.as_object()?.clone();
        action.insert("task".to_owned(), json!(task));
        Some((who, from_json(action.into())))
    }

    fn on_handoffs(&mut self) -> Option<(String, Action)> {
        let existing = self.random.choice(self.world.all::<HandoffId>());
        let Some(handoff) = existing else {
            return self.sending();
        };
        if self.one_in(3) {
            return self.sending();
        }
        let receiver = self.mostly(handoff.to.as_ref());
        Some(match self.random.u8(..8) {
            0..=3 => (receiver, samples::accept(&handoff)),
            4 => (receiver, samples::reject(&handoff)),
            5 => (
                receiver,
                samples::complete(&handoff, self.pick([None, Some("cy")])),
            ),
            6 => (
                self.mostly(Some(&handoff.from)),
                samples::withdraw(&handoff),
            ),
            _ => (
                self.mostly(handoff.notify.as_ref()),
                Action::AckHandoff {
                    handoff: handoff.id,
                },
            ),
        })
    }

    fn sending(&mut self) -> Option<(String, Action)> {
        let task = if self.one_in(5) { None } else { self.task() };
        let from = self.mostly(task.as_ref().and_then(Task::holder));
        let to = self.agent();
        if let Some(task) = &task
            && self.one_in(4)
        {
            let to = self.one_in(2).then_some(&*to);
            let rescue = self.world.rescue(&from, to, task.id);
            return Some((from, samples::send(&rescue)));
        }
        let handoff = Handoff {
            moves: !self.one_in(3),
            one_way: self.one_in(5),
            urgency: self.pick([Urgency::Blocking, Urgency::NonBlocking]),
            ..self.world.brief(&from, &to, task.map(|task| task.id))
        };
        Some((from, samples::send(&handoff)))
    }

    fn on_channel(&mut self) -> Option<(String, Action)> {
        let who = self.agent();
        let earlier = self.random.choice(self.world.all::<MessageId>());
        let receiver = self.mostly(earlier.as_ref().and_then(|message| message.to.as_ref()));
        Some(match self.random.u8(..8) {
            0 => (
                who,
                Action::Join {
                    session: None,
                    place: None,
                },
            ),
            1 => (
                who,
                Action::Report {
                    availability: Availability::Unavailable,
                    note: None,
                },
            ),
            2 => (
                receiver,
                Action::Ack {
                    message: earlier?.id,
                },
            ),
            3 | 4 => (
                receiver,
                Action::Attest {
                    message: earlier?.id,
                },
            ),
            _ => {
                let kind = self.pick([
                    MessageKind::Nudge,
                    MessageKind::Question,
                    MessageKind::Challenge,
                    MessageKind::Challenge,
                ]);
                let to = self.pick([None, Some("ann"), Some("bo")]);
                let reply_to = earlier.map(|message| message.id);
                let blocked = self
                    .task()
                    .filter(|_| to.is_some() && kind == MessageKind::Question);
                let who = match &blocked {
                    Some(task) => self.mostly(task.holder()),
                    None => self.pick([who, receiver]),
                };
                let message = Message {
                    reply_to,
                    blocks: blocked.map(|task| task.id),
                    ..self.world.message(kind, &who, to)
                };
                (who, samples::tell(&message))
            }
        })
    }

    fn on_flows(&mut self) -> Option<(String, Action)> {
        let running = self
            .world
            .all::<TaskId>()
            .into_iter()
            .filter(|task| task.running_flow().is_some());
        let running = self.random.choice(running.collect::<Vec<_>>());
        let Some(found) = running else {
            return self.outside_flows();
        };
        if self.one_in(6) {
            return self.outside_flows();
        }
        let active = self.world.view().active_flow(&found).ok()?;
        if active.step.is_gate() || self.one_in(6) {
            return Some(self.ruling(found.id));
        }
        let outcomes: Vec<_> = active
            .outcomes()
            .keys()
            .map(|outcome| outcome.to_string())
            .collect();
        let other = self.random.choice(&outcomes)?;
        let outcome = self.pick([outcomes[0].as_str(), &outcomes[0], other, "blocked"]);
        let by = Box::new(self.world.advance(found.id, outcome));
        Some((
            self.mostly(active.flow.holder()),
            Action::Advance { task: found.id, by },
        ))
    }

    fn outside_flows(&mut self) -> Option<(String, Action)> {
        let found = self.task()?;
        if self.one_in(5) {
            return Some(self.ruling(found.id));
        }
        let workflow = self.pick([
            gated_workflow(false),
            gated_workflow(true),
            review_workflow(),
        ]);
        let (dev, lander) = (self.agent(), self.agent());
        let mut start = self.world.start(found.id, workflow, &dev, &lander);
        if let Action::StartFlow { flow, .. } = &mut start {
            flow.sprint = self
                .world
                .all::<SprintKey>()
                .pop()
                .map(|sprint| sprint.name);
        }
        Some((self.mostly(found.holder()), start))
    }

    fn ruling(&mut self, task: TaskId) -> (String, Action) {
        let who = if self.one_in(4) {
            self.agent()
        } else {
            USER.to_owned()
        };
        let quote = self.pick([None, None, Some("Ship it")]);
        (
            who,
            self.pick([
                samples::approve(task, quote),
                samples::approve(task, None),
                samples::deny(task),
            ]),
        )
    }

    fn on_definitions(&mut self) -> Option<(String, Action)> {
        let who = self.agent();
        let label = EffortLabel {
            task: self.task().map(|task| task.id),
            ..EffortLabel::default()
        };
        let action = match self.random.u8(..9) {
            7 | 8 => {
                let done = self.pick(POLICIES);
                set_policy(self.world, done)
            }
            0 => from_json(json!({ "op": "add-template", "template":
                { "name": "own", "fields": [{ "label": self.pick(["This", "That"]) }] } })),
            1 => Action::AddWorkflow {
                workflow: Box::new(gated_workflow(self.random.bool())),
                replaces: None,
            },
            2 => samples::open_sprint(self.pick(["s1", "s2"])),
            3 => Action::CloseSprint {
                sprint: parse(self.pick(["s1", "s2"])),
                retrospective: parse("Fine"),
            },
            4 => {
                let usage = Usage {
                    unsplit: Tokens(10),
                    ..Usage::default()
                };
                let effort = Effort {
                    label,
                    ..Effort::new(self.world.id(), actor(&who), self.world.now, usage)
                };
                Action::RecordEffort {
                    effort: Box::new(effort),
                }
            }
            5 => Action::LabelEffort {
                effort: self.random.choice(self.world.keys::<EffortId>())?,
                label: label.into(),
            },
            _ => Action::DropConflict {
                conflict: self
                    .random
                    .choice(self.world.keys::<EventId>())
                    .unwrap_or(self.world.id()),
            },
        };
        Some((who, action))
    }

    fn on_whole_records(&mut self) -> Option<Write> {
        let mut records = self.past.view().all_records().unwrap();
        records.retain(|record| !matches!(record, Record::Agent(_) | Record::Conflict(_)));
        if self.random.bool() {
            records.retain(|_| self.random.bool());
        }
        let actions = match self.random.u8(..5) {
            0 if self.one_in(3) => vec![from_json(json!({ "op": "redact", "records": ["t"] }))],
            0 => vec![self.world.purge()],
            1 => records
                .into_iter()
                .map(|content| Action::Import { content })
                .collect(),
            _ => records
                .into_iter()
                .map(|content| Action::Restore { content })
                .collect(),
        };
        Some((self.agent(), actions))
    }
}
