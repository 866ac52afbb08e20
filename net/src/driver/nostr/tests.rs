//! Meetings among pages, on relays that are made of queues, in virtual time.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use super::message::{Body, Cipher};
use super::relays::{Action, RelayId, Report};
use super::*;
use crate::driver::rtc::takes_offers;
use crate::proto::WallTime;
use crate::{DropReason, PlayerId};

const STEP: Duration = Duration::from_millis(50);

#[derive(Clone, Copy, PartialEq)]
enum Manner {
    Honest,
    Dead,
    Mute,
    Refuses,
    Repeats,
}

struct Page {
    id: PlayerId,
    meeting: Meeting,
    sockets: BTreeMap<RelayId, String>,
    /// Those who share a number are in one room.
    group: usize,
    lost: usize,
    drops: Vec<DropReason>,
}

struct Net {
    config: Config,
    now: Instant,
    pages: Vec<Page>,
    /// With those who have left.
    page_count: usize,
    manners: BTreeMap<String, Manner>,
    /// Each with its relay, in the order in which they were sent.
    events: Vec<(String, String)>,
    delivered: usize,
    connections: BTreeMap<String, usize>,
    can_link: bool,
}

fn url(number: usize) -> String {
    format!("ws://relay{number}")
}

impl Net {
    /// With the host, who is listening.
    fn with(manners: &[Manner]) -> Self {
        let mut net = Self::empty(manners);
        net.add_as(&Config { is_host: true, ..net.config.clone() });
        net.pass(1);
        net
    }

    fn empty(manners: &[Manner]) -> Self {
        let config =
            (0..manners.len()).fold(Config::new("g").host(), |config, at| config.nostr(&url(at)));
        Self {
            config: Config { is_host: false, ..config },
            now: Instant::START,
            pages: Vec::new(),
            page_count: 0,
            manners: manners.iter().enumerate().map(|(at, manner)| (url(at), *manner)).collect(),
            events: Vec::new(),
            delivered: 0,
            connections: BTreeMap::new(),
            can_link: true,
        }
    }

    fn add(&mut self) {
        self.add_as(&self.config.clone());
    }

    fn add_as(&mut self, config: &Config) {
        let group = self.page_count;
        self.page_count += 1;
        let identity = Identity::from_seed([group as u8; 32]);
        let (id, meeting) = (identity.id(), Meeting::new(config, &config.servers, identity));
        self.pages.push(Page {
            id,
            meeting,
            sockets: BTreeMap::new(),
            group,
            lost: 0,
            drops: Vec::new(),
        });
    }

    fn pass(&mut self, seconds: u32) {
        (0..seconds * 20).for_each(|_| self.step());
    }

