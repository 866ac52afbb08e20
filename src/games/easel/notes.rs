//! The messages between a drawer and the rest.

use serde::{Deserialize, Serialize};

use super::book::TurnId;

pub const NOTE: &str = "note";

#[derive(Serialize, Deserialize)]
pub enum Note {
    /// A numbered line, for the drawer's eyes alone.
    Guess(TurnId, u32, String),
    Verdict(TurnId, u32, Verdict),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Verdict {
    Right,
    Near,
    /// It can be said to everyone.
    Wrong,
    /// It gives the word away, and is from one who knows it or does not play.
    Spoiler,
}
