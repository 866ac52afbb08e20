//! The packets, as `docs/developers/protocol.md` describes them: a kind, then a body, both CBOR.
//! Kinds and fields that a later version adds are skipped, and whatever decodes is within the limits.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_bytes::{ByteArray, ByteBuf};

use super::agreement::Report;
use super::buffer::{BUFFER_KIND, Buffer, FRAMES_KIND, Items, MAX_FRAMES, MAX_RECENT_FRAMES};
use super::entry::{Entries, History};
use super::incarnation::Incarnation;
use super::orders::{OrderRecord, Wait};
use super::shared::*;
use super::signature::{Signature, signed_bytes};
use super::voice::Speech;
use crate::player::sealed::Sealed;
use crate::proto::instant::Instant;
use crate::proto::io::{Address, Delivery};
use crate::proto::limits::*;
use crate::{MAX_NAME_CHARS, PlayerId, RoomTime, cbor, plain_text};

/// Players of different versions don't meet, and are told who must update.
pub(crate) const VERSION: u32 = 2;

impl History {
    pub fn begun_by(player: PlayerId, incarnation: Incarnation) -> Self {
        Self(player.fingerprint() ^ incarnation.0)
    }
}

/// Rosters are compared in this many parts, so that a small difference costs a small repair.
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
    6 => Profile(Box<WholeProfile>),
    7 => Roster(Vec<PlayerId>),
    8 => Want(Vec<PlayerId>),
    9 => Contacts(Vec<Contact>),
    10 => Reap(Instance),
    11 => Quit(Instance),
    12 => Forward(Vec<PlayerId>),
    13 => Copy(()),
    14 => Signed(Box<Signed>),
    15 => Change(Change),
    16 => Signal(Signal),
    17 => Message(ReliableMessage),
    18 => Ack(Ack),
    20 => Probe(ProbeTime),
    21 => Echo(Echo),
    22 => Unreliable(UnreliableMessage),
    23 => Samples(Samples),
    24 => ObjectRequest(ObjectRequest),
    25 => Summaries(Summaries),
    26 => Query(Query),
    27 => Page(Page),
    28 => BlobQuery(BlobQuery),
    29 => BlobChunk(BlobChunk),
    30 => Report(Box<Report>),
    32 => Gone(Instance),
    33 => Confirm(Confirm),
    34 => Speech(Speech),
    35 => SealedSpeech(Sealed),
    36 => PassOn(PassOn),
    37 => Decline(()),
    38 => Record(Box<OrderRecord>),
    39 => Wait(Wait),
    40 => Knock(String),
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
    /// Of the roster: asks for the players that the sender may lack.
    pub digest: Option<Digest>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Pong {
    pub nonce: u32,
    pub time: RoomTime,
    /// The sender has shared this clock with others for a while.
    pub settled: bool,
    /// The ping's digest was the sender's too.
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

/// Who a player is. It is only ever taken from its author.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Profile {
    #[serde(rename = "life")]
    pub incarnation: Incarnation,
    /// It counts the changes to the player's section of the table too.
    pub version: u32,
    pub name: String,
    pub addresses: Vec<Address>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub history: Option<History>,
    /// As in its hello.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub lan_only: bool,
}

/// A profile, with all of its player's section of the table.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct WholeProfile(pub Profile, pub Entries);

