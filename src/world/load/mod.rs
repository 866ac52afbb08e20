//! Reads Tiled's files into a [`World`]. Nothing in a file is trusted: whatever it declares is
//! weighed against `limits` before it is believed.
//!
//! This is our own reader, not the `tiled` crate. That reads neither JSON nor plain-XML layers and
//! allocates what a file declares, so it would need a second parser in front of it to guard it.
//! Here both syntaxes become one tree of `Node`s, and one body of code reads that.

mod cells;
mod draft;
mod files;
mod fingerprint;
mod json;
mod layers;
mod link;
mod node;
mod object;
mod tileset;
mod tree;
mod xml;

use std::path::Path;

use image::RgbaImage;

pub use files::Source;

use super::limits::{self, Allowance};
use super::{World, raster};
use draft::Draft;
use files::Files;

/// Why a map can't be used. Each problem names its file, and the layer or object in it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}", problems.join("\n"))]
pub struct MapError {
    problems: Vec<String>,
}

impl MapError {
    /// One line for each problem found. There is at least one.
    pub fn problems(&self) -> &[String] {
        &self.problems
    }

    fn new(problems: &[String]) -> Self {
        Self { problems: listed(problems) }
    }
}

/// What [`World::check`] found.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Report {
    /// The first map's width in tiles, or 0 if it couldn't be read that far.
    pub width: u32,
    /// Its height, likewise.
    pub height: u32,
    /// What stops it from being played.
    pub errors: Vec<String>,
    /// What is probably not as its author meant.
    pub warnings: Vec<String>,
}

/// Says where a problem is, from the outside in: `town.tmx: layer "Doors": ...`.
trait Within<T> {
    fn within(self, place: impl std::fmt::Display) -> Result<T, String>;
}

impl<T> Within<T> for Result<T, String> {
    fn within(self, place: impl std::fmt::Display) -> Self {
        self.map_err(|problem| format!("{place}: {problem}"))
    }
}

/// What all the maps of one world share while they load.
struct Loader<'a> {
    files: Files<'a>,
    warnings: Vec<String>,
    /// The size in tiles of the first map, once it is known.
    first_size: Option<(u32, u32)>,
    cells: Allowance,
    layers: Allowance,
    tiles: Allowance,
    objects: Allowance,
    object_bytes: Allowance,
    map_pixels: Allowance,
    painted_pixels: Allowance,
    wall_steps: Allowance,
}

impl<'a> Loader<'a> {
    fn new(source: Source<'a>) -> Self {
        Self {
            files: Files::new(source),
            warnings: Vec::new(),
            first_size: None,
            cells: Allowance::new(limits::CELLS, "cells in all layers"),
            layers: Allowance::new(limits::LAYERS, "layers"),
            tiles: Allowance::new(limits::TILES, "tiles in all tilesets"),
            objects: Allowance::new(limits::OBJECTS, "objects"),
            object_bytes: Allowance::new(limits::OBJECT_BYTES, "bytes in all objects"),
            map_pixels: Allowance::new(limits::WORLD_PIXELS, "pixels in all maps"),
            painted_pixels: Allowance::new(limits::PAINTED_PIXELS, "pixels drawn in all layers"),
            wall_steps: Allowance::new(limits::WALL_STEPS, "steps to trace walls and doors"),
        }
    }

    fn warn(&mut self, file: &Path, warning: impl std::fmt::Display) {
        let warning = format!("{}: {warning}", file.display());
        if self.warnings.len() <= limits::MESSAGES && !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }
}

pub fn world(source: Source, path: &Path) -> (Report, Result<World, MapError>) {
    let mut loader = Loader::new(source);
    let linked = link::follow_doors(&mut loader, path).map_err(|problems| MapError::new(&problems));
    let (width, height) = loader.first_size.unwrap_or_default();
    let errors = linked.as_ref().err().map(|error| error.problems.clone()).unwrap_or_default();
    let warnings = listed(&loader.warnings);
    let report = Report { width, height, errors, warnings: warnings.clone() };
    let world = linked.map(|maps| World {
        fingerprint: fingerprint::of(&maps, &loader.files.image_digests),
        maps,
        images: loader.files.images,
        warnings,
    });
    (report, world)
}

pub fn picture(path: &Path) -> Result<RgbaImage, MapError> {
    let mut loader = Loader::new(Source::Disk);
    let draft = Draft::read(&mut loader, path, 0).map_err(|problem| MapError::new(&[problem]))?;
    Ok(raster::render(&draft.map.scenery, &loader.files.images))
}

/// The first few messages, safe to print: they quote text from files.
fn listed(messages: &[String]) -> Vec<String> {
    let mut list: Vec<_> =
        messages.iter().take(limits::MESSAGES).map(|text| node::printable(text)).collect();
    if messages.len() > limits::MESSAGES {
        list.push("and more".into());
    }
    list
}
