//! The simulator's driver: a queue of timed events, and the hosts and connections that they move.

use std::collections::BTreeMap;

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use super::agenda::Agenda;
use super::host::{Freeze, Host, Status, address_of, host_at};
use super::link::{Cargo, Conditions, End, FAILED_DIAL_BYTES, HANDSHAKE_BYTES};
use super::report::Digest;
use super::{Micros, micros};
use crate::driver::Driver;
use crate::proto::{self, Input, Output, Path, Peer, Source};
use crate::{Config, Identity, PlayerId, Route};

const DIAL_TIMEOUT: Micros = 3_000_000;
const DISCOVERY_PERIOD: Micros = 2_000_000;
/// A link that loss holds up for this long is not a working link.
const LONG_STALL: Micros = 1_000_000;
/// The most by which a packet that comes twice, or out of order, is late.
const DISORDER: Micros = 200_000;

enum Happening {
    Wake(usize),
    Discover(usize),
    Resume(usize),
    /// With how long the handshake took.
    Connect([usize; 2], Micros),
    /// At this end.
    Arrive(usize, Cargo),
}

pub(super) struct World {
    pub now: Micros,
    pub rng: StdRng,
    pub conditions: Conditions,
    pub hosts: Vec<Host>,
    pub digest: Digest,
    ends: Vec<End>,
    agenda: Agenda<Happening>,
    /// From whom to whom, and by how many faults.
    cuts: BTreeMap<(PlayerId, PlayerId), u32>,
    /// For each pair, lower ID first, until when its link was last cut or stalled.
    troubles: BTreeMap<(PlayerId, PlayerId), Micros>,
    outputs: Vec<Output>,
}

impl World {
    pub fn new(seed: u64, conditions: Conditions) -> Self {
        Self {
            now: 0,
            rng: StdRng::seed_from_u64(seed),
            conditions,
            hosts: Vec::new(),
            digest: Digest::default(),
            ends: Vec::new(),
            agenda: Agenda::default(),
            cuts: BTreeMap::new(),
            troubles: BTreeMap::new(),
            outputs: Vec::new(),
        }
    }

    pub fn add_host(&mut self, config: &Config, drift_ppm: i64) -> usize {
        let host = self.hosts.len();
        let identity =
            config.identity.clone().unwrap_or_else(|| Identity::from_seed(self.rng.random()));
        let life = 1_000_000_000_000 + self.now / 1000 + host as u64;
        let peer = Peer::new(config, identity, life, self.rng.random());
        self.hosts.push(Host::new(peer, config.room_tag(), self.now, drift_ppm));
        self.tell(host, Input::Reachable(vec![address_of(host)]));
        self.agenda.add(self.now, Happening::Discover(host));
        host
    }

    /// The latest run under this ID.
    pub fn host_of(&self, id: PlayerId) -> Option<usize> {
        self.hosts.iter().rposition(|host| host.id == id)
    }

    pub fn crash(&mut self, host: usize) {
        let host = &mut self.hosts[host];
        (host.status, host.since) = (Status::Gone, self.now);
        for end in std::mem::take(&mut host.ends).into_values() {
            self.ends[end].is_open = false;
            self.ends[end].unsent = Vec::new();
        }
    }

    pub fn pause(&mut self, host: usize, span: Micros, freeze: Freeze) {
        if self.hosts[host].is_running() {
            self.hosts[host].set_clock(self.now);
            (self.hosts[host].status, self.hosts[host].since) =
                (Status::Paused(freeze, Vec::new()), self.now);
            self.agenda.add(self.now + span, Happening::Resume(host));
        }
    }

    pub fn cut(&mut self, from: PlayerId, to: PlayerId) {
        *self.cuts.entry((from, to)).or_default() += 1;
    }

    /// Undoes one [`Self::cut`].
    pub fn heal(&mut self, from: PlayerId, to: PlayerId) {
        match self.cuts.get_mut(&(from, to)) {
            Some(count) if *count > 1 => return *count -= 1,
            Some(_) => drop(self.cuts.remove(&(from, to))),
            None => return,
        }
        // QUIC has backed off by now, and notices only at its next probe.
        let noticed = self.now + self.rng.random_range(0..LONG_STALL);
        self.note_trouble(from, to, noticed);
        let Some(&end) = self.host_of(from).and_then(|host| self.hosts[host].ends.get(&to)) else {
            return;
        };
        for cargo in std::mem::take(&mut self.ends[end].unsent) {
            let arrives = &mut self.ends[end].arrives[cargo.stream()];
            *arrives = noticed.max(*arrives);
            self.send(end, cargo);
        }
    }

