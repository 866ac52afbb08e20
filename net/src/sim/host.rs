//! One run of one player's program, with a clock of its own.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::Micros;
use super::link::{Cargo, Topics};
use crate::PlayerId;
use crate::driver::Driver;
use crate::proto::{Address, Instant, Peer};

/// What a host shares with its room.
pub(super) struct Shared {
    peer: Mutex<Peer>,
    /// Microseconds by the host's own clock.
    clock: AtomicU64,
}

impl Driver for Shared {
    fn peer(&self) -> MutexGuard<'_, Peer> {
        self.peer.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn now(&self) -> Instant {
        Instant::START + Duration::from_micros(self.clock.load(Ordering::Relaxed))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Freeze {
    /// SIGSTOP: its clock runs on.
    Stopped,
    /// A closed lid: its clock stops too.
    Suspended,
}

pub(super) enum Status {
    Running,
    /// With what has arrived since, and at which end.
    Paused(Freeze, Vec<(usize, Cargo)>),
    Gone,
}

pub(super) struct Host {
    pub id: PlayerId,
    pub room: [u8; 16],
    pub shared: Arc<Shared>,
    /// When its clock read zero. Later than its start, if it has been suspended.
    pub epoch: Micros,
    drift_ppm: i64,
    pub status: Status,
    /// When `status` last changed.
    pub since: Micros,
    /// Its end of its connection to each peer.
    pub ends: BTreeMap<PlayerId, usize>,
    pub topics: Topics,
    /// When it first saw each other host as a player, on a link.
    pub acquaintances: BTreeMap<usize, Micros>,
    pub wake_at: Micros,
    pub dies_in_mid_reap: bool,
    pub uploaded: u64,
    /// When one of its packets last arrived anywhere.
    pub last_heard: Micros,
}

impl Host {
    pub fn new(peer: Peer, room: [u8; 16], now: Micros, drift_ppm: i64) -> Self {
        Self {
            id: peer.id(),
            room,
            shared: Arc::new(Shared { peer: Mutex::new(peer), clock: AtomicU64::new(0) }),
            epoch: now,
            drift_ppm,
            status: Status::Running,
            since: now,
            ends: BTreeMap::new(),
            topics: Topics::default(),
            acquaintances: BTreeMap::new(),
            wake_at: Micros::MAX,
            dies_in_mid_reap: false,
            uploaded: 0,
            last_heard: now,
        }
    }

    pub fn is_running(&self) -> bool {
        matches!(self.status, Status::Running)
    }

    pub fn is_gone(&self) -> bool {
        matches!(self.status, Status::Gone)
    }

    pub fn set_clock(&self, now: Micros) {
        if self.is_running() {
            let elapsed = now - self.epoch;
            let drift = elapsed as i64 * self.drift_ppm / 1_000_000;
            self.shared.clock.store(elapsed.saturating_add_signed(drift), Ordering::Relaxed);
        }
    }

    /// How long a span of its own time really lasts.
    pub fn real_span(&self, own: Micros) -> Micros {
        own.saturating_add_signed(-(own as i64 * self.drift_ppm / 1_000_000))
    }
}

pub(super) fn address_of(host: usize) -> Address {
    // As long as an IPv4 QUIC multiaddr, so that records weigh what real ones do.
    Address([&(host as u64).to_be_bytes()[..], &[0; 3]].concat())
}

pub(super) fn host_at(address: &Address) -> Option<usize> {
    usize::try_from(u64::from_be_bytes(*address.0.first_chunk()?)).ok()
}
