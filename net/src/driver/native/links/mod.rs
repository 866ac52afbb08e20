//! Turns libp2p's connections into the protocol's links: one to each player, whatever carries it.
//!
//! A link is over the moment that we hang up, however long its connections take to close.

mod direct;
mod doze;
mod gossip;
mod lane;
mod link;

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::net::IpAddr;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use either::Either::{Left, Right};
use libp2p_core::Endpoint;
use libp2p_core::transport::PortUse;
use libp2p_identity::PeerId;
use libp2p_swarm::{
    CloseConnection, ConnectionDenied, ConnectionHandler, ConnectionHandlerSelect, ConnectionId,
    FromSwarm, NetworkBehaviour, NotifyHandler, THandlerOutEvent, ToSwarm,
};
use multiaddr::Multiaddr;
use tokio::time::Instant;

use self::direct::{Direct, Report};
use self::doze::{Dozing, Order};
use self::gossip::Gossip;
use self::lane::Lane;
use self::link::{Connection, Link};
use super::guard::household;
use super::pace::Pacer;
use super::transport::{LaneEvent, Lanes};
use crate::find::address::{Way, path_of};
use crate::proto::{Delivery, Losses, MAX_DATAGRAM, MAX_PACKET, Path, Topic};
use crate::{BadPlayerId, DropReason, PlayerId, Route};

/// How long spare connections last. The lower ID chooses; the higher only if that one has not.
const SPARES_CLOSED_BY_LOWER: Duration = Duration::from_secs(1);
const SPARES_CLOSED_BY_HIGHER: Duration = Duration::from_millis(2500);

#[derive(Debug)]
pub(super) enum LinkEvent {
    Up(Route),
    Rerouted(Route),
    /// It has a new direct connection, to this way in this household.
    Connected(Way, IpAddr),
    Down,
    Packet(Vec<u8>),
    Datagram(Vec<u8>),
    /// Whether the link carries datagrams from now on.
    Lane(bool),
    /// The peer is some other libp2p program.
    Foreign,
}

type Handler = ConnectionHandlerSelect<Dozing<Direct>, Dozing<gossip::Handler>>;
type Command = <Handler as ConnectionHandler>::FromBehaviour;

/// Its methods don't wake the swarm: poll it after calling them.
pub(super) struct Links {
    me: PlayerId,
    gossip: Gossip,
    lanes: Lanes,
    ack_delay: Duration,
    links: BTreeMap<PlayerId, Link>,
    /// When to look for a player's spare connections.
    chores: BTreeSet<(Instant, PlayerId)>,
    actions: VecDeque<ToSwarm<(PlayerId, LinkEvent), Command>>,
    drops: BTreeMap<DropReason, u64>,
}

impl Links {
    pub fn new(me: PlayerId, lanes: Lanes) -> Self {
        let (ack_delay, links, chores, actions, drops) = Default::default();
        Self { me, gossip: Gossip::new(), lanes, ack_delay, links, chores, actions, drops }
    }

    pub fn route(&self, player: PlayerId) -> Option<Route> {
        self.links.get(&player)?.route()
    }

    pub fn admit(&mut self, player: PlayerId) {
        if let Some(link) = self.links.get_mut(&player) {
            link.is_admitted = true;
            let open =
                |connection: &Connection| command(player, connection.id, Right(Order::OpenGate));
            self.actions.extend(link.connections.iter().map(open));
            self.lanes.delay_acks(player, self.ack_delay);
        }
    }

    pub fn hang_up(&mut self, player: PlayerId) {
        self.actions.retain(|a| !matches!(a, ToSwarm::GenerateEvent((of, _)) if *of == player));
        for connection in self.links.remove(&player).unwrap_or_default().connections {
            self.gossip.disconnect(connection.alias);
            self.close(player, connection.id);
        }
    }

    pub fn send(&mut self, player: PlayerId, delivery: Delivery, packet: Arc<[u8]>, now: Instant) {
        if self.is_datagram(player, delivery) && packet.len() <= MAX_DATAGRAM {
            self.lanes.send(player, packet);
        } else if let Some(id) = self.links.get(&player).and_then(|link| link.sender(now)) {
            self.actions.push_back(command(player, id, Left(Order::Pass((delivery, packet)))));
        }
    }

    pub fn is_datagram(&self, player: PlayerId, delivery: Delivery) -> bool {
        delivery.is_quic_datagram()
            && self.links.get(&player).is_some_and(|link| link.lane.is_some())
    }

    /// Only admitted links get the delay: the other end of each is known to expect it.
    pub fn delay_acks(&mut self, delay: Duration) {
        self.ack_delay = delay;
        for (&player, _) in self.links.iter().filter(|(_, link)| link.is_admitted) {
            self.lanes.delay_acks(player, delay);
        }
    }

