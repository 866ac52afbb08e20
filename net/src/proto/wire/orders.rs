//! What organisers sign, and what goes with it.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_bytes::{ByteArray, ByteBuf};

use super::signature::{Signature, signed_bytes};
use crate::find::charter::{ChainLink, Charter};
use crate::player::sealed::Sealed;
use crate::proto::limits::*;
use crate::{Door, MAX_NAME_CHARS, PlayerId};

/// Its author's wall clock in milliseconds, or one more than any that its author had seen.
pub(crate) type OrderTime = u64;

/// All that is in force, as one organiser knew it when it last changed something.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Orders {
    pub stamp: OrderTime,
    /// With whether it was chosen after too many wrong guesses, which it then overrules.
    pub door: Option<(OrderTime, Door, bool)>,
    pub let_in: BTreeMap<PlayerId, OrderTime>,
    /// Each with the generation of the secret that it knows.
    pub removed: BTreeMap<PlayerId, (OrderTime, u8)>,
    /// The game's own.
    pub values: BTreeMap<String, (OrderTime, ByteBuf)>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct SignedOrders {
    pub author: PlayerId,
    /// The organisers whom its author has named, each with the chain's seed.
    pub named: BTreeMap<PlayerId, Sealed>,
    pub orders: Orders,
    pub signature: Signature,
}

/// The wrong guesses at one secret, and whom members have let in since there were too many. Any member may add to it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Guesswork {
    /// A hash of that secret.
    pub secret: ByteArray<8>,
    /// By the member who met them.
    pub counts: BTreeMap<PlayerId, u32>,
    pub let_in: BTreeSet<PlayerId>,
}

/// A member's records are sent in this order, from `Charter` to `Latest`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) enum OrderRecord {
    /// Asks for all the receiver's records.
    Query,
    Charter(Charter),
    Orders(SignedOrders),
    /// It comes last, so that whoever takes a new secret has shut out those who must not learn it.
    Latest(Option<ChainLink>, Guesswork),
    /// Who knocks at the sender's door.
    Knocks(Vec<(PlayerId, String)>),
}

/// Proves the secret as `Proof` does, but does not let the receiver in.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Wait {
    pub proof: ByteArray<32>,
    pub is_locked: bool,
}

impl SignedOrders {
    pub fn signed_bytes(&self, room: [u8; 16]) -> Vec<u8> {
        signed_bytes("hobnob orders", room, &(self.author, &self.named, &self.orders))
    }
}

impl Orders {
    pub fn value_bytes(&self) -> usize {
        self.values.iter().map(|(key, (_, value))| key.len() + value.len() + 16).sum()
    }
}

impl OrderRecord {
    pub fn is_within_limits(&self) -> bool {
        match self {
            Self::Query | Self::Charter(_) => true,
            Self::Orders(SignedOrders { named, orders, .. }) => {
                named.len() <= MAX_ORGANISERS
                    && orders.let_in.len() <= MAX_LET_IN
                    && orders.removed.len() <= MAX_REMOVED
                    && orders.value_bytes() <= MAX_ORDER_BYTES
            }
            Self::Latest(_, Guesswork { counts, let_in, .. }) => {
                counts.len() <= MAX_WRONG_GUESSES && let_in.len() <= MAX_LET_IN
            }
            Self::Knocks(knocks) => {
                knocks.len() <= MAX_KNOCKS
                    && knocks.iter().all(|(_, name)| name.chars().count() <= MAX_NAME_CHARS)
            }
        }
    }
}
