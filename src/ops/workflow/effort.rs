//! Recording what work cost, from figures or from a transcript.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;

use serde::Serialize;

use super::{spent, sprint};
use crate::engine::{Answer, Context, Reach, RecordName, Saved, Transaction, Written, fresh};
use crate::error::{Error, Noun, Result};
use crate::harness::transcript::{Response, TokenCounts};
use crate::model::{Action, Effort, EffortId, EffortLabel, Name, Slug, Span, Sum, Usage};
use crate::warning::Warning;

/// The responses in one record, which keeps it well under the limit.
const PER_RECORD: usize = 50_000;
/// A longer gap before a response is the agent waiting for a person.
const LONGEST_PAUSE: Span = Span::minutes(30);

/// An [`EffortLabel`] as it was typed.
#[derive(Default, Serialize)]
pub struct Label {
    pub task: Option<RecordName>,
    pub sprint: Option<Name>,
    pub role: Option<Slug>,
}

impl Label {
    /// What is not given follows from the task's workflow.
    fn resolve(&self, tx: &Transaction<'_>) -> Result<EffortLabel> {
        let task = self.task.as_ref().map(|name| tx.task(name)).transpose()?;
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
        Ok(EffortLabel {
            task: task.map(|task| task.id),
            sprint,
            role,
        })
    }
}

#[derive(Default, Serialize)]
pub struct Figures {
    pub usage: Usage,
    pub duration: Option<Span>,
    pub agent: Option<Name>,
    pub model: Option<Name>,
}

pub struct RecordFigures {
    pub label: Label,
    pub figures: Figures,
}

pub fn record(
    cx: &Context,
    RecordFigures { label, figures }: &RecordFigures,
) -> Result<Written<Vec<Effort>>> {
    recorded(&cx.write(Reach::Local, &("effort", label, figures), |tx| {
        let id = fresh();
        let effort = Effort {
            label: label.resolve(tx)?,
            agent: figures.agent.clone(),
            model: figures.model.clone(),
            duration: figures.duration,
            ..Effort::new(id, tx.actor.clone(), tx.now, figures.usage)
        };
        tx.emit(Action::RecordEffort {
            effort: Box::new(effort),
        })?;
        Ok(vec![id])
    })?)
}

pub struct RecordTranscript {
    pub label: Label,
    pub path: PathBuf,
    /// By default the agent that the transcript names.
    pub agent: Option<Name>,
}

/// Records the responses of a transcript that the ledger has not counted yet, one record for each
/// model.
pub fn record_transcript(cx: &Context, request: &RecordTranscript) -> Result<Written<Vec<Effort>>> {
    let RecordTranscript { label, path, agent } = request;
    let transcript = TokenCounts::read(path).map_err(Error::at(path))?;
    if transcript.responses.is_empty() {
        return Err(Error::NoTokenCounts(path.clone()));
    }
    let saved = cx.write(Reach::Local, &("effort", label, path), |tx| {
        let label = label.resolve(tx)?;
        let known = tx.ledger.all::<EffortId>()?;
        let mut efforts: Vec<_> = known
            .iter()
            .filter_map(|effort| fuller(effort, &transcript))
            .collect();
        for (model, responses) in uncounted_by_model(&transcript, &known) {
            efforts.extend(responses.chunks(PER_RECORD).map(|responses| Effort {
                label: label.clone(),
                agent: agent.clone().or(transcript.agent.clone()),
                model: model.cloned(),
                ..sum_of(tx, responses)
            }));
        }
        let ids: Vec<_> = efforts.iter().map(|effort| effort.id).collect();
        for effort in efforts {
            tx.emit(Action::RecordEffort {
                effort: Box::new(effort),
            })?;
        }
        Ok(ids)
    })?;
    if saved.value.is_empty() {
        cx.warn(Warning::AlreadyCounted(path.clone()));
    }
    recorded(&saved)
}

type ByModel<'t> = BTreeMap<Option<&'t Name>, Vec<(&'t Sum, &'t Response)>>;

fn uncounted_by_model<'t>(transcript: &'t TokenCounts, known: &[Effort]) -> ByModel<'t> {
    let counted: HashSet<Sum> = known.iter().flat_map(Effort::responses).collect();
    let mut by_model = ByModel::new();
    for (id, response) in transcript
        .responses
        .iter()
        .filter(|(id, _)| !counted.contains(id))
    {
        by_model
            .entry(transcript.model(response))
            .or_default()
            .push((id, response));
    }
    by_model
}

/// The effort of some responses, whose id follows from the first.
fn sum_of(tx: &Transaction<'_>, responses: &[(&Sum, &Response)]) -> Effort {
    let pauses = responses
        .iter()
        .filter_map(|(_, response)| Some(response.at?.since(response.after?)));
    let usage = responses.iter().map(|(_, response)| response.usage).sum();
    Effort {
        duration: Some(Span(
            pauses
                .filter(|pause| *pause <= LONGEST_PAUSE)
                .map(|pause| pause.0)
                .sum(),
        )),
        responses: Some(responses.iter().map(|(id, _)| id.body()).collect()),
        ..Effort::new(responses[0].0.cast(), tx.actor.clone(), tx.now, usage)
    }
}

/// The effort as the transcript now has it, if it was recorded while one of its responses was being
/// written.
fn fuller(effort: &Effort, transcript: &TokenCounts) -> Option<Effort> {
    let usage: Usage = effort
        .responses()
        .map(|id| Some(transcript.responses.get(&id)?.usage))
        .sum::<Option<_>>()?;
    (usage.total() > effort.usage.total()).then(|| Effort {
        usage: usage.into(),
        ..effort.clone()
    })
}

pub struct LabelEffort {
    /// An effort's id or its agent's. With none, all effort that has no task yet.
    pub name: Option<String>,
    pub label: Label,
}

pub fn label(
    cx: &Context,
    LabelEffort { name, label }: &LabelEffort,
) -> Result<Written<Vec<Effort>>> {
    let name = name.as_deref();
    recorded(
        &cx.write(Reach::Local, &("effort label", name, label), |tx| {
            let named = |effort: &Effort| match name {
                Some(name) => {
                    effort.agent.as_deref() == Some(name)
                        || name.len() > 2 && effort.id.to_string().starts_with(name)
                }
                None => effort.label.task.is_none(),
            };
            let ids: Vec<_> = tx
                .ledger
                .all::<EffortId>()?
                .into_iter()
                .filter(named)
                .map(|effort| effort.id)
                .collect();
            if ids.is_empty() {
                return Err(Noun::Effort.not_found(name.unwrap_or("unattributed")));
            }
            let label = EffortLabel {
                role: label.role.clone(),
                ..label.resolve(tx)?
            };
            for effort in &ids {
                tx.emit(Action::LabelEffort {
                    effort: *effort,
                    label: label.clone().into(),
                })?;
            }
            Ok(ids)
        })?,
    )
}

pub fn list(cx: &Context) -> Result<Answer<Vec<Effort>>> {
    let view = cx.read()?;
    Ok(view.answer(spent::counted(&view.ledger)?))
}

fn recorded(saved: &Saved<'_, Vec<EffortId>>) -> Result<Written<Vec<Effort>>> {
    let efforts = saved.value.iter().map(|id| saved.ledger.require(id));
    Ok(saved.outcome(efforts.collect::<Result<_>>()?))
}
