//! The loop that keeps the board up to date and reads its keys.

use std::io::stdout;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use ratatui::crossterm::event::{
    self, DisableBracketedPaste, EnableBracketedPaste, Event, KeyEventKind,
};
use ratatui::crossterm::execute;

use super::action::watching;
use super::app::{App, Effect};
use super::rows::Target;
use super::{details, draw, overlaps};
use crate::engine::Context;
use crate::error::Error;
use crate::front::failure::Result;
use crate::front::input;
use crate::front::invocation::Invocation;
use crate::git::{ObjectId, Repo};

const TICK: Duration = Duration::from_millis(200);
/// How often ages and leases are brought up to date when nothing is written.
const REFRESH: Duration = Duration::from_secs(20);

/// How often the board sees whether a fetch is due.
const FRESHEN: Duration = Duration::from_secs(2);

/// The refs whose moving changes what the board shows.
fn pulse(repo: &Repo) -> Vec<(String, ObjectId)> {
    ["refs/handoff/", "refs/handoff-remotes/"]
        .into_iter()
        .flat_map(|prefix| repo.list_refs(prefix).unwrap_or_default())
        .collect()
}

pub fn run(invocation: &Invocation, read_only: bool) -> Result<()> {
    let first = invocation.open(watching())?;
    let app = App::new(&first, read_only)?;
    let stop = Arc::new(AtomicBool::new(false));
    let terminal_error = || Error::at("the terminal");
    for signal in signal_hook::consts::TERM_SIGNALS {
        signal_hook::flag::register(*signal, stop.clone()).map_err(terminal_error())?;
    }
    // This also restores the terminal on a panic.
    let mut terminal = ratatui::try_init().map_err(terminal_error())?;
    // Pasted text would otherwise arrive as keys, and its first `a` would approve a task.
    let outcome = execute!(stdout(), EnableBracketedPaste)
        .and_then(|()| watch(invocation, &first, app, &mut terminal, &stop));
    let _ = execute!(stdout(), DisableBracketedPaste);
    drop(terminal);
    ratatui::restore();
    Ok(outcome.map_err(terminal_error())?)
}

fn watch(
    invocation: &Invocation,
    first: &Context,
    mut app: App,
    terminal: &mut ratatui::DefaultTerminal,
    stop: &AtomicBool,
) -> std::io::Result<()> {
    let details = details::Worker::start(invocation.clone());
    let overlaps = overlaps::watch(invocation.clone());
    let colour = input::variable("NO_COLOR").is_none();
    let mut seen = Vec::new();
    let mut loaded = Instant::now();
    let mut freshened = None::<Instant>;
    let mut is_dirty = true;
    let mut asked: Option<Target> = None;
    while !stop.load(Ordering::Relaxed) {
        if freshened.is_none_or(|at| at.elapsed() > FRESHEN) {
            first.keep_fresh();
            freshened = Some(Instant::now());
        }
        let now = pulse(&first.repo);
        if now != seen || loaded.elapsed() > REFRESH {
            // A repository that stays open would miss new packs and settings.
            let reloaded = invocation.open(watching()).and_then(|cx| app.reload(&cx));
            reloaded.unwrap_or_else(|error| app.fail(error));
            seen = now;
            loaded = Instant::now();
            is_dirty = true;
            asked = None;
        }
        if let Some(found) = overlaps.try_iter().last() {
            match found {
                Ok(found) => app.show_overlaps(found),
                Err(failure) => app.fail(failure),
            }
            is_dirty = true;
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
            Event::Paste(text) => {
                app.paste(&text);
                None
            }
            _ => None,
        };
        let outcome = match effect {
            Some(Effect::Quit) => break,
            Some(Effect::Unfold(task)) => invocation
                .open(watching())
                .and_then(|cx| app.unfold(&cx, task)),
            Some(Effect::Write(action)) => {
                terminal.draw(|frame| draw::draw(frame, &mut app, colour))?;
                app.perform(invocation, &action)
            }
            None => Ok(()),
        };
        if let Err(error) = outcome {
            app.fail(error);
        }
    }
    Ok(())
}
