//! All of a player's rendezvous nodes: hands each its events, and passes on whom they list.

use std::sync::Arc;
use std::task::Context;

use data_encoding::HEXLOWER;
use libp2p_identify as identify;
use libp2p_request_response::{Message, OutboundFailure, OutboundRequestId};
use libp2p_swarm::{ConnectionId, Swarm, SwarmEvent};
use tokio::time::Instant;

use super::client::Client;
use super::envelope::open_envelope;
use super::lease::Registrant;
use super::listed::Listed;
use super::session::Session;
use super::{checks, wire};
use crate::driver::native::behaviour::{Behaviour, BehaviourEvent, WithNodesEvent};
use crate::driver::native::contact::Contact;
use crate::driver::native::shared::Shared;
use crate::driver::rtc::{Fingerprint, Listener};
use crate::find::address::{Socket, Way};
use crate::proto::{Input, Source};
use crate::{Audience, Check, Config, Identity, PlayerId};

pub(in crate::driver::native) struct Clients {
    me: PlayerId,
    us: Registrant,
    clients: Vec<Client>,
    listed: Listed,
    /// Once we are leaving: the requests to unregister that the nodes have yet to take.
    farewells: Option<Vec<OutboundRequestId>>,
    shared: Arc<Shared>,
    has_acted: bool,
}

impl Clients {
    pub fn new(
        config: &Config,
        identity: &Identity,
        nodes: Vec<Contact>,
        shared: Arc<Shared>,
    ) -> Self {
        let namespace = HEXLOWER.encode(&config.room_tag());
        Self {
            me: identity.id(),
            us: Registrant { key: identity.keypair(), namespace, ways: Vec::new() },
            clients: nodes.into_iter().map(Client::new).collect(),
            listed: Listed::default(),
            farewells: None,
            shared,
            has_acted: false,
        }
    }

    pub fn circuits(&self) -> Vec<Way> {
        self.clients.iter().filter_map(|client| client.session()?.relay.circuit()).collect()
    }

    /// Where our nodes see us.
    pub fn seen_as(&self) -> impl Iterator<Item = Socket> {
        self.clients.iter().filter_map(|client| client.session()?.seen_as)
    }

    /// Where browsers can dial our nodes. Each takes UDP under the port number of its TCP.
    pub fn listeners(&self) -> Vec<(PlayerId, Listener)> {
        let mut listeners = Vec::new();
        for client in &self.clients {
            let Some(certificate) = client.session().and_then(|it| it.certificate) else {
                continue;
            };
            let at = client.contact.ways.iter().map(|way| way.socket.at);
            listeners.extend(at.map(|at| (client.contact.id, Listener { at, certificate })));
        }
        listeners
    }

    /// A node relays only for its registered players, so a circuit through any other is not tried.
    pub fn may_dial(&self, way: &Way) -> bool {
        let is_its_relay = |client: &&Client| way.relay == Some(client.contact.id.to_peer_id());
        way.relay.is_none()
            || self.clients.iter().find(is_its_relay).and_then(Client::session).is_some()
    }

    /// Whether the swarm may have been given work since the last call.
    pub fn take_has_acted(&mut self) -> bool {
        std::mem::take(&mut self.has_acted)
    }

    pub fn poll(&mut self, cx: &mut Context<'_>, swarm: &mut Swarm<Behaviour>, now: Instant) {
        let mut has_new_ways = false;
        for client in &mut self.clients {
            has_new_ways |= client.contact.poll_ways(cx, now).is_ready();
        }
        if has_new_ways {
            self.tend_clients(swarm, now);
        }
    }

    /// Call this a few times a second, with the addresses to register.
    pub fn tend(&mut self, ways: &[Way], swarm: &mut Swarm<Behaviour>, now: Instant) {
        ways.clone_into(&mut self.us.ways);
        let peer = self.shared.peer();
        let is_in_doubt = self.listed.tend(|player| peer.has_member(player), now);
        drop(peer);
        if is_in_doubt {
            self.sessions().for_each(|session| session.ask_in_full(now));
        }
        self.tend_clients(swarm, now);
    }

    fn tend_clients(&mut self, swarm: &mut Swarm<Behaviour>, now: Instant) {
        if self.farewells.is_none() {
            for client in &mut self.clients {
                client.tend(&self.us, swarm, now);
                self.has_acted = true;
            }
        }
    }

    /// Takes us off every node's list, and asks nothing more.
    pub fn leave(&mut self, swarm: &mut Swarm<Behaviour>) {
        let sessions = self.clients.iter().filter_map(Client::session);
        self.farewells =
            Some(sessions.map(|session| session.unregister(&self.us, swarm)).collect());
    }

    pub fn has_left(&self) -> bool {
        self.farewells.as_ref().is_some_and(Vec::is_empty)
    }

