//! Handoff templates, which are data: the fields, their spellings, and when each is required.

use std::collections::BTreeMap;

use macro_rules_attribute::apply;

use super::text::{listed, slug};
use super::{Field, Refusal, Slug, Text, Title, Unknown, field};

pub const BUILT_IN: [&str; 6] = [
    include_str!("builtin/brief.yaml"),
    include_str!("builtin/request.yaml"),
    include_str!("builtin/completion.yaml"),
    include_str!("builtin/sprint.yaml"),
    include_str!("builtin/handover.yaml"),
    include_str!("builtin/free.yaml"),
];

words! {
    /// What accepting a handoff does.
    OnAccept("on_accept") {
        Moves = "moves",
        Stays = "stays",
        OneWay = "one-way",
        Answers = "answers",
    }
}

words! {
    /// What a field is for, which decides the checks that it gets.
    Purpose("purpose") { Summary = "summary", Criteria = "criteria", Future = "future" }
}

#[apply(stored)]
pub struct Template {
    pub name: Slug,
    pub about: Option<Text>,
    /// The template whose fields this one adds to or replaces.
    pub extends: Option<Slug>,
    pub on_accept: Option<OnAccept>,
    pub fields: Vec<FieldRule>,
    #[serde(flatten)]
    pub unknown: Unknown,
}

#[apply(stored)]
pub struct FieldRule {
    pub label: Title,
    /// Its other spellings.
    pub also: Vec<Title>,
    /// The names of sections that take its place in a message that lacks it, the best first.
    pub like: Vec<Title>,
    pub hint: Option<Text>,
    pub required: bool,
    /// Required when another field has one of these values.
    pub required_if: BTreeMap<Slug, Vec<Slug>>,
    /// Must say "None" when another field has one of these values.
    pub none_if: BTreeMap<Slug, Vec<Slug>>,
    /// The text must begin with one of these.
    pub values: Vec<Slug>,
    pub purpose: Option<Purpose>,
    /// It may be a heading with nothing but other fields below it.
    pub group: bool,
    /// It takes the whole message, which is then not read for other fields.
    pub whole: bool,
    #[serde(flatten)]
    pub unknown: Unknown,
}

impl FieldRule {
    pub fn name(&self) -> String {
        slug(&self.label)
    }

    /// The allowed value with which `text` begins, the longest if several fit.
    pub fn value(&self, text: &str) -> Option<&Slug> {
        let words = format!("{}-", slug(text));
        self.values
            .iter()
            .filter(|value| words.starts_with(&format!("{value}-")))
            .max_by_key(|value| value.len())
    }
}

/// A fault or a warning, with the field that it concerns.
#[derive(Debug)]
pub struct Fault {
    pub field: String,
    pub message: String,
}

impl Template {
    pub fn on_accept(&self) -> OnAccept {
        self.on_accept.unwrap_or(OnAccept::Moves)
    }

    /// The field that `label` spells.
    pub fn rule(&self, label: &str) -> Option<&FieldRule> {
        let wanted = slug(label);
        let by_label = self.fields.iter().find(|rule| rule.name() == wanted);
        by_label.or_else(|| {
            self.fields
                .iter()
                .find(|rule| rule.also.iter().any(|also| slug(also) == wanted))
        })
    }

    /// The field that takes the whole message.
    pub fn whole(&self) -> Option<&FieldRule> {
        self.fields.iter().find(|rule| rule.whole)
    }

    /// The allowed value that the field called `name` was given.
    pub fn value(&self, fields: &[Field], name: &str) -> Option<&Slug> {
        self.rule(name)?.value(field(fields, name)?)
    }

