//! A page's connections, and how each is made: straight to a listener, or by an offer and its answer.

use std::collections::BTreeMap;
use std::time::Duration;

use data_encoding::BASE64_NOPAD;

use super::connection::{self, Connection, Report, Reports};
use super::contacts::{Contact, Contacts};
use crate::driver::rtc::sdp::Role;
use crate::driver::rtc::{
    Action, Candidate, ConnectionId, Description, Fingerprint, LISTENER_UFRAG, Links, Pace, Signal,
    stun_servers,
};
use crate::proto::Instant;
use crate::{DropReason, Identity, PlayerId};

/// Chromium allows a page 500.
const MAX_CONNECTIONS: usize = 256;
const MAX_ATTEMPTS: usize = 48;
/// Native players whose addresses we keep, to dial when we have no link left to signal on.
const MAX_CONTACTS: usize = 64;
/// Chromium counts closed connections too until it has collected them, so it is prompted to this often.
const COLLECT_EVERY: u64 = 64;

/// How long an attempt keeps its place against a new one while it has found no path, and its whole life.
const PATIENCE: Duration = Duration::from_millis(1800);
const LONGEST_ATTEMPT: Duration = Duration::from_secs(10);

/// What IP, UDP, DTLS and SCTP put around a message. A page can't count what really leaves.
const HEADER_BYTES: usize = 93;

/// Which way a signal came, and so which way its answer goes.
#[derive(Clone, Copy)]
pub(super) enum Via {
    Member(PlayerId),
    Node(PlayerId),
    Relays,
}

enum Stage {
    Dialling,
    /// With our ufrag, once the offer is out.
    Offering(Option<String>),
    Answered,
    /// With the offer's ufrag.
    Answering(String, Via),
}

/// A connection that has not proved its key yet.
struct Attempt {
    id: ConnectionId,
    stage: Stage,
    theirs: Option<Fingerprint>,
    began: Instant,
    /// When it last got further.
    moved: Instant,
}

pub(super) struct Dials {
    pub links: Links,
    me: PlayerId,
    reports: Reports,
    contacts: Contacts,
    /// As `HOST:PORT`.
    stun: Vec<String>,
    connections: BTreeMap<ConnectionId, (PlayerId, Connection)>,
    attempts: BTreeMap<PlayerId, Attempt>,
    opened: u64,
    dial_pace: Pace,
    offer_pace: Pace,
    lacks_udp: bool,
}

fn listener(Contact { certificate, sockets }: &Contact) -> Description {
    let ufrag = format!("{LISTENER_UFRAG}{}", BASE64_NOPAD.encode(&rand::random::<[u8; 18]>()));
    let candidates = sockets.iter().copied().map(Candidate::at).collect();
    Description { password: ufrag.clone(), ufrag, certificate: *certificate, candidates }
}

impl Dials {
    pub fn new(
        identity: Identity,
        contacts: Contacts,
        stun: Vec<String>,
        reports: Reports,
    ) -> Self {
        let (connections, attempts, opened, dial_pace, offer_pace, lacks_udp) = Default::default();
        Self {
            me: identity.id(),
            links: Links::new(identity),
            reports,
            contacts,
            stun,
            connections,
            attempts,
            opened,
            dial_pace,
            offer_pace,
            lacks_udp,
        }
    }

    pub fn contacts(&self) -> &Contacts {
        &self.contacts
    }

    /// Makes another try, unless one is under way. Where both ways are open, they take turns.
    pub fn dial(&mut self, now: Instant, to: PlayerId, may_offer: bool) {
        if self.links.contains(to) || self.is_under_way(now, to) {
            return;
        }
        let listener = self.contacts.get(&to).map(listener);
        let has_dialled =
            self.attempts.get(&to).is_some_and(|it| matches!(it.stage, Stage::Dialling));
        let offers =
            may_offer && (has_dialled || listener.is_none()) && self.offer_pace.allows(now, to);
        match listener {
            _ if offers => self.offer(now, to),
            Some(listener) if has_dialled => self.dial_again(now, to, listener),
            Some(listener) if self.dial_pace.allows(now, to) => {
                let theirs = Some(listener.certificate);
                if let Some(connection) = self.begin(now, to, Stage::Dialling, theirs, &[]) {
                    connection.dial(listener);
                }
            }
            _ => {}
        }
    }

