//! Reads one map file into scenery, walls and markers. Its doors lead nowhere until it is linked.

use std::path::{Path, PathBuf};

use super::layers::{self, Leaf, Style};
use super::node::{Node, caption, quoted};
use super::object::{Form, Object};
use super::reader::{Numbering, Reader, Stock};
use super::{loader::Loader, within::Within};
use crate::world::Map;
use crate::world::geometry::{Point, Rect, Transform, corners};
use crate::world::limits::{Allowance, MAP_PIXELS, MAP_SIDE, TOWNSFOLK};
use crate::world::scenery::{Cell, Content, Grid, Layer, Level, Prop, Scenery, Shape, Tile};
use crate::world::townsfolk::Stroll;
use crate::world::walls::Solids;

pub struct Draft {
    pub path: PathBuf,
    pub map: Map,
    /// Every object, with the pixels that it covers.
    pub markers: Vec<(Object, Rect)>,
}

impl Draft {
    pub fn read(loader: &mut Loader, path: &Path, zone: u16) -> Result<Self, String> {
        Self::build(loader, path, zone).within(path.display())
    }

    fn build(loader: &mut Loader, path: &Path, zone: u16) -> Result<Self, String> {
        let document = loader.files.document(path, "map")?;
        let root = document.root();
        let mut frame = Frame::declared(root)?;
        loader.first_size.get_or_insert(frame.size_in_tiles());
        if root.flag("infinite") != Some(true) {
            frame.pixels()?;
        }
        let leaves = layers::flatten(loader, path, root)?;
        if root.flag("infinite") == Some(true) {
            let filled =
                leaves.iter().fold(Rect::default(), |all, leaf| all.union(leaf.cells.area));
            frame.tiles = if filled.area() > 0 { filled } else { frame.tiles };
            loader.first_size =
                loader.first_size.filter(|_| zone > 0).or(Some(frame.size_in_tiles()));
        }
        let bounds = frame.pixels()?;
        let canvas = leaves.iter().fold(bounds, |canvas, Leaf { style, .. }| {
            let size = [f64::from(bounds.width), f64::from(bounds.height)];
            let shift = Transform::shift(style.offset);
            canvas.union(Rect::around(&corners(size).map(|corner| shift.apply(corner))))
        });
        check_size(canvas.width.into(), canvas.height.into()).within("with its layers' offsets")?;
        loader.map_pixels.spend(bounds.area())?;

        let mut stock = Stock::default();
        let mut reader = Reader { loader, stock: &mut stock, path, depth: 0 };
        let numbering = reader.tilesets(root)?;
        let solids = Solids::new(bounds.width, bounds.height);
        let (markers, strolls) = (Vec::new(), Vec::new());
        let mut builder = Builder { reader, numbering, frame, canvas, solids, markers, strolls };
        let layers = builder.layers(leaves)?;
        let Builder { solids, markers, strolls, .. } = builder;
        let scenery = Scenery { canvas, tiles: stock.tiles, layers };
        let mut painted = 0;
        scenery.visit(canvas, 0, &mut |stamp| painted += stamp.bounds().overlap(canvas).area());
        loader.painted_pixels.spend(painted)?;

        let file_name = path.file_stem().unwrap_or_default().to_string_lossy();
        let map = Map {
            zone,
            name: caption(root.property("name").unwrap_or(&file_name)),
            annexes: &[],
            fixtures: &[],
            game: root.property("game").map(|name| game(loader, path, name)),
            background: root.colour("backgroundcolor")?,
            scenery,
            walls: solids.finish(),
            doors: Vec::new(),
            spawns: Vec::new(),
            strolls,
        };
        Ok(Self { path: path.into(), map, markers })
    }
}

fn game(loader: &mut Loader, path: &Path, name: &str) -> String {
    if !loader.games.iter().any(|known| known.eq_ignore_ascii_case(name)) {
        let known = loader.games.join(", ");
        loader.warn(path, format!("there is no game {}; use one of {known}", quoted(name)));
    }
    name.to_lowercase()
}

/// The grid that a map is laid out on.
struct Frame {
    tiles: Rect,
    tile_size: [i32; 2],
    backwards: [bool; 2],
}

