//! The board's state, and what each key does to it.

use ratatui::crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use super::action::BoardAction;
use super::rows::{self, Row, Tab, Target};
use crate::engine::{Answer, Context};
use crate::front::failure::{Failure, Result};
use crate::front::invocation::Invocation;
use crate::front::screen::{Screen, Span, Tone};
use crate::git::ObjectId;
use crate::model::{MessageId, Name, Task, TaskId, Timestamp};
use crate::ops::admin::show::{self, Shown};
use crate::ops::agents::overview::{self, Overview};
use crate::ops::workspace::overlap::Overlap;

pub enum Effect {
    Quit,
    Unfold(TaskId),
    Write(BoardAction),
}

/// A line that is being typed, and what it is for.
pub enum Prompt {
    Search,
    Owner,
    Denial(TaskId),
    Reply(Name, Option<MessageId>),
}

pub struct App {
    pub overview: Overview,
    pub overlaps: Vec<Overlap>,
    pub version: Option<ObjectId>,
    now: Timestamp,
    pub read_only: bool,
    pub tab: Tab,
    pub rows: Vec<Row>,
    /// The rows' cells, aligned.
    pub lines: Screen,
    pub selected: usize,
    pub top: usize,
    unfolded: Option<Task>,
    pub search: String,
    pub prompt: Option<(Prompt, String)>,
    /// What was cut, and the version in which the user saw it.
    pub cut: Option<(Target, Option<ObjectId>)>,
    pub status: Option<Span>,
    pub shows_help: bool,
    pub detail: Option<(Target, Screen)>,
    pub detail_scroll: u16,
}

impl App {
    pub fn new(cx: &Context, read_only: bool) -> Result<Self> {
        let Answer {
            value: overview,
            version,
        } = overview::overview(cx)?;
        let now = cx.now();
        let tab = if overview.attention.is_empty() {
            Tab::Tasks
        } else {
            Tab::Attention
        };
        let mut app = Self {
            overview,
            overlaps: Vec::new(),
            version,
            now,
            read_only,
            tab,
            rows: Vec::new(),
            lines: Screen::default(),
            selected: 0,
            top: 0,
            unfolded: None,
            search: String::new(),
            prompt: None,
            cut: None,
            status: None,
            shows_help: false,
            detail: None,
            detail_scroll: 0,
        };
        app.list();
        Ok(app)
    }

    pub fn reload(&mut self, cx: &Context) -> Result<()> {
        Answer {
            value: self.overview,
            version: self.version,
        } = overview::overview(cx)?;
        self.now = cx.now();
        self.unfolded = self
            .unfolded
            .take()
            .and_then(|task| read_task(cx, task.id).ok()?);
        self.list();
        Ok(())
    }

    pub fn show_overlaps(&mut self, overlaps: Vec<Overlap>) {
        self.overlaps = overlaps;
        self.list();
    }

    /// Lists the rows again, and keeps the selection on what it was on.
    fn list(&mut self) {
        let was = self.target().cloned();
        let wanted = self.search.to_lowercase();
        self.rows = rows::of(self.tab, &self.overview, &self.overlaps, self.now);
        self.rows.retain(|row| {
            wanted.is_empty()
                || row
                    .cells
                    .iter()
                    .any(|cell| cell.text().to_lowercase().contains(&wanted))
        });
        if let Some(task) = &self.unfolded
            && let Some(at) = self
                .rows
                .iter()
                .position(|row| row.target == Target::Task(task.id))
        {
            let steps = rows::of_steps(task, self.rows[at].cells.len());
            self.rows.splice(at + 1..at + 1, steps);
        }
        let kept = self
            .rows
            .iter()
            .position(|row| Some(&row.target) == was.as_ref());
        self.selected = kept
            .unwrap_or(self.selected)
            .min(self.rows.len().saturating_sub(1));
        self.lines = Screen::default();
        self.lines
            .table("", self.rows.iter().map(|row| row.cells.clone()));
    }

    pub fn target(&self) -> Option<&Target> {
        self.rows.get(self.selected).map(|row| &row.target)
    }

    pub fn fail(&mut self, failure: Failure) {
        self.status = Some(Tone::Bad.of(failure.message()));
    }

    fn go(&mut self, rows: isize) {
        self.selected = self
            .selected
            .saturating_add_signed(rows)
            .min(self.rows.len().saturating_sub(1));
        self.detail_scroll = 0;
    }

    fn show(&mut self, tab: usize) {
        self.tab = Tab::ALL[tab % Tab::ALL.len()];
        self.rows.clear();
        self.search.clear();
        self.go(isize::MIN);
        self.list();
    }

