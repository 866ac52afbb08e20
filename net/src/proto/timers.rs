//! Every timer of the protocol, by name, with its deadline.

use super::instant::Instant;

/// Those that are due together fire in this order.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Timer {
    /// Measures how late we are woken.
    Health,
    /// A link may have been silent, or unintroduced, for too long.
    Link,
    /// Those who wait at the door are due to be told so again.
    Door,
    /// A link may have been quiet for long enough to be probed.
    Probe,
    /// A member may have faded, or be due for its reap or its timeout.
    Liveness,
    /// A member may need a helper, or a helper a new request.
    Forwarding,
    Ping,
    /// The clock is due for a step toward the others.
    Clock,
    /// A history may have to be started, or a dispute about one settled.
    History,
    /// We may have to narrow or widen the channels that we listen to.
    Channels,
    /// The uplink is due for a probe.
    Uplink,
    /// How often our frames leave is worked out again.
    Pace,
    /// A change to our profile waits to be published.
    Profile,
    /// The game may have stopped recording, so that we must beat for it.
    Heartbeat,
    /// A reliable message waits to be sent, or sent again.
    Resend,
    /// Each of these has something to send, to ask for or to look into.
    Tracks,
    Table,
    Blobs,
    Agreement,
    Organisers,
    /// The line may have time for a large answer.
    Bulk,
    /// Something that was only being remembered for a while has had its while.
    Expiry,
    Dial,
    /// We have waited long enough for our last messages.
    Leave,
}

impl Timer {
    pub const ALL: [Self; 24] = {
        use Timer::*;
        [
            Health, Link, Door, Probe, Liveness, Forwarding, Ping, Clock, History, Channels,
            Uplink, Pace, Profile, Heartbeat, Resend, Tracks, Table, Blobs, Agreement, Organisers,
            Bulk, Expiry, Dial, Leave,
        ]
    };
}

/// A deadline is the earliest at which its timer may have work. So a packet never has to move one:
/// the timer fires, finds nothing to do yet, and is set again.
pub(super) struct Timers {
    deadlines: [Option<Instant>; Timer::ALL.len()],
    /// It is asked for after every packet.
    earliest: Option<Instant>,
}

impl Timers {
    /// All are due at the start.
    pub fn new() -> Self {
        Self { deadlines: [Some(Instant::START); Timer::ALL.len()], earliest: Some(Instant::START) }
    }

    /// Has a timer fire at this time, unless it is set to fire earlier.
    pub fn set(&mut self, timer: Timer, at: Instant) {
        for deadline in [&mut self.deadlines[timer as usize], &mut self.earliest] {
            *deadline = Some(deadline.map_or(at, |set| set.min(at)));
        }
    }

    /// Clears a timer that is due, and returns its deadline.
    pub fn take_due(&mut self, timer: Timer, now: Instant) -> Option<Instant> {
        let due = self.deadlines[timer as usize].take_if(|deadline| *deadline <= now)?;
        self.earliest = self.deadlines.iter().flatten().min().copied();
        Some(due)
    }

    pub fn earliest(&self) -> Option<Instant> {
        self.earliest
    }
}
