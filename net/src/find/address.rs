//! The few shapes of multiaddr that we listen on or dial. Any other is never dialled.

use std::fmt;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};

use libp2p_identity::PeerId;
use multiaddr::{Multiaddr, Protocol};

use crate::PlayerId;
use crate::proto::{Address, Path};

/// The longest name that DNS allows.
const MAX_HOST_NAME: usize = 253;

/// Where cloud machines serve their credentials: no player lives there.
const METADATA_SERVICE: Ipv4Addr = Ipv4Addr::new(169, 254, 169, 254);

/// Better first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Transport {
    Quic,
    Tcp,
}

/// An IP address, a port, and what is spoken there.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Socket {
    pub at: SocketAddr,
    pub transport: Transport,
}

impl Socket {
    pub fn quic(at: SocketAddr) -> Self {
        Self { at, transport: Transport::Quic }
    }

    pub fn multiaddr(self) -> Multiaddr {
        let host = Multiaddr::from(self.at.ip());
        match self.transport {
            Transport::Quic => host.with(Protocol::Udp(self.at.port())).with(Protocol::QuicV1),
            Transport::Tcp => host.with(Protocol::Tcp(self.at.port())),
        }
    }

    /// Whether it is a link-local IPv6 address, which is no use without an interface to go with it.
    pub fn needs_zone(self) -> bool {
        matches!(self.at.ip(), IpAddr::V6(ip) if ip.is_unicast_link_local())
    }

    /// Players and nodes listen for TCP under their QUIC port's number, in case UDP is blocked on
    /// the way. Nothing blocks it on loopback.
    pub fn fallback(self) -> Option<Self> {
        (self.transport == Transport::Quic && !self.at.ip().is_loopback())
            .then_some(Self { transport: Transport::Tcp, ..self })
    }

    /// Whether this is one host's port, and not a group or a wildcard.
    pub fn is_dialable(self) -> bool {
        let is_one_host = match self.at.ip().to_canonical() {
            IpAddr::V4(ip) => !ip.is_broadcast() && ip.octets()[0] != 0 && ip != METADATA_SERVICE,
            // Only our TCP supplies a zone.
            IpAddr::V6(_) if self.needs_zone() => self.transport == Transport::Tcp,
            IpAddr::V6(ip) => !ip.is_unspecified(),
        };
        is_one_host && !self.at.ip().to_canonical().is_multicast() && self.at.port() != 0
    }
}

impl fmt::Display for Socket {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let transport = match self.transport {
            Transport::Quic => "UDP",
            Transport::Tcp => "TCP",
        };
        write!(f, "{transport} port {} of {}", self.at.port(), self.at.ip())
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

    /// Reads an address as the swarm reports it, with or without the final `/p2p/ID`.
    pub fn dialled(address: &Multiaddr) -> Option<Self> {
        Self::parse(&without_id(address))
    }

    /// Reads all that follows the host.
    pub fn at<'a>(ip: IpAddr, mut parts: impl Iterator<Item = Protocol<'a>>) -> Option<Self> {
        let (port, transport) = match parts.next()? {
            Protocol::Udp(port) if parts.next()? == Protocol::QuicV1 => (port, Transport::Quic),
            Protocol::Tcp(port) => (port, Transport::Tcp),
            _ => return None,
        };
        let relay = match (parts.next(), parts.next(), parts.next()) {
            (None, ..) => None,
            (Some(Protocol::P2p(node)), Some(Protocol::P2pCircuit), None) => Some(node),
            _ => return None,
        };
        Some(Self { socket: Socket { at: SocketAddr::new(ip, port), transport }, relay })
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

    pub fn path(self) -> Path {
        path_of(&self.multiaddr())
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

fn without_id(address: &Multiaddr) -> Multiaddr {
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

/// Reads `HOST:PORT`, where an IPv6 address stands in brackets.
pub(crate) fn host_and_port(text: &str) -> Option<(String, u16)> {
    let (host, port) = text.trim().rsplit_once(':')?;
    let port: u16 = port.parse().ok()?;
    let (kind, host) = match host.strip_prefix('[') {
        Some(rest) => ("ip6", rest.strip_suffix(']')?),
        None if host.parse::<Ipv4Addr>().is_ok() => ("ip4", host),
        None => ("dns", host),
    };
    let address = format!("/{kind}/{host}/udp/{port}/quic-v1").parse().ok()?;
    may_be_given(&address).then(|| (host.to_owned(), port))
}

/// Whether the internet routes to this address, unlike those of a home, a provider's NAT or a link.
pub(crate) fn is_public(ip: IpAddr) -> bool {
    let is_private = match ip.to_canonical() {
        IpAddr::V4(ip) => {
            let is_behind_provider = matches!(ip.octets(), [100, 64..128, ..]);
            ip.is_private() || ip.is_link_local() || is_behind_provider
        }
        IpAddr::V6(ip) => ip.is_unique_local() || ip.is_unicast_link_local(),
    };
    !is_private && !ip.to_canonical().is_loopback()
}

/// A DNS name is taken to be public.
pub(crate) fn is_public_address(address: &Multiaddr) -> bool {
    address.iter().next().as_ref().and_then(ip_of).is_none_or(is_public)
}

/// The kind of connection that is made to this address, or at it.
pub(crate) fn path_of(address: &Multiaddr) -> Path {
    if is_relayed(address) {
        Path::Relay
    } else if address.iter().any(|part| part == Protocol::QuicV1) {
        Path::Quic
    } else {
        Path::Tcp
    }
}

pub(crate) fn is_relayed(address: &Multiaddr) -> bool {
    address.iter().any(|part| part == Protocol::P2pCircuit)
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
    fn addresses_of_homes_providers_and_links_are_not_public() {
        for ip in ["192.168.1.2", "100.64.0.1", "169.254.1.1", "127.0.0.1", "fd00::1", "fe80::1"] {
            assert!(!is_public(ip.parse().unwrap()), "{ip}");
        }
        for ip in ["203.0.113.1", "100.128.0.1", "2001:db8::1"] {
            assert!(is_public(ip.parse().unwrap()), "{ip}");
        }
    }
}
