//! The simulator's driver. It runs each host's protocol on the model of the network, as the native
//! driver runs it on libp2p, and stands in for discovery.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::agenda::Agenda;
use super::alarm::{Alarm, Ring};
use super::digest::Digest;
use super::discovery::{self, Discovery};
use super::host::{FIRST_DAY, Freeze, Host, Status};
use super::links::Links;
use super::network::{
    Conditions, Direction, Message, Notification, Resources, SIGNING_COST, Transport,
    VERIFYING_COST, Wires,
};
#[cfg(test)]
use super::tampering::{At, Tampering};
use super::{Micros, addresses, micros, signatures};
use crate::proto::wire::Packet;
use crate::proto::{
    self, Address, Breadth, Delivery, Input, Instant, Output, Path, Peer, Source, Topic,
};
use crate::{Config, DropReason, Identity, PlayerId, Room, Route};

/// What the native driver lets wait for a peer: QUIC's window for a stream, and its own queue.
const MAX_BACKLOG: u64 = (32 + 256) * 1024;
/// The last of that is kept for reliable packets.
const RESERVED_BACKLOG: u64 = 64 * 1024;
/// No signed packet is shorter than its author's key and its signature.
const SHORTEST_SIGNED: usize = 32 + 64;

enum Task {
    Wake(usize),
    Discover(usize),
    Resume(usize),
}

/// What the driver keeps for one host.
#[derive(Default)]
struct DriverState {
    links: Links,
    alarm: Alarm,
    /// When one of its packets last arrived anywhere.
    last_heard: Micros,
    dies_in_mid_reap: bool,
    /// Hosts with one number are on one LAN.
    lan: u8,
}

pub(super) struct World {
    now: Micros,
    rng: StdRng,
    hosts: Vec<Host>,
    /// By host.
    drivers: Vec<DriverState>,
    discovery: Discovery,
    latest_hosts: BTreeMap<PlayerId, usize>,
    transport: Transport,
    agenda: Agenda<Task>,
    /// Gossip that an admission has let through: for whom, and from whom.
    admitted: VecDeque<([usize; 2], Message)>,
    pub digest: Digest,
    #[cfg(test)]
    pub tampering: Tampering,
}

impl World {
    pub fn new(seed: u64, conditions: Conditions, resources: Resources) -> Self {
        Self {
            now: 0,
            rng: StdRng::seed_from_u64(seed),
            hosts: Vec::new(),
            drivers: Vec::new(),
            discovery: Discovery::default(),
            latest_hosts: BTreeMap::new(),
            transport: Transport::new(seed, conditions, resources),
            agenda: Agenda::default(),
            admitted: VecDeque::new(),
            digest: Digest::default(),
            #[cfg(test)]
            tampering: Tampering::default(),
        }
    }

    pub fn now(&self) -> Micros {
        self.now
    }

    /// In the order of their arrival.
    pub fn hosts(&self) -> &[Host] {
        &self.hosts
    }

    /// The latest run under this ID.
    pub fn host_of(&self, id: PlayerId) -> Option<usize> {
        self.latest_hosts.get(&id).copied()
    }

    pub fn wires(&self) -> &Wires {
        &self.transport.wires
    }

    pub fn wires_mut(&mut self) -> &mut Wires {
        &mut self.transport.wires
    }

    /// For each player who has not gone.
    pub fn link_counts(&self) -> Vec<usize> {
        let present = self.hosts.iter().zip(&self.drivers).filter(|(host, _)| !host.is_gone());
        present.map(|(_, driver)| driver.links.admitted().len()).collect()
    }

    pub fn last_heard(&self, host: usize) -> Micros {
        self.drivers[host].last_heard
    }

    /// Until when a host's timers last waited long for the CPU.
    pub fn late_until(&self, host: usize) -> Micros {
        self.drivers[host].alarm.late_until()
    }

    /// When a host first saw another as a player, on a link.
    pub fn met(&self, host: usize, other: usize) -> Option<Micros> {
        self.discovery.met(host, other)
    }

    pub fn new_identity(&mut self) -> Identity {
        Identity::from_seed(self.rng.random())
    }

