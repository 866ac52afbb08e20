//! The faults that a scenario can suffer, and when each strikes.

use rand::RngExt;
use rand::rngs::StdRng;

use super::host::Freeze;
use super::network::Shortage;
use super::{Micros, SECOND};

/// Each but `Crash` strikes players that are picked when it comes.
#[derive(Debug, Clone, Copy)]
pub(super) enum Fault {
    /// One player goes, and after a while another comes.
    Replace {
        says_goodbye: bool,
        same_key: bool,
        after: Micros,
    },
    Crash {
        player: usize,
    },
    Pause(Freeze, Micros),
    Shortage(Shortage, Micros),
    /// This share of the room is cut off from the rest.
    Split {
        share: f64,
        both_ways: bool,
        lasts: Micros,
    },
    /// So many leave, and as many newcomers meet each other before they reach the room.
    FormApart {
        count: usize,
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
pub(super) struct Plan(Vec<(Micros, Fault)>);

impl Plan {
    pub fn add(&mut self, after: Micros, fault: Fault) {
        self.0.push((after, fault));
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn faults(&self) -> &[(Micros, Fault)] {
        &self.0
    }

    /// Players leave at this rate, half of them by crashing, and newcomers take their places.
    pub fn add_churn(&mut self, rng: &mut StdRng, span: Micros, per_second: f64) {
        let count = (per_second * span as f64 / SECOND as f64).round() as usize;
        for _ in 0..count {
            let fault = Fault::Replace { says_goodbye: rng.random(), same_key: false, after: 0 };
            self.add(rng.random_range(0..span), fault);
        }
    }

    /// The room is in two halves for the middle third of the time.
    pub fn add_partition(&mut self, span: Micros) {
        self.add(span / 3, Fault::Split { share: 0.5, both_ways: true, lasts: span / 3 });
    }

    pub fn add_crash(&mut self, after: Micros, player: usize) {
        self.add(after, Fault::Crash { player });
    }
}
