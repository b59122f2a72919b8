//! Which template a message was written to, and which of its sections stand for fields that it
//! lacks.

use std::cmp::Reverse;

use crate::model::template::{FieldRule, Template};
use crate::model::text::slug;

/// A longer heading is about something more particular than any one of its words.
const LONGEST_LOOKALIKE: usize = 4;

/// The template that `labels` fit best, or the first if they fit none well. People write Goal,
/// Status and Context with no template in mind.
pub fn recognise<'t>(templates: &'t [Template], labels: &[&str]) -> Option<&'t Template> {
    let usual = templates.first()?;
    let with_fields = templates.iter().filter(|one| one.whole().is_none());
    let fits = with_fields.map(|template| (template, Fit::of(template, labels)));
    let (best, fit) = fits.min_by_key(|(_, fit)| (Reverse(fit.known), fit.missing()))?;

    let as_usual = Fit::of(&with_lookalikes(usual, labels), labels);
    // Nobody gives a field such as Intent, with its fixed values, unless they know the template.
    let knows_it = given(best, labels)
        .iter()
        .any(|rule| !rule.values.is_empty());
    let is_whole_only_as_usual = fit.missing() > 0 && as_usual.missing() == 0 && !knows_it;
    let is_nearly_complete = fit.missing() * 4 <= fit.required;
    let has_nothing_else = labels.iter().all(|label| best.rule(label).is_some());
    let is_meant = !is_whole_only_as_usual
        && (is_nearly_complete || (has_nothing_else && fit.known > as_usual.known));
    Some(if fit.known > 0 && is_meant {
        best
    } else {
        usual
    })
}

/// How many of a template's fields a message has.
struct Fit {
    known: usize,
    required: usize,
    known_of_required: usize,
}

impl Fit {
    fn of(template: &Template, labels: &[&str]) -> Self {
        let given = given(template, labels);
        let fields = || template.fields.iter();
        let required = || fields().filter(|rule| rule.required);
        Self {
            known: fields().filter(|rule| given.contains(rule)).count(),
            required: required().count(),
            known_of_required: required().filter(|rule| given.contains(rule)).count(),
        }
    }

    fn missing(&self) -> usize {
        self.required - self.known_of_required
    }
}

fn given<'t>(template: &'t Template, labels: &[&str]) -> Vec<&'t FieldRule> {
    labels
        .iter()
        .filter_map(|label| template.rule(label))
        .collect()
}

/// The template, with one of `labels` as another spelling of each field that none of them spells.
/// Of labels that are equally like a field, the first is taken.
pub fn with_lookalikes(template: &Template, labels: &[&str]) -> Template {
    let given = given(template, labels);
    let mut spare = labels.to_vec();
    spare.retain(|label| template.rule(label).is_none());
    let mut lacking = Vec::from_iter(0..template.fields.len());
    lacking.retain(|at| !given.contains(&&template.fields[*at]));

    let mut widened = template.clone();
    for is_like in [is_named, begins_or_ends_with] {
        lacking.retain(|at| {
            let rule = &mut widened.fields[*at];
            let found = rule.like.iter().find_map(|name| {
                let name = slug(name);
                spare
                    .iter()
                    .copied()
                    .find(|label| names_in(label).any(|own| is_like(&own, &name)))
            });
            spare.retain(|label| Some(*label) != found);
            rule.also.extend(found.and_then(|label| label.parse().ok()));
            found.is_none()
        });
    }
    widened
}

/// `Key facts / gotchas (read first)` gives `key-facts` and `gotchas`.
fn names_in(label: &str) -> impl Iterator<Item = String> {
    let before_remark = label.split(['(', '—', '–', ',']).next().unwrap_or_default();
    let before_remark = before_remark.split(" - ").next().unwrap_or_default();
    let names = before_remark
        .split(['/', '&'])
        .flat_map(|part| part.split(" and "));
    names.map(slug)
}

fn is_named(own: &str, name: &str) -> bool {
    own == name
}

fn begins_or_ends_with(own: &str, name: &str) -> bool {
    own.split('-').count() <= LONGEST_LOOKALIKE
        && (own.starts_with(&format!("{name}-")) || own.ends_with(&format!("-{name}")))
}

#[cfg(test)]
mod tests {
    use super::{recognise, with_lookalikes};
    use crate::model::template::{BUILT_IN, Template};

    fn built_in() -> [Template; 6] {
        BUILT_IN.map(|text| crate::yaml::decode(text).unwrap())
    }

    fn recognised(labels: &str) -> String {
        let labels = Vec::from_iter(labels.split(", "));
        recognise(&built_in(), &labels).unwrap().name.to_string()
    }

    #[test]
    fn a_few_common_headings_make_no_other_template_than_a_brief() {
        for labels in [
            "Goal, Current State, Files",
            "Goal, Current State",
            "Task, Status, Context, Blockers, Decisions",
            "What was done, Context, Next steps",
            "Goal, State, Out of scope, Done when, Open questions",
            "Document",
        ] {
            assert_eq!(recognised(labels), "brief", "{labels}");
        }
    }

    #[test]
    fn a_template_that_lacks_one_field_or_has_every_label_is_still_the_one_meant() {
        assert_eq!(
            recognised("Intent, Goal, State, Out of scope, Notes"),
            "handover"
        );
        assert_eq!(recognised("What's needed, Urgency"), "request");
    }

    #[test]
    fn a_heading_stands_in_whatever_decorates_it() {
        let labels = [
            "🎯 Mission",
            "State (as of May)",
            "Key facts / gotchas",
            "Final verification",
        ];
        let brief = with_lookalikes(&built_in()[0], &labels);
        for (label, rule) in labels.iter().zip(&brief.fields) {
            assert_eq!(brief.rule(label), Some(rule));
        }
    }

    #[test]
    fn no_heading_stands_in_for_a_field_that_is_there() {
        let brief = with_lookalikes(
            &built_in()[0],
            &["Goal", "Task Summary", "Job state machine"],
        );
        assert_eq!(
            (brief.rule("Goal"), brief.rule("Job state machine")),
            (None, None)
        );
    }
}
