//! From the texts in a call to checked values.

use std::str::FromStr;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::engine::RecordName;
use crate::front::failure::Result;
use crate::model::{InvalidInput, Label};
use crate::ops::tasks::filter::Filter;
use crate::ops::tasks::several::TaskNames;

pub fn optional<T: FromStr<Err = InvalidInput>>(text: Option<String>) -> Result<Option<T>> {
    Ok(text.map(|text| text.parse()).transpose()?)
}

pub fn each<T: FromStr<Err = InvalidInput>>(texts: &[String]) -> Result<Vec<T>> {
    texts.iter().map(|text| Ok(text.parse()?)).collect()
}

pub fn names(texts: impl IntoIterator<Item = String>) -> Vec<RecordName> {
    texts.into_iter().map(RecordName::from).collect()
}

/// Each text is a label, or several with commas between them.
pub fn labels(texts: &[String]) -> Result<Vec<Label>> {
    let labels = texts.iter().flat_map(|text| text.split(','));
    labels.map(|label| Ok(label.parse()?)).collect()
}

pub fn task_names(first: String, others: Vec<String>) -> TaskNames {
    TaskNames {
        first: first.into(),
        others: names(others),
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct TaskFilter {
    /// Only tasks with all of these labels
    #[serde(default)]
    labels: Vec<String>,
    /// Only tasks that are part of this one
    parent: Option<String>,
}

impl TaskFilter {
    pub fn read(self) -> Result<Filter> {
        Ok(Filter {
            labels: labels(&self.labels)?,
            parent: self.parent.map(RecordName::from),
        })
    }
}
