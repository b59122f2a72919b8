//! Recording what work cost, from figures or from a transcript, and counting each token once.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use serde::Serialize;

use super::{Context, Reach, Tx, Written, fresh, names, sprint};
use crate::error::{Code, Error, Result};
use crate::harness::transcript::{Response, Transcript};
use crate::model::*;
use crate::store::Ledger;

/// The responses in one record, which keeps it well under the limit.
const PER_RECORD: usize = 50_000;
/// A longer gap before a response is the agent waiting for a person.
const LONGEST_PAUSE: Span = Span::minutes(30);

/// An [`EffortLabel`] as it was typed.
#[derive(Default, Serialize)]
pub struct Label {
    pub task: Option<String>,
    pub sprint: Option<Name>,
    pub role: Option<Slug>,
}

impl Label {
    /// What is not given follows from the task's workflow.
    fn resolve(&self, tx: &Tx<'_>) -> Result<EffortLabel> {
        let task = self.task.as_deref().map(|name| tx.task(name)).transpose()?;
        let flow = task.as_ref().and_then(|task| task.flow.as_ref());
        let sprint = self
            .sprint
            .as_ref()
            .map(|name| sprint::find(&tx.ledger, name))
            .transpose()?
            .map(|sprint| sprint.name);
        let own_role = flow
            .and_then(|flow| flow.roles.iter().find(|(_, holder)| **holder == tx.actor))
            .map(|(role, _)| role);
        let sprint = sprint.or(flow.and_then(|flow| flow.sprint.clone()));
        let role = self.role.as_ref().or(own_role).cloned();
        Ok(EffortLabel { task: task.map(|task| task.id), sprint, role })
    }
}

#[derive(Default, Serialize)]
pub struct Figures {
    pub usage: Usage,
    pub duration: Option<Span>,
    pub agent: Option<Name>,
    pub model: Option<Name>,
}

pub fn record<'r>(cx: &'r Context, label: &Label, figures: &Figures) -> Result<Written<'r, Vec<EffortId>>> {
    cx.write(Reach::Local, &("effort", label, figures), |tx| {
        let label = label.resolve(tx)?;
        let agent = figures.agent.clone();
        let model = figures.model.clone();
        let duration = figures.duration;
        let effort = Effort {
            label,
            agent,
            model,
            duration,
            ..Effort::new(fresh(), tx.actor.clone(), tx.now, figures.usage)
        };
        let id = effort.id;
        tx.emit(Action::RecordEffort { effort: Box::new(effort) }).map(|()| vec![id])
    })
}

/// Records the responses of a transcript that the ledger has not counted yet, one record for each model.
pub fn record_transcript<'r>(
    cx: &'r Context,
    label: &Label,
    path: &Path,
    agent: Option<&Name>,
) -> Result<Written<'r, Vec<EffortId>>> {
    let transcript =
        std::fs::File::open(path).and_then(|file| Transcript::read(std::io::BufReader::new(file)));
    let transcript = transcript.map_err(Error::at(path))?;
    if transcript.responses.is_empty() {
        let hint = "give a Claude Code or Codex transcript (.jsonl), or figures with --tokens";
        return Err(Code::Invalid.error(format!("{} holds no token counts", path.display()), hint));
    }
    cx.write(Reach::Local, &("effort", label, path), |tx| {
        let label = label.resolve(tx)?;
        let recorded = tx.ledger.all::<EffortId>()?;
        let known: HashSet<Sum> = recorded.iter().flat_map(Effort::responses).collect();
        let mut by_model: BTreeMap<Option<&Name>, Vec<(&Sum, &Response)>> = BTreeMap::new();
        for (id, response) in transcript.responses.iter().filter(|(id, _)| !known.contains(id)) {
            by_model.entry(transcript.model(response)).or_default().push((id, response));
        }
        let mut ids = Vec::new();
        for effort in recorded.iter().filter_map(|effort| fuller(effort, &transcript)) {
            ids.push(effort.id);
            tx.emit(Action::RecordEffort { effort: Box::new(effort) })?;
        }
        for (model, responses) in
            by_model.iter().flat_map(|(model, all)| all.chunks(PER_RECORD).map(move |it| (model, it)))
        {
            let pauses = responses
                .iter()
                .filter_map(|(_, it)| Some(it.at?.since(it.after?)))
                .filter(|it| *it <= LONGEST_PAUSE);
            let effort = Effort {
                label: label.clone(),
                agent: agent.or(transcript.agent.as_ref()).cloned(),
                model: model.cloned(),
                duration: Some(Span(pauses.map(|pause| pause.0).sum())),
                responses: Some(responses.iter().map(|(id, _)| id.body()).collect()),
                ..Effort::new(
                    responses[0].0.cast(),
                    tx.actor.clone(),
                    tx.now,
                    responses.iter().map(|(_, it)| it.usage).sum(),
                )
            };
            ids.push(effort.id);
            tx.emit(Action::RecordEffort { effort: Box::new(effort) })?;
        }
        if ids.is_empty() {
            cx.warn(format!("{} was already counted", path.display()));
        }
        Ok(ids)
    })
}

