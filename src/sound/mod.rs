//! The town's sounds and its music. They are worked out when the game starts, and no file holds them. Where there is
//! nothing to play them on, the game is silent and goes on.

#[cfg(not(any(target_family = "wasm", target_os = "linux")))]
mod device;
#[cfg(not(target_family = "wasm"))]
mod mixer;
#[cfg(not(target_family = "wasm"))]
mod native;
#[cfg(target_family = "wasm")]
mod page;
#[cfg(target_os = "linux")]
mod pulse;
mod synth;

#[cfg(not(target_family = "wasm"))]
pub use self::native::Speaker;
#[cfg(target_family = "wasm")]
pub use self::page::Speaker;
