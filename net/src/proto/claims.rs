//! Who holds each key. Nothing is granted or locked: the holder is computed, as the earliest claim
//! in the records of the live players, with the ID breaking ties. A claim from another
//! [history](super::history) comes after all of ours.

use std::collections::BTreeMap;
use std::ops::Bound;
use std::sync::Arc;

use serde_bytes::ByteBuf;

use super::history::is_foreign;
use super::wire::{Held, History, Record};
use super::{Instant, Out, Peer};
use crate::{Claim, Event, Overturned, PlayerId, Refused, RoomTime};

/// An index of every record's claims, by key.
#[derive(Default)]
pub(super) struct Holders {
    history: Option<History>,
    claimants: BTreeMap<Arc<str>, Vec<Claimant>>,
}

#[derive(Clone, Copy, PartialEq)]
struct Claimant {
    id: PlayerId,
    since: RoomTime,
    history: Option<History>,
}

fn first(claimants: &[Claimant], ours: Option<History>) -> Option<Claimant> {
    let rank = |claim: &Claimant| (is_foreign(claim.history, ours), claim.since, claim.id);
    claimants.iter().copied().min_by_key(rank)
}

/// `has_lost` says whether the earlier holder was beaten, and did not just let go.
fn report(key: &Arc<str>, holders: [Option<Claimant>; 2], has_lost: bool, out: &mut Out) {
    let [before, after] = holders.map(|holder| holder.map(|claimant| claimant.id));
    if before == after {
        return;
    }
    if let Some(holder) = before {
        out.emit(Event::Released(key.clone(), holder));
    }
    if let Some(holder) = after {
        out.emit(Event::Claimed(key.clone(), holder));
    }
    if let Some(holder) = before.filter(|_| has_lost && after.is_some()) {
        out.emit(Event::Overturned(Overturned::Claim { key: key.clone(), holder }));
    }
}

impl Holders {
    fn of(&self, key: &str) -> Option<PlayerId> {
        Some(first(self.claimants.get(key)?, self.history)?.id)
    }

    /// Follows a change in one player's record, and reports each key that changes hands.
    pub fn replace(&mut self, id: PlayerId, [old, new]: [Option<&Record>; 2], out: &mut Out) {
        let keys = old.into_iter().chain(new).flat_map(|record| record.claims.keys());
        let has_given_way = old.zip(new).is_some_and(|(old, new)| old.history != new.history);
        for key in keys {
            let claim = new.and_then(|record| {
                Some(Claimant { id, since: record.claims.get(key)?.since, history: record.history })
            });
            let known = self.claimants.get(key.as_str()).into_iter().flatten();
            if known.copied().find(|claimant| claimant.id == id) == claim {
                continue;
            }
            let key: Arc<str> = key.as_str().into();
            let claimants = self.claimants.entry(key.clone()).or_default();
            let before = first(claimants, self.history);
            claimants.retain(|claimant| claimant.id != id);
            claimants.extend(claim);
            let has_let_go = before.is_some_and(|holder| holder.id == id) && claim.is_none();
            let holders = [before, first(claimants, self.history)];
            report(&key, holders, has_given_way || !has_let_go, out);
            if claimants.is_empty() {
                self.claimants.remove(&key);
            }
        }
    }

    /// Follows a change of our own history, which our own claims go along with.
    pub fn change_history(&mut self, me: PlayerId, history: Option<History>, out: &mut Out) {
        for (key, claimants) in &mut self.claimants {
            let before = first(claimants, self.history);
            claimants.iter_mut().filter(|own| own.id == me).for_each(|own| own.history = history);
            report(key, [before, first(claimants, history)], true, out);
        }
        self.history = history;
    }
}

impl Peer {
    pub fn holder(&self, key: &str) -> Option<PlayerId> {
        self.holders.of(key)
    }

    pub fn claims(&self, prefix: &str) -> Vec<Claim> {
        let from_prefix =
            self.holders.claimants.range::<str, _>((Bound::Included(prefix), Bound::Unbounded));
        from_prefix
            .take_while(|(key, _)| key.starts_with(prefix))
            .filter_map(|(key, claimants)| {
                let Claimant { since, id: holder, .. } = first(claimants, self.holders.history)?;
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

    fn edit_claims(
        &mut self,
        change: impl FnOnce(&mut BTreeMap<String, Held>),
    ) -> Result<(), Refused> {
        let old = self.own.record.clone();
        self.own.edit(|record| change(&mut record.claims))?;
        self.holders.replace(self.id, [Some(&old), Some(&self.own.record)], &mut self.out);
        Ok(())
    }
}
