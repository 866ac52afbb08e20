//! The page's network loop: what the connections report goes into the protocol, and what the protocol
//! asks for goes out.

use std::future::poll_fn;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use futures::channel::mpsc::{self, UnboundedReceiver};
use futures::future::LocalBoxFuture;
use futures::{FutureExt, StreamExt};

use super::connection::Report;
use super::contacts::Contacts;
use super::dials::{Dials, Via};
use super::driver::WebDriver;
use super::nodes::Nodes;
use super::status::Status;
use super::tab;
use super::timer::sleep;
use crate::driver::Driver;
use crate::driver::nostr::{Company, Health, Heard, Nostr, listens};
use crate::driver::rtc::{ConnectionId, LinkEvent, NodeMessage, Signal, takes_offers};
use crate::find::servers::Servers;
use crate::proto::{Address, Delivery, Input, Instant, Output, Path, Source};
use crate::{Config, DropReason, Identity, PlayerId, Route};

const SURVEY_EVERY: Duration = Duration::from_millis(250);

/// After a stall this long, as when a phone has been locked, the others have hung up on us. To wait
/// for our own timeouts would only add to the time that it takes to get back.
const FATAL_STALL: Duration = Duration::from_millis(3200);

/// How long the goodbye gets to leave before connections close.
const GOODBYE_FLUSH: Duration = Duration::from_millis(100);

pub(super) struct Pump {
    me: PlayerId,
    driver: Arc<WebDriver>,
    dials: Dials,
    nodes: Nodes,
    nostr: Option<Nostr>,
    /// As in our profile.
    addresses: Vec<Address>,
    reports: UnboundedReceiver<(ConnectionId, Report)>,
    has_had_player: bool,
    uploaded: u64,
    last_turn: Instant,
    next_survey: Instant,
    alarm: Option<(Instant, LocalBoxFuture<'static, ()>)>,
}

impl Pump {
    pub fn new(
        driver: Arc<WebDriver>,
        identity: Identity,
        config: &Config,
        [mut players, nodes]: [Contacts; 2],
    ) -> Self {
        let (me, now, (sender, reports)) = (identity.id(), driver.now(), mpsc::unbounded());
        let ids = Nodes::new(config.room_tag(), nodes.keys().copied());
        let stun =
            config.servers_in_use().into_iter().flat_map(Servers::stun).map(Into::into).collect();
        for &player in players.keys().filter(|id| !nodes.contains_key(id)) {
            driver.input(Input::Found(player, vec![takes_offers()], Source::User));
        }
        players.extend(nodes);
        let mut pump = Self {
            me,
            driver,
            nostr: Nostr::new(config, &identity),
            addresses: Vec::new(),
            dials: Dials::new(identity, players, stun, sender),
            nodes: ids,
            reports,
            has_had_player: false,
            uploaded: 0,
            last_turn: now,
            next_survey: now,
            alarm: None,
        };
        pump.survey(now);
        pump
    }

    pub async fn run(mut self) {
        let driver = Arc::downgrade(&self.driver);
        tab::on("pagehide", move || {
            if let Some(driver) = driver.upgrade().filter(|driver| driver.is_running()) {
                driver.leave_at_once();
            }
        });
        poll_fn(|cx| {
            self.turn(cx);
            if self.driver.peer().has_left() { Poll::Ready(()) } else { Poll::Pending }
        })
        .await;
        sleep(GOODBYE_FLUSH).await;
        self.dials.close_all();
        self.driver.on_stopped();
    }

