//! The node's loop: answers requests, relays, and drops whoever asks too much or has gone silent.

use std::collections::BTreeMap;
use std::future::poll_fn;
use std::net::{SocketAddr, ToSocketAddrs};
use std::num::NonZeroU32;
use std::ops::RangeInclusive;
use std::time::Duration;

use futures::StreamExt;
use libp2p_identify as identify;
use libp2p_identity::PeerId;
use libp2p_relay as relay;
use libp2p_request_response::Message as Exchange;
use libp2p_request_response::ProtocolSupport::{Inbound, Outbound};
use libp2p_swarm::{ConnectionId, NetworkBehaviour, Swarm, SwarmEvent};
use multiaddr::{Multiaddr, Protocol};
use tokio::time::{Instant, interval};

use super::browsers::BrowserRooms;
use super::config::{NodeConfig, NodeLimits};
use super::metrics::{self, Exporter, Metrics};
use super::registry::{Registry, Roll};
use crate::driver::locked::lock;
use crate::driver::native::counter::Counter;
use crate::driver::native::guard::Guard;
use crate::driver::native::listen::{self, Listeners};
use crate::driver::native::pace::Pacer;
use crate::driver::native::rendezvous::wire::{self, Discovered, Kind, Message, Registered};
use crate::driver::native::transport::{Role, SharedPort, Throttle};
use crate::driver::native::worker::StopSignal;
use crate::driver::native::{interfaces, paste, transport};
use crate::driver::rtc::Listener;
use crate::find::address::{self, Way, with_id};
use crate::proto::Rate;
use crate::{JoinError, PlayerId};

/// libp2p's customary port.
const DEFAULT_PORT: u16 = 4001;

/// Beyond twice the registrations: for players who have yet to register, and for overlap.
const SPARE_CONNECTIONS: usize = 64;

/// A player asks once a second. One that keeps up more than this pace is dropped.
const REQUESTS: Rate = Rate { per_second: 4, burst: 32 };

/// A listed player that has not asked for this long is gone, though TCP may not have noticed.
const SILENCE: Duration = Duration::from_secs(30);

const SWEEP_EVERY: Duration = Duration::from_secs(5);

/// A newcomer opens a circuit to each member at once, and retries each second those that fail.
const CIRCUIT_BURST: NonZeroU32 = NonZeroU32::new(256).expect("256 is not 0");
const CIRCUIT_PACE: Duration = Duration::from_millis(50);

/// A player reserves once for each connection, and renews once an hour.
const RESERVATION_BURST: NonZeroU32 = NonZeroU32::new(32).expect("32 is not 0");
const RESERVATION_PACE: Duration = Duration::from_secs(1);

/// The relay closes a circuit at once if given no time, and panics if given more than this.
const CIRCUIT_TIME: (Duration, Duration) =
    (Duration::from_secs(1), Duration::from_secs(u32::MAX as u64));

#[derive(NetworkBehaviour)]
#[behaviour(prelude = "libp2p_swarm::derive_prelude")]
struct Behaviour {
    guard: Guard,
    relay: relay::Behaviour,
    identify: identify::Behaviour,
    rendezvous: wire::Behaviour,
    offers: wire::Behaviour,
}

struct Visitor {
    last_request: Instant,
    requests: Pacer,
    is_listed: bool,
    uses_relay: bool,
}

pub(super) struct Server {
    me: PlayerId,
    swarm: Swarm<Behaviour>,
    listeners: Listeners,
    addresses: Vec<Multiaddr>,
    visitors: BTreeMap<(PeerId, ConnectionId), Visitor>,
    registry: Registry,
    browsers: BrowserRooms,
    refusals: Counter,
    metrics: Metrics,
    exporter: Option<Exporter>,
}

