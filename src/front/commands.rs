//! The list of commands. Help, completions and the man pages all come from these definitions.

use std::ffi::OsString;

use clap::{Args, CommandFactory, FromArgMatches, Parser, Subcommand};

use super::cli::flags::{self, Local, Mixed, Reads, Writes};
use super::cli::run::With;
use super::cli::{
    channel, effort, evidence, flow, handoffs, help, ownership, pages, reading, records, redact,
    rescue, setup, sprint, statusline, sync, tasks, template, unattended, uninstall,
};
use super::{board, hooks, mcp};
use crate::front::failure::Result;
use crate::front::invocation::{CommandGroup, Invocation, Standalone};
use crate::front::report::Report;
use crate::model::Name;

#[derive(Parser)]
#[command(
    name = "git-handoff",
    bin_name = "git handoff",
    version,
    max_term_width = 100
)]
#[command(about = "Tasks and handoffs for coding agents, kept in git")]
#[command(
    after_help = "The ledger is the record of all tasks and handoffs, in refs/handoff/ledger.\n\
        New here? Try `git handoff add \"My first task\"`, then `git handoff list`.\n\
        An agent begins each session with `git handoff preflight`.\n\
        `git handoff COMMAND -h` shows a command's options and an example."
)]
pub struct CommandLine {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    globals: Globals,
}

#[derive(Args)]
struct Globals {
    /// Print one JSON object, also for an error
    #[arg(long, global = true, help_heading = flags::COMMON)]
    json: bool,
    /// Act under this name
    #[arg(long = "as", global = true, value_name = "NAME", help_heading = flags::COMMON)]
    name: Option<Name>,
    /// Act as the agent that has this session id
    #[arg(long, global = true, value_name = "SESSION", help_heading = flags::COMMON)]
    session: Option<String>,
}

impl CommandLine {
    pub fn read(args: &[OsString]) -> Result<Self, clap::Error> {
        if let Some(command_line) = Self::read_quickly(args) {
            return Ok(command_line);
        }
        let definition = help::with_groups(Self::command(), GROUPS);
        Self::from_arg_matches_mut(&mut definition.try_get_matches_from(args)?)
    }

    /// Defines only the command that is named first, since defining all of them would add a sixth
    /// to the time of a status line. Help and errors need the full definition.
    fn read_quickly(args: &[OsString]) -> Option<Self> {
        let named = Command::define(args.get(1)?.to_str()?)?;
        let definition = Globals::augment_args(clap::Command::new("git-handoff")).subcommand(named);
        Self::from_arg_matches_mut(&mut definition.try_get_matches_from(args).ok()?).ok()
    }

    pub fn run(self, out: &mut Report) -> Result<()> {
        let invocation = Invocation {
            name: self.globals.name,
            session: self.globals.session,
            command_line: Self::command,
            command_groups: GROUPS,
        };
        self.command.run(&invocation, out)
    }
}

