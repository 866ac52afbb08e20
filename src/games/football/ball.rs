//! The ball, which carries the score and the clock with it. So whoever has the true ball has the true
//! score, and a goal by a player who was cut off is lost along with that player's ball.

use std::time::Duration;

use hobnob_net::{Blend, RoomTime};
use serde::{Deserialize, Serialize};

/// In pixels. The first team defends the goal on the left.
pub const PITCH: Point = [280.0, 160.0];
pub const CENTRE: Point = [PITCH[0] / 2.0, PITCH[1] / 2.0];
/// The radius of the centre circle, which nobody enters before a kick-off.
pub const CIRCLE: f32 = 24.0;
/// From the middle of a goal to its posts.
pub const GOAL_REACH: f32 = 24.0;

pub const MATCH: Duration = Duration::from_secs(120);
/// How long the ball lies still before a match and after a goal, and how long the result is shown.
const KICK_OFF: Duration = Duration::from_secs(3);
const RESULT: Duration = Duration::from_secs(8);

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
    pub goals: [u8; 2],
    /// When it may next be kicked.
    #[serde(rename = "from")]
    pub kick_off: RoomTime,
    /// `None` in practice, while a team is empty.
    pub ends: Option<RoomTime>,
}

impl Blend for Ball {
    fn blend(&self, to: &Self, fraction: f32) -> Self {
        Self { at: self.at.blend(&to.at, fraction), ..*to }
    }
}

impl Ball {
    pub const PRACTICE: Self = Self {
        at: CENTRE,
        speed: [0.0; 2],
        goals: [0; 2],
        kick_off: RoomTime::from_millis(0),
        ends: None,
    };

    /// Whether the rules can have led to it.
    pub fn is_sound(&self, now: RoomTime) -> bool {
        is_on_pitch(self.at)
            && length(self.speed) <= KICK * 2.0
            && self.kick_off - now <= KICK_OFF * 2
            && self.ends.is_none_or(|ends| ends - now <= MATCH + KICK_OFF * 2)
    }

    pub fn is_over(&self, now: RoomTime) -> bool {
        self.ends.is_some_and(|ends| now >= ends)
    }

    pub fn is_in_play(&self, now: RoomTime) -> bool {
        now >= self.kick_off && !self.is_over(now)
    }

    /// A fresh ball, if it is time for one.
    pub fn restarted(&self, now: RoomTime, has_two_teams: bool) -> Option<Self> {
        let is_due = self.ends.map_or(has_two_teams, |ends| now - ends >= RESULT);
        let (kick_off, ends) = (now + KICK_OFF, Some(now + KICK_OFF + MATCH));
        is_due.then_some(if has_two_teams {
            Self { kick_off, ends, ..Self::PRACTICE }
        } else {
            Self::PRACTICE
        })
    }

    /// Rolls for a tick. After a goal it is back on the centre spot.
    pub fn rolled(mut self, now: RoomTime) -> Self {
        self.at = [0, 1].map(|axis| self.at[axis] + self.speed[axis]);
        let is_between_posts = (self.at[1] - CENTRE[1]).abs() < GOAL_REACH;
        if !(0.0..=PITCH[0]).contains(&self.at[0]) && is_between_posts && self.is_in_play(now) {
            let scorer = &mut self.goals[usize::from(self.at[0] < 0.0)];
            *scorer = scorer.saturating_add(1);
            return Self { at: CENTRE, speed: [0.0; 2], kick_off: now + KICK_OFF, ..self };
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

    fn at(seconds: u64) -> RoomTime {
        RoomTime::from_millis(seconds * 1000)
    }

    #[test]
    fn a_ball_scores_between_the_posts_and_bounces_elsewhere() {
        let shot = |at, speed| Ball { at, speed, ..Ball::PRACTICE }.rolled(super::tests::at(1));
        assert_eq!(shot([279.0, 80.0], [5.0, 0.0]).goals, [1, 0]);
        assert_eq!(shot([1.0, 80.0], [-5.0, 0.0]).goals, [0, 1]);
        let wide = shot([1.0, 20.0], [-5.0, 0.0]);
        assert!(wide.goals == [0, 0] && wide.speed[0] > 0.0 && wide.is_sound(at(1)));
    }

    #[test]
    fn a_match_needs_two_teams_and_counts_no_goal_after_its_end() {
        assert_eq!(Ball::PRACTICE.restarted(at(10), false), None);
        let ball = Ball::PRACTICE.restarted(at(10), true).unwrap();
        assert_eq!(
            [12, 13, 132, 133].map(|it| ball.is_in_play(at(it))),
            [false, true, true, false]
        );
        let late = Ball { at: [279.0, 80.0], speed: [5.0, 0.0], ..ball }.rolled(at(133));
        assert_eq!(late.goals, [0, 0]);
        assert_eq!([140, 141].map(|it| ball.restarted(at(it), true).is_some()), [false, true]);
    }

    #[test]
    fn a_cheats_ball_is_not_sound() {
        let ball = Ball::PRACTICE;
        for bad in [
            Ball { at: [f32::NAN, 0.0], ..ball },
            Ball { speed: [f32::NAN, 0.0], ..ball },
            Ball { kick_off: at(9999), ..ball },
            Ball { ends: Some(at(9999)), ..ball },
        ] {
            assert!(!bad.is_sound(at(1)), "{bad:?}");
        }
    }
}