    pub fn add_host<S>(&mut self, config: &Config, drift_ppm: i64) -> Room<S>
    where
        S: Serialize + DeserializeOwned + Clone,
    {
        let index = self.hosts.len();
        let identity = config.identity.clone().unwrap_or_else(|| self.new_identity());
        let incarnation = FIRST_DAY + self.now / 1000 + index as u64;
        let mut peer = Peer::new(config, identity, incarnation, self.rng.random());
        peer.set_signatures(signatures::HASHES);
        let (host, room) = Host::start(peer, self.now, drift_ppm);
        self.latest_hosts.insert(host.id(), index);
        self.transport.add_host(host.id());
        self.hosts.push(host);
        self.drivers.push(DriverState::default());
        self.discovery.add_host(config.room_tag());
        self.tell(index, Input::Reachable(self.addresses_of(index)));
        self.agenda.add(self.now, Task::Discover(index));
        room
    }

    pub fn crash(&mut self, host: usize) {
        if !self.hosts[host].is_gone() {
            self.hosts[host].set_status(self.now, Status::Gone);
        }
        self.transport.kill(self.now, host);
    }

    /// Has a host crash when it has told half the room of its next reap, or no longer.
    pub fn set_dies_in_mid_reap(&mut self, host: usize, dies: bool) {
        self.drivers[host].dies_in_mid_reap = dies;
    }

    pub fn dies_in_mid_reap(&self, host: usize) -> bool {
        self.drivers[host].dies_in_mid_reap
    }

    /// Call it before the host has met anyone.
    #[cfg(test)]
    pub fn set_lan(&mut self, host: usize, lan: u8) {
        self.drivers[host].lan = lan;
    }

    pub fn pause(&mut self, host: usize, span: Micros, freeze: Freeze) {
        if self.hosts[host].is_running() {
            self.set_clock(host);
            self.hosts[host].set_status(self.now, Status::Paused(freeze));
            self.transport.pause(host);
            self.agenda.add(self.now.saturating_add(span), Task::Resume(host));
        }
    }

    /// Undoes one cut.
    pub fn heal(&mut self, direction: Direction) {
        self.transport.heal(self.now, direction, self.host_of(direction[0]));
    }

    pub fn heal_all(&mut self) {
        while let Some(direction) = self.wires().paths.first_cut() {
            self.heal(direction);
        }
    }

    pub fn advance_to(&mut self, time: Micros) {
        loop {
            let own = self.agenda.next_due().unwrap_or(Micros::MAX);
            if let Some(at) = self.transport.next_due().filter(|&at| at <= own.min(time)) {
                self.now = at;
                self.transport.step(at);
            } else if let Some((at, task)) = self.agenda.pop_until(time) {
                self.now = at;
                self.perform(task);
            } else {
                return self.now = time;
            }
            self.settle();
        }
    }

    /// Carries out what the game's calls have left in a host's protocol.
    pub fn flush(&mut self, host: usize) {
        self.run(host, |_, _| {});
        self.settle();
    }

    /// Call it before the game's calls, which read the clock.
    pub fn set_clock(&self, host: usize) -> Instant {
        let (now, wall) = (self.now, FIRST_DAY + self.now / 1000);
        #[cfg(test)]
        let wall = wall.saturating_add_signed((self.tampering.wall_clock_error)(At { host, now }));
        self.hosts[host].set_wall_clock(wall);
        #[cfg(test)]
        let now = now.saturating_add_signed((self.tampering.clock_error)(At { host, now }));
        self.hosts[host].set_clock(now)
    }

    pub fn set_clocks(&self) {
        (0..self.hosts.len()).for_each(|host| _ = self.set_clock(host));
    }

    fn perform(&mut self, task: Task) {
        match task {
            Task::Wake(host) => self.wake(host),
            Task::Discover(host) if !self.hosts[host].is_gone() => self.discover(host),
            Task::Resume(host) if !self.hosts[host].is_gone() => {
                self.hosts[host].set_status(self.now, Status::Running);
                self.transport.resume(self.now, host);
                self.run(host, |_, _| {});
            }
            Task::Discover(_) | Task::Resume(_) => {}
        }
    }

    /// Hands the hosts all that the network has for them, and sends what they answer.
    fn settle(&mut self) {
        loop {
            if let Some((hosts, message)) = self.admitted.pop_front() {
                self.receive(hosts, message);
            } else if let Some((hosts, notification)) = self.transport.next_notification() {
                self.notify(hosts, notification);
            } else {
                return self.transport.flush(self.now);
            }
        }
    }

