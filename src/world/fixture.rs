//! The objects of a map that players use or read: seats, games, the board of wins and the high score.

use serde::{Deserialize, Serialize};

use super::{Place, Rect, World};

/// How near feet must be to use something, in pixels at the usual scale.
const REACH: i32 = 26;
/// How far to each side of a game its players stand, so that they don't hide each other.
const ELBOW_ROOM: i32 = 36;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum FixtureKind {
    /// Room for one. A bench is several.
    Seat,
    /// The evening's wins.
    Wins,
    /// The Arcade's best score.
    HighScore,
    /// A game that is played standing here, in sight of everyone.
    Game {
        /// In lower case.
        game: String,
        /// What players call the place.
        name: String,
        /// What the button that starts it says, if the map chooses.
        prompt: Option<String>,
    },
}

#[derive(Clone, Debug)]
pub struct Fixture {
    pub kind: FixtureKind,
    pub area: Rect,
    /// The ground that it is used from. For a game it is clear of walls and doors.
    pub spot: (i32, i32),
}

impl Fixture {
    pub fn game(&self) -> Option<&str> {
        match &self.kind {
            FixtureKind::Game { game, .. } => Some(game),
            _ => None,
        }
    }
}

/// The same on every machine that has the world.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FixtureId {
    pub zone: u16,
    pub index: u16,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Usable {
    Fixture(FixtureId),
    Door(Place),
}

impl World {
    pub(crate) fn fixture(&self, id: FixtureId) -> Option<&Fixture> {
        self.map(id.zone)?.fixtures.get(usize::from(id.index))
    }

    /// The game that a player who uses this fixture plays.
    pub(crate) fn game_at(&self, using: Option<FixtureId>) -> Option<&str> {
        self.fixture(using?)?.game()
    }

    /// A word for where a player is, who may be using a fixture.
    pub(crate) fn whereabouts(&self, place: Place, using: Option<FixtureId>) -> &str {
        match using.and_then(|id| self.fixture(id)) {
            Some(Fixture { kind: FixtureKind::Game { name, .. }, .. }) => name,
            _ => self.district(place),
        }
    }

    /// The first fixture at which this game is played, unless a whole map hosts it.
    pub(crate) fn fixture_of(&self, game: &str) -> Option<FixtureId> {
        if self.host_of(game).is_some() {
            return None;
        }
        let game = game.to_lowercase();
        self.maps.iter().find_map(|map| {
            let index = map.fixtures.iter().position(|it| it.game() == Some(&game))?;
            Some(FixtureId { zone: map.zone, index: index as u16 })
        })
    }

    /// Where to stand to use a fixture. At a game, different seeds give different spots.
    pub(crate) fn place_at(&self, id: FixtureId, seed: u64) -> Option<Place> {
        let (map, fixture) = (self.map(id.zone)?, self.fixture(id)?);
        let (mut x, y) = fixture.spot;
        if fixture.game().is_some() {
            let aside = (seed % (2 * ELBOW_ROOM) as u64) as i32 - ELBOW_ROOM;
            for _ in 0..aside.abs() {
                if map.is_open(x + aside.signum(), y) {
                    x += aside.signum();
                }
            }
        }
        Some(Place { zone: id.zone, x, y })
    }

    /// Whether feet are near enough to a place to use what is there.
    pub(crate) fn is_in_reach(&self, feet: Place, place: Place) -> bool {
        self.map(feet.zone).is_some_and(|map| feet.gap_to(place) <= REACH * map.scale)
    }

    /// The nearest free thing in reach, and where it is used from.
    pub(crate) fn usable_near(
        &self,
        feet: Place,
        is_free: impl Fn(Usable) -> bool,
    ) -> Option<(Usable, Place)> {
        self.usables(feet.zone)
            .filter(|&(_, spot, area)| {
                self.is_in_reach(feet, spot) || area.contains(feet.x, feet.y)
            })
            .filter(|&(usable, ..)| is_free(usable))
            .min_by_key(|&(_, spot, _)| feet.gap_to(spot))
            .map(|(usable, spot, _)| (usable, spot))
    }

    /// The thing that is drawn at a point.
    pub(crate) fn usable_at(&self, point: Place) -> Option<Usable> {
        self.usables(point.zone)
            .find(|(.., area)| area.contains(point.x, point.y))
            .map(|(usable, ..)| usable)
    }

    /// Each usable thing of a map, with where it is used from and all that it covers.
    fn usables(&self, zone: u16) -> impl Iterator<Item = (Usable, Place, Rect)> {
        let place = move |(x, y)| Place { zone, x, y };
        self.map(zone).into_iter().flat_map(move |map| {
            let fixtures = map.fixtures.iter().zip(0..);
            let fixtures = fixtures.filter(|(it, _)| it.kind != FixtureKind::HighScore).map(
                move |(it, index)| {
                    (Usable::Fixture(FixtureId { zone, index }), place(it.spot), it.area)
                },
            );
            let doors = map.doors().iter().map(move |door| {
                let spot = place(door.area.centre());
                (Usable::Door(spot), spot, door.area.grown(8, 10))
            });
            fixtures.chain(doors)
        })
    }
}
