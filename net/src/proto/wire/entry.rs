//! The entries of the table. Those that come in long lists are arrays, which saves the names of their fields.

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::object::{Marks, Record, Tombstone};
use super::sample::Sample;
use super::signature::{Signature, signed_bytes};
use crate::proto::limits::{MAX_FACT, MAX_KEY, MAX_STATE, MAX_VALUE};
use crate::{PlayerId, RoomTime, Round, WorldId, cbor};

/// Names a room's past: the clock on which its claims, facts and objects were timed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct History(pub u64);

/// Whether what is marked `theirs` comes from another room. A peer that has not caught up marks nothing.
pub(crate) fn is_foreign(theirs: Option<History>, ours: Option<History>) -> bool {
    theirs.is_some() && theirs != ours
}

/// Which world a copy of a map is of.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct World {
    pub id: WorldId,
    /// Once someone keeps it in a file, it merges with no other.
    #[serde(rename = "saved")]
    pub is_saved: bool,
}

impl World {
    /// What two copies are of once they have merged. `None` if they must stay apart.
    pub fn merged(self, other: Self) -> Option<Self> {
        let is_saved = self.is_saved || other.is_saved;
        (self.id == other.id || !is_saved).then_some(Self { id: self.id.min(other.id), is_saved })
    }
}

/// Something that players share. All have the facts, and the rest only once their game opens it.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Subject {
    Facts,
    Map(String),
    Objects(String),
    Motion(String),
}

impl Subject {
    pub fn name(&self) -> &str {
        match self {
            Self::Facts => "",
            Self::Map(name) | Self::Objects(name) | Self::Motion(name) => name,
        }
    }
}

macro_rules! entries {
    ($($field:ident: $kind:ident($held:ty) as $sent:ty,)*) => {
        #[derive(Debug, Clone, PartialEq)]
        pub(crate) enum Entry {
            $($kind($held),)*
        }

        /// Entries as they travel: a list for each kind, so that no entry pays for naming its own.
        #[derive(Default, Serialize, Deserialize)]
        #[serde(default)]
        struct ByKind {
            $(#[serde(skip_serializing_if = "Vec::is_empty")] $field: Vec<$sent>,)*
        }

        impl From<Entries> for ByKind {
            fn from(entries: Entries) -> Self {
                let mut lists = Self::default();
                for entry in entries.0 {
                    match entry {
                        $(Entry::$kind(entry) => lists.$field.push(<$sent>::clone(&entry)),)*
                    }
                }
                lists
            }
        }

        impl From<ByKind> for Entries {
            fn from(lists: ByKind) -> Self {
                let mut entries = Vec::new();
                $(entries.extend(lists.$field.into_iter().map(|it| Entry::$kind(it.into())));)*
                Self(entries)
            }
        }

        impl Entry {
            /// Its own item in its kind's list.
            pub fn append_to(&self, bytes: &mut Vec<u8>) {
                match self {
                    $(Self::$kind(entry) => cbor::append(bytes, entry),)*
                }
            }
        }
    };
}

// What ends other entries is read before them. Large kinds are boxed, for the sake of large maps.
entries! {
    open: Open(Open) as Open,
    values: Value(Value) as Value,
    claims: Claim(Box<KeyClaim>) as KeyClaim,
    bodies: Body(Box<BodyEntry>) as BodyEntry,
    closed: Closed(Closed) as Closed,
    facts: Fact(Box<SignedFact>) as SignedFact,
    edits: Edit(MapEntry) as MapEntry,
    despawns: Despawn(Tombstone) as Tombstone,
    objects: Object(Box<Record>) as Record,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "ByKind", into = "ByKind")]
pub(crate) struct Entries(pub Vec<Entry>);

/// A subject, and what a player does with it. `None` removes the entry, here and in the next three.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Open(pub Subject, pub Option<Role>);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Role {
    Plays,
    /// Its game simulates none of these objects, by choice or because it has stalled.
    Watches,
}

/// A key, and a player's value for it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Value(pub String, pub Option<ByteBuf>);

/// A key, since when a player has claimed it, and with what value.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct KeyClaim(pub String, pub Option<(RoomTime, ByteBuf)>);

