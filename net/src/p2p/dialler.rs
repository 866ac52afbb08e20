//! Tries a player's addresses in order of promise, so that one handshake is usually all it costs.
//! Whether and when to try again is the protocol's business.
//!
//! Only a few players are tried at once, and fewer still while handshakes are slow. Otherwise a
//! crowd that arrives together starts every handshake at once, from both ends, and all time out.

use std::collections::BTreeMap;
use std::time::Duration;

use libp2p::swarm::dial_opts::{DialOpts, PeerCondition};
use tokio::time::Instant;

use super::nap::LONGEST_NAP;
use super::transport::ADDRESSES_PER_DIAL;
use crate::address::{Transport, Way};
use crate::proto::limits::MAX_DIALS;
use crate::{PlayerId, Route};

/// Long enough for QUIC to win on a LAN, and too short to be felt across the internet.
const RELAY_AFTER: Duration = Duration::from_millis(100);

/// Long enough for QUIC to win wherever UDP works. An attempt gives up its place then.
pub(super) const TCP_AFTER: Duration = Duration::from_millis(400);

/// If we are woken this late, a silent peer is more likely waiting for the CPU than unreachable.
const LATE: Duration = LONGEST_NAP.saturating_add(Duration::from_millis(25));

/// The longest that an attempt keeps its place on a busy machine: by then QUIC has given up.
const LONGEST_ATTEMPT: Duration = Duration::from_secs(3);

/// Attempts at once. Each quick one makes room for one more, and slow ones take room away.
const FEWEST_AT_ONCE: usize = 2;
const FIRST_AT_ONCE: usize = 4;
const MOST_AT_ONCE: usize = 32;

/// In a crowd, the pairs that are the other end's to dial wait until links stop coming up for this
/// long, but no longer than the most.
const DEFER: Duration = Duration::from_millis(500);
const DEFER_AT_MOST: Duration = Duration::from_secs(8);

/// How long a program that turned out to be no player is left alone, and how many are remembered.
const FOREIGN_PAUSE: Duration = Duration::from_secs(60);
const MAX_FOREIGN: usize = 4096;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Stage {
    Quic,
    Relay,
    Tcp,
}

impl Stage {
    fn of(way: &Way) -> Self {
        match (way.relay, way.socket.transport) {
            (Some(_), _) => Self::Relay,
            (None, Transport::Quic) => Self::Quic,
            (None, Transport::Tcp) => Self::Tcp,
        }
    }
}

/// One stage of an attempt, for the swarm to carry out.
pub(super) struct Dial {
    player: PlayerId,
    stage: Stage,
    ways: Vec<Way>,
}

impl Dial {
    /// Puts another way in the place of each, or leaves it out.
    pub fn map_ways(self, change: impl FnMut(Way) -> Option<Way>) -> Self {
        Self { ways: self.ways.into_iter().filter_map(change).collect(), ..self }
    }
}

impl From<Dial> for DialOpts {
    fn from(Dial { player, stage, ways }: Dial) -> Self {
        let dial = Self::peer_id(player.to_peer_id())
            .condition(PeerCondition::Always)
            .addresses(ways.into_iter().map(Way::multiaddr).collect());
        match stage {
            // Two players who dial each other from their listening ports get one TCP connection,
            // on which both speak first.
            Stage::Tcp => dial.allocate_new_port().build(),
            Stage::Quic | Stage::Relay => dial.build(),
        }
    }
}

struct Attempt {
    player: PlayerId,
    untried: Vec<Way>,
    began: Instant,
    ends: Instant,
}

impl Attempt {
    fn take(&mut self, stage: Stage) -> Option<Dial> {
        let mut ways: Vec<Way> =
            self.untried.extract_if(.., |way| Stage::of(way) == stage).collect();
        ways.truncate(ADDRESSES_PER_DIAL.get().into());
        (!ways.is_empty()).then_some(Dial { player: self.player, stage, ways })
    }

    fn next_step(&self) -> Instant {
        let has_relay = self.untried.iter().any(|way| way.relay.is_some());
        if has_relay { self.began + RELAY_AFTER } else { self.ends }
    }
}

