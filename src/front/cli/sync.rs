//! `init`, `sync`, `conflicts` and `doctor`.

use clap::{Args, Subcommand};
use serde_json::json;

use super::run::Run;
use crate::engine::{Answer, Context, Delivery, RecordName, Written};
use crate::front::failure::Result;
use crate::front::report::Report;
use crate::front::screen::Tone;
use crate::front::{input, view};
use crate::model::text::count;
use crate::ops::admin::doctor::{self, Mode, Problem};
use crate::ops::exchange::conflicts::{self, ConflictDetails, Settled};
use crate::ops::exchange::sync::{self, InitSync, SyncOutcome};

fn synced(out: &mut Report, outcome: SyncOutcome) {
    let SyncOutcome {
        remote,
        version,
        delivery,
        received,
        sent,
        conflicts,
    } = outcome;
    out.version(version);
    out.set("confirmed", delivery == Delivery::Confirmed);
    if delivery == Delivery::Unconfirmed {
        out.exit_code = 5;
    }
    out.set("remote", &remote);
    out.set("received", received);
    out.set("sent", sent);
    out.list(
        "conflicts",
        conflicts.iter().map(view::channel::conflict_json),
    );
    out.screen.say(match (delivery, received, sent) {
        (Delivery::DryRun, ..) => format!("Would send {} to {remote}.", count(sent, "commit")),
        (Delivery::Unconfirmed, ..) => {
            format!("Synced the ledger with {remote}, which still lacks work in progress.")
        }
        (_, 0, 0) => format!("Up to date with {remote}."),
        _ => format!(
            "Synced with {remote}: received {}, sent {sent}.",
            count(received, "commit")
        ),
    });
    for conflict in &conflicts {
        view::channel::conflict(&mut out.screen, conflict);
    }
}

fn settled(out: &mut Report, written: Written<Settled>, verb: &str) {
    let Settled {
        conflict,
        still_open,
    } = out.written(written);
    out.screen
        .line([Tone::Plain.of(verb), Tone::Id.of(conflict)]);
    out.list(
        "conflicts",
        still_open.iter().map(view::channel::conflict_json),
    );
}

fn list_conflicts(out: &mut Report, answer: Answer<Vec<ConflictDetails>>) {
    let open = out.answered(answer);
    out.list("conflicts", open.iter().map(view::channel::conflict_json));
    for conflict in &open {
        view::channel::conflict(&mut out.screen, conflict);
    }
    let last_line = if open.is_empty() {
        "There are no conflicts."
    } else {
        "Settle each with `git handoff conflicts retry CONFLICT` or `drop CONFLICT`."
    };
    out.screen.line([Tone::Faint.of(last_line)]);
}

#[derive(Args)]
pub struct Init {
    /// The remote that decides who owns what [default: origin]
    #[arg(long, value_name = "REMOTE")]
    remote: Option<String>,
    /// Keep the remote's copy of the ledger on the branch handoff-ledger, for a host that takes
    /// only branches
    #[arg(long)]
    branch: bool,
}

impl Run for Init {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        let request = InitSync {
            remote: self.remote,
            branch: self.branch,
        };
        let outcome = sync::init(cx, &request)?;
        if !cx.is_dry_run() {
            out.screen.say("Sync is on in this clone.");
        }
        synced(out, outcome);
        Ok(())
    }
}

#[derive(Args)]
pub struct Sync {
    /// Another remote, a URL or a bundle file [default: handoff.remote, or origin]
    remote: Option<String>,
}

impl Run for Sync {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        synced(out, sync::sync(cx, self.remote.as_deref())?);
        Ok(())
    }
}

#[derive(Args)]
pub struct Conflicts {
    #[command(subcommand)]
    action: Option<Settle>,
}

#[derive(Subcommand)]
enum Settle {
    /// Make the write again, on the ledger as it is now
    #[command(after_help = example!("conflicts retry CONFLICT"))]
    Retry {
        /// A sync conflict, by its id
        #[arg(value_name = "CONFLICT")]
        id: RecordName,
    },
    /// Give the write up
    #[command(after_help = example!("conflicts drop CONFLICT"))]
    Drop {
        /// A sync conflict, by its id
        #[arg(value_name = "CONFLICT")]
        id: RecordName,
    },
}

impl Run for Conflicts {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        match &self.action {
            Some(Settle::Retry { id }) => settled(out, conflicts::retry(cx, id)?, "Applied"),
            Some(Settle::Drop { id }) => settled(out, conflicts::drop(cx, id)?, "Dropped"),
            None => list_conflicts(out, conflicts::list(cx)?),
        }
        Ok(())
    }
}

#[derive(Args)]
pub struct Doctor {
    /// Repair what can be repaired. No record is ever discarded
    #[arg(long)]
    fix: bool,
}

impl Run for Doctor {
    fn run(self, cx: &Context, out: &mut Report) -> Result<()> {
        let problems = out.answered(doctor::doctor(
            cx,
            if self.fix { Mode::Mend } else { Mode::Report },
        ));
        let json = |found: &Problem| {
            json!({
                "check": found.check,
                "problem": found.problem,
                "fixable": found.fixable,
                "fixed": found.fixed,
            })
        };
        let row = |Problem {
                       check,
                       problem,
                       fixed,
                       ..
                   }: &Problem| {
            let state = if *fixed {
                Tone::Good.of("fixed")
            } else {
                Tone::Bad.of("problem")
            };
            vec![state, Tone::Faint.of(check), Tone::Plain.of(problem)]
        };
        if input::are_hooks_off() {
            out.warn("HANDOFF_HOOKS=0 turns our hooks off in this shell".to_owned());
        }
        out.list("problems", problems.iter().map(json));
        out.screen.table("", problems.iter().map(row));
        if problems.is_empty() {
            out.screen.say("Nothing is wrong.");
        } else if problems
            .iter()
            .any(|problem| problem.fixable && !problem.fixed)
        {
            out.screen.say("Run `git handoff doctor --fix`.");
        }
        out.exit_code = u8::from(problems.iter().any(|problem| !problem.fixed));
        Ok(())
    }
}
