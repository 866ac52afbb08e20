//! Pings, and the comparisons that ride on them. Twice a second we show one peer digests of our
//! roster and our facts, and it sends what differs. That one exchange tells a newcomer who is here,
//! makes up for lost packets, and merges the halves of a split room.
//!
//! What a peer says of others is only a rumour: an address to try, never a player to show.

use std::collections::BTreeMap;
use std::ops::Bound;
use std::time::Duration;

use rand::RngExt;
use rand::seq::SliceRandom;

use super::dialler::Reason;
use super::instant::{Budget, Cooldown};
use super::limits::{self, MAX_DIALS, MAX_LISTED, REPAIRS, RUMOURS};
use super::roster::bucket_of;
use super::wire::{Contact, Digest, Packet, Ping, Pong};
use super::{Instant, Peer};
use crate::{PlayerId, Route};

const PING_PERIOD: Duration = Duration::from_millis(500);
const CATCH_UP_PING_PERIOD: Duration = Duration::from_millis(200);
/// A ping that has had no answer for this long is sent again.
const PING_TIMEOUT: Duration = Duration::from_secs(2);
/// A newcomer that meets nobody in this time takes itself to be alone.
const ALONE_AFTER: Duration = Duration::from_secs(1);
/// In a busy room digests may never quite agree.
const CAUGHT_UP_AFTER: Duration = Duration::from_secs(4);
const RUMOUR_LIFE: Duration = Duration::from_secs(4);
/// The longest contacts fit a packet at this many. So few are sent without being asked for.
const CONTACTS_PER_PACKET: usize = 12;
/// As many as the receiver takes from one link at a time.
const MAX_WANTED: usize = RUMOURS.burst as usize;

#[derive(Default)]
pub(super) struct Repair {
    pub rumours: BTreeMap<PlayerId, Rumour>,
    last_pinged: Option<PlayerId>,
    pinging: Cooldown,
    is_comparison_due: bool,
    asking: Budget,
    joined: Instant,
    is_caught_up: bool,
}

pub(super) struct Rumour {
    pub informer: PlayerId,
    pub since: Instant,
}

#[derive(Default)]
pub(super) struct Pinger {
    awaited: Option<(u32, Instant)>,
    pub round_trip: Option<Duration>,
    /// Drifts up, so that it follows a route that has got longer.
    best_round_trip: Option<Duration>,
}

impl Repair {
    pub fn catch_up_again(&mut self, now: Instant) {
        (self.joined, self.is_caught_up) = (now, false);
    }

    pub fn forget(&mut self, now: Instant) {
        self.rumours.retain(|_, rumour| now - rumour.since < RUMOUR_LIFE);
    }
}

impl Pinger {
    pub fn is_waiting(&self, now: Instant) -> bool {
        self.awaited.is_some_and(|(_, sent)| now - sent < PING_TIMEOUT)
    }

    /// Whether the trip was quick: one that was held up on the way says little about a clock.
    fn measure(&mut self, round_trip: Duration) -> bool {
        let best = self.best_round_trip.map_or(round_trip, |best| round_trip.min(best + best / 8));
        (self.awaited, self.round_trip, self.best_round_trip) =
            (None, Some(round_trip), Some(best));
        round_trip <= best + best / 4 + Duration::from_millis(20)
    }
}

impl Peer {
    pub fn is_caught_up(&self) -> bool {
        self.repair.is_caught_up
    }

    fn digests(&self) -> [Digest; 2] {
        [self.roster.digest(self.id), self.facts.digest()]
    }

    pub(super) fn repair(&mut self, now: Instant) {
        let is_alone = self.links.is_empty() && self.roster.members.is_empty();
        let patience = if is_alone { ALONE_AFTER } else { CAUGHT_UP_AFTER };
        self.repair.is_caught_up |= now - self.repair.joined >= patience;

        let links = self
            .links
            .iter()
            .filter(|(_, link)| link.is_admitted() && !link.pinger.is_waiting(now));
        let unanswered = links.filter(|(_, link)| link.pinger.round_trip.is_none());
        for id in unanswered.map(|(id, _)| *id).collect::<Vec<_>>() {
            self.ping(now, id, true);
        }

        let period = if self.is_caught_up() { PING_PERIOD } else { CATCH_UP_PING_PERIOD };
        if !self.repair.is_comparison_due {
            self.repair.is_comparison_due = self.repair.pinging.is_ready(now, period);
        }
        if self.repair.is_comparison_due || self.clock.is_noisy() {
            let after = Bound::Excluded(self.repair.last_pinged.unwrap_or(self.id));
            let mut in_turn = self.links.range((after, Bound::Unbounded)).chain(&self.links);
            if let Some((&id, _)) = in_turn.find(|(_, link)| link.may_be_pinged(now)) {
                self.repair.last_pinged = Some(id);
                let compares = std::mem::take(&mut self.repair.is_comparison_due);
                self.ping(now, id, compares);
            }
        }
    }