    /// Does all that can be done now, and arranges to be woken for the rest.
    fn turn(&mut self, cx: &mut Context<'_>) {
        self.driver.wake_on_notify(cx);
        let now = self.driver.now();
        if now - std::mem::replace(&mut self.last_turn, now) > FATAL_STALL {
            self.dials.close_all();
            // A page that has just begun may have been busy for that long, and not asleep.
            if let Some(nostr) =
                self.nostr.as_mut().filter(|_| now - Instant::START > 4 * FATAL_STALL)
            {
                nostr.meeting.reconnect(now);
            }
        }
        self.settle();
        while let Poll::Ready(Some((id, report))) = self.reports.poll_next_unpin(cx) {
            if let Some((to, via, signal)) = self.dials.on_report(now, id, report) {
                self.signal(to, via, signal.encode());
            }
            self.settle();
        }
        if now >= self.next_survey {
            self.survey(now);
        }
        while let Some(heard) = self.nostr.as_mut().and_then(|nostr| nostr.poll(cx, now)) {
            match heard {
                Heard::Found(player, _) if self.nodes.contains(player) => {}
                Heard::Found(player, _) => self.dials.offer(now, player),
                Heard::Signal(from, body) => self.on_signal(from, Via::Relays, &body),
                Heard::Dropped(reason) => self.driver.peer().count_drops(reason, 1),
            }
        }
        let (now, mut peer) = (self.driver.now(), self.driver.peer());
        if peer.next_wake() <= now && !peer.has_left() {
            peer.handle(now, Input::Uploaded(self.uploaded));
            peer.wake(now);
        }
        drop(peer);
        self.settle();
        self.set_alarm(cx);
    }

    fn set_alarm(&mut self, cx: &mut Context<'_>) {
        self.alarm.take_if(|(_, alarm)| alarm.poll_unpin(cx).is_ready());
        let peer = self.driver.peer();
        let next = if peer.has_left() { return } else { self.next_survey.min(peer.next_wake()) };
        if self.alarm.as_ref().is_none_or(|&(at, _)| next < at) {
            let mut alarm = sleep(next - self.driver.now()).boxed_local();
            let _pending = alarm.poll_unpin(cx);
            self.alarm = Some((next, alarm));
        }
    }

    fn survey(&mut self, now: Instant) {
        self.next_survey = now + SURVEY_EVERY;
        self.dials.expire(now);
        self.nodes.tend(now, &mut self.dials);
        let relays = self.nostr.as_ref().map(|nostr| nostr.meeting.health());
        let can_listen = matches!(relays, Some(Health::Trying | Health::Works(_)));
        let addresses =
            Vec::from_iter([takes_offers()].into_iter().chain(can_listen.then(listens)));
        if let Some(nostr) = &mut self.nostr {
            nostr.meeting.tend(now, Company::of(&self.driver.peer(), Some(addresses.clone())));
        }
        if addresses != self.addresses {
            self.addresses = addresses.clone();
            self.driver.input(Input::Reachable(addresses));
        }
        let (nodes, mut players): (Contacts, _) =
            self.dials.contacts().clone().into_iter().partition(|(id, _)| self.nodes.contains(*id));
        let has_node = self.nodes.ids().any(|id| self.dials.links.contains(id));
        if players.keys().any(|&id| self.dials.links.contains(id)) {
            players.retain(|&id, _| self.dials.links.contains(id));
        }
        let (has_player, is_listed) = (self.has_player(), self.nodes.lists_anyone());
        self.has_had_player |= has_player;
        let lacks_udp = self.dials.lacks_udp();
        self.driver.set_status(Status {
            players,
            nodes,
            has_player,
            has_had_player: self.has_had_player,
            has_node,
            is_listed,
            lacks_udp,
            relays,
            friend: self.nostr.as_ref().and_then(|nostr| nostr.meeting.friend(now)),
        });
    }

    fn has_player(&self) -> bool {
        self.dials.links.count()
            > self.nodes.ids().filter(|&id| self.dials.links.contains(id)).count()
    }

    /// Goes on until neither the links nor the protocol have anything to say.
    fn settle(&mut self) {
        loop {
            self.uploaded += self.dials.act();
            let output = self.driver.peer().poll_output();
            match output {
                Some(output) => self.carry_out(output),
                None => match self.dials.links.next_event() {
                    Some(event) => self.on_event(event),
                    None => return,
                },
            }
        }
    }

