//! `init`, `sync`, `conflicts` and `doctor`.

use clap::{Args, Subcommand};

use super::Run;
use crate::error::Result;
use crate::front::report::Report;
use crate::front::screen::Tone;
use crate::front::view;
use crate::model::text::count;
use crate::ops::{Context, conflicts, doctor, init};

fn synced(
    cx: &Context,
    out: &mut Report,
    init::Outcome { remote, synced, ledger, conflicts }: &init::Outcome<'_>,
) -> Result<()> {
    out.version(ledger.version());
    out.set("confirmed", remote.is_authority && !cx.options.dry_run);
    out.set("remote", &remote.name);
    out.set("received", synced.received);
    out.set("sent", synced.sent);
    let conflicts: Vec<_> = ledger.find_all(conflicts.iter().copied())?.into_iter().collect();
    out.list("conflicts", conflicts.iter().map(|it| view::channel::conflict_json(ledger, it)));
    out.screen.say(match (synced.received, synced.sent) {
        (_, sent) if cx.options.dry_run => {
            format!("Would send {} to {}.", count(sent, "commit"), remote.name)
        }
        (0, 0) => format!("Up to date with {}.", remote.name),
        (received, sent) => {
            format!("Synced with {}: received {}, sent {sent}.", remote.name, count(received, "commit"))
        }
    });
    for conflict in conflicts.iter() {
        view::channel::conflict(&mut out.screen, ledger, conflict);
    }
    if !conflicts.is_empty() {
        cx.warn(format!("{} set aside; see `git handoff conflicts`", count(conflicts.len(), "change")));
    }
    Ok(())
}

#[derive(Args)]
pub struct Init {
    /// The remote that decides who owns what [default: origin]
    #[arg(long, value_name = "NAME")]
    remote: Option<String>,
    /// Keep its copy on the branch handoff-ledger, for a host that takes only branches
    #[arg(long)]
    branch: bool,
}

impl Run for Init {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        synced(cx, out, &init::init(cx, self.remote.as_deref(), self.branch)?)
    }
}

#[derive(Args)]
pub struct Sync {
    /// Another remote, a URL or a bundle file [default: handoff.remote, or origin]
    remote: Option<String>,
}

impl Run for Sync {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        synced(cx, out, &init::sync(cx, self.remote.as_deref())?)
    }
}

#[derive(Args)]
pub struct Conflicts {
    #[command(subcommand)]
    action: Option<Settle>,
}

#[derive(Subcommand)]
enum Settle {
    /// Make the change again, on the ledger as it is now
    #[command(after_help = example!("conflicts retry ID"))]
    Retry { id: String },
    /// Let the change go
    #[command(after_help = example!("conflicts drop ID"))]
    Drop { id: String },
}

impl Run for Conflicts {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        let (written, verb) = match &self.action {
            Some(Settle::Retry { id }) => (Some(conflicts::retry(cx, id)?), "Applied"),
            Some(Settle::Drop { id }) => (Some(conflicts::drop(cx, id)?), "Dropped"),
            None => (None, ""),
        };
        let ledger = match written {
            Some(written) => {
                out.written(&written);
                out.screen.line([Tone::Plain.of(verb), Tone::Id.of(written.value)]);
                written.ledger
            }
            None => cx.read().inspect(|view| out.version(view.version))?.ledger,
        };
        let open = conflicts::open(&ledger)?;
        out.list("conflicts", open.iter().map(|it| view::channel::conflict_json(&ledger, it)));
        if self.action.is_none() {
            for conflict in &open {
                view::channel::conflict(&mut out.screen, &ledger, conflict);
            }
            let advice = "Settle each with `git handoff conflicts retry ID` or `drop ID`.";
            out.screen.line([Tone::Faint.of(if open.is_empty() {
                "There are no conflicts."
            } else {
                advice
            })]);
        }
        Ok(())
    }
}

#[derive(Args)]
pub struct Doctor {
    /// Mend what can be mended. No record is ever discarded
    #[arg(long)]
    fix: bool,
}

impl Run for Doctor {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        let problems = doctor::doctor(cx, self.fix)?;
        out.version(cx.repo.read_ref(crate::store::LEDGER).ok().flatten());
        out.set("problems", &problems);
        let row = |it: &doctor::Problem| {
            vec![
                if it.fixed { Tone::Good.of("fixed") } else { Tone::Bad.of("problem") },
                Tone::Faint.of(it.check),
                Tone::Plain.of(&it.problem),
            ]
        };
        out.screen.table("", problems.iter().map(row));
        if problems.is_empty() {
            out.screen.say("Nothing is wrong.");
        } else if problems.iter().any(|it| it.fixable && !it.fixed) {
            out.screen.say("Run `git handoff doctor --fix`.");
        }
        out.exit_code = u8::from(problems.iter().any(|problem| !problem.fixed));
        Ok(())
    }
}
