//! What an import has done.

use serde_json::json;

use crate::engine::Written;
use crate::front::report::Report;
use crate::front::screen::Tone;
use crate::model::text::{count, listed};
use crate::ops::exchange::import::ImportOutcome;

pub fn report(out: &mut Report, written: Written<ImportOutcome>) {
    let ImportOutcome { summary, titles } = out.written(written);
    out.set("formats", &summary.formats);
    out.set("added", &summary.added);
    out.set("updated", &summary.updated);
    out.set("unchanged", summary.unchanged);
    out.set("renumbered", summary.renumbered);
    out.set("kept_as_text", &summary.kept_as_text);
    out.set("problems", &summary.problems);
    out.list(
        "skipped",
        summary
            .skipped
            .iter()
            .map(|(why, count)| json!({ "why": why, "count": count })),
    );
    out.set("unknown_headings", &summary.unknown_headings);

    let kinds = [
        ("added", &summary.added),
        ("updated", &summary.updated),
        ("kept as text in", &summary.kept_as_text),
    ];
    let mut rows = Vec::new();
    for (what, ids) in kinds {
        for (id, (alias, title)) in ids.iter().map_while(|id| Some((id, titles.get(id)?))) {
            rows.push(vec![
                Tone::Plain.of(what),
                Tone::Id.of(id),
                Tone::Faint.maybe(alias.as_ref()),
                Tone::Plain.of(title),
            ]);
        }
    }
    out.screen.table("", rows);
    let mut totals = vec![format!(
        "{} added, {} updated, {} unchanged",
        count(summary.added.len(), "task"),
        summary.updated.len(),
        summary.unchanged
    )];
    if summary.renumbered > 0 {
        totals.push(format!("{} renumbered", summary.renumbered));
    }
    if summary.kept_paragraphs > 0 {
        totals.push(format!(
            "{} kept as text",
            count(summary.kept_paragraphs, "paragraph")
        ));
    }
    if summary.other_records > 0 {
        totals.push(count(summary.other_records, "other record"));
    }
    if !summary.formats.is_empty() {
        totals.push(format!("read as {}", listed(&summary.formats)));
    }
    out.screen.say(totals.join("; "));
    for (why, count) in &summary.skipped {
        out.screen.say(format!("Skipped {why}: {count}"));
    }
}
