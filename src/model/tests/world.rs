//! A ledger in memory with a clock.

use serde_json::json;

use super::samples::{START, actor, claim, from_json, gated_workflow, parse, send};
use crate::model::invariants::{self, Accounts, Violation};
use crate::model::rules::{self, Omission, Outcome};
use crate::model::workflow::Workflow;
use crate::model::{
    Action, Advance, Case, Conflict, DonePolicy, Draft, Edit, Effort, EffortId, Event, EventId,
    Flow, Gate, Handoff, HandoffId, Id, InboxItem, InboxKey, Key, Mailbox, Memory, Message,
    MessageId, MessageKind, Purged, Record, Refusal, Span, SprintKey, State, Task, TaskId,
    Timestamp, Tokens, Usage,
};

#[derive(Clone)]
pub struct World {
    pub ledger: Memory,
    /// The events that applied here, in the order of the writes that made them.
    pub log: Vec<Vec<Event>>,
    pub now: Timestamp,
    ids: fastrand::Rng,
}

impl World {
    pub fn new() -> Self {
        Self {
            ledger: Memory::default(),
            log: Vec::new(),
            now: parse(START),
            ids: fastrand::Rng::with_seed(1),
        }
    }

    /// Another clone, which has all of this one's records and none of its own yet.
    pub fn fork(&mut self) -> Self {
        Self {
            ledger: self.ledger.clone(),
            log: Vec::new(),
            now: self.now,
            ids: self.ids.fork(),
        }
    }

    /// Replays what a fork has written, as a sync does.
    pub fn merge(&mut self, fork: &Self) {
        for events in &fork.log {
            self.replay(events);
        }
        self.now = self.now.max(fork.now);
    }

    pub fn replay(&mut self, events: &[Event]) {
        rules::apply_or_set_aside(&mut self.ledger, events).unwrap();
        self.log.push(events.to_vec());
    }

    pub fn wait(&mut self, minutes: u64) {
        self.now = self.now.after(Span::minutes(minutes));
    }

    pub fn id<const KIND: char>(&mut self) -> Id<KIND> {
        Id::from_bits(self.ids.u64(..))
    }

    /// An event as a client would make it, after `adjust` has set its flags.
    pub fn event(&mut self, who: &str, action: Action, adjust: impl FnOnce(&mut Event)) -> Event {
        let mut event = Event::new(self.id(), self.now, actor(who), action);
        adjust(&mut event);
        rules::prepare(&self.ledger, &mut event).unwrap();
        event
    }

    /// Applies the events of one write, all or none, and returns what was left out of records.
    pub fn write(&mut self, events: Vec<Event>) -> Result<Vec<Omission>, Refusal> {
        let mut ledger = self.ledger.clone();
        let mut omissions = Vec::new();
        for outcome in rules::apply(&mut ledger, &events).unwrap() {
            match outcome {
                Outcome::Applied(omitted) => omissions.extend(omitted),
                Outcome::Refused(refusal) => return Err(refusal),
            }
        }
        self.ledger = ledger;
        self.log.push(events);
        Ok(omissions)
    }

    pub fn try_with(
        &mut self,
        who: &str,
        action: Action,
        adjust: impl FnOnce(&mut Event),
    ) -> Result<(), Refusal> {
        let event = self.event(who, action, adjust);
        assert_eq!(self.write(vec![event])?, []);
        Ok(())
    }

    #[track_caller]
    pub fn does(&mut self, who: &str, action: Action) {
        self.try_with(who, action, |_| ()).unwrap();
    }

    #[track_caller]
    pub fn forces(&mut self, who: &str, action: Action) {
        self.try_with(who, action, |event| {
            event.forced = Some(parse("the reason"))
        })
        .unwrap();
    }

    /// Checks that the action is refused with these words.
    #[track_caller]
    pub fn refuses(&mut self, who: &str, action: Action, words: &str) {
        let refusal = self.try_with(who, action, |_| ()).unwrap_err().to_string();
        assert!(refusal.contains(words), "{words:?} is not in {refusal:?}");
    }

    pub fn write_all(&mut self, who: &str, actions: Vec<Action>) -> Result<Vec<Omission>, Refusal> {
        let events = actions
            .into_iter()
            .map(|action| self.event(who, action, |_| ()))
            .collect();
        self.write(events)
    }

