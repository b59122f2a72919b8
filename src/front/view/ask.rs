//! The question for the user: finish unfinished work first, or leave it?

use serde_json::{Value, json};

use crate::error::Result;
use crate::front::report::Report;
use crate::front::screen::{Screen, Tone};
use crate::model::text::clip;
use crate::model::{Brief, TaskId, Timestamp};
use crate::ops::{Written, ownership};

/// The unfinished work. With none, there is no question.
pub struct Ask<'a>(pub &'a [Brief]);

impl Ask<'_> {
    const SHOWN: usize = 3;
    const QUESTION: &'static str = "Finish this unfinished work first, or leave it with its owner?";

    fn command(&self) -> Option<String> {
        self.0
            .first()
            .map(|first| format!("git handoff order {0}, or git handoff order --leave {0}", first.id))
    }

    pub fn json(&self) -> Value {
        let Some(answer) = self.command() else { return Value::Null };
        let tasks = self.0.iter().take(Self::SHOWN).map(|task| {
            let owner = task.owner.as_ref().map(|owner| &owner.name);
            json!({ "id": task.id, "title": clip(&task.title, 60), "owner": owner })
        });
        let tasks = Value::from_iter(tasks);
        json!({ "question": Self::QUESTION, "tasks": tasks, "total": self.0.len(), "answer": answer })
    }

    pub fn show(&self, screen: &mut Screen) {
        let Some(command) = self.command() else { return };
        screen.heading(format!("Ask the user: {}", Self::QUESTION));
        let row = |it: &Brief| {
            vec![
                Tone::Id.of(it.id),
                Tone::Name.maybe(it.owner.as_ref().map(|it| &it.name)),
                Tone::Plain.of(clip(&it.title, 60)),
            ]
        };
        screen.table("  ", self.0.iter().take(Self::SHOWN).map(row));
        let more = match self.0.len().saturating_sub(Self::SHOWN) {
            0 => String::new(),
            more => format!("And {more} more. "),
        };
        screen.line([Tone::Faint.of(format!("  {more}Record the answer: {command}"))]);
    }
}

/// Adds the question to the result of starting a task.
pub fn after_starting(out: &mut Report, written: &Written<'_, TaskId>, now: Timestamp) -> Result<()> {
    let undecided = ownership::undecided(&written.ledger, &written.actor, Some(written.value), now)?;
    out.set("ask", Ask(&undecided).json());
    Ask(&undecided).show(&mut out.screen);
    Ok(())
}
