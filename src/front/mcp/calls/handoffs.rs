//! The calls that send and answer handoffs, on their own or in a workflow.

use std::collections::BTreeMap;
use std::path::PathBuf;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use super::parse;
use crate::engine::{Context, RecordName};
use crate::front::failure::Result;
use crate::front::mcp::arguments::usage;
use crate::front::mcp::tool::Call;
use crate::front::report::Report;
use crate::front::view;
use crate::front::view::handoff_outcomes;
use crate::model::Text;
use crate::ops::handoffs::answer::{self, AcceptHandoff, CompleteHandoff, RejectHandoff};
use crate::ops::handoffs::compose::MessageInput;
use crate::ops::handoffs::send::{self, Addressee, SendHandoff};
use crate::ops::workflow::advance::{self, AdvanceFlow};
use crate::ops::workflow::guidance;

#[derive(Deserialize, JsonSchema)]
struct Content {
    /// Text by field name
    #[serde(default)]
    #[schemars(with = "BTreeMap<String, String>")]
    fields: IndexMap<String, String>,
    /// The whole message in Markdown, in place of fields
    message: Option<String>,
}

impl Content {
    fn read(self) -> Result<MessageInput> {
        let fields = self
            .fields
            .iter()
            .map(|(name, text)| Ok((name.parse()?, text.parse()?)));
        Ok(MessageInput {
            text: parse::optional::<Text>(self.message)?.map(|text| text.to_string()),
            fields: fields.collect::<Result<_>>()?,
            ..MessageInput::default()
        })
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct Send {
    /// A task's id or alias
    task: Option<String>,
    /// The receiver's name
    to: Option<String>,
    /// Or the path where it works
    to_worktree: Option<PathBuf>,
    #[serde(flatten)]
    content: Content,
    /// By default, the one that fits
    template: Option<String>,
    /// blocking or non-blocking
    urgency: Option<String>,
    /// Send your uncommitted and unpushed work along
    #[serde(default)]
    wip: bool,
}

impl Call for Send {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        let to = match (self.to, self.to_worktree) {
            (Some(name), None) => Addressee::Agent(name.parse()?),
            (None, Some(path)) => Addressee::Worktree(path),
            _ => return Err(usage("send takes either to or to_worktree")),
        };
        let request = SendHandoff {
            task: self.task.map(RecordName::from),
            to,
            input: MessageInput {
                template: parse::optional(self.template)?,
                ..self.content.read()?
            },
            urgency: parse::optional(self.urgency)?,
            wip: self.wip,
            start: false,
        };
        handoff_outcomes::sent(out, send::send(cx, &request)?);
        Ok(())
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct Accept {
    /// The handoff or message
    id: String,
}

impl Call for Accept {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        let request = AcceptHandoff {
            handoff: self.id.into(),
            checkout: false,
        };
        handoff_outcomes::accepted(out, answer::accept(cx, &request)?);
        Ok(())
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct Reject {
    id: String,
    /// Why
    reason: String,
    /// Send your uncommitted and unpushed work along
    #[serde(default)]
    wip: bool,
}

impl Call for Reject {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        let request = RejectHandoff {
            handoff: self.id.into(),
            reason: self.reason.parse()?,
            wip: self.wip,
        };
        handoff_outcomes::answered(out, answer::reject(cx, &request)?, "Rejected");
        Ok(())
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct Complete {
    id: String,
    #[serde(flatten)]
    content: Content,
    #[serde(default)]
    wip: bool,
}

impl Call for Complete {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        let request = CompleteHandoff {
            handoff: self.id.into(),
            to: None,
            wip: self.wip,
            input: self.content.read()?,
        };
        handoff_outcomes::answered(out, answer::complete(cx, &request)?, "Completed");
        Ok(())
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct Withdraw {
    id: String,
}

impl Call for Withdraw {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        handoff_outcomes::changed(out, answer::withdraw(cx, &self.id.into())?, "Withdrew");
        Ok(())
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct FlowNext {
    /// A task's id or alias
    task: String,
}

impl Call for FlowNext {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        view::flow::next(out, guidance::next(cx, &self.task.into())?);
        Ok(())
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct FlowAdvance {
    task: String,
    /// How the step ended
    outcome: Option<String>,
    #[serde(flatten)]
    content: Content,
    /// The pull request's address
    url: Option<String>,
}

impl Call for FlowAdvance {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        let request = AdvanceFlow {
            task: self.task.into(),
            outcome: parse::optional(self.outcome)?,
            input: self.content.read()?,
            url: parse::optional(self.url)?,
        };
        let position = out.written(advance::advance(cx, &request)?);
        view::flow::moved(out, &position, "Advanced");
        Ok(())
    }
}
