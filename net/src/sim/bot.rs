//! What a scenario asks of its players.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Event, Pose, Room};

/// A player's rules, as a [`Scenario`](super::Scenario) runs them.
pub trait Bot {
    /// What it records with each pose.
    type State: Serialize + DeserializeOwned + Clone;

    /// Plays one tick, given what has happened since the last, and returns the frame to record.
    fn tick(
        &mut self,
        room: &mut Room<Self::State>,
        events: &[Event],
        phase: Phase,
    ) -> (Pose, Self::State);
}

/// How far a [`Scenario`](super::Scenario) has come.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Phase {
    /// The room gathers, and then the faults strike for the scenario's seconds.
    Faults,
    /// The faults have stopped, and the room has some seconds to mend.
    Calm,
    /// Start nothing new, so that all players' state can be compared at the end.
    Rest,
}
