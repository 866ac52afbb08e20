//! libp2p's QUIC, on quinn's state machine. Stock peers can't tell it from libp2p-quic, and between
//! two players it also carries datagrams. docs/developers/protocol.md explains why it is our own.

mod agenda;
mod congestion;
mod connection;
mod endpoint;
mod intake;
mod lanes;
mod listener;
mod muxer;
mod settings;
mod shared_port;
#[cfg(test)]
mod tests;
mod tls;

use std::collections::{BTreeMap, VecDeque};
use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};

use libp2p_core::transport::{DialOpts, ListenerId, TransportError};
use libp2p_identity::{Keypair, PeerId};
use multiaddr::{Multiaddr, Protocol};

use self::endpoint::Endpoint;
pub(in crate::driver::native) use self::lanes::{LaneEvent, Lanes};
use self::listener::{Event, Listener};
use self::muxer::{Muxer, Upgrade};
use self::settings::Settings;
use self::shared_port::fitness;
pub(in crate::driver::native) use self::shared_port::{Origin, SharedPort};
use self::tls::Tls;
use super::Controls;
use crate::find::address::{Transport, Way};

pub(super) struct Quic {
    settings: Arc<Settings>,
    /// A node has none.
    controls: Option<Controls>,
    port: SharedPort,
    listeners: Vec<Listener>,
    /// One for each IP version in which we have had to dial without a listener.
    diallers: Vec<Endpoint>,
    /// One for each friend whom our strict router lets through only at a port of its own.
    holes: BTreeMap<SocketAddr, Endpoint>,
    removed: VecDeque<ListenerId>,
    swarm: Option<Waker>,
}

impl Quic {
    pub fn new(key: &Keypair, controls: Option<Controls>, port: SharedPort) -> io::Result<Self> {
        let settings = Arc::new(Settings::new(Tls::new(key)?, controls.is_some())?);
        let (listeners, diallers, holes, removed, swarm) = Default::default();
        Ok(Self { settings, controls, port, listeners, diallers, holes, removed, swarm })
    }

    fn bind(&self, at: SocketAddr, is_listening: bool) -> io::Result<Endpoint> {
        let (settings, controls) = (self.settings.clone(), self.controls.clone());
        Endpoint::bind(at, is_listening, settings, controls, self.port.clone())
    }

    /// A listener if there is one, so that a NAT maps the port at which others dial us.
    fn endpoint_for(&mut self, to: IpAddr) -> io::Result<&Endpoint> {
        let fit = |endpoint: &Endpoint| fitness(endpoint.address().ip(), to);
        let listening = self.listeners.iter().map(Listener::endpoint);
        if let Some(best) = listening.filter(|it| fit(it).is_some()).max_by_key(|it| fit(it)) {
            return Ok(best);
        }
        self.diallers.retain(Endpoint::is_running);
        let index = self.diallers.iter().position(|it| fit(it).is_some());
        if index.is_none() {
            let any = match to {
                IpAddr::V4(_) => IpAddr::from(Ipv4Addr::UNSPECIFIED),
                IpAddr::V6(_) => Ipv6Addr::UNSPECIFIED.into(),
            };
            self.diallers.push(self.bind(SocketAddr::new(any, 0), false)?);
        }
        Ok(&self.diallers[index.unwrap_or(self.diallers.len() - 1)])
    }

    fn wake_swarm(&mut self) {
        self.swarm.take().into_iter().for_each(Waker::wake);
    }
}

fn socket_address(address: &Multiaddr) -> Result<SocketAddr, TransportError<io::Error>> {
    let mut bare = address.clone();
    if let Some(Protocol::P2p(_)) = address.iter().last() {
        bare.pop();
    }
    let way = Way::parse(&bare).filter(|way| way.relay.is_none());
    let socket = way.map(|way| way.socket).filter(|socket| socket.transport == Transport::Quic);
    socket.map(|it| it.at).ok_or_else(|| TransportError::MultiaddrNotSupported(address.clone()))
}

impl libp2p_core::Transport for Quic {
    type Output = (PeerId, Muxer);
    type Error = io::Error;
    type ListenerUpgrade = Upgrade;
    type Dial = Upgrade;

    fn listen_on(
        &mut self,
        id: ListenerId,
        at: Multiaddr,
    ) -> Result<(), TransportError<io::Error>> {
        let endpoint = self.bind(socket_address(&at)?, true);
        let listener = endpoint.and_then(|endpoint| Listener::new(id, endpoint));
        self.listeners.push(listener.map_err(TransportError::Other)?);
        self.wake_swarm();
        Ok(())
    }

    fn remove_listener(&mut self, id: ListenerId) -> bool {
        let was_ours = self.listeners.extract_if(.., |listener| listener.id() == id).count() > 0;
        self.removed.extend(was_ours.then_some(id));
        self.wake_swarm();
        was_ours
    }

    /// In a hole punch both ends dial, whichever role they are given. Our first packet opens our
    /// NAT, and the other end's dial then comes in as any other does.
    fn dial(&mut self, to: Multiaddr, _: DialOpts) -> Result<Upgrade, TransportError<io::Error>> {
        let to = socket_address(&to)?;
        self.holes.retain(|_, endpoint| endpoint.has_connections());
        if let Some(from) = self.port.take_hole(to) {
            self.holes.insert(to, self.bind(from, false).map_err(TransportError::Other)?);
        }
        let dial = match self.holes.get(&to) {
            Some(hole) => hole.dial(to),
            None => self.endpoint_for(to.ip()).and_then(|from| from.dial(to)),
        };
        dial.map_err(TransportError::Other)
    }

    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Event> {
        if let Some(listener_id) = self.removed.pop_front() {
            return Poll::Ready(Event::ListenerClosed { listener_id, reason: Ok(()) });
        }
        for index in 0..self.listeners.len() {
            if let Poll::Ready(event) = self.listeners[index].poll(cx) {
                if let Event::ListenerClosed { .. } = event {
                    self.listeners.remove(index);
                }
                return Poll::Ready(event);
            }
        }
        self.swarm.get_or_insert_with(|| cx.waker().clone()).clone_from(cx.waker());
        Poll::Pending
    }
}
