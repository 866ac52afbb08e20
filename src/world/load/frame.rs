//! The size of a map, and where its cells lie.

use super::layers::Style;
use super::node::{Node, caption};
use crate::world::geometry::{Point, Rect};
use crate::world::limits::{MAP_PIXELS, MAP_SIDE};

/// The grid that a map is laid out on.
pub struct Frame {
    pub tiles: Rect,
    pub tile_size: [i32; 2],
    pub backwards: [bool; 2],
}

impl Frame {
    pub fn declared(root: Node) -> Result<Self, String> {
        if let Some(other) = root.get("orientation").filter(|&own| own != "orthogonal") {
            return Err(format!(
                "it is {}, and only orthogonal maps can be played",
                caption(other)
            ));
        }
        // An infinite map's declared size means nothing, and may be zero.
        let side = |name| match root.positive(name) {
            Err(_) if root.flag("infinite") == Some(true) => Ok(1),
            side => side,
        };
        let order = root.get("renderorder").unwrap_or_default();
        Ok(Self {
            tiles: Rect::new(0, 0, side("width")?, side("height")?),
            tile_size: [root.positive("tilewidth")?, root.positive("tileheight")?],
            backwards: [order.starts_with("left"), order.ends_with("up")],
        })
    }

    pub fn size_in_tiles(&self) -> (u32, u32) {
        (self.tiles.width as u32, self.tiles.height as u32)
    }

    pub fn pixels(&self) -> Result<Rect, String> {
        let width = i64::from(self.tiles.width) * i64::from(self.tile_size[0]);
        let height = i64::from(self.tiles.height) * i64::from(self.tile_size[1]);
        check_size(width, height)?;
        Ok(Rect::new(0, 0, width as i32, height as i32))
    }

    /// Where a tile's top left corner is, on a layer in this style.
    pub fn locate(&self, style: Style, column: i32, row: i32) -> Point {
        let tiles = [column - self.tiles.x, row - self.tiles.y];
        [0, 1].map(|axis| {
            style.offset[axis] + f64::from(tiles[axis]) * f64::from(self.tile_size[axis])
        })
    }
}

pub fn check_size(width: i64, height: i64) -> Result<(), String> {
    if width.max(height) > MAP_SIDE.into() || (width * height) as u64 > MAP_PIXELS {
        return Err(format!(
            "it is {width} by {height} pixels, past the limit of {MAP_SIDE} a side and \
             {MAP_PIXELS} in all; split it into maps joined by doors"
        ));
    }
    Ok(())
}