impl Frame {
    fn declared(root: Node) -> Result<Self, String> {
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

    fn size_in_tiles(&self) -> (u32, u32) {
        (self.tiles.width as u32, self.tiles.height as u32)
    }

    fn pixels(&self) -> Result<Rect, String> {
        let width = i64::from(self.tiles.width) * i64::from(self.tile_size[0]);
        let height = i64::from(self.tiles.height) * i64::from(self.tile_size[1]);
        check_size(width, height)?;
        Ok(Rect::new(0, 0, width as i32, height as i32))
    }

    /// Where a tile's top left corner is, on a layer in this style.
    fn locate(&self, style: Style, column: i32, row: i32) -> Point {
        let tiles = [column - self.tiles.x, row - self.tiles.y];
        [0, 1].map(|axis| {
            style.offset[axis] + f64::from(tiles[axis]) * f64::from(self.tile_size[axis])
        })
    }
}

fn check_size(width: i64, height: i64) -> Result<(), String> {
    if width.max(height) > MAP_SIDE.into() || (width * height) as u64 > MAP_PIXELS {
        return Err(format!(
            "it is {width} by {height} pixels, past the limit of {MAP_SIDE} a side and \
             {MAP_PIXELS} in all; split it into maps joined by doors"
        ));
    }
    Ok(())
}

struct Builder<'a, 'files> {
    reader: Reader<'a, 'files>,
    numbering: Numbering,
    frame: Frame,
    canvas: Rect,
    solids: Solids,
    markers: Vec<(Object, Rect)>,
    strolls: Vec<Stroll>,
}

impl Builder<'_, '_> {
    fn layers(&mut self, leaves: Vec<Leaf>) -> Result<Vec<Layer>, String> {
        let mut layers: Vec<Layer> = Vec::new();
        for leaf in leaves {
            let Leaf { node, style, .. } = leaf;
            let content = match node.tag() {
                "layer" => self.tile_layer(leaf).map(Some),
                "imagelayer" => self.image_layer(node, style),
                _ => self.object_layer(node, style).map(Some),
            };
            let Some(content) = content.within(layers::label(node))?.filter(|_| style.visible)
            else {
                continue;
            };
            let level = match (style.above, &content) {
                (Some(true), _) => Level::Overhead,
                (None, Content::Props(_)) => Level::Standing,
                _ => Level::Ground,
            };
            // Whatever Tiled shows under the ground must stay under it.
            for lower in &mut layers {
                if level == Level::Ground && lower.level == Level::Standing {
                    lower.level = Level::Ground;
                }
            }
            layers.push(Layer { content, tint: style.tint, level });
        }
        Ok(layers)
    }

    fn tile_layer(&mut self, Leaf { style, cells, .. }: Leaf) -> Result<Content, String> {
        let cell_size = self.frame.tile_size.map(f64::from);
        let (mut resolved, mut overhang) = (Vec::with_capacity(cells.ids.len()), 0.0_f64);
        let mut last = (0, Cell::default());
        for id in cells.ids {
            if id != last.0 {
                last =
                    (id, self.numbering.cell(id).unwrap_or_else(|| self.reader.missing_tile(id)));
                if let Some(tile) = last.1.tile(&self.reader.stock.tiles) {
                    overhang = overhang.max(tile.overhang(last.1, cell_size));
                }
            }
            resolved.push(last.1);
        }
        let grid = Grid {
            origin: self.frame.locate(style, cells.area.x, cells.area.y),
            cell_size,
            columns: cells.area.width,
            rows: cells.area.height,
            cells: resolved,
            overhang,
            backwards: self.frame.backwards,
        };
        let (work, mut traced) = (&mut self.reader.loader.wall_steps, Ok(()));
        grid.visit(&self.reader.stock.tiles, self.canvas, &mut |tile, placing| {
            if traced.is_ok() {
                traced = add_tile(&mut self.solids, tile, placing, style.solid, work);
            }
        });
        traced.map(|()| Content::Grid(grid))
    }

