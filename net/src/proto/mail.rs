//! Reliable, ordered messages. Links lose whatever is queued when they drop, so each letter is kept
//! until it is acknowledged, and names the one before it so that none is read out of turn.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use serde_bytes::ByteBuf;

use super::instant::Budget;
use super::limits::{LETTERS_IN, LETTERS_OUT, MAX_OUTBOX};
use super::wire::{Ack, Letter, Life, Packet};
use super::{Instant, Peer};
use crate::{Event, Message, PlayerId, Refused};

/// Above most round trips. A needless repeat costs only its bytes.
const RESEND_AFTER: Duration = Duration::from_millis(500);
/// Letters repeated at a time: more than are sent in [`RESEND_AFTER`], so that a backlog shrinks.
const RESEND_WINDOW: usize = 48;

#[derive(Default)]
pub(super) struct Post {
    /// One count for all recipients, which never starts again.
    last_number: u64,
    sending: Budget,
    #[cfg(test)]
    pub is_deaf: bool,
}

/// A letter that one or more recipients have yet to acknowledge.
struct Unsent {
    number: u64,
    kind: String,
    body: Vec<u8>,
}

#[derive(Default)]
pub(super) struct Mailbox {
    outbox: VecDeque<Arc<Unsent>>,
    resend_at: Instant,
    last_read: u64,
    reading: Budget,
}

impl Mailbox {
    pub fn after(last_read: u64) -> Self {
        Self { last_read, ..Self::default() }
    }

    pub fn last_read(&self) -> u64 {
        self.last_read
    }

    fn letter(&self, life: Life, index: usize) -> Packet {
        let unsent = &self.outbox[index];
        Packet::Letter(Letter {
            life,
            number: unsent.number,
            after: index.checked_sub(1).map_or(0, |before| self.outbox[before].number),
            kind: unsent.kind.clone(),
            body: ByteBuf::from(unsent.body.clone()),
        })
    }
}

impl Peer {
    /// Sends to one player, or with `None` to all.
    pub fn post(
        &mut self,
        now: Instant,
        to: Option<PlayerId>,
        kind: &str,
        body: Vec<u8>,
    ) -> Result<(), Refused> {
        let recipients: Vec<_> = match to {
            Some(id) if !self.has_member(id) => return Err(Refused::Absent(id)),
            Some(id) => vec![id],
            None => self.roster.visible().map(|(id, _)| id).collect(),
        };
        if !self.post.sending.spend(now, LETTERS_OUT, 1) {
            return Err(Refused::TooFast);
        }
        self.post.last_number += 1;
        let unsent =
            Arc::new(Unsent { number: self.post.last_number, kind: kind.to_owned(), body });
        for id in recipients {
            let Some(member) = self.roster.members.get_mut(&id) else {
                continue;
            };
            let mailbox = &mut member.mailbox;
            if mailbox.outbox.len() >= MAX_OUTBOX {
                // It is heard, or it would have been dropped long ago, and yet it never reads.
                self.ban(now, id);
                continue;
            }
            if mailbox.outbox.is_empty() {
                mailbox.resend_at = now + RESEND_AFTER;
            }
            mailbox.outbox.push_back(unsent.clone());
            let letter = mailbox.letter(self.own.life(), mailbox.outbox.len() - 1);
            self.send_to_member(now, id, &letter);
        }
        Ok(())
    }

    pub(super) fn resend_letters(&mut self, now: Instant) {
        let mut due = Vec::new();
        for (&id, member) in &mut self.roster.members {
            let mailbox = &mut member.mailbox;
            if !mailbox.outbox.is_empty() && now >= mailbox.resend_at {
                mailbox.resend_at = now + RESEND_AFTER;
                let window = 0..mailbox.outbox.len().min(RESEND_WINDOW);
                due.extend(window.map(|index| (id, mailbox.letter(self.own.life(), index))));
            }
        }
        for (id, letter) in due {
            self.send_to_member(now, id, &letter);
        }
    }

    pub(super) fn on_letter(&mut self, now: Instant, from: PlayerId, letter: Letter) {
        #[cfg(test)]
        if self.post.is_deaf {
            return;
        }
        let Some(member) = self.roster.members.get_mut(&from) else {
            return;
        };
        if !member.is_visible()
            || member.record.life != letter.life
            || letter.after > member.mailbox.last_read
        {
            return;
        }
        let mailbox = &mut member.mailbox;
        if letter.number > mailbox.last_read {
            if !mailbox.reading.spend(now, LETTERS_IN, 1) {
                return self.strike(now, from);
            }
            mailbox.last_read = letter.number;
            let message = Message { from, kind: letter.kind, body: letter.body.into_vec() };
            self.out.emit(Event::Message(message));
        }
        let ack = Ack { life: letter.life, number: mailbox.last_read };
        self.send_to_member(now, from, &Packet::Ack(ack));
    }

    pub(super) fn on_ack(&mut self, now: Instant, from: PlayerId, ack: &Ack) {
        let member = self.roster.members.get_mut(&from).filter(|_| ack.life == self.own.life());
        let Some(mailbox) = member.map(|member| &mut member.mailbox) else {
            return;
        };
        while mailbox.outbox.pop_front_if(|unsent| unsent.number <= ack.number).is_some() {
            mailbox.resend_at = now + RESEND_AFTER;
        }
    }

    /// The others start a new life's letters afresh, so a repeat of an old one could be read twice.
    pub(super) fn forget_unsent_letters(&mut self) {
        self.roster.members.values_mut().for_each(|member| member.mailbox.outbox.clear());
    }

    pub(super) fn unacknowledged_count(&self) -> usize {
        self.roster.members.values().map(|member| member.mailbox.outbox.len()).sum()
    }
}
