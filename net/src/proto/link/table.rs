//! The open links, what each may cost us, and the peers that we want no link to.

use std::collections::BTreeMap;
use std::net::IpAddr;
use std::ops::Bound;
use std::time::Duration;

use rand::RngExt;

use super::admission::{Admission, Pake, Verdict};
use super::allowance::{Allowance, Budgets};
use super::edition::Edition;
use super::guesses::{Guess, Guesses};
use super::loss::Loss;
use super::round_trip::{RoundTrip, Sample};
use crate::proto::context::{Context, Effect, remember};
use crate::proto::guest_list::GuestList;
use crate::proto::instant::{Cooldown, Instant};
use crate::proto::io::{Losses, Output};
use crate::proto::limits::{self, MAX_KNOCKS, MAX_MEMBERS, SIGNATURE_COST};
use crate::proto::timers::Timer;
use crate::proto::timings::Timings;
use crate::proto::wire::{Digest, Hello, Incarnation, Packet, Ping, Wait};
use crate::{Config, DropReason, Notice, PlayerId, Route, Secret};

/// A peer that talks this long after the link opened, with no hello, sent that on an earlier link.
const LOST_HELLO: Duration = Duration::from_secs(1);
/// Time for our own hello to arrive, so that a refused peer can tell its player why.
const PARTING: Duration = Duration::from_millis(500);
/// How long a peer of another room, edition or secret is not dialled.
const REFUSAL: Duration = Duration::from_secs(30);
/// How long a peer that misbehaves is shut out.
pub(in crate::proto) const BAN: Duration = Duration::from_secs(60);
/// How long a player that the game or an organiser has shut out stays out: an evening.
pub(in crate::proto) const SHUT_OUT: Duration = Duration::from_hours(6);
/// How often a peer at the door is told to wait, which keeps its link open.
const REMINDER: Duration = Duration::from_secs(1);
/// How often we ask a peer for its profile: long enough for an answer, on most links.
pub(in crate::proto) const ASK_PERIOD: Duration = Duration::from_millis(300);

pub(in crate::proto) struct Link {
    stage: Stage,
    edition: Edition,
    route: Route,
    /// Unknown through a relay.
    household: Option<IpAddr>,
    is_on_lan: bool,
    /// As its hello said.
    is_lan_only: bool,
    guess: Option<Guess>,
    /// Our proof, for as long as our door keeps it out, and the name that it has knocked with.
    withheld: Option<[u8; 32]>,
    knock: Option<String>,
    carries_datagrams: bool,
    loss: Loss,
    opened: Instant,
    heard: Instant,
    round_trip: RoundTrip,
    asking: Cooldown,
    budgets: Budgets,
}

enum Stage {
    Greeted(Pake),
    AwaitingProof([u8; 32]),
    /// It has sent this proof, but one of us has not let the other in.
    AtDoor {
        proof: [u8; 32],
        lets_us_in: bool,
    },
    Refused(Instant),
    Admitted,
    /// Its profile has come, and named the incarnation that speaks on this link.
    Introduced(Incarnation),
}

impl Link {
    pub fn is_admitted(&self) -> bool {
        matches!(self.stage, Stage::Admitted | Stage::Introduced(_))
    }

    pub fn incarnation(&self) -> Option<Incarnation> {
        if let Stage::Introduced(incarnation) = self.stage { Some(incarnation) } else { None }
    }

    fn waits_for_us(&self) -> bool {
        self.withheld.is_some() && matches!(self.stage, Stage::AtDoor { .. })
    }

    pub fn has_lane(&self) -> bool {
        self.carries_datagrams && self.is_admitted()
    }

    /// The share of our packets that it loses, if it has a lane.
    pub fn lane_loss(&self, now: Instant) -> Option<f32> {
        self.has_lane().then(|| self.loss.share(now))
    }

    pub fn heard(&self) -> Instant {
        self.heard
    }

