//! Walks a bot from one far spot to the next, feeling its way round whatever is between.

use std::f32::consts::TAU;

use hobnob_net::TICKS_PER_SECOND;
use rand::RngExt;
use rand::rngs::StdRng;

use crate::session::{Session, Steer};

/// A goal that is not reached in this long is behind a wall, or in one.
const PATIENCE_TICKS: u32 = 12 * TICKS_PER_SECOND;
/// This many pixels from a goal is near enough.
const NEAR: f32 = 24.0;
/// How long to keep to a random way after being blocked: enough to clear a tree or a house front.
const DETOUR_TICKS: std::ops::Range<u32> = 8..40;
/// Ways tried, evenly round the compass, when the one wanted is blocked.
const WAYS: u8 = 16;

#[derive(Debug, Default)]
pub(super) struct Wander {
    goal: [f32; 2],
    patience: u32,
    detour: [f32; 2],
    detour_ticks: u32,
}

impl Wander {
    /// A way that moves the bot at this tick, unless it is walled in on every side.
    pub fn steer(&mut self, session: &Session, rng: &mut StdRng) -> Steer {
        let place = session.place();
        let to_goal = |[x, y]: [f32; 2]| [x - place.x as f32, y - place.y as f32];
        let [across, down] = to_goal(self.goal);
        if let Some(map) = session.world().map(place.zone)
            && (self.patience == 0 || across.hypot(down) < NEAR)
        {
            let bounds = map.bounds();
            self.goal = [bounds.width, bounds.height].map(|side| rng.random::<f32>() * side as f32);
            self.patience = PATIENCE_TICKS;
        }
        self.patience = self.patience.saturating_sub(1);
        self.detour_ticks = self.detour_ticks.saturating_sub(1);

        let wanted = if self.detour_ticks > 0 { self.detour } else { to_goal(self.goal) };
        if session.can_stroll(wanted) {
            return Steer::Along(wanted);
        }
        let first = rng.random::<f32>() * TAU;
        let angles = (0..WAYS).map(|way| first + f32::from(way) * TAU / f32::from(WAYS));
        let open =
            angles.map(|angle| [angle.cos(), angle.sin()]).find(|&way| session.can_stroll(way));
        self.detour = open.unwrap_or_default();
        self.detour_ticks = rng.random_range(DETOUR_TICKS);
        Steer::Along(self.detour)
    }
}
