//! What a tool is, the schema that a client sees, and how a call becomes a command line.

use rmcp::model::{JsonObject, ToolAnnotations};
use serde_json::{Value, json};

use self::Type::*;
use crate::error::{Code, Error, Result};
use crate::model::text::listed;

pub struct Tool {
    pub name: &'static str,
    pub about: &'static str,
    pub read_only: bool,
    /// The values of `action`, each with its command. The first is the default.
    pub actions: &'static [(&'static str, &'static str)],
    pub params: &'static [Param],
    pub required: &'static [&'static str],
}

pub struct Param {
    name: &'static str,
    kind: Type,
    /// A positional argument has none.
    flag: Option<&'static str>,
    about: &'static str,
    /// The actions that take it, unless all do.
    actions: &'static [&'static str],
    is_needed: bool,
}

pub const fn option(name: &'static str, kind: Type, flag: &'static str, about: &'static str) -> Param {
    Param { flag: Some(flag), ..operand(name, kind, about) }
}

pub const fn operand(name: &'static str, kind: Type, about: &'static str) -> Param {
    Param { name, kind, flag: None, about, actions: &[], is_needed: false }
}

impl Param {
    pub const fn only_for(self, actions: &'static [&'static str]) -> Self {
        Self { actions, ..self }
    }

    pub const fn needed_by(self, actions: &'static [&'static str]) -> Self {
        Self { actions, is_needed: true, ..self }
    }

    fn schema(&self) -> Value {
        let mut schema = match self.kind {
            Text => json!({ "type": "string" }),
            Number => json!({ "type": "integer" }),
            Switch => json!({ "type": "boolean" }),
            Texts => json!({ "type": "array", "items": { "type": "string" } }),
            Numbers => json!({ "type": "array", "items": { "type": "integer" } }),
            Fields => json!({ "type": "object", "additionalProperties": { "type": "string" } }),
        };
        schema["description"] = match self.actions {
            [] => json!(self.about),
            actions => json!(format!("For {}. {}", listed(actions), self.about)),
        };
        schema
    }

    /// The values to pass for `action`, if the argument is to be passed at all. A switch has none.
    fn values(&self, action: &str, given: Option<Value>) -> Result<Option<Vec<String>>> {
        let Self { name, kind, actions, .. } = self;
        let is_taken = actions.is_empty() || actions.contains(&action);
        let plain = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        let values = match (kind, given) {
            (_, None) if self.is_needed && is_taken => {
                return Err(usage(format!("the action {action} needs the argument {name}")));
            }
            (_, None) | (Switch, Some(Value::Bool(false))) => return Ok(None),
            _ if !is_taken => {
                let actions = actions.join(" or ");
                return Err(usage(format!("the argument {name} is for the action {actions}, not {action}")));
            }
            (Switch, Some(Value::Bool(true))) => Vec::new(),
            (Text | Number | Texts | Numbers, Some(value @ (Value::String(_) | Value::Number(_)))) => {
                vec![plain(&value)]
            }
            (Texts | Numbers, Some(Value::Array(items))) => items.iter().map(plain).collect(),
            (Fields, Some(Value::Object(fields))) => {
                fields.iter().map(|(name, text)| format!("{name}={}", plain(text))).collect()
            }
            _ => return Err(usage(format!("the argument {name} has the wrong type"))),
        };
        Ok(Some(values))
    }
}

fn usage(message: String) -> Error {
    Code::Usage.error(message, "see the tool's input schema")
}

#[derive(Clone, Copy)]
pub enum Type {
    Text,
    Number,
    Switch,
    Texts,
    Numbers,
    Fields,
}

impl Tool {
    pub fn definition(&self) -> rmcp::model::Tool {
        let mut properties = JsonObject::new();
        if let [(default, _), _, ..] = self.actions {
            let actions: Vec<_> = self.actions.iter().map(|(action, _)| action).collect();
            let about = format!("What to do; by default {default}");
            let schema = json!({ "type": "string", "enum": actions, "description": about });
            properties.insert("action".into(), schema);
        }
        properties.extend(self.params.iter().map(|param| (param.name.to_owned(), param.schema())));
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
        arguments.retain(|_, value| !value.is_null());
        if let Some(missing) = self.required.iter().find(|name| !arguments.contains_key(**name)) {
            return Err(usage(format!("{} needs the argument {missing}", self.name)));
        }
        let action = arguments.remove("action").unwrap_or(json!(self.actions[0].0));
        let (action, command) = self
            .actions
            .iter()
            .find(|(name, _)| action == *name)
            .ok_or_else(|| usage(format!("{} has no action {action}", self.name)))?;
        let mut words =
            Vec::from_iter(["git-handoff"].into_iter().chain(command.split(' ')).map(String::from));
        let mut positional = Vec::new();
        for param in self.params {
            let Some(values) = param.values(action, arguments.remove(param.name))? else { continue };
            match (param.flag, param.kind) {
                (Some(flag), Switch) => words.push(flag.to_owned()),
                (Some(flag), _) => words.extend(values.iter().map(|value| format!("{flag}={value}"))),
                (None, _) => positional.extend(values),
            }
        }
        match arguments.keys().next() {
            Some(unknown) => Err(usage(format!("{} has no argument {unknown}", self.name))),
            None => Ok([words, vec!["--".to_owned()], positional].concat()),
        }
    }
}
