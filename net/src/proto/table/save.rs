//! A map as the bytes of a file, as `docs/developers/formats.md` describes them.

use crate::proto::limits::{MAX_MAP_BYTES, MAX_MAP_KEYS};
use crate::proto::save_file::{self, Fault};
use crate::proto::wire::MapEntry;
use crate::{WorldId, cbor};

const KIND: &str = "map";
const FORMAT: u8 = 2;
/// Format 1 did not say which world it was of, and its copies must still merge with each other.
const WORLD_OF_FORMAT_1: WorldId = WorldId(0);

/// An entry takes at most so many bytes more than its size.
pub(crate) const MAX_BYTES: usize = MAX_MAP_BYTES + 10 * MAX_MAP_KEYS;

pub(crate) struct Save {
    pub world: WorldId,
    pub entries: Vec<MapEntry>,
}

pub(crate) fn encode<'a>(world: WorldId, entries: impl Iterator<Item = &'a MapEntry>) -> Vec<u8> {
    save_file::encode(KIND, FORMAT, |bytes| {
        cbor::append(bytes, &world);
        entries.for_each(|entry| cbor::append(bytes, entry));
    })
}

pub(crate) fn decode(bytes: &[u8]) -> Result<Save, Fault> {
    let (format, mut rest) = save_file::decode(KIND, FORMAT, bytes)?;
    let world = if format == FORMAT {
        cbor::take(&mut rest).ok_or(Fault::Damaged)?
    } else {
        WORLD_OF_FORMAT_1
    };
    let mut entries = Vec::new();
    while !rest.is_empty() {
        let entry = cbor::take(&mut rest).filter(MapEntry::is_within_limits);
        entries.push(entry.filter(|_| entries.len() < MAX_MAP_KEYS).ok_or(Fault::Damaged)?);
    }
    Ok(Save { world, entries })
}