impl Server {
    pub fn start(config: &NodeConfig) -> Result<Self, JoinError> {
        let (key, me, limits) = (config.identity.keypair(), config.identity.id(), config.limits);
        let given: Result<Vec<_>, _> = config.listen.iter().map(|at| paste::listen(at)).collect();
        let external = config.external.iter().map(|at| paste::external(at, me));
        let mut addresses = external.collect::<Result<Vec<_>, _>>()?;
        let connections = limits.registrations.saturating_mul(2).saturating_add(SPARE_CONNECTIONS);
        let (roll, port, refusals) = (Roll::default(), SharedPort::default(), Counter::default());
        let behaviour = Behaviour {
            guard: Guard::new(connections, limits.connections_per_ip, refusals.clone()),
            relay: relay::Behaviour::new(me.to_peer_id(), relay_config(limits, &roll)),
            identify: wire::identify(&key),
            rendezvous: wire::behaviour(wire::RENDEZVOUS, Inbound),
            offers: wire::behaviour(wire::OFFERS, Outbound),
        };
        let role = Role::Node(Throttle::new(limits.kbit_per_player, limits.kbit));
        let mut swarm = transport::swarm(&key, role, port.clone(), refusals.clone(), behaviour)?;
        let listeners = Listeners::open(&mut swarm, &given?, DEFAULT_PORT)?;
        if addresses.is_empty() {
            let sockets = listeners.sockets(&interfaces::list());
            let usable = sockets.into_iter().filter(|socket| !socket.needs_zone());
            addresses.extend(usable.map(|socket| socket.multiaddr()));
            addresses.sort_by_key(|address| !address::is_public_address(address));
        }
        // A reservation that names no address is no good to a client.
        addresses.iter().for_each(|address| swarm.add_external_address(address.clone()));
        let browsers = BrowserRooms::new(&config.identity, port, limits);
        // Players learn the certificate from this, and put it in their links.
        if let Some(at) = addresses.iter().flat_map(resolve).find_map(Listener::socket_of) {
            let certificate = browsers.connections.fingerprint();
            swarm.add_external_address(Listener { at, certificate }.multiaddr());
        }
        Ok(Self {
            me,
            swarm,
            listeners,
            addresses,
            visitors: BTreeMap::new(),
            registry: Registry::new(limits.registrations, roll),
            browsers,
            refusals,
            metrics: Metrics::default(),
            exporter: config.metrics.map(Exporter::open).transpose()?,
        })
    }

    pub fn addresses(&self) -> Vec<String> {
        self.addresses.iter().map(|at| with_id(at.clone(), self.me).to_string()).collect()
    }

    pub fn browser_addresses(&self) -> Vec<String> {
        let certificate = self.browsers.connections.fingerprint();
        let sockets = self.addresses.iter().flat_map(resolve).filter_map(Listener::socket_of);
        let listeners = sockets.map(|at| Listener { at, certificate });
        listeners.map(|listener| with_id(listener.multiaddr(), self.me).to_string()).collect()
    }

    pub fn metrics_address(&self) -> Option<SocketAddr> {
        self.exporter.as_ref().map(Exporter::address)
    }

    pub async fn run(mut self, mut stop: StopSignal) {
        let mut sweep = interval(SWEEP_EVERY);
        let mut reopen = interval(listen::REOPEN_EVERY);
        loop {
            tokio::select! {
                _ = &mut stop => break,
                event = self.swarm.select_next_some() => self.on_event(event),
                event = poll_fn(|cx| self.browsers.connections.poll(cx)) => {
                    let offers = &mut self.swarm.behaviour_mut().offers;
                    self.browsers.on_event(event, &self.registry, offers, &mut self.metrics);
                }
                _ = sweep.tick() => self.sweep(),
                _ = reopen.tick() => self.listeners.reopen(&mut self.swarm, Instant::now()),
                scrape = metrics::next_scrape(self.exporter.as_ref()) => scrape.answer(self.measure()),
            }
        }
        self.browsers.connections.close_all();
        transport::close(&mut self.swarm).await;
    }

