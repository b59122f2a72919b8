//! The tools, each as the command that it stands for and the arguments that it may pass.

use super::tool::Type::*;
use super::tool::{Param, Tool, operand, option};

const ACTOR: Param = option("actor", Text, "--as", "Your name, as preflight gave it");
const TASK: Param = operand("task", Text, "A task's id or alias");
const KEY: Param = option("key", Text, "--key", "Any unique text; a retry with it never writes twice");
const REASON: Param = option("reason", Text, "--reason", "Why");
const MESSAGE: Param =
    option("message", Text, "--message", "The whole message in Markdown, in place of fields");
const STEPS: Param = option("steps", Texts, "--step", "Steps to add");
const BODY: Param = option("body", Text, "--body", "What the task is about");
const CRITERIA: Param = option("criteria", Texts, "--criterion", "Conditions for being done");
const PATHS: Param = option("paths", Texts, "--path", "Files or folders to reserve for the owner");
const NEEDS: Param = option("needs", Texts, "--needs", "Tasks that must be completed first");
const PRIORITY: Param = option("priority", Number, "--priority", "0 is the most urgent; the default is 2");

pub const TOOLS: [Tool; 11] = [
    Tool {
        name: "preflight",
        about: "Call this first in a session. Gives your name, your tasks with their steps, your inbox, \
                other agents' open tasks, problems and git state. Leave actor out to be given a name; pass \
                it to keep one.",
        read_only: false,
        actions: &[("", "preflight")],
        required: &[],
        params: &[ACTOR],
    },
    Tool {
        name: "list",
        about: "List tasks, most urgent first (at most 100), the agents, or the handoff templates.",
        read_only: true,
        required: &[],
        actions: &[("tasks", "list --limit=100"), ("agents", "agent list"), ("templates", "template list")],
        params: &[
            ACTOR,
            option("all", Switch, "--all", "Finished tasks too").only_for(&["tasks"]),
            option("ready", Switch, "--ready", "Only tasks that can be claimed now").only_for(&["tasks"]),
            option("owner", Text, "--owner", "Only this owner's").only_for(&["tasks"]),
            option("grep", Text, "--grep", "Only tasks with this text").only_for(&["tasks"]),
        ],
    },
    Tool {
        name: "show",
        about: "Show a task, a message, or a handoff with what has changed since it was written. The \
                action audit tells from git's evidence whether a task is really unfinished; template \
                prints a handoff template by name.",
        read_only: true,
        required: &["id"],
        actions: &[
            ("record", "show"),
            ("audit", "audit"),
            ("history", "log --limit=50"),
            ("template", "template show"),
        ],
        params: &[ACTOR, operand("id", Text, "An id, an alias, or a template's name")],
    },
    Tool {
        name: "inbox",
        about: "Show the handoffs, answers, messages and conflicts that wait for you.",
        read_only: true,
        actions: &[("", "inbox")],
        required: &["actor"],
        params: &[ACTOR],
    },
    Tool {
        name: "add",
        about: "Record a task before you work on it. Set claim to take it at once.",
        read_only: false,
        actions: &[("", "add")],
        required: &["actor", "title"],
        params: &[
            ACTOR,
            operand("title", Text, "One line"),
            STEPS,
            BODY,
            CRITERIA,
            PATHS,
            NEEDS,
            PRIORITY,
            option("alias", Text, "--alias", "A word to name it by"),
            option("claim", Switch, "--claim", "Take it"),
            KEY,
        ],
    },
    Tool {
        name: "claim",
        about: "Take a task (or with next, the most urgent ready one), release it with its progress kept, \
                renew your leases, or assign it. The action order records the user's answer to an ask: \
                this task first, or leave those.",
        read_only: false,
        required: &["actor"],
        actions: &[
            ("claim", "claim"),
            ("release", "release"),
            ("renew", "renew"),
            ("assign", "assign"),
            ("order", "order"),
        ],
        params: &[
            ACTOR,
            TASK,
            operand("to", Text, "The new owner").needed_by(&["assign"]),
            option("next", Switch, "--next", "Choose the task").only_for(&["claim"]),
            option("all", Switch, "--all", "All of yours").only_for(&["release"]),
            option("lease", Text, "--lease", "Such as 6h; others may take over after it")
                .only_for(&["claim", "renew"]),
            option("leave", Texts, "--leave", "Tasks to leave with their owners").only_for(&["order"]),
        ],
    },
    Tool {
        name: "update",
        about: "Record progress on a task: edit its fields, check or uncheck steps, add a note (to \
                anyone's), link a commit, or close it with done, which needs every step checked.",
        read_only: false,
        required: &["actor", "task"],
        actions: &[
            ("edit", "update"),
            ("check", "step check"),
            ("uncheck", "step uncheck"),
            ("note", "note"),
            ("link", "link"),
            ("done", "done"),
            ("defer", "defer"),
            ("reopen", "reopen"),
        ],
        params: &[
            ACTOR,
            TASK,
            operand("positions", Numbers, "Step numbers from 1").needed_by(&["check", "uncheck"]),
            operand("text", Text, "The note, or a commit or URL").needed_by(&["note", "link"]),
            option("summary", Text, "--summary", "Where it stands").only_for(&["edit"]),
            option("next_action", Text, "--next-action", "What to do next").only_for(&["edit"]),
            option("title", Text, "--title", "A new title").only_for(&["edit"]),
            STEPS.only_for(&["edit"]),
            BODY.only_for(&["edit"]),
            CRITERIA.only_for(&["edit"]),
            PATHS.only_for(&["edit"]),
            NEEDS.only_for(&["edit"]),
            PRIORITY.only_for(&["edit"]),
            option("commits", Texts, "--commit", "The commits that did it").only_for(&["done"]),
            option("verified", Text, "--verified", "How you checked it").only_for(&["done"]),
            option("superseded", Switch, "--superseded", "Close it undone, with a reason")
                .only_for(&["done"]),
            REASON,
            KEY,
        ],
    },
    Tool {
        name: "send",
        about: "Hand work to another agent, then move on. An incomplete handoff is refused with all its \
                faults. A brief moves the task: task-summary, current-context, constraints, \
                success-criteria. A request leaves it yours: what-was-done, whats-needed, context, \
                artifacts. A handover is one-way: intent (implement, plan or investigate), goal, state, \
                do-not-touch, and to implement also scope, out-of-scope, acceptance-criteria, \
                open-questions (None).",
        read_only: false,
        actions: &[("", "send")],
        required: &["actor"],
        params: &[
            ACTOR,
            TASK,
            option("to", Text, "--to", "The receiver's name"),
            option("to_worktree", Text, "--to-worktree", "Or the path where it works"),
            option("fields", Fields, "--field", "Text by field name"),
            MESSAGE,
            option("template", Text, "--template", "By default, the one that fits"),
            option("urgency", Text, "--urgency", "blocking or non-blocking"),
            KEY,
        ],
    },
    Tool {
        name: "answer",
        about: "Accept a handoff, reject it with a reason, complete it, or withdraw one of yours. \
                Completing takes the fields what-was-done, result (success, partial or blocked), artifacts \
                and follow-up-needed (yes or no). The action ack takes a message or a finished handoff out \
                of your inbox.",
        read_only: false,
        required: &["actor", "id"],
        actions: &[
            ("accept", "accept"),
            ("reject", "reject"),
            ("complete", "complete"),
            ("withdraw", "withdraw"),
            ("ack", "ack"),
        ],
        params: &[
            ACTOR,
            operand("id", Text, "The handoff or message"),
            REASON.needed_by(&["reject"]),
            option("fields", Fields, "--field", "Text by field name").only_for(&["complete"]),
            MESSAGE.only_for(&["complete"]),
        ],
    },
    Tool {
        name: "tell",
        about: "Send a short message to one agent or to all, report your availability, or attest a \
                challenge.",
        read_only: false,
        required: &["actor", "text"],
        actions: &[("tell", "tell"), ("report", "agent report"), ("attest", "agent attest")],
        params: &[
            ACTOR,
            operand("to", Text, "The receiver's name").only_for(&["tell"]),
            option("all", Switch, "--all", "Everyone, in place of to").only_for(&["tell"]),
            operand("text", Text, "The message. report: working, waiting or unavailable. attest: the nonce"),
            option("question", Switch, "--question", "It wants an answer").only_for(&["tell"]),
            option("reply_to", Text, "--reply-to", "The message it answers").only_for(&["tell"]),
            KEY,
        ],
    },
    Tool {
        name: "flow",
        about: "For a task in a workflow: next gives your role, the step, what to do and its outcomes; \
                advance finishes your step. Where another agent follows, it takes the fields next-action, \
                context and issues-blockers (or None), and where Effort is needed agent-id, total-tokens \
                and duration. Only the user can approve.",
        read_only: false,
        required: &["actor", "task"],
        actions: &[("next", "flow next"), ("advance", "flow advance")],
        params: &[
            ACTOR,
            TASK,
            option("outcome", Text, "--outcome", "How the step ended").only_for(&["advance"]),
            option("fields", Fields, "--field", "Text by field name").only_for(&["advance"]),
            MESSAGE.only_for(&["advance"]),
            option("url", Text, "--url", "The pull request's address").only_for(&["advance"]),
            KEY,
        ],
    },
];
