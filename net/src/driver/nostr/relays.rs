//! Keeps a subscription at a few relays, and is a good guest there: it backs off from one that fails, and
//! stays away from one that refuses us. It has no socket and no clock.

use std::collections::VecDeque;
use std::fmt;
use std::time::Duration;

use sha2::{Digest, Sha256};

use super::event::{Author, MAX_TEXT_BYTES, Said};
use crate::find::servers::Servers;
use crate::proto::{Budget, Instant, Rate, WallTime};
use crate::{DropReason, plain_text};

/// How long a relay may take to connect, or to say anything after we have.
const PATIENCE: Duration = Duration::from_secs(8);

/// The pause after a failure doubles each time, up to the first of these while no relay works, and up to
/// the second otherwise.
const FIRST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSES: [Duration; 2] = [Duration::from_secs(15), Duration::from_secs(300)];
/// A connection that lasted this long was no failure.
const STEADY: Duration = Duration::from_secs(45);

const AFTER_RATE_LIMIT: Duration = Duration::from_secs(60);
const AFTER_REFUSAL: Duration = Duration::from_secs(30 * 60);
const MAX_REASON_CHARS: usize = 120;

/// What we read from each relay.
const INCOMING: Rate = Rate { per_second: 200, burst: 400 };

/// A relay that connects this soon after an event that was for all of them still gets it.
const FRESH: Duration = Duration::from_secs(2);

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct RelayId(usize);

/// What the owner of the sockets must do.
#[derive(Debug)]
pub(super) enum Action {
    Connect(RelayId, String),
    Send(RelayId, String),
    Close(RelayId),
}

/// What a socket reports.
#[derive(Debug, PartialEq)]
pub(super) enum Report {
    Open,
    Text(String),
    Closed,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Health {
    Trying,
    /// So many relays have taken our subscription, or did when we last needed one.
    Works(usize),
    /// With the reason, if one has refused us.
    Down(Option<String>),
}

impl fmt::Display for Health {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Trying => f.write_str("no Nostr relay has answered yet"),
            Self::Works(1) => f.write_str("1 Nostr relay works"),
            Self::Works(count) => write!(f, "{count} Nostr relays work"),
            Self::Down(None) => f.write_str("no Nostr relay answers"),
            Self::Down(Some(reason)) => {
                write!(f, "no Nostr relay works, and one says \"{reason}\"")
            }
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Closed,
    Connecting,
    Subscribing,
    Subscribed,
}

struct Relay {
    url: String,
    state: State,
    /// When it was last opened or closed.
    since: Instant,
    /// Since when we have waited for a word from it.
    awaited: Option<Instant>,
    failures: u32,
    has_worked: bool,
    refusal: Option<String>,
    incoming: Budget,
    /// The content of its last event. If it keeps events, it gives that one again at each renewal.
    last_event: String,
}

impl Relay {
    fn is_open(&self) -> bool {
        matches!(self.state, State::Subscribing | State::Subscribed)
    }

    fn pause(&self, has_others: bool) -> Duration {
        match (&self.refusal, self.failures.checked_sub(1)) {
            (Some(reason), _) if reason.starts_with("rate-limited:") => AFTER_RATE_LIMIT,
            (Some(_), _) => AFTER_REFUSAL,
            (None, Some(doublings)) => FIRST_PAUSE
                .saturating_mul(2_u32.saturating_pow(doublings))
                .min(LONGEST_PAUSES[usize::from(has_others)]),
            (None, None) => Duration::ZERO,
        }
    }
}

enum Pending {
    Action(Action),
    /// An event's content. It is dated and signed as it leaves.
    Event(RelayId, String),
}

pub(super) struct Relays {
    author: Author,
    /// In an order that follows from the topic, so that rooms spread out, and lists that differ overlap.
    relays: Vec<Relay>,
    at_once: usize,
    /// The last event that was for all of them.
    latest: Option<(Instant, String)>,
    pending: VecDeque<Pending>,
}

impl Relays {
    pub fn new(servers: &Servers, topic: [u8; 32]) -> Self {
        let (mut urls, at_once) = servers.relays();
        urls.sort_by_cached_key(|url| Sha256::new_with_prefix(topic).chain_update(url).finalize());
        let relay = |url: &str| Relay {
            url: url.to_owned(),
            state: State::Closed,
            since: Instant::START,
            awaited: None,
            failures: 0,
            has_worked: false,
            refusal: None,
            incoming: Budget::default(),
            last_event: String::new(),
        };
        let relays = urls.into_iter().map(relay).collect();
        Self {
            author: Author::new(&topic),
            relays,
            at_once,
            latest: None,
            pending: VecDeque::new(),
        }
    }

