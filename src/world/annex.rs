//! Games behind doors that the town's maps don't open.
//!
//! The maps are the room's edition, so a change to them would part us from earlier versions. An annex
//! changes nothing in them: a player who is inside one is seen by all to stand at its door.

use super::Place;
use super::geometry::Rect;

/// A door of the first map, and the game behind it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Annex {
    pub game: &'static str,
    /// Feet that push up against the wall here go in.
    pub doorstep: Rect,
    /// What its sign says, and where the middle of that is.
    #[cfg_attr(not(feature = "gui"), allow(dead_code, reason = "only the window draws it"))]
    pub sign: (&'static str, [f32; 2]),
}

impl Annex {
    /// A spot on the doorstep.
    pub fn place(&self, seed: u64) -> Place {
        let Rect { x, y, width, height } = self.doorstep;
        Place { zone: 0, x: x + (seed % width as u64) as i32, y: y + height - 1 }
    }
}
