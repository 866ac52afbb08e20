//! How facts are stated, checked and handed on. Each is signed, so that anyone can hand it on after
//! its author has gone. [`FactTable`] decides which are kept.

use std::time::Duration;

use rand::seq::SliceRandom;
use serde_bytes::ByteBuf;

use super::fact_table::{FactTable, Place, bucket_of};
use super::history::is_foreign;
use crate::proto::context::{Context, Effect};
use crate::proto::instant::Instant;
use crate::proto::links::table::Links;
use crate::proto::wire::{
    BUCKETS, Closed, Digest, History, Instance, Packet, Signature, SignedFact,
};
use crate::{DropReason, Event, Overturned, PlayerId, Refused, RoomTime, Round};

/// How far ahead of our clock a round may begin. Further, and it could never be closed.
const CLOCK_TOLERANCE: Duration = Duration::from_secs(2);
/// The largest facts fit a packet at this many.
const FACTS_PER_PACKET: usize = 48;
/// In one repair. The next one brings others.
const FACTS_PER_REPAIR: usize = 384;
/// If only our old company has agreed with us for this long, the room that we gave way to has gone.
const ROOM_LOST: Duration = Duration::from_secs(60);

#[derive(Default)]
pub(in crate::proto) struct Facts {
    table: FactTable,
    /// Those with whom we last gave way. That they agree with us is no sign that we have the room's facts.
    /// One who has started again since then may well be of the room.
    old_company: Vec<Instance>,
    gave_way: Instant,
}

/// The room's time, and the history whose time that is.
#[derive(Clone, Copy)]
pub(in crate::proto) struct Stamp {
    pub time: RoomTime,
    pub history: Option<History>,
}

impl Stamp {
    fn has_begun(self, round: Round) -> bool {
        round.0 <= self.time + CLOCK_TOLERANCE
    }

    fn sign(self, cx: &Context, (book, round, key): Place, value: Vec<u8>) -> SignedFact {
        let (Self { time, history }, signature) = (self, Signature::new([0; 64]));
        let value = ByteBuf::from(value);
        let (author, lan_only) = (cx.me, cx.is_lan_only);
        let fact =
            SignedFact { book, round, key, value, time, author, lan_only, signature, history };
        SignedFact { signature: cx.sign(&fact.signed_bytes(cx.room)), ..fact }
    }
}

fn report_overturned(cx: &mut Context, SignedFact { book, round, key, author, .. }: &SignedFact) {
    let (book, key) = (book.as_str().into(), key.as_str().into());
    cx.emit(Event::Overturned(Overturned::Fact { book, round: *round, key, author: *author }));
}

impl Facts {
    pub fn table(&self) -> &FactTable {
        &self.table
    }

    pub fn state(
        &mut self,
        cx: &mut Context,
        stamp: Stamp,
        place: Place,
        value: Vec<u8>,
    ) -> Result<(), Refused> {
        if !stamp.has_begun(place.1) || self.table.is_closed(&place.0, place.1) {
            return Err(Refused::RoundNotOpen);
        }
        if let Some(author) = self.table.author_of(&place) {
            return Err(Refused::Taken(author));
        }
        if !self.table.has_room_for(cx.me) {
            return Err(Refused::TooMany("facts"));
        }
        let fact = stamp.sign(cx, place, value);
        self.insert(cx, fact.clone());
        cx.push(Effect::Publish(Packet::Facts(vec![fact])));
        Ok(())
    }

    /// Whether it was kept.
    fn insert(&mut self, cx: &mut Context, fact: SignedFact) -> bool {
        let displaced = self.table.insert(fact);
        displaced.iter().flatten().for_each(|fact| report_overturned(cx, fact));
        displaced.is_some()
    }

