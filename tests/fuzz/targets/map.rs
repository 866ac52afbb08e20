//! A map, which is also its own tileset, template and neighbour, beside one good image.
#![no_main]

use hobnob::world::World;

const IMAGE: &[u8] = include_bytes!("../../../src/world/town/walkers.png");

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let first = if bytes.starts_with(b"{") { "map.tmj" } else { "map.tmx" };
    let files = [(first, bytes), ("set.tsx", bytes), ("thing.tx", bytes), ("tiles.png", IMAGE)];
    if let Ok(world) = World::from_files(first, &files) {
        world.spawn(1);
    }
});
