//! The packets, as `docs/wire.md` describes them: a kind, then a body, both CBOR. Kinds and fields
//! that a later version adds are skipped, and whatever decodes is within the limits.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_bytes::{ByteArray, ByteBuf};

use super::buffer::{BUFFER_KIND, Buffer, FRAMES_KIND, Items, MAX_FRAMES, MAX_RECENT_FRAMES};
use super::shared::*;
use crate::proto::instant::Instant;
use crate::proto::io::{Address, Delivery};
use crate::proto::limits::*;
use crate::{MAX_NAME_CHARS, PlayerId, RoomTime, Round, cbor, plain_text};

/// Players of different versions don't meet, and are told who must update.
pub(crate) const VERSION: u32 = 2;

/// Numbers one spell of a player in the room. It grows with each start and each rejoin.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Incarnation(pub u64);

/// State is compared in this many parts, so that a small difference costs a small repair.
pub(crate) const BUCKETS: usize = 16;
pub(crate) type Digest = [u32; BUCKETS];

macro_rules! packets {
    ($($kind:literal => $name:ident($body:ty),)*) => {
        #[derive(Debug, Clone, PartialEq)]
        pub(crate) enum Packet {
            Buffer(Buffer),
            /// The sender's latest frames, on the lane.
            Frames(Buffer),
            $($name($body),)*
            /// From a later version.
            Unknown,
        }

        impl Packet {
            pub fn encode(&self) -> Arc<[u8]> {
                let mut bytes = Vec::new();
                match self {
                    Self::Buffer(buffer) => return buffer.encode(),
                    Self::Frames(frames) => return frames.encode_as(FRAMES_KIND),
                    $(Self::$name(body) => {
                        cbor::append(&mut bytes, &$kind);
                        cbor::append(&mut bytes, body);
                    })*
                    Self::Unknown => {}
                }
                bytes.into()
            }

            fn parse(bytes: &[u8]) -> Option<Self> {
                let mut items = Items(bytes);
                Some(match items.number::<u64>()? {
                    kind if kind == u64::from(BUFFER_KIND) => Self::Buffer(Buffer::decode(items.0, MAX_FRAMES)?),
                    kind if kind == u64::from(FRAMES_KIND) => Self::Frames(Buffer::decode(items.0, MAX_RECENT_FRAMES)?),
                    $($kind => Self::$name(cbor::decode(items.0)?),)*
                    _ => Self::Unknown,
                })
            }
        }
    };
}

packets! {
    0 => Hello(Hello),
    1 => Proof(ByteArray<32>),
    3 => Ping(Box<Ping>),
    4 => Pong(Pong),
    5 => Ask(Ask),
    6 => Profile(Box<Profile>),
    7 => Roster(Vec<PlayerId>),
    8 => Want(Vec<PlayerId>),
    9 => Contacts(Vec<Contact>),
    10 => Reap(Instance),
    11 => Quit(Instance),
    12 => Forward(Vec<PlayerId>),
    13 => Copy(()),
    14 => Signed(Box<Signed>),
    15 => Facts(Vec<SignedFact>),
    16 => Close(Vec<Closed>),
    17 => Message(ReliableMessage),
    18 => Ack(Ack),
    20 => Probe(ProbeTime),
    21 => Echo(Echo),
    22 => Unreliable(UnreliableMessage),
    23 => Signal(Signal),
    24 => Samples(Records),
    25 => Objects(Records),
    26 => ObjectDigest(ObjectDigest),
    27 => ObjectQuery(ObjectList),
    28 => Disowned(ObjectList),
    29 => ObjectRequest(ObjectList),
    30 => Despawned(Despawned),
    31 => MapDigest(MapDigest),
    32 => MapQuery(MapQuery),
    33 => MapPage(MapPage),
    34 => BlobQuery(BlobQuery),
    35 => BlobChunk(BlobChunk),
    36 => LogStatus(Box<LogStatus>),
    37 => LogSlots(LogSlots),
}

