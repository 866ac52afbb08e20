//! The game, with no real network: maps, rules and the window.

mod bad_maps;
mod collision;
mod map_command;
mod maps;
mod rasterizer;
mod sketch;
mod town;
