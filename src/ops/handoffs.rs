//! Checking, sending and answering handoffs.

use std::path::PathBuf;

use serde::Serialize;

use super::context::place_of;
use super::lint::{self, Lint};
use super::tasks::filled;
use super::{Context, Reach, Tx, Written, fresh, names, templates, wip};
use crate::document::message::{self, Draft, Outline};
use crate::error::{Code, Result};
use crate::git::{Status, Worktree};
use crate::model::template::{OnAccept, Purpose, Template};
use crate::model::text::{clip, listed};
use crate::model::*;
use crate::store::Ledger;

/// How many changed files a handoff lists.
const LISTED: usize = 200;

/// A message as it was given: a file's text, single fields, or both.
#[derive(Default, Serialize)]
pub struct Input {
    pub text: Option<String>,
    pub fields: Vec<(String, String)>,
    pub template: Option<Slug>,
    pub strict: bool,
}

impl Input {
    pub fn is_empty(&self) -> bool {
        self.text.is_none() && self.fields.is_empty()
    }

    /// Reads the message by the template that was named, or else `usual`, or else the one that fits best.
    pub(super) fn read(
        &self,
        cx: &Context,
        ledger: &Ledger<'_>,
        usual: Option<&'static str>,
    ) -> Result<(Template, Draft)> {
        limits::TEXT.check(self.text.as_ref().map_or(0, String::len))?;
        let text = crate::document::plain(self.text.as_deref().unwrap_or_default());
        let outline = Outline::new(&text);
        let template = match self.template.clone().or(usual.map(Slug::known)) {
            Some(name) => templates::template(cx, ledger, &name)?,
            None => {
                let all: Vec<_> =
                    templates::templates(cx, ledger)?.into_iter().map(|(template, _)| template).collect();
                let labels =
                    [outline.labels(), self.fields.iter().map(|(name, _)| name.as_str()).collect()].concat();
                message::recognise(&all, &labels).expect("some templates are built in").clone()
            }
        };
        let mut draft = outline.read(&template)?;
        for (name, text) in &self.fields {
            draft.set(&template, name, text)?;
        }
        Ok((template, draft))
    }

    /// Refuses a draft with faults, and under `--strict` one with warnings.
    pub(super) fn check(&self, cx: &Context, template: &Template, draft: &Draft, wip: bool) -> Result<Lint> {
        let lint = lint::lint(cx, template, draft, wip);
        let mut faults = draft.faults(template);
        if self.strict {
            faults.extend(lint.warnings.clone());
        }
        if !faults.is_empty() {
            return Err(Refusal::Incomplete { template: template.name.clone(), faults }.into());
        }
        cx.warn_all(lint.warnings.clone());
        Ok(lint)
    }
}

pub fn validate(cx: &Context, ledger: &Ledger<'_>, input: &Input) -> Result<(Template, Draft)> {
    let (template, draft) = input.read(cx, ledger, None)?;
    input.check(cx, &template, &draft, false)?;
    cx.check_secrets(&serde_json::json!(draft.fields))?;
    Ok((template, draft))
}

#[derive(Serialize)]
pub enum Addressee {
    Agent(Name),
    Worktree(PathBuf),
}

#[derive(Serialize)]
pub struct Send {
    pub task: Option<String>,
    pub to: Addressee,
    pub input: Input,
    pub urgency: Option<Urgency>,
    pub wip: bool,
}

