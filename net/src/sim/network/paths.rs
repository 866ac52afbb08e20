//! The way from each player to each other: its delay, loss and rate, whether it is cut, and whether
//! it needs a relay. What is particular to a pair comes from a hash, so a large room costs no table.

use std::collections::BTreeMap;

use rand::RngExt;
use rand::rngs::StdRng;

use super::bottleneck::Bottleneck;
use crate::sim::{Micros, micros};
use crate::{LinkConditions, PlayerId, Route};

/// From whom, and to whom.
pub(in crate::sim) type Direction = [PlayerId; 2];

/// A relay is taken to be as far from each player as they are from each other.
const RELAY_LEGS: Micros = 2;

/// What the network does to the paths that have no conditions of their own.
#[derive(Debug, Clone, Copy, Default)]
pub(in crate::sim) struct Conditions {
    pub link: LinkConditions,
    /// A pair's delay, and its loss, are less than `link`'s by up to this share.
    pub variety: f64,
    /// Loss comes in outages of this length. With 0, each packet is lost on its own.
    pub burst: Micros,
    /// The share of pairs that can meet only through a relay.
    pub relayed: f64,
    /// The share of published packets that come twice, and the share that come out of order, as
    /// they do while two connections to a peer overlap.
    pub disorder: f64,
}

/// One direction's conditions, on one route.
#[derive(Debug, Clone, Copy)]
pub(super) struct Path {
    pub delay: Micros,
    pub jitter: Micros,
    loss: f64,
    burst: Micros,
    rate_kbit: Option<u32>,
}

/// Keeps the draws for one pair apart.
#[derive(Clone, Copy)]
enum Draw {
    Delay,
    Loss,
    Relayed,
    Outage,
}

pub(in crate::sim) struct Paths {
    seed: u64,
    conditions: Conditions,
    particular: BTreeMap<Direction, LinkConditions>,
    queues: BTreeMap<Direction, Bottleneck>,
    /// By how many faults.
    cuts: BTreeMap<Direction, u32>,
}

impl Paths {
    pub fn new(seed: u64, conditions: Conditions) -> Self {
        let (particular, queues, cuts) = Default::default();
        Self { seed, conditions, particular, queues, cuts }
    }

    pub fn conditions(&self) -> Conditions {
        self.conditions
    }

    /// Replaces the conditions of every path, particular ones too.
    pub fn set_all(&mut self, conditions: Conditions) {
        self.conditions = conditions;
        self.particular.clear();
    }

    pub fn set(&mut self, direction: Direction, link: LinkConditions) {
        self.particular.insert(direction, link);
    }

    pub fn cut(&mut self, direction: Direction) {
        *self.cuts.entry(direction).or_default() += 1;
    }

    /// Undoes one [`Self::cut`]. Returns whether that was the last.
    pub(super) fn heal(&mut self, direction: Direction) -> bool {
        match self.cuts.get_mut(&direction) {
            Some(1) => self.cuts.remove(&direction).is_some(),
            Some(count) => {
                *count -= 1;
                false
            }
            None => false,
        }
    }

    pub fn first_cut(&self) -> Option<Direction> {
        self.cuts.keys().next().copied()
    }

    pub(super) fn is_cut(&self, direction: Direction) -> bool {
        self.cuts.contains_key(&direction)
    }

    pub(super) fn needs_relay(&self, pair: Direction) -> bool {
        self.draw_for_pair(pair, Draw::Relayed) < self.conditions.relayed
    }

    pub(super) fn path(&self, direction: Direction, route: Route) -> Path {
        let Conditions { link, variety, burst, .. } = self.conditions;
        let (link, variety, burst) = match self.particular.get(&direction) {
            Some(&link) => (link, 0.0, 0),
            None => (link, variety, burst),
        };
        let share = |draw| 1.0 - variety * self.draw_for_pair(direction, draw);
        let (nearness, legs) =
            (share(Draw::Delay), if route == Route::Relay { RELAY_LEGS } else { 1 });
        let scaled = |span| (micros(span) as f64 * nearness) as Micros;
        Path {
            delay: scaled(link.delay) * legs,
            jitter: scaled(link.jitter),
            loss: link.loss * share(Draw::Loss),
            burst,
            rate_kbit: link.rate_kbit,
        }
    }

