//! Instants and durations. They inform people and expire leases; they never order events.

use std::fmt;
use std::str::FromStr;
use std::time::{Duration, SystemTime};

use time::format_description::well_known::Rfc3339;
use time::{Date, OffsetDateTime};

use super::InvalidInput;

/// Whole seconds in UTC, between the years 1970 and 9999.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Timestamp(i64);

impl Timestamp {
    const LAST: i64 = 253_402_300_799;

    pub fn from_unix(seconds: i64) -> Self {
        Self(seconds.clamp(0, Self::LAST))
    }

    pub fn unix(self) -> i64 {
        self.0
    }

    pub fn to_system_time(self) -> SystemTime {
        SystemTime::UNIX_EPOCH + Duration::from_secs(self.0.try_into().unwrap_or(0))
    }

    pub fn date(self) -> Date {
        self.calendar().date()
    }

    /// As people read a time: `2026-09-11 18:00`.
    pub fn to_minute(self) -> String {
        let time = self.calendar();
        format!("{} {:02}:{:02}", time.date(), time.hour(), time.minute())
    }

    pub fn midnight(date: Date) -> Self {
        Self::from_unix(date.midnight().assume_utc().unix_timestamp())
    }

    pub fn after(self, span: Span) -> Self {
        Self::from_unix(self.0.saturating_add_unsigned(span.0))
    }

    pub fn before(self, span: Span) -> Self {
        Self::from_unix(self.0.saturating_sub_unsigned(span.0))
    }

    /// The time since `earlier`, or none if a fast clock put that in the future.
    pub fn since(self, earlier: Self) -> Span {
        Span((self.0 - earlier.0).try_into().unwrap_or(0))
    }

    fn calendar(self) -> OffsetDateTime {
        OffsetDateTime::from_unix_timestamp(self.0).expect("timestamps are clamped to the calendar")
    }
}

impl fmt::Display for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.calendar().format(&Rfc3339).map_err(|_| fmt::Error)?)
    }
}

impl FromStr for Timestamp {
    type Err = InvalidInput;

    fn from_str(text: &str) -> Result<Self, InvalidInput> {
        OffsetDateTime::parse(text, &Rfc3339)
            .map(|time| Self::from_unix(time.unix_timestamp()))
            .map_err(|_| {
                InvalidInput::malformed("time", text, "write it like 2026-09-11T18:00:00Z")
            })
    }
}

stored_as_text!(Timestamp);

/// A length of time in whole seconds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Span(pub u64);

impl Span {
    pub const fn minutes(minutes: u64) -> Self {
        Self(minutes * 60)
    }

    pub const fn hours(hours: u64) -> Self {
        Self::minutes(hours * 60)
    }

    pub const fn days(days: u64) -> Self {
        Self::hours(days * 24)
    }

    /// In its largest unit alone, as people say an age: `3h`.
    pub fn rough(self) -> String {
        match self.0 {
            seconds @ ..60 => format!("{seconds}s"),
            seconds @ ..3600 => format!("{}m", seconds / 60),
            seconds @ ..172_800 => format!("{}h", seconds / 3600),
            seconds => format!("{}d", seconds / 86_400),
        }
    }
}

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        humantime::format_duration(Duration::from_secs(self.0)).fmt(f)
    }
}

impl FromStr for Span {
    type Err = InvalidInput;

    fn from_str(text: &str) -> Result<Self, InvalidInput> {
        // In lower case, because humantime reads `30M` as months.
        humantime::parse_duration(text.to_lowercase().trim_start_matches(['~', '≈', ' ']))
            .map(|duration| Self(duration.as_secs()))
            .map_err(|_| {
                InvalidInput::malformed("duration", text, "write it like 90s, 30m, 6h or 2d")
            })
    }
}

stored_as_text!(Span);