    fn notify(&mut self, [host, other]: [usize; 2], notification: Notification) {
        let id = self.hosts[other].id();
        match notification {
            Notification::Received(message) => self.receive([host, other], message),
            Notification::Connected { route, replaces } => {
                if self.drivers[host].links.open(id) {
                    self.send_subscriptions(host, [id]);
                }
                match replaces {
                    None => self.tell(host, Input::LinkUp(id, route)),
                    Some(old) if old != route => self.tell(host, Input::Rerouted(id, route)),
                    Some(_) => {}
                }
                if self.drivers[host].lan == self.drivers[other].lan {
                    self.tell(host, Input::OnLan(id));
                }
                self.tell(host, Input::Lane(id, route == Route::Direct));
            }
            Notification::Upgraded => {
                self.tell(host, Input::Rerouted(id, Route::Direct));
                self.tell(host, Input::Lane(id, true));
            }
            Notification::Losses(losses) => self.tell(host, Input::Losses(id, losses)),
            Notification::Closed => {
                self.drivers[host].links.close(id);
                self.tell(host, Input::LinkDown(id));
            }
            Notification::Handshake(took) => {
                self.tell(host, Input::Handshake(Duration::from_micros(took)))
            }
        }
    }

    fn receive(&mut self, [host, from]: [usize; 2], message: Message) {
        let id = self.hosts[from].id();
        let Some(bytes) = self.drivers[host].links.receive(id, message) else { return };
        #[cfg(test)]
        let Some(bytes) = self.tampering.receive(At { host, now: self.now }, from, bytes) else {
            return;
        };
        self.drivers[from].last_heard = self.now;
        self.digest.add(&[self.now, host as u64, from as u64], &bytes);
        self.charge_for_signatures(host, &bytes, VERIFYING_COST);
        self.tell(host, Input::Packet(id, &bytes));
        if self.met(host, from).is_none() && self.hosts[host].peer().has_member(id) {
            self.discovery.note_meeting(self.now, host, from);
        }
    }

    fn charge_for_signatures(&mut self, host: usize, bytes: &[u8], cost: Micros) {
        if bytes.len() >= SHORTEST_SIGNED
            && self.wires().counts_cpu(self.now, host)
            && let Some(Packet::Signed(_)) = Packet::decode(bytes)
        {
            self.transport.wires.work(self.now, host, cost);
        }
    }

    fn wake(&mut self, host: usize) {
        let free = self.transport.wires.work(self.now, host, 0);
        match self.drivers[host].alarm.ring(self.now, free) {
            #[cfg(test)]
            _ if (self.tampering.stops_timers)(At { host, now: self.now }) => {}
            Ring::Now => {
                let uploaded = Input::Uploaded(self.wires().uploaded(host));
                self.run(host, |peer, now| {
                    peer.handle(now, uploaded);
                    peer.wake(now);
                });
            }
            Ring::Later(at) => self.agenda.add(at, Task::Wake(host)),
            Ring::Never => {}
        }
    }

    fn tell(&mut self, host: usize, input: Input<'_>) {
        self.run(host, |peer, now| peer.handle(now, input));
    }

    fn run(&mut self, host: usize, act: impl FnOnce(&mut Peer, Instant)) {
        if !self.hosts[host].is_running() {
            return;
        }
        let now = self.set_clock(host);
        let mut peer = self.hosts[host].peer();
        act(&mut peer, now);
        // The lock is not held while an output is carried out, which may call for an input.
        while let Some(output) = peer.poll_output() {
            drop(peer);
            self.carry_out(host, output);
            peer = self.hosts[host].peer();
        }
        let wait = (!peer.has_left()).then(|| peer.next_wake() - now);
        drop(peer);
        match wait {
            Some(wait) => self.set_alarm(host, wait),
            None if self.hosts[host].is_gone() => {}
            None => {
                self.hosts[host].set_status(self.now, Status::Gone);
                self.transport.leave(self.now, host);
            }
        }
    }

    fn set_alarm(&mut self, host: usize, wait: Duration) {
        // A microsecond more, so that rounding never wakes it before its time.
        let at = self.now.saturating_add(self.hosts[host].real_span(wait) + 1);
        if self.drivers[host].alarm.bring_forward(at) {
            self.agenda.add(at, Task::Wake(host));
        }
    }

