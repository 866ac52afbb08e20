//! The direct stream: one each way on a connection, for as long as it lasts. Each packet on it
//! follows its length, as two big-endian bytes.

use std::collections::VecDeque;
use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};

use futures::{AsyncRead, AsyncWrite};
use libp2p_core::upgrade::ReadyUpgrade;
use libp2p_swarm::handler::ConnectionEvent;
use libp2p_swarm::{
    ConnectionHandler, ConnectionHandlerEvent, Stream, StreamProtocol, StreamUpgradeError,
    SubstreamProtocol,
};

use crate::proto::{Delivery, MAX_PACKET};

/// It has no version: the hello inside has, so that a newer peer can be named.
pub(super) const PROTOCOL: StreamProtocol = StreamProtocol::new("/hobnob/direct");

const LENGTH_BYTES: usize = 2;

/// What may wait for a slow peer: a newcomer's whole catching up, in a few large packets.
const MAX_QUEUED_BYTES: usize = 8 * MAX_PACKET;

/// The end of the queue, which positions leave free for what must arrive.
const RESERVED_BYTES: usize = 2 * MAX_PACKET;

/// How much is read at a time, and how much room an idle buffer keeps.
const CHUNK_BYTES: usize = 1024;

#[derive(Debug)]
pub(in crate::driver::native) enum Report {
    Packet(Vec<u8>),
    /// A packet was dropped, because too much is waiting.
    Overflow,
    /// The peer announced a packet over the limit, so nothing after it can be read.
    Oversized,
    /// The peer is some other libp2p program.
    Unsupported,
    /// We can't write to the peer any more.
    Broken,
}

#[derive(Default)]
pub(in crate::driver::native) struct Direct {
    has_asked: bool,
    outbound: Option<Stream>,
    unsent: VecDeque<u8>,
    needs_flush: bool,
    inbound: Option<Stream>,
    unread: VecDeque<u8>,
    reports: VecDeque<Report>,
}

impl Direct {
    fn poll_write(&mut self, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        let Some(stream) = &mut self.outbound else {
            return Poll::Pending;
        };
        while !self.unsent.is_empty() {
            match ready!(Pin::new(&mut *stream).poll_write(cx, self.unsent.as_slices().0))? {
                0 => return Poll::Ready(Err(io::ErrorKind::WriteZero.into())),
                written => drop(self.unsent.drain(..written)),
            }
            self.needs_flush = true;
        }
        if self.needs_flush {
            ready!(Pin::new(stream).poll_flush(cx))?;
            self.needs_flush = false;
            self.unsent.shrink_to(CHUNK_BYTES);
        }
        Poll::Ready(Ok(()))
    }

    fn poll_read(&mut self, cx: &mut Context<'_>) -> Poll<Report> {
        loop {
            if let Some(report) = self.take_packet() {
                return Poll::Ready(report);
            }
            let Some(stream) = &mut self.inbound else {
                return Poll::Pending;
            };
            let mut chunk = [0; CHUNK_BYTES];
            match ready!(Pin::new(stream).poll_read(cx, &mut chunk)) {
                Ok(0) | Err(_) => self.read_from(None),
                Ok(read) => self.unread.extend(&chunk[..read]),
            }
        }
    }

    fn take_packet(&mut self) -> Option<Report> {
        let length = usize::from(u16::from_be_bytes([*self.unread.front()?, *self.unread.get(1)?]));
        if length > MAX_PACKET {
            self.read_from(None);
            return Some(Report::Oversized);
        }
        if self.unread.len() < LENGTH_BYTES + length {
            return None;
        }
        let packet = self.unread.drain(..LENGTH_BYTES + length).skip(LENGTH_BYTES).collect();
        if self.unread.is_empty() {
            self.unread.shrink_to(CHUNK_BYTES);
        }
        Some(Report::Packet(packet))
    }

    fn read_from(&mut self, stream: Option<Stream>) {
        self.inbound = stream;
        self.unread.clear();
    }
}

impl ConnectionHandler for Direct {
    type FromBehaviour = (Delivery, Arc<[u8]>);
    type ToBehaviour = Report;
    type InboundProtocol = ReadyUpgrade<StreamProtocol>;
    type OutboundProtocol = ReadyUpgrade<StreamProtocol>;
    type InboundOpenInfo = ();
    type OutboundOpenInfo = ();

