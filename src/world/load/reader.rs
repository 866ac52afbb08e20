//! Reads the parts of a map that refer to each other: an object may come from a template, which
//! has tilesets, whose tiles have objects for their shapes.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::node::{Node, quoted};
use super::object::{self, Object};
use super::{files, loader::Loader, within::Within};
use crate::world::geometry::{Point, Rect, corners};
use crate::world::limits::TEMPLATE_DEPTH;
use crate::world::scenery::{Cell, Shape, Sprite, Tile};

/// For each tile ID in a tileset, its index in the map's list.
type Indices = Rc<BTreeMap<u32, usize>>;

/// The tiles and templates that one map has drawn on.
#[derive(Default)]
pub struct Stock {
    pub tiles: Vec<Tile>,
    /// The class and properties that a tile hands down to its objects, by its cell without flags.
    pub traits: BTreeMap<u32, Object>,
    pub templates: BTreeMap<PathBuf, Object>,
    tilesets: BTreeMap<PathBuf, Indices>,
}

/// How one file numbers its tiles: its tilesets, by their first global ID.
#[derive(Default)]
pub struct Numbering(BTreeMap<u32, Indices>);

impl Numbering {
    /// The cell for a global ID, unless no tileset has such a tile.
    pub fn cell(&self, global: u32) -> Option<Cell> {
        let id = global & !Cell::FLAGS;
        if id == 0 {
            return Some(Cell::default());
        }
        let (first, indices) = self.0.range(..=id).next_back()?;
        Some(Cell((*indices.get(&(id - first))? as u32 + 1) | (global & Cell::FLAGS)))
    }
}

/// Reads the parts of one file. `depth` counts the templates that led to it.
pub struct Reader<'a, 'files> {
    pub loader: &'a mut Loader<'files>,
    pub stock: &'a mut Stock,
    pub path: &'a Path,
    pub depth: usize,
}

impl Reader<'_, '_> {
    pub fn tilesets(&mut self, owner: Node) -> Result<Numbering, String> {
        let mut numbering = Numbering::default();
        for node in owner.all("tileset") {
            let name = node.get("source").or(node.get("name")).unwrap_or_default();
            let indices = match node.get("source") {
                Some(source) => self.external_tileset(files::resolve(self.path, source)),
                None => self.tileset(node),
            };
            let indices = indices.within(format!("tileset {}", quoted(name)))?;
            numbering.0.insert(node.id("firstgid")?.unwrap_or(1), indices);
        }
        Ok(numbering)
    }

    fn external_tileset(&mut self, path: PathBuf) -> Result<Indices, String> {
        if let Some(known) = self.stock.tilesets.get(&path) {
            return Ok(known.clone());
        }
        let document = self.loader.files.document(&path, "tileset")?;
        let (loader, stock) = (&mut *self.loader, &mut *self.stock);
        let indices =
            Reader { loader, stock, path: &path, depth: self.depth }.tileset(document.root())?;
        self.stock.tilesets.insert(path, indices.clone());
        Ok(indices)
    }

    fn tileset(&mut self, node: Node) -> Result<Indices, String> {
        let mut sprites = self.cut_sheet(node)?;
        for tile in node.all("tile") {
            let id = tile.id("id")?.unwrap_or(0);
            if let Some(sprite) = self.own_image(tile).within(format!("tile {id}"))? {
                sprites.insert(id, sprite);
            }
        }
        let shift = |name| node.child("tileoffset").map_or(Ok(None), |own| own.number(name));
        let offset = [shift("x")?.unwrap_or(0.0), shift("y")?.unwrap_or(0.0)];
        let anchor = anchor(node.get("objectalignment").unwrap_or_default());
        let fits_grid = node.get("tilerendersize") == Some("grid");
        let keeps_aspect = node.get("fillmode") == Some("preserve-aspect-fit");
        let indices: BTreeMap<_, _> =
            sprites.keys().copied().zip(self.stock.tiles.len()..).collect();
        let tile =
            |&sprite| Tile { offset, anchor, fits_grid, keeps_aspect, ..Tile::still(sprite) };
        self.stock.tiles.extend(sprites.values().map(tile));
        for tile in node.all("tile") {
            let id = tile.id("id")?.unwrap_or(0);
            if let Some(&index) = indices.get(&id) {
                self.describe(index, tile, &sprites).within(format!("tile {id}"))?;
            }
        }
        Ok(Rc::new(indices))
    }

    /// Like Tiled, this goes by the image's real size and not by the declared count.
    fn cut_sheet(&mut self, node: Node) -> Result<BTreeMap<u32, Sprite>, String> {
        let Some((image, sheet)) = node.child("image").zip(self.image_of(node)?) else {
            return Ok(BTreeMap::new());
        };
        if image.whole("width")?.is_some_and(|declared| declared != sheet.source.width) {
            let name = quoted(image.get("source").unwrap_or_default());
            let warning = format!("image {name} has changed width; open the tileset in Tiled");
            self.loader.warn(self.path, warning);
        }
        let (width, height) = (node.positive("tilewidth")?, node.positive("tileheight")?);
        let margin = node.whole("margin")?.unwrap_or(0).max(0);
        let spacing = node.whole("spacing")?.unwrap_or(0).max(0);
        let fitting = |all: i32, one: i32| ((all - margin + spacing) / (one + spacing)).max(0);
        let columns = fitting(sheet.source.width, width);
        let count = columns * fitting(sheet.source.height, height);
        self.loader.tiles.spend(count as u64)?;
        let sprite = |id: i32| {
            let x = margin + id % columns * (width + spacing);
            let y = margin + id / columns * (height + spacing);
            (id as u32, Sprite { source: Rect::new(x, y, width, height), ..sheet })
        };
        Ok((0..count).map(sprite).collect())
    }