    /// There is a link to this player, so it is within reach.
    pub fn on_linked(&mut self, player: PlayerId, now: Instant) {
        if !self.clients.is_empty() {
            self.listed.on_met(player, now);
        }
    }

    /// An address of ours has gone, and may have taken the connections with it.
    pub fn doubt_connections(&mut self, now: Instant) {
        self.sessions().for_each(|session| session.doubt(now));
    }

    pub fn on_swarm_event(
        &mut self,
        event: &SwarmEvent<BehaviourEvent>,
        swarm: &mut Swarm<Behaviour>,
        now: Instant,
    ) {
        match *event {
            SwarmEvent::ConnectionEstablished { connection_id, ref endpoint, .. } => {
                if let Some(client) = owner(&mut self.clients, connection_id) {
                    client.on_connected(connection_id, endpoint.get_remote_address(), swarm, now);
                    self.tend_clients(swarm, now);
                }
            }
            SwarmEvent::OutgoingConnectionError { connection_id, ref error, .. } => {
                if let Some(client) = owner(&mut self.clients, connection_id) {
                    client.on_dial_failed(connection_id, error, now);
                }
                for session in self.sessions() {
                    session.relay.on_dial_failed(connection_id, error, now);
                }
            }
            SwarmEvent::ConnectionClosed { connection_id, .. } => {
                if let Some(client) = owner(&mut self.clients, connection_id) {
                    client.on_closed(swarm, now);
                    self.tend_clients(swarm, now);
                }
            }
            SwarmEvent::NewListenAddr { listener_id, .. } => {
                self.sessions().for_each(|session| session.relay.on_listening(listener_id, now));
            }
            SwarmEvent::ListenerClosed { listener_id, .. } => {
                self.sessions()
                    .for_each(|session| session.relay.on_listener_closed(listener_id, now));
            }
            _ => {}
        }
    }

    pub fn on_protocol_event(
        &mut self,
        event: WithNodesEvent,
        swarm: &mut Swarm<Behaviour>,
        now: Instant,
    ) {
        match event {
            WithNodesEvent::Rendezvous(wire::Event::Message {
                connection_id,
                message: Message::Response { response, .. },
                ..
            }) => {
                let is_registration = response.registered.is_some();
                self.on_answer(connection_id, response, now);
                // The reservation has waited for it.
                if is_registration {
                    self.tend_clients(swarm, now);
                }
            }
            WithNodesEvent::Rendezvous(wire::Event::OutboundFailure {
                connection_id,
                request_id,
                error,
                ..
            }) => {
                // A request to unregister has no answer, so it always ends here.
                if let Some(farewells) = &mut self.farewells {
                    farewells.retain(|&farewell| farewell != request_id);
                } else if matches!(error, OutboundFailure::UnsupportedProtocols)
                    && let Some(client) = owner(&mut self.clients, connection_id)
                {
                    client.on_not_a_node(swarm, now);
                }
            }
            WithNodesEvent::Identify(identify::Event::Received { connection_id, info, .. }) => {
                if let Some(session) =
                    owner(&mut self.clients, connection_id).and_then(Client::session_mut)
                {
                    session.seen_as = Way::parse(&info.observed_addr).map(|way| way.socket);
                    let mut parts = info.listen_addrs.iter().flatten();
                    session.certificate = parts.find_map(|part| Fingerprint::of_certhash(&part));
                }
            }
            event => tracing::debug!(?event),
        }
    }

    fn on_answer(&mut self, connection: ConnectionId, answer: wire::Message, now: Instant) {
        let Some(client) = owner(&mut self.clients, connection) else { return };
        let Some(session) = client.session_mut() else { return };
        let registrations = session.on_answer(answer, now);
        client.contact.reached();
        for registration in registrations {
            match open_envelope(&registration.record) {
                Some((player, ways)) if player != self.me && !ways.is_empty() => {
                    self.listed.on_listed(player, now);
                    let addresses = ways.into_iter().map(Way::encode).collect();
                    self.shared.input(Input::Found(player, addresses, Source::Discovery));
                }
                Some(_) => {}
                None => self.shared.peer().count_drops(crate::DropReason::Malformed, 1),
            }
        }
    }

    fn sessions(&mut self) -> impl Iterator<Item = &mut Session> {
        self.clients.iter_mut().filter_map(Client::session_mut)
    }

    /// Who can use an invite that names our nodes.
    pub fn audience(&self, now: Instant) -> Audience {
        self.clients.iter().map(|client| checks::audience(client, now)).max().unwrap_or_default()
    }

    /// `sockets` are our own, to tell whether a NAT is in the way.
    pub fn checks(&self, sockets: &[Socket], now: Instant) -> Vec<Check> {
        let mut checks = checks::of_nodes(&self.clients, sockets, now);
        checks.extend(self.listed.check());
        checks
    }
}

fn owner(clients: &mut [Client], connection: ConnectionId) -> Option<&mut Client> {
    clients.iter_mut().find(|client| client.owns(connection))
}
