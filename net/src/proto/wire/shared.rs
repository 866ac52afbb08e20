//! The bodies of the packets for objects, maps, blobs and logs. What is sent often, or in long lists,
//! is an array, which saves the names of its fields.

use serde::{Deserialize, Serialize};
use serde_bytes::{ByteArray, ByteBuf};

use crate::proto::limits::*;
use crate::{BlobId, ObjectId, PlayerId, RoomTime};

/// Names a room's past: the clock on which its claims and facts were timed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct History(pub u64);

pub(crate) type Signature = ByteArray<64>;

/// A name, and whether it is that of players' motion: one object for each, which no other can take.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct SetName(pub String, pub bool);

/// An object, as its owner last left it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(from = "RecordItems", into = "RecordItems")]
pub(crate) struct Record {
    pub id: ObjectId,
    pub born: RoomTime,
    /// Of two owners, that with the higher epoch wins, and then that with the earlier `since`.
    pub epoch: u64,
    pub since: RoomTime,
    /// Orders the records of one owner.
    pub version: u64,
    /// Of `state`.
    pub time: RoomTime,
    pub is_resting: bool,
    /// A count of teleports, so that one is noticed even if its own record is lost.
    pub jumps: u8,
    /// The only player who may take it: its owner if it is locked, or whoever it is being given to.
    pub keeper: Option<PlayerId>,
    pub state: ByteBuf,
}

type RecordItems =
    (ObjectId, RoomTime, u64, RoomTime, u64, RoomTime, bool, u8, Option<PlayerId>, ByteBuf);

impl From<RecordItems> for Record {
    fn from(items: RecordItems) -> Self {
        let (id, born, epoch, since, version, time, is_resting, jumps, keeper, state) = items;
        Self { id, born, epoch, since, version, time, is_resting, jumps, keeper, state }
    }
}

impl From<Record> for RecordItems {
    fn from(record: Record) -> Self {
        let Record { id, born, epoch, since, version, time, is_resting, jumps, keeper, state } =
            record;
        (id, born, epoch, since, version, time, is_resting, jumps, keeper, state)
    }
}

impl Record {
    /// The most that it takes on the wire.
    pub fn size(&self) -> usize {
        56 + self.keeper.map_or(0, |_| 34) + self.state.len()
    }
}

/// Objects that the sender owns.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Records(pub SetName, pub Option<History>, pub Vec<Record>);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct ObjectDigest {
    pub set: SetName,
    pub history: Option<History>,
    /// Of the objects that the sender owns.
    pub digest: u64,
    /// For the receiver's digest in return.
    pub asks: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct ObjectList {
    pub set: SetName,
    pub ids: Vec<ObjectId>,
}

/// An object, when it was despawned, and its epoch then.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct Tombstone(pub ObjectId, pub RoomTime, pub u64);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Despawned {
    pub set: SetName,
    pub history: Option<History>,
    pub objects: Vec<Tombstone>,
}

/// A key, its version, and its value unless it has been removed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct MapEntry(pub ByteBuf, pub u64, pub Option<ByteBuf>);

impl MapEntry {
    /// About what it takes on the wire, and never under a third of that.
    pub fn size(&self) -> usize {
        6 + self.0.len() + self.2.as_ref().map_or(0, |value| value.len())
    }

    pub fn is_within_limits(&self) -> bool {
        self.0.len() <= MAX_KEY && self.2.as_ref().is_none_or(|value| value.len() <= MAX_VALUE)
    }
}

/// Of some entries: how many they are, their size, and their digest.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Summary(pub u32, pub u32, pub u64);

/// The keys whose hash begins with so many hexadecimal digits, which make this number.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct KeyRange(pub u8, pub u64);

impl KeyRange {
    pub const MAX_DIGITS: u8 = 15;
    pub const PARTS: usize = 16;

    pub fn part(self, digit: usize) -> Self {
        Self(self.0 + 1, self.1 << 4 | digit as u64)
    }

