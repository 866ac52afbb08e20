//! The pitch, and how the ball rolls on it.

use hobnob_net::{Blend, MatchTime};
use serde::{Deserialize, Serialize};

/// In pixels. The first team defends the goal on the left.
pub const PITCH: Point = [280.0, 160.0];
pub const CENTRE: Point = [PITCH[0] / 2.0, PITCH[1] / 2.0];
/// The radius of the centre circle, which nobody enters before a kick-off.
pub const CIRCLE: f32 = 24.0;
/// From the middle of a goal to its posts.
pub const GOAL_REACH: f32 = 24.0;

/// In pixels and ticks.
pub const KICK: f32 = 5.5;
const FRICTION: f32 = 0.955;
const LEAST_SPEED: f32 = 0.15;
/// The boards push the ball out at least this fast, so that it can't be pinned in a corner.
const LEAST_REBOUND: f32 = 1.5;

pub type Point = [f32; 2];

pub fn way(from: Point, to: Point) -> Point {
    [to[0] - from[0], to[1] - from[1]]
}

pub fn length([x, y]: Point) -> f32 {
    x.hypot(y)
}

/// The same direction at this length, or zero if there is none.
pub fn scaled(way: Point, wanted: f32) -> Point {
    if length(way).is_normal() { way.map(|axis| axis / length(way) * wanted) } else { [0.0; 2] }
}

pub fn is_on_pitch(at: Point) -> bool {
    (0..2).all(|axis| (0.0..=PITCH[axis]).contains(&at[axis]))
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Ball {
    pub at: Point,
    #[serde(rename = "v")]
    pub speed: Point,
    /// The kick-off since which it has been in play.
    #[serde(rename = "from")]
    pub kick_off: MatchTime,
    /// When it went into a goal, where it then lies.
    #[serde(rename = "in")]
    pub scored_at: Option<MatchTime>,
}

impl Blend for Ball {
    fn blend(&self, to: &Self, fraction: f32) -> Self {
        Self { at: self.at.blend(&to.at, fraction), ..*to }
    }
}

impl Ball {
    pub fn on_the_spot(kick_off: MatchTime) -> Self {
        Self { at: CENTRE, speed: [0.0; 2], kick_off, scored_at: None }
    }

    /// Whether the rules can have led to it.
    pub fn is_sound(&self) -> bool {
        is_on_pitch(self.at) && length(self.speed) <= KICK * 2.0
    }

    /// Rolls for a tick. `now` is `None` while goals don't count.
    pub fn rolled(mut self, now: Option<MatchTime>) -> Self {
        self.at = [0, 1].map(|axis| self.at[axis] + self.speed[axis]);
        let is_between_posts = (self.at[1] - CENTRE[1]).abs() < GOAL_REACH;
        if !(0.0..=PITCH[0]).contains(&self.at[0]) && is_between_posts && now.is_some() {
            let at = [self.at[0].clamp(0.0, PITCH[0]), self.at[1]];
            return Self { at, speed: [0.0; 2], scored_at: now, ..self };
        }
        for ((at, speed), side) in self.at.iter_mut().zip(&mut self.speed).zip(PITCH) {
            if !(0.0..=side).contains(at) {
                *speed = speed.abs().max(LEAST_REBOUND).copysign(side / 2.0 - *at);
                *at = at.clamp(0.0, side);
            }
        }
        let friction = if length(self.speed) < LEAST_SPEED { 0.0 } else { FRICTION };
        Self { speed: self.speed.map(|axis| axis * friction), ..self }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_ball_scores_between_the_posts_and_bounces_elsewhere() {
        let now = MatchTime::from_millis(1000);
        let shot = |at, speed| Ball { at, speed, ..Ball::on_the_spot(now) };
        assert_eq!(shot([279.0, 80.0], [5.0, 0.0]).rolled(Some(now)).scored_at, Some(now));
        for (ball, now) in
            [(shot([1.0, 20.0], [-5.0, 0.0]), Some(now)), (shot([1.0, 80.0], [-5.0, 0.0]), None)]
        {
            let ball = ball.rolled(now);
            assert!(ball.scored_at.is_none() && ball.speed[0] > 0.0 && ball.is_sound());
        }
        assert!(
            !shot([f32::NAN, 0.0], [0.0; 2]).is_sound()
                && !shot(CENTRE, [f32::NAN, 0.0]).is_sound()
        );
    }
}
