//! The question for the user: finish unfinished work first, or leave it?

use serde_json::{Value, json};

use crate::front::advice::{Adviser, Suggestion};
use crate::front::report::Report;
use crate::front::screen::{Screen, Tone};
use crate::model::Brief;
use crate::model::text::clip;

/// The unfinished work. With none, there is no question.
pub struct Ask<'a> {
    pub tasks: &'a [Brief],
    /// How to record the answer.
    command: Option<String>,
}

impl<'a> Ask<'a> {
    const SHOWN: usize = 3;
    const QUESTION: &'static str = "Finish this unfinished work first, or leave it with its owner?";

    pub fn new(tasks: &'a [Brief], adviser: &dyn Adviser) -> Self {
        Self {
            tasks,
            command: tasks
                .first()
                .map(|first| adviser.suggest(Suggestion::Order(first.id))),
        }
    }

    pub fn report(&self, out: &mut Report) {
        out.set("ask", self.json());
        self.show(&mut out.screen);
    }

    pub fn json(&self) -> Value {
        let Some(answer) = &self.command else {
            return Value::Null;
        };
        let tasks = self.tasks.iter().take(Self::SHOWN).map(|task| {
            let owner = task.owner.as_ref().map(|owner| &owner.name);
            json!({ "id": task.id, "title": clip(&task.title, 60), "owner": owner })
        });
        let tasks = Value::from_iter(tasks);
        json!({
            "question": Self::QUESTION,
            "tasks": tasks,
            "total": self.tasks.len(),
            "answer": answer,
        })
    }

    pub fn show(&self, screen: &mut Screen) {
        let Some(command) = &self.command else { return };
        screen.heading(format!("Ask the user: {}", Self::QUESTION));
        let row = |task: &Brief| {
            vec![
                Tone::Id.of(task.id),
                Tone::Name.maybe(task.owner.as_ref().map(|owner| &owner.name)),
                Tone::Plain.of(clip(&task.title, 60)),
            ]
        };
        screen.table("  ", self.tasks.iter().take(Self::SHOWN).map(row));
        let more = match self.tasks.len().saturating_sub(Self::SHOWN) {
            0 => String::new(),
            more => format!("And {more} more. "),
        };
        screen.line([Tone::Faint.of(format!("  {more}Record the answer: {command}"))]);
    }
}
