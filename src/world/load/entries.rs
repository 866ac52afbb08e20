//! Where players start in a map made for WorkAdventure, and where its exits come out.

use std::collections::BTreeMap;

use super::conventions::START;
use super::triggers::{Marker, Purpose, entry_name};
use crate::world::Rect;
use crate::world::limits::SPAWNS;

type Regions = BTreeMap<Purpose, Vec<Rect>>;

/// The tile layers that have any tiles. An exit may name any of them.
#[derive(Default)]
pub struct Entries {
    /// The first few tiles of the lowest layer of each name.
    layers: BTreeMap<String, Vec<Rect>>,
    /// The lowest that is marked as a start.
    start_layer: Option<String>,
}

impl Entries {
    pub fn add_layer(&mut self, name: &str, is_start: bool, tiles: impl Iterator<Item = Rect>) {
        let (name, tiles) = (entry_name(name), Vec::from_iter(tiles.take(SPAWNS)));
        if tiles.is_empty() {
            return;
        }
        if is_start {
            self.start_layer.get_or_insert_with(|| name.clone());
        }
        self.layers.entry(name).or_insert(tiles);
    }

    /// An area comes before a layer of the same name, and that before a tile.
    pub fn named<'a>(&'a self, regions: &'a Regions, name: &str) -> Option<&'a [Rect]> {
        let marked = |marker: Marker| regions.get(&marker.named(name));
        let layer = || marked(Marker::Layer).or(self.layers.get(name));
        Some(marked(Marker::Area).or_else(layer).or_else(|| marked(Marker::Tile))?)
    }

    /// The name of the entry point at which players start.
    pub fn start<'a>(&'a self, regions: &'a Regions) -> Option<&'a str> {
        let any = regions.keys().find_map(|purpose| match purpose {
            Purpose::Entry(_, name) => Some(name.as_str()),
            _ => None,
        });
        let area = regions.contains_key(&Marker::Area.named(START)).then_some(START);
        area.or(self.start_layer.as_deref()).or(any)
    }
}
