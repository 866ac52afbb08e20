//! One object, and the rule for who owns it: the highest epoch, then the earliest to take it.
//!
//! What raises the epoch raises it by a step of its own. So a weightier cause beats any number of lesser
//! ones, and a player who was cut off can't beat the room by being busy.

use std::cmp::Reverse;
use std::time::Duration;

use serde_bytes::ByteBuf;

use super::track::Track;
use crate::proto::instant::Instant;
use crate::proto::wire::Record;
use crate::{ObjectId, PlayerId, RoomTime};

#[derive(Clone, Copy)]
pub(super) enum Step {
    None = 0,
    Take = 1,
    /// A teleport or a lock, which a take that crosses it on the way must not undo.
    Fence = 1 << 8,
    /// The owner has gone silent.
    Inherit = 1 << 16,
    /// Most of the room has lost someone. A new object starts here, above those of a room that gave way.
    Quorum = 1 << 30,
}

/// Whether an honest player can have come to this time and epoch. The bounds rise with the clock, so
/// whatever a cheat gets accepted can soon be beaten.
pub(super) fn is_plausible(now: RoomTime, time: RoomTime, epoch: u64) -> bool {
    time - now <= Duration::from_secs(5) && epoch >> 24 <= now.as_millis().saturating_add(1 << 20)
}

/// What an owner has yet to send.
#[derive(Default)]
pub(super) struct Unsent {
    pub sample: bool,
    pub record: bool,
}

pub(super) struct Object {
    pub record: Record,
    pub owner: PlayerId,
    /// Its owner has gone, or says that it is not its own.
    pub is_orphan: bool,
    /// The version that its owner last sent reliably, which is what digests cover.
    pub settled: u64,
    pub track: Track,
    pub unsent: Unsent,
    /// When it last moved, or was orphaned.
    pub changed_at: Instant,
}

impl Object {
    pub fn new(record: Record, owner: PlayerId, now: Instant) -> Self {
        let (track, unsent) = Default::default();
        Self { record, owner, is_orphan: false, settled: 0, track, unsent, changed_at: now }
    }

    pub fn first_record(id: ObjectId, born: RoomTime, state: Vec<u8>) -> Record {
        Record {
            id,
            born,
            epoch: Step::Quorum as u64,
            since: born,
            version: 0,
            time: born,
            is_resting: false,
            jumps: 0,
            keeper: None,
            state: ByteBuf::from(state),
        }
    }

    pub fn is_owned_by(&self, id: PlayerId) -> bool {
        self.owner == id && !self.is_orphan
    }

    pub fn is_superseded_by(&self, record: &Record, owner: PlayerId) -> bool {
        let rank = |record: &Record, owner| (record.epoch, Reverse((record.since, owner)));
        if self.is_owned_by(owner) {
            return record.version > self.record.version;
        }
        // Whoever spawned it afresh had no way to hear of ours.
        self.is_orphan && record.born > self.record.born
            || rank(record, owner) >= rank(&self.record, self.owner)
    }

    /// Makes a change as its owner. Any step is news that must not be lost.
    pub fn revise(&mut self, version: &mut u64, step: Step) {
        *version += 1;
        self.record.version = *version;
        self.record.epoch = self.record.epoch.saturating_add(step as u64);
        self.unsent.sample = !self.record.is_resting;
        self.unsent.record |= self.record.is_resting || !matches!(step, Step::None);
    }

    /// Its part in its owner's digest.
    pub fn digest(&self) -> u64 {
        let mixed = self.record.id.0.wrapping_mul(0x9E37_79B9_7F4A_7C15) ^ self.settled;
        (mixed ^ mixed >> 32).wrapping_mul(0xD6E8_FEB8_6659_FD93)
    }
}
