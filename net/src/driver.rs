//! What a room needs of whatever runs its protocol: libp2p on a thread of its own, a browser, or the
//! simulator.

use std::sync::MutexGuard;
use std::time::Duration;

use crate::proto::{Instant, Peer};
use crate::{Invite, Reach};

/// The defaults are those of a driver that is stepped by hand, and has no network.
pub(crate) trait Driver: Send + Sync {
    fn peer(&self) -> MutexGuard<'_, Peer>;

    fn now(&self) -> Instant;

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

    fn code(&self) -> Option<Invite> {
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