    /// States our own facts again, as of now, and sets the others aside: their times are those of
    /// the history that we have left.
    pub fn restate(&mut self, cx: &mut Context, stamp: Stamp, old_company: Vec<Instance>) {
        (self.old_company, self.gave_way) = (old_company, cx.now);
        for SignedFact { book, round, key, value, .. } in self.table.set_aside(cx.now, cx.me) {
            self.insert(cx, stamp.sign(cx, (book, round, key), value.into_vec()));
        }
    }

    /// A player has the same facts as we have, so those set aside that none has overturned can join them.
    pub fn restore(&mut self, cx: &mut Context, agreeing: Instance) {
        if self.old_company.contains(&agreeing) && cx.now - self.gave_way < ROOM_LOST {
            return;
        }
        for fact in self.table.take_uncontested(cx.now) {
            if !self.insert(cx, fact.clone()) {
                report_overturned(cx, &fact);
            }
        }
    }

    /// Their rounds and times mean nothing on the clock that we have stepped back to. Within one
    /// history they will come back from the others.
    pub fn discard(&mut self, cx: &mut Context, is_for_good: bool) {
        let discarded = std::mem::take(&mut self.table);
        discarded.shown().filter(|_| is_for_good).for_each(|fact| report_overturned(cx, fact));
    }

    pub fn close(&mut self, cx: &mut Context, stamp: Stamp, book: &str, before: Round) {
        if stamp.has_begun(before) && self.table.close(book, before) {
            let closed = Closed { book: book.to_owned(), before, history: stamp.history };
            cx.push(Effect::Publish(Packet::Close(vec![closed])));
        }
    }

    pub fn on_facts(
        &mut self,
        cx: &mut Context,
        stamp: Stamp,
        from: PlayerId,
        facts: Vec<SignedFact>,
    ) {
        for fact in facts {
            let is_ours = !is_foreign(fact.history, stamp.history) && stamp.has_begun(fact.round);
            if !is_ours || !self.table.would_win(&fact) {
                continue;
            }
            if !fact.author.has_signed(&fact.signed_bytes(cx.room), &*fact.signature) {
                return cx.strike(from, DropReason::Forged);
            }
            if !self.insert(cx, fact) {
                cx.discard(from, DropReason::TableFull);
            }
        }
    }

    pub fn on_close(&mut self, stamp: Stamp, books: Vec<Closed>) {
        for Closed { book, before, history } in books {
            if !is_foreign(history, stamp.history) && stamp.has_begun(before) {
                self.table.close(&book, before);
            }
        }
    }

    /// Sends the closed rounds, and the facts of each bucket in which the two digests differ.
    pub fn send_differences(
        &self,
        cx: &mut Context,
        links: &Links,
        Stamp { history, .. }: Stamp,
        to: PlayerId,
        [ours, theirs]: [Digest; 2],
    ) {
        if ours == theirs {
            return;
        }
        let closed = |(book, before): (&str, _)| Closed { book: book.to_owned(), before, history };
        let closed: Vec<_> = self.table.floors().map(closed).collect();
        if ours[0] != theirs[0] && !closed.is_empty() {
            cx.send(to, &Packet::Close(closed));
        }
        let differs = |fact: &&SignedFact| ours[bucket_of(fact)] != theirs[bucket_of(fact)];
        let mut facts: Vec<_> =
            self.table.shared_with(links.is_on_lan(to)).filter(differs).collect();
        // Whole buckets, in a new order each time: each repair then settles some for good.
        let mut order: [usize; BUCKETS] = std::array::from_fn(|bucket| bucket);
        order.shuffle(&mut cx.rng);
        facts.shuffle(&mut cx.rng);
        facts.sort_by_key(|fact| order[bucket_of(fact)]);
        facts.truncate(FACTS_PER_REPAIR);
        for page in facts.chunks(FACTS_PER_PACKET) {
            let marked = page.iter().map(|&fact| SignedFact { history, ..fact.clone() });
            cx.push(Effect::SendBulk(to, Packet::Facts(marked.collect())));
        }
    }
}
