//! The hobnob game: a pixel town to walk with friends, with no server.

#![cfg_attr(
    any(not(feature = "gui"), target_family = "wasm"),
    allow(
        dead_code,
        unused_imports,
        reason = "a server lacks the window, and a page the commands"
    )
)]

mod avatar;
pub mod bot;
#[cfg(target_family = "wasm")]
#[doc(hidden)]
pub mod browser;
mod cache;
#[cfg(not(target_family = "wasm"))]
#[doc(hidden)]
pub mod cli;
#[cfg(feature = "gui")]
mod dialog;
mod events;
pub mod games;
#[cfg(feature = "gui")]
mod keepsakes;
#[cfg(feature = "gui")]
mod language;
mod names;
mod orders;
mod page_address;
mod palette;
#[cfg(feature = "gui")]
mod podium;
#[cfg(feature = "gui")]
mod preferences;
mod presence;
#[cfg(feature = "gui")]
mod room_key;
#[cfg(feature = "gui")]
mod screen;
pub mod session;
#[cfg(not(target_family = "wasm"))]
#[doc(hidden)]
pub mod settings;
#[cfg(feature = "gui")]
mod sound;
#[cfg(feature = "gui")]
mod sprite;
#[cfg(test)]
mod testing;
#[cfg(feature = "gui")]
mod wardrobe;
#[cfg(not(target_family = "wasm"))]
mod web;
#[cfg(feature = "gui")]
mod widgets;
#[cfg(feature = "gui")]
pub mod window;
mod word_filter;
pub mod world;

/// The game's name on the network.
const GAME: &str = "hobnob";

/// Has `cargo test` compile the tutorial.
#[cfg(all(doctest, feature = "gui"))]
#[doc = include_str!("../docs/developers/tutorial.md")]
struct Tutorial;

/// The same for the other pages about the library.
#[cfg(doctest)]
#[doc = include_str!("../docs/developers/library.md")]
#[doc = include_str!("../docs/developers/matches.md")]
struct Guides;
