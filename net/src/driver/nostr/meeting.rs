//! Who says what at the relays. A few members listen. One who looks for the room calls, one of them
//! answers, and the two then link. Nothing is sent while people play. It has no socket and no clock.
//!
//! Anyone who knows the room's name can call, so all that we send or dial in answer is rationed.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::time::Duration;

use multiaddr::{Multiaddr, Protocol};

use super::message::{Body, Cipher, Nonce, Unverified};
use super::relays::{Action, Health, RelayId, Relays, Report};
use crate::driver::rtc::takes_offers;
use crate::find::servers::Servers;
use crate::proto::limits::MAX_ADDRESSES;
use crate::proto::{Address, Budget, Instant, Peer, Rate, WallTime};
use crate::{Config, DropReason, Identity, PlayerId};

const LISTENERS: usize = 3;
/// How long a subscription outlasts its need, so that what has begun there can end.
const LINGER: Duration = Duration::from_secs(15);

/// The pause after each call, in milliseconds. A search that nobody answers ends after one call for each
/// listener and one more. From then on we listen, and whoever comes next calls us.
const PAUSES: [u64; 7] = [2500, 3000, 5000, 10_000, 20_000, 40_000, 0];
const UNANSWERED_CALLS: u8 = LISTENERS as u8 + 1;
/// After an answer, a link gets this long before the next call.
const LINKING: Duration = Duration::from_secs(4);
/// How often one who waits alone makes sure of its subscriptions. In company, only a loss gives cause to.
const RENEW_EVERY: Duration = Duration::from_secs(45);

/// These count tenths of an event. First calls from unknown players have a ration of their own, so a flood
/// of them leaves the rest for a friend, who calls again.
const EVENT: u64 = 10;
const ALL_EVENTS: Rate = Rate { per_second: 5, burst: 96 * EVENT };
const FIRST_CALLS: Rate = Rate { per_second: 1, burst: 24 * EVENT };
const CALLS_OF_ONE: Rate = Rate { per_second: 1, burst: 6 * EVENT };
/// A call that comes sooner after the first does not count as calling again.
const LEAST_PAUSE: Duration = Duration::from_secs(2);

/// How many players may answer one call of ours, and how many signals may then pass, either way.
const ANSWERS_PER_CALL: u8 = 8;
const SIGNALS_PER_CALL: u8 = 3;

const MAX_CONTACTS: usize = 1024;
const FORGET_AFTER: Duration = Duration::from_secs(600);
const MAX_NONCES: usize = 2048;

/// How long a link may take before the player is told, and in company, for how long that is told.
const PATIENCE: Duration = Duration::from_secs(12);
const REPORTED_FOR: Duration = Duration::from_secs(120);

/// In a profile, this says that the player can listen at the relays.
pub(crate) fn listens() -> Address {
    Address(Multiaddr::from(Protocol::Wss("/".into())).to_vec())
}

/// What a meeting needs to know of the room.
#[derive(Default)]
pub(crate) struct Company {
    /// Each other member, and whether it [`listens`].
    pub members: BTreeMap<PlayerId, bool>,
    /// How many have gone without a goodbye.
    pub lost: usize,
    /// Ours, as in our profile. `None` while we are still finding them out.
    pub addresses: Option<Vec<Address>>,
}

impl Company {
    pub fn of(peer: &Peer, addresses: Option<Vec<Address>>) -> Self {
        let sign = listens();
        let members =
            peer.member_addresses().map(|(id, addresses)| (id, addresses.contains(&sign)));
        Self { members: members.collect(), lost: peer.lost_count(), addresses }
    }

    /// Whether it may be we who are cut off from the room.
    fn is_outnumbered(&self) -> bool {
        self.lost > self.members.len()
    }
}

#[derive(Debug, PartialEq)]
pub(crate) enum Heard {
    /// A player to link to, at these addresses.
    Found(PlayerId, Vec<Address>),
    Signal(PlayerId, Vec<u8>),
    Dropped(DropReason),
}

/// Someone with whom we have spoken at a relay, and have no link.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Friend {
    Linking,
    Unreachable,
}

