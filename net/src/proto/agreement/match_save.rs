//! A match as the bytes of a file, as `docs/developers/formats.md` describes them.

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::record::Record;
use crate::cbor;
use crate::proto::limits::{MAX_MATCH_BYTES, MAX_MATCH_STATE};
use crate::proto::save_file::{self, Fault};

const KIND: &str = "match";
const FORMAT: u8 = 1;

#[derive(Serialize, Deserialize)]
pub(crate) struct Save {
    pub(super) weight: u64,
    #[serde(rename = "lan")]
    pub(super) is_lan_only: bool,
    pub(super) body: ByteBuf,
}

impl Save {
    pub fn encode(&self) -> Vec<u8> {
        save_file::encode(KIND, FORMAT, |bytes| cbor::append(bytes, self))
    }

    pub fn decode(bytes: &[u8]) -> Result<Self, Fault> {
        let (_, contents) = save_file::decode(KIND, FORMAT, bytes)?;
        let is_sound = |save: &Self| {
            save.body.len() <= MAX_MATCH_BYTES
                && (1..=MAX_MATCH_STATE).contains(&save.state().len())
        };
        cbor::decode_whole(contents).filter(is_sound).ok_or(Fault::Damaged)
    }

    pub fn state(&self) -> &[u8] {
        Record::split(&self.body).map_or(&[], |(_, state)| state)
    }

    /// Whether this is the same match as that, at the same point or later.
    pub fn supersedes(&self, other: &Self) -> bool {
        let seed = |save: &Self| Record::split(&save.body).map(|(record, _)| record.seed());
        seed(self) == seed(other) && self.weight >= other.weight
    }
}
