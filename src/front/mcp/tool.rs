//! What a tool is: a few actions, each with a type for its arguments. The schema that a client sees
//! is the union of theirs.

use std::path::PathBuf;

use rmcp::model::{JsonObject, ToolAnnotations};
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::arguments::{Arguments, usage};
use crate::engine::Context;
use crate::front::failure::Result;
use crate::front::report::Report;
use crate::model::text::listed;

/// The arguments of one action, and what it does with them.
pub trait Call: DeserializeOwned + JsonSchema + 'static {
    /// The texts that an empty one clears, in a call that asks for nothing else.
    const CLEARABLE: &[&str] = &[];

    fn run(self, cx: &Context, out: &mut Report) -> Result<()>;
}

/// A call whose arguments have been read.
type Ready = Box<dyn FnOnce(&Context, &mut Report) -> Result<()>>;

pub struct Action {
    name: &'static str,
    arguments: fn() -> Arguments,
    clearable: &'static [&'static str],
    read: fn(JsonObject) -> Result<Ready>,
}

pub const fn action<C: Call>(name: &'static str) -> Action {
    Action {
        name,
        arguments: Arguments::of::<C>,
        clearable: C::CLEARABLE,
        read: |given| {
            let call: C = Arguments::of::<C>().read(given)?;
            Ok(Box::new(|cx, out| call.run(cx, out)))
        },
    }
}

impl Action {
    /// Puts back those of the `empty` arguments that are meant. A client that fills in every unused
    /// argument must not wipe a task's texts.
    fn clear(&self, empty: &[String], given: &mut JsonObject, out: &mut Report) {
        if empty.is_empty() || !empty.iter().all(|name| self.clearable.contains(&&**name)) {
            return;
        }
        let required = (self.arguments)().required;
        if given
            .keys()
            .all(|name| required.contains(name) || name == "also")
        {
            given.extend(empty.iter().map(|name| (name.clone(), json!(""))));
        } else {
            out.warn(format!(
                "left as it was, since it is empty: {}; a call with no other change clears it",
                listed(empty)
            ));
        }
    }
}

/// The arguments that mean the same for every action of a tool.
#[derive(Deserialize, JsonSchema)]
pub struct Shared {
    /// Your name, as preflight gave it
    pub actor: Option<String>,
    /// Any unique text; a retry with it never writes twice
    pub key: Option<String>,
    /// Why
    pub reason: Option<String>,
    /// Where you work
    pub worktree: Option<PathBuf>,
}

pub struct Tool {
    pub name: &'static str,
    pub about: &'static str,
    pub read_only: bool,
    pub needs_actor: bool,
    /// Which of the fields of [`Shared`] it takes.
    pub shared: &'static [&'static str],
    /// The first is the default.
    pub actions: &'static [Action],
}

impl Tool {
    /// The arguments of all its actions, as each action has them.
    fn arguments(&self) -> Arguments {
        let of_each = self
            .actions
            .iter()
            .map(|action| (action.arguments)().schemas);
        Arguments {
            schemas: of_each.flatten().collect(),
            required: Vec::new(),
        }
    }

    pub fn definition(&self) -> rmcp::model::Tool {
        let mut properties = JsonObject::new();
        if let [default, _, ..] = self.actions {
            let names: Vec<_> = self.actions.iter().map(|action| action.name).collect();
            let about = format!("What to do; by default {}", default.name);
            let schema = json!({ "type": "string", "enum": names, "description": about });
            properties.insert("action".into(), schema);
        }
        let shared = Arguments::of::<Shared>().schemas.into_iter();
        properties.extend(shared.filter(|(name, _)| self.shared.contains(&name.as_str())));
        for (name, mut schema) in self
            .actions
            .iter()
            .flat_map(|action| (action.arguments)().schemas)
        {
            let takers = self.actions_that_take(&name);
            if takers.len() < self.actions.len()
                && let Value::String(about) = &mut schema["description"]
            {
                *about = format!("For {}. {about}", listed(takers));
            }
            properties.entry(name).or_insert(schema);
        }

        let schema =
            json!({ "type": "object", "properties": properties, "required": self.required() });
        // Nothing is destructive, since history keeps every earlier state, and only the team's own
        // ledger is reached.
        let annotations = ToolAnnotations::new()
            .read_only(self.read_only)
            .destructive(false)
            .open_world(false);
        rmcp::model::Tool::new(self.name, self.about, rmcp::model::object(schema))
            .with_annotations(annotations)
    }

    fn actions_that_take(&self, argument: &str) -> Vec<&'static str> {
        let takes = |action: &&Action| (action.arguments)().schemas.contains_key(argument);
        self.actions
            .iter()
            .filter(takes)
            .map(|action| action.name)
            .collect()
    }

    /// The arguments that no action can do without.
    fn required(&self) -> Vec<String> {
        let by_action = self
            .actions
            .iter()
            .map(|action| (action.arguments)().required);
        let by_all = by_action
            .reduce(|all, next| all.into_iter().filter(|name| next.contains(name)).collect());
        self.needs_actor
            .then(|| "actor".to_owned())
            .into_iter()
            .chain(by_all.unwrap_or_default())
            .collect()
    }

    pub fn read_call(&self, mut given: JsonObject, out: &mut Report) -> Result<(Shared, Ready)> {
        // Gemini CLI adds it to every tool, for its own use. Calls are answered in order anyway.
        given.remove("wait_for_previous");
        let empty = self.arguments().take_out_unused(&mut given);
        if let Some(missing) = self
            .required()
            .iter()
            .find(|name| !given.contains_key(*name))
        {
            return Err(usage(format!("{} needs the argument {missing}", self.name)));
        }
        let chosen = given
            .remove("action")
            .unwrap_or(json!(self.actions[0].name));
        let action = self.actions.iter().find(|action| chosen == action.name);
        let action =
            action.ok_or_else(|| usage(format!("{} has no action {chosen}", self.name)))?;
        let shared = self
            .shared
            .iter()
            .filter_map(|name| given.remove_entry(*name))
            .collect();
        self.check_names(action, &given)?;
        action.clear(&empty, &mut given, out);
        Ok((
            Arguments::of::<Shared>().read(shared)?,
            (action.read)(given)?,
        ))
    }

    fn check_names(&self, action: &Action, given: &JsonObject) -> Result<()> {
        let Arguments { schemas, required } = (action.arguments)();
        if let Some(name) = given.keys().find(|name| !schemas.contains_key(*name)) {
            let others = self.actions_that_take(name).join(" or ");
            return Err(usage(if others.is_empty() {
                format!("{} has no argument {name}", self.name)
            } else {
                format!(
                    "the argument {name} is for the action {others}, not {}",
                    action.name
                )
            }));
        }
        match required.iter().find(|name| !given.contains_key(*name)) {
            Some(name) => Err(usage(format!(
                "the action {} needs the argument {name}",
                action.name
            ))),
            None => Ok(()),
        }
    }
}