struct Contact {
    first_heard: Instant,
    heard: Instant,
    calls: Budget,
    signals_left: u8,
    /// The one relay that serves for a first try.
    relay: Option<RelayId>,
    /// Since when it has been trying in earnest to link with us.
    linking_since: Option<Instant>,
}

#[derive(Default)]
struct Search {
    turn: u8,
    due: Instant,
    is_answered: bool,
    /// Its next call is made even if we have found company.
    owes_call: bool,
}

pub(crate) struct Meeting {
    identity: Identity,
    cipher: Cipher,
    relays: Relays,
    company: Company,
    has_had_company: bool,
    search: Option<Search>,
    answers_left: u8,
    contacts: BTreeMap<PlayerId, Contact>,
    nonces: (BTreeSet<Nonce>, VecDeque<Nonce>),
    events: Budget,
    first_calls: Budget,
    needed_at: Instant,
    renewed_at: Instant,
    heard: VecDeque<Heard>,
}

impl Meeting {
    pub(super) fn new(config: &Config, servers: &Servers, identity: Identity) -> Self {
        let cipher = Cipher::new(config.room_tag());
        Self {
            identity,
            relays: Relays::new(servers, cipher.topic()),
            cipher,
            company: Company::default(),
            has_had_company: false,
            search: (!config.is_host).then(|| Search { owes_call: true, ..Search::default() }),
            answers_left: 0,
            contacts: BTreeMap::new(),
            nonces: Default::default(),
            events: Budget::default(),
            first_calls: Budget::default(),
            needed_at: Instant::START,
            renewed_at: Instant::START,
            heard: VecDeque::new(),
        }
    }

    pub fn health(&self) -> Health {
        self.relays.health()
    }

    pub fn is_listening(&self) -> bool {
        self.relays.is_open()
    }

    /// How the most hopeful of those who are trying to link with us stands.
    pub fn friend(&self, now: Instant) -> Option<Friend> {
        let is_news =
            |it: &&Contact| self.company.members.is_empty() || now - it.heard < REPORTED_FOR;
        let waits = self.contacts.values().filter(is_news).filter_map(|it| it.linking_since);
        waits
            .map(|since| if now - since < PATIENCE { Friend::Linking } else { Friend::Unreachable })
            .min()
    }

    /// Call it a few times a second.
    pub fn tend(&mut self, now: Instant, company: Company) {
        let before = std::mem::replace(&mut self.company, company);
        let is_waiting = self.company.members.is_empty() && now - self.renewed_at >= RENEW_EVERY;
        if is_waiting || self.company.lost > before.lost {
            self.renewed_at = now;
            self.relays.renew(now);
        }
        self.has_had_company |= !self.company.members.is_empty();
        self.contacts.retain(|_, contact| now - contact.heard < FORGET_AFTER);
        for (id, contact) in &mut self.contacts {
            contact.linking_since.take_if(|_| self.company.members.contains_key(id));
        }
        let (rank, _) = self.rank_without(self.identity.id());
        if self.company.is_outnumbered() && !before.is_outnumbered() && rank == 0 {
            self.search = Some(Search::default());
        }
        if rank < LISTENERS || self.search.is_some() && self.company.members.is_empty() {
            self.needed_at = now;
        }
        self.relays.tend(now, now - self.needed_at < LINGER);
        self.call(now);
    }

    /// We are on another network, or have been asleep.
    pub fn reconnect(&mut self, now: Instant) {
        self.relays.reconnect(now);
    }

    pub fn on_linked(&mut self, player: PlayerId) {
        if let Some(contact) = self.contacts.get_mut(&player) {
            (contact.linking_since, contact.signals_left) = (None, 0);
            contact.calls.refund(CALLS_OF_ONE, EVENT);
        }
    }

    /// Sends an offer or an answer, if we are speaking with that player at the relays.
    pub fn signal(&mut self, now: Instant, to: PlayerId, signal: Vec<u8>) {
        if self.take_signal(to) {
            self.send(now, Some(to), &Body::Signal(to, signal.into()));
        }
    }

    pub(super) fn next_action(&mut self, time: WallTime) -> Option<Action> {
        self.relays.next_action(time)
    }

