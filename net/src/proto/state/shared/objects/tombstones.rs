//! The despawns of a set, which are remembered so that a player who missed one can't bring its object back.

use std::collections::BTreeMap;

use super::object::Step;
use crate::ObjectId;
use crate::proto::limits::{MAX_OBJECTS, MAX_TOMBSTONES};
use crate::proto::wire::{Record, Tombstone};

#[derive(Default)]
pub(super) struct Tombstones {
    all: BTreeMap<ObjectId, Tombstone>,
    unsent: Vec<Tombstone>,
}

impl Tombstones {
    pub fn get(&self, id: ObjectId) -> Option<Tombstone> {
        self.all.get(&id).copied()
    }

    /// The one that ends this object. None does if most of the room has kept it since losing whoever
    /// despawned it.
    pub fn over(&self, record: &Record) -> Option<Tombstone> {
        self.get(record.id).filter(|&Tombstone(_, time, epoch)| {
            record.born <= time && record.epoch.saturating_sub(epoch) < Step::Quorum as u64 / 2
        })
    }

    pub fn add(&mut self, Tombstone(id, time, epoch): Tombstone) {
        let known = self.all.entry(id).or_insert(Tombstone(id, time, epoch));
        *known = Tombstone(id, known.1.max(time), known.2.max(epoch));
        if self.all.len() > MAX_TOMBSTONES {
            let mut times = Vec::from_iter(self.all.values().map(|it| it.1));
            let median = *times.select_nth_unstable(MAX_TOMBSTONES / 2).1;
            self.all.retain(|_, it| it.1 > median);
        }
    }

    /// What has no room here is found by digests.
    pub fn add_ours(&mut self, tombstone: Tombstone) {
        self.add(tombstone);
        if self.unsent.len() < MAX_OBJECTS {
            self.unsent.push(tombstone);
        }
    }

    pub fn take_unsent(&mut self) -> Vec<Tombstone> {
        std::mem::take(&mut self.unsent)
    }

    pub fn remove(&mut self, id: ObjectId) {
        self.all.remove(&id);
    }
}
