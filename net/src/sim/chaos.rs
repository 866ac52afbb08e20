//! How a seed picks a room, a network and faults. What lasts for the whole run is something that a
//! room can live with. What it can't live with ends before the calm.

use std::ops::Range;
use std::time::Duration;

use rand::RngExt;
use rand::rngs::StdRng;

use super::faults::{Fault, Plan};
use super::host::Freeze;
use super::network::{Conditions, Resources, Shortage};
use super::{Micros, SECOND};
use crate::LinkConditions;

/// Up to this share of packets lost, a room is known to form.
pub(super) const MOST_LOSS: f64 = 0.3;
/// Ten times a cheap crystal's error.
const MOST_DRIFT_PPM: i64 = 500;
/// Rooms of over 16 have timers of their own.
const LARGE_ROOM: Range<usize> = 17..31;
/// One way, from a LAN to another continent.
const DELAY: Range<Micros> = 1_000..100_000;
const MOST_JITTER: Micros = 30_000;
/// From a Wi-Fi collision to a scan for other access points.
const BURST: Range<Micros> = 10_000..300_000;
const MOST_DISORDER: f64 = 0.1;

/// A player's uplink for each player in the room, and the cores for each ordered pair. Each begins
/// at two or three times what a small room takes.
const AMPLE_KBIT: Range<u32> = 100..400;
const AMPLE_CORES: Range<f64> = 0.006..0.02;
/// From far too little for any room, to enough for a small one.
const SCARCE_KBIT: Range<u32> = 16..400;
const SCARCE_CPU: Range<f64> = 0.002..0.03;

/// Longer than a message waits, and than a player believes that it is still in the room.
const LONG_SLEEP: Range<Micros> = 55 * SECOND..80 * SECOND;

/// What a seed has picked for the whole of a run.
#[derive(Debug)]
pub(super) struct Chaos {
    pub peers: usize,
    pub is_spread: bool,
    pub conditions: Conditions,
    pub resources: Resources,
    pub most_drift_ppm: i64,
    /// The faults begin while the room is still forming.
    pub strikes_early: bool,
}

impl Chaos {
    pub fn none(peers: usize, delay: Duration) -> Self {
        let link = LinkConditions::default().delay(delay);
        Self {
            peers,
            is_spread: false,
            conditions: Conditions { link, ..Conditions::default() },
            resources: Resources::default(),
            most_drift_ppm: 0,
            strikes_early: false,
        }
    }

    /// Giving the `peers` that it would have picked changes nothing else.
    pub fn pick(rng: &mut StdRng, peers: Option<usize>, usual_peers: usize) -> Self {
        let picked_peers = match rng.random_range(0..10) {
            0 => rng.random_range(LARGE_ROOM),
            1..5 => rng.random_range(2..usual_peers),
            _ => usual_peers,
        };
        let peers = peers.unwrap_or(picked_peers);
        let uplink_kbit = rng.random_range(AMPLE_KBIT).saturating_mul(peers as u32);
        let cores = rng.random_range(AMPLE_CORES) * (peers as f64).powi(2);
        Self {
            peers,
            is_spread: rng.random_ratio(1, 3),
            conditions: conditions(rng),
            resources: Resources {
                uplink_kbit: rng.random_ratio(1, 3).then_some(uplink_kbit),
                cores: rng.random_ratio(1, 3).then_some(cores),
            },
            most_drift_ppm: MOST_DRIFT_PPM,
            strikes_early: rng.random(),
        }
    }
}

fn conditions(rng: &mut StdRng) -> Conditions {
    let delay = rng.random_range(DELAY);
    let burst = if rng.random() { rng.random_range(BURST) } else { 0 };
    let mut sometimes = |most: f64| if rng.random() { rng.random_range(0.0..=most) } else { 0.0 };
    let link = LinkConditions::default()
        .delay(Duration::from_micros(delay))
        .jitter(Duration::from_micros(sometimes(delay.min(MOST_JITTER) as f64) as Micros))
        .loss(sometimes(MOST_LOSS));
    Conditions {
        link,
        burst,
        variety: sometimes(1.0),
        relayed: sometimes(1.0).powi(2),
        disorder: sometimes(MOST_DISORDER),
    }
}

/// A run has only some of the kinds, so that one kind does not always mask another. There is no
/// shortage of what the scenario has `given`.
pub(super) fn add_faults(plan: &mut Plan, rng: &mut StdRng, span: Micros, given: Resources) {
    let mut kinds: Vec<_> = (0..11).filter(|_| rng.random_bool(0.6)).collect();
    kinds.retain(|kind| {
        !matches!((kind, given.uplink_kbit, given.cores), (8, Some(_), _) | (9, _, Some(_)))
    });
    let count = span / rng.random_range(SECOND..8 * SECOND) + 1;
    for _ in 0..if kinds.is_empty() { 0 } else { count } {
        let lasts = rng.random_range(SECOND / 5..12 * SECOND);
        let says_goodbye = rng.random();
        let fault = match kinds[rng.random_range(0..kinds.len())] {
            0 => Fault::Replace { says_goodbye, same_key: false, after: lasts / 4 },
            1 => Fault::Replace { says_goodbye, same_key: true, after: lasts / 2 - SECOND / 10 },
            2 => Fault::Pause(Freeze::Stopped, lasts),
            3 => Fault::Pause(Freeze::Suspended, lasts),
            kind @ (4 | 5) => Fault::Split { share: rng.random(), both_ways: kind == 4, lasts },
            6 => Fault::CutOneLink { lasts: lasts * 2 },
            7 => Fault::KillVipInMidReap,
            8 => Fault::Shortage(Shortage::UplinkKbit(rng.random_range(SCARCE_KBIT)), lasts),
            9 => Fault::Shortage(Shortage::CpuShare(rng.random_range(SCARCE_CPU)), lasts),
            _ => Fault::FormApart { count: rng.random_range(1..=3), lasts },
        };
        plan.add(rng.random_range(0..span), fault);
    }
}

/// Returns when the sleeper wakes, or 0 for the many runs that have none.
pub(super) fn add_long_sleep(plan: &mut Plan, rng: &mut StdRng, span: Micros) -> Micros {
    if !rng.random_ratio(1, 20) {
        return 0;
    }
    let (at, lasts) = (rng.random_range(0..span), rng.random_range(LONG_SLEEP));
    plan.add(
        at,
        Fault::Pause(if rng.random() { Freeze::Stopped } else { Freeze::Suspended }, lasts),
    );
    (at + lasts).next_multiple_of(SECOND)
}