    fn measure(&mut self) -> String {
        self.metrics.refused_connections += self.refusals.take();
        self.metrics.connections = self.visitors.len() as u64;
        self.registry.expire(Instant::now());
        self.metrics.registrations = self.registry.players() as u64;
        self.metrics.rooms = self.registry.rooms() as u64;
        self.metrics.browsers = self.browsers.count() as u64;
        self.metrics.to_string()
    }

    fn on_event(&mut self, event: SwarmEvent<BehaviourEvent>) {
        self.listeners.on_event(&event, &mut self.swarm);
        match event {
            SwarmEvent::ConnectionEstablished { peer_id, connection_id, .. } => {
                let visitor = Visitor {
                    last_request: Instant::now(),
                    requests: Pacer::new(REQUESTS),
                    is_listed: false,
                    uses_relay: false,
                };
                self.visitors.insert((peer_id, connection_id), visitor);
            }
            SwarmEvent::ConnectionClosed { peer_id, connection_id, .. } => {
                self.forget(peer_id, connection_id)
            }
            // The machine had no network yet when we started.
            SwarmEvent::NewListenAddr { address, .. } if self.addresses.is_empty() => {
                self.swarm.add_external_address(address);
            }
            SwarmEvent::Behaviour(BehaviourEvent::Rendezvous(wire::Event::Message {
                peer,
                connection_id,
                message: Exchange::Request { request, channel, .. },
            })) => {
                if self.keeps_pace(peer, connection_id)
                    && let Some(answer) = self.answer(peer, connection_id, request)
                {
                    let _gone =
                        self.swarm.behaviour_mut().rendezvous.send_response(channel, answer);
                }
            }
            SwarmEvent::Behaviour(BehaviourEvent::Rendezvous(wire::Event::InboundFailure {
                peer,
                connection_id,
                ..
            })) => drop(self.keeps_pace(peer, connection_id)),
            SwarmEvent::Behaviour(BehaviourEvent::Identify(identify::Event::Received {
                peer_id,
                info,
                ..
            })) if info.protocols.contains(&wire::OFFERS) && self.is_visiting(peer_id) => {
                self.browsers.add_offer_taker(peer_id);
            }
            SwarmEvent::Behaviour(BehaviourEvent::Offers(event)) => self.browsers.on_answer(event),
            SwarmEvent::Behaviour(BehaviourEvent::Relay(event)) => {
                tracing::debug!(?event);
                self.metrics.on_relay_event(&event);
                if let relay::Event::ReservationReqAccepted { src_peer_id, .. }
                | relay::Event::CircuitReqAccepted { src_peer_id, .. } = event
                {
                    for (_, visitor) in self.visitors.range_mut(connections_of(src_peer_id)) {
                        visitor.uses_relay = true;
                    }
                }
            }
            _ => {}
        }
    }

    /// Counts a request, and drops the visitor if it is one too many.
    fn keeps_pace(&mut self, peer: PeerId, connection: ConnectionId) -> bool {
        let Some(visitor) = self.visitors.get_mut(&(peer, connection)) else { return false };
        self.metrics.requests += 1;
        visitor.last_request = Instant::now();
        let keeps_pace = visitor.requests.allows(1);
        if !keeps_pace {
            self.metrics.dropped_for_flooding += 1;
            self.hang_up(peer, connection);
        }
        keeps_pace
    }

    fn answer(
        &mut self,
        peer: PeerId,
        connection: ConnectionId,
        request: Message,
    ) -> Option<Message> {
        match Kind::try_from(request.kind?).ok()? {
            Kind::Register => {
                self.keep_only(peer, connection);
                let granted = self.registry.register(peer, request.register?, Instant::now());
                self.metrics.refused_registrations += u64::from(granted.is_err());
                let registered = Some(match granted {
                    Ok(ttl) => Registered { ttl: Some(ttl.as_secs()), ..Default::default() },
                    Err(status) => Registered { status: status.into(), ..Default::default() },
                });
                Some(Message { registered, ..Message::of(Kind::Registered) })
            }
            Kind::Discover => {
                let listed = self.registry.discover(request.discover?, Instant::now());
                let discovered = Some(listed.unwrap_or_else(|status| Discovered {
                    status: status.into(),
                    ..Default::default()
                }));
                Some(Message { discovered, ..Message::of(Kind::Discovered) })
            }
            Kind::Unregister => {
                self.registry.unregister(peer, &request.unregister?.namespace);
                None
            }
            Kind::Registered | Kind::Discovered => None,
        }
    }

