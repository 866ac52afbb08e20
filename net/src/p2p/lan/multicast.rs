//! The multicast sockets, which follow interfaces as they come and go.

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::task::{Context, Poll};

use if_addrs::Interface;
use socket2::{Domain, SockRef, Socket, Type};
use tokio::io::ReadBuf;
use tokio::net::UdpSocket;

use super::record::Packet;

const GROUP_V4: Ipv4Addr = Ipv4Addr::new(224, 0, 0, 251);
const GROUP_V6: Ipv6Addr = Ipv6Addr::new(0xff02, 0, 0, 0, 0, 0, 0, 0xfb);
const MDNS_PORT: u16 = 5353;

/// Not mDNS's port, so that it works where that is blocked, and below those that systems hand out.
const MACHINE_PORT: u16 = 25353;

/// As mDNS asks. Routers don't pass these groups on, whatever the hop limit.
const HOP_LIMIT: u32 = 255;

/// One Ethernet frame; ours are smaller.
const MAX_PACKET_BYTES: usize = 1500;

/// After this many packets in a row from one socket, the game's own get a turn.
const PACKETS_PER_TURN: usize = 32;

/// How far a packet goes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Scope {
    Lan,
    /// Loopback, which a network namespace or a container has to itself.
    Machine,
}

/// How each IP version names an interface.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Port {
    V4(Ipv4Addr),
    V6(u32),
}

pub(super) struct Multicast {
    scope: Scope,
    ports: Vec<Port>,
    v4: Option<UdpSocket>,
    v6: Option<UdpSocket>,
    /// Why a socket could not be opened.
    pub error: Option<io::Error>,
}

impl Multicast {
    pub fn new(scope: Scope) -> Self {
        Self { scope, ports: Vec::new(), v4: None, v6: None, error: None }
    }

    /// Joins the group on those of the interfaces that are in scope. Returns whether they changed.
    pub fn follow<'a>(&mut self, interfaces: impl IntoIterator<Item = &'a Interface>) -> bool {
        let mut ports = Vec::new();
        for interface in interfaces {
            let port = match (self.scope, interface.ip(), interface.index) {
                (Scope::Machine, IpAddr::V4(ip @ Ipv4Addr::LOCALHOST), _) => Port::V4(ip),
                (Scope::Lan, IpAddr::V4(ip), _) if !ip.is_loopback() => Port::V4(ip),
                (Scope::Lan, IpAddr::V6(ip), Some(index)) if !ip.is_loopback() => Port::V6(index),
                _ => continue,
            };
            if !ports.contains(&port) {
                ports.push(port);
            }
        }
        let has_changed = ports != self.ports;
        if has_changed || self.error.is_some() {
            *self = Self { ports, ..Self::new(self.scope) };
            for port in self.ports.clone() {
                if let Err(error) = self.join(port) {
                    self.error = Some(error);
                }
            }
            // One interface that can't do multicast, such as a VPN's, is no fault.
            self.error.take_if(|_| self.v4.is_some() || self.v6.is_some());
        }
        has_changed
    }

    pub fn has_interfaces(&self) -> bool {
        !self.ports.is_empty()
    }

    pub fn send(&self, packet: &Packet) {
        let Some(bytes) = packet.encode() else { return };
        for &port in &self.ports {
            if let Err(error) = self.send_on(port, &bytes) {
                tracing::trace!(?port, %error, "can't send multicast");
            }
        }
    }

    /// Takes what has arrived, and has the task woken when there is more.
    pub fn receive(&self, cx: &mut Context<'_>) -> Vec<Packet> {
        let mut packets = Vec::new();
        'sockets: for socket in [&self.v4, &self.v6].into_iter().flatten() {
            for _ in 0..PACKETS_PER_TURN {
                if socket.poll_recv_ready(cx).is_pending() {
                    continue 'sockets;
                }
                let mut bytes = [0; MAX_PACKET_BYTES];
                let mut buffer = ReadBuf::new(&mut bytes);
                if let Poll::Ready(Ok(from)) = socket.poll_recv_from(cx, &mut buffer)
                    && (self.scope == Scope::Lan || from.ip().is_loopback())
                {
                    packets.extend(Packet::decode(buffer.filled()));
                }
            }
            cx.waker().wake_by_ref();
        }
        packets
    }

    fn udp_port(&self) -> u16 {
        match self.scope {
            Scope::Lan => MDNS_PORT,
            Scope::Machine => MACHINE_PORT,
        }
    }

    fn join(&mut self, port: Port) -> io::Result<()> {
        let udp_port = self.udp_port();
        let (slot, any) = match port {
            Port::V4(_) => (&mut self.v4, IpAddr::from(Ipv4Addr::UNSPECIFIED)),
            Port::V6(_) => (&mut self.v6, IpAddr::from(Ipv6Addr::UNSPECIFIED)),
        };
        let socket = match slot {
            Some(socket) => socket,
            None => slot.insert(open(SocketAddr::new(any, udp_port))?),
        };
        match port {
            Port::V4(ip) => socket.join_multicast_v4(GROUP_V4, ip),
            Port::V6(index) => socket.join_multicast_v6(&GROUP_V6, index),
        }
    }

    fn send_on(&self, port: Port, bytes: &[u8]) -> io::Result<usize> {
        let (socket, group) = match port {
            Port::V4(_) => (&self.v4, IpAddr::from(GROUP_V4)),
            Port::V6(_) => (&self.v6, IpAddr::from(GROUP_V6)),
        };
        let socket = SockRef::from(socket.as_ref().ok_or(io::ErrorKind::NotConnected)?);
        match port {
            Port::V4(ip) => socket.set_multicast_if_v4(&ip)?,
            Port::V6(index) => socket.set_multicast_if_v6(index)?,
        }
        socket.send_to(bytes, &SocketAddr::new(group, self.udp_port()).into())
    }
}

/// Shares the port with other players on this machine, and with the system's own mDNS.
fn open(at: SocketAddr) -> io::Result<UdpSocket> {
    let socket = Socket::new(Domain::for_address(at), Type::DGRAM, None)?;
    socket.set_reuse_address(true)?;
    #[cfg(unix)]
    socket.set_reuse_port(true)?;
    if at.is_ipv4() {
        socket.set_multicast_ttl_v4(HOP_LIMIT)?;
    } else {
        socket.set_only_v6(true)?;
        socket.set_multicast_hops_v6(HOP_LIMIT)?;
    }
    socket.set_nonblocking(true)?;
    socket.bind(&at.into())?;
    UdpSocket::from_std(socket.into())
}
