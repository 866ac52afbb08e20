//! Seeing the last messages out, and leaving without holding the game up.

use std::time::{Duration, Instant};

use crate::p2p::Worker;
use crate::{Room, Undelivered};

/// How often [`Room::flush`] looks: far below any round trip that is worth waiting for.
const FLUSH_POLL: Duration = Duration::from_millis(2);

/// A room that is being left, from [`Room::leave`]. Dropping this lets that go on in the background.
#[derive(Debug)]
pub struct Leaving(Option<Worker>);

impl<S> Room<S> {
    /// Waits until every message sent so far has reached its recipients, but no longer than
    /// `deadline`. With no time, or in the simulator, it only looks.
    ///
    /// # Errors
    /// If some have not arrived in time, or can't any more.
    pub fn flush(&mut self, deadline: Duration) -> Result<(), Undelivered> {
        let began = Instant::now();
        let waiting = || self.shared.peer().unacknowledged_count();
        while self.driver.is_some() && waiting() > 0 && began.elapsed() < deadline {
            std::thread::sleep(FLUSH_POLL);
        }
        let mut peer = self.shared.peer();
        match (peer.unacknowledged_count(), peer.take_lost_count()) {
            (0, 0) => Ok(()),
            (waiting, lost) => Err(Undelivered { waiting, lost }),
        }
    }

    /// Leaves as dropping the room does, but returns at once. If the program ends before that
    /// [is finished](Leaving::is_finished), the others see a crash.
    pub fn leave(mut self) -> Leaving {
        Leaving(self.driver.take().map(|driver| driver.into_worker().stopping()))
    }
}

impl Leaving {
    /// Whether the goodbye is out, and the sockets are closed.
    pub fn is_finished(&self) -> bool {
        !self.0.as_ref().is_some_and(Worker::is_running)
    }

    /// Waits until it is finished.
    pub fn wait(mut self) {
        self.0.take();
    }
}

impl Drop for Leaving {
    fn drop(&mut self) {
        self.0.take().into_iter().for_each(Worker::detach);
    }
}
