//! The table of facts: a map that only grows, in which the earliest entry for a key wins, and from
//! which whole rounds are dropped. What a full table keeps depends on the facts alone, and not on the
//! order in which they came, so that full tables agree too.

use std::collections::BTreeMap;
use std::time::Duration;

use sha2::{Digest as _, Sha256};

use crate::proto::instant::Instant;
use crate::proto::limits::{MAX_BOOKS, MAX_FACTS, MAX_FACTS_BY_AUTHOR};
use crate::proto::wire::{BUCKETS, Digest, SignedFact};
use crate::{Fact, PlayerId, RoomTime, Round};

/// The least time for which facts stay set aside: our old company, who have as few of the room's
/// facts as we have, may agree with us before then.
const ASIDE: Duration = Duration::from_secs(5);

pub(in crate::proto) type Place = (String, Round, String);
/// The lower wins.
type Rank = (RoomTime, PlayerId, [u8; 64]);

#[derive(Default)]
pub(crate) struct FactTable {
    entries: BTreeMap<Place, SignedFact>,
    by_author: BTreeMap<PlayerId, BTreeMap<Rank, Place>>,
    /// For each book, the oldest round that is still open.
    floors: BTreeMap<String, Round>,
    /// Facts from a history that we have left. The game still sees them, but no other player does,
    /// and any entry takes their place.
    aside: BTreeMap<Place, SignedFact>,
    aside_until: Instant,
}

fn place(fact: &SignedFact) -> Place {
    (fact.book.clone(), fact.round, fact.key.clone())
}

fn rank(fact: &SignedFact) -> Rank {
    (fact.time, fact.author, *fact.signature)
}

pub(super) fn bucket_of(fact: &SignedFact) -> usize {
    usize::from(fact.signature[0]) % BUCKETS
}

fn word(bytes: &[u8]) -> u32 {
    u32::from_le_bytes([bytes[1], bytes[2], bytes[3], bytes[4]])
}

/// The facts of a book, from a round on.
fn onward<'a>(
    facts: &'a BTreeMap<Place, SignedFact>,
    book: &'a str,
    round: Round,
) -> impl Iterator<Item = &'a SignedFact> {
    let onward = facts.range((book.to_owned(), round, String::new())..);
    onward.map(|(_, fact)| fact).take_while(move |fact| fact.book == book)
}

impl FactTable {
    pub fn rounds(&self, book: &str) -> Vec<Round> {
        let facts = [&self.entries, &self.aside].map(|facts| onward(facts, book, Round::default()));
        let mut rounds: Vec<_> = facts.into_iter().flatten().map(|fact| fact.round).collect();
        rounds.sort();
        rounds.dedup();
        rounds
    }

    pub fn of_round(&self, book: &str, round: Round) -> Vec<Fact> {
        let of_round = |facts| onward(facts, book, round).take_while(|fact| fact.round == round);
        let mut facts: Vec<_> = of_round(&self.entries)
            .chain(of_round(&self.aside))
            .map(|fact| Fact {
                key: fact.key.as_str().into(),
                author: fact.author,
                at: fact.time,
                value: fact.value.to_vec(),
            })
            .collect();
        facts.sort_by(|a, b| a.key.cmp(&b.key));
        facts
    }

    pub fn digest(&self, is_for_lan: bool) -> [u32; BUCKETS] {
        let mut digest = Digest::default();
        for fact in self.shared_with(is_for_lan) {
            digest[bucket_of(fact)] ^= word(&*fact.signature);
        }
        for (book, floor) in &self.floors {
            let hash =
                Sha256::new().chain_update(book).chain_update(floor.0.as_millis().to_be_bytes());
            digest[0] ^= word(&hash.finalize());
        }
        digest
    }

    pub fn aside_count(&self) -> usize {
        self.aside.len()
    }

    /// Those for a peer on our LAN, or for one beyond it.
    pub(super) fn shared_with(&self, is_for_lan: bool) -> impl Iterator<Item = &SignedFact> {
        self.entries.values().filter(move |fact| is_for_lan || !fact.lan_only)
    }

    pub(super) fn shown(&self) -> impl Iterator<Item = &SignedFact> {
        self.entries.values().chain(self.aside.values())
    }

    pub(super) fn floors(&self) -> impl Iterator<Item = (&str, Round)> {
        self.floors.iter().map(|(book, floor)| (book.as_str(), *floor))
    }

    pub(super) fn author_of(&self, place: &Place) -> Option<PlayerId> {
        Some(self.entries.get(place).or(self.aside.get(place))?.author)
    }

    pub(super) fn is_closed(&self, book: &str, round: Round) -> bool {
        self.floors.get(book).is_some_and(|floor| round < *floor)
    }

    pub(super) fn would_win(&self, fact: &SignedFact) -> bool {
        !self.is_closed(&fact.book, fact.round)
            && self.entries.get(&place(fact)).is_none_or(|held| rank(fact) < rank(held))
    }

    /// Whether one more fact by this author would be kept, at no cost to its others.
    pub(super) fn has_room_for(&self, author: PlayerId) -> bool {
        let written = self.by_author.get(&author).map_or(0, BTreeMap::len);
        let is_outdone = || self.by_author.values().any(|all| all.len() > written + 1);
        written < MAX_FACTS_BY_AUTHOR && (self.entries.len() < MAX_FACTS || is_outdone())
    }