    /// A player that registers on a new connection has moved, and the relay must not send its
    /// friends down the old one.
    fn keep_only(&mut self, peer: PeerId, connection: ConnectionId) {
        for (&(_, id), visitor) in self.visitors.range_mut(connections_of(peer)) {
            visitor.is_listed = id == connection;
            if !visitor.is_listed {
                self.swarm.close_connection(id);
            }
        }
    }

    /// Drops those who have gone silent, and those who use the relay with no registration left.
    fn sweep(&mut self) {
        self.browsers.drop_the_silent();
        self.registry.expire(Instant::now());
        let mut unwanted = Vec::new();
        for (&(peer, connection), visitor) in &self.visitors {
            // Its reservation and its circuits would outlast its registration.
            let is_unregistered = self.registry.room_of(peer).is_none();
            let is_silent = visitor.is_listed && visitor.last_request.elapsed() > SILENCE;
            if is_silent || is_unregistered && visitor.uses_relay {
                unwanted.push((peer, connection));
            }
        }
        for (peer, connection) in unwanted {
            self.hang_up(peer, connection);
        }
    }

    fn hang_up(&mut self, peer: PeerId, connection: ConnectionId) {
        self.swarm.close_connection(connection);
        self.forget(peer, connection);
    }

    fn forget(&mut self, peer: PeerId, connection: ConnectionId) {
        if self.visitors.remove(&(peer, connection)).is_some_and(|visitor| visitor.is_listed) {
            self.registry.remove(peer);
        }
        if !self.is_visiting(peer) {
            self.browsers.remove_offer_taker(peer);
        }
    }

    fn is_visiting(&self, peer: PeerId) -> bool {
        self.visitors.range(connections_of(peer)).next().is_some()
    }
}

fn connections_of(peer: PeerId) -> RangeInclusive<(PeerId, ConnectionId)> {
    (peer, ConnectionId::new_unchecked(0))..=(peer, ConnectionId::new_unchecked(usize::MAX))
}

/// A page can't look a name up, so the node looks up its own.
fn resolve(address: &Multiaddr) -> Vec<Way> {
    let Some(Protocol::Dns(name) | Protocol::Dns4(name) | Protocol::Dns6(name)) =
        address.iter().next()
    else {
        return Way::parse(address).into_iter().collect();
    };
    let found = (&*name, 0).to_socket_addrs().into_iter().flatten();
    found.filter_map(|at| Way::at(at.ip(), address.iter().skip(1))).collect()
}

fn relay_config(limits: NodeLimits, roll: &Roll) -> relay::Config {
    let only_the_registered = || -> Vec<Box<dyn relay::RateLimiter>> {
        let roll = roll.clone();
        vec![Box::new(move |peer, _: &Multiaddr, _| lock(&roll).contains(&peer))]
    };
    relay::Config {
        // A renewal counts as one more, and so does the old connection of a player that has moved.
        max_reservations: limits.registrations.saturating_add(SPARE_CONNECTIONS),
        max_circuits: limits.circuits,
        // The relay refuses only once a player has more than this.
        max_circuits_per_peer: limits.circuits_per_player.saturating_sub(1),
        max_circuit_bytes: limits.circuit_bytes,
        max_circuit_duration: limits.circuit_time.clamp(CIRCUIT_TIME.0, CIRCUIT_TIME.1),
        reservation_rate_limiters: only_the_registered(),
        circuit_src_rate_limiters: only_the_registered(),
        ..relay::Config::default()
    }
    .reservation_rate_per_peer(RESERVATION_BURST, RESERVATION_PACE)
    .circuit_src_per_peer(CIRCUIT_BURST, CIRCUIT_PACE)
}
