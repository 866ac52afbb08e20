//! The one place where the game's thread and the network's meet: a protocol behind a lock.

use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::thread::{self, Thread};
use std::time::Duration;

use tokio::sync::Notify;
use tokio::sync::futures::Notified;

use super::guard::Refusals;
use crate::DropReason;
use crate::proto::{Input, Instant, Peer};

pub(super) struct Shared {
    peer: Mutex<Peer>,
    started: std::time::Instant,
    task: Notify,
    refusals: Refusals,
    /// The network's thread, once it has slept.
    sleeper: OnceLock<Thread>,
}

impl Shared {
    pub fn new(peer: Peer) -> Arc<Self> {
        let (started, (task, refusals, sleeper)) = (std::time::Instant::now(), Default::default());
        Arc::new(Self { peer: Mutex::new(peer), started, task, refusals, sleeper })
    }

    /// A connection's own task may refuse something without waking the network's loop, so those
    /// counts are collected here, before anyone can read them.
    pub fn peer(&self) -> MutexGuard<'_, Peer> {
        let mut peer = self.peer.lock().unwrap_or_else(PoisonError::into_inner);
        peer.count_drops(DropReason::Refused, self.refusals.take());
        peer
    }

    pub fn refusals(&self) -> Refusals {
        self.refusals.clone()
    }

    pub fn now(&self) -> Instant {
        Instant::START + self.started.elapsed()
    }

    pub fn input(&self, input: Input<'_>) {
        self.peer().handle(self.now(), input);
    }

    /// Wakes the network's thread, for something that the game has done.
    pub fn notify(&self) {
        self.task.notify_one();
        self.sleeper.get().into_iter().for_each(Thread::unpark);
    }

    pub fn notified(&self) -> Notified<'_> {
        self.task.notified()
    }

    /// Blocks the network's thread for this long, or until it is notified.
    pub fn sleep(&self, span: Duration) {
        if !span.is_zero() {
            self.sleeper.get_or_init(thread::current);
            thread::park_timeout(span);
        }
    }
}
