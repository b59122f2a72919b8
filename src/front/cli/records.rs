//! The ledger as a whole: `export`, `purge` and `restore`.

use clap::Args;

use super::Run;
use crate::error::Result;
use crate::front::report::Report;
use crate::front::view;
use crate::model::text::count;
use crate::ops::{Context, records};

#[derive(Args)]
pub struct Export {}

impl Run for Export {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        let view = cx.read()?;
        let records = records::export(&view.ledger)?;
        out.version(view.version);
        out.set("records", &records);
        out.document = out
            .wants_text()
            .then(|| records.iter().map(|record| format!("{}\n", serde_json::json!(record))).collect());
        cx.warn_all(view.ledger.unreadable().iter().map(ToString::to_string));
        Ok(())
    }
}

#[derive(Args)]
pub struct Purge {
    /// Type the word purge
    #[arg(long, value_name = "WORD", value_parser = ["purge"], hide_possible_values = true)]
    confirm: String,
}

impl Run for Purge {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        let before = cx.read()?.version.map(|version| version.to_string());
        let written = records::purge(cx)?;
        out.written(&written);
        out.set("purged", written.value);
        out.set("previous", &before);
        out.screen.say(format!("Cleared {}.", count(written.value, "task")));
        if let Some(version) = before {
            out.screen.say(format!(
                "History keeps them: `git handoff restore {}` brings them back.",
                &version[..12]
            ));
        }
        Ok(())
    }
}

#[derive(Args)]
pub struct Restore {
    /// The version, or ~N for N writes ago
    #[arg(value_name = "VERSION")]
    at: String,
    /// Only this task, with its handoffs
    task: Option<String>,
}

impl Run for Restore {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        let written = records::restore(cx, &self.at, self.task.as_deref())?;
        let (restored, task) = written.value;
        out.set("restored", restored);
        if let Some(task) = task {
            return view::task::changed(out, &written.map(|_| task), "Restored").map(drop);
        }
        out.written(&written);
        out.screen.say(format!("Restored {}.", count(restored, "record")));
        Ok(())
    }
}
