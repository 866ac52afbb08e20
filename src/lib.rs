//! The hobnob game: a pixel town to walk with friends, with no server.

mod avatar;
pub mod bot;
pub mod cli;
mod disk;
mod events;
pub mod games;
pub mod palette;
pub mod session;
pub mod settings;
#[cfg(feature = "gui")]
pub mod window;
pub mod world;

/// Has `cargo test` compile the tutorial.
#[cfg(all(doctest, feature = "gui"))]
#[doc = include_str!("../docs/tutorial.md")]
struct Tutorial;
