//! The protocol, as a state machine with no sockets, no clock and no randomness of its own.
//!
//! A driver hands [`Peer`] each [`Input`] with the time, carries out each [`Output`], and calls
//! [`Peer::wake`] when asked to. Every decision about who is alive, whom to believe and what to
//! pass on is made here. Each module holds one part's state, and that part's methods of `Peer`.

mod admission;
mod buffer;
mod carrier;
mod claims;
mod clock;
mod dialler;
mod fact_table;
mod facts;
pub mod fuzz;
mod history;
mod instant;
mod interest;
mod io;
pub(crate) mod limits;
mod mail;
mod playback;
mod reaper;
mod receive;
mod record;
mod recorder;
mod repair;
mod roster;
mod strain;
#[cfg(test)]
mod tests;
mod wire;

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use rand::SeedableRng;
use rand::rngs::StdRng;

pub(crate) use self::buffer::RawFrame;
pub(crate) use self::instant::{Budget, Instant, Rate};
pub(crate) use self::io::{Address, Input, Output, Source, Topic};
pub(crate) use self::limits::MAX_PACKET;
pub(crate) use self::playback::Showing;
use self::wire::{Life, Packet, Signature, Stay};
pub(crate) use self::wire::{VERSION, is_reap};
use crate::{Channel, Config, Event, Identity, PlayerId, Stats, names};

/// How often the timers are looked at. Every timeout is several times longer.
const HOUSEKEEPING: Duration = Duration::from_millis(100);

/// The longest that we stay for our last messages: a full window of them, at a round trip of 300 ms.
const LINGER: Duration = Duration::from_secs(2);

pub(crate) struct Peer {
    id: PlayerId,
    identity: Identity,
    rng: StdRng,
    door: admission::Door,
    links: BTreeMap<PlayerId, admission::Link>,
    dialler: dialler::Dialler,
    roster: roster::Roster,
    reaper: reaper::Reaper,
    own: record::Own,
    recorder: recorder::Recorder,
    strain: strain::Strain,
    interest: interest::Interest,
    carrier: carrier::Carrier,
    repair: repair::Repair,
    clock: clock::Clock,
    holders: claims::Holders,
    facts: fact_table::FactTable,
    post: mail::Post,
    out: Out,
    next_wake: Instant,
    presence: Presence,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Presence {
    Playing,
    /// The game has gone, and we stay for its last messages to arrive, but only until then.
    Leaving(Instant),
    Gone,
}

/// What waits for the driver and for the game.
#[derive(Default)]
struct Out {
    outputs: VecDeque<Output>,
    events: VecDeque<Event>,
    stats: Stats,
}

impl Out {
    fn push(&mut self, output: Output) {
        self.outputs.push_back(output);
    }

    fn send(&mut self, to: PlayerId, packet: &Packet) {
        self.send_bytes(to, packet.encode());
    }

    fn send_bytes(&mut self, to: PlayerId, bytes: Arc<[u8]>) {
        self.stats.bytes_sent += bytes.len() as u64;
        self.push(Output::Send(to, bytes));
    }

    fn emit(&mut self, event: Event) {
        if self.events.len() == limits::MAX_EVENTS {
            self.events.pop_front();
            self.stats.dropped += 1;
        }
        self.events.push_back(event);
    }
}

impl Peer {
    /// `life` should be greater than at any earlier start under this key.
    pub fn new(config: &Config, identity: Identity, life: u64, seed: [u8; 32]) -> Self {
        let id = identity.id();
        let mut rng = StdRng::from_seed(seed);
        let name = config.name.clone().unwrap_or_else(|| names::numbered(id.to_bytes()[9]));
        let mut out = Out::default();
        for channel in Channel::all() {
            out.push(Output::Subscribe(Topic::Channel(channel)));
        }
        out.push(Output::Subscribe(Topic::Control));
        out.emit(Event::Vip(id));
        Self {
            id,
            identity,
            door: admission::Door::new(config),
            links: BTreeMap::new(),
            dialler: dialler::Dialler::default(),
            roster: roster::Roster::default(),
            reaper: reaper::Reaper::new(id),
            own: record::Own::new(Life(life), name),
            recorder: recorder::Recorder::new(config.frames_per_buffer, &mut rng),
            strain: strain::Strain::default(),
            interest: interest::Interest::new(config.view),
            carrier: carrier::Carrier::default(),
            repair: repair::Repair::default(),
            clock: clock::Clock::default(),
            holders: claims::Holders::default(),
            facts: fact_table::FactTable::default(),
            post: mail::Post::default(),
            rng,
            out,
            next_wake: Instant::START,
            presence: Presence::Playing,
        }
    }

