//! How facts are stated, checked and handed on. Each is signed, so that anyone can hand it on after
//! its author has gone. [`FactTable`] decides which are kept.

use std::time::Duration;

use rand::seq::SliceRandom;
use serde_bytes::ByteBuf;

use super::fact_table::{FactTable, bucket_of};
use super::history::is_foreign;
use super::wire::{BUCKETS, Closed, Digest, Packet, Signature, SignedFact};
use super::{Instant, Peer, Topic};
use crate::{Event, Overturned, PlayerId, Refused, Round};

/// How far ahead of our clock a round may begin. Further, and it could never be closed.
const CLOCK_TOLERANCE: Duration = Duration::from_secs(2);
/// The largest facts fit a packet at this many.
const FACTS_PER_PACKET: usize = 48;
/// In one repair. The next one brings others.
const FACTS_PER_REPAIR: usize = 384;

impl Peer {
    pub fn facts(&self) -> &FactTable {
        &self.facts
    }

    pub fn state_fact(
        &mut self,
        now: Instant,
        book: &str,
        round: Round,
        key: &str,
        value: Vec<u8>,
    ) -> Result<(), Refused> {
        if !self.is_caught_up() {
            return Err(Refused::CatchingUp);
        }
        if !self.has_begun(now, round) || self.facts.is_closed(book, round) {
            return Err(Refused::RoundNotOpen);
        }
        if let Some(author) = self.facts.author_of(book, round, key) {
            return Err(Refused::Taken(author));
        }
        if !self.facts.has_room_for(self.id) {
            return Err(Refused::TooMany("facts"));
        }
        let fact = self.signed_fact(now, (book.to_owned(), round, key.to_owned()), value);
        self.insert_fact(fact.clone());
        self.publish(now, Topic::Control, &Packet::Facts(vec![fact]));
        Ok(())
    }

    fn signed_fact(
        &self,
        now: Instant,
        (book, round, key): (String, Round, String),
        value: Vec<u8>,
    ) -> SignedFact {
        let mut fact = SignedFact {
            book,
            round,
            key,
            value: ByteBuf::from(value),
            time: self.room_time(now),
            author: self.id,
            signature: Signature::new([0; 64]),
            history: self.history(),
        };
        fact.signature = self.sign(&fact.signed_bytes(self.door.room));
        fact
    }

    /// Whether it was kept.
    fn insert_fact(&mut self, fact: SignedFact) -> bool {
        let displaced = self.facts.insert(fact);
        let is_kept = displaced.is_some();
        displaced.into_iter().flatten().for_each(|fact| self.report_overturned(&fact));
        is_kept
    }

    fn report_overturned(&mut self, fact: &SignedFact) {
        self.out.emit(Event::Overturned(Overturned::Fact {
            book: fact.book.as_str().into(),
            round: fact.round,
            key: fact.key.as_str().into(),
            author: fact.author,
        }));
    }

    /// States our own facts again, as of now, and sets the others aside: their times are those of
    /// the history that we have left.
    pub(super) fn restate_facts(&mut self, now: Instant) {
        for SignedFact { book, round, key, value, .. } in self.facts.set_aside(now, self.id) {
            self.insert_fact(self.signed_fact(now, (book, round, key), value.into_vec()));
        }
    }

    /// We have all the room's facts, so those set aside that none has overturned can join them.
    pub(super) fn restore_facts(&mut self, now: Instant) {
        for fact in self.facts.take_uncontested(now) {
            if !self.insert_fact(fact.clone()) {
                self.report_overturned(&fact);
            }
        }
    }

    /// Their rounds and times mean nothing on the clock that we have stepped back to. Within one
    /// history they will come back from the others.
    pub(super) fn discard_facts(&mut self, is_for_good: bool) {
        let discarded = std::mem::take(&mut self.facts);
        discarded.shown().filter(|_| is_for_good).for_each(|fact| self.report_overturned(fact));
    }

    pub fn close_rounds_before(&mut self, now: Instant, book: &str, before: Round) {
        if self.has_begun(now, before) && self.facts.close(book, before) {
            let closed = Closed { book: book.to_owned(), before, history: self.history() };
            self.publish(now, Topic::Control, &Packet::Close(vec![closed]));
        }
    }

    fn has_begun(&self, now: Instant, round: Round) -> bool {
        round.0 <= self.room_time(now) + CLOCK_TOLERANCE
    }

    pub(super) fn on_facts(&mut self, now: Instant, from: PlayerId, facts: Vec<SignedFact>) {
        for fact in facts {
            if is_foreign(fact.history, self.history())
                || !self.has_begun(now, fact.round)
                || !self.facts.would_win(&fact)
            {
                continue;
            }
            if !fact.author.has_signed(&fact.signed_bytes(self.door.room), &*fact.signature) {
                return self.strike(now, from);
            }
            if !self.insert_fact(fact) {
                self.count_dropped();
            }
        }
    }

    pub(super) fn on_close(&mut self, now: Instant, books: Vec<Closed>) {
        for Closed { book, before, history } in books {
            if !is_foreign(history, self.history()) && self.has_begun(now, before) {
                self.facts.close(&book, before);
            }
        }
    }

    /// Sends the closed rounds, and the facts of each bucket in which the two digests differ.
    pub(super) fn send_facts(&mut self, to: PlayerId, ours: &Digest, theirs: &Digest) {
        // A peer that keeps no history would take the times of ours for its own.
        let keeps_history = self.links.get(&to).is_some_and(|link| link.keeps_history());
        if !keeps_history && !self.clock.sharers().any(|(id, _)| id == to) {
            return;
        }
        let history = self.history();
        let floors = self.facts.floors();
        let closed: Vec<_> = floors
            .map(|(book, before)| Closed { book: book.to_owned(), before, history })
            .collect();
        if ours[0] != theirs[0] && !closed.is_empty() {
            self.out.send(to, &Packet::Close(closed));
        }
        let differs = |fact: &&SignedFact| ours[bucket_of(fact)] != theirs[bucket_of(fact)];
        let mut facts: Vec<_> = self.facts.shared().filter(differs).collect();
        // Whole buckets, in a new order each time: each repair then settles some for good.
        let mut order: [usize; BUCKETS] = std::array::from_fn(|bucket| bucket);
        order.shuffle(&mut self.rng);
        facts.shuffle(&mut self.rng);
        facts.sort_by_key(|fact| order[bucket_of(fact)]);
        facts.truncate(FACTS_PER_REPAIR);
        for page in facts.chunks(FACTS_PER_PACKET) {
            let marked = page.iter().map(|&fact| SignedFact { history, ..fact.clone() });
            self.out.send(to, &Packet::Facts(marked.collect()));
        }
    }
}
