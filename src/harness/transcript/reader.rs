//! From a file to its records, each of which goes to the reader of its harness.

use std::fmt;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use serde::de::{DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use super::entry::Listener;
use super::json::Object;
use super::{claude, codex, gemini};

/// A longer row holds a tool's output or an image, and is passed over unread.
const LONGEST_ROW: u64 = 16 << 20;

/// Codex compresses its older transcripts.
pub fn open(path: &Path) -> io::Result<Box<dyn BufRead>> {
    let file = BufReader::new(File::open(path)?);
    if path.extension().is_some_and(|ending| ending == "zst") {
        let decoder = ruzstd::decoding::StreamingDecoder::new(file).map_err(io::Error::other)?;
        return Ok(Box::new(BufReader::new(decoder)));
    }
    Ok(Box::new(file))
}

/// Returns how many records were torn or too long.
pub fn read(mut input: impl BufRead, listener: &mut dyn Listener) -> io::Result<usize> {
    let mut reader = Reader {
        listener,
        claude: claude::Records::default(),
        codex: codex::Records::default(),
        gemini: gemini::Records::default(),
        has_read_any: false,
        skipped: 0,
    };
    let mut line = Vec::new();
    while (&mut input)
        .take(LONGEST_ROW)
        .read_until(b'\n', &mut line)?
        > 0
    {
        if !line.ends_with(b"\n") {
            input.skip_until(b'\n')?;
        }
        let text = String::from_utf8_lossy(&line);
        match text.trim_start_matches('\u{feff}').trim() {
            "" => {}
            "{" if !reader.has_read_any => {
                reader.read_document(b"{".chain(&mut input));
                break;
            }
            row => reader.read_row(row),
        }
        line.clear();
    }
    reader.claude.finish(reader.listener);
    reader.codex.finish(reader.listener);
    reader.gemini.finish(reader.listener);
    Ok(reader.skipped)
}

struct Reader<'l> {
    listener: &'l mut dyn Listener,
    claude: claude::Records,
    codex: codex::Records,
    gemini: gemini::Records,
    has_read_any: bool,
    skipped: usize,
}

impl Reader<'_> {
    fn read_row(&mut self, json: &str) {
        let Some(row) = Object::parse(json) else {
            self.skipped += 1;
            return;
        };
        self.has_read_any = true;
        if row.has("payload") {
            self.codex.read(&row, self.listener);
        } else if gemini::Records::recognises(&row) {
            self.gemini.read(&row, self.listener);
        } else if row.has("message") || row.has("sessionId") {
            self.claude.read(&row, self.listener);
        }
    }

    /// Older releases of Gemini CLI write one indented object, with the rows in its `messages`.
    fn read_document(&mut self, input: impl Read) {
        let mut document = serde_json::Deserializer::from_reader(input);
        if self.deserialize(&mut document).is_err() {
            self.skipped += 1;
        }
    }
}

impl<'de> DeserializeSeed<'de> for &mut Reader<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for &mut Reader<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a session, or the list of its messages")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut session: A) -> Result<(), A::Error> {
        while let Some(key) = session.next_key::<String>()? {
            match &*key {
                "messages" => session.next_value_seed(&mut *self)?,
                "projectHash" => self.gemini.project = session.next_value::<String>()?.parse().ok(),
                _ => drop(session.next_value::<IgnoredAny>()?),
            }
        }
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut messages: A) -> Result<(), A::Error> {
        while let Some(message) = messages.next_element::<Box<RawValue>>()? {
            self.read_row(message.get());
        }
        Ok(())
    }
}