    pub fn handle(&mut self, now: Instant, input: Input<'_>) {
        if self.has_left() {
            return;
        }
        self.notice_stall(now);
        match input {
            Input::Packet(from, bytes) => self.receive(now, from, bytes),
            Input::LinkUp(id, route) => self.link_up(now, id, route),
            Input::Rerouted(id, route) => self.reroute(id, route),
            Input::LinkDown(id) => self.link_down(now, id),
            Input::Found(id, addresses, source) => self.found(now, id, addresses, source.into()),
            Input::Reachable(addresses) => self.set_addresses(addresses),
        }
        self.finish_leaving(now);
    }

    pub fn next_wake(&self) -> Instant {
        self.next_wake
    }

    pub fn wake(&mut self, now: Instant) {
        if now < self.next_wake {
            return;
        }
        self.feel_strain(now);
        self.next_wake = now + HOUSEKEEPING;
        if self.has_left() {
            return;
        }
        self.notice_stall(now);
        self.tend_links(now);
        self.reap(now);
        self.seek_carriers(now);
        self.repair(now);
        self.steer_clock(now);
        self.settle_disputes(now);
        self.choose_channels(now);
        self.publish_record(now);
        self.keep_beating(now);
        self.resend_letters(now);
        self.forget(now);
        self.dial(now);
        self.finish_leaving(now);
    }

    /// Drops whatever was only being remembered for a while, and has had its while.
    pub fn forget(&mut self, now: Instant) {
        self.door.forget(now);
        self.roster.forget(now);
        self.carrier.forget(now);
        self.repair.forget(now);
        let (members, links) = (&self.roster.members, &self.links);
        self.dialler.forget(now, |id| members.contains_key(id) && !links.contains_key(id));
    }

    /// Says goodbye, once our messages have arrived. Nothing is received or sent after that.
    pub fn leave(&mut self, now: Instant) {
        if self.presence == Presence::Playing {
            self.presence = Presence::Leaving(now + LINGER);
            self.flush_frames(now);
            self.finish_leaving(now);
        }
    }

    fn finish_leaving(&mut self, now: Instant) {
        if let Presence::Leaving(until) = self.presence
            && (now >= until || !self.awaits_acknowledgement())
        {
            let stay = Stay { id: self.id, life: self.own.life() };
            self.publish(now, Topic::Control, &Packet::Quit(stay));
            self.fall_silent();
        }
    }

    pub fn fall_silent(&mut self) {
        self.presence = Presence::Gone;
    }

    pub fn has_left(&self) -> bool {
        self.presence == Presence::Gone
    }

    pub fn id(&self) -> PlayerId {
        self.id
    }

    pub fn has_output(&self) -> bool {
        !self.out.outputs.is_empty()
    }

    pub fn poll_output(&mut self) -> Option<Output> {
        self.out.outputs.pop_front()
    }

    pub fn take_events(&mut self) -> Vec<Event> {
        self.out.events.drain(..).collect()
    }

    /// Whether the game has yet to take this event.
    pub fn has_untaken(&self, event: &Event) -> bool {
        self.out.events.contains(event)
    }

    pub fn stats(&self) -> Stats {
        self.out.stats
    }

    /// For what the driver drops before the protocol sees it.
    pub fn count_dropped(&mut self) {
        self.out.stats.dropped += 1;
    }

    /// The size of each table that grows with the players who come and go.
    pub fn table_sizes(&self) -> [(&'static str, usize); 10] {
        [
            ("links", self.links.len()),
            ("members", self.roster.members.len()),
            ("slots", self.roster.slots_in_use()),
            ("tombstones", self.roster.tombstone_count()),
            ("shunned peers", self.door.shunned_count()),
            ("dials", self.dialler.expiring_count()),
            ("rumours", self.repair.rumours.len()),
            ("leases", self.carrier.lease_count()),
            ("unacknowledged messages", self.unacknowledged_count()),
            ("facts set aside", self.facts.aside_count()),
        ]
    }

    /// Sends to each linked subscriber, and signed to whoever carries our packets for the rest.
    fn publish(&mut self, now: Instant, topic: Topic, packet: &Packet) -> Arc<[u8]> {
        let bytes = packet.encode();
        let listens = |member: &&roster::Member| match (topic, member.listens) {
            (Topic::Channel(channel), Some(only)) => channel == only,
            _ => true,
        };
        let audience = self.roster.members.values().filter(listens).count();
        self.out.stats.bytes_sent += (audience * bytes.len()) as u64;
        self.out.push(Output::Publish(topic, bytes.clone()));
        self.send_copies(now, &bytes);
        bytes
    }

    fn sign(&self, message: &[u8]) -> Signature {
        let signature = self.identity.sign(message).try_into();
        Signature::new(signature.expect("an Ed25519 signature has 64 bytes"))
    }
}