pub fn send<'r>(cx: &'r Context, send: &Send) -> Result<Written<'r, HandoffId>> {
    let id = fresh();
    let status = cx.repo.status()?;
    let mut work = None;
    cx.write(Reach::Shared, &("send", send), |tx| {
        let task = send.task.as_deref().map(|name| tx.task(name)).transpose()?;
        let (template, draft) = send.input.read(cx, &tx.ledger, None)?;
        if template.on_accept() == OnAccept::Answers {
            let hint = "run `git handoff complete ID` with the same message";
            return Err(Code::Usage
                .error(format!("a {} answers a handoff and cannot begin one", template.name), hint));
        }
        let lint = send.input.check(cx, &template, &draft, send.wip)?;
        if let Some(task) = task
            .as_ref()
            .filter(|_| template.value(&draft.fields, "intent").is_some_and(|it| &**it == "implement"))
        {
            check_blockers(cx, &tx.ledger, task)?;
        }
        let unpushed = status.branch.as_deref().and_then(|branch| lint::unpushed(&cx.repo, branch));
        cx.warn_all(unpushed.filter(|it| !send.wip && !lint.warnings.iter().any(|said| said.ends_with(it))));

        let mut handoff = compose(tx, id, &template, draft, task.as_ref(), git_state(&status, lint))?;
        handoff.urgency = send.urgency.unwrap_or(handoff.urgency);
        (handoff.to, handoff.worktree) = address(tx, &send.to)?;
        if send.wip && work.is_none() {
            work = Some(wip::capture(cx, cx.repo.work_dir()?)?);
        }
        handoff.snapshot = work.as_ref().map(|work| work.record(tx));
        tx.emit(Action::Send { handoff: Box::new(handoff) })?;
        if let Some(work) = &work {
            work.keep(cx, &task.as_ref().map_or(id.to_string(), |task| task.id.to_string()))?;
        }
        Ok(id)
    })
}

/// Whether a handoff is where its receiver will look: at the authority or, with none, in this clone.
pub fn has_arrived(cx: &Context, sent: &Written<'_, HandoffId>) -> bool {
    let is_local =
        sent.delivery == super::Delivery::Kept && crate::sync::Remote::configured(&cx.repo).is_none();
    is_local || sent.delivery == super::Delivery::Confirmed
}

pub(super) fn git_state(status: &Status, lint: Lint) -> GitState {
    let changed = status.changes.iter().take(LISTED).map(|change| change.path.clone()).collect();
    GitState {
        branch: status.branch.clone(),
        commit: status.head,
        changed,
        referenced: lint.referenced,
        unknown: Unknown::new(),
    }
}

/// A handoff from the caller, not yet addressed.
pub(super) fn compose(
    tx: &Tx<'_>,
    id: HandoffId,
    template: &Template,
    draft: Draft,
    task: Option<&Task>,
    git: GitState,
) -> Result<Handoff> {
    let summary =
        template.text_for(Purpose::Summary, &draft.fields).or(draft.fields.first().map(|field| &*field.text));
    let sentence =
        summary.and_then(|text| Title::clipped(&clip(text.split("\n\n").next()?.split(". ").next()?, 120)));
    let title = task.map(|task| task.title.clone()).or(draft.title()).or(sentence);
    Ok(Handoff {
        id,
        title: title.map_or_else(|| template.name.parse(), Ok)?,
        template: template.name.clone(),
        state: HandoffState::Sent,
        from: tx.actor.clone(),
        to: None,
        worktree: None,
        task: task.map(|task| task.id),
        scope: task.map(Task::scope),
        urgency: template
            .value(&draft.fields, "urgency")
            .and_then(|it| it.parse().ok())
            .unwrap_or(Urgency::NonBlocking),
        moves: template.on_accept() != OnAccept::Stays,
        one_way: template.on_accept() == OnAccept::OneWay,
        in_flow: false,
        made_task: false,
        sent: tx.now,
        accepted: None,
        closed: None,
        reason: None,
        sent_back: false,
        notify: None,
        rev: id.cast(),
        git,
        snapshot: None,
        intro: draft.intro,
        fields: draft.fields,
        answer: Vec::new(),
        unknown: Unknown::new(),
    })
}

