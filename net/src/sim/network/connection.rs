//! One end of a connection, as libp2p gives it: ordered streams, on which a lost packet stalls all
//! behind it until it is sent again, and datagrams. It counts the bytes that QUIC would put on the wire.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use crate::Route;
use crate::proto::Topic;
use crate::sim::Micros;

/// IPv4 20, UDP 8, and QUIC's flags 1, connection ID 4, packet number 1 and tag 16.
pub(super) const HEADER_BYTES: u64 = 50;
const ACK_FRAME_BYTES: u64 = 7;
/// A QUIC stream frame's header, and the framing of the direct stream or of gossipsub.
const DIRECT_FRAMING: u64 = 6 + 2;
const GOSSIP_FRAMING: u64 = 6 + 8;
const DATAGRAM_FRAMING: u64 = 2;
/// So many packets are acknowledged at once, however long that may wait.
const ACK_THRESHOLD: u8 = 9;
/// In the place of a stream's number.
const NO_STREAM: usize = 2;
/// Inside a circuit each message also has a yamux header, and Noise's length and tag.
const CIRCUIT_FRAMING: u64 = 12 + 2 + 16;
/// What each end sends to negotiate its streams and to identify itself.
const OPENING_BYTES: u64 = 500;
/// What one packet holds.
pub(super) const MTU: u64 = 1200;

#[derive(Clone)]
pub(in crate::sim) enum Message {
    Direct(Arc<[u8]>),
    Gossip(Arc<[u8]>),
    Datagram(Arc<[u8]>),
    Subscriptions(Topics),
}

/// A set of topics.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(in crate::sim) struct Topics(u16);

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

/// A piece of a stream that fits a packet.
pub(super) struct Segment {
    stream: usize,
    number: u64,
    bytes: u64,
    /// On the last segment of a message.
    message: Option<Message>,
    written: Micros,
    losses: u8,
}

pub(super) struct Packet(Vec<Segment>);

impl Packet {
    pub fn segment_count(&self) -> u64 {
        self.0.len() as u64
    }

    /// When the oldest thing in it that must arrive was written.
    pub fn written(&self) -> Option<Micros> {
        self.0.iter().filter(|it| it.stream != NO_STREAM).map(|segment| segment.written).min()
    }

    /// The most often that anything in it has been lost.
    pub fn losses(&self) -> u8 {
        self.0.iter().map(|segment| segment.losses).max().unwrap_or(0)
    }
}

/// Cuts messages into segments, and keeps those that have yet to get through.
#[derive(Default)]
pub(super) struct Sender {
    next_number: [u64; 3],
    unsent: VecDeque<Segment>,
    /// Each with when its loss can first be known.
    lost: Vec<(Micros, Segment)>,
    /// The bytes of both.
    backlog: u64,
}

impl Sender {
    /// The bytes that wait, if any have had to. A burst on a clear path is no backlog.
    pub fn backlog(&self, now: Micros) -> u64 {
        let is_clear = self.lost.is_empty() && self.waiting_since(now) == now;
        if is_clear { 0 } else { self.backlog }
    }

    /// When the next segment to be sent was written.
    pub fn waiting_since(&self, now: Micros) -> Micros {
        self.unsent.front().map_or(now, |next| next.written)
    }

    pub fn has_unsent(&self) -> bool {
        !self.unsent.is_empty()
    }

    pub fn write(&mut self, now: Micros, message: Message, route: Route) {
        let (stream, bytes) = match &message {
            Message::Direct(bytes) => (0, DIRECT_FRAMING + bytes.len() as u64),
            Message::Gossip(bytes) => (1, GOSSIP_FRAMING + bytes.len() as u64),
            Message::Subscriptions(_) => (1, GOSSIP_FRAMING),
            Message::Datagram(bytes) => (NO_STREAM, DATAGRAM_FRAMING + bytes.len() as u64),
        };
        let framing = if route == Route::Relay { CIRCUIT_FRAMING } else { 0 };
        self.push(now, stream, bytes + framing, Some(message));
    }

    /// Writes what must cross before the first message can be read.
    pub fn open_streams(&mut self, now: Micros) {
        self.push(now, 0, OPENING_BYTES, None);
    }

    fn push(&mut self, now: Micros, stream: usize, mut left: u64, mut message: Option<Message>) {
        self.backlog += left;
        while left > 0 {
            let (number, bytes) = (self.next_number[stream], left.min(MTU));
            self.next_number[stream] += 1;
            left -= bytes;
            let message = message.take_if(|_| left == 0);
            let segment = Segment { stream, number, bytes, message, written: now, losses: 0 };
            match stream {
                NO_STREAM => self.unsent.push_front(segment),
                _ => self.unsent.push_back(segment),
            }
        }
    }

    /// As much as fits one packet, and its size on the wire.
    pub fn next_packet(&mut self) -> (Packet, u64) {
        let (mut segments, mut bytes) = (Vec::with_capacity(1), 0);
        while let Some(segment) = self.unsent.pop_front_if(|next| bytes + next.bytes <= MTU) {
            bytes += segment.bytes;
            segments.push(segment);
        }
        self.backlog -= bytes;
        (Packet(segments), HEADER_BYTES + bytes)
    }

