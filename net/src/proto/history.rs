//! Histories: which room a claim or a fact was made in. Times compare only within one history, so
//! when two meet, one gives way: its players make their claims and facts again, at the time of the
//! meeting, and so lose to all that the other had. The halves of a split room have one history.
//!
//! Whoever has to move its clock gives way. Where the clocks happen to agree, the fewer players do.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::time::Duration;

use super::wire::{History, Pong};
use super::{Instant, Peer};
use crate::PlayerId;

/// While a clock or a history is in dispute, this many players are asked at each housekeeping, so
/// that a room of hundreds has voted before the first readings expire.
const POLLED_AT_ONCE: usize = 8;
/// How soon a player who differed from us is asked again.
const POLL_PERIOD: Duration = Duration::from_millis(500);

/// Whether what is marked `theirs` comes from another room. Peers without the capability mark nothing.
pub(super) fn is_foreign(theirs: Option<History>, ours: Option<History>) -> bool {
    theirs.is_some() && theirs != ours
}

impl Peer {
    /// `None` until we have caught up, and for as long as we follow peers who keep no history.
    pub(super) fn history(&self) -> Option<History> {
        self.own.record.history
    }

    pub(super) fn set_history(&mut self, history: Option<History>) {
        self.own.record.history = history;
        self.own.is_changed = true;
        self.holders.change_history(self.id, history, &mut self.out);
        self.withdraw_lost_claims();
    }

    /// Gives way to another history.
    pub(super) fn join_history(&mut self, now: Instant, history: Option<History>) {
        tracing::debug!(from = ?self.history(), to = ?history, "giving way to another history");
        self.restamp_claims(now);
        self.set_history(history);
        self.restate_facts(now);
    }

    /// Starts a history if we need one. Players who catch up together start the same one.
    pub(super) fn begin_history(&mut self) {
        if self.history().is_none()
            && self.is_caught_up()
            && self.links.values().all(|link| !link.is_admitted() || link.keeps_history())
        {
            let vip = self.roster.members.get(&self.vip());
            let life = vip.map_or(self.own.life(), |vip| vip.record.life);
            self.set_history(Some(History(self.vip().fingerprint() ^ life.0)));
        }
    }

    pub(super) fn compare_histories(&mut self, now: Instant, from: PlayerId, pong: &Pong) {
        let keeps_none = self.links.get(&from).is_some_and(|link| !link.keeps_history());
        if is_foreign(pong.history, self.history()) {
            self.vote_on_history(now);
        } else if keeps_none && pong.settled && self.head_count() == 1 && self.history().is_some() {
            // Its room can't tell our times from its own, so we give way before it sees any.
            self.join_history(now, None);
        }
        self.begin_history();
    }

    pub(super) fn settle_disputes(&mut self, now: Instant) {
        self.begin_history();
        let ours = self.history();
        let mut records = self.roster.members.values().map(|member| &member.record);
        let has_foreigners = records.any(|record| is_foreign(record.history, ours));
        if has_foreigners {
            self.vote_on_history(now);
        }
        if has_foreigners || self.clock.is_disputed() {
            self.poll_voters(now);
        }
    }

    fn vote_on_history(&mut self, now: Instant) {
        let (ours, members) = (self.history(), &self.roster.members);
        let recorded = |id| members.get(&id).and_then(|member| member.record.history);
        let linked = self.clock.sharers().map(|(id, shown)| shown.or_else(|| recorded(id)));
        // What a third player passes on is taken only from those who keep our time.
        let unlinked = members.iter().filter(|(id, _)| !self.links.contains_key(id));
        let mut votes: BTreeMap<History, usize> = BTreeMap::new();
        let all = linked.chain(unlinked.map(|(_, member)| member.record.history)).chain([ours]);
        for history in all.flatten() {
            *votes.entry(history).or_default() += 1;
        }
        let winner = votes.into_iter().max_by_key(|&(history, count)| (count, Reverse(history)));
        match (winner.map(|(history, _)| history), ours) {
            (Some(winner), Some(ours)) if winner != ours => self.join_history(now, Some(winner)),
            (Some(winner), None) => self.set_history(Some(winner)),
            _ => {}
        }
    }

    /// Pings go round a large room too slowly to hear everyone on a dispute.
    fn poll_voters(&mut self, now: Instant) {
        let ours = self.history();
        let allies: Vec<_> = {
            let allies = self.clock.sharers().filter(|(_, shown)| !is_foreign(*shown, ours));
            allies.map(|(id, _)| id).filter(|id| self.clock.read_at(*id).is_some()).collect()
        };
        let is_due = |id: PlayerId| {
            let record = self.roster.members.get(&id).map(|member| &member.record);
            let differs = !allies.contains(&id)
                || record.is_some_and(|record| is_foreign(record.history, ours));
            differs && self.clock.read_at(id).is_none_or(|at| now - at >= POLL_PERIOD)
        };
        let idle = self.links.iter().filter(|(_, link)| link.may_be_pinged(now));
        let mut due: Vec<_> = idle.map(|(id, _)| *id).filter(|id| is_due(*id)).collect();
        due.sort_by_cached_key(|id| self.clock.read_at(*id));
        for id in due.into_iter().take(POLLED_AT_ONCE) {
            self.ping(now, id, false);
        }
    }
}
