//! Facts: a map that only grows, in which the earliest entry for a key wins, and from which whole
//! rounds are dropped. Each fact is signed, so that anyone can hand it on after its author has gone.

use std::collections::BTreeMap;
use std::time::Duration;

use rand::seq::SliceRandom;
use serde_bytes::ByteBuf;
use sha2::{Digest as _, Sha256};

use super::limits::{MAX_BOOKS, MAX_FACTS, MAX_FACTS_BY_AUTHOR};
use super::wire::{BUCKETS, Closed, Digest, Packet, Signature, SignedFact};
use super::{Instant, Peer, Topic};
use crate::{Fact, PlayerId, Refused, Round};

/// How far ahead of our clock a round may begin. Further, and it could never be closed.
const CLOCK_TOLERANCE: Duration = Duration::from_secs(2);
/// The largest facts fit a packet at this many.
const FACTS_PER_PACKET: usize = 48;
/// In one repair. The next one brings others.
const FACTS_PER_REPAIR: usize = 384;

type Place = (String, Round, String);

#[derive(Default)]
pub(crate) struct Facts {
    entries: BTreeMap<Place, SignedFact>,
    /// For each book, the oldest round that is still open.
    floors: BTreeMap<String, Round>,
    by_author: BTreeMap<PlayerId, usize>,
}

fn place(fact: &SignedFact) -> Place {
    (fact.book.clone(), fact.round, fact.key.clone())
}

fn bucket_of(fact: &SignedFact) -> usize {
    usize::from(fact.signature[0]) % BUCKETS
}

fn word(bytes: &[u8]) -> u32 {
    u32::from_le_bytes([bytes[1], bytes[2], bytes[3], bytes[4]])
}

impl Facts {
    pub fn rounds(&self, book: &str) -> Vec<Round> {
        let mut rounds: Vec<_> = self.from(book, Round::default()).map(|fact| fact.round).collect();
        rounds.dedup();
        rounds
    }

    pub fn of_round(&self, book: &str, round: Round) -> Vec<Fact> {
        let facts = self.from(book, round).take_while(|fact| fact.round == round);
        facts
            .map(|fact| Fact {
                key: fact.key.as_str().into(),
                author: fact.author,
                at: fact.time,
                value: fact.value.to_vec(),
            })
            .collect()
    }

    fn from<'a>(&'a self, book: &'a str, round: Round) -> impl Iterator<Item = &'a SignedFact> {
        let onward = self.entries.range((book.to_owned(), round, String::new())..);
        onward.map(|(_, fact)| fact).take_while(move |fact| fact.book == book)
    }

    pub fn digest(&self) -> [u32; BUCKETS] {
        let mut digest = Digest::default();
        for fact in self.entries.values() {
            digest[bucket_of(fact)] ^= word(&*fact.signature);
        }
        for (book, floor) in &self.floors {
            let hash =
                Sha256::new().chain_update(book).chain_update(floor.0.as_millis().to_be_bytes());
            digest[0] ^= word(&hash.finalize());
        }
        digest
    }

    fn is_closed(&self, book: &str, round: Round) -> bool {
        self.floors.get(book).is_some_and(|floor| round < *floor)
    }

    fn would_win(&self, fact: &SignedFact) -> bool {
        let rank = |fact: &SignedFact| (fact.time, fact.author, *fact.signature);
        !self.is_closed(&fact.book, fact.round)
            && self.entries.get(&place(fact)).is_none_or(|held| rank(fact) < rank(held))
    }

    /// When the table is full, whoever has written most gives way to whoever has written less.
    fn make_room(&mut self, author: PlayerId) -> bool {
        let written = self.by_author.get(&author).copied().unwrap_or(0);
        if written >= MAX_FACTS_BY_AUTHOR || self.entries.len() < MAX_FACTS {
            return written < MAX_FACTS_BY_AUTHOR;
        }
        let heaviest = self.by_author.iter().max_by_key(|(_, count)| **count);
        let heaviest = heaviest.filter(|(_, count)| **count > written + 1).map(|(id, _)| *id);
        let victim = self.entries.values().find(|fact| Some(fact.author) == heaviest).map(place);
        victim.map(|place| self.remove(&place)).is_some()
    }

    fn insert(&mut self, fact: SignedFact) -> bool {
        let has_room = self.make_room(fact.author);
        if has_room {
            self.remove(&place(&fact));
            *self.by_author.entry(fact.author).or_default() += 1;
            self.entries.insert(place(&fact), fact);
        }
        has_room
    }