    pub fn heal_all(&mut self) {
        while let Some((&(from, to), _)) = self.cuts.first_key_value() {
            self.heal(from, to);
        }
    }

    /// Whether two hosts have both run, with no cut or long stall between them, since then.
    pub fn has_worked_since(&self, pair: [usize; 2], since: Micros) -> bool {
        let [a, b] = pair.map(|host| self.hosts[host].id);
        pair.iter().all(|&host| self.hosts[host].is_running() && self.hosts[host].since <= since)
            && !self.is_cut(a, b)
            && !self.is_cut(b, a)
            && self.troubles.get(&(a.min(b), a.max(b))).is_none_or(|until| *until <= since)
    }

    pub fn advance_to(&mut self, time: Micros) {
        while let Some((at, happening)) = self.agenda.pop_until(time) {
            self.now = at;
            match happening {
                Happening::Wake(host) => self.wake(host),
                Happening::Discover(host) => self.discover(host),
                Happening::Resume(host) => self.resume(host),
                Happening::Connect(pair, took) => {
                    self.tell(pair[0], Input::Handshake(std::time::Duration::from_micros(took)));
                    self.connect(pair);
                }
                Happening::Arrive(end, cargo) => self.arrive(end, cargo),
            }
        }
        self.now = time;
    }

    /// Carries out what the game's calls have left in a host's protocol.
    pub fn flush(&mut self, host: usize) {
        self.run(host, |_, _| {});
    }

    fn tell(&mut self, host: usize, input: Input<'_>) {
        self.run(host, |peer, now| peer.handle(now, input));
    }

    fn run(&mut self, index: usize, act: impl FnOnce(&mut Peer, proto::Instant)) {
        let host = &mut self.hosts[index];
        if !host.is_running() {
            return;
        }
        host.set_clock(self.now);
        let mut peer = host.shared.peer();
        act(&mut peer, host.shared.now());
        let has_left = peer.has_left();
        let wake_at = self.now + host.real_span(micros(peer.next_wake() - host.shared.now())) + 1;
        if wake_at + 100 < host.wake_at {
            host.wake_at = wake_at;
            self.agenda.add(wake_at, Happening::Wake(index));
        }
        if !peer.has_output() && !has_left {
            return;
        }
        let mut outputs = std::mem::take(&mut self.outputs);
        outputs.extend(std::iter::from_fn(|| peer.poll_output()));
        drop(peer);
        for output in outputs.drain(..) {
            self.carry_out(index, output);
        }
        self.outputs = outputs;
        if has_left {
            self.ends_of(index).into_iter().for_each(|end| self.close(end));
            self.crash(index);
        }
    }

    fn ends_of(&self, host: usize) -> Vec<usize> {
        self.hosts[host].ends.values().copied().collect()
    }

    fn carry_out(&mut self, host: usize, output: Output) {
        let end_to = |world: &Self, id| world.hosts[host].ends.get(&id).copied();
        match output {
            Output::Send(to, _, bytes) => end_to(self, to)
                .into_iter()
                .for_each(|end| self.send(end, Cargo::Direct(bytes.clone()))),
            Output::Hangup(id) => end_to(self, id).into_iter().for_each(|end| self.close(end)),
            Output::Admit(id) => end_to(self, id).into_iter().for_each(|end| self.admit(end)),
            Output::Dial(id, Path::Quic, addresses) => {
                addresses.iter().filter_map(host_at).for_each(|to| self.dial(host, id, to))
            }
            Output::Dial(id, path, _) => self.tell(host, Input::NoAddress(id, path)),
            Output::Publish(topic, _, bytes) => {
                let mut ends = self.ends_of(host);
                ends.retain(|&end| self.ends[end].audience.has(topic));
                let dies = self.hosts[host].dies_in_mid_reap && proto::is_reap(&bytes);
                ends.truncate(if dies { ends.len() / 2 } else { ends.len() });
                ends.into_iter().for_each(|end| self.send(end, Cargo::Gossip(bytes.clone())));
                if dies {
                    self.crash(host);
                }
            }
            Output::Subscribe(topic) | Output::Unsubscribe(topic) => {
                self.hosts[host].topics.set(topic, matches!(output, Output::Subscribe(_)));
                for end in self.ends_of(host) {
                    self.send_subscriptions(end);
                }
            }
        }
    }

