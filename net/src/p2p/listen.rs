//! Opens the listening sockets, and works out at which addresses they can be reached.

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

use if_addrs::Interface;
use libp2p::Swarm;
use libp2p::swarm::NetworkBehaviour;
use socket2::{Domain, Type};

use super::JoinError;
use super::address::{Carrier, Socket};

/// Another program can take a free port between our finding it and our listening on it.
const FREE_PORT_TRIES: usize = 4;

/// Bridges to containers and virtual machines, which a friend is unlikely to be behind.
const VIRTUAL_INTERFACES: [&str; 7] =
    ["docker", "br-", "virbr", "vmnet", "vbox", "lxc", "vEthernet"];

/// The sockets that are open, with their real ports.
pub(super) struct Listeners(Vec<Socket>);

impl Listeners {
    /// Listens on `given`, or if there are none, on every interface at `default_port`.
    pub fn open<B: NetworkBehaviour>(
        swarm: &mut Swarm<B>,
        given: &[Socket],
        default_port: u16,
    ) -> Result<Self, JoinError> {
        let mut open = |socket: Socket| {
            listen(swarm, socket)
                .map_err(|error| JoinError::Listen { place: socket.to_string(), error })
        };
        if !given.is_empty() {
            return given.iter().copied().map(open).collect::<Result<_, _>>().map(Self);
        }
        let mut sockets: Vec<Socket> = Vec::new();
        for ip in [IpAddr::from(Ipv4Addr::UNSPECIFIED), Ipv6Addr::UNSPECIFIED.into()] {
            for carrier in [Carrier::Quic, Carrier::Tcp] {
                let on = |port| Socket { at: SocketAddr::new(ip, port), carrier };
                // One number for all, so that whoever knows the QUIC address can fall back to TCP.
                let port = sockets.first().map_or(default_port, |first| first.at.port());
                let opened = open(on(port))
                    .or_else(|error| if default_port == 0 { open(on(0)) } else { Err(error) });
                match opened {
                    Ok(socket) => sockets.push(socket),
                    Err(error) if ip.is_ipv6() => tracing::debug!(%error, "going on without IPv6"),
                    Err(error) => return Err(error),
                }
            }
        }
        Ok(Self(sockets))
    }

    /// Each socket at each IP address that it covers, those that friends can best reach first.
    pub fn sockets(&self, interfaces: &[Interface]) -> Vec<Socket> {
        let mut ips: Vec<IpAddr> = interfaces.iter().map(Interface::ip).collect();
        for socket in &self.0 {
            if !socket.at.ip().is_unspecified() && !ips.contains(&socket.at.ip()) {
                ips.push(socket.at.ip());
            }
        }
        ips.sort_by_key(IpAddr::is_loopback);
        let at = |ip: IpAddr| {
            let covers = move |own: IpAddr| {
                own == ip || (own.is_unspecified() && own.is_ipv4() == ip.is_ipv4())
            };
            self.0.iter().filter(move |socket| covers(socket.at.ip())).map(move |socket| Socket {
                at: SocketAddr::new(ip, socket.at.port()),
                carrier: socket.carrier,
            })
        };
        ips.into_iter().flat_map(at).filter(|socket| socket.is_dialable()).collect()
    }
}

/// The interfaces that are up, one entry for each address, the likeliest to lead to a friend first.
pub(super) fn interfaces() -> Vec<Interface> {
    let mut interfaces = if_addrs::get_if_addrs().unwrap_or_default();
    interfaces.retain(|interface| interface.is_loopback() || interface.is_oper_up());
    interfaces.sort_by_key(|interface| {
        let is_virtual = VIRTUAL_INTERFACES.iter().any(|name| interface.name.starts_with(name));
        (is_virtual, interface.is_link_local(), interface.ip().is_ipv6())
    });
    interfaces
}

fn listen<B: NetworkBehaviour>(swarm: &mut Swarm<B>, wanted: Socket) -> io::Result<Socket> {
    let mut tries = if wanted.at.port() == 0 { FREE_PORT_TRIES } else { 1 };
    loop {
        let socket = Socket { at: probe(wanted)?, ..wanted };
        tries -= 1;
        match swarm.listen_on(socket.multiaddr()) {
            Ok(_) => return Ok(socket),
            Err(error) if tries == 0 => return Err(io::Error::other(format!("{error:?}"))),
            Err(_) => {}
        }
    }
}

/// Binds the port for a moment. libp2p would share a TCP port that is in use, and say nothing.
fn probe(wanted: Socket) -> io::Result<SocketAddr> {
    let kind = match wanted.carrier {
        Carrier::Quic => Type::DGRAM,
        Carrier::Tcp => Type::STREAM,
    };
    let socket = socket2::Socket::new(Domain::for_address(wanted.at), kind, None)?;
    if wanted.at.is_ipv6() {
        socket.set_only_v6(true)?;
    }
    // Lets a restart through while old connections linger. On Windows it would hide a listener too.
    socket.set_reuse_address(cfg!(unix) && wanted.carrier == Carrier::Tcp)?;
    socket.bind(&wanted.at.into())?;
    socket.local_addr()?.as_socket().ok_or_else(|| io::ErrorKind::Unsupported.into())
}
