//! Our messages to one player that it has yet to acknowledge.
//!
//! When no acknowledgement comes, the rest may be lost, or may only be waiting on a thin line. So we repeat
//! the first alone. That can't overtake them, and its answer tells which.

use std::collections::VecDeque;
use std::ops::RangeInclusive;
use std::sync::Arc;
use std::time::Duration;

use serde_bytes::ByteBuf;

use crate::proto::instant::{Budget, Instant};
use crate::proto::limits::{MAX_IN_FLIGHT, MESSAGES_DELIVERED};
use crate::proto::wire::{Ack, Incarnation, ReliableMessage};

/// A message is sent again after two round trips, within these bounds. On a thin line a needless
/// repeat takes the place of the next message.
const SOONEST_RESEND: Duration = Duration::from_millis(500);
const LATEST_RESEND: Duration = Duration::from_secs(2);
/// A player that is heard, but leaves a message unanswered for this long, is not reading.
const DEAF: Duration = Duration::from_secs(10);

/// A message that one or more recipients have yet to acknowledge.
pub(super) struct Unacknowledged {
    pub number: u64,
    pub kind: String,
    pub body: Vec<u8>,
}

#[derive(Default)]
pub(super) struct Outbox {
    /// Each with when it first left.
    messages: VecDeque<(Arc<Unacknowledged>, Option<Instant>)>,
    /// How many at the front are on their way, and their size.
    in_flight: usize,
    bytes_in_flight: usize,
    /// Charged as messages are acknowledged, since a stall may deliver all in flight at once.
    delivering: Budget,
    resend_after: Duration,
    resend_at: Instant,
    repeat: Option<Repeat>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Repeat {
    Due,
    /// Nothing else leaves until it is answered.
    Sent,
}

impl Outbox {
    pub fn count(&self) -> usize {
        self.messages.len()
    }

    pub fn is_deaf(&self, now: Instant) -> bool {
        self.messages.front().and_then(|(_, sent)| *sent).is_some_and(|sent| now - sent >= DEAF)
    }

    pub fn push(&mut self, message: Arc<Unacknowledged>) {
        self.messages.push_back((message, None));
    }

    /// The number of the message that may leave now.
    pub fn next_due(&self, now: Instant) -> Option<u64> {
        let has_room = self.bytes_in_flight < MAX_IN_FLIGHT
            && self.delivering.affords(now, MESSAGES_DELIVERED, self.in_flight as u64 + 1);
        let is_due = self.repeat.map_or(has_room, |repeat| repeat == Repeat::Due);
        self.messages.get(self.next_place()).filter(|_| is_due).map(|(message, _)| message.number)
    }

    /// The message that is due. We have had these `incarnations` since we started.
    pub fn next_message(&self, incarnations: &RangeInclusive<Incarnation>) -> ReliableMessage {
        let (place, incarnation) = (self.next_place(), *incarnations.end());
        let (message, _) = &self.messages[place];
        ReliableMessage {
            incarnation,
            rejoins: incarnation.0 - incarnations.start().0,
            number: message.number,
            after: place.checked_sub(1).map_or(0, |before| self.messages[before].0.number),
            is_repeat: self.repeat.is_some(),
            kind: message.kind.clone(),
            body: ByteBuf::from(message.body.clone()),
        }
    }

    pub fn note_sent(&mut self, now: Instant, round_trip: Duration) {
        self.resend_after = (round_trip * 2).clamp(SOONEST_RESEND, LATEST_RESEND);
        if self.next_place() == 0 {
            self.resend_at = now + self.resend_after;
        }
        if let Some(repeat) = &mut self.repeat {
            return *repeat = Repeat::Sent;
        }
        let (message, sent) = &mut self.messages[self.in_flight];
        sent.get_or_insert(now);
        self.in_flight += 1;
        self.bytes_in_flight += message.body.len();
    }

    pub fn repeat_if_overdue(&mut self, now: Instant) {
        if self.in_flight > 0 && now >= self.resend_at {
            self.repeat = Some(Repeat::Due);
        }
    }

    pub fn acknowledge(&mut self, now: Instant, ack: &Ack) {
        while let Some((message, _)) =
            self.messages.pop_front_if(|(first, _)| first.number <= ack.number)
        {
            self.delivering.spend(now, MESSAGES_DELIVERED, 1);
            self.resend_at = now + self.resend_after;
            self.repeat.take_if(|repeat| *repeat == Repeat::Due);
            if self.in_flight > 0 {
                self.in_flight -= 1;
                self.bytes_in_flight -= message.body.len();
            }
        }
        if self.in_flight == 0 || ack.is_repeat && self.repeat.is_some() {
            self.start_over();
        }
    }

    /// Its player has been dropped, so nothing is on its way.
    pub fn suspend(&mut self) {
        self.start_over();
        self.messages.iter_mut().for_each(|(_, sent)| *sent = None);
    }

    pub fn take_all(&mut self) -> Vec<Arc<Unacknowledged>> {
        self.start_over();
        self.messages.drain(..).map(|(message, _)| message).collect()
    }

    fn next_place(&self) -> usize {
        if self.repeat.is_some() { 0 } else { self.in_flight }
    }

    fn start_over(&mut self) {
        (self.in_flight, self.bytes_in_flight, self.repeat) = (0, 0, None);
    }
}