    pub fn addition(&mut self, with: Edit) -> (TaskId, Action) {
        let task = self.id();
        (
            task,
            Action::Add {
                task,
                title: parse("A task"),
                head: None,
                with: Box::new(with),
            },
        )
    }

    pub fn add(&mut self, with: Edit) -> TaskId {
        let (task, action) = self.addition(with);
        self.does("lead", action);
        task
    }

    pub fn add_for(&mut self, owner: &str, with: Edit) -> TaskId {
        let task = self.add(with);
        self.does(owner, claim(task));
        task
    }

    /// A handoff that would move its task. It is not sent yet.
    pub fn brief(&mut self, from: &str, to: &str, task: Option<TaskId>) -> Handoff {
        let id: HandoffId = self.id();
        from_json(json!({
            "id": id, "title": "A handoff", "template": "brief", "state": "sent",
            "from": actor(from), "to": actor(to), "task": task, "urgency": "non-blocking",
            "moves": true, "sent": self.now, "rev": id.cast::<'e'>(),
            "fields": [{ "name": "goal", "label": "Goal", "text": "Finish it" }],
        }))
    }

    pub fn request(&mut self, from: &str, to: &str, task: Option<TaskId>) -> Handoff {
        Handoff {
            moves: false,
            ..self.brief(from, to, task)
        }
    }

    pub fn rescue(&mut self, from: &str, to: Option<&str>, task: TaskId) -> Handoff {
        Handoff {
            rescue: true,
            of_claim: self.task(task).owner.map(|claim| claim.id),
            one_way: true,
            moves: to.is_some(),
            to: to.map(actor),
            ..self.brief(from, from, Some(task))
        }
    }

    pub fn sends(&mut self, handoff: Handoff) -> Handoff {
        self.does(&handoff.from.name, send(&handoff));
        handoff
    }

    pub fn sends_brief(&mut self, from: &str, to: &str, task: TaskId) -> Handoff {
        let brief = self.brief(from, to, Some(task));
        self.sends(brief)
    }

    pub fn sends_request(&mut self, from: &str, to: &str, task: TaskId) -> Handoff {
        let request = self.request(from, to, Some(task));
        self.sends(request)
    }

    pub fn message(&mut self, kind: MessageKind, from: &str, to: Option<&str>) -> Message {
        Message::new(
            self.id(),
            kind,
            actor(from),
            to.map(actor),
            self.now,
            parse("Hello"),
        )
    }

    pub fn start(&self, task: TaskId, workflow: Workflow, dev: &str, lander: &str) -> Action {
        let roles = [(parse("dev"), actor(dev)), (parse("lander"), actor(lander))].into();
        let flow = Flow {
            base: Some(parse("main")),
            ..Flow::new(&workflow, roles, self.now)
        };
        Action::StartFlow {
            task,
            flow: Box::new(flow),
            workflow: Box::new(workflow),
        }
    }

    /// Leaves the task's step, with a handoff where the next step is another agent's.
    pub fn advance(&mut self, task: TaskId, outcome: &str) -> Advance {
        let active = self.view().active_flow(&self.task(task)).unwrap();
        let mut advance = Advance::new(&active.flow, parse(outcome));
        if let (Ok(target), Some(from)) = (active.target(&advance.outcome), active.flow.holder())
            && let Some(to) = active.receiver(target, from)
        {
            advance.handoff = Some(Handoff {
                in_flow: true,
                ..self.brief(&from.name, &to.name, Some(task))
            });
        }
        advance
    }

    #[track_caller]
    pub fn advances(&mut self, who: &str, task: TaskId, outcome: &str) {
        let by = Box::new(self.advance(task, outcome));
        self.does(who, Action::Advance { task, by });
    }

    /// A task of ann's on the branch `work` that waits for the user, and that bo would land.
    pub fn add_at_gate(&mut self, relay: bool) -> TaskId {
        let task = self.add(Edit {
            branch: Some(parse("work")),
            ..Edit::default()
        });
        self.does("ann", self.start(task, gated_workflow(relay), "ann", "bo"));
        self.advances("ann", task, "complete");
        task
    }

    pub fn purge(&self) -> Action {
        let view = self.view();
        let records = Purged {
            tasks: view
                .all::<TaskId>()
                .unwrap()
                .into_iter()
                .map(|(id, task)| (id, task.rev))
                .collect(),
            handoffs: self.keys(),
            messages: self.keys(),
            efforts: self.keys(),
            sprints: self
                .all::<SprintKey>()
                .into_iter()
                .map(|sprint| sprint.name)
                .collect(),
            ..Purged::default()
        };
        Action::Purge {
            records: Box::new(records),
        }
    }

