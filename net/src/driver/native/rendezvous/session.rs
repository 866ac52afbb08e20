//! One connection to a node: register, reserve its relay, and keep asking who else has. The answers
//! double as the sign that the connection still works.

use std::time::Duration;

use libp2p_identity::PeerId;
use libp2p_request_response::OutboundRequestId;
use libp2p_swarm::{ConnectionId, Swarm};
use tokio::time::Instant;

use super::lease::{Lease, Registrant};
use super::refusal::Refusal;
use super::relay::Relay;
use super::wire::{self, Discover, Kind, Message, Registration, Status, Unregister};
use crate::driver::native::behaviour::Behaviour;
use crate::driver::rtc::Fingerprint;
use crate::find::address::{Socket, Way};

const ASK_EVERY: Duration = Duration::from_secs(1);

/// With no answer for this long the node is gone, or our address has changed under us.
const SILENCE: Duration = Duration::from_secs(3);

/// The same, once we know that an address of ours has gone.
const SILENCE_WHEN_IN_DOUBT: Duration = Duration::from_millis(1250);

/// How often we ask for everyone and not only for who is new, so that lost members are found again.
pub(super) const ASK_IN_FULL_EVERY: Duration = Duration::from_secs(20);

/// A node that sends a longer cookie is asked without one.
const MAX_COOKIE_BYTES: usize = 512;

pub(super) struct Session {
    node: PeerId,
    connection: ConnectionId,
    give_up: Instant,
    next_ask: Instant,
    next_full_ask: Instant,
    cookie: Option<Vec<u8>>,
    list_refusal: Option<Refusal>,
    lease: Lease,
    pub relay: Relay,
    pub seen_as: Option<Socket>,
    /// What a browser needs to dial the node.
    pub certificate: Option<Fingerprint>,
}

impl Session {
    /// `socket` is where the node answered.
    pub fn new(node: PeerId, connection: ConnectionId, socket: Socket, now: Instant) -> Self {
        Self {
            node,
            connection,
            give_up: now + SILENCE,
            next_ask: now,
            next_full_ask: now,
            cookie: None,
            list_refusal: None,
            lease: Lease::new(now),
            relay: Relay::new(Way { socket, relay: Some(node) }, now),
            seen_as: None,
            certificate: None,
        }
    }

    pub fn connection(&self) -> ConnectionId {
        self.connection
    }

    pub fn lease(&self) -> &Lease {
        &self.lease
    }

    /// Why the node would not say who is in the room, when last asked.
    pub fn list_refusal(&self) -> Option<&Refusal> {
        self.list_refusal.as_ref()
    }

    pub fn is_silent(&self, now: Instant) -> bool {
        now >= self.give_up
    }

    pub fn doubt(&mut self, now: Instant) {
        self.next_ask = now;
        self.give_up = self.give_up.min(now + SILENCE_WHEN_IN_DOUBT);
    }

    pub fn ask_in_full(&mut self, now: Instant) {
        self.next_full_ask = now;
    }

    pub fn tend(&mut self, us: &Registrant, swarm: &mut Swarm<Behaviour>, now: Instant) {
        // A node relays only for those whom it has registered.
        if self.lease.outcome().is_some() {
            self.relay.tend(swarm, now);
        }
        if let register @ Some(_) = self.lease.request(us, now) {
            self.send(Message { register, ..Message::of(Kind::Register) }, swarm);
        }
        if now >= self.next_ask {
            self.next_ask = now + ASK_EVERY;
            if now >= self.next_full_ask {
                (self.cookie, self.next_full_ask) = (None, now + ASK_IN_FULL_EVERY);
            }
            let discover = Some(Discover {
                namespace: us.namespace.clone(),
                limit: Some(wire::MAX_PLAYERS_IN_ANSWER as u64),
                cookie: self.cookie.clone(),
            });
            self.send(Message { discover, ..Message::of(Kind::Discover) }, swarm);
        }
    }

    /// Other nodes than ours keep a registration after its connection has closed.
    pub fn unregister(&self, us: &Registrant, swarm: &mut Swarm<Behaviour>) -> OutboundRequestId {
        let unregister = Some(Unregister { namespace: us.namespace.clone() });
        self.send(Message { unregister, ..Message::of(Kind::Unregister) }, swarm)
    }

    /// Returns the registrations that the answer lists.
    pub fn on_answer(&mut self, answer: Message, now: Instant) -> Vec<Registration> {
        self.give_up = now + SILENCE;
        if let Some(registered) = &answer.registered {
            self.lease.on_answer(registered, now);
        }
        let Some(mut list) = answer.discovered else {
            return Vec::new();
        };
        let refusal = Refusal::of(list.status, list.status_text.as_deref());
        self.cookie = list.cookie.filter(|it| refusal.is_none() && it.len() <= MAX_COOKIE_BYTES);
        // Asking without a cookie mends that one.
        self.list_refusal = refusal.filter(|it| it.status() != Some(Status::InvalidCookie));
        list.registrations.truncate(wire::MAX_PLAYERS_IN_ANSWER);
        list.registrations
    }

    fn send(&self, request: Message, swarm: &mut Swarm<Behaviour>) -> OutboundRequestId {
        swarm.behaviour_mut().split.nodes.rendezvous.send_request(&self.node, request)
    }
}
