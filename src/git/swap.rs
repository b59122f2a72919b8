//! How an attempt to move a ref ended. It also decides what becomes of the staged objects.

pub enum Swap {
    Done,
    /// The ref no longer holds what was expected.
    Moved,
    /// Its lock could not be taken, for this reason.
    Busy(String),
}
