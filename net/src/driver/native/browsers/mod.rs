//! Takes WebRTC connections from browsers, on the UDP ports on which QUIC listens. A player and a node
//! both have one of these.

mod connection;
mod crypto;
mod ice;
#[cfg(test)]
#[cfg(feature = "node")]
mod tests;

use std::collections::{BTreeMap, BTreeSet};
use std::net::{IpAddr, SocketAddr};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::{Duration, Instant};

use str0m::RtcError;
use str0m::config::{CryptoProvider, DtlsCert};

use self::connection::{Connection, Report};
use super::alarm::Alarm;
use super::guard::household_of;
use super::pace::Pacer;
use super::stun;
use super::transport::{Origin, SharedPort};
use crate::driver::rtc::{Action, Candidate, ConnectionId, Fingerprint, LinkEvent, Links, Signal};
use crate::proto::{Delivery, Output, Rate};
use crate::{DropReason, Identity, PlayerId};

/// Connections that have not proved a key yet: how many, and for how long.
const MAX_HANDSHAKES: usize = 128;
const MAX_HANDSHAKES_PER_HOUSEHOLD: usize = 32;
const HANDSHAKE_TIME: Duration = Duration::from_secs(8);

/// Packets that we send on a stranger's word: answers to STUN, and punches.
const UNASKED: Rate = Rate { per_second: 200, burst: 400 };

/// A timer that str0m sets in the past must not make us spin.
const LEAST_WAIT: Duration = Duration::from_millis(1);

/// After this many packets, the rest of the network's loop gets a turn.
const PACKETS_PER_TURN: usize = 128;

#[derive(Clone, Copy)]
pub(super) struct Limits {
    pub connections: usize,
    pub per_household: usize,
}

struct Entry {
    connection: Connection,
    ufrag: String,
    /// Where its first packet came from.
    first: SocketAddr,
    /// When it is closed, unless it has proved a key by then.
    deadline: Option<Instant>,
    due: Instant,
}

pub(super) struct Browsers {
    port: SharedPort,
    limits: Limits,
    crypto: Arc<CryptoProvider>,
    certificate: DtlsCert,
    fingerprint: Fingerprint,
    links: Links,
    entries: BTreeMap<ConnectionId, Entry>,
    by_ufrag: BTreeMap<String, ConnectionId>,
    by_remote: BTreeMap<SocketAddr, ConnectionId>,
    timers: BTreeSet<(Instant, ConnectionId)>,
    alarm: Alarm,
    opened: u64,
    unasked: Pacer,
}

/// str0m asserts much about its own state, and a stranger's packets steer that. A failure must cost
/// only the one connection.
fn contained<T>(work: impl FnOnce() -> Result<T, RtcError>) -> Option<T> {
    let result = catch_unwind(AssertUnwindSafe(work)).ok()?;
    result.inspect_err(|error| tracing::debug!(%error, "a browser's connection has failed")).ok()
}

impl Browsers {
    pub fn new(identity: &Identity, port: SharedPort, limits: Limits) -> Self {
        let certificate = crypto::certificate(identity);
        let (entries, by_ufrag, by_remote, timers, opened) = Default::default();
        Self {
            port,
            limits,
            crypto: Arc::new(crypto::provider()),
            fingerprint: crypto::fingerprint(&certificate),
            certificate,
            links: Links::new(identity.clone()),
            entries,
            by_ufrag,
            by_remote,
            timers,
            alarm: Alarm::new(),
            opened,
            unasked: Pacer::new(UNASKED),
        }
    }

    pub fn fingerprint(&self) -> Fingerprint {
        self.fingerprint
    }

    pub fn links(&self) -> &Links {
        &self.links
    }

    pub fn remote(&self, id: ConnectionId) -> Option<SocketAddr> {
        Some(self.entries.get(&id)?.first)
    }

    pub fn obey(&mut self, output: &Output) {
        self.links.obey(output);
        self.act();
    }

    pub fn send(&mut self, player: PlayerId, packet: &[u8]) {
        self.links.send(player, Delivery::Reliable, packet);
        self.act();
    }

    pub fn hang_up(&mut self, player: PlayerId) {
        self.obey(&Output::Hangup(player));
    }

    /// Opens our router to the browser that made an offer, and returns the answer that has it dial us.
    pub fn answer(
        &mut self,
        offer: &[u8],
        sockets: &[SocketAddr],
        may_reach: impl Fn(IpAddr) -> bool,
    ) -> Option<Vec<u8>> {
        let Some(Signal::Offer(offer)) = Signal::decode(offer) else {
            self.links.count_drop(DropReason::Malformed);
            return None;
        };
        for to in offer.candidates.iter().filter_map(Candidate::socket) {
            if may_reach(to.ip()) && self.unasked.allows(1) {
                self.port.send(to, &stun::PUNCH);
            }
        }
        let candidates = sockets.iter().copied().map(Candidate::at).take(Candidate::MOST).collect();
        Some(Signal::Listening(offer.ufrag, self.fingerprint, candidates).encode())
    }

    pub fn poll(&mut self, cx: &mut Context<'_>) -> Poll<LinkEvent> {
        for _ in 0..PACKETS_PER_TURN {
            if let Some(event) = self.links.next_event() {
                if let LinkEvent::Up(_, id) = event {
                    self.entries.entry(id).and_modify(|entry| entry.deadline = None);
                }
                return Poll::Ready(event);
            }
            let now = Instant::now();
            match self.timers.first().copied() {
                Some((due, id)) if due <= now => self.wake(id, now),
                _ => {
                    let Some((origin, packet)) = self.port.receive_webrtc(cx) else {
                        self.set_alarm(cx);
                        return Poll::Pending;
                    };
                    self.receive(origin, &packet, now);
                }
            }
            self.act();
        }
        cx.waker().wake_by_ref();
        Poll::Pending
    }