struct Waiting {
    player: PlayerId,
    ways: Vec<Way>,
    /// When we stop leaving it to the other end.
    deferred_until: Option<Instant>,
}

pub(super) struct Dialler {
    me: PlayerId,
    waiting: Vec<Waiting>,
    attempts: Vec<Attempt>,
    at_once: usize,
    /// How long our QUIC handshakes have been taking.
    handshake: Duration,
    last_link: Instant,
    /// Until when they are left alone.
    foreign: BTreeMap<PlayerId, Instant>,
}

impl Dialler {
    pub fn new(me: PlayerId, now: Instant) -> Self {
        let (waiting, attempts, foreign) = Default::default();
        Self {
            me,
            waiting,
            attempts,
            at_once: FIRST_AT_ONCE,
            handshake: Duration::ZERO,
            last_link: now,
            foreign,
        }
    }

    pub fn dial(&mut self, player: PlayerId, ways: Vec<Way>, now: Instant) {
        if ways.is_empty() || self.foreign.get(&player).is_some_and(|&until| now < until) {
            return;
        }
        // An attempt that is being given more time has no use for a twin.
        let is_held =
            |attempt: &Attempt| attempt.player == player && now > attempt.began + TCP_AFTER;
        if let Some(known) = self.waiting.iter_mut().find(|waiting| waiting.player == player) {
            known.ways = ways;
        } else if self.waiting.len() < MAX_DIALS && !self.attempts.iter().any(is_held) {
            let is_crowd = self.waiting.len() + self.attempts.len() >= FIRST_AT_ONCE;
            let deferred_until = (is_crowd && !self.is_ours(player)).then_some(now + DEFER_AT_MOST);
            self.waiting.push(Waiting { player, ways, deferred_until });
        }
    }

    /// There is a direct link to the player, whoever made it.
    pub fn succeeded(&mut self, player: PlayerId, now: Instant) {
        self.attempts.retain(|attempt| attempt.player != player);
        self.waiting.retain(|waiting| waiting.player != player);
        self.last_link = now;
    }

    /// A QUIC handshake that we began took this long.
    pub fn measure(&mut self, handshake: Duration) {
        self.handshake = (self.handshake + handshake) / 2;
        let at_once = if handshake < TCP_AFTER { self.at_once + 1 } else { self.at_once * 3 / 4 };
        self.at_once = at_once.clamp(FEWEST_AT_ONCE, MOST_AT_ONCE);
    }

    pub fn leave_alone(&mut self, foreign: PlayerId, now: Instant) {
        if self.foreign.len() >= MAX_FOREIGN {
            self.foreign.pop_last();
        }
        self.foreign.insert(foreign, now + FOREIGN_PAUSE);
    }

    pub fn next_chore(&self, now: Instant) -> Option<Instant> {
        let startable = self.waiting.iter().filter(|_| self.attempts.len() < self.at_once);
        let starts = startable.map(|waiting| self.start_of(waiting, now));
        starts.chain(self.attempts.iter().map(Attempt::next_step)).min()
    }

    /// Returns what to dial now. `route` tells of the link to a player, if there is one.
    pub fn do_chores(
        &mut self,
        route: impl Fn(PlayerId) -> Option<Route>,
        now: Instant,
    ) -> Vec<Dial> {
        let mut dials = Vec::new();
        self.attempts.retain_mut(|attempt| {
            if now >= attempt.began + RELAY_AFTER {
                dials
                    .extend(attempt.take(Stage::Relay).filter(|_| route(attempt.player).is_none()));
            }
            if now < attempt.ends {
                return true;
            }
            let is_busy = now >= attempt.ends + LATE || now < attempt.began + 2 * self.handshake;
            if !is_busy {
                self.at_once = MOST_AT_ONCE.min(self.at_once + 1);
            } else if now < attempt.began + LONGEST_ATTEMPT {
                attempt.ends = now + TCP_AFTER;
                return true;
            }
            // Only a success brings a new measure, and the old one must not hold for ever.
            self.handshake /= 2;
            dials.extend(attempt.take(Stage::Tcp));
            false
        });
        while self.attempts.len() < self.at_once
            && let Some(Waiting { player, ways: untried, .. }) = self.next_waiting(now)
        {
            if route(player).is_none() {
                let mut attempt = Attempt { player, untried, began: now, ends: now + TCP_AFTER };
                let first = attempt.take(Stage::Quic).or_else(|| attempt.take(Stage::Tcp));
                dials.extend(first.or_else(|| attempt.take(Stage::Relay)));
                self.attempts.push(attempt);
            }
        }
        dials
    }

