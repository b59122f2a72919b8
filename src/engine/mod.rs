//! What every operation runs on: the context, the path of a read and of a write, and the effects
//! that go with a write.

mod attempt;
mod confirm;
mod context;
mod decision;
mod effects;
mod key;
pub mod lookup;
mod outcome;
mod proof;
mod read;
mod saved;
mod transaction;
mod unasked;
mod write;

pub use self::context::{
    Caller, Context, Identity, Opener, Options, SyncChoice, is_on_this_machine, place_of, site_of,
    timestamp,
};
pub use self::effects::Preparation;
pub use self::lookup::RecordName;
pub use self::outcome::{Answer, Delivery, Written};
pub use self::read::View;
pub use self::saved::Saved;
pub use self::transaction::{Transaction, fresh};
pub use self::unasked::{Fetched, READ_PATIENCE, Reach};
