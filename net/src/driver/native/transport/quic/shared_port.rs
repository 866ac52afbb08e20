//! Lets the DHT, STUN and WebRTC use the sockets on which QUIC listens. Servers then see the port that
//! friends must dial, and browsers get through wherever that port is open.

use std::collections::{BTreeMap, VecDeque};
use std::net::{IpAddr, SocketAddr};
use std::sync::{Arc, Weak};
use std::task::{Context, Waker};

use quinn_udp::RecvMeta;

use crate::driver::locked::{Locked, lock};
use crate::driver::native::stun;
use crate::driver::native::udp::Udp;

/// More answers than we ever wait for at once from the DHT.
const MAX_QUEUED: usize = 128;
/// What the socket's task reads in one turn, several times over.
const MAX_QUEUED_WEBRTC: usize = 1024;

/// The messages of both are made to fit one Ethernet frame.
const MAX_MESSAGE_BYTES: usize = 1500;

/// A message of the DHT begins `d1:` or the like. QUIC's short header can begin with `d` too, so
/// none of our connection IDs, which come next, has this as its second byte.
pub(super) const DHT_THIRD_BYTE: u8 = b':';

#[derive(Clone, Default)]
pub(in crate::driver::native) struct SharedPort(Locked<State>);

#[derive(Default)]
struct State {
    sockets: Vec<(SocketAddr, Weak<Udp>)>,
    dht: Queue<SocketAddr>,
    stun: Queue<SocketAddr>,
    webrtc: Queue<Origin>,
    /// For a destination, the one socket of ours that its router lets through, until that is dialled from.
    holes: BTreeMap<SocketAddr, SocketAddr>,
}

/// Where a packet came from, and where it came to: a browser takes answers only from there.
#[derive(Debug, Clone, Copy)]
pub(in crate::driver::native) struct Origin {
    pub remote: SocketAddr,
    bound: SocketAddr,
    local: Option<IpAddr>,
}

struct Queue<T> {
    packets: VecDeque<(T, Vec<u8>)>,
    /// `None` unless it is in use.
    reader: Option<Waker>,
}

impl<T> Default for Queue<T> {
    fn default() -> Self {
        Self { packets: VecDeque::new(), reader: None }
    }
}

impl<T> Queue<T> {
    /// The packet is lost if the queue is full, as at any UDP socket.
    fn push(&mut self, from: T, packet: &[u8], most: usize) {
        if let Some(reader) = &self.reader
            && self.packets.len() < most
            && packet.len() <= MAX_MESSAGE_BYTES
        {
            self.packets.push_back((from, packet.to_vec()));
            reader.wake_by_ref();
        }
    }

    fn pop(&mut self, cx: &Context<'_>) -> Option<(T, Vec<u8>)> {
        self.reader.get_or_insert_with(|| cx.waker().clone()).clone_from(cx.waker());
        self.packets.pop_front()
    }
}

impl SharedPort {
    pub(super) fn add(&self, bound: SocketAddr, socket: &Arc<Udp>) {
        let sockets = &mut lock(&self.0).sockets;
        sockets.retain(|(_, socket)| socket.strong_count() > 0);
        sockets.push((bound, Arc::downgrade(socket)));
    }

    /// Whether the packet, which came to the socket at `bound`, was not QUIC's.
    pub(super) fn divert(&self, bound: SocketAddr, meta: &RecvMeta, packet: &[u8]) -> bool {
        match packet {
            [b'd', _, DHT_THIRD_BYTE, ..] => lock(&self.0).dht.push(meta.addr, packet, MAX_QUEUED),
            _ if stun::is_response(packet) => {
                lock(&self.0).stun.push(meta.addr, packet, MAX_QUEUED)
            }
            // STUN and DTLS, by RFC 9443.
            [0..=3 | 20..=63, ..] => {
                let origin = Origin { remote: meta.addr, bound, local: meta.dst_ip };
                lock(&self.0).webrtc.push(origin, packet, MAX_QUEUED_WEBRTC);
            }
            _ => return false,
        }
        true
    }

    pub fn receive_dht(&self, cx: &Context<'_>) -> Option<(SocketAddr, Vec<u8>)> {
        lock(&self.0).dht.pop(cx)
    }

    pub fn receive_stun(&self, cx: &Context<'_>) -> Option<(SocketAddr, Vec<u8>)> {
        lock(&self.0).stun.pop(cx)
    }

    /// Has dials to `destination` leave from a socket that is bound to `from`.
    pub fn set_hole(&self, destination: SocketAddr, from: SocketAddr) {
        lock(&self.0).holes.insert(destination, from);
    }

    pub(super) fn take_hole(&self, destination: SocketAddr) -> Option<SocketAddr> {
        lock(&self.0).holes.remove(&destination)
    }

    pub fn receive_webrtc(&self, cx: &Context<'_>) -> Option<(Origin, Vec<u8>)> {
        lock(&self.0).webrtc.pop(cx)
    }

    pub fn reply(&self, Origin { remote, bound, local }: Origin, packet: &[u8]) {
        let state = lock(&self.0);
        let socket = state.sockets.iter().find(|(at, _)| *at == bound);
        if let Some(socket) = socket.and_then(|(_, socket)| socket.upgrade()) {
            socket.send(remote, local, packet);
        }
    }

    /// From the socket that a dial to the same place would use, if there is one.
    pub fn send(&self, destination: SocketAddr, packet: &[u8]) {
        let state = lock(&self.0);
        let fitting = state.sockets.iter().filter_map(|(bound, socket)| {
            Some((fitness(bound.ip(), destination.ip())?, socket.upgrade()?))
        });
        if let Some((_, socket)) = fitting.max_by_key(|(fit, _)| *fit) {
            socket.send(destination, None, packet);
        }
    }
}

/// How well a socket that is bound to `own` suits a dial: by the leading bits that they share.
pub(super) fn fitness(own: IpAddr, to: IpAddr) -> Option<u32> {
    let bits = |ip| match ip {
        IpAddr::V4(ip) => ip.to_bits().into(),
        IpAddr::V6(ip) => ip.to_bits(),
    };
    match own {
        _ if own.is_ipv4() != to.is_ipv4() => None,
        _ if own.is_unspecified() => Some(u32::MAX),
        _ if own.is_loopback() != to.is_loopback() => own.is_loopback().then_some(0),
        _ => Some(1 + (bits(own) ^ bits(to)).leading_zeros()),
    }
}
