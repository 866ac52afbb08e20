//! What a datagram goes through: its sender's uplink, the path, and its receiver's socket. It also
//! keeps what the referee needs to know: when each pair was last cut or held up.

use std::collections::BTreeMap;

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use super::bottleneck::Bottleneck;
use super::cpu::Cpu;
use super::paths::{Conditions, Direction, Paths};
use crate::sim::{Micros, SECOND};
use crate::{PlayerId, Route};

/// A link whose packets are held up for this long is not a working link.
const LONG_STALL: Micros = SECOND;
/// QUIC's acknowledgement waits this long for a packet to ride on, unless it is told otherwise.
pub(super) const ACK_DELAY: Micros = 25_000;
/// The handshakes that the native driver answers at once, and the longest that one keeps its place.
const ANSWERS_AT_ONCE: Micros = 3;
const ANSWER_HOLD: Micros = 300_000;
/// QUIC doubles its timeout at each try. A link is given up long before it has done so this often.
const MAX_BACKOFF: u8 = 8;

/// What the hosts have to work with. `None` is no limit.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(in crate::sim) struct Resources {
    /// For each.
    pub uplink_kbit: Option<u32>,
    /// Between them.
    pub cores: Option<f64>,
}

/// What one host has for a while, in place of its usual resources.
#[derive(Debug, Clone, Copy)]
pub(in crate::sim) enum Shortage {
    UplinkKbit(u32),
    /// Of one core.
    CpuShare(f64),
}

impl Resources {
    /// These limits, and `other`'s where these have none.
    pub fn or(self, other: Self) -> Self {
        Self {
            uplink_kbit: self.uplink_kbit.or(other.uplink_kbit),
            cores: self.cores.or(other.cores),
        }
    }
}

struct Machine {
    id: PlayerId,
    uplink: Bottleneck,
    /// A rate that it is held to, and until when.
    shortage: (u32, Micros),
    /// Bytes offered to the uplink, whether or not it had room for them.
    uploaded: u64,
    /// The least time between its answers to handshakes, and when it last gave one.
    handshake_gap: Micros,
    answered_at: Micros,
}

pub(in crate::sim) struct Wires {
    pub paths: Paths,
    rng: StdRng,
    uplink_kbit: Option<u32>,
    cpu: Cpu,
    /// By host.
    machines: Vec<Machine>,
    /// For each pair, lower ID first, until when it was last cut or held up.
    troubles: BTreeMap<Direction, Micros>,
}

impl Wires {
    pub(super) fn new(seed: u64, conditions: Conditions, resources: Resources) -> Self {
        Self {
            paths: Paths::new(seed, conditions),
            rng: StdRng::seed_from_u64(!seed),
            uplink_kbit: resources.uplink_kbit,
            cpu: Cpu::new(resources.cores),
            machines: Vec::new(),
            troubles: BTreeMap::new(),
        }
    }

    pub(super) fn add_host(&mut self, id: PlayerId) {
        self.machines.push(Machine {
            id,
            uplink: Bottleneck::default(),
            shortage: (0, 0),
            uploaded: 0,
            handshake_gap: 0,
            answered_at: 0,
        });
        self.cpu.add_host();
    }

    pub fn set_shortage(&mut self, host: usize, shortage: Shortage, until: Micros) {
        match shortage {
            Shortage::UplinkKbit(rate) => self.machines[host].shortage = (rate, until),
            Shortage::CpuShare(share) => self.cpu.set_shortage(host, share, until),
        }
    }

    pub fn set_handshake_gap(&mut self, host: usize, gap: Micros) {
        self.machines[host].handshake_gap = gap;
    }

    /// Has the second host answer the first's handshake now, or says when to ask again. It has only a
    /// few under way at once, unless this one `is_overdue`.
    pub(super) fn answer_handshake(
        &mut self,
        now: Micros,
        hosts: [usize; 2],
        is_overdue: bool,
    ) -> Result<(), Micros> {
        let takes =
            self.work(now, hosts[1], 0) - now + 2 * self.longest_flight(hosts, Route::Direct);
        let Machine { handshake_gap, answered_at, uplink, .. } = &mut self.machines[hosts[1]];
        let turn = (takes + uplink.backlog(now)).min(ANSWER_HOLD) / ANSWERS_AT_ONCE;
        let due = *answered_at + (*handshake_gap).max(if is_overdue { 0 } else { turn });
        if now < due {
            return Err(due);
        }
        *answered_at = now;
        Ok(())
    }

