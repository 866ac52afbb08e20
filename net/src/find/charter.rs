//! What ties a hosted room's code to its founder, so that a newcomer who has only the code can tell who that is.
//!
//! The code's words are a slow hash of the founder's key and of the end of a hash chain. Each later secret takes
//! the link before, which only an organiser can work out. A charter is shown only inside the room, since the code
//! follows from it.

use serde::{Deserialize, Serialize};
use serde_bytes::ByteArray;
use sha2::{Digest, Sha256};

use super::code::Code;
use crate::{Identity, PlayerId};

/// How often a room can change its secret. A forger gets as many tries for each slow hash.
pub(crate) const LAST_GENERATION: u8 = 63;
/// Some 40 ms on a phone. A forger needs 2^39 of these.
const ROUNDS: u32 = 1 << 15;

/// The first link of the chain.
pub(crate) type Seed = [u8; 32];

/// The link of the chain for one secret. The first secret is generation 0.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct ChainLink {
    pub generation: u8,
    hash: ByteArray<32>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Charter {
    pub founder: PlayerId,
    pub link: ChainLink,
}

/// A charter whose slow hash has been worked out.
#[derive(Clone, Copy)]
pub(crate) struct Proven {
    pub charter: Charter,
    slow_hash: [u8; 32],
}

/// What whoever presses Host begins with. The key signs once, to name that player.
#[derive(Clone)]
pub(crate) struct Founding {
    pub key: Identity,
    pub seed: Seed,
    pub proven: Proven,
}

impl ChainLink {
    pub fn of(seed: Seed, generation: u8) -> Self {
        Self { generation: LAST_GENERATION, hash: ByteArray::new(seed) }.back_to(generation)
    }

    fn back_to(self, generation: u8) -> Self {
        let step = |hash: [u8; 32], _| {
            Sha256::new_with_prefix(b"hobnob chain").chain_update(hash).finalize().into()
        };
        let hash = (generation..self.generation).fold(*self.hash, step);
        Self { generation: generation.min(self.generation), hash: ByteArray::new(hash) }
    }
}

impl Proven {
    fn of(charter: Charter) -> Self {
        let (key, end) = (charter.founder.to_bytes(), charter.link.back_to(0).hash);
        let slow_hash = pbkdf2::pbkdf2_hmac_array::<Sha256, 32>(&key, &*end, ROUNDS);
        Self { charter, slow_hash }
    }

    /// `None` unless the charter is that of this code, or of a later one of the same room.
    pub fn check(charter: Charter, code: Code) -> Option<Self> {
        let proven = (charter.link.generation <= LAST_GENERATION).then(|| Self::of(charter))?;
        let spells_it = |generation| proven.code_of(charter.link.back_to(generation)) == code;
        (0..=charter.link.generation).any(spells_it).then_some(proven)
    }

    pub fn code(&self) -> Code {
        self.code_of(self.charter.link)
    }

    /// Whether it is a later link of our chain. If so, we take it.
    pub fn advance(&mut self, link: ChainLink) -> bool {
        let ours = self.charter.link;
        let is_later = (ours.generation + 1..=LAST_GENERATION).contains(&link.generation)
            && link.back_to(ours.generation) == ours;
        if is_later {
            self.charter.link = link;
        }
        is_later
    }

    fn code_of(&self, link: ChainLink) -> Code {
        let number = |bytes: &[u8]| u64::from_be_bytes(bytes.as_chunks().0[0]);
        let password = Sha256::new_with_prefix(self.slow_hash).chain_update(*link.hash).finalize();
        Code::of_numbers(number(&self.slow_hash), number(&password))
    }
}

impl Founding {
    pub fn generate() -> Self {
        Self::of(Identity::generate(), rand::random())
    }

    pub fn of(key: Identity, seed: Seed) -> Self {
        let proven = Proven::of(Charter { founder: key.id(), link: ChainLink::of(seed, 0) });
        Self { key, seed, proven }
    }
}

impl std::fmt::Debug for Founding {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Founding(..)")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn charter(key: u8, seed: u8, generation: u8) -> Charter {
        let founder = Identity::from_seed([key; 32]).id();
        Charter { founder, link: ChainLink::of([seed; 32], generation) }
    }

    /// Saved rooms hold codes, and charters that must go on matching them.
    #[test]
    fn the_codes_of_a_charter_are_pinned() {
        let codes = [0, 1].map(|it| Proven::of(charter(1, 2, it)).code().to_string());
        assert_eq!(
            codes,
            ["squid yard scale quack comic echo", "squid yard glow earth desk mural"]
        );
    }

    #[test]
    fn only_the_founders_own_charter_matches_a_code_and_only_its_chain_renews_it() {
        let mut proven = Proven::of(charter(1, 2, 3));
        let is_taken = |charter| Proven::check(charter, proven.code()).is_some();
        let charters = [(1, 2, 3), (1, 2, 9), (1, 2, 2), (7, 2, 3), (1, 7, 3)];
        let taken = charters.map(|(key, seed, at)| is_taken(charter(key, seed, at)));
        assert_eq!(taken, [true, true, false, false, false]);

        let before = proven.code();
        let links = [(7, 4), (2, 3), (2, 1), (2, 5)];
        let advanced = links.map(|(seed, at)| proven.advance(ChainLink::of([seed; 32], at)));
        assert_eq!(advanced, [false, false, false, true]);
        assert!(proven.code() != before && proven.code().room() == before.room());
    }
}
