//! Reliable, ordered messages. Links lose whatever is queued when they drop, so each message is kept
//! until it is acknowledged, and names the one before it so that none is read out of turn.
//!
//! Messages leave no faster than the way to their recipient takes them. When too many wait, it is the
//! sender that is told to wait.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use serde_bytes::ByteBuf;

use crate::proto::budget::Priority;
use crate::proto::context::{Context, Effect, RETRY, remember};
use crate::proto::instant::{Budget, Instant};
use crate::proto::limits::{
    self, MAX_IN_FLIGHT, MAX_OUTBOX, MESSAGES_DELIVERED, MESSAGES_IN, MESSAGES_OUT,
};
use crate::proto::links::allowance::Allowance;
use crate::proto::links::table::Links;
use crate::proto::membership::roster::Roster;
use crate::proto::timers::Timer;
use crate::proto::wire::{Ack, Incarnation, Packet, ReliableMessage};
use crate::{DropReason, Event, Message, PlayerId, Refused};

/// A message is sent again after two round trips, within these bounds. On a thin line a needless
/// repeat takes the place of the next message.
const SOONEST_RESEND: Duration = Duration::from_millis(500);
const LATEST_RESEND: Duration = Duration::from_secs(2);
/// A player that is heard, but leaves a message unanswered for this long, is not reading.
const DEAF: Duration = Duration::from_secs(10);
/// A message a tick, for a round trip of half a second.
const CLEAR_OUTBOX: usize = 16;

#[derive(Default)]
pub(in crate::proto) struct Messages {
    streams: BTreeMap<PlayerId, Stream>,
    /// The last message read from each dropped member, so that one who comes back repeats none.
    departed: BTreeMap<PlayerId, (Incarnation, u64)>,
    /// One count for all recipients, which never starts again.
    last_number: u64,
    sending: Budget,
    /// Copies of messages that were given up since the game last asked.
    lost: usize,
}

/// A message that one or more recipients have yet to acknowledge.
struct Unacknowledged {
    number: u64,
    kind: String,
    body: Vec<u8>,
}

/// The messages between us and one member.
#[derive(Default)]
struct Stream {
    /// Each with when it first left.
    outbox: VecDeque<(Arc<Unacknowledged>, Option<Instant>)>,
    /// How many at the front of the outbox are on their way, and their size.
    in_flight: usize,
    bytes_in_flight: usize,
    /// Charged as messages are acknowledged, since a stall may deliver all in flight at once.
    delivering: Budget,
    resend_after: Duration,
    resend_at: Instant,
    last_read: u64,
    reading: Budget,
}

impl Stream {
    fn is_full(&self) -> bool {
        self.outbox.len() >= MAX_OUTBOX
    }

    fn is_deaf(&self, now: Instant) -> bool {
        self.outbox.front().and_then(|(_, sent)| *sent).is_some_and(|sent| now - sent >= DEAF)
    }

    /// The number of the message that may leave now.
    fn next_due(&self, now: Instant) -> Option<u64> {
        let (message, _) = self.outbox.get(self.in_flight)?;
        let has_room = self.bytes_in_flight < MAX_IN_FLIGHT
            && self.delivering.affords(now, MESSAGES_DELIVERED, self.in_flight as u64 + 1);
        has_room.then_some(message.number)
    }

    fn next_message(&self, incarnation: Incarnation) -> Packet {
        let (message, _) = &self.outbox[self.in_flight];
        Packet::Message(ReliableMessage {
            incarnation,
            number: message.number,
            after: self.in_flight.checked_sub(1).map_or(0, |before| self.outbox[before].0.number),
            kind: message.kind.clone(),
            body: ByteBuf::from(message.body.clone()),
        })
    }

    fn note_sent(&mut self, now: Instant, round_trip: Duration) {
        self.resend_after = (round_trip * 2).clamp(SOONEST_RESEND, LATEST_RESEND);
        if self.in_flight == 0 {
            self.resend_at = now + self.resend_after;
        }
        let (message, sent) = &mut self.outbox[self.in_flight];
        sent.get_or_insert(now);
        self.in_flight += 1;
        self.bytes_in_flight += message.body.len();
    }

