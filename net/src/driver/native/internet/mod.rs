//! Meeting with no node: the DHT, Nostr relays, and the ways through a router. It exists only if the user
//! has chosen it.

mod checks;
mod port_search;
mod reflection;

use std::collections::BTreeSet;
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::task::Context;
use std::time::Duration;

use self::checks::{Friends, Router, Standing};
use self::port_search::{PortSearch, strict_sign};
use self::reflection::Reflection;
use super::JoinError;
use super::dht::{Dht, Seen};
use super::mapping::Mapping;
use super::shared::Shared;
use super::transport::SharedPort;
use crate::driver::nostr::{Company, Friend, Health, Heard, Nostr, listens};
use crate::find::address::{Socket, Transport, Way, is_public};
use crate::proto::{Address, Input, Instant, Source};
use crate::{Audience, Check, Config, Identity, PlayerId};

/// How long the DHT, or a friend who is listed there, may take before the player is told.
const PATIENCE: Duration = Duration::from_secs(8);

/// In company, a friend who can't get in is reported for this long. The DHT lists it long after it
/// has given up.
const REPORTED_FOR: Duration = Duration::from_secs(120);

/// How long leaving may wait for the disk.
const SAVE_WITHIN: Duration = Duration::from_millis(500);

/// What the network's loop must do.
pub(super) enum Task {
    Dial(Way),
    /// Answer a page's offer, by [`Internet::answer`].
    Answer(PlayerId, Vec<u8>),
    /// Look at our addresses again.
    Survey,
}

pub(super) struct Internet {
    shared: Arc<Shared>,
    dht: Dht,
    nostr: Option<Nostr>,
    reflection: Reflection,
    port_search: PortSearch,
    mapping: Mapping,
    /// Our QUIC sockets on the main network, in IPv4 and in IPv6.
    inside: [Option<SocketAddr>; 2],
    /// When we came to that network.
    since: Instant,
    /// We came by a code, and have met nobody yet.
    is_expecting: bool,
    /// Listed addresses that did not answer, in homes whose players came by another way.
    explained: BTreeSet<SocketAddr>,
}

impl Internet {
    pub fn start(
        config: &Config,
        identity: &Identity,
        port: SharedPort,
        shared: Arc<Shared>,
    ) -> Result<Self, JoinError> {
        Ok(Self {
            nostr: Nostr::new(config, identity),
            reflection: Reflection::new(config.servers_in_use(), port.clone()),
            port_search: PortSearch::new(port.clone()),
            dht: Dht::new(config, port)?,
            mapping: Mapping::start(),
            inside: [None; 2],
            since: shared.now(),
            is_expecting: config.code().is_some() && !config.is_host,
            explained: BTreeSet::new(),
            shared,
        })
    }

    /// Takes our sockets, the best first.
    pub fn follow(&mut self, sockets: &[Socket]) {
        let quic = sockets.iter().filter(|socket| socket.transport == Transport::Quic);
        let inside =
            [false, true].map(|v6| quic.clone().map(|it| it.at).find(|at| at.is_ipv6() == v6));
        if inside != self.inside {
            (self.inside, self.since) = (inside, self.shared.now());
            self.dht.restart(inside[1].is_some_and(|at| is_public(at.ip())));
            self.reflection.restart(self.since);
            self.nostr.iter_mut().for_each(|nostr| nostr.meeting.reconnect(self.since));
        }
        self.mapping.follow(match inside[0] {
            Some(SocketAddr::V4(at)) if at.ip().is_private() => Some(at),
            _ => None,
        });
    }

    /// Call it until it gives `None`.
    pub fn poll(&mut self, cx: &mut Context<'_>) -> Option<Task> {
        let mapped = self.mapped();
        for at in self.dht.poll(cx, &self.shared, mapped.map(|it| it.at.port())) {
            if Some(Socket::quic(at)) != mapped {
                self.shared.input(Input::Listed(Way::direct(Socket::quic(at)).encode()));
            }
        }
        let now = self.shared.now();
        while let Some(heard) = self.nostr.as_mut().and_then(|nostr| nostr.poll(cx, now)) {
            match heard {
                Heard::Found(player, addresses) => {
                    self.shared.input(Input::Found(player, addresses, Source::Discovery));
                }
                Heard::Signal(from, offer) => return Some(Task::Answer(from, offer)),
                Heard::Dropped(reason) => self.shared.peer().count_drops(reason, 1),
            }
        }
        let is_listening = self.nostr.as_ref().is_some_and(|nostr| nostr.meeting.is_listening());
        if self.reflection.poll(cx, now, is_listening) {
            return Some(Task::Survey);
        }
        let friend = self.port_search.poll(cx, now, self.inside[0]?.ip())?;
        Some(Task::Dial(Way::direct(Socket::quic(friend))))
    }

    pub fn answer(&mut self, to: PlayerId, answer: Vec<u8>) {
        if let Some(nostr) = &mut self.nostr {
            nostr.meeting.signal(self.shared.now(), to, answer);
        }
    }

    pub fn on_dial(&mut self, player: PlayerId, addresses: &[Address]) {
        if let Some(router @ (Router::Steady | Router::Strict)) = self.router() {
            self.port_search.on_dial(
                self.shared.now(),
                player,
                addresses,
                router == Router::Strict,
            );
        }
    }

    pub fn on_linked(&mut self, player: PlayerId) {
        self.port_search.on_linked(player);
        self.nostr.iter_mut().for_each(|nostr| nostr.meeting.on_linked(player));
    }

