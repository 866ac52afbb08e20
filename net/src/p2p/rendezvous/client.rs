//! A player's dealings with one node: connect, reserve a relay, register, and keep asking who else
//! has. The answers double as the sign that the connection still works.

use std::time::Duration;

use libp2p::core::transport::ListenerId;
use libp2p::identity::Keypair;
use libp2p::swarm::dial_opts::{DialOpts, PeerCondition};
use libp2p::swarm::{ConnectionId, DialError};
use libp2p::{Multiaddr, Swarm};
use tokio::time::Instant;

use super::record::{Format, open_record, sign_record};
use super::wire::{self, Discover, Discovered, Kind, Message, Registration, Status};
use crate::PlayerId;
use crate::p2p::address::{Carrier, Socket, Way};
use crate::p2p::behaviour::Behaviour;
use crate::p2p::contact::{Contact, Trouble};
use crate::p2p::dialler::TCP_AFTER;

const ASK_EVERY: Duration = Duration::from_secs(1);

/// With no answer for this long the node is gone, or our address has changed under us.
const SILENCE: Duration = Duration::from_secs(3);

/// The same, once we know that an address of ours has gone.
const SILENCE_WHEN_IN_DOUBT: Duration = Duration::from_millis(1250);

/// How often we ask for everyone and not only for who is new, so that lost members are found again.
const ASK_IN_FULL_EVERY: Duration = Duration::from_secs(20);

/// Well within the lifetime that any node grants.
const REGISTER_EVERY: Duration = Duration::from_secs(30 * 60);

/// The least time from one dial to the next.
const REDIAL: Duration = Duration::from_secs(1);

/// How soon we try again after being refused, or finding someone else at the address.
const RETRY_REFUSED: Duration = Duration::from_secs(5);

/// A node that sends a longer cookie is asked without one.
const MAX_COOKIE_BYTES: usize = 512;

/// What is the same for every node.
pub(super) struct Registrant {
    pub key: Keypair,
    pub namespace: String,
    pub ways: Vec<Way>,
}

enum State {
    Waiting,
    /// `tcp_at` is when TCP joins in, if it has not yet.
    Dialling {
        tcp_at: Option<Instant>,
    },
    Connected(Box<Session>),
    /// The relay client would go on using the old connection, so no new one is made yet.
    Closing(ConnectionId),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Grant {
    Asked,
    Granted,
    Refused { retry: Instant },
}

pub(super) struct Session {
    connection: ConnectionId,
    /// Where the node answered.
    socket: Socket,
    give_up: Instant,
    next_ask: Instant,
    next_full_ask: Instant,
    next_register: Instant,
    cookie: Option<Vec<u8>>,
    registered_ways: Option<Vec<Way>>,
    listener: Option<ListenerId>,
    pub registration: Grant,
    pub relay: Grant,
    pub seen_as: Option<Socket>,
}

pub(super) struct Client {
    pub contact: Contact,
    state: State,
    /// Dials under way, which may outlast the state that began them.
    dials: Vec<ConnectionId>,
    next_dial: Instant,
}

impl Client {
    pub fn new(contact: Contact) -> Self {
        Self { contact, state: State::Waiting, dials: Vec::new(), next_dial: Instant::now() }
    }

    pub fn session(&self) -> Option<&Session> {
        match &self.state {
            State::Connected(session) => Some(session),
            _ => None,
        }
    }

    pub fn session_mut(&mut self) -> Option<&mut Session> {
        match &mut self.state {
            State::Connected(session) => Some(session),
            _ => None,
        }
    }

    pub fn owns(&self, connection: ConnectionId) -> bool {
        self.dials.contains(&connection)
            || match &self.state {
                State::Waiting | State::Dialling { .. } => false,
                State::Closing(id) => *id == connection,
                State::Connected(session) => session.connection == connection,
            }
    }

    /// The way to us through this node, once it has agreed to relay.
    pub fn circuit(&self) -> Option<Way> {
        let session = self.session().filter(|session| session.relay == Grant::Granted)?;
        Some(session.circuit(self.contact.id))
    }

    /// Does whatever is due.
    pub fn tend(&mut self, us: &Registrant, swarm: &mut Swarm<Behaviour>, now: Instant) {
        match &mut self.state {
            State::Waiting if now >= self.next_dial && !self.contact.ways.is_empty() => {
                self.next_dial = now + REDIAL;
                self.state = State::Dialling { tcp_at: Some(now + TCP_AFTER) };
                self.dial(Carrier::Quic, swarm);
                self.tend(us, swarm, now);
            }
            State::Dialling { tcp_at } => {
                if tcp_at.take_if(|at| now >= *at || self.dials.is_empty()).is_some() {
                    self.dial(Carrier::Tcp, swarm);
                }
                // TCP is slow to give up, and the next try by QUIC need not wait for that.
                if self.dials.is_empty() || now >= self.next_dial {
                    self.state = State::Waiting;
                }
            }
            State::Connected(session) if now >= session.give_up => self.hang_up(swarm, now),
            State::Connected(session) => session.tend(self.contact.id, us, swarm, now),
            _ => {}
        }
    }

    fn dial(&mut self, carrier: Carrier, swarm: &mut Swarm<Behaviour>) {
        let ways = self
            .contact
            .ways
            .iter()
            .filter(|way| way.relay.is_none() && way.socket.carrier == carrier);
        let dial = DialOpts::peer_id(self.contact.id.to_peer_id())
            .condition(PeerCondition::Always)
            .addresses(ways.map(|way| way.multiaddr()).collect())
            .build();
        let connection = dial.connection_id();
        swarm.behaviour_mut().split.expect_node(connection);
        if swarm.dial(dial).is_ok() {
            self.dials.push(connection);
        }
    }

