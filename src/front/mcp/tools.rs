//! The tools, each with its actions.

use super::calls::{adding, channel, handoffs, ownership, reading, tasks};
use super::tool::{Tool, action};

pub const TOOLS: [Tool; 11] = [
    Tool {
        name: "preflight",
        about: "Call this first in a session. Gives your name, your tasks with their steps, \
                your inbox, other agents' open tasks, problems and git state. Pass actor if you \
                have been told a name; leave it out to be given one.",
        read_only: false,
        needs_actor: false,
        shared: &["actor", "worktree"],
        actions: &[action::<reading::Preflight>("")],
    },
    Tool {
        name: "list",
        about: "List tasks, most urgent first (at most 100), the agents, or the handoff \
                templates. The action search ranks all tasks, notes, handoffs and messages by \
                words; graph gives the critical path and what can run at once; overlap finds \
                tasks that have changed the same files; digest tells what needs the user and \
                what has happened.",
        read_only: true,
        needs_actor: false,
        shared: &["actor", "worktree"],
        actions: &[
            action::<reading::Tasks>("tasks"),
            action::<reading::Graph>("graph"),
            action::<reading::Search>("search"),
            action::<reading::Overlap>("overlap"),
            action::<reading::Digest>("digest"),
            action::<reading::Agents>("agents"),
            action::<reading::Templates>("templates"),
        ],
    },
    Tool {
        name: "show",
        about: "Show a task, a message, or a handoff with what has changed since it was \
                written. The action audit tells from git's evidence whether a task is really \
                unfinished, or really done; template prints a handoff template by name.",
        read_only: true,
        needs_actor: false,
        shared: &["actor", "worktree"],
        actions: &[
            action::<reading::Show>("record"),
            action::<reading::Audit>("audit"),
            action::<reading::History>("history"),
            action::<reading::Template>("template"),
        ],
    },
    Tool {
        name: "inbox",
        about: "Show the handoffs, answers, messages and conflicts that wait for you.",
        read_only: true,
        needs_actor: true,
        shared: &["actor", "worktree"],
        actions: &[action::<reading::Inbox>("")],
    },
    Tool {
        name: "add",
        about: "Record a task before you work on it. Set claim to take it at once. The action \
                plan adds many tasks with their structure, all or none.",
        read_only: false,
        needs_actor: true,
        shared: &["actor", "key", "worktree"],
        actions: &[
            action::<adding::Add>("task"),
            action::<adding::Plan>("plan"),
        ],
    },
    Tool {
        name: "claim",
        about: "Take a task (or with next, the most urgent ready one), release it with its \
                progress kept, renew your leases, or assign it. The action order records the \
                user's answer to an ask: this task first, or leave those.",
        read_only: false,
        needs_actor: true,
        shared: &["actor", "key", "worktree"],
        actions: &[
            action::<ownership::Claim>("claim"),
            action::<ownership::Release>("release"),
            action::<ownership::Renew>("renew"),
            action::<ownership::Assign>("assign"),
            action::<ownership::Order>("order"),
        ],
    },
    Tool {
        name: "update",
        about: "Record progress on a task: edit its fields, check or uncheck steps, add a note \
                (to anyone's), link a commit, or close it with done, which needs every step \
                checked.",
        read_only: false,
        needs_actor: true,
        shared: &["actor", "reason", "key", "worktree"],
        actions: &[
            action::<tasks::Update>("edit"),
            action::<tasks::Check>("check"),
            action::<tasks::Uncheck>("uncheck"),
            action::<tasks::Note>("note"),
            action::<tasks::Link>("link"),
            action::<tasks::Done>("done"),
            action::<tasks::Defer>("defer"),
            action::<tasks::Reopen>("reopen"),
        ],
    },
    Tool {
        name: "send",
        about: "Hand work to another agent, then move on. An incomplete handoff is refused with \
                all its faults. A brief moves the task: task-summary, current-context, \
                constraints, success-criteria. A request leaves it yours: what-was-done, \
                whats-needed, context, artifacts. A handover is one-way: intent (implement, plan \
                or investigate), goal, state, do-not-touch, and to implement also scope, \
                out-of-scope, acceptance-criteria, open-questions (None). The template free takes \
                any message.",
        read_only: false,
        needs_actor: true,
        shared: &["actor", "key", "worktree"],
        actions: &[action::<handoffs::Send>("")],
    },
    Tool {
        name: "answer",
        about: "Accept a handoff, reject it with a reason, complete it, or withdraw one of \
                yours. Completing takes the fields what-was-done, result (success, partial or \
                blocked), artifacts and follow-up-needed (yes or no). The action ack takes a \
                message or a finished handoff out of your inbox.",
        read_only: false,
        needs_actor: true,
        shared: &["actor", "key", "worktree"],
        actions: &[
            action::<handoffs::Accept>("accept"),
            action::<handoffs::Reject>("reject"),
            action::<handoffs::Complete>("complete"),
            action::<handoffs::Withdraw>("withdraw"),
            action::<channel::Ack>("ack"),
        ],
    },
    Tool {
        name: "tell",
        about: "Send a short message to one agent or to all, report your availability, or \
                attest a challenge.",
        read_only: false,
        needs_actor: true,
        shared: &["actor", "key", "worktree"],
        actions: &[
            action::<channel::Tell>("tell"),
            action::<channel::Availability>("report"),
            action::<channel::Attest>("attest"),
        ],
    },
    Tool {
        name: "flow",
        about: "For a task in a workflow: next gives your role, the step, what to do and its \
                outcomes; advance finishes your step. Where another agent follows, it takes the \
                fields next-action, context and issues-blockers (or None), and where Effort is \
                needed agent-id, total-tokens and duration. Only the user can approve.",
        read_only: false,
        needs_actor: true,
        shared: &["actor", "key", "worktree"],
        actions: &[
            action::<handoffs::FlowNext>("next"),
            action::<handoffs::FlowAdvance>("advance"),
        ],
    },
];
