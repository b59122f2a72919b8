//! All that takes time to find out about one task.

use super::history::{self, Logged};
use crate::engine::Context;
use crate::error::Result;
use crate::model::{Handoff, TaskId};
use crate::ops::evidence::audit::{self, Audit, Scope};
use crate::ops::handoffs::drift::{self, Drift};

/// How many of its events are read.
const RECENT: usize = 10;

pub struct Review {
    pub open_handoffs: Vec<(Handoff, Drift)>,
    pub audits: Vec<Audit>,
    pub history: Vec<Logged>,
}

pub fn review(cx: &Context, task: TaskId) -> Result<Review> {
    let ledger = cx.read()?.ledger;
    let mut open_handoffs = Vec::new();
    for handoff in ledger.find_all(ledger.require(&task)?.open_handoffs().map(|open| open.id))? {
        let drift = drift::drift(cx, &ledger, &handoff)?;
        open_handoffs.push((handoff, drift));
    }
    Ok(Review {
        open_handoffs,
        audits: audit::audit(cx, &Scope::One(task.into()), &|_| ())?.value,
        history: history::events(&ledger, Some(&task.into()), None, RECENT)?,
    })
}
