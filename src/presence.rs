//! What a player shows of itself beside its pose. It is one value.

use std::collections::BTreeMap;

use hobnob_net::{PlayerId, Room, RoomTime};
use serde::{Deserialize, Serialize};

use crate::palette::Color;
use crate::world::{FixtureId, Look, Outfit};

const PRESENCE: &str = "/presence";

/// One of the wheel's emotes, by its place there.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Emote(pub u8);

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Presence {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outfit: Option<Outfit>,
    /// The latest, and when it was made.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub emote: Option<(Emote, RoomTime)>,
    /// The seat that it sits on, or the game that it stands at.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub using: Option<FixtureId>,
    /// Since when its hand is up.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hand: Option<RoomTime>,
    /// For a bot: who called it, which may be itself.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bot_of: Option<PlayerId>,
}

impl Presence {
    pub fn all<S>(room: &Room<S>) -> BTreeMap<PlayerId, Self> {
        room.values(PRESENCE).into_iter().collect()
    }

    pub fn publish<S>(&self, room: &mut Room<S>) {
        if let Err(refused) = room.set_value(PRESENCE, self) {
            tracing::warn!("can't show the others how we look: {refused}");
        }
    }
}

/// How a player is drawn, who may have chosen no outfit.
pub(crate) fn look_of(id: PlayerId, color: Color, outfit: Option<Outfit>) -> Look {
    outfit.map_or_else(|| Look::new(color.0, seed_of(id)), Look::wearing)
}

/// Well spread bits of an ID, for whatever should differ from player to player.
pub(crate) fn seed_of(id: PlayerId) -> u64 {
    u64::from_be_bytes(id.to_bytes().as_chunks().0[1])
}
