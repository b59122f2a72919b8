//! The list of commands. Help, completions and the man pages all come from these definitions.

use clap::{CommandFactory, Parser, Subcommand};

use super::cli::flags::{self, Local, Mixed, Reads, Writes};
use super::cli::run::With;
use super::cli::{
    channel, effort, evidence, flow, handoffs, ownership, pages, reading, records, redact, rescue,
    setup, sprint, statusline, sync, tasks, template, unattended, uninstall,
};
use super::{board, hooks, mcp};
use crate::front::failure::Result;
use crate::front::invocation::{Invocation, Standalone};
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
    after_help = "Begin with `git handoff preflight`. `git handoff COMMAND -h` has an example of \
        each command."
)]
pub struct CommandLine {
    #[command(subcommand)]
    command: Command,
    /// Print one JSON object, also for an error
    #[arg(long, global = true, help_heading = flags::COMMON)]
    json: bool,
    /// Act under this name
    #[arg(long = "as", global = true, value_name = "NAME", help_heading = flags::COMMON)]
    name: Option<Name>,
    /// Act as the agent that this session is bound to
    #[arg(long, global = true, value_name = "KEY", help_heading = flags::COMMON)]
    session: Option<String>,
}

impl CommandLine {
    pub fn run(self, out: &mut Report) -> Result<()> {
        let invocation = Invocation {
            name: self.name,
            session: self.session,
            command_line: Self::command,
        };
        self.command.run(&invocation, out)
    }
}

