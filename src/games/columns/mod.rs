//! The Hall of Columns: everyone holds a column, and lights it for all to see.

pub mod bot;
mod rules;
#[cfg(feature = "gui")]
pub(super) mod view;

pub use self::rules::{
    COLORS, Column, Hall, Held, Intent, MAX_HELD, Paint, Reap, Snapshot, held_columns,
};
