//! What our uplink carries. The limit is cut while packets queue, is held for a while, and then grows
//! for as long as more is wanted.

use std::time::Duration;

use crate::proto::instant::Instant;

/// Bytes a second. Below this a room can't be played, so it is no use to slow down further.
pub(super) const LEAST_LIMIT: u64 = 4000;
/// A gigabit a second. A limit that has grown past this holds nothing back, and is given up.
const GREATEST_LIMIT: u64 = 125_000_000;
/// What is left of a rate at which packets queued.
const CUT: f64 = 0.75;
/// What is left of a limit that the queue has outlasted, until it is empty. A few such cuts reach the
/// least limit, which shows whether the queue is ours at all.
const DRAIN: f64 = 0.5;
/// The same, while links are being made.
const TRIM: f64 = 0.9;
/// How long a limit is held before more is tried. It triples each time that more proves too much.
const FIRST_HOLD: Duration = Duration::from_secs(2);
const LONGEST_HOLD: Duration = Duration::from_secs(20);
/// What each second after the hold adds to the growth in a second, up to a doubling.
const ACCELERATION: f64 = 0.12;
/// A limit that has held nothing back for this long may be that of a line that we have left.
pub(super) const MEMORY: Duration = Duration::from_secs(60);

#[derive(Debug, Clone, Copy)]
pub(super) struct Capacity {
    /// Bytes a second.
    limit: f64,
    is_draining: bool,
    hold: Duration,
    /// For how long more has been wanted, since the last cut.
    wanted_for: Duration,
    cut_at: Instant,
}

impl Capacity {
    /// Packets have begun to queue while we offered so many bytes a second.
    pub fn cut(before: Option<Self>, now: Instant, offered: u64) -> Self {
        let rate = before.map_or(offered, |before| before.limit().min(offered));
        let hold = before.map_or(FIRST_HOLD, |before| before.next_hold());
        let (limit, wanted_for) = (rate as f64 * CUT, Duration::ZERO);
        Self { limit, is_draining: false, hold, wanted_for, cut_at: now }
    }

    /// Ends the growth, if any, at the first sign of a queue. That spares the line a full one.
    pub fn step_back(&mut self) {
        if self.wanted_for > self.hold && !self.hold.is_zero() {
            (self.hold, self.wanted_for) = (self.next_hold(), Duration::ZERO);
            self.limit *= CUT;
        }
    }

    fn next_hold(&self) -> Duration {
        let has_grown = self.wanted_for > self.hold;
        if has_grown { (self.hold * 3).clamp(FIRST_HOLD, LONGEST_HOLD) } else { self.hold }
    }

    /// The queue has outlasted the last cut, but handshakes are filling it, and they yield by themselves.
    pub fn trim(&mut self, now: Instant) {
        (self.limit, self.cut_at) = (self.limit * TRIM, now);
    }

    /// The queue has outlasted the last cut.
    pub fn drain(&mut self, now: Instant, offered: u64) {
        // What is offered far beyond the limit is being sent again, and will ebb by itself.
        if self.is_draining && self.is_kept_to(offered) {
            self.limit *= DRAIN;
        }
        (self.is_draining, self.cut_at) = (true, now);
    }

    /// The line carries less than the last limit at which the queue stood, and more than the present one.
    pub fn on_drained(&mut self) {
        if std::mem::take(&mut self.is_draining) {
            self.limit *= DRAIN.midpoint(1.0);
        }
    }

    /// More has been wanted for this long again, and nothing has queued.
    pub fn grow(&mut self, span: Duration) {
        self.wanted_for += span;
        let past_hold = self.wanted_for.saturating_sub(self.hold).as_secs_f64();
        self.limit =
            self.limit() as f64 * (1.0 + (ACCELERATION * past_hold).min(1.0) * span.as_secs_f64());
    }

    /// The line has carried so many bytes a second with no queue. If that is more than it did at the
    /// last cut, it has got better, and the limit grows at once.
    pub fn on_carried(&mut self, rate: f64) {
        if rate * CUT > self.limit() as f64 {
            (self.limit, self.hold) = (rate * CUT, self.hold.min(FIRST_HOLD));
            self.wanted_for = self.wanted_for.min(2 * self.hold);
        }
    }

    /// The queue may have been one for the CPU, so the limit is not held.
    pub fn doubt(&mut self) {
        self.hold = Duration::ZERO;
    }

    pub fn limit(&self) -> u64 {
        LEAST_LIMIT.max((self.limit * if self.is_draining { DRAIN } else { 1.0 }) as u64)
    }

    pub fn is_outgrown(&self) -> bool {
        self.limit() > GREATEST_LIMIT
    }

    pub fn cut_at(&self) -> Instant {
        self.cut_at
    }

    /// Whether we send as little as we can.
    pub fn is_spent(&self, offered: u64) -> bool {
        self.limit() == LEAST_LIMIT && self.is_kept_to(offered)
    }

    /// Heartbeats and acknowledgements are sent whatever the limit.
    fn is_kept_to(&self, offered: u64) -> bool {
        offered <= self.limit() * 3 / 2 + LEAST_LIMIT
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_limit_that_the_line_has_been_seen_to_exceed_is_not_held() {
        let mut capacity =
            Capacity { hold: LONGEST_HOLD, ..Capacity::cut(None, Instant::START, 8000) };
        capacity.on_carried(8000.0);
        capacity.grow(Duration::from_secs(3));
        assert_eq!(capacity.limit(), 6000);
        capacity.on_carried(12_000.0);
        assert_eq!(capacity.limit(), 9000);
        capacity.grow(Duration::from_secs(1));
        assert!(capacity.limit() > 10_000);
    }
}