/// A set of motion, and where a player's body in it has appeared or come to rest.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct BodyEntry(pub String, pub Option<Sample>);

/// A book, and its oldest round that is still open.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Closed(pub String, pub Round);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct SignedFact {
    pub book: String,
    pub round: Round,
    pub key: String,
    pub value: ByteBuf,
    pub time: RoomTime,
    pub author: PlayerId,
    /// Its author keeps to its LAN, and so does the fact.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub lan_only: bool,
    pub signature: Signature,
    /// From when it counts: `time`, or later if it came from a room that gave way. It is not signed,
    /// since putting it off only makes that copy lose.
    pub since: RoomTime,
}

impl SignedFact {
    pub fn signed_bytes(&self, room: [u8; 16]) -> Vec<u8> {
        let Self { book, round, key, value, time, author, lan_only, .. } = self;
        signed_bytes("hobnob fact", room, &(book, round, key, value, time, author, lan_only))
    }
}

/// A map's key, its version, and its value unless it has been removed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct MapEntry(pub ByteBuf, pub u64, pub Option<ByteBuf>);

impl MapEntry {
    pub fn size(&self) -> usize {
        6 + self.0.len() + length(self.2.as_ref())
    }

    pub fn is_within_limits(&self) -> bool {
        self.0.len() <= MAX_KEY && length(self.2.as_ref()) <= MAX_VALUE
    }
}

fn length(bytes: Option<&ByteBuf>) -> usize {
    bytes.map_or(0, |bytes| bytes.len())
}

impl Entry {
    /// The lengths of its key, and of the game's own bytes in it.
    pub fn lengths(&self) -> [usize; 2] {
        match self {
            Self::Open(Open(subject, _)) => [subject.name().len(), 0],
            Self::Value(Value(key, value)) => [key.len(), length(value.as_ref())],
            Self::Claim(claim) => [claim.0.len(), length(claim.1.as_ref().map(|held| &held.1))],
            Self::Body(body) => [body.0.len(), length(body.1.as_ref().map(|it| &it.state))],
            Self::Closed(Closed(book, _)) => [book.len(), 0],
            Self::Fact(fact) => [fact.book.len().max(fact.key.len()), fact.value.len()],
            Self::Edit(MapEntry(key, _, value)) => [key.len(), length(value.as_ref())],
            Self::Despawn(_) => [0, 0],
            Self::Object(record) => [0, record.sample.state.len()],
        }
    }

    /// About what it takes on the wire, and never under a third of that.
    pub fn size(&self) -> usize {
        let [key, value] = self.lengths();
        match self {
            Self::Edit(entry) => entry.size(),
            Self::Fact(_) => 180 + 2 * key + value,
            Self::Despawn(_) => 60,
            Self::Object(_) => 150 + value,
            _ => 20 + key + value,
        }
    }

    pub fn is_within_limits(&self) -> bool {
        let [key, value] = self.lengths();
        let most = match self {
            Self::Body(_) | Self::Object(_) => MAX_STATE,
            Self::Fact(_) => MAX_FACT,
            _ => MAX_VALUE,
        };
        let marks = match self {
            Self::Object(record) => Some(&record.marks),
            Self::Despawn(tombstone) => Some(&tombstone.marks),
            _ => None,
        };
        marks.is_none_or(Marks::is_within_limits) && key <= MAX_KEY && value <= most
    }

    /// Whether it has a place in the section of this subject, or with `None` in a player's own.
    pub fn belongs_to(&self, subject: Option<&Subject>) -> bool {
        matches!(
            (subject, self),
            (None, Self::Open(_) | Self::Value(_) | Self::Claim(_) | Self::Body(_))
                | (Some(Subject::Facts), Self::Closed(_) | Self::Fact(_))
                | (Some(Subject::Map(_)), Self::Edit(_))
                | (Some(Subject::Objects(_)), Self::Despawn(_) | Self::Object(_))
        )
    }
}

impl Entries {
    pub fn are_fit_for(&self, subject: Option<&Subject>) -> bool {
        self.0.iter().all(|entry| entry.is_within_limits() && entry.belongs_to(subject))
    }
}
