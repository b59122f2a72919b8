//! The `handoff.*` settings that git would keep without a word, though they do nothing.

use std::collections::BTreeMap;
use std::path::Path;

use crate::error::Result;
use crate::git::{Repo, Setting};
use crate::model::RunHold;
use crate::sync;

#[derive(Clone, Copy)]
enum Kind {
    Text,
    Flag,
    Seconds,
    RunLease,
    Branch,
    NewFile,
}

const KNOWN: [(&str, Kind); 18] = [
    ("handoff.remote", Kind::Text),
    ("handoff.branch", Kind::Flag),
    ("handoff.autoSync", Kind::Text),
    ("handoff.timeout", Kind::Seconds),
    ("handoff.pushPolicy", Kind::Flag),
    ("handoff.publish", Kind::NewFile),
    ("handoff.mainBranch", Kind::Branch),
    ("handoff.start", Kind::Text),
    ("handoff.snapshotOnLimit", Kind::Flag),
    ("handoff.autoRescue", Kind::Flag),
    ("handoff.binary", Kind::Text),
    ("handoff.approvers", Kind::Text),
    ("handoff.allowRedact", Kind::Flag),
    ("handoff.background", Kind::Flag),
    ("handoff.carry", Kind::Flag),
    ("handoff.runFolder", Kind::Text),
    ("handoff.runLease", Kind::RunLease),
    (RUNNER, Kind::Text),
];
const RUNNER: &str = "handoff.runner.NAME.command";

pub fn faults(repo: &Repo) -> Result<Vec<String>> {
    let settings = repo.settings()?.into_iter();
    let last: BTreeMap<_, _> = settings
        .map(|Setting { key, value }| (key, value))
        .collect();
    let fault = |(key, value): (&String, &Option<String>)| match find(key) {
        Some((name, kind)) => {
            let expected = expectation(repo, kind, value.as_deref())?;
            let value = value.as_deref().unwrap_or_default();
            Some(format!("{name} is '{value}'; set it to {expected}"))
        }
        None => unknown(key),
    };
    Ok(last.iter().filter_map(fault).collect())
}

fn find(key: &str) -> Option<(&'static str, Kind)> {
    let runner = key.strip_prefix("handoff.runner.");
    let is_runner = runner.is_some_and(|rest| rest.ends_with(".command"));
    let key = if is_runner { RUNNER } else { key };
    KNOWN
        .into_iter()
        .find(|(name, _)| name.eq_ignore_ascii_case(key))
}

/// What a value should be, unless it is that.
fn expectation(repo: &Repo, kind: Kind, value: Option<&str>) -> Option<&'static str> {
    let text = value.unwrap_or_default();
    let (is_sound, expected) = match kind {
        Kind::Text => (value.is_some(), "some text"),
        Kind::Flag => (
            gix::config::Boolean::try_from(text).is_ok(),
            "true or false",
        ),
        Kind::Seconds => (
            sync::parse_timeout(text).is_some(),
            "a whole number of seconds, from 1",
        ),
        Kind::RunLease => (RunHold::parse_lease(text).is_some(), RunHold::LEASES),
        Kind::NewFile => (
            repo.common_dir()
                .join(text)
                .parent()
                .is_some_and(Path::is_dir),
            "a file in a folder that exists",
        ),
        Kind::Branch => (
            repo.head().is_none() || !repo.branch_tips(text).is_empty(),
            "the plain name of a branch that exists",
        ),
    };
    (!is_sound).then_some(expected)
}

/// A key is meant for us if it is in our section, or is one of ours in a section spelt like that.
fn unknown(key: &str) -> Option<String> {
    let (section, name) = key.split_once('.')?;
    let is_ours = section == "handoff"
        || (likeness(section, "handoff") >= 0.75 && find(&format!("handoff.{name}")).is_some());
    if !is_ours {
        return None;
    }
    let likeness_to = |known: &&str| likeness(name, &known["handoff.".len()..]);
    let names = KNOWN.into_iter().map(|(name, _)| name);
    let nearest = names.max_by(|one, other| likeness_to(one).total_cmp(&likeness_to(other)))?;
    Some(if likeness_to(&nearest) >= 0.6 {
        format!("there is no setting {key}; rename it to {nearest}")
    } else {
        format!("there is no setting {key}; remove it with `git config --unset`")
    })
}

fn likeness(one: &str, other: &str) -> f32 {
    similar::TextDiff::from_chars(&one.to_lowercase(), &other.to_lowercase()).ratio()
}