    /// The action that would put a task back as it is now.
    pub fn restoration(&self, task: TaskId) -> Action {
        Action::Restore {
            content: Record::Task(Box::new(self.task(task))),
        }
    }

    pub fn view(&self) -> Draft<'_> {
        Draft::new(&self.ledger)
    }

    pub fn get<K: Key>(&self, key: K) -> Option<K::Record> {
        self.view().get(&key).unwrap()
    }

    pub fn keys<K: Key>(&self) -> Vec<K> {
        K::table(&self.ledger).keys().unwrap()
    }

    pub fn all<K: Key>(&self) -> Vec<K::Record> {
        self.view()
            .all::<K>()
            .unwrap()
            .into_iter()
            .map(|(_, record)| record)
            .collect()
    }

    pub fn task(&self, id: TaskId) -> Task {
        self.get(id).unwrap()
    }

    pub fn stored(&self, handoff: &Handoff) -> Handoff {
        self.get(handoff.id).unwrap()
    }

    pub fn gate(&self, task: TaskId) -> Gate {
        self.view().gate(task).unwrap().unwrap()
    }

    /// The owner's name, or an empty text.
    pub fn owner(&self, task: TaskId) -> String {
        self.task(task)
            .holder()
            .map(|owner| owner.name.to_string())
            .unwrap_or_default()
    }

    pub fn conflicts(&self) -> Vec<Conflict> {
        self.all::<EventId>()
    }

    pub fn inbox(&self, who: &str) -> Vec<InboxItem> {
        let own = self
            .keys::<InboxKey>()
            .into_iter()
            .filter(|key| key.mailbox == Mailbox::Of(actor(who).id));
        own.map(|key| key.item).collect()
    }

    /// The texts of the notices for `who`, oldest first.
    pub fn notices(&self, who: &str) -> Vec<String> {
        let mut notices = self.all::<MessageId>();
        notices.retain(|message| {
            message.kind == MessageKind::Notice && message.to == Some(actor(who))
        });
        notices.sort_by_key(|message| message.number);
        notices
            .into_iter()
            .map(|message| message.text.to_string())
            .collect()
    }

    #[track_caller]
    pub fn was_told(&self, who: &str, words: &str) {
        let notices = self.notices(who);
        assert!(
            notices.iter().any(|text| text.contains(words)),
            "{words:?} is not in {notices:?}"
        );
    }

    /// Changes records behind the rules' back, as an edit by hand or release 0.1 could.
    pub fn tamper(&mut self, change: impl FnOnce(&mut Draft<'_>)) {
        let mut draft = self.view();
        change(&mut draft);
        let changes = draft.into_changes();
        State::save(&mut self.ledger, changes).unwrap();
    }

    pub fn tamper_with(&mut self, task: TaskId, change: impl FnOnce(&mut Task)) {
        self.tamper(|draft| draft.update(task, change).unwrap());
    }

    /// What `doctor` would find.
    pub fn violations(&self) -> Vec<Violation> {
        let nothing = Memory::default();
        let whole = Draft::with(&nothing, self.ledger.everything());
        invariants::check_records(&whole, self.now, Case::Sensitive).unwrap()
    }

    /// What a server that stands at `server` would say to a push of this clone, whose log must
    /// hold just the events that the server lacks.
    pub fn push_to(&self, server: &Self) -> Vec<Violation> {
        let mut accounts = Accounts::default();
        for event in self.log.iter().flatten() {
            accounts.add(event);
        }
        let draft = Draft::with(&server.ledger, self.ledger.everything());
        invariants::check_push(&draft, &accounts, self.now, Case::Sensitive).unwrap()
    }
}

pub fn set_policy(world: &World, done: DonePolicy) -> Action {
    let replaces = world.view().done_policy().unwrap();
    Action::SetPolicy { done, replaces }
}

/// A task that ann writes and bo reviews.
pub fn started(world: &mut World, with: Edit, workflow: Workflow) -> TaskId {
    let task = world.add(with);
    world.does("lead", world.start(task, workflow, "ann", "bo"));
    task
}

pub fn effort(world: &World, id: EffortId, tokens: u64) -> Effort {
    Effort::new(
        id,
        actor("ann"),
        world.now,
        Usage {
            unsplit: Tokens(tokens),
            ..Usage::default()
        },
    )
}