/// The first packet on a link. `version` and `room` mean the same in every version.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Hello {
    pub version: u32,
    pub room: ByteArray<16>,
    #[serde(default)]
    pub edition: ByteBuf,
    /// The SPAKE2 message, in a private room.
    pub pake: Option<ByteBuf>,
    /// The sender admits guests of any edition, who then take on its own.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub offers: bool,
    /// The sender is such a guest.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub takes: bool,
    /// The sender keeps to its LAN.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub lan_only: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Ping {
    pub nonce: u32,
    /// Of the roster, then of the facts: asks for whatever differs.
    pub digests: Option<[Digest; 2]>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Pong {
    pub nonce: u32,
    pub time: RoomTime,
    /// The sender has shared this clock with others for a while.
    pub settled: bool,
    /// The ping's digests were the sender's too.
    pub agrees: bool,
    /// The receiver's incarnation that the sender dropped for silence.
    pub dropped: Option<Incarnation>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub history: Option<History>,
}

/// Asks for the receiver's profile.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Ask {
    pub dropped: Option<Incarnation>,
}

/// All that a player says of itself. It is only ever taken from its author.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Profile {
    #[serde(rename = "life")]
    pub incarnation: Incarnation,
    pub version: u32,
    pub name: String,
    pub addresses: Vec<Address>,
    pub claims: BTreeMap<String, Held>,
    pub values: BTreeMap<String, ByteBuf>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub history: Option<History>,
    /// As in its hello.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub lan_only: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Held {
    pub since: RoomTime,
    pub value: ByteBuf,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Contact {
    pub id: PlayerId,
    pub addresses: Vec<Address>,
}

/// One incarnation of one player.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct Instance {
    pub id: PlayerId,
    #[serde(rename = "life")]
    pub incarnation: Incarnation,
}

/// A packet that travels through a third player.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Signed {
    pub author: PlayerId,
    #[serde(rename = "life")]
    pub incarnation: Incarnation,
    /// Keeps an old packet from raising the dead.
    pub time: RoomTime,
    /// `None` for whoever asked for the author's packets.
    pub to: Option<PlayerId>,
    pub packet: ByteBuf,
    pub signature: Signature,
}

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
    /// That of whoever sends it, and so not signed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub history: Option<History>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Closed {
    pub book: String,
    pub before: Round,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub history: Option<History>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct ReliableMessage {
    #[serde(rename = "life")]
    pub incarnation: Incarnation,
    pub number: u64,
    /// The number of the unacknowledged message that must be read first, or 0.
    pub after: u64,
    pub kind: String,
    pub body: ByteBuf,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Ack {
    /// Of the messages' author.
    #[serde(rename = "life")]
    pub incarnation: Incarnation,
    pub number: u64,
}

/// Milliseconds on its writer's own clock, which wrap.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct ProbeTime(pub u32);

impl ProbeTime {
    pub fn of(instant: Instant) -> Self {
        Self((instant.micros() / 1000) as u32)
    }

    pub fn micros_since(self, earlier: Self) -> i64 {
        i64::from(self.0.wrapping_sub(earlier.0).cast_signed()) * 1000
    }
}

/// The time in a probe, and when that came.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct Echo(pub ProbeTime, pub ProbeTime);

/// Its kind and its body.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct UnreliableMessage(pub String, pub ByteBuf);

/// An offer of a WebRTC connection, or its answer.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Signal {
    pub from: PlayerId,
    pub to: PlayerId,
    pub body: ByteBuf,
}

impl Packet {
    /// `None` if it is malformed, or over a limit.
    pub fn decode(bytes: &[u8]) -> Option<Self> {
        if bytes.len() > MAX_PACKET {
            return None;
        }
        Self::parse(bytes).filter(Self::is_within_limits)
    }

    /// What an encoded packet needs of the driver.
    pub fn delivery_of(bytes: &[u8]) -> Delivery {
        // A kind below 24 is its own CBOR encoding, and the next ones follow the byte 24.
        match bytes {
            [BUFFER_KIND, ..] => Delivery::Latest,
            [FRAMES_KIND..=22, ..] | [24, 24, ..] => Delivery::Unreliable,
            _ => Delivery::Reliable,
        }
    }

