//! Who holds each key. Nothing is granted or locked: the holder is computed, as the earliest claim
//! in the profiles of the live players, with the ID breaking ties. A claim from another
//! [history](super::history) comes after all of ours.

use std::collections::BTreeMap;
use std::ops::Bound;
use std::sync::Arc;

use serde_bytes::ByteBuf;

use super::history::is_foreign;
use crate::proto::context::Context;
use crate::proto::membership::profile::OwnProfile;
use crate::proto::membership::roster::Roster;
use crate::proto::wire::{Held, History, Profile};
use crate::{Claim, Event, Overturned, PlayerId, Refused, RoomTime};

/// An index of every profile's claims, by key.
#[derive(Default)]
pub(in crate::proto) struct Claims {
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
fn report(key: &Arc<str>, holders: [Option<Claimant>; 2], has_lost: bool, cx: &mut Context) {
    let [before, after] = holders.map(|holder| holder.map(|claimant| claimant.id));
    if before == after {
        return;
    }
    if let Some(holder) = before {
        cx.emit(Event::Released(key.clone(), holder));
    }
    if let Some(holder) = after {
        cx.emit(Event::Claimed(key.clone(), holder));
    }
    if let Some(holder) = before.filter(|_| has_lost && after.is_some()) {
        cx.emit(Event::Overturned(Overturned::Claim { key: key.clone(), holder }));
    }
}

impl Claims {
    pub fn holder(&self, key: &str) -> Option<PlayerId> {
        Some(first(self.claimants.get(key)?, self.history)?.id)
    }

    /// Follows a change in one player's profile, and reports each key that changes hands.
    fn index(&mut self, cx: &mut Context, id: PlayerId, [old, new]: [Option<&Profile>; 2]) {
        let keys = old.into_iter().chain(new).flat_map(|profile| profile.claims.keys());
        let has_given_way = old.zip(new).is_some_and(|(old, new)| old.history != new.history);
        for key in keys {
            let claim = new.and_then(|profile| {
                Some(Claimant {
                    id,
                    since: profile.claims.get(key)?.since,
                    history: profile.history,
                })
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
            report(&key, holders, has_given_way || !has_let_go, cx);
            if claimants.is_empty() {
                self.claimants.remove(&key);
            }
        }
    }

    /// Follows a change in a member's profile. `None` stands for a member that is not shown.
    pub fn follow(
        &mut self,
        cx: &mut Context,
        own: &mut OwnProfile,
        id: PlayerId,
        profiles: [Option<&Profile>; 2],
    ) {
        self.index(cx, id, profiles);
        self.withdraw_lost(cx, own);
    }

    pub fn list(&self, roster: &Roster, own: &Profile, prefix: &str) -> Vec<Claim> {
        let onward = self.claimants.range::<str, _>((Bound::Included(prefix), Bound::Unbounded));
        let claim = |(key, claimants): (&Arc<str>, &Vec<Claimant>)| {
            let Claimant { since, id: holder, .. } = first(claimants, self.history)?;
            let profile = roster.get(holder).map_or(own, |member| &member.profile);
            let value = profile.claims.get(&**key)?.value.to_vec();
            Some(Claim { key: key.clone(), holder, since, value })
        };
        onward.take_while(|(key, _)| key.starts_with(prefix)).filter_map(claim).collect()
    }

    /// `time` is the room's, or `None` while we are catching up.
    pub fn claim(
        &mut self,
        cx: &mut Context,
        own: &mut OwnProfile,
        time: Option<RoomTime>,
        key: &str,
        value: Vec<u8>,
    ) -> Result<(), Refused> {
        if let Some(holder) = self.holder(key).filter(|holder| *holder != cx.me) {
            return Err(Refused::Taken(holder));
        }
        let since = own.get().claims.get(key).map(|held| held.since).or(time);
        let held = Held { since: since.ok_or(Refused::CatchingUp)?, value: ByteBuf::from(value) };
        let old = own.try_edit(cx, |profile| drop(profile.claims.insert(key.to_owned(), held)))?;
        self.index(cx, cx.me, [Some(&old), Some(own.get())]);
        Ok(())
    }

    /// Releases each of our claims but these.
    pub fn keep(&mut self, cx: &mut Context, own: &mut OwnProfile, keep: impl Fn(&str) -> bool) {
        if !own.get().claims.keys().all(|key| keep(key)) {
            let old = own.edit(cx, |profile| profile.claims.retain(|key, _| keep(key)));
            self.index(cx, cx.me, [Some(&old), Some(own.get())]);
        }
    }

    /// A claim that lost does not wait in line: it would surprise a player to inherit the key later.
    fn withdraw_lost(&mut self, cx: &mut Context, own: &mut OwnProfile) {
        let keys = own.get().claims.keys();
        let lost: Vec<_> = keys.filter(|key| self.holder(key) != Some(cx.me)).cloned().collect();
        self.keep(cx, own, |key| !lost.iter().any(|lost| lost == key));
    }

    /// Claims made by a younger clock would look older than those of the room that we have joined.
    pub fn restamp(&mut self, cx: &mut Context, own: &mut OwnProfile, time: RoomTime) {
        let old =
            own.edit(cx, |profile| profile.claims.values_mut().for_each(|held| held.since = time));
        self.index(cx, cx.me, [Some(&old), Some(own.get())]);
        self.withdraw_lost(cx, own);
    }

    /// Changes our own history, which our claims go along with.
    pub fn set_history(
        &mut self,
        cx: &mut Context,
        own: &mut OwnProfile,
        history: Option<History>,
    ) {
        own.edit(cx, |profile| profile.history = history);
        for (key, claimants) in &mut self.claimants {
            let before = first(claimants, self.history);
            claimants
                .iter_mut()
                .filter(|it| it.id == cx.me)
                .for_each(|ours| ours.history = history);
            report(key, [before, first(claimants, history)], true, cx);
        }
        self.history = history;
        self.withdraw_lost(cx, own);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::proto::wire::Incarnation;

    #[test]
    fn an_earlier_claim_takes_our_key_unless_it_is_from_another_history() {
        for (history, is_ours_kept) in
            [(Some(History(1)), false), (None, false), (Some(History(2)), true)]
        {
            let (mut cx, mut claims) = (Context::of_player(1), Claims::default());
            let mut own = OwnProfile::new(Incarnation(1), "Fox".into(), false);
            claims.set_history(&mut cx, &mut own, Some(History(1)));
            claims
                .claim(&mut cx, &mut own, Some(RoomTime::from_millis(9)), "key", vec![1])
                .unwrap();
            let mut rival = Profile { history, ..own.get().clone() };
            rival.claims.values_mut().for_each(|held| held.since = RoomTime::from_millis(8));
            claims.follow(&mut cx, &mut own, PlayerId::from_bytes([7; 32]), [None, Some(&rival)]);
            assert_eq!(claims.holder("key") == Some(cx.me), is_ours_kept, "{history:?}");
            assert_eq!(own.get().claims.len(), usize::from(is_ours_kept));
        }
    }
}
