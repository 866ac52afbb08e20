//! Lets the DHT use the sockets on which QUIC listens, so that it sees the port that friends must dial.

use std::collections::VecDeque;
use std::net::SocketAddr;
use std::sync::{Arc, Weak};
use std::task::{Context, Waker};

use quinn_proto::Transmit;

use super::socket::Socket;
use super::{Locked, fitness, lock};

/// More answers than we ever wait for at once.
const MAX_QUEUED: usize = 128;

/// The DHT's messages are made to fit one Ethernet frame.
const MAX_MESSAGE_BYTES: usize = 1500;

/// A message of the DHT begins `d1:` or the like. QUIC's short header can begin with `d` too, so
/// none of our connection IDs, which come next, has this as its second byte.
pub(super) const DHT_THIRD_BYTE: u8 = b':';

#[derive(Clone, Default)]
pub(in crate::p2p) struct SharedPort(Locked<State>);

#[derive(Default)]
struct State {
    sockets: Vec<(SocketAddr, Weak<Socket>)>,
    queue: VecDeque<(SocketAddr, Vec<u8>)>,
    /// `None` unless the DHT is in use.
    reader: Option<Waker>,
}

impl SharedPort {
    pub(super) fn add(&self, bound: SocketAddr, socket: &Arc<Socket>) {
        let sockets = &mut lock(&self.0).sockets;
        sockets.retain(|(_, socket)| socket.strong_count() > 0);
        sockets.push((bound, Arc::downgrade(socket)));
    }

    /// Whether the packet was the DHT's. It is lost if the queue is full, as at any UDP socket.
    pub(super) fn divert(&self, from: SocketAddr, packet: &[u8]) -> bool {
        if !matches!(packet, [b'd', _, DHT_THIRD_BYTE, ..]) {
            return false;
        }
        let State { queue, reader, .. } = &mut *lock(&self.0);
        if let Some(reader) = reader
            && queue.len() < MAX_QUEUED
            && packet.len() <= MAX_MESSAGE_BYTES
        {
            queue.push_back((from, packet.to_vec()));
            reader.wake_by_ref();
        }
        true
    }

    pub fn receive(&self, cx: &Context<'_>) -> Option<(SocketAddr, Vec<u8>)> {
        let mut state = lock(&self.0);
        state.reader.get_or_insert_with(|| cx.waker().clone()).clone_from(cx.waker());
        state.queue.pop_front()
    }

    /// From the socket that a dial to the same place would use, if there is one.
    pub fn send(&self, destination: SocketAddr, packet: &[u8]) {
        let state = lock(&self.0);
        let fitting = state.sockets.iter().filter_map(|(bound, socket)| {
            Some((fitness(bound.ip(), destination.ip())?, socket.upgrade()?))
        });
        if let Some((_, socket)) = fitting.max_by_key(|(fit, _)| *fit) {
            let size = packet.len();
            let transmit =
                Transmit { destination, ecn: None, size, segment_size: None, src_ip: None };
            socket.send(&transmit, packet);
        }
    }
}
