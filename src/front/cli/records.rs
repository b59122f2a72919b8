//! The ledger as a whole: `export`, `purge` and `restore`.

use clap::Args;
use serde_json::json;

use super::run::Run;
use crate::engine::{Context, RecordName};
use crate::front::failure::Result;
use crate::front::report::Report;
use crate::front::view;
use crate::model::text::count;
use crate::ops::admin::records::{self, Cleared, RestoreRecords, Restored};
use crate::ops::exchange::export;

#[derive(Args)]
pub struct Export {}

impl Run for Export {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        let records = out.answered(export::export(cx)?);
        out.set("records", &records);
        if out.wants_text() {
            out.document = Some(
                records
                    .iter()
                    .map(|record| json!(record).to_string() + "\n")
                    .collect(),
            );
        }
        Ok(())
    }
}

#[derive(Args)]
pub struct Purge {
    /// Type the word purge
    #[arg(long, value_name = "purge", value_parser = ["purge"], hide_possible_values = true)]
    confirm: String,
}

impl Run for Purge {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        let Cleared { tasks, previous } = out.written(records::purge(cx)?);
        out.set("purged", tasks);
        out.set("previous", previous.map(|version| version.to_string()));
        out.screen.say(format!("Cleared {}.", count(tasks, "task")));
        if tasks > 0
            && let Some(version) = previous
        {
            let version = version.to_hex_with_len(12);
            out.screen.say(format!(
                "History keeps them: `git handoff restore {version}` brings them back."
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
    task: Option<RecordName>,
}

impl Run for Restore {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        let request = RestoreRecords {
            version: self.at,
            task: self.task,
        };
        let Restored { records, task } = out.written(records::restore(cx, &request)?);
        out.set("restored", records);
        match task {
            Some(task) => view::task_outcomes::headline(out, &task, "Restored"),
            None => out
                .screen
                .say(format!("Restored {}.", count(records, "record"))),
        }
        Ok(())
    }
}
