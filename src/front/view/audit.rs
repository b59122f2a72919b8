//! The verdicts of an audit.

use serde_json::{Value, json};

use super::doubts;
use crate::front::report::Report;
use crate::front::screen::{Screen, Tone};
use crate::model::Verdict;
use crate::model::text::clip;
use crate::ops::evidence::audit::{Audit, Candidate};

pub fn report(out: &mut Report, audits: &[Audit]) {
    out.list("tasks", audits.iter().map(json));
    for audit in audits {
        show(&mut out.screen, audit);
    }
}

fn json(audit: &Audit) -> Value {
    let candidate = |Candidate {
                         commit,
                         score,
                         subject,
                     }: &Candidate| json!({ "commit": commit, "score": score, "subject": subject });
    json!({
        "id": audit.id,
        "title": audit.title,
        "verdict": audit.verdict,
        "evidence": audit.evidence,
        "doubts": doubts::evidence_json(&audit.doubts),
        "doubt_kinds": doubts::kinds_json(&audit.doubts),
        "candidates": Value::from_iter(audit.candidates.iter().map(candidate)),
    })
}

fn show(screen: &mut Screen, audit: &Audit) {
    let tone = match audit.verdict {
        Verdict::Complete | Verdict::Superseded => Tone::Good,
        Verdict::Partial | Verdict::Unknown => Tone::Busy,
        Verdict::Unfinished => Tone::Plain,
    };
    screen.line([
        Tone::Id.of(audit.id),
        tone.of(format!("{:10}", audit.verdict)),
        Tone::Plain.of(&audit.title),
    ]);
    for reason in &audit.evidence {
        screen.say(format!("    {reason}"));
    }
    doubts::show(screen, &audit.doubts);
    for candidate in &audit.candidates {
        screen.line([Tone::Faint.of(format!(
            "    candidate {} {:.2} {}",
            candidate.commit.short(),
            candidate.score,
            clip(&candidate.subject, 60)
        ))]);
    }
}
