//! All that a window needs to draw one tick. Bots never build one.

use std::sync::Arc;

use hobnob_net::{Member, PlayerId, Pose, RoomTime, Stats};

use super::Line;
use crate::avatar::Gait;
use crate::games;
use crate::palette::{Color, Palette};

/// A player, as it is drawn.
#[derive(Debug, Clone)]
pub struct Figure {
    /// Who.
    pub id: PlayerId,
    /// Its name.
    pub name: Arc<str>,
    /// Its colour.
    pub color: Color,
    /// Where it was a tick ago; after a door, the same as `pose`.
    pub previous: Pose,
    /// Where it is, or where it last kept the rules.
    pub pose: Pose,
    /// What its legs are doing.
    pub gait: Gait,
    /// Whether it has gone silent, or is not being followed.
    pub is_faded: bool,
    /// What it has just said.
    pub bubble: Option<Arc<str>>,
}

impl Figure {
    /// Where to draw it, `fraction` of a tick after the snapshot.
    pub fn position(&self, fraction: f32) -> [f32; 2] {
        self.previous.toward(self.pose, fraction)
    }
}

/// A session at one tick.
#[derive(Clone)]
pub struct Snapshot {
    /// Ourselves.
    pub me: Figure,
    /// Everyone else, on whichever map.
    pub others: Vec<Figure>,
    /// Everyone, in the order of their IDs.
    pub roster: Vec<Member>,
    /// Their colours.
    pub palette: Palette,
    /// The lowest live ID.
    pub vip: PlayerId,
    /// Who has broken a rule of movement.
    pub flagged: Vec<PlayerId>,
    /// Whose chat we hide.
    pub muted: Vec<PlayerId>,
    /// The chat log, oldest first.
    pub chat: Vec<Line>,
    /// Whether players out of view arrive at full rate too.
    pub hears_all_at_full_rate: bool,
    /// The room's traffic.
    pub stats: Stats,
    /// The room's clock.
    pub now: RoomTime,
    /// Ticks since we began, or last came out of a door.
    pub ticks_since_door: u32,
    /// The game of the map that we are in, if it is one of the three of [`games::Game`].
    pub game: Option<games::Snapshot>,
    /// Whether there is a game to leave, and a door to leave it by.
    pub can_leave_game: bool,
}
