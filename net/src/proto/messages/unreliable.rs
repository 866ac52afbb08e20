//! Messages that are sent once and may be lost, so that none ever waits for another.

use std::collections::BTreeMap;

use crate::proto::budget::Priority;
use crate::proto::context::Context;
use crate::proto::instant::Budget;
use crate::proto::limits::{UNRELIABLE_IN, UNRELIABLE_OUT};
use crate::proto::members::scope::Scope;
use crate::proto::wire::{Packet, UnreliableMessage};
use crate::{DropReason, Event, Message, PlayerId, Refused};

#[derive(Default)]
pub(crate) struct Unreliable {
    sending: Budget,
    last_number: u64,
    senders: BTreeMap<PlayerId, Sender>,
}

#[derive(Default)]
struct Sender {
    reading: Budget,
    /// The highest number that has come, and a bit for it and for each before it. A helper could send one twice.
    highest: u64,
    seen: u128,
}

impl Sender {
    fn is_first_copy(&mut self, number: u64) -> bool {
        let shifted = |bits: u128, by: u64| bits.unbounded_shl(by.try_into().unwrap_or(u32::MAX));
        self.seen = shifted(self.seen, number.saturating_sub(self.highest));
        self.highest = self.highest.max(number);
        let bit = shifted(1, self.highest - number) & !self.seen;
        self.seen |= bit;
        bit != 0
    }
}

impl Unreliable {
    /// Sends to one player, or with `None` to all.
    pub fn send(
        &mut self,
        scope: &mut Scope<'_>,
        to: Option<PlayerId>,
        kind: &str,
        body: Vec<u8>,
    ) -> Result<(), Refused> {
        let recipients = scope.roster.recipients(to)?;
        if !self.sending.spend(scope.cx.now, UNRELIABLE_OUT, 1) {
            return Err(Refused::TooFast);
        }
        self.last_number += 1;
        let message = UnreliableMessage(kind.into(), body.into(), self.last_number);
        let packet = Packet::Unreliable(message).encode();
        for id in recipients {
            if scope.try_send(id, packet.clone(), Priority::of_message(packet.len())).is_err() {
                scope.cx.discard(id, DropReason::QueueFull);
            }
        }
        Ok(())
    }

    pub(in crate::proto) fn on_message(
        &mut self,
        cx: &mut Context,
        from: PlayerId,
        UnreliableMessage(kind, body, number): UnreliableMessage,
    ) {
        let sender = self.senders.entry(from).or_default();
        // A stall may deliver many at once, so an excess is not held against their sender.
        if !sender.reading.spend(cx.now, UNRELIABLE_IN, 1) {
            cx.discard(from, DropReason::TooFast);
        } else if sender.is_first_copy(number) {
            cx.emit(Event::Message(Message { from, kind, body: body.into_vec() }));
        } else {
            cx.discard(from, DropReason::Stale);
        }
    }

    pub(in crate::proto) fn remove(&mut self, id: PlayerId) {
        self.senders.remove(&id);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_message_may_be_overtaken_but_is_never_read_twice() {
        let mut sender = Sender::default();
        let read = [1, 3, 2, 3, 1, 500, 499, 4, u64::MAX, 500].map(|it| sender.is_first_copy(it));
        assert_eq!(read, [true, true, true, false, false, true, true, false, true, false]);
    }
}
