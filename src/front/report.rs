//! A command's result, as JSON and as text, and the one place where either is printed.

use std::io::{self, IsTerminal, Write};

use anstream::{AutoStream, ColorChoice};
use indexmap::{IndexMap, IndexSet};
use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};

use super::advice::Adviser;
use super::failure::{Failure, Worded};
use super::screen::{Screen, Tone};
use crate::engine::{Answer, Context, Delivery, Written};
use crate::git::ObjectId;

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Text,
    Json,
    /// For MCP, whose clients each read one or the other.
    Both,
}

pub struct Report {
    format: Format,
    pub adviser: &'static dyn Adviser,
    json: IndexMap<&'static str, Box<RawValue>>,
    pub screen: Screen,
    /// A file's content, which goes to stdout as it is.
    pub document: Option<String>,
    warnings: IndexSet<String>,
    /// For a command that ran and has bad news.
    pub exit_code: u8,
}

impl Report {
    pub fn new(format: Format, adviser: &'static dyn Adviser) -> Self {
        let mut report = Self {
            format,
            adviser,
            json: IndexMap::new(),
            screen: Screen::default(),
            document: None,
            warnings: IndexSet::new(),
            exit_code: 0,
        };
        report.version(None);
        report
    }

    pub fn wants_json(&self) -> bool {
        self.format != Format::Text
    }

    pub fn wants_text(&self) -> bool {
        self.format != Format::Json
    }

    pub fn set(&mut self, key: &'static str, value: impl Serialize) {
        if self.wants_json() {
            self.json.insert(
                key,
                to_raw_value(&value).expect("our views have only text for keys"),
            );
        }
    }

    /// Sets an array, whose items are not even made unless JSON is wanted.
    pub fn list(&mut self, key: &'static str, items: impl Iterator<Item = impl Serialize>) {
        if self.wants_json() {
            self.set(key, items.collect::<Vec<_>>());
        }
    }

    pub fn version(&mut self, version: Option<ObjectId>) {
        self.set("version", version.map(|version| version.to_string()));
    }

    pub fn warn(&mut self, warning: String) {
        self.warnings.insert(warning);
    }

    /// Takes over the warnings of the operations that have run in `cx`.
    pub fn take_warnings(&mut self, cx: &Context) {
        for warning in cx.take_warnings() {
            self.warn(self.adviser.word_warning(&warning));
        }
    }

    /// Sets what every read reports, and returns the rest.
    pub fn answered<T>(&mut self, answer: Answer<T>) -> T {
        self.version(answer.version);
        answer.value
    }

    /// Sets what every write reports, and returns the rest.
    pub fn written<T>(&mut self, written: Written<T>) -> T {
        self.version(written.version);
        self.set("confirmed", written.delivery == Delivery::Confirmed);
        self.set("queued", written.delivery == Delivery::Queued);
        self.set("dry_run", written.delivery == Delivery::DryRun);
        self.set("repeated", written.repeated);
        match written.delivery {
            Delivery::Unconfirmed | Delivery::Queued => self.exit_code = 5,
            Delivery::DryRun => self
                .screen
                .line([Tone::Faint.of("Dry run: nothing is written.")]),
            Delivery::Confirmed | Delivery::Kept => {}
        }
        written.value
    }

    pub fn json(&mut self, failure: Option<&Worded>) -> String {
        if let Some(failure) = failure {
            self.json.clear();
            self.set("error", failure);
        }
        self.set("warnings", self.warnings.clone());
        serde_json::to_string(&self.json).expect("its values are already JSON")
    }

    /// The warnings and the failure, as they go to stderr.
    pub fn notices(&self, failure: Option<&Worded>) -> Screen {
        let warnings = self
            .warnings
            .iter()
            .map(|warning| (Tone::Id, "warning:", warning));
        let failure = failure.into_iter().flat_map(|failure| {
            [
                (Tone::Bad, "error:", &failure.message),
                (Tone::Id, "hint:", &failure.hint),
            ]
        });
        let mut screen = Screen::default();
        for (tone, label, text) in warnings
            .chain(failure)
            .filter(|(_, _, text)| !text.is_empty())
        {
            let (first, rest) = text.split_once('\n').unwrap_or((text, ""));
            screen.line([tone.of(label), Tone::Plain.of(first)]);
            for line in rest.lines() {
                screen.block("  ", line.trim_start());
            }
        }
        screen
    }

    /// Prints the result, and returns the exit code.
    pub fn print(&mut self, failure: Option<Failure>) -> u8 {
        let failure = failure.map(|failure| self.adviser.word_failure(failure));
        let stdout = io::stdout();
        let stderr = io::stderr();
        let text = match self.document.take() {
            _ if self.wants_json() => self.json(failure.as_ref()) + "\n",
            Some(document) if stdout.is_terminal() => {
                document.replace(|c: char| c.is_control() && !c.is_whitespace(), "\u{fffd}")
            }
            Some(document) => document,
            None => self
                .screen
                .render(AutoStream::choice(&stdout) != ColorChoice::Never),
        };
        let printed = stdout
            .lock()
            .write_all(text.as_bytes())
            .and_then(|()| stdout.lock().flush());
        if !self.wants_json() {
            let notices = self
                .notices(failure.as_ref())
                .render(AutoStream::choice(&stderr) != ColorChoice::Never);
            let _ = stderr.lock().write_all(notices.as_bytes());
        }
        match printed {
            Err(error) if !is_closed(&error) => {
                let _ = writeln!(stderr.lock(), "error: cannot write the output: {error}");
                1
            }
            _ => failure.map_or(self.exit_code, |failure| failure.code.exit_code()),
        }
    }
}

/// Whoever read our output has all that they wanted.
pub fn is_closed(error: &io::Error) -> bool {
    error.kind() == io::ErrorKind::BrokenPipe
}
