//! The calls that pass messages between agents.

use schemars::JsonSchema;
use serde::Deserialize;

use super::parse;
use crate::engine::{Context, RecordName};
use crate::front::failure::Result;
use crate::front::mcp::arguments::usage;
use crate::front::mcp::tool::Call;
use crate::front::report::Report;
use crate::front::view;
use crate::ops::agents::inbox;
use crate::ops::agents::messages::{self, Receiver};
use crate::ops::agents::presence::{self, ReportAvailability};

#[derive(Deserialize, JsonSchema)]
pub struct Tell {
    /// The receiver's name, or user
    to: Option<String>,
    /// Everyone, in place of to
    #[serde(default)]
    all: bool,
    /// The message. report: working, waiting or unavailable. attest: the nonce
    text: String,
    /// It wants an answer
    #[serde(default)]
    question: bool,
    /// A task of yours that is blocked until the reply
    blocks: Option<String>,
    /// The message it answers
    reply_to: Option<String>,
}

impl Call for Tell {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        let to = match (parse::optional(self.to)?, self.all) {
            (Some(name), false) => Receiver::Named(name),
            (None, true) => Receiver::Everyone,
            (None, false) if self.reply_to.is_some() => Receiver::Asker,
            _ => return Err(usage("tell takes either to or all")),
        };
        let request = messages::Tell {
            to,
            text: self.text.parse()?,
            question: self.question,
            blocks: self.blocks.map(RecordName::from),
            reply_to: self.reply_to.map(RecordName::from),
        };
        view::channel::told(out, messages::tell(cx, &request)?, "Told");
        Ok(())
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct Availability {
    text: String,
}

impl Call for Availability {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        let request = ReportAvailability {
            availability: self.text.parse()?,
            note: None,
        };
        view::channel::reported(out, presence::report(cx, &request)?);
        Ok(())
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct Attest {
    text: String,
}

impl Call for Attest {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        view::channel::told(out, messages::attest(cx, &self.text)?, "Attested as");
        Ok(())
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct Ack {
    id: String,
}

impl Call for Ack {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        view::inbox::acknowledged(out, inbox::ack(cx, &[self.id.into()])?);
        Ok(())
    }
}
