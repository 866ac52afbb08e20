//! Turns WebRTC connections into the protocol's links. Each end first proves its key over both
//! certificates. The reliable channel then stands in for the direct stream and the topics, and the
//! unreliable one is the lane.

mod lane;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, VecDeque};

use self::lane::Lane;
use super::Fingerprint;
use crate::proto::{Delivery, Losses, MAX_DATAGRAM, MAX_PACKET, Output, Topic};
use crate::{CHANNELS, DropReason, Identity, PlayerId};

/// A packet, and the byte before it.
pub(crate) const MAX_MESSAGE_BYTES: usize = MAX_PACKET + 1;

/// How many bytes may wait on a channel: twice the messages in flight, and for what a later packet
/// replaces, about a second of positions.
const MAX_BACKLOG: usize = 256 * 1024;
const MAX_BACKLOG_OF_LATEST: usize = 8 * 1024;

/// The first byte of a message on the reliable channel. Others are skipped.
const PROOF: u8 = 0;
const PACKET: u8 = 1;
const TOPICS: u8 = 2;
const LOSSES: u8 = 3;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct ConnectionId(pub u64);

/// Both ends make these two, with their numbers as the stream IDs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum DataChannel {
    Reliable = 0,
    Unreliable = 1,
}

impl DataChannel {
    pub const ALL: [Self; 2] = [Self::Reliable, Self::Unreliable];

    pub fn of(delivery: Delivery) -> Self {
        if delivery == Delivery::Unreliable { Self::Unreliable } else { Self::Reliable }
    }
}

/// Whether a packet is still worth adding to a channel on which so many bytes wait.
pub(crate) fn has_room(delivery: Delivery, backlog: usize) -> bool {
    backlog < if delivery.is_expendable() { MAX_BACKLOG_OF_LATEST } else { MAX_BACKLOG }
}

/// What the owner of the connections must do.
#[derive(Debug, PartialEq)]
pub(crate) enum Action {
    Send(ConnectionId, Delivery, Vec<u8>),
    Close(ConnectionId),
}

#[derive(Debug, PartialEq)]
pub(crate) enum LinkEvent {
    Up(PlayerId, ConnectionId),
    Down(PlayerId),
    Packet(PlayerId, DataChannel, Vec<u8>),
    Losses(PlayerId, Losses),
    Dropped(DropReason),
}

/// Whom a connection must turn out to lead to.
struct Unproved {
    statement: Vec<u8>,
    expected: Option<PlayerId>,
}

struct Link {
    connection: ConnectionId,
    is_admitted: bool,
    topics: u16,
    lane: Lane,
}

pub(crate) struct Links {
    identity: Identity,
    topics: u16,
    unproved: BTreeMap<ConnectionId, Unproved>,
    players: BTreeMap<ConnectionId, PlayerId>,
    links: BTreeMap<PlayerId, Link>,
    actions: VecDeque<Action>,
    events: VecDeque<LinkEvent>,
}

fn bit(topic: Topic) -> u16 {
    match topic {
        Topic::Channel(channel) => 1 << channel.index(),
        Topic::Control => 1 << CHANNELS,
    }
}

/// What the owner of the first certificate signs. Whoever sits between two ends has another.
fn statement(signer: Fingerprint, other: Fingerprint) -> Vec<u8> {
    [&b"hobnob webrtc\0"[..], &signer.0, &other.0].concat()
}

fn message(kind: u8, body: &[u8]) -> Vec<u8> {
    [&[kind], body].concat()
}

impl Links {
    pub fn new(identity: Identity) -> Self {
        let (topics, unproved, players, links, actions, events) = Default::default();
        Self { identity, topics, unproved, players, links, actions, events }
    }

    pub fn contains(&self, player: PlayerId) -> bool {
        self.links.contains_key(&player)
    }

    pub fn count(&self) -> usize {
        self.links.len()
    }

    pub fn next_action(&mut self) -> Option<Action> {
        self.actions.pop_front()
    }

    pub fn next_event(&mut self) -> Option<LinkEvent> {
        self.events.pop_front()
    }

    pub fn count_drop(&mut self, reason: DropReason) {
        self.events.push_back(LinkEvent::Dropped(reason));
    }

    /// A connection's reliable channel has opened, between these certificates.
    pub fn on_open(
        &mut self,
        id: ConnectionId,
        [ours, theirs]: [Fingerprint; 2],
        expected: Option<PlayerId>,
    ) {
        let signature = self.identity.sign(&statement(ours, theirs));
        let proof = [&self.identity.id().to_bytes()[..], &signature].concat();
        self.write(id, PROOF, &proof);
        self.write(id, TOPICS, &self.topics.to_be_bytes());
        self.unproved.insert(id, Unproved { statement: statement(theirs, ours), expected });
    }

    pub fn on_closed(&mut self, id: ConnectionId) {
        self.unproved.remove(&id);
        if let Some(player) = self.players.remove(&id) {
            self.links.remove(&player);
            self.events.push_back(LinkEvent::Down(player));
        }
    }

