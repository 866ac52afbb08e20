//! How often a peer may make us do something: at a steady pace, with room for a burst.

use std::time::Duration;

use tokio::time::Instant;

#[derive(Clone, Copy)]
pub(super) struct Pace {
    pub every: Duration,
    pub burst: u32,
}

/// Holds the time by which all that was asked so far would be done, at the pace.
#[derive(Default)]
pub(super) struct Pacer(Option<Instant>);

impl Pacer {
    /// Counts this many more, and returns whether they are within the pace.
    pub fn allows(&mut self, pace: Pace, count: u32, now: Instant) -> bool {
        let done = self.0.map_or(now, |done| done.max(now)) + pace.every * count;
        let is_allowed = done <= now + pace.every * pace.burst;
        if is_allowed {
            self.0 = Some(done);
        }
        is_allowed
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_burst_passes_and_then_only_the_pace() {
        let pace = Pace { every: Duration::from_secs(1), burst: 3 };
        let (mut pacer, now) = (Pacer::default(), Instant::now());
        assert!(pacer.allows(pace, 3, now) && !pacer.allows(pace, 1, now));
        assert!(
            pacer.allows(pace, 1, now + pace.every) && !pacer.allows(pace, 1, now + pace.every)
        );
    }
}