    fn is_cut(&self, from: PlayerId, to: PlayerId) -> bool {
        self.cuts.contains_key(&(from, to))
    }

    fn note_trouble(&mut self, a: PlayerId, b: PlayerId, until: Micros) {
        let noted = self.troubles.entry((a.min(b), a.max(b))).or_default();
        *noted = until.max(*noted);
    }

    fn wake(&mut self, host: usize) {
        if self.hosts[host].wake_at == self.now {
            self.hosts[host].wake_at = Micros::MAX;
            self.run(host, Peer::wake);
        }
    }

    /// Names the room's oldest player to a host that has never seen it on a link, or if that one is
    /// out of reach, the others. Discovery helps no further, so players that have met must mend a
    /// split by themselves.
    fn discover(&mut self, host: usize) {
        let Host { room, acquaintances, .. } = &self.hosts[host];
        let is_present =
            |other: &usize| self.hosts[*other].room == *room && !self.hosts[*other].is_gone();
        let mut present = (0..self.hosts.len()).filter(is_present).peekable();
        let is_enough = present.peek().is_some_and(|&oldest| self.can_connect([host, oldest]));
        let strangers: Vec<_> = present
            .take(if is_enough { 1 } else { usize::MAX })
            .filter(|other| *other != host && !acquaintances.contains_key(other))
            .collect();
        for other in strangers {
            let addresses = vec![address_of(other)];
            self.tell(host, Input::Found(self.hosts[other].id, addresses, Source::Discovery));
        }
        if !self.hosts[host].is_gone() {
            self.agenda.add(self.now + DISCOVERY_PERIOD, Happening::Discover(host));
        }
    }

    fn resume(&mut self, index: usize) {
        let host = &mut self.hosts[index];
        let Status::Paused(freeze, backlog) = &mut host.status else {
            return;
        };
        let backlog = std::mem::take(backlog);
        if *freeze == Freeze::Suspended {
            host.epoch += self.now - host.since;
        }
        (host.status, host.since) = (Status::Running, self.now);
        backlog.into_iter().for_each(|(end, cargo)| self.arrive(end, cargo));
        self.flush(index);
    }

    fn can_connect(&self, pair: [usize; 2]) -> bool {
        let [a, b] = pair.map(|host| &self.hosts[host]);
        a.is_running() && b.is_running() && !self.is_cut(a.id, b.id) && !self.is_cut(b.id, a.id)
    }

    fn dial(&mut self, from: usize, id: PlayerId, to: usize) {
        let handshake = self.conditions.handshake(&mut self.rng);
        if handshake > LONG_STALL + 3 * self.conditions.latency {
            self.note_trouble(self.hosts[from].id, id, self.now + handshake.min(DIAL_TIMEOUT));
        }
        if self.hosts.get(to).is_some_and(|host| host.id == id)
            && self.can_connect([from, to])
            && handshake < DIAL_TIMEOUT
        {
            self.agenda.add(self.now + handshake, Happening::Connect([from, to], handshake));
        } else {
            self.hosts[from].uploaded += FAILED_DIAL_BYTES;
        }
    }

    fn connect(&mut self, pair: [usize; 2]) {
        if !self.can_connect(pair) {
            return;
        }
        let ids = pair.map(|host| self.hosts[host].id);
        let old = [0, 1].map(|side| self.hosts[pair[side]].ends.get(&ids[1 - side]).copied());
        pair.iter().for_each(|&host| self.hosts[host].uploaded += HANDSHAKE_BYTES);
        if matches!(old, [Some(a), Some(b)] if a ^ 1 == b) {
            return;
        }
        let first = self.ends.len();
        self.ends.extend(pair.map(End::new));
        for side in [0, 1] {
            self.hosts[pair[side]].ends.insert(ids[1 - side], first + side);
        }
        for side in [0, 1] {
            match old[side] {
                None => self.tell(pair[side], Input::LinkUp(ids[1 - side], Route::Direct)),
                // To this side it is only a second connection to a peer that it already knows.
                Some(old) => {
                    self.ends[old].is_open = false;
                    self.ends[first + side].is_admitted = self.ends[old].is_admitted;
                }
            }
        }
    }

