//! How far apart our handshakes begin. A newcomer has a whole room to meet before it has measured its
//! line, and each handshake costs as much as five seconds of play with that player.
//!
//! So they begin slowly and speed up, and slow down again at any sign of a queue. The budget can't do
//! this: it needs to have seen the line empty, and then a queue that lasts.

use std::time::Duration;

use super::instant::Instant;

/// A line of 256 kbit/s takes this long to carry our part of making a link.
const FIRST_GAP: Duration = Duration::from_millis(160);
const LONGEST_GAP: Duration = Duration::from_millis(400);
/// What each handshake leaves of the gap, before a queue has been seen and after.
const SPEEDING_UP: f32 = 0.85;
const RECOVERING: f32 = 0.92;
/// What each sign of a queue makes of it.
const SLOWING_DOWN: f32 = 1.5;
/// A queue is forgotten once there has been no sign of it for this long.
const MEMORY: Duration = Duration::from_secs(5);

pub(super) struct HandshakePace {
    gap: Duration,
    last: Option<Instant>,
    line: Line,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Line {
    /// No probe has come back yet, and the first must not find a queue.
    Unread,
    Clear,
    QueuedAt(Instant),
}

impl Default for HandshakePace {
    fn default() -> Self {
        Self { gap: FIRST_GAP, last: None, line: Line::Unread }
    }
}

impl HandshakePace {
    /// When we may dial again.
    pub fn next_dial(&self) -> Instant {
        self.last.map_or(Instant::START, |last| last + self.gap)
    }

    /// A dialler who is kept waiting tries TCP too, so on a clear line answers are not held back.
    pub fn answer_gap(&self) -> Duration {
        if self.line == Line::Clear { Duration::ZERO } else { self.gap }
    }

    /// We have dialled, or answered.
    pub fn on_handshake(&mut self, now: Instant) {
        let share = if let Line::QueuedAt(_) = self.line { RECOVERING } else { SPEEDING_UP };
        (self.gap, self.last) = (self.gap.mul_f32(share), Some(now));
    }

    /// The line has carried a handshake in this time, and the rest of a link is as much again.
    pub fn on_completed(&mut self, took: Duration) {
        if !matches!(self.line, Line::QueuedAt(_)) {
            self.gap = self.gap.min(2 * took);
        }
    }

    pub fn on_probe(&mut self, now: Instant, has_queued: bool) {
        match self.line {
            _ if has_queued => {
                self.gap = self.gap.mul_f32(SLOWING_DOWN).clamp(FIRST_GAP, LONGEST_GAP);
                self.line = Line::QueuedAt(now);
            }
            Line::QueuedAt(at) if now - at < MEMORY => {}
            _ => (self.gap, self.line) = (self.gap.min(FIRST_GAP), Line::Clear),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// In tenths of a second, from the first of so many dials to the last.
    fn time_for(dials: usize, mut pace: HandshakePace) -> u128 {
        (1..dials).for_each(|_| pace.on_handshake(pace.next_dial()));
        (pace.next_dial() - Instant::START).as_millis() / 100
    }

    #[test]
    fn a_clear_line_meets_any_room_in_a_second_and_a_lan_at_once() {
        assert_eq!(time_for(1000, HandshakePace::default()), 9);
        let mut lan = HandshakePace::default();
        lan.on_completed(Duration::from_millis(5));
        assert_eq!(time_for(1000, lan), 0);
    }

    #[test]
    fn answers_are_held_back_until_the_first_probe_and_while_a_queue_is_remembered() {
        let (mut pace, mut gaps) = (HandshakePace::default(), Vec::new());
        for (second, has_queued) in [(0, false), (1, true), (2, true), (6, false), (7, false)] {
            gaps.push(pace.answer_gap());
            pace.on_probe(Instant::START + Duration::from_secs(second), has_queued);
        }
        gaps.push(pace.answer_gap());
        let hundredths: Vec<_> = gaps.iter().map(|gap| (gap.as_millis() + 5) / 10).collect();
        assert_eq!(hundredths, [16, 0, 24, 36, 36, 0]);
    }
}
