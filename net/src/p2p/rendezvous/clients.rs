//! All of a player's rendezvous nodes: hands each its events, and says how they stand.

use std::sync::Arc;
use std::task::Context;

use data_encoding::HEXLOWER;
use libp2p::request_response::{Message, OutboundFailure};
use libp2p::swarm::{ConnectionId, SwarmEvent};
use libp2p::{Swarm, identify};
use tokio::time::Instant;

use super::client::{Client, Grant, Registrant, Session};
use super::wire;
use crate::p2p::address::{Socket, Way};
use crate::p2p::behaviour::{Behaviour, BehaviourEvent, WithNodesEvent};
use crate::p2p::contact::Contact;
use crate::proto::{Input, Source};
use crate::shared::Shared;
use crate::{Check, Config, Identity, PlayerId, Verdict};

pub(in crate::p2p) struct Clients {
    me: PlayerId,
    us: Registrant,
    clients: Vec<Client>,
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
            shared,
            has_acted: false,
        }
    }

    pub fn circuits(&self) -> Vec<Way> {
        self.clients.iter().filter_map(Client::circuit).collect()
    }

    /// A circuit through one of our own nodes waits for our connection to it, and makes no second.
    pub fn may_dial(&self, way: &Way) -> bool {
        let is_its_relay = |client: &&Client| way.relay == Some(client.contact.id.to_peer_id());
        self.clients.iter().find(is_its_relay).is_none_or(|client| client.session().is_some())
    }

    /// Whether the swarm may have been given work since the last call.
    pub fn take_has_acted(&mut self) -> bool {
        std::mem::take(&mut self.has_acted)
    }

    pub fn poll(&mut self, cx: &mut Context<'_>, swarm: &mut Swarm<Behaviour>, now: Instant) {
        for client in &mut self.clients {
            if client.contact.poll_ways(cx, now).is_ready() {
                client.tend(&self.us, swarm, now);
                self.has_acted = true;
            }
        }
    }

    /// Call this a few times a second, with the addresses to register.
    pub fn tend(&mut self, ways: &[Way], swarm: &mut Swarm<Behaviour>, now: Instant) {
        ways.clone_into(&mut self.us.ways);
        for client in &mut self.clients {
            client.tend(&self.us, swarm, now);
            self.has_acted = true;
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
                    client.tend(&self.us, swarm, now);
                }
            }
            SwarmEvent::OutgoingConnectionError { connection_id, ref error, .. } => {
                if let Some(client) = owner(&mut self.clients, connection_id) {
                    client.on_dial_failed(connection_id, error, now);
                }
            }
            SwarmEvent::ConnectionClosed { connection_id, .. } => {
                if let Some(client) = owner(&mut self.clients, connection_id) {
                    client.on_closed(swarm, now);
                    client.tend(&self.us, swarm, now);
                }
            }
            SwarmEvent::NewListenAddr { listener_id, .. } => {
                self.sessions().for_each(|session| session.on_listener(listener_id, true, now));
            }
            SwarmEvent::ListenerClosed { listener_id, .. } => {
                self.sessions().for_each(|session| session.on_listener(listener_id, false, now));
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
                let Some(client) = owner(&mut self.clients, connection_id) else {
                    return;
                };
                for (player, ways) in client.on_answer(response, now) {
                    if player != self.me && !ways.is_empty() {
                        let addresses = ways.into_iter().map(Way::encode).collect();
                        self.shared.input(Input::Found(player, addresses, Source::Discovery));
                    }
                }
            }
            WithNodesEvent::Rendezvous(wire::Event::OutboundFailure {
                connection_id,
                error: OutboundFailure::UnsupportedProtocols,
                ..
            }) => {
                if let Some(client) = owner(&mut self.clients, connection_id) {
                    client.on_not_a_node(swarm, now);
                }
            }
            WithNodesEvent::Identify(identify::Event::Received { connection_id, info, .. }) => {
                if let Some(session) =
                    owner(&mut self.clients, connection_id).and_then(Client::session_mut)
                {
                    session.seen_as = Way::parse(&info.observed_addr).map(|way| way.socket);
                }
            }
            event => tracing::debug!(?event),
        }
    }

    fn sessions(&mut self) -> impl Iterator<Item = &mut Session> {
        self.clients.iter_mut().filter_map(Client::session_mut)
    }

    /// `sockets` are our own, to tell whether a NAT is in the way.
    pub fn checks(&self, sockets: &[Socket], now: Instant) -> Vec<Check> {
        if self.clients.is_empty() {
            let none = Check::new("Rendezvous node", Verdict::Off, "none is set");
            return vec![
                none.advise("to meet friends in other homes, name one or use their invite"),
            ];
        }
        let mut checks: Vec<Check> =
            self.clients.iter().map(|client| check_node(client, now)).collect();
        let reached = self.clients.iter().filter(|client| client.contact.is_reached());
        let sessions: Vec<&Session> = reached.filter_map(Client::session).collect();
        if !sessions.is_empty() {
            checks.push(check_relay(&sessions));
            checks
                .push(check_outside(sessions.iter().find_map(|session| session.seen_as), sockets));
        }
        checks
    }
}

fn owner(clients: &mut [Client], connection: ConnectionId) -> Option<&mut Client> {
    clients.iter_mut().find(|client| client.owns(connection))
}

fn check_node(client: &Client, now: Instant) -> Check {
    let check = Check::of_node(&client.contact, now);
    match client.session().map(|session| session.registration) {
        Some(Grant::Refused { .. }) => {
            let finding = format!("{}, but it is full and won't list us", check.finding);
            Check::new(&check.subject, Verdict::Fails, finding)
                .advise("try later, or use another node")
        }
        Some(Grant::Asked) if check.verdict == Verdict::Works => {
            Check { verdict: Verdict::Trying, ..check }
        }
        _ => check,
    }
}

fn check_relay(sessions: &[&Session]) -> Check {
    const SUBJECT: &str = "Relay";
    let any = |grant| sessions.iter().any(|session| session.relay == grant);
    if any(Grant::Granted) {
        Check::new(
            SUBJECT,
            Verdict::Works,
            "friends who can't reach us directly can come through the node",
        )
    } else if any(Grant::Asked) {
        Check::new(SUBJECT, Verdict::Trying, "asking the node")
    } else {
        Check::new(SUBJECT, Verdict::Fails, "the node won't relay for us")
            .advise("it may be full, so try later or use another node")
    }
}

fn check_outside(seen_as: Option<Socket>, sockets: &[Socket]) -> Check {
    const SUBJECT: &str = "Address seen from outside";
    let Some(seen) = seen_as else {
        return Check::new(SUBJECT, Verdict::Trying, "asking the node");
    };
    let meaning = if sockets.iter().any(|own| own.at.ip() == seen.at.ip()) {
        "this machine's own, so friends can connect directly"
    } else if sockets.iter().any(|own| own.at.port() == seen.at.port()) {
        "a router that keeps our port, so direct links are likely"
    } else {
        "a router that changes our port, so play may go through the relay"
    };
    Check::new(SUBJECT, Verdict::Works, format!("{seen}: {meaning}"))
}
