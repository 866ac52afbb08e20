//! Dials link-local IPv6 addresses, which are all that two machines on a bare cable may have.
//!
//! Such an address means nothing without its zone, the interface to use, and libp2p's transports
//! can't be given one. So libp2p dials a proxy on loopback, which tries every zone and copies bytes.

use std::io;
use std::net::{Ipv4Addr, SocketAddr, SocketAddrV6};
use std::sync::Arc;
use std::time::Duration;

use futures::future::select_ok;
use if_addrs::Interface;
use tokio::io::copy_bidirectional;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Semaphore;
use tokio::time::timeout;

use crate::address::{Socket, Way};

/// More players than share a switch with no router. Each proxy holds 16 KiB.
const MAX_PROXIES: usize = 128;

/// Room for a machine with an interface for each of many containers.
const MAX_ZONES: usize = 64;

/// A neighbour answers at once, or after one lost packet.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(2);

pub(super) struct Zones {
    indices: Vec<u32>,
    proxies: Arc<Semaphore>,
}

impl Zones {
    pub fn new() -> Self {
        Self { indices: Vec::new(), proxies: Arc::new(Semaphore::new(MAX_PROXIES)) }
    }

    pub fn follow(&mut self, interfaces: &[Interface]) {
        let zoned = interfaces.iter().filter(|it| it.is_link_local() && it.ip().is_ipv6());
        self.indices = zoned.filter_map(|interface| interface.index).take(MAX_ZONES).collect();
    }

    /// What libp2p should dial to go this way: the way itself, or a proxy that serves one dial.
    pub fn dialable(&self, way: Way) -> Option<Way> {
        match way.socket.at {
            SocketAddr::V6(target) if way.socket.needs_zone() => {
                let opened = self.open_proxy(target);
                let at = opened.inspect_err(|error| tracing::debug!(%target, %error)).ok()?;
                Some(Way { socket: Socket { at, ..way.socket }, ..way })
            }
            _ => Some(way),
        }
    }

    fn open_proxy(&self, target: SocketAddrV6) -> io::Result<SocketAddr> {
        let in_zone = |&zone: &u32| SocketAddrV6::new(*target.ip(), target.port(), 0, zone);
        let targets: Vec<_> = self.indices.iter().map(in_zone).collect();
        if targets.is_empty() {
            return Err(io::ErrorKind::NetworkUnreachable.into());
        }
        let place = self.proxies.clone().try_acquire_owned().map_err(io::Error::other)?;
        let listener = std::net::TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        listener.set_nonblocking(true)?;
        let (at, listener) = (listener.local_addr()?, TcpListener::from_std(listener)?);
        tokio::spawn(async move {
            if let Err(error) = serve(listener, targets).await {
                tracing::debug!(%target, %error, "a link-local connection ended");
            }
            drop(place);
        });
        Ok(at)
    }
}

async fn serve(listener: TcpListener, targets: Vec<SocketAddrV6>) -> io::Result<()> {
    let connect = async move {
        let (near, _) = listener.accept().await?;
        let tries = targets.into_iter().map(|target| Box::pin(TcpStream::connect(target)));
        let (far, _) = select_ok(tries).await?;
        io::Result::Ok((near, far))
    };
    let (mut near, mut far) = timeout(CONNECT_TIMEOUT, connect).await??;
    near.set_nodelay(true)?;
    far.set_nodelay(true)?;
    copy_bidirectional(&mut near, &mut far).await.map(drop)
}
