//! The error that every layer above the model returns. The front ends print it and choose the exit code.

use std::path::{Path, PathBuf};

use crate::git;
use crate::model::{self, InvalidInput, Refusal};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Refused(#[from] Refusal),
    #[error(transparent)]
    Git(#[from] git::Error),
    #[error("{}: {source}", .path.display())]
    File { path: PathBuf, source: std::io::Error },
    /// A fault that only the operation at hand can put into words, with what to type next.
    #[error("{message}")]
    Stated { code: Code, message: String, hint: String },
}

/// What went wrong, for programs. It is `error.code` in JSON, and decides the exit code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Code {
    Failed,
    Damaged,
    Locked,
    Unreachable,
    Upgrade,

    Usage,
    NotFound,
    Ambiguous,

    Owned,
    Reserved,
    Stale,
    Lost,
    NothingReady,

    Refused,
    Invalid,
    OverLimit,
    Untrusted,
}

impl Code {
    pub fn error(self, message: impl Into<String>, hint: impl Into<String>) -> Error {
        Error::Stated { code: self, message: message.into(), hint: hint.into() }
    }
}

impl From<InvalidInput> for Error {
    fn from(invalid: InvalidInput) -> Self {
        Self::Refused(invalid.into())
    }
}

impl From<model::Error> for Error {
    fn from(error: model::Error) -> Self {
        match error {
            model::Error::Refused(refusal) => Self::Refused(refusal),
            model::Error::Storage(cause) => match cause.downcast() {
                Ok(cause) => Self::Git(*cause),
                Err(other) => Self::Git(git::Error::Storage(other.to_string())),
            },
        }
    }
}

impl Error {
    /// For `map_err`: an I/O error at `path`.
    pub fn at(path: impl AsRef<Path>) -> impl FnOnce(std::io::Error) -> Self {
        move |source| Self::File { path: path.as_ref().to_owned(), source }
    }

    pub fn damaged(message: impl Into<String>) -> Self {
        Code::Damaged.error(message, "run `git handoff doctor --fix`")
    }

    pub fn is_read_only(&self) -> bool {
        matches!(self, Self::Git(git::Error::ReadOnly(_)))
    }
}
