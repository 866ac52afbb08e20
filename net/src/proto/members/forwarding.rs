//! Reaching a player through a third. Whoever stops hearing a player asks others to forward its
//! packets; a helper that hears it asks it for signed copies, and passes them on. So a quiet player
//! is probed by other paths before it is reaped, and nothing is signed while every link works.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use rand::seq::SliceRandom;
use serde_bytes::ByteBuf;

use super::anti_entropy::Rumour;
use super::freshness::Freshness;
use super::lan_only;
use super::roster::{Roster, Via};
use crate::proto::budget::Priority;
use crate::proto::context::Context;
use crate::proto::instant::{Budget, Cooldown, Instant};
use crate::proto::io::{Delivery, Output};
use crate::proto::limits::{
    self, FORWARDING, MAX_FORWARDED, MAX_HELPERS, MAX_LISTED, MAX_VOUCHED, SIGNATURE_COST,
    SPEECH_FORWARDED,
};
use crate::proto::link::allowance::Allowance;
use crate::proto::link::table::{ASK_PERIOD, Links};
use crate::proto::timers::Timer;
use crate::proto::timings::{TIMEOUT, is_crowd};
use crate::proto::wire::{Incarnation, Instance, Packet, Signature, Signed};
use crate::{DropReason, PlayerId, RoomTime};

/// Asked each time, in turn. Any of them nearly always serves, and each that does costs signatures.
const HELPERS_ASKED: usize = 3;
/// This long before a member would be reaped, everyone is asked. It is time for two slow round trips.
const LAST_CALL: Duration = Duration::from_millis(1100);
/// Time for a dial to succeed, before we ask to hear a rumoured player through its informer. A crowd's
/// newcomer has many dials to make, and signing copies for helpers would take the line that they need.
const DIAL_GRACE: Duration = Duration::from_millis(700);
const CROWD_DIAL_GRACE: Duration = Duration::from_secs(3);
/// Forwarding costs signatures, so when many need it at once it would feed an overload. We ask for
/// this many more players each time; for strangers, only once a crowd has stopped linking up.
const SOUGHT_AT_ONCE: usize = 8;
/// A request to forward holds for this long, and is renewed for as long as it is needed.
const LEASE: Duration = Duration::from_secs(2);
/// However full our line is, a listener hears each author this often, and so does not fade it.
const LONGEST_SKIP: Duration = Duration::from_secs(1);

/// What a signed packet has around it.
pub(in crate::proto) const ENVELOPE_BYTES: usize = 160;

type Rumours = BTreeMap<PlayerId, Rumour>;

#[derive(Default)]
pub(in crate::proto) struct Forwarding {
    /// For each author and the listener to whom we forward its packets.
    leases: BTreeMap<(PlayerId, PlayerId), Lease>,
    authors: BTreeMap<PlayerId, Author>,
    /// For each helper that wants signed copies of our own packets, until when.
    helpers: BTreeMap<PlayerId, Instant>,
    /// Until then our last requests may still be answered.
    asked_until: Instant,
    turn: usize,
}

#[derive(Default)]
struct Author {
    /// Speech has a budget of its own, so that it can't crowd out positions.
    forwarded: Budget,
    speech: Budget,
    /// For asking it for copies.
    asking: Cooldown,
}

#[derive(Default)]
struct Lease {
    until: Instant,
    /// When a position last found room on a line that has a limit.
    passed: Instant,
}

/// Who we are and what the room's clock reads, for a signature.
#[derive(Clone, Copy)]
pub(in crate::proto) struct Signer(pub Incarnation, pub RoomTime);

impl Signer {
    pub fn sign(self, cx: &Context, to: Option<PlayerId>, packet: &[u8]) -> Box<Signed> {
        let Self(incarnation, time) = self;
        let (packet, signature) = (ByteBuf::from(packet), Signature::new([0; 64]));
        let mut signed = Signed { author: cx.me, incarnation, time, to, packet, signature };
        signed.signature = cx.sign(&signed.signed_bytes(cx.room));
        Box::new(signed)
    }

    fn send(self, cx: &mut Context, helpers: &[PlayerId], to: Option<PlayerId>, packet: &[u8]) {
        let bytes = Packet::Signed(self.sign(cx, to, packet)).encode();
        let delivery = Packet::delivery_if_signed(packet, bytes.len());
        helpers.iter().for_each(|&helper| cx.output(Output::Send(helper, delivery, bytes.clone())));
    }

