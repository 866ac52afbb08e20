//! A line of limited rate behind a drop-tail queue, as in a home modem.

use crate::LinkConditions;
use crate::sim::{Micros, micros};

#[derive(Default)]
pub(super) struct Bottleneck {
    busy_until: Micros,
}

impl Bottleneck {
    /// When the packet has left the line, or `None` if the queue is full.
    pub fn pass(&mut self, now: Micros, bytes: u64, rate_kbit: u32) -> Option<Micros> {
        if self.backlog(now) >= micros(LinkConditions::QUEUE) {
            return None;
        }
        self.busy_until = self.busy_until.max(now) + (bytes * 8000).div_ceil(rate_kbit.into());
        Some(self.busy_until)
    }

    /// How long a packet would wait for its turn.
    pub fn backlog(&self, now: Micros) -> Micros {
        self.busy_until.saturating_sub(now)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn packets_leave_at_the_rate_and_are_dropped_once_200_ms_of_them_wait() {
        let mut line = Bottleneck::default();
        let left: Vec<_> = (0..4).map(|_| line.pass(0, 1000, 100)).collect();
        assert_eq!(left, [Some(80_000), Some(160_000), Some(240_000), None]);
        assert_eq!(line.pass(50_000, 1000, 100), Some(320_000));
        assert_eq!(line.pass(1_000_000, 1000, 100), Some(1_080_000));
    }
}
