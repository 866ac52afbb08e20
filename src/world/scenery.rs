//! A map's tiles and layers, and the list of pictures that draws any view of them.
//! The window and `hobnob map render` both draw from this list.

use super::geometry::{Point, Rect, Transform, corners};

/// Part of an image, put somewhere on the map.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stamp {
    /// An index into [`World::images`](super::World::images).
    pub image: usize,
    /// The part of that image.
    pub source: Rect,
    /// Where the source's top left, top right, bottom right and bottom left corners land.
    /// Flips, turns and scaling are all in here.
    pub corners: [[f32; 2]; 4],
    /// Multiplies each pixel: RGBA with straight alpha, the layer's opacity included.
    pub tint: [u8; 4],
    /// Players whose `y` is less than this are behind the stamp. It is [`Stamp::GROUND`],
    /// [`Stamp::OVERHEAD`], or the bottom edge of something that stands.
    pub depth: i32,
}

impl Stamp {
    /// The depth of what lies under every player.
    pub const GROUND: i32 = i32::MIN;
    /// The depth of what covers every player.
    pub const OVERHEAD: i32 = i32::MAX;

    /// The pixels that it may touch.
    pub fn bounds(&self) -> Rect {
        Rect::around(&self.corners.map(|[x, y]| [f64::from(x), f64::from(y)]))
    }
}

/// Part of an image.
#[derive(Clone, Copy)]
pub struct Sprite {
    pub image: usize,
    pub source: Rect,
}

impl Sprite {
    pub fn size(&self) -> Point {
        [f64::from(self.source.width), f64::from(self.source.height)]
    }
}

/// An outline: a filled shape if it is closed, or else a line.
#[derive(Clone, Default)]
pub struct Shape {
    pub points: Vec<Point>,
    pub closed: bool,
}

pub struct Tile {
    pub sprite: Sprite,
    /// Each frame of the animation, and when in the loop it ends.
    pub frames: Vec<(Sprite, u64)>,
    /// The tileset's drawing offset.
    pub offset: Point,
    /// The point of a tile object that its position names, as parts of its size.
    pub anchor: Point,
    /// Whether a tile layer scales it to the map's grid.
    pub fits_grid: bool,
    /// Whether scaling keeps its proportions.
    pub keeps_aspect: bool,
    /// Collision shapes, in the tile's own pixels.
    pub shapes: Vec<Shape>,
}

impl Tile {
    pub fn still(sprite: Sprite) -> Self {
        let (frames, shapes) = (Vec::new(), Vec::new());
        let (offset, anchor) = ([0.0; 2], [0.0, 1.0]);
        Self { sprite, frames, offset, anchor, fits_grid: false, keeps_aspect: false, shapes }
    }

    fn sprite_at(&self, millis: u64) -> Sprite {
        let round = self.frames.last().map_or(1, |&(_, end)| end.max(1));
        let frame = self.frames.partition_point(|&(_, end)| end <= millis % round);
        self.frames.get(frame).or(self.frames.first()).map_or(self.sprite, |&(sprite, _)| sprite)
    }

    /// Takes the tile's pixels into a cell of a tile layer, whose bottom left corner is `foot`.
    fn fit_grid(&self, cell: Cell, cell_size: Point, foot: Point) -> Transform {
        self.fit(cell, if self.fits_grid { cell_size } else { self.sprite.size() }, foot)
    }

    /// How many pixels it sticks out of its cell in a tile layer.
    pub fn overhang(&self, cell: Cell, cell_size: Point) -> f64 {
        let placing = self.fit_grid(cell, cell_size, [0.0, cell_size[1]]);
        let beyond = |[x, y]: Point| (-x).max(-y).max(x - cell_size[0]).max(y - cell_size[1]);
        corners(self.sprite.size())
            .map(|own| beyond(placing.apply(own)))
            .into_iter()
            .fold(0.0, f64::max)
    }

    /// Takes the tile's pixels into a box of `size` whose bottom left corner is `foot`.
    pub fn fit(&self, cell: Cell, size: Point, foot: Point) -> Transform {
        let own = self.sprite.size();
        let mut scale = [size[0] / own[0], size[1] / own[1]];
        if self.keeps_aspect {
            scale = [scale[0].min(scale[1]); 2];
        }
        let (mut across, mut down, mut size) = ([scale[0], 0.0], [0.0, scale[1]], size);
        if cell.0 & Cell::DIAGONAL != 0 {
            (across, down, size) = ([0.0, scale[0]], [scale[1], 0.0], [size[1], size[0]]);
        }
        for (axis, flag) in [Cell::HORIZONTAL, Cell::VERTICAL].into_iter().enumerate() {
            if cell.0 & flag != 0 {
                (across[axis], down[axis]) = (-across[axis], -down[axis]);
            }
        }
        let middle = [
            foot[0] + self.offset[0] * scale[0] + size[0] / 2.0,
            foot[1] + self.offset[1] * scale[1] - size[1] / 2.0,
        ];
        let about_middle = Transform { origin: middle, across, down };
        Transform { origin: about_middle.apply([-own[0] / 2.0, -own[1] / 2.0]), across, down }
    }
}

