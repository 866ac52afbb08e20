//! Walks a bot straight on until it is blocked or bored. Bots that walked from one spot to another
//! would all cross the middle of the map, and crowd there.

use std::f32::consts::TAU;
use std::ops::Range;

use hobnob_net::TICKS_PER_SECOND;
use rand::RngExt;
use rand::rngs::StdRng;

use crate::session::{Session, Steer};

/// How long one way is kept to, if nothing is in it.
const PATIENCE_TICKS: Range<u32> = TICKS_PER_SECOND..6 * TICKS_PER_SECOND;
/// Ways tried, evenly round the compass, when a new one is needed.
const WAYS: u8 = 16;

#[derive(Debug, Default)]
pub(super) struct Wander {
    way: [f32; 2],
    patience: u32,
}

impl Wander {
    /// A way that moves the bot at this tick, unless it is walled in on every side.
    pub fn steer(&mut self, session: &Session, rng: &mut StdRng) -> Steer {
        if self.patience == 0 || !session.can_stroll(self.way) {
            let first = rng.random::<f32>() * TAU;
            let angles = (0..WAYS).map(|way| first + f32::from(way) * TAU / f32::from(WAYS));
            let mut ways = angles.map(|angle| [angle.cos(), angle.sin()]);
            self.way = ways.find(|&way| session.can_stroll(way)).unwrap_or_default();
            self.patience = rng.random_range(PATIENCE_TICKS);
        }
        self.patience -= 1;
        Steer::Along(self.way)
    }
}