    fn carry_out(&mut self, host: usize, output: Output) {
        match output {
            Output::Send(to, delivery, bytes) => {
                self.charge_for_signatures(host, &bytes, SIGNING_COST);
                let is_datagram = delivery.is_quic_datagram();
                let message =
                    if is_datagram { Message::Datagram(bytes) } else { Message::Direct(bytes) };
                self.send(host, to, delivery, message);
            }
            Output::Publish(topic, delivery, bytes) => self.publish(host, topic, delivery, bytes),
            Output::Dial(id, path, addresses, breadth) => {
                self.dial(host, id, path, &addresses, breadth)
            }
            Output::Punch(_) => unreachable!("the simulator has no DHT, and lists no address"),
            Output::Signal { .. } => {}
            Output::HandshakeGap(gap) => self.transport.wires.set_handshake_gap(host, micros(gap)),
            Output::AckDelay(delay) => self.transport.set_ack_delay(host, micros(delay)),
            Output::Admit(id) => {
                let unread = self.drivers[host].links.admit(id);
                let hosts = self.host_of(id).map(|from| [host, from]);
                self.admitted
                    .extend(unread.into_iter().filter_map(|message| Some((hosts?, message))));
                self.send_subscriptions(host, [id]);
            }
            Output::Hangup(id) => {
                self.drivers[host].links.close(id);
                self.transport.close(self.now, host, id);
            }
            Output::Subscribe(topic) | Output::Unsubscribe(topic) => {
                self.drivers[host].links.subscribe(topic, matches!(output, Output::Subscribe(_)));
                self.send_subscriptions(host, self.drivers[host].links.admitted());
            }
        }
    }

    fn send(&mut self, host: usize, to: PlayerId, delivery: Delivery, message: Message) {
        let limit = MAX_BACKLOG - if delivery.is_expendable() { RESERVED_BACKLOG } else { 0 };
        if !self.transport.send(self.now, host, to, message, limit) {
            self.hosts[host].peer().count_drops(DropReason::QueueFull, 1);
        }
    }

    fn publish(&mut self, host: usize, topic: Topic, delivery: Delivery, bytes: Arc<[u8]>) {
        let mut audience = self.drivers[host].links.audience(topic);
        let dies = self.drivers[host].dies_in_mid_reap && proto::is_reap(&bytes);
        audience.truncate(if dies { audience.len() / 2 } else { audience.len() });
        for to in audience {
            self.send(host, to, delivery, Message::Gossip(bytes.clone()));
        }
        if dies {
            self.crash(host);
        }
    }

    fn send_subscriptions(&mut self, host: usize, to: impl IntoIterator<Item = PlayerId>) {
        for to in to {
            self.transport.send(
                self.now,
                host,
                to,
                self.drivers[host].links.subscriptions(),
                u64::MAX,
            );
        }
    }

    fn dial(
        &mut self,
        host: usize,
        id: PlayerId,
        path: Path,
        addresses: &[Address],
        breadth: Breadth,
    ) {
        let targets = breadth.pick(addresses::hosts_at(addresses, path));
        if targets.is_empty() {
            self.tell(host, Input::NoAddress(id, path));
        }
        let route = if path == Path::Relay { Route::Relay } else { Route::Direct };
        for to in targets {
            if self.hosts.get(to).is_some_and(|host| host.id() == id) {
                self.transport.dial(self.now, [host, to], route, breadth == Breadth::All);
            }
        }
    }

    fn addresses_of(&self, host: usize) -> Vec<Address> {
        addresses::of_host(host, self.wires().paths.conditions().relayed > 0.0)
    }

    /// Tells all the others of a host at one moment, as its first multicast does.
    #[cfg(test)]
    pub fn announce(&mut self, host: usize, source: Source) {
        let (id, addresses) = (self.hosts[host].id(), self.addresses_of(host));
        for other in (0..self.hosts.len()).filter(|other| *other != host) {
            self.tell(other, Input::Found(id, addresses.clone(), source));
        }
    }

    fn discover(&mut self, host: usize) {
        for other in self.discovery.find(host, &self.hosts, self.wires()) {
            let (id, addresses) = (self.hosts[other].id(), self.addresses_of(other));
            self.tell(host, Input::Found(id, addresses, Source::Discovery));
        }
        self.agenda.add(self.now + discovery::PERIOD, Task::Discover(host));
    }
}
