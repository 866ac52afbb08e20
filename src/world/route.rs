//! Finds the way to a place, around walls and through doors.

use pathfinding::prelude::{astar, bfs};

use super::{Door, Map, Place, World};

type Spot = (i32, i32);

/// Pixels between the spots that are tried. Any wall is at least this thick to a player's body, and a gap of
/// one tile is wider.
const STEP: i32 = 6;
/// Enough to search all of the town. On a larger map a walk may end short, at the nearest spot found.
const MAX_SPOTS: u32 = 50_000;
/// How far from a click in a wall we look for ground.
const SNAP: i32 = 64;
/// How many spots ahead a corner may be cut to.
const LOOK_AHEAD: usize = 24;

impl World {
    /// The corners of a walk on this map: to `to` or as near as can be, or else to the door that leads on.
    pub(crate) fn route(&self, from: Place, to: Place) -> Vec<Spot> {
        let Some(map) = self.map(from.zone) else { return Vec::new() };
        let goal = match from.zone == to.zone {
            true => Some((to.x, to.y)),
            false => self.door_toward(from, to.zone).map(|door| door.area.centre()),
        };
        goal.map(|goal| walk(map, (from.x, from.y), goal)).unwrap_or_default()
    }

    fn door_toward(&self, from: Place, zone: u16) -> Option<Door> {
        let doors = |zone: u16| self.map(zone).map(Map::doors).unwrap_or_default().iter();
        let zones =
            bfs(&from.zone, |&at| doors(at).map(|door| door.arrival.zone), |&at| at == zone)?;
        let leading_on = doors(from.zone).filter(|door| Some(&door.arrival.zone) == zones.get(1));
        leading_on.min_by_key(|door| distance(door.area.centre(), (from.x, from.y))).copied()
    }
}

/// In tenths of a pixel, by straight and diagonal steps.
fn distance(a: Spot, b: Spot) -> i32 {
    let (across, down) = ((a.0 - b.0).abs(), (a.1 - b.1).abs());
    10 * across.max(down) + 4 * across.min(down)
}

fn walk(map: &Map, from: Spot, goal: Spot) -> Vec<Spot> {
    let (bounds, step) = (map.bounds(), STEP * map.scale());
    let goal = (goal.0.clamp(0, bounds.width - 1), goal.1.clamp(0, bounds.height - 1));
    // Any other door would take us elsewhere.
    let door = map.door_at(goal.0, goal.1);
    let is_open =
        |(x, y): Spot| map.is_free(x, y) && map.door_at(x, y).is_none_or(|it| Some(it) == door);
    // A walk ends up to a step short of its last corner, so one to a door aims on into the wall.
    let beyond = door.map(|door| door.area.centre());
    let goal = super::walls::outwards(goal, SNAP).find(|&spot| is_open(spot)).unwrap_or(goal);
    let search = |goal: Spot, slack: i32| {
        let (mut nearest, mut left) = (from, MAX_SPOTS);
        let neighbours = |&(x, y): &Spot| {
            nearest = std::cmp::min_by_key(nearest, (x, y), |&spot| distance(spot, goal));
            left = left.saturating_sub(1);
            let ways = [(1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (1, -1), (-1, 1), (-1, -1)];
            let spots = ways
                .into_iter()
                .take(if left == 0 { 0 } else { 8 })
                .map(move |(dx, dy)| (x + dx * step, y + dy * step));
            let open = spots.filter(move |&to| [to, (to.0, y), (x, to.1)].into_iter().all(is_open));
            open.map(move |to| (to, distance((x, y), to)))
        };
        let to_go = |&spot: &Spot| distance(spot, goal);
        let found = astar(&from, neighbours, to_go, |spot| to_go(spot) <= slack);
        found.map(|(spots, _)| spots).ok_or(nearest)
    };
    let spots = match search(goal, 14 * step) {
        Ok(spots) => spots.into_iter().chain([goal]).chain(beyond).collect(),
        Err(nearest) => search(nearest, 0).unwrap_or_default(),
    };
    straightened(&spots, is_open)
}

fn straightened(mut spots: &[Spot], is_open: impl Fn(Spot) -> bool) -> Vec<Spot> {
    let is_clear = |a: Spot, b: Spot| {
        let steps = (b.0 - a.0).abs().max((b.1 - a.1).abs());
        (1..=steps)
            .all(|at| is_open((a.0 + (b.0 - a.0) * at / steps, a.1 + (b.1 - a.1) * at / steps)))
    };
    let mut corners = Vec::new();
    while spots.len() > 1 {
        let furthest = (2..spots.len().min(LOOK_AHEAD)).rfind(|&at| is_clear(spots[0], spots[at]));
        spots = &spots[furthest.unwrap_or(1)..];
        corners.push(spots[0]);
    }
    corners
}