    /// What each lane has sent and lost since the last call, if it has lost something lately.
    pub fn take_losses(&mut self) -> impl Iterator<Item = (PlayerId, Losses)> {
        self.links.iter_mut().filter_map(|(&player, link)| {
            Some((player, link.lane.as_mut()?.look(self.lanes.losses(player))?))
        })
    }

    pub fn publish(&mut self, topic: Topic, packet: &[u8]) {
        let is_lost = !self.gossip.publish(topic, packet);
        self.count_drops(DropReason::QueueFull, is_lost.into());
    }

    pub fn subscribe(&mut self, topic: Topic) {
        self.gossip.subscribe(topic);
    }

    pub fn unsubscribe(&mut self, topic: Topic) {
        self.gossip.unsubscribe(topic);
    }

    pub fn count(&self) -> usize {
        self.links.len()
    }

    /// How many packets were dropped since the last call, and why.
    pub fn take_drops(&mut self) -> impl Iterator<Item = (DropReason, u64)> {
        self.count_drops(DropReason::QueueFull, self.lanes.take_dropped());
        std::mem::take(&mut self.drops).into_iter()
    }

    fn count_drops(&mut self, reason: DropReason, packets: usize) {
        if packets > 0 {
            *self.drops.entry(reason).or_default() += packets as u64;
        }
    }

    pub fn next_chore(&self) -> Option<Instant> {
        self.chores.first().map(|&(at, ..)| at)
    }

    pub fn do_chores(&mut self, now: Instant) {
        while self.next_chore().is_some_and(|at| at <= now)
            && let Some((_, player)) = self.chores.pop_first()
        {
            self.close_spares(player, now);
        }
    }

    fn spare_time(&self, player: PlayerId) -> Duration {
        if self.me < player { SPARES_CLOSED_BY_LOWER } else { SPARES_CLOSED_BY_HIGHER }
    }

    fn close_spares(&mut self, player: PlayerId, now: Instant) {
        let Some(link) = self.links.get(&player) else {
            return;
        };
        // A best connection that is still young has a chore of its own to come.
        let proven = link.best().filter(|best| now >= best.opened + self.spare_time(player));
        let Some(best) = proven.map(|best| best.id) else {
            return;
        };
        let spares: Vec<_> =
            link.connections.iter().map(|c| c.id).filter(|&id| id != best).collect();
        for id in spares {
            self.close(player, id);
        }
    }

    /// The connection is heard until it has closed, so that nothing on its way is lost.
    fn close(&mut self, player: PlayerId, id: ConnectionId) {
        let (peer_id, connection) = (player.to_peer_id(), CloseConnection::One(id));
        self.actions.push_back(ToSwarm::CloseConnection { peer_id, connection });
    }

    fn add(
        &mut self,
        peer: PeerId,
        id: ConnectionId,
        path: Path,
        remote: &Multiaddr,
    ) -> Result<Handler, ConnectionDenied> {
        let player =
            PlayerId::from_peer_id(&peer).ok_or_else(|| ConnectionDenied::new(BadPlayerId))?;
        let (alias, gossip) = self.gossip.connect(id)?;
        let opened = Instant::now();
        let link = self.links.entry(player).or_default();
        let (before, is_admitted) = (link.route(), link.is_admitted);
        let chatter = Pacer::new(gossip::CHATTER);
        link.connections.push(Connection { id, alias, path, opened, expired: 0, chatter });
        if before.is_some() {
            self.chores.insert((opened + self.spare_time(player), player));
        }
        self.report_route(player, before);
        if let Some((way, household)) = Way::dialled(remote).zip(household(remote))
            && path != Path::Relay
        {
            self.report(player, LinkEvent::Connected(way, household));
        }
        Ok(Dozing::new(Direct::default(), true).select(Dozing::new(gossip, is_admitted)))
    }

    fn remove(&mut self, player: PlayerId, id: ConnectionId) {
        let Some(link) = self.links.get_mut(&player) else {
            return;
        };
        let before = link.route();
        for connection in link.connections.extract_if(.., |connection| connection.id == id) {
            self.gossip.disconnect(connection.alias);
        }
        if link.connections.is_empty() {
            self.links.remove(&player);
        }
        self.report_route(player, before);
    }

    fn report_route(&mut self, player: PlayerId, before: Option<Route>) {
        match (before, self.route(player)) {
            (None, Some(route)) => self.report(player, LinkEvent::Up(route)),
            (Some(old), Some(new)) if old != new => self.report(player, LinkEvent::Rerouted(new)),
            (Some(_), None) => self.report(player, LinkEvent::Down),
            _ => {}
        }
    }