/// The effort as the transcript now has it, if it was recorded while one of its responses was being written.
fn fuller(effort: &Effort, transcript: &Transcript) -> Option<Effort> {
    let usage: Usage =
        effort.responses().map(|id| Some(transcript.responses.get(&id)?.usage)).sum::<Option<_>>()?;
    (usage.total() > effort.usage.total()).then(|| Effort { usage: usage.into(), ..effort.clone() })
}

/// Labels the effort with this id or of this agent or, with no name, all that has no task yet.
pub fn label<'r>(cx: &'r Context, name: Option<&str>, label: &Label) -> Result<Written<'r, Vec<EffortId>>> {
    cx.write(Reach::Local, &("effort label", name, label), |tx| {
        let named = |effort: &Effort| match name {
            Some(name) => {
                effort.agent.as_deref() == Some(name)
                    || name.len() > 2 && effort.id.to_string().starts_with(name)
            }
            None => effort.label.task.is_none(),
        };
        let ids: Vec<_> =
            tx.ledger.all::<EffortId>()?.into_iter().filter(named).map(|effort| effort.id).collect();
        if ids.is_empty() {
            return Err(names::EFFORT.not_found(name.unwrap_or("unattributed")));
        }
        let label = EffortLabel { role: label.role.clone(), ..label.resolve(tx)? };
        for effort in &ids {
            tx.emit(Action::LabelEffort { effort: *effort, label: label.clone().into() })?;
        }
        Ok(ids)
    })
}

/// All effort, less the figures stated in handoffs where a transcript gives the real ones.
pub fn counted(ledger: &Ledger<'_>) -> Result<Vec<Effort>> {
    let mut efforts = ledger.all::<EffortId>()?;
    let measured = efforts
        .iter()
        .filter(|it| it.responses.is_some())
        .filter_map(|it| Some((it.agent.clone()?, it.label.task)));
    let measured: HashSet<_> = measured.collect();
    efforts.retain(|it| {
        !(it.stated && it.agent.clone().is_some_and(|agent| measured.contains(&(agent, it.label.task))))
    });
    efforts.sort_by_key(|effort| (effort.at, effort.id));
    Ok(efforts)
}

/// A sum of efforts.
#[derive(Clone, Default, Serialize)]
pub struct Spent {
    pub total_tokens: Tokens,
    pub billable_tokens: Tokens,
    pub duration_seconds: u64,
    pub agents: std::collections::BTreeSet<Name>,
}

impl Spent {
    pub fn of<'e>(efforts: impl Iterator<Item = &'e Effort> + Clone) -> Self {
        let usage: Usage = efforts.clone().map(|effort| effort.usage.known).sum();
        Self {
            total_tokens: usage.total(),
            billable_tokens: usage.billable(),
            duration_seconds: efforts
                .clone()
                .filter_map(|it| it.duration)
                .fold(0, |sum, it| sum.saturating_add(it.0)),
            agents: efforts.filter_map(|effort| effort.agent.clone()).collect(),
        }
    }
}