    /// Sends to one player, through a helper or with `None` on its own link.
    pub fn send_via(
        self,
        cx: &mut Context,
        links: &mut Links,
        helper: Option<PlayerId>,
        to: PlayerId,
        packet: Arc<[u8]>,
    ) {
        // A link that has been opened again must first prove itself again.
        if !links.is_admitted(helper.unwrap_or(to)) {
            return;
        }
        let Some(helper) = helper else { return cx.send_bytes_on_link(to, packet) };
        // Others can provoke answers from us, and the helper would hold too many against us.
        let allowance = if Packet::is_speech(&packet) {
            Allowance::ForwardedSpeech
        } else {
            Allowance::Forwarding
        };
        if links.spend(cx.now, helper, allowance, limits::cost(&packet) + SIGNATURE_COST) {
            self.send(cx, &[helper], Some(to), &packet);
        }
    }
}

fn can_spare_a_copy(cx: &mut Context, packet: &[u8]) -> bool {
    cx.budget.spend(cx.now, Priority::Forwarded, packet.len() + ENVELOPE_BYTES).is_ok()
}

pub(super) fn is_genuine(cx: &Context, signed: &Signed) -> bool {
    cx.verify(signed.author, &signed.signed_bytes(cx.room), &signed.signature)
}

impl Forwarding {
    pub fn lease_count(&self) -> usize {
        self.leases.len() + self.helpers.len()
    }

    /// Gives our helpers a signed copy of what we have published.
    pub fn send_copies(&mut self, cx: &mut Context, links: &Links, signer: Signer, packet: &[u8]) {
        self.helpers.retain(|id, _| links.is_admitted(*id));
        let mut helpers = Vec::from_iter(self.helpers.keys().copied());
        if Packet::delivery_of(packet) == Delivery::Latest {
            helpers.shuffle(&mut cx.rng);
            helpers.retain(|_| can_spare_a_copy(cx, packet));
        }
        if !helpers.is_empty() {
            signer.send(cx, &helpers, None, packet);
        }
    }

    /// Asks for help in hearing each member, and each rumoured player, that we don't hear directly.
    pub fn seek_helpers(
        &mut self,
        cx: &mut Context,
        links: &Links,
        roster: &Roster,
        rumours: &Rumours,
    ) {
        if cx.now < self.asked_until {
            return cx.set_timer(Timer::Forwarding, self.asked_until);
        }
        let (now, timings) = (cx.now, cx.timings);
        let hears = |id| roster.hears_directly(cx, links, id);
        let mut requests: BTreeMap<PlayerId, Vec<PlayerId>> = BTreeMap::new();
        let (mut heard, mut missing) = (Vec::new(), Vec::new());
        for (id, member) in roster.iter() {
            match member.via {
                _ if hears(id) => heard.push(id),
                Via::Helper { id: helper, at }
                    if now - at < timings.replace_helper && hears(helper) =>
                {
                    requests.entry(helper).or_default().push(id);
                    missing.extend(member.is_heard_late(cx).then_some(id));
                }
                Via::Link(_)
                    if now - member.heard_directly < timings.seek_helper && links.contains(id) => {}
                _ => missing.push(id),
            }
        }
        let is_gathering = is_crowd(rumours.len() + links.iter().len() + 1)
            && links.iter().any(|(_, link)| now - link.opened() < LEASE);
        // A few that stay unlinked while others come and go are no sign of a crowd.
        if !(is_gathering || timings.is_overloaded) || rumours.len() <= SOUGHT_AT_ONCE / 4 {
            let grace =
                if is_crowd(links.iter().len() + 1) { CROWD_DIAL_GRACE } else { DIAL_GRACE };
            let is_overdue =
                |rumour: &Rumour| now - rumour.since >= grace && hears(rumour.informer);
            for (&id, rumour) in
                rumours.iter().filter(|(_, it)| is_overdue(it)).take(SOUGHT_AT_ONCE)
            {
                requests.entry(rumour.informer).or_default().push(id);
            }
        }
        let first_quiet =
            roster.iter().map(|(_, member)| member.heard_directly + timings.quiet).min();
        let is_settled = heard.len() == roster.iter().len() && rumours.is_empty();
        if let Some(next) = if is_settled { first_quiet } else { Some(now + ASK_PERIOD) } {
            cx.set_timer(Timer::Forwarding, next);
        }
        missing.shuffle(&mut cx.rng);
        let is_last_call = |id: &PlayerId| {
            let silence = roster.get(*id).map_or(Duration::ZERO, |member| now - member.heard);
            silence + LAST_CALL >= timings.reap.min(TIMEOUT)
        };
        // The fewer there are to ask, the more each can be asked for at the same cost.
        let most = SOUGHT_AT_ONCE * (roster.iter().len() / heard.len().max(1));
        let rest = missing.split_off(missing.len().min(SOUGHT_AT_ONCE));
        let rest = rest.into_iter().filter(|id| !timings.is_overloaded && is_last_call(id));
        missing.extend(rest.take(most.saturating_sub(SOUGHT_AT_ONCE)));
        let nearly_lost = Vec::from_iter(missing.iter().copied().filter(is_last_call));
        self.turn += HELPERS_ASKED;
        let turn = self.turn % heard.len().max(1);
        heard.rotate_left(turn);
        for (place, &helper) in heard.iter().enumerate() {
            let sought = if place < HELPERS_ASKED { &missing } else { &nearly_lost };
            for &id in sought.iter().filter(|&&id| lan_only::may_name(links, roster, id, helper)) {
                requests.entry(helper).or_default().push(id);
            }
        }
        for (helper, ids) in requests {
            self.asked_until = now + ASK_PERIOD;
            ids.chunks(MAX_LISTED)
                .for_each(|page| cx.send_on_link(helper, &Packet::Forward(page.to_vec())));
        }
    }

