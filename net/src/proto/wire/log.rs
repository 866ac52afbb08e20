//! What a log holds.

use serde::{Deserialize, Serialize};
use serde_bytes::{ByteArray, ByteBuf};

use super::signature::{Signature, signed_bytes};
use crate::proto::limits::MAX_VALUE;

/// The hash of a log's name and seats.
pub(crate) type LogId = ByteArray<16>;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Action {
    Move(ByteBuf),
    Roll(u32),
    /// Each of these names an attempt at a roll.
    Commit(u32, ByteArray<32>),
    Reveal(u32, ByteArray<32>),
    GiveUp(u32),
}

/// A seat's number, a number that it gives no other proposal, the action, and its signature.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Proposal(pub u8, pub u64, pub Action, pub Signature);

impl Proposal {
    pub fn signed_bytes(&self, room: [u8; 16], log: LogId) -> Vec<u8> {
        signed_bytes("hobnob turn", room, &(log, self.0, self.1, &self.2))
    }

    pub fn is_within_limits(&self) -> bool {
        !matches!(&self.2, Action::Move(body) if body.len() > MAX_VALUE)
    }
}
