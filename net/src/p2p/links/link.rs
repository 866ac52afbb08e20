//! The connections to one player, and which of them to use and to keep.

use std::cmp::Reverse;
use std::time::Duration;

use libp2p::Multiaddr;
use libp2p::multiaddr::Protocol;
use libp2p::swarm::ConnectionId;
use tokio::time::Instant;

use super::gossip::Alias;
use crate::Route;
use crate::address::is_relayed;
use crate::p2p::pace::Pacer;

/// The direct stream moves to a better connection this long after it opened: by then the hellos
/// have crossed in order, and the worse connection has time to drain before it is closed.
const SETTLING: Duration = Duration::from_millis(500);

/// Better first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::p2p) enum Kind {
    Quic,
    Tcp,
    Relayed,
}

impl Kind {
    pub fn of(address: &Multiaddr) -> Self {
        if is_relayed(address) {
            Self::Relayed
        } else if address.iter().any(|part| part == Protocol::QuicV1) {
            Self::Quic
        } else {
            Self::Tcp
        }
    }
}

pub(super) struct Connection {
    pub id: ConnectionId,
    pub alias: Alias,
    pub kind: Kind,
    pub opened: Instant,
    /// Published packets that waited too long to be sent.
    pub expired: usize,
    pub chatter: Pacer,
}

#[derive(Default)]
pub(super) struct Link {
    /// Oldest first.
    pub connections: Vec<Connection>,
    pub is_admitted: bool,
}

impl Link {
    pub fn route(&self) -> Option<Route> {
        Some(match self.best()?.kind {
            Kind::Relayed => Route::Relay,
            Kind::Quic | Kind::Tcp => Route::Direct,
        })
    }

    pub fn best(&self) -> Option<&Connection> {
        best_of(self.connections.iter())
    }

    /// The connection for the direct stream.
    pub fn sender(&self, now: Instant) -> Option<ConnectionId> {
        let settled = self.connections.iter().filter(|c| now >= c.opened + SETTLING);
        best_of(settled).or(self.connections.first()).map(|connection| connection.id)
    }
}

/// The newer of two alike, since the older may lead to an address that the peer has left.
fn best_of<'a>(connections: impl Iterator<Item = &'a Connection>) -> Option<&'a Connection> {
    connections.min_by_key(|connection| (connection.kind, Reverse(connection.opened)))
}
