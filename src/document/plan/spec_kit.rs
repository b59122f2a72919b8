//! A task list of spec-kit: `- [ ] T012 [P] [US1] text` or `### T012: text`, in phases.
//!
//! Within a phase each task needs the one before it, except that tasks in a row that are marked
//! `[P]` run together. Each phase needs the one before it, except that user stories run together.

use pulldown_cmark::HeadingLevel;

use super::checklist::{self, Checklist, Heading, Item, Layout};
use super::sequence::Sequence;
use crate::document::contents::Contents;
use crate::document::line::Line;
use crate::model::InvalidInput;
use crate::model::text::slug;

pub fn is_one(lines: &[Line<'_>]) -> bool {
    // A single short one, such as `T5`, may name something else.
    let ids = lines.iter().filter_map(|line| id_of(line.checkbox()?.0));
    let is_doubtful = matches!(Vec::from_iter(ids.take(2))[..], [only] if only.len() < 4);
    (checklist::has_ids(lines, id_of) && !is_doubtful)
        || checklist::has_ids_in_headings(lines, id_of)
}

/// `T012`, `T-012` or `T012a`.
fn id_of(text: &str) -> Option<&str> {
    let id = text
        .split([' ', '*', ':', '['])
        .next()?
        .trim_end_matches('.');
    let number = id.strip_prefix(['T', 't'])?.trim_start_matches('-');
    let suffix = number.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
    (number.starts_with(|c: char| c.is_ascii_digit()) && suffix.len() <= 1).then_some(id)
}

struct Step {
    position: usize,
    phase: Option<usize>,
    headings_above: usize,
    is_parallel: bool,
    is_of_story: bool,
}

pub fn read(lines: &[Line<'_>]) -> Result<Contents, InvalidInput> {
    let layout = if checklist::has_ids(lines, id_of) {
        Layout::Checkboxes
    } else {
        Layout::Headings
    };
    let Checklist {
        items,
        headings,
        mut contents,
    } = checklist::read(lines, layout, id_of, |_| false);
    let phases = phases(&headings);
    let mut steps = Vec::new();
    for (position, mut item) in items.into_iter().enumerate() {
        let phase = phases[item.headings_above];
        let phase_name = phase.map_or("", |at| headings[at].text);
        let is_parallel = take_tags(&mut item);
        let has_story_tag = item.entry.labels.iter().any(|label| is_story(label));
        item.entry.add_labels(&phase_label(phase_name));
        item.entry.add_text(phase_name);
        match item.outer {
            Some(outer) => item.entry.parent = contents.entries[outer].key.clone(),
            None => steps.push(Step {
                position,
                phase,
                headings_above: item.headings_above,
                is_parallel,
                is_of_story: has_story_tag || slug(phase_name).contains("user-story"),
            }),
        }
        let mut entry = item.finish(id_of);
        if layout == Layout::Headings {
            entry.complete_by_steps();
        }
        contents.entries.push(entry);
    }

    let mut sequence = Sequence::new(&mut contents.entries);
    let mut before_stories = Vec::new();
    let mut ends_of_stories = Vec::new();
    for phase in steps.chunk_by(|one, next| one.phase == next.phase) {
        let is_story = phase.iter().all(|step| step.is_of_story);
        if !is_story && !ends_of_stories.is_empty() {
            before_stories = std::mem::take(&mut ends_of_stories);
        }
        let mut last = before_stories.clone();
        let run_together = |one: &Step, next: &Step| {
            one.is_parallel && next.is_parallel && one.headings_above == next.headings_above
        };
        for group in phase.chunk_by(run_together) {
            last = sequence.put_after(&last, group.iter().map(|step| step.position).collect())?;
        }
        if is_story {
            ends_of_stories.extend(last);
        } else {
            before_stories = last;
        }
    }
    Ok(contents)
}

/// For each number of headings above a task, which of them is its phase.
fn phases(headings: &[Heading<'_>]) -> Vec<Option<usize>> {
    let is_named_phase = |heading: &&Heading<'_>| !phase_label(heading.text).is_empty();
    let level = headings
        .iter()
        .find(is_named_phase)
        .map_or(HeadingLevel::H2, |first| first.level);
    let mut phases = vec![None];
    for (at, heading) in headings.iter().enumerate() {
        phases.push(if heading.level <= level {
            Some(at)
        } else {
            phases[at]
        });
    }
    phases
}

/// `phase-3` for "Phase 3: User Story 1", and nothing for a heading that has no such number.
fn phase_label(heading: &str) -> String {
    let label = slug(heading.split([':', '—', '(']).next().unwrap_or_default());
    match label.strip_prefix("phase-") {
        Some(number) if number.len() <= 4 => label,
        _ => String::new(),
    }
}

fn is_story(label: &str) -> bool {
    label
        .strip_prefix("us")
        .is_some_and(|number| number.parse::<u16>().is_ok())
}

/// Makes labels of the words in brackets with which an item begins, and returns whether `[P]` is
/// among them or at its end.
fn take_tags(item: &mut Item<'_>) -> bool {
    let mut is_parallel = item.lead.ends_with(" [P]");
    let mut rest = item.lead.trim_start().trim_end_matches(" [P]");
    while let Some((tag, after)) = rest.strip_prefix('[').and_then(|rest| rest.split_once(']'))
        && tag.len() <= 24
        && !after.starts_with('(')
    {
        if tag.eq_ignore_ascii_case("p") {
            is_parallel = true;
        } else {
            item.entry.add_labels(tag);
        }
        rest = after.trim_start();
    }
    item.lead = rest.to_owned();
    is_parallel
}
