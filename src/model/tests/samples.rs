//! Short ways to write the actions and values of a test.

use serde_json::{Value, json};

use crate::model::workflow::Workflow;
use crate::model::{
    Action, Actor, DonePolicy, Edit, Handoff, Id, Message, Proof, Span, Sprint, Step, Task, TaskId,
};

pub const START: &str = "2026-01-01T00:00:00Z";

pub fn parse<T: std::str::FromStr<Err: std::fmt::Debug>>(text: &str) -> T {
    text.parse().unwrap()
}

pub fn from_json<T: serde::de::DeserializeOwned>(value: Value) -> T {
    serde_json::from_value(value).unwrap()
}

pub fn actor(name: &str) -> Actor {
    Actor::named(parse(name))
}

pub fn with_paths(paths: &[&str]) -> Edit {
    Edit {
        paths: paths.iter().map(|path| parse(path)).collect(),
        ..Edit::default()
    }
}

pub fn with_steps(steps: &[&str]) -> Edit {
    let step = |text: &&str| Step::new(Id::derived(&[text]), parse(text));
    Edit {
        steps: steps.iter().map(step).collect(),
        ..Edit::default()
    }
}

pub fn needing(task: TaskId) -> Edit {
    Edit {
        needs: vec![task],
        ..Edit::default()
    }
}

pub fn aliased(alias: &str) -> Edit {
    Edit {
        alias: Some(parse(alias)),
        ..Edit::default()
    }
}

pub fn claim(task: TaskId) -> Action {
    Action::Claim { task, lease: None }
}

pub fn claim_for(task: TaskId, hours: u64) -> Action {
    Action::Claim {
        task,
        lease: Some(Span::hours(hours)),
    }
}

pub fn note(task: TaskId) -> Action {
    Action::Note {
        task,
        decision: false,
        text: parse("A note"),
    }
}

pub fn done(task: TaskId) -> Action {
    Action::Done {
        task,
        superseded: None,
    }
}

/// The proof of a client to which git showed that the task meets a policy.
pub fn proof(task: &Task, meets: DonePolicy) -> Proof {
    from_json(json!({ "meets": meets, "of": task.evidence_sum() }))
}

pub fn defer(task: TaskId) -> Action {
    Action::Defer {
        task,
        reason: None,
        until: None,
    }
}

pub fn approve(task: TaskId, quote: Option<&str>) -> Action {
    Action::Approve {
        task,
        commit: Some(parse(&"a".repeat(40))),
        quote: quote.map(parse),
        signature: None,
    }
}

pub fn deny(task: TaskId) -> Action {
    Action::Deny {
        task,
        reason: parse("Too slow"),
        quote: None,
    }
}

pub fn accept(handoff: &Handoff) -> Action {
    Action::Accept {
        handoff: handoff.id,
        task: handoff.task.or(Some(handoff.id.cast())),
        place: None,
    }
}

pub fn reject(handoff: &Handoff) -> Action {
    Action::Reject {
        handoff: handoff.id,
        task: handoff.task,
        place: None,
        reason: parse("Busy"),
    }
}

pub fn withdraw(handoff: &Handoff) -> Action {
    Action::Withdraw {
        handoff: handoff.id,
        task: handoff.task,
    }
}

pub fn complete(handoff: &Handoff, to: Option<&str>) -> Action {
    let answer = from_json(json!([{ "name": "result", "label": "Result", "text": "success" }]));
    Action::Complete {
        handoff: handoff.id,
        task: handoff.task,
        place: None,
        to: to.map(actor),
        answer,
    }
}

pub fn send(handoff: &Handoff) -> Action {
    Action::Send {
        handoff: Box::new(handoff.clone()),
    }
}

pub fn tell(message: &Message) -> Action {
    Action::Tell {
        message: Box::new(message.clone()),
    }
}

pub fn open_sprint(name: &str) -> Action {
    let sprint: Sprint =
        from_json(json!({ "name": name, "branch": "int/s", "base": "main", "opened": START }));
    Action::OpenSprint {
        sprint: Box::new(sprint),
    }
}

/// `dev` works, the user approves, and `lander` lands and then tidies up.
pub fn gated_workflow(relay: bool) -> Workflow {
    from_json(
        json!({ "name": "gated", "roles": ["dev", "lander"], "relay": relay, "steps": [
            { "id": "work", "role": "dev", "work": "", "sets": "testing",
              "then": { "complete": "gate", "rejected": "deferred", "skipped": "completed" } },
            { "id": "gate", "role": "user", "work": "",
              "then": { "approved": "land", "denied": "work" } },
            { "id": "land", "role": "lander", "work": "", "then": { "complete": "tidy" } },
            { "id": "tidy", "role": "lander", "work": "", "then": { "complete": "completed" } },
        ]}),
    )
}

/// `dev` writes and `lander` reviews, with no gate.
pub fn review_workflow() -> Workflow {
    from_json(
        json!({ "name": "review", "roles": ["dev", "lander"], "steps": [
            { "id": "write", "role": "dev", "work": "", "sets": "in_progress",
              "then": { "complete": "review" } },
            { "id": "review", "role": "lander", "work": "",
              "then": { "approved": "completed", "changes-requested": "write",
                        "rejected": "deferred" } },
        ]}),
    )
}