    fn carry_out(&mut self, output: Output) {
        match output {
            Output::Dial(player, Path::Quic, addresses, _) if !self.nodes.contains(player) => {
                let has_helper = self.has_player() || self.nodes.listing(player).next().is_some();
                let may_offer = has_helper && addresses.contains(&takes_offers());
                self.dials.dial(self.driver.now(), player, may_offer);
            }
            Output::Signal { from, via, body } => self.on_signal(from, Via::Member(via), &body),
            output => self.dials.links.obey(&output),
        }
    }

    fn on_event(&mut self, event: LinkEvent) {
        let (now, driver) = (self.driver.now(), self.driver.clone());
        match event {
            LinkEvent::Up(id, _) => {
                let took = self.dials.on_linked(now, id);
                if self.nodes.contains(id) {
                    self.nodes.on_heard(now, id, Vec::new());
                    return self.survey(now);
                }
                self.nostr.iter_mut().for_each(|nostr| nostr.meeting.on_linked(id));
                took.into_iter().for_each(|took| driver.input(Input::Handshake(took)));
                driver.input(Input::LinkUp(id, Route::Direct));
                driver.input(Input::Lane(id, true));
                // A page can't tell where a link leads. But if it keeps to its LAN, its neighbours tell it
                // of nobody else, and pass on no offer from beyond.
                if driver.peer().is_lan_only(self.me) {
                    driver.input(Input::OnLan(id));
                }
            }
            LinkEvent::Packet(id, _, bytes) if self.nodes.contains(id) => self.on_node(id, &bytes),
            LinkEvent::Packet(id, _, bytes) => driver.input(Input::Packet(id, &bytes)),
            LinkEvent::Down(id) => driver.input(Input::LinkDown(id)),
            LinkEvent::Losses(id, losses) => driver.input(Input::Losses(id, losses)),
            LinkEvent::Dropped(reason) => driver.peer().count_drops(reason, 1),
        }
    }

    fn on_node(&mut self, node: PlayerId, bytes: &[u8]) {
        match NodeMessage::decode(bytes) {
            Some(NodeMessage::Players(players)) => {
                for &player in &players {
                    self.driver.input(Input::Found(
                        player,
                        vec![takes_offers()],
                        Source::Discovery,
                    ));
                }
                self.nodes.on_heard(self.driver.now(), node, players);
            }
            Some(NodeMessage::Signal(from, body)) => self.on_signal(from, Via::Node(node), &body),
            Some(NodeMessage::Room(_)) | None => self.dials.links.count_drop(DropReason::Malformed),
        }
    }

    fn on_signal(&mut self, from: PlayerId, via: Via, body: &[u8]) {
        match Signal::decode(body).filter(|_| !self.nodes.contains(from)) {
            Some(signal) => self.dials.on_signal(self.driver.now(), from, via, signal),
            None => self.dials.links.count_drop(DropReason::Malformed),
        }
    }

    /// An answer goes back `via` the way that its offer came, and an offer goes every way.
    fn signal(&mut self, to: PlayerId, via: Option<Via>, body: Vec<u8>) {
        let for_node = NodeMessage::Signal(to, body.clone().into()).encode();
        if let (Some(nostr), Some(Via::Relays) | None) = (&mut self.nostr, via) {
            nostr.meeting.signal(self.driver.now(), to, body.clone());
        }
        match via {
            Some(Via::Relays) => {}
            Some(Via::Member(via)) => self.driver.input(Input::Answer { to, via, body }),
            Some(Via::Node(node)) => self.dials.links.send(node, Delivery::Reliable, &for_node),
            None => {
                self.nodes
                    .listing(to)
                    .for_each(|node| self.dials.links.send(node, Delivery::Reliable, &for_node));
                self.driver.input(Input::Offer(to, body));
            }
        }
    }
}