    /// Has the task woken for a timer that a send has set since the last poll.
    pub fn set_alarm(&mut self, cx: &mut Context<'_>) {
        if let Some(&(due, _)) = self.timers.first() {
            self.alarm.wake_by(due.into(), cx);
        }
    }

    fn wake(&mut self, id: ConnectionId, now: Instant) {
        match self.entries.get(&id).and_then(|entry| entry.deadline) {
            Some(deadline) if deadline <= now => self.close(id),
            _ => drop(self.drive(id, |connection| connection.wake(now))),
        }
    }

    fn receive(&mut self, origin: Origin, packet: &[u8], now: Instant) {
        if let Some(reply) = stun::reflection(packet, origin.remote) {
            if self.unasked.allows(1) {
                self.port.reply(origin, &reply);
            }
            return;
        }
        let id = if stun::is_stun(packet) {
            contained(|| Ok(ice::ufrags(packet))).flatten().and_then(|it| self.on_check(it, origin))
        } else {
            self.by_remote.get(&origin.remote).copied()
        };
        if let Some(id) = id {
            self.drive(id, |connection| connection.receive(origin.remote, packet, now));
        }
    }

    /// The connection that an ICE check belongs to. The first check makes it.
    fn on_check(&mut self, ufrags: [String; 2], origin: Origin) -> Option<ConnectionId> {
        let known = self.by_ufrag.get(&ufrags[0]).copied();
        // Or whoever forged a browser's address could take its packets from it.
        if self.by_remote.get(&origin.remote).is_some_and(|&owner| Some(owner) != known) {
            return None;
        }
        let id = known.or_else(|| self.open(ufrags, origin.remote))?;
        self.entries.get_mut(&id)?.connection.add_origin(origin).then_some(())?;
        self.by_remote.insert(origin.remote, id);
        Some(id)
    }

    fn has_room_for(&self, household: IpAddr) -> bool {
        let is_theirs = |entry: &&Entry| household_of(entry.first.ip()) == household;
        let handshakes = self.entries.values().filter(|entry| entry.deadline.is_some());
        self.entries.len() < self.limits.connections
            && handshakes.clone().count() < MAX_HANDSHAKES
            && handshakes.filter(is_theirs).count() < MAX_HANDSHAKES_PER_HOUSEHOLD
            && self.entries.values().filter(is_theirs).count() < self.limits.per_household
    }

    fn open(&mut self, ufrags: [String; 2], first: SocketAddr) -> Option<ConnectionId> {
        if !self.has_room_for(household_of(first.ip())) {
            self.links.count_drop(DropReason::Refused);
            return None;
        }
        let (ufrag, now) = (ufrags[0].clone(), Instant::now());
        let (crypto, certificate) = (self.crypto.clone(), self.certificate.clone());
        let connection = contained(|| Connection::new(ufrags, crypto, certificate, now))?;
        self.opened += 1;
        let (id, deadline) = (ConnectionId(self.opened), Some(now + HANDSHAKE_TIME));
        self.by_ufrag.insert(ufrag.clone(), id);
        self.entries.insert(id, Entry { connection, ufrag, first, deadline, due: now });
        self.drive(id, |_| Ok(id))
    }

    fn act(&mut self) {
        while let Some(action) = self.links.next_action() {
            match action {
                Action::Close(id) => self.close(id),
                Action::Send(id, delivery, message) => {
                    if self.drive(id, |it| it.send(delivery, &message)) == Some(false) {
                        self.links.count_drop(DropReason::QueueFull);
                    }
                }
            }
        }
    }

    /// Makes a change to a connection, and deals with all that follows from it.
    fn drive<T>(
        &mut self,
        id: ConnectionId,
        change: impl FnOnce(&mut Connection) -> Result<T, RtcError>,
    ) -> Option<T> {
        let entry = self.entries.get_mut(&id)?;
        let result = contained(|| change(&mut entry.connection));
        while result.is_some() {
            match contained(|| entry.connection.poll(&self.port)) {
                Some(Report::Open(theirs)) => {
                    self.links.on_open(id, [self.fingerprint, theirs], None)
                }
                Some(Report::Message(channel, bytes)) => self.links.on_message(id, channel, &bytes),
                Some(Report::Idle(until)) => {
                    self.timers.remove(&(entry.due, id));
                    let due = entry.deadline.map_or(until, |deadline| deadline.min(until));
                    entry.due = due.max(Instant::now() + LEAST_WAIT);
                    self.timers.insert((entry.due, id));
                    return result;
                }
                Some(Report::Closed) | None => break,
            }
        }
        self.remove(id);
        None
    }

    fn close(&mut self, id: ConnectionId) {
        self.drive(id, Connection::close);
        self.remove(id);
    }

    fn remove(&mut self, id: ConnectionId) {
        if let Some(Entry { connection, ufrag, due, .. }) = self.entries.remove(&id) {
            self.by_ufrag.remove(&ufrag);
            self.timers.remove(&(due, id));
            for remote in connection.remotes() {
                self.by_remote.remove(&remote);
            }
            self.links.on_closed(id);
        }
    }

    /// Closes every connection, so that the browsers need not time out.
    pub fn close_all(&mut self) {
        Vec::from_iter(self.entries.keys().copied()).into_iter().for_each(|id| self.close(id));
    }
}