    pub(super) fn next_heard(&mut self) -> Option<Heard> {
        self.heard.pop_front()
    }

    pub(super) fn on_report(&mut self, now: Instant, relay: RelayId, report: Report) {
        let is_missing_someone = self.company.members.is_empty() || self.company.lost > 0;
        if report == Report::Open && self.relays.ends_outage(relay) && is_missing_someone {
            self.search = Some(Search { owes_call: true, ..Search::default() });
        }
        let outcome = self.relays.on_report(now, relay, report).and_then(|content| match content {
            Some(content) => self.on_message(now, relay, self.cipher.open(&content)?),
            None => Ok(()),
        });
        self.heard.extend(outcome.err().map(Heard::Dropped));
        self.call(now);
    }

    fn call(&mut self, now: Instant) {
        let is_alone = self.company.members.is_empty();
        let is_seeking = is_alone || self.company.is_outnumbered();
        self.search.take_if(|search| !is_seeking && !search.owes_call);
        let (Some(search), Some(addresses)) = (&mut self.search, &self.company.addresses) else {
            return;
        };
        if now < search.due || !self.relays.is_open() {
            return;
        }
        let call = Body::Call { turn: search.turn, is_alone, addresses: addresses.clone() };
        search.due = now + Duration::from_millis(PAUSES[usize::from(search.turn)]);
        (search.turn, search.owes_call) = (search.turn + 1, false);
        let most = if search.is_answered { PAUSES.len() as u8 } else { UNANSWERED_CALLS };
        self.search.take_if(|search| search.turn >= most);
        self.answers_left = ANSWERS_PER_CALL;
        // Whatever comes next answers this call.
        self.contacts.values_mut().for_each(|contact| contact.signals_left = 0);
        self.send(now, None, &call);
    }

    fn on_message(
        &mut self,
        now: Instant,
        relay: RelayId,
        message: Unverified,
    ) -> Result<(), DropReason> {
        let (me, from) = (self.identity.id(), message.from);
        let is_for_us = match message.body {
            Body::Call { is_alone, .. } => is_alone || !self.company.members.contains_key(&from),
            Body::Here(to, _) | Body::Signal(to, _) => to == me,
        };
        if from == me || !is_for_us || self.nonces.0.contains(&message.nonce) {
            return Ok(());
        } else if !message.is_genuine() {
            return Err(DropReason::Forged);
        }
        self.remember(message.nonce);
        match message.body {
            Body::Call { turn, addresses, .. } => {
                self.on_call(now, relay, from, turn, addresses)?
            }
            Body::Here(_, addresses) => {
                self.on_answer(now, relay, from)?;
                self.find(from, addresses);
            }
            Body::Signal(_, signal) => {
                // A page answers a call with an offer.
                if !self.take_signal(from) {
                    self.on_answer(now, relay, from)?;
                }
                self.contact(now, from).linking_since.get_or_insert(now);
                self.heard.push_back(Heard::Signal(from, signal.into_vec()));
            }
        }
        Ok(())
    }

    fn on_call(
        &mut self,
        now: Instant,
        relay: RelayId,
        from: PlayerId,
        turn: u8,
        addresses: Vec<Address>,
    ) -> Result<(), DropReason> {
        let is_again = now - self.contact(now, from).first_heard >= LEAST_PAUSE;
        if self.leaves_to_others(now, from, turn) {
            return Ok(());
        }
        let (rank, listeners) = self.rank_without(from);
        if (usize::from(from.to_bytes()[31]) + usize::from(turn)) % listeners != rank {
            return Ok(());
        }
        if !self.contact(now, from).calls.spend(now, CALLS_OF_ONE, EVENT)
            || !self.events.affords(now, ALL_EVENTS, 2 * EVENT)
            || !is_again && !self.first_calls.spend(now, FIRST_CALLS, EVENT)
        {
            return Err(DropReason::TooFast);
        }
        let contact = self.contact(now, from);
        (contact.signals_left, contact.relay) = (SIGNALS_PER_CALL, (turn == 0).then_some(relay));
        if is_again {
            contact.linking_since.get_or_insert(now);
        }
        let ours = self.company.addresses.clone().unwrap_or_default();
        // A page has only one thing to say, which is its offer. But it makes none over a link that it still has.
        if ours.first() != Some(&takes_offers()) || self.company.members.contains_key(&from) {
            self.send(now, Some(from), &Body::Here(from, ours));
        }
        self.find(from, addresses);
        Ok(())
    }

