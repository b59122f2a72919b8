//! The arguments that a type stands for, and reading them as models really send them.

use rmcp::model::JsonObject;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::front::failure::{Code, Failure, Result};

pub struct Arguments {
    /// By name, each in the small part of JSON Schema that every client understands.
    pub schemas: JsonObject,
    pub required: Vec<String>,
}

pub fn usage(message: impl Into<String>) -> Failure {
    Code::Usage.failure(message, "see the tool's input schema")
}

impl Arguments {
    pub fn of<T: JsonSchema>() -> Self {
        let mut whole = schemars::schema_for!(T).to_value();
        let properties = whole["properties"].as_object().into_iter().flatten();
        Self {
            schemas: properties
                .map(|(name, schema)| (name.clone(), simplified(schema)))
                .collect(),
            required: serde_json::from_value(whole["required"].take()).unwrap_or_default(),
        }
    }

    /// Takes out the arguments that a model has filled in without meaning them, and returns the
    /// names of those that were an empty text.
    pub fn take_out_unused(&self, given: &mut JsonObject) -> Vec<String> {
        let mut empty = Vec::new();
        given.retain(|name, value| {
            if let Some(schema) = self.schemas.get(name) {
                *value = unwrapped(value.take(), schema);
            }
            if *value == json!("") {
                empty.push(name.clone());
            }
            ![Value::Null, json!(false), json!(""), json!([]), json!({})].contains(value)
        });
        empty
    }

    pub fn read<T: DeserializeOwned>(&self, mut given: JsonObject) -> Result<T> {
        for (name, value) in &mut given {
            let fitted = self
                .schemas
                .get(name)
                .and_then(|schema| fitted(value.take(), schema));
            *value =
                fitted.ok_or_else(|| usage(format!("the argument {name} has the wrong type")))?;
        }
        serde_json::from_value(given.into())
            .map_err(|error| usage(format!("an argument has an {error}")))
    }
}

/// The schema without formats, bounds, defaults or the type `null`.
fn simplified(schema: &Value) -> Value {
    let kind = schema["type"].get(0).unwrap_or(&schema["type"]);
    let mut simple = json!({ "type": kind });
    for inner in ["items", "additionalProperties"] {
        if let Some(of_parts) = schema.get(inner) {
            simple[inner] = simplified(of_parts);
        }
    }
    for (name, of_part) in schema["properties"].as_object().into_iter().flatten() {
        simple["properties"][name] = simplified(of_part);
    }
    if let Some(about) = schema.get("description") {
        simple["description"] = about.clone();
    }
    simple
}

/// The list, object or boolean that a client has sent as the text of its JSON.
fn unwrapped(value: Value, schema: &Value) -> Value {
    let inner = value
        .as_str()
        .and_then(|text| serde_json::from_str(text).ok());
    match (schema["type"].as_str(), inner) {
        (Some("array"), Some(inner @ Value::Array(_)))
        | (Some("object"), Some(inner @ Value::Object(_)))
        | (Some("boolean"), Some(inner @ Value::Bool(_))) => inner,
        _ => value,
    }
}

/// Takes a number for a text, a text for a number, and one item for a list.
fn fitted(value: Value, schema: &Value) -> Option<Value> {
    match (schema["type"].as_str()?, value) {
        ("boolean", value @ Value::Bool(_))
        | ("integer", value @ Value::Number(_))
        | ("string", value @ Value::String(_)) => Some(value),
        ("integer", Value::String(text)) => text.parse::<u64>().ok().map(Value::from),
        ("string", Value::Number(number)) => Some(number.to_string().into()),
        ("array", Value::Array(items)) => items
            .into_iter()
            .map(|item| part(item, &schema["items"]))
            .collect(),
        ("array", item) => Some(json!([fitted(item, &schema["items"])?])),
        // Whoever reads such an object fits its parts.
        ("object", value @ Value::Object(_)) if schema.get("properties").is_some() => Some(value),
        ("object", Value::Object(fields)) => {
            let field = |(name, text)| Some((name, part(text, &schema["additionalProperties"])?));
            fields
                .into_iter()
                .map(field)
                .collect::<Option<JsonObject>>()
                .map(Value::from)
        }
        _ => None,
    }
}

/// In a list or a map of texts, any value can stand for its text.
fn part(value: Value, schema: &Value) -> Option<Value> {
    fitted(
        if value.is_string() || schema["type"] == "object" {
            value
        } else {
            value.to_string().into()
        },
        schema,
    )
}
