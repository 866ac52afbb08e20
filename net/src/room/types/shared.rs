//! The names and the values that objects, maps, blobs and logs deal in.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize};
use serde_bytes::ByteArray;

use crate::PlayerId;
use crate::proto::limits::MAX_SEATS;
use crate::proto::wire::Incarnation;

/// Names an object within its [set](crate::Room::objects).
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct ObjectId(pub u64);

/// Names the world that a [map](crate::SharedMap::world) holds. Its `Display` suits a file's name.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct WorldId(pub(crate) u64);

impl fmt::Display for WorldId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}

/// Names a [blob](crate::Room::blobs) by its size and its SHA-256. Share it as any other value.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct BlobId(u32, ByteArray<32>);

impl BlobId {
    pub(crate) fn new(size: usize, hash: [u8; 32]) -> Self {
        Self(size.try_into().unwrap_or(u32::MAX), ByteArray::new(hash))
    }

    /// In bytes. Look at it before you fetch what another player has named.
    pub fn size(self) -> usize {
        self.0 as usize
    }
}

/// How far a transfer has come: in bytes for a blob, and in entries for a map.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// What we have.
    pub done: usize,
    /// What there is. For a map whose size is not yet known, it is 1.
    pub total: usize,
    /// Who is sending it. `None` while nobody who has it is in the room.
    pub source: Option<PlayerId>,
}

/// A blob, or how far it has come.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Fetch {
    /// It is on its way, or is being looked for.
    Pending(Progress),
    /// It is whole, and has the right hash.
    Ready(Arc<[u8]>),
}

/// Who plays one game of a [log](crate::Room::log), from [`Room::seats`](crate::Room::seats). All must
/// open the log with the same value, so one player makes it and shares it, in a fact or a message. Five
/// seats fit a map's value.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Seats(u64, #[serde(deserialize_with = "few_and_distinct")] Vec<(PlayerId, Incarnation)>);

impl Seats {
    /// `nonce` tells this game from another between the same players, and so gives it other dice.
    pub(crate) fn new(nonce: u64, seats: Vec<(PlayerId, Incarnation)>) -> Self {
        Self(nonce, seats)
    }

    /// In the order in which they were seated.
    pub fn players(&self) -> impl ExactSizeIterator<Item = PlayerId> {
        self.1.iter().map(|(id, _)| *id)
    }

    pub(crate) fn incarnation_of(&self, player: PlayerId) -> Option<Incarnation> {
        self.1.iter().find(|(id, _)| *id == player).map(|(_, incarnation)| *incarnation)
    }
}

fn few_and_distinct<'de, D: Deserializer<'de>>(
    from: D,
) -> Result<Vec<(PlayerId, Incarnation)>, D::Error> {
    let seats = Vec::<(PlayerId, Incarnation)>::deserialize(from)?;
    let is_repeated = |at: usize| seats[..at].iter().any(|(id, _)| *id == seats[at].0);
    if seats.len() > MAX_SEATS || (0..seats.len()).any(is_repeated) {
        return Err(serde::de::Error::custom("there are too many seats, or a player has two"));
    }
    Ok(seats)
}

/// Something in a [log](crate::Room::log) that is committed, and will never change.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Turn<T> {
    /// From [`Log::propose`](crate::Log::propose). Whether the rules allow it is for the game to say.
    #[non_exhaustive]
    Move {
        /// Who made it. This can't be forged.
        player: PlayerId,
        /// What it was.
        body: T,
    },
    /// From [`Log::roll`](crate::Log::roll).
    #[non_exhaustive]
    Roll {
        /// Who asked for it.
        player: PlayerId,
        /// The die that it asked for. Check that it is the one that the rules call for.
        sides: u32,
        /// From 1 to `sides`.
        value: u32,
        /// Who dropped out of the room in the middle of it, so that it was rolled again. A cheat could do
        /// that to be rid of a bad roll, so a game may make it cost something.
        deserters: Vec<PlayerId>,
    },
}

impl<T> Turn<T> {
    /// Whose turn it was.
    pub fn player(&self) -> PlayerId {
        match self {
            Self::Move { player, .. } | Self::Roll { player, .. } => *player,
        }
    }
}