    /// Or a class that opens the link together would all answer each other. While we are looking for the
    /// room ourselves, a first call is the room's to answer, and a second is for the lowest of the callers.
    fn leaves_to_others(&mut self, now: Instant, caller: PlayerId, turn: u8) -> bool {
        let Some(search) = self.search.as_mut().filter(|_| !self.has_had_company) else {
            return false;
        };
        search.owes_call |= turn == 0 && search.turn <= 1 && !search.is_answered;
        let mut lower = self.contacts.range(..self.identity.id());
        match turn {
            0 => search.turn <= 1,
            1 => lower.any(|(&id, contact)| id != caller && now - contact.heard < LINKING),
            _ => false,
        }
    }

    fn on_answer(
        &mut self,
        now: Instant,
        relay: RelayId,
        from: PlayerId,
    ) -> Result<(), DropReason> {
        self.answers_left = self.answers_left.checked_sub(1).ok_or(DropReason::Unexpected)?;
        let is_first_try = self.search.as_ref().is_none_or(|search| search.turn <= 1);
        if let Some(search) = &mut self.search {
            (search.due, search.is_answered) = (search.due.max(now + LINKING), true);
            search.owes_call = false;
        }
        let contact = self.contact(now, from);
        (contact.signals_left, contact.relay) = (SIGNALS_PER_CALL, is_first_try.then_some(relay));
        contact.linking_since.get_or_insert(now);
        Ok(())
    }

    fn find(&mut self, player: PlayerId, mut addresses: Vec<Address>) {
        addresses.truncate(MAX_ADDRESSES);
        self.heard.push_back(Heard::Found(player, addresses));
    }

    /// Our place among those who can listen, and how many listen. One who can't comes after all who can.
    fn rank_without(&self, caller: PlayerId) -> (usize, usize) {
        let is_able = self.company.addresses.as_ref().is_some_and(|ours| ours.contains(&listens()));
        let others = self.company.members.iter().filter(|&(&id, &listens)| listens && id != caller);
        let before_us = others.clone().filter(|&(&id, _)| !is_able || id < self.identity.id());
        (before_us.count(), LISTENERS.min(others.count() + 1))
    }

    fn take_signal(&mut self, player: PlayerId) -> bool {
        let contact = self.contacts.get_mut(&player).filter(|contact| contact.signals_left > 0);
        contact.map(|contact| contact.signals_left -= 1).is_some()
    }

    fn contact(&mut self, now: Instant, player: PlayerId) -> &mut Contact {
        if self.contacts.len() >= MAX_CONTACTS
            && !self.contacts.contains_key(&player)
            && let Some((&oldest, _)) =
                self.contacts.iter().min_by_key(|(_, contact)| contact.heard)
        {
            self.contacts.remove(&oldest);
        }
        let contact = self.contacts.entry(player).or_insert(Contact {
            first_heard: now,
            heard: now,
            calls: Budget::default(),
            signals_left: 0,
            relay: None,
            linking_since: None,
        });
        contact.heard = now;
        contact
    }

    fn remember(&mut self, nonce: Nonce) {
        let (known, in_order) = &mut self.nonces;
        known.insert(nonce);
        in_order.push_back(nonce);
        if in_order.len() > MAX_NONCES
            && let Some(oldest) = in_order.pop_front()
        {
            known.remove(&oldest);
        }
    }

    fn send(&mut self, now: Instant, to: Option<PlayerId>, body: &Body) {
        if !self.events.spend(now, ALL_EVENTS, EVENT) {
            return self.heard.push_back(Heard::Dropped(DropReason::QueueFull));
        }
        self.needed_at = now;
        let relay = to.and_then(|to| self.contacts.get(&to)?.relay);
        self.relays.publish(now, relay, self.cipher.seal(&self.identity, body));
    }
}