    pub fn image_of(&mut self, owner: Node) -> Result<Option<Sprite>, String> {
        owner.child("image").map_or(Ok(None), |image| self.loader.files.image(image, self.path))
    }

    fn own_image(&mut self, tile: Node) -> Result<Option<Sprite>, String> {
        let Some(whole) = self.image_of(tile)? else {
            return Ok(None);
        };
        self.loader.tiles.spend(1)?;
        let part = Rect::new(
            tile.whole("x")?.unwrap_or(0),
            tile.whole("y")?.unwrap_or(0),
            tile.whole("width")?.unwrap_or(whole.source.width),
            tile.whole("height")?.unwrap_or(whole.source.height),
        );
        match part.overlap(whole.source) {
            source if source.area() > 0 => Ok(Some(Sprite { source, ..whole })),
            _ => Err("its image rectangle lies outside its image".into()),
        }
    }

    /// Adds a tile's animation, collision shapes, class and properties.
    fn describe(
        &mut self,
        index: usize,
        node: Node,
        sprites: &BTreeMap<u32, Sprite>,
    ) -> Result<(), String> {
        let mut shapes = Vec::new();
        for shape in node.all("objectgroup").flat_map(|group| group.all("object")) {
            let shape = self.object(shape, &Numbering::default())?;
            if shape.solid != Some(false) {
                shapes.push(shape.outline([0.0; 2]));
            }
        }
        let tile = &mut self.stock.tiles[index];
        tile.shapes.extend(shapes);
        if tile.shapes.is_empty() && node.solid() == Some(true) {
            tile.shapes.push(Shape { points: corners(tile.sprite.size()).into(), closed: true });
        }
        for frame in node.all("animation").flat_map(|animation| animation.all("frame")) {
            let id = frame.id("tileid")?.unwrap_or(0);
            let sprite = sprites
                .get(&id)
                .ok_or(format!("its animation shows tile {id}, which is missing"))?;
            let start = tile.frames.last().map_or(0, |&(_, end)| end);
            let end = start + u64::from(frame.id("duration")?.unwrap_or(0));
            // A later frame that takes no time is never shown, and a file can hold millions.
            if end > start || tile.frames.is_empty() {
                tile.frames.push((*sprite, end));
            }
        }
        self.stock.traits.entry(index as u32 + 1).or_default().take_traits(node, self.path);
        Ok(())
    }

    pub fn object(&mut self, node: Node, numbering: &Numbering) -> Result<Object, String> {
        self.read_object(node, numbering).map_err(|problem| {
            let (id, name) = (node.id("id").unwrap_or(None), node.get("name").unwrap_or_default());
            format!("{}: {problem}", object::label(node.class().as_deref(), id, name))
        })
    }

    fn read_object(&mut self, node: Node, numbering: &Numbering) -> Result<Object, String> {
        self.loader.objects.spend(1)?;
        let mut object = match node.get("template") {
            Some(name) => self.template(name).within(format!("template {}", quoted(name)))?,
            None => Object::default(),
        };
        if let Some(global) = node.id("gid")? {
            object.cell = numbering.cell(global).unwrap_or_else(|| self.missing_tile(global));
        }
        if let Some(tile) = self.stock.traits.get(&(object.cell.0 & !Cell::FLAGS)) {
            object.class = object.class.or(tile.class.clone());
            object.map = object.map.or(tile.map.clone());
            object.target = object.target.or(tile.target.clone());
            object.line = object.line.or(tile.line.clone());
        }
        object.take_all(node, self.path)?;
        self.loader.object_bytes.spend(object.weight())?;
        Ok(object)
    }

    /// Tiled opens a map with such tiles, so we do too.
    pub fn missing_tile(&mut self, global: u32) -> Cell {
        let id = global & !Cell::FLAGS;
        self.loader.warn(self.path, format_args!("tile {id} is in no tileset, and is left blank"));
        Cell::default()
    }

    fn template(&mut self, name: &str) -> Result<Object, String> {
        let path = files::resolve(self.path, name);
        if let Some(known) = self.stock.templates.get(&path) {
            return Ok(known.clone());
        }
        if path == self.path || self.depth >= TEMPLATE_DEPTH {
            return Err("it includes itself; detach its object from the template".into());
        }
        let document = self.loader.files.document(&path, "template")?;
        let root = document.root();
        let (loader, stock) = (&mut *self.loader, &mut *self.stock);
        let mut reader = Reader { loader, stock, path: &path, depth: self.depth + 1 };
        let numbering = reader.tilesets(root)?;
        let object =
            reader.read_object(root.child("object").ok_or("it holds no object")?, &numbering)?;
        self.stock.templates.insert(path, object.clone());
        Ok(object)
    }
}

fn anchor(alignment: &str) -> Point {
    match alignment {
        "topleft" => [0.0, 0.0],
        "top" => [0.5, 0.0],
        "topright" => [1.0, 0.0],
        "left" => [0.0, 0.5],
        "center" => [0.5, 0.5],
        "right" => [1.0, 0.5],
        "bottom" => [0.5, 1.0],
        "bottomright" => [1.0, 1.0],
        _ => [0.0, 1.0],
    }
}