    pub fn press(&mut self, key: KeyEvent) -> Option<Effect> {
        self.status = None;
        if key.modifiers.contains(KeyModifiers::CONTROL) {
            return (key.code == KeyCode::Char('c')).then_some(Effect::Quit);
        }
        if std::mem::take(&mut self.shows_help) {
            return None;
        }
        if self.prompt.is_some() {
            return self.type_in(key.code).map(Effect::Write);
        }
        let tab = self.tab as usize;
        match key.code {
            KeyCode::Char('q') => return Some(Effect::Quit),
            KeyCode::Char('?') => self.shows_help = true,
            KeyCode::Down | KeyCode::Char('j') => self.go(1),
            KeyCode::Up | KeyCode::Char('k') => self.go(-1),
            KeyCode::PageDown => self.go(10),
            KeyCode::PageUp => self.go(-10),
            KeyCode::Home | KeyCode::Char('g') => self.go(isize::MIN),
            KeyCode::End | KeyCode::Char('G') => self.go(isize::MAX),
            KeyCode::Right | KeyCode::Tab | KeyCode::Char('l') => self.show(tab + 1),
            KeyCode::Left | KeyCode::BackTab | KeyCode::Char('h') => {
                self.show(tab + Tab::ALL.len() - 1)
            }
            KeyCode::Char(digit @ '1'..='5') => self.show(digit as usize - '1' as usize),
            KeyCode::Char('J') => self.detail_scroll = self.detail_scroll.saturating_add(3),
            KeyCode::Char('K') => self.detail_scroll = self.detail_scroll.saturating_sub(3),
            KeyCode::Char('/') => self.prompt = Some((Prompt::Search, String::new())),
            KeyCode::Esc => {
                self.cut = None;
                self.search = String::new();
                self.list();
            }
            KeyCode::Enter | KeyCode::Char(' ') if let Some(Target::Task(task)) = self.target() => {
                return Some(Effect::Unfold(*task));
            }
            KeyCode::Char('x' | 'p' | 'P' | ' ' | 'a' | 'd' | 'n' | 'r') if self.read_only => {
                self.status = Some(Tone::Bad.of("The board is read-only."))
            }
            code => return self.act(code).map(Effect::Write),
        }
        None
    }

    /// Only a prompt takes pasted text, and a line break in it does not send it.
    pub fn paste(&mut self, text: &str) {
        for c in text.chars() {
            self.type_in(KeyCode::Char(if c.is_control() { ' ' } else { c }));
        }
    }

    fn act(&mut self, key: KeyCode) -> Option<BoardAction> {
        let Row { target, person, .. } = self.rows.get(self.selected)?.clone();
        let mut ask = |prompt| self.prompt = Some((prompt, String::new()));
        match (key, target, person) {
            (
                KeyCode::Char(' '),
                Target::Step {
                    task,
                    position,
                    done,
                    ..
                },
                _,
            ) => {
                return Some(BoardAction::Tick {
                    task,
                    position,
                    done,
                });
            }
            (KeyCode::Char('x'), target @ (Target::Task(_) | Target::Step { .. }), _) => {
                self.cut = Some((target, self.version))
            }
            (KeyCode::Char('p'), _, Some(to)) if self.cut.is_some() => {
                return self
                    .cut
                    .take()
                    .map(|(what, seen)| BoardAction::Move { what, seen, to });
            }
            (KeyCode::Char('p' | 'P'), ..) if self.cut.is_some() => ask(Prompt::Owner),
            (KeyCode::Char('a'), Target::Task(task), _) => {
                return Some(BoardAction::Rule { task, denial: None });
            }
            (KeyCode::Char('d'), Target::Task(task), _) => ask(Prompt::Denial(task)),
            (KeyCode::Char('n'), _, Some(name)) => return Some(BoardAction::Nudge(name)),
            (KeyCode::Char('r'), Target::Message(message), Some(name)) => {
                ask(Prompt::Reply(name, Some(message)))
            }
            (KeyCode::Char('r'), _, Some(name)) => ask(Prompt::Reply(name, None)),
            _ => {
                self.status =
                    Some(Tone::Faint.of("That key does nothing here. Press ? for the keys."))
            }
        }
        None
    }

    fn type_in(&mut self, key: KeyCode) -> Option<BoardAction> {
        let (prompt, mut text) = self.prompt.take()?;
        match key {
            KeyCode::Char(c) => text.push(c),
            KeyCode::Backspace => {
                text.pop();
            }
            KeyCode::Esc => text.clear(),
            _ => {}
        }
        if matches!(prompt, Prompt::Search) {
            self.search.clone_from(&text);
            self.list();
        }
        match (key, prompt) {
            (KeyCode::Esc, _) | (KeyCode::Enter, Prompt::Search) => None,
            (KeyCode::Enter, Prompt::Owner) => text
                .parse()
                .ok()
                .zip(self.cut.take())
                .map(|(to, (what, seen))| BoardAction::Move { what, seen, to }),
            (KeyCode::Enter, Prompt::Denial(task)) => Some(BoardAction::Rule {
                task,
                denial: Some(text),
            }),
            (KeyCode::Enter, Prompt::Reply(to, message)) => {
                Some(BoardAction::Reply { to, message, text })
            }
            (_, prompt) => {
                self.prompt = Some((prompt, text));
                None
            }
        }
    }

    /// Shows a task's steps, or hides them again.
    pub fn unfold(&mut self, cx: &Context, id: TaskId) -> Result<()> {
        let was_open = self.unfolded.take().is_some_and(|task| task.id == id);
        self.unfolded = if was_open { None } else { read_task(cx, id)? };
        self.list();
        Ok(())
    }

    pub fn perform(&mut self, invocation: &Invocation, action: &BoardAction) -> Result<()> {
        let cx = invocation.open(action.options(self.version))?;

        let said = action.carry_out(&cx)?;
        let warning = cx.take_warnings().pop();
        self.status = warning
            .map(|warning| Tone::Id.of(warning))
            .or(said.map(|said| Tone::Good.of(said)));
        self.reload(&cx)
    }
}

fn read_task(cx: &Context, id: TaskId) -> Result<Option<Task>> {
    match show::show(cx, &id.into())?.value {
        Shown::Task { task: details, .. } => Ok(Some(details.task)),
        _ => Ok(None),
    }
}