    /// What our profile should say of us, beside our addresses. Few can reach a strict router, so
    /// listening is left to others.
    pub fn sign(&self) -> Option<Address> {
        match (self.router(), self.seen()[0], self.relays()) {
            (Some(Router::Strict), Some(seen), _) => Some(strict_sign(seen.at.ip())),
            (_, _, Some(Health::Trying | Health::Works(_))) => Some(listens()),
            _ => None,
        }
    }

    fn relays(&self) -> Option<Health> {
        Some(self.nostr.as_ref()?.meeting.health())
    }

    /// In IPv4, and in IPv6. One STUN server alone knows less than the DHT's nodes do.
    fn seen(&self) -> [Option<Seen>; 2] {
        let by_dht = self.dht.seen();
        [0, 1].map(|version| match self.inside[version].and_then(|at| self.reflection.seen(at)) {
            Some((seen, 2..)) => Some(seen),
            by_one => by_dht[version].or(by_one.map(|(seen, _)| seen)),
        })
    }

    fn router(&self) -> Option<Router> {
        self.seen()[0].map(|seen| match seen.is_steady {
            _ if self.mapped().is_some() => Router::Mapped,
            _ if self.inside[0] == Some(seen.at) => Router::None,
            true => Router::Steady,
            false => Router::Strict,
        })
    }

    /// The port that the router has opened, unless we are seen at another address.
    pub fn mapped(&self) -> Option<Socket> {
        let at = SocketAddr::from(self.mapping.outside()?);
        let is_believed = self.seen()[0].is_none_or(|seen| seen.at.ip() == at.ip());
        (is_believed && is_public(at.ip())).then_some(Socket::quic(at))
    }

    /// Where other homes can dial us. An unsteady port is no use, but it tells the room which of the
    /// DHT's listings are ours.
    pub fn outside(&self) -> impl Iterator<Item = Socket> + use<> {
        let seen = self.seen().into_iter().flatten().map(|seen| Socket::quic(seen.at));
        self.mapped().into_iter().chain(seen)
    }

    /// Takes the addresses in our profile. Returns the checks, and who can use the room's code.
    pub fn survey(&mut self, ours: &[Address]) -> (Vec<Check>, Audience) {
        let ([v4, v6], now) = (self.seen(), self.shared.now());
        if let Some(nostr) = &mut self.nostr {
            let ours = self.reflection.is_settled(now).then(|| ours.to_vec());
            nostr.meeting.tend(now, Company::of(&self.shared.peer(), ours));
        }
        let standing = Standing {
            is_in_dht: self.dht.is_listed(),
            relays: self.relays(),
            is_overdue: now - self.since >= PATIENCE,
            router: self.router(),
            seen_as: [v4, v6].map(|seen| seen.map(|seen| seen.at)),
            friends: self.friends(),
        };
        let seen_as = match v4.map(|seen| seen.at.ip()) {
            Some(IpAddr::V4(ip)) => Some(ip),
            _ => None,
        };
        let mut checks = vec![standing.of_meeting_place(), self.mapping.check(seen_as)];
        checks.extend(standing.of_browsers());
        checks.extend(standing.of_router().into_iter().chain(standing.of_friends()));
        (checks, standing.audience())
    }

    fn friends(&mut self) -> Friends {
        let (now, peer) = (self.shared.now(), self.shared.peer());
        let at = |address: &Address| Way::decode(address).map(|way| way.socket.at);
        let unanswered: Vec<(SocketAddr, Instant)> =
            peer.unanswered_listings().filter_map(|(it, since)| Some((at(it)?, since))).collect();
        let of_members = peer.member_addresses().take_while(|_| !unanswered.is_empty());
        let of_members = of_members.flat_map(|(_, addresses)| addresses);
        let mut homes: BTreeSet<IpAddr> = of_members.filter_map(at).map(|it| it.ip()).collect();
        let is_alone = peer.head_count() == 1;
        drop(peer);

        let ours = Vec::from_iter(self.outside().map(|socket| socket.at.ip()));
        homes.extend(ours.iter().filter(|_| !is_alone));
        self.is_expecting &= is_alone;
        let is_explained =
            |at: &SocketAddr| homes.contains(&at.ip()) || self.explained.contains(at);
        self.explained = unanswered.iter().map(|(at, _)| *at).filter(is_explained).collect();
        // What was listed before we came may be players who have left.
        let is_news = |since: Instant| since - self.since > PATIENCE && now - since < REPORTED_FOR;
        let waiting = unanswered.iter().filter(|&&(at, since)| {
            let is_a_friend = !self.explained.contains(&at) && !self.dht.was_ours(at);
            is_a_friend && (is_alone || is_news(since)) && self.dht.confirms(at)
        });
        let by_relay = self.nostr.as_ref().and_then(|nostr| nostr.meeting.friend(now));
        match waiting.min_by_key(|(at, since)| (ours.contains(&at.ip()), *since)) {
            _ if by_relay == Some(Friend::Linking) => Friends::Calling,
            Some((_, since)) if now - *since < PATIENCE => Friends::Calling,
            Some(&(at, _)) if ours.contains(&at.ip()) => Friends::AtOurAddress(at),
            Some(&(at, _)) => Friends::Unreachable(Some(at)),
            None if by_relay.is_some() => Friends::Unreachable(None),
            None if self.is_expecting => Friends::Missing,
            None => Friends::NoneWaiting,
        }
    }

    /// Closes the router's port, and keeps the DHT's good nodes.
    pub async fn leave(mut self) {
        let saved = tokio::task::spawn_blocking(self.dht.saving());
        let _too_slow =
            tokio::join!(self.mapping.remove(), tokio::time::timeout(SAVE_WITHIN, saved));
    }
}
