//! One run of one player's program, with a clock of its own.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Micros, micros};
use crate::driver::Driver;
use crate::proto::{Instant, Peer, WallTime};
use crate::{PlayerId, Room};

/// The Unix time in milliseconds at which every run begins.
pub(super) const FIRST_DAY: u64 = 1_000_000_000_000;

/// What a host shares with its room.
struct Shared {
    peer: Mutex<Peer>,
    /// Microseconds by the host's own clock.
    clock: AtomicU64,
    /// Milliseconds of Unix time.
    wall_clock: AtomicU64,
}

impl Driver for Shared {
    fn peer(&self) -> MutexGuard<'_, Peer> {
        self.peer.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn now(&self) -> Instant {
        Instant::START + Duration::from_micros(self.clock.load(Ordering::Relaxed))
    }

    fn wall_time(&self) -> WallTime {
        WallTime::since_unix_epoch(Duration::from_millis(self.wall_clock.load(Ordering::Relaxed)))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Freeze {
    /// SIGSTOP: its clock runs on.
    Stopped,
    /// A closed lid: its clock stops too.
    Suspended,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Status {
    Running,
    Paused(Freeze),
    Gone,
}

pub(super) struct Host {
    id: PlayerId,
    shared: Arc<Shared>,
    started: Micros,
    /// How long it has spent suspended.
    suspended: Micros,
    drift_ppm: i64,
    status: Status,
    since: Micros,
}

impl Host {
    pub fn start<S>(peer: Peer, now: Micros, drift_ppm: i64) -> (Self, Room<S>)
    where
        S: Serialize + DeserializeOwned + Clone,
    {
        let id = peer.id();
        let shared =
            Arc::new(Shared { peer: Mutex::new(peer), clock: 0.into(), wall_clock: 0.into() });
        let room = Room::over(shared.clone());
        let status = Status::Running;
        (Self { id, shared, started: now, suspended: 0, drift_ppm, status, since: now }, room)
    }

    pub fn id(&self) -> PlayerId {
        self.id
    }

    pub fn peer(&self) -> MutexGuard<'_, Peer> {
        self.shared.peer()
    }

    pub fn started(&self) -> Micros {
        self.started
    }

    /// When it last started, paused, resumed or went.
    pub fn since(&self) -> Micros {
        self.since
    }

    /// How long its clock has stood still, in all.
    pub fn suspended(&self) -> Micros {
        self.suspended
    }

    pub fn is_running(&self) -> bool {
        self.status == Status::Running
    }

    pub fn is_gone(&self) -> bool {
        self.status == Status::Gone
    }

    pub fn set_status(&mut self, now: Micros, status: Status) {
        if self.status == Status::Paused(Freeze::Suspended) {
            self.suspended += now - self.since;
        }
        (self.status, self.since) = (status, now);
    }

    /// Brings its clock up to this true time, and reads it.
    pub fn set_clock(&self, now: Micros) -> Instant {
        if self.is_running() {
            let elapsed = now - self.started - self.suspended;
            let drift = elapsed as i64 * self.drift_ppm / 1_000_000;
            self.shared.clock.store(elapsed.saturating_add_signed(drift), Ordering::Relaxed);
        }
        self.shared.now()
    }

    pub fn set_wall_clock(&self, millis: u64) {
        self.shared.wall_clock.store(millis, Ordering::Relaxed);
    }

    /// How long a span of its own time really lasts.
    pub fn real_span(&self, own: Duration) -> Micros {
        let own = micros(own);
        own.saturating_add_signed(-(own as i64).saturating_mul(self.drift_ppm) / 1_000_000)
    }
}
