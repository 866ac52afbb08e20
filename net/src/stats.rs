//! What a roster and a network panel show.

use std::sync::Arc;
use std::time::Duration;

use crate::{CHANNELS, PlayerId, Route};

/// One line of the [roster](crate::Room::roster).
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Member {
    /// Who.
    pub id: PlayerId,
    /// Its name, free of control characters.
    pub name: Arc<str>,
    /// Whether this is us.
    pub is_me: bool,
    /// Whether it has the lowest live ID.
    pub is_vip: bool,
    /// Whether it has been silent for 1.5 s.
    pub is_faded: bool,
    /// How its packets reach us; `None` for ourselves.
    pub route: Option<Route>,
    /// The latest round trip to it, if there is a connection.
    pub round_trip: Option<Duration>,
    /// How many of its frames wait to be shown.
    pub buffered_frames: usize,
}

/// Totals since joining.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// Position buffers published on each channel.
    pub buffers_by_channel: [u64; CHANNELS],
    /// Position buffers received from other players.
    pub buffers_received: u64,
    /// Packets dropped for being malformed, forged or too many, and entries lost to a full queue.
    pub dropped: u64,
    /// Peers shut out for misbehaving.
    pub banned: u64,
    /// Bytes sent, counting each recipient, without the transport's headers.
    pub bytes_sent: u64,
    /// Bytes received, without the transport's headers.
    pub bytes_received: u64,
    /// Frames of other players that playback has shown.
    pub frames_shown: u64,
    /// Ticks at which a moving player in view had no frame to show.
    pub dry_ticks: u64,
}
