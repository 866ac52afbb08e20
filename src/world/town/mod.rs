//! The built-in town: ordinary Tiled files, which are the source of all its art and layout.

use super::Fixture::{self, Board, Easel, HighScore, Seat};
use super::{Annex, Rect};

pub const FIRST_MAP: &str = "town.tmx";

/// The cottage south of the plaza is the football club.
pub const ANNEXES: &[Annex] = &[
    Annex {
        game: "football",
        name: "Football",
        doorstep: Rect::new(613, 865, 20, 10),
        sign: Some([640.0, 829.0]),
    },
    Annex { game: "easel", name: "Easel", doorstep: Rect::new(646, 590, 72, 16), sign: None },
];

/// Each of the five benches has two seats.
pub const FIXTURES: &[(Fixture, i32, i32)] = &[
    (Easel, 682, 584),
    (Board, 922, 596),
    (HighScore, 956, 456),
    (Seat, 709, 703),
    (Seat, 724, 703),
    (Seat, 877, 703),
    (Seat, 892, 703),
    (Seat, 737, 183),
    (Seat, 752, 183),
    (Seat, 849, 183),
    (Seat, 864, 183),
    (Seat, 1023, 849),
    (Seat, 1038, 849),
];

macro_rules! embed {
    ($($path:literal)*) => { &[$(($path, include_bytes!($path))),*] };
}

/// Every file that the maps name. A new one must be listed here, or the town won't load.
pub const FILES: &[(&str, &[u8])] = embed! {
    "town.tmx" "hall.tmx" "duel.tmx" "arcade.tmx" "ground.tsx" "ground.png" "props.tsx"
    "props/apple-tree.png" "props/arcade-2.png" "props/arcade.png" "props/bakery.png"
    "props/barrel.png" "props/bench.png" "props/blue-banner.png" "props/blue-cabinet-2.png"
    "props/blue-cabinet.png" "props/blue-house.png" "props/brazier-2.png" "props/brazier.png"
    "props/bunting-2.png" "props/bunting.png" "props/bush.png" "props/cat-2.png" "props/cat.png"
    "props/cherry-tree.png" "props/column.png" "props/crate.png" "props/crest.png"
    "props/duck-2.png" "props/duck.png" "props/duel-house.png" "props/dummy.png"
    "props/flower-stall.png" "props/fountain-2.png" "props/fountain-3.png" "props/fountain.png"
    "props/fruit-stall.png" "props/green-house.png" "props/hall-of-columns.png" "props/lamp.png"
    "props/lantern.png" "props/maple.png" "props/mosaic.png" "props/neon-sign.png" "props/oak.png"
    "props/pine.png" "props/planter.png" "props/plum-house.png" "props/red-banner.png"
    "props/red-cabinet-2.png" "props/red-cabinet.png" "props/red-house.png" "props/reeds.png"
    "props/ring.png" "props/rock.png" "props/rose-bush.png" "props/signpost.png"
    "props/sword-rack.png" "props/teal-cabinet-2.png" "props/teal-cabinet.png" "props/well.png"
    "props/windmill-2.png" "props/windmill-3.png" "props/windmill-4.png" "props/windmill.png"
    "props/window.png"
};
