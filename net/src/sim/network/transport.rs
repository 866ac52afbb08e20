//! Connections between hosts: how they are made, carry packets, recover from loss, and close.

use std::collections::{BTreeMap, VecDeque};

use super::congestion::Congestion;
use super::connection::{Acknowledgements, HEADER_BYTES, Message, Packet, Receiver, Sender};
use super::cpu::{ACK_COST, MESSAGE_COST, PACKET_COST};
use super::handshake::{Handshake, Progress};
use super::paths::{Conditions, Direction};
use super::wires::{ACK_DELAY, Resources, Wires};
use crate::proto::Losses;
use crate::sim::agenda::Agenda;
use crate::sim::{Micros, SECOND};
use crate::{PlayerId, Route};

/// How long the native driver gives a goodbye to leave, before it closes every connection.
const GOODBYE_FLUSH: Micros = 100_000;
/// The most by which a packet that comes twice, or out of order, is late.
const DISORDER: Micros = 200_000;

/// What a host is told of another.
pub(in crate::sim) enum Notification {
    /// There is a new connection. If it `replaces` one, that was to the same player.
    Connected {
        route: Route,
        replaces: Option<Route>,
    },
    /// The connection goes on by a direct route.
    Upgraded,
    Closed,
    /// A QUIC handshake that this host began has succeeded, and took this long.
    Handshake(Micros),
    Received(Message),
    Losses(Losses),
}

/// Each but the first and last names an end.
enum Task {
    Handshake(Box<Handshake>),
    Transmit(usize),
    Recover(usize),
    ReportLosses(usize),
    Arrive(usize, Packet),
    Read(usize, Packet),
    ReadClose(usize),
    Straggle(usize, Message),
    CloseAll(usize),
}

enum Process {
    Running,
    /// With what has been put off until it resumes.
    Paused(Vec<Task>),
    /// Its goodbye is on its way.
    Leaving,
    Dead,
}

struct Endpoint {
    process: Process,
    /// Its end of its connection to each player.
    ends: BTreeMap<PlayerId, usize>,
    /// On its direct connections.
    ack_delay: Micros,
}

/// The two ends of a connection have indices that differ only in the lowest bit.
struct End {
    host: usize,
    route: Route,
    /// `None` once this end has closed.
    streams: Option<Box<Streams>>,
    /// When the last packet that it has sent arrives. Its close does not overtake that.
    last_arrival: Micros,
}

#[derive(Default)]
struct Streams {
    sender: Sender,
    receiver: Receiver,
    acknowledgements: Acknowledgements,
    congestion: Congestion,
    /// Whether a transmission is on its way.
    is_due: bool,
    /// When it last sent a packet, and how long after the one before.
    last_sent: (Micros, Micros),
    /// Since the last report.
    losses: Losses,
}

pub(in crate::sim) struct Transport {
    pub wires: Wires,
    /// By host.
    endpoints: Vec<Endpoint>,
    ends: Vec<End>,
    agenda: Agenda<Task>,
    /// Ends that have had something to send since the last flush.
    written: Vec<usize>,
    /// For whom, and about whom.
    notifications: VecDeque<([usize; 2], Notification)>,
    messages: Vec<Message>,
}

impl Transport {
    pub fn new(seed: u64, conditions: Conditions, resources: Resources) -> Self {
        let (endpoints, ends, agenda, written, notifications, messages) = Default::default();
        let wires = Wires::new(seed, conditions, resources);
        Self { wires, endpoints, ends, agenda, written, notifications, messages }
    }

    pub fn add_host(&mut self, id: PlayerId) {
        self.wires.add_host(id);
        self.endpoints.push(Endpoint {
            process: Process::Running,
            ends: BTreeMap::new(),
            ack_delay: ACK_DELAY,
        });
    }

    pub fn set_ack_delay(&mut self, host: usize, delay: Micros) {
        self.endpoints[host].ack_delay = delay;
    }

    pub fn pause(&mut self, host: usize) {
        self.endpoints[host].process = Process::Paused(Vec::new());
    }

    pub fn resume(&mut self, now: Micros, host: usize) {
        let process = std::mem::replace(&mut self.endpoints[host].process, Process::Running);
        if let Process::Paused(tasks) = process {
            tasks.into_iter().for_each(|task| self.agenda.add(now, task));
        }
    }

    /// What it has written may still get through, for a moment. Then it closes every connection.
    pub fn leave(&mut self, now: Micros, host: usize) {
        self.endpoints[host].process = Process::Leaving;
        let done = self.wires.work(now, host, 0);
        self.agenda.add(done + GOODBYE_FLUSH, Task::CloseAll(host));
    }

