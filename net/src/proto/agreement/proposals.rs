//! What a player wants written, on its way to the leader. It is sent to each new leader until it is final.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use serde_bytes::ByteBuf;

use super::feed::patience;
use crate::PlayerId;
use crate::proto::instant::Instant;
use crate::proto::limits::{MAX_INBOX, MAX_PAGE};
use crate::proto::members::scope::pages;
use crate::proto::wire::{Author, Ballot, Proposals};

pub(super) struct Outbox {
    author: Author,
    /// The number of the first that waits.
    oldest: u64,
    waiting: VecDeque<ByteBuf>,
    /// Whom they have been sent to, and up to which number.
    sent: (Ballot, u64),
    resend_at: Instant,
}

impl Outbox {
    pub fn new(author: Author) -> Self {
        let (waiting, sent, resend_at) = Default::default();
        Self { author, oldest: 1, waiting, sent, resend_at }
    }

    pub fn author(&self) -> Author {
        self.author
    }

    /// Each with its number.
    pub fn waiting(&self) -> impl ExactSizeIterator<Item = (u64, &ByteBuf)> {
        self.waiting.iter().enumerate().map(|(at, body)| (self.oldest + at as u64, body))
    }

    pub fn next_number(&self) -> u64 {
        self.oldest + self.waiting.len() as u64
    }

    pub fn push(&mut self, body: Vec<u8>) {
        self.waiting.push_back(ByteBuf::from(body));
    }

    /// Takes the first, if it is chosen.
    pub fn retire_if(&mut self, is_chosen: impl FnOnce(u64) -> bool) -> Option<(u64, ByteBuf)> {
        let body = self.waiting.pop_front_if(|_| is_chosen(self.oldest))?;
        self.oldest += 1;
        Some((self.oldest - 1, body))
    }

    /// What should now be sent to the leader of this ballot.
    pub fn take_due(
        &mut self,
        now: Instant,
        ballot: Ballot,
        round_trip: Duration,
    ) -> Option<Proposals> {
        let is_afresh = ballot != self.sent.0 || now >= self.resend_at;
        let first = if is_afresh { self.oldest } else { self.sent.1.max(self.oldest) };
        let unsent = self.waiting.iter().skip((first - self.oldest) as usize).cloned();
        let bodies = pages(unsent, |body| body.len() + 3, MAX_PAGE).next()?;
        if first == self.oldest {
            self.resend_at = now + patience(round_trip, 1);
        }
        self.sent = (ballot, first + bodies.len() as u64);
        Some(Proposals { author: self.author, oldest: self.oldest, first, bodies })
    }
}

/// One proposal, at the leader.
pub(super) struct Proposed {
    pub by: PlayerId,
    pub author: Author,
    pub number: u64,
    /// Its author has heard how all before this number ended.
    pub oldest: u64,
    pub body: ByteBuf,
}

/// What one ballot's leader has been sent, each once and in its author's order.
#[derive(Default)]
pub(super) struct Inbox {
    ballot: Ballot,
    next: BTreeMap<PlayerId, (Author, u64)>,
    waiting: Vec<Proposed>,
}

impl Inbox {
    /// `false` if some had no room. They will be sent again.
    pub fn add(&mut self, ballot: Ballot, by: PlayerId, proposals: Proposals) -> bool {
        self.begin(ballot);
        let Proposals { author, oldest, first, bodies } = proposals;
        let known = self.next.get(&by).filter(|(known, _)| *known == author);
        let mut next = known.map_or(oldest, |(_, next)| oldest.max(*next));
        for (number, body) in (first..u64::MAX).zip(bodies) {
            if number == next && self.waiting.len() < MAX_INBOX {
                self.waiting.push(Proposed { by, author, number, oldest, body });
                next += 1;
            }
        }
        self.next.insert(by, (author, next));
        self.waiting.len() < MAX_INBOX
    }

    pub fn take(&mut self, ballot: Ballot) -> Vec<Proposed> {
        self.begin(ballot);
        std::mem::take(&mut self.waiting)
    }

    pub fn forget(&mut self, id: PlayerId) {
        self.next.remove(&id);
    }

    fn begin(&mut self, ballot: Ballot) {
        if ballot != self.ballot {
            *self = Self { ballot, ..Self::default() };
        }
    }
}
