//! The games behind the town's doors, and the one way in which a session plays any of them:
//! intents go in at each tick, and a snapshot comes out.

pub mod arcade;
mod builtin;
pub mod columns;
pub mod duel;
mod intent;
mod person;
#[cfg(feature = "gui")]
mod stage;

#[cfg(feature = "gui")]
pub use self::builtin::show;
pub use self::builtin::{Game, Snapshot};
pub use self::intent::Intent;
pub(crate) use self::person::People;
pub use self::person::Person;
pub use crate::avatar::FrameState;
