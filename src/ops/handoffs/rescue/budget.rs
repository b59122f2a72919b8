//! Cutting a rescue's parts so that all of them fit, and saying which were cut.

use crate::model::text::{clip, clip_middle};

/// The characters that each part is granted at a turn, for each point of its weight.
const GRANT: usize = 25;
/// No item of a list is longer.
const LONGEST_ITEM: usize = 500;

/// Something to say under a heading.
pub struct Part {
    pub heading: &'static str,
    /// Our own words about the body, which are never cut.
    pub lead: String,
    pub body: Body,
    /// How it fares against other parts when room is short.
    pub weight: usize,
}

pub enum Body {
    /// Someone's words, which lose their middle. As a quotation they can open no section.
    Quote(String),
    /// The items that matter most come first, and the last are lost.
    List(Vec<String>),
}

pub struct Section {
    pub heading: &'static str,
    pub text: String,
    pub is_cut: bool,
}

/// The sections in the order of their first parts. As Markdown they take at most `room` characters.
pub fn fit(parts: &[Part], room: usize) -> Vec<Section> {
    let frames = parts
        .iter()
        .map(|part| length(&frame(part.heading, &part.lead)) + 1);
    let mut left = room.saturating_sub(frames.sum());
    let wanted = Vec::from_iter(
        parts
            .iter()
            .map(|part| length(&part.body.within(usize::MAX))),
    );
    let mut granted = vec![0; parts.len()];
    while left > 0 && granted != wanted {
        for (at, part) in parts.iter().enumerate() {
            let more = (part.weight * GRANT)
                .min(wanted[at] - granted[at])
                .min(left);
            granted[at] += more;
            left -= more;
        }
    }

    let mut sections: Vec<Section> = Vec::new();
    for (at, part) in parts.iter().enumerate() {
        let text = format!("{}\n{}", part.lead, part.body.within(granted[at]));
        let text = text.trim().to_owned();
        let is_cut = granted[at] < wanted[at];
        match sections
            .iter_mut()
            .find(|known| known.heading == part.heading)
        {
            Some(section) => {
                section.text = format!("{}\n\n{text}", section.text);
                section.is_cut |= is_cut;
            }
            None => sections.push(Section {
                heading: part.heading,
                text,
                is_cut,
            }),
        }
    }
    sections
}

/// A section as it is stored.
pub fn frame(heading: &str, text: &str) -> String {
    format!("\n## {heading}\n\n{text}\n\n")
}

pub fn length(text: &str) -> usize {
    text.chars().count()
}

impl Body {
    pub fn texts_mut(&mut self) -> &mut [String] {
        match self {
            Self::Quote(text) => std::slice::from_mut(text),
            Self::List(items) => items,
        }
    }

    fn within(&self, room: usize) -> String {
        match self {
            Self::Quote(text) => {
                let lines = text.lines().filter(|line| !line.trim().is_empty());
                let lines = Vec::from_iter(lines.map(|line| format!("> {}", line.trim_end())));
                clip_middle(&lines.join("\n"), room).replace("[…] > ", "[…]\n> ")
            }
            Self::List(items) => list_within(items, room),
        }
    }
}

fn list_within(items: &[String], room: usize) -> String {
    let line = |item: &String| format!("- {}\n", clip(item, LONGEST_ITEM));
    let whole: String = items.iter().map(line).collect();
    if length(&whole) <= room {
        return whole;
    }
    let rest = |count: usize| format!("- and {count} more");
    let mut used = length(&rest(items.len()));
    let mut shown = Vec::from_iter(items.iter().map(line).take_while(|line| {
        used += length(line);
        used <= room
    }));
    shown.push(rest(items.len() - shown.len()));
    shown.concat()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::{Body, Part, fit, frame, length};

    fn part(heading: &'static str, body: Body, weight: usize) -> Part {
        let lead = "It says:".to_owned();
        Part {
            heading,
            lead,
            body,
            weight,
        }
    }

    #[test]
    fn a_short_part_leaves_its_room_to_a_long_one() {
        let parts = [
            part("Short", Body::Quote("Yes".to_owned()), 9),
            part(
                "Long",
                Body::Quote(format!("First {}last", "word ".repeat(900))),
                1,
            ),
        ];
        let [short, long] = &fit(&parts, 1000)[..] else {
            panic!("there are two sections");
        };
        assert_eq!((&*short.text, short.is_cut), ("It says:\n> Yes", false));
        assert!(long.is_cut && length(&long.text) > 900);
        assert!(long.text.contains("> First") && long.text.ends_with("last"));
    }

    #[test]
    fn a_list_that_is_cut_counts_what_it_lost() {
        let items = Vec::from_iter((0..50).map(|n| format!("item {n}")));
        let sections = fit(&[part("Files", Body::List(items), 1)], 55);
        assert_eq!(
            sections[0].text,
            "It says:\n- item 0\n- item 1\n- and 48 more"
        );
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn the_whole_fits_and_no_quoted_line_opens_a_section(
            quote in r"(## |\n|é|word |x{70}){0,300}",
            items in prop::collection::vec("[a-zé ]{1,400}", 0..30),
            room in 300..3000usize,
        ) {
            let parts = [part("One", Body::Quote(quote), 3), part("Two", Body::List(items), 1)];
            let sections = fit(&parts, room);
            let whole: String = sections.iter().map(|one| frame(one.heading, &one.text)).collect();
            prop_assert!(length(&whole) <= room);
            prop_assert_eq!(whole.matches("\n## ").count(), 2);
        }
    }
}
