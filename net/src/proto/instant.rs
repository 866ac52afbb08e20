//! The protocol's own time, and rates measured in it. Nothing here reads a clock.

use std::ops::{Add, Sub};
use std::time::Duration;

/// Microseconds since the peer started.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Instant(u64);

impl Instant {
    pub const START: Self = Self(0);

    pub fn micros(self) -> u64 {
        self.0
    }

    pub fn earlier_by(self, span: Duration) -> Self {
        Self(self.0.saturating_sub(span.as_micros() as u64))
    }

    /// The next after this one, even if this is one.
    pub fn next_multiple_of(self, span: Duration) -> Self {
        Self((self.0 + 1).next_multiple_of(span.as_micros() as u64))
    }
}

impl Add<Duration> for Instant {
    type Output = Self;

    fn add(self, span: Duration) -> Self {
        Self(self.0 + span.as_micros() as u64)
    }
}

/// Zero if `earlier` is later.
impl Sub for Instant {
    type Output = Duration;

    fn sub(self, earlier: Self) -> Duration {
        Duration::from_micros(self.0.saturating_sub(earlier.0))
    }
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Rate {
    pub per_second: u64,
    pub burst: u64,
}

impl Rate {
    fn micros_for(self, cost: u64) -> u64 {
        cost * 1_000_000 / self.per_second
    }
}

/// A token bucket that starts full, kept as the moment when it will be full again.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Budget(Instant);

impl Budget {
    /// Takes `cost` tokens if there are that many.
    pub fn spend(&mut self, now: Instant, rate: Rate, cost: u64) -> bool {
        let full_at = self.0.max(now).0 + rate.micros_for(cost);
        let affordable = full_at <= now.0 + rate.micros_for(rate.burst);
        if affordable {
            self.0 = Instant(full_at);
        }
        affordable
    }

    /// Takes `cost` tokens, and leaves a debt if there are fewer.
    pub fn overspend(&mut self, now: Instant, rate: Rate, cost: u64) {
        self.0 = Instant(self.0.max(now).0 + rate.micros_for(cost));
    }

    pub fn affords(mut self, now: Instant, rate: Rate, cost: u64) -> bool {
        self.spend(now, rate, cost)
    }

    pub fn refund(&mut self, rate: Rate, cost: u64) {
        self.0 = Instant(self.0.0.saturating_sub(rate.micros_for(cost)));
    }
}

/// Lets something happen at once, and then no more often than a period.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Cooldown(Instant);

impl Cooldown {
    pub fn ends(self) -> Instant {
        self.0
    }

    pub fn is_ready(&mut self, now: Instant, period: Duration) -> bool {
        let ready = now >= self.0;
        if ready {
            self.0 = now + period;
        }
        ready
    }
}

/// What a machine takes the date and time to be. It may be years out.
#[derive(Debug, Clone, Copy)]
pub(crate) struct WallTime(u64);

impl WallTime {
    /// Thousands of years, and far short of what would overflow.
    const LATEST: u64 = 1 << 48;

    pub fn since_unix_epoch(span: Duration) -> Self {
        Self(span.as_millis().min(Self::LATEST.into()) as u64)
    }

    pub fn millis(self) -> u64 {
        self.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_budget_gives_its_burst_and_then_its_rate() {
        let rate = Rate { per_second: 10, burst: 5 };
        let mut budget = Budget::default();
        let mut granted = |millis| {
            let now = Instant::START + Duration::from_millis(millis);
            (0..100).filter(|_| budget.spend(now, rate, 1)).count()
        };
        assert_eq!([granted(0), granted(300), granted(60_000)], [5, 3, 5]);
    }
}