    fn is_within_limits(&self) -> bool {
        match self {
            Self::Profile(profile) => profile.is_within_limits(),
            Self::Roster(ids) | Self::Want(ids) | Self::Forward(ids) => ids.len() <= MAX_LISTED,
            Self::Contacts(contacts) => {
                contacts.len() <= MAX_LISTED
                    && contacts.iter().all(|contact| are_few_and_short(&contact.addresses))
            }
            Self::Facts(facts) => facts.iter().all(|fact| {
                fact.book.len().max(fact.key.len()) <= MAX_KEY && fact.value.len() <= MAX_VALUE
            }),
            Self::Close(books) => {
                books.len() <= MAX_BOOKS && books.iter().all(|closed| closed.book.len() <= MAX_KEY)
            }
            Self::Message(message) => {
                message.kind.len() <= MAX_KEY && message.body.len() <= MAX_MESSAGE
            }
            Self::Unreliable(UnreliableMessage(kind, body)) => {
                kind.len() <= MAX_KEY && body.len() <= MAX_UNRELIABLE_MESSAGE
            }
            Self::Signal(signal) => signal.body.len() <= MAX_SIGNAL,
            Self::Samples(records) | Self::Objects(records) => records.is_within_limits(),
            Self::ObjectQuery(list) | Self::Disowned(list) | Self::ObjectRequest(list) => {
                list.ids.len() <= MAX_OBJECTS
            }
            Self::Despawned(gone) => gone.objects.len() <= MAX_OBJECTS,
            Self::MapQuery(query) => {
                query.range.is_well_formed() && usize::from(query.most) <= MAX_PAGE
            }
            Self::MapPage(page) => page.is_within_limits(),
            Self::BlobQuery(query) => usize::from(query.length) <= MAX_PAGE,
            Self::LogStatus(status) => status.is_within_limits(),
            Self::LogSlots(slots) => slots.is_within_limits(),
            _ => true,
        }
    }
}

/// For the simulator, which kills a VIP half way through its announcement.
pub(crate) fn is_reap(bytes: &[u8]) -> bool {
    matches!(Packet::decode(bytes), Some(Packet::Reap(_)))
}

fn are_few_and_short(addresses: &[Address]) -> bool {
    addresses.len() <= MAX_ADDRESSES
        && addresses.iter().all(|address| address.0.len() <= MAX_ADDRESS_BYTES)
}

impl Profile {
    pub fn shown_name(&self) -> Arc<str> {
        let name = plain_text(&self.name, MAX_NAME_CHARS);
        if name.is_empty() { "?".into() } else { name.into() }
    }

    pub fn is_within_limits(&self) -> bool {
        let claims = self.claims.iter().map(|(key, held)| (key.len(), held.value.len()));
        let values = self.values.iter().map(|(key, value)| (key.len(), value.len()));
        let mut sizes = claims.chain(values);
        self.name.chars().count() <= MAX_NAME_CHARS
            && are_few_and_short(&self.addresses)
            && self.claims.len() + self.values.len() <= MAX_ENTRIES
            && sizes.clone().map(|(key, value)| key + value).sum::<usize>() <= MAX_ENTRY_BYTES
            && sizes.all(|(key, value)| key <= MAX_KEY && value <= MAX_VALUE)
    }
}

/// What a signature covers: its purpose and its room too, so that it is good for nothing else.
fn signed_bytes(purpose: &str, room: [u8; 16], fields: &impl Serialize) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(192);
    cbor::append(&mut bytes, &(purpose, ByteArray::new(room), fields));
    bytes
}

impl Signed {
    pub fn signed_bytes(&self, room: [u8; 16]) -> Vec<u8> {
        let fields = (self.author, self.incarnation, self.time, self.to, &self.packet);
        signed_bytes("hobnob packet", room, &fields)
    }
}

impl SignedFact {
    pub fn signed_bytes(&self, room: [u8; 16]) -> Vec<u8> {
        let fields = (&self.book, self.round, &self.key, &self.value, self.time, self.author);
        signed_bytes(if self.lan_only { "hobnob lan fact" } else { "hobnob fact" }, room, &fields)
    }
}

impl Proposal {
    pub fn signed_bytes(&self, room: [u8; 16], log: LogId) -> Vec<u8> {
        signed_bytes("hobnob turn", room, &(log, self.0, self.1, &self.2))
    }
}
