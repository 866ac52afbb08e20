//! Reliable, ordered messages. Links lose whatever is queued when they drop, so each message is kept
//! until it is acknowledged, and names the one before it so that none is read out of turn.
//!
//! What is unacknowledged outlasts a drop of either player, until the recipient has been away for a minute.
//!
//! Messages leave no faster than the way to their recipient takes them. When too many wait, it is the
//! sender that is told to wait.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use super::outbox::{Outbox, Unacknowledged};
use crate::proto::budget::Priority;
use crate::proto::context::{Context, Effect, RETRY, To};
use crate::proto::instant::{Budget, Instant};
use crate::proto::limits::{MAX_OUTBOX, MAX_REMEMBERED, MESSAGES_IN, MESSAGES_OUT};
use crate::proto::members::roster::Roster;
use crate::proto::members::scope::{Busy, Scope};
use crate::proto::timers::Timer;
use crate::proto::wire::{Ack, Incarnation, Instance, Packet, ReliableMessage};
use crate::{Departure, DropReason, Event, Message, PlayerId, Refused};

/// How long messages wait for a player who has been dropped: a minute, and time to be found again.
const AWAY: Duration = Duration::from_secs(70);

#[derive(Default)]
pub(crate) struct Messages {
    streams: BTreeMap<PlayerId, Stream>,
    /// Of those who have been dropped, each with when its outbox is given up. What we have read is
    /// remembered for longer, so that one who comes back repeats none.
    departed: BTreeMap<PlayerId, (Stream, Instant)>,
    /// One count for all recipients, which never starts again.
    last_number: u64,
    sending: Budget,
    /// Copies of messages that were given up since the game last asked.
    lost: usize,
}

/// The messages between us and one member.
#[derive(Default)]
struct Stream {
    outbox: Outbox,
    /// The first incarnation of the run whose messages we read. Each run counts afresh.
    run: Option<Incarnation>,
    last_read: u64,
    reading: Budget,
}

impl Stream {
    /// Tells the game of each message in the outbox, and returns how many they were.
    fn give_up(&mut self, cx: &mut Context, to: PlayerId) -> usize {
        let outbox = self.outbox.take_all();
        for lost in &outbox {
            let message = Message { from: cx.me, kind: lost.kind.clone(), body: lost.body.clone() };
            cx.emit(Event::Undelivered { to, message });
        }
        outbox.len()
    }
}

impl Messages {
    pub(in crate::proto) fn add(&mut self, cx: &mut Context, id: PlayerId) {
        let stream = self.departed.remove(&id).map(|(stream, _)| stream).unwrap_or_default();
        if stream.outbox.count() > 0 {
            cx.set_timer(Timer::Resend, cx.now);
        }
        self.streams.insert(id, stream);
    }

    pub(in crate::proto) fn remove(&mut self, cx: &mut Context, id: PlayerId, reason: Departure) {
        let Some(mut stream) = self.streams.remove(&id) else { return };
        stream.outbox.suspend();
        if reason == Departure::Misbehaved {
            self.lost += stream.give_up(cx, id);
        }
        if self.departed.len() >= MAX_REMEMBERED
            && let Some((other, (mut stream, _))) = self.departed.pop_last()
        {
            self.lost += stream.give_up(cx, other);
        }
        self.departed.insert(id, (stream, cx.expiry_after(AWAY)));
    }

    pub(in crate::proto) fn expire(&mut self, cx: &mut Context, roster: &Roster) {
        self.departed.retain(|&id, (stream, until)| {
            let is_awaited = cx.keeps(*until);
            if !is_awaited {
                self.lost += stream.give_up(cx, id);
            }
            is_awaited || roster.was_removed(id)
        });
    }

    /// Sends to one player, or with `None` to all.
    pub fn send(
        &mut self,
        scope: &mut Scope<'_>,
        to: Option<PlayerId>,
        kind: &str,
        body: Vec<u8>,
    ) -> Result<(), Refused> {
        let (now, recipients) = (scope.cx.now, scope.roster.recipients(to)?);
        let (full, recipients): (Vec<_>, Vec<_>) =
            recipients.into_iter().partition(|id| self.streams[id].outbox.count() >= MAX_OUTBOX);
        let must_wait = full.iter().any(|id| !self.streams[id].outbox.is_deaf(now));
        if must_wait || !self.sending.spend(now, MESSAGES_OUT, 1) {
            return Err(Refused::TooFast);
        }
        self.add_to_outboxes(&recipients, kind, body);
        full.into_iter().for_each(|deaf| scope.cx.push(Effect::Ban(deaf)));
        self.transmit(scope, recipients);
        Ok(())
    }

