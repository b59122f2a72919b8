//! Choosing how many items fit in a number of characters, as text or as JSON.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::front::screen::{Screen, Span};

/// Something to show, in both forms.
pub struct Item {
    pub json: Value,
    pub cells: Vec<Span>,
    /// The lines below its row.
    pub details: Screen,
}

impl Item {
    pub fn row(json: Value, cells: Vec<Span>) -> Self {
        Self {
            json,
            cells,
            details: Screen::default(),
        }
    }
}

pub struct Budget {
    pub left: usize,
    as_json: bool,
    /// How many of each kind were left out.
    pub omitted: BTreeMap<&'static str, usize>,
}

impl Budget {
    pub fn new(left: usize, as_json: bool) -> Self {
        Self {
            left,
            as_json,
            omitted: BTreeMap::new(),
        }
    }

    /// The first items that fit in `share` of what is left. The rest are counted as `kind`.
    pub fn take(
        &mut self,
        kind: &'static str,
        share: usize,
        items: impl ExactSizeIterator<Item = Item>,
    ) -> Vec<Item> {
        let total = items.len();
        let taken = self.fit(share, items);
        self.omit(kind, total - taken.len());
        taken
    }

    /// The first items that fit in `share` of what is left. The rest are never made.
    pub fn fit(&mut self, share: usize, items: impl Iterator<Item = Item>) -> Vec<Item> {
        let room = share.min(self.left);
        let mut taken = Vec::new();
        let mut used = 0;
        // A wide cell pads its column in every row. The last column and the details pad nothing.
        let mut widths: Vec<usize> = Vec::new();
        let mut unpadded = 0;
        for item in items {
            if self.as_json {
                unpadded += item.json.to_string().chars().count() + ",".len();
            } else if let Some((last, columns)) = item.cells.split_last() {
                widths.resize(columns.len(), 0);
                for (width, cell) in widths.iter_mut().zip(columns) {
                    *width =
                        (cell.text().chars().count().max(cell.width()) + "  ".len()).max(*width);
                }
                unpadded += last.text().chars().count()
                    + "  \n".len()
                    + item.details.plain().chars().count();
            }
            let cost = unpadded + widths.iter().sum::<usize>() * (taken.len() + 1);
            if cost > room {
                break;
            }
            used = cost;
            taken.push(item);
        }
        self.left -= used;
        taken
    }

    pub fn omit(&mut self, kind: &'static str, number: usize) {
        if number > 0 {
            *self.omitted.entry(kind).or_default() += number;
        }
    }
}
