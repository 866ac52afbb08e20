//! Open ground, for games that put players and things on a map.

use std::collections::BTreeSet;

use super::geometry::scatter;
use super::walls::outwards;
use super::{Map, Place};

/// These are in pixels at the usual scale: how far to look for open ground, how far from the start a spot may be, and
/// the gap between those that are tried. Any wall is half that thick to a player's body.
const SNAP: i32 = 96;
const REACH: i32 = 400;
const STEP: i32 = 12;
const MAX_SPOTS: usize = 96;

impl Map {
    /// The nearest place to stand, or else where players start.
    pub fn open_ground_near(&self, x: i32, y: i32) -> Place {
        let from = (x.clamp(0, self.bounds().width - 1), y.clamp(0, self.bounds().height - 1));
        let found = outwards(from, SNAP * self.scale).find(|&(x, y)| self.is_open(x, y));
        found.map_or_else(|| self.spawn(0), |(x, y)| Place { zone: self.zone, x, y })
    }

    /// Where players start, and then some spots with room around them that can be walked to from there.
    pub fn spots_around_the_start(&self) -> Vec<(i32, i32)> {
        let ((_, start), step) = (self.spawns[0], STEP * self.scale);
        let (mut seen, mut waiting, mut roomy) = (BTreeSet::from([start]), vec![start], Vec::new());
        while let Some((x, y)) = waiting.pop() {
            let ways = [(step, 0), (-step, 0), (0, step), (0, -step)].into_iter();
            let open = Vec::from_iter(ways.filter(|(dx, dy)| {
                self.is_open(x + dx / 2, y + dy / 2) && self.is_open(x + dx, y + dy)
            }));
            roomy.extend((open.len() == 4).then_some((x, y)));
            let is_near = |(x, y): &(i32, i32)| {
                (x - start.0).abs().max((y - start.1).abs()) <= REACH * self.scale
            };
            waiting.extend(
                open.into_iter()
                    .map(|(dx, dy)| (x + dx, y + dy))
                    .filter(|spot| is_near(spot) && seen.insert(*spot)),
            );
        }
        roomy.sort_by_cached_key(|&(x, y)| {
            scatter(u64::from(x.cast_unsigned()) << 32 | u64::from(y.cast_unsigned()))
        });
        [start].into_iter().chain(roomy).take(MAX_SPOTS).collect()
    }
}
