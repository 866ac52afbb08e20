//! The tiles of one map: how they are numbered, and which files they need.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::object::Object;
use crate::world::Rect;
use crate::world::scenery::{Cell, Sprite, Tile};

/// For each tile ID in a tileset, its index in the map's list.
#[derive(Clone, Default)]
pub struct Indices {
    pub by_id: Rc<BTreeMap<u32, usize>>,
    /// What stands for every other ID, if a file is missing.
    pub others: Option<usize>,
}

/// Where a tile comes from.
#[derive(Clone, Default)]
pub struct Origin {
    /// Its image and its tileset, where those are files.
    pub files: Vec<Rc<Path>>,
    /// What is missing or stale. That is an error only if the tile shows.
    pub missing: Option<Rc<str>>,
}

/// A picture, and where it comes from.
pub type Picture = (Sprite, Origin);

/// Stands for a missing picture. It is never drawn.
pub fn blank(width: i32, height: i32) -> Sprite {
    Sprite { image: 0, source: Rect::new(0, 0, width, height) }
}

/// The tiles and templates that one map has drawn on.
#[derive(Default)]
pub struct Stock {
    pub tiles: Vec<Tile>,
    /// For each tile, its own and those of its animation's frames.
    origins: Vec<Vec<Origin>>,
    /// The files that the map can't do without.
    pub used: BTreeSet<Rc<Path>>,
    /// The tiles whose files are among those, and whether they show.
    noted: BTreeSet<(usize, bool)>,
    /// The class and properties that a tile hands down to its objects, by its cell without flags.
    pub traits: BTreeMap<u32, Object>,
    pub templates: BTreeMap<PathBuf, Object>,
    pub tilesets: BTreeMap<PathBuf, Indices>,
}

impl Stock {
    pub fn add(&mut self, tile: Tile, origin: Origin) -> Cell {
        self.tiles.push(tile);
        self.origins.push(vec![origin]);
        Cell(self.tiles.len() as u32)
    }

    /// Has a tile need whatever a frame of its animation does.
    pub fn add_frame_origin(&mut self, index: usize, frame: usize) {
        self.add_origin(index, self.origins[frame][0].clone());
    }

    pub fn add_origin(&mut self, index: usize, origin: Origin) {
        self.origins[index].push(origin);
    }

    /// Fails if the cell shows, and needs a file that is missing.
    pub fn note_use(&mut self, cell: Cell, shows: bool) -> Result<(), String> {
        let Some(index) = cell.index().filter(|&index| self.noted.insert((index, shows))) else {
            return Ok(());
        };
        let origins = &self.origins[index];
        self.used.extend(origins.iter().flat_map(|origin| origin.files.iter().cloned()));
        let missing = origins.iter().find_map(|origin| origin.missing.as_deref());
        missing.filter(|_| shows).map_or(Ok(()), |problem| Err(problem.into()))
    }
}

/// How one file numbers its tiles: its tilesets, by their first global ID.
#[derive(Default)]
pub struct Numbering(pub BTreeMap<u32, Indices>);

impl Numbering {
    /// The cell for a global ID, unless no tileset has such a tile.
    pub fn cell(&self, global: u32) -> Option<Cell> {
        let id = global & !Cell::FLAGS;
        if id == 0 {
            return Some(Cell::default());
        }
        let (first, indices) = self.0.range(..=id).next_back()?;
        let index = indices.by_id.get(&(id - first)).or(indices.others.as_ref())?;
        Some(Cell((*index as u32 + 1) | (global & Cell::FLAGS)))
    }
}
