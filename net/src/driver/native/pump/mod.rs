//! The network's loop: what the swarm and discovery report goes into the protocol, and what the
//! protocol asks for goes out.

mod browsers;
mod survey;

use std::future::poll_fn;
use std::pin::pin;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use either::Either::{Left, Right};
use futures::StreamExt;
use futures::future::OptionFuture;
use libp2p_identity::PeerId;
use libp2p_swarm::{Swarm, SwarmEvent};
use tokio::sync::watch;
use tokio::time::{Instant, sleep};

use super::alarm::Alarm;
use super::behaviour::{Behaviour, BehaviourEvent, WithNodesEvent, WithPlayersEvent};
use super::browsers::{Browsers, Limits};
use super::conditioning::Conditioning;
use super::contact::Contact;
use super::delay_line::Medium;
use super::internet::{Internet, Task};
use super::lan::Beacons;
use super::links::LinkEvent;
use super::listen::Listeners;
use super::networks::Networks;
use super::rendezvous::Clients;
use super::shared::Shared;
use super::transport::{ADDRESSES_PER_DIAL, Controls, SharedPort};
use super::{JoinError, dial, paste, transport};
use crate::driver::rtc::{Fingerprint, Listener};
use crate::find::address::{Socket, Way, path_of};
use crate::proto::{Address, Breadth, Input, Output, Path, Source};
use crate::{Config, DropReason, Identity, PlayerId, Reach};

/// How often nodes are tended and the status is brought up to date.
const SURVEY_EVERY: Duration = Duration::from_millis(250);

/// After this many events in a row, timers and the connections' own tasks get a turn.
const EVENTS_PER_TURN: usize = 128;

/// How long the goodbye gets to leave before connections close.
const GOODBYE_FLUSH: Duration = Duration::from_millis(100);

/// A browser holds a few hundred connections at most, so no room with browsers is larger.
const BROWSERS: Limits = Limits { connections: 256, per_household: 128 };

/// What the network's thread tells the game's.
#[derive(Default)]
pub(super) struct Status {
    /// Every socket that we listen on, and every relay that listens for us.
    pub listening: Vec<Way>,
    /// The few of those that are worth telling others.
    pub advertised: Vec<Way>,
    /// Those that an invite holds.
    pub inviting: Vec<Way>,
    /// What a browser needs, beside those, to dial us.
    pub certificate: Option<Fingerprint>,
    /// The same for each of our nodes that has told us, with where a browser can dial it.
    pub nodes: Vec<(PlayerId, Listener)>,
    pub reach: Reach,
}

pub(super) struct Pump {
    shared: Arc<Shared>,
    swarm: Swarm<Behaviour>,
    controls: Controls,
    listeners: Listeners,
    browsers: Browsers,
    sockets: Vec<Socket>,
    networks: Networks,
    is_lan_only: bool,
    conditioning: Option<Conditioning>,
    players: Vec<Contact>,
    nodes: Clients,
    beacons: Beacons,
    internet: Option<Internet>,
    /// Those at which the world sees us, as last offered for a hole punch.
    outside: Vec<Socket>,
    /// As in our profile.
    addresses: Vec<Address>,
    status: watch::Sender<Status>,
    next_survey: Instant,
    next_interfaces: Instant,
    next_losses: Instant,
}

impl Pump {
    pub fn start(
        config: &Config,
        identity: &Identity,
        mut players: Vec<Contact>,
        nodes: Vec<Contact>,
        networks: Networks,
        shared: Arc<Shared>,
    ) -> Result<(Self, watch::Receiver<Status>), JoinError> {
        players.retain(|player| player.id != identity.id());
        let given: Result<Vec<_>, _> = config.listen.iter().map(|at| paste::listen(at)).collect();
        let (controls, port) = (Controls::default(), SharedPort::default());
        let mut swarm =
            Behaviour::swarm(identity, controls.clone(), port.clone(), shared.refusals.clone())?;
        let is_lan_only = config.lan_only == Some(true);
        if is_lan_only {
            swarm.behaviour_mut().guard.keep_to(networks.clone());
        }
        let listeners = Listeners::open(&mut swarm, &given?, 0)?;
        let (status, watcher) = watch::channel(Status::default());
        let now = Instant::now();
        let internet = || Internet::start(config, identity, port.clone(), shared.clone());
        let mut pump = Self {
            internet: config.internet.then(internet).transpose()?,
            browsers: Browsers::new(identity, port, BROWSERS),
            outside: Vec::new(),
            addresses: Vec::new(),
            nodes: Clients::new(config, identity, nodes, shared.clone()),
            beacons: Beacons::new(config, identity.id(), shared.clone()),
            shared,
            swarm,
            controls,
            listeners,
            sockets: Vec::new(),
            networks,
            is_lan_only,
            conditioning: config.conditioner.clone().map(|it| Conditioning::new(it, now)),
            players,
            status,
            next_survey: now,
            next_interfaces: now,
            next_losses: now,
        };
        pump.survey(now);
        Ok((pump, watcher))
    }

