//! What the caller should do next. Errors, warnings and views state facts, and an adviser says what
//! to type, in the words of the front end that is in use.

mod adviser;
mod common;
mod shell;

pub use self::adviser::{Adviser, Suggestion};
pub use self::common::common_hint;
pub use self::shell::ShellAdviser;