    pub fn is_open(&self) -> bool {
        self.relays.iter().any(Relay::is_open)
    }

    pub fn health(&self) -> Health {
        match self.relays.iter().filter(|relay| relay.has_worked).count() {
            0 if self.relays.iter().take(self.at_once).any(|relay| relay.failures == 0) => {
                Health::Trying
            }
            0 => Health::Down(self.relays.iter().find_map(|relay| relay.refusal.clone())),
            count => Health::Works(count),
        }
    }

    /// Opens and closes what is due.
    pub fn tend(&mut self, now: Instant, are_wanted: bool) {
        let (has_others, mut places) = (self.is_open(), if are_wanted { self.at_once } else { 0 });
        for id in (0..self.relays.len()).map(RelayId) {
            if self.relays[id.0].awaited.is_some_and(|since| now - since >= PATIENCE) {
                self.fail(now, id);
            }
            let relay = &mut self.relays[id.0];
            match relay.state {
                State::Closed if places > 0 && now - relay.since >= relay.pause(has_others) => {
                    (relay.state, relay.awaited) = (State::Connecting, Some(now));
                    self.pending.push_back(Pending::Action(Action::Connect(id, relay.url.clone())));
                }
                State::Closed => {}
                _ if places == 0 => self.close(now, id),
                _ => {}
            }
            let relay = &self.relays[id.0];
            places -= usize::from(places > 0 && (relay.failures == 0 || relay.has_worked));
        }
    }

    /// Our connections may be dead without knowing it, as after a change of network.
    pub fn reconnect(&mut self, now: Instant) {
        for id in (0..self.relays.len()).map(RelayId) {
            if self.relays[id.0].state != State::Closed {
                self.close(now, id);
                self.relays[id.0].failures = 1;
            }
        }
    }

    /// Subscribes again where we have, which shows whether the connection still works.
    pub fn renew(&mut self, now: Instant) {
        for (id, relay) in (0..).map(RelayId).zip(&mut self.relays) {
            if relay.state == State::Subscribed && relay.awaited.is_none() {
                relay.awaited = Some(now);
                self.pending
                    .push_back(Pending::Action(Action::Send(id, self.author.subscription())));
            }
        }
    }

    /// Whether we may have missed a call, if this relay opens now.
    pub fn ends_outage(&self, id: RelayId) -> bool {
        self.relays[id.0].failures > 0 && !self.is_open()
    }

    /// Returns the content of a new event, if that is what came.
    pub fn on_report(
        &mut self,
        now: Instant,
        id: RelayId,
        report: Report,
    ) -> Result<Option<String>, DropReason> {
        match report {
            _ if self.relays[id.0].state == State::Closed => {}
            Report::Open => self.on_open(now, id),
            Report::Closed => self.fail(now, id),
            Report::Text(text) => return self.on_text(now, id, &text),
        }
        Ok(None)
    }

    fn on_open(&mut self, now: Instant, id: RelayId) {
        let relay = &mut self.relays[id.0];
        (relay.state, relay.since, relay.awaited) = (State::Subscribing, now, Some(now));
        self.pending.push_back(Pending::Action(Action::Send(id, self.author.subscription())));
        if let Some((_, content)) = self.latest.as_ref().filter(|(at, _)| now - *at < FRESH) {
            self.pending.push_back(Pending::Event(id, content.clone()));
        }
    }

