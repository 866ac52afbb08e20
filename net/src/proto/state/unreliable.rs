//! Messages that are sent once and may be lost, so that none ever waits for another.

use std::collections::BTreeMap;

use serde_bytes::ByteBuf;

use crate::proto::budget::Priority;
use crate::proto::context::Context;
use crate::proto::instant::Budget;
use crate::proto::io::{Delivery, Output};
use crate::proto::limits::{UNRELIABLE_IN, UNRELIABLE_OUT};
use crate::proto::links::table::Links;
use crate::proto::membership::roster::Roster;
use crate::proto::wire::{Packet, UnreliableMessage};
use crate::{DropReason, Event, Message, PlayerId, Refused};

#[derive(Default)]
pub(in crate::proto) struct Unreliable {
    sending: Budget,
    reading: BTreeMap<PlayerId, Budget>,
}

impl Unreliable {
    /// Sends to one player, or with `None` to all. Returns those who can only be sent reliable messages.
    pub fn send(
        &mut self,
        cx: &mut Context,
        (links, roster): (&Links, &Roster),
        to: Option<PlayerId>,
        kind: &str,
        body: &[u8],
    ) -> Result<Vec<PlayerId>, Refused> {
        let mut recipients = roster.recipients(to)?;
        if !self.sending.spend(cx.now, UNRELIABLE_OUT, 1) {
            return Err(Refused::TooFast);
        }
        let bytes =
            Packet::Unreliable(UnreliableMessage(kind.into(), ByteBuf::from(body))).encode();
        recipients.retain(|&id| {
            let is_linked = roster.get(id).is_some_and(|member| member.via.helper().is_none())
                && links.is_admitted(id);
            if is_linked {
                match cx.budget.spend(cx.now, Priority::of_message(bytes.len()), bytes.len()) {
                    Ok(()) => cx.output(Output::Send(id, Delivery::Unreliable, bytes.clone())),
                    Err(_) => cx.discard(id, DropReason::QueueFull),
                }
            }
            !is_linked
        });
        Ok(recipients)
    }

    pub fn on_message(
        &mut self,
        cx: &mut Context,
        roster: &Roster,
        from: PlayerId,
        UnreliableMessage(kind, body): UnreliableMessage,
    ) {
        if !roster.is_shown(from) {
            return;
        }
        // A stall may deliver many at once, so an excess is not held against their sender.
        match self.reading.entry(from).or_default().spend(cx.now, UNRELIABLE_IN, 1) {
            true => cx.emit(Event::Message(Message { from, kind, body: body.into_vec() })),
            false => cx.discard(from, DropReason::TooFast),
        }
    }

    pub fn remove(&mut self, id: PlayerId) {
        self.reading.remove(&id);
    }
}
