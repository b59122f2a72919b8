//! Dates and times as people write them. One without a zone is in UTC.

use std::str::FromStr;

use serde::Serialize;
use time::macros::format_description;
use time::{Date, Weekday};

use super::{InvalidInput, Span, Timestamp};

/// A time to come, which may depend on when it is asked for.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub enum When {
    At(Timestamp),
    After(Span),
    Tomorrow,
    Next(Weekday),
}

impl When {
    pub fn resolve(self, now: Timestamp) -> Result<Timestamp, InvalidInput> {
        let today = Timestamp::midnight(now.date());
        let time = match self {
            Self::At(time) => time,
            Self::After(span) => now.after(span),
            Self::Tomorrow => today.after(Span::days(1)),
            Self::Next(weekday) => {
                let [wanted, tomorrow] =
                    [weekday, now.date().weekday().next()].map(Weekday::number_days_from_monday);
                today.after(Span::days(1 + u64::from((7 + wanted - tomorrow) % 7)))
            }
        };
        if time <= now {
            return Err(InvalidInput::malformed(
                "time",
                &time.to_string(),
                "it is not in the future",
            ));
        }
        Ok(time)
    }
}

impl FromStr for When {
    type Err = InvalidInput;

    fn from_str(typed: &str) -> Result<Self, InvalidInput> {
        let word = typed.trim().to_lowercase();
        if word == "tomorrow" {
            return Ok(Self::Tomorrow);
        }
        if let Some(weekday) = weekday_named(&word) {
            return Ok(Self::Next(weekday));
        }
        if let Some(time) = read_time(typed) {
            return Ok(Self::At(time));
        }
        let expected =
            "write it like 3d, tomorrow, monday, 2026-09-11 or 2026-09-11T18:00:00+02:00";
        word.parse()
            .map(Self::After)
            .map_err(|_| not_a_time(typed, expected))
    }
}

/// A time gone by, which may depend on when it is asked for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Since {
    At(Timestamp),
    Ago(Span),
    /// The beginning of the day that was this many days ago.
    DaysBack(u64),
    Last(Weekday),
}

impl Since {
    pub fn resolve(self, now: Timestamp) -> Timestamp {
        let days_back = |days| Timestamp::midnight(now.date()).before(Span::days(days));
        match self {
            Self::At(time) => time,
            Self::Ago(span) => now.before(span),
            Self::DaysBack(days) => days_back(days),
            Self::Last(weekday) => {
                let [wanted, today] =
                    [weekday, now.date().weekday()].map(Weekday::number_days_from_monday);
                days_back(u64::from((7 + today - wanted) % 7))
            }
        }
    }
}

impl FromStr for Since {
    type Err = InvalidInput;

    fn from_str(typed: &str) -> Result<Self, InvalidInput> {
        let word = typed.trim().to_lowercase();
        match word.as_str() {
            "today" => return Ok(Self::DaysBack(0)),
            "yesterday" => return Ok(Self::DaysBack(1)),
            _ => {}
        }
        if let Some(weekday) = weekday_named(&word) {
            return Ok(Self::Last(weekday));
        }
        if let Some(time) = read_time(typed) {
            return Ok(Self::At(time));
        }
        let expected = "write it like 12h, 7d, yesterday, monday or 2026-09-11";
        let span = word.trim_end_matches("ago").parse();
        span.map(Self::Ago).map_err(|_| not_a_time(typed, expected))
    }
}

fn weekday_named(word: &str) -> Option<Weekday> {
    let mut week = (0..7).map(|days| Weekday::Monday.nth_next(days));
    week.find(|day| word.len() >= 3 && day.to_string().to_lowercase().starts_with(word))
}

fn not_a_time(typed: &str, expected: &'static str) -> InvalidInput {
    let expected = if possible_dates(typed.trim()).is_empty() {
        expected
    } else {
        "either number could be the month; write it year first"
    };
    InvalidInput::malformed("time", typed, expected)
}

/// A date, perhaps with a time of day, unless it could mean several.
pub fn read_time(text: &str) -> Option<Timestamp> {
    let text = text.trim();
    let (minute, zone) = text
        .split_at_checked("2026-09-11T18:00".len())
        .unwrap_or((text, ""));
    let spellings = [text.to_owned(), format!("{minute}:00{zone}")];
    let mut zoned = spellings
        .iter()
        .flat_map(|time| [time.clone(), format!("{time}Z")]);
    if let Some(time) = zoned.find_map(|time| time.parse().ok()) {
        return Some(time);
    }
    let dates = possible_dates(text);
    let first = *dates.first()?;
    dates
        .iter()
        .all(|date| *date == first)
        .then(|| Timestamp::midnight(first))
}

/// Each date that `text` could mean.
pub fn possible_dates(text: &str) -> Vec<Date> {
    if text.len() > 30 || !text.contains(|c: char| c.is_ascii_digit()) {
        return Vec::new();
    }
    let words: Vec<_> = text
        .split(['-', '/', '.', ',', ' ', '[', ']'])
        .filter(|word| !word.is_empty())
        .collect();
    // A month by its first three letters, and a day without its `th`.
    let shorten = |word: &&str| {
        if word.starts_with(char::is_alphabetic) {
            word.chars().take(3).collect()
        } else {
            word.trim_end_matches(char::is_alphabetic).to_owned()
        }
    };
    let text = words.iter().map(shorten).collect::<Vec<String>>().join(" ");
    let formats = [
        format_description!("[year] [month padding:none] [day padding:none]"),
        format_description!("[day padding:none] [month padding:none] [year]"),
        format_description!("[month padding:none] [day padding:none] [year]"),
        format_description!("[day padding:none] [month repr:short case_sensitive:false] [year]"),
        format_description!("[month repr:short case_sensitive:false] [day padding:none] [year]"),
    ];
    formats
        .into_iter()
        .filter_map(|format| Date::parse(&text, format).ok())
        .filter(|date| date.year() >= 1970)
        .collect()
}