    fn on_text(
        &mut self,
        now: Instant,
        id: RelayId,
        text: &str,
    ) -> Result<Option<String>, DropReason> {
        let relay = &mut self.relays[id.0];
        if !relay.incoming.spend(now, INCOMING, 1) {
            return Err(DropReason::TooFast);
        }
        let said = Some(text).filter(|text| text.len() <= MAX_TEXT_BYTES).and_then(Said::parse);
        match said.ok_or(DropReason::Malformed)? {
            Said::Refused(reason) => {
                relay.refusal = Some(plain_text(&reason, MAX_REASON_CHARS));
                tracing::debug!(url = relay.url, reason = relay.refusal, "a relay refuses us");
                self.fail(now, id);
            }
            Said::Subscribed => {
                (relay.state, relay.awaited) = (State::Subscribed, None);
                (relay.has_worked, relay.refusal) = (true, None);
            }
            Said::Event(content) => {
                let is_new = std::mem::replace(&mut relay.last_event, content.clone()) != content;
                // Some relays keep even ephemeral events for a few minutes.
                if relay.state == State::Subscribed {
                    relay.awaited = None;
                    return Ok(is_new.then_some(content));
                }
            }
            _ if relay.state != State::Subscribed => {}
            Said::Other => relay.awaited = None,
        }
        Ok(None)
    }

    /// At one relay if that is open, and otherwise at all that are.
    pub fn publish(&mut self, now: Instant, only: Option<RelayId>, content: String) {
        let only = only.filter(|id| self.relays[id.0].is_open());
        for (id, relay) in (0..).map(RelayId).zip(&mut self.relays) {
            if relay.is_open() && only.is_none_or(|only| only == id) {
                relay.awaited.get_or_insert(now);
                self.pending.push_back(Pending::Event(id, content.clone()));
            }
        }
        if only.is_none() {
            self.latest = Some((now, content));
        }
    }

    pub fn next_action(&mut self, time: WallTime) -> Option<Action> {
        match self.pending.pop_front()? {
            Pending::Action(action) => Some(action),
            Pending::Event(id, content) => {
                Some(Action::Send(id, self.author.event(time, &content)?))
            }
        }
    }

    fn fail(&mut self, now: Instant, id: RelayId) {
        let relay = &mut self.relays[id.0];
        let was_steady = relay.has_worked && relay.is_open() && now - relay.since >= STEADY;
        relay.failures = if was_steady { 1 } else { relay.failures.saturating_add(1) };
        // Many relays close a connection that is idle, and take the next.
        relay.has_worked = was_steady && relay.refusal.is_none();
        self.close(now, id);
    }

    fn close(&mut self, now: Instant, id: RelayId) {
        let relay = &mut self.relays[id.0];
        (relay.state, relay.since, relay.awaited) = (State::Closed, now, None);
        self.pending.push_back(Pending::Action(Action::Close(id)));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Config;

    #[test]
    fn a_call_that_comes_during_a_renewal_is_heard_and_one_that_was_kept_is_not() {
        let config = Config::new("test").nostr("ws://relay.invalid");
        let (mut relays, now) = (Relays::new(&config.servers, [0; 32]), Instant::START);
        let hear = |relays: &mut Relays, text: &str| {
            relays.on_report(now, RelayId(0), Report::Text(text.into())).unwrap()
        };
        let event = |content| format!(r#"["EVENT","room",{{"content":"{content}"}}]"#);
        relays.tend(now, true);
        relays.on_report(now, RelayId(0), Report::Open).unwrap();
        assert_eq!(hear(&mut relays, &event("kept")), None);
        hear(&mut relays, r#"["EOSE","room"]"#);
        relays.renew(now);
        let heard = ["kept", "call"].map(|content| hear(&mut relays, &event(content)));
        assert_eq!(heard, [None, Some("call".into())]);
    }
}
