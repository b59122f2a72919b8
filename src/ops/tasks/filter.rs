//! The part of the plan that a caller asks for, by labels and by a parent.

use serde::Serialize;

use crate::engine::{RecordName, lookup};
use crate::error::Result;
use crate::model::{Label, Selection, Tree};
use crate::store::Ledger;

#[derive(Default, Serialize)]
pub struct Filter {
    pub labels: Vec<Label>,
    pub parent: Option<RecordName>,
}

impl Filter {
    pub fn resolve(&self, ledger: &Ledger<'_>) -> Result<Selection> {
        let mut selection = Selection {
            labels: self.labels.clone(),
            within: None,
        };
        if let Some(name) = &self.parent {
            let top = lookup::task(ledger, name)?.id;
            let backlog = ledger.backlog()?;
            let mut tasks = vec![(top, None)];
            tasks.extend(
                backlog
                    .unfinished()
                    .iter()
                    .map(|task| (task.id, task.parent)),
            );
            for (child, parent) in ledger.completed_children()? {
                tasks.push((child, Some(parent)));
            }
            let tree = Tree::new(tasks);
            selection.within = Some(tree.below(top).iter().map(|node| node.id).collect());
        }
        Ok(selection)
    }
}
