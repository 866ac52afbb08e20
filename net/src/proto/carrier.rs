//! Reaching a player through a third. Whoever stops hearing a player asks others to carry its
//! packets; a helper that hears it asks it for signed copies, and passes them on. So a quiet player
//! is probed by other paths before it is reaped, and nothing is signed while every link works.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use rand::seq::SliceRandom;
use serde_bytes::ByteBuf;

use super::instant::Cooldown;
use super::limits::{
    self, MAX_CARRIED, MAX_HELPERS, MAX_LISTED, MAX_VOUCHED, PASSING, SIGNATURE_COST,
};
use super::reaper::FADE;
use super::recorder::SMALL_ROOM;
use super::wire::{Packet, Signature, Signed, Stay};
use super::{Instant, Peer};
use crate::{PlayerId, Route};

/// Just over the longest that a healthy player is quiet, and just under the time when it fades.
const QUIET: Duration = Duration::from_millis(1300);
/// In a large room heartbeats are so far apart that any late one would pass [`QUIET`]. Carrying
/// them all would turn a moment's overload into a lasting one, so a link gets this long.
const QUIET_IN_A_CROWD: Duration = Duration::from_secs(2);
const ASK_PERIOD: Duration = Duration::from_millis(300);
/// Asked each time, in turn: all of a room of 16 is tried before the reap.
const HELPERS_ASKED: usize = 3;
/// Time for a dial to succeed, before we ask to hear a rumoured player through its informer.
const DIAL_GRACE: Duration = Duration::from_millis(700);
/// Carrying costs signatures, so when many need it at once it would feed an overload. We ask for
/// this many more players each time; for strangers, only once a crowd has stopped linking up.
const SOUGHT_AT_ONCE: usize = 8;
/// A request to carry holds for this long, and is renewed for as long as it is needed.
const LEASE: Duration = Duration::from_secs(2);
/// A packet that is older than this by the room's clock says nothing about who is alive.
const FRESH: Duration = Duration::from_millis(2500);

#[derive(Default)]
pub(super) struct Carrier {
    /// For each author and the listener to whom we pass its packets, until when.
    carrying: BTreeMap<(PlayerId, PlayerId), Instant>,
    /// For each helper that wants signed copies of our own packets, until when.
    helpers: BTreeMap<PlayerId, Instant>,
    asking: Cooldown,
    turn: usize,
}

impl Carrier {
    pub fn forget(&mut self, now: Instant) {
        self.carrying.retain(|_, until| *until > now);
        self.helpers.retain(|_, until| *until > now);
    }

    pub fn lease_count(&self) -> usize {
        self.carrying.len() + self.helpers.len()
    }

    fn listeners(&self, author: PlayerId) -> impl Iterator<Item = PlayerId> {
        let onward = self.carrying.range((author, PlayerId::from_bytes([0; 32]))..);
        onward.take_while(move |((of, _), _)| *of == author).map(|((_, listener), _)| *listener)
    }
}

impl Peer {
    pub(super) fn hears_directly(&self, now: Instant, id: PlayerId) -> bool {
        self.links.get(&id).is_some_and(|link| link.life.is_some())
            && self
                .roster
                .members
                .get(&id)
                .is_some_and(|member| now - member.heard_directly < QUIET)
    }

    /// On its own link if that works, and otherwise back the way that its packets come.
    pub(super) fn send_to_member(&mut self, now: Instant, id: PlayerId, packet: &Packet) {
        match self.roster.members.get(&id).and_then(|member| member.carrier) {
            Some((helper, _)) => self.send_through(now, helper, id, &packet.encode()),
            None if self.links.get(&id).is_some_and(|link| link.is_admitted()) => {
                self.out.send(id, packet)
            }
            None => {}
        }
    }

    pub(super) fn send_through(
        &mut self,
        now: Instant,
        helper: PlayerId,
        to: PlayerId,
        packet: &[u8],
    ) {
        // A link that has been opened again since must first prove itself again.
        let link = self.links.get_mut(&helper).filter(|link| link.is_admitted());
        // Others can provoke answers from us, and the helper would hold too many against us.
        let cost = limits::cost(packet) + SIGNATURE_COST;
        if link.is_some_and(|link| link.errands.spend(now, PASSING, cost)) {
            self.out.send_bytes(helper, self.signed(now, Some(to), packet));
        }
    }