    /// Each pair is one end's to dial first, and each player gets about half of its pairs.
    fn is_ours(&self, other: PlayerId) -> bool {
        (self.me.fingerprint() ^ other.fingerprint()).is_multiple_of(2) == (self.me < other)
    }

    fn start_of(&self, waiting: &Waiting, now: Instant) -> Instant {
        let lull = self.last_link + DEFER + self.handshake;
        waiting.deferred_until.map_or(now, |latest| latest.min(lull))
    }

    fn next_waiting(&mut self, now: Instant) -> Option<Waiting> {
        let due = self.waiting.iter().position(|waiting| self.start_of(waiting, now) <= now)?;
        Some(self.waiting.remove(due))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::address::Socket;

    fn crowd(size: u8, now: Instant) -> Dialler {
        let at = "192.0.2.1:4001".parse().unwrap();
        let [quic, tcp] = [Transport::Quic, Transport::Tcp]
            .map(|transport| Way::direct(Socket { at, transport }));
        let circuit = Way { relay: Some(player(255).to_peer_id()), ..quic };
        let mut dialler = Dialler::new(player(254), now);
        (0..size).for_each(|number| dialler.dial(player(number), vec![tcp, circuit, quic], now));
        dialler
    }

    fn player(number: u8) -> PlayerId {
        PlayerId::from_bytes([number; 32])
    }

    /// What is dialled, and when, if nobody answers and each wake is this late.
    fn dialled(mut dialler: Dialler, start: Instant, lateness: Duration) -> Vec<(Duration, Stage)> {
        let (mut now, mut all) = (start, Vec::new());
        loop {
            all.extend(
                dialler.do_chores(|_| None, now).iter().map(|dial| (now - start, dial.stage)),
            );
            let Some(next) = dialler.next_chore(now) else { return all };
            now = next + lateness;
        }
    }

    #[test]
    fn quic_comes_first_then_the_relay_then_tcp() {
        let now = Instant::now();
        let expected =
            [(Duration::ZERO, Stage::Quic), (RELAY_AFTER, Stage::Relay), (TCP_AFTER, Stage::Tcp)];
        assert_eq!(dialled(crowd(1, now), now, Duration::ZERO), expected);
    }

    #[test]
    fn a_link_by_quic_is_the_only_handshake() {
        let now = Instant::now();
        let mut dialler = crowd(1, now);
        assert_eq!(dialler.do_chores(|_| None, now).len(), 1);
        dialler.succeeded(player(0), now);
        assert_eq!(dialler.next_chore(now), None);
    }

    #[test]
    fn while_links_keep_coming_up_half_of_a_crowd_is_left_to_dial_us() {
        let now = Instant::now();
        let (mut dialler, mut dialled) = (crowd(64, now), 0);
        while dialler.next_chore(now) == Some(now) {
            for dial in dialler.do_chores(|_| None, now) {
                dialler.succeeded(dial.player, now);
                dialled += 1;
            }
        }
        assert_eq!(dialled, 32 + FIRST_AT_ONCE / 2);
        assert_eq!(dialler.next_chore(now), Some(now + DEFER));
    }

    #[test]
    fn dead_addresses_are_soon_got_through_but_a_busy_machine_is_spared() {
        let now = Instant::now();
        let begun_in_two_seconds = |lateness| {
            let dials = dialled(crowd(64, now), now, lateness).into_iter();
            dials.filter(|&(at, stage)| stage == Stage::Quic && at < Duration::from_secs(2)).count()
        };
        assert_eq!(begun_in_two_seconds(Duration::ZERO), 64);
        assert_eq!(begun_in_two_seconds(4 * LATE), FIRST_AT_ONCE);
    }
}
