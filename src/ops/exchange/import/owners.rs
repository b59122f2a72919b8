//! What becomes of the owners that an imported text names.

#[derive(Clone, Copy, PartialEq)]
pub enum Owners {
    Kept,
    LeftOut,
}
