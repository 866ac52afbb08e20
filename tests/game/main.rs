//! The game, with no real network: maps, rules and the window.

#![allow(clippy::unwrap_used, reason = "a harness fails its test by panicking")]

mod arcade;
mod bad_maps;
mod collision;
mod columns;
mod duel;
mod map_command;
mod maps;
mod party;
mod rasterizer;
mod sketch;
mod town;

mod bots;
#[cfg(feature = "gui")]
mod desk;
mod session;
mod stay;
mod tutorial;
#[cfg(feature = "gui")]
mod window;
#[cfg(feature = "gui")]
mod window_games;