    pub fn route(&self) -> Route {
        self.route
    }

    pub fn opened(&self) -> Instant {
        self.opened
    }

    pub fn round_trip(&self) -> Option<Duration> {
        self.round_trip.latest()
    }

    pub fn awaits_pong(&self, now: Instant) -> bool {
        self.round_trip.is_waiting(now)
    }

    pub fn may_be_pinged(&self, now: Instant) -> bool {
        self.incarnation().is_some() && !self.awaits_pong(now)
    }

    /// When it will be closed, unless it is heard before then, and why.
    fn deadline(&self, timings: &Timings) -> (Instant, &'static str) {
        match self.stage {
            Stage::Refused(until) => (until, "it was refused"),
            Stage::Greeted(_) if self.heard - self.opened >= LOST_HELLO => {
                (self.heard, "its hello was lost")
            }
            Stage::AtDoor { .. } => {
                (self.heard + REMINDER + timings.handshake_silence, "it has left the door")
            }
            Stage::Introduced(_) => (self.heard + timings.link_silence, "it is silent"),
            _ => {
                let silent_at = self.heard + timings.handshake_silence;
                (silent_at.min(self.opened + timings.introduction), "no player came")
            }
        }
    }
}

pub(in crate::proto) struct Links {
    admission: Admission,
    /// Only in a room that has a code.
    guesses: Option<Guesses>,
    /// Only while the door is closed.
    guest_list: Option<GuestList>,
    links: BTreeMap<PlayerId, Link>,
    /// Until when. They are neither dialled nor answered.
    banned: BTreeMap<PlayerId, Instant>,
    /// Until when. They are not dialled, but may come back with the right secret.
    refused: BTreeMap<PlayerId, Instant>,
}

impl Links {
    pub fn new(config: &Config) -> Self {
        let (links, banned, refused) = Default::default();
        let guesses = config.code().map(|_| Guesses::default());
        Self {
            admission: Admission::new(config),
            guesses,
            guest_list: None,
            links,
            banned,
            refused,
        }
    }

    pub fn get(&self, id: PlayerId) -> Option<&Link> {
        self.links.get(&id)
    }

    pub fn contains(&self, id: PlayerId) -> bool {
        self.links.contains_key(&id)
    }

    pub fn is_admitted(&self, id: PlayerId) -> bool {
        self.get(id).is_some_and(Link::is_admitted)
    }

    pub fn is_introduced(&self, id: PlayerId) -> bool {
        self.get(id).is_some_and(|link| link.incarnation().is_some())
    }

    pub fn is_on_lan(&self, id: PlayerId) -> bool {
        self.get(id).is_some_and(|link| link.is_on_lan)
    }

    pub fn is_lan_only(&self, id: PlayerId) -> bool {
        self.get(id).is_some_and(|link| link.is_lan_only)
    }