macro_rules! commands {
    ($($heading:literal { $($(#[$doc:meta])* $name:ident($args:ty) $example:literal,)+ })+) => {
        const GROUPS: &[CommandGroup] =
            &[$(CommandGroup { heading: $heading, names: &[$(stringify!($name)),+] }),+];

        #[derive(Subcommand)]
        #[command(defer = true)]
        enum Command {
            $($($(#[$doc])* #[command(after_help = example!($example))] $name(Box<$args>),)+)+
        }

        impl Command {
            fn define(name: &str) -> Option<clap::Command> {
                $($(if name.eq_ignore_ascii_case(stringify!($name)) {
                    return Some(<$args>::augment_args(clap::Command::new(name.to_owned())));
                })+)+
                None
            }

            fn run(self, invocation: &Invocation, out: &mut Report) -> Result<()> {
                match self { $($(Self::$name(args) => args.start(invocation, out),)+)+ }
            }
        }
    };
}

commands! {
    "See where things stand" {
        /// Start a session: show your name, your tasks and your inbox
        Preflight(With<reading::Preflight, Mixed>) "preflight --budget 4000",
        /// List tasks
        List(With<reading::List, Reads>) "list --ready",
        /// Show a task, a handoff, a message or a sync conflict
        Show(With<reading::Show, Reads>) "show TASK",
        /// Show the handoffs and messages that wait for you
        Inbox(With<channel::Inbox, Reads>) "inbox --wait 60",
        /// Show what needs you, and what happened while you were away
        Digest(With<reading::Digest, Reads>) "digest --since yesterday",
        /// Watch and steer all agents on a live screen
        Board(board::Board) "board --read-only",
        /// Search all tasks, notes, handoffs and messages
        Search(With<reading::Search, Reads>) "search expired tiles",
    }

    "Work on a task" {
        /// Add a task
        Add(With<tasks::Add, Writes>)
            "add \"Retry webhooks\" --step \"Store failures\" --step Resend --path src --claim",
        /// Take a task, so that nobody else does
        Claim(With<ownership::Claim, Writes>) "claim --next --lease 6h",
        /// Add, check, uncheck, drop or move a task's steps
        Step(With<tasks::Step, Writes>) "step check TASK 1 2",
        /// Add a note to anyone's task
        Note(With<tasks::Note, Writes>) "note TASK \"The flaky test is a timeout\"",
        /// Change one task or several
        Update(With<tasks::Update, Writes>)
            "update TASK --summary \"Failures are stored\" --next-action \"Write the worker\"",
        /// Commit the named paths, and link the commit to a task
        Commit(With<evidence::Commit, Writes>) "commit TASK -m \"Retry on 5xx\" -- src/retry.rs",
        /// Run a task's verify commands and record the result
        Verify(With<evidence::Verify, Writes>) "verify TASK",
        /// Complete a task whose steps are all checked
        Done(With<tasks::Done, Writes>) "done TASK --commit HEAD --verify",
        /// Give up a task, and keep its progress for the next owner
        Release(With<ownership::Release, Writes>) "release TASK --wip",
        /// Renew the leases on your tasks
        Renew(With<ownership::Renew, Writes>) "renew --lease 2h",
    }

    "Hand work over" {
        /// Send a handoff to another agent
        Send(With<handoffs::Send, Writes>) "send TASK --to Freya --file brief.md --wip",
        /// Accept a handoff, and see what has changed since it was written
        Accept(With<handoffs::Accept, Writes>) "accept HANDOFF --checkout",
        /// Turn a handoff down, with --reason
        Reject(With<handoffs::Reject, Writes>)
            "reject HANDOFF --reason \"The branch is not pushed\"",
        /// Answer a handoff with a report. To finish a task, use done
        Complete(With<handoffs::Complete, Writes>) "complete HANDOFF --file completion.md",
        /// Take back a handoff that you sent
        Withdraw(With<handoffs::Withdraw, Writes>) "withdraw HANDOFF",
        /// Write the handoff of an agent that has stopped
        Rescue(With<rescue::Rescue, Writes>)
            "rescue TASK --to Freya --force --reason \"Out of quota\"",
        /// Save a task's uncommitted work where any clone can restore it
        Snapshot(With<ownership::Snapshot, Writes>) "snapshot TASK --worktree ../project-retry",
        /// List, show or add handoff templates
        Template(With<template::Template, Mixed>) "template show brief > brief.md",
        /// Check a handoff without sending it
        Validate(With<handoffs::Validate, Reads>) "validate brief.md --strict",
    }

    "Talk to other agents" {
        /// Send a message to one agent or to all
        Tell(With<channel::Tell, Writes>) "tell Freya \"Is the schema final?\" --question",
        /// Take messages and answers out of your inbox
        Ack(With<channel::Ack, Writes>) "ack ID",
        /// List agents, report your availability, or check on an agent
        Agent(With<channel::Agent, Mixed>) "agent report waiting",
    }

    "Plan" {
        /// Import a plan, another tracker, a HANDOFF.md or an export
        Import(With<pages::Import, Writes>) "import HANDOFF.md --dry-run",
        /// Draw which tasks wait for which, and the critical path
        Graph(With<reading::Graph, Reads>) "graph TASK --format mermaid",
        /// Change a task in your editor
        Edit(With<tasks::EditInEditor, Writes>) "edit TASK",
        /// Give tasks to someone
        Assign(With<ownership::Assign, Writes>) "assign TASK Freya",
        /// Record which tasks the user wants done first
        Order(With<ownership::Order, Writes>) "order TASK --leave OTHER",
        /// Put tasks off until some time, or until they are reopened
        Defer(With<tasks::Defer, Writes>) "defer TASK --until 2w --reason \"After the release\"",
        /// Open a completed or deferred task again
        Reopen(With<tasks::Reopen, Writes>) "reopen TASK",
    }

    "Check the work against git" {
        /// Tell from git's history what is really done and what is left
        Audit(With<evidence::Audit, Mixed>) "audit --all",
        /// Find tasks that have changed the same files
        Overlap(With<evidence::Overlap, Reads>) "overlap",
        /// Link a commit or a URL to a task
        Link(With<evidence::Link, Writes>) "link TASK HEAD",
        /// Show or set what the team requires of a completed task
        Policy(With<evidence::Policy, Mixed>) "policy --done verified",
    }

    "Run plans and workflows" {
        /// Have agents work through the plan, and merge what passes
        Run(With<unattended::RunPlan, Local>)
            "run -j 3 --into night --runner claude --runner codex",
        /// Take a task through a workflow
        Flow(With<flow::Flow, Mixed>)
            "flow start TASK --sprint s1 --role pm=Maat --role engineer=Enki \
            --role sr-engineer=Thoth",
        /// Approve or deny a task's branch, as the user
        Approve(With<flow::Approve, Writes>)
            "approve TASK --deny --reason \"It drops the query string\"",
        /// Open, report on or close a sprint
        Sprint(With<sprint::Sprint, Mixed>) "sprint open s1 --base main",
        /// Record and label the tokens that work took
        Effort(With<effort::Effort, Mixed>) "effort record TASK --transcript session.jsonl",
        /// Show how well handoffs work and what they cost
        Metrics(With<sprint::Metrics, Reads>) "metrics --since 7d --csv",
    }

    "Set up and sync" {
        /// Set up Claude Code or the like, man pages or shell completion
        Setup(setup::Setup) "setup claude --dry-run",
        /// Turn on sync with a remote
        Init(With<sync::Init, Local>) "init --remote origin",
        /// Exchange changes with the remote now
        Sync(With<sync::Sync, Local>) "sync",
        /// Show, retry or drop the writes that a sync could not apply
        Conflicts(With<sync::Conflicts, Mixed>) "conflicts retry CONFLICT",
        /// Install or remove the git hooks, or run a hook
        Hook(hooks::Hook) "hook install --guard",
        /// Serve the ledger to an agent over MCP, on stdin and stdout
        Mcp(mcp::Mcp) "mcp",
        /// Print one row of progress for a status line
        Statusline(statusline::Statusline) "statusline --ascii",
    }

    "Look back and export" {
        /// Show what happened, newest first
        Log(With<reading::Log, Reads>) "log TASK",
        /// Show how two versions of the ledger differ
        Diff(With<reading::Diff, Reads>) "diff ~5",
        /// Write HANDOFF.md, or a web page to share
        Render(With<pages::Render, Reads>) "render -o HANDOFF.md",
        /// Print every record as JSON Lines
        Export(With<records::Export, Reads>) "export > ledger.jsonl",
        /// Bring records back as they were at an earlier version
        Restore(With<records::Restore, Writes>) "restore ~1 TASK",
    }

    "Repair or remove" {
        /// Check this clone's ledger and settings, and repair them
        Doctor(With<sync::Doctor, Local>) "doctor --fix",
        /// Erase a leaked secret from the ledger's whole history
        Redact(With<redact::Redact, Local>) "redact --file secrets.txt --confirm redact",
        /// Clear all tasks, handoffs, messages, sprints and effort
        Purge(With<records::Purge, Writes>) "purge --confirm purge",
        /// Remove the ledger, settings and hooks from this clone
        Uninstall(With<uninstall::Uninstall, Local>) "uninstall --confirm uninstall",
    }
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::{CommandLine, GROUPS};

    #[test]
    fn a_command_is_read_without_defining_the_others_unless_it_needs_help_or_an_error() {
        for (line, is_quick) in [
            ("statusline", true),
            ("step check one 2 --as ann --json", true),
            ("--json list", false),
            ("list -h", false),
            ("list --no-such-flag", false),
            ("List", false),
            ("step", false),
        ] {
            let args = Vec::from_iter(format!("git-handoff {line}").split(' ').map(Into::into));
            assert_eq!(
                CommandLine::read_quickly(&args).is_some(),
                is_quick,
                "{line}"
            );
        }
    }

    #[test]
    fn every_command_and_argument_has_help() {
        let mut top = CommandLine::command();
        top.build();
        let mut pending = vec![&top];
        let mut lacking = Vec::new();
        while let Some(command) = pending.pop() {
            pending.extend(command.get_subcommands());
            let name = command.get_bin_name().unwrap_or_default();
            if command.get_about().is_none() {
                lacking.push(name.to_owned());
            }
            for argument in command.get_arguments() {
                let help = argument.get_help().unwrap_or_default().to_string();
                if help.is_empty() || help.starts_with("[default") {
                    lacking.push(format!("{name} {argument}"));
                }
            }
        }
        assert_eq!(lacking, [""; 0]);
    }

    #[test]
    fn every_command_is_listed_in_a_group_on_a_line_of_80_columns() {
        let top = CommandLine::command();
        let listed = Vec::from_iter(GROUPS.iter().flat_map(|group| group.commands_of(&top)));
        assert_eq!(listed.len(), top.get_subcommands().count());
        for command in listed {
            let about = command.get_about().unwrap().to_string();
            assert!("  statusline  ".len() + about.len() <= 80, "{about}");
        }
    }
}