    pub fn on_dial_failed(&mut self, connection: ConnectionId, error: &DialError, now: Instant) {
        self.dials.retain(|&dial| dial != connection);
        self.contact.dial_failed(error);
        if let Some(Trouble::WrongId(_)) = self.contact.trouble(now) {
            self.next_dial = now + RETRY_REFUSED;
        }
    }

    pub fn on_connected(
        &mut self,
        connection: ConnectionId,
        address: &Multiaddr,
        swarm: &mut Swarm<Behaviour>,
        now: Instant,
    ) {
        self.dials.retain(|&dial| dial != connection);
        if let State::Connected(_) | State::Closing(_) = self.state {
            swarm.close_connection(connection);
            return;
        }
        let way = Way::dialled(address).expect("we dial only ways, and this was dialled");
        self.contact.answered_at(way);
        self.state = State::Connected(Box::new(Session {
            connection,
            socket: way.socket,
            give_up: now + SILENCE,
            next_ask: now,
            next_full_ask: now,
            next_register: now,
            cookie: None,
            registered_ways: None,
            listener: None,
            registration: Grant::Asked,
            relay: Grant::Asked,
            seen_as: None,
        }));
    }

    pub fn on_closed(&mut self, swarm: &mut Swarm<Behaviour>, now: Instant) {
        self.hang_up(swarm, now);
        self.state = State::Waiting;
    }

    pub fn on_not_a_node(&mut self, swarm: &mut Swarm<Behaviour>, now: Instant) {
        self.hang_up(swarm, now);
        self.contact.is_wrong_kind(now);
        self.next_dial = now + RETRY_REFUSED;
    }

    fn hang_up(&mut self, swarm: &mut Swarm<Behaviour>, now: Instant) {
        if let Some(&Session { connection, listener, .. }) = self.session() {
            if let Some(listener) = listener {
                swarm.remove_listener(listener);
            }
            swarm.close_connection(connection);
            self.state = State::Closing(connection);
            self.contact.lost(now);
        }
    }

    /// Returns the players that the answer lists, each vouched for by its own signature.
    pub fn on_answer(&mut self, answer: Message, now: Instant) -> Vec<(PlayerId, Vec<Way>)> {
        let State::Connected(session) = &mut self.state else {
            return Vec::new();
        };
        self.contact.reached();
        session.give_up = now + SILENCE;
        if let Some(registered) = answer.registered {
            session.registration = if registered.status == i32::from(Status::Ok) {
                session.next_register = now + REGISTER_EVERY;
                Grant::Granted
            } else {
                Grant::Refused { retry: session.next_register }
            };
        }
        let Some(Discovered { registrations, cookie, .. }) = answer.discovered else {
            return Vec::new();
        };
        session.cookie = cookie.filter(|cookie| cookie.len() <= MAX_COOKIE_BYTES);
        let listed = registrations.iter().take(wire::MAX_RECORDS_IN_ANSWER);
        listed.filter_map(|registration| open_record(&registration.record)).collect()
    }
}

impl Session {
    pub fn doubt(&mut self, now: Instant) {
        self.next_ask = now;
        self.give_up = self.give_up.min(now + SILENCE_WHEN_IN_DOUBT);
    }

    pub fn on_listener(&mut self, listener: ListenerId, is_open: bool, now: Instant) {
        if self.listener == Some(listener) {
            self.listener = is_open.then_some(listener);
            self.relay = if is_open {
                Grant::Granted
            } else {
                Grant::Refused { retry: now + RETRY_REFUSED }
            };
        }
    }

    fn circuit(&self, node: PlayerId) -> Way {
        Way { socket: self.socket, relay: Some(node.to_peer_id()) }
    }

    fn tend(
        &mut self,
        node: PlayerId,
        us: &Registrant,
        swarm: &mut Swarm<Behaviour>,
        now: Instant,
    ) {
        let must_wait = matches!(self.relay, Grant::Refused { retry } if now < retry);
        if self.listener.is_none() && !must_wait {
            self.listener = swarm.listen_on(self.circuit(node).multiaddr()).ok();
        }
        let rendezvous = &mut swarm.behaviour_mut().split.nodes.rendezvous;
        if now >= self.next_register || self.registered_ways.as_ref() != Some(&us.ways) {
            // Unless the node says yes, which puts this off.
            self.next_register = now + RETRY_REFUSED;
            self.registered_ways = Some(us.ways.clone());
            let register = Some(Registration {
                namespace: us.namespace.clone(),
                record: sign_record(&us.key, &us.ways, Format::Legacy),
                ttl: wire::TTL_SECONDS,
            });
            rendezvous.send_request(
                &node.to_peer_id(),
                Message { register, ..Message::of(Kind::Register) },
            );
        }
        if now >= self.next_ask {
            self.next_ask = now + ASK_EVERY;
            if now >= self.next_full_ask {
                (self.cookie, self.next_full_ask) = (None, now + ASK_IN_FULL_EVERY);
            }
            let discover = Some(Discover {
                namespace: us.namespace.clone(),
                limit: Some(wire::MAX_RECORDS_IN_ANSWER as u64),
                cookie: self.cookie.clone(),
            });
            rendezvous.send_request(
                &node.to_peer_id(),
                Message { discover, ..Message::of(Kind::Discover) },
            );
        }
    }
}
