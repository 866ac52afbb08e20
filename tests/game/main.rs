//! The game, with no real network: maps, rules and the window.

#![allow(clippy::unwrap_used, reason = "a harness fails its test by panicking")]

mod added_game;
mod adventure;
mod arcade;
mod bad_maps;
mod bots;
#[cfg(feature = "gui")]
mod client;
mod collision;
mod columns;
mod duel;
#[cfg(feature = "gui")]
mod evening;
#[cfg(feature = "gui")]
mod examples;
#[cfg(target_os = "linux")]
mod files;
mod finding;
mod football;
#[cfg(feature = "gui")]
mod hosting;
#[cfg(feature = "gui")]
mod keys;
mod layout;
mod map_command;
mod maps;
#[cfg(feature = "gui")]
mod network_panel;
#[cfg(all(feature = "gui", target_os = "linux"))]
mod no_display;
mod palette;
mod party;
#[cfg(feature = "gui")]
mod phone;
mod players;
mod rasterizer;
mod released;
mod session;
mod sketch;
mod stroller;
mod town;
mod tutorial;
#[cfg(feature = "gui")]
mod window;
#[cfg(feature = "gui")]
mod window_games;
