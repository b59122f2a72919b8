//! What the person who runs the agents wants to know after being away.

use std::cmp::Reverse;

use super::attention::{self, Audience, Standing};
use crate::engine::{Answer, Context};
use crate::error::Result;
use crate::model::calendar::Since;
use crate::model::{Doubt, Note, Span, Task, TaskId, Timestamp, Title};
use crate::ops::evidence::audit::completed;
use crate::ops::exchange::joining;
use crate::ops::workflow::spent::{self, Spent};
use crate::store::Ledger;
use crate::warning::Warning;

const USUAL_PERIOD: Span = Span::days(1);

pub struct Digest {
    pub since: Timestamp,
    /// As it is now, however old.
    pub standing: Standing,
    /// Those with doubts first, and then the newest.
    pub finished: Vec<(Task, Vec<Doubt>)>,
    /// Newest first.
    pub decisions: Vec<Decision>,
    pub spent: Spent,
}

pub struct Decision {
    pub task: TaskId,
    pub title: Title,
    pub note: Note,
}

pub fn digest(cx: &Context, since: Option<Since>) -> Result<Answer<Digest>> {
    cx.fetch_first();
    let view = cx.read()?;
    let ledger = &view.ledger;
    cx.warn_all(joining::remote_to_join(cx, ledger).map(Warning::Unjoined));
    let since = since.unwrap_or(Since::Ago(USUAL_PERIOD)).resolve(cx.now());

    let mut finished = Vec::new();
    let mut decided = Vec::new();
    for task in ledger.milestones()? {
        finished.extend((task.finished >= Some(since)).then_some(task.id));
        decided.extend((task.decided >= Some(since)).then_some(task.id));
    }
    let efforts = spent::counted(ledger)?;
    Ok(view.answer(Digest {
        since,
        standing: attention::standing(ledger, &Audience::of_caller(cx, ledger)?, cx.now())?,
        finished: with_doubts(ledger, ledger.find_all(finished)?)?,
        decisions: decisions_of(&ledger.find_all(decided)?, since),
        spent: Spent::of(efforts.iter().filter(|effort| effort.at >= since)),
    }))
}

fn with_doubts(ledger: &Ledger<'_>, tasks: Vec<Task>) -> Result<Vec<(Task, Vec<Doubt>)>> {
    let mut doubts = completed::doubts(ledger, &Vec::from_iter(&tasks))?;
    let mut finished = Vec::new();
    for task in tasks {
        let own = doubts.remove(&task.id).unwrap_or_default();
        finished.push((task, own));
    }
    finished.sort_by_key(|(task, doubts)| (doubts.is_empty(), Reverse((task.closed, task.number))));
    Ok(finished)
}

fn decisions_of(tasks: &[Task], since: Timestamp) -> Vec<Decision> {
    let mut decisions = Vec::new();
    for task in tasks {
        for note in task
            .notes
            .iter()
            .filter(|note| note.decision && note.at >= since)
        {
            decisions.push(Decision {
                task: task.id,
                title: task.title.clone(),
                note: note.clone(),
            });
        }
    }
    decisions.sort_by_key(|decision| decision.note.at);
    decisions.reverse();
    decisions
}
