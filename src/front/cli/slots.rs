//! A run as it goes on: at a terminal a live line for each slot, and elsewhere plain lines.

use std::io::{IsTerminal, Write};
use std::time::Duration;

use anstream::{AutoStream, ColorChoice};
use indicatif::{MultiProgress, ProgressBar, ProgressFinish, ProgressStyle};

use crate::front::screen::{Screen, Span, Tone};
use crate::front::view;
use crate::model::Brief;
use crate::ops::run::outcome::{Stage, Stop, TaskEnd, Watcher};

const BUSY: &str = "{spinner} {elapsed:>3} {wide_msg}";
const FREE: &str = "      free";
const REDRAW: Duration = Duration::from_millis(250);

pub enum Slots {
    Live(MultiProgress, Vec<ProgressBar>),
    Lines,
    Unseen,
}

fn style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template).expect("both templates are written above")
}

impl Slots {
    pub fn new(count: usize) -> Self {
        let lines = MultiProgress::new();
        if !std::io::stderr().is_terminal() || lines.is_hidden() {
            return Self::Lines;
        }
        let bar = |_| {
            let bar = ProgressBar::no_length().with_style(style(FREE));
            let bar = lines.add(bar.with_finish(ProgressFinish::AndClear));
            bar.enable_steady_tick(REDRAW);
            bar
        };
        let bars = (0..count).map(bar).collect();
        Self::Live(lines, bars)
    }

    /// Prints a line that stays. A closed stderr is no reason to stop the work.
    fn print(&self, text: &str) {
        match self {
            Self::Live(lines, _) => drop(lines.println(text)),
            Self::Lines => drop(writeln!(std::io::stderr(), "{text}")),
            Self::Unseen => {}
        }
    }
}

fn line(task: &Brief, what: Span) -> String {
    let title = Tone::Plain.of(format!("{}:", task.title));
    let mut screen = Screen::default();
    screen.line([Tone::Id.of(task.id), title, what]);
    let has_colour = AutoStream::choice(&std::io::stderr()) != ColorChoice::Never;
    screen.render(has_colour).trim_end().to_owned()
}

impl Watcher for Slots {
    fn stage(&mut self, slot: usize, task: &Brief, stage: &Stage) {
        let what = match stage {
            Stage::Preparing => Tone::Faint.of("preparing"),
            Stage::Working { runner, step } => Tone::Busy.of(match step {
                Some(step) => format!("{runner} is at step {step}"),
                None => format!("{runner} is at work"),
            }),
            Stage::Rescuing { runner, fault } => Tone::Bad.of(format!("{runner} {fault}")),
            Stage::SentBack(why) => Tone::Bad.of(format!("sent back, since {why}")),
            Stage::Verifying => Tone::Busy.of("verifying"),
            Stage::Merging => Tone::Busy.of("merging and verifying"),
        };
        let text = line(task, what);
        match (&*self, stage) {
            (_, Stage::Rescuing { .. } | Stage::SentBack(_)) => self.print(&text),
            (Self::Live(_, bars), _) => {
                let bar = &bars[slot];
                bar.reset_elapsed();
                bar.set_style(style(BUSY));
                bar.set_message(text);
            }
            (_, Stage::Preparing) => {}
            _ => self.print(&text),
        }
    }

    fn stopping(&mut self, stop: Stop) {
        self.print(&format!("Saving the work, since {stop}."));
    }

    fn ended(&mut self, slot: Option<usize>, end: &TaskEnd) {
        if let (Self::Live(_, bars), Some(slot)) = (&*self, slot) {
            bars[slot].set_style(style(FREE));
        }
        self.print(&line(&end.task, view::run::ending(&end.ending)));
    }
}