    /// Makes an offer, unless there is a link or a try is under way.
    pub fn offer(&mut self, now: Instant, to: PlayerId) {
        if self.links.contains(to) || self.is_under_way(now, to) {
            return;
        }
        let stun = self.stun_servers();
        if let Some(connection) = self.begin(now, to, Stage::Offering(None), None, &stun) {
            connection.offer();
        }
    }

    /// A connection that has found no path serves for the next try too, so a dead listener costs only one.
    fn dial_again(&mut self, now: Instant, to: PlayerId, listener: Description) {
        if let Some(attempt) = self.attempts.get_mut(&to)
            && let Some((_, connection)) = self.connections.get(&attempt.id)
        {
            (attempt.began, attempt.moved) = (now, now);
            self.lacks_udp = connection.lacks_udp();
            connection.dial_again(listener);
        }
    }

    /// Whether the browser gave the last connection that failed no way to use the network.
    pub fn lacks_udp(&self) -> bool {
        self.lacks_udp
    }

    fn is_under_way(&self, now: Instant, to: PlayerId) -> bool {
        self.attempts.get(&to).is_some_and(|attempt| {
            now - attempt.moved < PATIENCE
                || self.connections.get(&attempt.id).is_some_and(|(_, it)| it.has_path())
        })
    }

    /// Every listener answers STUN too.
    fn stun_servers(&self) -> Vec<String> {
        let linked = self.contacts.iter().filter(|(id, _)| self.links.contains(**id));
        let sockets = stun_servers(linked.map(|(_, contact)| &contact.sockets[..]));
        let servers = sockets.iter().map(ToString::to_string).chain(self.stun.iter().cloned());
        servers.map(|at| format!("stun:{at}")).collect()
    }

    fn begin(
        &mut self,
        now: Instant,
        to: PlayerId,
        stage: Stage,
        theirs: Option<Fingerprint>,
        stun: &[String],
    ) -> Option<&Connection> {
        self.attempts.remove(&to).map(|old| self.connections.remove(&old.id));
        if self.attempts.len() >= MAX_ATTEMPTS || self.connections.len() >= MAX_CONNECTIONS {
            return None;
        }
        self.opened += 1;
        if self.opened.is_multiple_of(COLLECT_EVERY) {
            connection::prompt_collection();
        }
        let id = ConnectionId(self.opened);
        let connection = Connection::new(id, stun, self.reports.clone())
            .inspect_err(|error| tracing::debug!(?error, "the browser refuses a connection"))
            .ok()?;
        self.attempts.insert(to, Attempt { id, stage, theirs, began: now, moved: now });
        Some(&self.connections.entry(id).or_insert((to, connection)).1)
    }

    pub fn on_signal(&mut self, now: Instant, from: PlayerId, via: Via, signal: Signal) {
        match signal {
            Signal::Offer(offer) => self.on_offer(now, from, via, offer),
            Signal::Answer(to, answer) => {
                self.on_answer(now, from, &to, answer, Role::Answerer);
            }
            Signal::Listening(to, certificate, candidates) => {
                let sockets = candidates.iter().filter_map(Candidate::socket).collect();
                let contact = Contact { certificate, sockets };
                if self.on_answer(now, from, &to, listener(&contact), Role::Listener).is_some()
                    && (self.contacts.len() < MAX_CONTACTS || self.contacts.contains_key(&from))
                {
                    self.contacts.insert(from, contact);
                }
            }
        }
    }

