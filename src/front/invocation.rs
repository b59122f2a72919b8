//! Who the process says is calling, and how a front end gets from that to a context.

use std::io::IsTerminal;
use std::path::Path;

use crate::engine::{Caller, Context, Options};
use crate::error::Error;
use crate::front::failure::Result;
use crate::front::input;
use crate::front::report::Report;
use crate::git::Waiter;
use crate::harness::payload::Payload;
use crate::harness::{Environment, Harness};
use crate::model::{Digest, Name};

#[derive(Clone)]
pub struct Invocation {
    /// The name and the session that the arguments gave.
    pub name: Option<Name>,
    pub session: Option<String>,
    /// The definition of every command, for the man pages and completions.
    pub command_line: fn() -> clap::Command,
    pub command_groups: &'static [CommandGroup],
}

/// Commands that serve one job, and are listed together in the help.
pub struct CommandGroup {
    pub heading: &'static str,
    /// In any letter case.
    pub names: &'static [&'static str],
}

impl CommandGroup {
    pub fn commands_of<'a>(&self, top: &'a clap::Command) -> Vec<&'a clap::Command> {
        let find = |name: &&str| top.find_subcommand(name.to_lowercase());
        self.names.iter().filter_map(find).collect()
    }
}

/// A command that finds its repository itself, or needs none.
pub trait Standalone {
    fn start(self, invocation: &Invocation, out: &mut Report) -> Result<()>;
}

impl Invocation {
    /// Opens the repository of the current folder.
    pub fn open(&self, options: Options) -> Result<Context> {
        self.open_in(Path::new("."), options)
    }

    /// Opens the repository, and takes on the session, that a harness's payload names.
    pub fn open_for(
        &self,
        payload: &Payload,
        harness: Option<Harness>,
        options: Options,
    ) -> Result<Context> {
        let folder = payload.cwd().filter(|folder| folder.is_dir());
        let mut cx = self.open_in(folder.as_deref().unwrap_or(Path::new(".")), options)?;
        if let Some(id) = payload.session() {
            self.take_on_session(&mut cx, id, harness);
        }
        let named = harness.map(|harness| Name::known(harness.name()));
        cx.caller.harness = cx.caller.harness.take().or(named);
        Ok(cx)
    }

    /// Makes the caller that of the session which a harness has named, but for what the user chose.
    pub fn take_on_session(&self, cx: &mut Context, id: &str, harness: Option<Harness>) {
        let mut environment = Environment::detect(input::variable);
        let session = environment.told_of(id, harness);
        if self.chosen_session().is_none() {
            cx.caller.session = Some(session);
        }
        if input::variable("HANDOFF_HARNESS").is_none() {
            cx.caller.harness = environment.harness();
        }
    }

    pub fn open_in(&self, folder: &Path, mut options: Options) -> Result<Context> {
        let caller = self.caller()?;
        options.now = input::variable("HANDOFF_NOW")
            .map(|time| time.parse())
            .transpose()?;
        if options.waiter == Waiter::Person
            && (caller.harness.is_some() || !std::io::stderr().is_terminal())
        {
            options.waiter = Waiter::Program;
        }
        let cwd = std::path::absolute(folder).map_err(Error::at("."))?;
        Ok(Context::open(&cwd, caller, options)?)
    }

    fn chosen_session(&self) -> Option<String> {
        self.session
            .clone()
            .or_else(|| input::variable("HANDOFF_SESSION"))
    }

    fn caller(&self) -> Result<Caller> {
        let environment = Environment::detect(input::variable);
        let named = |variable| {
            input::variable(variable)
                .map(|text| text.parse::<Name>())
                .transpose()
        };
        Ok(Caller {
            name: if self.name.is_some() {
                self.name.clone()
            } else {
                named("HANDOFF_AGENT")?
            },
            session: self
                .chosen_session()
                .map(|chosen| Digest::of(chosen).into())
                .or_else(|| environment.session()),
            harness: named("HANDOFF_HARNESS")?.or(environment.harness()),
            login: ["USER", "LOGNAME", "USERNAME"]
                .into_iter()
                .find_map(|variable| named(variable).ok()?),
        })
    }
}
