//! What our uplink carries. The limit is cut while packets queue, is held for a while, and then grows
//! for as long as more is wanted.

use std::time::Duration;

use crate::proto::instant::Instant;

/// Bytes a second. Below this a room can't be played, so it is no use to slow down further.
pub(super) const LEAST_LIMIT: u64 = 4000;
/// What is left of the rate at which packets queued: enough less to empty a queue within a second.
const CUT: f64 = 0.8;
/// How long a limit is held before more is tried. It doubles each time that more proves too much.
const FIRST_HOLD: Duration = Duration::from_secs(3);
const LONGEST_HOLD: Duration = Duration::from_secs(24);
/// The growth in a second while the limit is held, and what each second after that adds to it.
const SLOW_GROWTH: f64 = 0.005;
const ACCELERATION: f64 = 0.15;
/// A limit that has held nothing back for this long may be that of a line that we have left.
pub(super) const MEMORY: Duration = Duration::from_secs(60);

#[derive(Debug, Clone, Copy)]
pub(super) struct Capacity {
    /// Bytes a second.
    limit: f64,
    hold: Duration,
    /// For how long more has been wanted, since the last cut.
    wanted_for: Duration,
    pub cut_at: Instant,
}

impl Capacity {
    /// Packets have queued while we offered so many bytes a second, of which this share arrived.
    pub fn cut(before: Option<Self>, now: Instant, offered: u64, arrived: f64) -> Self {
        let carried = offered as f64 * arrived.clamp(0.2, 1.0);
        let rate = before.map_or(carried, |before| before.limit.min(carried));
        let hold = match before {
            None => FIRST_HOLD,
            Some(it) if it.wanted_for > it.hold => (it.hold * 2).clamp(FIRST_HOLD, LONGEST_HOLD),
            Some(it) => it.hold,
        };
        // What is offered far beyond the limit is being sent again, and will ebb by itself.
        let limit = (rate * CUT).max(rate.min(carried / 2.0)).max(LEAST_LIMIT as f64);
        Self { limit, hold, wanted_for: Duration::ZERO, cut_at: now }
    }

    /// More has been wanted for this long again, and nothing has queued.
    pub fn grow(&mut self, span: Duration) {
        self.wanted_for += span;
        let past_hold = self.wanted_for.saturating_sub(self.hold).as_secs_f64();
        self.limit *= 1.0 + (SLOW_GROWTH + ACCELERATION * past_hold).min(1.0) * span.as_secs_f64();
    }

    /// The queue may have been one for the CPU, so the limit is not held.
    pub fn doubt(&mut self) {
        self.hold = Duration::ZERO;
    }

    pub fn limit(&self) -> u64 {
        self.limit as u64
    }

    pub fn is_least(&self) -> bool {
        self.limit() <= LEAST_LIMIT
    }
}
