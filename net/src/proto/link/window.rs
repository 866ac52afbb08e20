//! How much of a transfer to ask for at once. The window grows until answers come a little late, as in
//! FAST TCP, so the line is full while chat and positions find next to no queue.

use std::collections::VecDeque;
use std::time::Duration;

use rand::RngExt;

use crate::proto::context::Context;
use crate::proto::instant::Instant;

/// The queue that we aim at: under half a tick, and under what the sender takes for trouble.
const TARGET_QUEUE: Duration = Duration::from_millis(7);
/// Bytes. The first is what QUIC starts with, and the most leaves room in its stream's window.
const FIRST: usize = 10 * 1024;
const LEAST: usize = 4 * 1024;
const MOST: usize = 160 * 1024;
/// After so many rounds with no queue, the line has far more room than we use.
const CLEAR_ROUNDS: u32 = 6;
/// How much later than those around it a datagram may come, at the least, and not be lost.
const LEAST_REORDERING: Duration = Duration::from_millis(30);
/// The least silence after which the last queries, or their answers, may all have been lost.
const LEAST_QUIET: Duration = Duration::from_millis(200);
/// A source that answers nothing for this long is given up.
const STALL: Duration = Duration::from_secs(4);

/// `T` is what each query was for.
pub(in crate::proto) struct Window<T> {
    size: usize,
    asked: VecDeque<Query<T>>,
    in_flight: usize,
    next_number: u32,
    heard: Instant,
    /// Until a queue is seen, the window doubles in each round trip.
    is_starting: bool,
    least_delay: Duration,
    /// The least delay in a round is its standing queue, whatever jitter and loss add to the rest.
    round_began: Instant,
    round_least: Duration,
    round_bytes: usize,
    clear_rounds: u32,
}

struct Query<T> {
    number: u32,
    bytes: usize,
    at: Instant,
    /// Once a later query has been answered: by when this one's answer must come.
    due: Option<Instant>,
    what: T,
}

impl<T> Window<T> {
    pub fn new(cx: &mut Context) -> Self {
        Self {
            size: FIRST,
            asked: VecDeque::new(),
            in_flight: 0,
            next_number: cx.rng.random(),
            heard: cx.now,
            is_starting: true,
            least_delay: Duration::MAX,
            round_began: cx.now,
            round_least: Duration::MAX,
            round_bytes: 0,
            clear_rounds: 0,
        }
    }

    pub fn size(&self) -> usize {
        self.size
    }

    pub fn has_room(&self) -> bool {
        self.in_flight < self.size
    }

    pub fn is_empty(&self) -> bool {
        self.asked.is_empty()
    }

    pub fn silence(&self, now: Instant) -> Duration {
        now - self.heard
    }

    pub fn is_stalled(&self, now: Instant) -> bool {
        self.silence(now) >= STALL
    }

    /// Whether only the answer to another query can show that the last ones were lost.
    pub fn is_quiet(&self, now: Instant) -> bool {
        let quiet = LEAST_QUIET.max(self.least_delay.saturating_mul(2)).min(STALL / 4);
        self.asked.back().is_some_and(|last| now - last.at.max(self.heard) >= quiet)
    }

    /// Returns the query's number. Numbers count on by one.
    pub fn ask(&mut self, now: Instant, bytes: usize, what: T) -> u32 {
        let number = self.next_number;
        self.next_number = number.wrapping_add(1);
        self.in_flight += bytes;
        self.asked.push_back(Query { number, bytes, at: now, due: None, what });
        number
    }

    /// What the query was for.
    pub fn answer(&mut self, now: Instant, number: u32) -> Option<T> {
        let place = self.asked.iter().position(|query| query.number == number)?;
        let query = self.asked.remove(place)?;
        let was_full = self.in_flight * 2 >= self.size;
        self.in_flight -= query.bytes;
        let longest = now - query.at + LEAST_REORDERING.max((now - query.at) / 2);
        for overtaken in self.asked.iter_mut().take(place) {
            overtaken.due.get_or_insert(overtaken.at + longest);
        }
        (self.heard, self.round_bytes) = (now, self.round_bytes + query.bytes);
        self.least_delay = self.least_delay.min(now - query.at);
        self.round_least = self.round_least.min(now - query.at);
        // An answer that has queued would only add to that queue.
        let is_prompt = now - query.at <= self.least_delay + TARGET_QUEUE.max(self.least_delay / 6);
        if self.is_starting && was_full && is_prompt {
            self.size = MOST.min(self.size + query.bytes);
        }
        if query.at > self.round_began {
            self.end_round(now);
        }
        Some(query.what)
    }

    /// Gives up a query that has been overtaken for longer than jitter explains, and says what it was for.
    pub fn take_lost(&mut self, now: Instant) -> Option<T> {
        let lost = self.asked.pop_front_if(|query| query.due.is_some_and(|due| due <= now))?;
        self.in_flight -= lost.bytes;
        Some(lost.what)
    }

    /// For answers that come in order, where any that was overtaken is lost. Returns whether one was.
    pub fn give_up_overtaken(&mut self) -> bool {
        let dues = Vec::from_iter(self.asked.iter().map_while(|query| query.due));
        dues.into_iter().filter_map(|due| self.take_lost(due)).count() > 0
    }

    fn end_round(&mut self, now: Instant) {
        let (wanted, queue) =
            (self.least_delay + TARGET_QUEUE, self.round_least - self.least_delay);
        self.clear_rounds = if queue <= TARGET_QUEUE / 2 { self.clear_rounds + 1 } else { 0 };
        let size = if self.is_starting && queue > TARGET_QUEUE {
            // The line was full, so what it brought tells its rate.
            self.is_starting = false;
            let brought = self.round_bytes as f64 * wanted.div_duration_f64(now - self.round_began);
            brought.clamp(self.size as f64 / 2.0, self.size as f64)
        } else if self.is_starting {
            self.size as f64
        } else {
            self.is_starting = self.clear_rounds >= CLEAR_ROUNDS;
            // Half of the way, since a change shows only a round later.
            self.size as f64 * wanted.div_duration_f64(self.round_least).clamp(0.25, 2.0).sqrt()
        };
        self.size = (size as usize).clamp(LEAST, MOST);
        (self.round_began, self.round_least, self.round_bytes) = (now, Duration::MAX, 0);
    }
}
