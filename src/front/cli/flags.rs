//! The flags that commands share, and how a command gets from them to a context.

use std::io::IsTerminal;
use std::path::Path;

use clap::Args;

use crate::error::{Error, Result};
use crate::front::input;
use crate::front::report::Report;
use crate::model::{Name, Text};
use crate::ops::{Caller, Context, Options};

pub const COMMON: &str = "Common options";

/// Who the command line says is calling.
pub struct Front<'a> {
    pub name: Option<Name>,
    pub session: Option<String>,
    pub adjust: &'a dyn Fn(&mut Caller, &mut Options),
}

impl Front<'_> {
    /// Opens the repository at `folder`, or at the current one.
    pub fn open(&self, folder: Option<&Path>, mut options: Options) -> Result<Context> {
        let mut caller = input::caller(self.name.clone(), self.session.as_deref())?;
        options.now = input::variable("HANDOFF_NOW").map(|time| time.parse()).transpose()?;
        options.may_prompt = caller.harness.is_none() && std::io::stderr().is_terminal();
        (self.adjust)(&mut caller, &mut options);
        let cwd = std::path::absolute(folder.unwrap_or(Path::new("."))).map_err(Error::at("."))?;
        Context::open(&cwd, caller, options)
    }
}

/// A command that works on the repository of the current folder.
pub trait Run {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()>;

    /// The name given with `--from`.
    fn sender(&self) -> Option<Name> {
        None
    }
}

/// A command that finds its repository itself, or needs none.
pub trait Standalone {
    fn start(self, front: &Front<'_>, out: &mut Report) -> Result<()>;
}

#[derive(Args)]
pub struct With<C: Args, F: Args> {
    #[command(flatten)]
    command: C,
    #[command(flatten)]
    flags: F,
}

impl<C: Args + Run, F: Args + Into<Options>> Standalone for With<C, F> {
    fn start(self, front: &Front<'_>, out: &mut Report) -> Result<()> {
        let options: Options = self.flags.into();
        if options.force && options.reason.as_ref().is_some_and(|reason| reason.is_empty()) {
            return Err(crate::model::InvalidInput::malformed("reason", "", "it must not be empty").into());
        }
        let mut cx = front.open(None, options)?;
        cx.caller.name = self.command.sender().or(cx.caller.name.take());
        let outcome = self.command.run(&cx, out);
        out.warnings.extend(cx.take_warnings());
        outcome
    }
}

#[derive(Args)]
#[command(next_help_heading = COMMON)]
pub struct Reads {
    /// Read the ledger as it was at this version
    #[arg(long, global = true, value_name = "VERSION")]
    at: Option<String>,
    /// Fetch first
    #[arg(long, global = true)]
    sync: bool,
}

#[derive(Args)]
#[command(next_help_heading = COMMON)]
pub struct Writes {
    /// Write only if the records it touches are unchanged since this version
    #[arg(long, global = true, value_name = "VERSION")]
    expect: Option<String>,
    /// Make a repeat with this key return the first result
    #[arg(long, global = true)]
    key: Option<String>,
    /// Have the remote confirm a write, and fetch before a read
    #[arg(long, global = true, overrides_with = "no_sync")]
    sync: bool,
    /// Stay off the network, whatever handoff.autoSync says
    #[arg(long, global = true)]
    no_sync: bool,
    /// Decide and report, but write nothing
    #[arg(long, global = true)]
    dry_run: bool,
    /// Override an ownership rule, on the record
    #[arg(long, global = true, requires = "reason")]
    force: bool,
    /// Say why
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

impl From<Reads> for Options {
    fn from(Reads { at, sync }: Reads) -> Self {
        Self { at, sync: sync.then_some(true), ..Self::default() }
    }
}

impl From<Writes> for Options {
    fn from(Writes { expect, key, sync, no_sync, dry_run, force, reason, allow_secret }: Writes) -> Self {
        let sync = (sync || no_sync).then_some(sync);
        Self { expect, key, sync, dry_run, force, reason, allow_secret, ..Self::default() }
    }
}

impl From<Mixed> for Options {
    fn from(Mixed { at, writes }: Mixed) -> Self {
        Self { at, ..writes.into() }
    }
}

impl From<Local> for Options {
    fn from(Local { dry_run }: Local) -> Self {
        Self { dry_run, ..Self::default() }
    }
}

/// The reason that a command cannot do without.
pub fn reason<'c>(cx: &'c Context, command: &str) -> Result<&'c Text> {
    let missing =
        || crate::error::Code::Usage.error(format!("{command} needs a reason"), "add --reason TEXT");
    cx.options.reason.as_ref().filter(|reason| !reason.is_empty()).ok_or_else(missing)
}

/// Parses `NAME=VALUE`.
pub fn pair<K, V>(text: &str) -> Result<(K, V), crate::model::InvalidInput>
where
    K: std::str::FromStr<Err = crate::model::InvalidInput>,
    V: std::str::FromStr<Err = crate::model::InvalidInput>,
{
    let (name, value) = text
        .split_once('=')
        .ok_or_else(|| crate::model::InvalidInput::malformed("pair", text, "write it as NAME=VALUE"))?;
    Ok((name.parse()?, value.parse()?))
}
