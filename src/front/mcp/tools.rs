//! The tools, each as the command that it stands for and the arguments that it may pass.

use rmcp::model::{JsonObject, ToolAnnotations};
use serde_json::{Value, json};

use crate::error::{Code, Result};

pub struct Tool {
    pub name: &'static str,
    about: &'static str,
    read_only: bool,
    /// The values of `action`, each with its command. The first is the default.
    actions: &'static [(&'static str, &'static str)],
    params: &'static [Param],
    required: &'static [&'static str],
}

struct Param {
    name: &'static str,
    kind: Type,
    /// A positional argument has none.
    flag: Option<&'static str>,
    about: &'static str,
}

const fn option(name: &'static str, kind: Type, flag: &'static str, about: &'static str) -> Param {
    Param { name, kind, flag: Some(flag), about }
}

const fn operand(name: &'static str, kind: Type, about: &'static str) -> Param {
    Param { name, kind, flag: None, about }
}

#[derive(Clone, Copy)]
enum Type {
    Text,
    Number,
    Switch,
    Texts,
    Numbers,
    Fields,
}

use Type::*;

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
            option("all", Switch, "--all", "Finished tasks too"),
            option("ready", Switch, "--ready", "Only tasks that can be claimed now"),
            option("owner", Text, "--owner", "Only this owner's"),
            option("grep", Text, "--grep", "Only tasks with this text"),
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
            operand("to", Text, "assign: the new owner"),
            option("next", Switch, "--next", "claim: choose the task"),
            option("all", Switch, "--all", "release: all of yours"),
            option("lease", Text, "--lease", "Such as 6h; others may take over after it"),
            option("leave", Texts, "--leave", "order: tasks to leave with their owners"),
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
            operand("positions", Numbers, "check, uncheck: step numbers from 1"),
            operand("text", Text, "note: the note. link: a commit or URL"),
            option("summary", Text, "--summary", "Where it stands"),
            option("next_action", Text, "--next-action", "What to do next"),
            option("title", Text, "--title", "A new title"),
            STEPS,
            BODY,
            CRITERIA,
            PATHS,
            NEEDS,
            PRIORITY,
            option("commits", Texts, "--commit", "done: the commits that did it"),
            option("verified", Text, "--verified", "done: how you checked it"),
            option("superseded", Switch, "--superseded", "done: close it undone, with a reason"),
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
            REASON,
            option("fields", Fields, "--field", "complete: text by field name"),
            MESSAGE,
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
            operand("to", Text, "The receiver's name"),
            option("all", Switch, "--all", "Everyone, in place of to"),
            operand("text", Text, "The message. report: working, waiting or unavailable. attest: the nonce"),
            option("question", Switch, "--question", "It wants an answer"),
            option("reply_to", Text, "--reply-to", "The message it answers"),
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
            option("outcome", Text, "--outcome", "How the step ended"),
            option("fields", Fields, "--field", "Text by field name"),
            MESSAGE,
            option("url", Text, "--url", "The pull request's address"),
            KEY,
        ],
    },
];

impl Tool {
    pub fn definition(&self) -> rmcp::model::Tool {
        let mut properties = JsonObject::new();
        if let [(default, _), _, ..] = self.actions {
            let actions: Vec<_> = self.actions.iter().map(|(action, _)| action).collect();
            let about = format!("What to do; by default {default}");
            let schema = json!({ "type": "string", "enum": actions, "description": about });
            properties.insert("action".into(), schema);
        }
        for Param { name, kind, about, .. } in self.params {
            let mut schema = match kind {
                Text => json!({ "type": "string" }),
                Number => json!({ "type": "integer" }),
                Switch => json!({ "type": "boolean" }),
                Texts => json!({ "type": "array", "items": { "type": "string" } }),
                Numbers => json!({ "type": "array", "items": { "type": "integer" } }),
                Fields => json!({ "type": "object", "additionalProperties": { "type": "string" } }),
            };
            schema["description"] = json!(about);
            properties.insert((*name).into(), schema);
        }
        let schema = rmcp::model::object(
            json!({ "type": "object", "properties": properties, "required": self.required }),
        );
        // Nothing is destructive, since history keeps every earlier state, and only the team's own ledger is
        // reached.
        let annotations =
            ToolAnnotations::new().read_only(self.read_only).destructive(false).open_world(false);
        rmcp::model::Tool::new(self.name, self.about, schema).with_annotations(annotations)
    }

    /// Values are joined to their flags or put after `--`, so none can pass for a flag.
    pub fn command_line(&self, mut arguments: JsonObject) -> Result<Vec<String>> {
        let usage = |message: String| Code::Usage.error(message, "see the tool's input schema");
        arguments.retain(|_, value| !value.is_null());
        if let Some(missing) = self.required.iter().find(|name| !arguments.contains_key(**name)) {
            return Err(usage(format!("{} needs the argument {missing}", self.name)));
        }
        let action = arguments.remove("action").unwrap_or(json!(self.actions[0].0));
        let (_, command) = self
            .actions
            .iter()
            .find(|(name, _)| action == *name)
            .ok_or_else(|| usage(format!("{} has no action {action}", self.name)))?;
        let mut words =
            Vec::from_iter(["git-handoff"].into_iter().chain(command.split(' ')).map(String::from));
        let mut positional = Vec::new();
        let plain = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        for Param { name, kind, flag, .. } in self.params {
            let values = match (kind, arguments.remove(*name)) {
                (_, None) | (Switch, Some(Value::Bool(false))) => continue,
                (Switch, Some(Value::Bool(true))) => {
                    words.extend(flag.map(str::to_owned));
                    continue;
                }
                (Text | Number | Texts | Numbers, Some(value @ (Value::String(_) | Value::Number(_)))) => {
                    vec![plain(&value)]
                }
                (Texts | Numbers, Some(Value::Array(items))) => items.iter().map(plain).collect(),
                (Fields, Some(Value::Object(fields))) => {
                    fields.iter().map(|(name, text)| format!("{name}={}", plain(text))).collect()
                }
                _ => return Err(usage(format!("the argument {name} has the wrong type"))),
            };
            match flag {
                Some(flag) => words.extend(values.iter().map(|value| format!("{flag}={value}"))),
                None => positional.extend(values),
            }
        }
        match arguments.keys().next() {
            Some(unknown) => Err(usage(format!("{} has no argument {unknown}", self.name))),
            None => Ok([words, vec!["--".to_owned()], positional].concat()),
        }
    }
}