    fn on_offer(&mut self, now: Instant, from: PlayerId, via: Via, offer: Description) {
        let is_refused = match self.attempts.get(&from).map(|attempt| &attempt.stage) {
            // An offer comes by several ways.
            Some(Stage::Answering(ufrag, _)) => *ufrag == offer.ufrag,
            // Of two offers that cross, the lower ID's is the one.
            Some(_) => self.me < from && self.is_under_way(now, from),
            None => false,
        };
        if !is_refused {
            let (stage, stun) = (Stage::Answering(offer.ufrag.clone(), via), self.stun_servers());
            if let Some(connection) = self.begin(now, from, stage, Some(offer.certificate), &stun) {
                connection.answer(offer);
            }
        }
    }

    /// `None` unless we were waiting for it.
    fn on_answer(
        &mut self,
        now: Instant,
        from: PlayerId,
        ufrag: &str,
        answer: Description,
        role: Role,
    ) -> Option<()> {
        let attempt = self.attempts.get_mut(&from);
        let attempt = attempt
            .filter(|it| matches!(&it.stage, Stage::Offering(Some(ours)) if ours == ufrag))?;
        (attempt.stage, attempt.theirs, attempt.moved) =
            (Stage::Answered, Some(answer.certificate), now);
        self.connections.get(&attempt.id)?.1.take_answer(answer, role);
        Some(())
    }

    /// Returns a signal to send, if that is what follows: to whom, and for an answer, which way.
    pub fn on_report(
        &mut self,
        now: Instant,
        id: ConnectionId,
        report: Report,
    ) -> Option<(PlayerId, Option<Via>, Signal)> {
        let (player, connection) = self.connections.get(&id)?;
        let attempt = self.attempts.get_mut(player).filter(|attempt| attempt.id == id);
        match report {
            Report::Message(channel, bytes) => self.links.on_message(id, channel, &bytes),
            Report::Open => {
                let certificates = [connection.certificate()?, attempt?.theirs?];
                self.links.on_open(id, certificates, Some(*player));
            }
            Report::Closed => self.close(id),
            Report::Described(ours) => {
                let attempt = attempt?;
                (attempt.moved, self.lacks_udp) = (now, connection.lacks_udp());
                return Some(match &attempt.stage {
                    Stage::Answering(ufrag, via) => {
                        (*player, Some(*via), Signal::Answer(ufrag.clone(), ours))
                    }
                    _ => {
                        attempt.stage = Stage::Offering(Some(ours.ufrag.clone()));
                        (*player, None, Signal::Offer(ours))
                    }
                });
            }
        }
        None
    }

    /// The attempt has succeeded. Returns how long it took.
    pub fn on_linked(&mut self, now: Instant, player: PlayerId) -> Option<Duration> {
        self.dial_pace.forget(player);
        self.offer_pace.forget(player);
        self.lacks_udp = false;
        Some(now - self.attempts.remove(&player)?.began)
    }

    /// Does what the links ask for, and returns about how many bytes that has sent.
    pub fn act(&mut self) -> u64 {
        let mut sent = 0;
        while let Some(action) = self.links.next_action() {
            match action {
                Action::Close(id) => self.close(id),
                Action::Send(id, delivery, message) => {
                    if self.connections.get(&id).is_none_or(|(_, it)| it.send(delivery, &message)) {
                        sent += (message.len() + HEADER_BYTES) as u64;
                    } else {
                        self.links.count_drop(DropReason::QueueFull);
                    }
                }
            }
        }
        sent
    }

    fn close(&mut self, id: ConnectionId) {
        self.connections.remove(&id);
        self.attempts.retain(|_, attempt| attempt.id != id);
        self.links.on_closed(id);
    }

    pub fn close_all(&mut self) {
        let all = Vec::from_iter(self.connections.keys().copied());
        all.into_iter().for_each(|id| self.close(id));
    }

    pub fn expire(&mut self, now: Instant) {
        let overdue =
            self.attempts.values().filter(|attempt| now - attempt.began > LONGEST_ATTEMPT);
        let overdue = Vec::from_iter(overdue.map(|attempt| attempt.id));
        overdue.into_iter().for_each(|id| self.close(id));
    }
}