macro_rules! commands {
    ($($(#[$doc:meta])* $name:ident($args:ty) $example:literal,)+) => {
        #[derive(Subcommand)]
        #[command(defer = true)]
        enum Command {
            $($(#[$doc])* #[command(after_help = example!($example))] $name(Box<$args>),)+
        }

        impl Command {
            fn run(self, invocation: &Invocation, out: &mut Report) -> Result<()> {
                match self { $(Self::$name(args) => args.start(invocation, out),)+ }
            }
        }
    };
}

commands! {
    /// Start a session: your name, your tasks, your inbox and the rest of the work
    Preflight(With<reading::Preflight, Mixed>) "preflight --budget 4000",

    /// Add a task
    Add(With<tasks::Add, Writes>)
        "add \"Retry webhooks\" --step \"Store failures\" --step Resend --path src --claim",
    /// Change a task, or several alike
    Update(With<tasks::Update, Writes>)
        "update TASK --summary \"Failures are stored\" --next-action \"Write the worker\"",
    /// Change a task in your editor
    Edit(With<tasks::EditInEditor, Writes>) "edit TASK",
    /// Add a note to anyone's task
    Note(With<tasks::Note, Writes>) "note TASK \"The flaky test is a timeout\"",
    /// Add, check, uncheck, drop or move a task's steps
    Step(With<tasks::Step, Writes>) "step check TASK 1 2",
    /// Complete a task whose steps are all checked
    Done(With<tasks::Done, Writes>) "done TASK --commit HEAD --verify",
    /// Set tasks aside until some time, or until they are reopened
    Defer(With<tasks::Defer, Writes>) "defer TASK --until 2w --reason \"After the release\"",
    /// Open a completed or deferred task again
    Reopen(With<tasks::Reopen, Writes>) "reopen TASK",

    /// Take a task
    Claim(With<ownership::Claim, Writes>) "claim --next --lease 6h",
    /// Give up tasks, with their progress kept
    Release(With<ownership::Release, Writes>) "release TASK --wip",
    /// Give tasks to someone
    Assign(With<ownership::Assign, Writes>) "assign TASK Freya",
    /// Renew your leases
    Renew(With<ownership::Renew, Writes>) "renew --lease 2h",
    /// Save a task's uncommitted work where any clone can restore it
    Snapshot(With<ownership::Snapshot, Writes>) "snapshot TASK --worktree ../project-retry",
    /// Record which tasks the user wants first
    Order(With<ownership::Order, Writes>) "order TASK --leave OTHER",

    /// List tasks
    List(With<reading::List, Reads>) "list --ready",
    /// Draw what waits for what, with the critical path and what can run at once
    Graph(With<reading::Graph, Reads>) "graph TASK --format mermaid",
    /// Find tasks, notes, handoffs and messages by their words, finished ones too
    Search(With<reading::Search, Reads>) "search expired tiles",
    /// Show a task, a handoff, a message or a conflict
    Show(With<reading::Show, Reads>) "show TASK",
    /// Show what happened, newest first
    Log(With<reading::Log, Reads>) "log TASK",
    /// Show how two versions of the ledger differ
    Diff(With<reading::Diff, Reads>) "diff ~5",
    /// Write HANDOFF.md, or a page to share
    Render(With<pages::Render, Reads>) "render -o HANDOFF.md",

    /// Hand work to another agent
    Send(With<handoffs::Send, Writes>) "send TASK --to Freya --file brief.md --wip",
    /// Write the handoff of an agent that has stopped, from its transcript and its code
    Rescue(With<rescue::Rescue, Writes>) "rescue TASK --to Freya --force --reason \"Out of quota\"",
    /// Check a handoff without sending it
    Validate(With<handoffs::Validate, Reads>) "validate brief.md --strict",
    /// List, show or add handoff templates
    Template(With<template::Template, Mixed>) "template show brief > brief.md",
    /// Show what waits for you
    Inbox(With<channel::Inbox, Reads>) "inbox --wait 60",
    /// Accept a handoff, and see what has changed since it was written
    Accept(With<handoffs::Accept, Writes>) "accept ID --checkout",
    /// Turn a handoff down, with --reason
    Reject(With<handoffs::Reject, Writes>) "reject ID --reason \"The branch is not pushed\"",
    /// Take back a handoff that you sent
    Withdraw(With<handoffs::Withdraw, Writes>) "withdraw ID",
    /// Answer a handoff
    Complete(With<handoffs::Complete, Writes>) "complete ID --file completion.md",

    /// Send a message to one agent or to all
    Tell(With<channel::Tell, Writes>) "tell Freya \"Is the schema final?\" --question",
    /// Take messages and answers out of your inbox
    Ack(With<channel::Ack, Writes>) "ack ID",
    /// List agents, report your availability, or find out whether one responds
    Agent(With<channel::Agent, Mixed>) "agent report waiting",

    /// Tell from git's evidence what is really left to do, and what is really done
    Audit(With<evidence::Audit, Mixed>) "audit --all",
    /// Run a task's verify commands and record the result
    Verify(With<evidence::Verify, Writes>) "verify TASK",
    /// Show or set what the whole team requires of a completed task
    Policy(With<evidence::Policy, Mixed>) "policy --done verified",
    /// Find tasks that have changed the same files, and tell which would conflict
    Overlap(With<evidence::Overlap, Reads>) "overlap",
    /// Commit only the named paths, and link the commit to a task
    Commit(With<evidence::Commit, Writes>) "commit TASK -m \"Retry on 5xx\" -- src/retry.rs",
    /// Link a commit or a URL to a task
    Link(With<evidence::Link, Writes>) "link TASK HEAD",

    /// Have agents work through the plan, and merge what passes its verify commands
    Run(With<unattended::RunPlan, Local>) "run -j 3 --into night --runner claude --runner codex",

    /// Open, report on or close a sprint
    Sprint(With<sprint::Sprint, Mixed>) "sprint open s1 --base main",
    /// Take a task through a workflow
    Flow(With<flow::Flow, Mixed>)
        "flow start TASK --sprint s1 --role pm=Maat --role engineer=Enki --role sr-engineer=Thoth",
    /// Approve or deny a task's branch, as the user
    Approve(With<flow::Approve, Writes>)
        "approve TASK --deny --reason \"It drops the query string\"",
    /// Record and label the tokens that work took
    Effort(With<effort::Effort, Mixed>) "effort record TASK --transcript session.jsonl",
    /// Show how well handoffs work and what they cost
    Metrics(With<sprint::Metrics, Reads>) "metrics --since 7d --csv",

    /// Turn on sync with a remote
    Init(With<sync::Init, Local>) "init --remote origin",
    /// Exchange changes with the remote
    Sync(With<sync::Sync, Local>) "sync",
    /// Show or settle the changes that a sync set aside
    Conflicts(With<sync::Conflicts, Mixed>) "conflicts retry ID",
    /// Install or remove the git hooks, or run one
    Hook(hooks::Hook) "hook install --guard",

    /// Catch up: what needs you, what was finished and decided, and who has gone quiet
    Digest(With<reading::Digest, Reads>) "digest --since yesterday",
    /// Watch and steer all agents, live
    Board(board::Board) "board --read-only",
    /// Print one row of progress for a status line
    Statusline(statusline::Statusline) "statusline --ascii",

    /// Take in a plan, another tracker, a HANDOFF.md or an export, or what has changed in one
    Import(With<pages::Import, Writes>) "import HANDOFF.md --dry-run",
    /// Print every record as JSON Lines
    Export(With<records::Export, Reads>) "export > ledger.jsonl",
    /// Clear all tasks, handoffs, messages, sprints and effort
    Purge(With<records::Purge, Writes>) "purge --confirm purge",
    /// Bring records back as they were at a version
    Restore(With<records::Restore, Writes>) "restore ~1 TASK",
    /// Erase a leaked secret from all of the ledger's history, here and on the remote
    Redact(With<redact::Redact, Local>) "redact --file secrets.txt --confirm redact",
    /// Check this clone's ledger, and mend it
    Doctor(With<sync::Doctor, Local>) "doctor --fix",
    /// Set up an agent harness, tmux, the man pages or shell completions
    Setup(setup::Setup) "setup claude --dry-run",
    /// Take everything of ours out of this clone
    Uninstall(With<uninstall::Uninstall, Local>) "uninstall --confirm uninstall",
    /// Serve the ledger to an agent over MCP, on stdin and stdout
    Mcp(mcp::Mcp) "mcp",
}
