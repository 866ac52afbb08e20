//! What the tests of sessions, bots and the window share: one town, and players in the simulator.

use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::{Arc, LazyLock};

use hobnob::session::{Avatar, Session};
use hobnob::world::{Activity, Place, WALK_SPEED, Walker, World};
use hobnob_net::sim::Sim;
use hobnob_net::{Config, Room};

pub static TOWN: LazyLock<Arc<World>> = LazyLock::new(|| Arc::new(World::town()));

pub const GAMES: [Activity; 3] = [Activity::Columns, Activity::Duel, Activity::Arcade];

/// A bare room of the town's players, to record whatever a test likes.
pub fn room(sim: &mut Sim, name: &str) -> Room<Avatar> {
    sim.join(Session::configure(Config::new("hobnob").name(name), &TOWN))
}

pub fn session(sim: &mut Sim, name: &str, start: Option<Activity>) -> Session {
    Session::new(room(sim, name), TOWN.clone(), start)
}

pub fn zone_of(game: Activity) -> u16 {
    TOWN.start(game, 0).unwrap().zone
}

/// The way to steer at each tick, to walk from `from` through the door to `zone`.
pub fn route(from: Place, zone: u16) -> Vec<[f32; 2]> {
    // Spots within a step of each other count as one, which keeps the search small.
    let cell = |at: Place| (at.zone, at.x / WALK_SPEED as i32, at.y / WALK_SPEED as i32);
    let mut seen = HashSet::from([cell(from)]);
    let mut came_by: HashMap<Place, (Place, [f32; 2])> = HashMap::new();
    let mut waiting = VecDeque::from([from]);
    while let Some(mut here) = waiting.pop_front() {
        if here.zone == zone {
            let mut ways = Vec::new();
            while here != from {
                let (before, way) = came_by[&here];
                ways.push(way);
                here = before;
            }
            ways.reverse();
            return ways;
        }
        for way in [[0.0, -1.0], [0.0, 1.0], [-1.0, 0.0], [1.0, 0.0]] {
            let mut walker = Walker::new(here);
            walker.step(&TOWN, way, WALK_SPEED);
            let next = walker.place();
            if [from.zone, zone].contains(&next.zone) && seen.insert(cell(next)) {
                came_by.insert(next, (here, way));
                waiting.push_back(next);
            }
        }
    }
    panic!("no way from {from:?} to zone {zone}");
}
