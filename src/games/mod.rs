//! The games behind the town's doors, and the one way in which a session plays any of them:
//! intents go in at each tick, and a snapshot comes out.

pub mod arcade;
mod builtin;
pub mod columns;
pub mod duel;
pub(crate) mod easel;
mod effect;
mod erased;
mod football;
mod intent;
mod person;
mod registry;
#[cfg(feature = "gui")]
mod stage;
mod town_game;
mod wins;

#[cfg(feature = "gui")]
pub use self::builtin::show;
pub use self::builtin::{Game, Scene, Snapshot};
pub use self::effect::{Effect, Sound};
#[cfg(feature = "gui")]
pub(crate) use self::erased::View;
pub(crate) use self::erased::{AnyGame, AnyIntent};
pub use self::intent::Intent;
pub(crate) use self::person::People;
pub use self::person::Person;
pub use self::registry::Games;
pub use self::town_game::TownGame;
#[cfg(feature = "gui")]
pub(crate) use self::wins::Standing;
pub use crate::avatar::FrameState;
