//! Checks the others' steps and warps against the map. Whoever breaks the rules is flagged, and
//! stays where it last kept them.

use hobnob_net::{Event, Frame, Player, PlayerId, Pose, Room, RoomTime, TICK, Tick};

use super::{Avatar, place_of};
use crate::world::{Foul, Move, Place, World};

/// A stray player is followed again once it is this many ticks' walk from where we left it.
/// More would let it through thin walls by waiting.
const RETURN_TICKS: u32 = 4;

/// How many ticks a player's count may be ahead of our time: its first frame may have been held up
/// for as long as anyone stays in a room unheard.
const HEAD_START_TICKS: f32 = 150.0;
/// How much faster than ours an honest clock may run, with a wide margin.
const FASTEST_CLOCK: f32 = 1.1;

/// What we believe of one player.
#[derive(Debug, Clone, Copy)]
pub(super) struct Track {
    id: PlayerId,
    /// The tick of its latest frame, lawful or not.
    tick: Tick,
    /// Ticks that have really passed and that its frames have not yet claimed. Without this, a player
    /// could buy speed, and cost us long searches, by counting its ticks faster.
    credit: f32,
    /// Where to draw it from, and to. `None` if it has never been on a map.
    pub path: Option<[Pose; 2]>,
    /// Whether its latest frame was refused.
    pub is_astray: bool,
    pub is_flagged: bool,
}

#[derive(Debug, Default)]
pub(super) struct Watch {
    /// By slot.
    tracks: Vec<Option<Track>>,
    fouls: Vec<(PlayerId, Foul)>,
    followed_at: RoomTime,
}

impl Watch {
    /// A player that comes back may start anywhere, with no flag. It is seen from its next frame.
    pub fn hear(&mut self, event: &Event) {
        match event {
            Event::Left { id, .. } => {
                for slot in &mut self.tracks {
                    slot.take_if(|track| track.id == *id);
                }
            }
            Event::Rejoined => self.tracks.clear(),
            _ => {}
        }
    }

    /// Judges the frames that playback reached at this tick.
    pub fn follow(&mut self, world: &World, room: &Room<Avatar>) {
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
            // The margin only makes up for what is spent, so that it can't be saved up for a dash.
            track.credit +=
                passed * if track.credit < HEAD_START_TICKS { FASTEST_CLOCK } else { 1.0 };
            track.path = track.path.map(|[_, pose]| [pose; 2]);

            for frame in player.played() {
                let verdict = track.advance(world, frame);
                track.is_astray = verdict.is_err();
                if let Err(foul) = verdict
                    && !std::mem::replace(&mut track.is_flagged, true)
                {
                    self.fouls.push((player.id(), foul));
                }
            }
        }
    }

    pub fn track(&self, player: &Player<Avatar>) -> Option<&Track> {
        self.tracks.get(player.slot())?.as_ref()
    }

    pub fn fouls(&self) -> &[(PlayerId, Foul)] {
        &self.fouls
    }
}

impl Track {
    fn new(id: PlayerId) -> Self {
        Self {
            id,
            tick: Tick(0),
            credit: HEAD_START_TICKS,
            path: None,
            is_astray: false,
            is_flagged: false,
        }
    }

    fn advance(&mut self, world: &World, frame: &Frame<Avatar>) -> Result<(), Foul> {
        let claimed = frame.tick.0.abs_diff(std::mem::replace(&mut self.tick, frame.tick).0);
        let gap = if self.path.is_some() { claimed.min(self.credit as u32) } else { 0 };
        self.credit -= gap as f32;
        let ticks = gap.saturating_add(if self.is_astray { RETURN_TICKS } else { 0 });
        let [from, last] = self.path.unwrap_or([frame.pose; 2]);
        let (before, after) = (place_of(last), place_of(frame.pose));
        let stands = self.path.is_some() && before == after;
        let how = if stands { Move::Walked } else { judge(world, before, after, ticks)? };
        self.path = Some([if how == Move::Warped { frame.pose } else { from }, frame.pose]);
        Ok(())
    }
}

/// The world's verdict, allowing for a player who left a game without walking to its door.
fn judge(world: &World, from: Place, to: Place, ticks: u32) -> Result<Move, Foul> {
    world.check_move(from, to, ticks).or_else(|foul| {
        let door = world.way_out(from).ok_or(foul)?;
        world.check_move(door.arrival, to, ticks).map(|_| Move::Warped).map_err(|_| foul)
    })
}
