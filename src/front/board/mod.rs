//! The live board. This file is its loop; `rows` says what it shows, `app` what keys do, and `draw` how it looks.

mod app;
mod deed;
mod details;
mod draw;
mod rows;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use ratatui::crossterm::event::{self, Event, KeyEventKind};
use serde_json::json;

use self::app::{App, Effect};
use self::rows::{Tab, Target};
use super::cli::Front;
use super::report::Report;
use super::screen::Tone;
use super::{input, view};
use crate::error::{Error, Result};
use crate::git::{ObjectId, Repo};

use crate::ops::overview::Overview;
use crate::ops::{Context, Options};

const TICK: Duration = Duration::from_millis(200);
/// How often ages and leases are brought up to date when nothing is written.
const REFRESH: Duration = Duration::from_secs(20);

pub fn snapshot(cx: &Context, out: &mut Report) -> Result<()> {
    /// `list` has the rest.
    const SHOWN: usize = 200;
    let view = cx.peek()?;
    let now = cx.now();
    let overview = Overview::read(&view.ledger, now)?;
    out.version(view.version);
    let totals = &overview.totals;
    out.set("totals", json!({ "tasks": totals.tasks(), "states": totals.states, "steps": totals.steps }));
    out.list(
        "agents",
        overview.agents.iter().map(|(agent, tasks)| view::channel::agent_json(agent, tasks, now)),
    );
    out.list(
        "tasks",
        overview.backlog.open().map(|it| view::task::Row::new(it, overview.backlog.is_blocked(it))),
    );
    out.screen.line(rows::totals(&overview.totals));
    if view.version.is_none() {
        out.screen.block("", rows::BEGIN);
    }
    for tab in Tab::ALL {
        let rows = rows::of(tab, &overview, now);
        if !rows.is_empty() {
            out.screen.heading(tab.title());
            out.screen.table("  ", rows.iter().take(SHOWN).map(|row| row.cells.clone()));
        }
        if rows.len() > SHOWN {
            out.screen.line([Tone::Faint.of(format!("  and {} more", rows.len() - SHOWN))]);
        }
    }
    Ok(())
}

/// The refs whose moving changes what the board shows.
fn pulse(repo: &Repo) -> Vec<(String, ObjectId)> {
    ["refs/handoff/", "refs/handoff-remotes/"]
        .into_iter()
        .flat_map(|prefix| repo.list_refs(prefix).unwrap_or_default())
        .collect()
}

pub fn run(front: &Front<'_>, read_only: bool) -> Result<()> {
    let first = front.open(None, Options::default())?;
    let app = App::new(&first, read_only)?;
    let stop = Arc::new(AtomicBool::new(false));
    let terminal_error = || Error::at("the terminal");
    for signal in signal_hook::consts::TERM_SIGNALS {
        signal_hook::flag::register(*signal, stop.clone()).map_err(terminal_error())?;
    }
    // This also restores the terminal on a panic.
    let mut terminal = ratatui::try_init().map_err(terminal_error())?;
    let outcome = watch(front, &first, app, &mut terminal, &stop);
    drop(terminal);
    ratatui::restore();
    outcome.map_err(terminal_error())
}

fn watch(
    front: &Front<'_>,
    first: &Context,
    mut app: App,
    terminal: &mut ratatui::DefaultTerminal,
    stop: &AtomicBool,
) -> std::io::Result<()> {
    let details = details::Worker::start(first);
    let colour = input::variable("NO_COLOR").is_none();
    let mut seen = Vec::new();
    let mut loaded = Instant::now();
    let mut is_dirty = true;
    let mut asked: Option<Target> = None;
    while !stop.load(Ordering::Relaxed) {
        let now = pulse(&first.repo);
        if now != seen || loaded.elapsed() > REFRESH {
            // A repository that stays open would miss new packs and settings.
            let reloaded = front.open(None, Options::default()).and_then(|cx| app.reload(&cx));
            reloaded.unwrap_or_else(|error| app.fail(error));
            seen = now;
            loaded = Instant::now();
            is_dirty = true;
            asked = None;
        }
        if app.target() != asked.as_ref() {
            asked = app.target().cloned();
            if let Some(target) = &asked {
                details.ask(target.clone());
            }
        }
        for detail in details.answers() {
            app.detail = Some(detail);
            is_dirty = true;
        }
        if std::mem::take(&mut is_dirty) {
            terminal.draw(|frame| draw::draw(frame, &mut app, colour))?;
        }
        let is_waiting =
            app.detail.as_ref().map(|(target, _)| target) != app.target() && app.target().is_some();
        if !event::poll(if is_waiting { TICK / 10 } else { TICK })? {
            continue;
        }
        is_dirty = true;
        let effect = match event::read()? {
            Event::Key(key) if key.kind != KeyEventKind::Release => app.press(key),
            _ => None,
        };
        let outcome = match effect {
            Some(Effect::Quit) => break,
            Some(Effect::Unfold(task)) => {
                front.open(None, Options::default()).and_then(|cx| app.unfold(&cx, task))
            }
            Some(Effect::Write(deed)) => {
                terminal.draw(|frame| draw::draw(frame, &mut app, colour))?;
                app.perform(front, &deed)
            }
            None => Ok(()),
        };
        if let Err(error) = outcome {
            app.fail(error);
        }
    }
    Ok(())
}
