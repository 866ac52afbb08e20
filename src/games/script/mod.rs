//! Games that are written in Lua, and travel to the room. A script is the rules of a match, and a list of things to show.

mod bot;
mod engine;
mod ground;
mod host;
mod kept;
pub mod library;
pub mod listing;
pub mod phrase;
mod pictures;
mod player;
mod rules;
pub mod scene;
mod snapshot;
pub mod source;
#[cfg(test)]
mod tests;

pub use self::engine::{Engine, MAX_TITLE_CHARS, Mistake, is_ready};
pub use self::kept::Ending;
pub use self::player::{Intent, Scripted};
pub use self::rules::{MAX_ANSWER_CHARS, Play};
pub use self::snapshot::{Phase, Snapshot};
pub use self::source::Script;
