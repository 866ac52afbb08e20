//! The Hall of Columns: everyone holds a column, and lights it for all to see.

pub mod bot;
mod reaps;
mod rules;
#[cfg(feature = "gui")]
pub(super) mod view;

pub use self::reaps::Reap;
#[cfg(feature = "gui")]
pub(crate) use self::reaps::Reaps;
pub use self::rules::{
    COLORS, Column, Hall, Held, Intent, MAX_HELD, Paint, Snapshot, held_columns,
};
