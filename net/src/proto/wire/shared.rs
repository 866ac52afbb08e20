//! The bodies of the packets for the table, for bodies and objects, and for blobs.

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::entry::{Entries, History, Subject, World};
use crate::proto::limits::{MAX_KEY, MAX_STATE};
use crate::{BlobId, ObjectId, RoomTime};

/// Of some entries: how many they are, their size, and their digest.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Summary(pub u32, pub u32, pub u64);

/// The keys whose hash begins with so many hexadecimal digits, which make this number.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct KeyRange(pub u8, pub u64);

impl KeyRange {
    pub const MAX_DIGITS: u8 = 15;
    pub const PARTS: usize = 16;

    pub fn part(self, digit: usize) -> Self {
        Self(self.0 + 1, self.1 << 4 | digit as u64)
    }

    pub fn is_well_formed(self) -> bool {
        self.0 <= Self::MAX_DIGITS && self.1 >> (4 * self.0) == 0
    }
}

/// The sender's history, and what it has of each subject that the receiver has too.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Summaries(pub Option<History>, pub Vec<(Subject, Holding)>);

/// One player's copy of a subject.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct Holding(
    pub Summary,
    pub Option<World>,
    /// The count of its own edits, if it wants a [`Confirm`] once we have had all of this.
    pub Option<u64>,
);

/// The sender has had so many of the receiver's edits of a map.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Confirm(pub Subject, pub u64);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Query {
    pub of: Subject,
    pub number: u32,
    pub range: KeyRange,
    /// A range that is larger than this is answered with summaries of its parts.
    pub most: u16,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Page {
    pub of: Subject,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub history: Option<History>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub world: Option<World>,
    /// That of a query, or `None` for the sender's own fresh entries.
    pub number: Option<u32>,
    pub entries: Entries,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub parts: Vec<Summary>,
}

impl Page {
    pub fn is_within_limits(&self) -> bool {
        self.of.name().len() <= MAX_KEY
            && matches!(self.parts.len(), 0 | KeyRange::PARTS)
            && self.entries.are_fit_for(Some(&self.of))
    }
}

/// The latest states of one body or object: its count of teleports, and the states, oldest first.
/// Each has its age in milliseconds.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Run(pub ObjectId, pub u8, pub Vec<(u32, ByteBuf)>);

impl Run {
    /// What it takes on the wire.
    pub fn size(&self) -> usize {
        let head = |number: u64| match number {
            0..24 => 1,
            24..0x100 => 2,
            0x100..0x1_0000 => 3,
            0x1_0000..0x1_0000_0000 => 5,
            _ => 9,
        };
        let states = self
            .2
            .iter()
            .map(|(age, state)| 1 + head(u64::from(*age)) + head(state.len() as u64) + state.len());
        2 + head(self.0.0) + head(self.1.into()) + states.sum::<usize>()
    }
}

/// Whether states follow closely on those that were sent before them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "bool", into = "bool")]
pub(crate) enum Spacing {
    Close,
    /// Their objects were out of view, so the gap says nothing of the line.
    Sparse,
}

impl From<bool> for Spacing {
    fn from(is_sparse: bool) -> Self {
        if is_sparse { Self::Sparse } else { Self::Close }
    }
}

impl From<Spacing> for bool {
    fn from(spacing: Spacing) -> Self {
        spacing == Spacing::Sparse
    }
}

/// What the sender has moved in one set. The time is that from which ages are counted.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Samples(
    pub Subject,
    pub Option<History>,
    pub RoomTime,
    pub Vec<Run>,
    pub Spacing,
);

impl Samples {
    pub fn is_within_limits(&self) -> bool {
        self.3.iter().flat_map(|run| &run.2).all(|(_, state)| state.len() <= MAX_STATE)
    }
}

/// A set, and an object of the receiver's that the sender would like.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct ObjectRequest(pub String, pub ObjectId);

/// With a `length` of 0, it only asks whether the receiver has the blob.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct BlobQuery {
    pub blob: BlobId,
    pub number: u32,
    pub offset: u32,
    pub length: u16,
}

/// One piece of what a query asked for. The first has the query's number, and the rest count on from that.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct BlobChunk(pub u32, pub ByteBuf);