/// A version of the sender's profile, and the entries in which it differs from the one before.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Change(pub u32, pub Entries);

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
pub(crate) struct ReliableMessage {
    #[serde(rename = "life")]
    pub incarnation: Incarnation,
    /// How often the sender has rejoined since it started. Its numbers go on across those.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub rejoins: u64,
    pub number: u64,
    /// The number of the unacknowledged message that must be read first, or 0.
    pub after: u64,
    #[serde(default, rename = "repeat", skip_serializing_if = "std::ops::Not::not")]
    pub is_repeat: bool,
    pub kind: String,
    pub body: ByteBuf,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Ack {
    /// Of the messages' author.
    #[serde(rename = "life")]
    pub incarnation: Incarnation,
    pub number: u64,
    /// It answers a repeat, so whatever was sent before that and is not acknowledged here has been lost.
    #[serde(default, rename = "repeat", skip_serializing_if = "std::ops::Not::not")]
    pub is_repeat: bool,
}

fn is_zero(count: &u64) -> bool {
    *count == 0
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

/// Its kind, its body and its number.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct UnreliableMessage(pub String, pub ByteBuf, pub u64);

/// The fingerprints of those to whom the receiver is to pass on this signed speech.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct PassOn(pub Vec<u64>, pub Box<Signed>);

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
        // A kind below 24 is its own CBOR encoding.
        match bytes {
            [BUFFER_KIND, ..] => Delivery::Latest,
            [FRAMES_KIND..=23, ..] => Delivery::Unreliable,
            [24, 28 | 29, ..] => Delivery::Piece,
            _ if Self::is_speech(bytes) => Delivery::Unreliable,
            _ => Delivery::Reliable,
        }
    }

    /// What an encoded packet needs once it is signed, when it has this length in all. Samples then stay on the stream,
    /// since their sender can't tell how many repeats two hops need.
    pub fn delivery_if_signed(bytes: &[u8], length: usize) -> Delivery {
        match Self::delivery_of(bytes) {
            Delivery::Unreliable if length > MAX_DATAGRAM || bytes.starts_with(&[23]) => {
                Delivery::Latest
            }
            Delivery::Piece => Delivery::Reliable,
            delivery => delivery,
        }
    }

    pub fn is_speech(bytes: &[u8]) -> bool {
        matches!(bytes, [24, 34..=36, ..])
    }

    /// Whether a helper may be given an encoded packet that is for one player. Frames reach a
    /// helper only as copies of what is published, and speech only sealed.
    pub fn is_forwardable(bytes: &[u8]) -> bool {
        !matches!(bytes, [BUFFER_KIND | FRAMES_KIND..=21, ..] | [24, 34, ..])
    }

    fn is_within_limits(&self) -> bool {
        match self {
            Self::Profile(whole) => whole.0.is_within_limits() && whole.1.are_fit_for(None),
            Self::Change(Change(_, entries)) => entries.are_fit_for(None),
            Self::Roster(ids) | Self::Want(ids) | Self::Forward(ids) => ids.len() <= MAX_LISTED,
            Self::Contacts(contacts) => {
                contacts.len() <= MAX_LISTED
                    && contacts.iter().all(|contact| are_few_and_short(&contact.addresses))
            }
            Self::Message(message) => {
                message.kind.len() <= MAX_KEY && message.body.len() <= MAX_MESSAGE
            }
            Self::Unreliable(UnreliableMessage(kind, body, _)) => {
                kind.len() <= MAX_KEY && body.len() <= MAX_UNRELIABLE_MESSAGE
            }
            Self::Record(record) => record.is_within_limits(),
            Self::Knock(name) => name.chars().count() <= MAX_NAME_CHARS,
            Self::Speech(speech) => speech.is_within_limits(),
            Self::PassOn(PassOn(names, _)) => names.len() <= MAX_PASSED_TO,
            Self::Signal(signal) => signal.body.len() <= MAX_SIGNAL,
            Self::Samples(samples) => samples.is_within_limits(),
            Self::Query(query) => {
                query.range.is_well_formed() && usize::from(query.most) <= MAX_PAGE
            }
            Self::Page(page) => page.is_within_limits(),
            Self::BlobQuery(query) => usize::from(query.length) <= MAX_PAGE,
            Self::Report(report) => report.is_within_limits(),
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

    fn is_within_limits(&self) -> bool {
        self.name.chars().count() <= MAX_NAME_CHARS && are_few_and_short(&self.addresses)
    }
}

impl Signed {
    pub fn signed_bytes(&self, room: [u8; 16]) -> Vec<u8> {
        let fields = (self.author, self.incarnation, self.time, self.to, &self.packet);
        signed_bytes("hobnob packet", room, &fields)
    }
}
