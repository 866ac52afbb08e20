//! What a script is told of the map that it is played on.

use serde::Serialize;

use crate::world::{Rect, World};

#[derive(Serialize)]
pub struct Ground {
    #[serde(skip)]
    zone: u16,
    scale: i32,
    areas: Vec<Area>,
    /// Open ground that can be walked to from the first, which is where players start.
    spots: Vec<[i32; 2]>,
}

#[derive(Serialize)]
struct Area {
    name: String,
    bounds: [i32; 4],
    /// Open ground in it or near it.
    spot: [i32; 2],
}

impl Ground {
    /// A zone that the world lacks gives its first map.
    pub fn of(world: &World, zone: u16) -> Self {
        let map = world.map(zone).unwrap_or(&world.maps()[0]);
        let area = |(name, bounds): &(String, Rect)| {
            let (Rect { x, y, width, height }, (middle_x, middle_y)) = (*bounds, bounds.centre());
            let spot = map.open_ground_near(middle_x, middle_y);
            Area { name: name.clone(), bounds: [x, y, width, height], spot: [spot.x, spot.y] }
        };
        let spots = map.spots_around_the_start().into_iter().map(<[i32; 2]>::from).collect();
        Self { zone, scale: map.scale(), areas: map.areas().iter().map(area).collect(), spots }
    }

    pub fn zone(&self) -> u16 {
        self.zone
    }
}