    pub fn uploaded(&self, host: usize) -> u64 {
        self.machines[host].uploaded
    }

    pub fn counts_cpu(&self, now: Micros, host: usize) -> bool {
        self.cpu.is_limited(now, host)
    }

    /// When a host will have done this much work, after all that it has waiting.
    pub fn work(&mut self, now: Micros, host: usize, cost: Micros) -> Micros {
        self.cpu.work(now, host, cost)
    }

    /// When a host will have read a datagram that has come, unless its socket is full.
    pub(super) fn receive(&mut self, now: Micros, host: usize, cost: Micros) -> Option<Micros> {
        self.cpu.receive(now, host, cost)
    }

    pub(super) fn ids(&self, hosts: [usize; 2]) -> Direction {
        hosts.map(|host| self.machines[host].id)
    }

    /// When the bytes have left the host, unless its uplink drops them.
    pub(super) fn upload(&mut self, now: Micros, host: usize, bytes: u64) -> Option<Micros> {
        let Machine { uplink, shortage: (scarce, until), uploaded, .. } = &mut self.machines[host];
        *uploaded += bytes;
        let rate = if now < *until { Some(*scarce) } else { self.uplink_kbit };
        rate.map_or(Some(now), |rate| uplink.pass(now, bytes, rate))
    }

    /// When a datagram arrives, unless it is lost.
    pub(super) fn carry(
        &mut self,
        now: Micros,
        hosts: [usize; 2],
        route: Route,
        bytes: u64,
    ) -> Option<Micros> {
        let left = self.upload(now, hosts[0], bytes)?;
        self.paths.cross(left, self.ids(hosts), route, bytes, &mut self.rng)
    }

    /// How long QUIC waits before it sends a packet again, after this many earlier losses of it.
    pub(super) fn timeout(
        &self,
        now: Micros,
        hosts: [usize; 2],
        route: Route,
        losses: u8,
    ) -> Micros {
        let one_way = |hosts: [usize; 2]| {
            self.longest_flight(hosts, route) + self.machines[hosts[0]].uplink.backlog(now)
        };
        (one_way(hosts) + one_way([hosts[1], hosts[0]]) + ACK_DELAY) << losses.min(MAX_BACKOFF)
    }

    /// With no loss and no queue.
    pub(super) fn longest_flight(&self, hosts: [usize; 2], route: Route) -> Micros {
        let path = self.paths.path(self.ids(hosts), route);
        path.delay + path.jitter
    }

    pub(super) fn is_disordered(&mut self) -> bool {
        let share = self.paths.conditions().disorder;
        share > 0.0 && self.rng.random_bool(share)
    }

    pub(super) fn random_span(&mut self, longest: Micros) -> Micros {
        self.rng.random_range(0..longest)
    }

    /// Undoes one cut. If that was the last, returns when the sender notices: QUIC has backed off
    /// by now, and finds out only at its next probe.
    pub(super) fn heal(&mut self, now: Micros, direction: Direction) -> Option<Micros> {
        let noticed = self.paths.heal(direction).then(|| now + self.random_span(LONG_STALL))?;
        self.note_trouble(direction, noticed);
        Some(noticed)
    }

    /// Something that should have got on by `due` is held up until `until`.
    pub(super) fn note_stall(&mut self, hosts: [usize; 2], due: Micros, until: Micros) {
        if until >= due + LONG_STALL {
            self.note_trouble(self.ids(hosts), until);
        }
    }

    fn note_trouble(&mut self, [a, b]: Direction, until: Micros) {
        let noted = self.troubles.entry([a.min(b), a.max(b)]).or_default();
        *noted = until.max(*noted);
    }

    pub fn is_cut_either_way(&self, hosts: [usize; 2]) -> bool {
        let [a, b] = self.ids(hosts);
        self.paths.is_cut([a, b]) || self.paths.is_cut([b, a])
    }

    /// Whether there has been no cut, and no long stall, between two hosts since then.
    pub fn is_clear_since(&self, hosts: [usize; 2], since: Micros) -> bool {
        let [a, b] = self.ids(hosts);
        !self.is_cut_either_way(hosts)
            && self.troubles.get(&[a.min(b), a.max(b)]).is_none_or(|until| *until <= since)
    }
}
