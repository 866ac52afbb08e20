//! Checks the others' steps and warps against the map. Whoever breaks the rules is flagged, and
//! stays where it last kept them.

use hobnob_net::{Event, Frame, Player, PlayerId, Pose, Room, RoomTime, TICK, Tick};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::body::place_of;
use super::tick_budget::TickBudget;
use crate::avatar::Avatar;
use crate::games::script::listing::Shelf;
use crate::world::{Foul, Move, Place, World, check_move};

/// A stray player is followed again once it is this many ticks' walk from where we left it.
/// More would let it through thin walls by waiting.
const RETURN_TICKS: u32 = 4;

/// What we believe of one player.
#[derive(Debug, Clone, Copy)]
pub(super) struct Track {
    id: PlayerId,
    /// The tick of its latest frame, lawful or not.
    tick: Tick,
    budget: TickBudget,
    /// Where to draw it from, and to. `None` if it has never been on a map.
    pub path: Option<[Pose; 2]>,
    /// Whether its latest frame was refused.
    pub is_astray: bool,
    pub is_flagged: bool,
    /// Whether it went through a door, or came back from straying, at this tick.
    has_warped: bool,
}

#[derive(Debug, Default)]
pub struct Watch {
    /// By slot.
    tracks: Vec<Option<Track>>,
    fouls: Vec<(PlayerId, Foul)>,
    followed_at: RoomTime,
}

impl Watch {
    /// A player that comes back may start anywhere, with no flag. It is seen from its next frame.
    pub fn hear(&mut self, event: &Event) {
        match event {
            // The network's thread can remove a player after our tick has shown it once more.
            Event::Left { id, .. } | Event::Joined { id, .. } => {
                for slot in &mut self.tracks {
                    slot.take_if(|track| track.id == *id);
                }
            }
            Event::Rejoined => self.tracks.clear(),
            _ => {}
        }
    }

    /// Judges the frames that playback reached at this tick.
    pub fn follow<S: Serialize + DeserializeOwned + Clone>(
        &mut self,
        world: &World,
        room: &Room<S>,
    ) {
        let then = std::mem::replace(&mut self.followed_at, room.now());
        // More than a tick if we were stalled ourselves.
        let passed = (self.followed_at - then).div_duration_f32(TICK).max(1.0);
        self.fouls.clear();
        for player in room.players() {
            if self.tracks.len() <= player.slot() {
                self.tracks.resize(player.slot() + 1, None);
            }
            let slot = &mut self.tracks[player.slot()];
            slot.take_if(|track| track.id != player.id());
            let track = slot.get_or_insert_with(|| Track::new(player.id()));
            track.budget.earn(passed);
            track.path = track.path.map(|[_, pose]| [pose; 2]);
            track.has_warped = false;

            for frame in player.played() {
                let mut verdict = track.advance(world, frame);
                // A scripted game may put its players anywhere that they could stand.
                let Place { zone, x, y } = place_of(frame.pose);
                let is_open = || {
                    world
                        .map(zone)
                        .is_some_and(|map| map.bounds().contains(x, y) && map.is_free(x, y))
                };
                if verdict.is_err() && is_open() && Shelf::Played.of(room, player.id()).is_some() {
                    (track.path, track.has_warped, verdict) = (Some([frame.pose; 2]), true, Ok(()));
                }
                track.is_astray = verdict.is_err();
                if let Err(foul) = verdict
                    && !std::mem::replace(&mut track.is_flagged, true)
                {
                    self.fouls.push((player.id(), foul));
                }
            }
        }
    }

    pub(super) fn track(&self, player: &Player<Avatar>) -> Option<&Track> {
        self.tracks.get(player.slot())?.as_ref()
    }

    /// Those first caught at the last tick.
    pub fn fouls(&self) -> &[(PlayerId, Foul)] {
        &self.fouls
    }
}

impl Track {
    fn new(id: PlayerId) -> Self {
        Self {
            id,
            tick: Tick(0),
            budget: TickBudget::new(),
            path: None,
            is_astray: false,
            is_flagged: false,
            has_warped: false,
        }
    }

    /// Whether its own frames show where it is and how it got there.
    pub fn is_on_foot(&self) -> bool {
        !self.is_astray && !self.has_warped
    }

    fn advance<S>(&mut self, world: &World, frame: &Frame<S>) -> Result<(), Foul> {
        let claimed = frame.tick.0.abs_diff(std::mem::replace(&mut self.tick, frame.tick).0);
        let gap = self.path.map_or(0, |_| self.budget.spend(claimed, !self.is_flagged));
        let ticks = gap.saturating_add(if self.is_astray { RETURN_TICKS } else { 0 });
        let [from, last] = self.path.unwrap_or([frame.pose; 2]);
        let (before, after) = (place_of(last), place_of(frame.pose));
        let stands = self.path.is_some() && before == after;
        let how = if stands { Move::Walked } else { check_move(world, before, after, ticks)? };
        self.has_warped |= how == Move::Warped || self.is_astray;
        self.path = Some([if how == Move::Warped { frame.pose } else { from }, frame.pose]);
        Ok(())
    }
}