    fn listen_protocol(&self) -> SubstreamProtocol<Self::InboundProtocol> {
        SubstreamProtocol::new(ReadyUpgrade::new(PROTOCOL), ())
    }

    /// The protocol decides when to hang up.
    fn connection_keep_alive(&self) -> bool {
        true
    }

    fn on_behaviour_event(&mut self, (delivery, packet): Self::FromBehaviour) {
        let limit = MAX_QUEUED_BYTES - if delivery.is_expendable() { RESERVED_BYTES } else { 0 };
        if packet.len() > MAX_PACKET || self.unsent.len() + packet.len() > limit {
            self.reports.push_back(Report::Overflow);
        } else {
            self.unsent.extend((packet.len() as u16).to_be_bytes());
            self.unsent.extend(&*packet);
        }
    }

    fn on_connection_event(
        &mut self,
        event: ConnectionEvent<Self::InboundProtocol, Self::OutboundProtocol>,
    ) {
        match event {
            ConnectionEvent::FullyNegotiatedInbound(new) => self.read_from(Some(new.protocol)),
            ConnectionEvent::FullyNegotiatedOutbound(new) => self.outbound = Some(new.protocol),
            ConnectionEvent::DialUpgradeError(failed) => {
                self.reports.push_back(match failed.error {
                    StreamUpgradeError::NegotiationFailed => Report::Unsupported,
                    _ => Report::Broken,
                })
            }
            _ => {}
        }
    }

    fn poll(
        &mut self,
        cx: &mut Context<'_>,
    ) -> Poll<ConnectionHandlerEvent<Self::OutboundProtocol, (), Report>> {
        if !std::mem::replace(&mut self.has_asked, true) {
            let protocol = self.listen_protocol();
            return Poll::Ready(ConnectionHandlerEvent::OutboundSubstreamRequest { protocol });
        }
        if let Poll::Ready(Err(_)) = self.poll_write(cx) {
            self.outbound = None;
            self.reports.push_back(Report::Broken);
        }
        // What has arrived comes first: it may be the goodbye of a peer that has just closed.
        match self.poll_read(cx) {
            Poll::Pending => self.reports.pop_front().map_or(Poll::Pending, Poll::Ready),
            packet => packet,
        }
        .map(ConnectionHandlerEvent::NotifyBehaviour)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn packets_come_out_whole_however_the_bytes_arrive() {
        let (mut sender, mut receiver) = (Direct::default(), Direct::default());
        let packets = [vec![], vec![1; 300], vec![2; MAX_PACKET]];
        packets.iter().for_each(|packet| {
            sender.on_behaviour_event((Delivery::Reliable, packet.as_slice().into()))
        });
        let mut read = Vec::new();
        for byte in sender.unsent {
            receiver.unread.push_back(byte);
            if let Some(Report::Packet(packet)) = receiver.take_packet() {
                read.push(packet);
            }
        }
        assert_eq!(read, packets);
    }

    #[test]
    fn a_length_over_the_limit_is_refused_before_its_bytes_come() {
        let mut receiver = Direct::default();
        receiver.unread.extend((MAX_PACKET as u16 + 1).to_be_bytes());
        assert!(matches!(receiver.take_packet(), Some(Report::Oversized)));
    }

    #[test]
    fn positions_that_pile_up_leave_room_for_a_reliable_packet() {
        let mut sender = Direct::default();
        (0..1000).for_each(|_| sender.on_behaviour_event((Delivery::Latest, [0; 1000].into())));
        let overflows = sender.reports.len();
        sender.on_behaviour_event((Delivery::Reliable, [0; MAX_PACKET].into()));
        assert!(overflows > 0 && sender.reports.len() == overflows);
    }

    #[test]
    fn a_peer_that_never_reads_gets_a_bounded_queue() {
        let mut sender = Direct::default();
        (0..1000).for_each(|_| sender.on_behaviour_event((Delivery::Reliable, [0; 1000].into())));
        assert!(sender.unsent.len() <= MAX_QUEUED_BYTES + LENGTH_BYTES);
        assert_eq!(sender.reports.len(), 1000 - sender.unsent.len() / 1002);
    }
}
