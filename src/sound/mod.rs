//! The town's sounds and its music, which are played with the voices. They are worked out when the game starts, and no
//! file holds them.

#[cfg(not(target_family = "wasm"))]
mod mixer;
#[cfg(not(target_family = "wasm"))]
mod native;
#[cfg(target_family = "wasm")]
mod page;
mod synth;

#[cfg(not(target_family = "wasm"))]
pub use self::native::Speaker;
#[cfg(target_family = "wasm")]
pub use self::page::Speaker;
