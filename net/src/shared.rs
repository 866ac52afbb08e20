//! The one place where the game's thread and the driver meet: a protocol behind a lock.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::sync::Notify;

use crate::proto::{Instant, Peer};

/// Where the protocol's time comes from.
pub(crate) enum TimeSource {
    Since(std::time::Instant),
    /// Microseconds, set by the simulator.
    Virtual(Arc<AtomicU64>),
}

pub(crate) struct Shared {
    peer: Mutex<Peer>,
    time: TimeSource,
    /// Rung by the game's side when it has left output for the driver.
    pub wake: Notify,
}

impl Shared {
    pub fn new(peer: Peer, time: TimeSource) -> Arc<Self> {
        Arc::new(Self { peer: Mutex::new(peer), time, wake: Notify::new() })
    }

    pub fn peer(&self) -> MutexGuard<'_, Peer> {
        self.peer.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn now(&self) -> Instant {
        Instant::START
            + match &self.time {
                TimeSource::Since(start) => start.elapsed(),
                TimeSource::Virtual(micros) => {
                    Duration::from_micros(micros.load(Ordering::Relaxed))
                }
            }
    }
}
