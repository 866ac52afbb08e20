//! What a line does to packets: delay, jitter, loss, and the queue of a thin uplink.

use std::time::{Duration, Instant};

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use serde::{Deserialize, Serialize};

/// A modem drops what would wait longer than this.
const QUEUE: Duration = Duration::from_millis(200);

/// What happens to each packet between two players.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Line {
    pub one_way_ms: f64,
    /// Up to this much more or less, evenly.
    pub jitter_ms: f64,
    pub loss: f64,
    /// The loss comes in fades of this length, which take all that a player sends meanwhile.
    pub burst_ms: Option<f64>,
    /// Packets leave at this rate, through a drop-tail queue.
    pub uplink_kbit: Option<f64>,
}

impl Line {
    pub fn round_trip_ms(millis: f64) -> Self {
        Self { one_way_ms: millis / 2.0, ..Self::default() }
    }
}

/// One sender's use of a line.
pub struct Uplink {
    line: Line,
    rng: StdRng,
    /// When the last packet in the queue will have left.
    free_at: Instant,
    /// When the present or the next fade ends.
    fade_ends: Instant,
    /// All that it has been offered.
    pub bytes: u64,
}

impl Uplink {
    pub fn new(line: Line, seed: u64) -> Self {
        let now = Instant::now();
        Self { line, rng: StdRng::seed_from_u64(seed), free_at: now, fade_ends: now, bytes: 0 }
    }

    /// When a packet sent now arrives, if it does.
    pub fn carry(&mut self, now: Instant, bytes: usize) -> Option<Instant> {
        let Line { one_way_ms, jitter_ms, uplink_kbit, .. } = self.line;
        self.bytes += bytes as u64;
        if self.free_at - now > QUEUE {
            return None;
        }
        let sending_ms = uplink_kbit.map_or(0.0, |kbit| bytes as f64 * 8.0 / kbit);
        self.free_at = self.free_at.max(now) + millis(sending_ms);
        let flight = millis(one_way_ms + self.rng.random_range(-jitter_ms..=jitter_ms));
        (!self.loses(now)).then_some(self.free_at + flight)
    }

    fn loses(&mut self, now: Instant) -> bool {
        let Line { loss, burst_ms, .. } = self.line;
        let Some(burst_ms) = burst_ms else { return self.rng.random_bool(loss) };
        while self.fade_ends <= now {
            let mean_gap_ms = burst_ms * (1.0 - loss) / loss;
            self.fade_ends += millis(self.rng.random_range(0.0..2.0 * mean_gap_ms) + burst_ms);
        }
        self.fade_ends - now <= millis(burst_ms)
    }
}

fn millis(millis: f64) -> Duration {
    Duration::from_secs_f64(millis / 1e3)
}