    fn report(&mut self, player: PlayerId, event: LinkEvent) {
        self.actions.push_back(ToSwarm::GenerateEvent((player, event)));
    }

    fn on_lane_event(&mut self, player: PlayerId, event: LaneEvent) {
        let Some(link) = self.links.get_mut(&player) else {
            return;
        };
        match event {
            LaneEvent::Datagram(datagram) if datagram.len() > MAX_DATAGRAM => {
                self.count_drops(DropReason::Malformed, 1)
            }
            LaneEvent::Datagram(datagram) => {
                self.report(player, LinkEvent::Datagram(datagram.to_vec()))
            }
            LaneEvent::Changed => {
                let (was_open, is_open) = (link.lane.is_some(), self.lanes.is_open(player));
                link.lane = is_open.then(|| Lane::new(self.lanes.losses(player)));
                if link.is_admitted {
                    self.lanes.delay_acks(player, self.ack_delay);
                }
                if was_open != is_open {
                    self.report(player, LinkEvent::Lane(is_open));
                }
            }
        }
    }

    fn on_report(&mut self, player: PlayerId, id: ConnectionId, report: Report) {
        match report {
            Report::Packet(packet) if packet.len() > MAX_PACKET => {
                self.count_drops(DropReason::Malformed, 1)
            }
            Report::Packet(packet) => self.report(player, LinkEvent::Packet(packet)),
            Report::Overflow => self.count_drops(DropReason::QueueFull, 1),
            Report::Oversized => {
                self.count_drops(DropReason::Malformed, 1);
                self.close(player, id);
            }
            Report::Unsupported => {
                self.report(player, LinkEvent::Foreign);
                self.close(player, id);
            }
            Report::Broken => self.close(player, id),
        }
    }
}

fn command(
    player: PlayerId,
    id: ConnectionId,
    event: Command,
) -> ToSwarm<(PlayerId, LinkEvent), Command> {
    ToSwarm::NotifyHandler { peer_id: player.to_peer_id(), handler: NotifyHandler::One(id), event }
}

impl NetworkBehaviour for Links {
    type ConnectionHandler = Handler;
    type ToSwarm = (PlayerId, LinkEvent);

    fn handle_established_inbound_connection(
        &mut self,
        id: ConnectionId,
        peer: PeerId,
        local: &Multiaddr,
        remote: &Multiaddr,
    ) -> Result<Handler, ConnectionDenied> {
        self.add(peer, id, path_of(local), remote)
    }

    fn handle_established_outbound_connection(
        &mut self,
        id: ConnectionId,
        peer: PeerId,
        address: &Multiaddr,
        _: Endpoint,
        _: PortUse,
    ) -> Result<Handler, ConnectionDenied> {
        self.add(peer, id, path_of(address), address)
    }

    fn on_swarm_event(&mut self, event: FromSwarm) {
        if let FromSwarm::ConnectionClosed(closed) = event
            && let Some(player) = PlayerId::from_peer_id(&closed.peer_id)
        {
            self.remove(player, closed.connection_id);
        }
    }

    fn on_connection_handler_event(
        &mut self,
        peer: PeerId,
        id: ConnectionId,
        event: THandlerOutEvent<Self>,
    ) {
        let Some(player) = PlayerId::from_peer_id(&peer) else {
            return;
        };
        let Some(link) = self.links.get_mut(&player) else {
            return;
        };
        let Some(connection) = link.connections.iter_mut().find(|c| c.id == id) else {
            return;
        };
        match event {
            Left(report) => self.on_report(player, id, report),
            Right(event) => {
                let heard = self.gossip.hear(connection.alias, event);
                connection.expired += heard.expired;
                let is_flood = heard.chatter > 0 && !connection.chatter.allows(heard.chatter);
                if is_flood || connection.expired >= gossip::MAX_EXPIRED {
                    self.close(player, id);
                }
                self.count_drops(DropReason::Malformed, heard.malformed);
                self.count_drops(DropReason::QueueFull, heard.expired);
                self.count_drops(DropReason::TooFast, is_flood.into());
                for packet in heard.packets {
                    self.on_report(player, id, Report::Packet(packet));
                }
            }
        }
    }

    fn poll(&mut self, cx: &mut Context<'_>) -> Poll<ToSwarm<Self::ToSwarm, Command>> {
        while self.actions.is_empty()
            && let Poll::Ready((player, event)) = self.lanes.poll(cx)
        {
            self.on_lane_event(player, event);
        }
        if let Some(action) = self.actions.pop_front() {
            return Poll::Ready(action);
        }
        self.gossip.poll(cx);
        Poll::Pending
    }
}

#[cfg(test)]
mod tests;
