//! The few shapes of multiaddr that we listen on or dial. Any other is never dialled.

use std::fmt;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};

use libp2p::multiaddr::Protocol;
use libp2p::{Multiaddr, PeerId};

use super::JoinError;
use crate::proto::Address;
use crate::{PlayerId, plain_text};

/// The longest name that DNS allows.
const MAX_HOST_NAME: usize = 253;

/// How much of a bad address an error repeats.
const MAX_QUOTED_CHARS: usize = 200;

/// Where cloud machines serve their credentials: no player lives there.
const METADATA_SERVICE: Ipv4Addr = Ipv4Addr::new(169, 254, 169, 254);

/// Better first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Carrier {
    Quic,
    Tcp,
}

/// An IP address, a port, and what is spoken there.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Socket {
    pub at: SocketAddr,
    pub carrier: Carrier,
}

impl Socket {
    pub fn multiaddr(self) -> Multiaddr {
        let host = Multiaddr::from(self.at.ip());
        match self.carrier {
            Carrier::Quic => host.with(Protocol::Udp(self.at.port())).with(Protocol::QuicV1),
            Carrier::Tcp => host.with(Protocol::Tcp(self.at.port())),
        }
    }

    /// Whether this is one host's port, and not a group or a wildcard.
    pub fn is_dialable(self) -> bool {
        let is_one_host = match self.at.ip().to_canonical() {
            IpAddr::V4(ip) => !ip.is_broadcast() && ip.octets()[0] != 0 && ip != METADATA_SERVICE,
            IpAddr::V6(ip) => !ip.is_unspecified() && !ip.is_unicast_link_local(),
        };
        is_one_host && !self.at.ip().to_canonical().is_multicast() && self.at.port() != 0
    }
}

impl fmt::Display for Socket {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let carrier = match self.carrier {
            Carrier::Quic => "UDP",
            Carrier::Tcp => "TCP",
        };
        write!(f, "{carrier} port {} of {}", self.at.port(), self.at.ip())
    }
}

/// A way to a peer: its own socket, or that of a node which relays for it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Way {
    pub socket: Socket,
    pub relay: Option<PeerId>,
}

impl Way {
    pub fn direct(socket: Socket) -> Self {
        Self { socket, relay: None }
    }

    /// Reads an address that has an IP address, and no final `/p2p/ID`.
    pub fn parse(address: &Multiaddr) -> Option<Self> {
        let mut parts = address.iter();
        let ip = ip_of(&parts.next()?)?;
        Self::at(ip, parts)
    }

    /// Reads all that follows the host.
    pub fn at<'a>(ip: IpAddr, mut parts: impl Iterator<Item = Protocol<'a>>) -> Option<Self> {
        let (port, carrier) = match parts.next()? {
            Protocol::Udp(port) if parts.next()? == Protocol::QuicV1 => (port, Carrier::Quic),
            Protocol::Tcp(port) => (port, Carrier::Tcp),
            _ => return None,
        };
        let relay = match (parts.next(), parts.next(), parts.next()) {
            (None, ..) => None,
            (Some(Protocol::P2p(node)), Some(Protocol::P2pCircuit), None) => Some(node),
            _ => return None,
        };
        Some(Self { socket: Socket { at: SocketAddr::new(ip, port), carrier }, relay })
    }

    pub fn decode(address: &Address) -> Option<Self> {
        Self::parse(&Multiaddr::try_from(address.0.clone()).ok()?)
    }

    pub fn encode(self) -> Address {
        Address(self.multiaddr().to_vec())
    }

    pub fn multiaddr(self) -> Multiaddr {
        let address = self.socket.multiaddr();
        match self.relay {
            Some(node) => address.with(Protocol::P2p(node)).with(Protocol::P2pCircuit),
            None => address,
        }
    }

    /// Whether we dial this on a stranger's word: the system's own services, below port 1024, are
    /// spared, except for the one port that firewalls let through.
    pub fn may_be_told(self) -> bool {
        self.socket.is_dialable() && matches!(self.socket.at.port(), 443 | 1024..)
    }
}

pub(crate) fn ip_of(part: &Protocol<'_>) -> Option<IpAddr> {
    match *part {
        Protocol::Ip4(ip) => Some(ip.into()),
        Protocol::Ip6(ip) => Some(ip.into()),
        _ => None,
    }
}

pub(crate) fn with_id(address: Multiaddr, id: PlayerId) -> Multiaddr {
    address.with(Protocol::P2p(id.to_peer_id()))
}

/// Takes the final `/p2p/ID` off.
pub(crate) fn split_id(address: &Multiaddr) -> Option<(PlayerId, Multiaddr)> {
    let mut address = address.clone();
    match address.pop()? {
        Protocol::P2p(peer) => Some((PlayerId::from_peer_id(&peer)?, address)),
        _ => None,
    }
}

pub(crate) fn without_id(address: &Multiaddr) -> Multiaddr {
    split_id(address).map_or_else(|| address.clone(), |(_, rest)| rest)
}

