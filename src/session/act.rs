//! What a player can do beside a [`Command`](super::Command), which programs match on and so gains no variant.

use hobnob_net::PlayerId;

use super::guise::Emote;
use super::navigator::Goal;
use crate::world::Outfit;

#[derive(Debug, Clone)]
#[cfg_attr(not(feature = "gui"), allow(dead_code, reason = "most come from the window"))]
pub(crate) enum Act {
    Dress(Outfit),
    Emote(Emote),
    /// Walks there by itself, until the player steers.
    Go(Goal),
    /// Uses the nearest thing, or gets up from a bench.
    Use,
    CallEveryone,
    Challenge(PlayerId),
    /// Takes up the latest call or challenge, or turns it down.
    Answer(bool),
    /// Votes to put this player out, or withdraws our vote.
    Vote(Option<PlayerId>),
    /// Mutes these, as on earlier evenings.
    Mute(Vec<PlayerId>),
    /// Lets whoever joins fetch our own map.
    ShareWorld,
}
