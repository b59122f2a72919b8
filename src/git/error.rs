//! What can go wrong in a repository, whether gix, `git` or the file system reports it.

use std::io;

use gix::ObjectId;
use gix::objs::Kind;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("not in a git repository: {0}")]
    NoRepository(String),
    #[error("{0}")]
    NotTrusted(String),
    #[error("this needs a work tree, and the repository is bare")]
    Bare,
    #[error("cannot write to the repository: {0}")]
    ReadOnly(String),
    #[error("object {0} is missing from the repository")]
    Missing(ObjectId),
    #[error("object {id} is {fault}")]
    Unfit { id: ObjectId, fault: String },
    #[error("git {command} failed: {said}")]
    Command { command: String, said: String },
    #[error("git {command} made no progress for {seconds} seconds")]
    TimedOut {
        command: String,
        seconds: u64,
        /// It had printed something.
        has_begun: bool,
    },
    #[error("git {0} took too long")]
    TooSlow(String),
    #[error("{0}")]
    Storage(String),
}

impl Error {
    pub(super) fn malformed(id: ObjectId, kind: Kind) -> Self {
        Self::Unfit {
            id,
            fault: format!("not a well-formed {kind}"),
        }
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        if is_denial(&error) {
            Self::ReadOnly(error.to_string())
        } else {
            Self::Storage(error.to_string())
        }
    }
}

impl From<gix::Error> for Error {
    fn from(error: gix::Error) -> Self {
        let mut said: Vec<_> = error.iter_errors().map(ToString::to_string).collect();
        said.dedup_by(|cause, outer| outer.contains(cause.as_str()));
        let said = said.join(": ");
        let mut causes = error
            .iter_errors()
            .filter_map(|cause| cause.downcast_ref::<io::Error>());
        if causes.any(is_denial) {
            Self::ReadOnly(said)
        } else {
            Self::Storage(said)
        }
    }
}

fn is_denial(error: &io::Error) -> bool {
    matches!(
        error.kind(),
        io::ErrorKind::PermissionDenied | io::ErrorKind::ReadOnlyFilesystem
    )
}
