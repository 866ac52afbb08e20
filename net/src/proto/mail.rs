//! Reliable, ordered messages. Links lose whatever is queued when they drop, so each letter is kept
//! until it is acknowledged, and names the one before it so that none is read out of turn.
//!
//! Letters leave no faster than the way to their recipient takes them. When too many wait, it is the
//! sender that is told to wait.

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use serde_bytes::ByteBuf;

use super::instant::Budget;
use super::limits::{
    self, LETTERS_CARRIED, LETTERS_DELIVERED, LETTERS_IN, LETTERS_OUT, MAX_IN_FLIGHT, MAX_OUTBOX,
};
use super::wire::{Ack, Letter, Life, Packet};
use super::{Instant, Peer};
use crate::{Event, Message, PlayerId, Refused};

/// Above most round trips. A needless repeat costs only its bytes.
const RESEND_AFTER: Duration = Duration::from_millis(500);
/// A player that is heard, but leaves a letter unanswered for this long, is not reading.
const DEAF: Duration = Duration::from_secs(10);

#[derive(Default)]
pub(super) struct Post {
    /// One count for all recipients, which never starts again.
    last_number: u64,
    sending: Budget,
    /// Copies of letters that were given up since the game last asked.
    lost: usize,
    #[cfg(test)]
    pub is_deaf: bool,
}

impl Post {
    pub fn give_up(&mut self, mailbox: &mut Mailbox) {
        self.lost += std::mem::take(&mut mailbox.outbox).len();
        mailbox.start_over();
    }
}

/// A letter that one or more recipients have yet to acknowledge.
struct Unacknowledged {
    number: u64,
    kind: String,
    body: Vec<u8>,
}

#[derive(Default)]
pub(super) struct Mailbox {
    /// Each with when it first left.
    outbox: VecDeque<(Arc<Unacknowledged>, Option<Instant>)>,
    /// How many at the front of the outbox are on their way, and their size.
    in_flight: usize,
    bytes_in_flight: usize,
    /// Charged as letters are acknowledged, since a stall may deliver all in flight at once.
    delivering: Budget,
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

    fn is_full(&self) -> bool {
        self.outbox.len() >= MAX_OUTBOX
    }

    fn is_deaf(&self, now: Instant) -> bool {
        self.outbox.front().and_then(|(_, sent)| *sent).is_some_and(|sent| now - sent >= DEAF)
    }

    /// The number of the letter that may leave now.
    fn next_due(&self, now: Instant) -> Option<u64> {
        let (letter, _) = self.outbox.get(self.in_flight)?;
        let has_room = self.bytes_in_flight < MAX_IN_FLIGHT
            && self.delivering.affords(now, LETTERS_DELIVERED, self.in_flight as u64 + 1);
        has_room.then_some(letter.number)
    }

    fn next_letter(&self, life: Life) -> Packet {
        let (letter, _) = &self.outbox[self.in_flight];
        Packet::Letter(Letter {
            life,
            number: letter.number,
            after: self.in_flight.checked_sub(1).map_or(0, |before| self.outbox[before].0.number),
            kind: letter.kind.clone(),
            body: ByteBuf::from(letter.body.clone()),
        })
    }

    fn note_sent(&mut self, now: Instant) {
        if self.in_flight == 0 {
            self.resend_at = now + RESEND_AFTER;
        }
        let (letter, sent) = &mut self.outbox[self.in_flight];
        sent.get_or_insert(now);
        self.in_flight += 1;
        self.bytes_in_flight += letter.body.len();
    }

    fn start_over(&mut self) {
        (self.in_flight, self.bytes_in_flight) = (0, 0);
    }

    fn acknowledge(&mut self, now: Instant, number: u64) {
        while let Some((letter, _)) = self.outbox.pop_front_if(|(first, _)| first.number <= number)
        {
            self.delivering.spend(now, LETTERS_DELIVERED, 1);
            self.resend_at = now + RESEND_AFTER;
            if self.in_flight > 0 {
                self.in_flight -= 1;
                self.bytes_in_flight -= letter.body.len();
            }
        }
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
        let mailbox = |id: &PlayerId| &self.roster.members[id].mailbox;
        let (deaf, recipients): (Vec<_>, Vec<_>) = recipients
            .into_iter()
            .partition(|id| mailbox(id).is_full() && mailbox(id).is_deaf(now));
        if recipients.iter().any(|id| mailbox(id).is_full())
            || !self.post.sending.spend(now, LETTERS_OUT, 1)
        {
            return Err(Refused::TooFast);
        }
        self.post.last_number += 1;
        let number = self.post.last_number;
        let letter = Arc::new(Unacknowledged { number, kind: kind.to_owned(), body });
        for id in &recipients {
            let member = self.roster.members.entry(*id);
            member.and_modify(|member| member.mailbox.outbox.push_back((letter.clone(), None)));
        }
        deaf.into_iter().for_each(|id| self.ban(now, id));
        self.send_letters(now, recipients);
        Ok(())
    }

    /// Sends what these players' outboxes allow, oldest first, so that those who share a helper
    /// take turns.
    fn send_letters(&mut self, now: Instant, recipients: impl IntoIterator<Item = PlayerId>) {
        let due =
            |peer: &Self, id| Some((peer.roster.members.get(&id)?.mailbox.next_due(now)?, id));
        let mut turns: BTreeSet<_> =
            recipients.into_iter().filter_map(|id| due(self, id)).collect();
        let mut busy_helpers = BTreeSet::new();
        while let Some((_, id)) = turns.pop_first()
            && let Some(member) = self.roster.members.get_mut(&id)
        {
            let letter = member.mailbox.next_letter(self.own.life());
            if let Some((helper, _)) = member.carrier
                && let Some(link) = self.links.get_mut(&helper)
                && (busy_helpers.contains(&helper)
                    || !link.letters.spend(
                        now,
                        LETTERS_CARRIED,
                        limits::passing_cost(&letter.encode()),
                    ))
            {
                busy_helpers.insert(helper);
                continue;
            }
            member.mailbox.note_sent(now);
            self.send_to_member(now, id, &letter);
            turns.extend(due(self, id));
        }
    }

    pub(super) fn resend_letters(&mut self, now: Instant) {
        let mut waiting = Vec::new();
        for (&id, member) in &mut self.roster.members {
            let mailbox = &mut member.mailbox;
            if !mailbox.outbox.is_empty() {
                waiting.push(id);
                if now >= mailbox.resend_at {
                    mailbox.start_over();
                }
            }
        }
        self.send_letters(now, waiting);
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
        let Some(member) = member else {
            return;
        };
        member.mailbox.acknowledge(now, ack.number);
        // Those behind a helper wait for their turn.
        if member.carrier.is_none() {
            self.send_letters(now, [from]);
        }
    }

    /// The others start a new life's letters afresh, so a repeat of an old one could be read twice.
    pub(super) fn forget_unsent_letters(&mut self) {
        self.roster.members.values_mut().for_each(|member| self.post.give_up(&mut member.mailbox));
    }

    /// Counting each recipient's copy.
    pub fn unacknowledged_count(&self) -> usize {
        self.roster.members.values().map(|member| member.mailbox.outbox.len()).sum()
    }

    /// Whether a player that we still hear has yet to acknowledge a letter.
    pub(super) fn awaits_acknowledgement(&self) -> bool {
        self.roster
            .members
            .values()
            .any(|member| !member.is_faded && !member.mailbox.outbox.is_empty())
    }

    /// How many copies of letters were given up since the last call.
    pub fn take_lost_count(&mut self) -> usize {
        std::mem::take(&mut self.post.lost)
    }
}