    fn admit(&mut self, end: usize) {
        self.ends[end].is_admitted = true;
        self.send_subscriptions(end);
        for cargo in std::mem::take(&mut self.ends[end].unread) {
            self.agenda.add(self.now, Happening::Arrive(end, cargo));
        }
    }

    fn send_subscriptions(&mut self, end: usize) {
        if self.ends[end].is_admitted {
            self.send(end, Cargo::Subscriptions(self.hosts[self.ends[end].host].topics));
        }
    }

    fn close(&mut self, end: usize) {
        // A close is sent once, and is not sent again if it is lost.
        if !self.conditions.loses(&mut self.rng) {
            self.send(end, Cargo::Close);
        }
        self.forget_end(end);
    }

    fn forget_end(&mut self, end: usize) -> PlayerId {
        let [host, other] = [end, end ^ 1].map(|end| self.ends[end].host);
        let id = self.hosts[other].id;
        self.ends[end] = End::closed(host);
        self.hosts[host].ends.remove(&id);
        id
    }

    fn send(&mut self, end: usize, cargo: Cargo) {
        let [from, to] = [end, end ^ 1].map(|end| self.ends[end].host);
        let ids = [from, to].map(|host| self.hosts[host].id);
        let cost = self.ends[end].cost_of_sending(self.now, &cargo);
        if self.is_cut(ids[0], ids[1]) {
            return self.ends[end].unsent.push(cargo);
        }
        let stall = self.conditions.stall(&mut self.rng);
        self.hosts[from].uploaded += cost * (1 + u64::from(stall > 0));
        if stall > LONG_STALL {
            self.note_trouble(ids[0], ids[1], self.now + stall);
        }
        let in_order = &mut self.ends[end].arrives[cargo.stream()];
        *in_order = (self.now + stall + self.conditions.flight(&mut self.rng)).max(*in_order);
        let mut at = *in_order;
        if matches!(cargo, Cargo::Gossip(_)) {
            if self.conditions.disorders(&mut self.rng) {
                let again = at + self.rng.random_range(0..DISORDER);
                self.agenda.add(again, Happening::Arrive(end ^ 1, cargo.clone()));
            }
            if self.conditions.disorders(&mut self.rng) {
                at += self.rng.random_range(0..DISORDER);
            }
        }
        self.agenda.add(at, Happening::Arrive(end ^ 1, cargo));
    }

    fn arrive(&mut self, index: usize, cargo: Cargo) {
        let from = self.ends[index ^ 1].host;
        let end = &mut self.ends[index];
        let host = end.host;
        if !end.is_open {
            return;
        }
        if let Status::Paused(_, backlog) = &mut self.hosts[host].status {
            return backlog.push((index, cargo));
        }
        if !end.is_admitted && matches!(cargo, Cargo::Gossip(_) | Cargo::Subscriptions(_)) {
            return end.unread.push(cargo);
        }
        self.hosts[host].uploaded += end.cost_of_receiving(self.now);
        self.hosts[from].last_heard = self.now;
        if !end.is_acquainted && matches!(cargo, Cargo::Gossip(_)) {
            end.is_acquainted = self.hosts[host].shared.peer().has_member(self.hosts[from].id);
            if end.is_acquainted {
                self.hosts[host].acquaintances.entry(from).or_insert(self.now);
            }
        }
        self.digest.add(&[self.now, index as u64], cargo.bytes());
        match cargo {
            Cargo::Subscriptions(topics) => end.audience = topics,
            Cargo::Direct(bytes) | Cargo::Gossip(bytes) => {
                self.tell(host, Input::Packet(self.hosts[from].id, &bytes))
            }
            Cargo::Close => {
                let id = self.forget_end(index);
                self.tell(host, Input::LinkDown(id));
            }
        }
    }
}