    pub fn round_trip(&self, id: PlayerId) -> Option<Duration> {
        self.get(id)?.round_trip()
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = (PlayerId, &Link)> {
        self.links.iter().map(|(id, link)| (*id, link))
    }

    /// Every link, beginning with the one after this ID.
    pub fn in_turn_after(&self, last: PlayerId) -> impl Iterator<Item = (PlayerId, &Link)> {
        let later = self.links.range((Bound::Excluded(last), Bound::Unbounded));
        later.chain(self.links.range(..=last)).map(|(id, link)| (*id, link))
    }

    pub fn is_banned(&self, id: PlayerId) -> bool {
        self.banned.contains_key(&id)
    }

    /// Whether there is no point in dialling this peer now.
    pub fn is_linked_or_shunned(&self, id: PlayerId) -> bool {
        self.contains(id) || self.is_banned(id) || self.refused.contains_key(&id)
    }

    pub fn shunned_count(&self) -> usize {
        self.banned.len() + self.refused.len()
    }

    pub fn open(&mut self, cx: &mut Context, id: PlayerId, route: Route) {
        if id == cx.me || self.is_banned(id) || self.links.len() >= MAX_MEMBERS {
            cx.discard(id, DropReason::Refused);
            return cx.output(Output::Hangup(id));
        }
        tracing::debug!(peer = %id, %route, "a link is up");
        let link = Link {
            stage: Stage::Greeted(self.admission.greet(cx, id)),
            edition: Edition::default(),
            route,
            household: None,
            is_on_lan: false,
            is_lan_only: false,
            guess: None,
            withheld: None,
            knock: None,
            carries_datagrams: false,
            loss: Loss::default(),
            opened: cx.now,
            heard: cx.now,
            round_trip: RoundTrip::default(),
            asking: Cooldown::default(),
            budgets: Default::default(),
        };
        cx.set_timer(Timer::Link, cx.now + cx.timings.handshake_silence);
        self.links.insert(id, link);
    }

    pub fn reroute(&mut self, id: PlayerId, route: Route) {
        self.links.entry(id).and_modify(|link| link.route = route);
    }

    pub fn set_household(&mut self, id: PlayerId, household: IpAddr) {
        self.links.entry(id).and_modify(|link| link.household = Some(household));
    }

    pub fn set_on_lan(&mut self, id: PlayerId) {
        self.links.entry(id).and_modify(|link| link.is_on_lan = true);
    }

    pub fn set_lane(&mut self, id: PlayerId, carries_datagrams: bool) {
        self.links.entry(id).and_modify(|link| link.carries_datagrams = carries_datagrams);
    }

    pub fn on_losses(&mut self, now: Instant, id: PlayerId, losses: Losses) {
        self.links.entry(id).and_modify(|link| link.loss.report(now, losses));
    }

    /// Decodes a packet and charges its link for it. `None` if it is not to be read.
    pub fn receive(
        &mut self,
        cx: &mut Context,
        from: PlayerId,
        bytes: &[u8],
    ) -> Option<(Packet, &Link)> {
        // With no link, it was in flight when we hung up.
        let link = self.links.get_mut(&from)?;
        let Some(packet) = Packet::decode(bytes) else {
            cx.strike(from, DropReason::Malformed);
            return None;
        };
        let (allowance, signatures) = match &packet {
            Packet::Signed(signed) if signed.author != from => (Allowance::HandedOn, 1),
            Packet::PassOn(_) => (Allowance::Work, 1),
            Packet::Roster(_) | Packet::Contacts(_) | Packet::Signal(_) => (Allowance::HandedOn, 0),
            Packet::Record(_) => (Allowance::HandedOn, 1),
            // A game can make more of these than a link's work allows, and what is dropped is made good.
            Packet::Samples(_) | Packet::Query(_) | Packet::BlobQuery(_) | Packet::Report(_) => {
                (Allowance::HandedOn, 0)
            }
            Packet::Page(_) | Packet::BlobChunk(_) => (Allowance::Fetched, 0),
            _ => (Allowance::Work, 0),
        };
        let excess =
            if matches!(allowance, Allowance::Work) { Effect::Strike } else { Effect::Discard };
        let cost = limits::cost(bytes) + SIGNATURE_COST * signatures as u64;
        if !link.budgets.spend(cx.now, allowance, cost) {
            cx.push(excess(from, DropReason::TooFast));
            return None;
        }
        link.heard = cx.now;
        if link.incarnation().is_none() {
            cx.set_timer(Timer::Link, link.deadline(&cx.timings).0);
        }
        Some((packet, link))
    }

    /// `is_wanted` says whether the user gave this peer's address, and so should hear of a wrong room.
    pub fn on_hello(&mut self, cx: &mut Context, from: PlayerId, hello: &Hello, is_wanted: bool) {
        let admitted = self.links.values().filter(|link| link.is_admitted());
        let players = self.guesses.as_ref().map_or(0, |_| admitted.count() as u64 + 1);
        let Some(link) = self.links.get_mut(&from) else { return };
        let pake = match &mut link.stage {
            Stage::Greeted(pake) => pake.take(),
            Stage::Refused(_) => return,
            _ => {
                return self.hang_up(
                    cx,
                    from,
                    "it has restarted, or lost a connection that we hold",
                );
            }
        };
        if let Some(guesses) = &mut self.guesses {
            let guess = *link.guess.insert(Guess { household: link.household, players });
            if !guesses.allow(cx.now, from, guess) {
                cx.discard(from, DropReason::TooFast);
                return self.hang_up(cx, from, "there have been too many guesses at the code");
            }
        }
        if cx.is_lan_only && !link.is_on_lan {
            cx.discard(from, DropReason::Refused);
            return self.conclude(cx, from, Verdict::Refuse(None));
        }
        link.is_lan_only = hello.lan_only;
        link.edition = Edition::of(hello).unwrap_or_default();
        let verdict = match self.admission.judge(cx, from, pake, hello) {
            Verdict::Refuse(Some(Notice::OtherRoom)) if !is_wanted => Verdict::Refuse(None),
            verdict => verdict,
        };
        self.conclude(cx, from, verdict);
    }

    pub fn on_proof(&mut self, cx: &mut Context, from: PlayerId, proof: [u8; 32]) {
        if self.is_proof(cx, from, proof, true) && self.links[&from].withheld.is_none() {
            self.conclude(cx, from, Verdict::Admit);
        }
    }

    /// `name` is ours, to knock with.
    pub fn on_wait(&mut self, cx: &mut Context, from: PlayerId, wait: &Wait, name: &str) {
        if self.is_proof(cx, from, *wait.proof, false) {
            cx.push(Effect::Notify(if wait.is_locked { Notice::Locked } else { Notice::Knocking }));
            cx.send_on_link(from, &Packet::Knock(name.into()));
        }
    }

    fn is_proof(
        &mut self,
        cx: &mut Context,
        from: PlayerId,
        proof: [u8; 32],
        lets_us_in: bool,
    ) -> bool {
        let Some(link) = self.links.get_mut(&from) else { return false };
        let (Stage::AwaitingProof(expected) | Stage::AtDoor { proof: expected, .. }) = link.stage
        else {
            cx.discard(from, DropReason::Unexpected);
            return false;
        };
        // The key is good for this one comparison, so its timing gives nothing away.
        if expected != proof {
            self.conclude(cx, from, Verdict::Refuse(Some(Notice::OtherSecret)));
            return false;
        }
        link.stage = Stage::AtDoor { proof, lets_us_in };
        if !lets_us_in {
            link.opened = cx.now;
        }
        if let Some((guesses, guess)) = self.guesses.as_mut().zip(link.guess) {
            guesses.on_proved(from, guess);
        }
        true
    }

    pub fn on_knock(&mut self, from: PlayerId, name: String) {
        if let Some(link) = self.links.get_mut(&from).filter(|link| link.waits_for_us()) {
            link.knock = Some(name);
        }
    }

    pub fn knocks(&self) -> Vec<(PlayerId, String)> {
        let waiting = self.iter().filter(|(_, link)| link.waits_for_us());
        waiting.filter_map(|(id, link)| Some((id, link.knock.clone()?))).take(MAX_KNOCKS).collect()
    }

    pub fn take_wrong_guesses(&mut self, now: Instant) -> u32 {
        self.guesses.as_mut().map_or(0, |guesses| guesses.take_wrong(now))
    }

    pub fn keeps_out(&self, id: PlayerId) -> bool {
        self.guest_list.as_ref().is_some_and(|list| !list.ids.contains(&id))
    }

    /// With `None` the door is open. Whoever is in and not on the list must come to the door again.
    pub fn set_guest_list(&mut self, cx: &mut Context, list: Option<GuestList>) {
        self.guest_list = list;
        let may_stay = |(id, link): &(PlayerId, &Link)| {
            !self.keeps_out(*id)
                || link.withheld.is_some()
                || matches!(link.stage, Stage::Greeted(_))
        };
        let keep = Vec::from_iter(self.iter().filter(may_stay).map(|(id, _)| id));
        self.hang_up_all_but(cx, &keep, "the door has closed");
        self.tend_door(cx);
    }

    /// Lets in those at the door who may now come in, and tells the rest to wait.
    pub fn tend_door(&mut self, cx: &mut Context) {
        let waiting = self.iter().filter_map(|(id, link)| Some((id, link.withheld?)));
        for (place, (id, proof)) in Vec::from_iter(waiting).into_iter().enumerate() {
            if place >= MAX_KNOCKS && self.keeps_out(id) {
                self.hang_up(cx, id, "too many wait at the door");
            } else if self.prove(cx, id, proof) {
                self.conclude(cx, id, Verdict::Admit);
            }
        }
    }

    /// Sends our proof, in the form that the door allows. Returns whether both of us have now let the other in.
    fn prove(&mut self, cx: &mut Context, id: PlayerId, proof: [u8; 32]) -> bool {
        let closed = self.guest_list.as_ref().filter(|_| self.keeps_out(id));
        let wait = closed.map(|list| Wait { proof: proof.into(), is_locked: list.is_locked });
        let Some(link) = self.links.get_mut(&id) else { return false };
        // The time at the door does not count toward that for its introduction.
        if std::mem::replace(&mut link.withheld, wait.is_some().then_some(proof)).is_some() {
            link.opened = cx.now;
        }
        if link.withheld.is_some() {
            cx.set_timer(Timer::Door, cx.now + REMINDER);
        }
        cx.send_on_link(id, &wait.map_or(Packet::Proof(proof.into()), Packet::Wait));
        link.withheld.is_none() && matches!(link.stage, Stage::AtDoor { lets_us_in: true, .. })
    }

    fn conclude(&mut self, cx: &mut Context, id: PlayerId, verdict: Verdict) {
        let verdict = match verdict {
            Verdict::Admit => self.settle_edition(cx, id),
            verdict => verdict,
        };
        let stage = match verdict {
            Verdict::Expect { theirs, ours } => {
                self.prove(cx, id, ours);
                Stage::AwaitingProof(theirs)
            }
            Verdict::Admit => {
                self.refused.remove(&id);
                cx.output(Output::Admit(id));
                cx.push(Effect::Admitted(id));
                Stage::Admitted
            }
            Verdict::Refuse(notice) => {
                tracing::debug!(peer = %id, ?notice, "refusing a peer that is not of this room");
                self.shun(cx, id);
                self.links.entry(id).and_modify(|link| link.withheld = None);
                notice.into_iter().for_each(|notice| cx.push(Effect::Notify(notice)));
                cx.set_timer(Timer::Link, cx.now + PARTING);
                Stage::Refused(cx.now + PARTING)
            }
        };
        self.links.entry(id).and_modify(|link| link.stage = stage);
    }

    /// If we take on this peer's edition, our other links end: they were greeted with the old one.
    fn settle_edition(&mut self, cx: &mut Context, id: PlayerId) -> Verdict {
        let theirs = self.get(id).map(|link| link.edition);
        match theirs.and_then(|theirs| self.admission.meet(theirs)) {
            None => return Verdict::Refuse(Some(Notice::OtherEdition)),
            Some(true) => {
                cx.push(Effect::EditionChanged);
                self.hang_up_all_but(cx, &[id], "we have taken on another edition");
            }
            Some(false) => {}
        }
        Verdict::Admit
    }

    pub fn lacks_edition(&self) -> bool {
        self.admission.lacks_edition()
    }

    /// Whether the edition with this hash is the room's. If so, the game now has it.
    pub fn hold_edition(&mut self, hash: [u8; 8]) -> bool {
        self.admission.hold(hash)
    }

    /// Stops dialling a peer for a while.
    pub fn shun(&mut self, cx: &mut Context, id: PlayerId) {
        remember(&mut self.refused, id, cx.expiry_after(REFUSAL));
    }

    /// Binds a link to the incarnation whose profile came on it. The first is the present one, even
    /// if its author's clock was set back; `None` for an earlier one after that.
    pub fn introduce(
        &mut self,
        cx: &mut Context,
        id: PlayerId,
        incarnation: Incarnation,
    ) -> Option<Route> {
        let link =
            self.links.get_mut(&id).filter(|link| link.incarnation() <= Some(incarnation))?;
        link.stage = Stage::Introduced(incarnation);
        cx.push(Effect::Introduced(id));
        Some(link.route)
    }

    /// Whether the link had that much left of an allowance.
    pub fn spend(&mut self, now: Instant, id: PlayerId, allowance: Allowance, cost: u64) -> bool {
        self.links.get_mut(&id).is_some_and(|link| link.budgets.spend(now, allowance, cost))
    }

    pub fn refund(&mut self, id: PlayerId, allowance: Allowance, cost: u64) {
        self.links.entry(id).and_modify(|link| link.budgets.refund(allowance, cost));
    }

    /// Charges a peer for work beyond reading its packet. `false` if it has had its share.
    pub fn charge(&mut self, cx: &mut Context, id: PlayerId, cost: u64) -> bool {
        let has_paid = self.spend(cx.now, id, Allowance::Work, cost);
        if !has_paid {
            cx.strike(id, DropReason::TooFast);
        }
        has_paid
    }

    /// Sends an answer that a peer has asked for, and charges it for that.
    pub fn answer(&mut self, cx: &mut Context, to: PlayerId, packet: &Packet) {
        let bytes = packet.encode();
        if self.charge(cx, to, limits::cost(&bytes)) {
            cx.send_bytes_on_link(to, bytes);
        }
    }

    pub fn strike(&mut self, cx: &mut Context, id: PlayerId) {
        if self.contains(id) && !self.spend(cx.now, id, Allowance::Strikes, 1) {
            cx.push(Effect::Ban(id));
        }
    }

    pub fn ban(&mut self, cx: &mut Context, id: PlayerId, span: Duration) {
        tracing::info!(peer = %id, "shutting out a peer that misbehaves");
        remember(&mut self.banned, id, cx.expiry_after(span));
        self.hang_up(cx, id, "it is banned");
    }

    pub fn secret(&self) -> Option<&Secret> {
        self.admission.secret()
    }

    /// Links that are still proving the old secret end too.
    pub fn change_secret(&mut self, cx: &mut Context, secret: Secret, keep: &[PlayerId]) {
        self.admission.set_secret(secret);
        self.hang_up_all_but(cx, keep, "the secret has changed");
    }

    fn hang_up_all_but(&mut self, cx: &mut Context, keep: &[PlayerId], why: &str) {
        for id in Vec::from_iter(self.links.keys().copied().filter(|id| !keep.contains(id))) {
            self.hang_up(cx, id, why);
        }
    }

    /// Whether it is time to ask this peer for its profile again.
    pub fn may_ask(&mut self, now: Instant, id: PlayerId) -> bool {
        self.links.get_mut(&id).is_some_and(|link| link.asking.is_ready(now, ASK_PERIOD))
    }

    pub fn ping(&mut self, cx: &mut Context, id: PlayerId, digest: Option<Digest>) {
        if let Some(link) = self.links.get_mut(&id) {
            let nonce = cx.rng.random();
            link.round_trip.start(cx.now, nonce);
            cx.send_on_link(id, &Packet::Ping(Box::new(Ping { nonce, digest })));
        }
    }

    pub fn on_pong(&mut self, now: Instant, from: PlayerId, nonce: u32) -> Option<Sample> {
        self.links.get_mut(&from)?.round_trip.finish(now, nonce)
    }

    pub fn hang_up(&mut self, cx: &mut Context, id: PlayerId, why: &str) {
        if self.contains(id) {
            cx.output(Output::Hangup(id));
            self.close(cx, id, why);
        }
    }

    pub fn close(&mut self, cx: &mut Context, id: PlayerId, why: &str) {
        if self.links.remove(&id).is_some() {
            tracing::debug!(peer = %id, "a link is down, because {why}");
            cx.push(Effect::LinkClosed(id));
        }
    }

    /// Time during which we did not run is nobody's silence.
    pub fn excuse(&mut self, stall: Duration) {
        for link in self.links.values_mut() {
            (link.opened, link.heard) = (link.opened + stall, link.heard + stall);
        }
    }

    pub fn close_overdue(&mut self, cx: &mut Context) {
        let deadlines: Vec<_> =
            self.iter().map(|(id, link)| (id, link.deadline(&cx.timings))).collect();
        for (id, (deadline, why)) in deadlines {
            if cx.now >= deadline {
                self.hang_up(cx, id, why);
            } else {
                cx.set_timer(Timer::Link, deadline);
            }
        }
    }

    pub fn expire(&mut self, cx: &mut Context) {
        self.banned.retain(|_, until| cx.keeps(*until));
        self.refused.retain(|_, until| cx.keeps(*until));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Whether each of two peers with these secrets admits the other.
    fn admissions(secrets: [&str; 2]) -> [bool; 2] {
        let mut cxs = [1, 2].map(Context::of_player);
        let mut ends = secrets.map(|secret| Links::new(&Config::new("test").secret(secret)));
        let ids = [cxs[0].me, cxs[1].me];
        (0..2).for_each(|side| ends[side].open(&mut cxs[side], ids[1 - side], Route::Direct));
        for (from, to) in [(0, 1), (1, 0), (0, 1)] {
            for effect in cxs[from].take_effects() {
                let Effect::Output(Output::Send(_, _, bytes)) = effect else { continue };
                let (cx, end) = (&mut cxs[to], &mut ends[to]);
                match end.receive(cx, ids[from], &bytes).unwrap().0 {
                    Packet::Hello(hello) => end.on_hello(cx, ids[from], &hello, true),
                    Packet::Proof(proof) => end.on_proof(cx, ids[from], *proof),
                    other => panic!("{other:?} crossed before admission"),
                }
            }
        }
        [0, 1].map(|side| ends[side].is_admitted(ids[1 - side]))
    }

    #[test]
    fn a_household_that_has_had_its_guesses_at_a_code_gets_no_proof_to_test_another() {
        let config = Config::new("test").host();
        let (mut cx, mut links) = (Context::of_player(1), Links::new(&config));
        let sent = |cx: &mut Context| {
            let packet = |effect| match effect {
                Effect::Output(Output::Send(_, _, bytes)) => Packet::decode(&bytes),
                _ => None,
            };
            cx.take_effects().into_iter().filter_map(packet).next_back()
        };
        let mut gets_proof = |seed, household: [u8; 4]| {
            let mut other = Context::of_player(seed);
            Admission::new(&config.clone().secret("wrong")).greet(&mut other, cx.me);
            let Some(Packet::Hello(hello)) = sent(&mut other) else { panic!("it greets") };
            links.open(&mut cx, other.me, Route::Direct);
            links.set_household(other.me, household.into());
            links.on_hello(&mut cx, other.me, &hello, false);
            matches!(sent(&mut cx), Some(Packet::Proof(_)))
        };
        assert_eq!((2..30).filter(|&seed| gets_proof(seed, [192, 0, 2, 1])).count(), 8);
        assert!(gets_proof(30, [192, 0, 2, 2]));
    }

    #[test]
    fn only_the_same_secret_admits_a_link() {
        assert_eq!(
            [admissions(["hush", "hush"]), admissions(["hush", "Hush"])],
            [[true; 2], [false; 2]]
        );
    }
}
