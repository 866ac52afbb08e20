//! Each person's one vote. It is kept in a map, so that it outlasts a reload, under a key that names nobody.

use std::collections::BTreeMap;
use std::time::Duration;

use hobnob_net::{Refused, RoomTime};

use crate::games::GameRoom;

const VOTES: &str = "votes";
/// The value by which a player in the hall says which key is its own.
const VOTER: &str = "voter";
/// How long the vote of one who has dropped out still counts.
const KEPT: Duration = Duration::from_secs(30);

pub struct Votes {
    key: u64,
    /// When each voter was last seen in the hall.
    seen: BTreeMap<u64, RoomTime>,
}

impl Votes {
    pub fn new(room: &GameRoom) -> Self {
        Self {
            key: u64::from_be_bytes(room.own_secret(VOTES.as_bytes()).as_chunks().0[0]),
            seen: BTreeMap::new(),
        }
    }

    pub fn follow(&mut self, room: &mut GameRoom) -> Result<(), Refused> {
        let now = room.now();
        room.set_value(VOTER, &self.key)?;
        self.seen.extend(room.values::<u64>(VOTER).into_iter().map(|(_, key)| (key, now)));
        self.seen.retain(|_, at| *at <= now && now - *at < KEPT);
        Ok(())
    }

    pub fn ours(&self, room: &GameRoom) -> Option<u8> {
        room.map(VOTES).ok()?.get(&self.key)
    }

    /// With `None`, withdraws it.
    pub fn cast(&self, room: &GameRoom, color: Option<u8>) -> Result<(), Refused> {
        let votes = room.map(VOTES)?;
        color.map_or_else(|| votes.remove(&self.key), |color| votes.set(&self.key, &color))
    }

    /// The colour of each vote that counts.
    pub fn all(&self, room: &GameRoom) -> Vec<u8> {
        let Ok(votes) = room.map(VOTES) else { return Vec::new() };
        self.seen.keys().filter_map(|key| votes.get(key)).collect()
    }

    pub fn leave(self, room: &mut GameRoom) -> Result<(), Refused> {
        room.clear_value(VOTER);
        self.cast(room, None)
    }
}