    pub fn on_message(&mut self, id: ConnectionId, channel: DataChannel, bytes: &[u8]) {
        let Some(&player) = self.players.get(&id) else {
            // A datagram may overtake the proof.
            if channel == DataChannel::Reliable {
                self.on_proof(id, bytes);
            }
            return;
        };
        if self.read(player, channel, bytes).is_none() {
            self.count_drop(DropReason::Malformed);
            self.close(id);
        }
    }

    fn on_proof(&mut self, id: ConnectionId, bytes: &[u8]) {
        let Some(Unproved { statement, expected }) = self.unproved.remove(&id) else { return };
        let proof = bytes.strip_prefix(&[PROOF]).and_then(<[u8]>::split_first_chunk);
        let prover = proof.map(|(key, signature)| (PlayerId::from_bytes(*key), signature));
        let Some((player, _)) = prover.filter(|&(player, signature)| {
            expected.is_none_or(|expected| expected == player)
                && player.has_signed(&statement, signature)
        }) else {
            self.count_drop(DropReason::Forged);
            return self.close(id);
        };
        // The page has been reloaded, or has lost the old connection before we noticed.
        if let Some(old) = self.links.get(&player) {
            self.close(old.connection);
        }
        let link = Link { connection: id, is_admitted: false, topics: 0, lane: Lane::default() };
        self.links.insert(player, link);
        self.players.insert(id, player);
        self.events.push_back(LinkEvent::Up(player, id));
    }

    /// `None` if it is malformed.
    fn read(&mut self, player: PlayerId, channel: DataChannel, bytes: &[u8]) -> Option<()> {
        let link = self.links.get_mut(&player)?;
        let packet = |bytes: &[u8]| LinkEvent::Packet(player, channel, bytes.to_vec());
        if channel == DataChannel::Unreliable {
            let (datagram, report) = link.lane.unwrap(bytes)?;
            let connection = link.connection;
            self.events.push_back(packet(datagram));
            report.into_iter().for_each(|report| self.write(connection, LOSSES, &report));
            return Some(());
        }
        match bytes.split_first().filter(|_| bytes.len() <= MAX_MESSAGE_BYTES)? {
            (&PACKET, body) => self.events.push_back(packet(body)),
            (&TOPICS, body) => link.topics = u16::from_be_bytes(*body.first_chunk()?),
            (&LOSSES, body) => self.events.push_back(LinkEvent::Losses(player, lane::read(body)?)),
            _ => {}
        }
        Some(())
    }

    /// Carries out whatever part of an output concerns these links.
    pub fn obey(&mut self, output: &Output) {
        match *output {
            Output::Admit(player) => {
                self.links.entry(player).and_modify(|link| link.is_admitted = true);
            }
            Output::Hangup(player) => self.hang_up(player),
            Output::Send(player, delivery, ref packet) => self.send(player, delivery, packet),
            Output::Publish(topic, delivery, ref packet) => {
                let listens = |link: &&Link| link.is_admitted && link.topics & bit(topic) != 0;
                let send = |link: &Link| {
                    Action::Send(link.connection, on_the_stream(delivery), message(PACKET, packet))
                };
                self.actions.extend(self.links.values().filter(listens).map(send));
            }
            Output::Subscribe(topic) => self.set_topics(self.topics | bit(topic)),
            Output::Unsubscribe(topic) => self.set_topics(self.topics & !bit(topic)),
            _ => {}
        }
    }

    pub fn send(&mut self, player: PlayerId, delivery: Delivery, packet: &[u8]) {
        let Some(link) = self.links.get_mut(&player) else { return };
        self.actions.push_back(match delivery {
            Delivery::Unreliable if packet.len() <= MAX_DATAGRAM => {
                Action::Send(link.connection, delivery, link.lane.wrap(packet))
            }
            _ => Action::Send(link.connection, on_the_stream(delivery), message(PACKET, packet)),
        });
    }

    /// Nothing more is reported of this link, not even its end.
    pub fn hang_up(&mut self, player: PlayerId) {
        use LinkEvent::{Down, Losses, Packet, Up};
        if let Some(link) = self.links.get(&player) {
            self.close(link.connection);
        }
        self.events.retain(
            |event| !matches!(event, Up(of, _) | Down(of) | Packet(of, ..) | Losses(of, _) if *of == player),
        );
    }

    fn set_topics(&mut self, topics: u16) {
        self.topics = topics;
        for id in Vec::from_iter(self.players.keys().chain(self.unproved.keys()).copied()) {
            self.write(id, TOPICS, &topics.to_be_bytes());
        }
    }

    fn write(&mut self, id: ConnectionId, kind: u8, body: &[u8]) {
        self.actions.push_back(Action::Send(id, Delivery::Reliable, message(kind, body)));
    }

    fn close(&mut self, id: ConnectionId) {
        self.actions.push_back(Action::Close(id));
        self.on_closed(id);
    }
}

fn on_the_stream(delivery: Delivery) -> Delivery {
    if delivery == Delivery::Unreliable { Delivery::Latest } else { delivery }
}