    /// A listener asks us to forward these authors' packets.
    pub fn on_forward(
        &mut self,
        cx: &mut Context,
        links: &Links,
        roster: &Roster,
        listener: PlayerId,
        authors: &[PlayerId],
    ) {
        for &author in authors {
            if author == listener || !lan_only::may_meet(links, roster, [author, listener]) {
                continue;
            }
            if let Some(incarnation) = roster.dropped(author) {
                cx.send_on_link(listener, &Packet::Gone(Instance { id: author, incarnation }));
            }
            if !roster.hears_directly(cx, links, author) {
                continue;
            }
            if self.leases.len() >= MAX_FORWARDED && !self.leases.contains_key(&(author, listener))
            {
                return cx.discard(listener, DropReason::TableFull);
            }
            self.leases.entry((author, listener)).or_default().until = cx.expiry_after(LEASE);
            if self.authors.entry(author).or_default().asking.is_ready(cx.now, LEASE / 4) {
                cx.send_on_link(author, &Packet::Copy(()));
            }
        }
    }

    /// A helper asks for signed copies, of which the first is this heartbeat.
    pub fn on_copy(
        &mut self,
        cx: &mut Context,
        links: &mut Links,
        signer: Signer,
        helper: PlayerId,
        heartbeat: &Packet,
    ) {
        if self.helpers.len() >= MAX_HELPERS && !self.helpers.contains_key(&helper) {
            return cx.discard(helper, DropReason::TableFull);
        }
        self.helpers.insert(helper, cx.expiry_after(LEASE));
        let heartbeat = heartbeat.encode();
        if links.charge(cx, helper, SIGNATURE_COST) && can_spare_a_copy(cx, &heartbeat) {
            signer.send(cx, &[helper], None, &heartbeat);
        }
    }

    /// Forwards what has come from its author, so that nothing travels more than two hops.
    pub fn forward(
        &mut self,
        cx: &mut Context,
        links: &Links,
        roster: &Roster,
        signed: &Signed,
        bytes: &[u8],
    ) {
        let author = signed.author;
        let leases = self.leases.range((author, PlayerId::from_bytes([0; 32]))..);
        let leased = leases.take_while(|((of, _), _)| *of == author).map(|((_, to), _)| *to);
        let mut listeners = signed.to.map_or_else(|| leased.collect(), |to| vec![to]);
        listeners.retain(|id| *id != author && links.is_admitted(*id));
        listeners.retain(|&id| lan_only::may_meet(links, roster, [author, id]));
        if listeners.is_empty() {
            return;
        }
        let Author { forwarded, speech, .. } = self.authors.entry(author).or_default();
        let is_speech = Packet::is_speech(&signed.packet) && signed.to.is_some();
        let (budget, rate) =
            if is_speech { (speech, SPEECH_FORWARDED) } else { (forwarded, FORWARDING) };
        if !budget.spend(cx.now, rate, limits::cost(bytes) + SIGNATURE_COST) {
            return cx.discard(author, DropReason::TooFast);
        }
        // The listener would blame us for a bad signature.
        if !is_genuine(cx, signed) {
            return cx.strike(author, DropReason::Forged);
        }
        let delivery = Packet::delivery_if_signed(&signed.packet, bytes.len());
        let bytes = Arc::<[u8]>::from(bytes);
        if cx.budget.limit().is_some() && Packet::delivery_of(&signed.packet) == Delivery::Latest {
            listeners.shuffle(&mut cx.rng);
            listeners.retain(|&to| self.is_worth_the_line(cx, (author, to), &signed.packet));
        }
        listeners.into_iter().for_each(|to| cx.output(Output::Send(to, delivery, bytes.clone())));
    }

