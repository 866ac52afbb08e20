//! The Arcade: one shooter for the whole room. Nobody runs it: enemies follow from a seed and the
//! room's clock, and each kill is a fact.

mod board;
pub mod bot;
#[cfg(feature = "gui")]
mod field;
mod rules;
mod ship;
#[cfg(feature = "gui")]
pub(super) mod view;
mod wave;

pub use self::board::{Board, KILLS, Kill, Score, Status, WAVES, scores};
pub use self::rules::{Arcade, Intent, Pilot, Screen, Snapshot};
pub use self::ship::{Controls, Ship, ShipFrame};
pub use self::wave::{Enemy, FIELD, GROUND, ROWS, Wave};
