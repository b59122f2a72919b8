//! What reaches a command other than by its arguments: files, stdin and the environment.

use std::io::{IsTerminal, Read};
use std::path::Path;
use std::time::Duration;

use crate::error::{Code, Error, Result};
use crate::harness::Environment;
use crate::harness::payload::Payload;
use crate::model::limits::{self, Limit};
use crate::model::{Digest, Name, Text};
use crate::ops::Caller;

/// A variable's value, unless it is unset or empty.
pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

/// Who is calling, given `--as` and `--session`.
pub fn caller(name: Option<Name>, session: Option<&str>) -> Result<Caller> {
    let environment = Environment::detect(variable);
    let named = |name| variable(name).map(|text| text.parse::<Name>()).transpose();
    let session = session.map(str::to_owned).or_else(|| variable("HANDOFF_SESSION"));
    Ok(Caller {
        name: name.map_or_else(|| named("HANDOFF_AGENT"), |name| Ok(Some(name)))?,
        session: session.map(Digest::of).or_else(|| environment.session()),
        harness: named("HANDOFF_HARNESS")?.or(environment.harness),
        login: ["USER", "LOGNAME", "USERNAME"].into_iter().find_map(|name| named(name).ok()?),
    })
}

/// The text of a file, or of stdin for `-`.
pub fn file(path: &Path, limit: Limit) -> Result<String> {
    let source: Box<dyn Read> = match path.to_str() {
        Some("-") => Box::new(std::io::stdin()),
        _ => Box::new(std::fs::File::open(path).map_err(Error::at(path))?),
    };
    // Room for a byte-order mark and for line ends of two bytes, which do not count.
    let mut bytes = Vec::new();
    let room = 2 * limit.most + 4;
    source.take(room as u64).read_to_end(&mut bytes).map_err(Error::at(path))?;
    limit.check(if bytes.len() == room { room } else { 0 })?;
    let unreadable =
        || Code::Invalid.error(format!("{} is not UTF-8 text", path.display()), "save it as UTF-8");
    let text = crate::document::decode(&bytes).filter(|text| !text.contains('\0')).ok_or_else(unreadable)?;
    limit.check(text.len())?;
    Ok(text)
}

/// Text that was given either as an argument or with `--file`.
pub fn text(argument: Option<Text>, path: Option<&Path>) -> Result<Option<Text>> {
    path.map_or(Ok(argument), |path| Ok(Some(file(path, limits::TEXT)?.parse()?)))
}

/// The JSON on stdin. A stdin that stays open is given only `patience`.
pub fn payload(patience: Duration) -> Payload {
    if std::io::stdin().is_terminal() {
        return Payload::default();
    }
    let (sender, received) = std::sync::mpsc::channel();
    std::thread::spawn(move || {
        sender.send(Payload::read(std::io::stdin().lock().take(limits::IMPORT.most as u64)))
    });
    received.recv_timeout(patience).unwrap_or_default()
}
