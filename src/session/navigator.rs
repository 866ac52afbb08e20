//! Steers a player along a route, and finds a new one when its end has moved.

use hobnob_net::{PlayerId, TICKS_PER_SECOND};

use super::body::Steer;
use crate::world::{Place, Usable, World};

/// A route is kept until its end has moved this far, and for at least this long: finding one is dear.
const DRIFT: i32 = 16;
const REPLAN_TICKS: u32 = TICKS_PER_SECOND / 2;
/// Ticks without a step after which the way is found afresh, since a corner that was cut can catch, and after
/// which the walk is given up.
const CAUGHT_TICKS: u32 = 2;
const STUCK_TICKS: u32 = 8;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Goal {
    Spot(Place),
    /// To it, and then to use it.
    Thing(Usable),
    /// To its side, and into any game that it is in.
    Player(PlayerId),
}

pub(super) struct Navigator {
    pub goal: Goal,
    /// The corners still to pass, the next one last.
    corners: Vec<(i32, i32)>,
    /// The zone that the route is in, and the place that it leads to.
    planned: Option<(u16, Place)>,
    age: u32,
    last: Place,
    stuck_for: u32,
}

impl Navigator {
    pub fn toward(goal: Goal) -> Self {
        Self {
            goal,
            corners: Vec::new(),
            planned: None,
            age: 0,
            last: Place::default(),
            stuck_for: 0,
        }
    }

    /// `None` once we are there, or as near as we can get.
    pub fn steer(&mut self, world: &World, here: Place, to: Place) -> Option<Steer> {
        self.age += 1;
        if self.stuck_for == CAUGHT_TICKS
            || self.planned.is_none_or(|(zone, end)| {
                zone != here.zone || end.gap_to(to) > DRIFT && self.age >= REPLAN_TICKS
            })
        {
            self.corners = world.route(here, to);
            self.corners.reverse();
            (self.planned, self.age) = (Some((here.zone, to)), 0);
        }
        self.stuck_for =
            if std::mem::replace(&mut self.last, here) == here { self.stuck_for + 1 } else { 0 };
        let is_reached = |&mut (x, y): &mut (i32, i32)| {
            ((x - here.x) as f32).hypot((y - here.y) as f32) < world.stride_at(here)
        };
        while self.corners.pop_if(is_reached).is_some() {}
        let &(x, y) = self.corners.last().filter(|_| self.stuck_for < STUCK_TICKS)?;
        Some(Steer::Toward([x as f32, y as f32]))
    }
}
