//! What a successor needs of a session, in a space that does not grow with the transcript.

use std::collections::VecDeque;
use std::io::{self, BufRead};
use std::path::Path;

use indexmap::IndexSet;

use super::entry::{Entry, Failure, Listener, Outcome, Step};
use super::failures::{Failures, ends_in_a_filter};
use super::{find, reader};
use crate::harness::Harness;
use crate::model::{Timestamp, limits};

const MOST_REQUESTS: usize = 20;
const MOST_WORDS: usize = 4;
const MOST_ACTIVITIES: usize = 6;
const MOST_FILES: usize = 2000;

#[derive(Default)]
pub struct Session {
    pub harness: Option<Harness>,
    /// The folder that it began in.
    pub folder: Option<String>,
    pub last_active: Option<Timestamp>,
    pub first_request: Option<Request>,
    /// The last of the requests that followed, oldest first.
    pub later_requests: VecDeque<Request>,
    pub request_count: usize,
    /// The agent's last messages, all in answer to one request.
    pub words: Option<Dated<VecDeque<String>>>,
    /// It went on working after those.
    pub has_acted_since_words: bool,
    /// The last things that it did for the latest request.
    pub activities: VecDeque<Activity>,
    pub plan: Option<Dated<String>>,
    pub steps: Option<Dated<Vec<Step>>>,
    pub summary: Option<Dated<String>>,
    /// The files that it edited, the most recent last.
    pub files: IndexSet<String>,
    pub edit_count: usize,
    pub failures: Failures,
    /// Why the model did not answer, if that is how the transcript ends.
    pub ending: Option<Failure>,
    /// How many records could not be read.
    pub skipped: usize,
    present_folder: Option<String>,
    has_run_a_command: bool,
}

pub struct Request {
    pub text: String,
    /// What the agent had said just before.
    pub follows: Option<String>,
}

pub struct Dated<T> {
    pub value: T,
    /// How many requests had been made by then.
    pub requests: usize,
}

#[derive(PartialEq)]
pub enum Activity {
    Edit(String),
    Command(String, Outcome),
}

impl Session {
    pub fn read(path: &Path) -> io::Result<Self> {
        let mut session = Self::default();
        for path in find::of_subagents(path) {
            // Without it, only some edits go unnamed.
            if let Ok(subagent) = reader::open(&path).and_then(Self::of_stream) {
                for file in subagent.files {
                    session.note_file(file);
                }
            }
        }
        session.skipped = reader::read(reader::open(path)?, &mut session)?;
        Ok(session)
    }

    pub(super) fn of_stream(input: impl BufRead) -> io::Result<Self> {
        let mut session = Self::default();
        session.skipped = reader::read(input, &mut session)?;
        Ok(session)
    }

    /// Whether nothing was asked, said or done in it.
    pub fn is_empty(&self) -> bool {
        self.request_count == 0
            && self.words.is_none()
            && self.summary.is_none()
            && self.steps.is_none()
            && self.activities.is_empty()
    }

    /// Whether it has edited a file or run a command.
    pub fn has_acted(&self) -> bool {
        self.has_run_a_command || !self.files.is_empty()
    }

    pub fn latest_request(&self) -> Option<&Request> {
        self.later_requests.back().or(self.first_request.as_ref())
    }

    /// How many requests have come since.
    pub fn age<T>(&self, dated: &Dated<T>) -> usize {
        self.request_count - dated.requests
    }

    fn dated<T>(&self, value: T) -> Option<Dated<T>> {
        Some(Dated {
            value,
            requests: self.request_count,
        })
    }

    fn note_request(&mut self, text: String) {
        let words = self.words.as_ref().filter(|words| self.age(words) == 0);
        let follows = words.and_then(|words| words.value.back().cloned());
        let is_repeat = self.latest_request().is_some_and(|last| last.text == text);
        if is_repeat && follows.is_none() {
            return;
        }
        let request = Request { text, follows };
        if self.first_request.is_none() {
            self.first_request = Some(request);
        } else {
            push_within(&mut self.later_requests, request, MOST_REQUESTS);
        }
        self.request_count += 1;
        self.activities.clear();
    }

    fn note_words(&mut self, text: String) {
        let earlier = self.words.take().filter(|words| self.age(words) == 0);
        let mut words = earlier.map(|words| words.value).unwrap_or_default();
        if words.back() != Some(&text) {
            push_within(&mut words, text, MOST_WORDS);
        }
        self.words = self.dated(words);
        self.has_acted_since_words = false;
    }

    fn note_edit(&mut self, path: &str) {
        let folder = self.present_folder.as_deref().unwrap_or_default();
        let file = Path::new(folder).join(path).to_string_lossy().into_owned();
        if file.len() <= limits::PATH.most {
            self.edit_count += 1;
            self.note_activity(Activity::Edit(file.clone()));
            self.note_file(file);
        }
    }

    fn note_file(&mut self, file: String) {
        self.files.shift_remove(&file);
        self.files.insert(file);
        if self.files.len() > MOST_FILES {
            self.files.shift_remove_index(0);
        }
    }

    fn note_activity(&mut self, activity: Activity) {
        self.ending = None;
        self.has_acted_since_words = true;
        if self.activities.back() != Some(&activity) {
            push_within(&mut self.activities, activity, MOST_ACTIVITIES);
        }
    }
}

impl Listener for Session {
    fn hear(&mut self, entry: Entry) {
        match entry {
            Entry::Record(harness, at) => {
                self.harness = Some(harness);
                self.last_active = self.last_active.max(at);
            }
            Entry::Folder(folder) => {
                self.folder.get_or_insert_with(|| folder.clone());
                self.present_folder = Some(folder);
            }
            Entry::Request(text) => self.note_request(text),
            Entry::Words(text) => {
                self.ending = None;
                self.note_words(text);
            }
            Entry::Summary(text) => self.summary = self.dated(text),
            Entry::Plan(text) => self.plan = self.dated(text),
            Entry::Steps(steps) => self.steps = self.dated(steps),
            Entry::Edit(path) => self.note_edit(&path),
            Entry::Command(line, mut outcome) => {
                if outcome == Outcome::Passed && ends_in_a_filter(&line) {
                    outcome = Outcome::Piped;
                }
                self.has_run_a_command = true;
                self.failures.note(&line, outcome, self.edit_count);
                self.note_activity(Activity::Command(line, outcome));
            }
            Entry::Failure(failure) => self.ending = Some(failure),
            Entry::Agent(_) | Entry::Subagent | Entry::Response { .. } => {}
        }
    }
}

fn push_within<T>(last: &mut VecDeque<T>, item: T, most: usize) {
    last.push_back(item);
    if last.len() > most {
        last.pop_front();
    }
}
