//! A map's entries, in the order of their keys' hashes, so that two copies can compare them range by
//! range. Each key has a Lamport clock of its own: the higher version wins, and then the greater value.

use std::collections::BTreeMap;

use sha2::{Digest as _, Sha256};

use crate::proto::limits::{MAX_MAP_BYTES, MAX_MAP_KEYS};
use crate::proto::wire::{KeyRange, MapEntry, Summary};

/// Ranges of up to so many digits have their summaries kept, and need no reading through.
const KEPT_DIGITS: u8 = 3;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct KeyHash(u128);

impl KeyHash {
    pub fn of(key: &[u8]) -> Self {
        let hash: [u8; 32] = Sha256::digest(key).into();
        Self(u128::from_be_bytes(hash.as_chunks().0[0]))
    }

    fn first_digits(self, digits: u8) -> usize {
        self.0.unbounded_shr(128 - 4 * u32::from(digits)) as usize
    }
}

/// There is no room for the entry.
pub(super) struct Full;

pub(super) struct Table {
    /// Each with its digest.
    entries: BTreeMap<KeyHash, (MapEntry, u64)>,
    /// By the number of digits, and then by those digits.
    summaries: [Vec<Summary>; KEPT_DIGITS as usize + 1],
}

impl Default for Table {
    fn default() -> Self {
        let level = |digits: usize| vec![Summary::default(); 1 << (4 * digits)];
        Self { entries: BTreeMap::new(), summaries: std::array::from_fn(level) }
    }
}

fn digest(MapEntry(key, version, value): &MapEntry) -> u64 {
    let mut hash = Sha256::new_with_prefix(version.to_be_bytes());
    hash.update([key.len() as u8, value.is_some().into()]);
    hash.update(key);
    value.iter().for_each(|value| hash.update(value));
    u64::from_be_bytes(hash.finalize().as_chunks().0[0])
}

fn add(Summary(count, bytes, all): Summary, (entry, digest): &(MapEntry, u64)) -> Summary {
    Summary(count + 1, bytes + entry.size() as u32, all ^ digest)
}

fn subtract(Summary(count, bytes, all): Summary, (entry, digest): &(MapEntry, u64)) -> Summary {
    Summary(count - 1, bytes - entry.size() as u32, all ^ digest)
}

impl Table {
    pub fn get(&self, hash: KeyHash) -> Option<&MapEntry> {
        Some(&self.entries.get(&hash)?.0)
    }

    /// Whether the entry has won.
    pub fn merge(&mut self, hash: KeyHash, entry: MapEntry) -> Result<bool, Full> {
        let old = self.get(hash);
        if old.is_some_and(|old| (old.1, &old.2) >= (entry.1, &entry.2)) {
            return Ok(false);
        }
        let Summary(count, bytes, _) = self.summary(KeyRange::default());
        if count as usize + usize::from(old.is_none()) > MAX_MAP_KEYS
            || bytes as usize + entry.size() - old.map_or(0, MapEntry::size) > MAX_MAP_BYTES
        {
            return Err(Full);
        }
        let digest = digest(&entry);
        let (new, old) = ((entry, digest), self.entries.get(&hash));
        for (digits, level) in (0..).zip(&mut self.summaries) {
            let summary = &mut level[hash.first_digits(digits)];
            *summary = add(old.into_iter().fold(*summary, subtract), &new);
        }
        self.entries.insert(hash, new);
        Ok(true)
    }

    fn within(&self, KeyRange(digits, number): KeyRange) -> impl Iterator<Item = &(MapEntry, u64)> {
        let digits = u32::from(digits);
        let first = u128::from(number).unbounded_shl(128 - 4 * digits);
        let last = first | u128::MAX >> (4 * digits);
        self.entries.range(KeyHash(first)..=KeyHash(last)).map(|(_, entry)| entry)
    }

    pub fn entries(&self, range: KeyRange) -> impl Iterator<Item = &MapEntry> {
        self.within(range).map(|(entry, _)| entry)
    }

    pub fn summary(&self, range: KeyRange) -> Summary {
        match self.summaries.get(usize::from(range.0)) {
            Some(level) => level[range.1 as usize],
            None => self.within(range).fold(Summary::default(), add),
        }
    }

    /// The most bytes that must be read through, to summarise the parts of a range.
    pub fn work_for(&self, KeyRange(digits, number): KeyRange) -> usize {
        digits.checked_sub(KEPT_DIGITS).map_or(0, |extra| {
            self.summary(KeyRange(KEPT_DIGITS, number >> (4 * extra))).1 as usize
        })
    }
}