    /// Reads a peer's clock, and with `compares` asks for whatever differs too.
    pub(super) fn ping(&mut self, now: Instant, id: PlayerId, compares: bool) {
        let compares = compares && self.repair.asking.spend(now, REPAIRS, 1);
        let digests = compares.then(|| self.digests());
        let Some(link) = self.links.get_mut(&id) else {
            return;
        };
        let nonce = self.rng.random();
        link.pinger.awaited = Some((nonce, now));
        self.out.send(id, &Packet::Ping(Box::new(Ping { nonce, digests })));
    }

    pub(super) fn on_ping(&mut self, now: Instant, from: PlayerId, ping: &Ping) {
        let Some(link) = self.links.get_mut(&from) else {
            return;
        };
        let theirs = ping.digests.filter(|_| link.repairs.spend(now, REPAIRS, 1));
        let compared = theirs.map(|theirs| (self.digests(), theirs));
        let pong = Pong {
            nonce: ping.nonce,
            time: self.room_time(now),
            settled: self.clock.is_settled(now),
            agrees: compared.is_some_and(|(ours, theirs)| ours == theirs),
            dropped: self.roster.dropped_life(from),
            history: self.history(),
        };
        self.out.send(from, &Packet::Pong(pong));
        let Some(([our_roster, our_facts], [their_roster, their_facts])) = compared else {
            return;
        };
        if our_facts != their_facts {
            self.send_facts(from, &our_facts, &their_facts);
        }
        let differs = |id: &PlayerId| {
            *id != from && our_roster[bucket_of(*id)] != their_roster[bucket_of(*id)]
        };
        let mut ids: Vec<_> = self.links.keys().copied().filter(differs).collect();
        ids.retain(|id| self.hears_directly(now, *id));
        if ids.len() <= CONTACTS_PER_PACKET {
            return self.on_want(now, from, &ids);
        }
        ids.shuffle(&mut self.rng);
        ids.truncate(MAX_LISTED);
        self.out.send(from, &Packet::Roster(ids));
    }

    pub(super) fn on_pong(&mut self, now: Instant, from: PlayerId, pong: &Pong) {
        let Some(pinger) = self.links.get_mut(&from).map(|link| &mut link.pinger) else {
            return;
        };
        let Some((_, sent)) = pinger.awaited.filter(|(nonce, _)| *nonce == pong.nonce) else {
            return;
        };
        let is_first = pinger.round_trip.is_none();
        if pinger.measure(now - sent) {
            self.read_clock(now, from, pong, now - sent);
        }
        self.repair.is_caught_up |= pong.agrees;
        self.compare_histories(now, from, pong);
        if pong.agrees && pong.history == self.history() {
            self.restore_facts(now);
        }
        self.learn_of_drop(now, pong.dropped);
        if is_first {
            self.out.send(from, &self.record_packet());
            self.greet(now, from);
        }
    }

    fn is_stranger(&self, id: PlayerId) -> bool {
        let is_known =
            self.roster.members.contains_key(&id) || self.repair.rumours.contains_key(&id);
        id != self.id && !is_known && !self.links.contains_key(&id) && !self.door.shuns(id)
    }

    pub(super) fn on_roster(&mut self, from: PlayerId, mut ids: Vec<PlayerId>) {
        ids.retain(|id| self.is_stranger(*id));
        ids.truncate(MAX_WANTED);
        if !ids.is_empty() {
            self.out.send(from, &Packet::Want(ids));
        }
    }

    pub(super) fn on_want(&mut self, now: Instant, from: PlayerId, ids: &[PlayerId]) {
        let contact = |id: &PlayerId| {
            Some(Contact {
                id: *id,
                addresses: self.roster.members.get(id)?.record.addresses.clone(),
            })
        };
        let contacts: Vec<_> = ids.iter().take(MAX_WANTED).filter_map(contact).collect();
        for page in contacts.chunks(CONTACTS_PER_PACKET) {
            let bytes = Packet::Contacts(page.to_vec()).encode();
            if self.charge(now, from, limits::cost(&bytes)) {
                self.out.send_bytes(from, bytes);
            }
        }
    }

    pub(super) fn on_contacts(&mut self, now: Instant, from: PlayerId, contacts: Vec<Contact>) {
        for Contact { id, addresses } in contacts {
            if !self.is_stranger(id) {
                continue;
            }
            let has_room = self.repair.rumours.len() < MAX_DIALS;
            if !has_room
                || !self
                    .links
                    .get_mut(&from)
                    .is_some_and(|link| link.rumours.spend(now, RUMOURS, 1))
            {
                return self.count_dropped();
            }
            self.repair.rumours.insert(id, Rumour { informer: from, since: now });
            self.found(now, id, addresses, Reason::Rumour);
        }
    }

    /// Only a link proves that there is more to a player than a key in its informer's hands.
    pub(super) fn confirm_rumour(&mut self, id: PlayerId, route: Route) {
        let rumour = self.repair.rumours.remove(&id).filter(|_| route != Route::Gossip);
        if let Some(link) = rumour.and_then(|rumour| self.links.get_mut(&rumour.informer)) {
            link.rumours.refund(RUMOURS, 1);
        }
    }
}
