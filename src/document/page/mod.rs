//! HANDOFF.md, in the grammar of the handoff-skill tool. `docs/pages.md` describes it.

mod escape;
mod heading;
mod read;
mod write;

pub use read::{has_entries, read, read_lines};
pub use write::write;

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::write;
    use crate::document::contents::Contents;
    use crate::document::{Entry, NamedHeadings};
    use crate::model::{Step, StepId, Task, TaskId, Text, Timestamp};

    const HOSTILE: &str = concat!(
        r"(\n|\n\n|## |- \[x\] |State:|Steps:|Status: |Next action: |\(owner: X\)|",
        r"\(agent:|```|~~|<!--|-->|",
        r"<b>|&#58;|&lt;|&amp;|> |    |\t|---|===|2026-01-01 - |#|\\|é|word| ){0,14}"
    );

    fn read(text: &str) -> Contents {
        super::read(text, &NamedHeadings::default())
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn no_text_forges_structure([title, step, texts @ ..] in [HOSTILE; 5]) {
            let title = format!("T{title}").parse().unwrap();
            let mut task = Task::new(TaskId::from_bits(1), title, Timestamp::from_unix(0));
            task.steps.push(Step::new(StepId::from_bits(1), format!("{step}s").parse().unwrap()));
            [task.body, task.summary, task.next_action] =
                texts.map(|text| text.parse::<Text>().unwrap().filled());
            let page = read(&write(&[task.clone(), task.clone()]));
            prop_assert_eq!((page.entries.len(), page.prose.len()), (2, 0));
            for entry in page.entries {
                prop_assert_eq!(Entry { line: 0, ..entry }, Entry::from(&task));
            }
        }

        #[test]
        fn no_word_of_any_file_is_lost(parts in prop::collection::vec(HOSTILE, 0..8)) {
            let text: String =
                parts.iter().enumerate().map(|(n, part)| format!("{part} mark{n} ")).collect();
            let page = format!("{:?}", read(&text));
            for n in 0..parts.len() {
                let mark = format!("mark{n}");
                prop_assert!(page.contains(&mark), "{} is not in {}", mark, page);
            }
        }
    }
}