    fn start_over(&mut self) {
        (self.in_flight, self.bytes_in_flight) = (0, 0);
    }

    fn acknowledge(&mut self, now: Instant, number: u64) {
        while let Some((message, _)) = self.outbox.pop_front_if(|(first, _)| first.number <= number)
        {
            self.delivering.spend(now, MESSAGES_DELIVERED, 1);
            self.resend_at = now + self.resend_after;
            if self.in_flight > 0 {
                self.in_flight -= 1;
                self.bytes_in_flight -= message.body.len();
            }
        }
    }
}

impl Messages {
    pub fn add(&mut self, id: PlayerId, incarnation: Incarnation) {
        let earlier = self.departed.remove(&id).filter(|(earlier, _)| *earlier == incarnation);
        let last_read = earlier.map_or(0, |(_, last_read)| last_read);
        self.streams.insert(id, Stream { last_read, ..Stream::default() });
    }

    pub fn remove(&mut self, id: PlayerId, incarnation: Incarnation) {
        if let Some(stream) = self.streams.remove(&id) {
            self.lost += stream.outbox.len();
            remember(&mut self.departed, id, (incarnation, stream.last_read));
        }
    }

    pub fn expire(&mut self, roster: &Roster) {
        self.departed.retain(|id, _| roster.dropped(*id).is_some());
    }

    /// Adds a message for one player, or with `None` for all. Returns its recipients.
    pub fn enqueue(
        &mut self,
        cx: &mut Context,
        roster: &Roster,
        to: Option<PlayerId>,
        kind: &str,
        body: Vec<u8>,
    ) -> Result<Vec<PlayerId>, Refused> {
        let recipients = roster.recipients(to)?;
        let (full, recipients): (Vec<_>, Vec<_>) =
            recipients.into_iter().partition(|id| self.streams[id].is_full());
        let must_wait = full.iter().any(|id| !self.streams[id].is_deaf(cx.now));
        if must_wait || !self.sending.spend(cx.now, MESSAGES_OUT, 1) {
            return Err(Refused::TooFast);
        }
        self.add_to_outboxes(&recipients, kind, body);
        full.into_iter().for_each(|deaf| cx.push(Effect::Ban(deaf)));
        Ok(recipients)
    }

    /// Adds a message that may as well be lost, for those of these players who are keeping up.
    pub fn enqueue_if_clear(&mut self, recipients: &mut Vec<PlayerId>, kind: &str, body: Vec<u8>) {
        recipients.retain(|id| self.streams[id].outbox.len() < CLEAR_OUTBOX);
        self.add_to_outboxes(recipients, kind, body);
    }

    fn add_to_outboxes(&mut self, recipients: &[PlayerId], kind: &str, body: Vec<u8>) {
        self.last_number += u64::from(!recipients.is_empty());
        let message =
            Arc::new(Unacknowledged { number: self.last_number, kind: kind.to_owned(), body });
        for id in recipients {
            self.streams
                .entry(*id)
                .and_modify(|stream| stream.outbox.push_back((message.clone(), None)));
        }
    }