    /// What is on the wire arrives. Nothing else does, and nobody is told.
    pub fn kill(&mut self, now: Micros, host: usize) {
        self.flush(now);
        self.endpoints[host].process = Process::Dead;
        for end in std::mem::take(&mut self.endpoints[host].ends).into_values() {
            self.ends[end].streams = None;
        }
    }

    pub fn dial(&mut self, now: Micros, hosts: [usize; 2], route: Route, persists: bool) {
        self.agenda
            .add(now, Task::Handshake(Box::new(Handshake::new(now, hosts, route, persists))));
    }

    /// Sends, unless there is no connection or it has this many bytes waiting. Returns `false` in
    /// the second case. Call [`Self::flush`] afterwards.
    pub fn send(
        &mut self,
        now: Micros,
        host: usize,
        to: PlayerId,
        message: Message,
        limit: u64,
    ) -> bool {
        let Some(&end) = self.endpoints[host].ends.get(&to) else { return true };
        let is_cut = self.wires.paths.is_cut(self.wires.ids(self.hosts(end)));
        let End { streams: Some(streams), route, .. } = &mut self.ends[end] else { return true };
        let message = match message {
            Message::Datagram(bytes) if *route != Route::Direct => Message::Direct(bytes),
            Message::Datagram(bytes) if is_cut => {
                self.wires.upload(now, host, HEADER_BYTES + bytes.len() as u64);
                return true;
            }
            message => message,
        };
        let is_datagram = matches!(message, Message::Datagram(_));
        if !is_datagram && streams.sender.backlog(now) >= limit {
            return false;
        }
        if (is_datagram || !streams.sender.has_unsent())
            && !std::mem::replace(&mut streams.is_due, true)
        {
            self.written.push(end);
        }
        streams.sender.write(now, message, *route);
        true
    }

    /// Makes packets of what has been written. While they wait for the CPU, more can join them.
    pub fn flush(&mut self, now: Micros) {
        let mut written = std::mem::take(&mut self.written);
        for end in written.drain(..) {
            match self.wires.work(now, self.ends[end].host, PACKET_COST) {
                ready if ready > now => self.agenda.add(ready, Task::Transmit(end)),
                _ => self.transmit(now, end),
            }
        }
        self.written = written;
    }

    /// As in QUIC, whatever has not got through by now never will.
    pub fn close(&mut self, now: Micros, host: usize, to: PlayerId) {
        if let Some(end) = self.endpoints[host].ends.remove(&to) {
            self.ends[end].streams = None;
            let hosts = self.hosts(end);
            self.notifications.retain(|(about, _)| *about != hosts);
            self.send_close(now, end);
        }
    }

    /// Undoes one cut.
    pub fn heal(&mut self, now: Micros, direction: Direction, sender: Option<usize>) {
        let noticed = self.wires.heal(now, direction);
        let end = sender.and_then(|host| self.endpoints[host].ends.get(&direction[1]));
        if let Some((noticed, &end)) = noticed.zip(end) {
            self.agenda.add(noticed, Task::Transmit(end));
        }
    }

    pub fn next_due(&self) -> Option<Micros> {
        self.agenda.next_due()
    }

    pub fn next_notification(&mut self) -> Option<([usize; 2], Notification)> {
        self.notifications.pop_front()
    }

    /// Does the next thing that is due by now.
    pub fn step(&mut self, now: Micros) {
        let Some((_, task)) = self.agenda.pop_until(now) else { return };
        if let Task::Transmit(end)
        | Task::Recover(end)
        | Task::ReportLosses(end)
        | Task::Arrive(end, _)
        | Task::Read(end, _)
        | Task::ReadClose(end)
        | Task::Straggle(end, _) = task
            && let Process::Paused(put_off) = &mut self.endpoints[self.ends[end].host].process
        {
            return put_off.push(task);
        }
        match task {
            Task::Handshake(handshake) => self.shake(now, handshake),
            Task::Transmit(end) => self.transmit(now, end),
            Task::Recover(end) => self.recover(now, end),
            Task::ReportLosses(end) => {
                if let End { streams: Some(streams), route: Route::Direct, .. } =
                    &mut self.ends[end]
                {
                    let losses = std::mem::take(&mut streams.losses);
                    self.notify(end, Notification::Losses(losses));
                }
            }
            Task::Arrive(end, packet) => self.arrive(now, end, packet),
            Task::Read(end, packet) => self.read(now, end, packet),
            Task::ReadClose(end) if self.ends[end].streams.take().is_some() => {
                let hosts = self.hosts(end);
                self.endpoints[hosts[0]].ends.remove(&self.wires.ids(hosts)[1]);
                self.notify(end, Notification::Closed);
            }
            Task::Straggle(end, message) if self.ends[end].streams.is_some() => {
                self.notify(end, Notification::Received(message));
            }
            Task::CloseAll(host) => {
                while let Some((&to, _)) = self.endpoints[host].ends.first_key_value() {
                    self.close(now, host, to);
                }
                self.kill(now, host);
            }
            Task::ReadClose(_) | Task::Straggle(..) => {}
        }
    }

