//! What a player can ask of the Hall of Columns, the Duel House and the Arcade.

use super::{arcade, columns, duel};

/// Something that a player wants of a game. One that is meant for another game is ignored.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Intent {
    /// In the Hall of Columns.
    Columns(columns::Intent),
    /// In the Duel House.
    Duel(duel::Intent),
    /// In the Arcade.
    Arcade(arcade::Intent),
    /// To go back out of the door.
    Leave,
}
