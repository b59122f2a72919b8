//! From the texts in a call to checked values.

use std::str::FromStr;

use crate::engine::RecordName;
use crate::front::failure::Result;
use crate::model::InvalidInput;

pub fn optional<T: FromStr<Err = InvalidInput>>(text: Option<String>) -> Result<Option<T>> {
    Ok(text.map(|text| text.parse()).transpose()?)
}

pub fn each<T: FromStr<Err = InvalidInput>>(texts: &[String]) -> Result<Vec<T>> {
    texts.iter().map(|text| Ok(text.parse()?)).collect()
}

pub fn names(texts: impl IntoIterator<Item = String>) -> Vec<RecordName> {
    texts.into_iter().map(RecordName::from).collect()
}