    pub(super) fn send_copies(&mut self, now: Instant, packet: &[u8]) {
        let links = &self.links;
        self.carrier.helpers.retain(|id, _| links.get(id).is_some_and(|link| link.is_admitted()));
        if !self.carrier.helpers.is_empty() {
            let signed = self.signed(now, None, packet);
            for &helper in self.carrier.helpers.keys() {
                self.out.send_bytes(helper, signed.clone());
            }
        }
    }

    fn signed(&self, now: Instant, to: Option<PlayerId>, packet: &[u8]) -> Arc<[u8]> {
        let mut signed = Signed {
            author: self.id,
            life: self.own.life(),
            time: self.room_time(now),
            to,
            packet: ByteBuf::from(packet),
            signature: Signature::new([0; 64]),
        };
        signed.signature = self.sign(&signed.signed_bytes(self.door.room));
        Packet::Signed(Box::new(signed)).encode()
    }

    pub(super) fn seek_carriers(&mut self, now: Instant) {
        if !self.carrier.asking.is_ready(now, ASK_PERIOD) {
            return;
        }
        let mut requests: BTreeMap<PlayerId, Vec<PlayerId>> = BTreeMap::new();
        let (mut heard, mut missing) = (Vec::new(), Vec::new());
        let is_crowd = self.head_count() > SMALL_ROOM;
        for (&id, member) in &self.roster.members {
            match member.carrier {
                _ if self.hears_directly(now, id) => heard.push(id),
                Some((helper, at)) if now - at < QUIET && self.hears_directly(now, helper) => {
                    requests.entry(helper).or_default().push(id);
                }
                None if is_crowd
                    && now - member.heard_directly < QUIET_IN_A_CROWD
                    && self.links.contains_key(&id) => {}
                _ => missing.push(id),
            }
        }
        let is_gathering = self.repair.rumours.len() + self.links.len() > 2 * SOUGHT_AT_ONCE
            && self.links.values().any(|link| now - link.opened < LEASE);
        let overdue = self.repair.rumours.iter().filter(|(_, rumour)| {
            now - rumour.since >= DIAL_GRACE && self.hears_directly(now, rumour.informer)
        });
        // A few that stay unlinked while others come and go are no sign of a crowd.
        if !is_gathering || self.repair.rumours.len() <= SOUGHT_AT_ONCE / 4 {
            for (&id, rumour) in overdue.take(SOUGHT_AT_ONCE) {
                requests.entry(rumour.informer).or_default().push(id);
            }
        }
        missing.shuffle(&mut self.rng);
        missing.truncate(SOUGHT_AT_ONCE);
        if !missing.is_empty() {
            for _ in 0..HELPERS_ASKED.min(heard.len()) {
                self.carrier.turn += 1;
                requests
                    .entry(heard[self.carrier.turn % heard.len()])
                    .or_default()
                    .extend(&missing);
            }
        }
        for (helper, ids) in requests {
            for page in ids.chunks(MAX_LISTED) {
                self.out.send(helper, &Packet::Carry(page.to_vec()));
            }
        }
    }

    pub(super) fn on_carry(&mut self, now: Instant, listener: PlayerId, authors: &[PlayerId]) {
        for &author in authors {
            if author == listener || !self.hears_directly(now, author) {
                continue;
            }
            let carrying = &mut self.carrier.carrying;
            if carrying.len() >= MAX_CARRIED && !carrying.contains_key(&(author, listener)) {
                return self.count_dropped();
            }
            carrying.insert((author, listener), now + LEASE);
            let member = self.roster.members.get_mut(&author);
            if member.is_some_and(|member| member.asking_for_copies.is_ready(now, LEASE / 4)) {
                self.out.send(author, &Packet::Copy(()));
            }
        }
    }

    pub(super) fn on_copy(&mut self, now: Instant, helper: PlayerId) {
        let helpers = &mut self.carrier.helpers;
        if helpers.len() >= MAX_HELPERS && !helpers.contains_key(&helper) {
            return self.count_dropped();
        }
        helpers.insert(helper, now + LEASE);
        if self.charge(now, helper, SIGNATURE_COST) {
            let heartbeat = self.signed(now, None, &self.latest_buffer().encode());
            self.out.send_bytes(helper, heartbeat);
        }
    }

