//! Tries a player's addresses in order of promise, so that one handshake is usually all it costs.
//! Whether and when to try again is the protocol's business.

use std::collections::BTreeMap;
use std::time::Duration;

use libp2p::Swarm;
use libp2p::swarm::dial_opts::{DialOpts, PeerCondition};
use tokio::time::Instant;

use super::address::{Carrier, Way};
use super::behaviour::Behaviour;
use crate::{PlayerId, Route};

/// Long enough for QUIC to win on a LAN, and too short to be felt across the internet.
const RELAY_AFTER: Duration = Duration::from_millis(100);

/// Long enough for QUIC to win wherever UDP works.
pub(super) const TCP_AFTER: Duration = Duration::from_millis(400);

/// How many of one player's addresses are tried.
const MAX_WAYS: usize = 12;

/// Tries that wait their turn: three for each player of a full room.
const MAX_WAITING: usize = 3 * 4096;

/// How long a program that turned out to be no player is left alone, and how many are remembered.
const FOREIGN_PAUSE: Duration = Duration::from_secs(60);
const MAX_FOREIGN: usize = 4096;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Stage {
    Quic,
    Relay,
    Tcp,
}

impl Stage {
    fn of(way: Way) -> Self {
        match (way.relay, way.socket.carrier) {
            (Some(_), _) => Self::Relay,
            (None, Carrier::Quic) => Self::Quic,
            (None, Carrier::Tcp) => Self::Tcp,
        }
    }
}

#[derive(Default)]
pub(super) struct Dialler {
    waiting: BTreeMap<(Instant, PlayerId, Stage), Vec<Way>>,
    /// Until when they are left alone.
    foreign: BTreeMap<PlayerId, Instant>,
}

impl Dialler {
    pub fn dial(&mut self, player: PlayerId, ways: &[Way], now: Instant) {
        let is_foreign = self.foreign.get(&player).is_some_and(|&until| now < until);
        if is_foreign || self.waiting.len() >= MAX_WAITING {
            return;
        }
        let ways = &ways[..ways.len().min(MAX_WAYS)];
        let has_quic = ways.iter().any(|&way| Stage::of(way) == Stage::Quic);
        for &way in ways {
            let stage = Stage::of(way);
            let wait = match stage {
                Stage::Relay if has_quic => RELAY_AFTER,
                Stage::Tcp if has_quic => TCP_AFTER,
                _ => Duration::ZERO,
            };
            self.waiting.entry((now + wait, player, stage)).or_default().push(way);
        }
    }

    pub fn leave_alone(&mut self, foreign: PlayerId, now: Instant) {
        if self.foreign.len() >= MAX_FOREIGN {
            self.foreign.pop_last();
        }
        self.foreign.insert(foreign, now + FOREIGN_PAUSE);
    }

    pub fn next_chore(&self) -> Option<Instant> {
        self.waiting.first_key_value().map(|(&(at, ..), _)| at)
    }

    pub fn do_chores(&mut self, swarm: &mut Swarm<Behaviour>, now: Instant) {
        while let Some(due) = self.waiting.first_entry().filter(|first| first.key().0 <= now) {
            let ((_, player, stage), ways) = due.remove_entry();
            match (swarm.behaviour_mut().links().route(player), stage) {
                (Some(Route::Direct), _) | (Some(_), Stage::Relay) => continue,
                _ => {}
            }
            let mut dial = DialOpts::peer_id(player.to_peer_id())
                .condition(PeerCondition::Always)
                .addresses(ways.into_iter().map(Way::multiaddr).collect());
            if stage == Stage::Tcp {
                // Two players who dial each other from their listening ports get one TCP
                // connection, on which both speak first.
                dial = dial.allocate_new_port();
            }
            if let Err(error) = swarm.dial(dial.build()) {
                tracing::debug!(%player, %error, "can't dial");
            }
        }
    }
}
