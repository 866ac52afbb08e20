//! The few bytes that a player records beside its pose at each tick.

use serde::{Deserialize, Serialize};

/// What a game records beside the pose at each tick. Only the Arcade has any.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct FrameState(pub(crate) u64);

impl AsRef<Self> for FrameState {
    fn as_ref(&self) -> &Self {
        self
    }
}

/// What a player's legs are doing.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Gait {
    /// Standing.
    #[default]
    Still = 0,
    /// Walking.
    Walking = 1,
    /// Dancing in a ring.
    Dancing = 2,
}

/// What is recorded beside the pose at each tick.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "Wire", into = "Wire")]
pub struct Avatar {
    /// How to animate the player.
    pub gait: Gait,
    /// What the game that it plays needs at each tick.
    pub game: FrameState,
}

/// A tuple and a number, which cost no names.
type Wire = (u8, FrameState);

impl From<Avatar> for Wire {
    fn from(avatar: Avatar) -> Self {
        (avatar.gait as u8, avatar.game)
    }
}

impl From<Wire> for Avatar {
    fn from((number, game): Wire) -> Self {
        let gait = [Gait::Walking, Gait::Dancing].into_iter().find(|&gait| gait as u8 == number);
        Self { gait: gait.unwrap_or_default(), game }
    }
}

impl AsRef<FrameState> for Avatar {
    fn as_ref(&self) -> &FrameState {
        &self.game
    }
}