    fn step(&mut self) {
        self.now = self.now + STEP;
        for (relay, event) in
            &self.events[std::mem::replace(&mut self.delivered, self.events.len())..]
        {
            let text = event.replacen(r#""EVENT","#, r#""EVENT","room","#, 1);
            let copies = if self.manners[relay] == Manner::Repeats { 5 } else { 1 };
            for page in &mut self.pages {
                for (&id, _) in page.sockets.iter().filter(|(_, url)| *url == relay) {
                    (0..copies).for_each(|_| {
                        page.meeting.on_report(self.now, id, Report::Text(text.clone()))
                    });
                }
            }
        }
        for at in 0..self.pages.len() {
            let Page { id, group, lost, .. } = self.pages[at];
            let others = self.pages.iter().filter(|other| other.group == group && other.id != id);
            let members = others.map(|other| (other.id, true)).collect();
            let company =
                Company { members, lost, addresses: Some(vec![takes_offers(), listens()]) };
            self.pages[at].meeting.tend(self.now, company);
            self.hear(at);
            self.act(at);
        }
    }

    fn hear(&mut self, at: usize) {
        while let Some(heard) = self.pages[at].meeting.next_heard() {
            match heard {
                Heard::Found(id, _) => self.pages[at].meeting.signal(self.now, id, b"offer".into()),
                Heard::Signal(id, offer) if offer == b"offer" => {
                    self.pages[at].meeting.signal(self.now, id, b"answer".into());
                }
                Heard::Signal(id, _) if self.can_link => {
                    let other = self.pages.iter().position(|page| page.id == id).unwrap();
                    let [ours, theirs] = [at, other].map(|it| self.pages[it].group);
                    for page in
                        self.pages.iter_mut().filter(|it| [ours, theirs].contains(&it.group))
                    {
                        (page.group, page.lost) = (ours, 0);
                    }
                }
                Heard::Signal(..) => {}
                Heard::Dropped(reason) => self.pages[at].drops.push(reason),
            }
        }
    }

    fn act(&mut self, at: usize) {
        let Page { meeting, sockets, .. } = &mut self.pages[at];
        while let Some(action) = meeting.next_action(WallTime::since_unix_epoch(Duration::ZERO)) {
            let (id, report) = match action {
                Action::Connect(id, url) => {
                    *self.connections.entry(url.clone()).or_default() += 1;
                    let is_dead = self.manners[&url] == Manner::Dead;
                    sockets.insert(id, url);
                    (id, if is_dead { Report::Closed } else { Report::Open })
                }
                Action::Close(id) => {
                    sockets.remove(&id);
                    continue;
                }
                Action::Send(id, text) => match self.manners[&sockets[&id]] {
                    Manner::Mute | Manner::Dead => continue,
                    _ if text.starts_with(r#"["REQ""#) => {
                        (id, Report::Text(r#"["EOSE","room"]"#.into()))
                    }
                    Manner::Refuses => {
                        (id, Report::Text(r#"["OK","",false,"blocked: go away"]"#.into()))
                    }
                    _ => {
                        self.events.push((sockets[&id].clone(), text));
                        continue;
                    }
                },
            };
            meeting.on_report(self.now, id, report);
        }
    }

    fn stranger_says(&mut self, sender: &Identity, body: &Body) {
        let content = Cipher::new(self.config.room_tag()).seal(sender, body);
        self.events.push((url(0), format!(r#"["EVENT",{{"content":"{content}"}}]"#)));
    }

    fn is_one_room(&self) -> bool {
        self.pages.iter().all(|page| page.group == self.pages[0].group)
    }

    /// An event that went to several relays counts once.
    fn event_count(&self) -> usize {
        let ours = self.events.iter().filter(|(_, event)| event.contains("pubkey"));
        BTreeSet::from_iter(ours.map(|(_, event)| event.split("content").nth(1))).len()
    }

    fn listener_count(&self) -> usize {
        self.pages.iter().filter(|page| !page.sockets.is_empty()).count()
    }
}

const FOUR: [Manner; 4] = [Manner::Honest; 4];

#[test]
fn a_join_costs_three_events_and_an_hour_of_play_none() {
    let mut net = Net::with(&FOUR);
    net.pass(60);
    assert_eq!(net.event_count(), 0, "a host only listens");
    for joined in 1..8 {
        net.add();
        net.pass(1);
        assert!(net.is_one_room());
        assert_eq!((net.event_count(), net.events.len()), (3 * joined, 6 * joined));
        net.pass(20);
    }
    let connections = net.connections.clone();
    net.pass(3600);
    assert_eq!((net.event_count(), net.listener_count(), net.connections), (21, 3, connections));
}

#[test]
fn the_room_can_be_joined_when_all_its_listeners_have_left() {
    let mut net = Net::with(&FOUR);
    (0..5).for_each(|_| net.add());
    net.pass(30);
    net.pages.retain(|page| page.sockets.is_empty());
    assert_eq!(net.pages.len(), 3);
    net.pass(1);
    net.add();
    net.pass(1);
    assert!(net.is_one_room());
}

#[test]
fn a_class_that_opens_the_link_together_gets_in_at_a_few_events_each() {
    let mut net = Net::with(&FOUR);
    (0..40).for_each(|_| net.add());
    net.pass(10);
    assert!(net.is_one_room());
    assert!(net.event_count() <= 40 * 5, "{} events", net.event_count());
}

#[test]
fn friends_who_reopen_a_room_at_the_same_moment_or_hours_apart_meet() {
    let mut net = Net::empty(&FOUR);
    (0..4).for_each(|_| net.add());
    net.pass(5);
    assert!(net.is_one_room());

    let mut net = Net::empty(&FOUR);
    net.add();
    net.pass(3600);
    assert_eq!(net.event_count(), 4);
    net.add();
    net.pass(1);
    assert!(net.is_one_room());
}

#[test]
fn two_who_were_cut_off_together_call_and_the_rest_keep_quiet() {
    let mut net = Net::with(&FOUR);
    (0..4).for_each(|_| net.add());
    net.pass(30);
    let before = net.event_count();
    for (at, page) in net.pages.iter_mut().enumerate() {
        (page.group, page.lost) = if at < 2 { (0, 3) } else { (1, 2) };
    }
    net.pass(10);
    assert!(net.is_one_room());
    assert!(net.event_count() - before <= 4, "{} events", net.event_count() - before);
}

#[test]
fn one_good_relay_is_enough_and_the_bad_ones_are_seldom_troubled() {
    let mut net = Net::with(&[Manner::Dead, Manner::Mute, Manner::Refuses, Manner::Repeats]);
    net.add();
    net.pass(1);
    assert!(net.is_one_room());
    assert_eq!((net.event_count(), net.pages[1].meeting.health()), (3, Health::Works(1)));
    net.pass(1200);
    let connections = [0, 1, 2].map(|at| net.connections[&url(at)]);
    assert!(
        connections[0] <= 2 * 12 && connections[1] <= 2 * 12 && connections[2] == 2,
        "{connections:?}"
    );
}

#[test]
fn a_guest_is_told_of_a_refusal_and_calls_when_a_relay_is_back() {
    let mut net = Net::with(&[Manner::Dead, Manner::Refuses]);
    net.add();
    net.pass(120);
    assert_eq!(net.pages[1].meeting.health(), Health::Down(Some("blocked: go away".into())));
    net.manners.insert(url(0), Manner::Honest);
    net.pass(330);
    assert!(net.is_one_room());
}

#[test]
fn a_host_whose_connections_have_died_in_silence_finds_the_guest_who_came_meanwhile() {
    let mut net = Net::with(&FOUR);
    net.pages[0].sockets.values_mut().for_each(|url| *url = "ws://forgotten".into());
    net.manners.insert("ws://forgotten".into(), Manner::Mute);
    net.add();
    net.pass(30);
    assert!(!net.is_one_room());
    net.pass(30);
    assert!(net.is_one_room());
}

#[test]
fn two_who_cannot_link_are_both_told_and_fall_silent() {
    let mut net = Net::with(&FOUR);
    net.can_link = false;
    net.add();
    net.pass(20);
    let friends = Vec::from_iter(net.pages.iter().map(|page| page.meeting.friend(net.now)));
    assert_eq!(friends, [Some(Friend::Unreachable); 2]);
    net.pass(3600);
    assert_eq!(net.event_count(), 7 * 3);
}

#[test]
fn a_flood_of_calls_gets_few_answers_and_keeps_no_friend_out() {
    let mut net = Net::with(&FOUR);
    let call = Body::Call { turn: 0, is_alone: true, addresses: vec![takes_offers()] };
    for step in 0..60 * 20_u32 {
        let mut seed = [0xff; 32];
        seed[..4].copy_from_slice(&step.to_be_bytes());
        net.stranger_says(&Identity::from_seed(seed), &call);
        net.stranger_says(&Identity::from_seed([0xee; 32]), &call);
        if step == 55 * 20 {
            net.add();
        }
        net.step();
    }
    assert!(net.is_one_room());
    assert!(net.event_count() <= 2 * (24 + 6) + 12 + 8, "{} events", net.event_count());
    assert!(net.pages[0].drops.contains(&DropReason::TooFast));
}

#[test]
fn rubbish_and_offers_that_nobody_asked_for_are_dropped_and_counted() {
    let mut net = Net::with(&FOUR);
    let stranger = Identity::from_seed([9; 32]);
    net.stranger_says(&stranger, &Body::Signal(net.pages[0].id, b"offer".to_vec().into()));
    let (deep, long) = ("[".repeat(8000), format!(r#"["{}"]"#, "a".repeat(20_000)));
    for text in ["", "[]", "[7]", r#"["EVENT",{"content":"AAAA"}]"#, &deep, &long] {
        net.events.push((url(0), text.into()));
    }
    net.pass(1);
    let expected = [&[DropReason::Unexpected][..], &[DropReason::Malformed; 6]].concat();
    assert_eq!((&net.pages[0].drops, net.event_count()), (&expected, 0));
}

#[test]
fn what_is_published_opens_under_the_name_alone_and_holds_no_trace_of_the_secret() {
    let mut net = Net::with(&FOUR);
    net.add_as(&net.config.clone().secret("another secret"));
    net.pass(1);
    assert!(net.is_one_room(), "only the link can tell the secrets apart");
    let content = net.events[0].1.split('"').rev().nth(1).unwrap();
    let call = Cipher::new(net.config.room_tag()).open(content).unwrap();
    let addresses = vec![takes_offers(), listens()];
    assert_eq!(
        (call.from, call.body),
        (net.pages[1].id, Body::Call { turn: 0, is_alone: true, addresses })
    );
    assert!(Cipher::new(Config::new("g").room_tag()).open(content).is_err());
}
