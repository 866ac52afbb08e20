//! Our own figure: how it walks and dances.

use hobnob_net::Pose;

use crate::avatar::Gait;
use crate::world::{Facing, Place, TOP_SPEED, WALK_SPEED, Walker, World};

/// Degrees turned at each tick of the dance.
const DANCE_TURN: u16 = 10;

/// Where a player wants to go.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Steer {
    /// Nowhere.
    #[default]
    Rest,
    /// This way: x to the right and y down, of any length.
    Along([f32; 2]),
    /// To this point of the map, and no further.
    Toward([f32; 2]),
}

/// Where on which map a pose is.
pub fn place_of(pose: Pose) -> Place {
    Place { zone: pose.zone, x: pose.x, y: pose.y }
}

/// The nearest of the four ways to a pose's facing.
pub fn facing_of(pose: Pose) -> Facing {
    Facing::towards(unit(pose.facing)).unwrap_or_default()
}

fn unit(degrees: u16) -> [f32; 2] {
    let (sin, cos) = f32::from(degrees).to_radians().sin_cos();
    [cos, sin]
}

fn degrees(facing: Facing) -> u16 {
    match facing {
        Facing::Right => 0,
        Facing::Down => 90,
        Facing::Left => 180,
        Facing::Up => 270,
    }
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Body {
    walker: Walker,
    gait: Gait,
    /// Degrees. Outside the dance it keeps to the four ways, so that it seldom has to be sent.
    heading: u16,
}

impl Body {
    pub fn new(place: Place) -> Self {
        let walker = Walker::new(place);
        Self { walker, gait: Gait::Still, heading: degrees(walker.facing()) }
    }

    pub fn pose(&self) -> Pose {
        let Place { zone, x, y } = self.walker.place();
        Pose::at(x, y).in_zone(zone).facing(self.heading)
    }

    pub fn gait(&self) -> Gait {
        self.gait
    }

    pub fn toggle_dance(&mut self) {
        self.gait = if self.gait == Gait::Dancing { Gait::Still } else { Gait::Dancing };
    }

    /// Plays one tick, and returns whether that took us through a door.
    pub fn step(&mut self, world: &World, steer: Steer) -> bool {
        let before = self.walker.place();
        let direction = match steer {
            Steer::Rest if self.gait == Gait::Dancing => {
                self.dance(world);
                return false;
            }
            Steer::Rest => [0.0; 2],
            Steer::Along(direction) => direction,
            Steer::Toward([x, y]) => {
                let way = [x - before.x as f32, y - before.y as f32];
                // Nearer than a step, we would overshoot and shake.
                if way[0].hypot(way[1]) < world.stride_at(before) { [0.0; 2] } else { way }
            }
        };
        let took_door = self.walker.step(world, direction, WALK_SPEED);
        self.gait = if self.walker.place() == before { Gait::Still } else { Gait::Walking };
        self.heading = degrees(self.walker.facing());
        took_door
    }

    /// A dancer doesn't steer, so a door is a wall to it.
    fn dance(&mut self, world: &World) {
        let mut moved = self.walker;
        if !moved.step(world, unit(self.heading), TOP_SPEED) {
            self.walker = moved;
        }
        self.heading = (self.heading + DANCE_TURN) % 360;
    }
}
