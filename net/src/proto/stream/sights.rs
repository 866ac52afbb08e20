//! Which of our objects each player sees, as the game has said, and what each has been sent of them.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use super::track::Track;
use crate::proto::instant::{Cooldown, Instant};
use crate::proto::wire::Spacing;
use crate::{ObjectId, PlayerId, RoomTime};

/// How often a player hears of an object that it does not see, so that it could still inherit it.
const UNSEEN_PERIOD: Duration = Duration::from_secs(4);

#[derive(Default)]
pub(super) struct Sights {
    players: BTreeMap<PlayerId, Sight>,
    /// Whose turn it last was, and how many are to come before all have had our latest states.
    last: Option<PlayerId>,
    turns_left: usize,
}

#[derive(Default)]
struct Sight {
    unseen: BTreeSet<ObjectId>,
    sent: BTreeMap<ObjectId, Sent>,
    turn: Cooldown,
}

#[derive(Clone, Copy)]
struct Sent {
    time: RoomTime,
    at: Instant,
    was_seen: bool,
}

impl Sights {
    pub fn set(&mut self, unseen: BTreeMap<PlayerId, BTreeSet<ObjectId>>) {
        for (id, unseen) in unseen {
            self.players.entry(id).or_default().unseen = unseen;
        }
    }

    pub fn give_turns(&mut self, count: usize) {
        self.turns_left = count;
    }

    pub fn has_turns_left(&self) -> bool {
        self.turns_left > 0
    }

    /// `holders` are in the order of their IDs.
    pub fn next_turn(&mut self, holders: &[PlayerId]) -> Option<PlayerId> {
        self.players.retain(|id, _| holders.contains(id));
        self.turns_left = self.turns_left.checked_sub(1)?;
        self.last = holders.iter().find(|&&id| Some(id) > self.last).or(holders.first()).copied();
        self.last
    }

    /// What a player should be sent now, of the objects that we are moving.
    pub fn take_due<'a>(
        &mut self,
        now: Instant,
        player: PlayerId,
        least_gap: Duration,
        moving: impl Iterator<Item = (&'a ObjectId, &'a Track)>,
    ) -> [(Spacing, Vec<(ObjectId, &'a Track)>); 2] {
        let (sight, mut close, mut sparse) =
            (self.players.entry(player).or_default(), Vec::new(), Vec::new());
        if sight.turn.is_ready(now, least_gap) {
            let before = std::mem::take(&mut sight.sent);
            for (&id, track) in moving {
                let is_seen = !sight.unseen.contains(&id);
                // Those that set off together must not all fall due together.
                let phase = UNSEEN_PERIOD * (id.0 % 16) as u32 / 16;
                let first = Sent {
                    time: RoomTime::default(),
                    at: now.earlier_by(phase),
                    was_seen: is_seen,
                };
                let last = before.get(&id).copied().unwrap_or(first);
                let is_due =
                    track.time() > last.time && (is_seen || now - last.at >= UNSEEN_PERIOD);
                let sent = Sent { time: track.time(), at: now, was_seen: is_seen };
                sight.sent.insert(
                    id,
                    if is_due { sent } else { Sent { was_seen: last.was_seen && is_seen, ..last } },
                );
                match (is_due, is_seen && last.was_seen) {
                    (true, true) => close.push((id, track)),
                    (true, false) => sparse.push((id, track)),
                    (false, _) => {}
                }
            }
        }
        [(Spacing::Close, close), (Spacing::Sparse, sparse)]
    }
}
