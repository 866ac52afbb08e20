//! The one place where the game's thread and the driver meet: a protocol behind a lock.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::thread::{self, Thread};
use std::time::Duration;

use tokio::sync::Notify;
use tokio::sync::futures::Notified;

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
    pub bell: Bell,
}

/// Rung by the game's side when it has left output for the driver.
#[derive(Default)]
pub(crate) struct Bell {
    task: Notify,
    napper: OnceLock<Thread>,
}

impl Bell {
    pub fn ring(&self) {
        self.task.notify_one();
        if let Some(thread) = self.napper.get() {
            thread.unpark();
        }
    }

    pub fn rung(&self) -> Notified<'_> {
        self.task.notified()
    }

    /// Blocks the driver's thread for this long, or until the bell is rung.
    pub fn nap(&self, length: Duration) {
        if !length.is_zero() {
            self.napper.get_or_init(thread::current);
            thread::park_timeout(length);
        }
    }
}

impl Shared {
    pub fn new(peer: Peer, time: TimeSource) -> Arc<Self> {
        Arc::new(Self { peer: Mutex::new(peer), time, bell: Bell::default() })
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
