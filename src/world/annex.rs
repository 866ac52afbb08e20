//! Games that the town's maps don't lead to: behind a cottage door, or at the easel.
//!
//! An annex changes nothing in the maps: a player who is inside one is seen by all to stand at its door.

use super::Place;
use super::geometry::Rect;

/// A spot of the first map, and the game that is played there.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Annex {
    pub game: &'static str,
    /// What players call the place.
    pub name: &'static str,
    /// Where its players stand. At a door, feet that push up against the wall here go in.
    pub doorstep: Rect,
    /// The middle of the sign over its door. `None` if it has no door.
    pub sign: Option<[f32; 2]>,
}

impl Annex {
    /// A spot on the doorstep.
    pub fn place(&self, seed: u64) -> Place {
        let Rect { x, y, width, height } = self.doorstep;
        Place { zone: 0, x: x + (seed % width as u64) as i32, y: y + height - 1 }
    }
}