    pub fn is_well_formed(self) -> bool {
        self.0 <= Self::MAX_DIGITS && self.1 >> (4 * self.0) == 0
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct MapDigest {
    pub map: String,
    pub summary: Summary,
    pub asks: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct MapQuery {
    pub map: String,
    pub number: u32,
    pub range: KeyRange,
    /// A range that is larger than this is answered with summaries of its parts.
    pub most: u16,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct MapPage {
    pub map: String,
    /// That of a query, or `None` for fresh edits.
    pub number: Option<u32>,
    pub entries: Vec<MapEntry>,
    pub parts: Vec<Summary>,
}

/// With a `length` of 0, it only asks whether the receiver has the blob.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct BlobQuery {
    pub blob: BlobId,
    pub number: u32,
    pub offset: u32,
    pub length: u16,
}

/// The number of a query, and the bytes that it asked for.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct BlobChunk(pub u32, pub ByteBuf);

/// The hash of a log's name and seats.
pub(crate) type LogId = ByteArray<16>;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Action {
    Move(ByteBuf),
    Roll(u32),
    /// Each of these names an attempt at a roll.
    Commit(u32, ByteArray<32>),
    Reveal(u32, ByteArray<32>),
    GiveUp(u32),
}

/// A seat's number, a number that it gives no other proposal, the action, and its signature.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Proposal(pub u8, pub u64, pub Action, pub Signature);

impl Proposal {
    /// The most that it takes on the wire.
    pub fn size(&self) -> usize {
        130 + if let Action::Move(body) = &self.2 { body.len() } else { 0 }
    }
}

/// What one slot of a log holds.
pub(crate) type Batch = Vec<Proposal>;

/// A round, and the seat that leads it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Ballot(pub u32, pub u8);

/// A seat's part in the agreement on one slot.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Vote {
    pub promised: Ballot,
    pub accepted: Option<(Ballot, Batch)>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct LogStatus {
    pub log: LogId,
    /// How many slots the sender knows to be committed. `vote` is on the next.
    pub length: u32,
    /// `None` from a spectator, or a seat that has lost its memory.
    pub vote: Option<Vote>,
    pub proposals: Vec<Proposal>,
    /// Picked when the sender opened the log, and the last such number that it had from the receiver.
    pub nonce: u64,
    pub echo: Option<u64>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct LogSlots {
    pub log: LogId,
    pub first: u32,
    pub batches: Vec<Batch>,
}

impl SetName {
    pub fn is_within_limits(&self) -> bool {
        self.0.len() <= MAX_KEY
    }
}

impl Records {
    pub fn is_within_limits(&self) -> bool {
        self.0.is_within_limits() && self.2.iter().all(|record| record.state.len() <= MAX_STATE)
    }
}

impl MapPage {
    pub fn is_within_limits(&self) -> bool {
        self.map.len() <= MAX_KEY
            && matches!(self.parts.len(), 0 | KeyRange::PARTS)
            && self.entries.iter().all(MapEntry::is_within_limits)
    }
}

/// Each seat has at most a turn and a part in a roll under way.
fn is_small(batch: &[Proposal], seats: usize) -> bool {
    let fits = |it: &Proposal| !matches!(&it.2, Action::Move(body) if body.len() > MAX_VALUE);
    batch.len() <= 2 * seats && batch.iter().all(fits)
}

impl LogStatus {
    pub fn accepted(&self) -> Option<&(Ballot, Batch)> {
        self.vote.as_ref()?.accepted.as_ref()
    }

    pub fn signature_count(&self) -> usize {
        self.proposals.len() + self.accepted().map_or(0, |(_, batch)| batch.len())
    }

    pub fn is_within_limits(&self) -> bool {
        is_small(&self.proposals, 1) && self.accepted().is_none_or(|it| is_small(&it.1, MAX_SEATS))
    }
}

impl LogSlots {
    pub fn is_within_limits(&self) -> bool {
        self.batches.iter().all(|batch| !batch.is_empty() && is_small(batch, MAX_SEATS))
    }
}