    pub(super) fn on_signed(
        &mut self,
        now: Instant,
        from: PlayerId,
        signed: &Signed,
        bytes: &[u8],
    ) {
        if signed.author == from {
            self.pass_on(now, signed, bytes);
        } else if signed.to.is_some_and(|to| to != self.id)
            || signed.author == self.id
            || !self.is_genuine(signed)
        {
            self.strike(now, from);
        } else if !self.door.is_banned(signed.author) {
            self.take_carried(now, from, signed);
        }
    }

    fn is_genuine(&self, signed: &Signed) -> bool {
        signed.author.has_signed(&signed.signed_bytes(self.door.room), &*signed.signature)
    }

    /// Only what comes from its author is passed on, so nothing travels more than two hops.
    fn pass_on(&mut self, now: Instant, signed: &Signed, bytes: &[u8]) {
        let mut listeners: Vec<_> = match signed.to {
            Some(to) => vec![to],
            None => self.carrier.listeners(signed.author).collect(),
        };
        listeners.retain(|id| {
            *id != signed.author && self.links.get(id).is_some_and(|link| link.is_admitted())
        });
        let Some(author) =
            self.roster.members.get_mut(&signed.author).filter(|_| !listeners.is_empty())
        else {
            return;
        };
        if !author.passing.spend(now, PASSING, limits::cost(bytes) + SIGNATURE_COST) {
            return self.count_dropped();
        }
        // The listener would blame us for a bad signature.
        if !self.is_genuine(signed) {
            return self.strike(now, signed.author);
        }
        let bytes: Arc<[u8]> = bytes.into();
        for listener in listeners {
            self.out.send_bytes(listener, bytes.clone());
        }
    }

    /// A stranger is taken only if we asked for it, and only so many on one helper's word.
    fn may_meet_through(&self, helper: PlayerId, id: PlayerId) -> bool {
        let carriers = self.roster.members.values().filter_map(|member| member.carrier);
        let is_expected =
            || self.repair.rumours.contains_key(&id) || self.roster.dropped_life(id).is_some();
        self.roster.members.contains_key(&id)
            || (is_expected()
                && carriers.filter(|(carrier, _)| *carrier == helper).count() < MAX_VOUCHED)
    }

    fn take_carried(&mut self, now: Instant, helper: PlayerId, signed: &Signed) {
        let (author, time) = (signed.author, self.room_time(now));
        let stay = Stay { id: author, life: signed.life };
        let age = time - signed.time;
        let is_superseded =
            self.roster.members.get(&author).is_some_and(|member| {
                signed.life < member.record.life && now - member.heard < FADE
            });
        if age.max(signed.time - time) > FRESH || is_superseded || self.roster.has_quit(stay) {
            return self.count_dropped();
        }
        let Some(packet) = Packet::decode(&signed.packet) else {
            return self.strike(now, author);
        };
        let rest = match packet {
            Packet::Ask(ask) => return self.on_ask(now, author, Some(helper), &ask),
            _ if !self.may_meet_through(helper, author) => return self.count_dropped(),
            Packet::Record(record) if record.life == signed.life => {
                self.on_record(now, author, Some(helper), *record);
                None
            }
            _ if !self.roster.has(stay) => {
                return self.send_through(now, helper, author, &self.ask_packet(author).encode());
            }
            packet => Some(packet),
        };
        let is_direct = self.hears_directly(now, author);
        let Some(member) = self.roster.members.get_mut(&author) else {
            return;
        };
        if signed.time > member.stamp {
            member.stamp = signed.time;
            // It was alive when it signed, which a helper can't put off by holding the packet back.
            member.heard =
                member.heard.max(Instant::START + (now - Instant::START).saturating_sub(age));
            member.is_reaped &= now - member.heard >= FADE;
        }
        if !is_direct && member.carrier.is_none_or(|(id, at)| id == helper || now - at >= QUIET) {
            member.carrier = Some((helper, now));
            member.set_route(author, Route::Gossip, &mut self.out);
        }
        if let Some(packet) = rest {
            self.receive_from_member(now, author, packet);
        }
    }
}
