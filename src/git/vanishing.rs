//! Making a file in a folder that git removes whenever it finds it empty.
//!
//! `git gc` and `git repack` do that to the folders of loose objects, and deleting a ref does it to
//! those of reflogs. No lock keeps a folder between making it and filling it, so the only cure is
//! to do both again. A few tries are not enough on a busy machine, where one writer can lose
//! several times in a row.

use std::time::Duration;

const RETRIES: usize = 200;
const PAUSE: Duration = Duration::from_millis(1);

/// Runs `create`, which makes a folder and a file in it, again while it finds the folder gone.
pub(super) fn create_in_vanishing_folder<T>(
    mut create: impl FnMut() -> gix::Result<T>,
) -> gix::Result<T> {
    for _ in 0..RETRIES {
        match create() {
            Err(error) if error.is_not_found() => std::thread::sleep(PAUSE),
            outcome => return outcome,
        }
    }
    create()
}

#[cfg(test)]
mod tests {
    use std::io::{self, ErrorKind};

    use super::{RETRIES, create_in_vanishing_folder};

    /// Whether it succeeds, and after how many tries, if the first `failures` fail.
    fn outcome(kind: ErrorKind, failures: usize) -> (bool, usize) {
        let mut tries = 0;
        let created = create_in_vanishing_folder(|| {
            tries += 1;
            if tries <= failures {
                return Err(gix::Error::from_error(io::Error::from(kind)));
            }
            Ok(())
        });
        (created.is_ok(), tries)
    }

    #[test]
    fn a_folder_that_vanishes_many_times_is_made_again() {
        assert_eq!(outcome(ErrorKind::NotFound, 20), (true, 21));
    }

    #[test]
    fn a_folder_that_never_stays_is_an_error() {
        assert_eq!(
            outcome(ErrorKind::NotFound, usize::MAX),
            (false, RETRIES + 1)
        );
    }

    #[test]
    fn any_other_failure_is_reported_at_once() {
        assert_eq!(outcome(ErrorKind::StorageFull, 1), (false, 1));
    }
}
