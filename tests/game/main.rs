//! The game, with no real network: maps, rules and the window.

#![allow(clippy::unwrap_used, reason = "a harness fails its test by panicking")]

mod arcade;
mod bad_maps;
mod bots;
mod collision;
mod columns;
#[cfg(feature = "gui")]
mod desk;
mod duel;
#[cfg(target_os = "linux")]
mod files;
#[cfg(feature = "gui")]
mod keys;
mod map_command;
mod maps;
#[cfg(all(feature = "gui", target_os = "linux"))]
mod no_display;
mod palette;
mod party;
mod rasterizer;
mod session;
mod sketch;
mod stay;
mod town;
mod tutorial;
#[cfg(feature = "gui")]
mod window;
#[cfg(feature = "gui")]
mod window_games;
