//! The structure of a Markdown text, as a flat list in the order of the text.

use std::ops::Range;

use pulldown_cmark::{Event, HeadingLevel, Options, Parser, Tag, TagEnd};

/// Each bullet of `- - - text` begins an item that is as long as the line. Deeper ones are text.
const DEEPEST: usize = 8;

pub struct Block<'a> {
    pub kind: Kind<'a>,
    pub range: Range<usize>,
}

/// Within a list, only the items are blocks.
pub enum Kind<'a> {
    Heading(HeadingLevel),
    Paragraph,
    Item {
        depth: usize,
    },
    /// Its header comes first.
    Table(Vec<Row<'a>>),
}

pub struct Row<'a> {
    pub range: Range<usize>,
    pub cells: Vec<&'a str>,
    /// What stands after its last column.
    pub overflow: &'a str,
}

pub fn parse(text: &str) -> Vec<Block<'_>> {
    let mut blocks: Vec<Block<'_>> = Vec::new();
    let mut depth = 0;
    for (event, range) in Parser::new_ext(text, Options::ENABLE_TABLES).into_offset_iter() {
        let table = match blocks.last_mut() {
            Some(Block {
                kind: Kind::Table(rows),
                ..
            }) => Some(rows),
            _ => None,
        };
        let kind = match (event, table) {
            (Event::Start(Tag::Item), _) => {
                depth += 1;
                (depth <= DEEPEST).then_some(Kind::Item { depth: depth - 1 })
            }
            (Event::End(TagEnd::Item), _) => {
                depth -= 1;
                None
            }
            _ if depth > 0 => None,
            (Event::Start(Tag::Heading { level, .. }), _) => Some(Kind::Heading(level)),
            (Event::Start(Tag::Paragraph), _) => Some(Kind::Paragraph),
            (Event::Start(Tag::Table(_)), _) => Some(Kind::Table(Vec::new())),
            (Event::Start(Tag::TableHead | Tag::TableRow), Some(rows)) => {
                rows.push(Row {
                    range: range.clone(),
                    cells: Vec::new(),
                    overflow: "",
                });
                None
            }
            (Event::Start(Tag::TableCell), Some(rows)) => {
                if let Some(row) = rows.last_mut() {
                    row.cells.push(text[range.clone()].trim());
                    let rest = text.get(range.end..row.range.end).unwrap_or_default();
                    row.overflow = rest.trim_matches(['|', ' ', '\n']);
                }
                None
            }
            _ => None,
        };
        blocks.extend(kind.map(|kind| Block { kind, range }));
    }
    blocks
}