    /// Adds a fact that [would win](Self::would_win). Returns the facts that it displaces, or `None`
    /// if there is no room for it.
    pub(super) fn insert(&mut self, fact: SignedFact) -> Option<Vec<SignedFact>> {
        let (at, author, value) = (place(&fact), fact.author, fact.value.clone());
        let beaten = self.remove(&at);
        self.add(fact);
        let evicted = self.surplus(author).and_then(|surplus| self.remove(&surplus));
        if !self.entries.contains_key(&at) {
            beaten.into_iter().for_each(|beaten| self.add(beaten));
            return None;
        }
        let replaced = beaten.or_else(|| self.aside.remove(&at));
        let differs = |old: &SignedFact| old.author != author || old.value != value;
        Some(replaced.filter(differs).into_iter().chain(evicted).collect())
    }

    /// The fact that must go after one by `author` has come: the latest of whoever has too many, or
    /// in a full table, of whoever has most.
    fn surplus(&self, author: PlayerId) -> Option<Place> {
        let heaviest = match self.by_author.get(&author)? {
            own if own.len() > MAX_FACTS_BY_AUTHOR => own,
            _ if self.entries.len() <= MAX_FACTS => return None,
            _ => self.by_author.values().max_by_key(|all| (all.len(), all.keys().next_back()))?,
        };
        heaviest.values().next_back().cloned()
    }

    fn add(&mut self, fact: SignedFact) {
        self.by_author.entry(fact.author).or_default().insert(rank(&fact), place(&fact));
        self.entries.insert(place(&fact), fact);
    }

    fn remove(&mut self, place: &Place) -> Option<SignedFact> {
        let fact = self.entries.remove(place)?;
        let written = self.by_author.get_mut(&fact.author)?;
        written.remove(&rank(&fact));
        if written.is_empty() {
            self.by_author.remove(&fact.author);
        }
        Some(fact)
    }

    /// Whether that closed anything that was open.
    pub(super) fn close(&mut self, book: &str, before: Round) -> bool {
        if before <= self.floors.get(book).copied().unwrap_or_default() {
            return false;
        }
        self.floors.insert(book.to_owned(), before);
        if self.floors.len() > MAX_BOOKS {
            let stalest =
                self.floors.iter().min_by_key(|(_, floor)| **floor).map(|(book, _)| book.clone());
            self.floors.retain(|book, _| Some(book) != stalest.as_ref());
        }
        let facts = onward(&self.entries, book, Round::default());
        for place in facts.take_while(|fact| fact.round < before).map(place).collect::<Vec<_>>() {
            self.remove(&place);
        }
        self.aside.retain(|_, fact| fact.book != book || fact.round >= before);
        true
    }

    /// Opens every round and sets every fact aside, except those by `me`, which are returned.
    pub(super) fn set_aside(&mut self, now: Instant, me: PlayerId) -> Vec<SignedFact> {
        let Self { entries, mut aside, .. } = std::mem::take(self);
        let (own, others): (Vec<_>, _) = entries.into_values().partition(|fact| fact.author == me);
        let room = MAX_FACTS.saturating_sub(aside.len());
        aside.extend(others.into_iter().take(room).map(|fact| (place(&fact), fact)));
        (self.aside, self.aside_until) = (aside, now + ASIDE);
        own
    }

    /// Takes the facts that are still set aside, once they have been for long enough.
    pub(super) fn take_uncontested(&mut self, now: Instant) -> Vec<SignedFact> {
        let aside = (now >= self.aside_until).then(|| std::mem::take(&mut self.aside));
        aside.unwrap_or_default().into_values().collect()
    }
}

#[cfg(test)]
mod tests {
    use rand::rngs::StdRng;
    use rand::seq::SliceRandom;
    use rand::{RngExt, SeedableRng};
    use serde_bytes::ByteBuf;

    use super::*;
    use crate::proto::wire::Signature;

    fn offer(table: &mut FactTable, facts: &mut [SignedFact], rng: &mut StdRng) {
        facts.shuffle(rng);
        for fact in facts {
            if table.would_win(fact) {
                table.insert(fact.clone());
            }
        }
    }

    #[test]
    fn full_tables_that_took_contested_facts_in_different_orders_come_to_agree() {
        for seed in 0..6 {
            let mut rng = StdRng::seed_from_u64(seed);
            let authors = [3, 5, 40][seed as usize % 3];
            let fact = |_| SignedFact {
                book: "b".into(),
                round: Round::default(),
                key: rng.random_range(0..8000).to_string(),
                value: ByteBuf::new(),
                time: RoomTime::from_millis(rng.random_range(0..1000)),
                author: PlayerId::from_bytes([rng.random_range(0..authors); 32]),
                signature: Signature::new(std::array::from_fn(|_| rng.random())),
                lan_only: false,
                history: None,
            };
            let mut facts: Vec<_> = (0..9000).map(fact).collect();
            let mut tables = [(); 2].map(|()| FactTable::default());
            tables.iter_mut().for_each(|table| offer(table, &mut facts, &mut rng));
            let rounds_of_repair = (0..20).position(|_| {
                tables.swap(0, 1);
                let mut sent: Vec<_> = tables[0].shared_with(true).cloned().collect();
                offer(&mut tables[1], &mut sent, &mut rng);
                tables[0].digest(true) == tables[1].digest(true)
            });
            assert!(rounds_of_repair.is_some(), "seed {seed}");
            let most = MAX_FACTS.min(usize::from(authors) * MAX_FACTS_BY_AUTHOR);
            assert!((most - 50..=most).contains(&tables[0].entries.len()), "seed {seed}");
        }
    }
}
