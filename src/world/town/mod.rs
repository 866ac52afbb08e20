//! The built-in town: ordinary Tiled files, which are the source of all its art and layout.

pub const FIRST_MAP: &str = "town.tmx";

macro_rules! embed {
    ($($path:literal)*) => { &[$(($path, include_bytes!($path))),*] };
}

/// Every file that the maps name. A new one must be listed here, or the town won't load.
pub const FILES: &[(&str, &[u8])] = embed! {
    "town.tmx" "hall.tmx" "duel.tmx" "arcade.tmx" "football.tmx" "ground.tsx" "ground.png"
    "props.tsx" "props/easel.png" "props/football-sign.png" "props/wins-board.png"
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
    "props/window.png" "props/bandstand-deck.png" "props/bandstand.png" "props/red-rug.png"
    "props/teal-rug.png" "props/tea-table.png" "props/stool.png"
};