    /// This end's host, and the other's.
    fn hosts(&self, end: usize) -> [usize; 2] {
        [end, end ^ 1].map(|end| self.ends[end].host)
    }

    fn ack_delay(&self, end: usize) -> Micros {
        let End { host, route, .. } = self.ends[end];
        if route == Route::Direct { self.endpoints[host].ack_delay } else { ACK_DELAY }
    }

    fn notify(&mut self, end: usize, notification: Notification) {
        self.notifications.push_back((self.hosts(end), notification));
    }

    fn shake(&mut self, now: Micros, mut handshake: Box<Handshake>) {
        let Handshake { hosts, route, began, .. } = *handshake;
        let is_running = hosts.map(|host| matches!(self.endpoints[host].process, Process::Running));
        match handshake.advance(now, &mut self.wires, is_running) {
            Progress::ContinuesAt(at) => self.agenda.add(at, Task::Handshake(handshake)),
            Progress::Succeeded => {
                if route == Route::Direct {
                    self.notifications.push_back((hosts, Notification::Handshake(now - began)));
                }
                self.connect(now, hosts, route);
            }
            Progress::Failed => {}
        }
    }

    fn connect(&mut self, now: Micros, hosts: [usize; 2], route: Route) {
        let ids = self.wires.ids(hosts);
        let old = [0, 1].map(|side| self.endpoints[hosts[side]].ends.get(&ids[1 - side]).copied());
        // Of two connections between the same two hosts, the driver keeps the better.
        if let [Some(a), Some(b)] = old
            && a ^ 1 == b
        {
            if (self.ends[a].route, route) == (Route::Relay, Route::Direct) {
                for end in [a, b] {
                    self.ends[end].route = route;
                    self.notify(end, Notification::Upgraded);
                }
            }
            return;
        }
        let first = self.ends.len();
        for host in hosts {
            let mut streams = Box::<Streams>::default();
            streams.sender.open_streams(now);
            streams.is_due = true;
            self.written.push(self.ends.len());
            self.ends.push(End { host, route, streams: Some(streams), last_arrival: now });
        }
        for side in [0, 1] {
            self.endpoints[hosts[side]].ends.insert(ids[1 - side], first + side);
            let replaces = old[side].map(|old| {
                self.ends[old].streams = None;
                self.ends[old].route
            });
            self.notify(first + side, Notification::Connected { route, replaces });
        }
        // A hole punch, for a pair that only happened to meet through the relay.
        if route == Route::Relay && !self.wires.paths.needs_relay(ids) {
            self.dial(now, hosts, Route::Direct, true);
        }
    }

    fn transmit(&mut self, now: Micros, end: usize) {
        let (hosts, route) = (self.hosts(end), self.ends[end].route);
        self.ends[end].streams.iter_mut().for_each(|streams| streams.is_due = false);
        // Probing a cut would only cost time to simulate. The healing starts this again.
        if self.wires.paths.is_cut(self.wires.ids(hosts)) {
            return;
        }
        let mut paid = PACKET_COST;
        while let Some(streams) = &mut self.ends[end].streams
            && streams.sender.has_unsent()
        {
            let timeout = |losses| self.wires.timeout(now, hosts, route, losses);
            if let Some(later) = streams.congestion.blocks_until(now, timeout) {
                self.wires.note_stall(hosts, streams.sender.waiting_since(now), later);
                return self.agenda.add(later, Task::Transmit(end));
            }
            let (packet, bytes) = streams.sender.next_packet();
            self.wires.note_stall(hosts, packet.written().unwrap_or(now), now);
            let acknowledgement = streams.acknowledgements.on_send(now);
            let bytes = bytes + acknowledgement;
            self.wires.work(now, hosts[0], cost_of(&packet) - std::mem::take(&mut paid));
            if acknowledgement == Acknowledgements::ALONE {
                charge_for_ack(&mut self.wires, now, hosts);
            }
            streams.last_sent = (now, now - streams.last_sent.0);
            streams.losses.sent += 1;
            // After a timeout QUIC sends two probes.
            let copies = if packet.losses() > 0 { 2 } else { 1 };
            let send = |_| {
                streams.congestion.on_send(bytes);
                self.wires.carry(now, hosts, route, bytes)
            };
            match (0..copies).find_map(send) {
                Some(at) => {
                    streams.congestion.on_success();
                    self.ends[end].last_arrival = at.max(self.ends[end].last_arrival);
                    self.agenda.add(at, Task::Arrive(end ^ 1, packet));
                }
                None => self.lose(now, end, packet),
            }
        }
    }

