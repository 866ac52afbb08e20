//! What a game can have the session do for it.

/// One of the town's sounds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Sound {
    /// A footfall.
    Step,
    /// A line of chat.
    Chat,
    /// Someone has come.
    Arrival,
    /// Someone has gone.
    Departure,
    /// An emote, or anything else that is small.
    Pop,
    /// It is the player's turn, or someone calls.
    Call,
    /// A ball is kicked.
    Kick,
    /// Something is hit.
    Hit,
    /// A point is scored.
    Point,
    /// A point is lost.
    Miss,
    /// A game is won.
    Win,
}

/// Something that a game wants said or heard.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Effect {
    /// A line of the player's, for the whole room's chat.
    Say(String),
    /// A line in this player's chat log alone.
    Remark(String),
    /// A sound, at a loudness from 0 to 1.
    Sound(Sound, f32),
}
