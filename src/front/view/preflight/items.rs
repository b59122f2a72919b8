//! Each kind of record as an item of the preflight.

use std::borrow::Cow;

use serde_json::json;

use super::budget::Item;
use crate::front::advice::{Adviser, Suggestion};
use crate::front::screen::Tone;
use crate::front::view::{channel, handoff, task_row};
use crate::model::text::clip;
use crate::model::{Backlog, Brief, Conflict, Handoff, Message, Step, Task, Timestamp};
use crate::ops::workflow::guidance::Guidance;
use crate::warning::Warning;

#[derive(Clone, Copy)]
pub struct Items<'a> {
    pub backlog: &'a Backlog,
    pub adviser: &'a dyn Adviser,
    pub now: Timestamp,
    /// There is no budget, so nothing is clipped.
    pub whole: bool,
    pub as_json: bool,
}

impl Items<'_> {
    pub fn clip(self, text: &str, most: usize) -> Cow<'_, str> {
        if self.whole {
            text.into()
        } else {
            clip(text, most)
        }
    }

    pub fn task(self, task: &Brief) -> Item {
        let title = self.clip(&task.title, 100);
        let owner = task.owner.as_ref().map(|owner| &owner.name);
        let json = json!({
            "id": task.id,
            "alias": task.alias,
            "title": title,
            "state": task.state,
            "owner": owner,
        });
        Item::row(
            json,
            task_row::Row::new(task, self.backlog.wait(task)).cells(),
        )
        .ending_in(&title)
    }

    /// One of the caller's tasks in about `room` characters, and how many of its steps that leaves
    /// out.
    pub fn own_task(self, task: &Task, guidance: Option<&Guidance>, room: usize) -> (Item, usize) {
        /// For the keys that are added last.
        const KEYS: usize = 50;
        let mut item = self.task(&Brief::from(task));
        let next = task
            .next_action
            .as_deref()
            .map(|text| self.clip(text, (room / 4).clamp(40, 400)));
        if let Some(Guidance {
            step, role, work, ..
        }) = guidance
        {
            let work = self.clip(work, 120);
            let ask = self.adviser.suggest(Suggestion::FlowNext(task.id));
            item.json["flow"] = json!({ "step": step, "role": role, "work": work, "next": ask });
            item.details
                .say(format!("    Step {step} ({role}): {work} See `{ask}`."));
        }
        let used = item.json.to_string().len()
            + KEYS
            + next.as_ref().map_or(0, |next| next.chars().count());
        let steps = self.steps(&task.steps, room.saturating_sub(used));
        for (n, done, text) in &steps {
            item.details.say(format!(
                "    {n} [{}] {text}",
                if *done { 'x' } else { ' ' }
            ));
        }
        if let Some(next) = &next {
            item.details.say(format!("    Next: {next}"));
        }
        item.json["mine"] = json!(true);
        item.json["next_action"] = json!(next);
        item.json["steps"] = steps
            .iter()
            .map(|(n, done, text)| json!({ "n": n, "text": text, "done": done }))
            .collect();
        (item, task.steps.len() - steps.len())
    }

    /// The position, state and text of the steps that fit. Those that are still to do matter most.
    fn steps(self, steps: &[Step], room: usize) -> Vec<(usize, bool, Cow<'_, str>)> {
        let frame = if self.as_json { 32 } else { 14 };
        let mut steps: Vec<_> = (1..)
            .zip(steps)
            .map(|(n, step)| (n, step.done, self.clip(&step.text, 160)))
            .collect();
        steps.sort_by_key(|(_, done, _)| *done);
        let mut used = 0;
        steps.retain(|(_, _, text)| {
            used += text.chars().count() + frame;
            used <= room
        });
        steps.sort_by_key(|(n, ..)| *n);
        steps
    }

    pub fn handoff(self, handoff: &Handoff) -> Item {
        let title = self.clip(&handoff.title, 80);
        let json = json!({
            "id": handoff.id,
            "from": handoff.from.name,
            "state": handoff.state,
            "urgency": handoff.urgency,
            "task": handoff.task,
            "title": title,
        });
        Item::row(json, handoff::cells(handoff, self.now)).ending_in(&title)
    }

    pub fn message(self, message: &Message) -> Item {
        let text = self.clip(&message.text, 160);
        let json = json!({ "id": message.id, "from": message.from.name, "text": text });
        Item::row(json, channel::message_cells(message, self.now)).ending_in(&format!("> {text}"))
    }

    pub fn conflict(self, conflict: &Conflict) -> Item {
        let reason = self.clip(&conflict.reason, 160);
        let cells = vec![
            Tone::Id.of(conflict.event.id),
            Tone::Bad.of("conflict"),
            Tone::Plain.of(&reason),
        ];
        Item::row(json!({ "id": conflict.event.id, "reason": reason }), cells)
    }

    pub fn problem(self, problem: &Warning) -> Item {
        let problem = self.adviser.word_warning(problem);
        let problem = self.clip(&problem, 240);
        Item::row(json!(problem), vec![Tone::Bad.of(problem)])
    }
}

impl Item {
    /// The same with other text in its last cell.
    fn ending_in(mut self, text: &str) -> Self {
        self.cells.pop();
        self.cells.push(Tone::Plain.of(text));
        self
    }
}