    pub async fn run(mut self) {
        let shared = self.shared.clone();
        let mut alarm = Alarm::new();
        let mut notified = pin!(shared.notified());
        let mut turn = |pump: &mut Self, cx: &mut Context<'_>| {
            while notified.as_mut().poll(cx).is_ready() {
                notified.set(shared.notified());
            }
            pump.turn(cx, &mut alarm);
        };
        poll_fn(|cx| {
            turn(&mut self, cx);
            if shared.peer().has_left() { Poll::Ready(()) } else { Poll::Pending }
        })
        .await;
        self.beacons.say_goodbye();
        let internet = self.internet.take();
        self.nodes.leave(&mut self.swarm);
        let mut flushed = pin!(sleep(GOODBYE_FLUSH));
        poll_fn(|cx| {
            turn(&mut self, cx);
            let links = self.swarm.behaviour_mut().links().count() + self.browsers.links().count();
            let is_alone = links == 0 && self.nodes.has_left();
            if is_alone { Poll::Ready(()) } else { flushed.as_mut().poll(cx) }
        })
        .await;
        self.browsers.close_all();
        tokio::join!(
            transport::close(&mut self.swarm),
            OptionFuture::from(internet.map(Internet::leave))
        );
    }

    /// Does all that can be done now, and arranges to be woken for the rest.
    fn turn(&mut self, cx: &mut Context<'_>, alarm: &mut Alarm) {
        self.poll_browsers(cx);
        self.poll_swarm(cx);
        let now = Instant::now();
        if now >= self.next_survey {
            self.survey(now);
        }
        self.poll_discovery(cx, now);
        let (has_acted, wait) = self.wake_protocol(now);
        let is_due = self.next_chore().is_some_and(|at| at <= now);
        if is_due {
            self.do_chores(now);
        }
        // Now and not at the next turn, so that streams are written before datagrams leave.
        if has_acted || is_due {
            self.poll_swarm(cx);
        }
        self.browsers.set_alarm(cx);
        let due = [self.next_chore(), self.beacons.next_chore()].into_iter().flatten();
        let next = due.fold(self.next_survey.min(now + wait), Instant::min);
        alarm.wake_by(next, cx);
        if has_acted | is_due | self.nodes.take_has_acted() {
            cx.waker().wake_by_ref();
        }
    }

    fn next_chore(&self) -> Option<Instant> {
        let links = self.swarm.behaviour().split.players.links.next_chore();
        links.into_iter().chain(self.conditioning.as_ref().and_then(Conditioning::next_due)).min()
    }

    fn do_chores(&mut self, now: Instant) {
        self.swarm.behaviour_mut().links().do_chores(now);
        while let Some(output) = self.conditioning.as_mut().and_then(|it| it.outgoing.pop(now)) {
            self.carry_out(output, now);
        }
        while let Some((player, packet)) =
            self.conditioning.as_mut().and_then(|it| it.incoming.pop(now))
        {
            self.shared.input(Input::Packet(player, &packet));
        }
    }

    fn poll_swarm(&mut self, cx: &mut Context<'_>) {
        for _ in 0..EVENTS_PER_TURN {
            let Poll::Ready(Some(event)) = self.swarm.poll_next_unpin(cx) else {
                return;
            };
            self.on_swarm_event(event, Instant::now());
        }
        cx.waker().wake_by_ref();
    }

    fn poll_discovery(&mut self, cx: &mut Context<'_>, now: Instant) {
        for player in &mut self.players {
            if player.poll_ways(cx, now).is_ready() && !player.ways.is_empty() {
                let addresses = player.ways.iter().map(|way| way.encode()).collect();
                self.shared.input(Input::Found(player.id, addresses, Source::User));
            }
        }
        self.nodes.poll(cx, &mut self.swarm, now);
        self.beacons.poll(cx, now);
        while let Some(task) = self.internet.as_mut().and_then(|internet| internet.poll(cx)) {
            match task {
                Task::Dial(way) => {
                    let result = self.swarm.dial(dial::punch(way));
                    tracing::debug!(at = %way.socket.at, ?result, "dialling through a strict router");
                }
                Task::Answer(to, offer) => {
                    if let Some((answer, internet)) =
                        self.answer_offer(&offer).zip(self.internet.as_mut())
                    {
                        internet.answer(to, answer);
                    }
                }
                Task::Survey => self.survey(now),
            }
            cx.waker().wake_by_ref();
        }
    }

    /// Returns whether the protocol asked for anything, and how long it can now be left.
    fn wake_protocol(&mut self, now: Instant) -> (bool, Duration) {
        let mut peer = self.shared.peer();
        let overflow = self.conditioning.as_mut().map_or(0, Conditioning::take_dropped);
        peer.count_drops(DropReason::QueueFull, overflow);
        for (reason, count) in self.swarm.behaviour_mut().links().take_drops() {
            peer.count_drops(reason, count);
        }
        let time = self.shared.now();
        if peer.next_wake() <= time && !peer.has_left() {
            peer.handle(time, Input::Uploaded(self.controls.uploaded.total()));
            peer.wake(time);
        }
        let wait = if peer.has_left() { SURVEY_EVERY } else { peer.next_wake() - time };
        let (has_output, has_left) = (peer.has_output(), peer.has_left());
        drop(peer);
        // There is no time left to hold the goodbye back.
        if has_left && let Some(conditioning) = self.conditioning.take() {
            conditioning.finish().into_iter().for_each(|output| self.carry_out(output, now));
        }
        if has_output {
            self.obey(now);
        }
        (has_output, wait.min(SURVEY_EVERY))
    }

    /// The lock is not held while an output is carried out, so the game never waits for that.
    fn obey(&mut self, now: Instant) {
        loop {
            let Some(output) = self.shared.peer().poll_output() else {
                return;
            };
            let links = self.swarm.behaviour_mut().links();
            let unheld = match &mut self.conditioning {
                Some(conditioning) => conditioning.send(now, output, links),
                None => Some(output),
            };
            if let Some(output) = unheld {
                self.carry_out(output, now);
            }
        }
    }

    fn carry_out(&mut self, output: Output, now: Instant) {
        self.browsers.obey(&output);
        let links = self.swarm.behaviour_mut().links();
        match output {
            Output::Signal { from, via, body } => {
                if let Some(body) = self.answer_offer(&body) {
                    self.shared.input(Input::Answer { to: from, via, body });
                }
            }
            Output::Dial(player, path, addresses, breadth) => {
                self.dial(player, path, &addresses, breadth)
            }
            Output::Punch(address) => {
                if let Some(way) = Way::decode(&address) {
                    let result = self.controls.dial_once(|| self.swarm.dial(dial::punch(way)));
                    tracing::debug!(at = %way.socket.at, ?result, "trying a listed address");
                }
            }
            Output::AckDelay(delay) => links.delay_acks(delay),
            Output::HandshakeGap(gap) => self.controls.set_handshake_gap(gap),
            Output::Admit(player) => links.admit(player),
            Output::Hangup(player) => {
                links.hang_up(player);
                self.take_held(player);
            }
            Output::Send(player, delivery, packet) => links.send(player, delivery, packet, now),
            // gossipsub has one queue for all topics, from which whatever waits a second is dropped.
            Output::Publish(topic, _, packet) => links.publish(topic, &packet),
            Output::Subscribe(topic) => links.subscribe(topic),
            Output::Unsubscribe(topic) => links.unsubscribe(topic),
        }
    }

    fn dial(&mut self, player: PlayerId, path: Path, addresses: &[Address], breadth: Breadth) {
        if let Some(internet) = self.internet.as_mut().filter(|_| !self.is_lan_only) {
            internet.on_dial(player, addresses);
        }
        let mut ways = self.ways_to(player, addresses);
        ways.retain(|way| way.path() == path);
        let ways = breadth.pick(ways);
        if ways.is_empty() {
            return self.shared.input(Input::NoAddress(player, path));
        }
        let ways = ways.into_iter().take(ADDRESSES_PER_DIAL.get().into());
        let options = dial::options(player.to_peer_id(), path, ways);
        let result = match breadth {
            Breadth::All => self.swarm.dial(options),
            Breadth::One(_) => self.controls.dial_once(|| self.swarm.dial(options)),
        };
        tracing::debug!(peer = %player, ?path, ?result, "trying a path");
    }

    /// What the user gave comes first, and whole: the protocol keeps only a few addresses of a
    /// player, and those may be from before its name was last looked up.
    fn ways_to(&self, player: PlayerId, told: &[Address]) -> Vec<Way> {
        let given = self.players.iter().find(|given| given.id == player);
        let mut ways = given.map(|given| given.ways.clone()).unwrap_or_default();
        for way in told.iter().filter_map(Way::decode) {
            if way.may_be_told() && !ways.contains(&way) {
                ways.push(way);
            }
        }
        // Two machines may have one address for their containers, and we would answer first.
        let is_ours = |way: &Way| way.relay.is_none() && self.sockets.contains(&way.socket);
        ways.retain(|way| !is_ours(way) && self.nodes.may_dial(way));
        ways.retain(|way| !self.is_lan_only || self.networks.contains_address(&way.multiaddr()));
        ways
    }

    fn on_swarm_event(&mut self, event: SwarmEvent<BehaviourEvent>, now: Instant) {
        if let SwarmEvent::Behaviour(BehaviourEvent::Split(event)) = event {
            return match event {
                Right(WithPlayersEvent::Links((player, event))) => {
                    if matches!(event, LinkEvent::Up(_)) {
                        self.displace_browser(player, now);
                    }
                    self.on_link_event(player, event, now);
                }
                Right(WithPlayersEvent::Dcutr(event)) => tracing::trace!(?event),
                Left(WithNodesEvent::Offers(event)) => self.on_offer_from_node(event),
                Left(event) => self.nodes.on_protocol_event(event, &mut self.swarm, now),
            };
        }
        tracing::trace!(?event);
        match &event {
            SwarmEvent::OutgoingConnectionError { peer_id: Some(peer), error, .. } => {
                tracing::debug!(%peer, %error, "a dial has failed");
                if let Some(player) = self.given_player(peer) {
                    player.dial_failed(error);
                }
            }
            SwarmEvent::ConnectionEstablished { peer_id, endpoint, established_in, .. }
                if endpoint.is_dialer() =>
            {
                let address = endpoint.get_remote_address();
                if path_of(address) == Path::Quic {
                    self.shared.input(Input::Handshake(*established_in));
                }
                if let Some((player, way)) = self.given_player(peer_id).zip(Way::dialled(address)) {
                    player.answered_at(way);
                }
            }
            SwarmEvent::NewListenAddr { .. } | SwarmEvent::ExpiredListenAddr { .. } => {
                (self.next_survey, self.next_interfaces) = (now, now);
            }
            _ => {}
        }
        self.listeners.on_event(&event, &mut self.swarm);
        self.nodes.on_swarm_event(&event, &mut self.swarm, now);
    }

    fn given_player(&mut self, peer: &PeerId) -> Option<&mut Contact> {
        let id = PlayerId::from_peer_id(peer)?;
        self.players.iter_mut().find(|player| player.id == id)
    }

    fn on_link_event(&mut self, player: PlayerId, event: LinkEvent, now: Instant) {
        let given = self.players.iter_mut().find(|given| given.id == player);
        match event {
            LinkEvent::Up(route) => {
                self.nodes.on_linked(player, now);
                self.internet.iter_mut().for_each(|internet| internet.on_linked(player));
                self.shared.input(Input::LinkUp(player, route));
            }
            LinkEvent::Rerouted(route) => self.shared.input(Input::Rerouted(player, route)),
            LinkEvent::Connected(way, household) => {
                self.shared.input(Input::Connected(player, way.encode(), household));
                if self.networks.contains(way.socket.at.ip()) {
                    self.shared.input(Input::OnLan(player));
                }
            }
            LinkEvent::Down => {
                // Its goodbye may be among what is held.
                for (_, packet) in self.take_held(player) {
                    self.shared.input(Input::Packet(player, &packet));
                }
                self.shared.input(Input::LinkDown(player));
            }
            LinkEvent::Packet(packet) => {
                given.into_iter().for_each(Contact::reached);
                self.receive(player, Medium::Stream, packet, now);
            }
            LinkEvent::Datagram(packet) => self.receive(player, Medium::Datagram, packet, now),
            LinkEvent::Lane(is_open) => self.shared.input(Input::Lane(player, is_open)),
            LinkEvent::Foreign => {
                given.into_iter().for_each(|given| given.is_wrong_kind(now));
                self.shared.input(Input::Foreign(player));
            }
        }
        self.obey(now);
    }

    fn receive(&mut self, from: PlayerId, medium: Medium, packet: Vec<u8>, now: Instant) {
        let unheld = match &mut self.conditioning {
            Some(conditioning) => conditioning.receive(now, from, medium, packet),
            None => Some(packet),
        };
        if let Some(packet) = unheld {
            self.shared.input(Input::Packet(from, &packet));
        }
    }

    fn take_held(&mut self, player: PlayerId) -> Vec<(PlayerId, Vec<u8>)> {
        self.conditioning.as_mut().map(|it| it.close_link(player)).unwrap_or_default()
    }
}
