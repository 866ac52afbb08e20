//! Where a player really was, and when: the truth that delay is measured against.

use std::sync::OnceLock;
use std::time::Instant;

use hobnob_net::Pose;

/// Ten minutes, which is longer than any trial.
const MAX_TICKS: usize = 18_000;
/// A drawn position is looked for within this many ticks of the frame last shown. Further off, the
/// walk may well have crossed itself.
const NEARBY_TICKS: u32 = 10;

/// By tick.
pub struct Trail(Vec<OnceLock<(Instant, Pose)>>);

impl Trail {
    pub fn new() -> Self {
        Self(vec![OnceLock::new(); MAX_TICKS])
    }

    pub fn add(&self, tick: u32, at: Instant, pose: Pose) {
        self.0[tick as usize].get_or_init(|| (at, pose));
    }

    pub fn get(&self, tick: u32) -> Option<(Instant, Pose)> {
        self.0.get(tick as usize)?.get().copied()
    }

    /// When it came nearest to `point`, if it moved evenly from each recorded frame to the next.
    pub fn passed(&self, point: [f32; 2], shown_tick: u32) -> Option<Instant> {
        let ticks = shown_tick.saturating_sub(NEARBY_TICKS)..shown_tick + NEARBY_TICKS;
        let passes = ticks.filter_map(|tick| {
            let ((left, from), (arrived, to)) = (self.get(tick)?, self.get(tick + 1)?);
            let (fraction, miss) = nearest_on_step(point, from, to)?;
            Some((miss, left + (arrived - left).mul_f32(fraction)))
        });
        passes.min_by(|(one, _), (other, _)| one.total_cmp(other)).map(|(_, at)| at)
    }
}

/// How far along a step its nearest point to `point` is, and by how many pixels that misses.
fn nearest_on_step(point: [f32; 2], from: Pose, to: Pose) -> Option<(f32, f32)> {
    let step = [(to.x - from.x) as f32, (to.y - from.y) as f32];
    let offset = [point[0] - from.x as f32, point[1] - from.y as f32];
    let along_step = |vector: [f32; 2]| vector[0] * step[0] + vector[1] * step[1];
    let fraction =
        (step != [0.0; 2]).then(|| along_step(offset) / along_step(step))?.clamp(0.0, 1.0);
    Some((fraction, (offset[0] - fraction * step[0]).hypot(offset[1] - fraction * step[1])))
}
