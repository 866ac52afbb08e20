//! The faults that a scenario can suffer, and how a seed picks among them.

use std::ops::Range;

use rand::RngExt;
use rand::rngs::StdRng;

use super::Micros;
use super::host::Freeze;
use super::link::Conditions;

const SECOND: Micros = 1_000_000;

/// Each strikes players that are picked when it comes.
#[derive(Debug, Clone, Copy)]
pub(super) enum Fault {
    /// One player goes, and after a while another comes.
    Replace {
        says_goodbye: bool,
        same_key: bool,
        after: Micros,
    },
    Pause(Freeze, Micros),
    /// This share of the room is cut off from the rest.
    Split {
        share: f64,
        both_ways: bool,
        lasts: Micros,
    },
    CutOneLink {
        lasts: Micros,
    },
    /// One player crashes, and the VIP dies when it has told half the room.
    KillVipInMidReap,
}

/// What a scenario is to suffer, and when.
#[derive(Default)]
pub(super) struct Plan(pub Vec<(Micros, Fault)>);

impl Plan {
    /// Players leave at this rate, half of them by crashing, and newcomers take their places.
    pub fn add_churn(&mut self, rng: &mut StdRng, span: Micros, per_second: f64) {
        let count = (per_second * span as f64 / SECOND as f64).round() as usize;
        for _ in 0..count {
            let fault = Fault::Replace { says_goodbye: rng.random(), same_key: false, after: 0 };
            self.0.push((rng.random_range(0..span), fault));
        }
    }

    /// The room is in two halves for the middle third of the time.
    pub fn add_partition(&mut self, span: Micros) {
        self.0.push((span / 3, Fault::Split { share: 0.5, both_ways: true, lasts: span / 3 }));
    }

    /// A run has only some of the kinds, so that one kind does not always mask another.
    pub fn add_chaos(&mut self, rng: &mut StdRng, span: Micros) {
        let kinds: Vec<_> = (0..8).filter(|_| rng.random_bool(0.6)).collect();
        let count = span / rng.random_range(SECOND..8 * SECOND) + 1;
        for _ in (0..count).filter(|_| !kinds.is_empty()) {
            let lasts = rng.random_range(SECOND / 5..12 * SECOND);
            let fault = match kinds[rng.random_range(0..kinds.len())] {
                0 => {
                    Fault::Replace { says_goodbye: rng.random(), same_key: false, after: lasts / 4 }
                }
                1 => Fault::Replace {
                    says_goodbye: rng.random(),
                    same_key: true,
                    after: lasts / 2 - SECOND / 10,
                },
                2 => Fault::Pause(Freeze::Stopped, lasts),
                3 => Fault::Pause(Freeze::Suspended, lasts),
                kind @ (4 | 5) => Fault::Split { share: rng.random(), both_ways: kind == 4, lasts },
                6 => Fault::CutOneLink { lasts: lasts * 2 },
                _ => Fault::KillVipInMidReap,
            };
            self.0.push((rng.random_range(0..span), fault));
        }
    }
}

/// How much faster or slower than true time a clock runs: ten times a cheap crystal's error.
pub(super) const DRIFT_PPM: Range<i64> = -500..500;

/// Up to this share of packets lost, a room is known to form.
pub(super) const MOST_CHAOTIC_LOSS: f64 = 0.3;

pub(super) fn chaotic_conditions(rng: &mut StdRng) -> Conditions {
    let latency = rng.random_range(1_000..100_000);
    let mut sometimes = |most: f64| {
        if rng.random() { rng.random_range(0.0..=most) } else { 0.0 }
    };
    Conditions {
        latency,
        jitter: sometimes(latency.min(30_000) as f64) as Micros,
        loss: sometimes(MOST_CHAOTIC_LOSS),
        disorder: sometimes(0.1),
    }
}