    /// Sends what these players' outboxes allow, oldest first, so that those who share a helper take
    /// turns. `ours` is our incarnation.
    pub fn transmit(
        &mut self,
        cx: &mut Context,
        links: &mut Links,
        roster: &Roster,
        ours: Incarnation,
        recipients: Vec<PlayerId>,
    ) {
        let now = cx.now;
        if !recipients.is_empty() {
            cx.set_timer(Timer::Resend, now + RETRY);
        }
        let turn = |id| Some((self.streams.get(&id)?.next_due(now)?, id));
        let mut turns: BTreeSet<_> = recipients.into_iter().filter_map(turn).collect();
        let mut busy_helpers = BTreeSet::new();
        while let Some((_, id)) = turns.pop_first()
            && let Some(stream) = self.streams.get_mut(&id)
        {
            let bytes = stream.outbox[stream.in_flight].0.body.len();
            let priority = Priority::of_message(bytes);
            if let Err(later) = cx.budget.spend(now, priority, bytes) {
                cx.set_timer(Timer::Resend, later);
                continue;
            }
            if priority == Priority::Bulk {
                cx.push(Effect::Burst);
            }
            let packet = stream.next_message(ours);
            let cost = || limits::forwarding_cost(&packet.encode());
            let helper = roster.get(id).and_then(|member| member.via.helper());
            if let Some(helper) = helper
                && links.contains(helper)
                && (busy_helpers.contains(&helper)
                    || !links.spend(now, helper, Allowance::ForwardedMessages, cost()))
            {
                busy_helpers.insert(helper);
                continue;
            }
            stream.note_sent(now, links.round_trip(helper.unwrap_or(id)).unwrap_or_default());
            cx.push(Effect::SendToMember(id, packet));
            turns.extend(stream.next_due(now).map(|number| (number, id)));
        }
    }

    pub fn resend(
        &mut self,
        cx: &mut Context,
        links: &mut Links,
        roster: &Roster,
        ours: Incarnation,
    ) {
        let mut waiting = Vec::new();
        for (&id, stream) in self.streams.iter_mut().filter(|(_, stream)| !stream.outbox.is_empty())
        {
            waiting.push(id);
            if cx.now >= stream.resend_at {
                stream.start_over();
            }
        }
        self.transmit(cx, links, roster, ours, waiting);
    }

    pub fn on_message(
        &mut self,
        cx: &mut Context,
        roster: &Roster,
        from: PlayerId,
        message: ReliableMessage,
    ) {
        let ReliableMessage { incarnation, number, after, kind, body } = message;
        let is_current = roster
            .get(from)
            .is_some_and(|it| it.is_shown() && it.profile.incarnation == incarnation);
        let stream = self.streams.get_mut(&from).filter(|stream| after <= stream.last_read);
        // Either way it is sent again, and is read in its turn.
        let Some(stream) = stream.filter(|_| is_current) else { return };
        if number > stream.last_read {
            if !stream.reading.spend(cx.now, MESSAGES_IN, 1) {
                return cx.strike(from, DropReason::TooFast);
            }
            stream.last_read = number;
            cx.emit(Event::Message(Message { from, kind, body: body.into_vec() }));
        }
        cx.push(Effect::SendToMember(
            from,
            Packet::Ack(Ack { incarnation, number: stream.last_read }),
        ));
    }

    pub fn on_ack(
        &mut self,
        cx: &mut Context,
        links: &mut Links,
        roster: &Roster,
        ours: Incarnation,
        from: PlayerId,
        ack: &Ack,
    ) {
        let Some(stream) = self.streams.get_mut(&from).filter(|_| ack.incarnation == ours) else {
            return;
        };
        stream.acknowledge(cx.now, ack.number);
        // Those behind a helper wait for their turn.
        if roster.get(from).is_some_and(|member| member.via.helper().is_none()) {
            self.transmit(cx, links, roster, ours, vec![from]);
        }
    }

    /// The others read a new incarnation's messages afresh, so a repeat of an old one could be read twice.
    pub fn give_up_all(&mut self) {
        for stream in self.streams.values_mut() {
            self.lost += std::mem::take(&mut stream.outbox).len();
            stream.start_over();
        }
    }

    /// Counting each recipient's copy.
    pub fn unacknowledged_count(&self) -> usize {
        self.streams.values().map(|stream| stream.outbox.len()).sum()
    }

    /// Whether a player that we still hear has yet to acknowledge a message.
    pub fn awaits_acknowledgement(&self, roster: &Roster) -> bool {
        let is_heard = |id| roster.get(id).is_some_and(|member| !member.is_faded);
        self.streams.iter().any(|(id, stream)| !stream.outbox.is_empty() && is_heard(*id))
    }

    /// How many copies of messages were given up since the last call.
    pub fn take_lost_count(&mut self) -> usize {
        std::mem::take(&mut self.lost)
    }
}
