//! One loaded map, and the questions that the game asks of it.

use std::sync::Arc;

use super::fixture::Fixture;
use super::geometry::{Rect, scatter};
use super::scenery::{Scenery, Stamp};
use super::talk::TalkArea;
use super::townsfolk::{Stroll, Townsperson};
use super::{Place, walls::Walls};

/// What a scripted game begins with. The version of its format follows.
pub const SCRIPT_HEADER: &str = "-- hobnob game ";
/// Spots tried in a spawn area before falling back on the one known to be free.
const SPAWN_TRIES: u64 = 32;

/// A way to another map, or to another part of this one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Door {
    /// Feet that step in here go through.
    pub area: Rect,
    /// Where they come out: never in a wall or a door.
    pub arrival: Place,
}

/// One Tiled map. Its top left corner is at (0, 0), even if it was saved as infinite.
pub struct Map {
    pub(super) zone: u16,
    pub(super) name: String,
    /// Its path, fit to print.
    pub(super) file: String,
    /// What players call the middle of it.
    pub(super) middle: Option<String>,
    pub(super) scale: i32,
    pub(super) game: Option<String>,
    pub(super) background: Option<[u8; 4]>,
    pub(super) scenery: Scenery,
    pub(super) walls: Walls,
    pub(super) doors: Vec<Door>,
    /// How a message names each of those.
    pub(super) door_labels: Vec<String>,
    pub(super) websites: Vec<(Rect, Arc<str>)>,
    /// Areas to start in, each with a spot that is known to be open. Never empty once linked.
    pub(super) spawns: Vec<(Rect, (i32, i32))>,
    pub(super) strolls: Vec<Stroll>,
    pub(super) fixtures: Vec<Fixture>,
    pub(super) talk_areas: Vec<TalkArea>,
    pub(super) areas: Vec<(String, Rect)>,
    /// The text of the game that it hosts, if that is a script.
    pub(super) script: Option<Arc<[u8]>>,
}

impl Map {
    /// This map's number in its world.
    pub fn zone(&self) -> u16 {
        self.zone
    }

    /// The map's `name` property, or else its file's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The map's `game` property, in lower case.
    pub fn game(&self) -> Option<&str> {
        self.game.as_deref()
    }

    /// The colour that the author wants behind the map, as RGBA.
    pub fn background(&self) -> Option<[u8; 4]> {
        self.background
    }

    /// The ground that can be walked on, walls aside.
    pub fn bounds(&self) -> Rect {
        self.walls.bounds()
    }

    /// How many times the usual size and speed players have here: 2 on WorkAdventure's large tiles, or else 1.
    pub fn scale(&self) -> i32 {
        self.scale
    }

    /// The address that the map offers to a player whose feet are here.
    pub fn website_at(&self, x: i32, y: i32) -> Option<&str> {
        self.websites.iter().find(|(area, _)| area.contains(x, y)).map(|(_, url)| &**url)
    }

    pub fn doors(&self) -> &[Door] {
        &self.doors
    }

    /// Its seats, its boards and the games that stand in it.
    pub fn fixtures(&self) -> &[Fixture] {
        &self.fixtures
    }

    /// The file that the map's `rules` property names.
    pub fn script(&self) -> Option<&[u8]> {
        self.script.as_deref()
    }

    /// Its objects of the class `area`, by name.
    pub fn areas(&self) -> &[(String, Rect)] {
        &self.areas
    }

    /// Its tables and its stages.
    pub fn talk_areas(&self) -> &[TalkArea] {
        &self.talk_areas
    }

    /// The smallest of those that feet at this position are in, with its number.
    pub fn talk_area_at(&self, x: i32, y: i32) -> Option<(u32, &TalkArea)> {
        let around = (0..).zip(self.talk_areas()).filter(|(_, area)| area.contains(x, y));
        around.min_by_key(|(_, area)| area.bounds.area())
    }

    /// The door that feet at this position are in.
    pub fn door_at(&self, x: i32, y: i32) -> Option<&Door> {
        self.doors.iter().find(|door| door.area.contains(x, y))
    }

    /// Whether a player with its feet here is clear of every wall.
    pub fn is_free(&self, x: i32, y: i32) -> bool {
        self.walls.is_free(x, y)
    }

    /// What to draw for a view, with animations `millis` along, in Tiled's order.
    /// To put players among them, sort by [`Stamp::depth`] with a stable sort.
    pub fn stamps(&self, view: Rect, millis: u64) -> Vec<Stamp> {
        let mut stamps = Vec::new();
        self.scenery.visit(view, millis, &mut |stamp| stamps.push(stamp));
        stamps
    }

    /// Where the townsfolk are when the room clock reads `millis`.
    pub fn townsfolk(&self, millis: u64) -> impl Iterator<Item = Townsperson<'_>> {
        self.strolls.iter().map(move |stroll| stroll.at(millis))
    }

    /// A spot in one of this map's spawn areas, clear of walls and doors.
    pub fn spawn(&self, seed: u64) -> Place {
        let seed = scatter(seed);
        let (area, fallback) = self.spawns[(seed % self.spawns.len() as u64) as usize];
        let (x, y) = (0..SPAWN_TRIES)
            .map(|attempt| scatter(seed ^ attempt))
            .map(|bits| (bits as u32 % area.width as u32, (bits >> 32) % area.height as u64))
            .map(|(across, down)| (area.x + across as i32, area.y + down as i32))
            .find(|&(x, y)| self.is_open(x, y))
            .unwrap_or(fallback);
        Place { zone: self.zone, x, y }
    }

    /// Whether a player can be put here, and stay.
    pub(super) fn is_open(&self, x: i32, y: i32) -> bool {
        self.is_free(x, y) && self.door_at(x, y).is_none()
    }
}
