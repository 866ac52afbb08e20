//! The values that pass between a game and its room.

pub(crate) mod blend;
pub(crate) mod bytes;
pub(crate) mod door;
pub(crate) mod event;
pub(crate) mod frame;
pub(crate) mod rules;
pub(crate) mod shared;
pub(crate) mod stats;
pub(crate) mod text;
pub(crate) mod time;
pub(crate) mod voice;
