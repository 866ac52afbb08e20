//! Who holds each key. Nothing is granted or locked: the holder is computed, as the earliest claim
//! in the records of the live players, with the ID breaking ties.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound;
use std::sync::Arc;

use serde_bytes::ByteBuf;

use super::wire::Held;
use super::{Instant, Out, Peer};
use crate::{Claim, Event, PlayerId, Refused, RoomTime};

type Claims = BTreeMap<String, Held>;

/// An index of every record's claims, by key.
#[derive(Default)]
pub(super) struct Holders(BTreeMap<Arc<str>, BTreeSet<(RoomTime, PlayerId)>>);

impl Holders {
    fn of(&self, key: &str) -> Option<PlayerId> {
        Some(self.0.get(key)?.first()?.1)
    }

    /// Follows a change in one player's claims, and reports each key that changes hands.
    pub fn replace(&mut self, id: PlayerId, old: &Claims, new: &Claims, out: &mut Out) {
        for key in old.keys().chain(new.keys().filter(|key| !old.contains_key(*key))) {
            let [was, is] = [old, new].map(|claims| claims.get(key).map(|held| (held.since, id)));
            if was == is {
                continue;
            }
            let before = self.of(key);
            let key: Arc<str> = key.as_str().into();
            let claimants = self.0.entry(key.clone()).or_default();
            claimants.retain(|claimant| Some(*claimant) != was);
            claimants.extend(is);
            if claimants.is_empty() {
                self.0.remove(&key);
            }
            let after = self.of(&key);
            if before != after {
                let released = before.map(|holder| Event::Released(key.clone(), holder));
                let claimed = after.map(|holder| Event::Claimed(key, holder));
                released.into_iter().chain(claimed).for_each(|event| out.emit(event));
            }
        }
    }
}

impl Peer {
    pub fn holder(&self, key: &str) -> Option<PlayerId> {
        self.holders.of(key)
    }

    pub fn claims(&self, prefix: &str) -> Vec<Claim> {
        let from_prefix =
            self.holders.0.range::<str, _>((Bound::Included(prefix), Bound::Unbounded));
        from_prefix
            .take_while(|(key, _)| key.starts_with(prefix))
            .filter_map(|(key, claimants)| {
                let &(since, holder) = claimants.first()?;
                let record = self
                    .roster
                    .members
                    .get(&holder)
                    .map_or(&self.own.record, |member| &member.record);
                let value = record.claims.get(&**key)?.value.to_vec();
                Some(Claim { key: key.clone(), holder, since, value })
            })
            .collect()
    }

    pub fn claim(&mut self, now: Instant, key: &str, value: Vec<u8>) -> Result<(), Refused> {
        let since = match self.holders.of(key) {
            Some(holder) if holder != self.id => return Err(Refused::Taken(holder)),
            None if !self.is_caught_up() => return Err(Refused::CatchingUp),
            _ => self.own.record.claims.get(key).map_or(self.room_time(now), |held| held.since),
        };
        let held = Held { since, value: ByteBuf::from(value) };
        self.edit_claims(|claims| drop(claims.insert(key.to_owned(), held)))
    }

    pub fn release(&mut self, key: &str) {
        if self.own.record.claims.contains_key(key) {
            self.keep_claims(|held| held != key);
        }
    }

    pub(super) fn release_all(&mut self) {
        self.keep_claims(|_| false);
    }

    /// A claim that lost does not wait in line: it would surprise a player to inherit the key later.
    pub(super) fn withdraw_lost_claims(&mut self) {
        let keys = self.own.record.claims.keys();
        let lost: Vec<_> =
            keys.filter(|key| self.holders.of(key) != Some(self.id)).cloned().collect();
        if !lost.is_empty() {
            self.keep_claims(|key| !lost.iter().any(|lost| lost == key));
        }
    }

    /// Claims made by a younger clock would look older than those of the room that we have joined.
    pub(super) fn restamp_claims(&mut self, now: Instant) {
        let time = self.room_time(now);
        let restamped =
            self.edit_claims(|claims| claims.values_mut().for_each(|held| held.since = time));
        restamped.expect("a record is no larger for its times");
        self.withdraw_lost_claims();
    }

    fn keep_claims(&mut self, keep: impl Fn(&str) -> bool) {
        let kept = self.edit_claims(|claims| claims.retain(|key, _| keep(key)));
        kept.expect("a record that shrinks stays within its limits");
    }

    fn edit_claims(&mut self, change: impl FnOnce(&mut Claims)) -> Result<(), Refused> {
        let old = self.own.record.claims.clone();
        self.own.edit(|record| change(&mut record.claims))?;
        self.holders.replace(self.id, &old, &self.own.record.claims, &mut self.out);
        Ok(())
    }
}
