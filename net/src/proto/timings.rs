//! How long we wait for others, and how much we put off, given the room's size and our own health.
//! Signatures and handshakes cost far more than play, so trouble must always lead to fewer of them.

use std::time::Duration;

const fn millis(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

/// Whether so many players, ourselves included, are a crowd.
pub(crate) fn is_crowd(players: usize) -> bool {
    players > 16
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Timings {
    /// How often a still player is heard.
    pub heartbeat: Duration,
    /// Just over the longest that a healthy player is quiet, and just under [`Self::fade`].
    pub quiet: Duration,
    /// How long a member's link is quiet before we ask for a helper. In a crowd any late heartbeat
    /// would pass `quiet`, and forwarding them all would turn a moment's overload into a lasting one.
    pub seek_helper: Duration,
    /// How long a helper brings nothing before we ask others too. A new one takes two round trips to
    /// start, so this is as short as the heartbeat allows.
    pub replace_helper: Duration,
    /// The silence after which a member is shown faded, is reaped by the VIP, and is dropped anyway.
    pub fade: Duration,
    pub reap: Duration,
    pub timeout: Duration,
    /// A member's link that is this quiet is dead, whatever its transport thinks, and is dialled
    /// afresh. If an overload had a crowd redial, it would never end.
    pub link_silence: Duration,
    /// How many buffers wait to leave with the next. They then share packets, which are nearly all
    /// the cost.
    pub held_buffers: u8,
    /// How long an idle driver may sleep before it reads again. In a large room waking for each packet
    /// costs more than reading it.
    pub batching_delay: Duration,
    pub is_overloaded: bool,
    /// How often we measure how late we are woken.
    pub health_check: Duration,
}

impl Timings {
    /// `players` includes ourselves, and `overload` is the measure of our [health](super::health).
    pub fn new(players: usize, overload: u8) -> Self {
        let pick = |small, crowd| millis(if is_crowd(players) { crowd } else { small });
        Self {
            heartbeat: pick(500, 1070),
            quiet: millis(1300),
            seek_helper: pick(1300, 2000),
            replace_helper: pick(800, 1300),
            fade: millis(1500),
            reap: millis(3000),
            timeout: millis(5000),
            link_silence: pick(3000, 9000),
            held_buffers: if is_crowd(players) { overload } else { 0 },
            // Up to eight players send each frame at once, and their delay is worth the wakes. The
            // most is under a tick, so that playback seldom notices.
            batching_delay: millis(players.saturating_sub(8).min(25) as u64),
            is_overloaded: overload > 0,
            health_check: pick(250, 100),
        }
    }
}