    pub fn lose(&mut self, packet: Packet, known_at: Micros) {
        for segment in packet.0.into_iter().filter(|segment| segment.stream != NO_STREAM) {
            self.backlog += segment.bytes;
            self.lost
                .push((known_at, Segment { losses: segment.losses.saturating_add(1), ..segment }));
        }
    }

    /// Puts all that is known to be lost ahead of what is new.
    pub fn recover(&mut self, now: Micros) {
        let known: Vec<_> = self.lost.extract_if(.., |(known_at, _)| *known_at <= now).collect();
        known.into_iter().rev().for_each(|(_, segment)| self.unsent.push_front(segment));
    }
}

/// Puts each stream back in order.
#[derive(Default)]
pub(super) struct Receiver {
    next_number: [u64; 2],
    /// By stream and number.
    early: BTreeMap<(usize, u64), Option<Message>>,
}

impl Receiver {
    /// Adds to `messages` those that the packet completes.
    pub fn read(&mut self, packet: Packet, messages: &mut Vec<Message>) {
        for Segment { stream, number, message, .. } in packet.0 {
            let Some(next) = self.next_number.get_mut(stream) else {
                messages.extend(message);
                continue;
            };
            if number != *next {
                self.early.insert((stream, number), message);
                continue;
            }
            let mut in_turn = Some(message);
            while let Some(message) = in_turn {
                messages.extend(message);
                *next += 1;
                in_turn = self.early.remove(&(stream, *next));
            }
        }
    }
}

/// What acknowledgements cost. One that went out alone is counted at the next packet either way.
#[derive(Default)]
pub(super) struct Acknowledgements {
    /// When one is due, and for how many packets.
    due: Option<(Micros, u8)>,
}

impl Acknowledgements {
    pub const ALONE: u64 = HEADER_BYTES + ACK_FRAME_BYTES;

    /// The bytes that go with a packet that is sent now, or have gone before it.
    pub fn on_send(&mut self, now: Micros) -> u64 {
        self.due.take().map_or(0, |(due, _)| if due < now { Self::ALONE } else { ACK_FRAME_BYTES })
    }

    /// Whether one has gone out alone, by the time that a packet is received.
    pub fn on_receive(&mut self, now: Micros, delay: Micros) -> bool {
        let has_gone = self.due.take_if(|(due, count)| *due < now || *count >= ACK_THRESHOLD);
        self.due.get_or_insert((now + delay, 0)).1 += 1;
        has_gone.is_some()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lengths_read(receiver: &mut Receiver, packet: Packet) -> Vec<usize> {
        let mut messages = Vec::new();
        receiver.read(packet, &mut messages);
        let length = |message| match message {
            Message::Direct(bytes) | Message::Gossip(bytes) | Message::Datagram(bytes) => {
                bytes.len()
            }
            Message::Subscriptions(_) => 0,
        };
        messages.into_iter().map(length).collect()
    }

    #[test]
    fn a_lost_packet_stalls_its_own_stream_until_it_is_sent_again() {
        let (mut sender, mut receiver) = (Sender::default(), Receiver::default());
        sender.write(0, Message::Direct([0; 1].into()), Route::Direct);
        let (first, _) = sender.next_packet();
        sender.lose(first, 100);
        sender.write(0, Message::Direct([0; 2].into()), Route::Direct);
        sender.write(0, Message::Gossip([0; 3].into()), Route::Direct);
        assert_eq!(lengths_read(&mut receiver, sender.next_packet().0), [3]);
        sender.recover(99);
        assert!(!sender.has_unsent() && sender.backlog(99) > 0);
        sender.recover(100);
        assert_eq!(lengths_read(&mut receiver, sender.next_packet().0), [1, 2]);
        assert_eq!(sender.backlog, 0);
    }

    #[test]
    fn a_datagram_waits_for_no_other_and_is_never_sent_again() {
        let (mut sender, mut receiver) = (Sender::default(), Receiver::default());
        sender.write(0, Message::Datagram([0; 1].into()), Route::Direct);
        let (first, _) = sender.next_packet();
        sender.lose(first, 0);
        sender.write(0, Message::Datagram([0; 2].into()), Route::Direct);
        sender.recover(0);
        assert_eq!(lengths_read(&mut receiver, sender.next_packet().0), [2]);
    }

    #[test]
    fn a_large_message_is_read_once_all_its_packets_have_come() {
        let (mut sender, mut receiver) = (Sender::default(), Receiver::default());
        sender.write(0, Message::Direct([0; 3000].into()), Route::Direct);
        let packets = [(); 3].map(|()| sender.next_packet());
        let read = packets.into_iter().rev().map(|(packet, _)| lengths_read(&mut receiver, packet));
        assert_eq!(read.collect::<Vec<_>>(), [vec![], vec![], vec![3000]]);
    }
}