    fn lose(&mut self, now: Micros, end: usize, packet: Packet) {
        let hosts = self.hosts(end);
        let ack_delay = self.ack_delay(end ^ 1);
        let End { streams: Some(streams), route, .. } = &mut self.ends[end] else { return };
        streams.losses.lost += 1;
        if streams.losses.lost == 1 {
            self.agenda.add(now + SECOND, Task::ReportLosses(end));
        }
        let Some(written) = packet.written() else { return };
        // The gap shows with our next packet, or else when the acknowledgement is overdue.
        let noticed = now + ack_delay.min(streams.last_sent.1).saturating_sub(ACK_DELAY);
        let [known, again] = [0, packet.losses()]
            .map(|losses| noticed + self.wires.timeout(now, hosts, *route, losses));
        self.wires.note_stall(hosts, written, again);
        streams.congestion.on_loss(known, packet.losses() > 0);
        streams.sender.lose(packet, known);
        self.agenda.add(again, Task::Recover(end));
    }

    fn recover(&mut self, now: Micros, end: usize) {
        let Some(streams) = &mut self.ends[end].streams else { return };
        let was_idle = !streams.sender.has_unsent();
        streams.sender.recover(now);
        if was_idle && streams.sender.has_unsent() && !std::mem::replace(&mut streams.is_due, true)
        {
            self.written.push(end);
        }
    }

    fn arrive(&mut self, now: Micros, end: usize, packet: Packet) {
        let host = self.ends[end].host;
        if !self.wires.counts_cpu(now, host) {
            return self.read(now, end, packet);
        }
        match self.wires.receive(now, host, cost_of(&packet)) {
            Some(at) => {
                self.wires.note_stall(self.hosts(end), now, at);
                self.agenda.add(at, Task::Read(end, packet));
            }
            None => self.lose(now, end ^ 1, packet),
        }
    }

    fn read(&mut self, now: Micros, end: usize, packet: Packet) {
        let (hosts @ [host, _], ack_delay) = (self.hosts(end), self.ack_delay(end));
        let Some(streams) = &mut self.ends[end].streams else {
            // QUIC answers a packet on a closed connection by closing it again.
            if !matches!(self.endpoints[host].process, Process::Dead) {
                self.send_close(now, end);
            }
            return;
        };
        let mut messages = std::mem::take(&mut self.messages);
        streams.receiver.read(packet, &mut messages);
        if streams.acknowledgements.on_receive(now, ack_delay) {
            self.wires.upload(now, host, Acknowledgements::ALONE);
            charge_for_ack(&mut self.wires, now, hosts);
        }
        for message in messages.drain(..) {
            let may_straggle = matches!(message, Message::Gossip(_));
            let [is_repeated, is_late] =
                [(); 2].map(|()| may_straggle && self.wires.is_disordered());
            for _ in 0..u8::from(is_repeated) + u8::from(is_late) {
                let at = now + self.wires.random_span(DISORDER);
                self.agenda.add(at, Task::Straggle(end, message.clone()));
            }
            if !is_late {
                self.notify(end, Notification::Received(message));
            }
        }
        self.messages = messages;
    }

    fn send_close(&mut self, now: Micros, end: usize) {
        let End { route, last_arrival, .. } = self.ends[end];
        if let Some(at) = self.wires.carry(now, self.hosts(end), route, HEADER_BYTES) {
            self.agenda.add(at.max(last_arrival), Task::ReadClose(end ^ 1));
        }
    }
}

fn charge_for_ack(wires: &mut Wires, now: Micros, hosts: [usize; 2]) {
    hosts.into_iter().for_each(|host| _ = wires.work(now, host, ACK_COST));
}

fn cost_of(packet: &Packet) -> Micros {
    PACKET_COST + MESSAGE_COST * packet.segment_count()
}
