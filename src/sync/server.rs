//! What a server checks before it lets the ledger move.
//!
//! The checks are invariants on parsed values, not a replay, so that clients of other releases pass. They read
//! only what the push changed.

use std::collections::{BTreeSet, HashSet};

use crate::error::{Error, Result};
use crate::git::{ObjectId, Repo};
use crate::model::workflow::APPROVED;
use crate::model::*;
use crate::store::Ledger;
use crate::store::history::{self, History};
use crate::store::layout::{self, Filed};

/// What the pushed events account for.
#[derive(Default)]
struct Accounts {
    moved: HashSet<TaskId>,
    approved: HashSet<TaskId>,
    /// The text of purges, and of events too new for this release, which vouch for any id that they name.
    mentions: HashSet<String>,
}

impl Accounts {
    fn gather(repo: &Repo, old: Option<ObjectId>, new: ObjectId) -> Result<Self> {
        let mut accounts = Self::default();
        for commit in History::new(repo).only_in(new, old)? {
            for document in history::documents(&commit.change(repo)?) {
                limits::RECORD.check(document.len())?;
                match history::decode_event::<Event>(document).map(|event| event.action) {
                    Ok(Action::Purge { .. }) | Err(_) => {
                        let words = document.split(|c: char| !c.is_ascii_alphanumeric() && c != '-');
                        accounts.mentions.extend(words.filter(|word| word.len() == 12).map(str::to_owned));
                    }
                    Ok(action) => {
                        let approves = matches!(
                            action,
                            Action::Approve { .. } | Action::Import { .. } | Action::Restore { .. }
                        );
                        accounts.approved.extend(action.task().filter(|_| approves));
                        accounts.moved.extend(action.task().filter(|_| action.may_move_task()));
                    }
                }
            }
        }
        Ok(accounts)
    }
}

/// Every reason to refuse moving the ledger from `old` to `new`.
pub fn check(repo: &Repo, old: Option<ObjectId>, new: Option<ObjectId>) -> Result<Vec<String>> {
    let Some(tip) = new else { return Ok(vec!["the ledger cannot be deleted".to_owned()]) };
    let before = Ledger::at(repo, old)?;
    let after = Ledger::at(repo, new)?;
    if let Some(old) = old {
        if !History::new(repo).descends_by_first_parents(tip, old)? {
            return Ok(vec![format!(
                "{old} is not on the first-parent chain of {tip}; run `git handoff sync`"
            )]);
        }
        if before.format().epoch != after.format().epoch {
            return Ok(vec!["the ledger's epoch cannot be changed by a push".to_owned()]);
        }
    }
    let paths = after.paths_changed_since(&before)?;
    let mut push =
        Push { before, after, accounts: Accounts::gather(repo, old, tip)?, paths, faults: Vec::new() };
    for (old, new) in push.records::<'t'>()? {
        push.check_task(old.as_ref(), &new)?;
    }
    push.records::<'h'>()?;
    push.records::<'m'>()?;
    push.records::<'a'>()?;
    push.records::<'f'>()?;
    push.records::<'e'>()?;
    push.check_sizes()?;
    Ok(push.faults)
}

struct Push<'r> {
    before: Ledger<'r>,
    after: Ledger<'r>,
    accounts: Accounts,
    paths: Vec<String>,
    faults: Vec<String>,
}

type Versions<const KIND: char> = (Option<<Id<KIND> as Key>::Record>, <Id<KIND> as Key>::Record);

impl Push<'_> {
    /// The changed records of a kind, old and new. Those that vanished or cannot be read are faults.
    fn records<const KIND: char>(&mut self) -> Result<Vec<Versions<KIND>>>
    where
        Id<KIND>: Filed,
    {
        let ids: BTreeSet<Id<KIND>> = self
            .paths
            .iter()
            .filter(|path| Id::<KIND>::files(path))
            .filter_map(|path| layout::id_at(path))
            .collect();
        let mut records = Vec::new();
        for id in ids {
            let vouched = self.accounts.mentions.contains(&id.to_string());
            match (self.before.find(&id)?, self.after.get(&id)) {
                (old, Ok(Some(new))) => records.push((old, new)),
                (Some(_), Ok(None)) if !vouched => {
                    self.faults.push(format!("{id} would vanish without a purge"))
                }
                (_, Err(Error::Refused(fault))) if !vouched => self.faults.push(fault.to_string()),
                (_, Err(Error::Refused(_)) | Ok(None)) => {}
                (_, Err(error)) => return Err(error),
            }
        }
        Ok(records)
    }

    fn check_task(&mut self, old: Option<&Task>, new: &Task) -> Result<()> {
        let id = new.id;
        if self.accounts.mentions.contains(&id.to_string()) {
            return Ok(());
        }
        if old.and_then(Task::holder) != new.holder() && !self.accounts.moved.contains(&id) {
            self.faults.push(format!("{id} would change owner with no event that accounts for it"));
        }
        let Some(flow) = new.flow.as_ref().filter(|_| !self.accounts.approved.contains(&id)) else {
            return Ok(());
        };
        let old = old.and_then(|task| task.flow.as_ref()).filter(|old| old.started == flow.started);
        let Some(workflow) = self.after.find(&DefinitionKey(flow.definition))? else {
            self.faults.push(format!("{id} would run on a workflow that the ledger does not hold"));
            return Ok(());
        };
        let mut gates = workflow.steps.iter().filter(|step| step.is_gate());
        let passes = gates.any(|gate| {
            let moves = flow.moves.iter().skip(old.map_or(0, |old| old.moves.len()));
            let left = moves
                .filter(|it| it.from == gate.id)
                .map(|it| &*it.outcome == APPROVED)
                .reduce(|a, b| a || b);
            let was_waiting = old.is_some_and(|old| old.step == gate.id && old.ended.is_none());
            left.unwrap_or(was_waiting && (flow.step != gate.id || new.state == TaskState::Completed))
        });
        let gains_approval =
            flow.approval.is_some() && flow.approval.as_ref() != old.and_then(|it| it.approval.as_ref());
        if passes || gains_approval {
            self.faults.push(format!("{id} would pass the user's gate with no approval"));
        }
        Ok(())
    }

    /// Holds files of any kind to the limits, and keeps the records that have no id from vanishing.
    fn check_sizes(&mut self) -> Result<()> {
        let repo = self.after.repo();
        let files = crate::git::Files::new(repo, self.after.commit().map(|commit| commit.tree));
        for path in self.paths.iter().filter(|path| *path != layout::CHANGE) {
            let limit = if EventId::files(path) { EventId::LIMIT } else { limits::RECORD };
            let must_last =
                TemplateKey::files(path) || WorkflowKey::files(path) || DefinitionKey::files(path);
            match files.original(path)?.map(|blob| repo.header(blob)).transpose()?.flatten() {
                Some((_, size)) if size > limit.most as u64 => {
                    self.faults.push(format!("{path} is larger than the limit of {}", limit.stated));
                }
                None if must_last => {
                    self.faults.push(format!("{path} would vanish"));
                }
                _ => {}
            }
        }
        Ok(())
    }
}
