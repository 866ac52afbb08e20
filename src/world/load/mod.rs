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
mod loader;
mod node;
mod object;
mod reader;
mod tree;
mod within;
mod xml;

use std::path::Path;

use image::RgbaImage;

pub use files::Source;

use super::{World, limits, raster};
use draft::Draft;
use loader::Loader;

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

pub fn world(source: Source, path: &Path, games: &[&str]) -> (Report, Result<World, MapError>) {
    let mut loader = Loader::new(source, games);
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
    let mut loader = Loader::new(Source::Disk, &[]);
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
