//! What a scenario found, and the measures that it is made of.

use std::time::Duration;

use super::{Bot, Micros};
use crate::Room;

/// The verdict and the figures of one run. All of them are simulated.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Report {
    /// Whether every check held.
    pub ok: bool,
    /// The first few broken rules, each with when and how.
    pub violations: Vec<String>,
    /// Of every packet and event. The same scenario gives the same digest.
    pub digest: u64,
    /// How often a running player with a working link was dropped.
    pub false_reaps: u64,
    /// The median time from the tick that recorded a frame to a tick that showed it.
    pub delay_p50: Duration,
    /// The same, at the 99th percentile.
    pub delay_p99: Duration,
    /// Bytes a second that a player sends on average, with IP, UDP and QUIC headers.
    pub upload_mean: f64,
    /// The same, for the player that sends most.
    pub upload_max: f64,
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

/// FNV-1a, a word at a time: it only has to tell two runs apart.
#[derive(Clone, Copy)]
pub(super) struct Digest(pub u64);

impl Default for Digest {
    fn default() -> Self {
        Self(0xCBF2_9CE4_8422_2325)
    }
}

impl Digest {
    pub fn add(&mut self, numbers: &[u64], bytes: &[u8]) {
        let (words, rest) = bytes.as_chunks::<8>();
        let rest = rest.iter().fold(1, |word, &byte| word << 8 | u64::from(byte));
        for word in numbers
            .iter()
            .copied()
            .chain(words.iter().map(|word| u64::from_le_bytes(*word)))
            .chain([rest])
        {
            self.0 = (self.0.rotate_left(23) ^ word).wrapping_mul(0x0100_0000_01B3);
        }
    }
}

/// How many delays there were of each whole number of milliseconds, up to ten seconds.
pub(super) struct Delays(Vec<u64>);

impl Default for Delays {
    fn default() -> Self {
        Self(vec![0; 10_001])
    }
}

impl Delays {
    pub fn add(&mut self, delay: Micros) {
        let last = self.0.len() - 1;
        self.0[(delay as usize / 1000).min(last)] += 1;
    }

    pub fn percentile(&self, percent: u64) -> Duration {
        let wanted = (self.0.iter().sum::<u64>() * percent).div_ceil(100);
        let mut seen = 0;
        let millis = self.0.iter().position(|count| {
            seen += count;
            seen >= wanted
        });
        Duration::from_millis(millis.unwrap_or(0) as u64)
    }
}
