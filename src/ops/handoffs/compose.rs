//! From the message that a caller gives to a handoff that can be sent.

use serde::Serialize;

use super::{lint, templates};
use crate::document::message::{MessageDraft, Outline};
use crate::document::recognition;
use crate::engine::{Answer, Context, Transaction};
use crate::error::Result;
use crate::git::Status;
use crate::model::template::{OnAccept, Purpose, Template};
use crate::model::text::clip;
use crate::model::{
    Field, GitState, Handoff, HandoffId, Place, Refusal, RepoPath, Slug, Task, Text, Title,
    Urgency, limits,
};
use crate::store::Ledger;
use crate::warning::Warning;

/// How many changed files a handoff lists.
const LISTED: usize = 200;

/// A message as it was given: a whole text, single fields, or both.
#[derive(Default, Serialize)]
pub struct MessageInput {
    pub text: Option<String>,
    pub fields: Vec<(Title, Text)>,
    /// With none, the one that fits.
    pub template: Option<Slug>,
    /// Refuse it if it draws a warning.
    pub strict: bool,
}

/// Whether a snapshot goes along, so that nothing has to be pushed.
#[derive(Clone, Copy, PartialEq)]
pub enum LocalWork {
    Carried,
    LeftBehind,
}

impl LocalWork {
    pub fn carried_if(wip: bool) -> Self {
        if wip { Self::Carried } else { Self::LeftBehind }
    }
}

/// A message that has been read by its template.
pub struct Composed {
    pub template: Template,
    pub draft: MessageDraft,
    /// What [`Self::check`] found: the paths that it names and that exist, and its warnings.
    referenced: Vec<RepoPath>,
    pub warnings: Vec<Warning>,
}

impl MessageInput {
    pub fn is_empty(&self) -> bool {
        self.text.is_none() && self.fields.is_empty()
    }

    /// Reads it by the template that was named, or else `usual`, or else the one that fits best.
    pub fn read(
        &self,
        cx: &Context,
        ledger: &Ledger<'_>,
        usual: Option<&'static str>,
    ) -> Result<Composed> {
        limits::TEXT.check(self.text.as_ref().map_or(0, String::len))?;
        let text = crate::document::plain(self.text.as_deref().unwrap_or_default());
        let outline = Outline::new(&text);
        let mut labels = Vec::from_iter(self.fields.iter().map(|(name, _)| &**name));
        labels.extend(outline.labels());
        let template = match self.template.clone().or(usual.map(Slug::known)) {
            Some(name) => templates::find(cx, ledger, &name)?,
            None => {
                let all: Vec<_> = templates::on_offer(cx, ledger)?
                    .into_iter()
                    .map(|(template, _)| template)
                    .collect();
                recognition::recognise(&all, &labels)
                    .expect("some templates are built in")
                    .clone()
            }
        };
        let template = recognition::with_lookalikes(&template, &labels);
        let mut draft = outline.read(&template)?;
        for (name, text) in &self.fields {
            draft.set(&template, name, text)?;
        }
        draft.read_groups(&template)?;
        Ok(Composed {
            template,
            draft,
            referenced: Vec::new(),
            warnings: Vec::new(),
        })
    }
}

impl Composed {
    /// Refuses a message with faults, and one with warnings if the input was strict.
    pub fn check(&mut self, cx: &Context, input: &MessageInput, work: LocalWork) -> Result<()> {
        let mut lint = lint::lint(cx, &self.template, &self.draft);
        if work == LocalWork::Carried {
            lint.warnings
                .retain(|warning| !matches!(warning, Warning::Unpushed { .. }));
        }
        let mut faults = self.draft.faults(&self.template);
        if input.strict {
            faults.extend(lint.warnings.iter().map(ToString::to_string));
        }
        if !faults.is_empty() {
            return Err(Refusal::Incomplete {
                template: self.template.name.clone(),
                faults,
                to_give: self.template.to_give(&self.draft.fields),
            }
            .into());
        }
        self.draft.restore_negations()?;
        self.referenced = lint.referenced;
        self.warnings = lint.warnings;
        Ok(())
    }

    /// The allowed value that a field was given.
    pub fn value(&self, name: &str) -> Option<&Slug> {
        self.template.value(&self.draft.fields, name)
    }

    /// A handoff from the caller, not yet addressed.
    pub fn handoff(
        &self,
        tx: &Transaction<'_>,
        id: HandoffId,
        task: Option<&Task>,
        status: &Status,
    ) -> Result<Handoff> {
        let Self {
            template, draft, ..
        } = self;
        let title = task
            .map(|task| task.title.clone())
            .or(draft.title.clone())
            .or(self.first_sentence());
        let urgency = self
            .value("urgency")
            .and_then(|urgency| urgency.parse().ok());
        let title = title.map_or_else(|| template.name.parse(), Ok)?;
        Ok(Handoff {
            task: task.map(|task| task.id),
            scope: task.map(Task::scope),
            urgency: urgency.unwrap_or(Urgency::NonBlocking),
            moves: template.on_accept() != OnAccept::Stays,
            one_way: template.on_accept() == OnAccept::OneWay,
            git: GitState {
                referenced: self.referenced.clone(),
                ..git_state(tx.cx, tx.cx.place(), status)
            },
            intro: draft.intro.clone(),
            fields: draft.fields.clone(),
            ..Handoff::new(id, title, template.name.clone(), tx.actor.clone(), tx.now)
        })
    }

    fn first_sentence(&self) -> Option<Title> {
        let fields = &self.draft.fields;
        let summary = self
            .template
            .text_for(Purpose::Summary, fields)
            .or(Some(&*fields.first()?.text))?;
        let prose = summary
            .lines()
            .skip_while(|line| is_heading(line) || line.is_empty());
        let paragraph = Vec::from_iter(prose.take_while(|line| !line.is_empty())).join("\n");
        Title::clipped(&clip(paragraph.split(". ").next()?, 120))
    }
}

fn is_heading(line: &str) -> bool {
    line.starts_with('#') && line.trim_start_matches('#').starts_with(' ')
}

/// Where the code stands in a worktree of this clone.
pub(super) fn git_state(cx: &Context, worktree: Option<Place>, status: &Status) -> GitState {
    let changes = status.changes.iter().take(LISTED);
    GitState {
        branch: status.branch.clone(),
        commit: status.head,
        changed: changes.map(|change| change.path.clone()).collect(),
        clone: Some(cx.clone_place().sum()),
        worktree: worktree.map(|place| place.sum()),
        ..GitState::default()
    }
}

pub struct Validated {
    pub template: Slug,
    pub fields: Vec<Field>,
}

/// Checks a message without sending it.
pub fn validate(cx: &Context, input: &MessageInput) -> Result<Answer<Validated>> {
    let view = cx.read()?;
    let mut message = input.read(cx, &view.ledger, None)?;
    message.check(cx, input, LocalWork::LeftBehind)?;
    cx.warn_all(message.warnings);
    cx.check_secrets(&message.draft.fields)?;
    Ok(view.answer(Validated {
        template: message.template.name,
        fields: message.draft.fields,
    }))
}
