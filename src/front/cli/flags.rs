//! The flags that commands share.

use clap::Args;

use crate::engine::{Context, Options, RecordName, SyncChoice};
use crate::front::failure::{Code, Result};
use crate::model::{InvalidInput, Label, Text};
use crate::ops::tasks::filter::Filter;
use crate::ops::tasks::several::TaskNames;

pub const COMMON: &str = "Common options";

#[derive(Args)]
#[command(next_help_heading = COMMON)]
pub struct Reads {
    /// Read the ledger as it was at this version
    #[arg(long, global = true, value_name = "VERSION")]
    at: Option<String>,
    /// Fetch first
    #[arg(long, global = true, overrides_with = "no_sync")]
    sync: bool,
    /// Stay off the network, whatever handoff.autoSync says
    #[arg(long, global = true)]
    no_sync: bool,
}

#[derive(Args)]
#[command(next_help_heading = COMMON)]
pub struct Writes {
    /// Write only if the task or handoff is unchanged since this version, as --json gives it
    #[arg(long, global = true, value_name = "VERSION")]
    expect: Option<String>,
    /// Make it safe to retry: a repeat with the same key writes nothing more
    #[arg(long, global = true)]
    key: Option<String>,
    /// Have the remote confirm a write, and fetch before a read
    #[arg(long, global = true, overrides_with = "no_sync")]
    sync: bool,
    /// Stay off the network, whatever handoff.autoSync says
    #[arg(long, global = true)]
    no_sync: bool,
    /// Show what would happen, but write nothing
    #[arg(long, global = true)]
    dry_run: bool,
    /// Act on someone else's task or path. It needs --reason, which is recorded
    #[arg(long, global = true, requires = "reason")]
    force: bool,
    /// Say why you are doing this
    #[arg(long, global = true, value_name = "TEXT", allow_hyphen_values = true)]
    reason: Option<Text>,
    /// Write text that looks like a credential
    #[arg(long, global = true)]
    allow_secret: bool,
}

#[derive(Args)]
#[command(next_help_heading = COMMON)]
pub struct Mixed {
    /// Read the ledger as it was at this version
    #[arg(long, global = true, value_name = "VERSION")]
    at: Option<String>,
    #[command(flatten)]
    writes: Writes,
}

#[derive(Args)]
#[command(next_help_heading = COMMON)]
pub struct Local {
    /// Report, but change nothing
    #[arg(long)]
    dry_run: bool,
}

fn sync_choice(sync: bool, no_sync: bool) -> SyncChoice {
    match (sync, no_sync) {
        (true, _) => SyncChoice::Always,
        (_, true) => SyncChoice::Never,
        _ => SyncChoice::Auto,
    }
}

impl From<Reads> for Options {
    fn from(Reads { at, sync, no_sync }: Reads) -> Self {
        Self {
            at,
            sync: sync_choice(sync, no_sync),
            ..Self::default()
        }
    }
}

impl From<Writes> for Options {
    fn from(
        Writes {
            expect,
            key,
            sync,
            no_sync,
            dry_run,
            force,
            reason,
            allow_secret,
        }: Writes,
    ) -> Self {
        Self {
            expect,
            key,
            sync: sync_choice(sync, no_sync),
            dry_run,
            force,
            reason,
            allow_secret,
            ..Self::default()
        }
    }
}

impl From<Mixed> for Options {
    fn from(Mixed { at, writes }: Mixed) -> Self {
        Self {
            at,
            ..writes.into()
        }
    }
}

impl From<Local> for Options {
    fn from(Local { dry_run }: Local) -> Self {
        Self {
            dry_run,
            ..Self::default()
        }
    }
}

/// The reason that a command cannot do without.
pub fn reason(cx: &Context, command: &str) -> Result<Text> {
    let missing = || Code::Usage.failure(format!("{command} needs a reason"), "add --reason TEXT");
    cx.reason()
        .cloned()
        .and_then(Text::filled)
        .ok_or_else(missing)
}

/// Parses `NAME=VALUE`.
pub fn pair<K, V>(text: &str) -> Result<(K, V), InvalidInput>
where
    K: std::str::FromStr<Err = InvalidInput>,
    V: std::str::FromStr<Err = InvalidInput>,
{
    let (name, value) = text
        .split_once('=')
        .ok_or_else(|| InvalidInput::malformed("pair", text, "write it as NAME=VALUE"))?;
    Ok((name.parse()?, value.parse()?))
}

/// The tasks of an argument that is required.
pub fn task_names(names: Vec<RecordName>) -> TaskNames {
    TaskNames::of(names).expect("clap has made sure that there is a name")
}

#[derive(Args)]
pub struct TaskFilter {
    /// Only tasks with this label, or with all of several
    #[arg(long = "label", value_name = "LABEL", value_delimiter = ',')]
    labels: Vec<Label>,
    /// Only tasks that are part of this one, at any depth
    #[arg(long, value_name = "TASK")]
    parent: Option<RecordName>,
}

impl From<TaskFilter> for Filter {
    fn from(TaskFilter { labels, parent }: TaskFilter) -> Self {
        Self { labels, parent }
    }
}