    /// An image layer is a grid of one large tile.
    fn image_layer(&mut self, node: Node, style: Style) -> Result<Option<Content>, String> {
        let Some(sprite) = self.reader.image_of(node)? else {
            return Ok(None);
        };
        let (cell_size, start) = (sprite.size(), self.frame.locate(style, 0, 0));
        let span = |axis: usize, repeat: &str, from: i32, to: i32| {
            if node.flag(repeat) != Some(true) {
                return (start[axis], 1);
            }
            let first =
                f64::from(from) - (f64::from(from) - start[axis]).rem_euclid(cell_size[axis]);
            (first, ((f64::from(to) - first) / cell_size[axis]).ceil() as i32)
        };
        let (x, columns) = span(0, "repeatx", self.canvas.x, self.canvas.right());
        let (y, rows) = span(1, "repeaty", self.canvas.y, self.canvas.bottom());
        self.reader.loader.cells.spend((columns * rows) as u64)?;
        self.reader.stock.tiles.push(Tile::still(sprite));
        let cells = vec![Cell(self.reader.stock.tiles.len() as u32); (columns * rows) as usize];
        let (origin, overhang, backwards) = ([x, y], 0.0, [false; 2]);
        Ok(Some(Content::Grid(Grid {
            origin,
            cell_size,
            columns,
            rows,
            cells,
            overhang,
            backwards,
        })))
    }

    fn object_layer(&mut self, node: Node, style: Style) -> Result<Content, String> {
        let objects = node.all("object").map(|object| self.reader.object(object, &self.numbering));
        let mut objects = objects.collect::<Result<Vec<_>, _>>()?;
        if node.get("draworder") != Some("index") {
            objects.sort_by(|a, b| a.position[1].total_cmp(&b.position[1]));
        }
        let mut props = Vec::new();
        for object in objects {
            let area = self.place(&object, style, &mut props).within(object.label())?;
            self.markers.push((object, area));
        }
        Ok(Content::Props(props))
    }

    /// Adds an object's picture, walls or stroll, and gives the pixels that it covers.
    fn place(
        &mut self,
        object: &Object,
        style: Style,
        props: &mut Vec<Prop>,
    ) -> Result<Rect, String> {
        let shift = self.frame.locate(style, 0, 0);
        let is_marker = ["door", "spawn", "townsfolk"].iter().any(|class| object.is(class));
        let solid = object.solid.or(style.solid.filter(|_| !is_marker));
        let work = &mut self.reader.loader.wall_steps;
        if let Some(tile) = object.cell.tile(&self.reader.stock.tiles) {
            let transform = object.tile_placing(tile, shift);
            add_tile(&mut self.solids, tile, transform, solid, work)?;
            let bounds = Rect::around(&corners(tile.sprite.size()).map(|own| transform.apply(own)));
            if !object.hidden {
                let opacity = object.opacity.unwrap_or(1.0).min(1.0);
                props.push(Prop { cell: object.cell, transform, bounds, opacity });
            }
            return Ok(bounds);
        }
        let outline = object.outline(shift);
        if solid == Some(true) {
            self.solids.add(&outline, work)?;
        }
        let area = Rect::around(&outline.points);
        if object.is("townsfolk") {
            if self.strolls.len() == TOWNSFOLK {
                return Err(format!("it is past the limit of {TOWNSFOLK} townsfolk"));
            }
            let mut stops: Vec<_> =
                outline.points.iter().map(|&[x, y]| (x as i32, y as i32)).collect();
            match object.form {
                Form::Path(_) if outline.closed => {}
                Form::Path(_) => stops.extend(stops.clone().iter().skip(1).rev().skip(1)),
                _ => stops = vec![area.centre()],
            }
            let line = object.line.clone().unwrap_or_default();
            self.strolls.push(Stroll::new(object.name.clone(), line, stops));
        }
        Ok(area)
    }
}

/// A tile blocks with its own shapes. One that has none blocks whole, if it is marked solid.
fn add_tile(
    solids: &mut Solids,
    tile: &Tile,
    placing: Transform,
    solid: Option<bool>,
    work: &mut Allowance,
) -> Result<(), String> {
    let mut add = |points: &[Point], closed| {
        let points = points.iter().map(|&point| placing.apply(point)).collect();
        solids.add(&Shape { points, closed }, work)
    };
    match solid {
        Some(false) => Ok(()),
        Some(true) if tile.shapes.is_empty() => add(&corners(tile.sprite.size()), true),
        _ => tile.shapes.iter().try_for_each(|shape| add(&shape.points, shape.closed)),
    }
}