/// Tiled's flip flags, over one more than an index into the map's tiles; 0 is no tile.
#[derive(Clone, Copy, Default)]
pub struct Cell(pub u32);

impl Cell {
    const HORIZONTAL: u32 = 1 << 31;
    const VERTICAL: u32 = 1 << 30;
    const DIAGONAL: u32 = 1 << 29;
    /// The three flips, and a fourth flag that only hexagonal maps use.
    pub const FLAGS: u32 = 0xf << 28;

    pub fn tile(self, tiles: &[Tile]) -> Option<&Tile> {
        tiles.get(self.index()?)
    }

    pub fn index(self) -> Option<usize> {
        ((self.0 & !Self::FLAGS) as usize).checked_sub(1)
    }
}

/// A tile layer.
pub struct Grid {
    /// Where the first cell's top left corner is.
    pub origin: Point,
    pub cell_size: Point,
    pub columns: i32,
    pub rows: i32,
    pub cells: Vec<Cell>,
    /// How many pixels a large or shifted tile may stick out of its cell.
    pub overhang: f64,
    /// Whether columns and rows are drawn last to first.
    pub backwards: [bool; 2],
}

impl Grid {
    /// Visits each tile that may show in `view`, with its place on the map.
    pub fn visit(&self, tiles: &[Tile], view: Rect, visit: &mut dyn FnMut(&Tile, Transform)) {
        let lines = |axis: usize, from: i32, to: i32, count: i32| {
            let line = |pixel: f64| (pixel - self.origin[axis]) / self.cell_size[axis];
            let first = (line(f64::from(from) - self.overhang).floor() as i32).clamp(0, count);
            let end = (line(f64::from(to) + self.overhang).ceil() as i32).clamp(0, count);
            let backwards = self.backwards[axis];
            (first..end).map(move |line| if backwards { first + end - 1 - line } else { line })
        };
        for row in lines(1, view.y, view.bottom(), self.rows) {
            for column in lines(0, view.x, view.right(), self.columns) {
                let cell = self.cells[(row * self.columns + column) as usize];
                if let Some(tile) = cell.tile(tiles) {
                    let foot = [
                        self.origin[0] + f64::from(column) * self.cell_size[0],
                        self.origin[1] + f64::from(row + 1) * self.cell_size[1],
                    ];
                    visit(tile, tile.fit_grid(cell, self.cell_size, foot));
                }
            }
        }
    }
}

/// A tile object.
pub struct Prop {
    pub cell: Cell,
    pub transform: Transform,
    pub bounds: Rect,
    pub opacity: f64,
}

pub enum Content {
    Grid(Grid),
    Props(Vec<Prop>),
}

/// Where a layer is drawn, compared with the players.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Level {
    Ground,
    Standing,
    Overhead,
}

pub struct Layer {
    pub content: Content,
    pub tint: [u8; 4],
    pub level: Level,
}

/// All that is visible of a map.
#[derive(Default)]
pub struct Scenery {
    /// What Tiled would export: the map, widened for layer offsets.
    pub canvas: Rect,
    pub tiles: Vec<Tile>,
    pub layers: Vec<Layer>,
}

impl Scenery {
    pub fn visit(&self, view: Rect, millis: u64, visit: &mut dyn FnMut(Stamp)) {
        for layer in &self.layers {
            let stamp = |tile: &Tile, transform: Transform, bottom: i32| {
                let Sprite { image, source } = tile.sprite_at(millis);
                let corners = corners(tile.sprite.size()).map(|corner| {
                    let [x, y] = transform.apply(corner);
                    [x as f32, y as f32]
                });
                let depth = match layer.level {
                    Level::Ground => Stamp::GROUND,
                    Level::Standing => bottom,
                    Level::Overhead => Stamp::OVERHEAD,
                };
                Stamp { image, source, corners, tint: layer.tint, depth }
            };
            match &layer.content {
                Content::Grid(grid) => grid.visit(&self.tiles, view, &mut |tile, transform| {
                    visit(stamp(tile, transform, Stamp::GROUND));
                }),
                Content::Props(props) => {
                    for prop in props.iter().filter(|prop| prop.bounds.overlap(view).area() > 0) {
                        if let Some(tile) = prop.cell.tile(&self.tiles) {
                            let mut stamp = stamp(tile, prop.transform, prop.bounds.bottom());
                            stamp.tint[3] = (f64::from(stamp.tint[3]) * prop.opacity) as u8;
                            visit(stamp);
                        }
                    }
                }
            }
        }
    }
}
