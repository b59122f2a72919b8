//! GitHub's issues, as `gh issue list --json` prints them.

use serde_json::Value;

use super::fields::{Fields, text_of};
use crate::document::contents::Contents;
use crate::document::entry::{Entry, Part};
use crate::document::status;
use crate::model::TaskState;

/// `gh` prints only the keys that it is asked for. Any one of these tells of a part.
const KEYS: [(Part, &[&str]); 6] = [
    (Part::State, &["state", "closed", "closedAt"]),
    (Part::Body, &["body"]),
    (Part::Labels, &["labels"]),
    (Part::Owner, &["assignees"]),
    (Part::Needs, &["blockedBy", "blocking"]),
    (Part::Parent, &["parent", "subIssues"]),
];

/// Oldest first, though `gh` lists the newest first.
pub fn read(mut issues: Vec<Value>) -> Contents {
    let mut contents = Contents::named("github");
    let home = issues.iter().find_map(repository_of);
    contents.home = home.clone().or(Some("github".to_owned()));
    issues.sort_by_key(|issue| number_of(issue).parse::<u64>().ok());
    for issue in issues {
        if issue.get("pull_request").is_some() {
            contents.skip("pull requests");
        } else {
            contents.entries.push(entry(issue, home.as_deref()));
        }
    }
    contents
}

fn url_of(issue: &Value) -> Option<&str> {
    issue["html_url"].as_str().or(issue["url"].as_str())
}

/// The address of its repository.
fn repository_of(issue: &Value) -> Option<String> {
    Some(url_of(issue)?.rsplit_once("/issues/")?.0.to_lowercase())
}

fn number_of(issue: &Value) -> String {
    let in_url = url_of(issue).and_then(|url| url.rsplit_once("/issues/"));
    in_url.map_or_else(
        || text_of(&issue["number"]),
        |(_, number)| number.to_owned(),
    )
}

/// Its number if it is an issue of the repository `home`, and else that with its repository's name.
fn name_of(issue: &Value, home: Option<&str>) -> String {
    match repository_of(issue).zip(home) {
        Some((own, home)) if own != home => {
            format!(
                "{}#{}",
                own.rsplit('/').next().unwrap_or_default(),
                number_of(issue)
            )
        }
        _ => number_of(issue),
    }
}

fn entry(issue: Value, home: Option<&str>) -> Entry {
    let name = name_of(&issue, home);
    let url = url_of(&issue).map(str::to_owned);
    let mut fields = Fields::of(issue);
    let absent = KEYS
        .iter()
        .filter(|(_, keys)| !keys.iter().any(|key| fields.has(key)));
    let unstated = absent.map(|(part, _)| *part).collect();
    let mut entry = Entry {
        unstated,
        ..fields.begin_entry(&name)
    };
    entry.urls.extend(url);
    entry.date = fields.time("createdAt");
    entry.closed = fields.time("closedAt");
    entry.add_text(&fields.text("body"));
    if let Some(milestone) = fields.texts("milestone").pop() {
        entry.add_labels(&format!("milestone:{milestone}"));
    }
    let is_priority = |label: &&String| {
        label.contains("priority") || (label.len() == 2 && label.starts_with('p'))
    };
    let by_label = entry
        .labels
        .iter()
        .filter(is_priority)
        .filter_map(|label| status::priority(label))
        .find(|priority| priority.0 < 10);
    entry.priority = entry.priority.or(by_label);
    for mut comment in fields.list("comments").into_iter().map(Fields::of) {
        entry.add_comment(
            &comment.text("author"),
            comment.time("createdAt"),
            &comment.text("body"),
        );
    }
    entry.parent = fields
        .list("parent")
        .first()
        .map(|parent| name_of(parent, home));
    entry.needs = fields
        .list("blockedBy")
        .iter()
        .map(|need| name_of(need, home))
        .collect();
    entry.children = fields
        .list("subIssues")
        .iter()
        .map(|child| name_of(child, home))
        .collect();
    entry.blocks = fields
        .list("blocking")
        .iter()
        .map(|later| name_of(later, home))
        .collect();

    let is_closed = fields.take("closed") == true || entry.closed.is_some();
    let status = match fields.text("state") {
        state if state.is_empty() && is_closed => "closed".to_owned(),
        state => state,
    };
    let reason = fields.text("stateReason").to_lowercase().replace('_', " ");
    for known in [
        "id",
        "number",
        "url",
        "html_url",
        "subIssuesSummary",
        "reactionGroups",
    ] {
        fields.take(known);
    }
    let mut entry = fields.finish_entry(entry, &status);
    if entry.state() == TaskState::Completed
        && ["not planned", "duplicate"].contains(&reason.as_str())
    {
        entry.superseded = Some(format!("Closed as {reason}"));
    }
    entry
}
