//! A dial on its way to becoming a connection: flights of packets to and fro, each of which takes
//! its share of the uplink and of the CPU, and is sent again if it is lost.

use super::connection::{HEADER_BYTES, MTU};
use super::cpu::HANDSHAKE_COST;
use super::wires::Wires;
use crate::Route;
use crate::sim::{Micros, SECOND};

/// Before the round trip is known, QUIC sends a lost packet again after this.
const FIRST_TIMEOUT: Micros = SECOND;
/// The native driver's limits.
const QUIC_PATIENCE: Micros = 3 * SECOND;
const CIRCUIT_PATIENCE: Micros = 6 * SECOND;
const LONGEST_WAIT: Micros = 1_400_000;

/// A flight's bytes, and its receiver's work. The dialler sends the first.
type Flight = (u64, Micros);

/// The first is padded to a full packet, and the others hold a certificate each.
const QUIC: &[Flight] =
    &[(HEADER_BYTES + MTU, HANDSHAKE_COST / 2), (1300, HANDSHAKE_COST), (1300, HANDSHAKE_COST / 2)];
/// The request to the relay and its answer, then Noise's three messages.
const CIRCUIT: &[Flight] = &[
    (200, 0),
    (200, 0),
    (200, HANDSHAKE_COST / 2),
    (400, HANDSHAKE_COST),
    (400, HANDSHAKE_COST / 2),
];

pub(super) struct Handshake {
    /// The dialler, and whom it dials.
    pub hosts: [usize; 2],
    pub route: Route,
    pub began: Micros,
    /// Whether the first flight is sent again if it is lost.
    persists: bool,
    /// How many flights have got through, and how often the next has been lost.
    flights_done: usize,
    losses: u8,
    is_arriving: bool,
}

pub(super) enum Progress {
    ContinuesAt(Micros),
    Succeeded,
    Failed,
}

impl Handshake {
    pub fn new(now: Micros, hosts: [usize; 2], route: Route, persists: bool) -> Self {
        Self { hosts, route, began: now, persists, flights_done: 0, losses: 0, is_arriving: false }
    }

    /// Takes the next step. `is_running` says so of each of the two hosts.
    pub fn advance(&mut self, now: Micros, wires: &mut Wires, is_running: [bool; 2]) -> Progress {
        let (flights, patience) = match self.route {
            Route::Relay => (CIRCUIT, CIRCUIT_PATIENCE),
            _ => (QUIC, QUIC_PATIENCE),
        };
        let Some(&(bytes, cost)) = flights.get(self.flights_done) else {
            let is_done = is_running == [true; 2] && now < self.began + patience;
            return if is_done { Progress::Succeeded } else { Progress::Failed };
        };
        let [sender, receiver] = [0, 1].map(|side| (self.flights_done + side) % 2);
        let has_given_up = !self.persists && self.flights_done == 0 && self.losses > 0;
        if now >= self.began + patience || !is_running[sender] || has_given_up {
            return Progress::Failed;
        }
        let hosts = [self.hosts[sender], self.hosts[receiver]];
        let is_overdue = now >= self.began + LONGEST_WAIT;
        if (self.route, self.flights_done, self.is_arriving) == (Route::Direct, 0, true)
            && let Err(later) = wires.answer_handshake(now, hosts, is_overdue)
        {
            wires.note_stall(hosts, self.began, later);
            return if is_overdue { Progress::Failed } else { Progress::ContinuesAt(later) };
        }
        let has_way = is_running[receiver]
            && (self.route == Route::Relay || !wires.paths.needs_relay(wires.ids(hosts)));
        let step = match self.is_arriving {
            false => wires.carry(now, hosts, self.route, bytes).filter(|_| has_way),
            true => wires.receive(now, hosts[1], cost),
        };
        let next = step.unwrap_or_else(|| match self.flights_done {
            0 if self.route != Route::Relay => now + (FIRST_TIMEOUT << self.losses),
            _ => now + wires.timeout(now, hosts, self.route, self.losses),
        });
        (self.flights_done, self.losses, self.is_arriving) = match (step, self.is_arriving) {
            (Some(_), false) => (self.flights_done, self.losses, true),
            (Some(_), true) => (self.flights_done + 1, 0, false),
            (None, _) => (self.flights_done, self.losses + 1, false),
        };
        if has_way {
            let flown = self.flights_done as Micros + Micros::from(self.is_arriving);
            let due = self.began + flown * wires.longest_flight(hosts, self.route);
            wires.note_stall(hosts, due, next.min(self.began + patience));
        }
        Progress::ContinuesAt(next)
    }
}
