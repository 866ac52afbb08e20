//! Things that are laid over the town's maps, and what a player can use. Nothing here blocks the way.

use super::{Annex, Place, Rect, World};

/// How near feet must be to use something, in pixels.
const REACH: i32 = 26;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fixture {
    /// Half of a bench. It is sat on from the ground in front.
    Seat,
    Easel,
    /// The evening's wins.
    Board,
    /// The Arcade's best score.
    HighScore,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Usable {
    /// By its place among the map's fixtures.
    Seat(usize),
    Board,
    Annex(Annex),
    Door(Place),
}

impl World {
    /// Each usable thing of a map, with where it is used from and all that it covers.
    fn usables(&self, zone: u16) -> impl Iterator<Item = (Usable, (i32, i32), Rect)> {
        self.map(zone).into_iter().flat_map(move |map| {
            let fixtures =
                map.fixtures.iter().enumerate().filter_map(|(at, &(kind, x, y))| match kind {
                    Fixture::Seat => {
                        Some((Usable::Seat(at), (x, y), Rect::new(x - 8, y - 24, 16, 22)))
                    }
                    Fixture::Board => {
                        Some((Usable::Board, (x, y + 6), Rect::new(x - 34, y - 56, 68, 56)))
                    }
                    Fixture::Easel | Fixture::HighScore => None,
                });
            let above = |(x, y)| Rect::new(x - 14, y - 36, 28, 36);
            let annexes = map.annexes.iter().map(move |it| {
                let (x, y) = it.doorstep.centre();
                (Usable::Annex(*it), (x, y), above((x, it.doorstep.y)))
            });
            let doors = map.doors().iter().map(move |door| {
                let (x, y) = door.area.centre();
                (Usable::Door(Place { zone, x, y }), (x, y), door.area.grown(8, 10))
            });
            fixtures.chain(annexes).chain(doors)
        })
    }

    /// The foot of one of the first map's fixtures.
    pub(crate) fn fixture(&self, number: usize) -> Option<Place> {
        self.maps[0].fixtures.get(number).map(|&(_, x, y)| Place { zone: 0, x, y })
    }

    /// The nearest free thing in reach, and where it is used from.
    pub(crate) fn usable_near(
        &self,
        feet: Place,
        is_free: impl Fn(Usable) -> bool,
    ) -> Option<(Usable, (i32, i32))> {
        let gap = |(x, y): (i32, i32)| (x - feet.x).abs().max((y - feet.y).abs());
        let near = self
            .usables(feet.zone)
            .filter(|&(thing, spot, _)| gap(spot) <= REACH && is_free(thing));
        near.min_by_key(|(_, spot, _)| gap(*spot)).map(|(usable, spot, _)| (usable, spot))
    }

    /// The thing that is drawn at a point.
    #[cfg(feature = "gui")]
    pub(crate) fn usable_at(&self, point: Place) -> Option<Usable> {
        self.usables(point.zone)
            .find(|(.., area)| area.contains(point.x, point.y))
            .map(|(usable, ..)| usable)
    }
}
