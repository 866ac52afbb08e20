//! What a room needs of whatever runs its protocol.

use std::sync::MutexGuard;
use std::time::Duration;
#[cfg(not(target_family = "wasm"))]
use std::time::UNIX_EPOCH;

#[cfg(target_family = "wasm")]
use web_time::UNIX_EPOCH;

use crate::find::servers::Servers;
use crate::proto::{Instant, Peer, Scope, Shared, WallTime};
use crate::{Invite, Reach};

pub(super) fn wall_time() -> WallTime {
    WallTime::since_unix_epoch(UNIX_EPOCH.elapsed().unwrap_or_default())
}

/// The defaults are those of a driver that is stepped by hand, and has no network.
pub(crate) trait Driver: Send + Sync {
    fn peer(&self) -> MutexGuard<'_, Peer>;

    fn now(&self) -> Instant;

    fn wall_time(&self) -> WallTime {
        wall_time()
    }

    /// The game has left output in the protocol, or has brought a timer forward.
    fn notify(&self) {}

    /// Holds the game's thread up for this long. `false` if nothing can have happened meanwhile.
    fn sleep(&self, _: Duration) -> bool {
        false
    }

    /// Where we listen, the best first.
    fn addresses(&self) -> Vec<String> {
        Vec::new()
    }

    fn invite(&self) -> Option<Invite> {
        None
    }

    /// `None` unless it meets through relays.
    fn servers(&self) -> Option<&Servers> {
        None
    }

    fn reach(&self) -> Option<Reach> {
        None
    }

    /// Whether it is still at work. It stops once the protocol has left.
    fn is_running(&self) -> bool {
        false
    }

    /// Dropping a driver waits for it to stop, unless this has been called.
    fn detach(&self) {}
}

impl dyn Driver + '_ {
    /// Changes the protocol, and has the driver send what that calls for.
    pub fn change<T>(&self, change: impl FnOnce(&mut Peer, Instant) -> T) -> T {
        let mut peer = self.peer();
        let next_wake = peer.next_wake();
        let result = change(&mut peer, self.now());
        if peer.has_output() || peer.has_left() || peer.next_wake() < next_wake {
            drop(peer);
            self.notify();
        }
        result
    }

    pub fn share<T>(&self, act: impl FnOnce(&mut Shared, &mut Scope<'_>) -> T) -> T {
        self.change(|peer, now| peer.share(now, act))
    }
}