    fn add_to_outboxes(&mut self, recipients: &[PlayerId], kind: &str, body: Vec<u8>) {
        self.last_number += u64::from(!recipients.is_empty());
        let message =
            Arc::new(Unacknowledged { number: self.last_number, kind: kind.to_owned(), body });
        for id in recipients {
            self.streams.entry(*id).and_modify(|stream| stream.outbox.push(message.clone()));
        }
    }

    /// Sends what these players' outboxes allow, oldest first, so that those who share a helper take
    /// turns.
    fn transmit(&mut self, scope: &mut Scope<'_>, recipients: Vec<PlayerId>) {
        let now = scope.cx.now;
        if !recipients.is_empty() {
            scope.cx.set_timer(Timer::Resend, now + RETRY);
        }
        let turn = |id| Some((self.streams.get(&id)?.outbox.next_due(now)?, id));
        let mut turns: BTreeSet<_> = recipients.into_iter().filter_map(turn).collect();
        let mut busy_helpers = BTreeSet::new();
        while let Some((_, id)) = turns.pop_first()
            && let Some(stream) = self.streams.get_mut(&id)
        {
            if scope.is_forwarded(id) && busy_helpers.contains(&scope.first_hop(id)) {
                continue;
            }
            let message = stream.outbox.next_message(&scope.incarnations);
            let priority = Priority::of_message(message.body.len());
            let packet = Packet::Message(message).encode();
            match scope.try_send(id, packet, priority) {
                Ok(()) => {
                    stream.outbox.note_sent(now, scope.round_trip(id));
                    turns.extend(stream.outbox.next_due(now).map(|number| (number, id)));
                }
                Err(Busy::Line(later)) => scope.cx.set_timer(Timer::Resend, later),
                Err(Busy::Helper) => _ = busy_helpers.insert(scope.first_hop(id)),
            }
        }
    }

    pub(in crate::proto) fn resend(&mut self, scope: &mut Scope<'_>) {
        let mut waiting = Vec::new();
        for (&id, stream) in self.streams.iter_mut().filter(|(_, stream)| stream.outbox.count() > 0)
        {
            waiting.push(id);
            stream.outbox.repeat_if_overdue(scope.cx.now);
        }
        self.transmit(scope, waiting);
    }

    pub(in crate::proto) fn on_message(
        &mut self,
        scope: &mut Scope<'_>,
        from: PlayerId,
        message: ReliableMessage,
    ) {
        let ReliableMessage { incarnation, rejoins, number, after, is_repeat, kind, body } =
            message;
        let is_current = scope.roster.has(Instance { id: from, incarnation });
        let Some(stream) = self.streams.get_mut(&from).filter(|_| is_current) else { return };
        let run = Incarnation(incarnation.0.wrapping_sub(rejoins));
        if stream.run.replace(run) != Some(run) {
            stream.last_read = 0;
        }
        // It is sent again, and is read in its turn.
        if after > stream.last_read {
            return;
        }
        if number > stream.last_read {
            if !stream.reading.spend(scope.cx.now, MESSAGES_IN, 1) {
                return scope.cx.strike(from, DropReason::TooFast);
            }
            stream.last_read = number;
            scope.cx.emit(Event::Message(Message { from, kind, body: body.into_vec() }));
        }
        let ack = Ack { incarnation, number: stream.last_read, is_repeat };
        scope.cx.send(To::One(from), Packet::Ack(ack).encode());
    }

    pub(in crate::proto) fn on_ack(&mut self, scope: &mut Scope<'_>, from: PlayerId, ack: &Ack) {
        let is_ours = scope.incarnations.contains(&ack.incarnation);
        let Some(stream) = self.streams.get_mut(&from).filter(|_| is_ours) else { return };
        stream.outbox.acknowledge(scope.cx.now, ack);
        // Those behind a helper wait for their turn.
        if !scope.is_forwarded(from) {
            self.transmit(scope, vec![from]);
        }
    }

    /// Counts each chosen recipient's copy of each message that is being sent, or waits for its return.
    pub(in crate::proto) fn unacknowledged(&self, is_chosen: impl Fn(PlayerId) -> bool) -> usize {
        let departed = self.departed.iter().map(|(id, (stream, _))| (id, stream));
        let streams = self.streams.iter().chain(departed);
        let waiting = streams.filter(|(id, stream)| stream.outbox.count() > 0 && is_chosen(**id));
        waiting.map(|(_, stream)| stream.outbox.count()).sum()
    }

    /// The dropped players for whom messages wait.
    pub(in crate::proto) fn awaited_count(&self) -> usize {
        self.departed.values().filter(|(stream, _)| stream.outbox.count() > 0).count()
    }

    /// How many copies of messages were given up since the last call.
    pub fn take_lost_count(&mut self) -> usize {
        std::mem::take(&mut self.lost)
    }
}
