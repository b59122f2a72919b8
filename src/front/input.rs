//! What reaches a command other than by its arguments: files, stdin and the environment.

use std::io::{IsTerminal, Read};
use std::path::Path;
use std::time::Duration;

use crate::document;
use crate::front::failure::Result;
use crate::harness::Homes;
use crate::harness::payload::Payload;
use crate::model::Text;
use crate::model::limits::{self, Limit};
use crate::os;

/// A variable's value, unless it is unset or empty.
pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

/// Where the harnesses keep their files, unless the user has no home folder.
pub fn homes() -> Option<Homes> {
    Some(Homes::detect(std::env::home_dir()?, variable))
}

pub fn is_home(folder: &Path) -> bool {
    let home = std::env::home_dir().and_then(|home| os::real_path_if_exists(&home));
    home.is_some() && home == os::real_path_if_exists(folder)
}

pub fn are_hooks_off() -> bool {
    variable("HANDOFF_HOOKS").is_some_and(|value| value == "0")
}

/// The text of a file, or of stdin for `-`.
pub fn file(path: &Path, limit: Limit) -> Result<String> {
    if path == Path::new("-") {
        Ok(document::read_text(std::io::stdin(), path, limit)?)
    } else {
        Ok(document::read_file(path, limit)?)
    }
}

/// Text that was given either as an argument or with `--file`.
pub fn text(argument: Option<Text>, path: Option<&Path>) -> Result<Option<Text>> {
    path.map_or(Ok(argument), |path| {
        Ok(Some(file(path, limits::TEXT)?.parse()?))
    })
}

/// The JSON on stdin. A stdin that stays open is given only `patience`.
pub fn payload(patience: Duration) -> Payload {
    if std::io::stdin().is_terminal() {
        return Payload::default();
    }
    let (sender, received) = std::sync::mpsc::channel();
    std::thread::spawn(move || {
        sender.send(Payload::read(
            std::io::stdin().lock().take(limits::FILE.most as u64),
        ))
    });
    received.recv_timeout(patience).unwrap_or_default()
}