    fn remove(&mut self, place: &Place) {
        let Some(fact) = self.entries.remove(place) else {
            return;
        };
        match self.by_author.get_mut(&fact.author) {
            Some(count) if *count > 1 => *count -= 1,
            _ => drop(self.by_author.remove(&fact.author)),
        }
    }

    /// Whether that closed anything that was open.
    fn close(&mut self, book: &str, before: Round) -> bool {
        if before <= self.floors.get(book).copied().unwrap_or_default() {
            return false;
        }
        self.floors.insert(book.to_owned(), before);
        if self.floors.len() > MAX_BOOKS {
            let stalest =
                self.floors.iter().min_by_key(|(_, floor)| **floor).map(|(book, _)| book.clone());
            self.floors.retain(|book, _| Some(book) != stalest.as_ref());
        }
        let closed = self.from(book, Round::default()).take_while(|fact| fact.round < before);
        for place in closed.map(place).collect::<Vec<_>>() {
            self.remove(&place);
        }
        true
    }
}

impl Peer {
    pub fn facts(&self) -> &Facts {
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
        let mut fact = SignedFact {
            book: book.to_owned(),
            round,
            key: key.to_owned(),
            value: ByteBuf::from(value),
            time: self.room_time(now),
            author: self.id,
            signature: Signature::new([0; 64]),
        };
        if !self.is_caught_up() {
            return Err(Refused::CatchingUp);
        }
        if !self.has_begun(now, round) || self.facts.is_closed(book, round) {
            return Err(Refused::RoundNotOpen);
        }
        if let Some(first) = self.facts.entries.get(&place(&fact)) {
            return Err(Refused::Taken(first.author));
        }
        fact.signature = self.sign(&fact.signed_bytes(self.door.room));
        if !self.facts.insert(fact.clone()) {
            return Err(Refused::TooMany("facts"));
        }
        self.publish(now, Topic::Control, &Packet::Facts(vec![fact]));
        Ok(())
    }

    pub fn close_rounds_before(&mut self, now: Instant, book: &str, before: Round) {
        if self.has_begun(now, before) && self.facts.close(book, before) {
            let closed = Closed { book: book.to_owned(), before };
            self.publish(now, Topic::Control, &Packet::Close(vec![closed]));
        }
    }

    fn has_begun(&self, now: Instant, round: Round) -> bool {
        round.0 <= self.room_time(now) + CLOCK_TOLERANCE
    }

    pub(super) fn on_facts(&mut self, now: Instant, from: PlayerId, facts: Vec<SignedFact>) {
        for fact in facts {
            if !self.has_begun(now, fact.round) || !self.facts.would_win(&fact) {
                continue;
            }
            if !fact.author.has_signed(&fact.signed_bytes(self.door.room), &*fact.signature) {
                return self.strike(now, from);
            }
            if !self.facts.insert(fact) {
                self.count_dropped();
            }
        }
    }

    pub(super) fn on_close(&mut self, now: Instant, books: Vec<Closed>) {
        for Closed { book, before } in books {
            if self.has_begun(now, before) {
                self.facts.close(&book, before);
            }
        }
    }

    /// Sends the closed rounds, and the facts of each bucket in which the two digests differ.
    pub(super) fn send_facts(&mut self, to: PlayerId, ours: &Digest, theirs: &Digest) {
        let floors = self.facts.floors.iter();
        let closed: Vec<_> =
            floors.map(|(book, &before)| Closed { book: book.clone(), before }).collect();
        if ours[0] != theirs[0] && !closed.is_empty() {
            self.out.send(to, &Packet::Close(closed));
        }
        let differs = |fact: &&SignedFact| ours[bucket_of(fact)] != theirs[bucket_of(fact)];
        let mut facts: Vec<_> = self.facts.entries.values().filter(differs).collect();
        // Whole buckets, in a new order each time: each repair then settles some for good.
        let mut order: [usize; BUCKETS] = std::array::from_fn(|bucket| bucket);
        order.shuffle(&mut self.rng);
        facts.shuffle(&mut self.rng);
        facts.sort_by_key(|fact| order[bucket_of(fact)]);
        facts.truncate(FACTS_PER_REPAIR);
        for page in facts.chunks(FACTS_PER_PACKET) {
            self.out.send(to, &Packet::Facts(page.iter().copied().cloned().collect()));
        }
    }
}