/// Whether a flag or an invite may hold this: a [`Way`], or one with a name for its IP address.
pub(crate) fn may_be_given(address: &Multiaddr) -> bool {
    let mut parts = address.iter();
    let ip = match parts.next() {
        Some(Protocol::Dns(name) | Protocol::Dns4(name) | Protocol::Dns6(name)) => {
            let is_plain = |b: u8| b.is_ascii_alphanumeric() || b"-._".contains(&b);
            let is_name = (1..=MAX_HOST_NAME).contains(&name.len()) && name.bytes().all(is_plain);
            is_name.then_some(Ipv4Addr::LOCALHOST.into())
        }
        host => host.as_ref().and_then(ip_of),
    };
    ip.and_then(|ip| Way::at(ip, parts)).is_some_and(|way| way.socket.is_dialable())
}

/// Reads the address of a player or a node.
pub(crate) fn parse_contact(text: &str) -> Result<(PlayerId, Multiaddr), JoinError> {
    const SHAPE: &str = "it should look like /ip4/192.0.2.1/udp/4001/quic-v1/p2p/ID or \
        /dns/example.org/tcp/4001/p2p/ID; copy it whole from where it was printed";
    let address: Multiaddr = text.trim().parse().map_err(|_| bad(text, SHAPE))?;
    let (id, address) = split_id(&address).ok_or_else(|| {
        bad(text, "it must end in /p2p/ID; copy it whole from where it was printed")
    })?;
    if !may_be_given(&address) {
        return Err(bad(text, SHAPE));
    }
    Ok((id, address))
}

/// Reads an address to listen on.
pub(crate) fn parse_listen(text: &str) -> Result<Socket, JoinError> {
    const SHAPE: &str =
        "one to listen on looks like /ip4/0.0.0.0/udp/4001/quic-v1 or /ip6/::/tcp/4001";
    let way = text.trim().parse().ok().as_ref().and_then(Way::parse);
    way.filter(|way| way.relay.is_none()).map(|way| way.socket).ok_or_else(|| bad(text, SHAPE))
}

/// Reads the address at which the world reaches the node `me`, with or without its ID.
pub(crate) fn parse_external(text: &str, me: PlayerId) -> Result<Multiaddr, JoinError> {
    const SHAPE: &str = "a public one looks like /ip4/192.0.2.1/udp/4001/quic-v1 or \
        /dns/example.org/tcp/4001";
    let address: Multiaddr = text.trim().parse().map_err(|_| bad(text, SHAPE))?;
    let address = match split_id(&address) {
        Some((id, _)) if id != me => {
            return Err(bad(text, "it names another ID; leave /p2p/ID out"));
        }
        Some((_, address)) => address,
        None => address,
    };
    if !may_be_given(&address) || is_relayed(&address) {
        return Err(bad(text, SHAPE));
    }
    Ok(address)
}

pub(crate) fn is_relayed(address: &Multiaddr) -> bool {
    address.iter().any(|part| part == Protocol::P2pCircuit)
}

pub(crate) fn bad(text: &str, problem: &'static str) -> JoinError {
    JoinError::BadAddress { address: plain_text(text, MAX_QUOTED_CHARS), problem }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Identity;

    fn told(address: &str) -> bool {
        Way::parse(&address.parse().unwrap()).is_some_and(Way::may_be_told)
    }

    #[test]
    fn a_stranger_can_point_us_only_at_one_hosts_ordinary_port() {
        let node = Identity::from_seed([1; 32]).id();
        assert!(told("/ip4/192.0.2.1/udp/4001/quic-v1"));
        assert!(told("/ip6/2001:db8::1/tcp/443"));
        assert!(told(&format!("/ip4/192.0.2.1/tcp/4001/p2p/{node}/p2p-circuit")));
        for address in [
            "/ip4/192.0.2.1/tcp/22",
            "/ip4/192.0.2.1/udp/4001",
            "/ip4/0.0.0.0/tcp/4001",
            "/ip4/224.0.0.251/udp/5353/quic-v1",
            "/ip4/255.255.255.255/udp/4001/quic-v1",
            "/ip4/169.254.169.254/tcp/443",
            "/ip6/::ffff:169.254.169.254/tcp/443",
            "/ip6/ff02::1/udp/4001/quic-v1",
            "/dns/example.org/tcp/4001",
            "/ip4/192.0.2.1/tcp/4001/ws",
            &format!("/ip4/192.0.2.1/tcp/4001/p2p/{node}/p2p-circuit/p2p/{node}/p2p-circuit"),
        ] {
            assert!(!told(address), "{address}");
        }
    }

    #[test]
    fn a_contact_needs_an_id_and_may_have_a_name() {
        let id = Identity::from_seed([1; 32]).id();
        assert_eq!(parse_contact(&format!(" /dns/a.example/tcp/80/p2p/{id}\n")).unwrap().0, id);
        let error = parse_contact("/ip4/192.0.2.1/tcp/4001").unwrap_err();
        assert!(error.to_string().contains("/p2p/ID"));
        assert!(parse_contact(&format!("/ip4/0.0.0.0/tcp/4001/p2p/{id}")).is_err());
    }
}
