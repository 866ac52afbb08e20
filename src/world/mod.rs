//! The places that players walk in: Tiled maps, their walls and doors, and how they look.
//! Nothing here knows of the network or the window. All positions are in map pixels.

mod fixture;
mod geometry;
mod ground;
mod limits;
mod load;
mod look;
mod map;
pub(crate) mod outfit;
mod place;
mod raster;
mod referee;
mod route;
mod scenery;
mod survey;
mod talk;
#[cfg(test)]
pub(crate) mod tests;
mod town;
mod townsfolk;
mod walker;
mod walls;

use hobnob_net::msg;

pub(crate) use fixture::{Fixture, FixtureId, FixtureKind, Usable};
pub(crate) use geometry::Rect;
pub(crate) use image::RgbaImage;
pub(crate) use limits::BUNDLE_BYTES;
pub use load::MapError;
pub(crate) use load::{Bundle, Report, Source};
pub(crate) use look::{Facing, Look};
pub(crate) use map::{Door, Map, SCRIPT_HEADER};
pub(crate) use outfit::Outfit;
pub(crate) use place::Place;
pub(crate) use referee::{Foul, Move, check_move};
pub(crate) use scenery::Stamp;
pub(crate) use survey::Survey;
pub(crate) use talk::{TalkArea, TalkKind};
pub(crate) use walker::{TOP_SPEED, WALK_SPEED, Walker};

/// A map, and every map that its doors lead to.
pub struct World {
    /// Never empty.
    maps: Vec<Map>,
    images: Vec<RgbaImage>,
    fingerprint: u64,
    warnings: Vec<String>,
    bundle: Option<Bundle>,
    is_town: bool,
}

impl World {
    /// The built-in town. This reads it afresh, so call it once and share the result.
    pub fn town() -> Self {
        let town = Self::from_files(town::FIRST_MAP, town::FILES);
        Self { is_town: true, ..town.expect("the tests load the built-in town") }
    }

    pub(crate) fn is_town(&self) -> bool {
        self.is_town
    }

    /// What guests are sent, if anything.
    pub(crate) fn bundle(&self) -> Option<&Bundle> {
        self.bundle.as_ref()
    }

    /// The greatest of its maps' scales.
    pub(crate) fn scale(&self) -> i32 {
        self.maps.iter().map(Map::scale).fold(1, i32::max)
    }

    /// Pixels a tick, at a walk.
    pub(crate) fn stride_at(&self, place: Place) -> f32 {
        WALK_SPEED * self.map(place.zone).map_or(1, Map::scale) as f32
    }

    /// Equal for worlds that look and play the same, wherever and however their files were saved.
    pub(crate) fn fingerprint(&self) -> u64 {
        self.fingerprint
    }

    /// What loaded, but is probably not what the map's author meant.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Every map, in zone order. There is at least one.
    #[doc(hidden)]
    pub fn maps(&self) -> &[Map] {
        &self.maps
    }

    /// The map of a zone, if there is such a zone.
    pub(crate) fn map(&self, zone: u16) -> Option<&Map> {
        self.maps.get(usize::from(zone))
    }

    /// The images that [`Stamp::image`] counts in, with straight alpha.
    pub(crate) fn images(&self) -> &[RgbaImage] {
        &self.images
    }

    /// A free spot in the first map's spawn area. Different seeds give different spots.
    #[doc(hidden)]
    pub fn spawn(&self, seed: u64) -> Place {
        self.maps[0].spawn(seed)
    }

    /// Where to begin at the game of this name, if any map or fixture has it.
    pub(crate) fn start(&self, game: &str, seed: u64) -> Option<Place> {
        match self.host_of(game) {
            Some(map) => Some(map.spawn(seed)),
            None => self.place_at(self.fixture_of(game)?, seed),
        }
    }

    /// The first map that hosts the game of this name.
    fn host_of(&self, game: &str) -> Option<&Map> {
        self.maps.iter().find(|map| map.game().is_some_and(|own| own.eq_ignore_ascii_case(game)))
    }

    /// A word for where a place is: its map's name, or on a large first map a point of the compass.
    fn district(&self, place: Place) -> &str {
        /// A map that is no larger needs no directions.
        const SMALL: i32 = 800;
        let Some(map) = self.map(place.zone) else { return "" };
        let Rect { width, height, .. } = map.bounds();
        if place.zone != 0 || width.max(height) <= SMALL {
            return map.name();
        }
        let middle = map.middle.as_deref().unwrap_or(msg!("Middle"));
        let names = [
            [msg!("North-west"), msg!("North"), msg!("North-east")],
            [msg!("West"), middle, msg!("East")],
            [msg!("South-west"), msg!("South"), msg!("South-east")],
        ];
        let third = |at: i32, whole: i32| (at.clamp(0, whole - 1) * 3 / whole) as usize;
        names[third(place.y, height)][third(place.x, width)]
    }

    /// All that a player can read in it.
    #[cfg(test)]
    pub(crate) fn texts(&self) -> Vec<&str> {
        let mut texts = Vec::new();
        for map in &self.maps {
            texts.extend(map.middle.as_deref().into_iter().chain([map.name()]));
            texts.extend(map.townsfolk(0).flat_map(|person| [person.name, person.line]));
            texts.extend(map.areas().iter().map(|(name, _)| &**name));
            for fixture in map.fixtures() {
                if let FixtureKind::Game { name, prompt, .. } = &fixture.kind {
                    texts.extend(prompt.as_deref().into_iter().chain([&**name]));
                }
            }
        }
        texts.retain(|text| !text.is_empty());
        texts
    }

    /// The door that a player who leaves a game is put through, from wherever it stands.
    pub(crate) fn way_out(&self, from: Place) -> Option<Door> {
        let map = self.map(from.zone).filter(|map| map.game().is_some())?;
        map.doors().iter().find(|door| door.arrival.zone != from.zone).copied()
    }

    /// A whole map at one pixel for each of its own, on a transparent ground.
    pub(crate) fn render(&self, map: &Map) -> RgbaImage {
        raster::render(&map.scenery, &self.images)
    }
}

impl std::fmt::Debug for World {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "World({:016x}, {} maps)", self.fingerprint, self.maps.len())
    }
}