fn address(tx: &Tx<'_>, to: &Addressee) -> Result<(Option<Actor>, Option<Place>)> {
    let path = match to {
        Addressee::Agent(name) => return Ok((Some(tx.actor_named(name)?), None)),
        Addressee::Worktree(path) => path,
    };
    let agents = tx.ledger.all::<AgentId>()?;
    let there = |place: &Place| -> Vec<_> {
        let present = agents.iter().filter(|agent| agent.id != tx.actor.id && agent.is_present(tx.now));
        present.filter(|agent| agent.place.as_ref() == Some(place)).collect()
    };
    // Another clone on this machine is no worktree of ours, but is known if an agent has worked in it.
    let known = Worktree(&tx.cx.cwd.join(path))
        .top()
        .map(|top| place_of(&top))
        .filter(|it| agents.iter().any(|agent| agent.place.as_ref() == Some(it)));
    let place = known.map_or_else(|| wip::find_worktree(tx.cx, path).map(|top| place_of(&top)), Ok)?;
    match there(&place)[..] {
        [] => Ok((None, Some(place))),
        [agent] => Ok((Some(agent.actor()), Some(place))),
        ref several => {
            let message = format!(
                "several agents work in {}: {}",
                place.worktree,
                listed(several.iter().map(|it| &it.name))
            );
            Err(Code::Ambiguous.error(message, "ask the user which is meant, then send with --to NAME"))
        }
    }
}

/// Work is not ready to implement until what it needs is finished and merged.
fn check_blockers(cx: &Context, ledger: &Ledger<'_>, task: &Task) -> Result<()> {
    let mut faults = Vec::new();
    for need in ledger.find_all(task.needs.iter().copied())?.into_iter() {
        if need.state != TaskState::Completed {
            faults.push(format!("its blocker {} is {}, and so not merged", need.id, need.state));
        } else if !super::audit::is_merged(cx, &need)? {
            faults.push(format!("its blocker {} is completed, but not merged", need.id));
        }
    }
    Ok(Refusal::unless_sound(format!("handing over {} to implement", task.id), faults)?)
}

/// A write of one event to one handoff. `sent` says whether the caller is its sender or its receiver.
fn answer<'r>(
    cx: &'r Context,
    name: &str,
    sent: bool,
    request: &impl Serialize,
    action: impl Fn(&Tx<'r>, &Handoff) -> Result<Action>,
) -> Result<Written<'r, HandoffId>> {
    cx.write(Reach::Shared, &(name, request), |tx| {
        let concerns =
            |it: &Handoff| if sent { it.from == tx.actor } else { it.to.is_none() || it.is_to(&tx.actor) };
        let handoff = names::handoff(&tx.ledger, name, concerns)?;
        tx.emit(action(tx, &handoff)?)?;
        Ok(handoff.id)
    })
}

pub fn accept<'r>(cx: &'r Context, name: &str, checkout: bool) -> Result<Written<'r, HandoffId>> {
    if checkout {
        super::checkout::check_clean(cx)?;
    }
    answer(cx, name, false, &"accept", |_, handoff| {
        // A task that the handoff makes has the same id wherever it is accepted.
        Ok(Action::Accept {
            handoff: handoff.id,
            task: handoff.task.or(Some(handoff.id.cast())),
            place: cx.place(),
        })
    })
}

pub fn reject<'r>(cx: &'r Context, name: &str, reason: &Text) -> Result<Written<'r, HandoffId>> {
    let reason = filled("reason", reason)?;
    answer(cx, name, false, &("reject", &reason), |_, handoff| {
        Ok(Action::Reject {
            handoff: handoff.id,
            task: handoff.task,
            place: cx.place(),
            reason: reason.clone(),
        })
    })
}

pub fn withdraw<'r>(cx: &'r Context, name: &str) -> Result<Written<'r, HandoffId>> {
    answer(cx, name, true, &"withdraw", |_, handoff| {
        Ok(Action::Withdraw { handoff: handoff.id, task: handoff.task })
    })
}

pub fn complete<'r>(
    cx: &'r Context,
    name: &str,
    to: Option<&Name>,
    input: &Input,
) -> Result<Written<'r, HandoffId>> {
    answer(cx, name, false, &("complete", to, input), |tx, handoff| {
        let (template, draft) = input.read(cx, &tx.ledger, Some("completion"))?;
        input.check(cx, &template, &draft, false)?;
        let to = to.map(|name| tx.actor_named(name)).transpose()?;
        Ok(Action::Complete {
            handoff: handoff.id,
            task: handoff.task,
            place: cx.place(),
            to,
            answer: draft.fields,
        })
    })
}
