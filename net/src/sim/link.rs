//! A connection as libp2p gives it: two ordered streams, on each of which a lost packet is a stall
//! for all behind it, and a count of the bytes that QUIC would put on the wire.

use std::sync::Arc;
use std::time::Duration;

use rand::RngExt;
use rand::rngs::StdRng;

use super::{Micros, micros};
use crate::proto::Topic;

/// IPv4 20, UDP 8, and QUIC's flags 1, connection ID 8, packet number 1 and tag 16.
const PACKET_BYTES: u64 = 54;
const ACK_FRAME_BYTES: u64 = 7;
/// A QUIC stream frame's header, and the framing of gossipsub or of the direct stream.
const MESSAGE_BYTES: [u64; 2] = [6 + 2, 6 + 8];
const MTU: u64 = 1200;
/// One side's share of a handshake and of opening the streams; and of a dial with no answer.
pub(super) const HANDSHAKE_BYTES: u64 = 3500;
pub(super) const FAILED_DIAL_BYTES: u64 = 2 * MTU;
/// An acknowledgement waits this long for a packet to ride on.
const ACK_DELAY: Micros = 25_000;
/// Before the round trip is known, a lost handshake packet is sent again after this.
const HANDSHAKE_RESEND: Micros = 1_000_000;

/// What the network does to every packet.
#[derive(Debug, Clone, Copy)]
pub(super) struct Conditions {
    /// One way.
    pub latency: Micros,
    /// Each packet takes up to this much more or less.
    pub jitter: Micros,
    pub loss: f64,
    /// The share of packets that come twice, and the share that come out of order, as they do
    /// while two connections to a peer overlap.
    pub disorder: f64,
}

impl Conditions {
    pub fn clean(latency: Duration) -> Self {
        Self { latency: micros(latency), jitter: 0, loss: 0.0, disorder: 0.0 }
    }

    pub fn flight(&self, rng: &mut StdRng) -> Micros {
        match self.jitter {
            0 => self.latency,
            jitter => (self.latency + rng.random_range(0..=2 * jitter)).saturating_sub(jitter),
        }
    }

    pub fn loses(&self, rng: &mut StdRng) -> bool {
        self.loss > 0.0 && rng.random_bool(self.loss)
    }

    pub fn disorders(&self, rng: &mut StdRng) -> bool {
        self.disorder > 0.0 && rng.random_bool(self.disorder)
    }

    /// How long loss holds a packet up. QUIC waits out a timeout, sends two probes, and doubles it.
    pub fn stall(&self, rng: &mut StdRng) -> Micros {
        let mut timeout = 2 * (self.latency + self.jitter) + ACK_DELAY;
        let mut stall = 0;
        let mut is_lost = self.loses(rng);
        while is_lost && stall < 10_000_000 {
            stall += timeout;
            timeout *= 2;
            is_lost = self.loses(rng) && self.loses(rng);
        }
        stall
    }

    /// How long a dial takes to become a connection.
    pub fn handshake(&self, rng: &mut StdRng) -> Micros {
        let first = if self.loses(rng) { HANDSHAKE_RESEND } else { 0 };
        first + (0..3).map(|_| self.flight(rng) + self.stall(rng)).sum::<Micros>()
    }
}

#[derive(Clone)]
pub(super) enum Cargo {
    Direct(Arc<[u8]>),
    Gossip(Arc<[u8]>),
    Subscriptions(Topics),
    Close,
}

impl Cargo {
    pub fn stream(&self) -> usize {
        usize::from(!matches!(self, Self::Direct(_)))
    }

    pub fn bytes(&self) -> &[u8] {
        match self {
            Self::Direct(bytes) | Self::Gossip(bytes) => bytes,
            Self::Subscriptions(_) | Self::Close => &[],
        }
    }
}

/// A set of topics.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Topics(u16);

impl Topics {
    fn bit(topic: Topic) -> u16 {
        match topic {
            Topic::Control => 1,
            Topic::Channel(channel) => 2 << channel.index(),
        }
    }

    pub fn has(self, topic: Topic) -> bool {
        self.0 & Self::bit(topic) != 0
    }

    pub fn set(&mut self, topic: Topic, on: bool) {
        self.0 = if on { self.0 | Self::bit(topic) } else { self.0 & !Self::bit(topic) };
    }
}

/// One end of a connection. The two ends have indices that differ only in the lowest bit.
#[derive(Default)]
pub(super) struct End {
    pub host: usize,
    pub is_open: bool,
    pub is_admitted: bool,
    /// Its host has seen the other as a player.
    pub is_acquainted: bool,
    /// What the other end subscribes to, as far as this one has heard.
    pub audience: Topics,
    /// For each stream, when the last packet sent on it will arrive.
    pub arrives: [Micros; 2],
    /// Sent into a cut, and to be sent again when it heals.
    pub unsent: Vec<Cargo>,
    /// Gossip that came before the other end was admitted.
    pub unread: Vec<Cargo>,
    sent_at: Option<Micros>,
    ack_due: Option<Micros>,
}

impl End {
    pub fn new(host: usize) -> Self {
        Self { is_open: true, ..Self::closed(host) }
    }

    pub fn closed(host: usize) -> Self {
        Self { host, ..Self::default() }
    }

    /// The bytes that sending this costs. Messages of one instant share a packet.
    pub fn cost_of_sending(&mut self, now: Micros, cargo: &Cargo) -> u64 {
        let length = cargo.bytes().len() as u64;
        let packets = length / MTU + u64::from(self.sent_at.replace(now) != Some(now));
        let ack = match self.ack_due.take() {
            Some(due) if due < now => PACKET_BYTES + ACK_FRAME_BYTES,
            Some(_) => ACK_FRAME_BYTES,
            None => 0,
        };
        length + MESSAGE_BYTES[cargo.stream()] + packets * PACKET_BYTES + ack
    }

    /// The bytes of the acknowledgement that went out alone, if one did.
    pub fn cost_of_receiving(&mut self, now: Micros) -> u64 {
        let (due, is_sent) = match self.ack_due {
            None => (Some(now + ACK_DELAY), false),
            Some(due) if due == now + ACK_DELAY => (Some(due), false),
            Some(due) if due < now => (Some(now + ACK_DELAY), true),
            // Every second packet is acknowledged at once.
            Some(_) => (None, true),
        };
        self.ack_due = due;
        u64::from(is_sent) * (PACKET_BYTES + ACK_FRAME_BYTES)
    }
}
