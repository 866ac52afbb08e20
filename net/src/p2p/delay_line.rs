//! One direction of a [`Conditioner`](crate::Conditioner): holds packets back as a poor line would.
//!
//! It sits above the transports, whose streams are reliable and ordered. So a packet that is lost, or
//! finds the queue full, is not gone: it comes a round trip later, and all behind it wait.

use std::collections::VecDeque;
use std::time::Duration;

use rand::RngExt;
use tokio::time::Instant;

use crate::LinkConditions;

/// What IP, UDP and QUIC add to a packet.
const HEADER_BYTES: usize = 60;
/// How long QUIC waits beyond a round trip before it sends a packet again.
const RESEND_MARGIN: Duration = Duration::from_millis(25);
/// A packet that has been lost this often is let through, so that no wait is endless.
const MAX_RESENDS: u32 = 6;
/// Beyond these, packets are dropped, as the transports' own queues drop them.
const MAX_BACKLOG: Duration = Duration::from_secs(1);
const MAX_HELD: usize = 16_384;

pub(super) struct DelayLine<T> {
    held: VecDeque<(Instant, T)>,
    /// When the line will have sent all that it has been given.
    free_at: Instant,
}

impl<T> DelayLine<T> {
    pub fn new(now: Instant) -> Self {
        Self { held: VecDeque::new(), free_at: now }
    }

    /// Takes a packet that is sent `copies` times. `false` if it is dropped.
    pub fn push(
        &mut self,
        now: Instant,
        line: LinkConditions,
        [bytes, copies]: [usize; 2],
        packet: T,
    ) -> bool {
        let backlog = self.free_at - now;
        if backlog > MAX_BACKLOG || self.held.len() >= MAX_HELD {
            return false;
        }
        let bits = (8 * (bytes + HEADER_BYTES) * copies) as u64;
        let sending = line.rate_kbit.map_or(0, |rate| bits * 1000 / u64::from(rate));
        self.free_at = now + backlog + Duration::from_micros(sending);
        let rng = &mut rand::rng();
        let losses = (0..MAX_RESENDS).take_while(|_| rng.random_bool(line.loss)).count() as u32;
        let resends = losses + u32::from(backlog > LinkConditions::QUEUE);
        let flight = (line.delay + line.jitter.mul_f64(rng.random_range(0.0..2.0)))
            .saturating_sub(line.jitter);
        self.held.push_back((
            self.free_at + flight + (2 * line.delay + RESEND_MARGIN) * resends,
            packet,
        ));
        true
    }

    pub fn next_due(&self) -> Option<Instant> {
        self.held.front().map(|(due, _)| *due)
    }

    pub fn pop(&mut self, now: Instant) -> Option<T> {
        self.held.pop_front_if(|(due, _)| *due <= now).map(|(_, packet)| packet)
    }

    /// Takes these packets out, due or not.
    pub fn remove(&mut self, is_wanted: impl Fn(&T) -> bool) -> Vec<T> {
        let (removed, kept) = self.held.drain(..).partition(|(_, packet)| is_wanted(packet));
        self.held = kept;
        VecDeque::into_iter(removed).map(|(_, packet)| packet).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How many milliseconds each of these packets of 1,000 bits takes, if they are sent at once.
    fn arrivals(line: LinkConditions, count: usize) -> Vec<u128> {
        let now = Instant::now();
        let mut held = DelayLine::new(now);
        (0..count).for_each(|_| _ = held.push(now, line, [125 - HEADER_BYTES, 1], ()));
        held.held.iter().map(|(due, ())| (*due - now).as_millis()).collect()
    }

    #[test]
    fn a_line_delays_paces_and_resends() {
        let slow = LinkConditions::default().delay(Duration::from_millis(50));
        assert_eq!(arrivals(slow, 2), [50, 50]);
        assert_eq!(arrivals(slow.rate_kbit(10), 4), [150, 250, 350, 450 + 125]);
        assert_eq!(arrivals(slow.rate_kbit(10), 100).len(), 11);
        assert_eq!(arrivals(slow.loss(1.0), 1), [50 + 6 * 125]);
    }
}
