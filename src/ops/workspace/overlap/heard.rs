//! The overlaps that an agent has been told of without asking.

use crate::engine::Context;
use crate::model::{Actor, Sum};
use crate::warning::Overlapping;

/// How many are remembered, the latest.
const REMEMBERED: usize = 2000;
/// How many are told at a time. The rest are still news at the next occasion.
const AT_A_TIME: usize = 10;

/// A moment at which the caller did not ask, and so hears of each overlap only once.
#[derive(Clone, Copy)]
pub enum Occasion {
    Edit,
    Commit,
}

/// Those of `found` that are news on such an occasion, which from now on they are not. A conflict is
/// news even where the overlap was not.
pub(super) fn take_news(
    cx: &Context,
    me: Option<Actor>,
    found: Vec<Overlapping>,
    occasion: Occasion,
) -> Vec<Overlapping> {
    let me = me.map(|me| me.id.to_string()).unwrap_or_default();
    let place = cx.place().map(|place| place.sum().to_string());
    let file = format!(
        "shown/overlaps-{}",
        Sum::derived(&[&me, &place.unwrap_or_default()])
    );
    let remembered = std::fs::read_to_string(cx.repo.local_path(&file)).unwrap_or_default();
    let mut heard = Vec::from_iter(remembered.lines().map(str::to_owned));
    let mut news = Vec::new();
    for overlap in found {
        let unheard =
            Vec::from_iter(keys_of(&overlap, occasion).filter(|key| !heard.contains(key)));
        if !unheard.is_empty() && news.len() < AT_A_TIME {
            heard.extend(unheard);
            news.push(overlap);
        }
    }
    if !news.is_empty() {
        let latest = &heard[heard.len().saturating_sub(REMEMBERED)..];
        // If this fails, they hear it twice.
        let _ = cx.repo.write_local(&file, latest.join("\n").as_bytes());
    }
    news
}

fn keys_of(overlap: &Overlapping, occasion: Occasion) -> impl Iterator<Item = String> {
    let occasion = match occasion {
        Occasion::Edit => "edit",
        Occasion::Commit => "commit",
    };
    let touched = overlap.paths.iter().map(|path| ("touches", path));
    let conflicts = overlap.conflicts.iter().map(|path| ("conflicts", path));
    let task = overlap.task.body();
    touched
        .chain(conflicts)
        .map(move |(how, path)| Sum::derived(&[occasion, task, how, path]).to_string())
}