    pub fn text_for<'a>(&self, purpose: Purpose, fields: &'a [Field]) -> Option<&'a str> {
        let mut rules = self
            .fields
            .iter()
            .filter(|rule| rule.purpose == Some(purpose));
        rules.find_map(|rule| field(fields, &rule.name()))
    }

    /// This template with `base`'s fields before its own.
    pub fn extending(mut self, base: &Self) -> Self {
        let own = std::mem::replace(&mut self.fields, base.fields.clone());
        for rule in own {
            match self
                .fields
                .iter_mut()
                .find(|inherited| inherited.name() == rule.name())
            {
                Some(inherited) => *inherited = rule,
                None => self.fields.push(rule),
            }
        }
        self.on_accept = self.on_accept.or(base.on_accept);
        self
    }

    /// Checks the template itself, once whatever it extends is filled in.
    pub fn check(&self) -> Result<(), Refusal> {
        let keys = self
            .unknown
            .keys()
            .chain(self.fields.iter().flat_map(|rule| rule.unknown.keys()));
        let mut faults: Vec<_> = keys
            .map(|key| format!("'{key}' is not a key of a template"))
            .collect();
        if self.fields.is_empty() {
            faults.push("it has no fields".to_owned());
        }
        for (n, rule) in self.fields.iter().enumerate() {
            if rule.name().parse::<Slug>().is_err() {
                faults.push(format!(
                    "'{}' needs a label of 1 to 80 letters or digits",
                    rule.label
                ));
            }
            if self.fields[..n]
                .iter()
                .any(|earlier| earlier.name() == rule.name())
            {
                faults.push(format!("{} is defined twice", rule.label));
            }
            let others = rule.required_if.keys().chain(rule.none_if.keys());
            for other in
                others.filter(|other| self.rule(other).is_none_or(|other| other.values.is_empty()))
            {
                faults.push(format!(
                    "{} depends on {other}, which is not a field with values",
                    rule.label
                ));
            }
        }
        Refusal::unless_sound(format!("template {}", self.name), faults)
    }

    /// Everything that keeps `fields` from being sent.
    pub fn faults(&self, fields: &[Field]) -> Vec<Fault> {
        let holds = |condition: &BTreeMap<Slug, Vec<Slug>>| {
            condition.iter().any(|(name, values)| {
                self.value(fields, name)
                    .is_some_and(|value| values.contains(value))
            })
        };
        let fault = |rule: &FieldRule| {
            let required = rule.required || holds(&rule.required_if);
            let problem = match field(fields, &rule.name()) {
                None if required => "is missing".to_owned(),
                Some(text) if required && !text.contains(char::is_alphanumeric) => {
                    "is empty".to_owned()
                }
                None | Some("") => return None,
                Some(text) if is_placeholder(text, rule) => "still holds a placeholder".to_owned(),
                Some(text) if !rule.values.is_empty() && rule.value(text).is_none() => {
                    format!("must begin with one of: {}", listed(&rule.values))
                }
                Some(text) if holds(&rule.none_if) && !says_none(text) => {
                    "must be \"None\": settle them with the user, or hand over to plan".to_owned()
                }
                Some(_) => return None,
            };
            Some(Fault {
                field: rule.name(),
                message: format!("{} {problem}", rule.label),
            })
        };
        self.fields.iter().filter_map(fault).collect()
    }

    /// The names of the fields that have faults, each with the values that it allows.
    pub fn to_give(&self, fields: &[Field]) -> Vec<(String, Vec<Slug>)> {
        let with_values = |fault: Fault| {
            let values = self.rule(&fault.field)?.values.clone();
            Some((fault.field, values))
        };
        self.faults(fields)
            .into_iter()
            .filter_map(with_values)
            .collect()
    }
}

pub fn says_none(text: &str) -> bool {
    slug(text) == "none"
}

/// Whether every line is a stand-in: `TBD`, the template's own hint, or words in brackets.
fn is_placeholder(text: &str, rule: &FieldRule) -> bool {
    const STAND_INS: [&str; 11] = [
        "todo",
        "tbd",
        "tba",
        "tbc",
        "fixme",
        "xxx",
        "placeholder",
        "fill-in",
        "fill-this-in",
        "to-be-determined",
        "to-do",
    ];
    let stands_in = |line: &str| {
        let line = line
            .trim_start_matches(['-', '*', '+', '_', ' '])
            .trim_start_matches("[ ]")
            .trim();
        let line = line.trim_end_matches(['*', '_', '.']);
        let words = slug(line);
        let wrapped = |open: &str, close: &str| {
            let inner = line
                .strip_prefix(open)
                .and_then(|rest| rest.strip_suffix(close));
            inner.is_some_and(|inner| {
                !inner.contains(close) && !inner.contains("://") && !inner.contains('"')
            })
        };
        words.is_empty()
            || STAND_INS.contains(&words.as_str())
            || words.starts_with("lorem-ipsum")
            || line.starts_with("TODO:") && words.starts_with("todo-fill")
            || rule.hint.as_deref().is_some_and(|hint| slug(hint) == words)
            || wrapped("[", "]")
            || wrapped("<", ">")
            || wrapped("{{", "}}")
    };
    text.lines().all(stands_in)
}