    /// When a packet that sets out now arrives, unless it is lost.
    pub(super) fn cross(
        &mut self,
        now: Micros,
        direction: Direction,
        route: Route,
        bytes: u64,
        rng: &mut StdRng,
    ) -> Option<Micros> {
        let Path { delay, jitter, loss, burst, rate_kbit } = self.path(direction, route);
        let left = match rate_kbit {
            Some(rate) => self.queues.entry(direction).or_default().pass(now, bytes, rate)?,
            None => now,
        };
        let is_lost = loss > 0.0
            && match burst {
                0 => rng.random_bool(loss),
                _ => self.is_in_outage(left, direction, loss),
            };
        let lateness = if jitter > 0 { rng.random_range(0..=2 * jitter) } else { 0 };
        let arrives = left + (delay + lateness).saturating_sub(jitter);
        (!is_lost && !self.is_cut(direction)).then_some(arrives)
    }

    fn is_in_outage(&self, now: Micros, direction: Direction, loss: f64) -> bool {
        let [from, to] = direction.map(PlayerId::fingerprint);
        let burst = self.conditions.burst;
        let slot = (now + from % burst) / burst;
        self.draw([from, to, slot, Draw::Outage as u64]) < loss
    }

    /// The same both ways.
    fn draw_for_pair(&self, pair: Direction, draw: Draw) -> f64 {
        let [a, b] = pair.map(PlayerId::fingerprint);
        self.draw([a ^ b, draw as u64])
    }

    /// From 0 up to 1, by SplitMix64's mixing function.
    fn draw<const N: usize>(&self, words: [u64; N]) -> f64 {
        let hash = words.into_iter().fold(self.seed, |hash, word| {
            let hash = (hash ^ word).wrapping_add(0x9E37_79B9_7F4A_7C15);
            let hash = (hash ^ hash >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
            let hash = (hash ^ hash >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
            hash ^ hash >> 31
        });
        (hash >> 11) as f64 / (1_u64 << 53) as f64
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use rand::SeedableRng;

    use super::*;
    use crate::Identity;

    fn pairs() -> Vec<Direction> {
        let ids: Vec<_> = (0..40).map(|seed| Identity::from_seed([seed; 32]).id()).collect();
        (0..ids.len())
            .flat_map(|a| (0..a).map(move |b| [a, b]))
            .map(|p| p.map(|at| ids[at]))
            .collect()
    }

    #[test]
    fn each_pair_has_a_delay_of_its_own_and_a_relay_doubles_it() {
        let link = LinkConditions::default().delay(Duration::from_millis(100));
        let paths = Paths::new(1, Conditions { link, variety: 0.5, ..Conditions::default() });
        let delay = |pair, route| paths.path(pair, route).delay;
        let mut delays = Vec::new();
        for [a, b] in pairs() {
            assert_eq!(delay([a, b], Route::Direct) * 2, delay([b, a], Route::Relay));
            delays.push(delay([a, b], Route::Direct));
        }
        delays.sort_unstable();
        assert!((50_000..51_000).contains(&delays[0]), "{}", delays[0]);
        assert!((99_000..=100_000).contains(&delays[delays.len() - 1]));
    }

    #[test]
    fn the_given_share_of_pairs_needs_a_relay() {
        let paths = Paths::new(1, Conditions { relayed: 0.25, ..Conditions::default() });
        let relayed = pairs().into_iter().filter(|&pair| paths.needs_relay(pair)).count();
        assert!((160..230).contains(&relayed), "{relayed} of 780");
    }

    #[test]
    fn bursts_lose_the_same_share_of_packets_but_in_runs() {
        let (pair, link) = (pairs()[0], LinkConditions::default().loss(0.1));
        let [even, bursty] = [0, 100_000].map(|burst| {
            let mut paths = Paths::new(1, Conditions { link, burst, ..Conditions::default() });
            let mut rng = StdRng::seed_from_u64(1);
            let is_lost =
                |at: Micros| paths.cross(at * 10_000, pair, Route::Direct, 1, &mut rng).is_none();
            let fates: Vec<_> = (0..50_000).map(is_lost).collect();
            let lost = fates.iter().filter(|is_lost| **is_lost).count();
            assert!((4500..5500).contains(&lost), "{lost}");
            lost / fates.windows(2).filter(|fates| *fates == [false, true]).count()
        });
        assert!(even == 1 && bursty >= 10, "runs of {even} and {bursty}");
    }
}
