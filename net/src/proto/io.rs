//! All that passes between the protocol and whatever drives it.

use std::fmt;
use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::{Channel, PlayerId, Route};

/// A way to reach a player, which only the driver understands: on libp2p, a binary multiaddr
/// without the final `/p2p/ID`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Address(#[serde(with = "serde_bytes")] pub Vec<u8>);

/// One of the nine gossipsub topics.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Topic {
    Channel(Channel),
    Control,
}

/// One letter is enough, and every packet carries it: only peers of one room exchange gossipsub.
impl fmt::Display for Topic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Channel(channel) => write!(f, "{}", channel.index()),
            Self::Control => f.write_str("c"),
        }
    }
}

/// Who told us of an address, which decides how long it is tried.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Source {
    /// A flag or an invite: tried for as long as we run.
    User,
    /// The LAN, this machine or a rendezvous node: tried for a while after each report.
    Discovery,
}

/// A kind of connection.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Path {
    Quic,
    Tcp,
    Relay,
}

impl Path {
    /// The best first.
    pub const ALL: [Self; 3] = [Self::Quic, Self::Tcp, Self::Relay];
}

/// What a packet needs. The driver picks the means.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Delivery {
    /// It should arrive, and in order. If a link loses it all the same, the protocol repairs that.
    Reliable,
    /// A later one takes its place, so it is better dropped than late.
    Latest,
    /// It is better lost than late, and must not wait for an earlier one. On a link that has a
    /// [lane](Input::Lane) it is a datagram, of at most [`MAX_DATAGRAM`](super::MAX_DATAGRAM) bytes.
    /// On any other it goes as [`Self::Latest`] does.
    Unreliable,
    /// A piece of a transfer, which its receiver asks for again if it is lost. On QUIC it is a datagram, so
    /// that a loss holds up nothing else. Elsewhere it goes as [`Self::Reliable`] does.
    Piece,
}

impl Delivery {
    #[cfg_attr(all(target_family = "wasm", not(feature = "sim")), allow(dead_code))]
    pub fn is_quic_datagram(self) -> bool {
        matches!(self, Self::Unreliable | Self::Piece)
    }

    /// Whether it must leave the end of a full queue to what has to arrive.
    pub fn is_expendable(self) -> bool {
        matches!(self, Self::Latest | Self::Unreliable)
    }
}

/// Which of a player's addresses a dial tries.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Breadth {
    All,
    /// Only this one, counting round those that are for the path. If its first packet gets no
    /// answer, that is not sent again: most such dials are to players who have gone.
    One(usize),
}

impl Breadth {
    pub fn pick<T>(self, mut addresses: Vec<T>) -> Vec<T> {
        match self {
            Self::One(turn) if !addresses.is_empty() => {
                vec![addresses.swap_remove(turn % addresses.len())]
            }
            _ => addresses,
        }
    }
}

/// The packets that a link's transport has sent since the last report, and those that it has found lost.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Losses {
    pub sent: u64,
    pub lost: u64,
}

#[derive(Debug)]
pub(crate) enum Input<'a> {
    /// The first connection to a peer is open.
    LinkUp(PlayerId, Route),
    /// The best connection to a linked peer is now of another kind.
    Rerouted(PlayerId, Route),
    /// The last connection to a peer is closed. Not needed after [`Output::Hangup`].
    LinkDown(PlayerId),
    /// A packet that came on the peer's own connection: on a topic, the direct stream or the lane.
    Packet(PlayerId, &'a [u8]),
    /// Whether a link carries datagrams from now on. A new one does not, until this says so.
    Lane(PlayerId, bool),
    /// Comes about once a second for each link that has a lane and has lost something lately.
    Losses(PlayerId, Losses),
    /// All the bytes that have been offered to the uplink since the start, with headers, handshakes,
    /// acknowledgements and repeats. It comes before each [wake](super::Peer::wake).
    Uploaded(u64),
    /// A peer may be in this room, at these addresses. Repeats are cheap.
    Found(PlayerId, Vec<Address>, Source),
    /// The DHT lists someone in this room at this address. Repeats are cheap.
    Listed(Address),
    /// A link has gained a direct connection, to this address in this household.
    Connected(PlayerId, Address, IpAddr),
    /// A link leads to a machine on one of our own networks. It comes before the link's first packet.
    OnLan(PlayerId),
    /// None of the addresses in an [`Output::Dial`] was for its path.
    NoAddress(PlayerId, Path),
    /// A QUIC handshake that we began has succeeded, and took this long.
    Handshake(Duration),
    /// The peer is some other program, and no player.
    Foreign(PlayerId),
    /// Our own addresses, best first. Only the first few are passed on.
    Reachable(Vec<Address>),
    /// An offer of a connection, to be taken to a player to whom we have no link.
    #[cfg_attr(not(target_family = "wasm"), allow(dead_code, reason = "only browsers make offers"))]
    Offer(PlayerId, Vec<u8>),
    /// The answer to an [`Output::Signal`], to go back the way that it came.
    Answer { to: PlayerId, via: PlayerId, body: Vec<u8> },
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Output {
    /// Try once those of these addresses that are for this path, even if an earlier try is under way.
    Dial(PlayerId, Path, Vec<Address>, Breadth),
    /// Dial whoever is at a [listed](Input::Listed) address, with one packet.
    Punch(Address),
    /// An offer or an answer has come through a linked peer. Its author is only claimed.
    Signal {
        from: PlayerId,
        via: PlayerId,
        body: Vec<u8>,
    },
    /// The peer belongs in this room: let gossipsub run on its connections until the link is down.
    Admit(PlayerId),
    /// Close every connection to the peer. The protocol counts the link as down from now on, so
    /// the next connection is reported as [`Input::LinkUp`].
    Hangup(PlayerId),
    /// Send to one linked peer, who need not be admitted.
    Send(PlayerId, Delivery, Arc<[u8]>),
    /// Send to each admitted peer that subscribes to the topic.
    Publish(Topic, Delivery, Arc<[u8]>),
    Subscribe(Topic),
    Unsubscribe(Topic),
    /// How long the transport's acknowledgements may wait for a packet to ride on, on each link that
    /// is admitted and has a lane. Until the first of these they wait no longer than QUIC's 25 ms.
    AckDelay(Duration),
    /// The least time between our answers to two handshakes. At first there is none.
    HandshakeGap(Duration),
}