    /// Others' positions get what our own leave of the line. A few are heartbeats, and always go.
    fn is_worth_the_line(
        &mut self,
        cx: &mut Context,
        pair: (PlayerId, PlayerId),
        packet: &[u8],
    ) -> bool {
        let Some(lease) = self.leases.get_mut(&pair) else { return can_spare_a_copy(cx, packet) };
        let is_sent = can_spare_a_copy(cx, packet) || cx.now - lease.passed >= LONGEST_SKIP;
        if is_sent {
            lease.passed = cx.now;
        }
        is_sent
    }

    pub fn on_member_removed(&mut self, id: PlayerId) {
        self.authors.remove(&id);
    }

    pub fn expire(&mut self, cx: &mut Context) {
        self.leases.retain(|_, lease| cx.keeps(lease.until));
        self.helpers.retain(|_, until| cx.keeps(*until));
    }
}

/// Checks a packet that a helper has forwarded to us, and returns what is inside and its age, if it is to be read.
pub(in crate::proto) fn open(
    cx: &mut Context,
    links: &mut Links,
    (roster, rumours): (&Roster, &Rumours),
    (signer, freshness): (Signer, &mut Freshness),
    helper: PlayerId,
    signed: &Signed,
) -> Option<(Packet, Duration)> {
    let (&Signed { author, incarnation, .. }, Signer(_, time)) = (signed, signer);
    let instance = Instance { id: author, incarnation };
    let is_superseded = roster.get(author).is_some_and(|member| {
        incarnation < member.profile.incarnation && cx.now - member.heard < cx.timings.fade
    });
    // A stranger is taken only if we asked for it, and only so many on one helper's word.
    let is_vouched_for = || {
        (rumours.contains_key(&author) || roster.was_removed(author))
            && roster.iter().filter(|(_, it)| it.via.helper() == Some(helper)).count() < MAX_VOUCHED
    };
    if signed.to.is_some_and(|to| to != cx.me) || author == cx.me || !is_genuine(cx, signed) {
        cx.strike(helper, DropReason::Forged);
        return None;
    } else if links.is_banned(author) || links.keeps_out(author) {
        return None;
    } else if is_superseded || roster.has_quit(instance) {
        cx.discard(author, DropReason::Stale);
        return None;
    }
    let Some(packet) = Packet::decode(&signed.packet) else {
        cx.strike(author, DropReason::Malformed);
        return None;
    };
    let is_known = roster.contains(author) || is_vouched_for();
    match &packet {
        // It is how two clocks that differ are compared, so it can't be judged by one.
        Packet::Ping(_) => return Some((packet, Duration::MAX)),
        Packet::Pong(pong) => freshness.on_answer(cx, author, pong.nonce, signed.time),
        _ if is_known => {
            if let Some(ping) = freshness.question(cx, author, time, signed.time) {
                signer.send_via(cx, links, Some(helper), author, ping.encode());
            }
        }
        _ => {}
    }
    let Some(age) = freshness.age(cx.now, author, time, signed.time) else {
        cx.discard(author, DropReason::Stale);
        return None;
    };
    match &packet {
        Packet::Ask(_) => return Some((packet, age)),
        _ if !is_known => cx.discard(author, DropReason::Unexpected),
        Packet::Profile(it) if it.0.incarnation != incarnation => {
            cx.strike(author, DropReason::Forged)
        }
        _ if matches!(packet, Packet::Profile(_)) || roster.has(instance) => {
            return Some((packet, age));
        }
        _ => signer.send_via(cx, links, Some(helper), author, roster.ask(author).encode()),
    }
    None
}
