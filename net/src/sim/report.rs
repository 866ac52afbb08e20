//! What a scenario found.

use std::time::Duration;

use super::bot::Bot;
use crate::Room;

/// The verdict and the figures of one run. All of them are simulated.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Report {
    /// How many players the room began with.
    pub peers: usize,
    /// Whether every check held.
    pub ok: bool,
    /// The first few broken rules, each with when and how.
    pub violations: Vec<String>,
    /// Of every packet and event. The same scenario gives the same digest.
    pub digest: u64,
    /// How often a running player with a working link was dropped, or rejoined for no cause.
    pub false_reaps: u64,
    /// How often any player was dropped without a goodbye, rightly or not, by any other.
    pub drops: u64,
    /// The median time from the tick that recorded a frame to a tick that showed it.
    pub delay_p50: Duration,
    /// The same, at the 99th percentile.
    pub delay_p99: Duration,
    /// Bytes a second that a player sends on average, with IP, UDP and QUIC headers. What a full
    /// uplink drops is counted too.
    pub upload_mean: f64,
    /// The same, for the player that sends most.
    pub upload_max: f64,
    /// The links that a player has at the end, on average.
    pub links_mean: f64,
    /// The same, for the player that has most.
    pub links_max: usize,
    /// The share of ticks at which a moving player in view had no frame to show.
    pub dry_share: f64,
    /// All the virtual time that passed, gathering and settling included.
    pub simulated: Duration,
}

/// The end of a [`Scenario::play`](super::Scenario::play).
#[non_exhaustive]
pub struct Outcome<B: Bot> {
    /// What the protocol's own checks found.
    pub report: Report,
    /// The players still in the room, for the game's own checks.
    pub survivors: Vec<(B, Room<B::State>)>,
}
