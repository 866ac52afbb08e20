//! The one upload budget that all links share. It has no limit until `link::uplink` has measured one.
//!
//! Heartbeats are always sent, and speech and positions are paced to shares of the limit. The rest waits while
//! the line is busy, and the lower its priority, the emptier the line must be.

use std::time::Duration;

use super::instant::Instant;

/// What a packet costs beside its content: IP, UDP, QUIC and an acknowledgement.
pub(super) const OVERHEAD_BYTES: usize = 64;
/// A message up to this size is taken for chat or a move in a game, and a larger one for bulk.
const SMALL_BYTES: usize = 400;
/// Each priority gets this part of the limit however busy the line is, so that none starves.
const LEAST_SHARE: u64 = 10;
/// The line counts as short for this long after something has had to wait or to slow down.
const SHORTAGE: Duration = Duration::from_secs(1);
/// Speech keeps its share for this long after its last frame, since the next sentence is likely to follow.
const SPEECH_PAUSE: Duration = Duration::from_secs(2);
/// A modem drops what it can't hold, so more than this is never really waiting.
const LONGEST_BACKLOG: Duration = Duration::from_millis(400);

/// The highest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Priority {
    Message,
    /// Where an object is now, which the next one makes good.
    Sample,
    Bulk,
    /// What we sign for players who have no link to us, and what we pass on for others.
    Forwarded,
    Handshake,
    /// Telling others who is here, which anyone else can do too.
    Rumour,
}

impl Priority {
    pub fn of_message(bytes: usize) -> Self {
        if bytes <= SMALL_BYTES { Self::Message } else { Self::Bulk }
    }

    /// How much may already be waiting for the line.
    fn longest_backlog(self) -> Duration {
        Duration::from_millis(match self {
            Self::Message => 150,
            Self::Sample => 60,
            Self::Bulk => 10,
            Self::Forwarded => 8,
            Self::Handshake => 5,
            Self::Rumour => 0,
        })
    }
}

#[derive(Default)]
pub(super) struct UploadBudget {
    /// Bytes a second.
    limit: Option<u64>,
    /// When a line of that rate would have sent all that it has been given.
    busy_until: Instant,
    /// Bytes that were charged as they were asked for, and that the driver has yet to report.
    prepaid: u64,
    /// For each priority, when it has used up no more than its least share.
    shares_spent: [Instant; 6],
    /// When something last had to wait or to slow down.
    lacked_at: Option<Instant>,
    /// When more would last have been of use, even if nobody missed it.
    wanted_at: Option<Instant>,
    /// The bytes a second that our speech takes, and until when.
    speech: (u64, Instant),
}

impl UploadBudget {
    pub fn limit(&self) -> Option<u64> {
        self.limit
    }

    pub fn set_limit(&mut self, limit: Option<u64>) {
        self.limit = limit;
    }

    /// Returns what it took before.
    pub fn set_speech(&mut self, now: Instant, bytes_per_second: u64) -> u64 {
        let before = self.speech(now);
        self.speech = (bytes_per_second, now + SPEECH_PAUSE);
        before
    }

    /// The bytes a second that our speech takes.
    pub fn speech(&self, now: Instant) -> u64 {
        let (rate, until) = self.speech;
        if now < until { rate } else { 0 }
    }

    pub fn note_lack(&mut self, now: Instant) {
        (self.lacked_at, self.wanted_at) = (Some(now), Some(now));
    }

    /// Has the limit grow, though the line does not count as short.
    pub fn note_want(&mut self, now: Instant) {
        self.wanted_at = Some(now);
    }

    pub fn is_short(&self, now: Instant) -> bool {
        self.limit.is_some() && self.lacked_at.is_some_and(|at| now - at <= SHORTAGE)
    }

    pub fn wants_more(&self, now: Instant) -> bool {
        self.has_wanted_within(now, SHORTAGE)
    }

    /// Bulk and speech leave evenly, and so make no queue on a line that can carry them.
    pub fn is_sending_evenly(&self, now: Instant) -> bool {
        now < self.shares_spent[Priority::Bulk as usize] || self.speech(now) > 0
    }

    pub fn has_wanted_within(&self, now: Instant, span: Duration) -> bool {
        self.limit.is_some() && self.wanted_at.is_some_and(|at| now - at <= span)
    }

    /// Takes the line for so many bytes, or says when to ask again.
    pub fn spend(&mut self, now: Instant, priority: Priority, bytes: usize) -> Result<(), Instant> {
        let Some(limit) = self.limit else { return Ok(()) };
        let share_spent = &mut self.shares_spent[priority as usize];
        let free_at = self.busy_until.earlier_by(priority.longest_backlog()).min(*share_spent);
        if free_at > now {
            self.note_lack(now);
            return Err(free_at);
        }
        let bytes = (bytes + OVERHEAD_BYTES) as u64;
        *share_spent = now + time_to_send(bytes * LEAST_SHARE, limit);
        self.prepaid += bytes;
        self.busy_until = self.busy_until.max(now) + time_to_send(bytes, limit);
        Ok(())
    }

    /// How long from now the line would take to send so many more bytes. Zero if it has no limit.
    pub fn time_for(&self, now: Instant, bytes: u64) -> Duration {
        self.limit
            .map_or(Duration::ZERO, |limit| self.busy_until - now + time_to_send(bytes, limit))
    }

    /// The driver has sent so many bytes between `since` and now, whoever asked for them.
    pub fn on_uploaded(&mut self, since: Instant, now: Instant, bytes: u64) {
        let Some(limit) = self.limit else { return };
        let unpaid = bytes.saturating_sub(self.prepaid);
        self.prepaid = self.prepaid.saturating_sub(bytes);
        let busy_until = self.busy_until.max(since) + time_to_send(unpaid, limit);
        self.busy_until = busy_until.min(self.busy_until.max(now + LONGEST_BACKLOG));
    }
}

fn time_to_send(bytes: u64, limit: u64) -> Duration {
    Duration::from_micros(bytes.saturating_mul(1_000_000) / limit)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(millis: u64) -> Instant {
        Instant::START + Duration::from_millis(millis)
    }

    #[test]
    fn on_a_busy_line_chat_goes_first_then_bulk_then_handshakes() {
        let mut budget = UploadBudget::default();
        budget.set_limit(Some(10_000));
        budget.shares_spent = [at(1000); 6];
        budget.on_uploaded(at(0), at(0), 1000);
        assert_eq!(budget.spend(at(0), Priority::Handshake, 1200), Err(at(95)));
        assert_eq!(budget.spend(at(0), Priority::Bulk, 1200), Err(at(90)));
        assert_eq!(budget.spend(at(0), Priority::Message, 100), Ok(()));
    }

    #[test]
    fn a_line_that_is_always_full_still_gives_each_priority_a_tenth() {
        let mut budget = UploadBudget::default();
        budget.set_limit(Some(10_000));
        let is_granted = |&millis: &u64| {
            budget.on_uploaded(at(millis), at(millis), 10_000);
            budget.spend(at(millis), Priority::Handshake, 1000 - OVERHEAD_BYTES).is_ok()
        };
        assert_eq!((0..10_000).filter(is_granted).count(), 10);
    }

    #[test]
    fn what_was_asked_for_is_not_charged_again_when_it_has_left() {
        let mut budget = UploadBudget::default();
        budget.set_limit(Some(10_000));
        assert_eq!(budget.spend(at(0), Priority::Bulk, 1000 - OVERHEAD_BYTES), Ok(()));
        budget.on_uploaded(at(0), at(10), 1000);
        assert_eq!(budget.spend(at(10), Priority::Bulk, 1), Err(at(90)));
    }
}
